//! What copies leave behind once they have come and gone, and what empty zones cost.

use std::{fmt::Write, time::Duration};

use throng_loadtest::engine::{self, ServiceProcess};
use throng_tests::{
    DUNGEON_WORLD, EMPTY_WORLD,
    deployment::{Deployment, Layout, metric, plan},
    servers::eventually,
};
use tokio::time::sleep;

use crate::{PROGRAM, REAL};

const PLAYERS: usize = 500;
const SECONDS_PER_RUN: u64 = 75;
/// Longer than a gateway keeps an idle link, and the runtime an idle thread.
const REST: Duration = Duration::from_secs(12);

/// The first run gives the allocator and the metrics their working size, and so the figures to come back to.
pub(crate) async fn run(copies: u64) {
    let deployment = Layout { world: DUNGEON_WORLD, replicas: 2, ..REAL }.deploy().await;
    deployment.settled().await;
    println!("at the start: {}", holdings(&deployment).await);
    println!("after {} copies: {}", play(&deployment, 20).await, holdings(&deployment).await);
    let mut made = 0;
    while made < copies {
        made += play(&deployment, SECONDS_PER_RUN).await;
        println!("after {made} more: {}", holdings(&deployment).await);
    }
}

/// Returns how many copies were made in the measured time, once all are gone.
async fn play(deployment: &Deployment, seconds: u64) -> u64 {
    let plan = engine::Plan { websocket: true, clean_up: true, ..plan(PLAYERS, seconds) };
    let scenario = throng_tests::scenario("dungeons");
    let report = engine::run(&*scenario, &plan, deployment.target(), || {})
        .await
        .expect("the load test runs");
    assert!(report.is_correct(), "{report}");
    report.timings_ms.iter().for_each(|(name, spread)| println!("  {name}: {spread}"));
    println!("  refusals: {:?}", report.refusals);
    eventually("every copy's end", async || {
        (deployment.gm("instances").await["count"] == 0).then_some(())
    })
    .await;
    sleep(REST).await;
    report.counts["copies"]
}

async fn holdings(deployment: &Deployment) -> String {
    let mut text = String::new();
    for (service, replicas) in [
        ("gateway", &deployment.gateways),
        ("zone", &deployment.zones),
        ("persistence", &deployment.writers),
    ] {
        let sum = |figure: fn(&ServiceProcess) -> u64| replicas.iter().map(figure).sum::<u64>();
        let (mb, threads) =
            (sum(|it| status(it, "VmRSS:")) / 1024, sum(|it| status(it, "Threads:")));
        let (mut series, mut tasks) = (0, 0.0);
        for replica in replicas {
            series += replica.scraper().read().await.expect("it answers").len();
            tasks += metric(replica, "throng_tasks").await;
        }
        write!(text, "\n  {service}: {mb} MB, {threads} threads, {} sockets and files, {tasks} tasks, {series} series", sum(open_files)).expect("a String takes any text");
    }
    text += "\n  rows:";
    for table in
        ["zones", "instances", "arrivals", "records", "party_exchanges", "letters", "parcels"]
    {
        write!(
            text,
            " {table} {}",
            deployment.postgres.as_ref().expect("it is real").count(table).await
        )
        .expect("a String takes any text");
    }
    text
}

/// With `THRONG_OLD_BIN`, that release too.
pub(crate) async fn empty_zones() {
    let zone = |number| {
        format!(
            "\n[[zone]]\nname = 'empty-{number}'\nmin = [0, 0, 0]\nmax = [9, 9, 9]\nentrance = [1, 1, 1]\n"
        )
    };
    let world = EMPTY_WORLD.to_owned() + &(3..200).map(zone).collect::<String>();
    let old = std::env::var("THRONG_OLD_BIN").ok();
    for (name, program) in [("this release", PROGRAM)]
        .into_iter()
        .chain(old.as_deref().map(|old| ("the old release", old)))
    {
        let deployment = Layout { program, world: &world, ..REAL }.deploy().await;
        let replica = &deployment.zones[0];
        eventually("200 zones", async || {
            (metric(replica, "throng_zones").await == 200.0).then_some(())
        })
        .await;
        sleep(Duration::from_secs(3)).await;
        let before = cpu_seconds(replica);
        sleep(Duration::from_secs(20)).await;
        let cores = (cpu_seconds(replica) - before) / 20.0;
        println!(
            "{name}: 200 empty zones take {} threads and {cores:.3} of a core",
            status(replica, "Threads:")
        );
    }
}

fn proc_file(service: &ServiceProcess, name: &str) -> String {
    format!("/proc/{}/{name}", service.child.id().expect("it is running"))
}

fn status(service: &ServiceProcess, field: &str) -> u64 {
    let status = std::fs::read_to_string(proc_file(service, "status")).expect("this is Linux");
    let value = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok());
    value.expect("it has that field")
}

fn open_files(service: &ServiceProcess) -> u64 {
    std::fs::read_dir(proc_file(service, "fd")).expect("this is Linux").count() as u64
}

fn cpu_seconds(service: &ServiceProcess) -> f64 {
    let pid = sysinfo::Pid::from_u32(service.child.id().expect("it is running"));
    let mut system = sysinfo::System::new();
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[pid]), true);
    system.process(pid).expect("it is running").accumulated_cpu_time() as f64 / 1000.0
}
