//! Replicas against a directory in memory, with zones whose loads the test sets.

use throng_proto::v1::{Directory, TakeRequest, Tenure};

use super::*;
use crate::service;

struct Cluster {
    directory: Directory,
    /// Replica ids count from 1. `None` is one that has stopped without a word.
    replicas: Vec<Option<Leases>>,
    /// Replicas that make no reports, as those of release 0.1.
    unreported: Vec<u64>,
    /// The players, and the thousandths of time spent in ticks.
    loads: BTreeMap<String, (u32, u32)>,
    takes_writes: bool,
    now_ms: u64,
    closes: usize,
}

impl Cluster {
    /// Zones `a`, `b`, ... with these holders and players, all running.
    fn new(replicas: u64, zones: &[(u64, u32)]) -> Self {
        let names: Vec<String> = ('a'..).take(zones.len()).map(String::from).collect();
        let tenure = |(zone, (replica, _)): (&String, &(u64, u32))| Tenure {
            lease: Some(Lease { zone: zone.clone(), ..Lease::default() }),
            replica: *replica,
        };
        let new = |id| Some(Leases::new(id, String::new(), names.iter().cloned().collect()));
        Self {
            directory: Directory {
                replicas: (1..=replicas).map(|id| Replica { id, ..Replica::default() }).collect(),
                zones: names.iter().zip(zones).map(tenure).collect(),
            },
            replicas: (1..=replicas).map(new).collect(),
            unreported: Vec::new(),
            loads: names.iter().cloned().zip(zones.iter().map(|zone| (zone.1, 0))).collect(),
            takes_writes: true,
            now_ms: 0,
            closes: 0,
        }
    }

    fn holders(&self) -> Vec<u64> {
        self.directory.zones.iter().map(|tenure| tenure.replica).collect()
    }

    fn run(&mut self, time_ms: u64) {
        for _ in 0..time_ms / 100 {
            self.now_ms += 100;
            for index in 0..self.replicas.len() {
                let Some(mut leases) = self.replicas[index].take() else { continue };
                let report = self.step(&mut leases);
                self.replicas[index] = Some(leases);
                if !self.unreported.contains(&report.replica) {
                    self.replicas.iter_mut().flatten().for_each(|it| it.hear(&report, self.now_ms));
                }
            }
        }
    }

    fn step(&mut self, leases: &mut Leases) -> ReplicaReport {
        while let Some(call) = leases.poll_call(self.now_ms) {
            let reply = self.takes_writes.then(|| self.carry_out(call.clone()));
            leases.answered(&call, reply, self.now_ms);
        }
        for command in leases.take_commands() {
            match command {
                ZoneCommand::Start(_) => {}
                ZoneCommand::Close { zone, .. } => {
                    self.closes += 1;
                    leases.zone_ended(&zone, Ending::Closed, self.now_ms);
                }
                ZoneCommand::Abandon(zone) => {
                    leases.zone_ended(&zone, Ending::LeaseLost, self.now_ms)
                }
            }
        }
        let mut report = ReplicaReport {
            replica: leases.me.id,
            sequence: self.now_ms,
            service: service::ZONE.into(),
            ..ReplicaReport::default()
        };
        leases.describe(&mut report, |zone| {
            let (players, busy_permille) = self.loads[zone];
            ZoneLoad { zone: zone.into(), players, busy_permille, ..ZoneLoad::default() }
        });
        report
    }

    fn carry_out(&mut self, call: DirectoryCall) -> DirectoryReply {
        let Directory { replicas, zones } = &mut self.directory;
        let tenure_of = |lease: Lease| {
            let lease = Some(Lease { replica: 0, ..lease });
            zones.iter().position(|tenure| tenure.lease == lease)
        };
        match call {
            DirectoryCall::Read(request) => {
                let mut me = request.renew.unwrap();
                me.renewals = self.now_ms;
                replicas.retain(|replica| replica.id != me.id);
                replicas.push(me);
                return DirectoryReply::Directory(self.directory.clone());
            }
            DirectoryCall::Take(TakeRequest { seen, replica, highest_epoch }) => {
                let taken = tenure_of(seen.unwrap()).map(|index| {
                    zones[index].replica = replica;
                    let lease = zones[index].lease.as_mut().unwrap();
                    lease.epoch = highest_epoch + 1;
                    lease.clone()
                });
                return DirectoryReply::Taken(taken);
            }
            DirectoryCall::Return(request) => {
                if let Some(index) = tenure_of(request.lease.unwrap()) {
                    zones[index].replica = request.successor;
                }
            }
            DirectoryCall::Expire(peer) => replicas.retain(|replica| replica.id != peer.id),
        }
        DirectoryReply::Done
    }
}

#[test]
fn a_silent_peer_expires_after_a_term_of_readings_and_an_outage_starts_the_term_again() {
    let mut cluster = Cluster::new(2, &[(2, 0)]);
    cluster.run(1000);
    cluster.replicas[1] = None;
    cluster.run(2600);
    cluster.takes_writes = false;
    cluster.run(60_000);
    cluster.takes_writes = true;
    cluster.run(2900);
    assert_eq!(cluster.holders(), [2]);
    cluster.run(500);
    assert_eq!(cluster.holders(), [1]);
}

#[test]
fn a_replica_that_was_itself_frozen_expires_nobody_on_waking() {
    let mut cluster = Cluster::new(2, &[(2, 0)]);
    cluster.run(1000);
    cluster.now_ms += 60_000;
    cluster.run(5000);
    assert_eq!(cluster.holders(), [2]);
}

