//! The measured time, second by second.
//!
//! Each bot gathers a second by itself and hands it in whole, so a tick takes no shared lock. Only
//! the latest seconds keep histograms, so a run grows by a few hundred bytes a second.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;
use serde::Serialize;

use crate::{
    samples::{Samples, Spread},
    server_stats::ServerSecond,
};

/// A duration handed in this many seconds after later ones is left out of its second's spread.
const OPEN_SECONDS: usize = 60;

/// One second of the measured time.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Second {
    /// From 0.
    pub second: usize,
    pub tick_ms: Option<Spread>,
    pub update_age_ms: Option<Spread>,
    pub ticks_per_client: f64,
    pub bytes_per_client: f64,
    #[serde(flatten)]
    pub server: ServerSecond,
}

/// A spread for each second.
#[derive(Default)]
struct Spreads {
    closed: Vec<Option<Spread>>,
    open: BTreeMap<usize, Samples>,
}

impl Spreads {
    fn add(&mut self, second: usize, durations: &[Duration]) {
        if second >= self.closed.len() {
            let samples = self.open.entry(second).or_default();
            durations.iter().for_each(|duration| samples.add(*duration));
        }
        while self.closed.len() + OPEN_SECONDS <= second {
            let oldest = self.open.remove(&self.closed.len());
            self.closed.push(oldest.and_then(|samples| samples.spread()));
        }
    }

    fn at(&self, second: usize) -> Option<Spread> {
        self.closed.get(second).copied().unwrap_or_else(|| self.open.get(&second)?.spread())
    }
}

#[derive(Clone, Copy, Default)]
struct Received {
    ticks: u64,
    bytes: u64,
}

/// What the zones and all bots have handed in.
#[derive(Default)]
pub(crate) struct Timeline {
    zone_ticks: Spreads,
    update_ages: Spreads,
    received: Vec<Received>,
}

impl Timeline {
    pub(crate) fn add_zone_tick(&mut self, second: usize, took: Duration) {
        self.zone_ticks.add(second, &[took]);
    }

    /// Ticks are averaged over `bots`, and bytes over the `typical_bots` among them.
    pub(crate) fn seconds(
        &self,
        length: usize,
        bots: usize,
        typical_bots: usize,
        server: impl Fn(usize) -> ServerSecond,
    ) -> Vec<Second> {
        let second = |second: usize| {
            let received = self.received.get(second).copied().unwrap_or_default();
            Second {
                second,
                tick_ms: self.zone_ticks.at(second),
                update_age_ms: self.update_ages.at(second),
                ticks_per_client: received.ticks as f64 / bots.max(1) as f64,
                bytes_per_client: received.bytes as f64 / typical_bots.max(1) as f64,
                server: server(second),
            }
        };
        (0..length).map(second).collect()
    }
}

/// What one bot has received in the current second.
#[derive(Default)]
pub(crate) struct BotSecond {
    /// `None` outside the measured time.
    second: Option<usize>,
    /// One for each tick.
    pub update_ages: Vec<Duration>,
    pub bytes: u64,
}

impl BotSecond {
    /// Hands in what was gathered, if `second` is a different one.
    pub(crate) fn turn_to(&mut self, second: Option<usize>, timeline: &Mutex<Timeline>) {
        if second == self.second {
            return;
        }
        if let Some(ended) = self.second {
            let mut timeline = timeline.lock();
            timeline.update_ages.add(ended, &self.update_ages);
            if timeline.received.len() <= ended {
                timeline.received.resize(ended + 1, Received::default());
            }
            timeline.received[ended].ticks += self.update_ages.len() as u64;
            timeline.received[ended].bytes += self.bytes;
        }
        self.update_ages.clear();
        (self.second, self.bytes) = (second, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_every_second_s_spread_and_few_histograms() {
        let (timeline, mut bot) = (Mutex::new(Timeline::default()), BotSecond::default());
        for second in (0..1800).filter(|second| *second != 7) {
            bot.turn_to(Some(second), &timeline);
            bot.update_ages.extend([Duration::from_micros(second as u64 % 100); 20]);
            bot.bytes += 300;
        }
        bot.turn_to(None, &timeline);
        let timeline = timeline.into_inner();
        assert_eq!(timeline.update_ages.open.len(), OPEN_SECONDS);
        let seconds = timeline.seconds(1800, 2, 1, |_| ServerSecond::default());
        let read = |second: usize| {
            let Second { update_age_ms, ticks_per_client, bytes_per_client, .. } = &seconds[second];
            (update_age_ms.map(|age| age.max), *ticks_per_client, *bytes_per_client)
        };
        assert_eq!(read(7), (None, 0.0, 0.0));
        assert_eq!(read(8), (Some(0.008), 10.0, 300.0));
        assert_eq!(read(1799), (Some(0.099), 10.0, 300.0));
    }
}
