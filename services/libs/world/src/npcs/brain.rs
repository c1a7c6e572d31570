//! One NPC's decisions. It thinks only when something is due: at a waypoint, after a rest, or a few times
//! a second in a chase. In between, the NPC is a trajectory like any other.

use std::collections::VecDeque;

use glam::{Vec3, Vec3Swizzles};
use throng_proto::Motion;

use super::{
    NpcEvent, Search,
    ground::Ground,
    orders::{Chase, Kind, Routine},
};
use crate::{EntityId, level::Solids, plan::WorldConstants, space::Space};

/// How often a chaser looks at its target.
const LOOK_MS: u64 = 400;
const REST_MS: std::ops::Range<u64> = 2000..8000;
/// The wait after a failed search, which doubles with each one. The last failure ends a chase.
const BACKOFF_MS: u64 = 500;
const MAX_FAILURES: u32 = 4;
/// Searches that a zone asks for in one tick. Other NPCs ask at their next thought.
const SEARCHES_PER_TICK: usize = 64;
/// A route is kept while its goal is off by less than this share of the way, or a metre.
const STALE_SHARE: f32 = 0.2;

pub(super) enum Activity {
    Routine,
    Chasing { target: EntityId, terms: Chase, caught: bool },
    GoingHome { speed: f32 },
}

pub(super) struct Brain {
    pub home: Vec3,
    pub routine: Routine,
    pub activity: Activity,
    /// `None` while it sleeps.
    pub next_tick: Option<u32>,
    patrol_index: usize,
    route: VecDeque<Vec3>,
    /// Where the route, or the search for one, leads.
    goal: Option<Vec3>,
    search: Option<u64>,
    /// The last search that it asked for, wanted or not.
    asked: u64,
    failures: u32,
    retry_tick: u32,
}

/// What a thought can see and use.
pub(super) struct ThinkContext<'a> {
    pub id: EntityId,
    pub space: &'a mut Space,
    /// For a rider, these two are its deck's, and every place is relative to its carrier.
    pub ground: &'a Ground,
    pub solids: Option<Solids<'a>>,
    pub constants: WorldConstants,
    pub rng: &'a mut fastrand::Rng,
    pub searches: &'a mut Vec<Search>,
    pub events: &'a mut Vec<(EntityId, NpcEvent)>,
    pub is_near_player: bool,
}

impl Brain {
    pub(super) fn new(home: Vec3, routine: Routine) -> Self {
        let (activity, route) = (Activity::Routine, VecDeque::new());
        Self {
            home,
            routine,
            activity,
            next_tick: None,
            patrol_index: 0,
            route,
            goal: None,
            search: None,
            asked: 0,
            failures: 0,
            retry_tick: 0,
        }
    }

    pub(super) fn begin(&mut self, activity: Activity) {
        (self.activity, self.failures, self.retry_tick) = (activity, 0, 0);
        self.forget_route();
    }

    pub(super) fn forget_route(&mut self) {
        self.route.clear();
        (self.goal, self.search) = (None, None);
    }

    /// The obstacles have changed. Returns whether it should think again.
    pub(super) fn review_route(&mut self, here: Vec3, ground: &Ground) -> bool {
        let is_blocked = ground.blocks(here, &self.route);
        if is_blocked {
            self.forget_route();
        }
        // The way that it has failed to find may be open now.
        self.retry_tick = 0;
        is_blocked || (self.failures > 0 && self.next_tick.is_some())
    }

    /// Takes the answer to a search, and returns whether it was still wanted.
    pub(super) fn found(
        &mut self,
        search: u64,
        path: Option<Vec<Vec3>>,
        here: Vec3,
        ground: &Ground,
        (tick, constants): (u32, WorldConstants),
    ) -> bool {
        if self.search.take_if(|wanted| *wanted == search).is_none() {
            return false;
        }
        // An obstacle may have been switched on since it asked.
        match path.filter(|waypoints| {
            waypoints.first().is_none_or(|first| !ground.blocks(*first, waypoints))
        }) {
            Some(waypoints) => {
                // It has walked on since it asked, so it joins the path ahead if it can.
                let shortcut = waypoints.get(1).and_then(|second| ground.straight(here, *second));
                let skipped = if shortcut.is_some() { 2 } else { 0 };
                self.route = shortcut
                    .into_iter()
                    .flatten()
                    .chain(waypoints.into_iter().skip(skipped))
                    .collect();
                self.failures = 0;
                if ground.blocks(here, &self.route) {
                    self.forget_route();
                }
            }
            None => self.fail(tick, constants),
        }
        true
    }

