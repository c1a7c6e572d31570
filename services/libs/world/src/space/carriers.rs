//! Bodies that ride others.
//!
//! A rider's truth is relative to its carrier. Its place in the world is worked out from the two at every
//! tick and after every change of either, so nothing else in a space needs to know of riding. A rider is kept
//! in its carrier's cell, so that whoever has it in the shared lane has the carrier too.

use std::cell::OnceCell;

use throng_proto::{Motion, Tolerance, v1::Trajectory};

use super::{Body, Index, Space};
use crate::{EntityId, plan::WorldConstants};

/// A carrier's prediction is replaced when some part of its deck is further off than this, in metres.
const DECK_TOLERANCE: f32 = 0.02;

pub(super) struct Ride {
    pub carrier: EntityId,
    truth: Motion,
    truth_ms: i64,
    /// What viewers with the capability hold.
    pub trajectory: Trajectory,
    pub enter: OnceCell<Vec<u8>>,
}

impl Ride {
    fn motion_at(&self, time_ms: i64, gravity: f32) -> Motion {
        self.truth.after((time_ms - self.truth_ms) as f32 * 0.001, gravity)
    }
}

impl Body {
    /// Publishes a rider's own motion if need be. It must follow the publishing of its place in the world.
    pub(super) fn settle_ride(
        &mut self,
        tick: u32,
        constants: &WorldConstants,
        tolerance: Tolerance,
    ) {
        let WorldConstants { tick_ms, gravity, .. } = *constants;
        let Some(ride) = &mut self.ride else { return };
        let truth = ride.motion_at(i64::from(tick) * i64::from(tick_ms), gravity);
        let age = (tick - ride.trajectory.start_tick) as f32 * tick_ms as f32 * 0.001;
        let landed = ride.trajectory.fall.is_some() && truth.floor.is_none();
        let strays = ride.trajectory.motion().after(age, gravity).strays_beyond(tolerance, &truth);
        if ride.trajectory.start_tick == 0 || self.teleported || landed || strays {
            let trajectory = Trajectory::new(&truth, tick, self.trajectory.teleports);
            ride.trajectory = Trajectory { carrier: ride.carrier.0, ..trajectory };
            ride.enter.take();
        }
    }

    #[inline]
    pub(super) fn deck_strays(&self, predicted: &Motion, truth: &Motion) -> bool {
        self.is_carrier() && {
            let swing =
                Motion::turn(predicted.heading, truth.heading).abs().to_radians() * self.deck_reach;
            predicted.position.distance(truth.position) + swing > DECK_TOLERANCE
        }
    }
}

impl Space {
    /// `reach` is the distance to the furthest place on its deck.
    pub(crate) fn set_carrier(&mut self, id: EntityId, reach: f32) {
        if let Some(body) = self.touch(id) {
            body.deck_reach = reach;
            self.riders.entry(id).or_default();
            self.longest_deck_reach = self.longest_deck_reach.max(reach);
        }
    }

    #[inline]
    pub(crate) fn carrier_of(&self, id: EntityId) -> Option<EntityId> {
        if self.riders.is_empty() { None } else { Some(self.body(id)?.ride.as_ref()?.carrier) }
    }

    pub(crate) fn riders(&self, carrier: EntityId) -> Vec<EntityId> {
        self.riders
            .get(&carrier)
            .into_iter()
            .flatten()
            .map(|&index| self.bodies[index].id)
            .collect()
    }

    /// A rider's motion relative to its carrier, and any other's in the world.
    pub(crate) fn own_motion(&self, id: EntityId) -> Option<Motion> {
        self.own_motion_at(id, self.now_ms())
    }

    pub(crate) fn own_motion_at(&self, id: EntityId, time_ms: i64) -> Option<Motion> {
        let (body, gravity) = (self.body(id)?, self.constants.gravity);
        Some(match &body.ride {
            Some(ride) => ride.motion_at(time_ms, gravity),
            None => body.motion_at(time_ms, gravity),
        })
    }

