//! Area attacks, death and revival.

use throng::{Class, Motion, Vec3};
use throng_sample_game::messages::{
    Attack, EntityKind, Gait, Revive, Stage as Setting, action, notice,
};

use crate::stage::{GROUND, Play, Stage, at, secs, stage, stage_in};

#[test]
fn after_a_death_and_a_revival_viewers_see_one_living_player_and_one_corpse() {
    for at_entrance in [false, true] {
        let mut stage = stage();
        let [victim, witness, far] = ["Ada", "Bob", "Cy"].map(|name| stage.join(name));
        [victim, witness].into_iter().for_each(|player| stage.put(player, at(500.0, 0.0)));
        stage.kill(victim);
        stage.send(victim, action::Kind::Revive(Revive { at_entrance }));
        stage.run(secs(1.0));
        let sees = |viewer| {
            let corpses = stage
                .scene(viewer)
                .entities()
                .filter(|(_, entity)| entity.kind() == EntityKind::Corpse as u32)
                .count();
            let players = stage.scene(viewer).entities().len() - corpses;
            (
                players - 1,
                corpses,
                stage.scene(viewer).motion(stage.entity(victim).0).map(|motion| motion.pose),
            )
        };
        let expected = if at_entrance {
            [(0, 1, None), (1, 0, Some(0))]
        } else {
            [(1, 1, Some(0)), (0, 0, None)]
        };
        assert_eq!([sees(witness), sees(far)], expected);
    }
}

#[test]
fn an_area_attack_looks_at_the_same_bodies_with_and_without_five_thousand_distant_npcs() {
    let looked_at = [0, 5000].map(|drifters| {
        let mut stage = stage();
        let crowd = stage.crowd(80);
        stage.send(crowd[0], action::Kind::Stage(Setting { drifters, ..Default::default() }));
        stage.run(secs(0.2));
        let space = stage.world(GROUND).space();
        assert_eq!(space.entity_count(), 80 + drifters as usize);
        assert!(space.candidates_within(Vec3::ZERO, 25.0, Class::Creature) < 50);
        space.candidates_within(Vec3::ZERO, 25.0, Class::Player)
    });
    assert_eq!(looked_at, [80, 80]);
}

#[test]
fn only_the_dead_are_seen_lying() {
    let mut stage = stage();
    let [ada, bob] = ["Ada", "Bob"].map(|name| stage.join(name));
    let shown = |stage: &mut Stage, pose| {
        let mut motion = Motion::at(Vec3::ZERO, 90.0);
        motion.pose = pose;
        stage.steer(ada, motion);
        stage.run(secs(1.0));
        stage.scene(bob).motion(stage.entity(ada).0).unwrap().pose
    };
    assert_eq!([shown(&mut stage, 1), shown(&mut stage, 2)], [0, 2]);
    stage.kill(ada);
    assert_eq!(shown(&mut stage, 0), 1);
}

#[test]
fn a_wolf_whose_prey_dies_or_leaves_turns_on_the_next() {
    for dies in [true, false] {
        let mut stage = stage_in(&format!(
            "{}\n[[zone.spawn]]\nkind = 'wolf'\nat = [0, 0, 0]",
            throng_tests::EMPTY_WORLD.split("\n\n").next().unwrap()
        ));
        let players = ["Ada", "Bob"].map(|name| stage.join(name));
        let wolf = stage.ground(|zone| zone.within(Vec3::ZERO, 50.0, Class::Creature)[0]);
        stage.run(secs(4.0));
        let prey = stage.ground(|zone| zone.target(wolf)).unwrap();
        let (victim, other) = if stage.entity(players[0]) == prey {
            (players[0], players[1])
        } else {
            (players[1], players[0])
        };
        if dies {
            stage.kill(victim);
        } else {
            stage.ground(|zone| zone.kick(prey, "")).unwrap();
        }
        stage.run(secs(3.0));
        assert_eq!(stage.ground(|zone| zone.target(wolf)), Some(stage.entity(other)));
    }
}

#[test]
fn a_moving_target_can_be_struck_where_a_late_client_sees_it() {
    for (speed, metres, is_hit) in
        [(0.0, 4.5, true), (0.0, 6.0, false), (6.0, 7.0, true), (6.0, 9.0, false)]
    {
        let mut stage = stage();
        let [ada, bob] = ["Ada", "Bob"].map(|name| stage.join(name));
        stage.put(bob, at(metres, 0.0));
        stage.run(secs(0.5));
        stage.steer(bob, Motion::moving(at(metres, 0.0), Vec3::Z * speed));
        stage.run(secs(0.1));
        stage.send(ada, action::Kind::Attack(Attack { target: stage.entity(bob).0 }));
        stage.tick();
        assert_eq!(stage.refusals(ada).is_empty(), is_hit, "{speed} m/s at {metres} m");
    }
}

#[test]
fn each_change_of_gait_is_answered_and_a_new_connection_is_told_the_last() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    let gait = |mounted| notice::Kind::Gait(Gait { mounted, levitating: false });
    [true, false, true].into_iter().for_each(|on| stage.send(ada, action::Kind::Mount(on)));
    stage.tick();
    assert_eq!(stage.notices(ada), [true, false, true].map(gait));
    let again = stage.connect("Ada");
    stage.run(secs(0.5));
    assert_eq!(stage.notices(again), [gait(true)]);
}
