//! Commits that a persistence replica of release 0.1 must not see, since it would save their records and
//! pass over their parcels.

use crate::{
    v1::{CommitGroup, CommitRequest, RecordKind, Write},
    zone_name,
};

impl CommitGroup {
    /// Whether it has to do with parcels, keyed records or instances.
    pub fn is_extended(&self) -> bool {
        let is_extended = |write: &Write| {
            zone_name::is_copy(&write.zone)
                || write.record.as_ref().is_some_and(|record| record.kind() == RecordKind::Keyed)
        };
        !self.sent.is_empty()
            || !self.outcomes.is_empty()
            || !self.offer_again.is_empty()
            || !self.retire_to.is_empty()
            || self.writes.iter().any(is_extended)
    }
}

impl CommitRequest {
    pub fn is_extended(&self) -> bool {
        self.groups.iter().any(CommitGroup::is_extended)
    }

    /// The same commit with each extended group replaced by one that every release refuses. It has the
    /// same number, so only one of the two is ever carried out, and both get that one's answer.
    pub fn for_old_release(&self) -> Self {
        let replace = |group: &CommitGroup| {
            if group.is_extended() {
                CommitGroup { writes: vec![Write::default()], ..CommitGroup::default() }
            } else {
                group.clone()
            }
        };
        Self {
            lease: self.lease.clone(),
            number: self.number,
            groups: self.groups.iter().map(replace).collect(),
        }
    }
}
