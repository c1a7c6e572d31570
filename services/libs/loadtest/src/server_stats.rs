//! What the services of a local cluster used and did during the measured time.

use std::{
    collections::BTreeMap,
    ops::Range,
    time::{Duration, Instant},
};

use serde::Serialize;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::cluster::{Cluster, Scraper};

pub(crate) const SERVICES: [&str; 3] = ["gateway", "zone", "persistence"];
/// A burst is counted by the first two.
const CAUSES: [&str; 7] = ["now", "soon", "later", "checkpoint", "parcel", "timer", "instance"];
/// A burst's saves are counted from a little before a bot hears of it until its `Soon` saves are written.
const BURST_WINDOW: (Duration, Duration) =
    (Duration::from_millis(300), Duration::from_millis(2000));

#[derive(Clone, Debug, Serialize)]
pub struct Saves {
    /// Transactions that saved records, by the most urgent cause in each.
    pub sql_transactions: BTreeMap<&'static str, u64>,
    pub records: u64,
    /// From a queued snapshot to its SQL commit. The p99 is the top of a histogram bucket.
    pub save_lag_ms_mean: Option<f64>,
    pub save_lag_ms_p99_under: Option<f64>,
    /// The most transactions around one burst: with `Now` or `Soon` saves, and of any kind.
    pub burst_transactions_max: Option<u64>,
    pub burst_transactions_with_background_max: Option<u64>,
}

/// What the services did in one second. Each is `None` where it is not known.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ServerSecond {
    pub cores_by_service: Option<BTreeMap<&'static str, f64>>,
    pub rss_mb_by_service: Option<BTreeMap<&'static str, f64>>,
    pub sql_transactions: Option<u64>,
    pub save_lag_ms_mean: Option<f64>,
}

/// Small, since a run keeps several for each second.
struct Sample {
    at: Instant,
    cpu_ms: [u64; 3],
    rss_bytes: [u64; 3],
    /// For each of `CAUSES`.
    transactions: [u64; CAUSES.len()],
    records: u64,
    lag_seconds: f64,
    lags: f64,
}

impl Sample {
    fn cores_since(&self, from: &Self) -> BTreeMap<&'static str, f64> {
        let elapsed_ms = (self.at - from.at).as_secs_f64() * 1000.0;
        by_service(|index| {
            self.cpu_ms[index].saturating_sub(from.cpu_ms[index]) as f64 / elapsed_ms
        })
    }

    /// `causes` are indexes of `CAUSES`.
    fn transactions_since(&self, from: &Self, causes: Range<usize>) -> u64 {
        causes.map(|cause| self.transactions[cause].saturating_sub(from.transactions[cause])).sum()
    }

    fn mean_lag_ms_since(&self, from: &Self) -> Option<f64> {
        let lags = self.lags - from.lags;
        (lags > 0.0).then(|| 1000.0 * (self.lag_seconds - from.lag_seconds) / lags)
    }
}

pub(crate) struct ServerStats {
    system: System,
    pids: [Pid; 3],
    persistence: Scraper,
    /// When the measured time began.
    start: Option<Instant>,
    samples: Vec<Sample>,
    first_metrics: BTreeMap<String, f64>,
    last_metrics: BTreeMap<String, f64>,
}

impl ServerStats {
    pub(crate) fn new(cluster: &Cluster) -> Self {
        let pids = [&cluster.gateway, &cluster.zone, &cluster.persistence]
            .map(|service| Pid::from_u32(service.child.id().unwrap_or(0)));
        Self {
            system: System::new(),
            pids,
            persistence: cluster.persistence.scraper(),
            start: None,
            samples: Vec::new(),
            first_metrics: BTreeMap::new(),
            last_metrics: BTreeMap::new(),
        }
    }

