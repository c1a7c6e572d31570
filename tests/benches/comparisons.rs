//! Whole load tests set against one another. The sides take turns, and their medians are compared.

use std::time::Duration;

use serde_json::Value;
use throng_tests::{
    proxy::delay_answers,
    servers::{Postgres, Redis},
};

use crate::{PROGRAM, median};

const PLAYERS: &str = "500";
const SECONDS: &str = "30";

/// What saving costs the tick, also when every answer of the database is 200 ms late.
pub(crate) async fn saves(rounds: u64) {
    let mut p99s = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (side, p99s) in
            ["saving off", "saving on", "database 200 ms late"].into_iter().zip(&mut p99s)
        {
            let (postgres, redis) = (Postgres::start().await, Redis::start().await);
            let (late, off) = (side.ends_with("late"), side.ends_with("off"));
            let address = if late {
                delay_answers(postgres.address, Duration::from_millis(200)).await
            } else {
                postgres.address
            };
            let (database, redis_url) = (Postgres::url_at(address), redis.url());
            let flags = [
                "--database",
                &database,
                "--redis",
                &redis_url,
                "--logins-at-once",
                if late { "8" } else { "64" },
            ];
            let report = load(
                "saves",
                &[&flags[..], if off { &["--measure-without-saves"] } else { &[] }].concat(),
            )
            .await;
            println!(
                "{side}: tick {}, play {}, saves {}",
                report["tick_ms"], report["counts"], report["saves"]
            );
            p99s.push(figure(&report["tick_ms"]["p99"]));
        }
    }
    let [off, on, late] = p99s.map(median);
    println!(
        "median tick p99: off {off:.2} ms, on {on:.2} ms, late {late:.2} ms; the bound of 1.2 times off plus 1 ms is {:.2} ms",
        1.2 * off + 1.0
    );
}

/// What 2,000 corpses cost a crowd.
pub(crate) async fn corpses(rounds: u64) {
    let mut sides = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (scenario, reports) in ["no-corpses", "corpses"].into_iter().zip(&mut sides) {
            let report = load(scenario, &[]).await;
            println!(
                "{scenario}: tick {}, {:.0} bytes a second",
                report["tick_ms"],
                figure(&report["bytes_per_client_second"])
            );
            reports.push(report);
        }
    }
    for pointer in ["/tick_ms/p50", "/tick_ms/p99", "/bytes_per_client_second"] {
        let [without, with] = sides.each_ref().map(|reports| {
            median(
                reports.iter().filter_map(|report| report.pointer(pointer)).map(figure).collect(),
            )
        });
        println!(
            "median {pointer}: {without:.3} without, {with:.3} with, ratio {:.3}",
            with / without
        );
    }
}

fn figure(value: &Value) -> f64 {
    value.as_f64().expect("the report has the figure")
}

pub(crate) async fn load(scenario: &str, flags: &[&str]) -> Value {
    let mut command = tokio::process::Command::new(PROGRAM);
    command
        .args(["loadtest", scenario, "--players", PLAYERS, "--seconds", SECONDS, "--json"])
        .args(flags)
        .env("THRONG_LOG", "error");
    let output = command.output().await.expect("the program was built");
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).expect("the report is JSON")
}
