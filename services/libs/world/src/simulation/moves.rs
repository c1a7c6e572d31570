//! A client's move, as the engine and then the rules judge it.

use throng_proto::{Code, v1};

use super::Simulation;
use crate::{EntityId, Game, ids::ViewerId};

impl<G: Game> Simulation<G> {
    pub(super) fn steer(&mut self, viewer: ViewerId, mut input: v1::Move, request: u32) {
        let Some(player) = self.playing(viewer) else { return };
        if !self.game.allows_pose(&self.zone, player, input.pose) {
            input.pose = self.zone.motion(player).map_or(0, |motion| motion.pose);
        }
        match self.try_move(player, &input) {
            Ok(None) => {}
            Ok(Some(excused)) => self.refuse(viewer, v1::Refusal { request, ..excused }, false, ""),
            Err(refusal) => {
                // Unless the rule that refused has put the player somewhere itself.
                if self
                    .zone
                    .players
                    .get(&player)
                    .is_some_and(|player| player.move_checker.placement == input.placement)
                {
                    self.zone.correct(player);
                }
                self.refuse(viewer, v1::Refusal { request, ..refusal }, true, "");
            }
        }
    }

    /// A client that stands still sends nothing, so no further move would show that it hovers.
    pub(super) fn review_silent_players(&mut self) {
        for player in self.zone.stop_silent_players() {
            self.zone.correct(player);
            if let Some(viewer) = self.zone.players.get(&player).and_then(|player| player.viewer) {
                self.refuse(
                    viewer,
                    Code::MOVE_UNSUPPORTED.because("the player stands in mid-air"),
                    true,
                    "",
                );
            }
        }
    }

    /// Returns why the move would have been refused, if that check only logs.
    fn try_move(
        &mut self,
        player: EntityId,
        input: &v1::Move,
    ) -> Result<Option<v1::Refusal>, v1::Refusal> {
        let Some(checked) = self.zone.check_move(player, input)? else { return Ok(None) };
        let step = self.zone.client_move(player, &checked);
        self.with_zone(|game, zone| {
            game.moving(zone, player, &step).map_err(crate::Refusal::into_wire)?;
            zone.apply_move(player, &checked);
            Ok(checked.excused)
        })
    }
}
