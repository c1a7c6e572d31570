//! When each record is saved, and by which path. `docs/saving.md` gives the protocol as a whole.

mod groups;
mod held;
mod ledger;
mod record;

pub(crate) use self::{
    held::{EncodedBody, NextZone, RecordState},
    ledger::{Ledger, MAX_COMMIT_BYTES, MAX_TRACES, MAX_WAITING_NOTES},
    record::{parcel_entry, read_body, upgraded, write_body},
};
pub use self::{
    ledger::Commit,
    record::{describe_record, read_record},
};

pub(crate) const MAX_AUDIT_BYTES: usize = 1024;

/// How soon a change must be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Save {
    /// Within the save period, 5 s by default: position, health.
    Later,
    /// Within a second: a level, a buff, a death.
    Soon,
    /// In the zone's next SQL transaction.
    Now,
}

#[derive(Clone, Copy, Debug)]
pub struct SavePolicy {
    /// Each record with `Later` changes is queued once in this time.
    pub period_ms: u64,
    /// Each held record joins a commit once in this time.
    pub checkpoint_ms: u64,
    /// If false, only logouts and ports are saved. This exists to measure what saving costs.
    pub enabled: bool,
}

impl Default for SavePolicy {
    fn default() -> Self {
        Self { period_ms: 5000, checkpoint_ms: 60_000, enabled: true }
    }
}
