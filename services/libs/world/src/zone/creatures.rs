//! What rules can have NPCs do: follow a routine, chase, and come back after death.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use glam::Vec3;
use rustc_hash::FxHashMap;
use throng_proto::{Code, Motion};

use super::Zone;
use crate::{
    Chase, Class, EntityId, Game, Outcome, Refusal, Routine,
    level::Place,
    npcs::{Ground, RoutineKind},
    plan::SpawnArea,
};

/// Which entry of the world file each entity came from, and the entries that are due again.
#[derive(Default)]
pub(crate) struct Respawns {
    /// The entry that [`Game::populate`] is being called for.
    pub spawning: Option<Arc<SpawnArea>>,
    origins: FxHashMap<EntityId, Arc<SpawnArea>>,
    due: BTreeMap<(u32, EntityId), Arc<SpawnArea>>,
}

impl Respawns {
    pub(super) fn note_spawn(&mut self, id: EntityId) {
        self.origins.extend(self.spawning.take().map(|area| (id, area)));
    }

    pub(super) fn forget(&mut self, id: EntityId) {
        self.origins.remove(&id);
    }

    pub(crate) fn pop_due(&mut self, tick: u32) -> Option<Arc<SpawnArea>> {
        Some(self.due.first_entry().filter(|entry| entry.key().0 <= tick)?.remove())
    }
}

/// # NPCs
///
/// The engine moves NPCs, at 0.1 to 100 m/s. Aggression and damage are the game's: [`Routine`] has an example.
impl<G: Game> Zone<G> {
    /// The place on the navmesh that a point means: the nearest within 2 m, or else the floor below or above it,
    /// or else the refusal `OFF_THE_MESH`. Without a navmesh it is the point, kept within the zone's bounds.
    pub fn ground(&self, point: Vec3) -> Outcome<Vec3> {
        place_on(&self.npcs.ground, point)
    }

    /// Makes a creature an NPC whose home is where it stands, and ends any chase.
    pub fn set_routine(&mut self, id: EntityId, mut routine: Routine) -> Outcome {
        self.require_creature(id)?;
        check_speed(routine.speed)?;
        let Place { carrier, motion: standing } = self.places().resting(id).unwrap_or_default();
        let deck = carrier.map(|carrier| self.scenery.carriers[&carrier].deck.ground());
        let ground = deck.as_ref().unwrap_or(&self.npcs.ground);
        match &mut routine.kind {
            RoutineKind::Patrol(points) if points.is_empty() => routine.kind = RoutineKind::Stand,
            RoutineKind::Patrol(points) => {
                *points =
                    points.iter().map(|point| place_on(ground, *point)).collect::<Outcome<_>>()?
            }
            RoutineKind::Wander { radius } => *radius = radius.clamp(0.0, 10_000.0).max(0.0),
            RoutineKind::Stand => {}
        }
        let home = place_on(ground, standing.position)?;
        self.scenery.coasting.remove(&id);
        self.space.set_own_motion(id, Motion::at(home, standing.heading));
        self.npcs.set_routine(id, home, routine, self.space.tick());
        Ok(())
    }

    /// Sends a creature after a target, until it is stopped or gives up. [`Game::caught`] and [`Game::gave_up`] say
    /// how it goes.
    pub fn chase(&mut self, id: EntityId, target: EntityId, terms: Chase) -> Outcome {
        self.require_creature(id)?;
        self.require(target)?;
        check_speed(terms.speed)?;
        let here = self.space.own_motion(id).unwrap_or_default().position;
        self.npcs.chase(id, here, target, terms, self.space.tick());
        Ok(())
    }

    /// The NPC goes home, and takes up its routine again.
    pub fn stop_chasing(&mut self, id: EntityId) {
        self.npcs.stop_chasing(id, self.space.tick());
    }

    /// What an NPC is chasing.
    pub fn target(&self, id: EntityId) -> Option<EntityId> {
        self.npcs.target(id)
    }

    /// Despawns an entity. If it was the first that a call of [`Game::populate`] made, that is called for its spawn
    /// again after `delay`.
    pub fn respawn(&mut self, id: EntityId, delay: Duration) -> Outcome {
        let origin = self.respawns.origins.get(&id).cloned();
        self.despawn(id)?;
        self.respawns.due.extend(origin.map(|area| ((self.tick_after(delay), id), area)));
        Ok(())
    }

    pub(super) fn require_creature(&self, id: EntityId) -> Outcome {
        match self.class(id) {
            Some(Class::Creature) => Ok(()),
            _ => {
                Err(Refusal::with_code(Code::NO_SUCH_ENTITY, format!("there is no creature {id}")))
            }
        }
    }

    pub(super) fn tick_after(&self, delay: Duration) -> u32 {
        self.space.tick().saturating_add(
            self.world.constants.ticks(delay.as_millis().try_into().unwrap_or(u64::MAX)),
        )
    }
}

fn place_on(ground: &Ground, point: Vec3) -> Outcome<Vec3> {
    ground.place(point).filter(|place| place.is_finite()).ok_or_else(|| {
        Refusal::with_code(
            Code::OFF_THE_MESH,
            format!("there is no ground at {point}; move it onto the navmesh"),
        )
    })
}

fn check_speed(speed: f32) -> Outcome {
    if (0.1..=100.0).contains(&speed) {
        Ok(())
    } else {
        Err(Refusal::with_code(Code::OVER_LIMIT, "an NPC's speed must be from 0.1 to 100 m/s"))
    }
}
