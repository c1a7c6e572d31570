//! Joins rectangles into one surface without cracks: a face has a corner wherever a neighbour has one.

use glam::{FloatExt, IVec2, vec3};

use super::{Lattice, VOXEL_HEIGHT_M, rectangles::Rectangle};
use crate::Geometry;

/// Smaller islands, such as the tops of tables, are left out.
const MIN_ISLAND_M2: f32 = 1.0;
/// Two tiles may round one corner's height differently, by this many voxels at most.
const SAME_HEIGHT: i32 = 2;

#[derive(Clone, Copy)]
struct Vertex {
    at: IVec2,
    height: i32,
}

/// The rectangles' corners, and their indices in the order of the lattice's lines along x and along z.
struct Vertices {
    all: Vec<Vertex>,
    along: [Vec<u32>; 2],
    /// How far from a side a vertex may be, in voxels, and still be on the same floor.
    reach: f32,
}

pub(super) fn join(rectangles: &[Rectangle], lattice: &Lattice) -> Geometry {
    let vertices = Vertices::new(rectangles, lattice.tolerance() + SAME_HEIGHT as f32 + 0.5);
    let faces: Vec<Vec<u32>> =
        rectangles.iter().map(|rectangle| vertices.outline(rectangle)).collect();

    let islands = islands(vertices.all.len(), &faces);
    let mut areas = vec![0.0; islands.len()];
    for (face, Rectangle { min, max, .. }) in faces.iter().zip(rectangles) {
        areas[islands[face[0] as usize]] +=
            (*max - *min).element_product() as f32 * lattice.cell.powi(2);
    }

    let mut geometry = Geometry::default();
    let mut kept_as = vec![0; islands.len()];
    let is_kept = |vertex: usize| areas[islands[vertex]] >= MIN_ISLAND_M2;
    for (index, vertex) in vertices.all.iter().enumerate().filter(|(index, _)| is_kept(*index)) {
        kept_as[index] = geometry.vertices.len() as u32;
        let point = lattice.point(vertex.at);
        let height =
            (vertex.height as f32 / VOXEL_HEIGHT_M.recip()).clamp(lattice.min.y, lattice.max.y);
        geometry.vertices.push(vec3(point.x, height, point.y));
    }
    for mut face in faces.into_iter().filter(|face| is_kept(face[0] as usize)) {
        face.iter_mut().for_each(|corner| *corner = kept_as[*corner as usize]);
        geometry.polygons.push(face);
    }
    geometry
}

/// In the order that makes a face look upwards.
fn corners(&Rectangle { min, max, heights }: &Rectangle) -> [Vertex; 4] {
    let places = [min, min.with_y(max.y), max, max.with_y(min.y)];
    [0, 1, 2, 3].map(|corner| Vertex { at: places[corner], height: heights[corner] })
}

impl Vertices {
    fn new(rectangles: &[Rectangle], reach: f32) -> Self {
        let mut all: Vec<Vertex> = rectangles.iter().flat_map(corners).collect();
        all.sort_unstable_by_key(|vertex| (vertex.at.to_array(), vertex.height));
        all.dedup_by(|next, last| next.at == last.at && next.height - last.height <= SAME_HEIGHT);
        let along = [0, 1].map(|axis| {
            let mut order: Vec<u32> = (0..all.len() as u32).collect();
            order.sort_by_key(|&index| line_key(all[index as usize].at, axis));
            order
        });
        Self { all, along, reach }
    }

    fn outline(&self, rectangle: &Rectangle) -> Vec<u32> {
        let corners = corners(rectangle);
        (0..4).flat_map(|side| self.side(corners[side], corners[(side + 1) % 4])).collect()
    }

    /// The vertices on a side, from its start and without its end.
    fn side(&self, from: Vertex, to: Vertex) -> Vec<u32> {
        let axis = usize::from(from.at.x == to.at.x);
        let order = &self.along[axis];
        let key = |index: &u32| line_key(self.all[*index as usize].at, axis);
        let first = order.partition_point(|index| key(index) < line_key(from.at.min(to.at), axis));
        let end = order.partition_point(|index| key(index) <= line_key(from.at.max(to.at), axis));
        let is_on_side = |index: &u32| {
            let Vertex { at, height } = self.all[*index as usize];
            let share = (at - from.at)[axis] as f32 / (to.at - from.at)[axis] as f32;
            at != to.at
                && ((from.height as f32).lerp(to.height as f32, share) - height as f32).abs()
                    <= self.reach
        };
        let mut side: Vec<u32> = order[first..end].iter().copied().filter(is_on_side).collect();
        if to.at[axis] < from.at[axis] {
            side.reverse();
        }
        side
    }
}

fn line_key(at: IVec2, axis: usize) -> (i32, i32) {
    (at[1 - axis], at[axis])
}

/// For each vertex, the lowest one that faces join it to.
fn islands(count: usize, faces: &[Vec<u32>]) -> Vec<usize> {
    let mut parents: Vec<usize> = (0..count).collect();
    for pair in faces.iter().flat_map(|face| face.windows(2)) {
        let [a, b] = [pair[0], pair[1]].map(|vertex| {
            let mut vertex = vertex as usize;
            while parents[vertex] != vertex {
                parents[vertex] = parents[parents[vertex]];
                vertex = parents[vertex];
            }
            vertex
        });
        parents[a.max(b)] = a.min(b);
    }
    for vertex in 0..count {
        parents[vertex] = parents[parents[vertex]];
    }
    parents
}
