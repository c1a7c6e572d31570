//! The shared lane: finds what changed in a tick, and encodes it once per group of entities that
//! share an old and a new cell, however many viewers and gateways take it. Riders have groups of their
//! own, one for each way in which viewers are told of them.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use prost::Message;
use rustc_hash::FxHashMap;
use throng_proto::{
    Audience, Cell, CommonSight, Format, View, encode_trajectories,
    splice::Field,
    v1::{Block, Group, Trajectory},
};

use super::{
    Body, Index, Space,
    effects::SortedEffects,
    pieces::{piece, pieces},
    viewers::{LinkViewers, mark_dirty},
};
use crate::ids::LinkId;

/// A body whose shared cell, trajectory or slots differ from the last tick's.
pub(super) struct Change {
    cells: (Option<Cell>, Option<Cell>),
    index: Index,
    teleported: bool,
    is_rider: bool,
}

/// Between them, these take in every viewer once.
fn audiences(of_riders: bool) -> &'static [Audience] {
    if of_riders {
        &[Audience::WITH_CARRIERS, Audience::WITHOUT_CARRIERS]
    } else {
        &[Audience::ALL]
    }
}

fn empty_group((from, to): (Option<Cell>, Option<Cell>), audience: Audience) -> Group {
    let (from, to) = (from.map(Into::into), to.map(Into::into));
    Group { from, to, needs: audience.needs.0, lacks: audience.lacks.0, ..Group::default() }
}

impl Space {
    /// Brings every active body to the end of the tick.
    pub(super) fn settle(&mut self) -> Vec<Change> {
        let (tick, now_ms, gravity) = (self.tick, self.now_ms(), self.constants.gravity);
        let tick_seconds = self.constants.tick_ms as f32 * 0.001;
        let mut changes = Vec::with_capacity(self.active.len() / 8);
        self.active.retain(|&index| {
            if self.calm_until[index] > tick {
                return true;
            }
            let body = &mut self.bodies[index];
            if body.gone {
                mark_dirty(&mut self.links, body);
                if body.shared.is_some() {
                    changes.push(Change {
                        cells: (body.shared, None),
                        index,
                        teleported: false,
                        is_rider: false,
                    });
                }
                self.free.push(index);
                return false;
            }
            let truth = body.motion_at(now_ms, gravity);
            let age = (tick - body.trajectory.start_tick) as f32 * tick_seconds;
            let unpublished = body.trajectory.start_tick == 0;
            // Predictions land by themselves, but a landing is still published, so that no client
            // has to trust an arc's floor for longer than the arc.
            let landed = body.published.floor.is_some() && truth.floor.is_none();
            let mut predicted = body.published.after(age, gravity);
            let strays = predicted.strays_from(&truth) || body.deck_strays(&predicted, &truth);
            if unpublished || body.teleported || landed || strays {
                body.publish(&truth, tick);
                predicted = body.published;
            }
            let is_rider = body.ride.is_some();
            if is_rider {
                body.settle_ride(tick, self.constants.tick_ms, gravity);
            } else {
                self.grid.follow(&mut self.bodies, index, truth.position);
            }

            let body = &mut self.bodies[index];
            let cells = (body.shared, (!body.hidden).then_some(body.cell));
            let teleported = std::mem::take(&mut body.teleported);
            if cells.0 != cells.1 {
                (body.shared, body.shared_tick) = (cells.1, tick);
                changes.push(Change { cells, index, teleported, is_rider });
            } else if !body.hidden && body.changed_at(tick) {
                changes.push(Change { cells, index, teleported, is_rider });
            }
            if body.hidden || cells.0 != cells.1 {
                mark_dirty(&mut self.links, body);
            }
            let calm_seconds = Body::calm_seconds(&predicted, &truth)
                .min(self.grid.seconds_in_cell(body.cell, &truth));
            let calm_ticks =
                if body.is_carrier() { 0 } else { (calm_seconds / tick_seconds) as u32 };
            self.calm_until[index] = tick.saturating_add(calm_ticks);
            body.active = !truth.is_still();
            body.active
        });
        changes
    }