    /// Returns the ticks until the next thought, or `None` to sleep.
    pub(super) fn think(&mut self, context: &mut ThinkContext) -> Option<u32> {
        let motion = context.space.own_motion(context.id)?;
        if motion.floor.is_some() {
            return Some(1);
        }
        let here = motion.position;
        match self.activity {
            Activity::Chasing { target, terms, .. } => {
                Some(self.chase(context, motion, target, terms))
            }
            Activity::GoingHome { speed } => {
                if self.failures >= MAX_FAILURES {
                    context.space.set_own_motion(context.id, Motion::at(self.home, motion.heading));
                    context.space.mark_teleported(context.id);
                } else if here.distance(self.home) > 0.1 {
                    return Some(self.go(context, motion, self.home, speed));
                }
                self.begin(Activity::Routine);
                Some(stand(context, 1))
            }
            Activity::Routine if context.is_near_player || self.routine.sleepless => {
                self.follow_routine(context, motion)
            }
            Activity::Routine => {
                stand(context, 0);
                None
            }
        }
    }

    fn follow_routine(&mut self, context: &mut ThinkContext, motion: Motion) -> Option<u32> {
        let (here, speed) = (motion.position, self.routine.speed);
        match &self.routine.kind {
            Kind::Stand => Some(stand(context, context.constants.ticks(60_000))),
            Kind::Wander { .. } if !self.route.is_empty() => {
                Some(self.walk(context, motion, speed))
            }
            // A stroll is worth no search: if the way is not straight, the NPC rests and draws again.
            Kind::Wander { radius } => {
                let goal = context.ground.random_point(self.home, *radius, context.rng);
                if here.distance(self.home) > 1.5 * radius + 1.0 {
                    self.begin(Activity::GoingHome { speed });
                } else {
                    self.route = context.ground.straight(here, goal).unwrap_or_default();
                }
                let rest_ms = context.rng.u64(REST_MS);
                Some(stand(context, context.constants.ticks(rest_ms)))
            }
            Kind::Patrol(points) => {
                if self.failures >= MAX_FAILURES || here.distance(points[self.patrol_index]) < 0.1 {
                    (self.patrol_index, self.failures) =
                        ((self.patrol_index + 1) % points.len(), 0);
                }
                let goal = points[self.patrol_index];
                Some(if here.distance(goal) < 0.1 {
                    stand(context, context.constants.ticks(60_000))
                } else {
                    self.go(context, motion, goal, speed)
                })
            }
        }
    }

    fn chase(
        &mut self,
        context: &mut ThinkContext,
        motion: Motion,
        target: EntityId,
        terms: Chase,
    ) -> u32 {
        let (here, look) = (motion.position, context.constants.ticks(LOOK_MS));
        let keeps_on = self.failures < MAX_FAILURES
            && here.distance(self.home) <= terms.leash
            && context.space.may_see(context.id, target);
        let Some(quarry) = context.space.motion_seen_by(context.id, target).filter(|_| keeps_on)
        else {
            self.begin(Activity::GoingHome { speed: terms.speed });
            context.events.push((context.id, NpcEvent::GaveUp(target)));
            return stand(context, 1);
        };
        let feet = quarry.position.with_y(quarry.floor.unwrap_or(quarry.position.y));
        let mut gap = here.distance(feet) - terms.reach;
        let is_behind_wall = |solids: Solids| !solids.can_pass(here, quarry.position);
        if gap <= 0.0 && context.solids.is_some_and(is_behind_wall) {
            gap = terms.reach.max(1.0);
        }
        if let Activity::Chasing { caught, .. } = &mut self.activity
            && !std::mem::replace(caught, gap <= 0.0)
            && gap <= 0.0
        {
            context.events.push((context.id, NpcEvent::Caught(target)));
        }
        if gap <= 0.0 {
            self.begin(Activity::Chasing { target, terms, caught: true });
            let mut facing = Motion::moving(here, feet - here);
            (facing.velocity, facing.pose) = (Vec3::ZERO, motion.pose);
            context.space.set_own_motion(context.id, facing);
            return look;
        }
        // The ground far below a flier is no place from which to reach it.
        let Some(goal) =
            context.ground.place(feet).filter(|goal| goal.distance(feet) <= terms.reach)
        else {
            if context.space.tick() >= self.retry_tick {
                self.fail(context.space.tick(), context.constants);
            }
            return stand(context, look);
        };
        let until_in_reach = context.constants.ticks((1000.0 * gap / terms.speed) as u64);
        self.go(context, motion, goal, terms.speed).min(look).min(until_in_reach)
    }

