//! The measured time of a run: whole seconds, by the wall clock in microseconds.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

const SECOND_US: u64 = 1_000_000;

/// It is empty until it is opened.
#[derive(Default)]
pub(crate) struct Window {
    start_us: AtomicU64,
    seconds: AtomicU64,
}

impl Window {
    pub(crate) fn open(&self, start_us: u64, seconds: u64) {
        self.start_us.store(start_us, Relaxed);
        self.seconds.store(seconds, Relaxed);
    }

    /// Makes the second of this moment the last.
    pub(crate) fn cut_short(&self, unix_us: u64) {
        if let Some(second) = self.second(unix_us) {
            self.seconds.store(second as u64 + 1, Relaxed);
        }
    }

    pub(crate) fn seconds(&self) -> u64 {
        self.seconds.load(Relaxed)
    }

    /// Which second a moment is in, if any.
    pub(crate) fn second(&self, unix_us: u64) -> Option<usize> {
        let second = unix_us.checked_sub(self.start_us.load(Relaxed))? / SECOND_US;
        (second < self.seconds()).then_some(second as usize)
    }

    /// How much of the time between two moments is measured.
    pub(crate) fn overlap(&self, from_us: u64, to_us: u64) -> Duration {
        let start_us = self.start_us.load(Relaxed);
        let end_us = start_us + self.seconds() * SECOND_US;
        Duration::from_micros(to_us.min(end_us).saturating_sub(from_us.max(start_us)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silence_counts_as_far_as_it_is_measured() {
        let window = Window::default();
        let overlap =
            |from: u64, to: u64| window.overlap(from * SECOND_US, to * SECOND_US).as_secs();
        assert_eq!((window.second(5), overlap(0, 200)), (None, 0));
        window.open(100 * SECOND_US, 8);
        assert_eq!([overlap(90, 101), overlap(103, 140), overlap(109, 140)], [1, 5, 0]);
        window.cut_short(104 * SECOND_US + 1);
        assert_eq!((window.seconds(), overlap(103, 140)), (5, 2));
        assert_eq!(window.second(105 * SECOND_US), None);
    }
}
