//! The zone's creatures: their first spawn and later ones, and their turns in the tick.

use std::sync::Arc;

use super::{Notice, Phase, Simulation};
use crate::{Game, npcs::NpcEvent, plan::SpawnArea};

impl<G: Game> Simulation<G> {
    pub(super) fn populate(&mut self) {
        self.phase = Phase::Open;
        self.opened_tick = self.zone.space.tick();
        for area in std::mem::take(&mut self.zone.plan.spawns).into_iter().map(Arc::new) {
            // One failure says enough about the rest.
            let _ = (0..area.count).all(|_| self.spawn_from(&area));
        }
        self.rule("started", |game, zone| game.started(zone));
    }

    pub(super) fn wake_creatures(&mut self) {
        self.awake.clear();
        if !self.zone.watches.is_empty() || !self.zone.npcs.is_empty() {
            self.awake.extend(self.zone.space.near_players());
            self.awake.sort_unstable();
            self.zone.npcs.wake(&self.awake, self.zone.space.tick());
        }
    }

    pub(super) fn run_creatures(&mut self) {
        while let Some(area) = self.zone.respawns.pop_due(self.zone.space.tick()) {
            self.spawn_from(&area);
        }
        for (npc, event) in
            self.zone.npcs.think(&mut self.zone.space, &self.zone.scenery, &self.awake)
        {
            match event {
                NpcEvent::Caught(target) => {
                    self.rule("caught", |game, zone| game.caught(zone, npc, target))
                }
                NpcEvent::GaveUp(target) => {
                    self.rule("gave_up", |game, zone| game.gave_up(zone, npc, target))
                }
            }
        }
        for crossing in self.zone.watches.look(&self.zone.space, &self.awake) {
            let (watcher, player) = (crossing.watcher, crossing.player);
            if crossing.entered {
                self.rule("entered", |game, zone| game.entered(zone, watcher, player));
            } else {
                self.rule("exited", |game, zone| game.exited(zone, watcher, player));
            }
        }
    }

    /// Returns whether the game took it.
    fn spawn_from(&mut self, area: &Arc<SpawnArea>) -> bool {
        let mut spawn = area.spawn.clone();
        if area.radius > 0.0 {
            spawn.position = self.zone.random_point(spawn.position, area.radius);
        }
        self.zone.respawns.spawning = Some(area.clone());
        let outcome = self.with_zone(|game, zone| game.populate(zone, &spawn));
        self.zone.respawns.spawning = None;
        let succeeded = outcome.is_ok();
        self.output
            .notices
            .extend(outcome.err().map(|refusal| Notice::SpawnFailed { line: area.line, refusal }));
        succeeded
    }
}
