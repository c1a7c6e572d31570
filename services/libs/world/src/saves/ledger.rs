//! The records that a zone holds, and what each still owes the database.
//!
//! It keeps two things true. One commit is in flight at most. A record with an unconfirmed `Now`
//! change is never queued, so the queue cannot carry half of a transfer.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};
use throng_proto::v1::{
    Address, AuditEntry, ClaimRequest, CommitGroup, Parcel, ParcelOutcome, QueuedSave, Record,
    RecordKind, SaveCause, TransferEntry, parcel_outcome, write::Operation,
};

use super::{
    Save, SavePolicy,
    groups::{RecordGroup, RecordGroups},
    held::{Dirty, EncodedBody, Held, RecordState},
};
use crate::{EntityId, Receipt, RecordId, plan::WorldConstants};

/// Audit entries and receipts that may wait for a commit. Past it, transfers are refused.
pub(crate) const MAX_WAITING_NOTES: usize = 100_000;
/// A commit takes no further group once it is this large.
pub(crate) const MAX_COMMIT_BYTES: usize = 16 << 20;
/// Of parcels that wait for a commit. Past it, no more are sent or taken.
const MAX_WAITING_PARCEL_BYTES: usize = 8 << 20;
/// The traces that one group is linked to.
pub(crate) const MAX_TRACES: usize = 16;
const SOON_MS: u64 = 1000;
/// Checkpoints go out together once in this time, so that they share a transaction.
const CHECKPOINT_STEP_MS: u64 = 1000;
/// Commits count as stalled when one has been unanswered for this long.
const STALL_MS: u64 = 2000;

/// A commit, to be sent unchanged until it is answered.
pub struct Commit {
    pub number: u64,
    pub groups: Vec<CommitGroup>,
    /// The traces that caused it.
    pub traceparents: Vec<String>,
}

impl Commit {
    /// The records that it releases or deletes.
    pub fn closing_records(&self) -> impl Iterator<Item = u64> {
        let writes = self.groups.iter().flat_map(|group| &group.writes);
        writes
            .filter(|write| matches!(write.operation(), Operation::Release | Operation::Delete))
            .filter_map(|write| Some(write.record.as_ref()?.id))
    }
}

struct SentCommit {
    sent_tick: u32,
    /// Each group, and those of its records that are no longer held once it is accepted.
    groups: Vec<(RecordGroup, Vec<RecordId>)>,
}

/// What a commit's answer means for the zone.
#[derive(Default)]
pub(crate) struct Settlement {
    pub receipts: Vec<(Receipt, bool)>,
    /// Records whose release or deletion is durable.
    pub closed: Vec<RecordId>,
    /// Records whose copies in memory can no longer be trusted.
    pub dropped: Vec<(RecordId, RecordKind, RecordState)>,
    /// Parcels whose outcomes have been accepted or refused.
    pub parcels: FxHashSet<u64>,
    /// Records that have parcels to be offered again.
    pub must_fetch: Vec<RecordId>,
}

pub(crate) struct Ledger {
    policy: SavePolicy,
    constants: WorldConstants,
    held: FxHashMap<RecordId, Held>,
    /// The claims of records that were dropped. Saves made under them may still be on their way.
    abandoned_claims: FxHashMap<RecordId, u64>,
    phases: u32,
    /// Records by the tick at which they are to be queued. An entry is void if `Dirty::due` differs.
    schedule: BTreeMap<u32, Vec<RecordId>>,
    /// Records by the step of the round at which they are checkpointed.
    rounds: Vec<BTreeSet<RecordId>>,
    checkpoints: BTreeSet<RecordId>,
    waiting: RecordGroups,
    waiting_notes: usize,
    waiting_parcel_bytes: usize,
    in_flight: Option<SentCommit>,
    commits: u64,
    receipts: u64,
    /// Receipts that no commit will carry, because nothing saved is involved.
    trivial: Vec<Receipt>,
    /// The trace of what is being handled now, if it is sampled.
    pub traceparent: String,
    /// No commit would be answered now, though none may have been sent yet.
    pub is_database_away: bool,
}

impl Ledger {
    pub(crate) fn new(policy: SavePolicy, constants: WorldConstants) -> Self {
        Self {
            policy,
            constants,
            held: FxHashMap::default(),
            abandoned_claims: FxHashMap::default(),
            phases: 0,
            schedule: BTreeMap::new(),
            rounds: vec![
                BTreeSet::new();
                (policy.checkpoint_ms / CHECKPOINT_STEP_MS).max(1) as usize
            ],
            checkpoints: BTreeSet::new(),
            waiting: RecordGroups::default(),
            waiting_notes: 0,
            waiting_parcel_bytes: 0,
            in_flight: None,
            commits: 0,
            receipts: 0,
            trivial: Vec::new(),
            traceparent: String::new(),
            is_database_away: false,
        }
    }

