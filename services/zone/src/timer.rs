//! Where a tick's time goes, for the traces, the tick profiler and the console.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use throng_platform::{
    profiler::Profiler,
    telemetry::{KeyValue, trace_finished},
};
use throng_proto::v1::SlowTick;
use throng_world::engine::TickPhase;

/// One tick in this many is offered to the sampler.
const TRACE_EVERY_TICKS: u32 = 200;

const BUSY_SMOOTHED_OVER: Duration = Duration::from_secs(10);

pub(crate) struct TickTimer {
    zone: String,
    budget: Duration,
    profiler: Profiler,
    last_lap: Instant,
    phases: [Duration; TickPhase::ALL.len()],
    /// What has been done since the last tick, which counts as part of the next.
    between_ticks: [Duration; TickPhase::ALL.len()],
    /// The last second's ticks.
    recent: VecDeque<Duration>,
    /// The share of time spent in ticks, smoothed.
    busy: f32,
}

impl TickTimer {
    pub(crate) fn new(zone: &str, budget: Duration, profiler: Profiler) -> Self {
        Self {
            zone: zone.to_owned(),
            budget,
            profiler,
            last_lap: Instant::now(),
            phases: Default::default(),
            between_ticks: Default::default(),
            recent: VecDeque::new(),
            busy: 0.0,
        }
    }

    pub(crate) fn start(&mut self) -> Instant {
        self.phases = std::mem::take(&mut self.between_ticks);
        self.last_lap = Instant::now();
        self.last_lap
    }

    pub(crate) fn add_to_next_tick(&mut self, phase: TickPhase, time: Duration) {
        self.between_ticks[phase as usize] += time;
    }

    /// The time since the last lap went on `phase`.
    pub(crate) fn lap(&mut self, phase: TickPhase) {
        let now = Instant::now();
        self.phases[phase as usize] += now - std::mem::replace(&mut self.last_lap, now);
    }

    /// Returns how long the tick took, up to its last lap.
    pub(crate) fn finish(&mut self, tick: u32, players: usize) -> Duration {
        let took: Duration = self.phases.iter().sum();
        // Capped, so that one stall of the machine is not taken for load.
        let share = took.div_duration_f32(self.budget).min(1.0);
        self.busy += (share - self.busy) * self.budget.div_duration_f32(BUSY_SMOOTHED_OVER);
        self.recent.push_front(took);
        self.recent.truncate(1000_usize.div_ceil(self.budget.as_millis() as usize));
        let (is_slow, mut is_traced) = (took > self.budget / 2, false);
        let trace = |keep| {
            let phases = self.by_phase().map(|(phase, time)| {
                KeyValue::new(format!("ms.{}", phase.name()), time.as_secs_f64() * 1000.0)
            });
            let about = [
                KeyValue::new("zone", self.zone.clone()),
                KeyValue::new("tick", i64::from(tick)),
                KeyValue::new("players", players as i64),
            ];
            let name = if is_slow { "slow tick" } else { "tick" };
            trace_finished(name, took, keep, about.into_iter().chain(phases))
        };
        self.profiler.record(|tables| {
            self.by_phase()
                .for_each(|(phase, time)| _ = tables.row("phases", phase.name()).time(time));
            tables.row("zones", throng_proto::zone_name::template(&self.zone)).time(took);
            let nanoseconds = took.as_nanos() as u64;
            is_traced = tables.is_among_slowest(nanoseconds);
            if is_traced {
                let (zone, trace_id) = (self.zone.clone(), trace(true));
                tables.add_slow(SlowTick { zone, tick, nanoseconds, trace_id });
            }
        });
        if !is_traced && (is_slow || tick.is_multiple_of(TRACE_EVERY_TICKS)) {
            trace(is_slow);
        }
        took
    }

    pub(crate) fn busy_permille(&self) -> u32 {
        (self.busy * 1000.0) as u32
    }

    /// The mean and the longest of the last second's ticks, in milliseconds.
    pub(crate) fn recent_ms(&self) -> (f64, f64) {
        let ms = |time: Duration| time.as_micros() as f64 / 1000.0;
        let mean = self.recent.iter().sum::<Duration>() / self.recent.len().max(1) as u32;
        (ms(mean), ms(self.recent.iter().max().copied().unwrap_or_default()))
    }

    fn by_phase(&self) -> impl Iterator<Item = (TickPhase, Duration)> {
        TickPhase::ALL.into_iter().zip(self.phases)
    }
}
