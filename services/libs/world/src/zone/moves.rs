//! A client's move, from its arrival to its acceptance or its correction. No rule sees a place that has not passed.

use glam::{Vec3, Vec3Swizzles};
use throng_proto::{Code, Motion, v1};

use super::Zone;
use crate::{
    ClientMove, EntityId, Game, Mobility, Save,
    level::{Place, Transfer},
    movement::{Flight, LastMove, Leeway, Step, check_sense, peak},
    plan::CollisionCheck,
};

/// An obstacle blocks moves that were made this long after it was switched on, since clients hear of it late.
const OBSTACLE_GRACE_MS: i64 = 500;
/// One who steps on or off a carrier may have its speed too, for this long and the usual grace.
const MOMENTUM_MS: i64 = 1000;

/// A move that has passed, and has not been applied.
pub(crate) struct CheckedMove {
    last: LastMove,
    placement: u32,
    start_ms: i64,
    /// Why it would have been refused, if that check did not only log.
    pub excused: Option<v1::Refusal>,
}

impl<G: Game> Zone<G> {
    /// `None` for a move that was sent before the client heard of its last placement.
    pub(crate) fn check_move(
        &mut self,
        id: EntityId,
        input: &v1::Move,
    ) -> Result<Option<CheckedMove>, v1::Refusal> {
        let now_ms = self.space.now_ms();
        let Some(player) =
            self.players.get(&id).filter(|player| player.move_checker.placement == input.placement)
        else {
            return Ok(None);
        };
        let mut before = player.move_checker.last;
        let made_ms = player.move_checker.made_ms(input.time_ms, now_ms);
        let mut place = self.read_move(input)?;
        let mut transfer_fault = None;
        if place.carrier != before.place.carrier {
            transfer_fault = self.change_carrier(id, &mut before, &place).err();
        }
        let from = before.place.motion.position;
        let leeway = self.leeway(id, &before.place.motion, &place);
        let checker = &mut self.players.get_mut(&id).expect("it was just found").move_checker;
        let zone_gap_ms = checker.note_arrival(now_ms);
        let mut excused = match checker.spend(from, &mut place.motion, leeway, now_ms) {
            Err(refusal) if self.plan.enforce_speed => return Err(refusal),
            spent => spent.err(),
        };
        let (start_ms, allowed) =
            (now_ms - checker.age_ms(input.time_ms, now_ms), checker.allowed(now_ms));

        let mut last = LastMove { place, client_ms: Some(input.time_ms), ..before };
        let check = self.places().check(place.carrier);
        if check != CollisionCheck::Off || transfer_fault.is_some() {
            let client_gap_ms =
                before.client_ms.map_or(0, |before| input.time_ms.wrapping_sub(before) as i32);
            let step = self.step(
                &before.place.motion,
                &place,
                allowed,
                (client_gap_ms.into(), zone_gap_ms),
            );
            last.flight = match transfer_fault
                .map_or_else(|| self.check_level(&before, &place, &step, made_ms), Err)
            {
                Ok(flight) => flight,
                Err(refusal) if check != CollisionCheck::Log => return Err(refusal),
                Err(refusal) => {
                    excused = Some(refusal);
                    Flight::from_ground(place.motion.position.y)
                }
            };
            if !last.flight.is_airborne {
                last.foothold = place;
                last.foothold.motion.position.y = last.flight.base;
                // Feet in the ground are not believed, though the body's centre is above it.
                let depth = last.flight.base - place.motion.position.y;
                if depth > Motion::POSITION_TOLERANCE && check == CollisionCheck::Enforce {
                    last.place = last.foothold;
                }
            }
        }
        Ok(Some(CheckedMove { last, placement: input.placement, start_ms, excused }))
    }

    /// The move as the rules are shown it.
    pub(crate) fn client_move(&self, id: EntityId, checked: &CheckedMove) -> ClientMove {
        let places = self.places();
        let to = places.in_world(&self.body_of(checked));
        let from = self
            .players
            .get(&id)
            .map_or(to, |player| places.in_world(&player.move_checker.last.place));
        ClientMove { from, to, carrier: checked.last.place.carrier }
    }

    /// Does nothing if a rule has placed the player, or taken its carrier away, since the check.
    pub(crate) fn apply_move(&mut self, id: EntityId, checked: &CheckedMove) {
        let Place { carrier, motion } = self.body_of(checked);
        let is_checked = self.places().check(carrier) != CollisionCheck::Off;
        let has_carrier =
            carrier.is_none_or(|carrier| self.scenery.carriers.contains_key(&carrier));
        let Some(player) = self
            .players
            .get_mut(&id)
            .filter(|player| player.move_checker.placement == checked.placement && has_carrier)
        else {
            return;
        };
        player.move_checker.last = checked.last;
        self.ledger.mark(player.record, Save::Later, self.space.tick());
        self.space.set_motion_on(carrier, id, motion, checked.start_ms);
        if is_checked {
            self.coast(id, checked.start_ms);
        } else if !self.scenery.coasting.is_empty() {
            self.scenery.coasting.remove(&id);
        }
    }

