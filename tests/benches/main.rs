//! The benchmarks behind `docs/performance.md`. Each compares its sides within one run.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a report")]

mod all_pairs;
mod bystanders;
mod comparisons;
mod replication;
mod writer;

use std::time::Duration;

const PROGRAM: &str = env!("CARGO_BIN_EXE_test-server");

#[tokio::main]
async fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let number = |index: usize, default: u64| {
        arguments.get(index).map_or(default, |text| text.parse().expect("a number"))
    };
    match arguments.first().map(String::as_str) {
        Some("replication") => replication::run(),
        Some("bystanders") => bystanders::run(),
        Some("writer") => writer::run().await,
        Some("saves") => comparisons::saves(number(1, 3)).await,
        Some("corpses") => comparisons::corpses(number(1, 3)).await,
        Some("faults") => {
            let findings =
                throng_tests::faults::run(PROGRAM, number(2, 1), 100, number(1, 52)).await;
            println!(
                "faults: {:?}\ntotals read from SQL between faults: {} times\n\n{}",
                findings.faults, findings.audits, findings.report
            );
        }
        _ => eprintln!(
            "usage: tests/run bench replication | bystanders | writer | saves [ROUNDS] | corpses [ROUNDS] | faults [COUNT [SEED]]"
        ),
    }
}

fn median<T: PartialOrd + Copy>(mut values: Vec<T>) -> T {
    values.sort_by(|a, b| a.partial_cmp(b).expect("no figure is NaN"));
    values[values.len() / 2]
}

fn median_ms(times: Vec<Duration>) -> f64 {
    median(times).as_secs_f64() * 1000.0
}
