//! The fault test: bots play a scenario that moves items while processes are killed, connections go silent, the
//! database turns read-only and Redis fills. Nobody helps, beyond starting what was killed.

use std::{collections::BTreeMap, time::Duration};

use throng_loadtest::engine::{self, Report};
use tokio::time::{Instant, sleep, sleep_until};

use crate::{
    deployment::{Deployment, plan, until_healthy},
    proxy::Relay,
    relayed::Relayed,
};

const SECONDS_TO_RECOVER: u64 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    KillZone,
    KillWriter,
    KillRedis,
    KillPostgres,
    /// The open connections, for good. New ones work.
    SilencePostgres,
    SilenceRedis,
    /// For a while, new connections too.
    SilenceWriter,
    CutZoneFromPersistence,
    CutZoneFromGateway,
    ReadOnlyPostgres,
    FullRedis,
}

impl Fault {
    pub const ALL: [Self; 11] = [
        Self::KillZone,
        Self::KillWriter,
        Self::KillRedis,
        Self::KillPostgres,
        Self::SilencePostgres,
        Self::SilenceRedis,
        Self::SilenceWriter,
        Self::CutZoneFromPersistence,
        Self::CutZoneFromGateway,
        Self::ReadOnlyPostgres,
        Self::FullRedis,
    ];

    /// The longest outage, and the time for that and for the recovery before the next fault. A cut
    /// must often outlast the time after which zones move.
    fn times_ms(self) -> (u64, u64) {
        match self {
            Self::CutZoneFromPersistence | Self::CutZoneFromGateway => (6000, 7000),
            Self::SilencePostgres => (0, 6000),
            _ => (2000, 4000),
        }
    }
}

pub struct Findings {
    pub report: Report,
    pub faults: BTreeMap<Fault, usize>,
    /// How often the totals in SQL were read in the middle of it all, and found right.
    pub audits: usize,
}

/// Panics if an item or coin is ever duplicated or destroyed, if a confirmed transfer is lost, or if
/// a bot is disconnected or cannot log out at the end, or if a service is still unhealthy then.
pub async fn run(
    program: &str,
    scenario: &str,
    seed: u64,
    players: usize,
    faults: usize,
) -> Findings {
    let mut cluster = Relayed::deploy(program, &[]).await;
    let (scenario, mut rng) = (crate::scenario(scenario), fastrand::Rng::with_seed(seed));
    // Each round has every fault, in any order.
    let mut schedule: Vec<Fault> = Fault::ALL.into_iter().cycle().take(faults).collect();
    schedule.chunks_mut(Fault::ALL.len()).for_each(|round| rng.shuffle(round));
    let seconds =
        schedule.iter().map(|fault| fault.times_ms().1).sum::<u64>() / 1000 + SECONDS_TO_RECOVER;
    let (target, inspector) = (cluster.deployment.target(), cluster.deployment.inspector());
    let (begin, begun) = tokio::sync::oneshot::channel();
    let (mut counts, mut audits) = (BTreeMap::new(), 0);
    let havoc = async {
        begun.await.expect("the bots get in");
        let (start, mut next) = (Instant::now(), Instant::now());
        for fault in schedule {
            next += Duration::from_millis(fault.times_ms().1);
            sleep(Duration::from_millis(rng.u64(..500))).await;
            strike(&mut cluster, fault, &mut rng).await;
            *counts.entry(fault).or_default() += 1;
            if let Ok(Ok(saved)) = tokio::time::timeout_at(next, inspector.saved()).await {
                let totals =
                    scenario.totals(&saved).expect("no item exists twice").expect("it has totals");
                let whole = (4 * players as u64, 100 * players as u64);
                assert_eq!((totals["items"], totals["coins"]), whole, "after {fault:?}");
                audits += 1;
            }
            sleep_until(next).await;
        }
        assert!(start.elapsed().as_secs() < seconds, "the bots had left before the last fault");
    };
    let plan = plan(players, seconds);
    let playing = engine::run(&*scenario, &plan, target, || begin.send(()).expect("havoc waits"));
    let (report, ()) = tokio::join!(playing, havoc);
    let report = report.expect("the load test runs");
    assert!(report.is_correct(), "seed {seed}:\n{report}");
    let Deployment { gateways, zones, writers, .. } = &cluster.deployment;
    for service in gateways.iter().chain(zones).chain(writers) {
        until_healthy(service).await;
    }
    Findings { report, faults: counts, audits }
}

async fn strike(cluster: &mut Relayed, fault: Fault, rng: &mut fastrand::Rng) {
    let (replica, longest_ms) = (rng.usize(..2), fault.times_ms().0);
    let outage_ms = rng.u64(longest_ms / 4..=longest_ms);
    let outage = || sleep(Duration::from_millis(outage_ms));
    let silence = async |relays: &[Relay]| {
        relays.iter().for_each(Relay::silence_all);
        outage().await;
        relays.iter().for_each(Relay::heal);
    };
    let deployment = &mut cluster.deployment;
    let (Some(postgres), Some(redis)) = (&mut deployment.postgres, &mut deployment.redis) else {
        unreachable!("the servers are real")
    };
    match fault {
        Fault::KillZone => {
            deployment.zones.remove(replica).child.kill().await.expect("it is ours");
            outage().await;
            cluster.start_zone(replica).await;
        }
        Fault::KillWriter => {
            deployment.writers.remove(replica).child.kill().await.expect("it is ours");
            outage().await;
            cluster.start_writer(replica).await;
        }
        Fault::KillRedis => {
            redis.kill();
            outage().await;
            redis.restart().await;
        }
        Fault::KillPostgres => {
            postgres.kill();
            outage().await;
            postgres.restart().await;
        }
        Fault::SilencePostgres => cluster.to_postgres.silence_open(),
        Fault::SilenceRedis => [&cluster.zones_to_redis, &cluster.writers_to_redis]
            .into_iter()
            .for_each(Relay::silence_open),
        Fault::SilenceWriter => silence(&cluster.to_writer(replica)).await,
        Fault::CutZoneFromPersistence => silence(&cluster.zone_to_writer[replica]).await,
        Fault::CutZoneFromGateway => silence(&cluster.to_zone[replica..=replica]).await,
        Fault::ReadOnlyPostgres => {
            postgres.set_read_only(true).await;
            outage().await;
            postgres.set_read_only(false).await;
        }
        Fault::FullRedis => {
            redis.set_full(true).await;
            outage().await;
            redis.set_full(false).await;
        }
    }
}
