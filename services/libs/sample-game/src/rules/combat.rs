//! Health, buffs, death and revival.

use std::time::Duration;

use throng_world::{Effect, EntityId, Mobility, Outcome, Save};

use super::{
    Zone, camping, carriers, corpses,
    data::{self, Role},
    marks,
    players::tell,
    refusals, timer,
};
use crate::messages::{Buff, Died, EffectKind, buff, notice::Kind};

const RUN_SPEED: f32 = 7.0;
const MOUNTED_SPEED: f32 = 14.0;
const SLOWED_SPEED: f32 = 5.0;
const DEAD_POSE: u32 = 1;
const RESPAWN_AFTER: Duration = Duration::from_secs(60);
/// The wounded regain a tenth of their health this often, once nothing hurts them.
const RECOVER_EVERY: Duration = Duration::from_secs(5);

pub(super) fn strike(zone: &mut Zone, source: EntityId, target: EntityId, amount: u32) -> Outcome {
    camping::note_fight(zone, source)?;
    camping::note_fight(zone, target)?;
    let dealt = damage(zone, target, amount)?;
    zone.effect(Effect::new(EffectKind::Strike as u32).source(source).targets([(target, dealt)]))
}

/// Returns the health that the target lost.
pub(super) fn damage(zone: &mut Zone, target: EntityId, amount: u32) -> Outcome<i32> {
    let saved = &mut zone.edit(target, Save::Later)?.saved;
    let dealt = amount.min(saved.health);
    saved.health -= dealt;
    if saved.health == 0 && dealt > 0 {
        die(zone, target)?;
    } else if dealt > 0 {
        zone.after(RECOVER_EVERY, target, timer::RECOVERY)?;
        data::publish_condition(zone, target)?;
    }
    Ok(dealt as i32)
}

pub(super) fn add_buffs(
    zone: &mut Zone,
    target: EntityId,
    kinds: &[buff::Kind],
    lasting: Duration,
) -> Outcome {
    let until_unix_ms = zone.unix_ms() + lasting.as_millis() as u64;
    let buffs = &mut zone.edit(target, Save::Soon)?.saved.buffs;
    buffs.retain(|buff| !kinds.contains(&buff.kind()));
    buffs.extend(kinds.iter().map(|kind| Buff { kind: (*kind).into(), until_unix_ms }));
    review(zone, target)
}

/// Drops the buffs that have run out, and makes a player's speed fit its condition.
pub(super) fn review(zone: &mut Zone, player: EntityId) -> Outcome {
    let now_ms = zone.unix_ms();
    if zone.data(player)?.saved.buffs.iter().any(|buff| buff.until_unix_ms <= now_ms) {
        zone.edit(player, Save::Later)?.saved.buffs.retain(|buff| buff.until_unix_ms > now_ms);
    }
    let data = zone.data(player)?;
    let (health, wounded) = (data.saved.health, data.saved.health < data.max_health());
    let slowed = data.saved.buffs.iter().any(|buff| buff.kind() == buff::Kind::Slowed);
    let speed = if slowed {
        SLOWED_SPEED
    } else if data.mounted {
        MOUNTED_SPEED
    } else {
        RUN_SPEED
    };
    let mobility = if data.levitating { Mobility::flying(speed) } else { Mobility::walking(speed) };
    let shown = data.saved.buffs.iter().filter(|buff| !marks::is_mark(buff));
    if let Some(next_ms) = shown.map(|buff| buff.until_unix_ms).min() {
        zone.after(Duration::from_millis(next_ms - now_ms), player, timer::BUFFS)?;
    }
    if health == 0 {
        zone.set_mobility(player, Mobility::ROOTED)?;
    } else {
        zone.set_mobility(player, mobility)?;
        if wounded {
            zone.after(RECOVER_EVERY, player, timer::RECOVERY)?;
        }
    }
    data::publish_condition(zone, player)
}

pub(super) fn recover(zone: &mut Zone, entity: EntityId) -> Outcome {
    let data = zone.edit(entity, Save::Later)?;
    let most = data.max_health();
    if data.saved.health > 0 {
        data.saved.health = most.min(data.saved.health.saturating_add(most / 10));
        if data.saved.health < most {
            zone.after(RECOVER_EVERY, entity, timer::RECOVERY)?;
        }
    }
    data::publish_condition(zone, entity)
}

pub(super) fn revive(zone: &mut Zone, player: EntityId, at_entrance: bool) -> Outcome {
    if zone.data(player)?.saved.health > 0 {
        return Err(refusals::alive());
    }
    let data = zone.edit(player, Save::Soon)?;
    data.saved.health = data.max_health();
    data.saved.buffs.retain(marks::is_mark);
    if at_entrance {
        zone.teleport(player, zone.entrance())?;
    } else {
        carriers::put_at(zone, player, player, 0)?;
    }
    zone.effect(Effect::new(EffectKind::Revival as u32).source(player))?;
    review(zone, player)
}

/// The dead lie, and only they.
pub(super) fn allows_pose(zone: &Zone, player: EntityId, pose: u32) -> bool {
    zone.data(player).is_ok_and(|data| (pose == DEAD_POSE) == (data.saved.health == 0))
}

fn die(zone: &mut Zone, entity: EntityId) -> Outcome {
    if zone.data(entity)?.role != Role::Player {
        return zone.respawn(entity, RESPAWN_AFTER);
    }
    carriers::put_at(zone, entity, entity, DEAD_POSE)?;
    review(zone, entity)?;
    zone.effect(Effect::new(EffectKind::Death as u32).source(entity))?;
    let corpse = corpses::leave(zone, entity)?;
    tell(zone, entity, Kind::Died(Died { corpse: corpse.0 }));
    data::publish(zone, entity)
}