    /// Puts a player back at its last accepted move, on the ground.
    pub(crate) fn correct(&mut self, id: EntityId) {
        let Some(player) = self.players.get(&id) else { return };
        let mut last = player.move_checker.last.place;
        // A floor that was only claimed is no gain.
        last.motion.floor = last.motion.floor.map(|floor| floor.min(last.motion.position.y));
        self.place(id, self.places().rest(id, last));
    }

    /// Stops players whose clients have gone silent, once they are on the ground. Returns those who have
    /// fallen silent while they stood in mid-air.
    pub(crate) fn stop_silent_players(&mut self) -> Vec<EntityId> {
        let now_ms = self.space.now_ms();
        let mut hovering = Vec::new();
        let silent =
            self.players.iter().filter(|(_, player)| player.move_checker.is_silent(now_ms));
        for id in Vec::from_iter(silent.map(|(id, _)| *id)) {
            let (places, last) = (self.places(), &self.players[&id].move_checker.last);
            let Some(Place { carrier, mut motion }) = places.of(id) else { continue };
            if last.flight.is_airborne && places.hovers(id, &last.place) {
                hovering.push(id);
            } else if motion.floor.is_none() && !motion.is_still() {
                motion.position = places.rest(id, Place { carrier, motion }).motion.position;
                motion.velocity = Vec3::ZERO;
                self.space.set_own_motion(id, motion);
                self.mark(id, Save::Later);
            }
        }
        hovering
    }

    fn read_move(&self, input: &v1::Move) -> Result<Place, v1::Refusal> {
        let carrier = (input.carrier != 0).then_some(EntityId(input.carrier));
        if let Some(missing) =
            carrier.filter(|carrier| !self.scenery.carriers.contains_key(carrier))
        {
            return Err(Code::NO_SUCH_ENTITY.because(format!("there is no carrier {missing}")));
        }
        let places = self.places();
        let bounds = places.bounds(carrier);
        let mut motion = Motion::at(input.position.unwrap_or_default().into(), input.heading);
        motion.velocity = input.velocity.unwrap_or_default().into();
        (motion.pose, motion.floor) = (input.pose, input.floor);
        if places.check(carrier) != CollisionCheck::Off && motion.is_finite() {
            // The zone finds the real floor by itself.
            let highest = peak(&motion, places.gravity).min(bounds.1.y);
            motion.floor = motion.floor.map(|guess| guess.min(highest).max(bounds.0.y));
        }
        check_sense(&motion, bounds, places.gravity)?;
        motion.heading = Motion::turn(0.0, motion.heading);
        Ok(Place { carrier, motion })
    }

    /// Restates the last move in the terms of the next, and checks the step against what it leaves behind.
    fn change_carrier(
        &mut self,
        id: EntityId,
        before: &mut LastMove,
        next: &Place,
    ) -> Result<(), v1::Refusal> {
        let (old, now_ms) = (before.place, self.space.now_ms());
        let end = |place: &Place| {
            (place.motion.position, place.carrier.and_then(|id| self.scenery.carriers.get(&id)))
        };
        let transfer = Transfer::shortest([end(&old), end(next)]);
        let from = old.motion.carried_by(&transfer.from);
        let to = next.motion.carried_by(&transfer.to);
        before.place = Place { carrier: next.carrier, motion: from.relative_to(&transfer.to) };
        before.flight.base += transfer.from.position.y - transfer.to.position.y;

        let momentum = transfer.from.velocity - transfer.to.velocity;
        if let Some(checker) = self.players.get_mut(&id).map(|player| &mut player.move_checker) {
            let Mobility { speed, jump_speed, flying } = checker.mobility;
            let thrown = Mobility {
                speed: speed + momentum.xz().length(),
                jump_speed: jump_speed + momentum.y.abs(),
                flying,
            };
            checker.allow(thrown, MOMENTUM_MS, now_ms);
        }

        let solids = |carrier| {
            self.scenery
                .solids(carrier)
                .filter(|_| self.places().check(carrier) != CollisionCheck::Off)
        };
        // The margin around a deck may reach through a wall of the level.
        let over_deck = |place: &Place, pose: &Motion, in_world: &Motion| match end(place).1 {
            Some(carrier) => {
                Motion::at(carrier.deck.inward_from(place.motion.position), 0.0)
                    .carried_by(pose)
                    .position
            }
            None => in_world.position,
        };
        let way = [
            over_deck(&old, &transfer.from, &from),
            from.position,
            to.position,
            over_deck(next, &transfer.to, &to),
        ];
        let passes_level = solids(None).is_none_or(|level| {
            way.windows(2)
                .all(|leg| level.as_of(now_ms - OBSTACLE_GRACE_MS).can_pass(leg[0], leg[1]))
        });
        let leaves_deck =
            solids(old.carrier).filter(|_| old.carrier.is_some()).is_none_or(|deck| {
                deck.can_pass(old.motion.position, to.relative_to(&transfer.from).position)
            });
        if passes_level && leaves_deck { Ok(()) } else { Err(blocked(from.position, to.position)) }
    }

