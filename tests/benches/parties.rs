//! What pushes give: party chat between zones over a large database, and little polling.

use std::time::{Duration, Instant};

use sqlx::{Connection, PgConnection};
use throng::{Vec3, client::Event};
use throng_tests::{
    deployment::Layout,
    player::{form_party, join},
    population,
    servers::eventually,
};
use tokio::time::sleep;

use crate::{REAL, crowd::Crowd};

const PAIRS: usize = 20;
const LINES_EACH: usize = 50;
/// Just under a player's limit, and no multiple of a tick.
const LINE_EVERY: Duration = Duration::from_millis(523);

pub(crate) async fn chat() {
    for stored in [100, 1_000_000] {
        let mut ms = chat_delays(stored).await;
        ms.sort_unstable();
        let (p50, p99, max) = (ms[ms.len() / 2], ms[ms.len() * 99 / 100], ms[ms.len() - 1]);
        println!(
            "{stored} characters stored: {} lines took p50 {p50} ms, p99 {p99} ms, max {max} ms",
            ms.len()
        );
    }
}

async fn chat_delays(stored: u64) -> Vec<u128> {
    let deployment = Layout { replicas: 2, ..REAL }.deploy().await;
    population::fill(deployment.postgres.as_ref().expect("it is real"), "lair", stored).await;
    deployment.settled().await;
    let holder = deployment.holder("proving-ground").await;
    let elsewhere = if deployment.holder("marsh").await == holder { "lair" } else { "marsh" };
    let pair = async |index: usize| {
        let guest = format!("Guest {index}");
        let mut players =
            [join(&deployment, &format!("Host {index}")).await, join(&deployment, &guest).await];
        let [host, other] = &mut players;
        other.port(elsewhere).await;
        form_party(host, other, &guest).await;
        players.swap(0, index % 2);
        players
    };
    let pairs = futures_util::future::join_all((0..PAIRS).map(pair)).await;
    let talk =
        async |(index, [mut speaker, mut listener]): (usize, [throng_tests::player::Player; 2])| {
            sleep(LINE_EVERY * index as u32 / PAIRS as u32).await;
            let mut delays = Vec::new();
            for _ in 0..LINES_EACH {
                let said = Instant::now();
                speaker.say_to_party("well met");
                while !listener
                    .client
                    .poll()
                    .iter()
                    .any(|event| matches!(event, Event::Chat { .. }))
                {
                    assert!(said.elapsed() < Duration::from_secs(30), "a line was lost");
                    sleep(Duration::from_millis(2)).await;
                }
                delays.push(said.elapsed().as_millis());
                tokio::time::sleep_until((said + LINE_EVERY).into()).await;
            }
            delays
        };
    futures_util::future::join_all(pairs.into_iter().enumerate().map(talk)).await.concat()
}

/// 200 players stand in 100 zones, each in a party with one of another zone, so every zone polls.
pub(crate) async fn polling() {
    const SECONDS: u64 = 60;
    let zone = |index| {
        format!(
            "[[zone]]\nname = 'zone-{index}'\nmin = [-99, 0, -99]\nmax = [99, 50, 99]\nentrance = [0, 0, 0]\n"
        )
    };
    let world: String = (0..100).map(zone).collect();
    let deployment = Layout { replicas: 2, world: &world, ..REAL }.deploy().await;
    eventually("every zone", async || (deployment.leases().await.len() == 100).then_some(())).await;
    sleep(Duration::from_secs(20)).await;
    let mut crowd =
        Crowd::enter(&deployment, 200, |index| (format!("zone-{}", index % 100), Vec3::ZERO)).await;
    let pairs = crowd.0.chunks_mut(2).enumerate().map(async |(index, pair)| {
        let [leader, guest] = pair else { unreachable!("their number is even") };
        form_party(&mut leader.player, &mut guest.player, &format!("Member {}", 2 * index + 1))
            .await;
    });
    futures_util::future::join_all(pairs).await;
    let postgres = deployment.postgres.as_ref().expect("it is real");
    let measuring = async {
        sleep(Duration::from_secs(10)).await;
        postgres
            .sql("CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()")
            .await;
        sleep(Duration::from_secs(SECONDS)).await;
        let mut connection = PgConnection::connect(&postgres.url()).await.expect("it is up");
        let query = "SELECT calls, query FROM pg_stat_statements WHERE query NOT LIKE '%pg_stat%' ORDER BY calls DESC";
        sqlx::query_as::<_, (i64, String)>(query)
            .fetch_all(&mut connection)
            .await
            .expect("it is loaded")
    };
    let statements = crowd.during(false, measuring).await;
    let mut sums = [0.0; 2];
    for (calls, text) in statements {
        let names = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let is_saving = names(&["records", "last_commit", "BEGIN", "COMMIT"])
            && !names(&["parcels", "arrivals"]);
        let rate = calls as f64 / SECONDS as f64;
        sums[usize::from(is_saving)] += rate;
        let text: String =
            text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(90).collect();
        println!("{rate:7.2} {:7} {text}", if is_saving { "saving" } else { "polling" });
    }
    println!(
        "statements a second: {:.1} of polling and renewals, and {:.1} of checkpoints",
        sums[0], sums[1]
    );
}
