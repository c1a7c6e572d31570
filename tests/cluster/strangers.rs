//! Neither one account nor sockets without a token can keep other players off a gateway.

use std::{net::SocketAddr, time::Duration};

use futures_util::StreamExt;
use prost::Message;
use throng::{
    Code,
    client::{Event, Lobby, Login},
};
use throng_gateway::SPARE_SOCKETS;
use throng_proto::v1::{ClientMessage, Logout, play_client::PlayClient};
use throng_tests::{
    deployment::{Deployment, Layout},
    servers::eventually,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
};

use crate::support::{EMBEDDED, Player, hello, join, metric};

const EVICTED: &str = "throng_closed_sockets_total{reason=\"evicted\"}";

fn login(deployment: &Deployment, scheme: &str, account: &str) -> Login {
    let url = format!("{scheme}://{}", deployment.gateway_address);
    Login::new(&url, &deployment.token(account, false))
}

async fn refusal_of(login: Login) -> Code {
    Lobby::connect(login).await.err().expect("a refusal").code
}

#[tokio::test]
async fn an_account_past_its_limit_is_refused_and_others_still_get_in() {
    let cases: [(&[_], _); 3] =
        [(&[], 16), (&[("MAX_ACCOUNT_CONNECTIONS", "3")], 3), (&[("MAX_CONNECTIONS", "5")], 2)];
    for (settings, limit) in cases {
        let deployment = Layout { settings, ..EMBEDDED }.deploy().await;
        let mut lobbies = Vec::new();
        for scheme in ["http", "ws"].iter().cycle().take(limit) {
            lobbies.push(Lobby::connect(login(&deployment, scheme, "Eve")).await.unwrap());
        }
        for scheme in ["http", "ws"] {
            let refusal = refusal_of(login(&deployment, scheme, "Eve")).await;
            assert_eq!(refusal, Code::TOO_MANY_CONNECTIONS);
        }
        Lobby::connect(deployment.login("Ada")).await.unwrap();
        lobbies.pop();
        eventually("her place", async || Lobby::connect(deployment.login("Eve")).await.ok()).await;
    }
}

#[tokio::test]
async fn an_unread_goodbye_counts_against_its_account() {
    let settings = &[("MAX_ACCOUNT_CONNECTIONS", "1")];
    let deployment = Layout { settings, ..EMBEDDED }.deploy().await;
    let narrow = deployment.login("Eve").endpoint().unwrap().initial_stream_window_size(1);
    let mut client = PlayClient::new(narrow.connect_lazy());
    let refused = ClientMessage { command: "who".into(), ..Default::default() };
    let logout = ClientMessage { logout: Some(Logout::default()), ..Default::default() };
    let messages = [vec![hello(deployment.token("Eve", false))], vec![refused; 230], vec![logout]];
    let _unread = client.connect(tokio_stream::iter(messages.concat())).await.unwrap();
    let goodbyes = "throng_goodbyes_total{name=\"LOGGED_OUT\"}";
    eventually("the goodbye", async || {
        (metric(&deployment.gateways[0], goodbyes).await == 1.0).then_some(())
    })
    .await;
    assert_eq!(refusal_of(deployment.login("Eve")).await, Code::TOO_MANY_CONNECTIONS);
}

#[tokio::test]
async fn a_client_that_resumes_waits_for_its_account_to_have_room() {
    let settings = &[("MAX_ACCOUNT_CONNECTIONS", "1")];
    let mut deployment = Layout { settings, ..EMBEDDED }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    deployment.gateways.remove(0).child.kill().await.unwrap();
    deployment.add_gateway().await;
    // She notices the break only when she is polled, so this comes first.
    let other = Lobby::connect(deployment.login("Ada")).await.unwrap();
    ada.next("the break", |event| matches!(event, Event::Reconnecting(_)).then_some(())).await;
    let refusals = "throng_goodbyes_total{name=\"TOO_MANY_CONNECTIONS\"}";
    eventually("a second try", async || {
        ada.poll();
        (metric(&deployment.gateways[0], refusals).await >= 2.0).then_some(())
    })
    .await;
    drop(other);
    ada.placed().await;
}

#[tokio::test]
async fn connections_without_a_hello_take_no_place() {
    let deployment = Layout { settings: &[("MAX_CONNECTIONS", "1")], ..EMBEDDED }.deploy().await;
    let mut client = PlayClient::new(deployment.login("Eve").endpoint().unwrap().connect_lazy());
    let _stream = client.connect(tokio_stream::pending()).await.unwrap();
    let url = format!("ws://{}/play", deployment.gateway_address);
    let _socket = tokio_tungstenite::connect_async(url).await.unwrap();
    let _ada = Lobby::connect(deployment.login("Ada")).await.unwrap();
    assert_eq!(metric(&deployment.gateways[0], "throng_connections").await, 1.0);
}

#[derive(Clone, Copy, Debug)]
enum Stranger {
    Mute,
    HalfARequest,
    WebSocket,
    Grpc,
    HalfAHandshake,
}

