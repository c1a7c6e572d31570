//! Each client library, in its own runtime, against a real cluster. `tests/clients/README.md` says what a
//! puppet does and prints.

use std::{collections::HashMap, path::Path, process::Stdio, time::Duration};

use glam::vec3;
use serde_json::Value;
use throng_loadtest::engine::{self, Comparison, Plan};
use throng_proto::v1::Census;
use throng_tests::deployment::{Deployment, plan};
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
    time::timeout,
};

use crate::support::REAL;

/// They move as people do, so that packed rows come.
const BOTS: usize = 12;
const VIEWS_AT_EACH_STAGE: u64 = 12;
const PATIENCE: Duration = Duration::from_secs(90);

struct Puppet {
    _process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// All but views.
    events: Vec<Value>,
}

impl Puppet {
    fn start(mut command: Command, deployment: &Deployment) -> Self {
        let url = format!("ws://{}", deployment.gateway_address);
        command.args([&url, &deployment.token("puppet", false), "Puppet"]);
        let mut process = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { _process: process, lines, events: Vec::new() }
    }

    async fn next_view(&mut self) -> Value {
        loop {
            let line = self.lines.next_line().await.unwrap();
            let line = line.unwrap_or_else(|| panic!("the puppet ended after {:?}", self.events));
            match serde_json::from_str::<Value>(&line) {
                Ok(event) if event["event"] == "view" => return event,
                Ok(event) => self.events.push(event),
                Err(_) => {}
            }
        }
    }

    /// Compares its views with the truth, once it walks in this zone among the bots. Returns the epoch.
    async fn check_views(&mut self, deployment: &Deployment, zone: &str, after_epoch: u64) -> u64 {
        let checking = async {
            let is_there =
                |view: &Value| view["zone"] == zone && view["epoch"].as_u64() > Some(after_epoch);
            while !is_there(&self.next_view().await) {}
            let mut truths = deployment.inspector().watch(zone, 5).await.unwrap();
            let (mut censuses, mut newest_tick) = (HashMap::<u32, Census>::new(), 0);
            let (mut comparison, mut own_places, mut epoch) =
                (Comparison::default(), Vec::new(), 0);
            while comparison.views < VIEWS_AT_EACH_STAGE {
                let view = self.next_view().await;
                let [tick, me] = ["tick", "me"].map(|key| view[key].as_u64().unwrap() as u32);
                while newest_tick < tick {
                    let truth = truths.message().await.unwrap().unwrap();
                    (newest_tick, epoch) = (truth.number, truth.epoch);
                    censuses.extend(truth.census.map(|census| (truth.number, census)));
                }
                let rows: Vec<(u32, f32, f32, f32)> =
                    serde_json::from_value(view["entities"].clone()).unwrap();
                let Some(census) = censuses.get(&tick) else { continue };
                let entities =
                    Vec::from_iter(rows.into_iter().map(|(id, x, y, z)| (id, vec3(x, y, z))));
                own_places
                    .extend(entities.iter().filter(|(id, _)| *id == me).map(|(_, place)| *place));
                comparison.add_positions(census, me, entities);
            }
            let Comparison { views, visible, ghosts, missing, max_error_metres, .. } = comparison;
            assert!(ghosts + missing == 0 && max_error_metres < 0.052, "{comparison:?}");
            assert!(
                zone != "proving-ground" || visible > views * BOTS as u64 / 2,
                "{comparison:?}"
            );
            let walked: f32 = own_places.windows(2).map(|step| step[0].distance(step[1])).sum();
            assert!(walked > 1.0, "it has walked {walked} m");
            epoch
        };
        let checked = timeout(PATIENCE, checking).await;
        checked.unwrap_or_else(|_| panic!("no views in {zone}, after {:?}", self.events))
    }

    fn count(&self, event: &str) -> usize {
        self.events.iter().filter(|other| other["event"] == event).count()
    }
}

async fn plays_through_ports_a_zones_crash_and_a_gateways_restart(command: Command) {
    let mut deployment = REAL.deploy().await;
    deployment.settled().await;
    let (target, company) = (deployment.target(), Plan { check_totals: false, ..plan(BOTS, 600) });
    let (begin, begun) = tokio::sync::oneshot::channel();
    let bots = async {
        let scenario = throng_tests::scenario("human");
        engine::run(&*scenario, &company, target, || _ = begin.send(())).await.map(drop)
    };
    let drill = async {
        begun.await.unwrap();
        let mut puppet = Puppet::start(command, &deployment);
        puppet.check_views(&deployment, "proving-ground", 0).await;

        deployment.gm("teleport Puppet --zone marsh").await;
        puppet.check_views(&deployment, "marsh", 0).await;
        deployment.gm("teleport Puppet --zone proving-ground").await;
        let epoch = puppet.check_views(&deployment, "proving-ground", 0).await;

        deployment.zones.remove(0).child.kill().await.unwrap();
        deployment.add_zone().await;
        puppet.check_views(&deployment, "proving-ground", epoch).await;
        assert_eq!(puppet.count("reconnecting"), 0);

        deployment.gateways.remove(0).child.kill().await.unwrap();
        deployment.add_gateway().await;
        while puppet.count("reconnecting") == 0 {
            timeout(PATIENCE, puppet.next_view()).await.unwrap();
        }
        puppet.check_views(&deployment, "proving-ground", epoch).await;
        let counts = ["arrived", "reconnecting", "refused"].map(|event| puppet.count(event));
        assert_eq!(counts, [4, 1, 0], "{:?}", puppet.events);
    };
    tokio::select! {
        () = drill => {}
        ended = bots => panic!("the bots ended first: {ended:?}"),
    }
}

/// Installs what the client needs, if that has not been done.
async fn installed(client: &str, script: &str) -> Command {
    static INSTALLING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("clients").join(client);
    let _alone = INSTALLING.lock().await;
    assert!(Command::new(folder.join("install")).status().await.unwrap().success());
    Command::new(folder.join(script))
}

#[tokio::test]
async fn the_rust_client_keeps_a_true_view_through_ports_and_crashes() {
    let mut command = Command::new(crate::support::PROGRAM);
    command.env("THRONG_TEST_GAME", "puppet");
    plays_through_ports_a_zones_crash_and_a_gateways_restart(command).await;
}

#[tokio::test]
async fn the_typescript_client_keeps_a_true_view_through_ports_and_crashes() {
    let command = installed("typescript", "puppet").await;
    plays_through_ports_a_zones_crash_and_a_gateways_restart(command).await;
}

#[tokio::test]
async fn the_csharp_client_on_dotnet_keeps_a_true_view_through_ports_and_crashes() {
    let command = installed("csharp", "puppet").await;
    plays_through_ports_a_zones_crash_and_a_gateways_restart(command).await;
}

#[tokio::test]
async fn the_csharp_client_on_mono_keeps_a_true_view_through_ports_and_crashes() {
    let command = installed("csharp", "puppet-mono").await;
    plays_through_ports_a_zones_crash_and_a_gateways_restart(command).await;
}

#[tokio::test]
async fn the_godot_addon_keeps_a_true_view_through_ports_and_crashes() {
    let command = installed("godot", "puppet").await;
    plays_through_ports_a_zones_crash_and_a_gateways_restart(command).await;
}
