//! The profilers' reports, over two replicas of each service, against independent counts.

use serde_json::Value;
use sqlx::{Connection, Executor};
use throng_loadtest::engine::{self, Target};
use throng_tests::{
    deployment::{Layout, metric, plan},
    proxy::balance,
    scenario,
};

use crate::support::REAL;

fn rows<'a>(report: &'a Value, table: &str) -> impl Iterator<Item = &'a Value> {
    report[table].as_array().unwrap().iter()
}

#[allow(clippy::print_stdout, reason = "the figures are shown with --nocapture")]
fn agree(what: &str, profiled: u64, counted: u64) {
    println!("{what}: {profiled} in the profile, {counted} counted");
    assert!(
        counted > 0 && profiled.abs_diff(counted) * 50 <= counted,
        "{what}: {profiled}, {counted}"
    );
}

/// The profiler counts BEGIN as a wait, and neither settings nor savepoints. PostgreSQL misses
/// repeats of a prepared LOCK, so that is left out on both sides.
async fn statements_and_rows(postgres: &mut sqlx::PgConnection) -> [u64; 2] {
    let statistics = "SELECT sum(calls)::bigint, sum(rows)::bigint FROM pg_stat_statements WHERE query !~ 'pg_stat|^(BEGIN|SET|SAVEPOINT|RELEASE|ROLLBACK|LOCK)'";
    let (calls, rows): (Option<i64>, Option<i64>) =
        sqlx::query_as(statistics).fetch_one(postgres).await.unwrap();
    [calls, rows].map(|count| count.unwrap_or(0) as u64)
}

#[tokio::test(flavor = "multi_thread")]
async fn reports_agree_with_postgres_the_bots_and_the_metrics() {
    let mut deployment = Layout { replicas: 2, ..REAL }.deploy().await;
    deployment.add_gateway().await;
    deployment.settled().await;
    let mut postgres = sqlx::PgConnection::connect(&deployment.database).await.unwrap();
    postgres.execute("CREATE EXTENSION pg_stat_statements").await.unwrap();
    let ticks = async || {
        let mut ticks = 0.0;
        for replica in &deployment.zones {
            let all = replica.scraper().read().await.unwrap().into_iter();
            ticks += all
                .filter(|(name, _)| name.starts_with("throng_tick_seconds_count"))
                .map(|series| series.1)
                .sum::<f64>();
        }
        ticks as u64
    };
    deployment.gm("profile net start").await;
    let ticks_before = ticks().await;
    deployment.gm("profile tick start").await;
    postgres.execute("SELECT pg_stat_statements_reset()").await.unwrap();
    deployment.gm("profile db start").await;
    let after_start = statements_and_rows(&mut postgres).await;

    let both = balance(deployment.gateways.iter().map(|one| one.addresses.listen).collect()).await;
    let target = Target::Remote {
        url: format!("http://{both}"),
        token_secret: Some(deployment.token_secret.clone()),
    };
    let bots = engine::run(&*scenario("saves"), &plan(40, 15), target, || {}).await.unwrap();
    assert!(bots.is_correct(), "{bots}");

    let before_stop = statements_and_rows(&mut postgres).await;
    let db = deployment.gm("profile db stop").await;
    let after_stop = statements_and_rows(&mut postgres).await;
    let ticks_during = ticks().await - ticks_before;
    let (tick, net) =
        (deployment.gm("profile tick stop").await, deployment.gm("profile net stop").await);
    assert_eq!(
        [&db, &tick, &net].map(|report| (report["replicas"].as_u64(), report["running"].as_bool())),
        [(Some(2), Some(false)); 3]
    );

    let sum = |report, table, column: &str| -> u64 {
        rows(report, table)
            .filter(|row| row["name"] != "lock parties")
            .map(|row| row[column].as_u64().unwrap())
            .sum()
    };
    for (index, column) in ["calls", "rows"].into_iter().enumerate() {
        // Polls go on while the profiler starts and stops, and it may have any of those.
        let profiled = sum(&db, "statements", column);
        agree(
            column,
            profiled,
            profiled.clamp(before_stop[index] - after_start[index], after_stop[index]),
        );
    }
    agree("bytes to clients", net["sent_bytes"].as_u64().unwrap(), bots.bytes_in_all);
    agree("ticks", sum(&tick, "zones", "count"), ticks_during);
    for gateway in &deployment.gateways {
        assert!(metric(gateway, "throng_sent_bytes_total").await > 0.0);
    }

    let has = |report, table, column: &str, value: &str| {
        assert!(rows(report, table).any(|row| row[column] == value), "{value} in {report:#}");
    };
    has(&db, "saves", "cause", "now: characters");
    has(&db, "saves", "cause", "later: characters");
    has(&db, "waits", "name", "queue lag");
    has(&db, "batches", "name", "commits");
    ["tick", "snapshot", "move", "action"]
        .into_iter()
        .for_each(|kind| has(&net, "traffic", "kind", kind));
    assert_eq!((rows(&net, "clients").count(), rows(&tick, "slowest").count()), (10, 10));
    assert!(rows(&net, "cells").count() > 0 && sum(&net, "round_trips", "count") > 0);
    for phase in ["input", "rules", "grid", "encoding", "saving"] {
        assert!(
            rows(&tick, "phases")
                .any(|row| row["name"] == phase && row["total_ms"].as_f64() > Some(0.0))
        );
    }
}

#[tokio::test]
async fn a_profiler_stops_by_itself_and_keeps_its_report() {
    let deployment = crate::support::EMBEDDED.deploy().await;
    deployment.settled().await;
    assert_eq!(deployment.gm("profile tick report").await["replicas"], 0);
    deployment.gm("profile tick start --seconds 1").await;
    let stopped = throng_tests::servers::eventually("the stop", async || {
        Some(deployment.gm("profile tick report").await).filter(|report| report["running"] == false)
    })
    .await;
    assert_eq!(stopped["seconds"], 1.0);
    tokio::time::sleep(std::time::Duration::from_millis(300)).await;
    assert_eq!(deployment.gm("profile tick report").await, stopped);
}
