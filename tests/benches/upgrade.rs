//! A rolling upgrade from the release that `THRONG_OLD_BIN` names, under `economy`, with the services
//! in every order, and a rollback after the last two. Two players' party spans the replicas throughout.

use std::time::Duration;

use futures_util::TryStreamExt;
use throng_loadtest::{SavedData, engine};
use throng_persistence::store::Store;
use throng_tests::{
    deployment::{Deployment, Layout, plan},
    player::{form_party, join, playing, tell_party},
    servers::eventually,
};
use tokio::time::{Instant, sleep};

use crate::{PROGRAM, REAL};

#[derive(Clone, Copy, Debug)]
enum Service {
    Gateway,
    Zone,
    Persistence,
}

const SERVICES: usize = 3;
/// And as long again with every replica new.
const SECONDS_PER_SERVICE: u64 = 16;

pub(crate) async fn run() {
    use Service::{Gateway as G, Persistence as P, Zone as Z};
    let old = std::env::var("THRONG_OLD_BIN")
        .expect("THRONG_OLD_BIN names the old release's test-server");
    let upgrade = |order: [Service; 3]| order.map(|service| (service, PROGRAM)).to_vec();
    let mut runs = [[G, Z, P], [G, P, Z], [Z, G, P], [Z, P, G], [P, G, Z], [P, Z, G]].map(upgrade);
    runs[4].extend([Z, G, P].map(|service| (service, old.as_str())));
    runs[5].extend([P, G, Z].map(|service| (service, old.as_str())));
    for steps in runs {
        roll(&old, &steps).await;
    }
}

async fn roll(old: &str, steps: &[(Service, &str)]) {
    let mut deployment = Layout { program: old, replicas: 2, ..REAL }.deploy().await;
    deployment.settled().await;
    let seconds = SECONDS_PER_SERVICE * (steps.len() as u64 + 1);
    let (scenario, plan, target) =
        (throng_tests::scenario("economy"), plan(100, seconds), deployment.target());
    let (begin, begun) = tokio::sync::oneshot::channel();
    let rolling = async {
        begun.await.expect("the bots get in");
        let start = Instant::now();
        let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
        bob.port("marsh").await;
        form_party(&mut ada, &mut bob, "Bob").await;
        for (index, (service, program)) in steps.iter().enumerate() {
            if index == SERVICES {
                playing(&mut [&mut ada, &mut bob], sleep(Duration::from_secs(SECONDS_PER_SERVICE)))
                    .await;
            }
            deployment.program = program.into();
            for _ in 0..if matches!(service, Service::Gateway) { 1 } else { 2 } {
                let replacing = async {
                    replace_oldest(&mut deployment, *service).await;
                    sleep(Duration::from_secs(4)).await;
                };
                playing(&mut [&mut ada, &mut bob], replacing).await;
                tell_party(&mut ada, &mut bob, &format!("at {:?}", start.elapsed())).await;
                tell_party(&mut bob, &mut ada, &format!("and at {:?}", start.elapsed())).await;
            }
        }
        assert!(start.elapsed().as_secs() < seconds, "the bots had left before the last step");
        // They were not there when the totals were first read.
        for (mut player, name) in [(ada, "Ada"), (bob, "Bob")] {
            player.client.log_out();
            player.goodbye().await;
            let delete = async || {
                throng::client::Lobby::connect(deployment.login(name))
                    .await?
                    .delete(player.character)
                    .await
            };
            eventually("the deletion", async || delete().await.ok()).await;
        }
    };
    let playing =
        engine::run(&*scenario, &plan, target, || begin.send(()).expect("the rollout waits"));
    let (report, ()) = tokio::join!(playing, rolling);
    let mut report = report.expect("the load test runs");
    let is_rolled_back = steps.len() > SERVICES;
    if is_rolled_back {
        // Release 0.1 exports neither parcels nor keyed records, so the totals are read from this one's store.
        report.checks.retain(|check| check.name != "totals unchanged");
        let store = Store::connect(&deployment.database.parse().expect("it is a URL"))
            .await
            .expect("it is running");
        let records: Vec<_> = store.export_with(true).try_collect().await.expect("it is running");
        let saved: Vec<_> = records
            .into_iter()
            .filter_map(|record| SavedData::from_export(record).expect("it is sound"))
            .collect();
        let totals = throng_sample_game::all_totals(&saved).expect("no item exists twice");
        assert_eq!((totals["items"], totals["coins"]), (400, 10_000));
    }
    let steps: Vec<String> = (steps.iter())
        .map(|(service, program)| {
            format!("{service:?}{}", if *program == old { " back" } else { "" })
        })
        .collect();
    assert!(report.is_correct(), "{steps:?}:\n{report}");
    println!(
        "{}: every check passed; {:?}, refusals {:?}, {} disconnects, longest gap {} ms",
        steps.join(", "),
        report.counts,
        report.refusals,
        report.disconnects,
        report.longest_gap_ms
    );
}

/// Gateways and persistence replicas have fixed addresses, so the old one stops first.
async fn replace_oldest(deployment: &mut Deployment, service: Service) {
    let stopped = match service {
        Service::Gateway => {
            let stopped = deployment.gateways.remove(0).stop().await;
            deployment.add_gateway().await;
            stopped
        }
        Service::Persistence => {
            let stopped = deployment.writers.remove(0).stop().await;
            deployment.add_writer().await;
            stopped
        }
        Service::Zone => {
            deployment.add_zone().await;
            sleep(Duration::from_secs(1)).await;
            deployment.zones.remove(0).stop().await
        }
    };
    assert!(stopped.expect("it stops").success(), "a {service:?} did not stop cleanly");
}
