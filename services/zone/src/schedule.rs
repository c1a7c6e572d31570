//! When ticks start. They keep to a fixed grid, so lateness does not add up, but a zone that has
//! fallen far behind gives that time up instead of racing through it.

use std::time::{Duration, Instant};

/// Late ticks that are run back to back at most.
const CATCH_UP_TICKS: u32 = 5;

pub(crate) struct Schedule {
    interval: Duration,
    pub planned: Instant,
}

impl Schedule {
    /// The first tick is the first from `now` on that is a whole number of ticks after `phase`.
    pub(crate) fn new(interval: Duration, phase: Instant, now: Instant) -> Self {
        let passed = now.saturating_duration_since(phase).as_nanos().div_ceil(interval.as_nanos());
        Self {
            interval,
            planned: phase + Duration::from_nanos((passed * interval.as_nanos()) as u64),
        }
    }

    /// Plans the next tick.
    pub(crate) fn advance(&mut self) {
        self.planned += self.interval;
    }

    /// When the tick starts that comes this many after the planned one.
    pub(crate) fn after(&self, ticks: u32) -> Instant {
        self.planned + self.interval * ticks
    }

    /// For a tick that starts now. Returns how many were given up before it.
    pub(crate) fn skip_if_behind(&mut self, now: Instant) -> u32 {
        let behind = (now.saturating_duration_since(self.planned).as_nanos()
            / self.interval.as_nanos()) as u32;
        let skipped = behind.saturating_sub(CATCH_UP_TICKS);
        self.planned += self.interval * skipped;
        skipped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_stall_is_made_up_and_a_long_one_is_given_up() {
        let (start, tick) = (Instant::now(), Duration::from_millis(50));
        let mut schedule = Schedule::new(tick, start, start);
        schedule.advance();
        assert_eq!(schedule.skip_if_behind(start + tick * 4), 0);
        assert_eq!(schedule.planned, start + tick);
        schedule.advance();
        assert_eq!(schedule.skip_if_behind(start + tick * 102), 95);
        assert_eq!(schedule.planned, start + tick * 97);
    }
}
