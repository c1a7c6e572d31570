//! A boat that turns at 12 m/s, a lift, and their riders.

use glam::{Vec3, vec3};
use prost::Message;
use throng::{
    Chase, Code, Deck, EntityId, Geometry, Motion, NewEntity, Routine, client::Event,
    testing::PlayerId,
};
use throng_loadtest::engine::Comparison;
use throng_proto::v1::{self, item};

use super::{InYard, Yard, block, standing, yard};
use crate::stage::secs;

const LANDING: Vec3 = vec3(1., 0., 2.);
const SPOT: Vec3 = vec3(3., 0., 9.);

/// 8 by 20 m, with a bulkhead across most of its middle.
fn deck() -> Deck {
    Deck::new(&Geometry::of_cuboids([
        block([-4., -1., -10.], [4., 0., 10.]),
        block([-4., 0., -0.1], [2., 4., 0.1]),
    ]))
    .unwrap()
}

struct Voyage {
    yard: Yard,
    boat: EntityId,
    ticks: u32,
    course: fn(f32) -> Motion,
}

/// It starts beside the yard's east edge, and comes back there after 52 s.
fn circle(seconds: f32) -> Motion {
    let (sin, cos) = (seconds * 0.12).sin_cos();
    Motion::moving(vec3(124.2 - 100.0 * cos, 0., 100.0 * sin), vec3(sin, 0., cos) * 12.0)
}

impl Voyage {
    fn on(course: fn(f32) -> Motion) -> Self {
        let mut yard = yard();
        let boat = yard.rule(|zone| {
            let boat = zone.spawn(NewEntity::creature(1, course(0.0).position), ()).unwrap();
            zone.set_carrier(boat, &deck(), LANDING).map(|()| boat).unwrap()
        });
        Self { yard, boat, ticks: 0, course }
    }

    fn rider(&mut self, name: &str, spot: Vec3) -> PlayerId {
        let player = self.yard.join(name);
        let (entity, boat) = (self.yard.entity(player), self.boat);
        self.yard.set_lag(player, secs(0.15), secs(0.05));
        self.yard.rule(|zone| zone.put_aboard(entity, boat, Motion::at(spot, 0.0)).unwrap());
        self.yard.run(secs(1.0));
        player
    }

    /// Calls `look` in each of the clients' frames.
    fn sail(&mut self, seconds: f32, mut look: impl FnMut(&mut Yard)) {
        for _ in 0..(seconds * 20.0).round() as u32 {
            let (boat, motion) = (self.boat, (self.course)(self.ticks as f32 / 20.0));
            self.ticks += 1;
            self.yard.rule(|zone| zone.set_motion(boat, motion).unwrap());
            for _ in 0..5 {
                self.yard.frame();
                look(&mut self.yard);
            }
        }
    }

    fn aboard(&mut self, entity: EntityId) -> Option<Vec3> {
        self.yard.rule(|zone| zone.aboard(entity)).map(|(_, motion)| motion.position)
    }
}

fn was_corrected(events: &[Event]) -> bool {
    events
        .iter()
        .any(|event| matches!(event, Event::Placed(_) | Event::Refused(_) | Event::Disconnected(_)))
}

#[test]
#[allow(clippy::print_stdout, reason = "the manual quotes these figures")]
fn a_rider_of_a_turning_boat_is_drawn_on_its_spot_and_is_never_corrected() {
    let mut voyage = Voyage::on(circle);
    let (ada, bob) = (voyage.rider("Ada", SPOT), voyage.rider("Bob", vec3(0., 0., -5.)));
    let (rider, boat) = (voyage.yard.entity(ada).0, voyage.boat.0);
    let first_ms = voyage.yard.world("yard").space().now_ms() as f64;
    voyage.sail(1.0, |_| {});
    voyage.yard.events(ada);
    let (mut off_its_spot, mut off_the_truth) = (0.0_f32, 0.0_f32);
    voyage.sail(55.0, |yard| {
        let scene = yard.scene(bob);
        let (drawn, spot) = (scene.position(rider).unwrap(), Motion::at(SPOT, 0.0));
        off_its_spot = off_its_spot
            .max(drawn.distance(spot.carried_by(&scene.motion(boat).unwrap()).position));
        let true_boat = circle((scene.time_ms() - first_ms) as f32 / 1000.0);
        off_the_truth = off_the_truth.max(drawn.distance(spot.carried_by(&true_boat).position));
    });
    println!(
        "the rider was drawn {off_its_spot:.3} m off its spot on the drawn deck, and {off_the_truth:.3} m off the true one"
    );
    assert!(off_its_spot < 0.01 && off_the_truth < 0.05);
    assert!(!was_corrected(&voyage.yard.events(ada)));
}

