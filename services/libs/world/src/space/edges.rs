//! The edges of views: bodies that stayed in their cells while some viewer's sight of those cells changed.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use rustc_hash::FxHashMap;
use throng_proto::{Audience, Cell, v1::Group};

use super::{
    Index, Space,
    enters::{enters, leaves},
    grid::Members,
    pieces::Pieces,
    shared::{audiences, empty_group},
    viewers::LinkViewers,
};
use crate::ids::LinkId;

/// A cell that has come into some view, or has left one.
struct Edge<'a> {
    cell: Cell,
    is_gained: bool,
    members: &'a Members,
}

impl Space {
    pub(super) fn add_edges_of_view(
        &self,
        links: &BTreeMap<LinkId, LinkViewers>,
        is_packing: bool,
        pieces: &mut Pieces,
        groups: &mut [Vec<Group>],
    ) {
        let laden = self.riders.values().filter_map(|riders| riders.first());
        let cells_with_riders: BTreeSet<Cell> =
            laden.map(|&rider| self.bodies[rider].cell).collect();
        // For the other links. A snapshot makes these the bulk of a tick.
        let mut encoded_enters = FxHashMap::<(Cell, Audience), Vec<Bytes>>::default();
        for (link, groups) in links.values().zip(groups) {
            for Edge { cell, is_gained, members } in self.edges_of_view(link) {
                let sorts: &[bool] =
                    if cells_with_riders.contains(&cell) { &[false, true] } else { &[false] };
                for &are_riders in sorts {
                    let stayers =
                        members.iter().flatten().map(|index: &Index| &self.bodies[*index]).filter(
                            |body| {
                                body.shared.is_some()
                                    && body.shared_tick != self.tick
                                    && body.ride.is_some() == are_riders
                            },
                        );
                    if !is_gained {
                        // A leave is the same in every format.
                        let leave = leaves(stayers, pieces);
                        groups.push(Group {
                            leave,
                            ..empty_group((Some(cell), Some(cell)), Audience::ALL)
                        });
                        continue;
                    }
                    for &audience in audiences(are_riders, is_packing) {
                        if !link.has_viewer_in(audience) {
                            continue;
                        }
                        let mut encode =
                            || enters(stayers.clone(), audience.needs, self.tick, pieces);
                        let enter = match links.len() {
                            1 => encode(),
                            _ => encoded_enters
                                .entry((cell, audience))
                                .or_insert_with(encode)
                                .clone(),
                        };
                        groups.push(Group {
                            enter,
                            ..empty_group((Some(cell), Some(cell)), audience)
                        });
                    }
                }
            }
        }
    }

    /// Each is listed once.
    fn edges_of_view(&self, link: &LinkViewers) -> Vec<Edge<'_>> {
        let mut edges = Vec::new();
        for (old, new) in link.shifts() {
            let (old, new) = (old.map(|cell| self.view(cell)), self.view(*new));
            self.grid.visit_difference(new, old, |cell, members| {
                edges.push(Edge { cell, is_gained: true, members })
            });
            if let Some(old) = old {
                self.grid.visit_difference(old, Some(new), |cell, members| {
                    edges.push(Edge { cell, is_gained: false, members })
                });
            }
        }
        edges.sort_unstable_by_key(|edge| (edge.cell.packed(), edge.is_gained));
        edges.dedup_by_key(|edge| (edge.cell, edge.is_gained));
        edges
    }
}