    /// Another's motion, in the terms of [`Space::own_motion`] of `viewer`.
    pub(crate) fn motion_seen_by(&self, viewer: EntityId, id: EntityId) -> Option<Motion> {
        let motion = self.motion(id)?;
        let carrier = self.carrier_of(viewer).and_then(|carrier| self.motion(carrier));
        Some(carrier.map_or(motion, |carrier| motion.relative_to(&carrier)))
    }

    /// A rider stays aboard.
    pub(crate) fn set_own_motion(&mut self, id: EntityId, motion: Motion) {
        self.set_motion_on(self.carrier_of(id), id, motion, self.now_ms());
    }

    /// Relative to a carrier, or else in the world.
    #[inline]
    pub(crate) fn set_motion_on(
        &mut self,
        carrier: Option<EntityId>,
        id: EntityId,
        motion: Motion,
        start_ms: i64,
    ) {
        let Some(carrier) = carrier else { return self.set_motion(id, motion, start_ms) };
        let Some(&index) = self.indexes.get(&id).filter(|_| self.riders.contains_key(&carrier))
        else {
            return;
        };
        match &mut self.bodies[index].ride {
            Some(ride) if ride.carrier == carrier => {
                (ride.truth, ride.truth_ms) = (motion, start_ms)
            }
            _ => {
                self.end_ride(index);
                self.riders.entry(carrier).or_default().push(index);
                let (trajectory, enter) = Default::default();
                self.bodies[index].ride = Some(Box::new(Ride {
                    carrier,
                    truth: motion,
                    truth_ms: start_ms,
                    trajectory,
                    enter,
                }));
            }
        }
        self.touch_index(index);
        self.carry(self.indexes[&carrier], index);
    }

    /// Brings all riders to this tick.
    pub(crate) fn carry_all(&mut self) {
        let laden = self.riders.iter().filter(|(_, riders)| !riders.is_empty());
        for carrier in Vec::from_iter(laden.map(|(carrier, _)| self.indexes[carrier])) {
            self.carry_riders_of(carrier);
        }
    }

    pub(super) fn carry_riders_of(&mut self, carrier: Index) {
        let position =
            self.bodies[carrier].motion_at(self.now_ms(), self.constants.gravity).position;
        self.grid.follow(&mut self.bodies, carrier, position);
        for rider in self.riders.get(&self.bodies[carrier].id).cloned().unwrap_or_default() {
            self.carry(carrier, rider);
        }
    }

    fn carry(&mut self, carrier: Index, rider: Index) {
        let (now_ms, gravity) = (self.now_ms(), self.constants.gravity);
        let (carrier, body) = (&self.bodies[carrier], &self.bodies[rider]);
        let Some(own) = body.ride.as_ref().map(|ride| ride.motion_at(now_ms, gravity)) else {
            return;
        };
        let (truth, cell) = (own.carried_by(&carrier.motion_at(now_ms, gravity)), carrier.cell);
        if own.is_still()
            && truth.is_still()
            && truth == body.truth
            && cell == body.cell
            && !carrier.teleported
        {
            return;
        }
        let teleported = carrier.teleported;
        let body = self.touch_index(rider);
        (body.truth, body.truth_ms) = (truth, now_ms);
        body.teleported |= teleported;
        self.grid.move_to(&mut self.bodies, rider, cell);
    }

    /// It goes on in the world as it was going.
    pub(super) fn end_ride(&mut self, index: Index) {
        let Some(ride) = self.bodies[index].ride.take() else { return };
        self.riders.entry(ride.carrier).and_modify(|riders| riders.retain(|rider| *rider != index));
        // Viewers who hold its ride need a new trajectory, even if the others do not.
        self.touch_index(index).trajectory.start_tick = 0;
    }

    pub(super) fn end_carrier(&mut self, id: EntityId) {
        for rider in self.riders.remove(&id).unwrap_or_default() {
            self.end_ride(rider);
        }
    }
}
