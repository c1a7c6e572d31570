//! Durations gathered for percentiles.

use std::{fmt, time::Duration};

use hdrhistogram::Histogram;
use serde::Serialize;

/// Microseconds, to within 1%.
#[derive(Clone)]
pub(crate) struct Samples(Histogram<u32>);

/// In milliseconds.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Spread {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
}

impl Default for Samples {
    fn default() -> Self {
        Self(Histogram::new(2).expect("two digits is a valid precision"))
    }
}

impl Samples {
    pub(crate) fn add(&mut self, duration: Duration) {
        self.0
            .record(duration.as_micros().min(u32::MAX.into()) as u64)
            .expect("the histogram grows");
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.0.add(&other.0).expect("the histogram grows");
    }

    /// `None` without samples.
    pub(crate) fn spread(&self) -> Option<Spread> {
        let at = |quantile| self.0.value_at_quantile(quantile) as f64 / 1000.0;
        (!self.0.is_empty()).then(|| Spread { p50: at(0.5), p99: at(0.99), max: at(1.0) })
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = if self.p50 < 10.0 { 2 } else { 0 };
        write!(
            f,
            "p50 {:.digits$} ms, p99 {:.digits$} ms, max {:.digits$} ms",
            self.p50, self.p99, self.max
        )
    }
}
