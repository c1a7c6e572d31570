//! Closing the window of a server saves its players, as Ctrl-C does.

use std::process::Stdio;

use nix::sys::signal::Signal;
use serde_json::Value;
use throng::client::Login;
use throng_platform::process::Announcement;
use throng_tests::servers::signal;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{
    commands::throng,
    support::{PROGRAM, Player},
};

#[tokio::test]
async fn a_server_whose_terminal_closes_saves_and_stops() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().to_str().unwrap();
    let terminal = nix::pty::openpty(None, None).unwrap();
    // Unlike the original, a copy is not inherited by the server, which would keep it open.
    let window = terminal.master.try_clone().unwrap();
    drop(terminal.master);
    let mut server = tokio::process::Command::new(PROGRAM)
        .args([
            "dev",
            "--stop-with-stdin",
            "--listen=127.0.0.1:0",
            "--admin=127.0.0.1:0",
            "--bots=0",
        ])
        .args(["--save-period-ms=600000", "--checkpoint-ms=3600000", "--data-dir", data])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(terminal.slave)
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    // Waiting would close it, which stops the server too.
    let _stdin = server.stdin.take();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next_line().await.unwrap();
    let Announcement { listen, .. } = serde_json::from_str(&line.unwrap()).unwrap();
    let mut ada = Player::enter(Login::new(&format!("http://{listen}"), "gm:ada"), "Ada").await;
    ada.placed().await;
    ada.teleport(3.0, 4.0).await;

    drop(window);
    signal(server.id().unwrap(), Signal::SIGHUP);
    assert!(server.wait().await.unwrap().success());
    let shown = throng(&["record", "show", "Ada", "--data-dir", data]).await.stdout;
    assert_eq!(serde_json::from_str::<Value>(&shown).unwrap()["position"][2], 4.0);
}
