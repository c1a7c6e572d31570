//! The zone time at which others are drawn. It runs behind the newest tick by the announced
//! interval and the measured jitter, and reaches a new delay by running slow or fast, never backwards.

use std::collections::VecDeque;

/// A starved client draws this far past the newest tick at most.
const MAX_EXTRAPOLATION_MS: f64 = 150.0;
/// Arrivals that the jitter is measured over, and the share of them that the delay covers.
const WINDOW: usize = 100;
const COVERED: f64 = 0.98;
const MAX_JITTER_MS: f64 = 500.0;
const MARGIN_MS: f64 = 10.0;
/// The clock closes its error over about this long, within these rates.
const RESPONSE_MS: f64 = 300.0;
const RATES: (f64, f64) = (0.5, 1.25);
/// A clock that is further behind than this jumps.
const JUMP_MS: f64 = 1000.0;

#[derive(Default)]
pub(super) struct Clock {
    /// Local time minus zone time at each arrival.
    transits: VecDeque<f64>,
    transit_ms: f64,
    pub interval_ms: f64,
    pub newest_ms: f64,
    pub drawn_ms: f64,
    /// Runs on while `drawn_ms` is held, so that arcs come down.
    pub airborne_ms: f64,
    advanced_ms: Option<f64>,
}

impl Clock {
    pub(super) fn restart(&mut self) {
        *self =
            Self { interval_ms: self.interval_ms, drawn_ms: f64::NEG_INFINITY, ..Self::default() };
    }

    /// A frame whose last tick has this zone time arrived at this local time.
    pub(super) fn observe(&mut self, zone_ms: f64, local_ms: f64) {
        self.newest_ms = zone_ms;
        if self.transits.len() == WINDOW {
            self.transits.pop_front();
        }
        self.transits.push_back(local_ms - zone_ms);
        let mut sorted = Vec::from(self.transits.clone());
        sorted.sort_unstable_by(f64::total_cmp);
        let covered = sorted[((sorted.len() - 1) as f64 * COVERED).round() as usize];
        self.transit_ms = covered.min(sorted[0] + MAX_JITTER_MS);
    }

    pub(super) fn advance(&mut self, local_ms: f64) {
        if self.transits.is_empty() {
            return;
        }
        let target_ms = local_ms - self.transit_ms - self.interval_ms - MARGIN_MS;
        let limit_ms = self.newest_ms + MAX_EXTRAPOLATION_MS;
        let elapsed_ms =
            self.advanced_ms.replace(local_ms).map_or(0.0, |last| (local_ms - last).max(0.0));
        let error_ms = target_ms - (self.drawn_ms + elapsed_ms);
        // Never more than the error, however long the frame was.
        let correction_ms = (error_ms * (elapsed_ms / RESPONSE_MS).min(1.0))
            .clamp(elapsed_ms * (RATES.0 - 1.0), elapsed_ms * (RATES.1 - 1.0));
        let next_ms =
            if error_ms > JUMP_MS { target_ms } else { self.drawn_ms + elapsed_ms + correction_ms };
        self.drawn_ms = next_ms.min(limit_ms).max(self.drawn_ms);
        let airborne_rate = if next_ms > limit_ms { 1.0 } else { RATES.0 };
        self.airborne_ms = (self.airborne_ms + elapsed_ms * airborne_rate).max(self.drawn_ms);
        if next_ms <= limit_ms && (error_ms > JUMP_MS || self.airborne_ms > self.drawn_ms + JUMP_MS)
        {
            self.airborne_ms = self.drawn_ms;
        }
    }
}
