//! Finds where polygons meet: along shared edges, and along open edges that overlap, as the tiles
//! of a baked mesh do.

use glam::{Vec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::buckets::Buckets;
use super::error::{Effort, MeshError};
use super::grid::Grid;
use crate::limits::{MAX_GAP_M, MAX_STEP_M};
use crate::plan::{Rect, nearest_share, sides};

/// A stretch of edge that can be crossed either way.
pub(super) struct Seam {
    pub polygons: [u32; 2],
    /// The stretch as it lies on each polygon, from left to right for one who leaves the first.
    pub edges: [[Vec3; 2]; 2],
    /// Whether each end is known to be on the border of the mesh.
    pub walled: [bool; 2],
}

/// An anticlockwise side that shares its ends with no other polygon.
struct OpenEdge {
    polygon: u32,
    ends: [Vec3; 2],
    is_stitched: bool,
}

pub(super) fn find(
    vertices: &[Vec3],
    outlines: &Buckets<u32>,
    effort: &mut Effort,
) -> Result<Vec<Seam>, MeshError> {
    let edges = || {
        let with_owner = |(polygon, ring)| sides(ring).map(move |(a, b)| (a, (b, polygon)));
        (0u32..).zip(outlines.iter()).flat_map(with_owner)
    };
    let mut leaving = Buckets::group(vertices.len(), edges());
    (0..vertices.len() as u32).for_each(|vertex| leaving.get_mut(vertex).sort_unstable());

    let (mut seams, mut open) = (Vec::new(), Vec::new());
    for (a, (b, polygon)) in edges() {
        let (right, left) = (vertices[a as usize], vertices[b as usize]);
        let from_b = leaving.get(b);
        let from_b = &from_b[from_b.partition_point(|&(end, _)| end < a)..];
        // There are several where a ramp rises from an edge in the middle of a floor.
        let twins = &from_b[..from_b.partition_point(|&(end, _)| end == a)];
        if twins.is_empty() {
            open.push(OpenEdge { polygon, ends: [right, left], is_stitched: false });
        }
        for &(_, other) in twins.iter().filter(|&&(_, other)| polygon < other) {
            effort.spend(Effort::SEAM, left)?;
            seams.push(Seam {
                polygons: [polygon, other],
                edges: [[left, right]; 2],
                walled: [false; 2],
            });
        }
    }
    stitch(&mut open, &mut seams, effort)?;

    let bits = |vertex: Vec3| vertex.to_array().map(f32::to_bits);
    let walls = open.iter().filter(|edge| !edge.is_stitched);
    let on_wall: FxHashSet<_> = walls.flat_map(|edge| edge.ends.map(bits)).collect();
    for seam in &mut seams {
        seam.walled = seam.edges[0].map(|end| on_wall.contains(&bits(end)));
    }
    Ok(seams)
}

fn stitch(
    open: &mut [OpenEdge],
    seams: &mut Vec<Seam>,
    effort: &mut Effort,
) -> Result<(), MeshError> {
    let area = |edge: &OpenEdge| Rect::around(&edge.ends, MAX_GAP_M);
    let grid = Grid::new(open.iter().map(area).collect());
    let mut last_compared_with = vec![usize::MAX; open.len()];
    for index in 0..open.len() {
        let before = seams.len();
        let examined = grid.visit(&area(&open[index]), |other| {
            let other = other as usize;
            if other > index
                && std::mem::replace(&mut last_compared_with[other], index) != index
                && let Some(seam) = overlap(&open[index], &open[other])
            {
                seams.push(seam);
                (open[index].is_stitched, open[other].is_stitched) = (true, true);
            }
        });
        effort.spend(examined + Effort::SEAM * (seams.len() - before), open[index].ends[0])?;
    }
    Ok(())
}

fn overlap(near: &OpenEdge, far: &OpenEdge) -> Option<Seam> {
    let ([right, left], [far_left, far_right]) = (near.ends, far.ends);
    let along = (right - left).xz();
    if near.polygon == far.polygon || along.dot((far_right - far_left).xz()) <= 0.0 {
        return None;
    }
    let onto = |[a, b]: [Vec3; 2], point: Vec3| {
        let foot = a + (b - a) * nearest_share(a.xz(), b.xz(), point.xz());
        // Rounding must not part an end from the vertex that it stands for.
        [a, b, point.with_y(foot.y)]
            .into_iter()
            .find(|vertex| vertex.xz().abs_diff_eq(foot.xz(), 0.000_2))
            .unwrap_or(foot)
    };
    let here = far.ends.map(|end| onto(near.ends, end));
    let there = here.map(|end| onto(far.ends, end));
    let meets =
        |a: Vec3, b: Vec3| (a - b).xz().length() <= MAX_GAP_M && (a.y - b.y).abs() <= MAX_STEP_M;
    // Polygons that touch only at a corner leave no room to pass.
    let is_wide = (here[0] - here[1]).xz().length() > 2.0 * MAX_GAP_M;
    (is_wide && meets(here[0], there[0]) && meets(here[1], there[1])).then_some(Seam {
        polygons: [near.polygon, far.polygon],
        edges: [here, there],
        walled: [false; 2],
    })
}
