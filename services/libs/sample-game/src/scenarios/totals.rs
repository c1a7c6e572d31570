//! Counts the items and coins in all that is saved. It is an error for an item to be there twice.

use std::collections::{BTreeMap, HashSet};

use prost::Message;
use throng_loadtest::{SavedData, SavedKind};

use crate::messages::{Bag, Item, Mailbox, Market, Parcel, Saved};

type Totals = Result<BTreeMap<String, u64>, String>;

/// Over encoded `Saved` messages.
pub fn totals<'a>(saved: impl Iterator<Item = &'a [u8]>) -> Totals {
    count(saved.map(|bytes| bags_in(&SavedKind::Entity, bytes)))
}

/// Over records of every kind, and parcels.
pub fn all_totals(saved: &[SavedData]) -> Totals {
    count(saved.iter().map(|saved| bags_in(&saved.kind, &saved.data)))
}

fn bags_in(kind: &SavedKind, bytes: &[u8]) -> Result<Vec<Bag>, prost::DecodeError> {
    Ok(match kind {
        SavedKind::Keyed(key) if key.starts_with("bank:") => vec![Bag::decode(bytes)?],
        SavedKind::Keyed(key) if key.starts_with("mail:") => {
            Mailbox::decode(bytes)?.letters.into_iter().filter_map(|letter| letter.goods).collect()
        }
        SavedKind::Keyed(key) if key.starts_with("market:") => {
            let held = Market::decode(bytes)?.listings.into_iter().map(|listing| Bag {
                items: vec![Item { serial: listing.item, name: key.clone() }],
                coins: listing.bid,
                transfers: 0,
            });
            held.collect()
        }
        SavedKind::Keyed(_) => Vec::new(),
        SavedKind::Parcel => Vec::from_iter(Parcel::decode(bytes)?.goods),
        _ => Vec::from_iter(Saved::decode(bytes)?.bag),
    })
}

fn count(holdings: impl Iterator<Item = Result<Vec<Bag>, prost::DecodeError>>) -> Totals {
    let (mut serials, mut coins) = (HashSet::new(), 0);
    for bags in holdings {
        for bag in bags.map_err(|error| error.to_string())? {
            coins += bag.coins;
            if let Some(twin) = bag.items.iter().find(|item| !serials.insert(item.serial)) {
                return Err(format!("{} {:016x} exists twice", twin.name, twin.serial));
            }
        }
    }
    Ok([("items".to_owned(), serials.len() as u64), ("coins".to_owned(), coins)].into())
}
