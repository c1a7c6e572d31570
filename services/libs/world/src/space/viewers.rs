//! Viewers, by the gateway link that they come through: their cells, their private items and their ends.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use prost::Message;
use rustc_hash::FxHashMap;
use throng_proto::{
    Audience, Cell, Format, View,
    v1::{Broadcast, Frame, QueuePlace, ViewerUpdate, item, viewer_update::End},
};

use super::{
    Body, Class, Index, Space,
    effects::SortedEffects,
    grid::in_view,
    personal::{Lane, has_own_sight},
    pieces::Pieces,
};
use crate::{
    EntityId,
    ids::{LinkId, ViewerId},
};

#[derive(Default)]
pub(super) struct LinkViewers {
    viewers: FxHashMap<u64, Viewer>,
    /// How many viewers take each format.
    formats: BTreeMap<Format, u32>,
    /// How many viewers are in each cell, or were at the last tick.
    centres: BTreeMap<Cell, u32>,
    /// The same for each block of cells that all see one another.
    blocks: FxHashMap<u64, u32>,
    vacated: Vec<Cell>,
    /// This tick's distinct changes of cell. A snapshot is a change from no cell.
    shifts: BTreeSet<(Option<Cell>, Cell)>,
    /// For sessions that have ended, or wait in the queue.
    unattached: Vec<ViewerUpdate>,
    /// The sessions to visit at this tick: those with news, and those with a sight of their own.
    dirty_sessions: Vec<u64>,
    /// Every session, after its lane's turn.
    turns: BTreeSet<(u32, u64)>,
    /// A gateway of release 0.1 does not.
    takes_broadcasts: bool,
    pub(super) broadcasts: Vec<Broadcast>,
}

struct Viewer {
    /// The entity that it sees from. If that goes, the viewer stays where it last was.
    entity: (EntityId, Index),
    /// As last told to the gateway.
    cell: Option<Cell>,
    format: Format,
    wants_snapshot: bool,
    logout_interrupted: bool,
    lane: Lane,
    private_items: Vec<u8>,
}

impl LinkViewers {
    /// Whether some viewer sees, or saw at the last tick, the centre of `view`.
    pub(super) fn watches(&self, view: View) -> bool {
        self.blocks.contains_key(&block_of(view)) || in_view(&self.centres, view).next().is_some()
    }

    pub(super) fn has_viewer_in(&self, audience: Audience) -> bool {
        self.formats.iter().any(|(format, viewers)| *viewers > 0 && format.is_in(audience))
    }

    /// The cells that viewers are in, or were in at the last tick.
    pub(super) fn centres(&self) -> impl Iterator<Item = Cell> {
        self.centres.keys().copied()
    }

    pub(super) fn has_snapshots(&self) -> bool {
        self.shifts.first().is_some_and(|(old, _)| old.is_none())
    }

    pub(super) fn shifts(&self) -> impl Iterator<Item = &(Option<Cell>, Cell)> {
        self.shifts.iter()
    }

    /// Has this tick visit the viewers whose cell at the last tick passes a test.
    pub(super) fn visit_where(&mut self, test: impl Fn(Cell) -> bool) {
        let chosen = self.viewers.iter().filter(|(_, viewer)| viewer.cell.is_none_or(&test));
        self.dirty_sessions.extend(chosen.map(|(session, _)| session));
    }

    #[cfg(test)]
    pub(super) fn take_visits(&mut self) -> usize {
        std::mem::take(&mut self.dirty_sessions).len()
    }

    pub(super) fn visit_turn(&mut self, turn: u32) {
        let sessions = self.turns.range((turn, 0)..=(turn, u64::MAX));
        self.dirty_sessions.extend(sessions.map(|(_, session)| session));
    }

