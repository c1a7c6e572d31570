//! Copies of an instanced zone, from the port that makes one to its retirement.

use throng::{Code, NewEntity, Vec3, testing::PlayerId};
use throng_sample_game::messages::{Port, Revive, action::Kind, dungeon_order};
use throng_tests::DUNGEON_WORLD;

use crate::stage::{GROUND, Play, Stage, at, blank, dungeon, secs, stage_in};

fn send_to(stage: &mut Stage, player: PlayerId, key: &str) -> Result<(), Code> {
    let (zone, entity) = (stage.zone_of(player).to_owned(), stage.entity(player));
    stage
        .with_zone(&zone, |_, zone| zone.port_to_instance(entity, "crypt", key, None))
        .map_err(|refusal| refusal.code())
}

/// Returns the copy's name.
fn enter(stage: &mut Stage, player: PlayerId, key: &str) -> String {
    send_to(stage, player, key).unwrap();
    stage.run(secs(1.0));
    stage.zone_of(player).to_owned()
}

fn leave(stage: &mut Stage, player: PlayerId) {
    stage.send(player, Kind::Port(Port { zone: GROUND.into() }));
    stage.run(secs(1.0));
}

fn position(stage: &mut Stage, player: PlayerId) -> Vec3 {
    let (zone, entity) = (stage.zone_of(player).to_owned(), stage.entity(player));
    stage.with_zone(&zone, |_, zone| zone.position(entity)).unwrap()
}

#[test]
fn a_key_has_one_copy_whichever_zones_port_to_it_at_once() {
    let mut stage = stage_in(DUNGEON_WORLD);
    let [ada, bob, eve] = ["Ada", "Bob", "Eve"].map(|name| stage.join(name));
    stage.send(bob, Kind::Port(Port { zone: "marsh".into() }));
    stage.run(secs(1.0));
    for (player, key) in [(ada, "ours"), (bob, "ours"), (eve, "hers")] {
        send_to(&mut stage, player, key).unwrap();
    }
    stage.run(secs(1.0));
    let [ours, his, hers] = [ada, bob, eve].map(|player| stage.zone_of(player).to_owned());
    assert!(ours.starts_with("crypt#") && ours == his && ours != hers);
    assert_eq!(stage.instances(), [(ours.clone(), "ours".into()), (hers, "hers".into())].into());
    assert_eq!([ada, eve].map(|player| stage.scene(player).entities().len()), [2, 1]);
    stage.with_zone(&ours, |_, zone| {
        assert_eq!((zone.template(), zone.instance_key()), ("crypt", Some("ours")))
    });
    for zone in [ours.as_str(), "crypt"] {
        stage.send(eve, Kind::Port(Port { zone: zone.into() }));
    }
    stage.run(secs(0.5));
    assert_eq!(
        (stage.refusals(eve), stage.warnings().len()),
        (vec!["NO_SUCH_ZONE".to_owned(); 2], 0)
    );
}

#[test]
fn an_empty_copy_retires_after_its_time_and_its_name_is_not_used_again() {
    let mut stage = stage_in(DUNGEON_WORLD);
    let ada = stage.join("Ada");
    let first = enter(&mut stage, ada, "ours");
    stage.run(secs(30.0));
    leave(&mut stage, ada);
    stage.run(secs(17.0));
    assert_eq!(enter(&mut stage, ada, "ours"), first);
    leave(&mut stage, ada);
    stage.run(secs(20.0));
    assert!(stage.instances().is_empty());
    let directory = stage.with_store(async |store| store.directory().await).unwrap();
    assert!(
        directory.zones.iter().all(|zone| !zone.lease.as_ref().unwrap().zone.starts_with("crypt"))
    );
    assert_ne!(enter(&mut stage, ada, "ours"), first);
}

#[test]
fn one_who_was_saved_in_a_retired_copy_comes_back_at_its_exit_with_her_corpse_s_gear() {
    let mut stage = stage_in(DUNGEON_WORLD);
    let ada = stage.join("Ada");
    enter(&mut stage, ada, "ours");
    stage.kill(ada);
    stage.send(ada, Kind::Revive(Revive::default()));
    stage.log_out(ada);
    stage.run(secs(1.0));
    stage.transactions();
    while !stage.instances().is_empty() {
        assert_eq!((stage.saved().len(), stage.saved_parcels().len()), (2, 0));
        stage.tick();
    }
    assert_eq!((stage.saved().len(), stage.saved_parcels().len()), (1, 1));
    let ada = stage.join("Ada");
    stage.run(secs(0.5));
    assert_eq!(
        (position(&mut stage, ada), stage.zone_of(ada), stage.saved_bag(ada).items.len()),
        (at(10.0, 0.0), "marsh", 4)
    );
}

