//! What a search knows of the route so far: its last corner and what can be seen from there.
//!
//! Costs between the midpoints of edges are far off where polygons are long, and pick the wrong side
//! of obstacles. A cone measures nearly the length that the tightened string will have.

use glam::Vec2;

use crate::mesh::Exit;
use crate::plan::{side, touches};

#[derive(Clone, Copy, Debug)]
pub(super) struct Cone {
    /// The length of the route up to `apex`, seen from above.
    cost: f32,
    apex: Vec2,
    /// The vertices that bound the view. Both are `apex` while nothing does.
    left: Vec2,
    right: Vec2,
}

impl Cone {
    pub(super) fn open(apex: Vec2, cost: f32) -> Self {
        Self { cost, apex, left: apex, right: apex }
    }

    /// The cone beyond `exit`. It turns a corner if none of the exit is in view.
    #[inline]
    pub(super) fn through(&self, exit: &Exit) -> Self {
        let Self { mut cost, mut apex, mut left, mut right } = *self;
        let is_hidden_left =
            side(apex, left, exit.right) > 0.0 && side(apex, left, exit.left) > 0.0;
        let is_hidden_right =
            side(apex, right, exit.left) < 0.0 && side(apex, right, exit.right) < 0.0;
        if is_hidden_left || is_hidden_right {
            let corner = if is_hidden_left { left } else { right };
            cost += apex.distance(corner);
            (apex, left, right) = (corner, corner, corner);
        }
        if touches(exit.left, exit.right, apex) {
            return Self::open(apex, cost);
        }
        if side(apex, left, exit.left) <= 0.0 {
            left = exit.left;
        }
        if side(apex, right, exit.right) >= 0.0 {
            right = exit.right;
        }
        Self { cost, apex, left, right }
    }

    /// The length of the route if it went on to `point` with no more obstacles.
    #[inline]
    pub(super) fn cost_to(&self, point: Vec2) -> f32 {
        let corner = self.corner_before(point);
        self.cost + self.apex.distance(corner) + corner.distance(point)
    }

    /// The same for a route that must first cross `exit`, which this cone has just passed.
    #[inline]
    pub(super) fn estimate(&self, exit: &Exit, goal: Vec2) -> f32 {
        let (left, right) = (exit.left, exit.right);
        // Touching the exit and coming back is as long as going on to the goal's mirror image.
        let beyond = side(left, right, goal);
        let goal = if beyond < 0.0 {
            goal - (right - left).perp() * (2.0 * beyond / left.distance_squared(right))
        } else {
            goal
        };
        let first = self.corner_before(goal);
        let second = if first == self.apex {
            first
        } else if side(first, left, goal) > 0.0 {
            left
        } else if side(first, right, goal) < 0.0 {
            right
        } else {
            first
        };
        self.cost + self.apex.distance(first) + first.distance(second) + second.distance(goal)
    }

    #[inline]
    fn corner_before(&self, point: Vec2) -> Vec2 {
        if side(self.apex, self.left, point) > 0.0 {
            self.left
        } else if side(self.apex, self.right, point) < 0.0 {
            self.right
        } else {
            self.apex
        }
    }
}
