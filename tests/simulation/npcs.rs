//! NPCs on the sample town's navmesh.

use throng::{Chase, Class, EntityId, Routine, Vec3};
use throng_sample_game::{
    SampleGame,
    messages::{Attack, Smite, action},
};

use crate::stage::{GROUND, Play, Stage, at, comings, secs};

const UPPER_FLOOR: Vec3 = Vec3::new(70.0, 6.0, -160.0);
const ISLAND: Vec3 = Vec3::new(880.0, 0.0, -200.0);

/// The town with nobody in it but these spawns.
fn town(spawns: &str) -> Stage {
    let zone = "[[zone]]\nname = 'proving-ground'\nnavmesh = 'town'\nmin = [-1000, -50, -1000]\nmax = [1000, 200, 1000]\nentrance = [0, 0, 0]";
    crate::stage::stage_in(&format!("{zone}\n{spawns}"))
}

/// Where the NPC is at each tick, which must be on the ground.
fn trail(stage: &mut Stage, npc: EntityId, ticks: usize) -> Vec<Vec3> {
    let mut step = || {
        stage.tick();
        let (position, ground) = stage.ground(|zone| {
            (zone.position(npc).unwrap(), zone.ground(zone.position(npc).unwrap()).unwrap())
        });
        assert!(position.distance(ground) < 0.2, "{position} is off the ground at {ground}");
        position
    };
    (0..ticks).map(|_| step()).collect()
}

fn only_creature(stage: &mut Stage) -> Option<EntityId> {
    stage.ground(|zone| zone.within(Vec3::ZERO, 2000.0, Class::Creature).pop())
}

#[test]
fn a_wanderer_follows_the_hill_while_a_player_is_near_and_sleeps_otherwise() {
    let mut stage = town("[[zone.spawn]]\nkind = 'townsfolk'\nat = [-520, 0, 380]");
    let (ada, npc) = (stage.join("Ada"), only_creature(&mut stage).unwrap());
    let asleep = trail(&mut stage, npc, 300);
    assert!(
        asleep.iter().all(|position| *position == asleep[0])
            && stage.world(GROUND).awake_npc_count() == 0
    );

    stage.put(ada, asleep[0]);
    let awake = trail(&mut stage, npc, 1500);
    assert!(
        awake.iter().any(|position| (position.y - asleep[0].y).abs() > 0.3),
        "it never went up or down"
    );
    assert!(awake.iter().all(|position| position.distance(asleep[0]) < 16.0));
    stage.put(ada, Vec3::ZERO);
    stage.run(secs(40.0));
    assert_eq!(stage.world(GROUND).awake_npc_count(), 0);
}

#[test]
fn a_patrol_goes_up_the_ramp_and_takes_the_link_down_again_and_again() {
    let mut stage = town("[[zone.link]]\nfrom = [51, 6, -160]\nto = [47, 0, -160]");
    let npc = stage.creature(at(40.0, -160.0));
    stage.ground(|zone| {
        zone.set_routine(npc, Routine::patrol([UPPER_FLOOR, at(40.0, -160.0)], 6.0).sleepless())
            .unwrap()
    });
    let mut step = || {
        stage.tick();
        stage.ground(|zone| zone.position(npc).unwrap())
    };
    let trail: Vec<Vec3> = (0..2400).map(|_| step()).collect();
    assert!(trail.iter().filter(|position| position.distance(UPPER_FLOOR) < 0.01).count() >= 3);
    for pair in trail.windows(2) {
        assert!(pair[0].distance(pair[1]) < 0.5);
        // The ramp is east of the hall, and the link west of it.
        assert!(
            (pair[1].y <= pair[0].y + 0.01 || pair[0].x > 89.0)
                && (pair[1].y >= pair[0].y - 0.01 || pair[0].x < 52.0),
            "{pair:?}"
        );
    }
}

#[test]
fn a_chaser_finds_its_way_through_the_gate_and_over_the_bridge() {
    let mut stage = town("");
    let (ada, npc) = (stage.join("Ada"), stage.creature(at(80.0, -40.0)));
    stage.put(ada, at(0.0, -500.0));
    let prey = stage.entity(ada);
    stage.ground(|zone| zone.chase(npc, prey, Chase::at_speed(10.0)).unwrap());
    let trail = trail(&mut stage, npc, 1300);
    assert!(
        trail.iter().any(|position| position.y > 3.5)
            && trail.last().unwrap().distance(at(0.0, -500.0)) <= 2.0
    );
    assert!(stage.searches(GROUND) <= 3);
}

