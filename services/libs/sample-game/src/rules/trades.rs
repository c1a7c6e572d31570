//! Trades. Each side makes an offer and confirms the other's by its number, so nobody can swap an
//! offer after it has been confirmed. A trade always has both its sides, and ends for both at once.

use std::collections::HashMap;

use throng_world::{EntityId, Outcome};

use super::{
    Zone,
    bags::{self, Promise},
    data::Role,
    players::{require_reach, tell},
    refusals,
};
use crate::messages::{Confirm, Goods, Offer, Offered, notice::Kind, settled};

const REACH_METRES: f32 = 15.0;

#[derive(Clone)]
struct Side {
    partner: EntityId,
    /// Its number and its goods.
    offer: Option<(u64, Goods)>,
    /// The number of the partner's offer that this side has confirmed.
    confirmed: Option<u64>,
}

#[derive(Clone, Default)]
pub(super) struct Trades {
    sides: HashMap<EntityId, Side>,
    offers: u64,
}

impl Trades {
    pub(super) fn offer(&mut self, zone: &mut Zone, player: EntityId, offer: Offer) -> Outcome {
        let partner = EntityId(offer.partner);
        let continues = self.sides.get(&player).is_some_and(|side| side.partner == partner);
        if offer.continues && !continues {
            return Err(refusals::trade_over());
        }
        require_partners(zone, player, partner)?;
        let goods = Goods { items: offer.items, coins: offer.coins };
        let shown = bags::find(zone.data(player)?.bag(), &goods)?;
        if !continues {
            self.open(zone, player, partner)?;
        }
        self.offers += 1;
        let side = Side { partner, offer: Some((self.offers, goods)), confirmed: None };
        self.sides.insert(player, side);
        let offered = Offered {
            partner: player.0,
            offer: self.offers,
            items: shown.items,
            coins: shown.coins,
            continues,
            name: zone.player_name(player).unwrap_or_default().to_owned(),
        };
        tell(zone, partner, Kind::Offered(offered));
        Ok(())
    }

    /// Carries the trade out if this was the second confirmation.
    pub(super) fn confirm(
        &mut self,
        zone: &mut Zone,
        player: EntityId,
        Confirm { offer, giving }: Confirm,
    ) -> Outcome<Option<Promise>> {
        let mine = self.sides.get(&player).cloned().ok_or_else(refusals::offer_changed)?;
        let theirs = &self.sides[&mine.partner];
        let (Some((my_number, my_goods)), Some((their_number, their_goods))) =
            (&mine.offer, &theirs.offer)
        else {
            return Err(refusals::offer_changed());
        };
        if *their_number != offer || giving.is_some_and(|goods| goods != *my_goods) {
            return Err(refusals::offer_changed());
        }
        require_partners(zone, player, mine.partner)?;
        zone.require_saves()?;
        if theirs.confirmed != Some(*my_number) {
            self.sides.insert(player, Side { confirmed: Some(offer), ..mine });
            return Ok(None);
        }
        let sides = [(player, my_goods), (mine.partner, their_goods)];
        let promise = bags::exchange(zone, settled::Kind::Trade, sides)?;
        self.sides.remove(&player);
        self.sides.remove(&mine.partner);
        Ok(Some(promise))
    }

    pub(super) fn withdraw(&mut self, zone: &mut Zone, player: EntityId) {
        if let Some(side) = self.sides.remove(&player) {
            self.sides.remove(&side.partner);
            tell(zone, side.partner, Kind::Withdrawn(player.0));
        }
    }

    /// Ends the trades of those who went without `departing`, as a character does that is reloaded.
    pub(super) fn withdraw_absent(&mut self, zone: &mut Zone) {
        let absent = self.sides.keys().copied().filter(|player| zone.data(*player).is_err());
        for player in absent.collect::<Vec<_>>() {
            self.withdraw(zone, player);
        }
    }

    fn open(&mut self, zone: &mut Zone, player: EntityId, partner: EntityId) -> Outcome {
        if self.sides.contains_key(&partner) {
            return Err(refusals::partner_busy(zone.player_name(partner).unwrap_or_default()));
        }
        self.withdraw(zone, player);
        self.sides.insert(partner, Side { partner: player, offer: None, confirmed: None });
        Ok(())
    }
}

fn require_partners(zone: &Zone, player: EntityId, partner: EntityId) -> Outcome {
    require_reach(zone, player, partner, REACH_METRES)?;
    if partner == player || zone.data(partner)?.role != Role::Player {
        return Err(refusals::bad_target("another player"));
    }
    if !zone.sees(partner, player) {
        return Err(refusals::hidden());
    }
    zone.data(player)?.require_alive()?;
    zone.data(partner)?.require_alive()
}
