//! A harness's control plane. It drives the services' own leases, routes and watch for deaths, and the
//! real directory, over the simulated network.

use std::collections::{BTreeMap, BTreeSet};

use throng_cluster::{
    DeathWatch, DirectoryCall, DirectoryReply, Inquiry, Leases, Members, PROBE_TIMEOUT_MS,
    ProbeOutcome, REPORT_EVERY_MS, Routes, fingerprint, service,
};
use throng_proto::{
    v1::{
        Directory, DirectoryRequest, Heartbeat, Replica, ReplicaReport, ZoneLoad, push,
        replica_report::State,
    },
    zone_name,
};

use super::{
    network::{Message, Network, Node},
    storage::Storage,
};

const HEARTBEAT_EVERY_MS: u64 = 500;
/// Gateways' ids count from here, and zone replicas' from 1.
const FIRST_GATEWAY: u64 = 1 << 32;

/// A replica's last report, and when the next is due.
struct Reporter {
    last: ReplicaReport,
    next_ms: u64,
}

impl Reporter {
    fn new(replica: u64, service: &str) -> Self {
        let (service, address) = (service.to_owned(), format!("replica-{replica}"));
        Self { last: ReplicaReport { replica, service, address, ..Default::default() }, next_ms: 0 }
    }

    fn poll(
        &mut self,
        describe: impl FnOnce(&mut ReplicaReport),
        now_ms: u64,
    ) -> Option<ReplicaReport> {
        let before = self.last.clone();
        describe(&mut self.last);
        if self.last == before && now_ms < self.next_ms {
            return None;
        }
        self.last.sequence += 1;
        self.next_ms = now_ms + REPORT_EVERY_MS;
        Some(self.last.clone())
    }
}

pub(super) struct ZoneReplica {
    pub leases: Leases,
    pub frozen_until_ms: u64,
    /// By zone.
    pub loads: BTreeMap<String, ZoneLoad>,
    reporter: Reporter,
}

pub(super) struct Gateway {
    pub routes: Routes,
    reporter: Reporter,
}

pub(super) struct Control {
    pub network: Network,
    pub replicas: BTreeMap<u64, ZoneReplica>,
    pub gateways: [Gateway; 2],
    world_zones: BTreeSet<String>,
    last_replica: u64,
    /// Only these, and copies, are in the directory as its readers get it. So a zone or a shard starts when it
    /// is first needed.
    needed: BTreeSet<String>,
    /// The persistence service's part.
    directory: Directory,
    members: Members,
    deaths: DeathWatch,
    next_heartbeat_ms: u64,
}

impl Control {
    pub(super) fn new(world_zones: BTreeSet<String>) -> Self {
        let gateway =
            |id| Gateway { routes: Routes::new(id), reporter: Reporter::new(id, service::GATEWAY) };
        let mut control = Self {
            network: Network::new(),
            replicas: BTreeMap::new(),
            gateways: [FIRST_GATEWAY, FIRST_GATEWAY + 1].map(gateway),
            world_zones,
            last_replica: 0,
            needed: BTreeSet::new(),
            directory: Directory::default(),
            members: Members::default(),
            deaths: DeathWatch::default(),
            next_heartbeat_ms: 0,
        };
        control.add_replica();
        control
    }

    pub(super) fn add_replica(&mut self) -> u64 {
        self.last_replica += 1;
        let (id, reporter) = (self.last_replica, Reporter::new(self.last_replica, service::ZONE));
        let leases = Leases::new(id, reporter.last.address.clone(), self.world_zones.clone());
        self.replicas.insert(
            id,
            ZoneReplica { leases, frozen_until_ms: 0, loads: BTreeMap::new(), reporter },
        );
        id
    }

    /// Its stream closes and its port refuses, unless a cut hides that.
    pub(super) fn kill_replica(&mut self, id: u64, now_ms: u64) {
        if let Some(ZoneReplica { reporter: Reporter { mut last, .. }, .. }) =
            self.replicas.remove(&id)
        {
            last.set_state(State::Disconnected);
            self.network.send(Node::Replica(id), Node::Persistence, Message::Report(last), now_ms);
        }
    }

