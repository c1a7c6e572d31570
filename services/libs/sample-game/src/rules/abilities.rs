//! What players can switch on and off: stealth, a game master's invisibility, a pet, a mount and levitation.

use std::time::Duration;

use throng_world::{Chase, EntityId, Outcome, PartyAction, Save};

use super::{Data, Zone, combat, creatures, data::Role, marks, players::tell};
use crate::messages::{EntityKind, Gait, buff::Kind, notice};

/// A game master who comes back within this time is still invisible.
const VANISHED_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// The player's pet, and its party as it is at this moment, still see it.
pub(super) fn sneak(zone: &mut Zone, player: EntityId, on: bool) -> Outcome {
    zone.data(player)?.require_alive()?;
    show(zone, player)?;
    if on { hide(zone, player, &zone.party_members(player)) } else { Ok(()) }
}

/// Other game masters still see it.
pub(super) fn vanish(zone: &mut Zone, player: EntityId, on: bool) -> Outcome {
    show(zone, player)?;
    if !on {
        return Ok(());
    }
    // A roster would show the party where it is.
    if zone.party_of(player).is_some() {
        zone.party(player, PartyAction::Leave)?;
    }
    marks::set(zone, player, Kind::Vanished, VANISHED_FOR)?;
    let game_masters: Vec<EntityId> =
        zone.players().filter(|other| zone.is_game_master(*other)).collect();
    hide(zone, player, &game_masters)
}

/// For a player who has just arrived: it stays invisible, and a game master sees the others who are.
pub(super) fn arrive(zone: &mut Zone, player: EntityId) -> Outcome {
    if marks::has(zone, player, Kind::Vanished) {
        vanish(zone, player, zone.is_game_master(player))?;
    }
    if zone.is_game_master(player) { review_sight(zone, player) } else { Ok(()) }
}

/// Only a game master sees those who have vanished.
pub(super) fn review_sight(zone: &mut Zone, viewer: EntityId) -> Outcome {
    let has_vanished = |other: &EntityId| {
        *other != viewer && zone.is_hidden(*other) && marks::has(zone, *other, Kind::Vanished)
    };
    for vanished in zone.players().filter(has_vanished).collect::<Vec<_>>() {
        zone.set_revealed(viewer, vanished, zone.is_game_master(viewer))?;
    }
    Ok(())
}

/// Ends any hiding, and with it all reveals.
pub(super) fn show(zone: &mut Zone, player: EntityId) -> Outcome {
    if marks::has(zone, player, Kind::Vanished) {
        marks::set(zone, player, Kind::Vanished, Duration::ZERO)?;
    }
    [player]
        .into_iter()
        .chain(pet_of(zone, player))
        .try_for_each(|entity| zone.set_hidden(entity, false))
}

fn hide(zone: &mut Zone, player: EntityId, seen_by: &[EntityId]) -> Outcome {
    zone.set_hidden(player, true)?;
    seen_by.iter().try_for_each(|viewer| zone.set_revealed(*viewer, player, true))?;
    pet_of(zone, player).map_or(Ok(()), |pet| hide_pet(zone, player, pet))
}

/// A pet in sight would show where its owner is.
fn hide_pet(zone: &mut Zone, owner: EntityId, pet: EntityId) -> Outcome {
    zone.set_hidden(pet, true)?;
    zone.set_revealed(owner, pet, true)?;
    zone.set_revealed(pet, owner, true)
}

fn pet_of(zone: &Zone, owner: EntityId) -> Option<EntityId> {
    zone.data(owner).ok()?.pet.filter(|pet| zone.data(*pet).is_ok())
}

/// A pet follows its owner, who sees it at any distance.
pub(super) fn set_pet(zone: &mut Zone, owner: EntityId, on: bool) -> Outcome {
    if let Some(pet) = pet_of(zone, owner) {
        zone.despawn(pet)?;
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
    if zone.is_hidden(owner) {
        hide_pet(zone, owner, pet)?;
    }
    zone.chase(pet, owner, Chase::at_speed(7.0).reach(3.0))
}

pub(super) fn change_gait(
    zone: &mut Zone,
    player: EntityId,
    change: impl FnOnce(&mut Data),
) -> Outcome {
    change(zone.edit(player, Save::Later)?);
    combat::review(zone, player)?;
    tell_gait(zone, player)
}

pub(super) fn tell_gait(zone: &mut Zone, player: EntityId) -> Outcome {
    let &Data { mounted, levitating, .. } = zone.data(player)?;
    tell(zone, player, notice::Kind::Gait(Gait { mounted, levitating }));
    Ok(())
}
