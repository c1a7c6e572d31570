//! Short schedules of crashes, refusals, late and repeated messages, deletions and ports, in which bots bank,
//! mail, bid and go through dungeons. After every transaction, the items in records and parcels are counted.
//!
//! `tests/mutants` shows that this fails without each of the protocol's first three rules.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use prost::Message;
use throng::{
    Account, Address,
    client::Event,
    testing::{Faults, Node, PlayerId},
};
use throng_proto::v1::{OperatorRequest, operator_request};
use throng_sample_game::messages::{
    Bag, Bid, Browse, Goods, Item, Parcel, Port, Post, Revive, Sell, Smite, action::Kind,
    bank_order, dungeon_order, mail_order, market_order, notice, settled,
};
use throng_tests::DUNGEON_WORLD;

use crate::stage::{GROUND, Play, Stage, bank, dungeon, mail, market, notice_in, secs, stage_in};

const BOTS: usize = 5;
const TICKS: usize = 160;
const ZONES: [&str; 2] = [GROUND, "marsh"];

struct Bot {
    name: String,
    player: PlayerId,
    bag: Bag,
    confirmed: u64,
    /// It has asked to log out, and is to be deleted then.
    is_doomed: bool,
}

#[derive(Debug, Default)]
struct Seen {
    taken: AtomicU64,
    returned: AtomicU64,
    refused: AtomicU64,
    crashes: AtomicU64,
    deletions: AtomicU64,
    arrivals_in_copies: AtomicU64,
    set_aside: AtomicU64,
    counts: AtomicU64,
}

struct Schedule<'a> {
    seed: u64,
    stage: Stage,
    bots: Vec<Bot>,
    rng: Rng,
    /// Items and coins.
    whole: (u64, u64),
    seen: &'a Seen,
}

fn some_of(bag: &Bag, rng: &mut Rng) -> Goods {
    Goods {
        items: bag.items.iter().filter(|_| rng.bool()).take(4).map(|item| item.serial).collect(),
        coins: rng.u64(..=bag.coins.min(9)),
    }
}

