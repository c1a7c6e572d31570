//! From SIGKILL of a populated zone's replica to each player's next tick, while another zone saves.

use std::time::{Duration, Instant};

use throng::Vec3;
use throng_sample_game::messages::{Stage, action, notice};
use throng_tests::{deployment::Layout, player::join};
use tokio::time::sleep;

use crate::{REAL, crowd::Crowd};

const ZONE: &str = "proving-ground";
const PLAYERS: usize = 200;
const SAVING_ELSEWHERE: usize = 100;
const CROWD: usize = 2000;

pub(crate) async fn run(rounds: u64) {
    for (corpses, among_them) in [(2000, PLAYERS), (20_000, 10), (20_000, PLAYERS)] {
        let pauses = measure(PLAYERS, corpses, among_them, rounds).await;
        println!(
            "{PLAYERS} players, {corpses} corpses, {among_them} of the players in sight of them: \
             [first, median, last] player's next tick after {pauses:?} ms"
        );
    }
}

/// The next tick is a snapshot's last part, so each player has every name and slot by then.
pub(crate) async fn crowd(rounds: u64) {
    let pauses = measure(CROWD, 0, CROWD, rounds).await;
    println!(
        "{CROWD} players in one crowd: [first, median, last] player's next tick after {pauses:?} ms"
    );
}

async fn measure(players: usize, corpses: u32, among_them: usize, rounds: u64) -> Vec<[u128; 3]> {
    let world = REAL.world.replacen("min =", "max_players = 3000\nmin =", 1);
    let mut deployment = Layout { replicas: 2, world: &world, ..REAL }.deploy().await;
    deployment.settled().await;
    let mut master = join(&deployment, "Master").await;
    master.send(action::Kind::Stage(Stage { corpses, ..Stage::default() }));
    master.notice(|notice| matches!(notice, notice::Kind::Staged(_)).then_some(())).await;
    master.client.log_out();
    master.goodbye().await;
    let place_of = |index| match index {
        _ if index < among_them => (ZONE.to_owned(), Vec3::ZERO),
        _ if index < players => (ZONE.to_owned(), Vec3::X * 600.0),
        _ => ("marsh".to_owned(), Vec3::ZERO),
    };
    let mut crowd = Crowd::enter(&deployment, players + SAVING_ELSEWHERE, place_of).await;

    let mut pauses = Vec::new();
    for _ in 0..rounds {
        let prepare = async {
            let holder = deployment.holder(ZONE).await;
            if deployment.holder("marsh").await == holder {
                deployment.gm("move-zone marsh").await;
            }
            sleep(Duration::from_millis(6000 + fastrand::u64(..500))).await;
            holder
        };
        let holder = crowd.during(true, prepare).await;
        let killed = Instant::now();
        deployment.zones.remove(holder).child.start_kill().expect("it is ours");
        while crowd.0[..players].iter().any(|member| member.epoch.1 < killed) {
            assert!(killed.elapsed() < Duration::from_secs(60), "the zone has not come back");
            crowd.during(true, sleep(Duration::from_millis(100))).await;
        }
        let mut each: Vec<u128> =
            crowd.0[..players].iter().map(|member| (member.epoch.1 - killed).as_millis()).collect();
        each.sort_unstable();
        pauses.push([each[0], each[players / 2], each[players - 1]]);
        let replace = async {
            deployment.add_zone().await;
            deployment.settled().await;
            sleep(Duration::from_secs(1)).await;
        };
        crowd.during(true, replace).await;
    }
    pauses
}
