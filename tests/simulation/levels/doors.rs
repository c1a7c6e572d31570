//! Obstacles that are switched while players and NPCs are on their way.

use glam::{Vec3, vec3};
use throng::{Chase, EntityId, Motion, NewEntity};

use super::{InYard, Yard, yard};
use crate::stage::secs;

/// The z at which the NPC passes the wall, if it does within the time.
fn crossing(yard: &mut Yard, npc: EntityId, seconds: u32) -> Option<f32> {
    (0..20 * seconds).find_map(|_| {
        yard.tick();
        Some(yard.rule(|zone| zone.position(npc).unwrap())).filter(|at| at.x < 5.0).map(|at| at.z)
    })
}

fn chaser(yard: &mut Yard, start: Vec3, target: EntityId) -> EntityId {
    yard.rule(|zone| {
        let npc = zone.spawn(NewEntity::creature(1, start), ()).unwrap();
        zone.chase(npc, target, Chase::at_speed(5.0)).map(|()| npc).unwrap()
    })
}

#[test]
fn a_chaser_whose_door_shuts_goes_round_by_the_other_even_from_its_threshold() {
    for ticks in [0, 1, 10, 27] {
        let mut yard = yard();
        let ada = yard.join("Ada");
        let target = yard.entity(ada);
        yard.rule(|zone| {
            zone.set_obstacle("door", false).and(zone.set_obstacle("side door", false)).unwrap()
        });
        let npc = chaser(&mut yard, vec3(12., 0., 0.), target);
        (0..ticks).for_each(|_| yard.tick());
        yard.rule(|zone| zone.set_obstacle("door", true).unwrap());
        let z = crossing(&mut yard, npc, 10);
        assert!(z.is_some_and(|z| (14.0..16.0).contains(&z)), "shut after {ticks} ticks: {z:?}");
    }
}

#[test]
fn a_chaser_waits_at_shut_doors_even_with_its_prey_in_reach_and_comes_when_one_opens() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    yard.start_at(ada, vec3(4.8, 0., 0.));
    let target = yard.entity(ada);
    let npc = chaser(&mut yard, vec3(6., 0., 0.), target);
    assert_eq!(crossing(&mut yard, npc, 2), None);
    yard.rule(|zone| zone.set_obstacle("side door", false).unwrap());
    assert!(crossing(&mut yard, npc, 5).is_some_and(|z| z > 14.0));
}

#[test]
fn a_door_that_shuts_on_a_player_who_cannot_know_yet_lets_it_pass() {
    for (shut_after, refusals) in [(1.9, 0), (0.5, 1)] {
        let mut yard = yard();
        let ada = yard.join("Ada");
        yard.set_lag(ada, secs(0.15), secs(0.05));
        yard.rule(|zone| zone.set_obstacle("door", false).unwrap());
        yard.run(secs(1.0));
        yard.steer(ada, Motion::moving(Vec3::ZERO, Vec3::X * 2.5));
        yard.run(secs(shut_after));
        yard.rule(|zone| zone.set_obstacle("door", true).unwrap());
        yard.run(secs(3.0 - shut_after));
        assert_eq!(yard.refusals(ada), vec!["MOVE_BLOCKED"; refusals]);
        assert_eq!(yard.place_of(ada).x > 5.2, refusals == 0);
    }
}
