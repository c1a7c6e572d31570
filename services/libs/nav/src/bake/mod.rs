//! Finds where an agent can walk in a level.
//!
//! The level is taken one tile at a time, so working memory does not grow with it. A tile is turned into
//! columns of voxels, its walkable ones are covered with rectangles, and all tiles' rectangles are joined.
//! No outline is simplified, so the result never comes nearer to a wall than the voxels do.

mod rectangles;
mod surface;
mod voxels;

use std::{
    num::NonZero,
    ops::RangeInclusive,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use self::rectangles::Rectangle;
use crate::{
    Agent, Collision, Geometry,
    limits::{MAX_BAKE_CELLS, MAX_BAKE_HEIGHT_M, MAX_FACES},
};

/// The height of a voxel. Round heights are whole numbers of it.
const VOXEL_HEIGHT_M: f32 = 0.025;
const TILE_CELLS: i32 = 128;
/// A level with more cells than this at a third of the radius gets cells of half the radius.
const MAX_FINE_CELLS: f32 = 16e6;
const MAX_THREADS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BakeSettings {
    pub agent: Agent,
    /// The width of a voxel, in metres. By default it follows from the agent's radius.
    pub cell: Option<f32>,
    /// Only what lies between these corners is baked.
    pub bounds: Option<(Vec3, Vec3)>,
}

impl BakeSettings {
    pub const CELLS: RangeInclusive<f32> = 0.03..=2.5;
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BakeError {
    #[error("{0}")]
    Setting(String),
    #[error(
        "the level lies between {min} and {max}, and has no ground in the zone that the agent fits on; \
         check its scale and its axes"
    )]
    NoGround { min: Vec3, max: Vec3 },
    #[error(
        "the level covers {width:.0} by {depth:.0} m, which is over {MAX_BAKE_CELLS} cells of {cell} m; \
         check its scale, leave out far scenery, or bake it with larger cells"
    )]
    TooWide { width: f32, depth: f32, cell: f32 },
    #[error(
        "the level is over {MAX_BAKE_HEIGHT_M} m tall near {near}; check its scale, or leave out the sky"
    )]
    TooTall { near: Vec3 },
    #[error("the level has too many floors above one another near {near}; 62 can be baked")]
    TooManyFloors { near: Vec3 },
    #[error(
        "the navmesh would have over {MAX_FACES} faces; bake it with larger cells, or split the zone"
    )]
    TooDetailed,
    #[error("a triangle near {near} could not be turned into voxels; try another size of cell")]
    Failed { near: Vec3 },
}

/// The cells that a level is cut into, seen from above.
struct Lattice {
    origin: Vec2,
    cell: f32,
    tiles: IVec2,
    /// What is baked.
    min: Vec3,
    max: Vec3,
}

impl Lattice {
    fn new(level: &Collision, settings: &BakeSettings) -> Result<Self, BakeError> {
        let (mut min, mut max) = level.bounds();
        if let Some((low, high)) = settings.bounds {
            (min, max) = (min.max(low), max.min(high));
        }
        if min.cmpgt(max).any() {
            return Err(no_ground(level));
        }
        let size = (max - min).xz();
        let fine = settings.agent.radius / 3.0;
        let usual =
            if size.x * size.y / (fine * fine) > MAX_FINE_CELLS { fine * 1.5 } else { fine };
        let cell = settings.cell.unwrap_or(usual);
        if !BakeSettings::CELLS.contains(&cell) {
            let (low, high) = BakeSettings::CELLS.into_inner();
            return Err(BakeError::Setting(format!("the cell is {cell}; use {low} to {high}")));
        }
        let cells = size / cell + 1.0;
        if cells.x * cells.y > MAX_BAKE_CELLS as f32 {
            return Err(BakeError::TooWide { width: size.x, depth: size.y, cell });
        }
        // Walls stand at round numbers, and the rasteriser is unsure of one that lies between two cells.
        let origin = min.xz() - 0.37 * cell;
        Ok(Self { origin, cell, tiles: (cells / TILE_CELLS as f32).ceil().as_ivec2(), min, max })
    }

    /// The least corner of a cell.
    fn point(&self, cell: IVec2) -> Vec2 {
        (self.origin.as_dvec2() + cell.as_dvec2() * f64::from(self.cell)).as_vec2()
    }

    /// How far the navmesh may be from the voxels' tops, in voxels.
    fn tolerance(&self) -> f32 {
        self.cell.clamp(0.1, 0.2) / VOXEL_HEIGHT_M
    }
}

/// Calls `progress` with the tiles that are done and all tiles, from several threads. The result does not
/// depend on how many there are.
pub fn bake(
    level: &Collision,
    settings: &BakeSettings,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Geometry, BakeError> {
    settings.agent.check().map_err(BakeError::Setting)?;
    let lattice = Lattice::new(level, settings)?;
    let count = lattice.tiles.element_product() as usize;
    let [next, done, faces] = [0; 3].map(AtomicUsize::new);
    let bake_tile = |tile: usize| {
        let first_cell =
            IVec2::new(tile as i32 % lattice.tiles.x, tile as i32 / lattice.tiles.x) * TILE_CELLS;
        let floors = voxels::floors(level, &lattice, &settings.agent, first_cell)?;
        let found = rectangles::cover(&floors, lattice.tolerance());
        progress(done.fetch_add(1, Relaxed) + 1, count);
        // Most become two triangles.
        if 2 * (faces.fetch_add(found.len(), Relaxed) + found.len()) > MAX_FACES {
            return Err(BakeError::TooDetailed);
        }
        Ok(found)
    };
    let work = || {
        let tiles =
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&tile| tile < count);
        let baked: Result<Vec<Vec<Rectangle>>, BakeError> = tiles.map(bake_tile).collect();
        baked.inspect_err(|_| next.store(count, Relaxed))
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    let baked = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let ends = workers.into_iter().map(|worker| worker.join().expect("baking does not panic"));
        ends.collect::<Result<Vec<_>, _>>()
    });
    let mut rectangles: Vec<Rectangle> = baked?.into_iter().flatten().flatten().collect();
    rectangles.sort_unstable_by_key(|rectangle| (rectangle.min.to_array(), rectangle.heights));
    let geometry = surface::join(&rectangles, &lattice);
    if geometry.polygons.is_empty() { Err(no_ground(level)) } else { Ok(geometry) }
}

fn no_ground(level: &Collision) -> BakeError {
    let (min, max) = level.bounds();
    BakeError::NoGround { min, max }
}
