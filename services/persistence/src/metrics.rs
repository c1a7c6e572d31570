//! The persistence service's metrics.

use throng_platform::metrics::{Counter, Gauge, Histogram, Labelled, Metrics};
use throng_proto::v1::SaveCause;

#[derive(Clone)]
pub(crate) struct PersistenceMetrics {
    transactions: Labelled<Counter>,
    records: Labelled<Counter>,
    pub refused_groups: Counter,
    pub failures: Counter,
    pub commit_seconds: Histogram,
    pub save_lag_seconds: Histogram,
    pub queue_depth: Gauge,
    pub set_aside: Gauge,
}

impl PersistenceMetrics {
    pub(crate) fn new(metrics: &Metrics) -> Self {
        Self {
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
            refused_groups: metrics
                .plain("refused_groups", "Groups of records that a commit refused"),
            failures: metrics.plain(
                "storage_failures",
                "Calls and batches that failed in SQL or Redis, to be tried again",
            ),
            commit_seconds: metrics.seconds("commit_seconds", "Time of a commit's transaction"),
            save_lag_seconds: metrics
                .seconds("save_lag_seconds", "Time from a queued snapshot to its SQL commit"),
            queue_depth: metrics.plain("save_queue_depth", "Entries in the Redis stream"),
            set_aside: metrics.plain(
                "saves_set_aside",
                "Saves that could not be written and wait for an operator",
            ),
        }
    }

    /// Counts one transaction with saves of these causes.
    pub(crate) fn count_transaction(&self, causes: impl Iterator<Item = SaveCause> + Clone) {
        let by_urgency = [
            (SaveCause::Now, "now"),
            (SaveCause::Soon, "soon"),
            (SaveCause::Later, "later"),
            (SaveCause::Checkpoint, "checkpoint"),
        ];
        let mut counted = false;
        for (cause, label) in by_urgency {
            let count = causes.clone().filter(|other| *other == cause).count() as u64;
            self.records.with(label).inc_by(count);
            self.transactions.with(label).inc_by(u64::from(count > 0 && !counted));
            counted |= count > 0;
        }
    }
}
