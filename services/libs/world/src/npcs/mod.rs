//! NPCs that move by themselves. A sleeping one is in no schedule, so it costs a tick nothing, and
//! path search is only asked for here: it runs off the tick.

mod brain;
mod ground;
mod orders;

use std::collections::BTreeSet;

use glam::Vec3;
use rustc_hash::FxHashMap;
use throng_nav::{ObstacleSet, Path, Planner};

use self::brain::{Activity, Brain, ThinkContext};
pub use self::orders::{Chase, Routine};
pub(crate) use self::{ground::Ground, orders::Kind as RoutineKind};
use crate::{
    EntityId,
    level::{Blocker, Scenery},
    plan::WorldConstants,
    space::Space,
};

/// Thoughts in one tick. Those past it are a tick late, which spreads a crowd of chasers out.
const THOUGHTS_PER_TICK: usize = 2000;

/// A request for a path. Its key's upper half is the NPC's id.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub key: u64,
    /// The key of the NPC's last search, or 0. If that still waits, it is no longer wanted.
    pub replaces: u64,
    pub from: Vec3,
    pub to: Vec3,
    pub obstacles: ObstacleSet,
}

impl Search {
    /// False if the planner has no room for it.
    pub fn join(&self, planner: &mut Planner) -> bool {
        planner.cancel(self.replaces);
        planner.request_avoiding(self.key, self.from, self.to, self.obstacles).is_ok()
    }
}

pub(crate) enum NpcEvent {
    Caught(EntityId),
    GaveUp(EntityId),
}

pub(crate) struct Npcs {
    pub ground: Ground,
    pub searches: Vec<Search>,
    constants: WorldConstants,
    rng: fastrand::Rng,
    brains: FxHashMap<EntityId, Brain>,
    schedule: BTreeSet<(u32, EntityId)>,
}