    /// Moves each viewer to its body's cell, and returns what the gateway must hear of each.
    pub(super) fn update(&mut self, space: &Space, effects: &SortedEffects) -> Vec<ViewerUpdate> {
        let mut updates = std::mem::take(&mut self.unattached);
        let mut pieces = Pieces::default();
        let mut dirty_sessions = std::mem::take(&mut self.dirty_sessions);
        dirty_sessions.sort_unstable();
        dirty_sessions.dedup();
        for session in dirty_sessions {
            let Some(viewer) = self.viewers.get_mut(&session) else { continue };
            let body = &space.bodies[viewer.entity.1];
            let viewer_body = (body.id == viewer.entity.0 && !body.gone).then_some(body);
            let cell = viewer_body.map(|body| body.cell).or(viewer.cell).unwrap_or(body.cell);
            let snapshot = std::mem::take(&mut viewer.wants_snapshot);
            let old = viewer.cell.replace(cell);
            let moved = old != Some(cell);
            if moved {
                *self.centres.entry(cell).or_default() += 1;
                *self.blocks.entry(block_of(space.view(cell))).or_default() += 1;
                self.vacated.extend(old);
            }
            if snapshot {
                self.shifts.insert((None, cell));
                viewer.lane = Lane::new(viewer.lane.turn);
            } else if moved && old.is_some() {
                self.shifts.insert((old, cell));
            }
            let personal =
                viewer.lane.update(space, viewer_body, cell, viewer.format, effects, &mut pieces);
            if has_own_sight(viewer_body) {
                self.dirty_sessions.push(session);
            }
            if moved || snapshot || !personal.is_empty() || !viewer.private_items.is_empty() {
                let (cell, mail) =
                    (moved.then(|| cell.into()), std::mem::take(&mut viewer.private_items).into());
                let logout_interrupted = std::mem::take(&mut viewer.logout_interrupted);
                updates.push(ViewerUpdate {
                    session,
                    cell,
                    format: viewer.format.0,
                    snapshot,
                    personal,
                    mail,
                    logout_interrupted,
                    queue: None,
                    end: None,
                });
            }
        }
        updates
    }

    pub(super) fn forget_old_views(&mut self, reach: u32) {
        let is_last = |count: Option<&mut u32>| {
            let count = count.expect("a vacated cell was counted");
            *count -= 1;
            *count == 0
        };
        self.shifts.clear();
        for centre in self.vacated.drain(..) {
            let block = block_of(View { centre, reach });
            if is_last(self.centres.get_mut(&centre)) {
                self.centres.remove(&centre);
            }
            if is_last(self.blocks.get_mut(&block)) {
                self.blocks.remove(&block);
            }
        }
    }
}

fn block_of(View { centre: Cell { x, y, z }, reach }: View) -> u64 {
    let [x, y, z] = [x, y, z].map(|axis| axis.div_euclid(reach as i32 + 1));
    Cell { x, y, z }.packed()
}

impl Space {
    /// From now on the link gets a batch every tick.
    pub fn open_link(&mut self, link: LinkId) {
        self.links.entry(link).or_default();
    }

    pub fn close_link(&mut self, link: LinkId) {
        self.links.remove(&link);
    }

    /// Makes a viewer see from an entity, which may replace the one it had. It keeps its first format.
    pub fn attach(&mut self, id: ViewerId, entity: EntityId, format: Format) {
        let (Some(link), Some(&index)) = (self.links.get_mut(&id.link), self.indexes.get(&entity))
        else {
            return;
        };
        let entity = (entity, index);
        *link.formats.entry(format).or_default() +=
            u32::from(!link.viewers.contains_key(&id.session));
        let turn = (id.session % u64::from(self.constants.slow_lane_ticks())) as u32;
        link.turns.insert((turn, id.session));
        let new = || Viewer {
            entity,
            cell: None,
            format,
            wants_snapshot: false,
            logout_interrupted: false,
            lane: Lane::new(turn),
            private_items: Vec::new(),
        };
        link.viewers.entry(id.session).or_insert_with(new).entity = entity;
        link.dirty_sessions.push(id.session);
        self.bodies[index].viewer = Some(id);
    }

