//! How long a line of world chat takes from one client to 2,000 others, in three zones on two gateways.

use std::time::{Duration, Instant};

use throng::client::{Event, Login};
use throng_sample_game::messages::{Port, Say, action::Kind, say};
use throng_tests::{deployment::Layout, player::Player};
use tokio::time::sleep;

use crate::REAL;

const LISTENERS: usize = 2000;
const LINES: usize = 100;
/// Just under a player's limit, and no multiple of a tick.
const LINE_EVERY: Duration = Duration::from_millis(523);
const POLL_EVERY: Duration = Duration::from_millis(10);
const ZONES: [&str; 3] = ["proving-ground", "marsh", "lair"];

pub(crate) async fn run() {
    let mut deployment = Layout { replicas: 2, ..REAL }.deploy().await;
    deployment.add_gateway().await;
    deployment.settled().await;
    let mut players: Vec<Player> = Vec::new();
    for first in (0..=LISTENERS).step_by(50) {
        let enter = async |index: usize| {
            let (name, url) = (
                format!("Member {index}"),
                format!("ws://{}", deployment.gateways[index % 2].addresses.listen),
            );
            let mut player =
                Player::enter(Login::new(&url, &deployment.token(&name, false)), &name).await;
            player.client = player.client.blind();
            player.placed().await;
            if !index.is_multiple_of(ZONES.len()) {
                player.send(Kind::Port(Port { zone: ZONES[index % ZONES.len()].into() }));
                player.placed().await;
            }
            player
        };
        let entering =
            futures_util::future::join_all((first..(LISTENERS + 1).min(first + 50)).map(enter));
        let entered =
            throng_tests::player::playing(&mut Vec::from_iter(&mut players), entering).await;
        players.extend(entered);
    }

    let (start, mut said, mut delays) =
        (Instant::now() + Duration::from_secs(3), Vec::new(), Vec::new());
    while Instant::now() < start + LINE_EVERY * (LINES as u32 + 2) {
        if said.len() < LINES && Instant::now() >= start + LINE_EVERY * said.len() as u32 {
            players[0].send(Kind::Say(Say {
                channel: say::Channel::World.into(),
                text: said.len().to_string(),
            }));
            said.push(Instant::now());
        }
        for (index, player) in players.iter_mut().enumerate() {
            for event in player.client.poll() {
                if let (Event::Topic { text, .. }, 1..) = (event, index) {
                    delays.push(
                        said[text.parse::<usize>().expect("it is a number")].elapsed().as_millis(),
                    );
                }
            }
        }
        sleep(POLL_EVERY).await;
    }
    delays.sort_unstable();
    let (p50, p99, max) =
        (delays[delays.len() / 2], delays[delays.len() * 99 / 100], delays[delays.len() - 1]);
    println!(
        "{} of {} lines arrived: p50 {p50} ms, p99 {p99} ms, max {max} ms",
        delays.len(),
        LINES * LISTENERS
    );
}
