//! Who enters and leaves a view, and when.

use throng::{Class, Code, Effect, Motion, NewEntity, Vec3, client::Event};
use throng_sample_game::messages::{Attack, Stage, action};

use crate::stage::{GROUND, Play, at, blank, comings, secs, stage};

#[test]
fn a_creature_that_walks_out_of_range_of_a_still_viewer_leaves_exactly_once() {
    let mut stage = stage();
    let (viewer, npc) = (stage.join("Ada"), stage.creature(at(10.0, 0.0)));
    stage.ground(|zone| {
        zone.set_motion(npc, Motion::moving(at(10.0, 0.0), Vec3::X * 20.0)).unwrap()
    });
    stage.run(secs(20.0));
    assert_eq!(comings(&stage.events(viewer), npc), "+-");
}

#[test]
fn an_entity_teleported_and_hidden_or_despawned_in_one_tick_leaves_and_never_arrives() {
    for despawn in [false, true] {
        let mut stage = stage();
        let (here, there, npc) =
            (stage.join("Ada"), stage.join("Bob"), stage.creature(at(5.0, 0.0)));
        stage.put(there, at(500.0, 0.0));
        stage.run(secs(1.0));
        stage.ground(|zone| {
            zone.teleport(npc, at(505.0, 0.0)).unwrap();
            if despawn { zone.despawn(npc) } else { zone.set_hidden(npc, true) }.unwrap();
        });
        stage.run(secs(1.0));
        assert_eq!(comings(&stage.events(here), npc), "+-");
        assert_eq!(comings(&stage.events(there), npc), "");
    }
}

#[test]
fn an_entity_that_crosses_a_cell_in_the_tick_of_its_spawn_enters_once_and_in_its_new_place() {
    let mut stage = stage();
    let (viewer, npc) = (stage.join("Ada"), stage.creature(at(31.99, 0.0)));
    stage.ground(|zone| zone.set_motion(npc, Motion::at(at(35.0, 0.0), 0.0)).unwrap());
    assert!(stage.run_until(secs(1.0), |stage| stage.scene(viewer).entity(npc.0).is_some()));
    assert_eq!(stage.scene(viewer).position(npc.0), Some(at(35.0, 0.0)));
    stage.run(secs(1.0));
    assert_eq!(comings(&stage.events(viewer), npc), "+");
}

#[test]
fn ten_visits_are_ten_whole_enters_and_ten_leaves_and_a_death_out_of_view_adds_none() {
    let mut stage = stage();
    let (viewer, npc) = (stage.join("Ada"), stage.creature(at(500.0, 0.0)));
    stage.ground(|zone| zone.set_state(npc, 0, b"looks".into()).unwrap());
    for visit in 0..10 {
        stage.ground(|zone| {
            zone.set_state(npc, 1, vec![visit]).and(zone.teleport(npc, at(5.0, 0.0))).unwrap()
        });
        assert!(stage.run_until(secs(1.0), |stage| stage.scene(viewer).entity(npc.0).is_some()));
        let entity = stage.scene(viewer).entity(npc.0).unwrap();
        assert_eq!(
            (entity.kind(), entity.slot(0), entity.slot(1)),
            (9, &b"looks"[..], &[visit][..])
        );
        stage.ground(|zone| zone.teleport(npc, at(500.0, 0.0)).unwrap());
        stage.run(secs(0.5));
    }
    stage.ground(|zone| zone.despawn(npc).unwrap());
    stage.run(secs(1.0));
    assert_eq!(comings(&stage.events(viewer), npc), "+-".repeat(10));
}

