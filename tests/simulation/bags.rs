//! Looting, dropping, and the bag that a player is shown.

use prost::Message;
use throng::{client::Event, testing::PlayerId};
use throng_sample_game::messages::{Bag, Goods, Loot, action::Kind, bank_order, notice};

use crate::stage::{Play, Stage, at, bank, notice_in, secs, stage};

fn act(stage: &mut Stage, player: PlayerId, action: Kind) {
    stage.send(player, action);
    stage.run(secs(0.3));
}

fn inert(stage: &Stage, viewer: PlayerId) -> Vec<u32> {
    let entities = stage.scene(viewer).entities();
    entities.filter(|(_, entity)| entity.is_inert()).map(|(id, _)| id).collect()
}

#[test]
fn a_looter_takes_what_fits_and_can_drop_to_make_room() {
    let mut stage = stage();
    let crowd = stage.crowd(5);
    let ada = crowd[0];
    let corpses: Vec<u32> = crowd[1..].iter().map(|player| stage.kill(*player)).collect();
    let first = stage.bag(crowd[0]).items[0].serial;
    act(&mut stage, ada, Kind::Drop(first));
    for corpse in &corpses {
        act(&mut stage, ada, Kind::Loot(Loot { corpse: *corpse, item: 0 }));
    }
    assert_eq!((stage.saved_bag(ada).items.len(), stage.refusals(ada)), (16, vec![]));
    act(&mut stage, ada, Kind::Loot(Loot { corpse: corpses[3], item: 0 }));
    assert_eq!(stage.refusals(ada), ["BAG_FULL"]);
    assert_eq!(stage.saved_totals(), (20, 500));
}

#[test]
fn what_is_dropped_in_one_place_lies_in_one_bundle_which_outlasts_a_crash() {
    let mut stage = stage();
    let [ada, bob] = ["Ada", "Bob"].map(|name| stage.join(name));
    let items = stage.bag(ada).items;
    for item in [items[0].serial, items[1].serial, items[1].serial] {
        act(&mut stage, ada, Kind::Drop(item));
    }
    assert_eq!((inert(&stage, bob).len(), stage.refusals(ada)), (1, vec!["NOT_HELD".to_owned()]));
    stage.put(ada, at(5.0, 0.0));
    act(&mut stage, ada, Kind::Drop(items[2].serial));
    stage.crash(crate::stage::GROUND);
    stage.run(secs(2.0));
    for corpse in inert(&stage, bob) {
        act(&mut stage, bob, Kind::Loot(Loot { corpse, item: 0 }));
    }
    assert_eq!([ada, bob].map(|player| stage.saved_bag(player).items.len()), [1, 7]);
}

#[test]
fn while_transfers_overlap_the_bag_is_shown_as_far_as_they_are_durable() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    stage.set_database_delay(secs(0.3));
    let mut shown = Bag::default();
    let mut confirmations = 0;
    for _ in 0..30 {
        stage.send(ada, bank(bank_order::Kind::Deposit(Goods { items: vec![], coins: 1 })));
        stage.run(secs(0.1));
        let mut confirmed = 0;
        for event in stage.events(ada) {
            if let Event::OwnState { data, .. } = &event {
                shown = Bag::decode(data.as_slice()).unwrap();
            } else if let Some(notice::Kind::Settled(settled)) = notice_in(&event) {
                confirmed = settled.transfers;
                confirmations += 1;
            }
        }
        assert!((confirmed..=stage.saved_bag(ada).transfers).contains(&shown.transfers));
    }
    assert!(confirmations > 10);
}

#[test]
fn dropping_and_looting_without_pause_leaves_few_bundles() {
    let mut stage = stage();
    let ada = stage.join("Ada");
    let item = stage.bag(ada).items[0].serial;
    for _ in 0..20 {
        act(&mut stage, ada, Kind::Drop(item));
        let corpse = inert(&stage, ada).into_iter().max().unwrap();
        act(&mut stage, ada, Kind::Loot(Loot { corpse, item }));
        assert!(inert(&stage, ada).len() <= 2);
    }
    assert_eq!((stage.refusals(ada), stage.saved_totals()), (vec![], (4, 100)));
}
