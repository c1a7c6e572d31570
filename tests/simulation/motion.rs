//! What clients draw of others' motion, and what the zone accepts of their own.

use prost::Message;
use throng::{EntityId, Mobility, Motion, Vec3, client::Event, testing::PlayerId};
use throng_proto::v1::{self, ClientMessage, RecordBody, item};

use crate::stage::{GROUND, Play, Stage, at, secs, stage};

/// Where the viewer draws the entity in each of the next frames, which are 10 ms apart.
fn film(stage: &mut Stage, viewer: PlayerId, entity: EntityId, frames: usize) -> Vec<Vec3> {
    let mut shoot = || {
        stage.frame();
        stage.scene(viewer).position(entity.0).unwrap()
    };
    (0..frames).map(|_| shoot()).collect()
}

fn steps(film: &[Vec3]) -> impl Iterator<Item = Vec3> {
    film.windows(2).map(|pair| pair[1] - pair[0])
}

/// Sends a move that the client library never would, with the right placement counter.
fn forge(stage: &mut Stage, player: PlayerId, change: impl FnOnce(&mut v1::Move)) {
    stage.line(player).tap = Some(Vec::new());
    stage.put(player, at(1.0, 1.0));
    stage.run(secs(0.2));
    let frames =
        v1::Frame::decode(stage.line(player).tap.take().unwrap().concat().as_slice()).unwrap();
    let counter = |item: v1::Item| {
        if let Some(item::Kind::Placement(placement)) = item.kind {
            Some(placement.counter)
        } else {
            None
        }
    };
    let placement = frames.items.into_iter().find_map(counter).unwrap();
    let mut input =
        v1::Move { placement, position: Some(at(1.0, 1.0).into()), ..Default::default() };
    change(&mut input);
    stage.line(player).forged.push(ClientMessage { r#move: Some(input), ..Default::default() });
    stage.run(secs(0.5));
}

#[test]
fn a_stop_that_the_slow_lane_or_a_skip_leaves_out_still_ends_on_the_true_resting_place() {
    for skipped in [false, true] {
        let mut stage = stage();
        let start = at(if skipped { 5.0 } else { 600.0 }, 0.0);
        let (viewer, npc) = (stage.join("Ada"), stage.creature(start));
        stage.ground(|zone| {
            zone.set_zone_wide(npc, true)
                .and(zone.set_motion(npc, Motion::moving(start, at(3.3, 1.7))))
                .unwrap()
        });
        stage.line(viewer).deaf = skipped;
        stage.run(secs(4.15));
        let rest = stage.ground(|zone| {
            let rest = zone.position(npc).unwrap();
            zone.set_motion(npc, Motion::at(rest, 0.0)).map(|()| rest).unwrap()
        });
        stage.run(secs(1.0));
        stage.line(viewer).deaf = false;
        stage.run(secs(3.0));
        assert!(stage.scene(viewer).position(npc.0).unwrap().abs_diff_eq(rest, 0.0051));
    }
}

#[test]
fn a_jump_at_a_slow_rate_and_then_silence_is_a_smooth_arc_that_ends_on_the_ground() {
    let mut stage = stage();
    let (viewer, jumper) = (stage.join("Ada"), stage.join("Bob"));
    stage.session(viewer).pace(200);
    stage.run(secs(3.0));
    stage.steer(jumper, Motion::moving(Vec3::ZERO, Vec3::X * 5.0).jumping(8.0));
    let entity = stage.entity(jumper);
    let mut drawn = film(&mut stage, viewer, entity, 30);
    stage.line(jumper).mute = true;
    stage.line(viewer).deaf = true;
    drawn.extend(film(&mut stage, viewer, entity, 200));

    let peak = drawn.iter().map(|point| point.y).fold(0.0, f32::max);
    assert!((peak - 1.6).abs() < 0.03, "{peak}");
    assert!(drawn.iter().all(|point| point.y >= 0.0) && drawn.last().unwrap().y == 0.0);
    assert!(steps(&drawn).all(|step| step.length() < 0.2), "it snapped");
    let rises: Vec<bool> =
        steps(&drawn).filter(|step| step.y != 0.0).map(|step| step.y > 0.0).collect();
    assert_eq!(rises.chunk_by(|a, b| a == b).count(), 2, "up once and down once");
    assert_eq!(stage.scene(viewer).delay_ms(), -150.0);
}

#[test]
fn drawn_motion_never_reverses_or_snaps_while_the_interval_changes_under_jitter() {
    for seed in crate::seeds(5) {
        let mut stage = stage();
        stage.reseed(seed);
        let (viewer, npc) = (stage.join("Ada"), stage.creature(at(-90.0, 0.0)));
        stage.line(viewer).delay_ms = 30..=190;
        stage.run(secs(1.0));
        let (mut rng, mut drawn) = (fastrand::Rng::with_seed(seed), Vec::new());
        for leg in 0..120 {
            if leg % 10 == 0 {
                stage.session(viewer).pace([200, 50][leg / 10 % 2]);
            }
            let velocity = at(3.0 + 3.0 * rng.f32(), 4.0 * rng.f32() - 2.0);
            stage.ground(|zone| {
                zone.set_motion(npc, Motion::moving(zone.position(npc).unwrap(), velocity)).unwrap()
            });
            drawn.extend(film(&mut stage, viewer, npc, 25));
        }
        assert!(drawn.last().unwrap().x > 20.0);
        // At its fastest the entity goes 6.4 cm in a frame.
        let worst = steps(&drawn).find(|step| step.x < -1e-4 || step.length() > 0.11);
        assert_eq!(worst, None, "seed {seed}");
    }
}

#[test]
fn a_teleport_ignores_moves_in_flight_without_penalty_and_viewers_snap_even_after_a_skip() {
    for skipped in [false, true] {
        let mut stage = stage();
        let (viewer, runner) = (stage.join("Ada"), stage.join("Bob"));
        stage.line(runner).delay_ms = 200..=200;
        stage.line(viewer).deaf = skipped;
        stage.run(secs(3.0));
        stage.steer(runner, Motion::moving(Vec3::ZERO, Vec3::X * 5.0));
        stage.run(secs(1.0));
        stage.put(runner, at(0.0, 60.0));
        let entity = stage.entity(runner);
        let mut drawn = film(&mut stage, viewer, entity, 100);
        stage.line(viewer).deaf = false;
        drawn.extend(film(&mut stage, viewer, entity, 300));

        assert_eq!(stage.ground(|zone| zone.position(entity)), Ok(at(0.0, 60.0)));
        assert_eq!(stage.refusals(runner), [""; 0]);
        assert!(drawn.iter().all(|point| point.z == 0.0 || *point == at(0.0, 60.0)), "it slid");
        assert_eq!(drawn.last(), Some(&at(0.0, 60.0)));
    }
}

#[test]
fn a_move_with_a_wild_number_is_refused_by_name_and_never_relayed_or_saved() {
    let mut stage = stage();
    let (viewer, player) = (stage.join("Ada"), stage.join("Bob"));
    let fields: [fn(&mut v1::Move, f32); 3] = [
        |input, wild| input.position = Some(at(wild, 1.0).into()),
        |input, wild| input.velocity = Some(at(0.0, wild).into()),
        |input, wild| input.floor = Some(wild),
    ];
    for (field, too_large) in
        fields.into_iter().zip(["MOVE_OUT_OF_BOUNDS", "MOVE_TOO_FAST", "MOVE_OUT_OF_BOUNDS"])
    {
        for (wild, name) in
            [(f32::NAN, "MOVE_NOT_FINITE"), (f32::INFINITY, "MOVE_NOT_FINITE"), (1e30, too_large)]
        {
            forge(&mut stage, player, |input| field(input, wild));
            assert_eq!(stage.refusals(player), [name]);
            assert_eq!(stage.scene(viewer).position(stage.entity(player).0), Some(at(1.0, 1.0)));
        }
    }
    stage.run(secs(6.0));
    let record = stage
        .with_store(async |store| store.record(stage.record(player).0).await)
        .unwrap()
        .unwrap()
        .record;
    assert_eq!(RecordBody::decode(record.body).unwrap().position, Some(at(1.0, 1.0).into()));
}

#[test]
fn a_record_with_a_wild_position_loads_at_the_entrance() {
    for wild in [f32::NAN, f32::INFINITY, 1e30] {
        let mut stage = stage();
        let player = stage.join("Ada");
        stage.log_out(player);
        stage.run(secs(1.0));
        crate::saves::tamper(&stage, player, |_, body| {
            (body.position, body.heading) = (Some(at(wild, 9.0).into()), f32::NAN)
        });
        let again = stage.join("Ada");
        assert!(stage.events(again).contains(&Event::Placed(Motion::at(Vec3::ZERO, 0.0))));
    }
}

#[test]
fn a_cheat_is_put_back_and_in_log_mode_let_through() {
    let cheats: [fn(&mut v1::Move); 4] = [
        |input| input.position = Some(at(40.0, 1.0).into()),
        |input| input.position = Some(Vec3::new(1.0, 40.0, 1.0).into()),
        |input| input.velocity = Some(at(9.0, 0.0).into()),
        |input| input.velocity = Some(Vec3::Y.into()),
    ];
    for (cheat, logged) in cheats.into_iter().flat_map(|cheat| [(cheat, false), (cheat, true)]) {
        let world = throng_tests::EMPTY_WORLD.replacen(
            "entrance",
            if logged { "speed_check = 'log'\nentrance" } else { "entrance" },
            1,
        );
        let mut stage = crate::stage::stage_in(&world);
        let player = stage.join("Ada");
        stage.line(player).mute = true;
        forge(&mut stage, player, cheat);
        let entity = stage.entity(player);
        assert_eq!(stage.refusals(player), if logged { &[][..] } else { &["MOVE_TOO_FAST"] });
        assert_eq!(stage.ground(|zone| zone.position(entity)) != Ok(at(1.0, 1.0)), logged);
    }
}

#[test]
fn an_honest_runner_is_never_corrected_on_a_bad_line() {
    let mut stage = stage();
    let (player, mut rng) = (stage.join("Ada"), fastrand::Rng::with_seed(3));
    stage.line(player).delay_ms = 20..=600;
    let mut motion = Motion::default();
    for _ in 0..200 {
        let (sin, cos) = (rng.f32() * 2.0).sin_cos();
        motion = if motion.floor.is_some() {
            motion
        } else {
            Motion::moving(motion.position, at(sin, cos) * 7.0)
        };
        motion = if motion.floor.is_none() && rng.bool() { motion.jumping(8.0) } else { motion };
        stage.steer(player, motion);
        stage.run(secs(0.25));
        motion = motion.after(0.25, 20.0);
    }
    assert_eq!(stage.refusals(player), [""; 0]);
    let entity = stage.entity(player);
    assert!(stage.ground(|zone| zone.position(entity)).unwrap().distance(motion.position) < 8.0);
}

#[test]
fn a_root_is_enforced_after_its_grace_and_a_mount_and_a_knock_back_are_allowed() {
    let mut stage = stage();
    let player = stage.join("Ada");
    let entity = stage.entity(player);
    stage.ground(|zone| zone.set_mobility(entity, Mobility::walking(20.0)).unwrap());
    stage.run(secs(1.0));
    stage.steer(player, Motion::moving(Vec3::ZERO, Vec3::X * 20.0));
    stage.run(secs(3.0));
    stage.ground(|zone| zone.set_mobility(entity, Mobility::ROOTED).unwrap());
    stage.run(secs(1.0));
    assert_eq!(stage.refusals(player), [""; 0]);
    stage.run(secs(1.0));
    assert_eq!(stage.refusals(player), ["MOVE_TOO_FAST"]);

    let before = stage
        .ground(|zone| {
            zone.knock_back(entity, Vec3::new(0.0, 10.0, 30.0)).and(zone.position(entity))
        })
        .unwrap();
    stage.run(secs(1.05));
    assert_eq!(stage.refusals(player), [""; 0]);
    assert!(stage.ground(|zone| zone.position(entity)).unwrap().z - before.z > 28.0);
}

#[test]
fn a_silent_client_is_stopped() {
    let mut stage = stage();
    let player = stage.join("Ada");
    stage.steer(player, Motion::moving(Vec3::ZERO, Vec3::X * 5.0));
    stage.run(secs(1.0));
    stage.line(player).mute = true;
    stage.run(secs(10.0));
    let entity = stage.entity(player);
    let motion = stage.with_zone(GROUND, |_, zone| zone.motion(entity)).unwrap();
    assert!(motion.is_still() && (5.0..12.0).contains(&motion.position.x), "{motion:?}");
}

#[test]
fn a_refused_move_gains_no_height_from_a_floor_that_was_only_claimed() {
    let mut stage = stage();
    let player = stage.join("Ada");
    stage.line(player).mute = true;
    let mut leap = v1::Move::default();
    forge(&mut stage, player, |input| {
        (input.velocity, input.floor) = (Some((Vec3::Y * 8.0).into()), Some(1.5));
        leap = *input;
    });
    stage.line(player).forged.push(ClientMessage {
        r#move: Some(v1::Move { heading: f32::NAN, ..leap }),
        ..Default::default()
    });
    stage.run(secs(0.2));
    let entity = stage.entity(player);
    assert_eq!(stage.ground(|zone| zone.position(entity)), Ok(at(1.0, 1.0)));
}

#[test]
fn toggling_a_speed_does_not_keep_an_old_higher_one_alive() {
    let mut stage = stage();
    let player = stage.join("Ada");
    let entity = stage.entity(player);
    for speed in [30.0, 5.0, 6.0, 5.0, 6.0] {
        stage.ground(|zone| zone.set_mobility(entity, Mobility::walking(speed)).unwrap());
        stage.run(secs(1.0));
    }
    stage.steer(player, Motion::moving(Vec3::ZERO, Vec3::X * 30.0));
    stage.run(secs(0.2));
    assert_eq!(stage.refusals(player), ["MOVE_TOO_FAST"]);
}

#[test]
fn a_levitating_player_may_rise_straight_up() {
    let mut stage = stage();
    let player = stage.join("Ada");
    stage.send(player, throng_sample_game::messages::action::Kind::Levitate(true));
    stage.run(secs(0.5));
    stage.steer(player, Motion::moving(Vec3::ZERO, Vec3::Y * 5.0));
    stage.run(secs(4.0));
    let entity = stage.entity(player);
    assert!(
        stage.refusals(player).is_empty()
            && stage.ground(|zone| zone.position(entity)).unwrap().y > 19.0
    );
}
