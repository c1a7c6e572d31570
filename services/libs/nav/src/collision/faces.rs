//! Turns exported faces of any shape into distinct triangles.

use earcut::Earcut;
use glam::{IVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CollisionError, triangle::Triangle};
use crate::{
    Geometry, MeshError,
    geometry::at_most,
    limits::{MAX_FACES, MAX_PILED_TRIANGLES},
    plan::{extent, sides},
};

pub(super) fn triangles(geometry: &Geometry) -> Result<Vec<Triangle>, CollisionError> {
    geometry.validate()?;
    let count = geometry.polygons.iter().map(|face| face.len().saturating_sub(2)).sum();
    at_most(count, MAX_FACES, "triangles").map_err(MeshError::from)?;

    let mut triangles = Vec::with_capacity(count);
    let mut seen = FxHashSet::default();
    let mut piles = FxHashMap::<IVec3, u32>::default();
    let mut earcut = Earcut::new();
    for face in &geometry.polygons {
        let corners: Vec<Vec3> =
            face.iter().map(|&index| geometry.vertices[index as usize]).collect();
        for places in split(&corners, &mut earcut).as_chunks::<3>().0 {
            let corners = places.map(|place| corners[place]);
            let mut identity = corners.map(|corner| corner.to_array().map(f32::to_bits));
            identity.sort_unstable();
            let Some(triangle) = Triangle::new(corners).filter(|_| seen.insert(identity)) else {
                continue;
            };
            let (min, max) = extent(&corners);
            let centre = min.midpoint(max);
            let pile = piles.entry((centre * 10.0).round().as_ivec3()).or_default();
            *pile += 1;
            if *pile > MAX_PILED_TRIANGLES {
                return Err(CollisionError::Piled { near: centre });
            }
            triangles.push(triangle);
        }
    }
    if triangles.is_empty() { Err(CollisionError::NoArea) } else { Ok(triangles) }
}

/// Three places in `corners` for each triangle. A fan would close the opening of a concave wall.
fn split(corners: &[Vec3], earcut: &mut Earcut<f64>) -> Vec<usize> {
    let mut places = Vec::new();
    if corners.len() == 3 {
        places.extend(0..3);
    } else if let Some(&first) = corners.first() {
        let normal: Vec3 = sides(corners).map(|(a, b)| (a - first).cross(b - first)).sum();
        let facing = normal.abs().max_position();
        let flat = |corner: &Vec3| [1, 2].map(|step| f64::from(corner[(facing + step) % 3]));
        earcut.earcut(corners.iter().map(flat), &[], &mut places);
    }
    places
}
