//! One triangle of a level.
//!
//! A line crosses it if its ends are on different sides. Every point is on exactly one side, so no chain
//! of short lines gets through without one of them crossing, even by stopping in the triangle itself.

use glam::{Vec3, Vec3A};

use crate::plan::nearest_on_segment;

/// A triangle counts as this much larger, so that no line slips between two that share an edge.
pub(super) const EDGE_SLACK_M: f32 = 0.001;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Triangle {
    /// Anticlockwise about the normal.
    corners: [Vec3A; 3],
    /// Of length 1, and never downwards.
    normal: Vec3A,
}

impl Triangle {
    /// `None` if it has no area.
    pub(super) fn new(corners: [Vec3; 3]) -> Option<Self> {
        let [a, b, c] = corners.map(Vec3A::from);
        let area_normal = (b - a).cross(c - a);
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        if area_normal.length() <= longest * EDGE_SLACK_M / 10.0 {
            return None;
        }
        let normal = area_normal.try_normalize()?;
        // A wall's two triangles must agree on which side has the points that lie in it.
        Some(if [normal.y, normal.x, normal.z] > [0.0; 3] {
            Self { corners: [a, b, c], normal }
        } else {
            Self { corners: [a, c, b], normal: -normal }
        })
    }

    pub(super) fn corners(&self) -> [Vec3; 3] {
        self.corners.map(Vec3::from)
    }

    pub(super) fn upward_normal(&self) -> Vec3 {
        self.normal.into()
    }

    pub(super) fn normal_towards(&self, point: Vec3) -> Vec3 {
        if self.height_of(point.into()) >= 0.0 { self.normal } else { -self.normal }.into()
    }

    /// The share of the way at which a line crosses it, or infinity.
    #[inline]
    pub(super) fn crossing(&self, from: Vec3, to: Vec3) -> f32 {
        let (from, to) = (Vec3A::from(from), Vec3A::from(to));
        let (start, end) = (self.height_of(from), self.height_of(to));
        if (start >= 0.0) == (end >= 0.0) {
            return f32::INFINITY;
        }
        let share = start / (start - end);
        if self.covers(from + (to - from) * share) { share } else { f32::INFINITY }
    }

    /// Its nearest point, if that is within `reach`.
    pub(super) fn nearest(&self, point: Vec3, reach: f32) -> Option<Vec3> {
        let height = self.height_of(point.into());
        if height.abs() > reach {
            return None;
        }
        if self.covers(point.into()) {
            return Some(point - self.upward_normal() * height);
        }
        let [a, b, c] = self.corners();
        let on_edges =
            [(a, b), (b, c), (c, a)].map(|(from, to)| nearest_on_segment(from, to, point));
        let nearest = on_edges.into_iter().min_by_key(|at| at.distance_squared(point).to_bits());
        nearest.filter(|at| at.distance_squared(point) <= reach * reach)
    }

    #[inline]
    fn height_of(&self, point: Vec3A) -> f32 {
        self.normal.dot(point - self.corners[0])
    }

    /// Seen along the normal.
    #[inline]
    fn covers(&self, point: Vec3A) -> bool {
        let is_inside_of = |from: Vec3A, to: Vec3A| {
            let side = (to - from).cross(point - from).dot(self.normal);
            side >= 0.0 || side * side <= EDGE_SLACK_M * EDGE_SLACK_M * from.distance_squared(to)
        };
        let [a, b, c] = self.corners;
        is_inside_of(a, b) && is_inside_of(b, c) && is_inside_of(c, a)
    }
}
