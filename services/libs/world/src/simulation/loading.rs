//! Records on their way into the zone. One that the game cannot load, even by a panic, is released as
//! it was, and the zone runs on: a restart would only meet the same record again.

use std::collections::BTreeMap;

use throng_proto::{
    Code, Motion, first_transfer,
    v1::{
        ClaimReply, ClaimRequest, Moved, QueueWait, Record, RecordBody, RecordKind,
        viewer_update::End,
    },
};

use super::{Notice, Phase, Simulation, occupants::Stage};
use crate::{
    Account, Class, EntityId, Game, LobbyCharacter, RecordId, Save,
    movement::MoveChecker,
    refusal::catch_panic,
    saves::{EncodedBody, NextZone, RecordState, read_record},
    zone::{Entity, Player},
};

impl<G: Game> Simulation<G> {
    /// Takes the answer to one of [`Output::claims`](super::Output::claims).
    pub fn claimed(&mut self, request: &ClaimRequest, reply: ClaimReply) {
        self.claims_in_flight -= 1;
        if reply.queue_wait() != QueueWait::None && self.queue_wait != QueueWait::Drained {
            self.queue_wait = reply.queue_wait();
        }
        let ClaimReply { records, last_page, account_in_play, with_parcels, instance_key, .. } =
            reply;
        self.zone.inboxes.wanted.extend(with_parcels.into_iter().map(RecordId));
        if !instance_key.is_empty() {
            self.zone.instance_key = instance_key;
        }
        for id in &request.records {
            self.claiming_entities.remove(&RecordId(*id));
        }
        for refused in account_in_play {
            let detail = "log the other character out, or wait until its body has left";
            self.remove_occupant(
                RecordId(refused),
                End::Goodbye(Code::ACCOUNT_IN_PLAY.because(detail)),
            );
        }
        for missing in
            request.records.iter().filter(|id| records.iter().all(|record| record.id != **id))
        {
            self.remove_occupant(RecordId(*missing), End::Moved(Moved {}));
        }
        let last = records.iter().map(|record| record.id).max();
        records.into_iter().for_each(|record| self.admit(record));
        if request.entities_after.is_some() && self.phase == Phase::Loading {
            match last.filter(|_| !last_page) {
                Some(last) => self.claim_entities_after(last),
                None => self.populate(),
            }
        }
    }

    /// Only one page waits for the queue, even in vain, since the whole zone waits for them all.
    pub(super) fn claim_entities_after(&mut self, id: u64) {
        self.claims_in_flight += 1;
        let request = ClaimRequest {
            entities_after: Some(id),
            large_page: true,
            skip_queue_wait: self.queue_wait != QueueWait::None,
            ..Default::default()
        };
        self.output.claims.push((request, Vec::new()));
    }

    fn admit(&mut self, record: Record) {
        let id = RecordId(record.id);
        let is_character = record.kind() == RecordKind::Character;
        let has_viewer = self.occupants.get(&id).is_some_and(|occupant| occupant.viewer.is_some());
        if self.phase == Phase::Closing || (is_character && !has_viewer) {
            return self.release_unchanged(record, End::Moved(Moved {}));
        }
        let (body, data) = match self.read(&record) {
            Ok(read) => read,
            Err(end) => return self.release_unchanged(record, end),
        };
        let entity = self.embody(&record, &body, data);
        let arrive = || self.rule("arrived", |game, zone| game.arrived(zone, entity));
        if let Err(reason) = catch_panic("arrived", arrive) {
            self.evict(record, entity, reason);
        }
    }

    /// An error is how its player's connection ends.
    fn read(&mut self, record: &Record) -> Result<(RecordBody, G::Data), End> {
        let id = RecordId(record.id);
        let (body, data) = catch_panic("upgrade or decode", || read_record(&self.game, record))
            .and_then(|read| read.map_err(|reason| reason.to_string()))
            .map_err(|reason| self.unreadable(id, reason))?;
        let data = match self.check_login(record, &body, data)? {
            Some(data) => data,
            None => {
                let create =
                    || self.with_zone(|game, zone| game.create(zone, &record.name, &body.data));
                catch_panic("create", create)
                    .map_err(|reason| self.unreadable(id, reason))?
                    .map_err(|refusal| End::Goodbye(refusal.into_wire()))?
            }
        };
        // Data that cannot be saved would otherwise restart the zone at every checkpoint.
        catch_panic("encode", || self.game.encode(&data))
            .map_err(|reason| self.unreadable(id, reason))?;
        Ok((body, data))
    }

