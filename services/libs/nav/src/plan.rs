//! Geometry seen from above, where a point is `(x, z)`.
//!
//! "Left" and "anticlockwise" mean a positive [`side`] throughout the crate.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// A point this close to a line is on it. It is above the slack with which points are located.
pub(crate) const TOUCH_M: f32 = 0.002;

/// How far `point` is to the left of the line from `a` to `b`, times that line's length.
#[inline]
pub(crate) fn side(a: Vec2, b: Vec2, point: Vec2) -> f32 {
    (b - a).perp_dot(point - a)
}

/// Whether `point` is more than `margin` metres to the left of the line from `a` to `b`.
#[inline]
pub(crate) fn clearly_left(a: Vec2, b: Vec2, point: Vec2, margin: f32) -> bool {
    let side = side(a, b, point);
    side > 0.0 && side * side > margin * margin * a.distance_squared(b)
}

/// The share of the way from `a` to `b` at which the segment is nearest to `point`.
#[inline]
pub(crate) fn nearest_share(a: Vec2, b: Vec2, point: Vec2) -> f32 {
    ((point - a).dot(b - a) / a.distance_squared(b).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// The point of the segment from `a` to `b` that is nearest to `point`, counting height.
#[inline]
pub(crate) fn nearest_on_segment(a: Vec3, b: Vec3, point: Vec3) -> Vec3 {
    let share = (point - a).dot(b - a) / a.distance_squared(b).max(f32::MIN_POSITIVE);
    a + (b - a) * share.clamp(0.0, 1.0)
}

/// Whether `point` lies on the segment from `a` to `b`.
#[inline]
pub(crate) fn touches(a: Vec2, b: Vec2, point: Vec2) -> bool {
    let reach = TOUCH_M * TOUCH_M;
    side(a, b, point).powi(2) <= reach * a.distance_squared(b)
        && (a - point + (b - a) * nearest_share(a, b, point)).length_squared() <= reach
}

/// The sides of a closed outline, each as its two ends.
#[inline]
pub(crate) fn sides<T: Copy>(outline: &[T]) -> impl Iterator<Item = (T, T)> + Clone {
    let next = |i: usize| if i + 1 == outline.len() { 0 } else { i + 1 };
    (0..outline.len()).map(move |i| (outline[i], outline[next(i)]))
}

/// A box along the axes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rect {
    pub min: Vec2,
    pub max: Vec2,
}

impl Rect {
    /// The box that holds every point within `margin` of one of `points`.
    pub(crate) fn around(points: &[Vec3], margin: f32) -> Self {
        let (min, max) = extent(points);
        Self { min: min.xz() - margin, max: max.xz() + margin }
    }

    #[inline]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }
}

/// The least and the greatest coordinates among `points`.
pub(crate) fn extent(points: &[Vec3]) -> (Vec3, Vec3) {
    let empty = (Vec3::INFINITY, Vec3::NEG_INFINITY);
    points.iter().fold(empty, |(min, max), &point| (min.min(point), max.max(point)))
}