#[test]
fn a_wolf_attacks_goes_home_healed_past_its_leash_and_respawns_after_its_death() {
    let mut stage = town("[[zone.spawn]]\nkind = 'wolf'\nat = [10, 0, 0]");
    let (ada, wolf) = (stage.join("Ada"), only_creature(&mut stage).unwrap());
    let me = stage.entity(ada);
    let health =
        |stage: &mut Stage, entity| stage.ground(|zone| zone.data(entity).unwrap().saved.health);
    stage.run(secs(4.0));
    stage.send(ada, action::Kind::Attack(Attack { target: wolf.0 }));
    stage.run(secs(0.2));
    assert!(health(&mut stage, me) < 100 && health(&mut stage, wolf) == 40);

    stage.put(ada, at(0.0, 400.0));
    let furthest = trail(&mut stage, wolf, 380)
        .into_iter()
        .map(|position| position.distance(at(10.0, 0.0)))
        .fold(0.0, f32::max);
    assert!((60.0..64.0).contains(&furthest), "{furthest}");
    assert_eq!(comings(&stage.events(ada), wolf), "+", "a combat target stays in view");
    stage.run(secs(5.0));
    assert_eq!(comings(&stage.events(ada), wolf), "-");
    assert!(
        stage.ground(|zone| zone.position(wolf)).unwrap().distance(at(10.0, 0.0)) < 0.2
            && health(&mut stage, wolf) == 60
    );

    stage.send(ada, action::Kind::Smite(Smite { target: wolf.0 }));
    stage.run(secs(59.0));
    assert_eq!(only_creature(&mut stage), None);
    stage.run(secs(2.0));
    assert!(only_creature(&mut stage).is_some_and(|new| new != wolf));
    assert_eq!(stage.warnings(), [""; 0]);
}

#[test]
fn a_wolf_ignores_a_player_in_stealth() {
    let mut stage = town("[[zone.spawn]]\nkind = 'wolf'\nat = [0, 0, 150]");
    let (ada, wolf) = (stage.join("Ada"), only_creature(&mut stage).unwrap());
    for (sneaking, target) in [(true, None), (false, Some(stage.entity(ada)))] {
        stage.send(ada, action::Kind::Sneak(sneaking));
        stage.tick();
        let beside = stage.ground(|zone| zone.position(wolf)).unwrap();
        stage.put(ada, beside);
        stage.run(secs(1.0));
        assert_eq!(stage.ground(|zone| zone.target(wolf)), target);
    }
}

#[test]
fn two_hundred_chasers_of_an_unreachable_player_back_off_while_a_reachable_chase_finishes() {
    let mut stage = town("");
    let (castaway, ada) = (stage.join("Bob"), stage.join("Ada"));
    stage.put(castaway, ISLAND);
    stage.put(ada, UPPER_FLOOR);
    let (unreachable, reachable) = (stage.entity(castaway), stage.entity(ada));
    let pack: Vec<EntityId> = (0..200).map(|n| stage.creature(at(n as f32 / 5.0, 0.0))).collect();
    let last = stage.creature(at(50.0, -40.0));
    stage.ground(|zone| {
        pack.iter()
            .map(|npc| (*npc, unreachable))
            .chain([(last, reachable)])
            .for_each(|(npc, prey)| zone.chase(npc, prey, Chase::at_speed(10.0)).unwrap())
    });
    stage.run(secs(2.0));
    assert!(stage.searches(GROUND) <= 3 * 200 + 1, "they did not back off");
    stage.run(secs(40.0));
    assert!(stage.searches(GROUND) <= 4 * 200 + 3);
    assert!(stage.ground(|zone| pack.iter().all(|npc| zone.target(*npc).is_none())));
    assert!(stage.ground(|zone| zone.position(last)).unwrap().distance(UPPER_FLOOR) <= 2.0);
}

#[test]
fn a_pet_follows_its_owner_stays_in_its_view_and_goes_when_it_does() {
    let mut stage = town("");
    let ada = stage.join("Ada");
    stage.send(ada, action::Kind::Pet(true));
    stage.run(secs(0.5));
    let pet = only_creature(&mut stage).unwrap();
    stage.put(ada, at(0.0, 250.0));
    stage.run(secs(45.0));
    assert_eq!(comings(&stage.events(ada), pet), "+");
    assert!(stage.scene(ada).position(pet.0).unwrap().distance(at(0.0, 250.0)) <= 3.1);
    stage.log_out(ada);
    stage.run(secs(1.0));
    assert_eq!(only_creature(&mut stage), None);
}

#[test]
fn the_sample_world_has_five_thousand_npcs_of_which_only_those_near_a_player_are_awake() {
    let mut stage = crate::stage::stage_in(throng::Game::world(&SampleGame::default()));
    let ada = stage.join("Ada");
    stage.run(secs(5.0));
    let dragons = stage.scene(ada).entities().filter(|(_, entity)| entity.kind() == 2).count();
    let world = stage.world("harbour");
    assert!(
        world.space().entity_count() > 5000
            && (3..500).contains(&world.awake_npc_count())
            && dragons == 3
    );
    assert_eq!(stage.warnings(), [""; 0]);
}
