//! How many parcels the cluster takes, and how long a withdrawal takes, on an empty database and on one in
//! which a million parcels wait for offline characters.

use std::time::{Duration, Instant};

use throng::Vec3;
use throng_loadtest::engine;
use throng_tests::{
    deployment::{Deployment, Layout, metric, plan},
    player::Player,
    population,
};
use tokio::time::sleep;

use crate::{REAL, crowd::Crowd};

const WAITING: [u64; 2] = [0, 1_000_000];
const SENDERS: usize = 100;
const TICKS_PER_SECOND: u64 = 20;

async fn deploy(layout: Layout<'_>, waiting: u64) -> Deployment {
    let mut deployment = layout.prepare().await;
    deployment.add_writer().await;
    if waiting > 0 {
        let postgres = deployment.postgres.as_ref().expect("it is real");
        population::fill(postgres, "lair", waiting).await;
        population::fill_parcels(postgres, waiting).await;
        // Or housekeeping would spend the run on the stored names.
        population::fill_history(postgres, waiting).await;
        postgres.sql("TRUNCATE restore_points, transfers, deleted_characters").await;
        for statement in ["VACUUM", "CHECKPOINT"] {
            postgres.sql(statement).await;
        }
    }
    deployment.add_zone().await;
    deployment.add_gateway().await;
    deployment.settled().await;
    deployment
}

pub(crate) async fn run(seconds: u64) {
    for waiting in WAITING {
        let layout = Layout { settings: &[("TEST_GAME", "post office")], ..REAL };
        let deployment = deploy(layout, waiting).await;
        let mut crowd = Crowd(Vec::new());
        for index in 0..SENDERS {
            let name = format!("Sender {index}");
            let player = Player::enter(deployment.login(&name), &name).await;
            crowd.add(player, Vec3::ZERO);
        }
        crowd.during(false, sleep(Duration::from_secs(3))).await;
        for (what, rate, records) in
            [("across 1,000 records", 2200, 1000), ("to one record of 64 KiB", 560, 1)]
        {
            let mut flood = |rate: u64| {
                crowd.0[0]
                    .player
                    .client
                    .act(format!("flood {} {records}", rate / TICKS_PER_SECOND).into())
                    .expect("it is short")
            };
            flood(rate);
            let figures = crowd.during(false, measure(&deployment, seconds)).await;
            println!("{waiting} waiting, {rate} a second {what}: {figures}");
            crowd.0[0].player.client.act(b"flood 0 1".into()).expect("it is short");
            crowd.during(false, sleep(Duration::from_secs(2))).await;
        }
    }
}

async fn measure(deployment: &Deployment, seconds: u64) -> String {
    let count = async |event: &str| {
        metric(&deployment.writers[0], &format!("throng_parcels_total{{event=\"{event}\"}}")).await
    };
    let transactions = async || {
        metric(&deployment.writers[0], "throng_save_transactions_total{cause=\"parcel\"}").await
    };
    sleep(Duration::from_secs(2)).await;
    let (start, taken_before, transactions_before) =
        (Instant::now(), count("taken").await, transactions().await);
    let mut backlog_max = 0.0_f64;
    while start.elapsed().as_secs() < seconds {
        sleep(Duration::from_millis(483)).await;
        let taken = count("taken").await;
        backlog_max = backlog_max.max(count("sent").await - taken);
    }
    let (taken, time) = (count("taken").await - taken_before, start.elapsed().as_secs_f64());
    let per_transaction = 2.0 * taken / (transactions().await - transactions_before);
    format!(
        "{:.0} taken a second, {backlog_max:.0} at most on their way, {per_transaction:.1} sent or taken in each transaction",
        taken / time
    )
}

pub(crate) async fn withdrawals(seconds: u64) {
    for waiting in WAITING {
        let deployment = deploy(REAL, waiting).await;
        for name in ["bank", "economy"] {
            // Exporting a million records in the middle of it would be most of the work.
            let plan =
                engine::Plan { check_totals: waiting == 0, websocket: true, ..plan(500, seconds) };
            let report =
                engine::run(&*throng_tests::scenario(name), &plan, deployment.target(), || {})
                    .await
                    .expect("the load test runs");
            assert!(report.is_correct(), "{report}");
            let took = &report.timings_ms["withdrawal"];
            println!("{waiting} waiting, {name}: a withdrawal took {took}; {:?}", report.counts);
        }
    }
}
