//! Waits that a player notices.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt, TryStreamExt};
use nix::sys::signal::Signal;
use prost::Message;
use throng::{
    Code,
    client::{Event, Lobby, Login},
};
use throng_gateway::GatewayService;
use throng_platform::Platform;
use throng_proto::v1::{
    ClientMessage, Frame, Logout, Welcome, item::Kind, play_client::PlayClient,
};
use throng_tests::{
    deployment::Layout,
    servers::{eventually, signal},
};
use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpStream},
};

use super::ended_by;
use crate::support::{EMBEDDED, Player, hello, join, metric};

#[tokio::test(flavor = "multi_thread")]
async fn every_wait_ends_at_its_limit_and_says_why() {
    tokio::join!(
        no_zone(),
        frozen_persistence(),
        frozen_gateway(),
        endless_request(),
        silent_handshake(),
        unread_goodbye()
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
    let (_, [cert, key]) = throng_tests::deployment::issue_certificate(folder.path());
    let deployment =
        Layout { settings: &[("TLS_CERT", &cert), ("TLS_KEY", &key)], ..EMBEDDED }.deploy().await;
    let mut socket = TcpStream::connect(deployment.gateway_address).await.unwrap();
    let closed = tokio::time::timeout(Duration::from_secs(90), socket.read(&mut [0])).await;
    assert_eq!(closed.unwrap().unwrap(), 0);
    let series = "throng_closed_sockets_total{reason=\"no_token\"}";
    eventually("the count", async || {
        (metric(&deployment.gateways[0], series).await == 1.0).then_some(())
    })
    .await;
}

/// In the lobby, it is refused and the connection goes on.
fn command() -> ClientMessage {
    ClientMessage { command: "who".into(), ..Default::default() }
}

async fn unread_goodbye() {
    let deployment = Layout { settings: &[("MAX_CONNECTIONS", "2")], ..EMBEDDED }.deploy().await;
    let narrow = deployment.login("Ada").endpoint().unwrap().initial_stream_window_size(1);
    let mut client = PlayClient::new(narrow.connect_lazy());
    // Another stream with a token keeps the socket open.
    let waiting = tokio_stream::once(hello(deployment.token("Cy", false)));
    let _waiting = client.connect(waiting.chain(tokio_stream::pending())).await.unwrap();
    let logout = ClientMessage { logout: Some(Logout::default()), ..Default::default() };
    let messages =
        [vec![hello(deployment.token("Ada", false))], vec![command(); 230], vec![logout]].concat();
    let unread = ended_by(10, async {
        let unread = client.connect(tokio_stream::iter(messages)).await;
        let goodbyes = "throng_goodbyes_total{name=\"LOGGED_OUT\"}";
        eventually("the goodbye", async || {
            (metric(&deployment.gateways[0], goodbyes).await == 1.0).then_some(())
        })
        .await;
        eventually("her place", async || {
            tokio::time::sleep(Duration::from_millis(200)).await;
            Lobby::connect(deployment.login("Bob"))
                .await
                .inspect_err(|error| assert_eq!(error.code, Code::SERVER_FULL))
                .ok()
        })
        .await;
        unread
    });
    assert!(unread.await.unwrap().into_inner().message().await.is_err());
}

/// The gateway runs in this process, so that its clock can be put forward.
#[actix::test]
async fn the_lobby_closes_ten_minutes_after_connecting() {
    let deployment = EMBEDDED.deploy().await;
    let config = throng_gateway::Config {
        provider: None,
        parcel_secret: None,
        public_export: true,
        lobby: std::sync::Arc::new(throng_sample_game::SampleGame::default()),
        commands: Vec::new(),
        persistence: deployment.persistence().await,
        token_secret: None,
        guests: true,
        open_admin: false,
        tls: None,
        pages: Default::default(),
        delay: Default::default(),
        build: String::new(),
        welcome: Welcome { tick_ms: 50, ..Welcome::default() },
        zones: Vec::new(),
        max_connections: 1,
        max_account_connections: 1,
        snapshot_bytes_per_second: 1,
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("ws://{}/play", listener.local_addr().unwrap());
    let _gateway =
        GatewayService::start(config, listener, &Platform::new(deployment.cluster_secret.clone()));
    let (socket, _) = tokio_tungstenite::connect_async(url).await.unwrap();
    let mut socket = socket.try_filter(|frame| std::future::ready(!frame.is_empty()));
    let mut answers = Vec::new();
    for (seconds, message) in
        [(0, Some(hello("guest:ada".into()))), (570, Some(command())), (30, None)]
    {
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(seconds)).await;
        tokio::time::resume();
        if let Some(message) = message {
            socket.send(message.encode_to_vec().into()).await.unwrap();
        }
        let frame = tokio::time::timeout(super::SLACK, socket.next()).await.unwrap();
        answers.extend(
            Frame::decode(frame.unwrap().unwrap().into_data()).unwrap().items.remove(0).kind,
        );
    }
    let [Kind::Welcome(_), Kind::Refusal(_), Kind::Goodbye(goodbye)] = &answers[..] else {
        panic!("{answers:?}")
    };
    assert_eq!(goodbye.name, "TIMED_OUT");
}
