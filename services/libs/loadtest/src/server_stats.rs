//! What the services of a local cluster used and did during the measured time.

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    time::{Duration, Instant},
};

use serde::Serialize;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::cluster::Cluster;

const SERVICES: [&str; 3] = ["gateway", "zone", "persistence"];
/// A burst's saves are counted from a little before a bot hears of it until its `Soon` saves are written.
const BURST_WINDOW: (Duration, Duration) =
    (Duration::from_millis(300), Duration::from_millis(2000));

/// Each series of a service's `/metrics`, by its name and labels. It blocks.
pub fn scrape(admin: SocketAddr) -> Result<BTreeMap<String, f64>, ureq::Error> {
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .timeout_global(Some(Duration::from_secs(5)))
        .build()
        .new_agent();
    let text = agent.get(format!("http://{admin}/metrics")).call()?.body_mut().read_to_string()?;
    let series =
        text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.rsplit_once(' '));
    Ok(series.filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?))).collect())
}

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

struct Reading {
    at: Instant,
    cpu_ms: [u64; 3],
    rss_bytes: [u64; 3],
    metrics: BTreeMap<String, f64>,
}

pub(crate) struct ServerStats {
    system: System,
    pids: [Pid; 3],
    persistence: SocketAddr,
    readings: Vec<Reading>,
}

impl ServerStats {
    pub(crate) fn new(cluster: &Cluster) -> Self {
        let pids = [&cluster.gateway, &cluster.zone, &cluster.persistence]
            .map(|service| Pid::from_u32(service.child.id().unwrap_or(0)));
        Self {
            system: System::new(),
            pids,
            persistence: cluster.persistence.addresses.admin,
            readings: Vec::new(),
        }
    }

    pub(crate) async fn read(&mut self) {
        let (admin, kind) = (
            self.persistence,
            ProcessRefreshKind::nothing().with_cpu().with_memory().without_tasks(),
        );
        let Ok(Ok(mut metrics)) = tokio::task::spawn_blocking(move || scrape(admin)).await else {
            return;
        };
        metrics.retain(|name, _| name.starts_with("throng_save"));
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&self.pids), true, kind);
        let each = |read: fn(&sysinfo::Process) -> u64| {
            self.pids.map(|pid| self.system.process(pid).map_or(0, read))
        };
        let (cpu_ms, rss_bytes) =
            (each(sysinfo::Process::accumulated_cpu_time), each(sysinfo::Process::memory));
        self.readings.push(Reading { at: Instant::now(), cpu_ms, rss_bytes, metrics });
    }

    /// Each service's share of a core.
    pub(crate) fn cores(&self) -> Option<BTreeMap<&'static str, f64>> {
        let [first, .., last] = &self.readings[..] else { return None };
        let share = |index: usize| {
            last.cpu_ms[index].saturating_sub(first.cpu_ms[index]) as f64
                / (last.at - first.at).as_millis() as f64
        };
        Some(SERVICES.into_iter().zip((0..3).map(share)).collect())
    }

    /// Each service's peak.
    pub(crate) fn rss_mb(&self) -> Option<BTreeMap<&'static str, f64>> {
        let peak = |index: usize| {
            self.readings
                .iter()
                .map(|reading| reading.rss_bytes[index])
                .max()
                .map(|bytes| bytes as f64 / 1e6)
        };
        SERVICES.into_iter().enumerate().map(|(index, name)| Some((name, peak(index)?))).collect()
    }

    pub(crate) fn saves(&self, bursts: &[Instant]) -> Option<Saves> {
        let [first, .., last] = &self.readings[..] else { return None };
        let causes = ["now", "soon", "later", "checkpoint"];
        let transactions = |from, to, cause: &str| {
            rise(from, to, &format!("throng_save_transactions_total{{cause=\"{cause}\"}}")) as u64
        };
        let around_bursts = |causes: &[&str]| {
            let around = |burst: &Instant| {
                let from =
                    self.readings.iter().rfind(|reading| reading.at + BURST_WINDOW.0 <= *burst)?;
                let to =
                    self.readings.iter().find(|reading| reading.at >= *burst + BURST_WINDOW.1)?;
                Some(causes.iter().map(|cause| transactions(from, to, cause)).sum())
            };
            bursts.iter().filter_map(around).max()
        };
        let lagged = rise(first, last, "throng_save_lag_seconds_count");
        let bounds_over_p99 =
            last.metrics.keys().filter(|name| rise(first, last, name) >= 0.99 * lagged).filter_map(
                |name| {
                    name.strip_prefix("throng_save_lag_seconds_bucket{le=\"")?
                        .strip_suffix("\"}")?
                        .parse::<f64>()
                        .ok()
                },
            );
        Some(Saves {
            sql_transactions: causes.map(|cause| (cause, transactions(first, last, cause))).into(),
            records: causes
                .iter()
                .map(|cause| {
                    rise(first, last, &format!("throng_saved_records_total{{cause=\"{cause}\"}}"))
                        as u64
                })
                .sum(),
            save_lag_ms_mean: (lagged > 0.0)
                .then(|| 1000.0 * rise(first, last, "throng_save_lag_seconds_sum") / lagged),
            save_lag_ms_p99_under: bounds_over_p99
                .reduce(f64::min)
                .filter(|_| lagged > 0.0)
                .map(|seconds| 1000.0 * seconds),
            burst_transactions_max: around_bursts(&causes[..2]),
            burst_transactions_with_background_max: around_bursts(&causes),
        })
    }
}

fn rise(from: &Reading, to: &Reading, series: &str) -> f64 {
    to.metrics.get(series).unwrap_or(&0.0) - from.metrics.get(series).unwrap_or(&0.0)
}