#[test]
fn a_standing_rider_costs_no_bytes_but_a_client_without_the_capability_sees_it_move() {
    let mut voyage = Voyage::on(circle);
    let (ada, old) = (voyage.rider("Ada", SPOT), voyage.yard.connect_without_capabilities("Old"));
    voyage.yard.run(secs(1.0));
    let rider = voyage.yard.entity(ada).0;
    [ada, old].into_iter().for_each(|player| voyage.yard.line(player).tap = Some(Vec::new()));
    let mut comparison = Comparison::default();
    for _ in 0..120 {
        voyage.sail(0.05, |_| {});
        let (me, space) = (voyage.yard.entity(old).0, voyage.yard.world("yard").space());
        let (census, tick) = (space.census(), space.tick() - 1);
        comparison.add_replica(&census, voyage.yard.session(old).replica(), me, (tick, 50), 20.0);
    }
    assert!(
        comparison.views == 120
            && comparison.ghosts + comparison.missing == 0
            && comparison.max_error_metres < 0.06,
        "{comparison:?}"
    );

    let [for_ada, for_old] = [ada, old].map(|player| {
        let frame =
            v1::Frame::decode(voyage.yard.line(player).tap.take().unwrap().concat().as_slice())
                .unwrap();
        let ticks = frame.items.into_iter().filter_map(|item| {
            if let Some(item::Kind::Tick(tick)) = item.kind { Some(tick) } else { None }
        });
        let news = ticks.flat_map(|tick| tick.shared).flat_map(|block| {
            let changes =
                block.changes.iter().filter_map(|entity| Some((entity.id, entity.trajectory?)));
            Vec::from_iter(block.trajectories(0).unwrap().into_iter().chain(changes))
        });
        Vec::from_iter(
            news.filter(|(id, _)| *id == rider).map(|(_, trajectory)| trajectory.carrier),
        )
    });
    assert!(
        for_ada.is_empty() && for_old.len() > 10 && for_old.iter().all(|carrier| *carrier == 0)
    );
}

#[test]
fn every_view_holds_while_riders_get_on_and_off_hide_and_are_tracked_from_afar() {
    for seed in crate::seeds(2) {
        let (mut voyage, mut rng) =
            (Voyage::on(|seconds| circle(3.0 * seconds)), fastrand::Rng::with_seed(seed));
        let players = [
            voyage.yard.join("Ada"),
            voyage.yard.join("Bob"),
            voyage.yard.connect_without_capabilities("Old"),
        ];
        voyage.yard.run(secs(1.0));
        let (viewers, boat) = (players.map(|player| voyage.yard.entity(player)), voyage.boat);
        let npcs = voyage.yard.rule(|zone| {
            [(); 5].map(|()| zone.spawn(NewEntity::creature(1, Vec3::ZERO), ()).unwrap())
        });
        let mut comparison = Comparison::default();
        for _ in 0..700 {
            let (entity, viewer) = (
                *rng.choice(&[&npcs[..], &viewers[..1]].concat()).unwrap(),
                viewers[rng.usize(..3)],
            );
            let walk = Motion::moving(
                vec3(rng.f32(), 0., 3. + rng.f32()),
                Vec3::X * rng.u8(..2) as f32 * 0.1,
            );
            let _ = voyage.yard.rule(|zone| match rng.u8(..20) {
                0 | 1 => zone.put_aboard(entity, boat, walk),
                2 => zone.set_motion(entity, standing(0., 0., 0.)),
                3 => zone.set_hidden(entity, rng.u8(..3) == 0),
                4 => zone.set_revealed(viewer, entity, true),
                5 | 6 => zone.set_tracked(viewer, entity, rng.bool()),
                7 => zone.set_state(entity, 0, vec![rng.u8(..)]),
                _ => Ok(()),
            });
            voyage.sail(0.05, |_| {});
            let space = voyage.yard.world("yard").space();
            let (census, tick) = (space.census(), space.tick() - 1);
            for (player, me) in players.into_iter().zip(viewers) {
                comparison.add_replica(
                    &census,
                    voyage.yard.session(player).replica(),
                    me.0,
                    (tick, 50),
                    20.0,
                );
                let scene = voyage.yard.scene(player);
                assert!(
                    scene.entities().all(|(id, _)| scene.position(id).is_some()),
                    "seed {seed}"
                );
            }
        }
        assert!(
            comparison.views == 2100
                && comparison.ghosts + comparison.missing == 0
                && comparison.max_error_metres < 0.09,
            "seed {seed}: {comparison:?}"
        );
    }
}

