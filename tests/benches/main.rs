//! The benchmarks behind `docs/performance.md`. Each compares its sides within one run.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a report")]

mod all_pairs;
mod bystanders;
mod comparisons;
mod copies;
mod cpu;
mod crowd;
mod failover;
mod floor;
#[path = "../honest_play/mod.rs"]
mod honest_play;
mod levels;
mod links;
mod logins;
mod outages;
mod parcels;
mod parties;
mod profilers;
mod replication;
mod soak;
mod topics;
mod upgrade;
mod whole_tick;
mod writer;

use std::time::Duration;

use throng_loadtest::engine::{Controls, Course};
use throng_tests::{EMPTY_WORLD, deployment::Layout};

const PROGRAM: &str = env!("CARGO_BIN_EXE_test-server");

#[tokio::main]
async fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let number = |index: usize, default: u64| {
        arguments.get(index).map_or(default, |text| text.parse().expect("a number"))
    };
    match arguments.first().map(String::as_str) {
        Some("replication") => replication::run(&arguments[1..]),
        Some("controls") => replication::print_controls(),
        Some("frames") => replication::print_frames(),
        Some("rejoin") => failover::crowd(number(1, 3)).await,
        Some("bystanders") => bystanders::run(),
        Some("tick") => whole_tick::run(),
        Some("floor") => floor::run(number(1, 3)).await,
        Some(floor::SERVER) => floor::serve(number(1, 0) as usize).await,
        Some("links") => links::run().await,
        Some("logins") => logins::run().await,
        Some("profilers") => profilers::run().await,
        Some("recovery") => recovery(number(1, 5)).await,
        Some("failover") => failover::run(number(1, 5)).await,
        Some("outages") => outages::run(number(1, 3)).await,
        Some("chat") => parties::chat().await,
        Some("polling") => parties::polling().await,
        Some("upgrade") => upgrade::run().await,
        Some("soak") => soak::run(number(1, 30)).await,
        Some("writer") => writer::run().await,
        Some("saves") => comparisons::saves(number(1, 3)).await,
        Some("corpses") => comparisons::corpses(number(1, 3)).await,
        Some("parcels") => parcels::run(number(1, 60)).await,
        Some("withdrawals") => parcels::withdrawals(number(1, 60)).await,
        Some("topics") => topics::run().await,
        Some("copies") => copies::run(number(1, 2000)).await,
        Some("empty") => copies::empty_zones().await,
        Some("bake") => levels::bake(&arguments[1..]),
        Some("honest") => levels::honest(&arguments[1..]),
        Some("checks") if arguments.len() == 2 => levels::checks(&arguments[1]),
        Some("faults") => {
            let scenario = arguments.get(3).map_or("saves", String::as_str);
            let findings = throng_tests::faults::run(
                PROGRAM,
                scenario,
                number(2, 1),
                100,
                number(1, 300) as usize,
            )
            .await;
            println!(
                "faults: {:?}\ntotals read from SQL between faults: {} times\n\n{}",
                findings.faults, findings.audits, findings.report
            );
        }
        _ => eprintln!(
            "usage: tests/run bench replication [WORKLOAD PLAYERS] | controls | frames | tick | bystanders | writer | links | logins | profilers | floor [ROUNDS] | recovery [ROUNDS] | failover [ROUNDS] | rejoin [ROUNDS] | outages [ROUNDS] | chat | polling | upgrade | soak [MINUTES] | saves [ROUNDS] | corpses [ROUNDS] | parcels [SECONDS] | withdrawals [SECONDS] | topics | copies [COUNT] | empty | bake LEVEL... | honest LEVEL... | checks LEVEL | faults [COUNT [SEED [SCENARIO]]]\nTHRONG_CONTROLS names a table of recorded controls for people to play."
        ),
    }
}

async fn recovery(rounds: u64) {
    use throng_tests::recovery::{Server, Upheaval, freeze, outage, upheaval};
    for kind in [Upheaval::Kill, Upheaval::Terminate, Upheaval::Move] {
        let mut pauses = Vec::new();
        for _ in 0..rounds {
            pauses.push(upheaval(PROGRAM, kind).await.as_millis());
        }
        println!("{kind:?}: play paused for {pauses:?} ms");
    }
    println!("Freeze: play paused for {} ms", freeze(PROGRAM).await.as_millis());
    for server in [Server::Postgres, Server::Redis] {
        let gap = outage(PROGRAM, server).await.as_millis();
        println!("30 s without {server:?}: the longest gap between ticks was {gap} ms");
    }
}

/// One replica of each service, on PostgreSQL and Redis.
const REAL: Layout = Layout {
    program: PROGRAM,
    real_servers: true,
    replicas: 1,
    world: EMPTY_WORLD,
    settings: &[("MAX_CONNECTIONS", "3000")],
};

/// On level ground.
fn course() -> Course {
    let mut course = Course::default();
    if let Some(path) = std::env::var_os("THRONG_CONTROLS") {
        course.controls = Controls::read(path.as_ref()).unwrap_or_else(|error| panic!("{error}"));
    }
    course
}

fn median<T: PartialOrd + Copy>(mut values: Vec<T>) -> T {
    values.sort_by(|a, b| a.partial_cmp(b).expect("no figure is NaN"));
    values[values.len() / 2]
}

fn median_ms(times: Vec<Duration>) -> f64 {
    median(times).as_secs_f64() * 1000.0
}
