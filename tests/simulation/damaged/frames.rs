//! The Rust client, given a real session's frames with some of them damaged.

use std::collections::HashSet;

use bytes::Bytes;
use throng::{
    Motion, Vec3,
    client::{Event, Session},
};
use throng_tests::{damage, mischief};

use super::trial;
use crate::{
    seeds,
    stage::{GROUND, Play, at, secs, stage},
};

/// What one player is sent while others run, jump, fight and talk, and the zone restarts.
fn recording() -> Vec<Bytes> {
    let (mut stage, rng) = (stage(), &mut fastrand::Rng::with_seed(1));
    let names = ["Ada", "Bob", "Cy", "Di"];
    let players = names.map(|name| stage.connect(name));
    stage.line(players[0]).tap = Some(Vec::new());
    stage.run(secs(0.5));
    for tick in 0..40 {
        let entities = players.map(|player| stage.entity(player).0);
        for player in &players[1..] {
            stage.act(*player, mischief::action(&entities[1..], &names, rng));
        }
        let (npc, velocity) = (stage.creature(at(tick as f32, 3.0)), Vec3::X * 5.0);
        if tick % 4 == 0 {
            stage.put(players[0], at(1.0, tick as f32 + 1.0));
        }
        stage.tick();
        let motion = Motion::moving(at(tick as f32, 3.0), velocity);
        let motion = if tick % 2 == 0 { motion.jumping(4.0) } else { motion };
        stage.ground(|zone| zone.set_motion(npc, motion).unwrap());
    }
    stage.crash(GROUND);
    stage.run(secs(0.5));
    stage.line(players[0]).tap.take().unwrap()
}

#[test]
fn damaged_frames_end_the_session_or_give_orderly_events_and_finite_places() {
    let (frames, mut endings) = (recording(), [0; 2]);
    for seed in seeds(1500) {
        trial(seed, 2, |rng| {
            let session = Session::new(50, 20.0);
            let mut session = if seed % 8 == 0 { session.blind() } else { session };
            let (mut shown, mut ended) = (HashSet::new(), false);
            for (index, frame) in frames.iter().enumerate() {
                let now_ms = index as f64 * 50.0;
                let frame =
                    if rng.u8(..30) == 0 { damage::message(frame, rng) } else { frame.to_vec() };
                session.receive(frame, now_ms);
                for event in session.poll(now_ms) {
                    assert!(!ended, "{event:?} came after the last event");
                    match event {
                        Event::Entered(id) => assert!(shown.insert(id)),
                        Event::Left(id) => assert!(shown.remove(&id)),
                        Event::Changed { id, .. } => assert!(shown.contains(&id)),
                        Event::Placed(motion) => {
                            assert!(motion.is_finite(), "{motion:?}");
                            session.steer(motion, now_ms);
                        }
                        Event::Disconnected(_) => ended = true,
                        _ => {}
                    }
                }
                session.outgoing(now_ms);
                // A damaged rider may name a carrier that is not there.
                let scene = session.scene();
                let place = |id| scene.motion(id).or(scene.aboard(id).map(|(_, motion)| motion));
                assert!(shown.iter().all(|id| place(*id).unwrap().is_finite()));
            }
            endings[usize::from(ended)] += 1;
        });
    }
    assert!(endings.iter().all(|count| *count > 100), "went on, and ended: {endings:?}");
}
