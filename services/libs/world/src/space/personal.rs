//! The personal lane: what one viewer sees that the shared lane does not bring it. That is hidden
//! entities that it may see, tracked or zone-wide ones that are out of range, and the carriers of those.

use bytes::Bytes;
use throng_proto::{Cell, Format, splice::Field, v1::Block};

use super::{Body, Space, body::Sight, effects::SortedEffects, pieces::Pieces};
use crate::EntityId;

pub(super) struct Lane {
    /// Sorted, each with the tick up to which the viewer has its changes.
    members: Vec<(EntityId, u32)>,
    /// Distant members are updated at the ticks that leave this remainder, so that viewers take turns.
    pub turn: u32,
}

/// Whether a viewer's lane has more to follow than the zone-wide entities, and so needs every tick.
pub(super) fn has_own_sight(viewer_body: Option<&Body>) -> bool {
    let has_relations =
        |sight: &Sight| !sight.revealed.is_empty() || sight.always().next().is_some();
    viewer_body.is_some_and(|viewer_body| {
        viewer_body.hidden || viewer_body.sight.as_deref().is_some_and(has_relations)
    })
}

impl Lane {
    pub(super) fn new(turn: u32) -> Self {
        Self { members: Vec::new(), turn }
    }

    /// Brings the lane up to this tick, and returns what the viewer must be told.
    #[inline]
    pub(super) fn update(
        &mut self,
        space: &Space,
        viewer_body: Option<&Body>,
        cell: Cell,
        format: Format,
        effects: &SortedEffects,
        pieces: &mut Pieces,
    ) -> Vec<Bytes> {
        if self.members.is_empty()
            && !has_own_sight(viewer_body)
            && space.zone_wide.entities.is_empty()
        {
            return Vec::new();
        }
        self.replace_members(
            space,
            &space.lane_members(viewer_body, cell),
            cell,
            format,
            effects,
            pieces,
        )
    }

    fn replace_members(
        &mut self,
        space: &Space,
        members: &[&Body],
        cell: Cell,
        format: Format,
        effects: &SortedEffects,
        pieces: &mut Pieces,
    ) -> Vec<Bytes> {
        let (mut block, mut enters) = (Block::default(), Vec::new());
        self.members.retain(|(id, _)| {
            let stays = members.binary_search_by_key(id, |body| body.id).is_ok();
            block.leaves.extend((!stays).then_some(id.0));
            stays
        });
        for (position, body) in members.iter().enumerate() {
            let near = space.view(cell).contains(body.cell);
            match self.members.get_mut(position).filter(|(id, _)| *id == body.id) {
                Some((_, told)) => {
                    // A rider's old trajectory may name a carrier that leaves now.
                    let due = near
                        || !block.leaves.is_empty()
                        || space.tick % space.constants.slow_lane_ticks() == self.turn;
                    let trajectory = body.trajectory_in(format);
                    let moved = trajectory.start_tick > *told;
                    if due && (moved || body.slots_tick > *told) {
                        block.changes.push(body.changes_after(*told, moved.then_some(*trajectory)));
                        *told = space.tick;
                    }
                }
                None => {
                    self.members.insert(position, (body.id, space.tick));
                    enters.push(body.enter(format));
                }
            }
            if near {
                block.effects.extend(effects.hidden.get(&body.id).into_iter().flatten().cloned());
            }
        }
        let mut told = pieces.join(Field::TICK_PERSONAL, enters.into_iter());
        told.extend(
            Some(pieces.of(Field::TICK_PERSONAL, &block)).filter(|piece| !piece.is_empty()),
        );
        told
    }
}

impl Space {
    /// Whether `id` is in `viewer`'s view by either lane: never if hidden from it, always if tracked
    /// or zone-wide, and otherwise by distance.
    pub fn sees(&self, viewer: EntityId, id: EntityId) -> bool {
        let (Some(viewer_body), Some(body)) = (self.body(viewer), self.body(id)) else {
            return false;
        };
        self.in_sight(Some(viewer_body), viewer_body.cell, body)
    }

    pub(super) fn in_sight(&self, viewer_body: Option<&Body>, cell: Cell, body: &Body) -> bool {
        let sight = viewer_body.and_then(|viewer_body| viewer_body.sight.as_deref());
        viewer_body.map_or(!body.hidden, |viewer_body| viewer_body.may_see(body))
            && (self.view(cell).contains(body.cell)
                || self.zone_wide.entities.contains(&body.id)
                || sight.is_some_and(|sight| {
                    sight.tracked.contains(&body.id) || sight.party.contains(&body.id)
                }))
    }

    /// What is in sight and not in the shared lane, sorted by id.
    pub(super) fn lane_members<'a>(
        &'a self,
        viewer_body: Option<&'a Body>,
        cell: Cell,
    ) -> Vec<&'a Body> {
        let sight = viewer_body.and_then(|viewer_body| viewer_body.sight.as_deref());
        let related =
            sight.into_iter().flat_map(|sight| sight.always().chain(sight.revealed.keys()));
        let mut members: Vec<&Body> = (related.chain(&self.zone_wide.entities))
            .filter_map(|id| self.body(*id))
            .chain(viewer_body)
            .filter(|body| body.hidden || !self.view(cell).contains(body.cell))
            .filter(|body| self.in_sight(viewer_body, cell, body))
            .collect();
        let carriers = members.iter().filter_map(|body| self.body(body.ride.as_ref()?.carrier));
        let far_carriers: Vec<&Body> =
            carriers.filter(|carrier| !self.view(cell).contains(carrier.cell)).collect();
        members.extend(far_carriers);
        members.sort_unstable_by_key(|body| body.id);
        members.dedup_by_key(|body| body.id);
        members
    }
}
