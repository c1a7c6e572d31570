//! What NPCs walk on: the navmesh of a zone or a deck or, where there is none, open space.

use std::{collections::VecDeque, sync::Arc};

use glam::Vec3;
use throng_nav::{NavMesh, ObstacleSet, limits::SNAP_M};

use crate::level::Blocker;

pub(crate) struct Ground {
    pub(super) mesh: Option<Arc<NavMesh>>,
    bounds: (Vec3, Vec3),
    /// The obstacles that are on, and the same as the mesh knows them.
    blockers: Vec<Blocker>,
    pub(super) obstacles: ObstacleSet,
}

impl Ground {
    pub(crate) fn new(mesh: Option<Arc<NavMesh>>, bounds: (Vec3, Vec3)) -> Self {
        Self { mesh, bounds, blockers: Vec::new(), obstacles: ObstacleSet::default() }
    }

    pub(crate) fn with_blockers(&self, blockers: &[Blocker]) -> Self {
        let mut obstacles = ObstacleSet::default();
        blockers.iter().for_each(|blocker| obstacles.set(blocker.index, true));
        Self {
            mesh: self.mesh.clone(),
            bounds: self.bounds,
            blockers: blockers.to_vec(),
            obstacles,
        }
    }

    /// The point itself or, if it is too near to an obstacle, the nearest one on the same side that is not.
    pub(super) fn clear_of_obstacles(&self, point: Vec3) -> Vec3 {
        let blocker = self.blockers.iter().find(|blocker| blocker.footprint.contains(point));
        blocker.map_or(point, |blocker| blocker.footprint.beside(point))
    }

    /// Whether an obstacle stands in the way from `start` along a route. It must be well inside the footprint,
    /// since paths round an obstacle run along the edge of that.
    pub(super) fn blocks<'a>(
        &self,
        start: Vec3,
        route: impl IntoIterator<Item = &'a Vec3> + Clone,
    ) -> bool {
        self.blockers.iter().any(|Blocker { shape, footprint, .. }| {
            let core = footprint.grown((shape.size().x - footprint.size().x) / 2.0, 0.0, 0.0);
            let mut last = start;
            route
                .clone()
                .into_iter()
                .any(|&next| core.hit(std::mem::replace(&mut last, next), next).is_some())
        })
    }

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
        let Some(mesh) = &self.mesh else { return Some([to].into()) };
        let start = self.clear_of_obstacles(from);
        let points = mesh.straight_avoiding(start, self.clear_of_obstacles(to), &self.obstacles)?;
        let route: VecDeque<Vec3> = points.into_iter().skip(usize::from(start == from)).collect();
        Some(route).filter(|route| !self.blocks(from, route))
    }
}
