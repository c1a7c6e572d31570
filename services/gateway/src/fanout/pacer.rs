//! How many ticks go in each write. A write costs about the same whatever it holds, so a gateway
//! that cannot finish one tick's writes before the next makes fewer and larger ones.

use super::MAX_INTERVAL_MS;

/// The share of a tick spent on its writes, above which the gateway is overloaded.
const OVERLOADED: f32 = 0.9;
/// It steps back only if the share would then be under this.
const RELAXED: f32 = 0.6;
const SMOOTHING: f32 = 0.1;
/// Ticks for which a step up, and a step down, must wait.
const SETTLE_TICKS: (u32, u32) = (20, 100);

pub struct Pacer {
    most: u32,
    ticks_per_write: u32,
    load: f32,
    ticks_since_step: u32,
}

impl Pacer {
    pub fn new(tick_ms: u32) -> Self {
        Self {
            most: (MAX_INTERVAL_MS / 4 / tick_ms).max(1),
            ticks_per_write: 1,
            load: 0.0,
            ticks_since_step: 0,
        }
    }

    /// Takes the time of the last tick's writes, as a share of a tick, and returns the ticks per write.
    pub fn observe(&mut self, share: f32) -> u32 {
        // Capped, so that one stall of the machine is not taken for load.
        self.load += SMOOTHING * (share.min(1.5) - self.load);
        self.ticks_since_step = self.ticks_since_step.saturating_add(1);
        let now = self.ticks_per_write;
        if self.load > OVERLOADED && now < self.most && self.ticks_since_step >= SETTLE_TICKS.0 {
            (self.ticks_per_write, self.ticks_since_step) = (now + 1, 0);
        } else if now > 1
            && self.load * now as f32 / ((now - 1) as f32) < RELAXED
            && self.ticks_since_step >= SETTLE_TICKS.1
        {
            (self.ticks_per_write, self.ticks_since_step) = (now - 1, 0);
        }
        self.ticks_per_write
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a gateway whose writes would take `demand` ticks at one tick per write.
    fn settle(pacer: &mut Pacer, demand: f32) -> Vec<u32> {
        let mut steps: Vec<u32> =
            (0..2000).map(|_| pacer.observe(demand / pacer.ticks_per_write as f32)).collect();
        steps.dedup();
        steps
    }

    #[test]
    fn overload_steps_up_until_the_writes_fit_and_relief_steps_back_without_flapping() {
        let mut pacer = Pacer::new(50);
        assert_eq!(settle(&mut pacer, 0.8), [1]);
        assert_eq!(settle(&mut pacer, 2.4), [1, 2, 3]);
        assert_eq!(settle(&mut pacer, 0.3), [3, 2, 1]);
    }

    #[test]
    fn one_long_stall_changes_nothing() {
        let mut pacer = Pacer::new(50);
        settle(&mut pacer, 0.5);
        assert_eq!(pacer.observe(40.0), 1);
    }
}