    /// Heads for a goal: straight if it can, and otherwise along a path that it asks for.
    fn go(&mut self, context: &mut ThinkContext, motion: Motion, goal: Vec3, speed: f32) -> u32 {
        let (here, tick) = (motion.position, context.space.tick());
        let is_stale = self
            .goal
            .is_none_or(|old| old.distance(goal) > (STALE_SHARE * here.distance(goal)).max(1.0));
        if is_stale || self.route.is_empty() {
            if let Some(route) = context.ground.straight(here, goal) {
                (self.route, self.goal, self.search, self.failures) = (route, Some(goal), None, 0);
            } else if self.search.is_none()
                && tick >= self.retry_tick
                && context.searches.len() < SEARCHES_PER_TICK
            {
                let key = u64::from(context.id.0) << 32 | u64::from(tick);
                let replaces = std::mem::replace(&mut self.asked, key);
                let [from, to] = [here, goal].map(|end| context.ground.clear_of_obstacles(end));
                context.searches.push(Search {
                    key,
                    replaces,
                    from,
                    to,
                    obstacles: context.ground.obstacles,
                });
                (self.goal, self.search) = (Some(goal), Some(key));
            }
        }
        self.walk(context, motion, speed)
    }

    /// Sets out for the next waypoint, at a speed that gets there exactly at a tick.
    fn walk(&mut self, context: &mut ThinkContext, motion: Motion, speed: f32) -> u32 {
        let (here, tick_seconds) = (motion.position, context.constants.tick_ms as f32 / 1000.0);
        while self.route.front().is_some_and(|next| {
            next.distance(here)
                < if self.route.len() > 1 { speed * tick_seconds / 2.0 } else { 0.02 }
        }) {
            self.route.pop_front();
        }
        let Some(way) = self.route.front().map(|next| *next - here) else {
            let pause = if matches!(self.activity, Activity::Routine)
                && self.search.is_none()
                && self.failures == 0
            {
                1
            } else {
                context.constants.ticks(LOOK_MS)
            };
            return stand(context, pause);
        };
        let ticks = (way.length() / (speed * tick_seconds)).round().max(1.0);
        let mut next = Motion::moving(here, way / (ticks * tick_seconds));
        (next.pose, next.heading) =
            (motion.pose, if way.xz().length() < 0.01 { motion.heading } else { next.heading });
        context.space.set_own_motion(context.id, next);
        ticks as u32
    }

    fn fail(&mut self, tick: u32, constants: WorldConstants) {
        self.forget_route();
        self.retry_tick = tick + constants.ticks(BACKOFF_MS << self.failures.min(MAX_FAILURES));
        self.failures += 1;
    }
}

/// Stops the NPC, and returns `ticks`.
fn stand(context: &mut ThinkContext, ticks: u32) -> u32 {
    if let Some(mut motion) =
        context.space.own_motion(context.id).filter(|motion| !motion.is_still())
    {
        motion.velocity = Vec3::ZERO;
        context.space.set_own_motion(context.id, motion);
    }
    ticks
}
