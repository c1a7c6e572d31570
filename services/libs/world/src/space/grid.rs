//! Which bodies are in which cell. Only occupied cells exist, and a body changes cell only once it
//! is a margin outside its own, so nothing flaps on a border.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};
use throng_proto::{Cell, View};

use super::{Body, Class, Index};
use crate::plan::Rules;

/// How far a body may have moved since the grid last followed it, in metres.
const TICK_TRAVEL: f32 = 6.0;

/// The entries of a map whose cells are in `view`.
pub(super) fn in_view<T>(map: &BTreeMap<Cell, T>, view: View) -> impl Iterator<Item = (&Cell, &T)> {
    view.runs().flat_map(|run| map.range(run)).filter(move |(cell, _)| view.contains(**cell))
}

pub(super) struct Grid {
    cell_size: f32,
    /// Each cell's bodies, by class.
    cells: BTreeMap<Cell, [Vec<Index>; 3]>,
}

impl Grid {
    pub(super) fn new(cell_size: f32) -> Self {
        Self { cell_size, cells: BTreeMap::new() }
    }

    pub(super) fn cell_at(&self, position: Vec3) -> Cell {
        let IVec3 { x, y, z } = (position / self.cell_size).floor().as_ivec3();
        Cell { x, y, z }
    }

    pub(super) fn insert(&mut self, bodies: &mut [Body], index: Index) {
        let body = &mut bodies[index];
        let list = &mut self.cells.entry(body.cell).or_default()[body.class as usize];
        body.cell_position = list.len();
        list.push(index);
    }

    pub(super) fn remove(&mut self, bodies: &mut [Body], index: Index) {
        let Body { cell, class, cell_position, .. } = bodies[index];
        let lists = self.cells.get_mut(&cell).expect("a body's cell exists");
        let list = &mut lists[class as usize];
        list.swap_remove(cell_position);
        if let Some(moved) = list.get(cell_position) {
            bodies[*moved].cell_position = cell_position;
        } else if lists.iter().all(Vec::is_empty) {
            self.cells.remove(&cell);
        }
    }

    /// Moves a body to the cell at `position`, if that is past the margin of its own.
    #[inline]
    pub(super) fn follow(&mut self, bodies: &mut [Body], index: Index, position: Vec3) {
        let Cell { x, y, z } = bodies[index].cell;
        let centre = (IVec3::new(x, y, z).as_vec3() + 0.5) * self.cell_size;
        let limit = self.cell_size * 0.5 + Rules::CELL_MARGIN;
        if (position - centre).abs().cmpgt(Vec3::splat(limit)).any() {
            self.remove(bodies, index);
            bodies[index].cell = self.cell_at(position);
            self.insert(bodies, index);
        }
    }

    pub(super) fn bodies_in(&self, cell: Cell) -> impl Iterator<Item = Index> {
        self.cells.get(&cell).into_iter().flatten().flatten().copied()
    }

    pub(super) fn occupied_in(&self, view: View) -> impl Iterator<Item = Cell> {
        in_view(&self.cells, view).map(|(cell, _)| *cell)
    }

    /// Every body of a class that could be within `radius` of a point.
    pub(super) fn around(
        &self,
        centre: Vec3,
        radius: f32,
        class: Class,
    ) -> impl Iterator<Item = Index> {
        let reach = radius.max(0.0) + Rules::CELL_MARGIN + TICK_TRAVEL;
        let (low, high) = (self.cell_at(centre - reach), self.cell_at(centre + reach));
        // Clamped, so that a huge radius costs no more than the cells that exist.
        let occupied_x = |entry: Option<(&Cell, _)>| entry.map_or(0, |(cell, _)| cell.x);
        let first_x = low.x.max(occupied_x(self.cells.first_key_value()));
        let last_x = high.x.min(occupied_x(self.cells.last_key_value()));
        (first_x..=last_x)
            .flat_map(move |x| self.cells.range(Cell { x, ..low }..=Cell { x, ..high }))
            .filter(move |(cell, _)| (low.y..=high.y).contains(&cell.y))
            .flat_map(move |(_, lists)| lists[class as usize].iter().copied())
    }

    /// The creatures in cells within `reach` of a player's.
    pub(super) fn near_players(&self, reach: u32) -> impl Iterator<Item = Index> {
        let mut near: Vec<(&Cell, &Vec<Index>)> = (self.cells.iter())
            .filter(|(_, lists)| !lists[Class::Player as usize].is_empty())
            .flat_map(|(centre, _)| in_view(&self.cells, View { centre: *centre, reach }))
            .map(|(cell, lists)| (cell, &lists[Class::Creature as usize]))
            .filter(|(_, creatures)| !creatures.is_empty())
            .collect();
        near.sort_unstable_by_key(|(cell, _)| **cell);
        near.dedup_by_key(|(cell, _)| **cell);
        near.into_iter().flat_map(|(_, creatures)| creatures.iter().copied())
    }
}
