//! Turns exported faces into distinct polygons that are flat, convex and anticlockwise.
//!
//! Everything else rests on that: a straight line between two points of one polygon is on it.

use earcut::Earcut;
use glam::{Vec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::buckets::Buckets;
use super::error::{Effort, MeshError};
use super::polygon::{Polygon, area_normal, covers};
use crate::Geometry;
use crate::geometry::weld;
use crate::plan::extent;

/// A face that is bent by more than this is split.
const FLAT_M: f32 = 0.005;
/// A face narrower than this is a line, and a dent shallower than this is rounding.
const HAIR_M: f32 = 0.000_2;
/// Larger faces are split, so that no polygon is slow to test.
const MAX_WHOLE_CORNERS: usize = 64;

pub(super) struct Faces {
    /// Welded.
    pub vertices: Vec<Vec3>,
    /// Each polygon's corners among the vertices.
    pub outlines: Buckets<u32>,
    /// Faces that have an area, but were left out for covering no ground.
    pub upright: usize,
}

pub(super) fn flat_convex(geometry: &Geometry, effort: &mut Effort) -> Result<Faces, MeshError> {
    geometry.validate()?;
    let (vertices, places) = weld(&geometry.vertices);
    let mut polygons = Buckets::default();
    let mut earcut = Earcut::new();
    let (mut ring, mut corners) = (Vec::new(), Vec::new());
    let mut upright = 0;
    for face in &geometry.polygons {
        ring.clear();
        ring.extend(face.iter().map(|&index| places[index as usize]));
        if !normalise(&mut ring, &vertices, &mut corners) {
            upright += usize::from(ring.len() >= 3 && area_normal(&corners).length() > HAIR_M);
            continue;
        }
        if is_flat_and_convex(&ring, &corners) {
            polygons.push(&ring);
            continue;
        }
        effort.spend(ring.len() * ring.len(), corners[0])?;
        for triangle in triangulate(&mut earcut, &corners) {
            let mut piece = triangle.map(|corner| ring[corner]).to_vec();
            if normalise(&mut piece, &vertices, &mut corners) {
                polygons.push(&piece);
            }
        }
    }
    let mut seen = FxHashSet::with_capacity_and_hasher(polygons.len(), Default::default());
    let mut distinct = Buckets::default();
    polygons.iter().filter(|&ring| seen.insert(ring)).for_each(|ring| distinct.push(ring));
    if distinct.len() == 0 {
        return Err(MeshError::NoSurface);
    }
    Ok(Faces { vertices, outlines: distinct, upright })
}

/// Makes a ring anticlockwise from its lowest index, so that copies of a face are equal, and fills
/// in its `corners`. Returns whether it covers any ground.
fn normalise(ring: &mut Vec<u32>, vertices: &[Vec3], corners: &mut Vec<Vec3>) -> bool {
    ring.dedup();
    if ring.first() == ring.last() {
        ring.pop();
    }
    let lowest = (0..ring.len()).min_by_key(|&corner| ring[corner]);
    let Some(lowest) = lowest.filter(|_| ring.len() >= 3) else { return false };
    ring.rotate_left(lowest);
    corners.clear();
    corners.extend(ring.iter().map(|&index| vertices[index as usize]));
    let clockwise_area = area_normal(corners).y;
    if clockwise_area > 0.0 {
        ring[1..].reverse();
        corners[1..].reverse();
    }
    let (min, max) = extent(corners);
    clockwise_area.abs() > HAIR_M * (max - min).xz().length()
}

fn is_flat_and_convex(ring: &[u32], corners: &[Vec3]) -> bool {
    if ring.len() == 3 || ring.len() > MAX_WHOLE_CORNERS {
        return ring.len() == 3;
    }
    let plane = Polygon::new(corners);
    corners.iter().enumerate().all(|(i, corner)| {
        (plane.height(corner.xz()) - corner.y).abs() <= FLAT_M
            && covers(corners, corner.xz(), HAIR_M)
            && !ring[..i].contains(&ring[i])
    })
}

/// Triangles, as places in `corners`.
fn triangulate(earcut: &mut Earcut<f64>, corners: &[Vec3]) -> Vec<[usize; 3]> {
    let mut indices: Vec<usize> = Vec::new();
    earcut.earcut(corners.iter().map(|c| [c.x.into(), c.z.into()]), &[], &mut indices);
    let mut used = vec![false; corners.len()];
    indices.iter().for_each(|&corner| used[corner] = true);

    // Ear clipping skips corners that are in line from above, but their heights matter here. Each
    // is put back by splitting the triangle whose side passes it.
    let next = |corner: usize| (corner + 1) % corners.len();
    let mut pending = indices.as_chunks::<3>().0.to_vec();
    let mut triangles = Vec::new();
    while let Some(mut triangle) = pending.pop() {
        triangle.sort_unstable();
        let [a, b, c] = triangle;
        let skips = |&[from, to, _]: &[usize; 3]| {
            let mut onward = std::iter::successors(Some(next(from)), |&corner| Some(next(corner)));
            next(from) != to && onward.find(|&corner| used[corner]) == Some(to)
        };
        match [[a, b, c], [b, c, a], [c, a, b]].into_iter().find(skips) {
            Some([from, to, across]) => {
                used[next(from)] = true;
                pending.extend([[from, next(from), across], [next(from), to, across]]);
            }
            None => triangles.push(triangle),
        }
    }
    triangles
}
