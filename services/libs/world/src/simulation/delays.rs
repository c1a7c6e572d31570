//! The server's own delays, which must not count against a player's speed.

use super::Simulation;
use crate::{Game, ids::LinkId};

/// A gateway is heard twice a second. Players' allowance covers a gap up to this by itself.
const USUAL_GAP_MS: i64 = 750;

impl<G: Game> Simulation<G> {
    /// The driver has given up this many ticks, so that the zone's clock is behind the clients' by as much.
    pub fn skipped(&mut self, ticks: u32) {
        let skipped_ms = i64::from(ticks) * i64::from(self.zone.world.constants.tick_ms);
        let now_ms = self.zone.space.now_ms();
        for player in self.zone.players.values_mut() {
            player.move_checker.excuse_skipped_time(skipped_ms, now_ms);
        }
    }

    /// To be called before a message's inputs. Gaps count only on a link that sends heartbeats, since
    /// another may just have had nothing to say.
    pub fn link_heard(&mut self, link: LinkId, is_heartbeat: bool) {
        if !is_heartbeat && !self.links_heard_ms.contains_key(&link) {
            return;
        }
        if is_heartbeat {
            self.allow_broadcasts(link);
        }
        let now_ms = self.zone.space.now_ms();
        let gap_ms = now_ms - self.links_heard_ms.insert(link, now_ms).unwrap_or(now_ms);
        if gap_ms > USUAL_GAP_MS {
            let players = self.zone.players.values_mut();
            for player in
                players.filter(|player| player.viewer.is_some_and(|viewer| viewer.link == link))
            {
                player.move_checker.excuse_delay(gap_ms, now_ms);
            }
        }
    }
}