    /// Persistence takes a replica for dead, whether or not it is.
    pub(super) fn expire(&mut self, id: u64, storage: &Storage, now_ms: u64) {
        self.carry_out(
            DirectoryCall::Expire(Replica { id, ..Replica::default() }),
            storage,
            now_ms,
        );
    }

    pub(super) fn need(&mut self, zone: &str, storage: &Storage, now_ms: u64) {
        assert!(
            self.world_zones.contains(zone_name::family(zone)),
            "the world has no zone {zone:?}"
        );
        if self.needed.insert(zone.to_owned()) {
            self.carry_out(DirectoryCall::Read(DirectoryRequest::default()), storage, now_ms);
        }
    }

    pub(super) fn is_running(&self, replica: u64, now_ms: u64) -> bool {
        self.replicas.get(&replica).is_some_and(|replica| now_ms >= replica.frozen_until_ms)
    }

    /// Runs until nothing more is due at this time.
    pub(super) fn settle(&mut self, storage: &Storage, now_ms: u64) {
        if now_ms >= self.next_heartbeat_ms {
            self.push_heartbeat(now_ms);
        }
        loop {
            self.poll_replicas(now_ms);
            self.poll_gateways(now_ms);
            self.poll_deaths(storage, now_ms);
            let is_frozen =
                |id| self.replicas.get(&id).is_some_and(|it| now_ms < it.frozen_until_ms);
            let due = self
                .network
                .take_due(now_ms, |node| !matches!(node, Node::Replica(id) if is_frozen(id)));
            if due.is_empty() {
                return;
            }
            for (to, message) in due {
                self.deliver(to, message, storage, now_ms);
            }
        }
    }

    fn poll_replicas(&mut self, now_ms: u64) {
        for (id, replica) in self.replicas.iter_mut().filter(|(_, it)| now_ms >= it.frozen_until_ms)
        {
            let (me, ZoneReplica { leases, loads, reporter, .. }) = (Node::Replica(*id), replica);
            leases.set_pushes(!self.network.is_cut(me, Node::Persistence, now_ms));
            let load_of = |zone: &str| ZoneLoad {
                zone: zone.to_owned(),
                ..loads.get(zone).cloned().unwrap_or_default()
            };
            if let Some(report) = reporter.poll(|report| leases.describe(report, load_of), now_ms) {
                leases.hear(&report, now_ms);
                self.network.send(me, Node::Persistence, Message::Report(report), now_ms);
            }
            while let Some(call) = leases.poll_call(now_ms) {
                self.network.call(me, call, now_ms);
            }
        }
    }

    fn poll_gateways(&mut self, now_ms: u64) {
        for index in 0..self.gateways.len() {
            let me = Node::Gateway(index);
            let is_cut_off = self.network.is_cut(me, Node::Persistence, now_ms);
            let Gateway { routes, reporter } = &mut self.gateways[index];
            routes.set_contact(!is_cut_off, is_cut_off);
            if let Some(report) = reporter.poll(|report| routes.describe(report), now_ms) {
                self.network.send(me, Node::Persistence, Message::Report(report), now_ms);
            }
            if routes.poll_read(now_ms) {
                self.network.call(me, DirectoryCall::Read(DirectoryRequest::default()), now_ms);
            }
            for (replica, _) in routes.poll_probes(now_ms) {
                let transit_ms = self.network.transit_ms(me, Node::Replica(replica), now_ms);
                let (outcome, took_ms) =
                    match transit_ms.filter(|took_ms| *took_ms < PROBE_TIMEOUT_MS) {
                        Some(took_ms) if self.is_running(replica, now_ms) => {
                            (ProbeOutcome::Answered, took_ms)
                        }
                        _ => (ProbeOutcome::Failed, PROBE_TIMEOUT_MS),
                    };
                self.network.deliver_at(now_ms + took_ms, me, Message::Probed(replica, outcome));
            }
        }
    }

