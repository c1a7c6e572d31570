//! One tile of a level as columns of voxels, and the floors in them that the agent fits on.

use std::panic::{AssertUnwindSafe, catch_unwind};

use glam::{IVec2, Vec3, Vec3Swizzles, vec3};
use rerecast::{Aabb3d, AreaType, CompactHeightfield, Heightfield, HeightfieldBuilder};

use super::{BakeError, Lattice, TILE_CELLS, VOXEL_HEIGHT_M};
use crate::{Agent, Collision, limits::MAX_BAKE_HEIGHT_M, plan::extent};

/// Indices into [`Floor::neighbours`], in the rasteriser's order.
pub(super) const LESS_X: usize = 0;
pub(super) const MORE_Z: usize = 1;
pub(super) const MORE_X: usize = 2;
pub(super) const LESS_Z: usize = 3;

const MAX_FLOORS: usize = 62;

/// One cell's top of something solid, with headroom above it.
pub(super) struct Floor {
    pub cell: IVec2,
    /// In voxels, at the cell's least corner.
    pub height: i32,
    /// The floors that one step leads to.
    pub neighbours: [Option<u32>; 4],
    /// It is in the tile itself, and the agent's radius from every wall and edge.
    pub is_walkable: bool,
}

/// With a border around the tile, so that a walkable floor has all eight neighbours.
pub(super) fn floors(
    level: &Collision,
    lattice: &Lattice,
    agent: &Agent,
    first_cell: IVec2,
) -> Result<Vec<Floor>, BakeError> {
    // With one cell, a path could touch the corner of a wall.
    let radius = ((agent.radius / lattice.cell - 0.01).ceil() as i32).clamp(2, 127);
    let border = radius + 2;
    let (low, high) =
        (lattice.point(first_cell - border), lattice.point(first_cell + TILE_CELLS + border));
    let (bottom, top) = (lattice.min.y, lattice.max.y + agent.height);
    let triangles = level.within(vec3(low.x, bottom, low.y), vec3(high.x, top, high.y));
    let (min, max) = extent(&Vec::from_iter(triangles.iter().flat_map(|(corners, _)| *corners)));
    let (bottom, top) = (min.y.max(bottom), max.y.min(top));
    let near = vec3(low.x, bottom, low.y);
    if triangles.is_empty() {
        return Ok(Vec::new());
    } else if top - bottom > MAX_BAKE_HEIGHT_M {
        return Err(BakeError::TooTall { near });
    }
    // Round heights lie in the middle of a voxel, where rounding cannot move them into the next.
    let base = (bottom / VOXEL_HEIGHT_M).floor() as i32 - 1;
    let origin = near.with_y((base as f32 + 0.5) * VOXEL_HEIGHT_M);
    let size = vec3(high.x, top + 2.0 * VOXEL_HEIGHT_M, high.y) - origin;

    let headroom = (agent.height / VOXEL_HEIGHT_M - 0.01).ceil() as u16;
    let climb = (agent.climb / VOXEL_HEIGHT_M + 0.01) as u16;
    let rasterise = || rasterise(&triangles, origin, size, lattice.cell, agent.slope, climb);
    // The library's clipping has a fixed buffer, which a degenerate triangle can overrun.
    let mut field = catch_unwind(AssertUnwindSafe(rasterise))
        .ok()
        .flatten()
        .ok_or(BakeError::Failed { near })?;
    field.filter_low_hanging_walkable_obstacles(climb);
    field.filter_walkable_low_height_spans(headroom);
    if size.y > MAX_FLOORS as f32 * agent.height && most_floors(&field) > MAX_FLOORS {
        return Err(BakeError::TooManyFloors { near });
    }
    let mut field =
        field.into_compact(headroom, climb).map_err(|_| BakeError::TooManyFloors { near })?;
    field.erode_walkable_area(radius as u16);

    let mut floors = list(&field, first_cell - border, base);
    let cell_of = |point: Vec3| (point.xz() - lattice.origin) / lattice.cell;
    let first = first_cell.max(cell_of(lattice.min).ceil().as_ivec2());
    let end = (first_cell + TILE_CELLS).min(cell_of(lattice.max).floor().as_ivec2());
    let highest = (lattice.max.y / VOXEL_HEIGHT_M).round() as i32;
    for floor in &mut floors {
        floor.is_walkable &=
            floor.cell.cmpge(first).all() && floor.cell.cmplt(end).all() && floor.height <= highest;
    }
    Ok(floors)
}

fn rasterise(
    triangles: &[([Vec3; 3], Vec3)],
    origin: Vec3,
    size: Vec3,
    cell_size: f32,
    slope: f32,
    climb: u16,
) -> Option<Heightfield> {
    let aabb = Aabb3d { min: Default::default(), max: size.to_array().into() };
    let mut field =
        HeightfieldBuilder { aabb, cell_size, cell_height: VOXEL_HEIGHT_M }.build().ok()?;
    // A ramp of just the agent's slope is meant to be walked on.
    let least_upward = (slope + 0.1).to_radians().cos();
    for (corners, normal) in triangles {
        let area = if normal.y >= least_upward {
            AreaType::DEFAULT_WALKABLE
        } else {
            AreaType::NOT_WALKABLE
        };
        field
            .rasterize_triangle(
                corners.map(|corner| (corner - origin).to_array().into()),
                area,
                climb,
            )
            .ok()?;
    }
    Some(field)
}

fn most_floors(field: &Heightfield) -> usize {
    let floors_from = |lowest| {
        let spans = std::iter::successors(lowest, |&span| field.span(span).next);
        spans.filter(|&span| field.span(span).area.is_walkable()).count()
    };
    field.spans.iter().copied().map(floors_from).max().unwrap_or(0)
}

fn list(field: &CompactHeightfield, first_cell: IVec2, base: i32) -> Vec<Floor> {
    let mut floors = Vec::with_capacity(field.spans.len());
    for z in 0..field.height {
        for x in 0..field.width {
            for index in field.cell_at(x, z).index_range() {
                let span = &field.spans[index];
                let neighbours = [0, 1, 2, 3].map(|direction| {
                    let layer = span.con(direction)?;
                    Some(field.con_indices(x.into(), z.into(), direction, layer).2 as u32)
                });
                // A voxel's top is the highest point of its cell, so the lowest of the four around a
                // corner is the ground's height at that corner.
                let diagonal = neighbours[LESS_X].and_then(|beside| {
                    let beside: &Floor = &floors[beside as usize];
                    beside.neighbours[LESS_Z]
                });
                let around =
                    [neighbours[LESS_X], neighbours[LESS_Z], diagonal].into_iter().flatten();
                let lowest =
                    around.map(|other| field.spans[other as usize].y).fold(span.y, u16::min);
                floors.push(Floor {
                    cell: first_cell + IVec2::new(x.into(), z.into()),
                    height: base + i32::from(lowest),
                    neighbours,
                    is_walkable: field.areas[index].is_walkable(),
                });
            }
        }
    }
    floors
}
