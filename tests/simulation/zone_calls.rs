//! Small promises of `Zone`'s methods that no larger story depends on.

use throng::{
    DataError, EntityId, Game, NewEntity, Outcome, Receipt, Vec3, Zone, testing::Harness,
};
use throng_sample_game::messages::{Port, action};

use crate::stage::{Play, secs, stage};

/// Notes its timers, and leaves a persistent entity whenever a commit settles.
#[derive(Clone, Default)]
struct Notebook(Vec<u64>);

impl Game for Notebook {
    type Data = ();

    fn world(&self) -> &str {
        throng_tests::EMPTY_WORLD
    }
    fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome {
        Ok(())
    }
    fn encode(&self, (): &()) -> Vec<u8> {
        Vec::new()
    }
    fn decode(&self, _: &[u8]) -> Result<(), DataError> {
        Ok(())
    }
    fn timer(&mut self, _: &mut Zone<Self>, _: EntityId, tag: u64) -> Outcome {
        self.0.push(tag);
        Ok(())
    }
    fn settled(&mut self, zone: &mut Zone<Self>, _: Receipt, _: bool) -> Outcome {
        zone.spawn(chest(), ()).map(drop)
    }
}

fn chest() -> NewEntity {
    NewEntity::inert(1, Vec3::ZERO).persistent()
}

#[test]
fn a_cancelled_timer_stays_silent_and_an_entity_is_found_by_its_record_while_it_lasts() {
    let mut harness = Harness::new(Notebook::default());
    harness.with_zone("marsh", |_, zone| {
        let [kept, gone] = [(); 2].map(|()| zone.spawn(chest(), ()).unwrap());
        (1..=2).for_each(|tag| zone.after(secs(0.1), kept, tag).unwrap());
        zone.cancel_timer(kept, 1);
        zone.set_hidden(kept, true).unwrap();
        assert_eq!([kept, gone].map(|id| zone.is_hidden(id)), [true, false]);
        let records = [kept, gone].map(|id| zone.record(id).unwrap());
        zone.despawn(gone).unwrap();
        assert_eq!(records.map(|record| zone.entity_of(record)), [Some(kept), None]);
    });
    harness.run(secs(1.0));
    assert_eq!(harness.with_zone("marsh", |game, _| game.0.clone()), [2]);
}

#[test]
fn what_a_rule_spawns_while_its_zone_closes_is_saved_and_the_zone_still_ends() {
    let mut harness = Harness::new(Notebook::default());
    harness.with_zone("marsh", |_, zone| {
        let first = zone.spawn(chest(), ()).unwrap();
        zone.commit(first).unwrap();
    });
    harness.world("marsh").close();
    harness.run(secs(1.0));
    assert_eq!(harness.saved().len(), 2);
    // Only a new instance can be open.
    assert_eq!(
        harness
            .with_zone("marsh", |_, zone| zone.within(Vec3::ZERO, 1.0, throng::Class::Inert).len()),
        2
    );
}

#[test]
fn a_kicked_player_is_not_saved_from_it_by_a_port_in_the_same_rule() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    let entity = stage.entity(ada);
    stage
        .ground(|zone| zone.kick(entity, "cheating").and(zone.port(entity, "marsh", None)))
        .unwrap();
    stage.run(secs(1.0));
    assert_eq!(stage.refusals(ada), ["KICKED"]);
}

#[test]
fn a_refusal_of_an_action_keeps_512_bytes_of_its_detail() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    stage.send(ada, action::Kind::Port(Port { zone: "é".repeat(2000) }));
    stage.run(secs(0.5));
    let detail = |event| {
        if let throng::client::Event::Refused(error) = event { Some(error.detail) } else { None }
    };
    assert_eq!(stage.events(ada).into_iter().find_map(detail).unwrap().len(), 512);
}
