//! The fault test: bots trade, loot and port while zones, writers, Redis and PostgreSQL are killed.

use std::{collections::BTreeMap, time::Duration};

use throng_loadtest::engine::{self, Report};
use tokio::time::{Instant, sleep, sleep_until};

use crate::{
    EMPTY_WORLD,
    deployment::{Deployment, Layout, plan},
};

/// Each fault has this long, for its outage and for the recovery before the next.
const SECONDS_PER_FAULT: u64 = 4;
const SECONDS_TO_RECOVER: u64 = 8;
const VICTIMS: [&str; 4] = ["zone", "writer", "Redis", "PostgreSQL"];

pub struct Findings {
    pub report: Report,
    pub faults: BTreeMap<&'static str, usize>,
    /// How often the totals in SQL were read in the middle of it all, and found right.
    pub audits: usize,
}

/// Panics if an item or coin is ever duplicated or destroyed, if a confirmed transfer is lost, or if
/// a bot is disconnected or cannot log out at the end.
pub async fn run(program: &str, seed: u64, players: usize, faults: u64) -> Findings {
    let mut deployment =
        Layout { program, real_servers: true, replicas: 2, world: EMPTY_WORLD, settings: &[] }
            .deploy()
            .await;
    let scenario = crate::scenario("saves");
    let (plan, target, inspector) = (
        plan(players, faults * SECONDS_PER_FAULT + SECONDS_TO_RECOVER),
        deployment.target(),
        deployment.inspector(),
    );
    let (begin, begun) = tokio::sync::oneshot::channel();
    let (mut rng, mut counts, mut audits) = (fastrand::Rng::with_seed(seed), BTreeMap::new(), 0);
    let havoc = async {
        begun.await.expect("the bots get in");
        let mut round = Vec::new();
        for _ in 0..faults {
            let next = Instant::now() + Duration::from_secs(SECONDS_PER_FAULT);
            // Each round of four has every victim, in any order.
            if round.is_empty() {
                round = VICTIMS.to_vec();
                rng.shuffle(&mut round);
            }
            let victim = round.pop().expect("the round was filled");
            sleep(Duration::from_millis(rng.u64(..1000))).await;
            strike(&mut deployment, victim, &mut rng).await;
            *counts.entry(victim).or_default() += 1;
            if let Ok(saved) = inspector.saved().await {
                let totals =
                    scenario.totals(&saved).expect("no item exists twice").expect("it has totals");
                assert_eq!(
                    (totals["items"], totals["coins"]),
                    (4 * players as u64, 100 * players as u64),
                    "after killing a {victim}"
                );
                audits += 1;
            }
            sleep_until(next).await;
        }
    };
    let (report, ()) = tokio::join!(
        engine::run(&*scenario, &plan, target, || begin.send(()).expect("havoc waits")),
        havoc
    );
    let report = report.expect("the load test runs");
    assert!(report.is_correct(), "seed {seed}:\n{report}");
    Findings { report, faults: counts, audits }
}

async fn strike(deployment: &mut Deployment, victim: &str, rng: &mut fastrand::Rng) {
    let (replica, outage) = (rng.usize(..2), sleep(Duration::from_millis(rng.u64(200..2000))));
    match victim {
        "zone" => {
            deployment.zones.remove(replica).child.kill().await.expect("it is ours");
            outage.await;
            deployment.add_zone().await;
        }
        "writer" => {
            deployment.writers.remove(replica).child.kill().await.expect("it is ours");
            outage.await;
            deployment.add_writer().await;
        }
        "Redis" => {
            let redis = deployment.redis.as_mut().expect("the servers are real");
            redis.kill();
            outage.await;
            redis.restart().await;
        }
        _ => {
            let postgres = deployment.postgres.as_mut().expect("the servers are real");
            postgres.kill();
            outage.await;
            postgres.restart().await;
        }
    }
}
