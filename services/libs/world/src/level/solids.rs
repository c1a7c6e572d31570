//! The questions that a body's place asks of a level or a deck.
//!
//! A body is its centre: the point at half the agent's height above its feet. Any real capsule keeps that point
//! well away from every surface, so steps, slopes and corners never touch it, and it cannot get to the other
//! side of a wall without crossing that.

use std::f32::consts::FRAC_PI_4;

use glam::Vec3;
use throng_nav::{Agent, Collision, Cuboid, Hit};

use crate::plan::LevelPlan;

/// Feet this far above the ground are on it.
const FOOTING_SLACK_M: f32 = 0.5;
/// The cosine of 80 degrees. Some engines' controllers stand on, and jump from, anything less steep.
const LEAST_UPWARD: f32 = 0.17;
/// The cosine of 88 degrees.
const LEAST_LEAN: f32 = 0.035;
/// A way round something leaves the straight line by half the move's length and the first of these, and by
/// the second at most.
const DETOUR_M: (f32, f32) = (0.2, 1.0);

/// An obstacle that is on.
#[derive(Clone, Copy)]
pub(crate) struct Blocker {
    /// Its place in the plan.
    pub index: usize,
    pub shape: Cuboid,
    pub footprint: Cuboid,
    pub since_ms: i64,
}

impl Blocker {
    pub(crate) fn new(plan: &LevelPlan, index: usize, since_ms: i64) -> Self {
        let obstacle = &plan.obstacles[index];
        Self { index, shape: obstacle.shape, footprint: obstacle.footprint(&plan.agent), since_ms }
    }
}

/// What a body stands on.
#[derive(Clone, Copy)]
pub(crate) struct Footing {
    pub height: f32,
    /// The agent would slide down it.
    pub is_steep: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Solids<'a> {
    collision: &'a Collision,
    /// In the order in which they were switched on.
    blockers: &'a [Blocker],
    agent: Agent,
}

impl<'a> Solids<'a> {
    pub(super) fn new(collision: &'a Collision, blockers: &'a [Blocker], agent: Agent) -> Self {
        Self { collision, blockers, agent }
    }

    /// Without the obstacles that were switched on later.
    pub(crate) fn as_of(self, time_ms: i64) -> Self {
        let count = self.blockers.partition_point(|blocker| blocker.since_ms <= time_ms);
        Self { blockers: &self.blockers[..count], ..self }
    }

    #[inline]
    pub(crate) fn centre(&self, feet: Vec3) -> Vec3 {
        feet + Vec3::Y * (self.agent.height / 2.0)
    }

    /// The first hit, and the obstacle if it is one.
    pub(crate) fn ray(&self, from: Vec3, to: Vec3) -> Option<(Hit, Option<usize>)> {
        let on_obstacles = self
            .blockers
            .iter()
            .filter_map(|blocker| Some((blocker.shape.hit(from, to)?, Some(blocker.index))));
        let on_level = self.collision.hit(from, to).map(|hit| (hit, None));
        on_obstacles.chain(on_level).min_by(|a, b| a.0.distance.total_cmp(&b.0.distance))
    }

    pub(crate) fn hit(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        self.ray(from, to).map(|(hit, _)| hit)
    }

    pub(crate) fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        self.blockers.iter().all(|blocker| blocker.shape.hit(from, to).is_none())
            && self.collision.is_clear(from, to)
    }

    /// Where a body would come to rest if it dropped, down to the height `bottom`.
    pub(crate) fn ground_below(&self, feet: Vec3, bottom: f32) -> Option<Vec3> {
        let hit = self.hit(self.centre(feet), feet.with_y(bottom.min(feet.y) - 0.01))?;
        Some(feet.with_y(hit.position.y.max(bottom)))
    }

    /// Whether a body can get from one place to another, straight or by a small detour. A client that sends
    /// few moves cuts corners and the edges of ledges without having touched them.
    pub(crate) fn can_pass(&self, from_feet: Vec3, to_feet: Vec3) -> bool {
        let (from, to) = (self.centre(from_feet), self.centre(to_feet));
        if self.is_clear(from, to) {
            return true;
        }
        let is_clear = |way: &[Vec3]| way.windows(2).all(|leg| self.is_clear(leg[0], leg[1]));
        let reach = (from.distance(to) / 2.0 + DETOUR_M.0).min(DETOUR_M.1);
        let aside = (to - from).cross(Vec3::Y).normalize_or(Vec3::X);
        let mut offsets = [0.25, 0.5, 1.0]
            .into_iter()
            .flat_map(|share| [aside, -aside, Vec3::Y, -Vec3::Y].map(|way| way * reach * share));
        is_clear(&[from, to.with_y(from.y), to])
            || is_clear(&[from, from.with_y(to.y), to])
            || offsets.any(|offset| {
                is_clear(&[from, from.midpoint(to) + offset, to])
                    || is_clear(&[from, from + offset, to + offset, to])
            })
    }

    /// What holds a body up, if anything does. Ground straight below counts from `further` metres more.
    pub(crate) fn footing(&self, feet: Vec3, further: f32) -> Option<Footing> {
        let centre = self.centre(feet);
        let footing = |height: f32, upward: f32| Footing {
            height,
            is_steep: upward < self.agent.slope.to_radians().cos(),
        };
        let below = self.hit(centre, feet - Vec3::Y * (FOOTING_SLACK_M + further));
        if let Some(hit) = below.filter(|hit| hit.normal.y >= LEAST_UPWARD) {
            return Some(footing(hit.position.y, hit.normal.y));
        }
        let mut found = None;
        let reach = (self.agent.height / 2.0).max(self.agent.radius) + FOOTING_SLACK_M;
        self.collision.any_below(centre, reach, |point| {
            let direction = (centre - point).normalize_or_zero();
            // A wall of many triangles has edges below the centre too. What tells a ledge from those is the
            // room just above and behind it.
            let behind =
                point + 0.1 * (Vec3::Y - LEAST_UPWARD * direction.with_y(0.0).normalize_or_zero());
            if direction.y >= LEAST_UPWARD && self.collision.is_clear(centre, behind) {
                found = Some(footing(point.y.min(feet.y), direction.y));
            }
            found.is_some()
        });
        found.or_else(|| self.is_on_edge_of_obstacle(feet).then(|| footing(feet.y, 1.0)))
    }

    /// Whether a body lies against a wall that leans away from it. Some controllers cling to those.
    pub(crate) fn touches_leaning_wall(&self, feet: Vec3) -> bool {
        let (centre, reach) = (self.centre(feet), self.agent.radius + FOOTING_SLACK_M);
        (0..8).any(|eighth: u8| {
            let (sin, cos) = (f32::from(eighth) * FRAC_PI_4).sin_cos();
            let hit = self.collision.hit(centre, centre + Vec3::new(sin, 0.0, cos) * reach);
            hit.is_some_and(|hit| hit.normal.y >= LEAST_LEAN)
        })
    }

    fn is_on_edge_of_obstacle(&self, feet: Vec3) -> bool {
        self.blockers.iter().any(|Blocker { shape, .. }| {
            shape
                .grown(
                    self.agent.radius + FOOTING_SLACK_M,
                    FOOTING_SLACK_M - shape.size().y,
                    FOOTING_SLACK_M,
                )
                .contains(feet)
        })
    }

    /// Whether a surface with this normal is one to land on.
    pub(crate) fn is_ground(normal: Vec3) -> bool {
        normal.y >= LEAST_UPWARD
    }
}
