//! The player port: TLS, WebSocket, and its limits on sockets.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use prost::Message as _;
use throng::{
    Code,
    client::{Lobby, Login},
};
use throng_gateway::SPARE_SOCKETS;
use throng_loadtest::engine::{self, Plan};
use throng_proto::v1::{ClientMessage, Frame, Hello, item::Kind};
use throng_tests::deployment::issue_certificate;
use throng_tests::{
    deployment::{Layout, plan},
    servers::{eventually, signal},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_tungstenite::tungstenite::{Message, client::IntoClientRequest};

use crate::support::{EMBEDDED, PROGRAM, Player, give, join, metric};

#[tokio::test]
async fn both_transports_play_over_tls_and_a_renewed_certificate_needs_no_restart() {
    let folder = tempfile::tempdir().unwrap();
    let (first, [cert, key]) = issue_certificate(folder.path());
    let deployment =
        Layout { settings: &[("TLS_CERT", &cert), ("TLS_KEY", &key)], ..EMBEDDED }.deploy().await;
    let login = |scheme: &str, name| {
        Login::new(
            &format!("{scheme}://{}", deployment.gateway_address),
            &deployment.token(name, false),
        )
    };
    let mut ada = Player::enter(login("https", "Ada").trust(first.as_bytes()), "Ada").await;
    let mut bob = Player::enter(login("wss", "Bob").trust(first.as_bytes()), "Bob").await;
    tokio::join!(ada.placed(), bob.placed());
    for scheme in ["http", "ws", "https", "wss"] {
        let error = Lobby::connect(login(scheme, "Cyd")).await.err().unwrap();
        assert_eq!(error.code, Code::CONNECTION_LOST, "{scheme}: {error}");
    }
    let (second, _) = issue_certificate(folder.path());
    eventually("the new certificate", async || {
        [&mut ada, &mut bob].into_iter().for_each(Player::poll);
        Lobby::connect(login("wss", "Cyd").trust(second.as_bytes())).await.ok()
    })
    .await;
    give(&mut ada, &mut bob, 1).await;
    assert_eq!((ada.reconnections, bob.reconnections), (0, 0));
}

#[test]
fn a_gateway_does_not_start_without_its_secrets_or_with_a_key_that_does_not_fit() {
    let complaint = |arguments: &[&std::ffi::OsStr]| {
        let output = std::process::Command::new(PROGRAM)
            .arg("gateway")
            .args(arguments)
            .env_clear()
            .output()
            .unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    let said = complaint(&[]);
    for flag in
        ["--cluster-secret", "--token-secret", "--metrics-secret", "--tls-cert", "--plaintext"]
    {
        assert!(said.contains(flag), "{flag} in {said}");
    }
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    folders.iter().for_each(|folder| drop(issue_certificate(folder.path())));
    let (cert, key) = (folders[0].path().join("cert.pem"), folders[1].path().join("key.pem"));
    let said =
        complaint(&["--tls-cert".as_ref(), cert.as_ref(), "--tls-key".as_ref(), key.as_ref()]);
    assert!(said.contains("does not go with"), "{said}");
}

#[tokio::test]
async fn a_websocket_has_the_same_limits_and_names_them() {
    let deployment = EMBEDDED.deploy().await;
    let hello = Hello { protocol: 1, token: deployment.token("Ada", false), ..Default::default() };
    let hello =
        Message::binary(ClientMessage { hello: Some(hello), ..Default::default() }.encode_to_vec());
    let flood = |message| [vec![hello.clone()], vec![message; 2000]].concat();
    for (messages, code) in [
        (vec![Message::text("hello")], Code::MALFORMED_MESSAGE),
        (vec![Message::binary(vec![0xff; 40])], Code::MALFORMED_MESSAGE),
        (vec![Message::binary(vec![0; 4097])], Code::MESSAGE_TOO_LARGE),
        (flood(Message::binary(Vec::new())), Code::TOO_MANY_MESSAGES),
        (flood(Message::Ping(Default::default())), Code::TOO_MANY_MESSAGES),
        (Vec::new(), Code::TIMED_OUT),
    ] {
        let url = format!("ws://{}/play", deployment.gateway_address);
        let (mut socket, _) = tokio_tungstenite::connect_async(url).await.unwrap();
        socket.send_all(&mut futures_util::stream::iter(messages).map(Ok)).await.unwrap();
        let mut last = None;
        while let Some(Ok(message)) = socket.next().await {
            if let Message::Binary(frame) = message {
                last = Frame::decode(frame).unwrap().items.pop().unwrap().kind;
            }
        }
        assert!(
            matches!(&last, Some(Kind::Goodbye(goodbye)) if goodbye.code == code.0),
            "{code:?}: {last:?}"
        );
    }
}

/// As after a stall of the network. tonic would join them into one HTTP/2 frame.
#[tokio::test]
async fn a_burst_of_small_http2_frames_within_the_rate_limit_does_not_break_the_connection() {
    let deployment = EMBEDDED.deploy().await;
    let socket = TcpStream::connect(deployment.gateway_address).await.unwrap();
    let (mut client, connection) = h2::client::handshake(socket).await.unwrap();
    tokio::spawn(connection);
    let request = tonic::codegen::http::Request::post(deployment.url() + "/throng.v1.Play/Connect");
    let (response, mut stream) = client.send_request(request.body(()).unwrap(), false).unwrap();
    let hello = Hello { protocol: 1, token: deployment.token("Ada", false), ..Default::default() };
    let hello = ClientMessage { hello: Some(hello), ..Default::default() };
    let ack = ClientMessage { ack: Some(Default::default()), ..Default::default() };
    let logout = ClientMessage { logout: Some(Default::default()), ..Default::default() };
    for message in [vec![hello], vec![ack; 238], vec![logout]].concat() {
        let prefix = [&[0][..], &(message.encoded_len() as u32).to_be_bytes()].concat();
        stream.send_data([prefix, message.encode_to_vec()].concat().into(), false).unwrap();
    }
    let (mut body, mut received) = (response.await.unwrap().into_body(), Vec::new());
    while let Some(data) = body.data().await {
        received.extend(data.unwrap());
    }
    assert!(String::from_utf8_lossy(&received).contains("LOGGED_OUT"));
}

#[tokio::test(flavor = "multi_thread")]
async fn websocket_bots_see_the_truth_and_all_resume_when_their_gateway_is_replaced() {
    let mut deployment = EMBEDDED.deploy().await;
    let (plan, target) = (Plan { websocket: true, ..plan(20, 8) }, deployment.target());
    let ((begin, begun), crowd) =
        (tokio::sync::oneshot::channel(), throng_tests::scenario("crowd"));
    let replace = async {
        begun.await.unwrap();
        let old = deployment.gateways.remove(0);
        signal(old.child.id().unwrap(), nix::sys::signal::Signal::SIGTERM);
        assert!(old.stop().await.unwrap().success());
        deployment.add_gateway().await;
    };
    let (report, ()) =
        tokio::join!(engine::run(&*crowd, &plan, target, || begin.send(()).unwrap()), replace);
    let report = report.unwrap();
    assert!(report.is_correct() && report.reconnections == 20, "{report}");
}

#[tokio::test]
async fn sockets_past_the_limit_and_sockets_without_a_token_are_closed_and_players_stay() {
    throng_platform::process::make_room_for(2 * SPARE_SOCKETS).unwrap();
    let deployment = Layout { settings: &[("MAX_CONNECTIONS", "2")], ..EMBEDDED }.deploy().await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    // Silent, in the middle of an HTTP/1 request, and after the HTTP/2 preface.
    let openings = ["", "GET /play HTTP/1.1\r\n", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"];
    let mut sockets = Vec::new();
    for opening in openings.iter().cycle().take(SPARE_SOCKETS + 1) {
        sockets.push(TcpStream::connect(deployment.gateway_address).await.unwrap());
        sockets.last_mut().unwrap().write_all(opening.as_bytes()).await.ok();
    }
    let closed = async |reason| {
        metric(
            &deployment.gateways[0],
            &format!("throng_closed_sockets_total{{reason=\"{reason}\"}}"),
        )
        .await
    };
    eventually("every socket to be closed", async || {
        [&mut ada, &mut bob].into_iter().for_each(Player::poll);
        let all = closed("no_token").await + closed("evicted").await;
        (all == sockets.len() as f64).then_some(())
    })
    .await;
    assert_eq!(closed("evicted").await, (SPARE_SOCKETS / 16) as f64);
    for mut socket in sockets {
        let mut rest = Vec::new();
        tokio::time::timeout(Duration::from_secs(60), socket.read_to_end(&mut rest))
            .await
            .unwrap()
            .ok();
    }
    give(&mut ada, &mut bob, 1).await;
    assert_eq!((ada.reconnections, bob.reconnections), (0, 0));
}

#[tokio::test]
async fn dev_turns_away_other_sites_and_delays_messages_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--bots=0".to_owned(), "--latency-ms=150".to_owned(), "--jitter-ms=50".to_owned()];
    let settings = [
        ("THRONG_DATA_DIR".into(), folder.path().into()),
        ("THRONG_TEST_GAME".into(), "fragile".into()),
        ("THRONG_LOG".into(), "off".into()),
    ];
    let dev =
        engine::ServiceProcess::start(PROGRAM.as_ref(), "dev", &flags, &settings).await.unwrap();
    let url = format!("ws://{}/play", dev.addresses.listen);
    for (origin, allowed) in
        [("http://localhost:5173", true), ("https://localhost.example", false), ("null", false)]
    {
        let mut request = url.as_str().into_client_request().unwrap();
        request.headers_mut().insert("origin", origin.parse().unwrap());
        assert_eq!(tokio_tungstenite::connect_async(request).await.is_ok(), allowed, "{origin}");
    }
    // As after another site has pointed its own name at loopback.
    for (host, status) in [("localhost", "200"), ("[::1]:7701", "200"), ("game.example", "403")] {
        let (mut socket, mut answer) =
            (TcpStream::connect(dev.addresses.admin).await.unwrap(), String::new());
        let request = format!("GET /metrics HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
        socket.write_all(request.as_bytes()).await.unwrap();
        socket.read_to_string(&mut answer).await.unwrap();
        assert_eq!(&answer[9..12], status, "{host}");
    }
    // A lower bound, which no slow machine can break.
    let start = std::time::Instant::now();
    Lobby::connect(Login::new(&url, "guest:ada")).await.unwrap();
    assert!(start.elapsed() >= Duration::from_millis(300));
}
