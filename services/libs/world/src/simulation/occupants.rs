//! Each character's stay in the zone, from a gateway's join to the confirmed release of its record.
//! A character has one occupant, and so one body, however many connections ask for it.

use throng_proto::v1::{self, Credentials, Join, Moved, item::Kind, viewer_update::End};

use super::{Notice, Simulation, is_sampled};
use crate::{
    Account, EntityId, Game, RecordId,
    ids::{LinkId, ViewerId},
};

pub(super) struct Occupant {
    pub viewer: Option<ViewerId>,
    pub join: Join,
    pub stage: Stage,
    /// When the connection dropped.
    pub dropped_tick: u32,
}

pub(super) enum Stage {
    Claiming,
    Playing(EntityId),
    /// The viewer, if there is one, ends this way once the release is durable.
    Releasing(End),
}

impl<G: Game> Simulation<G> {
    /// The gateway's connection is gone, and with it every player's on that gateway.
    pub fn close_link(&mut self, link: LinkId) {
        let viewers: Vec<ViewerId> =
            self.viewers.keys().filter(|viewer| viewer.link == link).copied().collect();
        viewers.into_iter().for_each(|viewer| self.disconnect(viewer, None));
        self.links_heard_ms.remove(&link);
        self.zone.space.close_link(link);
    }

    /// For a viewer that has a place, and is in `viewers`.
    pub(super) fn occupy(&mut self, viewer: ViewerId, join: Join) {
        let character = RecordId(join.character);
        let occupant = self.occupants.entry(character).or_insert_with(|| {
            self.wanted.push(character);
            Occupant {
                viewer: None,
                join: Join::default(),
                stage: Stage::Claiming,
                dropped_tick: 0,
            }
        });
        (occupant.viewer, occupant.join) = (Some(viewer), join);
        match &mut occupant.stage {
            Stage::Claiming => {}
            &mut Stage::Playing(entity) => {
                let account = Account::of(&occupant.join);
                self.zone.connect(entity, viewer, &occupant.join);
                self.set_account(entity, account);
                self.rule("reconnected", |game, zone| game.reconnected(zone, entity));
            }
            // A record is never claimed while it is held. The gateway joins again after the release.
            Stage::Releasing(end) => *end = End::Moved(Moved {}),
        }
    }

    pub(super) fn renew(&mut self, viewer: ViewerId, credentials: Credentials) {
        let Some(&character) = self.viewers.get(&viewer) else { return };
        let occupant = self.occupants.get_mut(&character).map(|occupant| &mut occupant.join);
        let Some(join) = occupant.or_else(|| Some(&mut self.queue.get_mut(character)?.join)) else {
            return;
        };
        join.game_master = credentials.game_master;
        join.claims = credentials.claims;
        let account = Account::of(join);
        if let Some(player) = self.playing(viewer) {
            self.set_account(player, account);
        }
    }

    fn set_account(&mut self, id: EntityId, account: Account) {
        if let Some(player) =
            self.zone.players.get_mut(&id).filter(|player| player.account != account)
        {
            player.account = account;
            self.rule("account_changed", |game, zone| game.account_changed(zone, id));
        }
    }

    pub(super) fn playing(&self, viewer: ViewerId) -> Option<EntityId> {
        match self.occupants.get(self.viewers.get(&viewer)?)?.stage {
            Stage::Playing(entity) => Some(entity),
            _ => None,
        }
    }

    /// Parts a viewer from its occupant. A body stays for the grace period.
    pub(super) fn disconnect(&mut self, viewer: ViewerId, end: Option<End>) {
        self.zone.space.detach(viewer, end);
        let Some(character) = self.viewers.remove(&viewer) else { return };
        let Some(occupant) = self.occupants.get_mut(&character) else {
            return self.queue.drop_connection(character, self.zone.space.tick());
        };
        (occupant.viewer, occupant.dropped_tick) = (None, self.zone.space.tick());
        if let Stage::Playing(entity) = occupant.stage
            && let Some(player) = self.zone.players.get_mut(&entity)
        {
            player.viewer = None;
        }
    }

    /// Removes an occupant, and ends its viewer.
    pub(super) fn remove_occupant(&mut self, character: RecordId, end: End) {
        if let Some(viewer) = self.occupants.remove(&character).and_then(|occupant| occupant.viewer)
        {
            self.disconnect(viewer, Some(end));
        }
    }

    /// Tells a player of a refusal, under the trace of its action or else of its login.
    pub(super) fn refuse(
        &mut self,
        viewer: ViewerId,
        mut refusal: v1::Refusal,
        enforced: bool,
        traceparent: &str,
    ) {
        let Some(&character) = self.viewers.get(&viewer) else { return };
        let login =
            self.occupants.get(&character).map_or("", |occupant| &occupant.join.traceparent);
        let traceparent = if traceparent.is_empty() { login } else { traceparent };
        refusal.trace_id = traceparent.split('-').nth(1).unwrap_or_default().to_owned();
        if enforced {
            self.zone.space.send_item(viewer, Kind::Refusal(refusal.clone()));
        }
        self.output.notices.push(Notice::Refused { character, refusal, enforced });
    }

    /// The sampled traces of the logins that wait for these records.
    pub(super) fn login_traces(&self, records: &[RecordId]) -> Vec<String> {
        let joins = records
            .iter()
            .filter_map(|record| self.occupants.get(record))
            .map(|occupant| &occupant.join);
        joins
            .filter(|join| is_sampled(&join.traceparent))
            .map(|join| join.traceparent.clone())
            .collect()
    }
}
