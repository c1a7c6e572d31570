//! TLS to the databases in a game where rustls chooses no provider, as when `reqwest` links a second.
//! This crate's `custom-provider` feature of rustls makes the test server such a game.

use std::process::Stdio;

use throng_loadtest::engine::ServiceProcess;
use throng_tests::{
    EMPTY_WORLD,
    player::Player,
    servers::{eventually, free_address},
};

use crate::support::{PROGRAM, metric};

#[tokio::test]
async fn saves_go_through_a_redis_that_speaks_only_tls() {
    let folder = tempfile::tempdir().unwrap();
    let (_, [cert, key]) = throng_tests::deployment::issue_certificate(folder.path());
    let address = free_address();
    let _redis = tokio::process::Command::new("redis-server")
        .args(["--bind", "127.0.0.1", "--save", "", "--port", "0", "--tls-auth-clients", "no"])
        .args(["--tls-port", &address.port().to_string()])
        .args(["--tls-cert-file", &cert, "--tls-key-file", &key])
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    eventually("Redis", async || tokio::net::TcpStream::connect(address).await.ok()).await;

    let world = folder.path().join("world.toml");
    std::fs::write(&world, EMPTY_WORLD).unwrap();
    let settings = [
        ("SSL_CERT_FILE", cert),
        ("THRONG_REDIS", format!("rediss://{address}")),
        ("THRONG_DATABASE", format!("sqlite:{}?mode=rwc", folder.path().join("db").display())),
        ("THRONG_WORLD", world.display().to_string()),
        ("THRONG_LOG", "off".to_owned()),
    ];
    let settings = settings.map(|(name, value)| (name.into(), value.into()));
    let flags = ["--bots=0", "--save-period-ms=100"].map(String::from);
    let dev = ServiceProcess::start(PROGRAM.as_ref(), "dev", &flags, &settings).await.unwrap();
    let login = throng::client::Login::new(&format!("http://{}", dev.addresses.listen), "gm:Ada");
    let mut ada = Player::enter(login, "Ada").await;
    ada.placed().await;
    ada.teleport(1.0, 1.0).await;
    eventually("a queued save", async || {
        (metric(&dev, "throng_save_lag_seconds_count").await > 0.0).then_some(())
    })
    .await;
}
