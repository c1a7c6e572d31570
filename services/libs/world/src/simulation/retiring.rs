//! The end of a copy. It is one group: whatever the rules do with its entities, and the release of those
//! that they leave. If that is refused, as for a player on the way, the copy loads them again and goes on.

use throng_proto::Motion;

use super::{Phase, Simulation};
use crate::{Game, saves::NextZone};

/// After a failover, a copy waits at least this long for its players to come back.
const AWAIT_FIRST_PLAYER_MS: u64 = 30_000;

impl<G: Game> Simulation<G> {
    pub(super) fn retire_if_due(&mut self) {
        let Some(instancing) = &self.zone.plan.instancing else { return };
        let (tick, constants) = (self.zone.space.tick(), self.zone.world.constants);
        if !self.occupants.is_empty() || self.queue.has_connected() {
            self.occupied_tick = Some(tick);
            return;
        }
        let due_tick = match self.occupied_tick {
            Some(occupied_tick) => {
                occupied_tick.saturating_add(constants.ticks(instancing.retire_after_ms))
            }
            None => constants.ticks(instancing.retire_after_ms.max(AWAIT_FIRST_PLAYER_MS)),
        };
        let is_at_rest =
            self.zone.ledger.is_settled() && self.claims_in_flight == 0 && self.wanted.is_empty();
        let is_due = tick >= due_tick || self.zone.wants_to_retire;
        if !is_due || !is_at_rest || self.zone.is_upgrading || self.zone.require_saves().is_err() {
            return;
        }
        let (exit_zone, exit_place) =
            (instancing.exit_zone.clone(), instancing.exit_position.map(|at| Motion::at(at, 0.0)));
        self.contained_rule("retiring", |game, zone| game.retiring(zone));
        let left: Vec<_> = self.zone.ledger.live_records().collect();
        for entity in left {
            let place = exit_place
                .or_else(|| Some(Motion::at(self.zone.world.zone(&exit_zone)?.entrance, 0.0)));
            self.release(entity, place, NextZone::default());
        }
        self.zone.ledger.retire(&exit_zone);
        self.phase = Phase::Retiring;
    }

    /// For the answer to any commit. While the copy is retiring, that is the only one.
    pub(super) fn note_retirement(&mut self, is_accepted: bool) {
        if self.phase == Phase::Retiring {
            self.phase = if is_accepted { Phase::Closing } else { Phase::Open };
            self.occupied_tick = Some(self.zone.space.tick());
            self.zone.wants_to_retire = false;
        }
    }
}
