//! The player port behind a proxy or a load balancer, and as gRPC's stock tools see it.

use std::{net::SocketAddr, path::Path, sync::Arc, time::Duration};

use axum::http::{Request, Response};
use futures_util::{SinkExt, StreamExt};
use nix::sys::signal::Signal;
use prost::Message;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use throng::client::{Lobby, Login, NewCharacter};
use throng_proto::v1::{ClientMessage, Frame, item::Kind, play_client::PlayClient};
use throng_tests::{
    deployment::Layout,
    servers::{eventually, free_address, signal},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    process::{Child, Command},
    time::sleep,
};
use tokio_tungstenite::Connector;
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
    server_reflection_request::MessageRequest, server_reflection_response::MessageResponse,
};

use crate::support::{EMBEDDED, hello};

/// In place of nginx's 60 s, and still longer than the time between keep-alives.
const PROXY_TIMEOUT_SECONDS: u64 = 26;
const SILENCE: Duration = Duration::from_secs(PROXY_TIMEOUT_SECONDS + 3);

/// With the `server` block of the manual, so that the manual is what is tested.
async fn start_nginx(folder: &Path, gateway: SocketAddr) -> (Child, SocketAddr) {
    let manual = include_str!("../../docs/operations.md");
    let server = manual.split_once("```nginx\n").unwrap().1.split_once("```").unwrap().0;
    let address = free_address();
    let server = server
        .replace("listen 443", &format!("listen {address}"))
        .replace("127.0.0.1:7700", &gateway.to_string())
        .replace("fullchain.pem", "cert.pem")
        .replace("privkey.pem", "key.pem");
    let timeouts = ["proxy_read", "proxy_send", "grpc_read", "grpc_send", "client_body", "send"]
        .map(|name| format!("{name}_timeout {PROXY_TIMEOUT_SECONDS}s;"))
        .concat();
    let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|name| format!("{name}_temp_path {name};"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
         http {{ access_log off; {paths} {timeouts} {server} }}"
    );
    std::fs::write(folder.join("nginx.conf"), config).unwrap();
    let mut nginx = Command::new("nginx");
    nginx.arg("-p").arg(folder).arg("-c").arg(folder.join("nginx.conf")).kill_on_drop(true);
    let nginx = nginx.spawn().expect("nginx is on PATH, as it is through tests/run");
    eventually("nginx", async || TcpStream::connect(address).await.ok()).await;
    (nginx, address)
}

/// The lobby refuses it, and goes on.
fn command(bytes: usize) -> ClientMessage {
    ClientMessage { command: "x".repeat(bytes), ..Default::default() }
}

/// As a browser's, which sends no pings of its own.
async fn silent_websocket(proxy: SocketAddr, trusted: &str, token: String) {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(trusted.as_bytes()).unwrap()).unwrap();
    #[allow(deprecated, reason = "ring is the provider that is built")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let (url, tls) = (format!("wss://{proxy}/play"), Some(Connector::Rustls(tls.into())));
    let (mut socket, _) =
        tokio_tungstenite::connect_async_tls_with_config(url, None, true, tls).await.unwrap();
    socket.send(hello(token).encode_to_vec().into()).await.unwrap();
    socket.next().await.unwrap().unwrap();
    sleep(SILENCE).await;
    socket.send(command(1).encode_to_vec().into()).await.unwrap();
    let keep_alive = socket.next().await.unwrap().unwrap();
    assert!(keep_alive.is_binary() && keep_alive.is_empty(), "{keep_alive:?}");
    let answer = socket.filter(|message| std::future::ready(!message.as_ref().unwrap().is_empty()));
    let answer = Frame::decode({ answer }.next().await.unwrap().unwrap().into_data()).unwrap();
    assert!(matches!(answer.items[0].kind, Some(Kind::Refusal(_))), "{answer:?}");
}

/// The client library passes over the keep-alives that have piled up.
async fn silent_lobby(login: Login, name: &str) {
    let mut lobby = Lobby::connect(login).await.unwrap();
    sleep(SILENCE).await;
    assert_eq!(lobby.create(NewCharacter::named(name)).await.unwrap().name, name);
}

async fn more_than_a_mebibyte_of_input(login: Login, token: String) {
    const COMMANDS: usize = 300;
    let commands = futures_util::stream::repeat(command(4000)).take(COMMANDS);
    let within_the_rate = tokio_stream::StreamExt::throttle(commands, Duration::from_millis(25));
    let messages = tokio_stream::once(hello(token)).chain(within_the_rate);
    let mut client = PlayClient::new(login.endpoint().unwrap().connect_lazy());
    let frames = client.connect(messages.chain(tokio_stream::pending())).await.unwrap();
    let items = frames.into_inner().flat_map(|frame| tokio_stream::iter(frame.unwrap().items));
    let last = std::pin::pin!(items.skip(COMMANDS)).next().await.unwrap();
    assert!(matches!(last.kind, Some(Kind::Refusal(_))), "{last:?}");
}

