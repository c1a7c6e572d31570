//! Logins that wait for a place in a full zone, in the order of their coming. One whose connection drops
//! keeps its place for a while, and holds nobody up meanwhile.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use throng_proto::v1::{Join, QueuePlace};

use crate::{RecordId, ids::ViewerId};

pub(super) const MAX_QUEUE_LENGTH: usize = 10_000;

/// When a login came, and a count that parts those of one tick.
type Ticket = (u64, u64);

pub(super) struct Waiting {
    pub join: Join,
    pub viewer: Option<ViewerId>,
    dropped_tick: u32,
    told_place: u32,
}

#[derive(Default)]
pub(super) struct LoginQueue {
    waiting: BTreeMap<Ticket, Waiting>,
    tickets: FxHashMap<RecordId, Ticket>,
    arrivals: u64,
}

impl LoginQueue {
    /// Whether someone would enter if there were a place.
    pub(super) fn has_connected(&self) -> bool {
        self.waiting.values().any(|waiting| waiting.viewer.is_some())
    }

    pub(super) fn len(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn has_room_for(&self, character: RecordId) -> bool {
        self.waiting.len() < MAX_QUEUE_LENGTH || self.tickets.contains_key(&character)
    }

    pub(super) fn get_mut(&mut self, character: RecordId) -> Option<&mut Waiting> {
        self.waiting.get_mut(self.tickets.get(&character)?)
    }

    /// A character that waits already keeps its place.
    pub(super) fn add(&mut self, viewer: ViewerId, join: Join, unix_ms: u64) -> QueuePlace {
        // The order on the zone's last replica is lost, and the times of the logins come nearest to it.
        let came_unix_ms = if join.was_queued { join.login_unix_ms } else { unix_ms };
        self.arrivals += 1;
        let ticket =
            *self.tickets.entry(RecordId(join.character)).or_insert((came_unix_ms, self.arrivals));
        self.waiting.remove(&ticket);
        let length = self.waiting.len() as u32 + 1;
        let place = length - self.waiting.range(ticket..).count() as u32;
        self.waiting.insert(
            ticket,
            Waiting { join, viewer: Some(viewer), dropped_tick: 0, told_place: place },
        );
        QueuePlace { place, length }
    }

    pub(super) fn remove(&mut self, character: RecordId) -> Option<Waiting> {
        self.waiting.remove(&self.tickets.remove(&character)?)
    }

    pub(super) fn drop_connection(&mut self, character: RecordId, tick: u32) {
        if let Some(waiting) = self.get_mut(character) {
            waiting.viewer = None;
            waiting.dropped_tick = tick;
        }
    }

    /// The first that has a connection.
    pub(super) fn pop(&mut self) -> Option<(ViewerId, Join)> {
        let first = self.waiting.values().find(|waiting| waiting.viewer.is_some())?;
        let Waiting { viewer, join, .. } = self.remove(RecordId(first.join.character))?;
        Some((viewer?, join))
    }

    pub(super) fn forget_dropped_before(&mut self, tick: u32) {
        self.waiting.retain(|_, waiting| {
            let stays = waiting.viewer.is_some() || waiting.dropped_tick >= tick;
            if !stays {
                self.tickets.remove(&RecordId(waiting.join.character));
            }
            stays
        });
    }

    /// The places that have changed since they were last told, or with `all` everyone's.
    pub(super) fn take_places(&mut self, all: bool) -> Vec<(ViewerId, QueuePlace)> {
        let length = self.waiting.len() as u32;
        let mut places = Vec::new();
        for (place, waiting) in (1..).zip(self.waiting.values_mut()) {
            if let Some(viewer) = waiting.viewer.filter(|_| all || waiting.told_place != place) {
                waiting.told_place = place;
                places.push((viewer, QueuePlace { place, length }));
            }
        }
        places
    }
}