    pub(crate) async fn read(&mut self, start: Instant) {
        self.start = Some(start);
        let (scraper, kind) = (
            self.persistence.clone(),
            ProcessRefreshKind::nothing().with_cpu().with_memory().without_tasks(),
        );
        let mut metrics = match scraper.read().await {
            Ok(metrics) => metrics,
            Err(_) if self.samples.is_empty() => return,
            // The other services are still worth measuring.
            Err(_) => self.last_metrics.clone(),
        };
        metrics.retain(|name, _| name.starts_with("throng_save"));
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&self.pids), true, kind);
        let each = |read: fn(&sysinfo::Process) -> u64| {
            self.pids.map(|pid| self.system.process(pid).map_or(0, read))
        };
        let (cpu_ms, rss_bytes) =
            (each(sysinfo::Process::accumulated_cpu_time), each(sysinfo::Process::memory));
        let value = |series: &str| metrics.get(series).copied().unwrap_or(0.0);
        let by_cause =
            |name: &str| CAUSES.map(|cause| value(&format!("{name}{{cause=\"{cause}\"}}")) as u64);
        self.samples.push(Sample {
            at: Instant::now(),
            cpu_ms,
            rss_bytes,
            transactions: by_cause("throng_save_transactions_total"),
            records: by_cause("throng_saved_records_total").iter().sum(),
            lag_seconds: value("throng_save_lag_seconds_sum"),
            lags: value("throng_save_lag_seconds_count"),
        });
        if self.samples.len() == 1 {
            self.first_metrics = metrics.clone();
        }
        self.last_metrics = metrics;
    }

    /// Each service's share of a core.
    pub(crate) fn cores(&self) -> Option<BTreeMap<&'static str, f64>> {
        let [first, .., last] = &self.samples[..] else { return None };
        Some(last.cores_since(first))
    }

    /// Each service's peak.
    pub(crate) fn rss_mb(&self) -> Option<BTreeMap<&'static str, f64>> {
        (!self.samples.is_empty()).then(|| peak_rss_mb(&self.samples))
    }

    /// From the samples nearest to the two ends of that second of the measured time.
    pub(crate) fn second(&self, second: usize) -> Option<ServerSecond> {
        let nearest = |second: usize| {
            let moment = self.start? + Duration::from_secs(second as u64);
            let distance = |index: &usize| {
                let at = self.samples[*index].at;
                at.max(moment) - at.min(moment)
            };
            let next = self.samples.partition_point(|sample| sample.at < moment);
            (next.saturating_sub(1)..self.samples.len().min(next + 1))
                .min_by_key(distance)
                .filter(|index| distance(index) < Duration::from_millis(500))
        };
        let samples = &self.samples[nearest(second)?..=nearest(second + 1)?];
        let [from, .., to] = samples else { return None };
        Some(ServerSecond {
            cores_by_service: Some(to.cores_since(from)),
            rss_mb_by_service: Some(peak_rss_mb(samples)),
            sql_transactions: Some(to.transactions_since(from, 0..CAUSES.len())),
            save_lag_ms_mean: to.mean_lag_ms_since(from),
        })
    }

    pub(crate) fn saves(&self, bursts: &[Instant]) -> Option<Saves> {
        let [first, .., last] = &self.samples[..] else { return None };
        let around_bursts = |causes: Range<usize>| {
            let around = |burst: &Instant| {
                let from =
                    self.samples.iter().rfind(|sample| sample.at + BURST_WINDOW.0 <= *burst)?;
                let to = self.samples.iter().find(|sample| sample.at >= *burst + BURST_WINDOW.1)?;
                Some(to.transactions_since(from, causes.clone()))
            };
            bursts.iter().filter_map(around).max()
        };
        let lags = last.lags - first.lags;
        let bounds_over_p99 = self.last_metrics.iter().filter_map(|(name, count)| {
            let bound = name.strip_prefix("throng_save_lag_seconds_bucket{le=\"")?;
            let seconds = bound.strip_suffix("\"}")?.parse::<f64>().ok()?;
            let rise = count - self.first_metrics.get(name).unwrap_or(&0.0);
            (lags > 0.0 && rise >= 0.99 * lags).then_some(1000.0 * seconds)
        });
        let transactions =
            (0..CAUSES.len()).map(|cause| last.transactions_since(first, cause..cause + 1));
        Some(Saves {
            sql_transactions: CAUSES.into_iter().zip(transactions).collect(),
            records: last.records.saturating_sub(first.records),
            save_lag_ms_mean: last.mean_lag_ms_since(first),
            save_lag_ms_p99_under: bounds_over_p99.reduce(f64::min),
            burst_transactions_max: around_bursts(0..2),
            burst_transactions_with_background_max: around_bursts(0..CAUSES.len()),
        })
    }
}

fn by_service(value: impl Fn(usize) -> f64) -> BTreeMap<&'static str, f64> {
    SERVICES.into_iter().enumerate().map(|(index, name)| (name, value(index))).collect()
}

fn peak_rss_mb(samples: &[Sample]) -> BTreeMap<&'static str, f64> {
    by_service(|index| {
        samples.iter().map(|sample| sample.rss_bytes[index]).max().unwrap_or(0) as f64 / 1e6
    })
}
