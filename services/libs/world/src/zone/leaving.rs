//! What rules can do about a player whose body is about to leave the world.

use throng_proto::{
    Code,
    v1::{Refusal, item::Kind},
};

use super::Zone;
use crate::{EntityId, Game, Outcome};

/// Why a player's body is to leave; see [`Game::leaving`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LeaveCause {
    Logout,
    /// The connection has dropped.
    Dropped,
}

#[derive(Clone, Copy)]
pub(crate) struct Leaving {
    pub at_tick: u32,
    /// The client's number for its logout.
    pub request: u32,
    /// Set for a logout whose client would not know of an interruption: when it began.
    pub untold_since_tick: Option<u32>,
    /// Such a logout has been interrupted, so the rules are asked for its time again.
    pub is_outdated: bool,
}

/// # Logouts
impl<G: Game> Zone<G> {
    /// Whether the player's body waits to leave, after a logout or a dropped connection.
    pub fn is_leaving(&self, id: EntityId) -> bool {
        self.players.get(&id).is_some_and(|player| player.leaving.is_some())
    }

    /// Calls a logout off, and tells the player. If it has no connection, or its client lacks the
    /// capability `leaving`, [`Game::leaving`] is asked again instead, for 10 minutes at most. It does
    /// nothing to a player who is staying.
    pub fn cancel_leaving(&mut self, id: EntityId) -> Outcome {
        let player = self.player_mut(id)?;
        if let Some(leaving) =
            player.leaving.as_mut().filter(|leaving| leaving.untold_since_tick.is_some())
        {
            leaving.is_outdated = true;
            return Ok(());
        }
        if let (Some(Leaving { request, .. }), Some(viewer)) =
            (player.leaving.take(), player.viewer)
        {
            let refusal = Code::LOGOUT_INTERRUPTED.because("the character stays in the world");
            self.space.send_item(viewer, Kind::Refusal(Refusal { request, ..refusal }));
            self.space.interrupt_logout(viewer);
        }
        Ok(())
    }
}
