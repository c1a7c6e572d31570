//! Covers a tile's walkable floors with few rectangles, each of them nearly flat.
//!
//! Large squares are placed first, so open ground gets large faces and only its rim gets small ones.

use glam::{FloatExt, IVec2};

use super::{
    TILE_CELLS,
    voxels::{Floor, LESS_X, LESS_Z, MORE_X, MORE_Z},
};

pub(super) struct Rectangle {
    /// Corners of cells.
    pub min: IVec2,
    pub max: IVec2,
    /// In voxels: at the least corner, and then on along z, along x, and back along z.
    pub heights: [i32; 4],
}

/// A rectangle of cells, by the floor at its least corner.
#[derive(Clone, Copy)]
struct Patch {
    first: u32,
    size: IVec2,
}

enum Misfit {
    /// It takes in a floor that is not free, or the lack of one.
    Blocked,
    Bent,
}

struct Tile<'a> {
    floors: &'a [Floor],
    is_free: Vec<bool>,
    tolerance: f32,
}

pub(super) fn cover(floors: &[Floor], tolerance: f32) -> Vec<Rectangle> {
    let mut tile =
        Tile { floors, is_free: floors.iter().map(|floor| floor.is_walkable).collect(), tolerance };
    let mut rectangles = Vec::new();
    for side in (0..=TILE_CELLS.ilog2()).rev().map(|power| 1 << power) {
        for (first, floor) in floors.iter().enumerate() {
            if !tile.is_free[first] || (floor.cell.x | floor.cell.y) & (side - 1) != 0 {
                continue;
            }
            let square = Patch { first: first as u32, size: IVec2::splat(side) };
            if let Ok(heights) = tile.fit(square) {
                let (patch, heights) = tile.grow(square, heights);
                tile.take(patch);
                let min = floors[patch.first as usize].cell;
                rectangles.push(Rectangle { min, max: min + patch.size, heights });
            }
        }
    }
    rectangles
}

impl Tile<'_> {
    /// It grows by its own size, and by less only to meet a wall: on hills that would leave slivers.
    fn grow(&self, mut patch: Patch, mut heights: [i32; 4]) -> (Patch, [i32; 4]) {
        let side = patch.size.x;
        for (direction, axis) in
            [(MORE_X, IVec2::X), (MORE_Z, IVec2::Y), (LESS_X, IVec2::X), (LESS_Z, IVec2::Y)]
        {
            let mut step = side;
            while step > 0 {
                let first = match direction {
                    LESS_X | LESS_Z => self.walk(patch.first, direction, step),
                    _ => Ok(patch.first),
                };
                let larger = first.map(|first| Patch { first, size: patch.size + axis * step });
                match larger.and_then(|larger| Ok((larger, self.fit(larger)?))) {
                    Ok(grown) => (patch, heights) = grown,
                    Err(Misfit::Blocked) => step /= 2,
                    Err(Misfit::Bent) => break,
                }
            }
        }
        (patch, heights)
    }

    /// The heights of its corners.
    fn fit(&self, Patch { first, size }: Patch) -> Result<[i32; 4], Misfit> {
        let along_z = self.walk(first, MORE_Z, size.y)?;
        let corners = [
            first,
            along_z,
            self.walk(along_z, MORE_X, size.x)?,
            self.walk(first, MORE_X, size.x)?,
        ];
        let heights = corners.map(|corner| self.floors[corner as usize].height);
        if size == IVec2::ONE {
            return Ok(heights);
        }
        let [a, b, c, d] = heights.map(|height| height as f32);
        // Splitting a twisted face into triangles moves its middle by a quarter of this.
        let mut is_bent = (a - b + c - d).abs() > 2.0 * self.tolerance;
        for z in 0..=size.y {
            let share = z as f32 / size.y as f32;
            let (start, end) = (a.lerp(b, share), d.lerp(c, share));
            let rise = (end - start) / size.x as f32;
            let mut at = self.walk(first, MORE_Z, z)?;
            for x in 0..=size.x {
                is_bent |= (self.floors[at as usize].height as f32 - start - rise * x as f32).abs()
                    > self.tolerance;
                if x < size.x {
                    if z < size.y && !self.is_free[at as usize] {
                        return Err(Misfit::Blocked);
                    }
                    at = self.walk(at, MORE_X, 1)?;
                }
            }
            if is_bent {
                return Err(Misfit::Bent);
            }
        }
        Ok(heights)
    }

    fn take(&mut self, Patch { first, size }: Patch) {
        let floors = self.floors;
        let line = move |from: u32, direction: usize, length: i32| {
            std::iter::successors(Some(from), move |&at| floors[at as usize].neighbours[direction])
                .take(length as usize)
        };
        for at in line(first, MORE_Z, size.y).flat_map(|row| line(row, MORE_X, size.x)) {
            self.is_free[at as usize] = false;
        }
    }

    #[inline]
    fn walk(&self, from: u32, direction: usize, steps: i32) -> Result<u32, Misfit> {
        (0..steps).try_fold(from, |at, _| {
            self.floors[at as usize].neighbours[direction].ok_or(Misfit::Blocked)
        })
    }
}
