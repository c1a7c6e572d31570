//! Moves that a level does not allow. Each is refused, and no rule sees the place that it claims.

use glam::{Vec3, vec3};
use prost::Message;
use throng::Motion;
use throng_proto::v1::{Action, ClientMessage, RecordBody};

use super::{InYard, in_air, standing, yard, yard_with};
use crate::stage::secs;

/// What a jump and a step can reach.
const HIGHEST_HONEST: f32 = 2.8;

#[test]
fn no_move_passes_a_wall_a_shut_door_a_floor_or_a_ceiling_in_one_step_or_in_many() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    for (from, to) in [
        (vec3(4., 0., 8.), vec3(7., 0., 8.)),
        (vec3(4., 0., 0.), vec3(7., 0., 0.)),
        (vec3(0., 0., 5.), vec3(0., -3., 5.)),
        (vec3(0., 0., -15.), vec3(0., 2.4, -15.)),
    ] {
        for steps in [1, 30] {
            let places = (1..=steps).map(|step| from.lerp(to, step as f32 / steps as f32));
            yard.start_at(ada, from).follow(
                &mut yard,
                places.map(|at| in_air(at, Vec3::ZERO, to.y)).map(|mut step| {
                    step.floor = step.floor.filter(|_| to.y > 0.0);
                    step
                }),
            );
            assert_eq!(yard.refusals(ada), ["MOVE_BLOCKED"], "to {to} in {steps}");
            let is_this_side = |at: &Vec3| at.x < 5.01 && (-0.051..1.4).contains(&at.y);
            assert_eq!(
                yard.seen().into_iter().find(|at| !is_this_side(at)),
                None,
                "to {to} in {steps}"
            );
        }
    }
}

#[test]
fn an_action_between_a_move_through_a_wall_and_one_back_finds_the_player_where_it_was() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    let forger = yard.start_at(ada, vec3(4., 0., 8.));
    forger.send(&mut yard, standing(6., 0., 8.));
    yard.line(ada)
        .forged
        .push(ClientMessage { action: Some(Action::default()), ..Default::default() });
    forger.send(&mut yard, standing(4., 0., 8.));
    assert_eq!(yard.refusals(ada), ["MOVE_BLOCKED"]);
    assert!(yard.seen().iter().all(|at| *at == vec3(4., 0., 8.)));
}

#[test]
fn hovering_and_rising_by_small_steps_are_refused_in_the_open_and_against_a_wall() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    for x in [0.0, 4.7] {
        for claims_arc in [false, true] {
            for height in [|_| 1.5, |step| 0.05 * step as f32] as [fn(u32) -> f32; 2] {
                let claim = |y| {
                    if claims_arc { in_air(vec3(x, y, 8.), Vec3::Y, y) } else { standing(x, y, 8.) }
                };
                yard.start_at(ada, vec3(x, 0., 8.))
                    .follow(&mut yard, (1..80).map(height).map(claim));
                assert_eq!(yard.refusals(ada), ["MOVE_UNSUPPORTED"]);
                assert!(yard.place_of(ada).y.abs() < 0.01);
                let highest = yard.seen().iter().map(|at| at.y).fold(0.0, f32::max);
                assert!(highest < if claims_arc { HIGHEST_HONEST } else { 0.55 }, "{highest}");
            }
        }
    }
}

#[test]
fn a_client_that_hovers_in_silence_or_stops_its_clock_is_refused_too() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    yard.start_at(ada, Vec3::ZERO).send(&mut yard, standing(0., 2., 0.));
    yard.run(secs(1.5));
    assert_eq!(yard.refusals(ada), ["MOVE_UNSUPPORTED"]);
    assert!(yard.seen().iter().all(|at| at.y < 0.01));

    let forger = yard.start_at(ada, Vec3::ZERO);
    for _ in 0..70 {
        forger.send(&mut yard, in_air(vec3(0., 1.5, 0.), Vec3::Y, 0.));
        yard.tick();
    }
    assert_eq!(yard.refusals(ada), ["MOVE_UNSUPPORTED"]);
}

#[test]
fn a_slow_fall_and_a_walk_or_a_skip_across_a_pit_are_refused() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    let slow_fall = (0..60)
        .map(|step| in_air(vec3(-12., -2.5 * (step as f32 / 20.).powi(2), 0.), -Vec3::Y, -20.));
    let walk = (1..=50).map(|step| standing(-9.5 - 0.25 * step as f32, 0., 0.));
    for moves in [Vec::from_iter(slow_fall), walk.collect()] {
        yard.start_at(ada, vec3(-9.9, 0., 0.)).follow(&mut yard, moves);
        assert_eq!(yard.refusals(ada), ["MOVE_UNSUPPORTED"]);
    }
    let mut yard = yard_with("agent = { height = 1 }");
    let ada = yard.join("Ada");
    yard.start_at(ada, vec3(-10.5, 0., 0.)).send(&mut yard, standing(-18.9, 0., 0.));
    assert_eq!(yard.refusals(ada), ["MOVE_UNSUPPORTED"]);
}

#[test]
fn a_body_does_not_coast_through_a_wall_a_floor_or_the_air() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    let start = vec3(4., 0., 8.);
    for claim in [
        Motion::moving(start, Vec3::X * 5.0),
        Motion::moving(start, vec3(-3., 5., 0.)),
        Motion::moving(start, vec3(-3., -5., 0.)),
        in_air(start, vec3(5., 8., 0.), 0.),
        in_air(start, vec3(0., -100., 0.), -20.),
        in_air(start, vec3(-1., 8., 0.), 1.5),
    ] {
        yard.start_at(ada, start).send(&mut yard, claim);
        yard.run(secs(3.0));
        let is_honest = |at: &Vec3| at.x < 5.0 && (-0.9..HIGHEST_HONEST).contains(&at.y);
        assert_eq!(yard.seen().into_iter().find(|at| !is_honest(at)), None, "{claim:?}");
        assert!(yard.place_of(ada).y.abs() < 0.01, "{claim:?} ends at {}", yard.place_of(ada));
    }
}

#[test]
fn a_logout_in_mid_air_is_saved_on_the_real_ground() {
    for floor in [-20.0, 1.5] {
        let mut yard = yard();
        let ada = yard.join("Ada");
        yard.start_at(ada, vec3(1., 0., 1.))
            .send(&mut yard, in_air(vec3(1., 1.5, 1.), Vec3::Y * 3.0, floor));
        yard.frame();
        yard.log_out(ada);
        yard.run(secs(1.0));
        let body = RecordBody::decode(yard.everything()[0].body.clone()).unwrap();
        assert!(Vec3::from(body.position.unwrap()).abs_diff_eq(vec3(1., 0., 1.), 0.001));
    }
}

#[test]
fn with_log_a_cheat_is_only_logged_and_with_off_it_is_not_looked_for() {
    for (check, logged) in [("log", 1), ("off", 0)] {
        let mut yard = yard_with(&format!("collision_check = '{check}'"));
        let ada = yard.join("Ada");
        let forger = yard.start_at(ada, vec3(4., 0., 8.));
        forger.send(&mut yard, standing(6., 0., 8.));
        assert!(yard.refusals(ada).is_empty());
        assert_eq!(yard.place_of(ada), vec3(6., 0., 8.));
        assert_eq!(yard.excused_moves(), logged);
    }
}