    fn poll_deaths(&mut self, storage: &Storage, now_ms: u64) {
        for inquiry in self.deaths.poll(&self.directory, now_ms) {
            match inquiry {
                Inquiry::Connect { replica, .. } => {
                    let is_cut =
                        self.network.is_cut(Node::Persistence, Node::Replica(replica), now_ms);
                    let accepted = (!is_cut).then(|| self.replicas.contains_key(&replica));
                    self.deaths.connected(replica, accepted, now_ms);
                    self.poll_deaths(storage, now_ms);
                }
                Inquiry::Expire(replica) => self.expire(replica, storage, now_ms),
            }
        }
    }

    fn deliver(&mut self, to: Node, message: Message, storage: &Storage, now_ms: u64) {
        match (to, message) {
            (Node::Persistence, Message::Call { from, call, reply_after_ms }) => {
                let reply = self.carry_out(call.clone(), storage, now_ms);
                if let Some(after_ms) = reply_after_ms {
                    self.network.deliver_at(
                        now_ms + after_ms,
                        from,
                        Message::Reply(call, Some(reply)),
                    );
                }
            }
            (Node::Persistence, Message::Report(report)) => {
                if self.members.hear(&report, now_ms) {
                    self.deaths.hear(&report, now_ms);
                    self.push(&push::Kind::Report(report), now_ms);
                }
            }
            (Node::Persistence, _) => unreachable!("persistence makes no calls"),
            (Node::Replica(id), message) => {
                let Some(ZoneReplica { leases, .. }) = self.replicas.get_mut(&id) else { return };
                match message {
                    Message::Reply(call, reply) => leases.answered(&call, reply, now_ms),
                    Message::Push(push::Kind::Heartbeat(heartbeat)) => leases.heartbeat(&heartbeat),
                    Message::Push(push::Kind::Report(report)) => leases.hear(&report, now_ms),
                    _ => unreachable!("a zone replica gets only replies and pushes"),
                }
            }
            (Node::Gateway(index), message) => {
                let routes = &mut self.gateways[index].routes;
                match message {
                    Message::Reply(_, Some(DirectoryReply::Directory(directory))) => {
                        routes.directory_read(Some(&directory), now_ms);
                    }
                    Message::Reply(..) => routes.directory_read(None, now_ms),
                    Message::Push(push::Kind::Heartbeat(heartbeat)) => routes.heartbeat(&heartbeat),
                    Message::Push(push::Kind::Report(report)) => routes.hear(&report, now_ms),
                    Message::Probed(replica, outcome) => routes.probed(replica, outcome, now_ms),
                    _ => unreachable!("a gateway gets only replies and pushes"),
                }
            }
        }
    }

    fn carry_out(&mut self, call: DirectoryCall, storage: &Storage, now_ms: u64) -> DirectoryReply {
        let mut reply = storage.call_directory(call);
        let DirectoryReply::Directory(directory) = &mut reply else {
            self.carry_out(DirectoryCall::Read(DirectoryRequest::default()), storage, now_ms);
            return reply;
        };
        directory.zones.retain(|tenure| {
            tenure.lease.as_ref().is_some_and(|lease| {
                self.needed.contains(&lease.zone) || zone_name::is_copy(&lease.zone)
            })
        });
        let before = std::mem::replace(&mut self.directory, directory.clone());
        if fingerprint(&before) != fingerprint(&self.directory) {
            self.push_heartbeat(now_ms);
        }
        reply
    }

    fn push_heartbeat(&mut self, now_ms: u64) {
        self.next_heartbeat_ms = now_ms + HEARTBEAT_EVERY_MS;
        let heartbeat = Heartbeat { ready: true, directory: fingerprint(&self.directory) };
        self.push(&push::Kind::Heartbeat(heartbeat), now_ms);
    }

    fn push(&mut self, push: &push::Kind, now_ms: u64) {
        let replicas = self.replicas.keys().copied().map(Node::Replica);
        for to in replicas.chain((0..self.gateways.len()).map(Node::Gateway)) {
            self.network.send(Node::Persistence, to, Message::Push(push.clone()), now_ms);
        }
    }
}