    /// The groups for each link, in the order of `links`.
    pub(super) fn encode_groups(
        &self,
        mut changes: Vec<Change>,
        effects: &SortedEffects,
        links: &BTreeMap<LinkId, LinkViewers>,
    ) -> Vec<Vec<Group>> {
        let mut groups = vec![Vec::new(); links.len()];
        let mut offer = |cells: (Option<Cell>, Option<Cell>),
                         audience: Audience,
                         fill: &mut dyn FnMut(&mut Group)| {
            let mut encoded: Option<Group> = None;
            for (link, groups) in links.values().zip(&mut groups) {
                let watches =
                    |cell: Option<Cell>| cell.is_some_and(|cell| link.watches(self.view(cell)));
                let is_in_view = watches(cells.1) || (cells.0 != cells.1 && watches(cells.0));
                if is_in_view && link.has_viewer_in(audience) {
                    let encode = || {
                        let mut group = empty_group(cells, audience);
                        fill(&mut group);
                        group
                    };
                    groups.push(encoded.get_or_insert_with(encode).clone());
                }
            }
        };
        self.merge_what_all_see(&mut changes, links);
        changes.sort_unstable_by_key(|change| (change.cells, change.is_rider));
        let mut scratch = Default::default();
        for changes in changes.chunk_by(|a, b| (a.cells, a.is_rider) == (b.cells, b.is_rider)) {
            let (from, to) = changes[0].cells;
            if from != to
                || changes.iter().any(|change| self.bodies[change.index].changed_at(self.tick))
            {
                for &audience in audiences(changes[0].is_rider) {
                    offer((from, to), audience, &mut |group| {
                        self.encode_changes(changes, group, &mut scratch)
                    });
                }
            }
        }
        for (cell, block) in &effects.shared {
            let mut fill = |group: &mut Group| group.effects = piece(Field::TICK_SHARED, block);
            offer((Some(*cell), Some(*cell)), Audience::ALL, &mut fill);
        }
        self.add_edges_of_view(links, &mut groups);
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
        group: &mut Group,
        (block, rows): &mut (Vec<u8>, Vec<(u32, Trajectory)>),
    ) {
        let bodies = || changes.iter().map(|change| &self.bodies[change.index]);
        let (from, to) = changes[0].cells;
        let format = group.audience().needs;
        if from != to && to.is_some() {
            group.enter = enters(bodies(), format);
        }
        if from != to && from.is_some() {
            group.leave = leaves(bodies());
        }
        if from.is_some() && to.is_some() {
            let mut restated = Block::default();
            rows.clear();
            for (body, Change { teleported, .. }) in bodies().zip(changes) {
                let trajectory =
                    Some(*body.trajectory_in(format)).filter(|new| new.start_tick == self.tick);
                let whole = trajectory.filter(|new| *teleported || new.heading_hundredths != 0);
                if whole.is_some() || body.slots_tick == self.tick {
                    restated.changes.push(body.changes_after(self.tick - 1, whole));
                }
                if let (Some(row), None) = (trajectory, whole) {
                    rows.push((body.id.0, row));
                }
            }
            block.clear();
            encode_trajectories(rows, block);
            restated.encode_raw(block);
            if !block.is_empty() {
                group.change = Field::TICK_SHARED.wrap(block).into();
            }
        }
    }

    /// Adds the bodies that stayed in their cells while some viewer's sight of those cells changed.
    fn add_edges_of_view(&self, links: &BTreeMap<LinkId, LinkViewers>, groups: &mut [Vec<Group>]) {
        let stayers = |cell: Cell, are_riders: bool| {
            (self.grid.bodies_in(cell).map(|index| &self.bodies[index])).filter(move |body| {
                body.shared.is_some()
                    && body.shared_tick != self.tick
                    && body.ride.is_some() == are_riders
            })
        };
        let mut encoded_enters = FxHashMap::<(Cell, Audience), Vec<Bytes>>::default();
        let mut encoded_leaves = FxHashMap::<(Cell, bool), Bytes>::default();
        let laden = self.riders.values().filter_map(|riders| riders.first());
        let cells_with_riders: BTreeSet<Cell> =
            laden.map(|&rider| self.bodies[rider].cell).collect();
        for (link, groups) in links.values().zip(groups) {
            for (cell, (gained, lost)) in self.edges_of_view(link) {
                let sorts: &[bool] =
                    if cells_with_riders.contains(&cell) { &[false, true] } else { &[false] };
                for &are_riders in sorts {
                    for &audience in audiences(are_riders)
                        .iter()
                        .filter(|audience| link.has_viewer_in(**audience))
                    {
                        let mut group = empty_group((Some(cell), Some(cell)), audience);
                        if gained {
                            let encode = || enters(stayers(cell, are_riders), audience.needs);
                            group.enter = encoded_enters
                                .entry((cell, audience))
                                .or_insert_with(encode)
                                .clone();
                        }
                        if lost {
                            let encode = || leaves(stayers(cell, are_riders));
                            group.leave = encoded_leaves
                                .entry((cell, are_riders))
                                .or_insert_with(encode)
                                .clone();
                        }
                        groups.push(group);
                    }
                }
            }
        }
    }

    /// Whether each cell was gained by some view, and whether it was lost by some view.
    fn edges_of_view(&self, link: &LinkViewers) -> BTreeMap<Cell, (bool, bool)> {
        let mut edges = BTreeMap::<Cell, (bool, bool)>::new();
        for (old, new) in link.shifts() {
            let (old, new) = (old.map(|cell| self.view(cell)), self.view(*new));
            for cell in self.grid.occupied_in(new) {
                if !old.is_some_and(|old| old.contains(cell)) {
                    edges.entry(cell).or_default().0 = true;
                }
            }
            for cell in old.into_iter().flat_map(|old| self.grid.occupied_in(old)) {
                if !new.contains(cell) {
                    edges.entry(cell).or_default().1 = true;
                }
            }
        }
        edges
    }
}

fn enters<'a>(bodies: impl Iterator<Item = &'a Body>, format: Format) -> Vec<Bytes> {
    pieces(Field::TICK_SHARED, bodies.map(|body| body.enter(format)))
}

fn leaves<'a>(bodies: impl Iterator<Item = &'a Body>) -> Bytes {
    piece(
        Field::TICK_SHARED,
        &Block { leaves: bodies.map(|body| body.id.0).collect(), ..Block::default() },
    )
}
