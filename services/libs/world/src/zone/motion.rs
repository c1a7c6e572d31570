//! Where entities are, and how rules move them, and how they move on by themselves.

use glam::{Quat, Vec3, Vec3Swizzles};
use throng_proto::{
    Code, Format, Motion,
    v1::{self, item::Kind},
};

use super::{Zone, no_such};
use crate::{
    EntityId, Game, Mobility, Outcome, Refusal, Save,
    level::{Coast, Place, Places},
    movement::check_sense,
    plan::CollisionCheck,
};

/// Placements and changes of mobility for one player in one tick, since each is sent.
const MAX_STEERINGS: usize = 1024;

/// # Motion
///
/// A player can be placed, or have its mobility changed, 1,024 times in one tick.
impl<G: Game> Zone<G> {
    /// Its position, velocity, heading and pose now, in world coordinates also for a rider.
    pub fn motion(&self, id: EntityId) -> Option<Motion> {
        self.space.motion(id)
    }

    pub fn position(&self, id: EntityId) -> Outcome<Vec3> {
        Ok(self.motion(id).ok_or_else(|| no_such(id))?.position)
    }

    /// Sets how an entity moves from now on. It goes on that way until it is told otherwise. For a
    /// player this is a placement: the client is told the place, the heading and any arc, and moves on
    /// from there by itself. A rider leaves its carrier; see [`Zone::put_aboard`].
    pub fn set_motion(&mut self, id: EntityId, motion: Motion) -> Outcome {
        self.place_by_rule(id, motion.into())
    }

    /// Puts an entity somewhere else in this zone. Clients show no movement in between.
    pub fn teleport(&mut self, id: EntityId, position: Vec3) -> Outcome {
        let motion = Motion::at(position, self.motion(id).ok_or_else(|| no_such(id))?.heading);
        self.set_motion(id, motion)?;
        self.space.mark_teleported(id);
        Ok(())
    }

    /// Throws an entity in an arc that ends at its present ground height. A player's client is
    /// allowed that speed until it has landed. In a level, the arc ends before a wall and on the real ground.
    /// A rider is thrown along its deck.
    pub fn knock_back(&mut self, id: EntityId, velocity: Vec3) -> Outcome {
        let places = self.places();
        let Place { carrier, mut motion } = places.of(id).ok_or_else(|| no_such(id))?;
        let coaster = places.coaster(carrier);
        let ground = coaster.as_ref().filter(|_| motion.floor.is_some()).map(|coaster| {
            coaster.solids.ground_below(motion.position, coaster.bottom).unwrap_or(motion.position)
        });
        motion.position.y =
            ground.map(|ground| ground.y).or(motion.floor).unwrap_or(motion.position.y);
        let heading =
            carrier.and_then(|carrier| self.motion(carrier)).map(|carrier| carrier.heading);
        motion.velocity = heading
            .map_or(velocity, |heading| Quat::from_rotation_y(-heading.to_radians()) * velocity);
        motion = motion.jumping(velocity.y.max(0.0));
        if let Some(coaster) = coaster.filter(|_| motion.is_finite()) {
            motion = coaster.shortened(motion);
        }
        self.place_by_rule(id, Place { carrier, motion })?;
        self.coast(id, self.space.now_ms());
        if let Some(player) = self.players.get_mut(&id) {
            let thrown =
                Mobility { speed: velocity.xz().length(), jump_speed: velocity.y, flying: false };
            let flight_ms = 2000.0 * velocity.y.max(0.0) / self.world.constants.gravity;
            player.move_checker.allow(thrown, flight_ms as i64, self.space.now_ms());
        }
        Ok(())
    }

    /// Sets how fast a player may move, from 0 to 100 m/s. By default it walks at 7 m/s. A lower speed is
    /// enforced only after 1.5 s, since the client hears of it late.
    pub fn set_mobility(&mut self, id: EntityId, mobility: Mobility) -> Outcome {
        if ![mobility.speed, mobility.jump_speed].iter().all(|speed| (0.0..=100.0).contains(speed))
        {
            return Err(Refusal::with_code(Code::OVER_LIMIT, "speeds must be from 0 to 100 m/s"));
        }
        if self.player_mut(id)?.move_checker.mobility != mobility {
            self.count_steering(id)?;
            let now_ms = self.space.now_ms();
            self.player_mut(id)?.move_checker.set_mobility(mobility, now_ms);
            self.send_item(id, Kind::Mobility(mobility.to_wire()));
        }
        Ok(())
    }

    /// Standing where an entity is, or where it will land.
    pub fn resting_place(&self, id: EntityId) -> Option<Motion> {
        let places = self.places();
        let Motion { position, heading, .. } = places.in_world(&places.resting(id)?);
        Some(Motion::at(position, heading))
    }

