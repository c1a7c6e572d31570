//! The NPCs: townsfolk who wander, guards who patrol, wolves that attack, and hounds that only chase.

use std::time::Duration;

use glam::Vec3;
use throng_world::{Chase, EntityId, NewEntity, Outcome, Routine, Save, Spawn};

use super::{
    Data, Zone, combat,
    data::{self, Role},
    players::tell,
    refusals, timer,
};
use crate::messages::{EntityKind, notice};

const WOLF_SENSES_METRES: f32 = 15.0;
const WOLF_LEASH_METRES: f32 = 60.0;
const BITE_REACH_METRES: f32 = 3.0;
const BITE_DAMAGE: u32 = 8;
const BITE_EVERY: Duration = Duration::from_millis(1500);
/// A hound that has caught nobody in this time picks another player.
const HUNT_FOR: Duration = Duration::from_secs(30);

pub(super) fn spawn(
    zone: &mut Zone,
    kind: EntityKind,
    position: Vec3,
    name: &str,
    role: Role,
) -> Outcome<EntityId> {
    let npc = zone.spawn(NewEntity::creature(kind as u32, position), Data::living(name, role))?;
    data::publish(zone, npc)?;
    Ok(npc)
}

pub(super) fn spawn_townsfolk(zone: &mut Zone, at: &Spawn) -> Outcome {
    let npc = spawn(
        zone,
        EntityKind::Townsfolk,
        at.position,
        at.text("name").unwrap_or("Townsfolk"),
        Role::Bystander,
    )?;
    zone.set_routine(npc, Routine::wander(15.0, 1.4))
}

pub(super) fn spawn_guard(zone: &mut Zone, at: &Spawn) -> Outcome {
    let route = at.points("route").ok_or_else(|| {
        refusals::bad_spawn("a guard needs the property route = [[x, y, z], ...]")
    })?;
    let npc = spawn(
        zone,
        EntityKind::Guard,
        at.position,
        at.text("name").unwrap_or("Guard"),
        Role::Bystander,
    )?;
    let speed = 1.6 + zone.random();
    zone.set_routine(npc, Routine::patrol(route, speed))
}

pub(super) fn spawn_wolf(zone: &mut Zone, at: &Spawn) -> Outcome {
    let wolf =
        spawn(zone, EntityKind::Wolf, at.position, at.text("name").unwrap_or("Wolf"), Role::Wolf)?;
    zone.set_routine(wolf, Routine::wander(20.0, 2.0))?;
    zone.watch(wolf, WOLF_SENSES_METRES)
}

pub(super) fn spawn_hound(zone: &mut Zone, position: Vec3) -> Outcome<EntityId> {
    let hound = spawn(zone, EntityKind::Hound, position, "Hound", Role::Hound)?;
    let delay = Duration::from_secs(2).mul_f32(zone.random());
    zone.after(delay, hound, timer::HUNT).map(|()| hound)
}

/// Sets a wolf that is not busy on a living player. Anything else stays calm.
pub(super) fn provoke(zone: &mut Zone, npc: EntityId, player: EntityId) -> Outcome {
    if zone.data(npc)?.role != Role::Wolf || zone.target(npc).is_some() {
        return Ok(());
    }
    if is_alive(zone, player) {
        zone.chase(npc, player, Chase::at_speed(6.0).leash(WOLF_LEASH_METRES))?;
    }
    zone.after(BITE_EVERY, npc, timer::BITE)
}

pub(super) fn is_alive(zone: &Zone, player: EntityId) -> bool {
    zone.data(player).is_ok_and(|data| data.saved.health > 0)
}

/// The nearest who lives. While only the dead are near, the wolf waits for one to get up.
fn pick_prey(zone: &mut Zone, wolf: EntityId) -> Outcome {
    zone.stop_chasing(wolf);
    let near = zone.watched(wolf);
    let next = near.iter().find(|player| is_alive(zone, **player)).or(near.first());
    next.map_or(Ok(()), |player| provoke(zone, wolf, *player))
}

pub(super) fn bite(zone: &mut Zone, wolf: EntityId) -> Outcome {
    let Some(prey) = zone.target(wolf).filter(|prey| is_alive(zone, *prey)) else {
        return pick_prey(zone, wolf);
    };
    zone.after(BITE_EVERY, wolf, timer::BITE)?;
    if zone.position(wolf)?.distance(zone.position(prey)?) > BITE_REACH_METRES
        || !zone.has_line_of_sight(wolf, prey)
    {
        return Ok(());
    }
    combat::strike(zone, wolf, prey, BITE_DAMAGE)
}

/// Sends a hound after any player in the zone who is not hidden.
pub(super) fn hunt(zone: &mut Zone, hound: EntityId) -> Outcome {
    zone.after(HUNT_FOR, hound, timer::HUNT)?;
    let chance = zone.random();
    let visible = || zone.players().filter(|player| !zone.is_hidden(*player));
    let Some(player) = visible().nth((chance * visible().count() as f32) as usize) else {
        return Ok(());
    };
    zone.chase(hound, player, Chase::at_speed(7.0))
}

pub(super) fn caught(zone: &mut Zone, npc: EntityId, target: EntityId) -> Outcome {
    if zone.data(npc)?.role != Role::Hound {
        return Ok(());
    }
    tell(zone, target, notice::Kind::Caught(npc.0));
    hunt(zone, npc)
}

/// A wolf that gives up is healed, so that it cannot be worn down from beyond its leash.
pub(super) fn gave_up(zone: &mut Zone, npc: EntityId, target: EntityId) -> Outcome {
    // It looks for other prey only if its own has gone or hidden. Otherwise it goes home.
    if zone.sees(npc, target) {
        zone.cancel_timer(npc, timer::BITE);
    }
    let data = zone.edit(npc, Save::Later)?;
    data.saved.health = data.max_health();
    match data.role {
        Role::Hound => zone.after(Duration::from_secs(1), npc, timer::HUNT),
        Role::Pet => zone.despawn(npc),
        _ => data::publish_condition(zone, npc),
    }
}
