//! Who may come into the zone, and when. Only logins wait or are refused. A player who is in the world
//! already has no other place to be, and is let in even if the zone is full.

use throng_proto::{
    Code, capability,
    v1::{Join, Moved, viewer_update::End},
};

use super::{Phase, Simulation, queue::MAX_QUEUE_LENGTH};
use crate::{Game, RecordId, ids::ViewerId};

/// After a failover, those who were playing get this long to come back before the queue moves.
const QUEUE_HELD_FOR_MS: u64 = 3000;
const TELL_PLACES_EVERY_MS: u64 = 1000;
/// Unchanged places are told this many times less often. It shows the gateway that the zone lives.
const REPEAT_PLACES_EVERY: u32 = 10;

impl<G: Game> Simulation<G> {
    /// How many players may port in now. `None` unless the zone is open.
    pub fn free_places(&self) -> Option<u32> {
        let free = self.zone.plan.max_players.saturating_sub(self.occupants.len());
        self.is_open().then(|| if self.queue.has_connected() { 0 } else { free as u32 })
    }

    pub fn queued_login_count(&self) -> usize {
        self.queue.len()
    }

    pub(super) fn join(&mut self, viewer: ViewerId, join: Join) {
        let character = RecordId(join.character);
        let must_wait = self.must_wait(&join);
        if let Some(end) = self.reason_to_turn_away(&join, must_wait) {
            return self.zone.space.detach(viewer, Some(end));
        }
        self.disconnect(viewer, None);
        let earlier = match self.occupants.get(&character) {
            Some(occupant) => occupant.viewer,
            None => self.queue.get_mut(character).and_then(|waiting| waiting.viewer),
        };
        if let Some(earlier) = earlier {
            self.disconnect(earlier, Some(logged_in_elsewhere()));
        }
        self.viewers.insert(viewer, character);
        if must_wait {
            let place = self.queue.add(viewer, join, self.zone.unix_ms);
            self.zone.space.send_queue_place(viewer, place);
        } else {
            self.queue.remove(character);
            self.occupy(viewer, join);
        }
    }

    /// Gives free places to the queue, and tells those who still wait.
    pub(super) fn advance_queue(&mut self) {
        while !self.is_full()
            && !self.is_queue_held()
            && let Some((viewer, join)) = self.queue.pop()
        {
            self.occupy(viewer, join);
        }
        let tick = self.zone.space.tick();
        let tell_ticks = self.zone.world.constants.ticks(TELL_PLACES_EVERY_MS);
        if tick.is_multiple_of(tell_ticks) {
            self.queue.forget_dropped_before(tick.saturating_sub(self.grace_ticks));
            let repeats = (tick / tell_ticks).is_multiple_of(REPEAT_PLACES_EVERY);
            for (viewer, place) in self.queue.take_places(repeats) {
                self.zone.space.send_queue_place(viewer, place);
            }
        }
    }

    /// Sends those who wait on to the zone's next replica.
    pub(super) fn dismiss_queue(&mut self) {
        while let Some((viewer, _)) = self.queue.pop() {
            self.disconnect(viewer, Some(End::Moved(Moved {})));
        }
    }

    fn is_full(&self) -> bool {
        self.occupants.len() >= self.zone.plan.max_players
    }

    fn is_queue_held(&self) -> bool {
        let held_ticks = self.zone.world.constants.ticks(QUEUE_HELD_FOR_MS);
        self.has_queue_from_before
            && (!self.is_open() || self.zone.space.tick() < self.opened_tick + held_ticks)
    }

    fn must_wait(&mut self, join: &Join) -> bool {
        self.has_queue_from_before |= join.was_queued;
        let is_login = !join.rejoin && !self.occupants.contains_key(&RecordId(join.character));
        is_login
            && (self.is_full()
                || self.queue.has_connected()
                || (join.was_queued && self.is_queue_held()))
    }

    fn reason_to_turn_away(&self, join: &Join, must_wait: bool) -> Option<End> {
        let character = RecordId(join.character);
        let is_overtaken = self.occupants.get(&character).is_some_and(|occupant| {
            occupant.viewer.is_some() && occupant.join.login_unix_ms > join.login_unix_ms
        });
        let full = |more: String| {
            let (zone, limit) = (self.zone.name(), self.zone.plan.max_players);
            Some(End::Goodbye(
                Code::ZONE_FULL.because(format!("{zone} holds {limit} players{more}")),
            ))
        };
        if matches!(self.phase, Phase::Retiring | Phase::Closing) {
            Some(End::Moved(Moved {}))
        } else if join.rejoin && is_overtaken {
            Some(logged_in_elsewhere())
        } else if must_wait && !join.capabilities.iter().any(|name| name == capability::QUEUE) {
            full(String::new())
        } else if must_wait && !self.queue.has_room_for(character) {
            full(format!(", and {MAX_QUEUE_LENGTH} more are waiting"))
        } else {
            None
        }
    }
}

fn logged_in_elsewhere() -> End {
    End::Goodbye(
        Code::LOGGED_IN_ELSEWHERE.because("another connection has entered with this character"),
    )
}