#[test]
fn entities_that_the_rules_leave_go_to_the_exit() {
    let mut stage = stage_in(DUNGEON_WORLD);
    let ada = stage.join("Ada");
    stage.with_zone("marsh", |_, _| ());
    let copy = enter(&mut stage, ada, "ours");
    stage.with_zone(&copy, |game, zone| {
        // It has no owner, so the sample's rule fails over it.
        let mut chest = blank();
        chest.saved.decays_unix_ms = u64::MAX / 2;
        chest.bag_mut().items.push(Default::default());
        let chest = throng::Game::decode(game, &throng::Game::encode(game, &chest)).unwrap();
        let spawned = (0..600).take_while(|_| {
            zone.spawn(NewEntity::inert(1, at(50.0, 50.0)).persistent(), chest.clone()).is_ok()
        });
        assert_eq!(spawned.count(), 512);
        zone.retire().unwrap();
    });
    stage.run(secs(2.0));
    assert!(stage.instances().is_empty() && stage.zone_of(ada) == "marsh");
    let places: Vec<Vec3> = stage.with_zone("marsh", |_, zone| {
        zone.persistent_entities().iter().map(|id| zone.position(*id).unwrap()).collect()
    });
    assert_eq!(places, [at(10.0, 0.0); 512]);
}

#[test]
fn retirement_yields_to_an_arrival_at_whichever_tick_that_starts() {
    let mut outcomes = Vec::new();
    for ticks in 0..12 {
        let mut stage = stage_in(DUNGEON_WORLD);
        let (ada, bob) = (stage.join("Ada"), stage.join("Bob"));
        stage.send(ada, dungeon(dungeon_order::Kind::Enter(true)));
        stage.run(secs(1.0));
        let (copy, key) = stage.instances().pop_first().unwrap();
        stage.kill(ada);
        stage.set_database_delay(secs(0.15));
        stage.send(ada, dungeon(dungeon_order::Kind::Finish(true)));
        (0..ticks).for_each(|_| stage.tick());
        send_to(&mut stage, bob, &key).unwrap();
        stage.run(secs(3.0));
        let (his, has_yielded) = (stage.zone_of(bob).to_owned(), stage.zone_of(bob) == copy);
        assert_eq!(stage.instances(), [(his.clone(), key)].into(), "after {ticks} ticks");
        let corpses = stage.with_zone(&his, |_, zone| zone.persistent_entities().len());
        assert_eq!(
            (corpses, stage.saved_bag(ada).items.len()),
            if has_yielded { (1, 0) } else { (0, 4) }
        );
        outcomes.push((
            has_yielded,
            stage.warnings().iter().any(|warning| warning.starts_with("Dropped")),
        ));
    }
    outcomes.dedup();
    assert_eq!(outcomes.last(), Some(&(false, false)));
    assert!(outcomes.contains(&(true, true)), "no retirement was refused: {outcomes:?}");
}

#[test]
fn copies_go_to_the_least_loaded_replica_stay_there_and_outlive_it() {
    let mut stage = stage_in(DUNGEON_WORLD);
    let players = stage.crowd(12);
    let second = stage.add_replica();
    stage.run(secs(2.0));
    let copies: Vec<String> =
        (0..4).map(|index| enter(&mut stage, players[index], &index.to_string())).collect();
    let holders =
        |stage: &mut Stage| copies.iter().map(|copy| stage.lease(copy).replica).collect::<Vec<_>>();
    let before = holders(&mut stage);
    assert!(before[0] == second && before.contains(&1), "{before:?}");
    stage.add_replica();
    stage.run(secs(90.0));
    assert_eq!(holders(&mut stage), before);
    stage.kill(players[0]);
    stage.kill_replica(second);
    stage.run(secs(3.0));
    assert!(stage.zone_of(players[0]) == copies[0] && !holders(&mut stage).contains(&second));
    assert_eq!(stage.scene(players[0]).entities().len(), 2);
}

#[test]
fn a_full_copy_and_one_copy_too_many_are_refused_before_the_port() {
    let mut stage = stage_in(&format!("{DUNGEON_WORLD}max_copies = 2"));
    let players = stage.crowd(9);
    for player in &players[..6] {
        send_to(&mut stage, *player, "first").unwrap();
    }
    send_to(&mut stage, players[6], "second").unwrap();
    for _ in 0..2 {
        assert_eq!(
            ["first", "third", ""].map(|key| send_to(&mut stage, players[7], key)),
            [Code::ZONE_FULL, Code::ZONE_FULL, Code::BAD_KEY].map(Err)
        );
        stage.run(secs(5.0));
    }
    assert_eq!(enter(&mut stage, players[8], "second"), stage.zone_of(players[6]));
}

#[test]
fn a_party_that_fills_its_copy_can_go_back_in_as_soon_as_it_has_left() {
    let mut stage = stage_in(DUNGEON_WORLD);
    let players = stage.crowd(6);
    for _ in 0..3 {
        players.iter().for_each(|player| send_to(&mut stage, *player, "ours").unwrap());
        stage.run(secs(0.6));
        players
            .iter()
            .for_each(|player| stage.send(*player, Kind::Port(Port { zone: GROUND.into() })));
        stage.run(secs(0.6));
    }
}
