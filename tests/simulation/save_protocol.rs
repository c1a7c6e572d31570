//! The cluster under every fault at once: crashes, frozen replicas, false alarms, partitions, lost and
//! late messages, echoes of old calls, refused commits, and a queue that loses and reorders. The zones,
//! the leases, the routes, the rejoining and the SQL are the real ones.

use fastrand::Rng;
use prost::Message;
use throng::{
    client::Event,
    testing::{Faults, Node, PlayerId},
};
use throng_sample_game::messages::{
    Bag, Confirm, Loot, Offer, Port, Revive, Smite, action::Kind, notice,
};

use crate::stage::{GROUND, Play, Stage, notice_in, secs, stage};

const PLAYERS: usize = 10;
const ZONES: [&str; 2] = [GROUND, "marsh"];

struct Bot {
    name: String,
    player: PlayerId,
    bag: Bag,
    /// The count of transfers in the last that the server called durable.
    confirmed: u64,
}

#[derive(Debug, Default)]
struct Seen {
    confirmed: usize,
    refused: usize,
    crashes: usize,
    stale_owners: usize,
    partitions: usize,
    relogs: usize,
}

fn offer(stage: &mut Stage, bot: &Bot, partner: u32, rng: &mut Rng) {
    let items = bot.bag.items.iter().filter(|_| rng.bool()).map(|item| item.serial).collect();
    stage.send(
        bot.player,
        Kind::Offer(Offer { partner, items, coins: rng.u64(..=bot.bag.coins), continues: false }),
    );
}

fn react(stage: &mut Stage, bot: &mut Bot, rng: &mut Rng, seen: &mut Seen) {
    for event in stage.events(bot.player) {
        match (&event, notice_in(&event)) {
            (Event::OwnState { data, .. }, _) => {
                bot.bag = Bag::decode(data.as_slice()).unwrap();
                assert!(
                    bot.bag.transfers >= bot.confirmed,
                    "{} lost a confirmed transfer",
                    bot.name
                );
            }
            (Event::Disconnected(_), _) => {
                (bot.player, seen.relogs) = (stage.connect(&bot.name), seen.relogs + 1)
            }
            (_, Some(notice::Kind::Offered(offered))) => {
                if stage.session(bot.player).me().is_some_and(|me| me > offered.partner) {
                    offer(stage, bot, offered.partner, rng);
                }
                stage.send(
                    bot.player,
                    Kind::Confirm(Confirm { offer: offered.offer, giving: None }),
                );
            }
            (_, Some(notice::Kind::Settled(settled))) if settled.durable => {
                (bot.confirmed, seen.confirmed) = (settled.transfers, seen.confirmed + 1)
            }
            _ => {}
        }
    }
}

/// `restless` bots also port and log out.
fn act(stage: &mut Stage, bot: &Bot, restless: bool, rng: &mut Rng) {
    let Some(me) = stage.session(bot.player).me() else { return };
    let mut others: Vec<(u32, bool)> =
        stage.scene(bot.player).entities().map(|(id, entity)| (id, entity.is_inert())).collect();
    others.sort_unstable();
    match (rng.u8(..200), rng.choice(others)) {
        (0..=19, Some((corpse, true))) => {
            stage.send(bot.player, Kind::Loot(Loot { corpse, item: 0 }))
        }
        (0..=19, Some((partner, false))) if partner > me => offer(stage, bot, partner, rng),
        (20..=29, _) => stage.send(bot.player, Kind::Revive(Revive::default())),
        (30, _) => stage.send(bot.player, Kind::Smite(Smite { target: me })),
        (31, _) if restless => {
            stage.send(bot.player, Kind::Port(Port { zone: ZONES[rng.usize(..2)].into() }))
        }
        (32, _) if restless && rng.bool() => stage.log_out(bot.player),
        _ => {}
    }
}

/// Does nothing at most ticks.
fn strike(stage: &mut Stage, chance: &mut Rng, seen: &mut Seen) {
    let zone = ZONES[chance.usize(..2)];
    let replica = chance.choice(stage.replicas()).unwrap();
    let (gateway, time) = (Node::Gateway(chance.usize(..2)), secs(8.0 * chance.f32()));
    match chance.u32(..1200) {
        0 | 1 => {
            stage.crash(zone);
            seen.crashes += 1;
        }
        2 | 3 => {
            stage.raise_false_alarm(zone);
            seen.stale_owners += 1;
        }
        4 => {
            stage.kill_replica(replica);
            stage.add_replica();
            seen.crashes += 1;
        }
        5 => stage.freeze_replica(replica, time),
        kind @ 6..=9 => {
            let (from, to) = match kind {
                6 => (vec![Node::Replica(replica)], Node::Persistence),
                7 => (vec![gateway], Node::Persistence),
                8 => (vec![gateway], Node::Replica(replica)),
                _ => (vec![Node::Gateway(0), Node::Gateway(1)], Node::Replica(replica)),
            };
            from.into_iter().for_each(|from| stage.cut(from, to, time));
            seen.partitions += 1;
        }
        10..=15 => stage.faults().writers_paused = chance.u8(..3) == 0,
        _ => {}
    }
}

