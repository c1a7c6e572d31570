//! Records on their way out of the zone: saves, releases, and the answers to commits.

use throng_proto::{
    Code, Motion,
    v1::{Moved, QueueWait, RecordKind, viewer_update::End},
};

use super::{Notice, Phase, Simulation, occupants::Stage};
use crate::{
    EntityId, Game, RecordId, Zone,
    level::Places,
    saves::{Commit, EncodedBody, Ledger, NextZone, RecordState, write_body},
    zone::{Departure, Entity},
};

/// Records in one claim.
const MAX_CLAIM: usize = 256;

impl<G: Game> Simulation<G> {
    /// Takes the answer to [`Output::commit`](super::Output::commit).
    pub fn committed(&mut self, refused: &[u32]) {
        let settlement = self.zone.ledger.settle(refused, self.zone.space.tick());
        self.note_retirement(refused.is_empty());
        self.zone.inboxes.settle(&settlement.parcels);
        self.zone.inboxes.wanted.extend(&settlement.must_fetch);
        // Dropped players keep their connections while the rules hear of it, so that they can be told.
        for (.., state) in &settlement.dropped {
            if let RecordState::Live(entity) = *state {
                self.zone.end_carrier(entity);
                self.zone.entities.remove(&entity);
                self.zone.space.despawn(entity);
            }
        }
        for (receipt, durable) in settlement.receipts {
            self.rule("settled", |game, zone| game.settled(zone, receipt, durable));
        }
        for (record, kind, state) in settlement.dropped {
            self.output.notices.push(Notice::Dropped { record });
            self.zone.inboxes.with_waiting.remove(&record);
            if let RecordState::Live(entity) = state {
                self.zone.remove(entity);
            }
            self.claim_afresh(record, kind);
        }
        for record in settlement.closed {
            if let Some(Stage::Releasing(end)) =
                self.occupants.get(&record).map(|occupant| &occupant.stage)
            {
                self.remove_occupant(record, end.clone());
            }
        }
    }

    /// Releases every record. Step the world until [`Simulation::is_closed`].
    pub fn close(&mut self) {
        self.phase = Phase::Closing;
        self.dismiss_queue();
        for player in self.zone.players().collect::<Vec<_>>() {
            self.depart(player, Departure::ZoneClosing);
        }
        for record in std::mem::take(&mut self.wanted) {
            self.remove_occupant(record, End::Moved(Moved {}));
        }
    }

    pub fn is_closed(&self) -> bool {
        let ledger = &self.zone.ledger;
        // A parcel from the world is in a commit without any record.
        self.phase == Phase::Closing
            && ledger.is_empty()
            && ledger.is_settled()
            && self.claims_in_flight == 0
    }

    pub(super) fn collect_saves(&mut self) {
        // At every tick, since a rule that hears of a last commit may still spawn something.
        if self.phase == Phase::Closing {
            for entity in self.zone.ledger.live_records().collect::<Vec<_>>() {
                self.release(entity, self.zone.places().saved(entity), NextZone::default());
            }
        }
        if self.phase == Phase::Open {
            for records in std::mem::take(&mut self.wanted).chunks(MAX_CLAIM) {
                let mut request = self.zone.ledger.claim(records);
                // Saves under an abandoned claim were queued by this zone itself, since that wait.
                request.skip_queue_wait =
                    self.queue_wait == QueueWait::Drained && request.spoilt.is_empty();
                request.one_per_account = self.one_character_per_account;
                self.claims_in_flight += 1;
                self.output.claims.push((request, self.login_traces(records)));
            }
        }
        let (tick, unix_ms) = (self.zone.space.tick(), self.zone.unix_ms);
        if self.phase != Phase::Loading {
            self.zone.ledger.add_checkpoints(tick);
        }
        self.output.commit = self.take_commit();
        let (ledger, snapshot) = self.ledger_with_snapshots();
        let queued = ledger.take_queued(tick, unix_ms, &snapshot);
        drop(snapshot);
        self.output.queued = queued;
    }