#[test]
fn a_player_steps_onto_a_passing_boat_walks_and_jumps_on_it_and_jumps_off_with_its_speed() {
    let mut voyage = Voyage::on(|seconds| circle(seconds - 1.5));
    let ada = voyage.yard.join("Ada");
    voyage.yard.set_lag(ada, secs(0.15), secs(0.05));
    voyage.yard.start_at(ada, vec3(19.9, 0., 0.));
    let (entity, boat) = (voyage.yard.entity(ada), voyage.boat);
    let drawn_boat = |voyage: &Voyage| voyage.yard.scene(ada).motion(boat.0).unwrap();
    voyage.sail(1.3, |_| {});
    let boarding = Motion::moving(
        standing(20.2, 0., 0.).relative_to(&drawn_boat(&voyage)).position,
        Vec3::X * 3.0,
    );
    voyage.yard.steer_aboard(ada, boat, boarding);
    voyage.sail(0.4, |_| {});
    let on_deck = boarding.after(0.4, 20.0).position;
    voyage.yard.steer_aboard(ada, boat, Motion::at(on_deck, 0.0).jumping(8.0));
    voyage.sail(0.8, |_| {});
    assert!(voyage.aboard(entity).is_some());

    let leap =
        Motion::moving(on_deck, Vec3::X * -5.0).jumping(8.0).carried_by(&drawn_boat(&voyage));
    voyage.yard.steer(ada, leap);
    voyage.sail(0.7, |_| {});
    assert!(!was_corrected(&voyage.yard.events(ada)) && voyage.aboard(entity).is_none());
}

#[test]
fn the_rider_of_a_lift_is_never_corrected() {
    let mut voyage =
        Voyage::on(|seconds| Motion::moving(vec3(24.2, 3.0 * seconds, 0.), Vec3::Y * 3.0));
    let ada = voyage.rider("Ada", SPOT);
    voyage.yard.events(ada);
    voyage.yard.steer_aboard(ada, voyage.boat, Motion::moving(SPOT, Vec3::X * -0.5).jumping(8.0));
    voyage.sail(10.0, |_| {});
    assert!(!was_corrected(&voyage.yard.events(ada)) && voyage.yard.place_of(ada).y > 29.0);
}

#[test]
fn a_rider_is_checked_against_the_deck() {
    let mut voyage = Voyage::on(circle);
    let ada = voyage.yard.join("Ada");
    let boat = voyage.boat.0;
    let aboard = standing(-3., 0., 2.);
    for (start, carrier, moves, refusal) in [
        (19.5, boat, vec![aboard, standing(-3., 0., -2.)], "MOVE_BLOCKED"),
        (19.5, boat, vec![aboard, standing(-3., 3.5, 2.)], "MOVE_UNSUPPORTED"),
        (19.5, boat, vec![aboard, standing(-6., 0., 2.)], "MOVE_OUT_OF_BOUNDS"),
        (8.0, boat, vec![aboard], "MOVE_TOO_FAST"),
        (19.5, 999, vec![aboard], "NO_SUCH_ENTITY"),
    ] {
        let mut forger = voyage.yard.start_at(ada, vec3(start, 0., 2.));
        forger.carrier = carrier;
        forger.follow(&mut voyage.yard, moves);
        assert_eq!(voyage.yard.refusals(ada), [refusal]);
    }
}

