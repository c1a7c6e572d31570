//! What is saved, when, and what a failure may and may not lose.

use std::collections::BTreeMap;

use prost::Message;
use throng::{Class, Save, Vec3, client::Event, testing::PlayerId};
use throng_proto::v1::{QueuedSave, Record, RecordBody};
use throng_sample_game::messages::{
    Confirm, Item, Loot, Offer, Port, Stage as Setting, action, notice,
};

use crate::stage::{GROUND, Play, Stage, at, secs, stage};

/// Changes a player's record in the database.
pub(crate) fn tamper<G: throng::Game>(
    stage: &throng::testing::Harness<G>,
    player: PlayerId,
    change: impl FnOnce(&mut Record, &mut RecordBody),
) {
    stage.with_store(async |store| {
        let mut record = store.record(stage.record(player).0).await.unwrap().unwrap().record;
        let mut body = RecordBody::decode(record.body.clone()).unwrap();
        change(&mut record, &mut body);
        let record = Some(Record {
            version: record.version + 1,
            body: body.encode_to_vec().into(),
            ..record
        });
        assert_eq!(
            store
                .write_saves(&[QueuedSave { record, ..Default::default() }])
                .await
                .unwrap()
                .applied,
            1
        );
    });
}

fn pay(stage: &mut Stage, player: PlayerId, class: Save, coins: u64) {
    let entity = stage.entity(player);
    stage.ground(|zone| zone.edit(entity, class).unwrap().bag_mut().coins += coins);
}

fn outcomes(stage: &mut Stage, player: PlayerId) -> Vec<bool> {
    let durable = |notice| {
        if let notice::Kind::Settled(settled) = notice { Some(settled.durable) } else { None }
    };
    stage.notices(player).into_iter().filter_map(durable).collect()
}

fn loot(stage: &mut Stage, player: PlayerId, corpse: u32, item: u64) {
    stage.send(player, action::Kind::Loot(Loot { corpse, item }));
}

#[test]
fn each_class_reaches_the_database_within_its_deadline() {
    // Half a second of each is the writer's batching.
    for (class, seconds) in [(Save::Now, 0.1), (Save::Soon, 1.55), (Save::Later, 5.55)] {
        let mut stage = stage();
        let crowd = stage.crowd(30);
        stage.run(secs(6.0));
        crowd.iter().for_each(|player| pay(&mut stage, *player, class, 5));
        stage.run(secs(seconds));
        assert_eq!(stage.saved_totals().1, 30 * 105, "{class:?}");
    }
}

#[test]
fn a_crash_at_any_step_of_a_trade_keeps_both_halves_or_neither_and_all_that_was_confirmed() {
    let mut endings = std::collections::BTreeSet::new();
    for ticks in 0..10 {
        let mut stage = stage();
        let (ada, bob) = (stage.join("Ada"), stage.join("Bob"));
        stage.set_database_delay(secs(0.2));
        stage.sell(ada, bob, 30);
        (0..ticks).for_each(|_| stage.tick());
        let confirmed = outcomes(&mut stage, ada) == [true];
        // A call that is still on its way when the zone dies may arrive, or be fenced off.
        stage.crash(GROUND);
        stage.run(secs(3.0));
        let holdings =
            [ada, bob].map(|player| stage.bag(player)).map(|bag| (bag.items.len(), bag.coins));
        let happened = holdings == [(3, 130), (5, 70)];
        assert!(
            happened || (holdings == [(4, 100); 2] && !confirmed),
            "after {ticks} ticks: {holdings:?}"
        );
        endings.insert(happened);
    }
    assert_eq!(endings.len(), 2);
}

#[test]
fn an_item_looted_by_two_in_one_tick_goes_to_one_and_a_full_bag_leaves_it_on_the_corpse() {
    let mut stage = stage();
    let [dead, ada, bob] = ["Dead", "Ada", "Bob"].map(|name| stage.join(name));
    let (items, corpse) = (stage.bag(dead).items, stage.kill(dead));
    [ada, bob].into_iter().for_each(|player| loot(&mut stage, player, corpse, items[0].serial));
    stage.run(secs(0.5));
    assert_eq!(
        (outcomes(&mut stage, ada), stage.refusals(bob)),
        (vec![true], vec!["NOT_HELD".to_owned()])
    );

    let full = stage.entity(ada);
    let pebbles = (1..=11).map(|serial| Item { serial, name: "Pebble".into() });
    stage.ground(|zone| zone.edit(full, Save::Now).unwrap().bag_mut().items.extend(pebbles));
    loot(&mut stage, ada, corpse, items[1].serial);
    stage.run(secs(0.5));
    assert_eq!(stage.refusals(ada), ["BAG_FULL"]);
    assert_eq!(
        stage.ground(|zone| zone.data(throng::EntityId(corpse)).unwrap().bag().items.clone()),
        items[1..]
    );
    assert_eq!(stage.saved_totals(), (12 + 11, 300));
}

