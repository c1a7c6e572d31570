//! Records that wait for a commit, in groups that must be saved whole or not at all. No record is
//! in two groups: a transfer between groups merges them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use throng_proto::v1::{Address, AuditEntry, Parcel, ParcelOutcome, TransferEntry};

use crate::{Receipt, RecordId};

#[derive(Default)]
pub(super) struct RecordGroup {
    pub records: Vec<RecordId>,
    pub audit: Vec<AuditEntry>,
    /// Two at most for each receipt, and one for each parcel.
    pub transfers: Vec<TransferEntry>,
    pub receipts: Vec<Receipt>,
    pub traceparents: Vec<String>,
    pub sent: Vec<Parcel>,
    pub outcomes: Vec<ParcelOutcome>,
    pub offer_again: Vec<Address>,
    /// For the group that ends a copy: its exit.
    pub retire_to: String,
}

impl RecordGroup {
    fn absorb(&mut self, other: Self) {
        self.records.extend(other.records);
        self.audit.extend(other.audit);
        self.transfers.extend(other.transfers);
        self.receipts.extend(other.receipts);
        self.traceparents.extend(other.traceparents);
        self.sent.extend(other.sent);
        self.outcomes.extend(other.outcomes);
        self.offer_again.extend(other.offer_again);
    }
}

#[derive(Default)]
pub(super) struct RecordGroups {
    /// By age.
    groups: BTreeMap<u64, RecordGroup>,
    last_key: u64,
    keys: FxHashMap<RecordId, u64>,
}

impl RecordGroups {
    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub(super) fn contains(&self, record: RecordId) -> bool {
        self.keys.contains_key(&record)
    }

    /// The records, and the receipts and audit entries, in the group that `join` would make.
    pub(super) fn size_if_joined(&self, records: &[RecordId]) -> (usize, usize) {
        let mut keys: Vec<u64> =
            records.iter().filter_map(|id| self.keys.get(id)).copied().collect();
        let alone = records.len() - keys.len();
        keys.sort_unstable();
        keys.dedup();
        keys.iter().map(|key| &self.groups[key]).fold((alone, 0), |(records, notes), group| {
            (records + group.records.len(), notes + group.receipts.len() + group.audit.len())
        })
    }

    /// Puts the records, and all that are joined to any of them, in one group.
    pub(super) fn join(&mut self, records: &[RecordId]) -> &mut RecordGroup {
        let existing = records.iter().filter_map(|record| self.keys.get(record).copied());
        let largest = existing.max_by_key(|key| self.groups[key].records.len());
        let key = largest.unwrap_or_else(|| {
            self.last_key += 1;
            self.last_key
        });
        for &record in records {
            let other = match self.keys.get(&record) {
                Some(other) if *other == key => continue,
                Some(other) => self.groups.remove(other).expect("a record's group exists"),
                None => RecordGroup { records: vec![record], ..RecordGroup::default() },
            };
            self.keys.extend(other.records.iter().map(|record| (*record, key)));
            self.groups.entry(key).or_default().absorb(other);
        }
        self.groups.entry(key).or_default()
    }

    /// Makes one group of all that wait.
    pub(super) fn join_all(&mut self) -> &mut RecordGroup {
        self.last_key += 1;
        self.keys.values_mut().for_each(|key| *key = self.last_key);
        let mut all = RecordGroup::default();
        std::mem::take(&mut self.groups).into_values().for_each(|group| all.absorb(group));
        self.groups.entry(self.last_key).or_insert(all)
    }

    pub(super) fn take_oldest(&mut self) -> Option<RecordGroup> {
        let key = *self.groups.first_key_value()?.0;
        self.take(key)
    }

    pub(super) fn take_with(&mut self, record: RecordId) -> Option<RecordGroup> {
        self.take(*self.keys.get(&record)?)
    }

    fn take(&mut self, key: u64) -> Option<RecordGroup> {
        let group = self.groups.remove(&key)?;
        for record in &group.records {
            self.keys.remove(record);
        }
        Some(group)
    }
}
