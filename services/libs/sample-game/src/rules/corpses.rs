//! Corpses: they take the gear of the dead, can be looted by anyone, outlast a restart, and rot. What a
//! player drops lies in a bundle, which is a corpse in all but its looks.

use std::time::Duration;

use glam::Vec3;
use throng_world::{EntityId, NewEntity, Outcome, Save};

use super::{
    Data, Zone,
    bags::{self, Promise},
    carriers,
    data::{self, Role},
    players::require_reach,
    refusals, timer,
};
use crate::messages::{EntityKind, Goods, Loot, Saved, settled};

const REACH_METRES: f32 = 10.0;
const BUNDLE_GATHERS_METRES: f32 = 2.0;
const FULL_LASTS_MS: u64 = 24 * 3600 * 1000;
const EMPTY_LASTS_MS: u64 = 30_000;
/// Short, since a player can drop and loot one item many times a second.
const EMPTY_BUNDLE_LASTS_MS: u64 = 500;

pub(super) fn spawn(zone: &mut Zone, position: Vec3, saved: Saved) -> Outcome<EntityId> {
    let data = Data::loaded(Saved { decays_unix_ms: zone.unix_ms() + FULL_LASTS_MS, ..saved });
    zone.spawn(NewEntity::inert(EntityKind::Corpse as u32, position).persistent(), data)
}

/// On the player's carrier, if it is aboard one.
fn spawn_at_feet(zone: &mut Zone, player: EntityId, saved: Saved) -> Outcome<EntityId> {
    let remains = spawn(zone, zone.resting_place(player).unwrap_or_default().position, saved)?;
    if zone.aboard(player).is_some() {
        carriers::put_at(zone, remains, player, 0)?;
    }
    Ok(remains)
}

/// Leaves a corpse with a dead player's items. Coins stay with the player, and so do the items if
/// too much already waits for the database.
pub(super) fn leave(zone: &mut Zone, player: EntityId) -> Outcome<EntityId> {
    let corpse = spawn_at_feet(zone, player, remains_of(zone, player)?)?;
    let moved = zone.transfer(player, corpse, |player, corpse| {
        corpse.bag_mut().items = std::mem::take(&mut player.bag_mut().items);
        Ok(())
    });
    let gear = zone.data(corpse)?.bag();
    if moved.is_ok() && !gear.items.is_empty() {
        zone.audit(Some(player), Some(corpse), &format!("death: {}", bags::describe(gear)))?;
    }
    zone.offer_again(player);
    refresh(zone, corpse)?;
    Ok(corpse)
}

pub(super) fn loot(zone: &mut Zone, player: EntityId, loot: &Loot) -> Outcome<Promise> {
    let corpse = EntityId(loot.corpse);
    require_reach(zone, player, corpse, REACH_METRES)?;
    zone.data(player)?.require_alive()?;
    let remains = zone.data(corpse)?;
    if remains.role != Role::Corpse {
        return Err(refusals::bad_target("a corpse"));
    }
    let wanted = remains
        .bag()
        .items
        .iter()
        .map(|item| item.serial)
        .filter(|serial| loot.item == 0 || loot.item == *serial);
    // One at least, so that a full bag is refused as such.
    let room = bags::MAX_ITEMS.saturating_sub(zone.data(player)?.bag().items.len()).max(1);
    let goods = Goods { items: wanted.take(room).collect(), coins: 0 };
    if goods.items.is_empty() {
        return Err(refusals::not_held());
    }
    zone.require_saves()?;
    let promise =
        bags::exchange(zone, settled::Kind::Loot, [(corpse, &goods), (player, &Goods::default())])?;
    refresh(zone, corpse)?;
    Ok(promise)
}

/// The item joins the player's last bundle if that lies at its feet.
pub(super) fn drop_item(zone: &mut Zone, player: EntityId, item: u64) -> Outcome<Promise> {
    let goods = Goods { items: vec![item], coins: 0 };
    zone.data(player)?.require_alive()?;
    if zone.is_hidden(player) {
        return Err(refusals::hidden());
    }
    bags::find(zone.data(player)?.bag(), &goods)?;
    zone.require_saves()?;
    let bundle = match bundle_with_room(zone, player) {
        Some(bundle) => bundle,
        None => spawn_at_feet(zone, player, Saved { dropped: true, ..remains_of(zone, player)? })?,
    };
    zone.edit(player, Save::Later)?.bundle = Some(bundle);
    zone.edit(bundle, Save::Later)?.saved.decays_unix_ms = zone.unix_ms() + FULL_LASTS_MS;
    let sides = [(player, &goods), (bundle, &Goods::default())];
    let promise = bags::exchange(zone, settled::Kind::Drop, sides);
    refresh(zone, bundle).and(promise)
}

/// Never an empty one, which is about to rot.
fn bundle_with_room(zone: &Zone, player: EntityId) -> Option<EntityId> {
    let bundle = zone.data(player).ok()?.bundle?;
    require_reach(zone, player, bundle, BUNDLE_GATHERS_METRES).ok()?;
    let items = zone.data(bundle).ok()?.bag().items.len();
    (1..bags::MAX_ITEMS).contains(&items).then_some(bundle)
}

fn remains_of(zone: &Zone, player: EntityId) -> Outcome<Saved> {
    let owner = zone.instance_key().and(zone.record(player)).map_or(0, |record| record.0);
    Ok(Saved { name: zone.data(player)?.saved.name.clone(), owner, ..Saved::default() })
}

/// Shows what a corpse holds now, and hastens its decay if that is nothing.
pub(super) fn refresh(zone: &mut Zone, corpse: EntityId) -> Outcome {
    let is_bundle = zone.data(corpse)?.saved.dropped;
    let soon_ms = zone.unix_ms() + if is_bundle { EMPTY_BUNDLE_LASTS_MS } else { EMPTY_LASTS_MS };
    if zone.data(corpse)?.bag().items.is_empty() {
        let saved = &mut zone.edit(corpse, Save::Later)?.saved;
        saved.decays_unix_ms = saved.decays_unix_ms.min(soon_ms);
    }
    schedule_decay(zone, corpse)?;
    data::publish(zone, corpse)
}

pub(super) fn schedule_decay(zone: &mut Zone, corpse: EntityId) -> Outcome {
    let left_ms = zone.data(corpse)?.saved.decays_unix_ms.saturating_sub(zone.unix_ms());
    zone.after(Duration::from_millis(left_ms), corpse, timer::DECAY)
}

pub(super) fn decay(zone: &mut Zone, corpse: EntityId) -> Outcome {
    let left = zone.data(corpse)?.bag();
    if !left.items.is_empty() {
        zone.audit(Some(corpse), None, &format!("decay: {}", bags::describe(left)))?;
    }
    zone.despawn(corpse)
}
