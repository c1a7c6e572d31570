//! The sample game's load tests.

mod actor;
mod company;
mod moving;
mod rambling;
mod sociable;
mod trading;
mod victim;

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use glam::Vec3;
use prost::Message;
use throng_loadtest::{Area, Bot, SavedData, Scenario};

use self::{
    actor::{Actor, Part},
    moving::{Passerby, Walker},
    trading::Trader,
    victim::Victim,
};
pub use self::{company::Company, moving::Circling};
use crate::messages::{Saved, Stage};

const CROWD: Area = Area::Disc { centre: Vec3::ZERO, radius: crate::CROWD_RADIUS };
const CITY: Area = Area::Square { centre: Vec3::ZERO, half_side: crate::CITY_HALF_SIDE };
const GROUND: &[&str] = &["proving-ground"];
const TOUR: &[&str] = &["proving-ground", "marsh", "lair"];
const HARBOUR: &[&str] = &["harbour"];

struct Sample {
    name: &'static str,
    about: &'static str,
    zones: &'static [&'static str],
    must_happen: &'static [&'static str],
    /// Each takes the number of players.
    stage: fn(usize) -> Stage,
    parts: fn(usize) -> Vec<Box<dyn Part>>,
}

fn each<P: Part>(players: usize, part: impl Fn(usize) -> P) -> Vec<Box<dyn Part>> {
    (0..players).map(|index| Box::new(part(index)) as Box<dyn Part>).collect()
}

pub fn scenarios() -> Vec<Box<dyn Scenario>> {
    let crowd = Sample {
        name: "crowd",
        about: "Everyone runs about in a disc of radius 40 m, and sees everyone",
        zones: GROUND,
        must_happen: &[],
        stage: |_| Stage::default(),
        parts: |players| each(players, |_| Walker(CROWD)),
    };
    let city = Sample {
        name: "city",
        about: "Players and five NPCs for each, a third of them moving, on 2 by 2 km",
        stage: |players| Stage { drifters: 5 * players as u32, ..Stage::default() },
        parts: |players| each(players, |_| Walker(CITY)),
        ..crowd
    };
    let circle = Sample {
        name: "circle",
        about: "A crowd in which everyone turns at 90 degrees a second and jumps every 2 s",
        parts: |players| each(players, |_| Circling::default()),
        ..crowd
    };
    let aoe = Sample {
        name: "aoe",
        about: "A dragon damages, buffs and kills the whole crowd every 8 s; all revive and loot",
        must_happen: &["deaths", "loots"],
        stage: |_| Stage { breath_ms: 8000, ..Stage::default() },
        parts: |players| each(players, |index| Victim::new(CROWD, index == 0)),
        ..crowd
    };
    let saves = Sample {
        name: "saves",
        about: "Everyone moves, trades, dies, loots and ports between three zones",
        zones: TOUR,
        must_happen: &["trades", "loots", "ports"],
        parts: |players| {
            let board = Arc::new(trading::Board::new(players, TOUR));
            each(players, |index| Trader::new(board.clone(), index))
        },
        ..crowd
    };
    let corpses = Sample {
        name: "corpses",
        about: "The crowd among 2,000 corpses, with one bot in fifty walking in and out of view",
        must_happen: &["crossings"],
        stage: |_| Stage { corpses: 2000, ..Stage::default() },
        parts: |players| {
            let part = |index: usize| -> Box<dyn Part> {
                if index % 50 == 1 {
                    Box::new(Passerby::default())
                } else {
                    Box::new(Walker(CROWD))
                }
            };
            (0..players).map(part).collect()
        },
        ..crowd
    };
    let npcs = Sample {
        name: "npcs",
        about: "Players run through the town's streets, and 500 NPCs chase them",
        zones: HARBOUR,
        must_happen: &["catches"],
        stage: |_| Stage { hounds: 500, ..Stage::default() },
        parts: |players| {
            let streets = rambling::streets();
            each(players, |_| rambling::Rambler::new(streets.clone()))
        },
    };
    let gate = Sample {
        name: "gate",
        about: "All at once at the town's gate: 1,000 corpses, NPCs, dragons, parties, chat, trades and saves",
        zones: HARBOUR,
        must_happen: &["trades", "deaths", "loots", "rosters", "party lines"],
        stage: |_| Stage { corpses: 1000, dragons: 2, ..Stage::default() },
        parts: |players| {
            let (board, names) = (Arc::new(trading::Board::new(players, HARBOUR)), Arc::default());
            each(players, |index| {
                sociable::Sociable::new(
                    Trader::new(board.clone(), index),
                    index,
                    Arc::clone(&names),
                )
            })
        },
    };
    let no_corpses = Sample {
        name: "no-corpses",
        about: "The same bots without the corpses, to compare with",
        stage: crowd.stage,
        ..corpses
    };
    [crowd, city, circle, aoe, saves, corpses, no_corpses, npcs, gate]
        .map(|sample| Box::new(sample) as Box<dyn Scenario>)
        .into()
}

impl Scenario for Sample {
    fn name(&self) -> &str {
        self.name
    }

    fn about(&self) -> &str {
        self.about
    }

    fn bots(&self, players: usize) -> Vec<Box<dyn Bot>> {
        let mut stage = Some((self.stage)(players));
        (self.parts)(players)
            .into_iter()
            .map(|part| Box::new(Actor::new(part, stage.take())) as Box<dyn Bot>)
            .collect()
    }

    fn zones(&self) -> Vec<&str> {
        self.zones.to_vec()
    }

    fn must_happen(&self) -> Vec<&str> {
        self.must_happen.to_vec()
    }

    fn totals(&self, saved: &[SavedData]) -> Result<Option<BTreeMap<String, u64>>, String> {
        totals(saved.iter().map(|saved| saved.data.as_slice())).map(Some)
    }
}

/// Items and coins over encoded `Saved` messages. It is an error for an item to be there twice.
pub fn totals<'a>(saved: impl Iterator<Item = &'a [u8]>) -> Result<BTreeMap<String, u64>, String> {
    let (mut serials, mut coins) = (HashSet::new(), 0);
    for bytes in saved {
        let bag = Saved::decode(bytes).map_err(|error| error.to_string())?.bag.unwrap_or_default();
        coins += bag.coins;
        if let Some(twin) = bag.items.iter().find(|item| !serials.insert(item.serial)) {
            return Err(format!("{} {:016x} exists twice", twin.name, twin.serial));
        }
    }
    Ok([("items".to_owned(), serials.len() as u64), ("coins".to_owned(), coins)].into())
}