#[test]
fn gold_gained_while_writers_are_paused_survives_a_relog_and_the_late_save_changes_nothing() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    stage.faults().writers_paused = true;
    pay(&mut stage, ada, Save::Soon, 1);
    stage.run(secs(2.0));
    pay(&mut stage, ada, Save::Later, 50);
    stage.log_out(ada);
    stage.run(secs(1.0));
    let again = stage.join("Ada");
    assert_eq!(stage.bag(again).coins, 151);
    stage.faults().writers_paused = false;
    stage.run(secs(1.0));
    assert_eq!(stage.saved_bag(again).coins, 151);
}

#[test]
fn with_slow_saves_the_new_zone_has_the_loot_and_the_old_zone_s_late_save_is_refused() {
    let mut stage = stage();
    let (dead, ada) = (stage.join("Dead"), stage.join("Ada"));
    let corpse = stage.kill(dead);
    stage.faults().writers_paused = true;
    pay(&mut stage, ada, Save::Soon, 1);
    stage.run(secs(1.5));
    loot(&mut stage, ada, corpse, 0);
    stage.send(ada, action::Kind::Port(Port { zone: "marsh".into() }));
    stage.run(secs(3.5));
    stage.transactions();
    stage.faults().writers_paused = false;
    stage.tick();
    assert!(
        stage.transactions().concat().iter().any(|record| record.id == stage.record(ada).0),
        "the late save came"
    );
    assert_eq!(
        (
            stage.zone_of(ada).to_owned(),
            stage.bag(ada).items.len(),
            stage.saved_bag(ada).items.len()
        ),
        ("marsh".to_owned(), 8, 8)
    );
}

#[test]
fn a_character_that_logs_in_through_two_gateways_has_one_body_and_the_loser_is_told_why() {
    for at_once in [true, false] {
        let mut stage = stage();
        let first = if at_once { stage.connect("Ada") } else { stage.join("Ada") };
        if !at_once {
            pay(&mut stage, first, Save::Later, 7);
        }
        let second = stage.join("Ada");
        assert_eq!(stage.refusals(first), ["LOGGED_IN_ELSEWHERE"]);
        assert_eq!(stage.ground(|zone| zone.players().count()), 1);
        assert_eq!(stage.bag(second).coins, if at_once { 100 } else { 107 });
    }
}

#[test]
fn a_corrupt_record_fails_only_its_own_login_and_is_left_untouched() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    stage.log_out(ada);
    stage.run(secs(1.0));
    tamper(&stage, ada, |_, body| body.data = vec![0xff; 9].into());
    let (again, bob) = (stage.connect("Ada"), stage.connect("Bob"));
    stage.run(secs(1.0));
    assert_eq!(
        (stage.refusals(again), stage.refusals(bob)),
        (vec!["RECORD_UNREADABLE".to_owned()], vec![])
    );
    let stored =
        stage.with_store(async |store| store.record(stage.record(ada).0).await).unwrap().unwrap();
    assert_eq!(
        (RecordBody::decode(stored.record.body).unwrap().data, stored.held),
        (vec![0xff; 9].into(), false)
    );
    assert_eq!(stage.bag(bob).coins, 100);
}

#[test]
fn a_gift_from_a_character_whose_saves_fail_is_undone_whole_without_holding_up_other_trades() {
    let mut stage = stage();
    let [ada, bob, cy, di, eve] = ["Ada", "Bob", "Cy", "Di", "Eve"].map(|name| stage.join(name));
    let bloated = stage.entity(ada);
    stage.ground(|zone| {
        zone.edit(bloated, Save::Later).unwrap().saved.name =
            "x".repeat(throng_persistence::store::MAX_RECORD_BYTES)
    });
    stage.set_database_delay(secs(0.5));
    stage.sell(ada, bob, 10);
    stage.sell(cy, di, 20);
    // Eve is joined to the doomed group while its commit is in flight.
    stage.sell(bob, eve, 5);
    stage.run(secs(8.0));
    assert_eq!(
        [ada, bob, cy, di, eve].map(|player| stage.saved_bag(player).coins),
        [100, 100, 120, 80, 100]
    );
    assert_eq!(
        [ada, bob, cy, di, eve].map(|player| stage.bag(player).items.len()),
        [4, 4, 3, 5, 4]
    );
    assert_eq!(
        [ada, bob, cy, eve].map(|player| outcomes(&mut stage, player)),
        [vec![false], vec![false; 2], vec![true], vec![false]]
    );
}

