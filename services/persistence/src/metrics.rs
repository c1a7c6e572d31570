//! The persistence service's metrics, and what the database profiler hears of saves.

use std::time::Duration;

use throng_platform::{
    metrics::{Counter, Gauge, Histogram, Labelled, Metrics},
    profiler::Profiler,
};
use throng_proto::v1::{
    CommitReply, CommitRequest, Record, RecordKind, SaveCause, parcel_outcome::Kind,
};

const BY_URGENCY: [(SaveCause, &str); 7] = [
    (SaveCause::Instance, "instance"),
    (SaveCause::Parcel, "parcel"),
    (SaveCause::Timer, "timer"),
    (SaveCause::Now, "now"),
    (SaveCause::Soon, "soon"),
    (SaveCause::Later, "later"),
    (SaveCause::Checkpoint, "checkpoint"),
];

#[derive(Clone)]
pub(crate) struct PersistenceMetrics {
    transactions: Labelled<Counter>,
    records: Labelled<Counter>,
    refused_groups: Counter,
    pub failures: Counter,
    pub commit_seconds: Histogram,
    save_lag_seconds: Histogram,
    /// The histogram's count, and its sum in milliseconds, which it does not give back.
    save_lag: (Counter, Counter),
    profiler: Profiler,
    pub queue_depth: Gauge,
    pub set_aside: Gauge,
    parcels: Labelled<Counter>,
    pub parcels_set_aside: Gauge,
    pub unplaced_zones: Gauge,
    pub dead_replicas: Counter,
}

impl PersistenceMetrics {
    pub(crate) fn new(metrics: &Metrics, profiler: Profiler) -> Self {
        Self {
            profiler,
            save_lag: Default::default(),
            transactions: metrics.counters(
                "save_transactions",
                "cause",
                "SQL transactions that saved records, by the most urgent cause in each",
            ),
            records: metrics.counters(
                "saved_records",
                "cause",
                "Snapshots that reached a transaction",
            ),
            refused_groups: metrics.plain(
                "refused_groups",
                "Groups that a commit refused, but for retirements and keyed records",
            ),
            failures: metrics.plain(
                "storage_failures",
                "Calls and batches that failed in SQL or Redis, to be tried again",
            ),
            commit_seconds: metrics.seconds("commit_seconds", "Time of a commit's transaction"),
            save_lag_seconds: metrics
                .seconds("save_lag_seconds", "Time from a queued snapshot to its SQL commit"),
            queue_depth: metrics.plain("save_queue_depth", "Entries in the Redis stream"),
            unplaced_zones: metrics
                .plain("unplaced_zones", "Zones of the world that no replica holds"),
            dead_replicas: metrics
                .plain("dead_replicas", "Zone replicas found dead, whose zones were freed at once"),
            parcels: metrics.counters(
                "parcels",
                "event",
                "Parcels that commits have sent, taken, left waiting, returned or failed",
            ),
            parcels_set_aside: metrics
                .plain("parcels_set_aside", "Parcels that wait for an operator"),
            set_aside: metrics.plain(
                "saves_set_aside",
                "Saves that could not be written and wait for an operator",
            ),
        }
    }

    /// Counts one transaction with these saves. `batch` says what sort it is.
    pub(crate) fn count_transaction<'a>(
        &self,
        batch: &str,
        saves: impl Iterator<Item = (SaveCause, Option<&'a Record>)> + Clone,
    ) {
        let mut counted = false;
        for (cause, label) in BY_URGENCY {
            let records = saves.clone().filter_map(|save| save.1.filter(|_| save.0 == cause));
            let count = records.clone().count() as u64;
            self.records.with(label).inc_by(count);
            self.transactions.with(label).inc_by(u64::from(count > 0 && !counted));
            counted |= count > 0;
            self.profiler.record(|tables| {
                let names = ["characters", "other entities", "keyed records"]
                    .map(|kind| format!("{label}: {kind}"));
                for record in records {
                    let name = match record.kind() {
                        RecordKind::Character => &names[0],
                        RecordKind::Keyed => &names[2],
                        _ => &names[1],
                    };
                    tables.row("saves", name).add(record.body.len());
                }
            });
        }
        self.count_batch(batch, saves.count());
    }

    /// A retirement that yields to an arrival, and a keyed record that support has changed, are refused by design
    /// and reload no player.
    pub(crate) fn count_refusals(&self, request: &CommitRequest, reply: &CommitReply) {
        for group in reply.refused.iter().filter_map(|index| request.groups.get(*index as usize)) {
            let mut records = group.writes.iter().flat_map(|write| &write.record);
            if group.retire_to.is_empty()
                && records.all(|record| record.kind() != RecordKind::Keyed)
            {
                self.refused_groups.inc();
            }
        }
    }

    pub(crate) fn count_parcels(&self, request: &CommitRequest, reply: &CommitReply) {
        let accepted = (0..)
            .zip(&request.groups)
            .filter(|(index, _)| !reply.lease_lost && !reply.refused.contains(index));
        for (_, group) in accepted.filter(|(_, group)| group.is_extended()) {
            self.parcels.with("sent").inc_by(group.sent.len() as u64);
            for outcome in &group.outcomes {
                let event = match outcome.kind() {
                    Kind::Taken => "taken",
                    Kind::Waiting => "waiting",
                    Kind::Returned => "returned",
                    Kind::Failed => "failed",
                };
                self.parcels.with(event).inc();
            }
        }
    }

    pub(crate) fn count_batch(&self, batch: &str, records: usize) {
        self.profiler.record(|tables| _ = tables.row("batches", batch).measure(records as u64));
    }

    pub(crate) fn count_save_lag(&self, lag: Duration) {
        self.save_lag_seconds.observe(lag.as_secs_f64());
        self.save_lag.0.inc();
        self.save_lag.1.inc_by(lag.as_millis() as u64);
        self.profiler.record(|tables| _ = tables.row("waits", "queue lag").time(lag));
    }

    /// For the console.
    pub(crate) fn figures(&self) -> [(&'static str, f64); 5] {
        let sum = |counters: &Labelled<Counter>| {
            BY_URGENCY.iter().map(|(_, label)| counters.with(label).get() as f64).sum()
        };
        [
            ("saved_records", sum(&self.records)),
            ("transactions", sum(&self.transactions)),
            ("save_lag_count", self.save_lag.0.get() as f64),
            ("save_lag_seconds_sum", self.save_lag.1.get() as f64 / 1000.0),
            ("queue_depth", self.queue_depth.get() as f64),
        ]
    }
}
