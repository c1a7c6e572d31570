//! What rules can do with players: tell them things, send them to other zones, and kick them.

use std::collections::BTreeMap;

use bytes::Bytes;
use glam::Vec3;
use throng_proto::{
    Code, Format, capability,
    v1::{Join, Slot, item::Kind},
    zone_name,
};

use super::{Allowance, Leaving, Zone};
use crate::{
    Account, EntityId, Game, Outcome, RecordId, Refusal, ids::ViewerId, movement::MoveChecker,
    refusal::within_limit, saves::NextZone,
};

const MAX_OWN_SLOTS: usize = 16;
const MAX_MESSAGE_BYTES: usize = 16 << 10;
/// Messages and own state for one player in one tick.
const MAX_SENT_BYTES: usize = 512 << 10;
/// What each item counts for beside its data.
const ENVELOPE_BYTES: usize = 16;

pub(crate) struct Player {
    pub record: RecordId,
    pub name: String,
    pub account: Account,
    pub leaving: Option<Leaving>,
    /// `None` while the body waits for a dropped connection to come back.
    pub viewer: Option<ViewerId>,
    /// Its client has the capability.
    pub takes_topics: bool,
    pub format: Format,
    pub move_checker: MoveChecker,
    pub own: BTreeMap<u32, Bytes>,
    pub sent_bytes: Allowance,
    pub steered: Allowance,
}

impl Player {
    fn count_sent_bytes(&mut self, bytes: usize, tick: u32) -> Outcome {
        let what = "bytes for one player in one tick";
        self.sent_bytes =
            self.sent_bytes.plus(bytes + ENVELOPE_BYTES, tick, what, MAX_SENT_BYTES)?;
        Ok(())
    }
}

pub(crate) enum Departure {
    /// The connection ends with this goodbye once the character is saved.
    Goodbye(Refusal),
    /// The connection goes on in this zone, at this place or at its entrance.
    Port(NextZone, Option<Vec3>),
    /// The connection goes on wherever this zone next runs.
    ZoneClosing,
}

/// # Players
///
/// One player takes 512 KiB of messages, refusals and own slots in one tick, counting 16 more bytes for each.
impl<G: Game> Zone<G> {
    /// Every player in the zone, in no particular order.
    pub fn players(&self) -> impl Iterator<Item = EntityId> {
        self.players.keys().copied()
    }

    /// A player's character name.
    pub fn player_name(&self, id: EntityId) -> Option<&str> {
        self.players.get(&id).map(|player| player.name.as_str())
    }

    /// Whether the player's token has the game master role.
    pub fn is_game_master(&self, id: EntityId) -> bool {
        self.account(id).is_some_and(Account::is_game_master)
    }

    /// A player's account, with the claims of its token.
    pub fn account(&self, id: EntityId) -> Option<&Account> {
        self.players.get(&id).map(|player| &player.account)
    }

    /// Sends a player a refusal, from a rule that is not its action.
    pub fn refuse(&mut self, id: EntityId, refusal: Refusal) -> Outcome {
        let (tick, refusal) = (self.space.tick(), refusal.into_wire());
        self.player_mut(id)?.count_sent_bytes(prost::Message::encoded_len(&refusal), tick)?;
        self.send_item(id, Kind::Refusal(refusal));
        Ok(())
    }

    /// Sends a message of 16 KiB at most to one player. It arrives in order, even if the player's ticks are being
    /// skipped, but is lost if the connection is down.
    pub fn tell(&mut self, id: EntityId, message: Vec<u8>) -> Outcome {
        let (tick, player) = (self.space.tick(), self.player_mut(id)?);
        within_limit("bytes in a message", message.len(), MAX_MESSAGE_BYTES)?;
        player.count_sent_bytes(message.len(), tick)?;
        self.send_item(id, Kind::Message(message.into()));
        Ok(())
    }

    /// Replaces one slot of the state that only this player sees, such as a bag: it has 16, numbered from 0, of
    /// 16 KiB each. Unlike a message, it is sent again after a reconnection.
    pub fn set_own_state(&mut self, id: EntityId, slot: u32, data: Vec<u8>) -> Outcome {
        within_limit("slot number", slot as usize, MAX_OWN_SLOTS - 1)?;
        within_limit("bytes in an owner's slot", data.len(), MAX_MESSAGE_BYTES)?;
        let (tick, player, data) = (self.space.tick(), self.player_mut(id)?, Bytes::from(data));
        if player.own.get(&slot) != Some(&data) {
            player.count_sent_bytes(data.len(), tick)?;
            player.own.insert(slot, data.clone());
            self.send_item(id, Kind::Own(Slot { index: slot, data }));
        }
        Ok(())
    }

