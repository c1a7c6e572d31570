//! Rules that panic or work off the tick, and parties, on real processes.

use throng::client::Event;
use throng_sample_game::messages::{PartyOrder, Port, Say, action, party_order, say};
use throng_tests::{deployment::Layout, servers::eventually};

use crate::support::{EMBEDDED, Player, REAL, join, metric};

const FRAGILE: Layout = Layout { settings: &[("TEST_GAME", "fragile")], ..EMBEDDED };

async fn message(player: &mut Player) -> Vec<u8> {
    player
        .next("a message", |event| {
            if let Event::Message(message) = event { Some(message.clone()) } else { None }
        })
        .await
}

#[tokio::test]
async fn a_panic_in_a_rule_restarts_that_zone_from_its_saved_state_and_no_other() {
    let deployment = FRAGILE.deploy().await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    bob.client.act(b"port".into()).unwrap();
    bob.placed().await;
    ada.client.act(b"add".into()).unwrap();
    let inspector = deployment.inspector();
    eventually("the save", async || {
        inspector.saved().await.unwrap().iter().any(|saved| saved.data == [1]).then_some(())
    })
    .await;

    ada.client.act(b"panic".into()).unwrap();
    ada.placed().await;
    ada.client.act(b"show".into()).unwrap();
    assert_eq!(message(&mut ada).await, [1]);
    for (zone, epoch) in [("proving-ground", 2), ("marsh", 1)] {
        assert_eq!(
            inspector.watch(zone, 0).await.unwrap().message().await.unwrap().unwrap().epoch,
            epoch
        );
    }
    assert_eq!(metric(&deployment.zones[0], "throng_zone_panics_total").await, 1.0);
}

#[tokio::test]
async fn a_request_s_answer_comes_as_an_event_and_its_panic_costs_only_the_answer() {
    let deployment = FRAGILE.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    ada.client.act(b"ask".into()).unwrap();
    let mut answers = [message(&mut ada).await, message(&mut ada).await];
    answers.sort();
    assert_eq!(answers, [&b"answer"[..], b"none"]);
}

#[tokio::test]
async fn a_party_spans_zones_and_replicas_on_postgres_and_outlives_every_zone_process() {
    let mut deployment = Layout { replicas: 2, ..REAL }.deploy().await;
    let zones_running = async |index: usize| metric(&deployment.zones[index], "throng_zones").await;
    eventually("an even spread", async || {
        (zones_running(0).await * zones_running(1).await == 2.0).then_some(())
    })
    .await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    bob.send(action::Kind::Port(Port { zone: "marsh".into() }));
    bob.placed().await;
    let order = |kind| action::Kind::Party(PartyOrder { kind: Some(kind) });
    ada.send(order(party_order::Kind::Invite("bob".into())));
    let party = bob
        .next("the invitation", |event| {
            if let Event::Invited { party, .. } = event { Some(*party) } else { None }
        })
        .await;
    bob.send(order(party_order::Kind::Accept(party)));
    let is_whole = |event: &Event| {
        matches!(event, Event::Party(Some(party)) if party.members.len() == 2).then_some(())
    };
    ada.next("the roster", is_whole).await;

    for mut zone in std::mem::take(&mut deployment.zones) {
        zone.child.kill().await.unwrap();
    }
    deployment.add_zone().await;
    for player in [&mut ada, &mut bob] {
        player.placed().await;
        player.next("the roster again", is_whole).await;
    }
    let text = "<b>'; DROP TABLE letters; --";
    ada.send(action::Kind::Say(Say { channel: say::Channel::Party.into(), text: text.into() }));
    assert_eq!(
        bob.next("the line", |event| if let Event::Chat { text, .. } = event {
            Some(text.clone())
        } else {
            None
        })
        .await,
        text
    );
}
