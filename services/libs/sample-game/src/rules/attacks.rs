//! A player's attacks, and the target that they keep in view.

use std::time::Duration;

use throng_world::{EntityId, Outcome, Save};

use super::{
    Zone, abilities, camping, combat, creatures, marks, players::require_reach, refusals, timer,
};
use crate::messages::buff::Kind;

const STRIKE_DAMAGE: u32 = 20;
const STRIKE_REACH_METRES: f32 = 5.0;
/// A client draws its target in the past, so a moving one can be struck as far as it gets in this time.
const LAG_ALLOWED_SECONDS: f32 = 0.5;
const MAX_LAG_METRES: f32 = 7.0;
const STRIKE_EVERY: Duration = Duration::from_millis(800);
/// A target stays in view at any distance for this long after the last blow.
const ENGAGED_FOR: Duration = Duration::from_secs(20);

pub(super) fn attack(zone: &mut Zone, player: EntityId, target: EntityId) -> Outcome {
    let speed = zone.motion(target).map_or(0.0, |motion| motion.velocity.length());
    let lag_metres = (speed * LAG_ALLOWED_SECONDS).ceil().min(MAX_LAG_METRES);
    require_reach(zone, player, target, STRIKE_REACH_METRES + lag_metres)?;
    zone.data(player)?.require_alive()?;
    if target == player || zone.data(target)?.saved.health == 0 {
        return Err(refusals::bad_target("something else that lives"));
    }
    if marks::has(zone, player, Kind::CoolingDown) {
        return Err(refusals::not_ready());
    }
    marks::set(zone, player, Kind::CoolingDown, STRIKE_EVERY)?;
    abilities::show(zone, player)?;
    camping::interrupt(zone, player)?;
    camping::interrupt(zone, target)?;
    engage(zone, player, Some(target))?;
    creatures::provoke(zone, target, player)?;
    combat::strike(zone, player, target, STRIKE_DAMAGE)
}

/// Changes the target that a player keeps in view.
pub(super) fn engage(zone: &mut Zone, player: EntityId, target: Option<EntityId>) -> Outcome {
    if let Some(last) = std::mem::replace(&mut zone.edit(player, Save::Later)?.target, target) {
        zone.set_tracked(player, last, false)?;
    }
    let Some(target) = target else { return Ok(()) };
    zone.set_tracked(player, target, true)?;
    zone.after(ENGAGED_FOR, player, timer::DISENGAGE)
}