    #[inline]
    pub(crate) fn places(&self) -> Places<'_> {
        let Self { space, plan, scenery, players, .. } = self;
        Places { space, plan, scenery, players, gravity: self.world.constants.gravity }
    }

    pub(super) fn place_by_rule(&mut self, id: EntityId, mut place: Place) -> Outcome {
        if place.motion.floor.is_none() && self.players.contains_key(&id) {
            place.motion.velocity = Vec3::ZERO;
        }
        self.require(id)?;
        let places = self.places();
        check_sense(&place.motion, places.bounds(place.carrier), places.gravity)
            .map_err(Refusal::from_wire)?;
        self.count_steering(id)?;
        self.place(id, place);
        Ok(())
    }

    /// Moves an entity by the server's will, and tells its client if it has one.
    pub(crate) fn place(&mut self, id: EntityId, place: Place) {
        let (now_ms, motion) = (self.space.now_ms(), self.places().in_world(&place));
        if place.carrier == self.space.carrier_of(id) {
            self.npcs.interrupt(id, self.space.tick());
        } else {
            self.npcs.forget(id);
        }
        self.space.set_motion_on(place.carrier, id, place.motion, now_ms);
        self.scenery.coasting.remove(&id);
        self.mark(id, Save::Later);
        let Some(player) = self.players.get_mut(&id) else { return };
        player.move_checker.place(place, now_ms);
        let velocity = |motion: Motion| motion.floor.map(|_| motion.velocity.into());
        let aboard = place.carrier.filter(|_| player.format.has(Format::CARRIERS)).map(|carrier| {
            v1::Aboard {
                carrier: carrier.0,
                position: Some(place.motion.position.into()),
                heading: place.motion.heading,
                velocity: velocity(place.motion),
            }
        });
        let placement = v1::Placement {
            entity: id.0,
            counter: player.move_checker.placement,
            position: Some(motion.position.into()),
            heading: motion.heading,
            velocity: velocity(motion),
            aboard,
        };
        self.send_item(id, Kind::Placement(placement));
        if self.places().check(place.carrier) != CollisionCheck::Off {
            self.coast(id, now_ms);
        }
    }

    /// Brings every body up to this tick, before any rule can look at it.
    pub(crate) fn move_on(&mut self) {
        self.space.carry_all();
        let now_ms = self.space.now_ms();
        let due = self.scenery.coasting.iter().filter(|(_, until_ms)| **until_ms < now_ms);
        for (id, until_ms) in Vec::from_iter(due.map(|(id, until_ms)| (*id, *until_ms))) {
            self.coast(id, until_ms);
            let places = self.places();
            let Some(place) = places.of(id).filter(|place| places.hovers(id, place)) else {
                continue;
            };
            match places.coaster(place.carrier).and_then(|coaster| coaster.falling(&place.motion)) {
                Some(falling) => self.space.set_own_motion(id, falling),
                None => {
                    let Place { carrier, motion } = places.foothold(&self.players[&id]);
                    self.space.set_motion_on(carrier, id, motion, now_ms);
                }
            }
            self.scenery.coasting.insert(id, now_ms);
        }
    }

    /// Follows a body's trajectory from a time at which it was in a good place, and goes on doing so until it rests.
    pub(super) fn coast(&mut self, id: EntityId, since_ms: i64) {
        let now_ms = self.space.now_ms();
        let coaster = self.places().coaster(self.space.carrier_of(id));
        let motion = self.space.own_motion_at(id, since_ms).filter(|motion| !motion.is_still());
        let Some((coaster, motion)) = coaster.zip(motion) else {
            self.scenery.coasting.remove(&id);
            return;
        };
        let until_ms = match coaster.follow(&motion, (now_ms - since_ms) as f32 / 1000.0) {
            Coast::Holds { seconds } => now_ms.max(since_ms + (seconds * 1000.0) as i64),
            Coast::Becomes(mut motion) => {
                let has_come_to_rest = motion.floor.is_none() && !self.players.contains_key(&id);
                if has_come_to_rest {
                    motion.velocity = Vec3::ZERO;
                }
                self.space.set_own_motion(id, motion);
                if has_come_to_rest {
                    self.scenery.coasting.remove(&id);
                    return;
                }
                now_ms
            }
        };
        self.scenery.coasting.insert(id, until_ms);
    }

    fn count_steering(&mut self, id: EntityId) -> Outcome {
        if let Some(player) = self.players.get_mut(&id) {
            let what = "placements and changes of mobility for one player in one tick";
            player.steered = player.steered.plus(1, self.space.tick(), what, MAX_STEERINGS)?;
        }
        Ok(())
    }

    pub(super) fn check_motion(&self, motion: &Motion) -> Outcome {
        check_sense(motion, (self.plan.min, self.plan.max), self.world.constants.gravity)
            .map_err(Refusal::from_wire)
    }
}
