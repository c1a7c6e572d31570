//! Entities' data, and the ways of changing it that decide how it is saved.

use throng_proto::{
    Code,
    v1::{AuditEntry, Record, RecordKind, TransferEntry},
};

use super::{Zone, no_such};
use crate::{
    EntityId, Game, Outcome, Receipt, RecordId, Refusal, Save,
    refusal::within_limit,
    saves::{MAX_AUDIT_BYTES, MAX_WAITING_NOTES, RecordState},
};

/// A group is never split. With these two, the largest fits in a message to the persistence service.
const MAX_GROUP_RECORDS: usize = 512;
pub(super) const MAX_GROUP_NOTES: usize = 50_000;

/// # Data and saving
impl<G: Game> Zone<G> {
    /// An entity's data, to read.
    pub fn data(&self, id: EntityId) -> Outcome<&G::Data> {
        Ok(&self.require(id)?.data)
    }

    /// An entity's data, to change. If the entity is saved, the change is saved as `class` says.
    /// Never move value between two entities this way: a crash could keep one half.
    pub fn edit(&mut self, id: EntityId, class: Save) -> Outcome<&mut G::Data> {
        self.mark(id, class);
        Ok(&mut self.entities.get_mut(&id).ok_or_else(|| no_such(id))?.data)
    }

    /// Changes two entities so that the database takes both changes or neither. If `change` refuses,
    /// both are left as they were. [`Game::settled`] gets the receipt when the database has answered.
    ///
    /// An entity that is not saved stands for the world, like a vendor, and is never rolled back. So
    /// make anything that holds items on their way between players [persistent](crate::NewEntity::persistent).
    ///
    /// The rule below takes an entity's data to be its coins, and tells the giver only once the gift is safe.
    ///
    /// ```
    /// # use std::collections::HashMap;
    /// # use throng_world::*;
    /// #[derive(Clone)]
    /// struct Alms {
    ///     givers: HashMap<Receipt, RecordId>,
    /// }
    ///
    /// impl Alms {
    ///     fn give(&mut self, zone: &mut Zone<Self>, from: EntityId, to: EntityId) -> Outcome {
    ///         zone.require_saves()?;
    ///         let receipt = zone.transfer(from, to, |giver, taker| {
    ///             *giver = giver.checked_sub(1).ok_or_else(|| Refusal::new(1, "NO_COIN", "you have none"))?;
    ///             *taker += 1;
    ///             Ok(())
    ///         })?;
    ///         if let Some(giver) = zone.record(from) {
    ///             self.givers.insert(receipt, giver);
    ///         }
    ///         zone.audit(Some(from), Some(to), "alms: 1 coin")
    ///     }
    /// }
    ///
    /// impl Game for Alms {
    /// # type Data = u32;
    /// # fn world(&self) -> &str { "" }
    /// # fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Self::Data> { todo!() }
    /// # fn encode(&self, _: &Self::Data) -> Vec<u8> { todo!() }
    /// # fn decode(&self, _: &[u8]) -> Result<Self::Data, DataError> { todo!() }
    ///     fn settled(&mut self, zone: &mut Zone<Self>, receipt: Receipt, durable: bool) -> Outcome {
    ///         let giver = self.givers.remove(&receipt).and_then(|record| zone.entity_of(record));
    ///         match giver {
    ///             Some(giver) if durable => zone.tell(giver, b"You gave a coin".to_vec()),
    ///             _ => Ok(()),
    ///         }
    ///     }
    /// }
    /// ```
    pub fn transfer(
        &mut self,
        from: EntityId,
        to: EntityId,
        change: impl FnOnce(&mut G::Data, &mut G::Data) -> Outcome,
    ) -> Outcome<Receipt> {
        if from == to {
            return Err(Refusal::with_code(Code::NO_SUCH_ENTITY, "a transfer needs two entities"));
        }
        self.require_room_to_wait()?;
        let records = self.group([from, to], MAX_GROUP_NOTES)?;
        let (mut giver, mut taker) = (self.data(from)?.clone(), self.data(to)?.clone());
        change(&mut giver, &mut taker)?;
        *self.edit(from, Save::Now)? = giver;
        *self.edit(to, Save::Now)? = taker;
        for (id, other) in [(from, to), (to, from)] {
            let other = self.record(other).map_or(0, |record| record.0);
            self.log_transfer(
                id,
                TransferEntry { other, unix_ms: self.unix_ms, ..TransferEntry::default() },
            );
        }
        Ok(self.ledger.issue_receipt(&records))
    }

    /// Saves an entity in the next transaction, with a receipt for [`Game::settled`].
    pub fn commit(&mut self, id: EntityId) -> Outcome<Receipt> {
        self.require(id)?;
        self.require_room_to_wait()?;
        Ok(self.ledger.issue_receipt(&self.group([id], MAX_GROUP_NOTES)?))
    }

