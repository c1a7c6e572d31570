//! A market for each name of an item, under the key `market:ITEM`. It holds what is for sale and the highest
//! bids. A bid that loses is a parcel that goes back, so no commit is refused and nobody is reloaded.

use prost::Message;
use throng_world::{DataError, Delivery, EntityId, KeyedRecord, KeyedRules, Outcome, Parcel};

use super::{
    Zone, parcels,
    players::encode_notice,
    refusals,
    requests::{Step, Then},
};
use crate::messages::{
    Bag, Browse, Cause, Goods, Item, Listing, Listings, Market, MarketOrder, market_order, notice,
    parcel::Kind,
};

const MAX_LISTINGS: usize = 10_000;
const PER_PAGE: usize = 50;
const MAX_SECONDS: u32 = 48 * 3600;
/// Each sends two parcels at most. The timer comes again at once for the rest.
const ENDED_AT_ONCE: usize = 256;
const EXPIRY_TIMER: u64 = 0;

pub(super) fn order(zone: &mut Zone, player: EntityId, order: MarketOrder) -> Outcome<Step> {
    let key = |item: &str| format!("market:{item}");
    Ok(match order.kind.ok_or_else(refusals::unknown_action)? {
        market_order::Kind::Browse(browse) => {
            Step::Asked(zone.ask(&key(&browse.market), browse.encode_to_vec())?, Then::Show)
        }
        market_order::Kind::Sell(sell) => {
            if !(1..=sell.price).contains(&sell.min_bid)
                || !(1..=MAX_SECONDS).contains(&sell.seconds)
            {
                return Err(refusals::bad_listing(MAX_SECONDS));
            }
            let item = zone.data(player)?.bag().items.iter().find(|item| item.serial == sell.item);
            let key = key(&item.ok_or_else(refusals::not_held)?.name);
            Step::Sent(parcels::send(
                zone,
                player,
                &key,
                &Goods { items: vec![sell.item], coins: 0 },
                Kind::Sell(sell),
            )?)
        }
        market_order::Kind::Bid(bid) => {
            let (key, coins) = (key(&bid.market), Goods { items: Vec::new(), coins: bid.coins });
            Step::Sent(parcels::send(zone, player, &key, &coins, Kind::Bid(bid))?)
        }
    })
}

pub(super) struct Markets;

impl KeyedRules for Markets {
    type Data = Market;

    fn create(&self, _key: &str, parcel: &Parcel) -> Option<Market> {
        matches!(parcels::open(parcel), Ok((_, Some(Kind::Sell(_))))).then(Market::default)
    }

    fn received(
        &self,
        market: &mut KeyedRecord<Market>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError> {
        let listings = &market.data().listings;
        match (parcels::open(parcel)?, parcels::sender(parcel)) {
            ((_, Some(Kind::Sell(sell))), Some(seller)) if listings.len() < MAX_LISTINGS => {
                let place = listings.partition_point(|listing| listing.price <= sell.price);
                let listing = Listing {
                    id: market.random_bits(),
                    item: sell.item,
                    price: sell.price,
                    min_bid: sell.min_bid,
                    expires_unix_ms: market.unix_ms() + 1000 * u64::from(sell.seconds),
                    seller,
                    ..Listing::default()
                };
                market.edit().listings.insert(place, listing);
            }
            ((Bag { coins, .. }, Some(Kind::Bid(bid))), Some(bidder)) => {
                let beats = |listing: &Listing| {
                    listing.id == bid.listing && coins >= listing.min_bid && coins > listing.bid
                };
                let Some(place) = listings.iter().position(beats) else {
                    return Ok(Delivery::Return);
                };
                let beaten = listings[place];
                if beaten.bid > 0 {
                    parcels::deliver(market, beaten.bidder, purse(beaten.bid), Cause::Outbid)?;
                }
                market.edit().listings[place] = Listing { bid: coins, bidder, ..beaten };
                if coins >= beaten.price {
                    let sold = market.edit().listings.remove(place);
                    close(market, sold)?;
                }
            }
            _ => return Ok(Delivery::Return),
        }
        set_timer(market)?;
        Ok(Delivery::Take)
    }

    fn timer(&self, market: &mut KeyedRecord<Market>, _tag: u64) -> Result<(), DataError> {
        let now_ms = market.unix_ms();
        let ended =
            market.edit().listings.extract_if(.., |listing| listing.expires_unix_ms <= now_ms);
        for listing in ended.take(ENDED_AT_ONCE).collect::<Vec<_>>() {
            close(market, listing)?;
        }
        Ok(set_timer(market)?)
    }

    fn answer(
        &self,
        _key: &str,
        market: Option<&Market>,
        question: &[u8],
    ) -> Result<Vec<u8>, DataError> {
        let Browse { market: name, page } = Browse::decode(question)?;
        let mut pages = market.map_or(&[][..], |market| &market.listings).chunks(PER_PAGE);
        let count = pages.len() as u32;
        let shown = pages.nth(page as usize).unwrap_or_default();
        let listings =
            shown.iter().map(|listing| Listing { seller: 0, bidder: 0, ..*listing }).collect();
        Ok(encode_notice(notice::Kind::Listings(Listings {
            market: name,
            page,
            pages: count,
            listings,
        })))
    }

    fn encode(&self, market: &Market) -> Vec<u8> {
        market.encode_to_vec()
    }

    fn decode(&self, bytes: &[u8]) -> Result<Market, DataError> {
        Ok(Market::decode(bytes)?)
    }

    fn describe(&self, market: &Market) -> Option<String> {
        serde_json::to_string(market).ok()
    }
}

/// For a listing that has been taken off the market.
fn close(market: &mut KeyedRecord<Market>, listing: Listing) -> Outcome {
    let name = market.key().replacen("market:", "", 1);
    let item = Bag { items: vec![Item { serial: listing.item, name }], ..Bag::default() };
    if listing.bid == 0 {
        return parcels::deliver(market, listing.seller, item, Cause::Unsold);
    }
    parcels::deliver(market, listing.bidder, item, Cause::Bought)?;
    parcels::deliver(market, listing.seller, purse(listing.bid), Cause::Sold)
}

fn set_timer(market: &mut KeyedRecord<Market>) -> Outcome {
    let first_end = market.data().listings.iter().map(|listing| listing.expires_unix_ms).min();
    first_end.map_or(Ok(()), |unix_ms| market.set_timer(EXPIRY_TIMER, unix_ms))
}

fn purse(coins: u64) -> Bag {
    Bag { coins, ..Bag::default() }
}