    fn leeway(&self, id: EntityId, from: &Motion, next: &Place) -> Leeway {
        let (places, to) = (self.places(), &next.motion);
        let solids = self
            .scenery
            .solids(next.carrier)
            .filter(|_| places.check(next.carrier) != CollisionCheck::Off);
        let is_within_run =
            || self.players[&id].move_checker.is_within_run(from.position, to.position);
        let drop = from.position.y - to.position.y;
        let is_sliding = solids.filter(|_| drop > 0.0 && !is_within_run()).is_some_and(|solids| {
            [from, to].into_iter().any(|end| {
                solids.footing(end.position, 0.0).is_some_and(|footing| footing.is_steep)
            })
        });
        Leeway {
            is_on_level: solids.is_some(),
            slide_metres: if is_sliding { drop } else { 0.0 },
            is_swimming: !self.scenery.supports.is_empty()
                && to.velocity.y != 0.0
                && self.scenery.supports(places.in_world(next).position),
        }
    }

    fn step(
        &self,
        from: &Motion,
        next: &Place,
        allowed: Mobility,
        (client_ms, zone_ms): (i64, i64),
    ) -> Step {
        let lift = next
            .carrier
            .and_then(|carrier| self.space.motion(carrier))
            .map_or(0.0, |carrier| carrier.velocity.y.abs());
        Step {
            from: from.position,
            to: next.motion.position,
            client_seconds: client_ms as f32 / 1000.0,
            zone_seconds: zone_ms as f32 / 1000.0,
            mobility: Mobility {
                speed: if self.plan.enforce_speed { allowed.speed } else { f32::INFINITY },
                jump_speed: allowed.jump_speed + lift,
                ..allowed
            },
            climb: self.scenery.agent.climb,
            gravity: self.world.constants.gravity,
        }
    }

    fn check_level(
        &self,
        before: &LastMove,
        next: &Place,
        step: &Step,
        made_ms: i64,
    ) -> Result<Flight, v1::Refusal> {
        let Some(solids) = self.scenery.solids(next.carrier) else { return Ok(before.flight) };
        if !solids.as_of(made_ms - OBSTACLE_GRACE_MS).can_pass(step.from, step.to) {
            return Err(blocked(step.from, step.to));
        }
        if step.mobility.flying {
            return Ok(Flight::from_ground(step.to.y));
        }
        // Between a fall and the next jump, a slow client may have sent nothing from the ground.
        let has_bounced = before.place.motion.velocity.y < 0.0
            && next.motion.velocity.y > 0.0
            && next.motion.floor.is_some();
        let bounce = if has_bounced {
            step.mobility.jump_speed * step.client_seconds.clamp(0.0, 0.15)
        } else {
            0.0
        };
        let footing = |feet| {
            let is_held_up = || {
                self.places()
                    .is_held_up(&Place { carrier: next.carrier, motion: Motion::at(feet, 0.0) })
            };
            solids
                .footing(feet, bounce)
                .map(|footing| footing.height)
                .or_else(|| is_held_up().then_some(feet.y))
        };
        let flight = before.flight.after(step, footing);
        if flight.is_err() && step.to.y < step.from.y && solids.touches_leaning_wall(step.to) {
            return Ok(Flight::from_ground(step.to.y));
        }
        flight.map_err(|excess| {
            Code::MOVE_UNSUPPORTED.because(format!(
                "{:.2} is {excess:.2} m higher than a jump from the last footing can be by now",
                step.to
            ))
        })
    }

    /// What the body does. One that is said to be on foot in mid-air is not believed, even while it could be jumping.
    fn body_of(&self, checked: &CheckedMove) -> Place {
        let LastMove { mut place, flight, .. } = checked.last;
        if flight.is_airborne && place.motion.floor.is_none() {
            let places = self.places();
            let coaster = places
                .coaster(place.carrier)
                .filter(|_| places.check(place.carrier) == CollisionCheck::Enforce);
            if let Some(falling) = coaster.and_then(|coaster| coaster.falling(&place.motion)) {
                place.motion = falling;
                place.motion.position.y = place
                    .motion
                    .position
                    .y
                    .min(flight.base.max(falling.floor.unwrap_or(flight.base)));
            }
        }
        place
    }
}

fn blocked(from: Vec3, to: Vec3) -> v1::Refusal {
    Code::MOVE_BLOCKED.because(format!("something solid lies between {from:.2} and {to:.2}"))
}