#[test]
fn a_dead_replica_s_zones_go_where_the_load_is_least() {
    let mut cluster = Cluster::new(3, &[(1, 300), (2, 20), (3, 100), (3, 100)]);
    cluster.run(1000);
    cluster.replicas[2] = None;
    cluster.run(4000);
    assert_eq!(cluster.holders(), [1, 2, 2, 2]);
}

#[test]
fn two_crowded_zones_are_parted_after_a_minute_and_then_nothing_moves() {
    for load in [(500, 0), (0, 900)] {
        let mut cluster = Cluster::new(2, &[(1, 0), (1, 0), (2, 0), (2, 0)]);
        cluster.loads.extend([("a".into(), load), ("b".into(), load)]);
        cluster.run(59_000);
        assert_eq!(cluster.closes, 0);
        cluster.run(3000);
        assert_ne!(cluster.holders()[0], cluster.holders()[1]);
        let closes = cluster.closes;
        cluster.run(3_600_000);
        assert_eq!(cluster.closes, closes);
    }
}

#[test]
fn a_crowd_that_comes_and_goes_within_15_s_moves_nothing() {
    let mut cluster = Cluster::new(2, &[(1, 0), (1, 0), (2, 0), (2, 0)]);
    for crowded in [["a", "b"], ["c", "d"]].iter().cycle().take(100) {
        for (zone, load) in &mut cluster.loads {
            load.0 = if crowded.contains(&zone.as_str()) { 400 } else { 20 };
        }
        cluster.run(14_000);
    }
    assert_eq!(cluster.closes, 0);
}

#[test]
fn whatever_the_loads_no_zone_moves_back_and_forth() {
    for seed in (0..128_u32).step_by(5) {
        let players = |zone: u32| ((seed + 1) * (zone + 3) * 7919 % 31).pow(2) * (seed >> zone & 1);
        let zones: Vec<_> =
            (0..7).map(|zone| (1 + u64::from(seed * zone % 3), players(zone))).collect();
        let mut cluster = Cluster::new(3, &zones);
        cluster.run(300_000);
        let closes = cluster.closes;
        cluster.run(100_000);
        assert!(closes <= 7 && cluster.closes == closes, "{zones:?}: {closes}");
    }
}

#[test]
fn a_new_replica_is_given_zones_at_once_but_not_the_only_crowded_one() {
    let mut cluster = Cluster::new(2, &[(1, 50), (1, 3), (1, 9)]);
    cluster.run(2000);
    assert_eq!((cluster.holders()[0], cluster.closes), (1, 1));
}

#[test]
fn while_a_replica_of_0_1_is_listed_zones_are_placed_by_count() {
    let mut cluster = Cluster::new(2, &[(1, 500), (1, 500), (2, 0), (2, 0)]);
    cluster.unreported = vec![2];
    cluster.run(120_000);
    assert_eq!(cluster.closes, 0);

    let mut cluster = Cluster::new(2, &[(1, 50), (1, 3), (1, 9)]);
    cluster.unreported = vec![2];
    cluster.run(120_000);
    assert_eq!(cluster.holders(), [1, 2, 1]);
}

#[test]
fn a_zone_stays_where_a_game_master_has_put_it_for_ten_minutes() {
    let mut cluster = Cluster::new(2, &[(1, 500), (2, 0)]);
    cluster.run(1000);
    cluster.replicas.iter_mut().flatten().for_each(|leases| leases.hand_over("b", 1, 1000));
    cluster.run(599_000);
    assert_eq!(cluster.holders(), [1, 1]);
    cluster.run(2000);
    assert_eq!(cluster.holders(), [1, 2]);
}

#[test]
fn a_zone_is_not_moved_to_a_replica_whose_world_lacks_it_and_one_that_is_comes_back() {
    let mut cluster = Cluster::new(2, &[(1, 0), (1, 0), (2, 0)]);
    cluster.replicas[1].as_mut().unwrap().world_zones.clear();
    cluster.run(10_000);
    assert_eq!((cluster.holders(), cluster.closes), (vec![1, 1, 1], 0));
}

#[test]
fn a_lease_that_the_database_has_forgotten_is_abandoned_and_its_epoch_is_not_used_again() {
    let mut cluster = Cluster::new(2, &[(1, 0)]);
    cluster.run(1000);
    let backup = cluster.directory.zones.clone();
    cluster.replicas[0].as_mut().unwrap().hand_over("a", 2, 1000);
    cluster.run(1000);
    cluster.directory.zones = backup;
    cluster.run(1000);
    let running = |index: usize| cluster.replicas[index].as_ref().unwrap().running.get("a");
    assert_eq!(running(0).unwrap().lease.epoch, 3);
    assert!(running(1).is_none());
}

#[test]
fn a_gateway_s_word_ends_a_zone_only_if_the_next_renewal_fails() {
    for (takes_writes, zones_left) in [(true, 1), (false, 0)] {
        let mut cluster = Cluster::new(1, &[(1, 0)]);
        cluster.run(2000);
        let by = Lease { zone: "a".into(), epoch: 9, replica: 2 };
        cluster.replicas[0].as_mut().unwrap().superseded(&by);
        cluster.takes_writes = takes_writes;
        cluster.run(1000);
        cluster.takes_writes = false;
        cluster.run(5000);
        assert_eq!(cluster.replicas[0].as_ref().unwrap().running.len(), zones_left);
    }
}