impl Schedule<'_> {
    fn react(&mut self, index: usize) {
        let Self { stage, rng, seen, .. } = self;
        let bot = &mut self.bots[index];
        for event in stage.events(bot.player) {
            let answer = match (&event, notice_in(&event)) {
                (Event::OwnState { data, .. }, _) => {
                    bot.bag = Bag::decode(data.as_slice()).unwrap();
                    assert!(
                        bot.bag.transfers >= bot.confirmed,
                        "seed {}: a confirmed parcel was lost",
                        self.seed
                    );
                    None
                }
                (Event::Arrived { zone, .. }, _) => {
                    seen.arrivals_in_copies.fetch_add(zone.contains('#').into(), Relaxed);
                    None
                }
                (Event::Disconnected(_), _) if bot.is_doomed => return self.delete(index),
                (Event::Disconnected(_), _) => {
                    bot.player = stage.connect(&bot.name);
                    None
                }
                (_, Some(notice::Kind::Bank(held))) => {
                    Some(bank(bank_order::Kind::Withdraw(some_of(&held, rng))))
                }
                (_, Some(notice::Kind::Mailbox(mailbox))) => rng
                    .choice(mailbox.letters)
                    .map(|letter| mail(mail_order::Kind::Collect(letter.id))),
                (_, Some(notice::Kind::Listings(page))) => {
                    rng.choice(page.listings).map(|listing| {
                        market(market_order::Kind::Bid(Bid {
                            market: page.market,
                            listing: listing.id,
                            coins: rng.u64(1..=listing.price),
                        }))
                    })
                }
                (_, Some(notice::Kind::Settled(settled))) if settled.durable => {
                    bot.confirmed = settled.transfers;
                    seen.taken
                        .fetch_add((settled.kind() == settled::Kind::Received).into(), Relaxed);
                    seen.returned
                        .fetch_add((settled.kind() == settled::Kind::Returned).into(), Relaxed);
                    None
                }
                _ => None,
            };
            answer.into_iter().for_each(|action| stage.send(bot.player, action));
        }
    }

    /// What is in its bag is destroyed, and what is on its way to it must not be.
    fn delete(&mut self, index: usize) {
        let Bot { name, player, .. } = &self.bots[index];
        let bag = self.stage.saved_bag(*player);
        if self.stage.delete_character(&Account::new(name), self.stage.record(*player)).is_ok() {
            self.whole = (self.whole.0 - bag.items.len() as u64, self.whole.1 - bag.coins);
            self.seen.deletions.fetch_add(1, Relaxed);
            self.bots.remove(index);
        } else {
            self.bots[index].player = self.stage.connect(name);
            self.bots[index].is_doomed = false;
        }
    }

    fn act(&mut self, index: usize) {
        let Self { stage, rng, .. } = self;
        let may_go = self.bots.len() > 3;
        let bot = &mut self.bots[index];
        let Some(me) = stage.session(bot.player).me() else { return };
        let action = match (rng.u8(..160), rng.choice(&bot.bag.items)) {
            (0..=7, _) => bank(bank_order::Kind::Deposit(some_of(&bot.bag, rng))),
            (8..=15, _) => bank(bank_order::Kind::Look(true)),
            (16..=21, _) => {
                let to = format!("Bot {}", rng.usize(..BOTS));
                mail(mail_order::Kind::Post(Post {
                    to,
                    text: String::new(),
                    goods: Some(some_of(&bot.bag, rng)),
                }))
            }
            (22..=29, _) => mail(mail_order::Kind::Look(true)),
            (30..=33, Some(item)) => market(market_order::Kind::Sell(Sell {
                item: item.serial,
                price: 4,
                min_bid: 2,
                seconds: 2,
            })),
            (34..=41, _) => market(market_order::Kind::Browse(Browse {
                market: ["Sword", "Rope"][rng.usize(..2)].into(),
                page: 0,
            })),
            (42, _) => Kind::Port(Port { zone: ZONES[rng.usize(..2)].into() }),
            (43, _) => dungeon(dungeon_order::Kind::Enter(true)),
            (44..=46, _) => dungeon(dungeon_order::Kind::Finish(true)),
            (47..=49, _) if stage.zone_of(bot.player).contains('#') => {
                Kind::Smite(Smite { target: me })
            }
            (50..=59, _) => Kind::Revive(Revive::default()),
            (60, _) if rng.bool() => {
                bot.is_doomed = may_go && rng.bool();
                return stage.log_out(bot.player);
            }
            _ => return,
        };
        stage.send(bot.player, action);
    }

    /// A gift of 14 items fits few bags, so it is often undone.
    fn grant(&mut self, tick: usize) {
        let to = Address::Record(self.stage.record(self.rng.choice(&self.bots).unwrap().player));
        let items: Vec<Item> =
            (0..14).map(|_| Item { serial: self.rng.u64(1..), name: "Rope".into() }).collect();
        let gift = Parcel { goods: Some(Bag { items, coins: 3, transfers: 0 }), kind: None }
            .encode_to_vec();
        for _ in 0..2 {
            self.stage.grant(&tick.to_string(), &to, gift.clone()).unwrap();
        }
        self.whole = (self.whole.0 + 14, self.whole.1 + 3);
    }

    fn strike(&mut self, tick: usize) {
        let Self { stage, rng, .. } = self;
        let (replica, time) = (rng.choice(stage.replicas()).unwrap(), secs(4.0 * rng.f32()));
        let bot = rng.choice(&self.bots).unwrap();
        let zone = Some(stage.zone_of(bot.player))
            .filter(|zone| !zone.is_empty())
            .unwrap_or(GROUND)
            .to_owned();
        let keys = [
            format!("bank:{}", bot.name),
            format!("mail:{}", stage.record(bot.player)),
            "market:Rope".to_owned(),
        ];
        match rng.u32(..300) {
            0 | 1 => stage.crash(&zone),
            2..=7 => stage.crash_keyed_record(&rng.choice(keys).unwrap()),
            8 => {
                stage.kill_replica(replica);
                stage.add_replica();
            }
            9 => stage.expire_replica(replica),
            10 => return stage.freeze_replica(replica, time),
            11 => return stage.cut(Node::Replica(replica), Node::Persistence, time),
            12..=15 => return self.grant(tick),
            _ => return,
        }
        self.seen.crashes.fetch_add(1, Relaxed);
    }

    fn tick(&mut self) {
        self.stage.tick();
        if !self.stage.transactions().is_empty() {
            assert_eq!(
                self.stage.saved_totals(),
                self.whole,
                "seed {}: the totals have changed",
                self.seed
            );
            self.seen.counts.fetch_add(1, Relaxed);
        }
    }

    /// By state.
    fn parcel_count(&self, state: &str) -> u64 {
        let request = OperatorRequest {
            kind: Some(operator_request::Kind::ListParcels(String::new())),
            ..Default::default()
        };
        self.stage
            .with_store(async |store| store.operate(&request, 0).await)
            .unwrap()
            .0
            .parcel_counts[state]
    }
}

