//! Writes the frames that a tick has queued. A write costs a thousand times what choosing its frame does, so
//! this is the part of the fan-out that is spread over the cores.

use std::{
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use crate::outbox::FrameSink;

/// These take some 10 ms to write, beside which a thread's start is nothing.
const FRAMES_PER_THREAD: usize = 1000;
/// Threads take so many lines at a time, so that one which is held up leaves its share to the others.
const LINES_PER_TURN: usize = 64;

pub(crate) static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// Returns when every line has been flushed. `frames` is how many they hold between them.
pub(crate) fn flush_all(lines: &[&dyn FrameSink], frames: usize, cores: usize) {
    let next_turn = AtomicUsize::new(0);
    let flush = || {
        while let Some(turn) = lines.chunks(LINES_PER_TURN).nth(next_turn.fetch_add(1, Relaxed)) {
            turn.iter().for_each(|line| line.flush());
        }
    };
    thread::scope(|scope| {
        for _ in 1..frames.div_ceil(FRAMES_PER_THREAD).min(cores) {
            // Without it, the others do more.
            thread::Builder::new().name("writes".to_owned()).spawn_scoped(scope, flush).ok();
        }
        flush();
    });
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, sync::Barrier};

    use bytes::Bytes;
    use parking_lot::Mutex;

    use super::*;

    /// A thread's first flush waits until so many threads have come.
    struct Meeting {
        barrier: Barrier,
        threads: Mutex<HashSet<thread::ThreadId>>,
        flushes: AtomicUsize,
    }

    impl FrameSink for Meeting {
        fn send(&self, _: &Bytes) -> bool {
            true
        }

        fn flush(&self) {
            self.flushes.fetch_add(1, Relaxed);
            if self.threads.lock().insert(thread::current().id()) {
                self.barrier.wait();
            }
        }

        fn end(&self, _: &Bytes) {}

        fn waiting_bytes(&self) -> usize {
            0
        }
    }

    #[test]
    fn a_large_tick_is_written_on_every_core_and_a_small_one_on_one() {
        for (frames, threads) in [(1000, 1), (2000, 2), (10_000, 4)] {
            let (barrier, flushes) = (Barrier::new(threads), AtomicUsize::new(0));
            let meeting = Meeting { barrier, threads: Mutex::default(), flushes };
            flush_all(&vec![&meeting as &dyn FrameSink; frames], frames, 4);
            assert_eq!(meeting.threads.lock().len(), threads);
            assert_eq!(meeting.flushes.load(Relaxed), frames);
        }
    }
}
