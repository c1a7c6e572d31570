//! A level's triangles, indexed for rays. Both sides of a triangle block alike, so winding means nothing.

mod faces;
mod triangle;

use std::{fmt, time::Duration};

use glam::Vec3;
use obvhs::{
    BvhBuildParams,
    aabb::Aabb,
    bvh2::{Bvh2, builder::build_bvh2},
    ray::{Ray, RayHit},
};

use self::triangle::{EDGE_SLACK_M, Triangle};
use crate::{Geometry, MeshError, limits::MAX_PILED_TRIANGLES, plan::extent};

/// Where a line meets a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub position: Vec3,
    /// Of length 1, on the side that the line came from.
    pub normal: Vec3,
    /// From the line's start.
    pub distance: f32,
}

impl Hit {
    pub(crate) fn along(from: Vec3, to: Vec3, share: f32, normal: Vec3) -> Self {
        Self { position: from + (to - from) * share, normal, distance: from.distance(to) * share }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CollisionError {
    #[error(transparent)]
    Invalid(#[from] MeshError),
    #[error("every face is a line or a point; check the scale, and export meshes with faces")]
    NoArea,
    #[error(
        "over {MAX_PILED_TRIANGLES} triangles lie within 10 cm of {near}; \
         check the scale, and export simple shapes for collision"
    )]
    Piled { near: Vec3 },
}

/// It never changes, so threads can share it.
pub struct Collision {
    tree: Bvh2,
    /// In the order of the tree's leaves.
    triangles: Vec<Triangle>,
    bounds: (Vec3, Vec3),
}

impl Collision {
    /// Repeated faces, and those without an area, are left out.
    pub fn new(geometry: &Geometry) -> Result<Self, CollisionError> {
        let triangles = faces::triangles(geometry)?;
        let extents = triangles.iter().map(|triangle| extent(&triangle.corners()));
        let boxes: Vec<Aabb> = extents
            .clone()
            .map(|(min, max)| aabb(min - 2.0 * EDGE_SLACK_M, max + 2.0 * EDGE_SLACK_M))
            .collect();
        let bounds = extents.fold(extent(&[]), |all, one| (all.0.min(one.0), all.1.max(one.1)));
        let tree = build_bvh2(&boxes, BvhBuildParams::fast_build(), &mut Duration::default());
        let triangles =
            tree.primitive_indices.iter().map(|&index| triangles[index as usize]).collect();
        Ok(Self { tree, triangles, bounds })
    }

    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [Vec3; 3]> {
        self.triangles.iter().map(Triangle::corners)
    }

    /// The least and the greatest coordinates.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        self.bounds
    }

    /// The first surface on the line from one point to another. A point on a floor is above it.
    pub fn hit(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        let mut hit = RayHit::none();
        let share_at = |_: &Ray, index: usize| self.triangles[index].crossing(from, to);
        self.tree.ray_traverse(ray(from, to)?, &mut hit, share_at).then(|| {
            let normal = self.triangles[hit.primitive_id as usize].normal_towards(from);
            Hit::along(from, to, hit.t, normal)
        })
    }

    /// Whether there is no [`hit`](Self::hit), which is quicker to find out.
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        let share_at = |_: &Ray, index: usize| self.triangles[index].crossing(from, to);
        ray(from, to).is_none_or(|ray| self.tree.ray_traverse_miss(ray, share_at))
    }

    /// Offers each triangle's nearest point, if that is within `reach` and lower than `centre`, until one
    /// is accepted. Returns whether one was.
    pub fn any_below(
        &self,
        centre: Vec3,
        reach: f32,
        mut accepts: impl FnMut(Vec3) -> bool,
    ) -> bool {
        self.any_in(centre - reach, (centre + reach).with_y(centre.y), |triangle| {
            triangle
                .nearest(centre, reach)
                .is_some_and(|point| point.y < centre.y && accepts(point))
        })
    }

    /// The triangles that may reach into a box, each with its upward normal.
    pub(crate) fn within(&self, min: Vec3, max: Vec3) -> Vec<([Vec3; 3], Vec3)> {
        let mut found = Vec::new();
        self.any_in(min, max, |triangle| {
            let (low, high) = extent(&triangle.corners());
            if low.cmple(max).all() && high.cmpge(min).all() {
                found.push((triangle.corners(), triangle.upward_normal()));
            }
            false
        });
        found
    }

    fn any_in(&self, min: Vec3, max: Vec3, mut accepts: impl FnMut(&Triangle) -> bool) -> bool {
        let mut is_found = false;
        self.tree.aabb_traverse(aabb(min, max), |tree, leaf| {
            let leaf = &tree.nodes[leaf as usize];
            let triangles =
                &self.triangles[leaf.first_index as usize..][..leaf.prim_count as usize];
            is_found = triangles.iter().any(&mut accepts);
            !is_found
        });
        is_found
    }
}

impl fmt::Debug for Collision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Collision({} triangles)", self.triangles.len())
    }
}

/// Its distances are shares of the way. Vectors go as arrays, since the library may have another glam.
#[inline]
fn ray(from: Vec3, to: Vec3) -> Option<Ray> {
    let way = to - from;
    way.is_finite().then(|| Ray::new(from.to_array().into(), way.to_array().into(), 0.0, 1.001))
}

fn aabb(min: Vec3, max: Vec3) -> Aabb {
    Aabb::new(min.to_array().into(), max.to_array().into())
}
