//! Paths, and the stages that make one: a search picks a corridor of polygons, a string is pulled
//! tight through it, and the string is laid on the ground.

mod check;
mod cone;
mod drape;
mod search;
mod straight;
mod string;

use glam::Vec3;

pub(crate) use self::search::Search;
use crate::NavMesh;
use crate::limits::SNAP_M;
use crate::mesh::Spot;

/// A way from a start to a goal, both included and both moved onto the mesh.
///
/// Straight lines between its waypoints stay within
/// [`SURFACE_TOLERANCE_M`](crate::limits::SURFACE_TOLERANCE_M) of the surface, except along links
/// and where two tiles meet in a step, which is climbed vertically.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub waypoints: Vec<Waypoint>,
}

/// A point at which a path turns or changes slope.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint {
    pub position: Vec3,
    /// Whether this point is reached from the one before by an off-mesh link.
    pub by_link: bool,
}

impl Path {
    /// In metres, counting slopes and links.
    pub fn length(&self) -> f32 {
        self.waypoints.windows(2).map(|pair| pair[0].position.distance(pair[1].position)).sum()
    }
}

/// Why there is no path. Each is known without a search, unless obstacles are the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoPath {
    #[error("the start is more than {SNAP_M} m from the navmesh")]
    StartOffMesh,
    #[error("the goal is more than {SNAP_M} m from the navmesh")]
    GoalOffMesh,
    #[error("no surface or link leads from the start to the goal")]
    Unreachable,
}

impl NavMesh {
    /// Searches to the end, however long that takes. A server uses a [`Planner`](crate::Planner).
    pub fn path(&self, from: Vec3, to: Vec3) -> Result<Path, NoPath> {
        Search::default().complete(self, from, to)
    }

    /// The ends of a search that only obstacles can make fail.
    pub(crate) fn ends(&self, from: Vec3, to: Vec3) -> Result<[Spot; 2], NoPath> {
        let start = self.locate(from).ok_or(NoPath::StartOffMesh)?;
        let goal = self.locate(to).ok_or(NoPath::GoalOffMesh)?;
        if self.connects(start, goal) { Ok([start, goal]) } else { Err(NoPath::Unreachable) }
    }
}
