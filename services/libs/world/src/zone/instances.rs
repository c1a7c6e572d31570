//! Copies of instanced zones: the way into one, and what a copy's own rules can know and do.

use glam::Vec3;
use throng_proto::{Code, check_key, v1::RecordKind, zone_name};

use super::{Departure, Zone, players::zone_full};
use crate::{EntityId, Game, Outcome, Refusal, refusal::within_limit, saves::NextZone};

/// A copy retires in one group.
const MAX_PERSISTENT_ENTITIES: usize = 512;

/// # Instances
impl<G: Game> Zone<G> {
    /// The zone's name in the world file. For a copy, [`Zone::name`] is this with a `#` and a number.
    pub fn template(&self) -> &str {
        &self.plan.name
    }

    /// The key that this copy was made for. `None` in a zone that is not instanced.
    pub fn instance_key(&self) -> Option<&str> {
        self.plan.instancing.as_ref().map(|_| self.instance_key.as_str())
    }

    /// Like [`Zone::port`], to the copy of an instanced zone that is the key's. A key has one live copy of each
    /// template, which is made if need be, so players who port from several zones at once meet.
    ///
    /// A key is 1 to 200 bytes without control characters, or else `BAD_KEY`. It refuses with `ZONE_FULL` also at the
    /// template's `max_copies`, and with `UPGRADING` while a replica of release 0.1 may be running.
    ///
    /// ```
    /// # use throng_world::*;
    /// fn enter_crypt<G: Game>(zone: &mut Zone<G>, player: EntityId) -> Outcome {
    ///     if !zone.knows_party_of(player) {
    ///         return Err(Refusal::new(1, "NOT_YET", "try again in a moment"));
    ///     }
    ///     let party = zone.party_of(player).ok_or_else(|| Refusal::new(2, "ALONE", "bring a party"))?;
    ///     zone.port_to_instance(player, "crypt", &format!("party:{}", party.id), None)
    /// }
    /// ```
    pub fn port_to_instance(
        &mut self,
        id: EntityId,
        template: &str,
        key: &str,
        position: Option<Vec3>,
    ) -> Outcome {
        let character = self.player_mut(id)?.record;
        self.check_destination(template, position)?;
        check_key(key).map_err(|fix| Refusal::with_code(Code::BAD_KEY, fix))?;
        let plan = self.world.zone(template).filter(|plan| plan.name == template);
        let Some((max_players, max_copies)) =
            plan.and_then(|plan| Some((plan.max_players, plan.instancing.as_ref()?.max_copies)))
        else {
            return Err(Refusal::with_code(
                Code::NO_SUCH_ZONE,
                format!("{template} is not an instanced zone"),
            ));
        };
        if self.template() == template && self.instance_key == key {
            return self.teleport(id, position.unwrap_or(self.plan.entrance));
        }
        self.require_upgraded()?;
        self.require_saves()?;
        let (instance, now_ms) = (zone_name::of_instance_key(template, key), self.space.now_ms());
        if !self.destinations.has_room_for_copy(template, &instance, max_copies, now_ms) {
            return Err(Refusal::with_code(
                Code::ZONE_FULL,
                format!("{template} has {max_copies} copies already"),
            ));
        }
        if !self.destinations.take_place(&instance, character, Some(max_players), now_ms) {
            return Err(zone_full(template));
        }
        let next = NextZone {
            name: zone_name::copy(template, self.rng.u64(..)),
            instance_key: Some(key.to_owned()),
        };
        self.departures.push_back((id, Departure::Port(next, position)));
        Ok(())
    }

    /// Sends this copy's players to its exit when the present rule returns, and retires it once they are
    /// gone. A player who arrives before that calls the retirement off.
    pub fn retire(&mut self) -> Outcome {
        let Some(instancing) = &self.plan.instancing else {
            return Err(Refusal::with_code(
                Code::NO_SUCH_ZONE,
                format!("{} is not an instanced zone", self.name),
            ));
        };
        self.require_saves()?;
        for player in self.players.keys() {
            let exit =
                Departure::Port(NextZone::named(&instancing.exit_zone), instancing.exit_position);
            self.departures.push_back((*player, exit));
        }
        self.wants_to_retire = true;
        Ok(())
    }

    pub(super) fn require_room_for_record(&self) -> Outcome {
        if self.plan.instancing.is_none() {
            return Ok(());
        }
        let held = self.ledger.records().filter(|(_, kind)| *kind == RecordKind::Entity).count();
        within_limit("persistent entities in a copy", held + 1, MAX_PERSISTENT_ENTITIES)
    }
}
