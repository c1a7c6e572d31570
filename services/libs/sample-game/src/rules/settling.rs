//! Transfers on their way to the database. A player is shown a transfer, and the bag that it left, only once
//! it is durable.

use std::collections::HashMap;

use throng_world::{EntityId, Receipt};

use super::{Zone, bags::Promise, data, players::tell};
use crate::messages::{Bag, Settled, notice};

#[derive(Clone, Default)]
pub(super) struct Settling {
    /// Who is to be told what, and its bag just after the transfer.
    unsettled: HashMap<Receipt, Vec<(EntityId, Settled, Bag)>>,
    /// How many of those each player has.
    pending: HashMap<EntityId, u32>,
}

impl Settling {
    /// Call it straight after the transfer.
    pub(super) fn add(&mut self, zone: &Zone, promise: Promise) {
        for (player, settled) in promise.players {
            *self.pending.entry(player).or_default() += 1;
            let bag = zone.data(player).map(|data| data.bag().clone()).unwrap_or_default();
            self.unsettled.entry(promise.receipt).or_default().push((player, settled, bag));
        }
    }

    pub(super) fn settle(&mut self, zone: &mut Zone, receipt: Receipt, durable: bool) {
        for (player, settled, bag) in self.unsettled.remove(&receipt).unwrap_or_default() {
            let pending = self.pending.entry(player).or_default();
            *pending -= 1;
            // The player may have gone, and then there is nothing to show.
            if *pending == 0 {
                self.pending.remove(&player);
                data::publish(zone, player).ok();
                zone.offer_again(player);
            } else if durable {
                data::publish_bag(zone, player, &bag).ok();
            }
            tell(zone, player, notice::Kind::Settled(Settled { durable, ..settled }));
        }
    }
}
