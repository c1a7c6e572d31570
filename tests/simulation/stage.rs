//! Shorthand for playing the sample game in a harness.

use std::time::Duration;

use prost::Message;
use throng::{
    EntityId, NewEntity, Vec3, Zone,
    client::Event,
    loadtest::SavedData,
    testing::{Harness, PlayerId},
};
use throng_sample_game::{
    Data, SampleGame,
    messages::{
        Action, Bag, BankOrder, Confirm, DungeonOrder, MailOrder, MarketOrder, Notice, Offer,
        Smite, action, bank_order, dungeon_order, mail_order, market_order, notice,
    },
};
use throng_tests::EMPTY_WORLD;

pub(crate) type Stage = Harness<SampleGame>;
pub(crate) const GROUND: &str = "proving-ground";

pub(crate) fn stage() -> Stage {
    stage_in(EMPTY_WORLD)
}

/// Every player is a game master, unless its name starts with "Plain".
pub(crate) fn stage_in(world: &str) -> Stage {
    let mut stage = Harness::with_world(SampleGame::default(), world);
    stage.set_game_masters(|name| !name.starts_with("Plain"));
    stage
}

pub(crate) fn secs(seconds: f32) -> Duration {
    Duration::from_secs_f32(seconds)
}

pub(crate) fn at(x: f32, z: f32) -> Vec3 {
    Vec3::new(x, 0.0, z)
}

pub(crate) fn blank() -> Data {
    throng::Game::decode(&SampleGame::default(), &[]).unwrap()
}

pub(crate) trait Play {
    fn ground<T>(&mut self, rule: impl FnOnce(&mut Zone<SampleGame>) -> T) -> T;
    fn creature(&mut self, position: Vec3) -> EntityId;
    fn crowd(&mut self, players: usize) -> Vec<PlayerId>;
    fn put(&mut self, player: PlayerId, position: Vec3);
    fn send(&mut self, player: PlayerId, kind: action::Kind);
    /// The next two take all of the player's events.
    fn notices(&mut self, player: PlayerId) -> Vec<notice::Kind>;
    fn refusals(&mut self, player: PlayerId) -> Vec<String>;
    /// In the zone's memory, and in the database.
    fn bag(&mut self, player: PlayerId) -> Bag;
    fn saved_bag(&self, player: PlayerId) -> Bag;
    fn saved_totals(&self) -> (u64, u64);
    /// Kills the player and returns its corpse.
    fn kill(&mut self, player: PlayerId) -> u32;
    /// Takes a trade of the giver's first item for `coins` up to the last confirmation, which is
    /// sent but has not reached the zone.
    fn sell(&mut self, giver: PlayerId, taker: PlayerId, coins: u64);
}

impl Play for Stage {
    fn ground<T>(&mut self, rule: impl FnOnce(&mut Zone<SampleGame>) -> T) -> T {
        self.with_zone(GROUND, |_, zone| rule(zone))
    }

    fn creature(&mut self, position: Vec3) -> EntityId {
        self.ground(|zone| zone.spawn(NewEntity::creature(9, position), blank()).unwrap())
    }

    fn crowd(&mut self, players: usize) -> Vec<PlayerId> {
        let crowd: Vec<PlayerId> =
            (0..players).map(|number| self.connect(&format!("Player {number}"))).collect();
        self.run(secs(1.5));
        crowd
    }

    fn put(&mut self, player: PlayerId, position: Vec3) {
        let (entity, zone) = (self.entity(player), self.zone_of(player).to_owned());
        self.with_zone(&zone, |_, zone| zone.teleport(entity, position).unwrap());
    }

    fn send(&mut self, player: PlayerId, kind: action::Kind) {
        self.act(player, Action { kind: Some(kind) }.encode_to_vec());
    }

    fn notices(&mut self, player: PlayerId) -> Vec<notice::Kind> {
        self.events(player).iter().filter_map(notice_in).collect()
    }

    fn refusals(&mut self, player: PlayerId) -> Vec<String> {
        let name = |event| match event {
            Event::Refused(error) | Event::Disconnected(error) => Some(error.name),
            _ => None,
        };
        self.events(player).into_iter().filter_map(name).collect()
    }

    fn bag(&mut self, player: PlayerId) -> Bag {
        let (entity, zone) = (self.entity(player), self.zone_of(player).to_owned());
        self.with_zone(&zone, |_, zone| zone.data(entity).unwrap().bag().clone())
    }

    fn saved_bag(&self, player: PlayerId) -> Bag {
        self.saved()[&self.record(player)].bag().clone()
    }

    fn saved_totals(&self) -> (u64, u64) {
        let saved = self
            .everything()
            .into_iter()
            .filter_map(|record| SavedData::from_export(record).unwrap());
        let totals = throng_sample_game::all_totals(&saved.collect::<Vec<_>>()).unwrap();
        (totals["items"], totals["coins"])
    }

    fn kill(&mut self, player: PlayerId) -> u32 {
        self.send(player, action::Kind::Smite(Smite { target: self.entity(player).0 }));
        self.run(secs(0.3));
        let corpse =
            |notice| if let notice::Kind::Died(died) = notice { Some(died.corpse) } else { None };
        self.notices(player).into_iter().find_map(corpse).unwrap()
    }

    fn sell(&mut self, giver: PlayerId, taker: PlayerId, coins: u64) {
        let item = self.bag(giver).items[0].serial;
        self.send(
            giver,
            action::Kind::Offer(Offer {
                partner: self.entity(taker).0,
                items: vec![item],
                coins: 0,
                continues: false,
            }),
        );
        self.send(
            taker,
            action::Kind::Offer(Offer {
                partner: self.entity(giver).0,
                items: vec![],
                coins,
                continues: false,
            }),
        );
        self.tick();
        for player in [giver, taker] {
            let number = |notice| {
                if let notice::Kind::Offered(offered) = notice { Some(offered.offer) } else { None }
            };
            let offer = self.notices(player).into_iter().filter_map(number).next_back().unwrap();
            self.send(player, action::Kind::Confirm(Confirm { offer, giving: None }));
        }
    }
}

pub(crate) fn notice_in(event: &Event) -> Option<notice::Kind> {
    if let Event::Message(message) = event {
        Notice::decode(message.as_slice()).unwrap().kind
    } else {
        None
    }
}

/// `+` for each enter of the entity and `-` for each leave.
pub(crate) fn comings(events: &[Event], entity: EntityId) -> String {
    let sign = |event: &Event| match event {
        Event::Entered(id) if *id == entity.0 => Some('+'),
        Event::Left(id) if *id == entity.0 => Some('-'),
        _ => None,
    };
    events.iter().filter_map(sign).collect()
}

pub(crate) fn bank(kind: bank_order::Kind) -> action::Kind {
    action::Kind::Bank(BankOrder { kind: Some(kind) })
}

pub(crate) fn mail(kind: mail_order::Kind) -> action::Kind {
    action::Kind::Mail(MailOrder { kind: Some(kind) })
}

pub(crate) fn market(kind: market_order::Kind) -> action::Kind {
    action::Kind::Market(MarketOrder { kind: Some(kind) })
}

pub(crate) fn dungeon(kind: dungeon_order::Kind) -> action::Kind {
    action::Kind::Dungeon(DungeonOrder { kind: Some(kind) })
}
