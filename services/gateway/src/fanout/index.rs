//! Finds the parts of a batch's groups that a view takes.

use bytes::Bytes;
use throng_proto::{
    Cell, Format, View,
    v1::{Group, TickBatch},
};

/// A group under one of its cells, with the other.
#[derive(Clone, Copy)]
struct Entry<'a> {
    cell: Cell,
    other: Option<Cell>,
    group: &'a Group,
}

/// Coordinates that differ by this share their bits, so that a zone's size does not matter.
const WRAP: usize = 128;

/// Entries, and for each x and each z a bit for every entry that is within a view's reach of it.
struct Entries<'a> {
    entries: Vec<Entry<'a>>,
    near_x: Vec<u64>,
    near_z: Vec<u64>,
}

pub(super) struct GroupIndex<'a> {
    /// By new cell: those that matter to any viewer.
    changing: Entries<'a>,
    /// By new cell: those that hold only enters for a cell that has come into view.
    revealed: Entries<'a>,
    /// By old cell: the leaves of entities that have changed cell, and those for a cell that has left a view.
    leaving: Entries<'a>,
    concealed: Entries<'a>,
    effects: Entries<'a>,
}

impl<'a> Entries<'a> {
    fn new(entries: impl Iterator<Item = Entry<'a>>, reach: u32) -> Self {
        let entries: Vec<Entry> = entries.collect();
        let (words, reach) = (entries.len().div_ceil(64), reach.min(WRAP as u32 / 2) as i32);
        let near = |coordinate: fn(Cell) -> i32| {
            let mut bits = vec![0; WRAP * words];
            for (index, entry) in entries.iter().enumerate() {
                for offset in -reach..=reach {
                    let row = row_of(coordinate(entry.cell).wrapping_add(offset));
                    bits[row * words + index / 64] |= 1 << (index % 64);
                }
            }
            bits
        };
        Self { near_x: near(|cell| cell.x), near_z: near(|cell| cell.z), entries }
    }

    #[inline]
    fn visit(&self, view: View, mut visit: impl FnMut(&Entry<'a>)) {
        let words = self.entries.len().div_ceil(64);
        let near_x = &self.near_x[row_of(view.centre.x) * words..][..words];
        let near_z = &self.near_z[row_of(view.centre.z) * words..][..words];
        for (word, (near_x, near_z)) in near_x.iter().zip(near_z).enumerate() {
            let mut near = near_x & near_z;
            while near != 0 {
                let entry = &self.entries[64 * word + near.trailing_zeros() as usize];
                near &= near - 1;
                if view.contains(entry.cell) {
                    visit(entry);
                }
            }
        }
    }
}

#[inline]
fn row_of(coordinate: i32) -> usize {
    coordinate.cast_unsigned() as usize % WRAP
}

impl<'a> GroupIndex<'a> {
    pub(super) fn new(batch: &'a TickBatch, format: Format) -> Self {
        let groups = |test: fn(&Group) -> bool| {
            batch.groups.iter().filter(move |group| test(group) && format.is_in(group.audience()))
        };
        let by_new = |test| {
            Entries::new(
                groups(test).filter_map(|group| {
                    Some(Entry { cell: group.to?.into(), other: group.from.map(Into::into), group })
                }),
                batch.view_cells,
            )
        };
        let by_old = |test| {
            Entries::new(
                groups(test).filter_map(|group| {
                    Some(Entry { cell: group.from?.into(), other: group.to.map(Into::into), group })
                }),
                batch.view_cells,
            )
        };
        Self {
            changing: by_new(|group| {
                !group.change.is_empty() || (!group.enter.is_empty() && group.from != group.to)
            }),
            revealed: by_new(|group| {
                group.change.is_empty() && !group.enter.is_empty() && group.from == group.to
            }),
            leaving: by_old(|group| !group.leave.is_empty() && group.from != group.to),
            concealed: by_old(|group| !group.leave.is_empty() && group.from == group.to),
            effects: by_new(|group| !group.effects.is_empty()),
        }
    }

    /// A tick's shared lane, for a viewer that had the view `old` and has `new`.
    #[inline]
    pub(super) fn add_pieces(&self, old: View, new: View, pieces: &mut Vec<&'a [u8]>) {
        let has_moved = old.centre != new.centre;
        let mut arrive = |&Entry { other: from, group, .. }: &Entry<'a>| {
            if from.is_some_and(|from| old.contains(from)) {
                pieces.push(&group.change);
            } else {
                pieces.extend(group.enter.iter().map(|piece| &piece[..]));
            }
        };
        self.changing.visit(new, &mut arrive);
        if has_moved {
            self.revealed.visit(new, arrive);
        }
        let mut leave = |&Entry { other: to, group, .. }: &Entry<'a>| {
            if !to.is_some_and(|to| new.contains(to)) {
                pieces.push(&group.leave);
            }
        };
        self.leaving.visit(old, &mut leave);
        if has_moved {
            self.concealed.visit(old, leave);
        }
        // Last, so that an entity's enter comes before any effect that names it.
        self.effects.visit(new, |entry| pieces.push(&entry.group.effects));
    }

    /// Everything in a view, if the batch holds a snapshot of it.
    pub(super) fn enters(&self, view: View) -> Vec<Bytes> {
        let mut enters = Vec::new();
        for entries in [&self.changing, &self.revealed] {
            entries.visit(view, |entry| enters.extend_from_slice(&entry.group.enter));
        }
        enters
    }
}
