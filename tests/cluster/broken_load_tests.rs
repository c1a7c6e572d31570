//! A load test that breaks off still reports, truly, and its page agrees with its exit status.

use std::{fs, path::Path, process::Stdio, time::Duration};

use nix::sys::signal::Signal;
use serde_json::Value;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use throng_loadtest::{
    Bot, Player, Scenario,
    engine::{self, Stroll},
};
use throng_tests::{
    deployment::plan,
    scenario,
    servers::{eventually, signal},
};
use tokio::process::{Child, Command};

use crate::support::{EMBEDDED, PROGRAM};

fn start(page: &Path, arguments: &[&str]) -> Child {
    fs::write(page, "yesterday's").unwrap();
    let mut command = Command::new(PROGRAM);
    command
        .args(["loadtest", "walk", "--players=2", "--json", "--report"])
        .arg(page)
        .args(arguments);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap()
}

/// Returns the report, once it has checked that everything names this cause.
async fn failure(test: Child, page: &Path, cause: &str) -> Value {
    let output = test.wait_with_output().await.unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && errors.contains(cause), "{errors}");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let page = fs::read_to_string(page).unwrap();
    let (started, command) =
        (report["started"].as_str().unwrap(), "test-server loadtest walk --players=2");
    for part in ["checks failed", cause, started, command] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    report
}

/// The process id of a service that the test has started.
async fn service_of(test: &Child, service: &str) -> u32 {
    let parent = test.id().map(Pid::from_u32);
    eventually(service, async || {
        let mut system = System::new();
        let commands = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, commands);
        let mut children = system.processes().values().filter(|process| process.parent() == parent);
        let is_meant =
            |child: &&sysinfo::Process| child.cmd().get(1).is_some_and(|word| word == service);
        Some(children.find(is_meant)?.pid().as_u32())
    })
    .await
}

#[tokio::test]
async fn a_gateway_that_nobody_reaches_gives_a_failed_page() {
    let page = tempfile::NamedTempFile::new().unwrap();
    // Bound and not listening, so that it refuses and no other test can take it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let test =
        start(page.path(), &["--gateway", &format!("http://{}", socket.local_addr().unwrap())]);
    let report = failure(test, page.path(), "a bot could not get in").await;
    assert_eq!((&report["players"], &report["seconds"]), (&0.into(), &0.into()));
}

#[tokio::test]
async fn a_service_that_dies_while_the_cluster_stops_fails_the_page_too() {
    let page = tempfile::NamedTempFile::new().unwrap();
    let test = start(page.path(), &["--seconds=1"]);
    let persistence = service_of(&test, "persistence").await;
    // With its input held open it cannot stop by itself, and so dies last, after a correct run.
    let _input = fs::File::options().write(true).open(format!("/proc/{persistence}/fd/0")).unwrap();
    let zone = service_of(&test, "zone").await;
    eventually("the zone's end", async || {
        (!Path::new(&format!("/proc/{zone}")).exists()).then_some(())
    })
    .await;
    signal(persistence, Signal::SIGKILL);
    let report = failure(test, page.path(), "the persistence service ended with").await;
    assert_eq!((&report["players"], &report["disconnects"]), (&2.into(), &0.into()));
}

#[tokio::test]
async fn a_run_whose_gateway_dies_reports_true_figures_and_the_plots_so_far() {
    let deployment = EMBEDDED.deploy().await;
    let gateway = deployment.gateways[0].child.id().unwrap();
    let (begin, begun) = tokio::sync::oneshot::channel();
    let kill = async {
        begun.await.unwrap();
        tokio::time::sleep(Duration::from_secs(2)).await;
        signal(gateway, Signal::SIGKILL);
    };
    let (saves, plan) = (scenario("saves"), plan(4, 3600));
    let playing = engine::run(&*saves, &plan, deployment.target(), || begin.send(()).unwrap());
    let report = tokio::join!(playing, kill).0.unwrap();

    let connections =
        (report.players, report.interruptions, report.reconnections, report.disconnects);
    assert_eq!(connections, (4, 4, 0, 4), "{report}");
    // The bots try to come back for 30 s, and then there is nothing left to measure.
    assert!((20..120).contains(&report.seconds), "{report}");
    assert!(report.longest_gap_ms > 20_000, "{report}");
    let received = Vec::from_iter(report.timeline.iter().map(|second| second.ticks_per_client));
    assert!(received.iter().sum::<f64>() > 0.0 && received.last() == Some(&0.0), "{received:?}");
    let page = report.html();
    for part in
        ["every bot was lost", "the gateway does not answer", "Ticks to each client over time"]
    {
        assert!(page.contains(part), "{part} is not in {report}");
    }
}

#[tokio::test]
async fn an_interruption_or_a_bot_s_panic_ends_a_run_with_a_report() {
    let deployment = EMBEDDED.deploy().await;
    let plan = plan(2, 3600);
    let report =
        engine::run(&Stroll, &plan, deployment.target(), || plan.interrupt.cancel()).await.unwrap();
    assert_eq!(report.first_failure().unwrap(), "the run came to its end: it was interrupted");
    assert!(report.seconds < 60 && report.timeline.len() as u64 == report.seconds, "{report}");

    let report =
        engine::run(&Clumsy, &throng_tests::deployment::plan(2, 1), deployment.target(), || {})
            .await;
    assert!(report.unwrap().first_failure().unwrap().contains("panicked"));
}

struct Clumsy;

impl Scenario for Clumsy {
    fn name(&self) -> &str {
        "clumsy"
    }

    fn about(&self) -> &str {
        "Its bots panic"
    }

    fn bots(&self, players: usize) -> Vec<Box<dyn Bot>> {
        (0..players).map(|_| Box::new(Self) as Box<dyn Bot>).collect()
    }
}

impl Bot for Clumsy {
    fn frame(&mut self, _: &mut Player) {
        panic!("a bot was asked to");
    }
}
