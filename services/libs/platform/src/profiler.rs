//! A profiler that is switched on and off while the service runs. It keeps tables of named rows,
//! which merge across replicas by adding. Off, a measurement costs one relaxed load.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use hdrhistogram::Histogram;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use throng_proto::v1::{Profile, ProfileOrder, Series, SlowTick};

/// Rows in one table. Further names share one row.
const MAX_ROWS: usize = 20_000;
const OTHERS: &str = "(others)";
pub const SLOWEST_TICKS: usize = 10;

#[derive(Clone, Default)]
pub struct Profiler(Arc<Shared>);

#[derive(Default)]
struct Shared {
    on: AtomicBool,
    run: Mutex<Option<Run>>,
}

struct Run {
    started: Instant,
    until: Instant,
    tables: Tables,
}

#[derive(Default)]
pub struct Tables {
    rows: FxHashMap<&'static str, FxHashMap<String, Row>>,
    /// Slowest first.
    slowest: Vec<SlowTick>,
}

#[derive(Default)]
pub struct Row {
    pub count: u64,
    pub amount: u64,
    pub total: u64,
    values: Option<Histogram<u64>>,
}

impl Profiler {
    pub fn is_on(&self) -> bool {
        self.0.on.load(Relaxed)
    }

    /// Until it stops by itself, or zero if it is off.
    pub(crate) fn time_left(&self) -> Duration {
        let run = self.0.run.lock();
        run.as_ref()
            .map_or(Duration::ZERO, |run| run.until.saturating_duration_since(Instant::now()))
    }

    /// Runs `measure` only while the profiler is on.
    #[inline]
    pub fn record(&self, measure: impl FnOnce(&mut Tables)) {
        if self.is_on() {
            match self.0.run.lock().as_mut().filter(|run| Instant::now() < run.until) {
                Some(run) => measure(&mut run.tables),
                None => self.0.on.store(false, Relaxed),
            }
        }
    }

    /// Returns what has been measured since the last start, if there was one.
    pub(crate) fn apply(&self, order: &ProfileOrder) -> Option<Profile> {
        let (mut run, now) = (self.0.run.lock(), Instant::now());
        if order.start_seconds > 0 {
            let until = now + Duration::from_secs(order.start_seconds.into());
            *run = Some(Run { started: now, until, tables: Tables::default() });
            self.0.on.store(true, Relaxed);
        }
        let Run { started, until, tables } = run.as_mut()?;
        if order.stop {
            *until = now.min(*until);
        }
        let series = (tables.rows.iter())
            .flat_map(|(table, rows)| rows.iter().map(|(name, row)| row.series(table, name)));
        Some(Profile {
            elapsed_ms: (now.min(*until) - *started).as_millis() as u64,
            remaining_ms: until.saturating_duration_since(now).as_millis() as u64,
            series: series.collect(),
            slowest: tables.slowest.clone(),
        })
    }
}

impl Tables {
    pub fn row(&mut self, table: &'static str, name: &str) -> &mut Row {
        let rows = self.rows.entry(table).or_default();
        if rows.contains_key(name) {
            return rows.get_mut(name).expect("it was just found");
        }
        rows.entry(if rows.len() < MAX_ROWS { name } else { OTHERS }.to_owned()).or_default()
    }

    pub fn is_among_slowest(&self, nanoseconds: u64) -> bool {
        self.slowest.get(SLOWEST_TICKS - 1).is_none_or(|last| last.nanoseconds < nanoseconds)
    }

    pub fn add_slow(&mut self, tick: SlowTick) {
        let place = self.slowest.partition_point(|other| other.nanoseconds >= tick.nanoseconds);
        self.slowest.insert(place, tick);
        self.slowest.truncate(SLOWEST_TICKS);
    }
}

impl Row {
    /// Counts one event, with its rows or bytes.
    pub fn add(&mut self, amount: usize) {
        self.count += 1;
        self.amount += amount as u64;
    }

    /// Counts one event, with a value to take percentiles of.
    pub fn measure(&mut self, value: u64) -> &mut Self {
        self.count += 1;
        self.total += value;
        self.record(value, 1);
        self
    }

    /// Measures in nanoseconds.
    pub fn time(&mut self, took: Duration) -> &mut Self {
        self.measure(took.as_nanos() as u64)
    }

    pub fn merge(&mut self, series: &Series) {
        self.count += series.count;
        self.amount += series.amount;
        self.total += series.total;
        series.values.iter().for_each(|(value, times)| self.record(*value, *times));
    }

    pub fn quantile(&self, quantile: f64) -> u64 {
        self.values.as_ref().map_or(0, |values| values.value_at_quantile(quantile))
    }

    fn record(&mut self, value: u64, times: u64) {
        let new = || Histogram::new(2).expect("two digits are allowed");
        // A histogram grows to take any value but the very largest, which no measurement reaches.
        self.values.get_or_insert_with(new).record_n(value, times).ok();
    }

    fn series(&self, table: &str, name: &str) -> Series {
        let values = self.values.iter().flat_map(Histogram::iter_recorded);
        Series {
            table: table.to_owned(),
            name: name.to_owned(),
            count: self.count,
            amount: self.amount,
            total: self.total,
            values: values.map(|step| (step.value_iterated_to(), step.count_at_value())).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_measures_only_between_start_and_stop_and_bounds_its_rows() {
        let (profiler, order) = (Profiler::default(), ProfileOrder::default);
        let add = |name: &str| profiler.record(|tables| tables.row("t", name).add(1));
        add("early");
        assert_eq!(profiler.apply(&order()), None);
        profiler.apply(&ProfileOrder { start_seconds: 600, ..order() });
        (0..MAX_ROWS + 5).for_each(|index| add(&index.to_string()));
        profiler.apply(&ProfileOrder { stop: true, ..order() });
        add("0");
        let profile = profiler.apply(&order()).unwrap();
        assert!(!profiler.is_on());
        assert_eq!((profile.series.len(), profile.remaining_ms), (MAX_ROWS + 1, 0));
        assert_eq!(profile.series.iter().map(|row| row.count).sum::<u64>(), MAX_ROWS as u64 + 5);
    }

    #[test]
    fn percentiles_of_merged_rows_cover_both_replicas() {
        let (mut fast, mut slow, mut merged) = <(Row, Row, Row)>::default();
        (0..98).for_each(|_| _ = fast.measure(10));
        (0..2).for_each(|_| _ = slow.measure(200));
        [fast, slow].iter().for_each(|row| merged.merge(&row.series("t", "n")));
        assert_eq!((merged.quantile(0.5), merged.quantile(0.99), merged.total), (10, 200, 1380));
    }
}