impl Npcs {
    pub(crate) fn new(ground: Ground, constants: WorldConstants, seed: u64) -> Self {
        Self {
            ground,
            searches: Vec::new(),
            constants,
            rng: fastrand::Rng::with_seed(!seed),
            brains: FxHashMap::default(),
            schedule: BTreeSet::new(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.brains.is_empty()
    }

    pub(crate) fn awake_count(&self) -> usize {
        self.schedule.len()
    }

    pub(crate) fn set_routine(&mut self, id: EntityId, home: Vec3, routine: Routine, tick: u32) {
        self.forget(id);
        self.brains.insert(id, Brain::new(home, routine));
        self.plan(id, Some(tick));
    }

    /// An NPC without a routine gets that of standing at `here`.
    pub(crate) fn chase(
        &mut self,
        id: EntityId,
        here: Vec3,
        target: EntityId,
        terms: Chase,
        tick: u32,
    ) {
        let brain = self.brains.entry(id).or_insert_with(|| Brain::new(here, Routine::stand()));
        brain.begin(Activity::Chasing { target, terms, caught: false });
        self.plan(id, Some(tick));
    }

    pub(crate) fn stop_chasing(&mut self, id: EntityId, tick: u32) {
        if let Some(brain) = self.brains.get_mut(&id)
            && let Activity::Chasing { terms, .. } = brain.activity
        {
            brain.begin(Activity::GoingHome { speed: terms.speed });
            self.plan(id, Some(tick));
        }
    }

    pub(crate) fn target(&self, id: EntityId) -> Option<EntityId> {
        if let Activity::Chasing { target, .. } = self.brains.get(&id)?.activity {
            Some(target)
        } else {
            None
        }
    }

    /// A rule has moved the NPC, so its route is void. It goes on once it is on the ground.
    pub(crate) fn interrupt(&mut self, id: EntityId, tick: u32) {
        if let Some(brain) = self.brains.get_mut(&id) {
            brain.forget_route();
            self.plan(id, Some(tick + 1));
        }
    }

    /// Those whose way is blocked now stop at once, and plan again.
    pub(crate) fn set_blockers(&mut self, blockers: &[Blocker], space: &mut Space) {
        self.ground = self.ground.with_blockers(blockers);
        let mut disturbed = Vec::new();
        for (&id, brain) in &mut self.brains {
            let motion = space
                .motion(id)
                .filter(|_| brain.next_tick.is_some() && space.carrier_of(id).is_none());
            if let Some(mut motion) =
                motion.filter(|motion| brain.review_route(motion.position, &self.ground))
            {
                disturbed.push(id);
                if motion.floor.is_none() {
                    motion.velocity = Vec3::ZERO;
                    space.set_own_motion(id, motion);
                }
            }
        }
        disturbed.into_iter().for_each(|id| self.plan(id, Some(space.tick())));
    }

    pub(crate) fn forget(&mut self, id: EntityId) {
        self.plan(id, None);
        self.brains.remove(&id);
    }

    pub(crate) fn wake(&mut self, near_players: &[EntityId], tick: u32) {
        for id in near_players {
            if self.brains.get(id).is_some_and(|brain| brain.next_tick.is_none()) {
                self.plan(*id, Some(tick + id.0 % 10));
            }
        }
    }

    pub(crate) fn found(&mut self, search: u64, path: Option<Path>, space: &Space) {
        self.found_on(None, search, path, space);
    }

    fn found_on(&mut self, deck: Option<&Ground>, search: u64, path: Option<Path>, space: &Space) {
        let id = EntityId((search >> 32) as u32);
        let (Some(brain), Some(motion)) = (self.brains.get_mut(&id), space.own_motion(id)) else {
            return;
        };
        let waypoints =
            path.map(|path| path.waypoints.into_iter().map(|waypoint| waypoint.position).collect());
        if brain.found(
            search,
            waypoints,
            motion.position,
            deck.unwrap_or(&self.ground),
            (space.tick(), self.constants),
        ) {
            self.plan(id, Some(space.tick()));
        }
    }

    /// `near_players` must be sorted.
    pub(crate) fn think(
        &mut self,
        space: &mut Space,
        scenery: &Scenery,
        near_players: &[EntityId],
    ) -> Vec<(EntityId, NpcEvent)> {
        let (tick, mut events) = (space.tick(), Vec::new());
        for _ in 0..THOUGHTS_PER_TICK {
            let Some(&(_, id)) = self.schedule.first().filter(|(due, _)| *due <= tick) else {
                break;
            };
            let carrier = space.carrier_of(id);
            let deck = carrier.map(|carrier| scenery.carriers[&carrier].deck.ground());
            let asked = self.searches.len();
            let mut context = ThinkContext {
                id,
                space,
                ground: deck.as_ref().unwrap_or(&self.ground),
                solids: scenery.solids(carrier),
                constants: self.constants,
                rng: &mut self.rng,
                searches: &mut self.searches,
                events: &mut events,
                is_near_player: near_players.binary_search(&id).is_ok(),
            };
            let wait =
                self.brains.get_mut(&id).expect("a scheduled NPC has a brain").think(&mut context);
            self.plan(id, wait.map(|ticks| tick.saturating_add(ticks.max(1))));
            // A deck is small, and the pathfinder does not know it.
            if let Some(deck) = deck.filter(|_| self.searches.len() > asked) {
                let search = self.searches.remove(asked);
                let path =
                    deck.mesh.as_ref().and_then(|mesh| mesh.path(search.from, search.to).ok());
                self.found_on(Some(&deck), search.key, path, space);
            }
        }
        events
    }

    fn plan(&mut self, id: EntityId, tick: Option<u32>) {
        let Some(brain) = self.brains.get_mut(&id) else { return };
        if let Some(old) = std::mem::replace(&mut brain.next_tick, tick) {
            self.schedule.remove(&(old, id));
        }
        self.schedule.extend(tick.map(|tick| (tick, id)));
    }
}
