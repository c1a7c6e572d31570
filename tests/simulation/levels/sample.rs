//! The sample game's door, archer, lift and ferry.

use glam::vec3;
use throng::{EntityId, Game, Motion, testing::PlayerId};
use throng_sample_game::{
    SampleGame,
    messages::{Attack, EntityKind, action::Kind, dungeon_order},
};

use crate::stage::{Play, Stage, dungeon, secs, stage_in};

/// The sample's own world, without its townsfolk and wolves.
fn quiet_world() -> Stage {
    let world = SampleGame::default()
        .world()
        .lines()
        .map(|line| if line.starts_with("count") { "count = 0" } else { line })
        .collect::<Vec<_>>()
        .join("\n");
    stage_in(&world)
}

fn find(stage: &Stage, player: PlayerId, kind: EntityKind) -> EntityId {
    EntityId(
        stage.scene(player).entities().find(|(_, entity)| entity.kind() == kind as u32).unwrap().0,
    )
}

fn in_crypt() -> (Stage, PlayerId, String) {
    let mut stage = quiet_world();
    let ada = stage.join("Ada");
    stage.run(secs(0.5));
    stage.send(ada, dungeon(dungeon_order::Kind::Enter(true)));
    stage.run(secs(3.0));
    let crypt = stage.zone_of(ada).to_owned();
    (stage, ada, crypt)
}

#[test]
fn the_crypt_s_door_blocks_until_a_player_beside_it_opens_it() {
    let (mut stage, ada, _) = in_crypt();
    let door = find(&stage, ada, EntityKind::Door);
    stage.send(ada, Kind::Door(door.0));
    for refusals in [&["TOO_FAR", "MOVE_BLOCKED"][..], &[]] {
        stage.run(secs(0.2));
        stage.put(ada, vec3(0., 0., -12.));
        stage.run(secs(0.2));
        stage.steer(ada, Motion::moving(vec3(0., 0., -12.), vec3(0., 0., -5.)));
        stage.run(secs(1.0));
        assert_eq!(stage.refusals(ada), refusals);
        stage.send(ada, Kind::Door(door.0));
    }
}

#[test]
fn the_archer_shoots_only_whom_it_sees_and_cannot_be_struck_through_its_gallery() {
    let (mut stage, ada, crypt) = in_crypt();
    let (entity, archer) = (stage.entity(ada), find(&stage, ada, EntityKind::Archer));
    let health_after = |stage: &mut Stage, place| {
        stage.put(ada, place);
        stage.run(secs(4.5));
        stage.with_zone(&crypt, |_, zone| zone.data(entity).unwrap().saved.health)
    };
    assert_eq!(health_after(&mut stage, vec3(5.6, 0., -24.)), 100, "behind a pillar");
    assert_eq!(health_after(&mut stage, vec3(0., 0.5, -43.6)), 100, "under the gallery's edge");
    stage.send(ada, Kind::Attack(Attack { target: archer.0 }));
    stage.run(secs(0.2));
    assert_eq!(stage.refusals(ada), ["OUT_OF_SIGHT"]);
    assert!(health_after(&mut stage, vec3(0., 0., -30.)) < 100);
}

#[test]
fn the_lift_takes_a_rider_up_to_the_gallery() {
    let (mut stage, ada, crypt) = in_crypt();
    let (entity, lift) = (stage.entity(ada), find(&stage, ada, EntityKind::Lift));
    stage.with_zone(&crypt, |_, zone| zone.put_aboard(entity, lift, Motion::default()).unwrap());
    let height = |stage: &Stage| stage.scene(ada).position(lift.0).unwrap().y;
    assert!(
        stage.run_until(secs(15.0), |stage| height(stage) < 0.3)
            && stage.run_until(secs(15.0), |stage| height(stage) > 4.99)
    );
    stage.events(ada);
    stage.steer_aboard(ada, lift, Motion::moving(vec3(0., 0., 0.), vec3(0., 0., -3.)));
    stage.run(secs(0.5));
    stage.steer(ada, Motion::moving(vec3(10., 5., -43.9), vec3(0., 0., -3.)));
    stage.run(secs(1.0));
    assert_eq!(stage.refusals(ada), [""; 0]);
    assert!(stage.with_zone(&crypt, |_, zone| zone.aboard(entity).is_none()
        && zone.position(entity).unwrap().z < -46.0));
}

#[test]
fn who_dies_on_the_ferry_stays_aboard_with_its_corpse() {
    let mut stage = quiet_world();
    let ada = stage.join("Ada");
    stage.put(ada, vec3(715., 0., -200.));
    stage.run(secs(1.0));
    let (entity, ferry) = (stage.entity(ada), find(&stage, ada, EntityKind::Ferry));
    let spot = Motion::at(vec3(1., 0., 4.), 0.0);
    stage.with_zone("harbour", |_, zone| zone.put_aboard(entity, ferry, spot).unwrap());
    assert!(stage.run_until(secs(40.0), |stage| {
        stage.scene(ada).motion(ferry.0).unwrap().velocity.length() > 11.0
    }));
    let corpse = EntityId(stage.kill(ada));
    stage.run(secs(3.0));
    stage.with_zone("harbour", |_, zone| {
        assert_eq!(zone.riders(ferry).len(), 3, "with the ferryman");
        for rider in [entity, corpse] {
            assert!(zone.aboard(rider).unwrap().1.position.distance(spot.position) < 0.01);
        }
    });
    assert!(stage.warnings().is_empty());
}
