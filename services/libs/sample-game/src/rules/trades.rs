//! Trades. Each side makes an offer and confirms the other's by its number, so nobody can swap an
//! offer after it has been confirmed.

use std::collections::HashMap;

use throng_world::{EntityId, Outcome};

use super::{
    Zone,
    bags::{self, Promise},
    data::Role,
    players::{require_reach, tell},
    refusals,
};
use crate::messages::{Goods, Offer, Offered, notice::Kind, settled};

const REACH_METRES: f32 = 15.0;

#[derive(Clone)]
struct Side {
    partner: EntityId,
    goods: Goods,
    number: u64,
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
        let (partner, goods) =
            (EntityId(offer.partner), Goods { items: offer.items, coins: offer.coins });
        require_partners(zone, player, partner)?;
        let shown = bags::take(&mut zone.data(player)?.bag().clone(), &goods)?;
        if self.sides.get(&player).is_some_and(|side| side.partner != partner) {
            self.withdraw(zone, player);
        }
        self.offers += 1;
        self.sides.insert(player, Side { partner, goods, number: self.offers, confirmed: None });
        tell(
            zone,
            partner,
            Kind::Offered(Offered {
                partner: player.0,
                offer: self.offers,
                items: shown.items,
                coins: shown.coins,
            }),
        );
        Ok(())
    }

    /// Carries the trade out if this was the second confirmation.
    pub(super) fn confirm(
        &mut self,
        zone: &mut Zone,
        player: EntityId,
        offer: u64,
    ) -> Outcome<Option<Promise>> {
        let mine = self.sides.get(&player).cloned().ok_or_else(refusals::offer_changed)?;
        let theirs = self
            .sides
            .get(&mine.partner)
            .filter(|side| side.partner == player && side.number == offer);
        let theirs = theirs.cloned().ok_or_else(refusals::offer_changed)?;
        require_partners(zone, player, mine.partner)?;
        zone.require_saves()?;
        if theirs.confirmed != Some(mine.number) {
            self.sides.insert(player, Side { confirmed: Some(offer), ..mine });
            return Ok(None);
        }
        let promise = bags::exchange(
            zone,
            settled::Kind::Trade,
            [(player, &mine.goods), (mine.partner, &theirs.goods)],
        )?;
        self.sides.remove(&player);
        self.sides.remove(&mine.partner);
        Ok(Some(promise))
    }

    pub(super) fn withdraw(&mut self, zone: &mut Zone, player: EntityId) {
        if let Some(side) = self.sides.remove(&player) {
            tell(zone, side.partner, Kind::Withdrawn(player.0));
        }
    }
}

fn require_partners(zone: &Zone, player: EntityId, partner: EntityId) -> Outcome {
    require_reach(zone, player, partner, REACH_METRES)?;
    if partner == player || zone.data(partner)?.role != Role::Player {
        return Err(refusals::bad_target("another player"));
    }
    zone.data(player)?.require_alive()?;
    zone.data(partner)?.require_alive()
}