#[test]
fn a_logout_a_crash_and_the_loss_of_the_boat_leave_a_rider_at_the_landing_and_a_port_where_it_says()
{
    for ending in ["logout", "crash", "despawn", "port", "dropped"] {
        let mut voyage = Voyage::on(circle);
        let mut ada = voyage.rider("Ada", SPOT);
        voyage.sail(7.0, |_| {});
        let (yard, boat) = (&mut voyage.yard, voyage.boat);
        let entity = yard.entity(ada);
        match ending {
            "logout" => yard.log_out(ada),
            "crash" => yard.crash("yard"),
            "despawn" => yard.rule(|zone| zone.despawn(boat).unwrap()),
            "port" => yard.rule(|zone| zone.port(entity, "elsewhere", None).unwrap()),
            _ => yard.drop_connection(ada),
        }
        yard.run(secs(4.0));
        if matches!(ending, "logout" | "dropped") {
            ada = yard.join("Ada");
        }
        let (zone, entity) = (yard.zone_of(ada).to_owned(), yard.entity(ada));
        let place = yard.with_zone(&zone, |_, zone| {
            zone.aboard(entity).map(|(_, motion)| motion).or(zone.motion(entity)).unwrap().position
        });
        let expected = match ending {
            "port" => vec3(1., 2., 3.),
            "dropped" => SPOT,
            _ => LANDING,
        };
        assert_eq!(place, expected, "{ending}");
    }
}

#[test]
fn an_npc_aboard_chases_round_the_bulkhead_and_goes_home_on_the_deck() {
    let mut voyage = Voyage::on(circle);
    let ada = voyage.rider("Ada", vec3(-3., 0., 5.));
    let (target, boat, home) = (voyage.yard.entity(ada), voyage.boat, vec3(-3., 0., -5.));
    let npc = voyage.yard.rule(|zone| {
        let npc = zone.spawn(NewEntity::creature(1, Vec3::ZERO), ()).unwrap();
        zone.put_aboard(npc, boat, Motion::at(home, 0.0))
            .and(zone.set_routine(npc, Routine::stand()))
            .unwrap();
        zone.chase(npc, target, Chase::at_speed(4.0)).map(|()| npc).unwrap()
    });
    for _ in 0..100 {
        voyage.sail(0.05, |_| {});
        let at = voyage.aboard(npc).unwrap();
        assert!(at.z.abs() > 0.2 || at.x > 2.0, "{at}");
    }
    assert!(voyage.aboard(npc).unwrap().distance(vec3(-3., 0., 5.)) < 2.1);
    voyage.yard.rule(|zone| {
        let (stern, bow) = (zone.position(npc).unwrap(), zone.position(boat).unwrap());
        assert!(zone.within(stern, 3.0, throng::Class::Player).contains(&target));
        assert_eq!(zone.ray(bow + Vec3::Y * 9.0, bow).unwrap().carrier, Some(boat));
        zone.stop_chasing(npc);
    });
    voyage.sail(6.0, |_| {});
    assert!(voyage.aboard(npc).unwrap().distance(home) < 0.2);
}

#[test]
fn a_deck_over_100_m_and_the_257th_carrier_are_refused() {
    assert!(
        Deck::new(&Geometry::of_cuboids([block([0.; 3], [1., 1., 101.])]))
            .unwrap_err()
            .to_string()
            .contains("100 m")
    );
    let (deck, mut yard) = (deck(), yard());
    yard.rule(|zone| {
        let boats = [(); 257].map(|()| zone.spawn(NewEntity::inert(1, Vec3::ZERO), ()).unwrap());
        boats[1..].iter().for_each(|boat| zone.set_carrier(*boat, &deck, LANDING).unwrap());
        assert_eq!(
            zone.set_carrier(boats[0], &deck, LANDING).unwrap_err().code(),
            Code::OVER_LIMIT
        );
        assert_eq!(
            zone.put_aboard(boats[1], boats[2], Motion::default()).unwrap_err().code(),
            Code::NOT_ALLOWED
        );
        assert_eq!(zone.set_hidden(boats[1], true).unwrap_err().code(), Code::NOT_ALLOWED);
    });
}