    /// Records who gave what to whom, in 1,024 bytes at most, in the same transaction as the two entities' present
    /// data. `None`, like an entity that is not saved, stands for the world. If neither side is saved, no row is
    /// written.
    pub fn audit(
        &mut self,
        giver: Option<EntityId>,
        taker: Option<EntityId>,
        what: &str,
    ) -> Outcome {
        within_limit("bytes in an audit entry", what.len(), MAX_AUDIT_BYTES)?;
        // More room than transfers have, so that one which has happened is never without its entry.
        within_limit(
            "audit entries that wait",
            self.ledger.waiting_notes() + 1,
            2 * MAX_WAITING_NOTES,
        )?;
        let records = self.group(giver.into_iter().chain(taker), 2 * MAX_GROUP_NOTES)?;
        let number =
            |id: Option<EntityId>| id.and_then(|id| self.record(id)).map_or(0, |record| record.0);
        let entry = AuditEntry {
            unix_ms: self.unix_ms,
            giver: number(giver),
            taker: number(taker),
            what: what.to_owned(),
        };
        self.ledger.audit(&records, entry);
        Ok(())
    }

    /// Refuses with `SAVES_STALLED` while the database is away, or a commit has waited 2 s. Call it before a trade,
    /// or anything else that players would rather have refused than left hanging.
    pub fn require_saves(&self) -> Outcome {
        if self.ledger.is_stalled(self.space.tick()) {
            return Err(Refusal::with_code(
                Code::SAVES_STALLED,
                "the database is not answering; try again soon",
            ));
        }
        Ok(())
    }

    /// The record of a character or persistent entity.
    pub fn record(&self, id: EntityId) -> Option<RecordId> {
        self.entities.get(&id)?.record
    }

    /// The entity of a record, if it is in this zone now.
    pub fn entity_of(&self, record: RecordId) -> Option<EntityId> {
        self.ledger.entity_of(record)
    }

    /// Every persistent entity in the zone, oldest first.
    pub fn persistent_entities(&self) -> Vec<EntityId> {
        let mut entities: Vec<EntityId> =
            self.ledger.live_records().filter(|id| !self.players.contains_key(id)).collect();
        entities.sort_unstable();
        entities
    }

    /// The records of persistent entities that could not be loaded, and are left in the database as they
    /// are. Look here in [`Game::started`] before replacing an entity that seems to be missing.
    pub fn unreadable_entities(&self) -> &[RecordId] {
        &self.unreadable_entities
    }

    /// Numbers a character's side of a transfer, so that a restore can tell that its list is whole.
    pub(super) fn log_transfer(&mut self, id: EntityId, entry: TransferEntry) {
        if let Some(entity) = self.entities.get_mut(&id).filter(|entity| entity.last_transfer > 0)
            && let Some(RecordId(record)) = entity.record
        {
            entity.last_transfer += 1;
            self.ledger.log_transfer(TransferEntry {
                record,
                number: entity.last_transfer,
                ..entry
            });
        }
    }

    pub(super) fn mark(&mut self, id: EntityId, class: Save) {
        if let Some(record) = self.record(id) {
            self.ledger.mark(record, class, self.space.tick());
        }
    }

    /// If the random id is ever taken, SQL refuses the group that would create the record.
    pub(super) fn create_record(&mut self, entity: EntityId) -> RecordId {
        let id = self.rng.u64(throng_proto::RECORD_IDS);
        let record = Record { id, kind: RecordKind::Entity.into(), claim: 1, ..Record::default() };
        self.ledger.hold(&record, RecordState::Live(entity));
        RecordId(id)
    }

    /// The entities' records, if they and all that are joined to them can be one group, with a
    /// further receipt or audit entry.
    pub(super) fn group(
        &self,
        ids: impl IntoIterator<Item = EntityId>,
        max_notes: usize,
    ) -> Outcome<Vec<RecordId>> {
        let records: Vec<RecordId> = ids.into_iter().filter_map(|id| self.record(id)).collect();
        let (joined, notes) = self.ledger.size_if_joined(&records);
        within_limit("records joined by transfers that wait", joined, MAX_GROUP_RECORDS)?;
        within_limit("receipts and audit entries of joined records", notes + 1, max_notes)?;
        Ok(records)
    }

    pub(super) fn require_room_to_wait(&self) -> Outcome {
        if self.ledger.waiting_notes() >= MAX_WAITING_NOTES {
            let detail = format!("{MAX_WAITING_NOTES} changes already wait for the database");
            return Err(Refusal::with_code(Code::SAVES_STALLED, detail));
        }
        Ok(())
    }
}
