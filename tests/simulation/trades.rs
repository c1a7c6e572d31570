//! A trade opens and ends for both its sides, whatever crosses on the way.

use throng::testing::PlayerId;
use throng_sample_game::messages::{Attack, Confirm, Goods, Offer, Withdraw, action::Kind, notice};

use crate::stage::{Play, Stage, secs, stage};

fn offer(stage: &mut Stage, from: PlayerId, to: PlayerId, continues: bool) {
    let partner = stage.entity(to).0;
    stage.send(from, Kind::Offer(Offer { partner, items: vec![], coins: 1, continues }));
    stage.tick();
}

fn withdraw(stage: &mut Stage, player: PlayerId) {
    stage.send(player, Kind::Withdraw(Withdraw {}));
    stage.tick();
}

#[test]
fn an_offer_that_crosses_a_withdrawal_opens_no_new_trade() {
    let mut stage = stage();
    let [ada, bob] = ["Ada", "Bob"].map(|name| stage.join(name));
    offer(&mut stage, ada, bob, false);
    withdraw(&mut stage, ada);
    let notices = stage.notices(bob);
    let [notice::Kind::Offered(offered), notice::Kind::Withdrawn(_)] = &notices[..] else {
        panic!("{notices:?}");
    };
    assert_eq!((offered.name.as_str(), offered.continues), ("Ada", false));
    offer(&mut stage, bob, ada, true);
    assert_eq!(stage.refusals(bob), ["TRADE_OVER"]);
    assert_eq!(stage.notices(ada), []);
}

#[test]
fn one_who_is_asked_to_trade_is_busy_until_either_side_withdraws() {
    let mut stage = stage();
    let [ada, bob, cy] = ["Ada", "Bob", "Cy"].map(|name| stage.join(name));
    offer(&mut stage, ada, bob, false);
    for partner in [ada, bob] {
        offer(&mut stage, cy, partner, false);
        assert_eq!(stage.refusals(cy), ["PARTNER_BUSY"]);
    }
    withdraw(&mut stage, bob);
    assert_eq!(stage.notices(ada), [notice::Kind::Withdrawn(stage.entity(bob).0)]);
    offer(&mut stage, cy, ada, false);
    assert!(stage.refusals(cy).is_empty());
}

#[test]
fn a_hidden_player_is_given_away_by_no_offer_and_no_drop() {
    let mut stage = stage();
    let [ada, bob] = ["Ada", "Bob"].map(|name| stage.join(name));
    stage.send(ada, Kind::Sneak(true));
    let item = stage.bag(ada).items[0].serial;
    stage.send(ada, Kind::Drop(item));
    offer(&mut stage, ada, bob, false);
    assert_eq!(stage.refusals(ada), ["HIDDEN", "HIDDEN"]);
    assert_eq!(stage.notices(bob), []);
}

#[test]
fn a_confirmation_does_not_outlast_its_connection() {
    for end in ["a drop", "a new connection", "a logout"] {
        let mut stage = stage();
        let [ada, bob] = ["Ada", "Bob"].map(|name| stage.join(name));
        offer(&mut stage, ada, bob, false);
        offer(&mut stage, bob, ada, true);
        let [to_ada, to_bob] = [ada, bob].map(|player| match stage.notices(player).pop() {
            Some(notice::Kind::Offered(offered)) => offered.offer,
            other => panic!("{other:?}"),
        });
        stage.send(ada, Kind::Confirm(Confirm { offer: to_ada, giving: None }));
        stage.tick();
        let body = stage.entity(ada);
        match end {
            "a drop" => stage.drop_connection(ada),
            "a new connection" => _ = stage.connect("Ada"),
            _ => {
                // After a fight the body stays, and no drop would be noticed meanwhile.
                stage.send(ada, Kind::Attack(Attack { target: stage.entity(bob).0 }));
                stage.tick();
                stage.log_out(ada);
            }
        }
        stage.run(secs(0.2));
        assert_eq!(stage.notices(bob), [notice::Kind::Withdrawn(body.0)]);
        stage.send(bob, Kind::Confirm(Confirm { offer: to_bob, giving: None }));
        stage.tick();
        assert_eq!(stage.refusals(bob), ["OFFER_CHANGED"]);
    }
}

#[test]
fn a_confirmation_behind_a_refused_offer_does_not_hold_for_the_one_before() {
    let mut stage = stage();
    let [ada, bob] = ["Ada", "Bob"].map(|name| stage.join(name));
    offer(&mut stage, ada, bob, false);
    offer(&mut stage, bob, ada, true);
    let partner = stage.entity(bob).0;
    stage.send(ada, Kind::Offer(Offer { partner, items: vec![7], coins: 0, continues: true }));
    for (items, coins) in [(vec![7], 0), (vec![], 1)] {
        stage.send(ada, Kind::Confirm(Confirm { offer: 2, giving: Some(Goods { items, coins }) }));
    }
    stage.tick();
    assert_eq!(stage.refusals(ada), ["NOT_HELD", "OFFER_CHANGED"]);
}
