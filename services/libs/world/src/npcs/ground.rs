//! What NPCs walk on: the zone's navmesh or, where it has none, open space.

use std::{collections::VecDeque, sync::Arc};

use glam::Vec3;
use throng_nav::{NavMesh, limits::SNAP_M};

pub(crate) struct Ground {
    pub(super) mesh: Option<Arc<NavMesh>>,
    pub(super) bounds: (Vec3, Vec3),
}

impl Ground {
    /// The place to stand that a point means: the nearest, or else the floor below or above it.
    pub(crate) fn place(&self, point: Vec3) -> Option<Vec3> {
        let Some(mesh) = &self.mesh else { return Some(point.clamp(self.bounds.0, self.bounds.1)) };
        let place = mesh.nearest(point, SNAP_M).or_else(|| Some(point.with_y(mesh.height(point)?)));
        place.filter(|place| place.clamp(self.bounds.0, self.bounds.1) == *place)
    }

    /// Gives `centre` if a few draws find nothing better.
    pub(crate) fn random_point(&self, centre: Vec3, radius: f32, rng: &mut fastrand::Rng) -> Vec3 {
        let start = self.place(centre);
        let draw = |_| {
            let (sin, cos) = (rng.f32() * std::f32::consts::TAU).sin_cos();
            let point = (centre + Vec3::new(sin, 0.0, cos) * radius * rng.f32().sqrt())
                .clamp(self.bounds.0, self.bounds.1);
            let Some(mesh) = &self.mesh else { return Some(point) };
            Some(point.with_y(mesh.height(point)?))
                .filter(|point| start.is_none_or(|start| mesh.reachable(start, *point)))
        };
        (0..32).find_map(draw).or(start).unwrap_or(centre)
    }

    /// The waypoints after `from`, if nothing is in the way. It is cheap enough for a tick.
    pub(super) fn straight(&self, from: Vec3, to: Vec3) -> Option<VecDeque<Vec3>> {
        match &self.mesh {
            Some(mesh) => Some(mesh.straight(from, to)?.into_iter().skip(1).collect()),
            None => Some([to].into()),
        }
    }
}