#[test]
fn swaying_across_the_edge_of_view_causes_one_enter_at_most_and_no_leave() {
    for viewer_sways in [false, true] {
        let mut stage = stage();
        let viewer = stage.join("Ada");
        // Each begins just in view, a tenth of a metre from the border at which it would not be.
        let (edge, npc_x) = if viewer_sways { (0.0, 100.0) } else { (128.0, 127.9) };
        let npc = stage.creature(at(npc_x, 0.0));
        let swayer = if viewer_sways { stage.entity(viewer) } else { npc };
        for tick in 0..200 {
            let x = edge + if tick % 2 == 0 { 0.1 } else { -0.1 };
            stage.ground(|zone| zone.set_motion(swayer, Motion::at(at(x, 0.0), 0.0)).unwrap());
            stage.tick();
        }
        assert_eq!(comings(&stage.events(viewer), npc), "+");
    }
}

#[test]
fn an_entity_created_as_another_is_destroyed_has_a_new_id_and_a_late_attack_is_refused() {
    let mut stage = stage();
    let (player, old) = (stage.join("Ada"), stage.creature(at(1.0, 0.0)));
    stage.tick();
    stage.ground(|zone| zone.despawn(old).unwrap());
    let new = stage.creature(at(1.0, 0.0));
    stage.send(player, action::Kind::Attack(Attack { target: old.0 }));
    stage.run(secs(0.5));
    assert_ne!(old, new);
    assert_eq!(stage.refusals(player), ["NO_SUCH_ENTITY"]);
}

#[test]
fn among_a_thousand_corpses_the_living_enter_first_and_the_corpses_then_cost_no_bytes() {
    let mut stage = stage();
    let (master, walker) = (stage.join("Ada"), stage.join("Bob"));
    stage.put(walker, at(600.0, 0.0));
    stage.send(master, action::Kind::Stage(Stage { corpses: 1000, ..Default::default() }));
    stage.run(secs(7.0));
    let mut living: Vec<u32> = (0..30).map(|n| stage.creature(at(n as f32, 9.0)).0).collect();
    living.push(stage.entity(master).0);
    let bytes_in_a_second = |stage: &mut crate::stage::Stage| {
        stage.line(walker).tap = Some(Vec::new());
        stage.run(secs(1.0));
        stage.line(walker).tap.take().unwrap().concat().len()
    };
    let alone = bytes_in_a_second(&mut stage);
    stage.events(walker);

    stage.put(walker, at(0.0, 0.0));
    stage.run(secs(1.0));
    let entered: Vec<u32> = stage
        .events(walker)
        .into_iter()
        .filter_map(|event| if let Event::Entered(id) = event { Some(id) } else { None })
        .collect();
    assert_eq!(entered.len(), 1031);
    assert!(entered[..31].iter().all(|id| living.contains(id)));
    assert_eq!(bytes_in_a_second(&mut stage), alone);
}

#[test]
fn a_burst_is_handed_out_over_four_to_ten_frames_with_urgent_effects_first() {
    for (targets, frames) in [(10, 4), (40, 5), (500, 10)] {
        let mut stage = stage();
        let viewer = stage.join("Ada");
        let hit: Vec<_> =
            (0..targets).map(|n| (stage.creature(at((n % 90) as f32, 0.0)), n)).collect();
        stage.run(secs(1.0));
        stage.events(viewer);
        stage.ground(|zone| {
            zone.effect(Effect::new(1).targets(hit.clone()))
                .and(zone.effect(Effect::new(2).targets(hit).urgent()))
                .unwrap()
        });
        let by_frame = (0..100).map(|_| {
            stage.frame();
            stage
                .events(viewer)
                .into_iter()
                .filter_map(|event| {
                    if let Event::Effect(effect) = event { Some(effect.kind) } else { None }
                })
                .collect()
        });
        let by_frame: Vec<Vec<u32>> =
            by_frame.filter(|kinds: &Vec<u32>| !kinds.is_empty()).collect();
        assert_eq!(by_frame.len(), frames);
        assert_eq!(
            by_frame.concat(),
            [vec![2; targets as usize], vec![1; targets as usize]].concat()
        );
    }
}