    /// The next commit. It is part of each tick's output, but can be taken between ticks too.
    pub fn take_commit(&mut self) -> Option<Commit> {
        // A record created while the pages are still coming could be on one of them, and load twice.
        if self.phase == Phase::Loading {
            return None;
        }
        let (tick, unix_ms) = (self.zone.space.tick(), self.zone.unix_ms);
        let (ledger, snapshot) = self.ledger_with_snapshots();
        ledger.take_commit(tick, unix_ms, &snapshot)
    }

    fn ledger_with_snapshots(&mut self) -> (&mut Ledger, impl Fn(EntityId) -> EncodedBody) {
        let Zone { ledger, space, entities, plan, scenery, players, world, .. } = &mut self.zone;
        let places = Places { space, plan, scenery, players, gravity: world.constants.gravity };
        let (game, entities) = (&self.game, &*entities);
        let snapshot = move |id: EntityId| {
            let kind = places.space.kind(id).expect("a live record has an entity");
            let Entity { data, last_transfer, .. } = &entities[&id];
            write_body(game, kind, places.saved(id), data, *last_transfer)
        };
        (ledger, snapshot)
    }

    pub(super) fn depart(&mut self, player: EntityId, departure: Departure) {
        let Some(character) = self.zone.players.get(&player).map(|player| player.record) else {
            return;
        };
        // Not through `rule`: if this one ports the player, the present departure still comes first.
        if let Err(refusal) = self.game.departing(&mut self.zone, player) {
            self.output.notices.push(Notice::RuleFailed { rule: "departing", refusal });
        }
        let here = self.zone.places().saved(player);
        let (end, place, zone) = match departure {
            Departure::Goodbye(goodbye) => {
                (End::Goodbye(goodbye.into_wire()), here, NextZone::default())
            }
            Departure::ZoneClosing => (End::Moved(Moved {}), here, NextZone::default()),
            Departure::Port(zone, position) => {
                let heading = here.map_or(0.0, |here| here.heading);
                (End::Moved(Moved {}), position.map(|position| Motion::at(position, heading)), zone)
            }
        };
        self.release(player, place, zone);
        if let Some(occupant) = self.occupants.get_mut(&character) {
            occupant.stage = Stage::Releasing(end);
        }
    }

    /// Takes an entity out of the zone, and freezes its record with its last snapshot.
    pub(super) fn release(&mut self, id: EntityId, place: Option<Motion>, zone: NextZone) {
        let kind = self.zone.space.kind(id);
        if let (Some(kind), Some(Entity { data, record: Some(record), last_transfer })) =
            (kind, self.zone.remove(id))
        {
            self.zone.ledger.close(
                record,
                RecordState::Release(
                    write_body(&self.game, kind, place, &data, last_transfer),
                    zone,
                ),
            );
        }
    }

    fn claim_afresh(&mut self, record: RecordId, kind: RecordKind) {
        let occupant = self.occupants.get_mut(&record);
        let leaving = occupant.as_ref().is_some_and(|occupant| match occupant.stage {
            Stage::Releasing(End::Goodbye(_)) => true,
            Stage::Releasing(End::Moved(_)) => occupant.viewer.is_none(),
            _ => false,
        });
        if leaving {
            let goodbye =
                Code::UNAVAILABLE.because("the database refused the character's last changes");
            self.remove_occupant(record, End::Goodbye(goodbye));
        } else if self.phase == Phase::Closing {
            self.remove_occupant(record, End::Moved(Moved {}));
        } else if let Some(occupant) = occupant {
            occupant.stage = Stage::Claiming;
            self.wanted.push(record);
        } else if kind == RecordKind::Entity {
            self.want_entity(record);
        }
    }

    /// Two claims in flight could load it twice.
    pub(super) fn want_entity(&mut self, record: RecordId) {
        if !self.zone.ledger.holds(record) && self.claiming_entities.insert(record) {
            self.wanted.push(record);
        }
    }
}