    /// Takes charge of a claimed record, or with version 0 of a new one.
    pub(crate) fn hold(&mut self, record: &Record, state: RecordState) {
        let (id, phase) = (RecordId(record.id), self.phases);
        self.phases = self.phases.wrapping_add(1);
        let owes_commit = record.version == 0 || !matches!(state, RecordState::Live(_));
        let Record { claim, version, .. } = *record;
        let held = Held {
            state,
            kind: record.kind(),
            claim,
            version,
            phase,
            dirty: None,
            committing: false,
        };
        self.held.insert(id, held);
        self.round(phase).insert(id);
        if owes_commit {
            self.join(&[id]);
        }
    }

    /// A request for records, which shuts out the saves of any copies of them that were dropped.
    pub(crate) fn claim(&mut self, records: &[RecordId]) -> ClaimRequest {
        ClaimRequest {
            records: records.iter().map(|id| id.0).collect(),
            spoilt: records
                .iter()
                .filter_map(|id| Some((id.0, self.abandoned_claims.remove(id)?)))
                .collect(),
            ..Default::default()
        }
    }

    pub(crate) fn entity_of(&self, record: RecordId) -> Option<EntityId> {
        match self.held.get(&record)?.state {
            RecordState::Live(entity) => Some(entity),
            _ => None,
        }
    }

