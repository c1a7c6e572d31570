//! What a rule can do while it is offered a parcel. All but its edits is only noted, and counts once the
//! parcel is taken.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use throng_proto::{
    Code, MAX_PARCEL_BYTES, RECORD_IDS, check_key, kind_of_key,
    v1::{self, ParcelOutcome, parcel_outcome::Kind},
};

use super::{Address, Delivery};
use crate::{DataError, Outcome, Refusal, refusal::within_limit, saves::MAX_AUDIT_BYTES};

/// For one message: parcels and audit entries, and the bytes in them.
const MAX_NOTES: usize = 1024;
const MAX_NOTED_BYTES: usize = 1 << 20;
/// A longer reason is cut.
const MAX_REASON_BYTES: usize = 512;

/// What every parcel of a game is checked against and stamped with.
#[derive(Clone)]
pub(crate) struct Postage {
    pub schema: u32,
    /// The kinds of its keyed records.
    pub kinds: Arc<[String]>,
}

impl Postage {
    pub(crate) fn check_key(&self, key: &str) -> Outcome {
        check_key(key).map_err(|fix| Refusal::with_code(Code::BAD_KEY, fix))?;
        let kind = kind_of_key(key);
        if self.kinds.iter().all(|known| known != kind) {
            return Err(Refusal::with_code(
                Code::BAD_KEY,
                format!("the game has no keyed record of the kind {kind:?}"),
            ));
        }
        Ok(())
    }

    /// The parcel lacks its sender and its trace.
    pub(crate) fn pack(
        &self,
        to: &Address,
        data: Vec<u8>,
        unix_ms: u64,
        rng: &mut fastrand::Rng,
    ) -> Outcome<v1::Parcel> {
        within_limit("bytes in a parcel", data.len(), MAX_PARCEL_BYTES)?;
        match to {
            Address::Key(key) => self.check_key(key)?,
            Address::Record(record) if RECORD_IDS.contains(&record.0) => {}
            _ => {
                return Err(Refusal::with_code(
                    Code::NO_SUCH_CHARACTER,
                    "a parcel needs a record or a key to go to",
                ));
            }
        }
        let (id, to) = (rng.u64(RECORD_IDS), Some(to.to_wire()));
        Ok(v1::Parcel {
            id,
            to,
            schema: self.schema,
            data: data.into(),
            unix_ms,
            ..v1::Parcel::default()
        })
    }
}

/// What one rule has asked for.
pub(crate) struct Changes {
    postage: Postage,
    pub unix_ms: u64,
    rng: fastrand::Rng,
    pub is_edited: bool,
    pub sent: Vec<v1::Parcel>,
    pub audit: Vec<String>,
    pub offers_again: bool,
    pub bytes: usize,
}

impl Changes {
    pub(crate) fn new(postage: &Postage, unix_ms: u64, rng: &mut fastrand::Rng) -> Self {
        Self {
            postage: postage.clone(),
            unix_ms,
            rng: rng.fork(),
            is_edited: false,
            sent: Vec::new(),
            audit: Vec::new(),
            offers_again: false,
            bytes: 0,
        }
    }

    fn note(&mut self, bytes: usize) -> Outcome {
        within_limit(
            "parcels and audit entries for one message",
            self.sent.len() + self.audit.len() + 1,
            MAX_NOTES,
        )?;
        within_limit(
            "bytes of parcels and audit entries for one message",
            self.bytes + bytes,
            MAX_NOTED_BYTES,
        )?;
        self.bytes += bytes;
        Ok(())
    }
}

/// A record that is offered a parcel. What is done through this is saved together with the parcel's
/// deletion, or not at all.
///
/// One message can cause 1,024 parcels and audit rows, of 1 MiB in all.
pub struct Receiver<'a, Data> {
    pub(crate) data: &'a mut Data,
    pub(crate) changes: &'a mut Changes,
}

impl<Data> Receiver<'_, Data> {
    pub fn data(&self) -> &Data {
        self.data
    }

    /// Undoing an edit takes time, so check with [`data`](Self::data) first where that is easy.
    pub fn edit(&mut self) -> &mut Data {
        self.changes.is_edited = true;
        self.data
    }

    /// Sends a parcel from this record. Take what it holds out of the data.
    pub fn send(&mut self, to: &Address, data: Vec<u8>) -> Outcome {
        let changes = &mut *self.changes;
        let parcel = changes.postage.pack(to, data, changes.unix_ms, &mut changes.rng)?;
        changes.note(parcel.data.len())?;
        changes.sent.push(parcel);
        Ok(())
    }

    /// Adds an audit row. This record is its taker, and a record that sent the parcel is its giver.
    pub fn audit(&mut self, what: &str) -> Outcome {
        within_limit("bytes in an audit entry", what.len(), MAX_AUDIT_BYTES)?;
        self.changes.note(what.len())?;
        self.changes.audit.push(what.to_owned());
        Ok(())
    }

    /// Has the parcels that this record has left waiting offered again.
    pub fn offer_again(&mut self) {
        self.changes.offers_again = true;
    }

    /// Wall time.
    pub fn unix_ms(&self) -> u64 {
        self.changes.unix_ms
    }

    /// 64 bits from a seeded generator, such as for an item's serial number.
    pub fn random_bits(&mut self) -> u64 {
        self.changes.rng.u64(..)
    }
}

/// Runs the rule that a parcel is offered to, and says what has become of the parcel.
pub(crate) fn judge(
    parcel: &v1::Parcel,
    postage: &Postage,
    rule: impl FnOnce() -> Result<Delivery, DataError>,
) -> ParcelOutcome {
    if parcel.schema > postage.schema {
        let reason = format!(
            "its schema is {}, and the receiver's server reads up to {}",
            parcel.schema, postage.schema
        );
        return outcome(parcel, Kind::Waiting, &reason);
    }
    match catch_unwind(AssertUnwindSafe(rule)) {
        Ok(Ok(Delivery::Take)) => outcome(parcel, Kind::Taken, ""),
        Ok(Ok(Delivery::Wait)) => outcome(parcel, Kind::Waiting, "the rules have left it waiting"),
        Ok(Ok(Delivery::Return)) => outcome(parcel, Kind::Returned, "the rules have returned it"),
        Ok(Err(error)) => outcome(parcel, Kind::Failed, &format!("the rules have failed: {error}")),
        Err(_) => outcome(parcel, Kind::Failed, "the rules have panicked"),
    }
}

pub(crate) fn outcome(parcel: &v1::Parcel, kind: Kind, reason: &str) -> ParcelOutcome {
    let reason = reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].to_owned();
    ParcelOutcome { parcel: parcel.id, kind: kind.into(), reason }
}
