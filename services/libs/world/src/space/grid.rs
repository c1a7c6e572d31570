//! Which bodies are in which cell. Only occupied cells exist, and a body changes cell only once it
//! is a margin outside its own, so nothing flaps on a border.

use std::collections::{BTreeMap, BTreeSet};

use glam::{IVec3, Vec3};
use throng_proto::{Cell, Motion, View};

use super::{Body, Class, Index};
use crate::plan::WorldConstants;

/// How far past its margin a body may be before the end of the tick moves it, in metres.
const TICK_TRAVEL: f32 = 6.0;

/// The entries of a map whose cells are in `view`.
pub(super) fn in_view<T>(map: &BTreeMap<Cell, T>, view: View) -> impl Iterator<Item = (&Cell, &T)> {
    view.runs().flat_map(|run| map.range(run)).filter(move |(cell, _)| view.contains(**cell))
}

/// A cell's bodies, by class.
pub(super) type Members = [Vec<Index>; 3];

pub(super) struct Grid {
    cell_size: f32,
    cells: BTreeMap<Cell, Members>,
    with_players: BTreeSet<Cell>,
}

impl Grid {
    pub(super) fn new(cell_size: f32) -> Self {
        Self { cell_size, cells: BTreeMap::new(), with_players: BTreeSet::new() }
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
        if body.class == Class::Player && list.len() == 1 {
            self.with_players.insert(body.cell);
        }
    }

    pub(super) fn remove(&mut self, bodies: &mut [Body], index: Index) {
        let Body { cell, class, cell_position, .. } = bodies[index];
        let lists = self.cells.get_mut(&cell).expect("a body's cell exists");
        let list = &mut lists[class as usize];
        list.swap_remove(cell_position);
        if class == Class::Player && list.is_empty() {
            self.with_players.remove(&cell);
        }
        if let Some(moved) = list.get(cell_position) {
            bodies[*moved].cell_position = cell_position;
        } else if lists.iter().all(Vec::is_empty) {
            self.cells.remove(&cell);
        }
    }

    /// Moves a body to the cell at `position`, if that is past the margin of its own.
    #[inline]
    pub(super) fn follow(&mut self, bodies: &mut [Body], index: Index, position: Vec3) {
        if self.room(bodies[index].cell, position).cmplt(Vec3::ZERO).any() {
            self.move_to(bodies, index, self.cell_at(position));
        }
    }

    pub(super) fn move_to(&mut self, bodies: &mut [Body], index: Index, cell: Cell) {
        if bodies[index].cell != cell {
            self.remove(bodies, index);
            bodies[index].cell = cell;
            self.insert(bodies, index);
        }
    }

    /// How long something that moves in a straight line will surely keep its cell.
    #[inline]
    pub(super) fn seconds_in_cell(&self, cell: Cell, motion: &Motion) -> f32 {
        (self.room(cell, motion.position) / motion.velocity.abs().max(Vec3::splat(f32::EPSILON)))
            .min_element()
    }

    /// On each axis, the distance to the nearer end of a cell's margin.
    #[inline]
    fn room(&self, Cell { x, y, z }: Cell, position: Vec3) -> Vec3 {
        let centre = (IVec3::new(x, y, z).as_vec3() + 0.5) * self.cell_size;
        self.cell_size * 0.5 + WorldConstants::CELL_MARGIN - (position - centre).abs()
    }

    pub(super) fn bodies_in(&self, cell: Cell) -> impl Iterator<Item = Index> + Clone {
        self.cells.get(&cell).into_iter().flatten().flatten().copied()
    }

    pub(super) fn occupied_in(&self, view: View) -> impl Iterator<Item = Cell> {
        in_view(&self.cells, view).map(|(cell, _)| *cell)
    }

    /// Visits the occupied cells that are in `view` and not in `other`.
    pub(super) fn visit_difference<'a>(
        &'a self,
        view: View,
        other: Option<View>,
        mut visit: impl FnMut(Cell, &'a Members),
    ) {
        for run in view.runs() {
            let (mut first, mut last) = run.into_inner();
            // After a step on the level, most runs are in both views but for one end.
            let level_with = other.filter(|other| other.centre.y == view.centre.y);
            if let Some(View { centre, reach }) =
                level_with.filter(|other| other.centre.x.abs_diff(first.x) <= other.reach)
            {
                if centre.z <= view.centre.z {
                    first.z = first.z.max(centre.z + reach as i32 + 1);
                } else {
                    last.z = last.z.min(centre.z - reach as i32 - 1);
                }
            }
            if first > last {
                continue;
            }
            for (cell, members) in self.cells.range(first..).take_while(|(cell, _)| **cell <= last)
            {
                if view.contains(*cell) && !other.is_some_and(|other| other.contains(*cell)) {
                    visit(*cell, members);
                }
            }
        }
    }

    /// Every body of a class that could be within `radius` of a point.
    pub(super) fn around(
        &self,
        centre: Vec3,
        radius: f32,
        class: Class,
    ) -> impl Iterator<Item = Index> {
        let reach = radius.max(0.0) + WorldConstants::CELL_MARGIN + TICK_TRAVEL;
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
        let mut near: Vec<(&Cell, &Vec<Index>)> = (self.with_players.iter())
            .flat_map(|centre| in_view(&self.cells, View { centre: *centre, reach }))
            .map(|(cell, lists)| (cell, &lists[Class::Creature as usize]))
            .filter(|(_, creatures)| !creatures.is_empty())
            .collect();
        near.sort_unstable_by_key(|(cell, _)| **cell);
        near.dedup_by_key(|(cell, _)| **cell);
        near.into_iter().flat_map(|(_, creatures)| creatures.iter().copied())
    }
}
