//! The faces of a level or a navmesh as an engine exports them, with no promise about shape or winding.

use std::io::{self, Write};

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::limits::{
    MAX_COORDINATE_M, MAX_CORNERS, MAX_FACE_CORNERS, MAX_FACES, MAX_VERTICES, WELD_M,
};
use crate::{Cuboid, MeshError};

/// The faces of a level, a deck or a navmesh, in metres with Y up.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Geometry {
    pub vertices: Vec<Vec3>,
    /// Each face's corners, as indices into `vertices`, in either winding.
    pub polygons: Vec<Vec<u32>>,
}

impl Geometry {
    pub fn new(vertices: Vec<Vec3>, polygons: Vec<Vec<u32>>) -> Self {
        Self { vertices, polygons }
    }

    /// The six sides of each box.
    pub fn of_cuboids(cuboids: impl IntoIterator<Item = Cuboid>) -> Self {
        const SIDES: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let mut geometry = Self::default();
        for cuboid in cuboids {
            let first = geometry.vertices.len() as u32;
            geometry.vertices.extend(cuboid.corners());
            geometry.polygons.extend(SIDES.map(|side| side.map(|corner| first + corner).to_vec()));
        }
        geometry
    }

    #[doc(hidden)]
    pub fn write_obj(&self, mut out: impl Write) -> io::Result<()> {
        for Vec3 { x, y, z } in &self.vertices {
            writeln!(out, "v {x} {y} {z}")?;
        }
        for face in &self.polygons {
            write!(out, "f")?;
            face.iter().try_for_each(|corner| write!(out, " {}", corner + 1))?;
            writeln!(out)?;
        }
        out.flush()
    }

    /// Checks the size, the coordinates and the indices.
    pub(crate) fn validate(&self) -> Result<(), MeshError> {
        let Self { vertices, polygons } = self;
        let mut tally = Tally::default();
        tally.add_vertices(vertices.len())?;
        if let Some(index) = vertices.iter().position(|&vertex| !in_range(vertex)) {
            return Err(MeshError::VertexOutOfRange { index, position: vertices[index] });
        }
        for (polygon, face) in polygons.iter().enumerate() {
            tally.add_face(face.len())?;
            if let Some(&vertex) = face.iter().find(|&&index| index as usize >= vertices.len()) {
                return Err(MeshError::MissingVertex { polygon, vertex });
            }
        }
        Ok(())
    }

    /// Merges repeated vertices. Every index must be valid.
    pub(crate) fn weld(&mut self) {
        let (vertices, new_index) = weld(&self.vertices);
        self.vertices = vertices;
        for index in self.polygons.iter_mut().flatten() {
            *index = new_index[*index as usize];
        }
    }
}

/// Whether a point is finite and within the coordinate limit.
pub(crate) fn in_range(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(MAX_COORDINATE_M)).all()
}

/// The size of a mesh, so that a reader can stop before it allocates too much.
#[derive(Default)]
pub(crate) struct Tally {
    vertices: usize,
    faces: usize,
    corners: usize,
}

/// A limit that was passed: its value and what it counts.
#[derive(Debug, thiserror::Error)]
#[error("the mesh has more than {0} {1}")]
pub(crate) struct Excess(pub usize, pub &'static str);

impl Tally {
    pub(crate) fn add_vertices(&mut self, count: usize) -> Result<(), Excess> {
        self.vertices = self.vertices.saturating_add(count);
        at_most(self.vertices, MAX_VERTICES, "vertices")
    }

    pub(crate) fn add_face(&mut self, corners: usize) -> Result<(), Excess> {
        at_most(corners, MAX_FACE_CORNERS, "corners in one face")?;
        self.faces += 1;
        self.corners += corners;
        at_most(self.faces, MAX_FACES, "faces")?;
        at_most(self.corners, MAX_CORNERS, "corners")
    }
}

pub(crate) fn at_most(count: usize, limit: usize, what: &'static str) -> Result<(), Excess> {
    if count > limit { Err(Excess(limit, what)) } else { Ok(()) }
}

/// The distinct vertices, and the place among them of each one given.
pub(crate) fn weld(vertices: &[Vec3]) -> (Vec<Vec3>, Vec<u32>) {
    // Cells are centred on round numbers, so most vertices need look in only one.
    let cell = |point: Vec3| (point * 100.0 + 0.5).floor().as_ivec3();
    let mut newest_in_cell = FxHashMap::<IVec3, u32>::default();
    newest_in_cell.reserve(vertices.len());
    let mut older_in_cell: Vec<Option<u32>> = Vec::new();
    let mut distinct: Vec<Vec3> = Vec::new();
    let mut place = |vertex: Vec3| {
        let (low, high) = (cell(vertex - WELD_M), cell(vertex + WELD_M));
        for x in low.x..=high.x {
            for y in low.y..=high.y {
                for z in low.z..=high.z {
                    let newest = newest_in_cell.get(&IVec3::new(x, y, z)).copied();
                    let same = std::iter::successors(newest, |&i| older_in_cell[i as usize])
                        .find(|&i| distinct[i as usize].abs_diff_eq(vertex, WELD_M));
                    if let Some(index) = same {
                        return index;
                    }
                }
            }
        }
        let index = distinct.len() as u32;
        distinct.push(vertex);
        older_in_cell.push(newest_in_cell.insert(cell(vertex), index));
        index
    };
    let places = vertices.iter().map(|&vertex| place(vertex)).collect();
    (distinct, places)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_vertex_face_or_corner_too_many_is_refused() {
        let mut tally = Tally::default();
        tally.add_vertices(6_000_000).unwrap();
        assert_eq!(tally.add_vertices(1).unwrap_err().1, "vertices");
        for (corners, room, what) in
            [(3, 2_000_000, "faces"), (4_000, 2_000, "corners"), (4_097, 0, "corners in one face")]
        {
            let mut tally = Tally::default();
            (0..room).for_each(|_| tally.add_face(corners).unwrap());
            assert_eq!(tally.add_face(corners).unwrap_err().1, what);
        }
    }
}
