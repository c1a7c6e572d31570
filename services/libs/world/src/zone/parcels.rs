//! Parcels that a zone's entities send and take.

use throng_proto::{
    Code,
    v1::{self, AuditEntry, ParcelOutcome},
};

use super::{Zone, saving::MAX_GROUP_NOTES};
use crate::{
    Address, EntityId, Game, Outcome, Receipt, Refusal, Save, parcels::Changes, saves::parcel_entry,
};

/// # Parcels
impl<G: Game> Zone<G> {
    /// Sends a parcel. `pack` takes something out of the entity's data, and returns it in the game's own
    /// encoding, in 16 KiB at most. The database takes that change and the parcel together, or neither. After
    /// a refusal, here or from `pack`, the entity is as it was. [`Game::settled`] gets the receipt.
    ///
    /// The parcel is taken once, comes back, or is set aside for an operator. An entity that is not saved
    /// sends as the [world](Address::World).
    ///
    /// It refuses with `BAD_KEY` for a key of no [kind](Game::keyed_records), with `SAVES_STALLED` if too much waits
    /// for the database, and with `UPGRADING` while a replica of release 0.1 may be running.
    ///
    /// Below, a character's data is its bag. Its `received` also takes the character's own parcels back.
    ///
    /// ```
    /// # use throng_world::*;
    /// # #[derive(Clone)] struct MyGame;
    /// # impl Game for MyGame {
    /// # type Data = Vec<String>;
    /// # fn world(&self) -> &str { "" }
    /// # fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Self::Data> { todo!() }
    /// # fn encode(&self, _: &Self::Data) -> Vec<u8> { todo!() }
    /// # fn decode(&self, _: &[u8]) -> Result<Self::Data, DataError> { todo!() }
    /// fn action(&mut self, zone: &mut Zone<Self>, player: EntityId, action: &[u8]) -> Outcome {
    ///     let friend = action.try_into().map_err(|_| Refusal::new(1, "NO_FRIEND", "name a record"))?;
    ///     zone.require_saves()?;
    ///     zone.send(player, &Address::Record(RecordId(u64::from_le_bytes(friend))), |bag| {
    ///         let item = bag.pop().ok_or_else(|| Refusal::new(2, "BAG_EMPTY", "there is nothing to send"))?;
    ///         Ok(item.into_bytes())
    ///     })?;
    ///     Ok(())
    /// }
    ///
    /// fn received(
    ///     &self,
    ///     _: &Zone<Self>,
    ///     _: EntityId,
    ///     bag: &mut Receiver<Vec<String>>,
    ///     parcel: &Parcel,
    /// ) -> Result<Delivery, DataError> {
    ///     if bag.data().len() >= 16 {
    ///         return Ok(Delivery::Wait); // Call `offer_again` once there is room.
    ///     }
    ///     bag.edit().push(String::from_utf8(parcel.data.clone())?);
    ///     Ok(Delivery::Take)
    /// }
    /// # }
    /// ```
    pub fn send(
        &mut self,
        from: EntityId,
        to: &Address,
        pack: impl FnOnce(&mut G::Data) -> Outcome<Vec<u8>>,
    ) -> Outcome<Receipt> {
        self.require_upgraded()?;
        self.require_room_for_parcels(from)?;
        let mut data = self.data(from)?.clone();
        let parcel = self.postage.pack(to, pack(&mut data)?, self.unix_ms, &mut self.rng)?;
        *self.edit(from, Save::Now)? = data;
        self.log_transfer(from, parcel_entry(0, &parcel, true, self.unix_ms));
        Ok(self.ledger.add_parcels(self.record(from), vec![parcel], None))
    }

    /// Has the parcels that an entity has left waiting offered again, as when its bag has room. It costs
    /// nothing if there are none.
    pub fn offer_again(&mut self, id: EntityId) {
        if let Some(record) = self.record(id)
            && self.inboxes.with_waiting.remove(&record)
        {
            self.ledger.offer_again(record);
        }
    }

    /// Saves what a rule has made of an entity's data, with the deletion of the parcel that it has taken.
    pub(crate) fn take_parcel(
        &mut self,
        id: EntityId,
        (data, changes): (G::Data, Changes),
        parcel: &v1::Parcel,
        outcome: ParcelOutcome,
    ) -> Outcome<Receipt> {
        *self.edit(id, Save::Now)? = data;
        let (record, unix_ms) = (self.record(id), self.unix_ms);
        self.log_transfer(id, parcel_entry(0, parcel, false, unix_ms));
        for sent in &changes.sent {
            self.log_transfer(id, parcel_entry(0, sent, true, unix_ms));
        }
        for what in changes.audit {
            let entry = AuditEntry {
                unix_ms,
                giver: parcel.sender().record,
                taker: parcel.receiver().record,
                what,
            };
            self.ledger.audit(record.as_slice(), entry);
        }
        if changes.offers_again {
            self.offer_again(id);
        }
        Ok(self.ledger.add_parcels(record, changes.sent, Some(outcome)))
    }

    pub(crate) fn require_room_for_parcels(&self, id: EntityId) -> Outcome {
        self.require_room_to_wait()?;
        self.group([id], MAX_GROUP_NOTES)?;
        if !self.ledger.has_room_for_parcels() {
            return Err(Refusal::with_code(
                Code::SAVES_STALLED,
                "too many parcels already wait for the database",
            ));
        }
        Ok(())
    }

    pub(super) fn require_upgraded(&self) -> Outcome {
        if self.is_upgrading {
            return Err(Refusal::with_code(
                Code::UPGRADING,
                "the servers are being upgraded; try again soon",
            ));
        }
        Ok(())
    }
}
