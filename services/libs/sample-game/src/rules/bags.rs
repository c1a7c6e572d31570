//! Items and coins, and how they change hands within a zone.

use throng_world::{EntityId, Outcome, Receipt};

use super::{Zone, refusals};
use crate::messages::{Bag, Goods, Item, Settled, settled};

pub(super) const MAX_ITEMS: usize = 16;
const STARTING_ITEMS: [&str; 4] = ["Sword", "Shield", "Lantern", "Rope"];
const STARTING_COINS: u64 = 100;

/// A transfer on its way to the database, and what its players are to be told.
pub(super) struct Promise {
    pub receipt: Receipt,
    pub players: Vec<(EntityId, Settled)>,
}

pub(super) fn starting_bag(zone: &mut Zone) -> Bag {
    let items = STARTING_ITEMS
        .map(|name| Item { serial: zone.random_bits().max(1), name: name.to_owned() });
    Bag { items: items.into(), coins: STARTING_COINS, transfers: 0 }
}

/// Takes the goods out of a bag, or refuses if they are not all there.
pub(super) fn take(bag: &mut Bag, goods: &Goods) -> Outcome<Bag> {
    bag.coins = bag.coins.checked_sub(goods.coins).ok_or_else(refusals::not_held)?;
    let take_item = |serial: &u64| {
        Some(bag.items.remove(bag.items.iter().position(|item| item.serial == *serial)?))
    };
    let items =
        goods.items.iter().map(take_item).collect::<Option<_>>().ok_or_else(refusals::not_held)?;
    Ok(Bag { items, coins: goods.coins, transfers: 0 })
}

/// What [`take`] would take, without taking it.
pub(super) fn find(bag: &Bag, goods: &Goods) -> Outcome<Bag> {
    take(&mut bag.clone(), goods)
}

/// Swaps goods between two entities, whole or not at all, and writes it in the audit log.
pub(super) fn exchange(
    zone: &mut Zone,
    kind: settled::Kind,
    sides: [(EntityId, &Goods); 2],
) -> Outcome<Promise> {
    let [(first, first_gives), (second, second_gives)] = sides;
    let mut moved = Vec::new();
    let receipt = zone.transfer(first, second, |first, second| {
        let (first, second) = (first.bag_mut(), second.bag_mut());
        moved = vec![take(first, first_gives)?, take(second, second_gives)?];
        put(second, &moved[0])?;
        put(first, &moved[1])
    })?;
    let reference = zone.random_bits();
    let occasion = match kind {
        settled::Kind::Trade => "trade",
        settled::Kind::Drop => "drop",
        _ => "loot",
    };
    for ((giver, taker), goods) in [(first, second), (second, first)].into_iter().zip(&moved) {
        if !is_empty(goods) {
            zone.audit(
                Some(giver),
                Some(taker),
                &format!("{occasion} {reference:016x}: {}", describe(goods)),
            )?;
        }
    }
    let mut players = Vec::new();
    for entity in [first, second].into_iter().filter(|entity| zone.player_name(*entity).is_some()) {
        players.push((
            entity,
            Settled {
                kind: kind.into(),
                durable: false,
                reference,
                transfers: zone.data(entity)?.bag().transfers,
                parcel: None,
            },
        ));
    }
    Ok(Promise { receipt, players })
}

pub(super) fn describe(goods: &Bag) -> String {
    let items = goods.items.iter().map(|item| format!("{} {:016x}", item.name, item.serial));
    items
        .chain((goods.coins > 0).then(|| format!("{} coins", goods.coins)))
        .collect::<Vec<_>>()
        .join(", ")
}

pub(super) fn is_empty(goods: &Bag) -> bool {
    goods.items.is_empty() && goods.coins == 0
}

/// After a refusal, the bag is not to be kept.
pub(super) fn put(bag: &mut Bag, goods: &Bag) -> Outcome {
    put_within(bag, goods, MAX_ITEMS)
}

pub(super) fn put_within(bag: &mut Bag, goods: &Bag, max_items: usize) -> Outcome {
    bag.items.extend(goods.items.iter().cloned());
    bag.coins = bag.coins.checked_add(goods.coins).ok_or_else(|| refusals::bag_full(max_items))?;
    bag.transfers = bag.transfers.saturating_add(1);
    if bag.items.len() > max_items { Err(refusals::bag_full(max_items)) } else { Ok(()) }
}