#[tokio::test]
async fn behind_nginx_a_silent_lobby_lasts_and_input_has_no_end() {
    let deployment = EMBEDDED.deploy().await;
    let folder = tempfile::tempdir().unwrap();
    let (trusted, _) = throng_tests::deployment::issue_certificate(folder.path());
    let (_nginx, proxy) = start_nginx(folder.path(), deployment.gateway_address).await;
    let token = |name| deployment.token(name, false);
    let login = |scheme, name| {
        Login::new(&format!("{scheme}://{proxy}"), &token(name)).trust(trusted.as_bytes())
    };
    tokio::join!(
        silent_websocket(proxy, &trusted, token("Ada")),
        silent_lobby(login("wss", "Bob"), "Bob"),
        silent_lobby(login("https", "Cyd"), "Cyd"),
        more_than_a_mebibyte_of_input(login("https", "Dee"), token("Dee")),
    );
}

/// The status and the body.
async fn over_http1(address: SocketAddr, method: &str, path: &str) -> (u16, String) {
    let mut socket = TcpStream::connect(address).await.unwrap();
    let request = format!("{method} {path} HTTP/1.1\r\nHost: gateway\r\nConnection: close\r\n\r\n");
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).await.unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
}

async fn over_http2(
    address: SocketAddr,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
) -> Response<h2::RecvStream> {
    let socket = TcpStream::connect(address).await.unwrap();
    let (mut client, connection) = h2::client::handshake(socket).await.unwrap();
    tokio::spawn(connection);
    let mut request = Request::builder().method(method).uri(format!("http://{address}{path}"));
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    client.send_request(request.body(()).unwrap(), true).unwrap().0.await.unwrap()
}

#[tokio::test]
async fn the_player_port_answers_probes_honestly_and_has_no_other_pages() {
    let deployment = Layout { settings: &[("DRAIN_MS", "600000")], ..EMBEDDED }.deploy().await;
    let address = deployment.gateway_address;
    let becomes = async |status| {
        eventually("the probe's status", async || {
            (over_http1(address, "GET", "/readyz").await == (status, String::new())).then_some(())
        })
        .await;
        assert_eq!(over_http2(address, "GET", "/readyz", &[]).await.status(), status);
        assert_eq!(over_http1(address, "GET", "/livez").await, (200, String::new()));
    };
    becomes(200).await;
    for path in ["/", "/metrics", "/a/b", "/grpc.health.v1.Health/Check", "/throng.v1.Play/Connect"]
    {
        for method in ["GET", "HEAD", "POST", "PUT"] {
            assert_eq!(over_http1(address, method, path).await.0, 404, "{method} {path}");
            let text = [("content-type", "text/plain")];
            assert_eq!(over_http2(address, method, path, &text).await.status(), 404, "{path}");
        }
    }
    let grpc = [("content-type", "application/grpc+proto")];
    assert_eq!(over_http2(address, "POST", "/a/b", &grpc).await.headers()["grpc-status"], "12");
    signal(deployment.gateways[0].child.id().unwrap(), Signal::SIGTERM);
    becomes(503).await;
}

#[tokio::test]
async fn a_compressed_call_is_refused_as_grpc_prescribes() {
    let deployment = EMBEDDED.deploy().await;
    for path in ["/throng.v1.Play/Connect", "/throng.v1.Inspect/ExportRecords"] {
        let headers = [("content-type", "application/grpc"), ("grpc-encoding", "gzip")];
        let response = over_http2(deployment.gateway_address, "POST", path, &headers).await;
        assert_eq!(response.headers()["grpc-status"], "12");
        assert_eq!(response.headers()["grpc-accept-encoding"], "identity");
    }
    let headers = [("content-type", "application/grpc"), ("grpc-encoding", "identity")];
    let path = "/throng.v1.Play/Connect";
    let response = over_http2(deployment.gateway_address, "POST", path, &headers).await;
    assert!(response.status() == 200 && !response.headers().contains_key("grpc-status"));
}

/// It asks what `grpcurl` asks before a call.
#[tokio::test]
async fn reflection_describes_the_health_service_on_every_port() {
    let deployment = EMBEDDED.deploy().await;
    for service in [&deployment.gateways[0], &deployment.zones[0], &deployment.writers[0]] {
        let url = format!("http://{}", service.addresses.listen);
        let channel = tonic::transport::Endpoint::from_shared(url).unwrap().connect_lazy();
        let symbol = MessageRequest::FileContainingSymbol("grpc.health.v1.Health".into());
        let request =
            ServerReflectionRequest { message_request: Some(symbol), host: String::new() };
        let mut client = ServerReflectionClient::new(channel);
        let answers = client.server_reflection_info(tokio_stream::once(request)).await.unwrap();
        let answer = answers.into_inner().message().await.unwrap().unwrap().message_response;
        let Some(MessageResponse::FileDescriptorResponse(files)) = answer else {
            panic!("{answer:?}")
        };
        let file = prost_types::FileDescriptorProto::decode(&files.file_descriptor_proto[0][..]);
        assert_eq!(file.unwrap().service[0].method[0].name(), "Check");
    }
}
