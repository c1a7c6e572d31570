//! What players can switch on and off: stealth, a game master's invisibility, a pet, a mount and levitation.

use throng_world::{Chase, EntityId, Outcome, Save};

use super::{Data, Zone, combat, creatures, data::Role};
use crate::messages::EntityKind;

/// The player's pet, and its party as it is at this moment, still see it.
pub(super) fn sneak(zone: &mut Zone, player: EntityId, on: bool) -> Outcome {
    zone.data(player)?.require_alive()?;
    hide(zone, player, on, zone.party_members(player))
}

/// Other game masters still see it.
pub(super) fn vanish(
    zone: &mut Zone,
    vanished: &mut Vec<EntityId>,
    player: EntityId,
    on: bool,
) -> Outcome {
    vanished.retain(|other| *other != player);
    vanished.extend(on.then_some(player));
    hide(zone, player, on, zone.players().filter(|other| zone.is_game_master(*other)).collect())
}

/// For a player who has just arrived.
pub(super) fn reveal_vanished(zone: &mut Zone, vanished: &[EntityId], player: EntityId) -> Outcome {
    let sees_them = zone.is_game_master(player);
    vanished.iter().try_for_each(|hidden| zone.set_revealed(player, *hidden, sees_them))
}

fn hide(zone: &mut Zone, player: EntityId, on: bool, seen_by: Vec<EntityId>) -> Outcome {
    let pet = zone.data(player)?.pet.filter(|pet| zone.data(*pet).is_ok());
    // Shown first, which ends the reveals of any earlier hiding.
    zone.set_hidden(player, false)?;
    zone.set_hidden(player, on)?;
    seen_by.into_iter().chain(pet).try_for_each(|viewer| zone.set_revealed(viewer, player, true))
}

/// A pet follows its owner, who sees it at any distance.
pub(super) fn set_pet(zone: &mut Zone, owner: EntityId, on: bool) -> Outcome {
    if let Some(pet) = zone.data(owner)?.pet {
        zone.despawn(pet).ok();
    }
    if !on {
        return Ok(());
    }
    let pet = creatures::spawn(
        zone,
        EntityKind::Hound,
        zone.ground(zone.position(owner)?)?,
        "Pet",
        Role::Pet,
    )?;
    zone.edit(owner, Save::Later)?.pet = Some(pet);
    zone.set_tracked(owner, pet, true)?;
    zone.set_revealed(pet, owner, true)?;
    zone.chase(pet, owner, Chase::at_speed(7.0).reach(3.0))
}

pub(super) fn change_gait(
    zone: &mut Zone,
    player: EntityId,
    change: impl FnOnce(&mut Data),
) -> Outcome {
    change(zone.edit(player, Save::Later)?);
    combat::review(zone, player)
}