#[test]
fn a_leave_cancels_an_enter_that_still_waits_for_its_frame() {
    let mut stage = stage();
    let viewer = stage.join("Ada");
    let last = stage.ground(|zone| zone.spawn(NewEntity::inert(9, at(1.0, 0.0)), blank()).unwrap());
    for _ in 0..500 {
        stage.creature(at(2.0, 0.0));
    }
    stage.tick();
    stage.ground(|zone| zone.despawn(last).unwrap());
    stage.run(secs(1.0));
    assert_eq!(stage.scene(viewer).entities().len(), 501);
    assert_eq!(comings(&stage.events(viewer), last), "");
}

#[test]
fn a_client_that_stops_reading_is_skipped_then_resynchronised_or_dropped_and_nobody_else_notices() {
    for (deaf_seconds, survives) in [(10.0, true), (60.0, false)] {
        let mut stage = stage();
        let crowd = stage.crowd(50);
        let (slow, other, npc) = (crowd[0], crowd[1], stage.creature(at(5.0, 0.0)));
        stage.run(secs(1.0));
        for player in [slow, other] {
            stage.line(player).tap = Some(Vec::new());
        }
        stage.line(slow).deaf = true;
        stage.run(secs(5.0));
        let me = stage.entity(slow);
        stage.ground(|zone| zone.despawn(npc).and(zone.tell(me, b"kept".into())).unwrap());
        stage.run(secs(deaf_seconds - 5.0));
        assert!(
            stage.line(slow).tap.take().unwrap().len() < 50,
            "two seconds of ticks, the message and a goodbye at most"
        );
        assert_eq!(stage.line(other).tap.take().unwrap().len(), 20 * deaf_seconds as usize);

        stage.line(slow).deaf = false;
        stage.run(secs(2.0));
        let events = stage.events(slow);
        assert!(events.contains(&Event::Message(b"kept".into())));
        if survives {
            assert_eq!(comings(&events, npc), "+-");
        } else {
            assert!(
                matches!(events.last(), Some(Event::Disconnected(error)) if error.code == Code::TOO_SLOW)
            );
        }
    }
}

#[test]
fn a_change_of_lane_is_no_enter_or_leave() {
    let mut stage = stage();
    let (viewer, pet) = (stage.join("Ada"), stage.creature(at(5.0, 0.0)));
    let me = stage.entity(viewer);
    stage.ground(|zone| zone.set_tracked(me, pet, true).unwrap());
    for x in [5.0, 600.0, 5.0] {
        stage.ground(|zone| zone.teleport(pet, at(x, 0.0)).unwrap());
        stage.run(secs(1.0));
        assert_eq!(stage.scene(viewer).position(pet.0), Some(at(x, 0.0)));
    }
    stage.ground(|zone| zone.set_hidden(pet, true).and(zone.set_revealed(me, pet, true)).unwrap());
    stage.run(secs(1.0));
    assert_eq!(comings(&stage.events(viewer), pet), "+");
}

#[test]
fn when_a_zone_restarts_everything_leaves_before_anything_enters() {
    let mut stage = stage();
    let (viewer, _other) = (stage.join("Ada"), stage.join("Bob"));
    stage.run(secs(1.0));
    stage.events(viewer);
    stage.crash(GROUND);
    stage.run(secs(2.0));
    let sign = |event| match event {
        Event::Left(_) => Some('-'),
        Event::Arrived { .. } => Some('|'),
        Event::Entered(_) => Some('+'),
        _ => None,
    };
    assert_eq!(stage.events(viewer).into_iter().filter_map(sign).collect::<String>(), "--|++");
}

#[test]
fn a_full_zone_refuses_the_next_login() {
    let world = throng_tests::EMPTY_WORLD.replacen("entrance", "max_players = 2\nentrance", 1);
    let mut stage = crate::stage::stage_in(&world);
    let third = ["Ada", "Bob", "Cy"].map(|name| stage.join(name))[2];
    assert_eq!(stage.refusals(third), ["ZONE_FULL"]);
    assert_eq!(stage.ground(|zone| zone.within(Vec3::ZERO, 9.0, Class::Player).len()), 2);
}
