//! Checks a path against the surface by sampling, using nothing that the search or its seams know.

use glam::{Vec3, Vec3Swizzles};

use crate::geometry::in_range;
use crate::limits::{MAX_STEP_M, SURFACE_TOLERANCE_M};
use crate::{NavMesh, Path};

impl NavMesh {
    /// Whether a path strays more than [`SURFACE_TOLERANCE_M`] from the surface (through a wall, the
    /// air or a ceiling), or takes a link that does not exist. Slow: it samples at that spacing.
    pub fn leaves_mesh(&self, path: &Path) -> bool {
        let is_on = |point| in_range(point) && self.nearest(point, SURFACE_TOLERANCE_M).is_some();
        !path.waypoints.iter().all(|waypoint| is_on(waypoint.position))
            || !path.waypoints.windows(2).all(|pair| {
                let (from, to) = (pair[0].position, pair[1].position);
                if pair[1].by_link {
                    self.is_link(from, to)
                } else {
                    self.stays_near_surface(from, to)
                }
            })
    }

    fn is_link(&self, from: Vec3, to: Vec3) -> bool {
        let near = |a: Vec3, b: Vec3| a.distance(b) <= SURFACE_TOLERANCE_M;
        self.all_jumps().iter().any(|j| near(j.from.position, from) && near(j.to.position, to))
    }

    fn stays_near_surface(&self, from: Vec3, to: Vec3) -> bool {
        // Halfway up a step, both floors are half its height away.
        let is_step = (to - from).xz().length() <= 2.0 * SURFACE_TOLERANCE_M;
        let reach = SURFACE_TOLERANCE_M + if is_step { MAX_STEP_M / 2.0 } else { 0.0 };
        let samples = (from.distance(to) / SURFACE_TOLERANCE_M).ceil() as u32;
        let mut polygon = 0;
        (1..samples).all(|sample| {
            let point = from + (to - from) * (sample as f32 / samples as f32);
            self.nearest_on(polygon, point).distance(point) <= reach
                || self.nearest_spot(point, reach).inspect(|spot| polygon = spot.polygon).is_some()
        })
    }
}
