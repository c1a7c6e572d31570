//! Where a body comes to rest: for a correction, a new connection, a save, or a rule that asks.

use glam::Vec3;
use rustc_hash::FxHashMap;
use throng_proto::Motion;

use super::{Coaster, Scenery};
use crate::{
    EntityId,
    plan::{CollisionCheck, ZonePlan},
    space::Space,
    zone::Player,
};

/// A motion in the world, or relative to a carrier.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub carrier: Option<EntityId>,
    pub motion: Motion,
}

impl From<Motion> for Place {
    fn from(motion: Motion) -> Self {
        Self { carrier: None, motion }
    }
}

/// The parts of a zone that places depend on.
#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    pub space: &'a Space,
    pub plan: &'a ZonePlan,
    pub scenery: &'a Scenery,
    pub players: &'a FxHashMap<EntityId, Player>,
    pub gravity: f32,
}

impl<'a> Places<'a> {
    pub(crate) fn of(&self, id: EntityId) -> Option<Place> {
        Some(Place { carrier: self.space.carrier_of(id), motion: self.space.own_motion(id)? })
    }

    #[inline]
    pub(crate) fn in_world(&self, place: &Place) -> Motion {
        let carrier = place.carrier.and_then(|carrier| self.space.motion(carrier));
        carrier.map_or(place.motion, |carrier| place.motion.carried_by(&carrier))
    }

    /// `None` where nothing is solid.
    pub(crate) fn coaster(&self, carrier: Option<EntityId>) -> Option<Coaster<'a>> {
        Some(Coaster {
            solids: self.scenery.solids(carrier)?,
            gravity: self.gravity,
            bottom: self.bounds(carrier).0.y,
        })
    }

    /// Of a deck, or else of the zone.
    pub(crate) fn bounds(&self, carrier: Option<EntityId>) -> (Vec3, Vec3) {
        let carrier = carrier.and_then(|carrier| self.scenery.carriers.get(&carrier));
        carrier.map_or((self.plan.min, self.plan.max), |carrier| carrier.deck.bounds())
    }

    /// How a player's moves are checked. A deck is solid even in a zone without a level.
    #[inline]
    pub(crate) fn check(&self, carrier: Option<EntityId>) -> CollisionCheck {
        if carrier.is_some() && self.plan.level.collision.is_none() {
            CollisionCheck::Enforce
        } else {
            self.plan.level.check
        }
    }

    /// Whether something other than a level or deck of its own holds a body up.
    pub(crate) fn is_held_up(&self, place: &Place) -> bool {
        let feet = self.in_world(place).position;
        let is_on_deck = |id: &EntityId| {
            let Some(aboard) =
                self.space.motion(*id).map(|carrier| Motion::at(feet, 0.0).relative_to(&carrier))
            else {
                return false;
            };
            self.scenery.carriers[id].deck.holds(aboard.position)
                && self
                    .scenery
                    .solids(Some(*id))
                    .is_some_and(|deck| deck.footing(aboard.position, 0.0).is_some())
        };
        let is_ashore =
            || self.scenery.solids(None).is_some_and(|level| level.footing(feet, 0.0).is_some());
        self.scenery.supports(feet)
            || match place.carrier {
                Some(_) => is_ashore(),
                None => self.scenery.carriers.keys().any(is_on_deck),
            }
    }

    /// Whether a player's body is on foot in mid-air, by its client's doing and without the right to be.
    pub(crate) fn hovers(&self, id: EntityId, place: &Place) -> bool {
        let may_float = self.players.get(&id).is_none_or(|player| {
            !player.move_checker.has_moved()
                || player.move_checker.allowed(self.space.now_ms()).flying
        });
        !may_float
            && place.motion.floor.is_none()
            && self.check(place.carrier) == CollisionCheck::Enforce
            && self
                .scenery
                .solids(place.carrier)
                .is_some_and(|solids| solids.footing(place.motion.position, 0.0).is_none())
            && !self.is_held_up(place)
    }

    /// Standing where a body is, or where it will land.
    pub(crate) fn resting(&self, id: EntityId) -> Option<Place> {
        Some(self.rest(id, self.of(id)?))
    }

    /// The same from another place. Where something is solid, a floor that was only claimed counts for nothing.
    pub(crate) fn rest(&self, id: EntityId, place: Place) -> Place {
        let Place { carrier, motion } = place;
        let player = self.players.get(&id);
        let is_checked = player.is_none() || self.check(carrier) != CollisionCheck::Off;
        let mut position = motion.position.with_y(motion.floor.unwrap_or(motion.position.y));
        let (min, max) = self.bounds(carrier);
        if let Some(solids) = self.scenery.solids(carrier).filter(|_| is_checked)
            && (motion.floor.is_some() || self.hovers(id, &place))
        {
            match (solids.ground_below(motion.position, min.y), player) {
                (Some(ground), _) => position = ground,
                (None, Some(player)) => return self.foothold(player),
                (None, None) => {}
            }
        }
        Place { carrier, motion: Motion::at(position.clamp(min, max), motion.heading) }
    }

    /// Where a player last stood.
    pub(crate) fn foothold(&self, player: &Player) -> Place {
        let Place { carrier, motion } = player.move_checker.last.foothold;
        match carrier {
            Some(carrier) if !self.scenery.carriers.contains_key(&carrier) => {
                Motion::at(self.plan.entrance, 0.0).into()
            }
            _ => Place { carrier, motion: Motion::at(motion.position, motion.heading) },
        }
    }

    /// A carrier is elsewhere by the time that a rider's record is loaded, or is not there at all.
    pub(crate) fn saved(&self, id: EntityId) -> Option<Motion> {
        let Place { carrier, motion } = self.resting(id)?;
        let carrier = carrier.and_then(|carrier| self.scenery.carriers.get(&carrier));
        Some(carrier.map_or(motion, |carrier| Motion::at(carrier.landing, motion.heading)))
    }
}
