//! The sample game's load tests.

mod actor;
mod company;
mod delving;
mod merchant;
mod moving;
mod rambling;
mod sociable;
mod totals;
mod trading;
mod victim;

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use throng_loadtest::{Area, Bot, Human, SavedData, Scenario};

use self::{
    actor::{Actor, Part},
    moving::{Passerby, Walker},
    trading::Trader,
    victim::Victim,
};
pub use self::{
    company::Company,
    moving::Circling,
    totals::{all_totals, totals},
};
use crate::messages::Stage;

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
    bots_per_account: usize,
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
        bots_per_account: 1,
        stage: |_| Stage::default(),
        parts: |players| each(players, |_| Walker(CROWD)),
    };
    let human = Sample {
        name: "human",
        about: "Everyone moves as people do, in a disc of radius 40 m, and sees everyone",
        parts: |players| each(players, |_| Human::around(Vec3::ZERO)),
        ..crowd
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
        ..crowd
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
        ..crowd
    };
    let economy = Sample {
        name: "economy",
        about: "Everyone banks, mails, sells, bids and trades across three zones. Three share each bank",
        must_happen: &["trades", "deposits", "withdrawals", "letters", "purchases"],
        bots_per_account: 3,
        parts: |players| {
            let (board, names) = (Arc::new(trading::Board::new(players, TOUR)), Arc::default());
            each(players, |index| {
                merchant::Merchant::new(
                    Trader::new(board.clone(), index),
                    index,
                    Arc::clone(&names),
                )
            })
        },
        ..saves
    };
    let bank = Sample {
        name: "bank",
        about: "The crowd, in which everyone also deposits or withdraws every 2 s",
        must_happen: &["deposits", "withdrawals"],
        parts: |players| {
            each(players, |index| {
                merchant::Merchant::new(Walker(CROWD), index, Arc::default()).who_only_banks()
            })
        },
        ..crowd
    };
    let dungeons = Sample {
        name: "dungeons",
        about: "Parties of five enter, leave, re-enter and finish their own copies of the crypt",
        zones: &["proving-ground", "marsh"],
        must_happen: &["copies", "re-entries"],
        parts: |players| {
            let (expedition, names) = (Arc::new(delving::Expedition::new(players)), Arc::default());
            each(players, |index| {
                sociable::Sociable::new(
                    delving::Delver::new(expedition.clone(), index),
                    index,
                    Arc::clone(&names),
                )
            })
        },
        ..crowd
    };
    let no_corpses = Sample {
        name: "no-corpses",
        about: "The same bots without the corpses, to compare with",
        stage: crowd.stage,
        ..corpses
    };
    [
        human, crowd, city, circle, aoe, saves, corpses, no_corpses, npcs, gate, economy, bank,
        dungeons,
    ]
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

    fn account(&self, bot: usize) -> usize {
        bot / self.bots_per_account
    }

    fn totals(&self, saved: &[SavedData]) -> Result<Option<BTreeMap<String, u64>>, String> {
        all_totals(saved).map(Some)
    }
}