#[test]
fn two_hundred_players_saves_spread_evenly_over_the_period_however_slow_the_database() {
    let mut stage = stage();
    let crowd = stage.crowd(200);
    stage.set_database_delay(secs(0.2));
    stage.run(secs(6.0));
    let entities: Vec<_> = crowd.iter().map(|player| stage.entity(*player)).collect();
    let world = stage.world(GROUND);
    let per_tick = (0..100).map(|_| {
        world.with_zone(|_, zone| {
            entities
                .iter()
                .for_each(|entity| zone.edit(*entity, Save::Later).unwrap().saved.health = 99)
        });
        world.step(0).queued.len()
    });
    assert_eq!(per_tick.collect::<Vec<_>>(), [2; 100]);
}

#[test]
fn damage_five_buffs_and_death_for_eighty_is_one_snapshot_each_in_one_transaction() {
    let mut stage = stage();
    let crowd = stage.crowd(80);
    stage.run(secs(6.0));
    stage.send(crowd[0], action::Kind::Stage(Setting { breath_ms: 3000, ..Default::default() }));
    stage.run(secs(2.9));
    stage.transactions();
    stage.run(secs(2.0));
    let saved = stage.saved();
    assert!(
        crowd
            .iter()
            .map(|player| &saved[&stage.record(*player)].saved)
            .all(|saved| saved.health == 0 && saved.buffs.len() == 5)
    );

    // The rest are the checkpoints that every second has, of a record or three.
    let (large, routine): (Vec<_>, Vec<_>) =
        stage.transactions().into_iter().partition(|records| records.len() > 4);
    assert!(large.len() == 1 && routine.len() <= 2, "{} and {}", large.len(), routine.len());
    let snapshots: BTreeMap<u64, u64> =
        large[0].iter().map(|record| (record.id, record.version)).collect();
    assert_eq!((large[0].len(), snapshots.len()), (160, 160));
}

#[test]
fn while_the_database_is_down_play_goes_on_trades_are_refused_and_nothing_is_lost() {
    let mut stage = stage();
    let (ada, bob) = (stage.join("Ada"), stage.join("Bob"));
    stage.set_database_delay(secs(1000.0));
    pay(&mut stage, ada, Save::Now, 9);
    stage.steer(bob, throng::Motion::moving(Vec3::ZERO, Vec3::X));
    stage.run(secs(5.0));
    assert!(stage.scene(ada).position(stage.entity(bob).0).unwrap().x > 4.0);
    stage.sell(ada, bob, 1);
    stage.send(bob, action::Kind::Port(Port { zone: "marsh".into() }));
    stage.run(secs(0.5));
    assert_eq!(stage.refusals(bob), ["SAVES_STALLED"; 2]);
    stage.set_database_delay(secs(0.0));
    stage.run(secs(0.5));
    assert_eq!(stage.saved_bag(ada).coins, 109);
}

#[test]
fn a_checkpoint_bounds_the_loss_when_the_queue_loses_everything() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    stage.faults().queue_loss = 1.0;
    stage.run(secs(2.0));
    pay(&mut stage, ada, Save::Soon, 3);
    stage.run(secs(30.0));
    assert_eq!(stage.saved_bag(ada).coins, 100);
    stage.run(secs(30.1));
    assert_eq!(stage.saved_bag(ada).coins, 103);
}

#[test]
fn a_dead_zone_s_queued_saves_land_before_its_records_are_claimed_again() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    stage.faults().writers_paused = true;
    pay(&mut stage, ada, Save::Soon, 3);
    stage.run(secs(1.1));
    stage.crash(GROUND);
    stage.run(secs(2.0));
    stage.faults().writers_paused = false;
    stage.run(secs(1.0));
    assert_eq!(stage.bag(ada).coins, 103);
}

#[test]
fn a_corpse_keeps_its_gear_through_a_restart_and_decays_once_it_is_empty() {
    let mut stage = stage();
    let (dead, ada) = (stage.join("Dead"), stage.join("Ada"));
    stage.kill(dead);
    stage.crash(GROUND);
    stage.run(secs(60.0));
    let corpses =
        |stage: &mut Stage| stage.ground(|zone| zone.within(Vec3::ZERO, 50.0, Class::Inert));
    let [corpse] = corpses(&mut stage)[..] else { panic!("one corpse") };
    loot(&mut stage, ada, corpse.0, 0);
    stage.run(secs(31.0));
    assert_eq!(
        (corpses(&mut stage).len(), stage.saved().len(), stage.saved_bag(ada).items.len()),
        (0, 2, 8)
    );
}

