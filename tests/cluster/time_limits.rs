//! What happens when something takes longer than its limit. The cases only wait, so they run at once.

use std::time::Duration;

use nix::sys::signal::Signal;
use throng::{
    Code,
    client::{Event, Lobby, Login},
};
use throng_tests::{deployment::Layout, servers::signal};
use tokio::{io::AsyncReadExt, net::TcpStream};

use crate::support::{EMBEDDED, Player, join, metric};

#[tokio::test(flavor = "multi_thread")]
async fn every_wait_ends_at_its_limit_and_says_why() {
    tokio::join!(
        no_zone(),
        frozen_persistence(),
        frozen_gateway(),
        endless_request(),
        silent_handshake()
    );
}

async fn no_zone() {
    let mut deployment = EMBEDDED.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    deployment.zones[0].child.kill().await.unwrap();
    let goodbye = ada.goodbye().await;
    assert!(goodbye.code == Code::UNAVAILABLE && goodbye.detail.contains("60 s"), "{goodbye}");
}

async fn frozen_persistence() {
    let mut deployment =
        Layout { settings: &[("STOP_DEADLINE_MS", "500")], ..EMBEDDED }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    signal(deployment.writers[0].child.id().unwrap(), Signal::SIGSTOP);
    let inspector = deployment.inspector();
    let (lobby, export) = tokio::join!(Lobby::connect(deployment.login("Bob")), inspector.saved());
    assert_eq!(lobby.err().unwrap().code, Code::UNAVAILABLE);
    assert!(export.is_err());
    ada.teleport(1.0, 1.0).await;
    assert_eq!(deployment.zones.remove(0).stop().await.unwrap().code(), Some(1));
}

/// The sockets stay open, so only the clients' pings can show it.
async fn frozen_gateway() {
    let deployment = EMBEDDED.deploy().await;
    let enter = async |scheme: &str, name| {
        let url = format!("{scheme}://{}", deployment.gateway_address);
        let mut player =
            Player::enter(Login::new(&url, &deployment.token(name, false)), name).await;
        player.placed().await;
        player.client = player.client.resume_within(Duration::from_secs(1));
        player
    };
    let (mut ada, mut bob) = tokio::join!(enter("http", "Ada"), enter("ws", "Bob"));
    signal(deployment.gateways[0].child.id().unwrap(), Signal::SIGSTOP);
    let goodbyes = tokio::join!(ada.goodbye(), bob.goodbye());
    assert_eq!([goodbyes.0.code, goodbyes.1.code], [Code::CONNECTION_LOST; 2]);
    assert_eq!((ada.reconnections, bob.reconnections), (1, 1));
}

async fn endless_request() {
    let deployment = Layout { settings: &[("TEST_GAME", "fragile")], ..EMBEDDED }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    ada.client.act(b"ask for ever".into()).unwrap();
    ada.next("no answer", |event| (*event == Event::Message(b"none".into())).then_some(())).await;
}

async fn silent_handshake() {
    let folder = tempfile::tempdir().unwrap();
    let (_, [cert, key]) = crate::port::issue(folder.path());
    let deployment =
        Layout { settings: &[("TLS_CERT", &cert), ("TLS_KEY", &key)], ..EMBEDDED }.deploy().await;
    let mut socket = TcpStream::connect(deployment.gateway_address).await.unwrap();
    let closed = tokio::time::timeout(Duration::from_secs(90), socket.read(&mut [0])).await;
    assert_eq!(closed.unwrap().unwrap(), 0);
    let series = "throng_closed_sockets_total{reason=\"no_token\"}";
    throng_tests::servers::eventually("the count", async || {
        (metric(&deployment.gateways[0], series).await == 1.0).then_some(())
    })
    .await;
}