    /// Removes a viewer. With an `end`, the gateway gets that and the last private items, even if the viewer
    /// was never attached.
    pub fn detach(&mut self, id: ViewerId, end: Option<End>) {
        let Some(link) = self.links.get_mut(&id.link) else { return };
        let viewer = link.viewers.remove(&id.session);
        if let Some(viewer) = &viewer {
            self.bodies[viewer.entity.1].viewer.take_if(|viewer| *viewer == id);
            link.vacated.extend(viewer.cell);
            link.turns.remove(&(viewer.lane.turn, id.session));
            link.formats.entry(viewer.format).and_modify(|viewers| *viewers -= 1);
        }
        if end.is_some() {
            let mail = viewer.map(|viewer| viewer.private_items.into()).unwrap_or_default();
            link.unattached.push(ViewerUpdate {
                session: id.session,
                mail,
                end,
                ..Default::default()
            });
        }
    }

    /// For a viewer that is not attached.
    pub(crate) fn send_queue_place(&mut self, id: ViewerId, place: QueuePlace) {
        if let Some(link) = self.links.get_mut(&id.link) {
            link.unattached.push(ViewerUpdate {
                session: id.session,
                queue: Some(place),
                ..Default::default()
            });
        }
    }

    /// The gateway hears of it with the viewer's next private item.
    pub(crate) fn interrupt_logout(&mut self, id: ViewerId) {
        if let Some(viewer) = self.viewer_mut(id) {
            viewer.logout_interrupted = true;
        }
    }

    pub fn request_snapshot(&mut self, id: ViewerId) {
        if let Some(viewer) = self.viewer_mut(id) {
            viewer.wants_snapshot = true;
        }
    }

    pub fn send_item(&mut self, id: ViewerId, item: item::Kind) {
        if let Some(viewer) = self.viewer_mut(id) {
            Frame::from(item).encode_raw(&mut viewer.private_items);
        }
    }

    /// For a gateway that has shown itself to be later than release 0.1.
    pub fn allow_broadcasts(&mut self, link: LinkId) {
        if let Some(link) = self.links.get_mut(&link) {
            link.takes_broadcasts = true;
        }
    }

    /// Sends an item to some viewers, or with `None` to all. It is encoded once, and crosses each link once.
    pub fn broadcast(&mut self, item: item::Kind, viewers: Option<&[ViewerId]>) {
        let frame = Bytes::from(Frame::from(item).encode_to_vec());
        for (id, link) in &mut self.links {
            let on_link = viewers.into_iter().flatten().filter(|viewer| viewer.link == *id);
            let mut sessions: Vec<u64> = on_link.map(|viewer| viewer.session).collect();
            let everyone = viewers.is_none();
            if link.takes_broadcasts {
                if everyone || !sessions.is_empty() {
                    link.broadcasts.push(Broadcast { frame: frame.clone(), sessions, everyone });
                }
                continue;
            }
            if everyone {
                sessions.extend(link.viewers.keys());
            }
            for session in sessions {
                if let Some(viewer) = link.viewers.get_mut(&session) {
                    viewer.private_items.extend_from_slice(&frame);
                    link.dirty_sessions.push(session);
                }
            }
        }
    }

    /// The viewers within `radius` of an entity who see it.
    pub(crate) fn viewers_near(&self, id: EntityId, radius: f32) -> Vec<ViewerId> {
        let Some(body) = self.body(id) else { return Vec::new() };
        let centre = body.motion_at(self.now_ms(), self.constants.gravity).position;
        self.bodies_within(centre, radius, Class::Player)
            .filter(|near| self.in_sight(Some(near), near.cell, body))
            .filter_map(|near| near.viewer)
            .collect()
    }

    fn viewer_mut(&mut self, id: ViewerId) -> Option<&mut Viewer> {
        let link = self.links.get_mut(&id.link)?;
        link.dirty_sessions.push(id.session);
        link.viewers.get_mut(&id.session)
    }
}

/// Has this tick visit the viewer that sees from a body, if there is one.
pub(super) fn mark_dirty(links: &mut BTreeMap<LinkId, LinkViewers>, body: &Body) {
    if let Some((viewer, link)) =
        body.viewer.and_then(|viewer| Some((viewer, links.get_mut(&viewer.link)?)))
    {
        link.dirty_sessions.push(viewer.session);
    }
}
