//! Walks a straight line over the surface, for moves too short to be worth a search.

use glam::{Vec3, Vec3Swizzles};

use super::drape::{crossing, drape};
use crate::limits::{MAX_GAP_M, MAX_STRAIGHT_POLYGONS};
use crate::mesh::{Exit, Spot};
use crate::plan::TOUCH_M;
use crate::{NavMesh, ObstacleSet};

/// A walk can only circle round a vertex, so only this many recent polygons need remembering.
const REMEMBERED: usize = 32;

impl NavMesh {
    /// The waypoints of a walk that is straight seen from above, with both ends, which move onto
    /// the mesh as a path's do.
    ///
    /// `None` if the line leaves the surface, arrives on another floor, or crosses more than
    /// [`MAX_STRAIGHT_POLYGONS`]. It never takes a link.
    pub fn straight(&self, from: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
        self.straight_avoiding(from, to, &ObstacleSet::default())
    }

    /// The same, and `None` if the line enters one of these obstacles.
    pub fn straight_avoiding(
        &self,
        from: Vec3,
        to: Vec3,
        obstacles: &ObstacleSet,
    ) -> Option<Vec<Vec3>> {
        let [start, goal] = self.ends(from, to).ok()?;
        let mut steps = MAX_STRAIGHT_POLYGONS;
        let exits = sight_line(self, [start, goal], obstacles, &mut steps, |polygon| {
            self.holds(polygon, goal)
        })?;
        let mut points = Vec::with_capacity(2);
        points.push(start.position);
        drape(self, &mut points, &exits, goal.position);
        Some(points)
    }
}

/// The exits that the line from `start` to `goal` crosses until it `has_arrived` in a polygon. Each
/// polygon that it visits takes one from `steps`.
///
/// It backtracks, since a line through a vertex or to the foot of a ramp has several ways on.
pub(super) fn sight_line<'a>(
    mesh: &'a NavMesh,
    [start, goal]: [Spot; 2],
    obstacles: &ObstacleSet,
    steps: &mut usize,
    has_arrived: impl Fn(u32) -> bool,
) -> Option<Vec<&'a Exit>> {
    let origin = start.position.xz();
    let (heading, length) = (goal.position.xz() - origin).normalize_and_length();
    let (mut polygon, mut at) = (start.polygon, origin);
    let mut recent = [polygon; REMEMBERED];
    let (mut crossed, mut forks) = (Vec::new(), Vec::new());
    while *steps > 0 {
        *steps -= 1;
        if has_arrived(polygon) {
            return Some(crossed);
        }
        let progress = heading.dot(at - origin);
        let mut way_on = None;
        for exit in mesh.exits(polygon) {
            let [left, right] = [exit.left, exit.right].map(|end| heading.perp_dot(end - origin));
            if left.min(right) > TOUCH_M || left.max(right) < -TOUCH_M {
                continue;
            }
            let point = exit.left.lerp(exit.right, crossing(exit, origin, heading, at));
            let is_ahead =
                (progress - MAX_GAP_M..=length + MAX_GAP_M).contains(&heading.dot(point - origin));
            if is_ahead && !recent.contains(&exit.to) && mesh.is_open(exit.to, obstacles) {
                forks.extend(way_on.replace((crossed.len(), exit, point)));
            }
        }
        let (depth, exit, point) = way_on.or_else(|| forks.pop())?;
        crossed.truncate(depth);
        crossed.push(exit);
        (polygon, at) = (exit.to, point);
        recent[*steps % REMEMBERED] = polygon;
    }
    None
}
