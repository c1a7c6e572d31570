//! Which polygons can be reached from which, answered without a search.
//!
//! Seams go both ways, so they divide the mesh into islands. Links may go one way, so the islands
//! that they join have a table of every pair.

use super::Jump;
use super::buckets::Buckets;
use super::seams::Seam;
use crate::geometry::{Excess, at_most};
use crate::limits::MAX_LINKED_ISLANDS;

pub(super) struct Islands {
    of_polygon: Vec<u32>,
    /// Each island's row and column in `reaches`, if a link joins it to another.
    rows: Vec<Option<u32>>,
    /// A row of bits for each linked island.
    reaches: Vec<Vec<u64>>,
}

impl Islands {
    pub(super) fn new(polygon_count: usize, seams: &[Seam]) -> Self {
        // Union-find in which a parent always has the lower number.
        let mut parents: Vec<u32> = (0..polygon_count as u32).collect();
        for seam in seams {
            let [a, b] = seam.polygons.map(|mut polygon| {
                while parents[polygon as usize] != polygon {
                    parents[polygon as usize] = parents[parents[polygon as usize] as usize];
                    polygon = parents[polygon as usize];
                }
                polygon
            });
            parents[a.max(b) as usize] = a.min(b);
        }
        let (mut of_polygon, mut rows) = (Vec::with_capacity(polygon_count), Vec::new());
        for parent in parents {
            let island = of_polygon.get(parent as usize).copied().unwrap_or_else(|| {
                rows.push(None);
                rows.len() as u32 - 1
            });
            of_polygon.push(island);
        }
        Self { of_polygon, rows, reaches: Vec::new() }
    }

    pub(super) fn connect(&mut self, jumps: &[Jump]) -> Result<(), Excess> {
        let mut count = 0;
        let mut crossings = Vec::new();
        for jump in jumps {
            let ends = [jump.from, jump.to].map(|end| self.of_polygon[end.polygon as usize]);
            if ends[0] != ends[1] {
                let [from, to] = ends.map(|island| {
                    *self.rows[island as usize].get_or_insert_with(|| {
                        count += 1;
                        count - 1
                    })
                });
                crossings.push((from, to));
            }
        }
        at_most(count as usize, MAX_LINKED_ISLANDS, "islands joined by links")?;
        let onward = Buckets::group(count as usize, crossings.iter().copied());
        self.reaches = (0..count).map(|row| flood(&onward, row)).collect();
        Ok(())
    }

    pub(super) fn count(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn of(&self, polygon: u32) -> usize {
        self.of_polygon[polygon as usize] as usize
    }

    pub(super) fn connects(&self, from_polygon: u32, to_polygon: u32) -> bool {
        let [from, to] = [from_polygon, to_polygon].map(|polygon| self.of(polygon));
        from == to
            || self.rows[from]
                .zip(self.rows[to])
                .is_some_and(|(row, column)| is_set(&self.reaches[row as usize], column))
    }
}

fn is_set(bits: &[u64], index: u32) -> bool {
    bits[index as usize / 64] >> (index % 64) & 1 == 1
}

fn flood(onward: &Buckets<u32>, start: u32) -> Vec<u64> {
    let mut reached = vec![0; onward.len().div_ceil(64)];
    let mut pending = vec![start];
    while let Some(row) = pending.pop() {
        if !is_set(&reached, row) {
            reached[row as usize / 64] |= 1 << (row % 64);
            pending.extend(onward.get(row));
        }
    }
    reached
}
