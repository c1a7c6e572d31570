//! Adds banking, mail and the markets to another part.

use std::time::Duration;

use glam::Vec3;
use throng_loadtest::Player;

use super::{
    actor::{Own, Part, act},
    sociable::Names,
};
use crate::messages::{
    BankOrder, Bid, Browse, Cause, Goods, MailOrder, MarketOrder, Post, Sell, Settled, action,
    bank_order, mail_order, market_order, notice, parcel, settled,
};

/// On average.
const DEAL_EVERY: Duration = Duration::from_secs(2);
const MARKETS: [&str; 4] = ["Sword", "Shield", "Lantern", "Rope"];
const AUCTION_SECONDS: u32 = 10;

pub(super) struct Merchant<P> {
    part: P,
    index: usize,
    names: Names,
    only_banks: bool,
    next_deal: Duration,
    /// When it asked for coins that have not come yet. Items could wait for room in the bag.
    withdrawing_since: Option<Duration>,
}

impl<P> Merchant<P> {
    pub(super) fn new(part: P, index: usize, names: Names) -> Self {
        Self {
            part,
            index,
            names,
            only_banks: false,
            next_deal: Duration::ZERO,
            withdrawing_since: None,
        }
    }

    pub(super) fn who_only_banks(self) -> Self {
        Self { only_banks: true, ..self }
    }

    fn deal(&mut self, player: &mut Player, own: &Own) {
        let item = pick(player, &own.bag.items).map(|item| item.serial);
        let goods = Goods {
            items: item.into_iter().filter(|_| player.random() < 0.5).collect(),
            coins: own.bag.coins.min(5),
        };
        let choices = if self.only_banks { 4.0 } else { 8.0 };
        match ((player.random() * choices) as u32, item) {
            (0 | 1, _) => bank(player, bank_order::Kind::Deposit(goods)),
            (2 | 3, _) => bank(player, bank_order::Kind::Look(true)),
            (4, _) => {
                let names = self.names.lock().expect("no bot panics with the names");
                let to = names
                    .values()
                    .nth((player.random() * names.len() as f32) as usize)
                    .cloned()
                    .unwrap_or_default();
                mail(
                    player,
                    mail_order::Kind::Post(Post {
                        to,
                        text: "For the road.".to_owned(),
                        goods: Some(goods),
                    }),
                );
            }
            (5, _) => mail(player, mail_order::Kind::Look(true)),
            (6, Some(item)) => market(
                player,
                market_order::Kind::Sell(Sell {
                    item,
                    price: 6,
                    min_bid: 2,
                    seconds: AUCTION_SECONDS,
                }),
            ),
            _ => {
                let name = pick(player, &MARKETS).copied().unwrap_or_default().to_owned();
                market(player, market_order::Kind::Browse(Browse { market: name, page: 0 }));
            }
        }
    }

    fn settled(&mut self, player: &mut Player, settled: &Settled) {
        let Some((goods, kind)) = settled
            .parcel
            .clone()
            .and_then(|parcel| Some((parcel.goods.unwrap_or_default(), parcel.kind?)))
        else {
            return;
        };
        match (settled.kind(), kind) {
            (settled::Kind::Sent, parcel::Kind::Deposit(_)) => player.count("deposits"),
            (settled::Kind::Returned, kind) => {
                self.withdrawing_since.take_if(|_| matches!(kind, parcel::Kind::Withdraw(_)));
                player.count("returns");
            }
            (settled::Kind::Received, parcel::Kind::Cause(cause)) => match Cause::try_from(cause) {
                Ok(Cause::Withdrawn) => {
                    player.count("withdrawals");
                    if let Some(since) = self.withdrawing_since.take_if(|_| goods.items.is_empty())
                    {
                        player.time("withdrawal", player.last_heard().saturating_sub(since));
                    }
                }
                Ok(Cause::Collected) => player.count("letters"),
                Ok(Cause::Bought) => player.count("purchases"),
                Ok(Cause::Unsold) => player.count("unsold"),
                _ => {}
            },
            _ => {}
        }
    }
}

fn pick<'a, T>(player: &mut Player, choices: &'a [T]) -> Option<&'a T> {
    choices.get((player.random() * choices.len() as f32) as usize)
}

fn bank(player: &mut Player, kind: bank_order::Kind) {
    act(player, action::Kind::Bank(BankOrder { kind: Some(kind) }));
}

fn mail(player: &mut Player, kind: mail_order::Kind) {
    act(player, action::Kind::Mail(MailOrder { kind: Some(kind) }));
}

fn market(player: &mut Player, kind: market_order::Kind) {
    act(player, action::Kind::Market(MarketOrder { kind: Some(kind) }));
}

impl<P: Part> Part for Merchant<P> {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        self.names
            .lock()
            .expect("no bot panics with the names")
            .insert(self.index, player.name().to_owned());
        self.next_deal = player.now() + DEAL_EVERY.mul_f32(player.random());
        // That would time the port.
        self.withdrawing_since = None;
        self.part.place(player)
    }

    fn frame(&mut self, player: &mut Player, own: &Own) {
        if player.now() >= self.next_deal {
            self.next_deal = player.now() + DEAL_EVERY.mul_f32(0.5 + player.random());
            self.deal(player, own);
        }
        self.part.frame(player, own);
    }

    fn notice(&mut self, player: &mut Player, own: &Own, notice: &notice::Kind) {
        match notice {
            notice::Kind::Bank(held) => match pick(player, &held.items)
                .filter(|_| player.random() < 0.5)
            {
                Some(item) => bank(
                    player,
                    bank_order::Kind::Withdraw(Goods { items: vec![item.serial], coins: 0 }),
                ),
                None if held.coins > 0 => {
                    self.withdrawing_since.get_or_insert(player.now());
                    bank(
                        player,
                        bank_order::Kind::Withdraw(Goods { items: Vec::new(), coins: held.coins }),
                    );
                }
                None => {}
            },
            notice::Kind::Mailbox(mailbox) => {
                mailbox
                    .letters
                    .iter()
                    .take(3)
                    .for_each(|letter| mail(player, mail_order::Kind::Collect(letter.id)));
            }
            notice::Kind::Listings(page) => {
                if let Some(listing) = pick(player, &page.listings) {
                    let coins = if player.random() < 0.5 {
                        listing.price
                    } else {
                        listing.min_bid.max(listing.bid + 1)
                    };
                    market(
                        player,
                        market_order::Kind::Bid(Bid {
                            market: page.market.clone(),
                            listing: listing.id,
                            coins,
                        }),
                    );
                }
            }
            notice::Kind::Settled(settled) if settled.durable => self.settled(player, settled),
            _ => {}
        }
        self.part.notice(player, own, notice);
    }
}