    /// Sends a player to `position` in another zone, or to its entrance, on the same connection. The player leaves
    /// this zone when the present rule returns. Within this zone, it is a teleport.
    ///
    /// It refuses as [`Zone::check_destination`] and [`Zone::require_saves`] do, and with `ZONE_FULL`. It reaches no
    /// copy of an instanced zone, so a name from a client cannot open another party's: see
    /// [`Zone::port_to_instance`].
    pub fn port(&mut self, id: EntityId, zone: &str, position: Option<Vec3>) -> Outcome {
        // A game may pass on a name from a client, which must not open another party's copy.
        if zone_name::is_copy(zone) && zone != self.name {
            return Err(Refusal::with_code(Code::NO_SUCH_ZONE, "a copy is entered by its key"));
        }
        self.port_anywhere(id, zone, position)
    }

    /// The same, and to a copy by its name too.
    pub(crate) fn port_anywhere(
        &mut self,
        id: EntityId,
        zone: &str,
        position: Option<Vec3>,
    ) -> Outcome {
        self.player_mut(id)?;
        self.check_destination(zone, position)?;
        if zone == self.name {
            return self.teleport(id, position.unwrap_or(self.plan.entrance));
        }
        if zone_name::is_copy(zone) {
            self.require_upgraded()?;
        } else if self.world.zone(zone).is_some_and(|plan| plan.instancing.is_some()) {
            return Err(Refusal::with_code(
                Code::NO_SUCH_ZONE,
                format!("{zone} is instanced, and is entered by a key"),
            ));
        }
        self.require_saves()?;
        let character = self.player_mut(id)?.record;
        if !self.destinations.take_place(zone, character, None, self.space.now_ms()) {
            return Err(zone_full(zone));
        }
        self.departures.push_back((id, Departure::Port(NextZone::named(zone), position)));
        Ok(())
    }

    /// Refuses a zone or a place that no port can ever reach.
    pub fn check_destination(&self, zone: &str, position: Option<Vec3>) -> Outcome {
        let Some(plan) = self.world.zone(zone) else {
            return Err(Refusal::with_code(
                Code::NO_SUCH_ZONE,
                format!("there is no zone {zone:?}"),
            ));
        };
        match position.filter(|position| !plan.contains(*position)) {
            Some(outside) => Err(Refusal::with_code(
                Code::MOVE_OUT_OF_BOUNDS,
                format!("{outside} is not in {zone}"),
            )),
            None => Ok(()),
        }
    }

    /// Saves a player and ends the connection, when the present rule returns.
    pub fn kick(&mut self, id: EntityId, reason: &str) -> Outcome {
        self.player_mut(id)?;
        self.departures
            .push_back((id, Departure::Goodbye(Refusal::with_code(Code::KICKED, reason))));
        Ok(())
    }

    /// Gives a player a connection, or a new one, and tells it all that is the player's own.
    pub(crate) fn connect(&mut self, id: EntityId, viewer: ViewerId, join: &Join) {
        let (Some(place), Some(player)) = (self.places().resting(id), self.players.get_mut(&id))
        else {
            return;
        };
        player.viewer = Some(viewer);
        player.takes_topics = join.capabilities.iter().any(|name| name == capability::TOPICS);
        player.leaving = None;
        player.format = Format::of(&join.capabilities);
        if place.carrier == player.move_checker.last.place.carrier {
            player.move_checker.charge_coasting(place.motion.position, self.space.now_ms());
        }
        self.space.attach(viewer, id, player.format);
        self.space.send_item(viewer, Kind::Mobility(player.move_checker.mobility.to_wire()));
        for (index, data) in &player.own {
            self.space.send_item(viewer, Kind::Own(Slot { index: *index, data: data.clone() }));
        }
        self.social.connect(player.record, id);
        self.place(id, place);
    }

    pub(crate) fn send_item(&mut self, id: EntityId, item: Kind) {
        if let Some(viewer) = self.players.get(&id).and_then(|player| player.viewer) {
            self.space.send_item(viewer, item);
        }
    }

    pub(super) fn player_mut(&mut self, id: EntityId) -> Outcome<&mut Player> {
        let missing =
            || Refusal::with_code(Code::NO_SUCH_ENTITY, format!("there is no player {id}"));
        self.players.get_mut(&id).ok_or_else(missing)
    }
}

pub(super) fn zone_full(zone: &str) -> Refusal {
    Refusal::with_code(Code::ZONE_FULL, format!("{zone} is full"))
}
