//! Whole load tests set against one another. The sides take turns, and their medians are compared.

use std::{path::Path, sync::atomic::Ordering::Relaxed, time::Duration};

use throng_loadtest::engine::{self, Cluster, Plan, Report, Target};
use throng_tests::{
    deployment::plan,
    proxy::delay_answers,
    servers::{Postgres, Redis},
};

use crate::{PROGRAM, median};

const PLAYERS: usize = 500;
const SECONDS: u64 = 20;

/// What saving costs the tick, also when every answer of the database is 200 ms late.
pub(crate) async fn saves(rounds: u64) {
    let mut p99s = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for ((side, saving, late_ms), p99s) in
            [("off", false, 0), ("on", true, 0), ("late", true, 200)].into_iter().zip(&mut p99s)
        {
            let report = load("saves", saving, late_ms).await;
            let (tick, saves) = (
                report.tick_ms.expect("the zones tick"),
                report.saves.expect("the cluster is local"),
            );
            println!(
                "{side}: tick {tick}; {:?}; {:?}, mean save lag {:.0?} ms",
                report.counts, saves.sql_transactions, saves.save_lag_ms_mean
            );
            p99s.push(tick.p99);
        }
    }
    let [off, on, late] = p99s.map(median);
    println!(
        "median tick p99: off {off:.2} ms, on {on:.2} ms, late {late:.2} ms; 1.2 times off plus 1 ms is {:.2} ms",
        1.2 * off + 1.0
    );
}

/// What 2,000 corpses cost a crowd.
pub(crate) async fn corpses(rounds: u64) {
    let mut sides = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (scenario, figures) in ["no-corpses", "corpses"].into_iter().zip(&mut sides) {
            let report = load(scenario, true, 0).await;
            let tick = report.tick_ms.expect("the zone ticks");
            println!(
                "{scenario}: tick {tick}; {:.0} bytes a second",
                report.bytes_per_client_second
            );
            figures.push([tick.p50, tick.p99, report.bytes_per_client_second]);
        }
    }
    for (column, name) in ["tick p50", "tick p99", "bytes a second"].into_iter().enumerate() {
        let [without, with] = sides
            .each_ref()
            .map(|rounds| median(rounds.iter().map(|figures| figures[column]).collect()));
        println!(
            "median {name}: {without:.3} without, {with:.3} with, ratio {:.3}",
            with / without
        );
    }
}

/// On fresh servers. The database is late during the measured time, and prompt for the logins.
async fn load(scenario: &str, saving: bool, late_ms: u64) -> Report {
    let (postgres, redis) = (Postgres::start().await, Redis::start().await);
    let (proxy, delay_ms) = delay_answers(postgres.address).await;
    let database = Postgres::url_at(if late_ms > 0 { proxy } else { postgres.address });
    let settings = [
        ("THRONG_DATABASE", database),
        ("THRONG_REDIS", redis.url()),
        ("THRONG_LOG", "error".to_owned()),
    ];
    let flags = if saving { Vec::new() } else { vec!["--measure-without-saves".to_owned()] };
    let cluster = Cluster::start(
        Path::new(PROGRAM),
        &settings.map(|(name, value)| (name.into(), value.into())),
        &flags,
    )
    .await
    .expect("it starts");
    let scenario = throng_tests::scenario(scenario);
    let be_late = || {
        delay_ms.store(late_ms, Relaxed);
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_secs(SECONDS + 1)).await;
            delay_ms.store(0, Relaxed);
        });
    };
    let plan = Plan { check_totals: saving, ..plan(PLAYERS, SECONDS) };
    let report = engine::run(&*scenario, &plan, Target::Local(&cluster), be_late)
        .await
        .expect("the bots get in");
    cluster.stop().await.expect("it stops");
    // Without saves, a port can undo a trade.
    assert!(report.is_correct() || !saving, "{report}");
    report
}