    /// `None` unless the record is in play.
    pub(crate) fn claim_of(&self, record: RecordId) -> Option<u64> {
        self.entity_of(record).and(self.held.get(&record)).map(|held| held.claim)
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = (RecordId, RecordKind)> {
        self.held.iter().map(|(id, held)| (*id, held.kind))
    }

    pub(crate) fn holds(&self, record: RecordId) -> bool {
        self.held.contains_key(&record)
    }

    /// Whether no commit waits or is in flight.
    pub(crate) fn is_settled(&self) -> bool {
        self.waiting.is_empty() && self.in_flight.is_none()
    }

    pub(crate) fn has_saves_to_queue(&self) -> bool {
        !self.schedule.is_empty()
    }

    pub(crate) fn has_room_for_parcels(&self) -> bool {
        self.waiting_parcel_bytes < MAX_WAITING_PARCEL_BYTES
    }

    pub(crate) fn live_records(&self) -> impl Iterator<Item = EntityId> {
        self.held.keys().filter_map(|record| self.entity_of(*record))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    pub(crate) fn is_stalled(&self, tick: u32) -> bool {
        let is_late =
            |commit: &SentCommit| tick - commit.sent_tick > self.constants.ticks(STALL_MS);
        self.is_database_away || self.in_flight.as_ref().is_some_and(is_late)
    }

    pub(crate) fn waiting_notes(&self) -> usize {
        self.waiting_notes
    }

    pub(crate) fn size_if_joined(&self, records: &[RecordId]) -> (usize, usize) {
        self.waiting.size_if_joined(records)
    }

    pub(crate) fn mark(&mut self, record: RecordId, class: Save, tick: u32) {
        let span_ms = match class {
            _ if !self.policy.enabled => return,
            Save::Later => self.policy.period_ms,
            Save::Soon => SOON_MS.min(self.policy.period_ms),
            Save::Now => {
                self.join(&[record]);
                return;
            }
        };
        let Some(held) = self.held.get_mut(&record) else { return };
        let dirty =
            held.dirty.get_or_insert(Dirty { due: u32::MAX, class, traceparent: String::new() });
        dirty.class = dirty.class.max(class);
        if !self.traceparent.is_empty() {
            dirty.traceparent.clone_from(&self.traceparent);
        }
        let span = self.constants.ticks(span_ms);
        let due = tick + (held.phase % span + span - tick % span) % span;
        if due < dirty.due {
            dirty.due = due;
            self.schedule.entry(due).or_default().push(record);
        }
    }

    /// Binds the records' present states together, and returns a receipt for their commit.
    pub(crate) fn issue_receipt(&mut self, records: &[RecordId]) -> Receipt {
        self.receipts += 1;
        let receipt = Receipt(self.receipts);
        if records.is_empty() || !self.policy.enabled {
            self.trivial.push(receipt);
        } else {
            self.waiting_notes += 1;
            self.join(records).receipts.push(receipt);
        }
        receipt
    }

    pub(crate) fn audit(&mut self, records: &[RecordId], entry: AuditEntry) {
        if !records.is_empty() && self.policy.enabled {
            self.waiting_notes += 1;
            self.join(records).audit.push(entry);
        }
    }

    /// For a record that is about to get a receipt.
    pub(crate) fn log_transfer(&mut self, entry: TransferEntry) {
        if self.policy.enabled {
            self.join(&[RecordId(entry.record)]).transfers.push(entry);
        }
    }

    /// Adds parcels that a record, or the world, has sent or been offered. The receipt is settled
    /// unless it is for a parcel that was not taken.
    pub(crate) fn add_parcels(
        &mut self,
        record: Option<RecordId>,
        sent: Vec<Parcel>,
        outcome: Option<ParcelOutcome>,
    ) -> Receipt {
        self.receipts += 1;
        let receipt = Receipt(self.receipts);
        let has_receipt =
            outcome.as_ref().is_none_or(|outcome| outcome.kind() == parcel_outcome::Kind::Taken);
        let from = record.map(|record| Address::of_record(record.0));
        let stamp =
            |parcel| Parcel { from: from.clone(), traceparent: self.traceparent.clone(), ..parcel };
        let sent: Vec<Parcel> = sent.into_iter().map(stamp).collect();
        self.waiting_parcel_bytes += sent.iter().map(Message::encoded_len).sum::<usize>();
        self.waiting_notes += usize::from(has_receipt);
        let group = self.join(record.as_slice());
        group.sent.extend(sent);
        group.outcomes.extend(outcome);
        if has_receipt {
            group.receipts.push(receipt);
        }
        receipt
    }

    pub(crate) fn offer_again(&mut self, record: RecordId) {
        self.join(&[record]).offer_again.push(Address::of_record(record.0));
    }

    /// Makes all that waits one group, which also ends the copy.
    pub(crate) fn retire(&mut self, exit: &str) {
        exit.clone_into(&mut self.waiting.join_all().retire_to);
    }

    /// Freezes a record, to be released or deleted by the next commit.
    pub(crate) fn close(&mut self, record: RecordId, state: RecordState) {
        if let Some(held) = self.held.get_mut(&record) {
            (held.state, held.dirty) = (state, None);
            self.join(&[record]);
        }
    }

    pub(crate) fn take_trivial_receipts(&mut self) -> Vec<Receipt> {
        std::mem::take(&mut self.trivial)
    }

    /// The records whose turn in the queue has come.
    pub(crate) fn take_queued(
        &mut self,
        tick: u32,
        unix_ms: u64,
        snapshot: &impl Fn(EntityId) -> EncodedBody,
    ) -> Vec<QueuedSave> {
        let mut saves = Vec::new();
        for id in self.schedule.remove(&tick).unwrap_or_default() {
            let Some(held) = self.held.get_mut(&id) else { continue };
            let RecordState::Live(entity) = held.state else { continue };
            if held.committing || self.waiting.contains(id) {
                continue;
            }
            let Some(dirty) = held.dirty.take_if(|dirty| dirty.due == tick) else { continue };
            let cause = if dirty.class == Save::Soon { SaveCause::Soon } else { SaveCause::Later };
            let record = Some(held.next_version(id, snapshot(entity)));
            saves.push(QueuedSave {
                record,
                unix_ms,
                cause: cause.into(),
                traceparent: dirty.traceparent,
            });
        }
        saves
    }

    /// Call it once a tick.
    pub(crate) fn add_checkpoints(&mut self, tick: u32) {
        let step = self.constants.ticks(CHECKPOINT_STEP_MS);
        if self.policy.enabled && tick.is_multiple_of(step) {
            let due = self.round(tick / step).clone();
            self.checkpoints.extend(due);
        }
    }

    /// The next commit, if none is in flight and something waits.
    pub(crate) fn take_commit(
        &mut self,
        tick: u32,
        unix_ms: u64,
        snapshot: &impl Fn(EntityId) -> EncodedBody,
    ) -> Option<Commit> {
        if self.in_flight.is_some() || (self.waiting.is_empty() && self.checkpoints.is_empty()) {
            return None;
        }
        self.commits += 1;
        let mut commit =
            Commit { number: self.commits, groups: Vec::new(), traceparents: Vec::new() };
        let (mut flight, mut bytes) = (SentCommit { sent_tick: tick, groups: Vec::new() }, 0);
        while bytes < MAX_COMMIT_BYTES {
            // Checkpoints come last, so a record in a waiting group is never checkpointed alone.
            let (mut group, cause) = if let Some(group) = self.waiting.take_oldest() {
                let cause = cause_of(&group);
                (group, cause)
            } else if let Some(record) = self.checkpoints.pop_first() {
                (
                    RecordGroup { records: vec![record], ..RecordGroup::default() },
                    SaveCause::Checkpoint,
                )
            } else {
                break;
            };
            self.stop_counting(&group);
            let (mut writes, mut closing) = (Vec::new(), Vec::new());
            for id in &group.records {
                self.checkpoints.remove(id);
                let held = self.held.get_mut(id).expect("a waiting record is held");
                closing.extend((!matches!(held.state, RecordState::Live(_))).then_some(*id));
                writes.extend(held.write(*id, cause, snapshot));
            }
            let wire = CommitGroup {
                writes,
                audit: std::mem::take(&mut group.audit),
                transfers: std::mem::take(&mut group.transfers),
                unix_ms,
                sent: std::mem::take(&mut group.sent),
                outcomes: group.outcomes.clone(),
                offer_again: group.offer_again.clone(),
                retire_to: group.retire_to.clone(),
            };
            bytes += wire.encoded_len();
            commit.groups.push(wire);
            commit.traceparents.append(&mut group.traceparents);
            flight.groups.push((group, closing));
        }
        self.in_flight = Some(flight);
        Some(commit)
    }

    /// Takes the answer to the commit in flight.
    pub(crate) fn settle(&mut self, refused: &[u32], tick: u32) -> Settlement {
        let mut settlement = Settlement::default();
        let groups = self.in_flight.take().map(|flight| flight.groups).unwrap_or_default();
        let mut failed = Vec::new();
        for (index, (group, closing)) in (0..).zip(groups) {
            if refused.contains(&index) {
                failed.push(group);
                continue;
            }
            settlement.receipts.extend(group.receipts.iter().map(|receipt| (*receipt, true)));
            settlement.parcels.extend(group.outcomes.iter().map(|outcome| outcome.parcel));
            let has_failed =
                group.outcomes.iter().any(|outcome| outcome.kind() == parcel_outcome::Kind::Failed);
            if has_failed || !group.offer_again.is_empty() {
                settlement.must_fetch.extend(&group.records);
            }
            for id in &closing {
                self.forget(*id);
            }
            settlement.closed.extend(closing);
            group.records.iter().for_each(|id| self.resume_queueing(*id, tick));
        }
        while let Some(group) = failed.pop() {
            settlement.receipts.extend(group.receipts.iter().map(|receipt| (*receipt, false)));
            settlement.parcels.extend(group.outcomes.iter().map(|outcome| outcome.parcel));
            for id in group.records {
                if let Some(joined_since) = self.waiting.take_with(id) {
                    self.stop_counting(&joined_since);
                    failed.push(joined_since);
                }
                if let Some(held) = self.forget(id) {
                    self.abandoned_claims.insert(id, held.claim);
                    settlement.dropped.push((id, held.kind, held.state));
                }
            }
        }
        settlement.receipts.sort_unstable();
        settlement
    }

    /// For a group that no longer waits.
    fn stop_counting(&mut self, group: &RecordGroup) {
        self.waiting_notes -= group.audit.len() + group.receipts.len();
        self.waiting_parcel_bytes -= group.sent.iter().map(Message::encoded_len).sum::<usize>();
    }

    /// A record that missed its turn while it was committing goes at once.
    fn resume_queueing(&mut self, id: RecordId, tick: u32) {
        let Some(held) = self.held.get_mut(&id) else { return };
        held.committing = false;
        if let Some(dirty) = held.dirty.as_mut().filter(|dirty| dirty.due < tick) {
            dirty.due = tick;
            self.schedule.entry(tick).or_default().push(id);
        }
    }

    fn forget(&mut self, id: RecordId) -> Option<Held> {
        let held = self.held.remove(&id)?;
        self.round(held.phase).remove(&id);
        self.checkpoints.remove(&id);
        Some(held)
    }

    fn round(&mut self, phase: u32) -> &mut BTreeSet<RecordId> {
        let steps = self.rounds.len();
        &mut self.rounds[phase as usize % steps]
    }

    fn join(&mut self, records: &[RecordId]) -> &mut RecordGroup {
        let group = self.waiting.join(records);
        let is_new =
            !self.traceparent.is_empty() && group.traceparents.last() != Some(&self.traceparent);
        if is_new && group.traceparents.len() < MAX_TRACES {
            group.traceparents.push(self.traceparent.clone());
        }
        group
    }
}

fn cause_of(group: &RecordGroup) -> SaveCause {
    if !group.retire_to.is_empty() {
        SaveCause::Instance
    } else if group.sent.is_empty() && group.outcomes.is_empty() {
        SaveCause::Now
    } else {
        SaveCause::Parcel
    }
}
