//! A long run of `gate`, while other players log in, port and leave without pause. Whatever leaks
//! shows as a column that keeps rising.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use sqlx::Connection;
use throng::Game;
use throng_loadtest::engine;
use throng_sample_game::SampleGame;
use throng_tests::{
    deployment::{Deployment, Layout, metric, plan},
    player::Player,
    scenario,
};
use tokio::time::sleep;

use crate::{REAL, cpu::usage};

const BOTS: usize = 100;
const VISITORS: usize = 20;
const TABLES: [&str; 5] = ["records", "audit", "letters", "parties", "replicas"];

pub(crate) async fn run(minutes: u64) {
    let (game, (begin, begun)) = (SampleGame::default(), tokio::sync::oneshot::channel());
    let deployment = Layout { world: game.world(), ..REAL }.deploy().await;
    // Their characters exist before the totals are first read.
    join_all((0..VISITORS).map(|index| visit(&deployment, index, 0))).await;
    let (gate, plan, visits) = (scenario("gate"), plan(BOTS, 60 * minutes), Cell::new(0));
    let churn = async {
        begun.await.expect("the bots get in");
        let end = Instant::now() + Duration::from_secs(60 * minutes - 10);
        let visitor = async |index| {
            for round in (1..).take_while(|_| Instant::now() < end) {
                visit(&deployment, index, round).await;
                visits.set(visits.get() + 1);
            }
        };
        tokio::join!(join_all((0..VISITORS).map(visitor)), sample(&deployment, minutes, &visits));
    };
    let playing = engine::run(&*gate, &plan, deployment.target(), || _ = begin.send(()));
    let report = tokio::join!(playing, churn).0.expect("it runs");
    println!("\n{report}");
    assert!(report.is_correct());
}

/// Logs in and ports twice. One visit in five ends with a dropped connection instead of a logout.
async fn visit(deployment: &Deployment, index: usize, round: usize) {
    let (name, scheme) = (format!("Visitor {index}"), ["http", "ws"][index % 2]);
    let url = format!("{scheme}://{}", deployment.gateway_address);
    let mut player =
        Player::enter(throng::client::Login::new(&url, &deployment.token(&name, true)), &name)
            .await;
    player.placed().await;
    for zone in ["proving-ground", "harbour"] {
        sleep(Duration::from_millis(fastrand::u64(500..1500))).await;
        player
            .client
            .command(&format!("teleport \"{name}\" 200 0 200 --zone {zone}"))
            .expect("it is short");
        // Refused, if more visitors ask at once than a gateway takes.
        let is_over = |event: &_| {
            matches!(event, throng::client::Event::Placed(_) | throng::client::Event::Refused(_))
                .then_some(())
        };
        player.next("the port", is_over).await;
    }
    if round % 5 != 4 {
        player.client.log_out();
        assert_eq!(player.goodbye().await.code, throng::Code::LOGGED_OUT);
    }
}

async fn sample(deployment: &Deployment, minutes: u64, visits: &Cell<u64>) {
    println!(
        "| Minute | Visits | MB: gateway, zone, persistence | Tasks | Queue | Rows: {} | Database, MB |",
        TABLES.join(", ")
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    let mut postgres = sqlx::PgConnection::connect(&deployment.database).await.expect("it is up");
    let mut number = async |sql: String| -> i64 {
        sqlx::query_scalar(sqlx::AssertSqlSafe(sql))
            .fetch_one(&mut postgres)
            .await
            .expect("it is valid")
    };
    let services = [&deployment.gateways[0], &deployment.zones[0], &deployment.writers[0]];
    let mut timer =
        tokio::time::interval(Duration::from_secs(60) - Duration::from_secs(15) / minutes as u32);
    for minute in 0..=minutes {
        timer.tick().await;
        let memory = services.map(|service| usage(&service.child).1 / 1_000_000);
        let tasks = join_all(services.map(|service| metric(service, "throng_tasks"))).await;
        let mut rows = Vec::new();
        for table in TABLES {
            rows.push(number(format!("SELECT count(*) FROM {table}")).await);
        }
        println!(
            "| {minute} | {} | {memory:?} | {tasks:.0?} | {} | {rows:?} | {:.1} |",
            visits.get(),
            metric(services[2], "throng_save_queue_depth").await,
            number("SELECT pg_database_size(current_database())".to_owned()).await as f64 / 1e6,
        );
    }
}