#[test]
fn an_offer_that_is_changed_voids_its_confirmation() {
    let mut stage = stage();
    let (ada, bob) = (stage.join("Ada"), stage.join("Bob"));
    let offer = |stage: &mut Stage, from, to, coins| {
        stage.send(
            from,
            action::Kind::Offer(Offer {
                partner: stage.entity(to).0,
                items: vec![],
                coins,
                continues: false,
            }),
        );
        stage.tick();
    };
    offer(&mut stage, ada, bob, 50);
    offer(&mut stage, bob, ada, 1);
    stage.send(bob, action::Kind::Confirm(Confirm { offer: 1, giving: None }));
    stage.tick();
    offer(&mut stage, ada, bob, 0);
    stage.send(ada, action::Kind::Confirm(Confirm { offer: 2, giving: None }));
    stage.send(bob, action::Kind::Confirm(Confirm { offer: 1, giving: None }));
    stage.run(secs(0.5));
    assert_eq!(
        (stage.refusals(bob), stage.bag(bob).coins),
        (vec!["OFFER_CHANGED".to_owned()], 100)
    );
}

#[test]
fn a_zone_line_takes_a_player_to_the_next_zone_on_the_same_connection() {
    let line = "[[zone.spawn]]\nkind = 'zone-line'\nat = [10, 0, 0]\nproperties = { to = 'marsh', arrive = [7, 0, 7] }\n[[zone]]\nname = \"marsh\"";
    let world = throng_tests::EMPTY_WORLD.replace("[[zone]]\nname = \"marsh\"", line);
    let mut stage = crate::stage::stage_in(&world);
    for (name, sneaks) in [("Ada", false), ("Bob", true)] {
        let player = stage.join(name);
        stage.send(player, action::Kind::Sneak(sneaks));
        stage.steer(player, throng::Motion::moving(Vec3::ZERO, Vec3::X * 5.0));
        stage.run(secs(4.0));
        let is_arrival =
            |event: &Event| matches!(event, Event::Arrived { zone, .. } if zone == "marsh");
        assert!(stage.events(player).iter().any(is_arrival), "{name}");
        assert_eq!(stage.scene(player).position(stage.entity(player).0), Some(at(7.0, 7.0)));
    }
}

#[test]
fn a_bag_is_shown_only_when_every_transfer_in_it_is_durable() {
    let mut stage = stage();
    let (dead, ada) = (stage.join("Dead"), stage.join("Ada"));
    let (items, corpse) = (stage.bag(dead).items, stage.kill(dead));
    stage.set_database_delay(secs(0.5));
    stage.events(ada);
    for item in &items[..2] {
        loot(&mut stage, ada, corpse, item.serial);
        stage.run(secs(0.2));
    }
    stage.run(secs(3.0));
    let sign = |event| match event {
        Event::Message(_) => Some("settled".to_owned()),
        Event::OwnState { data, .. } => {
            let bag =
                <throng_sample_game::messages::Bag as prost::Message>::decode(data.as_slice());
            Some(format!("{} items", bag.unwrap().items.len()))
        }
        _ => None,
    };
    assert_eq!(
        stage.events(ada).into_iter().filter_map(sign).collect::<Vec<_>>(),
        ["5 items", "settled", "6 items", "settled"]
    );
}

#[test]
fn a_refused_trade_raises_the_claims_of_both_sides_so_that_their_old_saves_are_shut_out() {
    let mut stage = stage();
    let (ada, bob) = (stage.join("Ada"), stage.join("Bob"));
    stage.run(secs(0.5));
    let claims = |stage: &Stage| {
        [ada, bob].map(|player| {
            let id = stage.record(player).0;
            stage.with_store(async |store| store.record(id).await.unwrap().unwrap().record.claim)
        })
    };
    let before = claims(&stage);
    stage.sell(ada, bob, 5);
    stage.faults().raised_claim = 1.0;
    assert!(stage.run_until(secs(2.0), |stage| !stage.warnings().is_empty()));
    stage.faults().raised_claim = 0.0;
    stage.run(secs(2.0));
    assert_eq!(claims(&stage), before.map(|claim| claim + 1));
}
