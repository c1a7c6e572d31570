//! Lays a straight stretch of a route on the ground.
//!
//! It takes a point on every exit, so consecutive points share a flat convex polygon and cannot
//! leave the surface, whatever rounding did to the earlier stages. Then it drops the needless ones.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::NavMesh;
use crate::limits::SURFACE_TOLERANCE_M;
use crate::mesh::Exit;
use crate::plan::{TOUCH_M, nearest_on_segment, nearest_share, touches};

/// Leaves the rest of the tolerance to faces that are not quite flat and seams that gape.
const SAG_M: f32 = 0.6 * SURFACE_TOLERANCE_M;

/// Extends `points` from its last one, through `exits`, to `end`.
pub(super) fn drape(mesh: &NavMesh, points: &mut Vec<Vec3>, exits: &[&Exit], end: Vec3) {
    let Some(&start) = points.last() else { return };
    let heading = (end - start).xz().normalize_or_zero();
    let mut profile = Vec::with_capacity(exits.len() + 2);
    profile.push(start);
    let mut at = start.xz();
    for exit in exits {
        let [leaving, entering] = mesh.threshold(exit, crossing(exit, start.xz(), heading, at));
        profile.push(leaving);
        if entering != leaving {
            profile.push(entering);
        }
        at = entering.xz();
    }
    profile.push(end);
    if profile.iter().any(|&point| point != start) {
        keep_bends(&profile, points);
    }
}

/// The share of the way from the exit's left to its right at which a walker, who is now `at` a
/// point of the line from `start` along `heading`, crosses it.
#[inline]
pub(super) fn crossing(exit: &Exit, start: Vec2, heading: Vec2, at: Vec2) -> f32 {
    let [left, right] = [exit.left, exit.right].map(|end| heading.perp_dot(end - start));
    let runs_along = left.abs().max(right.abs()) <= TOUCH_M || left == right;
    if runs_along || touches(exit.left, exit.right, at) {
        nearest_share(exit.left, exit.right, at)
    } else {
        (left / (left - right)).clamp(0.0, 1.0)
    }
}

/// Appends the points after the first that a line needs to stay near all of them (Douglas-Peucker).
fn keep_bends(profile: &[Vec3], points: &mut Vec<Vec3>) {
    let (mut first, mut last) = (0, profile.len() - 1);
    let mut later = Vec::new();
    loop {
        let mut worst = (SAG_M, None);
        for (index, &point) in profile.iter().enumerate().take(last).skip(first + 1) {
            let sag = nearest_on_segment(profile[first], profile[last], point).distance(point);
            // Along an even stretch, rounding must not favour the middle over the bend at its end.
            if sag > worst.0 {
                worst = (sag + 0.000_1, Some(index));
            }
        }
        if let Some(bend) = worst.1 {
            later.push(std::mem::replace(&mut last, bend));
        } else {
            points.push(profile[last]);
            let Some(next) = later.pop() else { return };
            (first, last) = (last, next);
        }
    }
}