fn simulate(seed: u64, seen: &Seen) {
    let mut stage = stage_in(DUNGEON_WORLD);
    stage.reseed(seed);
    stage.add_replica();
    let bot = |number| {
        let name = format!("Bot {number}");
        Bot {
            player: stage.connect(&name),
            name,
            bag: Bag::default(),
            confirmed: 0,
            is_doomed: false,
        }
    };
    let (bots, whole) = ((0..BOTS).map(bot).collect(), (4 * BOTS as u64, 100 * BOTS as u64));
    stage.run(secs(0.5));
    let mut rng = Rng::with_seed(seed);
    *stage.faults() = Faults {
        database_jitter_ms: rng.u64(..300),
        lost_reply: 0.15,
        echo: 0.3,
        raised_claim: 0.04,
        queue_loss: 0.2,
        queue_jitter_ms: 2000,
        ..Faults::default()
    };
    let network = stage.network();
    (network.loss, network.lateness, network.late_ms) = (0.02, 0.05, 2000);
    let mut schedule = Schedule { seed, stage, bots, rng, whole, seen };
    for tick in 0..TICKS {
        schedule.strike(tick);
        (0..schedule.bots.len()).rev().for_each(|index| schedule.react(index));
        (0..schedule.bots.len()).for_each(|index| schedule.act(index));
        schedule.tick();
    }

    // Progress: once the faults stop, every parcel is taken, waits for room, or is set aside.
    *schedule.stage.faults() = Faults::default();
    (schedule.stage.network().loss, schedule.stage.network().lateness) = (0.0, 0.0);
    let is_delivered = (1..=1600).any(|tick| {
        (0..schedule.bots.len()).rev().for_each(|index| schedule.react(index));
        schedule.tick();
        tick % 10 == 0 && schedule.parcel_count("new") == 0
    });
    assert!(is_delivered, "seed {seed}: a parcel is stuck");
    assert_eq!(
        schedule.stage.saved_totals(),
        schedule.whole,
        "seed {seed}: the totals have changed"
    );
    let refused = schedule
        .stage
        .warnings()
        .iter()
        .filter(|warning| warning.starts_with("Dropped") || warning.contains("was refused"));
    seen.refused.fetch_add(refused.count() as u64, Relaxed);
    seen.set_aside.fetch_add(schedule.parcel_count("set aside"), Relaxed);
}

#[test]
#[allow(clippy::print_stdout, reason = "a long run reports what it has covered")]
fn no_schedule_duplicates_or_loses_what_parcels_carry() {
    let (seen, seeds) = (Seen::default(), Vec::from_iter(crate::seeds(24)));
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for share in seeds.chunks(seeds.len().div_ceil(threads)) {
            scope.spawn(|| share.iter().for_each(|seed| simulate(*seed, &seen)));
        }
    });
    println!("{} schedules: {seen:?}", seeds.len());
    let Seen { taken, returned, refused, crashes, deletions, arrivals_in_copies, .. } = &seen;
    for (count, least) in [
        (taken, 150),
        (returned, 10),
        (refused, 20),
        (crashes, 60),
        (deletions, 3),
        (arrivals_in_copies, 15),
    ] {
        assert!(count.load(Relaxed) >= least, "{seen:?}");
    }
}
