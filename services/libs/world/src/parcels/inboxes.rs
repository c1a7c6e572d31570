//! Which of a zone's records to fetch parcels for, and which offers count.
//!
//! One fetch is under way at most, and only its own reply counts, once. It leaves out every parcel whose
//! outcome is unconfirmed as it starts, and no other can be confirmed before it ends. So no parcel is
//! offered twice under one claim, however late the reply is.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use throng_proto::v1::{FetchRequest, Parcel};

use crate::RecordId;

#[derive(Default)]
pub(crate) struct Inboxes {
    /// Records that may have parcels which they have not been offered.
    pub wanted: BTreeSet<RecordId>,
    pub wants_arrivals: bool,
    /// Records that were offered a parcel too early. They get nothing until the next commit is answered.
    deferred: BTreeSet<RecordId>,
    /// Records that have left a parcel waiting since they last asked for those.
    pub with_waiting: FxHashSet<RecordId>,
    /// By record: each parcel whose outcome is not committed yet, and whether it must stay alone.
    unconfirmed: FxHashMap<RecordId, Vec<(u64, bool)>>,
    fetches: u64,
    /// The claims of the records that the fetch under way is for.
    in_flight: Option<FxHashMap<RecordId, u64>>,
}

impl Inboxes {
    pub(crate) fn is_fetching(&self) -> bool {
        self.in_flight.is_some()
    }

    /// The next fetch, with its number. `claim_of` is `None` for a record that is not in play.
    pub(crate) fn take_fetch(
        &mut self,
        claim_of: impl Fn(RecordId) -> Option<u64>,
    ) -> Option<(u64, FetchRequest)> {
        if self.is_fetching() {
            return None;
        }
        let is_ready = |id: &RecordId| claim_of(*id).is_some() && !self.deferred.contains(id);
        let records: Vec<RecordId> = self.wanted.extract_if(.., is_ready).collect();
        if records.is_empty() && !self.wants_arrivals {
            return None;
        }
        self.fetches += 1;
        self.in_flight =
            Some(records.iter().filter_map(|id| Some((*id, claim_of(*id)?))).collect());
        let unconfirmed = records.iter().filter_map(|id| self.unconfirmed.get(id)).flatten();
        let request = FetchRequest {
            except: unconfirmed.map(|(parcel, _)| *parcel).collect(),
            records: records.iter().map(|id| id.0).collect(),
            with_arrivals: std::mem::take(&mut self.wants_arrivals),
            ..FetchRequest::default()
        };
        Some((self.fetches, request))
    }

    /// The claims that the fetch was made under. `None` if it is not the one under way.
    pub(crate) fn end_fetch(&mut self, number: u64) -> Option<FxHashMap<RecordId, u64>> {
        self.in_flight.take_if(|_| number == self.fetches)
    }

    /// Whether the record can be offered the parcel now. If not, its later ones wait too, to keep their order.
    pub(crate) fn admit(&mut self, record: RecordId, parcel: &Parcel, has_room: bool) -> bool {
        let others = self.unconfirmed.get(&record).and_then(|parcels| parcels.first());
        let must_wait = !has_room || others.is_some_and(|(_, is_alone)| *is_alone || parcel.singly);
        if must_wait || self.deferred.contains(&record) {
            self.deferred.insert(record);
            return false;
        }
        self.unconfirmed.entry(record).or_default().push((parcel.id, parcel.singly));
        true
    }

    /// The database has answered for these parcels' outcomes, whatever it has said.
    pub(crate) fn settle(&mut self, parcels: &FxHashSet<u64>) {
        self.unconfirmed.retain(|_, unconfirmed| {
            unconfirmed.retain(|(parcel, _)| !parcels.contains(parcel));
            !unconfirmed.is_empty()
        });
        self.resume_deferred();
    }

    pub(crate) fn resume_deferred(&mut self) {
        self.wanted.append(&mut self.deferred);
    }
}
