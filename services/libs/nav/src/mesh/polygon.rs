//! The maths of one flat, convex, anticlockwise polygon.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::plan::{clearly_left, extent, nearest_on_segment, sides};

/// A polygon's plane and height range. Its corners are stored apart, and passed in.
pub(super) struct Polygon {
    origin: Vec3,
    /// Rise per metre along x and z.
    slope: Vec2,
    low: f32,
    high: f32,
}

impl Polygon {
    /// The corners must cover some ground.
    pub(super) fn new(corners: &[Vec3]) -> Self {
        let (normal, (min, max)) = (area_normal(corners), extent(corners));
        Self { origin: corners[0], slope: -normal.xz() / normal.y, low: min.y, high: max.y }
    }

    /// Clamped, since a steep plane is far off just outside the outline.
    #[inline]
    pub(super) fn height(&self, at: Vec2) -> f32 {
        (self.origin.y + self.slope.dot(at - self.origin.xz())).max(self.low).min(self.high)
    }

    /// How far `y` is above or below all of the polygon.
    pub(super) fn clearance(&self, y: f32) -> f32 {
        (self.low - y).max(y - self.high).max(0.0)
    }

    pub(super) fn nearest(&self, corners: &[Vec3], point: Vec3) -> Vec3 {
        let above = point.y - self.origin.y - self.slope.dot((point - self.origin).xz());
        let foot = point.xz() + self.slope * (above / (1.0 + self.slope.length_squared()));
        let mut best = (f32::INFINITY, Vec3::new(foot.x, self.height(foot), foot.y));
        for (a, b) in sides(corners).filter(|(a, b)| clearly_left(b.xz(), a.xz(), foot, 0.0)) {
            let candidate = nearest_on_segment(a, b, point);
            if candidate.distance_squared(point) <= best.0 {
                best = (candidate.distance_squared(point), candidate);
            }
        }
        best.1
    }
}

/// Whether `point` is inside the outline or within `slack` metres of it.
#[inline]
pub(super) fn covers(corners: &[Vec3], point: Vec2, slack: f32) -> bool {
    !sides(corners).any(|(a, b)| clearly_left(b.xz(), a.xz(), point, slack))
}

/// The normal, as long as twice the area. Its `y` is negative for an anticlockwise outline.
pub(super) fn area_normal(corners: &[Vec3]) -> Vec3 {
    sides(corners).map(|(a, b)| (a - corners[0]).cross(b - corners[0])).sum()
}