impl Stranger {
    /// Returns what keeps its socket open.
    async fn connect(self, gateway: SocketAddr) -> Box<dyn Send> {
        let mut socket = TcpStream::connect(gateway).await.unwrap();
        socket.set_nodelay(true).unwrap();
        match self {
            Self::Mute => {}
            Self::HalfARequest => socket.write_all(b"GET /play HTTP/1.1\r\n").await.unwrap(),
            Self::HalfAHandshake => socket.write_all(&[0x16, 3, 1, 1, 0]).await.unwrap(),
            Self::WebSocket => {
                let url = format!("ws://{gateway}/play");
                return Box::new(tokio_tungstenite::client_async(url, socket).await.unwrap());
            }
            Self::Grpc => {
                let (mut client, connection) = h2::client::handshake(socket).await.unwrap();
                tokio::spawn(connection);
                let url = format!("http://{gateway}/throng.v1.Play/Connect");
                let request = axum::http::Request::post(url).body(()).unwrap();
                let (response, stream) = client.send_request(request, false).unwrap();
                return Box::new((client, stream, response.await.unwrap()));
            }
        }
        Box::new(socket)
    }
}

/// Strangers also go by themselves after a few seconds, so more come until one has been evicted.
async fn fill(deployment: &Deployment, stranger: Stranger) -> Vec<Box<dyn Send>> {
    throng_platform::process::make_room_for(12 * SPARE_SOCKETS).unwrap();
    let mut strangers = Vec::new();
    while metric(&deployment.gateways[0], EVICTED).await == 0.0 {
        assert!(strangers.len() < 4 * SPARE_SOCKETS, "no {stranger:?} was evicted");
        let more = futures_util::stream::repeat(deployment.gateway_address).take(300);
        let more = more.map(|gateway| stranger.connect(gateway)).buffer_unordered(50);
        strangers.extend(more.collect::<Vec<_>>().await);
    }
    strangers
}

#[tokio::test]
async fn at_the_socket_limit_strangers_of_every_kind_give_way_to_players() {
    use Stranger::*;
    let folder = tempfile::tempdir().unwrap();
    let (trusted, [cert, key]) = throng_tests::deployment::issue_certificate(folder.path());
    let all = [("MAX_CONNECTIONS", "3"), ("TLS_CERT", &cert), ("TLS_KEY", &key)];
    for stranger in [Mute, HalfARequest, WebSocket, Grpc, HalfAHandshake] {
        let (settings, [grpc, websocket]) = match stranger {
            HalfAHandshake => (&all[..], ["https", "wss"]),
            _ => (&all[..1], ["http", "ws"]),
        };
        let deployment = Layout { settings, ..EMBEDDED }.deploy().await;
        let login = |scheme, name| login(&deployment, scheme, name).trust(trusted.as_bytes());
        let oldest = Lobby::connect(login(websocket, "Ada")).await.unwrap();
        let _strangers = fill(&deployment, stranger).await;
        let mut bob = Player::enter(login(grpc, "Bob"), "Bob").await;
        let mut cyd = Player::enter(login(websocket, "Cyd"), "Cyd").await;
        tokio::join!(bob.placed(), cyd.placed());
        assert_answers(oldest).await;
        let turned_away = "throng_closed_sockets_total{reason=\"over_limit\"}";
        assert_eq!(metric(&deployment.gateways[0], turned_away).await, 0.0, "{stranger:?}");
    }
}

async fn assert_answers(mut lobby: Lobby) {
    assert_eq!(lobby.delete(1).await.unwrap_err().code, Code::NO_SUCH_CHARACTER);
}

/// Only Linux has more than one loopback address without being asked.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_address_with_the_most_strangers_loses_its_oldest_and_another_address_loses_none() {
    use futures_util::SinkExt;
    let deployment = Layout { settings: &[("MAX_CONNECTIONS", "1")], ..EMBEDDED }.deploy().await;
    let slow = TcpSocket::new_v4().unwrap();
    slow.bind(([127, 0, 0, 2], 0).into()).unwrap();
    let slow = slow.connect(deployment.gateway_address).await.unwrap();
    let mut oldest = TcpStream::connect(deployment.gateway_address).await.unwrap();
    let _strangers = fill(&deployment, Stranger::Mute).await;

    let closed = tokio::time::timeout(Duration::from_secs(90), oldest.read(&mut [0])).await;
    assert_eq!(closed.unwrap().unwrap(), 0);
    let url = format!("ws://{}/play", deployment.gateway_address);
    let (mut slow, _) = tokio_tungstenite::client_async(url, slow).await.unwrap();
    slow.send(hello(deployment.token("Ada", false)).encode_to_vec().into()).await.unwrap();
    let frame = throng_proto::v1::Frame::decode(slow.next().await.unwrap().unwrap().into_data());
    let answer = frame.unwrap().items.remove(0).kind;
    assert!(matches!(answer, Some(throng_proto::v1::item::Kind::Welcome(_))), "{answer:?}");
}
