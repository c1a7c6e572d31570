//! Why a mesh is refused, and the allowance of work that keeps building one from running away.

use glam::Vec3;

use crate::Geometry;
use crate::geometry::Excess;
use crate::limits::{MAX_COORDINATE_M, SNAP_M};

/// Why geometry and links do not make a mesh. Indices count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    #[error("no face covers any ground seen from above; export the navmesh with Y up")]
    NoSurface,
    #[error(
        "vertex {index} at {position} is not within {MAX_COORDINATE_M} m of the origin; \
         use metres, with the zone near the origin"
    )]
    VertexOutOfRange { index: usize, position: Vec3 },
    #[error("polygon {polygon} uses vertex {vertex}, which does not exist; count vertices from 0")]
    MissingVertex { polygon: usize, vertex: u32 },
    #[error("link {index} has an end at {end}, over {SNAP_M} m from the navmesh; move it closer")]
    LinkOffMesh { index: usize, end: Vec3 },
    #[error("the mesh has more than {limit} {what}; simplify it or split the zone")]
    TooLarge { limit: usize, what: &'static str },
    #[error("too many faces or edges crowd together near {near}; export only the baked navmesh")]
    Tangled { near: Vec3 },
}

impl From<Excess> for MeshError {
    fn from(Excess(limit, what): Excess) -> Self {
        Self::TooLarge { limit, what }
    }
}

/// Comparisons left for the steps that are quadratic when faces pile up.
pub(super) struct Effort(u64);

impl Effort {
    /// The price of keeping a seam, which makes the allowance a bound on memory too.
    pub(super) const SEAM: usize = 256;

    pub(super) fn for_mesh(geometry: &Geometry) -> Self {
        let corners: u64 = geometry.polygons.iter().map(|face| face.len() as u64).sum();
        Self((64 << 20) + 1_024 * corners)
    }

    pub(super) fn spend(&mut self, amount: usize, near: Vec3) -> Result<(), MeshError> {
        self.0 = self.0.checked_sub(amount as u64).ok_or(MeshError::Tangled { near })?;
        Ok(())
    }
}
