//! The shared lane: encodes what changed in a tick once for each format in use and each group of entities
//! that share an old and a new cell, however many viewers and gateways take it. Riders have groups of their own.

use std::collections::BTreeMap;

use prost::Message;
use throng_proto::{
    Audience, Cell, CommonSight, Format, View, encode_packed, encode_trajectories,
    packed::{Row, write_rows},
    splice::Field,
    v1::{Block, Group, Trajectory},
};

use super::{
    Space,
    effects::SortedEffects,
    enters::{enters, leaves},
    pieces::Pieces,
    settling::{Change, Changes},
    viewers::LinkViewers,
};
use crate::ids::LinkId;

/// Room that one group's encoding leaves to the next.
#[derive(Default)]
struct Scratch {
    pieces: Pieces,
    plain_rows: Vec<(u32, Trajectory)>,
    /// Each is an id above a place among the packed rows, so that they sort as numbers.
    packed_rows: Vec<u64>,
}

/// Between them, these take in every viewer once.
pub(super) fn audiences(of_riders: bool, is_packing: bool) -> &'static [Audience] {
    match (of_riders, is_packing) {
        (true, _) => &[Audience::WITH_CARRIERS, Audience::WITHOUT_CARRIERS],
        (false, true) => &[Audience::PACKED, Audience::UNPACKED],
        (false, false) => &[Audience::ALL],
    }
}

pub(super) fn empty_group((from, to): (Option<Cell>, Option<Cell>), audience: Audience) -> Group {
    let (from, to) = (from.map(Into::into), to.map(Into::into));
    Group { from, to, needs: audience.needs.0, lacks: audience.lacks.0, ..Group::default() }
}

impl Space {
    /// The groups for each link, in the order of `links`.
    pub(super) fn encode_groups(
        &self,
        Changes { bodies: mut changes, rows, is_packing }: Changes,
        effects: &SortedEffects,
        links: &BTreeMap<LinkId, LinkViewers>,
    ) -> Vec<Vec<Group>> {
        let mut groups = vec![Vec::new(); links.len()];
        let mut offer = |cells: (Option<Cell>, Option<Cell>),
                         audience: Audience,
                         fill: &mut dyn FnMut(&mut Group)| {
            let is_taken_by = |link: &LinkViewers| {
                let watches =
                    |cell: Option<Cell>| cell.is_some_and(|cell| link.watches(self.view(cell)));
                link.has_viewer_in(audience)
                    && (watches(cells.1) || (cells.0 != cells.1 && watches(cells.0)))
            };
            let mut takers = links.values().zip(&mut groups).filter(|(link, _)| is_taken_by(link));
            let Some((_, first)) = takers.next() else { return };
            let group = first.push_mut(empty_group(cells, audience));
            fill(group);
            takers.for_each(|(_, other)| other.push(group.clone()));
        };
        self.merge_what_all_see(&mut changes, links);
        changes.sort_unstable_by_key(|change| (change.cells, change.is_rider));
        let mut scratch = Scratch::default();
        for changes in changes.chunk_by(|a, b| (a.cells, a.is_rider) == (b.cells, b.is_rider)) {
            let (from, to) = changes[0].cells;
            if from != to
                || changes.iter().any(|change| self.bodies[change.index].changed_at(self.tick))
            {
                for &audience in audiences(changes[0].is_rider, is_packing) {
                    offer((from, to), audience, &mut |group| {
                        self.encode_changes(changes, &rows, group, &mut scratch)
                    });
                }
            }
        }
        for (cell, block) in &effects.shared {
            let mut fill =
                |group: &mut Group| group.effects = scratch.pieces.of(Field::TICK_SHARED, block);
            offer((Some(*cell), Some(*cell)), Audience::ALL, &mut fill);
        }
        self.add_edges_of_view(links, is_packing, &mut scratch.pieces, &mut groups);
        groups
    }

    /// Where every viewer saw the old cell and sees the new, the cells make no difference to anyone.
    /// Such changes become one group, which for a crowd is all there is. A viewer that takes a
    /// snapshot has seen nothing, so that tick goes the long way.
    fn merge_what_all_see(&self, changes: &mut [Change], links: &BTreeMap<LinkId, LinkViewers>) {
        let centres = links.values().flat_map(LinkViewers::centres);
        let Some(common) = CommonSight::of(centres, self.constants.view_cells)
            .filter(|_| !links.values().any(LinkViewers::has_snapshots))
        else {
            return;
        };
        let mut stand_in = None;
        for change in changes {
            if let (Some(from), Some(to)) = change.cells
                && common.contains(from)
                && common.contains(to)
            {
                let cell = Some(*stand_in.get_or_insert(to));
                change.cells = (cell, cell);
            }
        }
    }

    pub(super) fn view(&self, centre: Cell) -> View {
        View { centre, reach: self.constants.view_cells }
    }

    fn encode_changes(
        &self,
        changes: &[Change],
        rows: &[Row],
        group: &mut Group,
        Scratch { pieces, plain_rows, packed_rows }: &mut Scratch,
    ) {
        let bodies = || changes.iter().map(|change| &self.bodies[change.index]);
        let (from, to) = changes[0].cells;
        let format = group.audience().needs;
        if from != to && to.is_some() {
            group.enter = enters(bodies(), format, self.tick, pieces);
        }
        if from != to && from.is_some() {
            group.leave = leaves(bodies(), pieces);
        }
        if from.is_some() && to.is_some() {
            let mut restated = Block::default();
            plain_rows.clear();
            packed_rows.clear();
            for (body, change) in bodies().zip(changes) {
                let mut whole = None;
                match (
                    change.row.filter(|_| format.has(Format::PACKED)),
                    body.trajectory_in(format),
                ) {
                    (Some(row), _) => {
                        packed_rows.push(u64::from(change.id.0) << 32 | u64::from(row))
                    }
                    (None, old) if old.start_tick != self.tick => {}
                    (None, new) if change.teleported || new.heading_hundredths != 0 => {
                        whole = Some(*new)
                    }
                    (None, new) => plain_rows.push((change.id.0, *new)),
                }
                if whole.is_some() || body.slots_tick == self.tick {
                    restated.changes.push(body.changes_after(self.tick - 1, whole));
                }
            }
            packed_rows.sort_unstable();
            group.change = pieces.written(Field::TICK_SHARED, |block| {
                encode_trajectories(plain_rows, block);
                if !packed_rows.is_empty() {
                    let by_id = packed_rows.iter().map(|key| &rows[*key as u32 as usize]);
                    encode_packed(block, |out| write_rows(by_id, self.packer.steps, out));
                }
                restated.encode_raw(block);
            });
        }
    }
}
