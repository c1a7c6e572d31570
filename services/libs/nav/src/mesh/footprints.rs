//! Cuts polygons along the sides of obstacles, so that each lies wholly inside or outside each of them.
//! Switching an obstacle then only changes which polygons a search may enter.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::faces::Faces;
use super::{Jump, NavMesh};
use crate::plan::{Rect, sides};
use crate::{Cuboid, Geometry, ObstacleSet};

/// A corner this near to a cut counts as on it, which leaves no slivers.
const SLIVER_M: f32 = 0.005;

/// The obstacles that close each polygon and each link, for those that have any.
#[derive(Default)]
pub(super) struct Footprints {
    polygons: FxHashMap<u32, ObstacleSet>,
    passages: FxHashMap<u32, ObstacleSet>,
}

pub(super) fn cut(faces: &Faces, obstacles: &[Cuboid]) -> Geometry {
    let mut geometry = Geometry::default();
    for outline in faces.outlines.iter() {
        let mut pieces = vec![Vec::from_iter(outline.iter().map(|&i| faces.vertices[i as usize]))];
        for obstacle in obstacles {
            for index in 0..pieces.len() {
                if let Some((inside, outside)) = divide(&pieces[index], obstacle) {
                    pieces[index] = inside;
                    pieces.extend(outside);
                }
            }
        }
        for piece in pieces {
            let first = geometry.vertices.len() as u32;
            geometry.polygons.push((first..first + piece.len() as u32).collect());
            geometry.vertices.extend(piece);
        }
    }
    geometry
}

/// The part inside an obstacle and the parts outside, or `None` if no part is inside.
fn divide(polygon: &[Vec3], obstacle: &Cuboid) -> Option<(Vec<Vec3>, Vec<Vec<Vec3>>)> {
    let half_size = obstacle.size() / 2.0;
    let planes = [0, 2, 1].map(|axis| [(axis, 1.0), (axis, -1.0)]);
    let beyond = |(axis, sign): (usize, f32), point: Vec3| {
        let distance = sign * obstacle.local(point)[axis] - half_size[axis];
        if distance.abs() < SLIVER_M { 0.0 } else { distance }
    };
    let is_clear_of = |corners: &[Vec3], plane| corners.iter().all(|&at| beyond(plane, at) >= 0.0);
    if planes.as_flattened().iter().any(|&plane| is_clear_of(polygon, plane)) {
        return None;
    }
    let (mut inside, mut outside) = (polygon.to_vec(), Vec::new());
    for &plane in planes.as_flattened() {
        if is_clear_of(&inside, plane) {
            return None;
        }
        if inside.iter().any(|&corner| beyond(plane, corner) > 0.0) {
            outside.push(clip(&inside, |corner| -beyond(plane, corner)));
            inside = clip(&inside, |corner| beyond(plane, corner));
        }
    }
    Some((inside, outside))
}

/// The part of a convex polygon where `beyond` is not positive.
fn clip(polygon: &[Vec3], beyond: impl Fn(Vec3) -> f32) -> Vec<Vec3> {
    let mut kept = Vec::new();
    for (a, b) in sides(polygon) {
        let (from, to) = (beyond(a), beyond(b));
        if from <= 0.0 {
            kept.push(a);
        }
        if from * to < 0.0 {
            kept.push(a.lerp(b, from / (from - to)));
        }
    }
    kept
}

impl Footprints {
    pub(super) fn new(mesh: &NavMesh, jumps: &[Jump], obstacles: &[Cuboid]) -> Self {
        let mut footprints = Self::default();
        for (index, obstacle) in obstacles.iter().enumerate() {
            mesh.grid.visit(&Rect::around(&obstacle.corners(), 0.0), |polygon| {
                let corners = mesh.corners.get(polygon);
                if obstacle.contains(corners.iter().sum::<Vec3>() / corners.len() as f32) {
                    footprints.polygons.entry(polygon).or_default().set(index, true);
                }
            });
            for jump in jumps {
                if obstacle.hit(jump.from.position, jump.to.position).is_some() {
                    footprints.passages.entry(jump.passage).or_default().set(index, true);
                }
            }
        }
        footprints
    }
}

impl NavMesh {
    #[inline]
    pub(crate) fn is_open(&self, polygon: u32, on: &ObstacleSet) -> bool {
        on.is_empty() || !self.footprints.polygons.get(&polygon).is_some_and(|set| set.overlaps(on))
    }

    pub(crate) fn is_link_open(&self, jump: &Jump, on: &ObstacleSet) -> bool {
        !self.footprints.passages.get(&jump.passage).is_some_and(|set| set.overlaps(on))
    }
}
