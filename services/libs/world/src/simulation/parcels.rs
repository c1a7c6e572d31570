//! Offers a zone's records their parcels. The rule works on a copy of the data, so whatever it does counts
//! only if it takes the parcel.

use throng_proto::{
    MAX_RECORD_BYTES,
    v1::{self, FetchReply, ZoneCall, parcel_outcome::Kind, zone_call},
};

use super::{Notice, Simulation};
use crate::{
    EntityId, Game, Parcel, Receiver, RecordId,
    parcels::{Changes, judge, outcome},
    saves::write_body,
};

/// It only mends a lost push.
const POLL_EVERY_MS: u64 = 5000;
const POLL_EMPTY_EVERY_MS: u64 = 60_000;
/// What a body can grow by without a rule: a place, and the number of its last transfer.
const ENGINE_BYTES: usize = 48;

impl<G: Game> Simulation<G> {
    /// The next fetch of parcels. It is part of each tick's output, but can be taken between ticks too.
    pub fn take_fetch(&mut self) -> Option<ZoneCall> {
        if !self.is_open() || self.zone.is_upgrading || self.zone.inboxes.is_fetching() {
            return None;
        }
        let ledger = &self.zone.ledger;
        // A character's parcel may be announced before its claim is answered.
        self.zone.inboxes.wanted.retain(|id| ledger.holds(*id) || self.occupants.contains_key(id));
        let (number, request) = self.zone.inboxes.take_fetch(|id| ledger.claim_of(id))?;
        Some(ZoneCall { kind: Some(zone_call::Kind::Fetch(request)), number, lease: None })
    }

    pub(super) fn poll_for_parcels(&mut self) {
        let has_players = !self.zone.players.is_empty();
        let every_ms = if has_players { POLL_EVERY_MS } else { POLL_EMPTY_EVERY_MS };
        if self.zone.space.tick().is_multiple_of(self.zone.world.constants.ticks(every_ms)) {
            self.zone.inboxes.resume_deferred();
            self.zone.inboxes.wanted.extend(self.zone.ledger.records().map(|(id, _)| id));
            self.zone.inboxes.wants_arrivals |= has_players && self.zone.plan.instancing.is_none();
        }
    }

    /// A fetch that has failed is made up for by the next poll.
    pub(super) fn fetched(&mut self, number: u64, reply: Option<FetchReply>) {
        let (Some(claims), Some(reply)) = (self.zone.inboxes.end_fetch(number), reply) else {
            return;
        };
        if !self.is_open() {
            return self.zone.inboxes.wanted.extend(claims.into_keys());
        }
        reply.arrivals.into_iter().for_each(|id| self.want_entity(RecordId(id)));
        let mut has_current_offer = false;
        for offer in reply.offers {
            let Some(parcel) = offer.parcel else { continue };
            let record = RecordId(parcel.receiver().record);
            let is_current = claims.get(&record) == Some(&offer.claim)
                && self.zone.ledger.claim_of(record) == Some(offer.claim);
            let Some(entity) = self.zone.entity_of(record).filter(|_| is_current) else { continue };
            has_current_offer = true;
            let has_room =
                self.zone.require_saves().and(self.zone.require_room_for_parcels(entity)).is_ok();
            if self.zone.inboxes.admit(record, &parcel, has_room) {
                self.zone.ledger.traceparent.clone_from(&parcel.traceparent);
                self.offer(entity, record, &parcel);
                self.zone.ledger.traceparent.clear();
            }
        }
        if reply.more && has_current_offer {
            self.zone.inboxes.wanted.extend(claims.into_keys());
        }
    }

    fn offer(&mut self, entity: EntityId, record: RecordId, wire: &v1::Parcel) {
        let parcel = Parcel::from_wire(wire);
        let mut data = self.zone.entities[&entity].data.clone();
        let mut changes = Changes::new(&self.zone.postage, self.zone.unix_ms, &mut self.zone.rng);
        let mut bytes = 0;
        let mut result = judge(wire, &self.zone.postage, || {
            let mut receiver = Receiver { data: &mut data, changes: &mut changes };
            let delivery = self.game.received(&self.zone, entity, &mut receiver, &parcel)?;
            if let Some(kind) = self.zone.space.kind(entity) {
                bytes = write_body(&self.game, kind, None, &data, 0).body.len();
            }
            Ok(delivery)
        });
        if result.kind() == Kind::Taken && bytes + ENGINE_BYTES > MAX_RECORD_BYTES {
            result = outcome(
                wire,
                Kind::Waiting,
                &format!("its receiver would be over {MAX_RECORD_BYTES} bytes"),
            );
        }
        if result.kind() != Kind::Taken {
            if result.kind() == Kind::Waiting {
                self.zone.inboxes.with_waiting.insert(record);
            }
            self.output.notices.extend(Notice::of_outcome(&result));
            self.zone.ledger.add_parcels(Some(record), Vec::new(), Some(result));
            return;
        }
        let Ok(receipt) = self.zone.take_parcel(entity, (data, changes), wire, result) else {
            return;
        };
        self.contained_rule("took", |game, zone| game.took(zone, entity, &parcel, receipt));
    }
}