fn simulate(seed: u64, raised_claim: f32, seen: &mut Seen) {
    let (mut stage, mut rng) = (stage(), Rng::with_seed(seed));
    stage.reseed(seed);
    let bot = |number| {
        let name = format!("Bot {number}");
        Bot { player: stage.join(&name), name, bag: Bag::default(), confirmed: 0 }
    };
    let mut bots: Vec<Bot> = (0..PLAYERS).map(bot).collect();
    let whole = (4 * PLAYERS as u64, 100 * PLAYERS as u64);
    let mut play = |stage: &mut Stage, bots: &mut [Bot], restless: bool, seen: &mut Seen| {
        for bot in bots {
            react(stage, bot, &mut rng, seen);
            act(stage, bot, restless, &mut rng);
        }
        stage.tick();
        if !stage.transactions().is_empty() {
            assert_eq!(stage.saved_totals(), whole, "seed {seed}");
        }
    };

    *stage.faults() = Faults {
        database_jitter_ms: 400,
        lost_reply: 0.2,
        echo: 0.2,
        raised_claim,
        queue_loss: 0.2,
        queue_jitter_ms: 4000,
        ..Faults::default()
    };
    let network = stage.network();
    (network.loss, network.lateness, network.late_ms) = (0.02, 0.05, 4000);
    stage.add_replica();
    let (mut chance, mut ticks_with_two_copies) = (Rng::with_seed(!seed), 0);
    for _ in 0..2400 {
        strike(&mut stage, &mut chance, seen);
        play(&mut stage, &mut bots, true, seen);
        let has_two = ZONES.iter().any(|zone| stage.played_copies(zone).len() > 1);
        ticks_with_two_copies = if has_two { ticks_with_two_copies + 1 } else { 0 };
        // A gateway that is cut off from persistence follows the directory only afterwards.
        assert!(ticks_with_two_copies < 400, "seed {seed}: a zone is played in two copies");
    }
    seen.refused +=
        stage.warnings().iter().filter(|warning| warning.starts_with("Dropped")).count();

    // Progress: once the faults stop, everyone gets to make another transfer.
    *stage.faults() = Faults::default();
    (stage.network().loss, stage.network().lateness) = (0.0, 0.0);
    (0..400).for_each(|_| play(&mut stage, &mut bots, false, seen));
    for zone in ZONES {
        let lease = stage.lease(zone);
        assert!(stage.played_copies(zone).iter().all(|copy| *copy == lease), "seed {seed}");
    }
    bots.iter().for_each(|bot| stage.send(bot.player, Kind::Revive(Revive::default())));
    bots.iter().for_each(|bot| stage.send(bot.player, Kind::Port(Port { zone: GROUND.into() })));
    let before: Vec<u64> = bots.iter().map(|bot| bot.confirmed).collect();
    let all_went_on = (0..2400).any(|_| {
        play(&mut stage, &mut bots, false, seen);
        bots.iter().zip(&before).all(|(bot, before)| bot.confirmed > *before)
    });
    assert!(all_went_on, "seed {seed}: somebody is stuck");
    bots.iter().for_each(|bot| stage.log_out(bot.player));
    stage.run(secs(2.0));
    for bot in &bots {
        assert_eq!(
            stage.refusals(bot.player).last().map(String::as_str),
            Some("LOGGED_OUT"),
            "seed {seed}"
        );
        assert!(stage.saved_bag(bot.player).transfers >= bot.confirmed);
    }
    assert_eq!(stage.saved_totals(), whole);
}

#[test]
fn items_are_conserved_and_play_goes_on_through_every_fault() {
    let mut seen = Seen::default();
    for seed in crate::seeds(6) {
        simulate(seed, 0.03, &mut seen);
    }
    let Seen { confirmed, refused, crashes, stale_owners, partitions, relogs } = seen;
    assert!(
        confirmed > 1000
            && refused > 20
            && crashes > 10
            && stale_owners > 10
            && partitions > 20
            && relogs > 50,
        "{seen:?}"
    );
}

#[test]
fn no_repeated_or_delayed_call_has_a_commit_refused() {
    let mut seen = Seen::default();
    crate::seeds(2).for_each(|seed| simulate(seed, 0.0, &mut seen));
    assert!(seen.confirmed > 300 && seen.refused == 0, "{seen:?}");
}