    /// Asks the rules about a character that comes from the lobby. It gives `data` back.
    fn check_login(
        &mut self,
        record: &Record,
        body: &RecordBody,
        data: Option<G::Data>,
    ) -> Result<Option<G::Data>, End> {
        let id = RecordId(record.id);
        let Some(occupant) = self.occupants.get(&id).filter(|occupant| !occupant.join.rejoin)
        else {
            return Ok(data);
        };
        let account = Account::of(&occupant.join);
        let character = LobbyCharacter {
            record: id,
            name: record.name.clone(),
            zone: self.zone.name().to_owned(),
            options: body.unborn.then(|| body.data.to_vec()),
            data,
        };
        let ask = || self.with_zone(|game, zone| game.may_enter(zone, &account, &character));
        catch_panic("may_enter", ask)
            .map_err(|reason| self.unreadable(id, reason))?
            .map_err(|refusal| End::Goodbye(refusal.into_wire()))?;
        Ok(character.data)
    }

    fn embody(&mut self, record: &Record, body: &RecordBody, data: G::Data) -> EntityId {
        let id = RecordId(record.id);
        let class = match (record.kind(), body.inert) {
            (RecordKind::Character, _) => Class::Player,
            (_, true) => Class::Inert,
            (_, false) => Class::Creature,
        };
        let place = self.safe_place(body);
        let entity = self.zone.space.spawn(body.entity_kind, class, place);
        let last_transfer = match body.last_transfer {
            0 if class == Class::Player => first_transfer(record.claim),
            number => number,
        };
        self.zone.entities.insert(entity, Entity { data, record: Some(id), last_transfer });
        self.zone.ledger.hold(record, RecordState::Live(entity));
        if body.unborn {
            self.zone.ledger.mark(id, Save::Now, self.zone.space.tick());
        }
        if let Some(occupant) = self.occupants.get_mut(&id)
            && let Some(viewer) = occupant.viewer
        {
            occupant.stage = Stage::Playing(entity);
            self.zone.wants_to_retire = false;
            // A reload after a refused commit is no login.
            occupant.join.rejoin = true;
            // A random counter, so that moves meant for another zone or body count as stale here.
            let counter = self.zone.rng.u32(..1 << 20);
            let player = Player {
                record: id,
                name: record.name.clone(),
                account: Account::of(&occupant.join),
                leaving: None,
                viewer: None,
                takes_topics: false,
                format: Default::default(),
                move_checker: MoveChecker::new(counter, place, self.zone.space.now_ms()),
                own: BTreeMap::new(),
                sent_bytes: Default::default(),
                steered: Default::default(),
            };
            self.zone.players.insert(entity, player);
            self.zone.connect(entity, viewer, &occupant.join);
        }
        entity
    }

    /// Takes an entity out again whose `arrived` has panicked.
    fn evict(&mut self, record: Record, entity: EntityId, reason: String) {
        let id = RecordId(record.id);
        let end = self.unreadable(id, reason);
        let (_, receipts_and_audit_entries) = self.zone.ledger.size_if_joined(&[id]);
        if receipts_and_audit_entries > 0 {
            // The rule has moved value already. The old bytes would bring back what it gave away.
            self.release(entity, self.zone.places().saved(entity), NextZone::default());
        } else if self.zone.remove(entity).is_some() {
            self.zone.ledger.close(id, unchanged(&record));
        }
        if let Some(occupant) = self.occupants.get_mut(&id) {
            occupant.stage = Stage::Releasing(end);
        }
    }

    fn unreadable(&mut self, record: RecordId, reason: String) -> End {
        let goodbye =
            Code::RECORD_UNREADABLE.because(format!("record {record} is left untouched: {reason}"));
        if !self.occupants.contains_key(&record) {
            self.zone.unreadable_entities.push(record);
        }
        self.output.notices.push(Notice::Unreadable { record, reason });
        End::Goodbye(goodbye)
    }

    /// The saved place, or the entrance if that is missing, damaged or outside the zone.
    fn safe_place(&self, body: &RecordBody) -> Motion {
        let position =
            body.position.map(Into::into).filter(|position| self.zone.plan.contains(*position));
        let heading = if body.heading.is_finite() { body.heading } else { 0.0 };
        Motion::at(position.unwrap_or(self.zone.plan.entrance), heading)
    }

    /// Releases a record with the very bytes that it came with.
    fn release_unchanged(&mut self, record: Record, end: End) {
        self.zone.ledger.hold(&record, unchanged(&record));
        if let Some(occupant) = self.occupants.get_mut(&RecordId(record.id)) {
            occupant.stage = Stage::Releasing(end);
        }
    }
}

fn unchanged(record: &Record) -> RecordState {
    RecordState::Release(
        EncodedBody { schema: record.schema, body: record.body.clone() },
        NextZone::default(),
    )
}
