//! Playing through all three services.

use nix::sys::signal::Signal;
use prost::Message;
use throng::{
    Code, Motion, Vec3,
    client::{Event, Lobby, NewCharacter},
};
use throng_persistence::store::Store;
use throng_proto::v1::RecordBody;
use throng_sample_game::messages::{Port, action};
use throng_tests::{
    deployment::Layout,
    servers::{eventually, signal},
};

use crate::support::{EMBEDDED, Player, REAL, give, join, metric};

#[tokio::test]
async fn one_player_sees_another_enter_move_and_leave() {
    let deployment = EMBEDDED.deploy().await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    let id = bob.id();
    ada.next("Bob's enter", |event| (*event == Event::Entered(id)).then_some(())).await;
    let step = Vec3::new(0.2, 0.0, 0.1);
    eventually("Bob's step", async || {
        bob.client.steer(Motion::at(step, 90.0));
        ada.poll();
        (ada.client.scene().motion(id) == Some(Motion::at(step, 90.0))).then_some(())
    })
    .await;
    bob.client.log_out();
    assert_eq!(bob.goodbye().await.code, Code::LOGGED_OUT);
    ada.next("Bob's leave", |event| (*event == Event::Left(id)).then_some(())).await;
}

#[tokio::test]
async fn a_place_goes_through_redis_into_postgres_and_survives_the_zone_s_death() {
    let mut deployment =
        Layout { settings: &[("SAVE_PERIOD_MS", "300"), ("CHECKPOINT_MS", "3600000")], ..REAL }
            .deploy()
            .await;
    let mut ada = join(&deployment, "Ada").await;
    let store = Store::connect(&deployment.database.parse().unwrap()).await.unwrap();
    // The second time, no commit of the login can be what saves it.
    for x in [11.0, 77.0] {
        ada.teleport(x, -9.0).await;
        eventually("the save", async || {
            ada.poll();
            let body = RecordBody::decode(store.record(ada.character).await.unwrap()?.record.body)
                .unwrap();
            (body.position?.x == x).then_some(())
        })
        .await;
    }
    assert!(metric(&deployment.writers[0], "throng_save_lag_seconds_count").await > 0.0);
    deployment.zones.remove(0).child.kill().await.unwrap();
    deployment.add_zone().await;
    assert_eq!(ada.placed().await, Vec3::new(77.0, 0.0, -9.0));
}

#[tokio::test]
async fn a_clean_shutdown_saves_everyone() {
    let mut deployment =
        Layout { settings: &[("SAVE_PERIOD_MS", "600000")], ..EMBEDDED }.deploy().await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    give(&mut ada, &mut bob, 30).await;
    ada.teleport(50.0, 60.0).await;
    drop((ada, bob));
    for services in [&mut deployment.gateways, &mut deployment.zones, &mut deployment.writers] {
        let mut service = services.remove(0);
        let _open = service.child.stdin.take();
        signal(service.child.id().unwrap(), Signal::SIGTERM);
        assert!(service.child.wait().await.unwrap().success());
    }
    deployment.add_writer().await;
    deployment.add_zone().await;
    deployment.add_gateway().await;
    let mut ada = Player::enter(deployment.login("Ada"), "Ada").await;
    assert_eq!(ada.placed().await, Vec3::new(50.0, 0.0, 60.0));
    assert_eq!(ada.bag.coins, 70);
}

#[tokio::test]
async fn a_port_keeps_the_connection_and_the_character_stays_in_the_new_zone() {
    let deployment = EMBEDDED.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    ada.send(action::Kind::Port(Port { zone: "marsh".into() }));
    ada.next("the marsh", |event| {
        matches!(event, Event::Arrived { zone, .. } if zone == "marsh").then_some(())
    })
    .await;
    assert_eq!(
        Lobby::connect(deployment.login("Ada")).await.unwrap().characters()[0].zone,
        "marsh"
    );
}

#[tokio::test]
async fn a_second_login_through_another_gateway_evicts_the_first_and_keeps_the_body() {
    let mut deployment = EMBEDDED.deploy().await;
    deployment.add_gateway().await;
    let mut first = join(&deployment, "Ada").await;
    first.teleport(5.0, 6.0).await;
    let other = format!("http://{}", deployment.gateways[1].addresses.listen);
    let mut second =
        Player::enter(throng::client::Login::new(&other, &deployment.token("Ada", false)), "Ada")
            .await;
    assert_eq!(second.placed().await, Vec3::new(5.0, 0.0, 6.0));
    assert_eq!((first.goodbye().await.code, first.id()), (Code::LOGGED_IN_ELSEWHERE, second.id()));
}

#[tokio::test]
async fn when_its_gateway_is_killed_a_client_reconnects_to_the_same_body() {
    let mut deployment = Layout { settings: &[("GRACE_MS", "600000")], ..EMBEDDED }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    let body = ada.id();
    deployment.gateways.remove(0).child.kill().await.unwrap();
    ada.next("the break", |event| matches!(event, Event::Reconnecting(_)).then_some(())).await;
    deployment.add_gateway().await;
    ada.placed().await;
    assert_eq!(ada.id(), body);
}

#[tokio::test]
async fn characters_are_created_listed_and_deleted_and_names_are_unique() {
    let deployment = EMBEDDED.deploy().await;
    let mut playing = join(&deployment, "Ada").await;
    let mut lobby = Lobby::connect(deployment.login("Ada")).await.unwrap();
    let zoe = lobby.create(NewCharacter::named(" Zoë ")).await.unwrap();
    assert_eq!(
        lobby.characters().iter().map(|character| character.name.as_str()).collect::<Vec<_>>(),
        ["Ada", "Zoë"]
    );

    let mut other = Lobby::connect(deployment.login("other")).await.unwrap();
    for (character, code) in [
        (NewCharacter::named("ZOË"), Code::NAME_TAKEN),
        (NewCharacter::named("x'; DROP TABLE records; --"), Code::BAD_NAME),
        (NewCharacter::named("Cy").in_zone("lair"), Code::NO_SUCH_ZONE),
    ] {
        assert_eq!(other.create(character).await.unwrap_err().code, code);
    }
    assert_eq!(other.delete(zoe.id).await.unwrap_err().code, Code::NO_SUCH_CHARACTER);
    assert_eq!(lobby.delete(playing.character).await.unwrap_err().code, Code::CHARACTER_IN_PLAY);

    playing.client.log_out();
    playing.goodbye().await;
    for id in [zoe.id, playing.character] {
        lobby.delete(id).await.unwrap();
    }
    assert_eq!(lobby.characters(), []);
    other.create(NewCharacter::named("Zoë")).await.unwrap();
}
