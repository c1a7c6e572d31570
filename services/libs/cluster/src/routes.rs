//! Where one gateway sends each zone's players: its copy of the directory, and which zone replicas
//! answer its probes.

use std::collections::BTreeMap;

use throng_proto::{
    Code,
    v1::{Directory, Heartbeat, Lease, Refusal, ReplicaReport},
    zone_name,
};

use crate::{
    Holder, Members,
    directory::{ReadSchedule, tenures},
    service,
};

/// The slow one only mends a lost push.
const SLOW_POLL_MS: u64 = 10_000;
const POLL_WITHOUT_PUSHES_MS: u64 = 250;
/// A zone sends every tick, so one that is quiet for this long is frozen or cut off.
pub const LINK_QUIET_MS: u64 = 2500;
const PROBE_EVERY_MS: u64 = 500;
pub const PROBE_TIMEOUT_MS: u64 = 1000;
/// A replica is unreachable after this many failed probes in a row, over this time at least. They
/// are counted as well as timed, since the gateway itself may be what stood still.
const UNREACHABLE_AFTER_PROBES: u32 = 3;
const UNREACHABLE_AFTER_MS: u64 = 3000;

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    To(Holder),
    /// No replica holds the zone now.
    Nowhere,
    /// This gateway cannot serve the zone, and ends its players' connections with this goodbye.
    Refused(Refusal),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProbeOutcome {
    Answered,
    Failed,
    /// The replica's world has another tick or gravity, as this says.
    Mismatch(String),
}

#[derive(Default)]
struct Probes {
    address: String,
    /// When the last began, and whether it is still under way.
    began_ms: Option<u64>,
    under_way: bool,
    last: Option<ProbeOutcome>,
    /// How many have failed in a row, and when the first of those began.
    failures: u32,
    failing_since_ms: u64,
    is_unreachable: bool,
}

#[derive(Default)]
pub struct Routes {
    me: u64,
    reads: ReadSchedule,
    holders: BTreeMap<String, Holder>,
    probes: BTreeMap<u64, Probes>,
    members: Members,
    has_pushes: bool,
    is_isolated: bool,
}

impl Routes {
    pub fn new(gateway: u64) -> Self {
        Self { me: gateway, ..Self::default() }
    }

    /// Whether to read the directory now, and answer with [`Routes::directory_read`].
    pub fn poll_read(&mut self, now_ms: u64) -> bool {
        self.reads
            .begin(now_ms, if self.has_pushes { SLOW_POLL_MS } else { POLL_WITHOUT_PUSHES_MS })
    }

    /// After a failure the last copy stands, since zones go on through an outage of the database.
    pub fn directory_read(&mut self, directory: Option<&Directory>, now_ms: u64) {
        self.reads.end(directory, now_ms);
        let Some(directory) = directory else { return };
        self.holders.clear();
        for (lease, holder) in
            tenures(directory).filter(|(lease, _)| !zone_name::is_shard(&lease.zone))
        {
            if let Some(holder) = holder {
                let address = holder.address.clone();
                let holder = Holder { replica: holder.id, address, epoch: lease.epoch };
                self.holders.insert(lease.zone.clone(), holder);
            }
        }
        self.probes.retain(|id, _| directory.replicas.iter().any(|replica| replica.id == *id));
        for replica in &directory.replicas {
            self.probes.entry(replica.id).or_default().address.clone_from(&replica.address);
        }
    }

    /// The replicas to probe now, each with its address. Answer with [`Routes::probed`].
    pub fn poll_probes(&mut self, now_ms: u64) -> Vec<(u64, String)> {
        let mut due = Vec::new();
        for (replica, probes) in &mut self.probes {
            let is_due = probes.began_ms.is_none_or(|began_ms| now_ms >= began_ms + PROBE_EVERY_MS);
            if is_due && !probes.under_way {
                probes.began_ms = Some(now_ms);
                probes.under_way = true;
                due.push((*replica, probes.address.clone()));
            }
        }
        due
    }

    pub fn probed(&mut self, replica: u64, outcome: ProbeOutcome, now_ms: u64) {
        let Some(probes) = self.probes.get_mut(&replica) else { return };
        probes.under_way = false;
        if probes.failures == 0 {
            probes.failing_since_ms = probes.began_ms.unwrap_or(now_ms);
        }
        probes.failures =
            if outcome == ProbeOutcome::Answered { 0 } else { probes.failures.saturating_add(1) };
        let has_lasted = probes.failures >= UNREACHABLE_AFTER_PROBES
            && now_ms >= probes.failing_since_ms + UNREACHABLE_AFTER_MS;
        probes.is_unreachable = has_lasted || matches!(outcome, ProbeOutcome::Mismatch(_));
        probes.last = Some(outcome);
    }

    /// Whether changes to the directory are pushed to this gateway now, and whether no persistence
    /// replica has answered it for a while.
    pub fn set_contact(&mut self, has_pushes: bool, is_isolated: bool) {
        self.has_pushes = has_pushes;
        self.is_isolated = is_isolated;
    }

    pub fn heartbeat(&mut self, heartbeat: &Heartbeat) {
        if heartbeat.ready {
            self.reads.pushed(heartbeat.directory);
        }
    }

    pub fn hear(&mut self, report: &ReplicaReport, now_ms: u64) {
        self.members.hear(report, now_ms);
    }

    pub fn members(&self) -> &Members {
        &self.members
    }

    /// The zones that have a holder.
    pub fn zones(&self) -> impl Iterator<Item = &str> {
        self.holders.keys().map(String::as_str)
    }

    pub fn holder(&self, zone: &str) -> Option<&Holder> {
        self.holders.get(zone)
    }

    /// The zone replicas in the directory, each with its address.
    pub fn replicas(&self) -> impl Iterator<Item = (u64, &str)> {
        self.probes.iter().map(|(replica, probes)| (*replica, probes.address.as_str()))
    }

    /// If no gateway reaches a zone's replica, its players wait: the zone is about to move.
    pub fn route(&self, zone: &str, now_ms: u64) -> Route {
        let Some(holder) = self.holders.get(zone) else { return Route::Nowhere };
        let Some(probes) = self.probes.get(&holder.replica).filter(|probes| probes.is_unreachable)
        else {
            return Route::To(holder.clone());
        };
        let another_reaches_it =
            self.others(now_ms).any(|other| other.reached.contains(&holder.replica));
        if another_reaches_it || self.is_isolated {
            let detail = "this gateway is cut off from the character's zone; connect again";
            Route::Refused(Code::SHUTTING_DOWN.because(detail))
        } else if let Some(ProbeOutcome::Mismatch(how)) = &probes.last {
            Route::Refused(Code::UNAVAILABLE.because(how))
        } else {
            Route::To(holder.clone())
        }
    }

    /// The lease that has replaced a link's, if another replica than the link's holds its zone now.
    /// Epochs are not compared, since a failover of the database can lower them.
    pub fn superseding(&self, zone: &str, linked_replica: u64) -> Option<Lease> {
        let holder = self.holders.get(zone).filter(|holder| holder.replica != linked_replica)?;
        Some(Lease { zone: zone.to_owned(), epoch: holder.epoch, replica: holder.replica })
    }

    /// Fills in the gateway service's part of this replica's report.
    pub fn describe(&self, report: &mut ReplicaReport) {
        let those = |is_so: fn(&Probes) -> bool| {
            self.probes.iter().filter(|(_, probes)| is_so(probes)).map(|(id, _)| *id).collect()
        };
        report.reached = those(|probes| probes.last == Some(ProbeOutcome::Answered));
        report.unreachable = those(|probes| probes.is_unreachable);
    }

    /// A sentence for each replica that this gateway cannot use.
    pub fn problems(&self) -> Vec<String> {
        let describe = |Probes { address, last, .. }: &Probes| match last {
            Some(ProbeOutcome::Mismatch(how)) => {
                format!("the zone replica at {address} refuses this gateway: {how}")
            }
            _ => format!("the zone replica at {address} does not answer"),
        };
        self.probes.values().filter(|probes| probes.is_unreachable).map(describe).collect()
    }

    /// Whether new players are better off at another gateway: this one cannot reach some zone, and
    /// another reaches them all.
    pub fn is_cut_off_alone(&self, now_ms: u64) -> bool {
        let holders = || self.holders.values().map(|holder| holder.replica);
        holders().any(|holder| self.probes.get(&holder).is_some_and(|probes| probes.is_unreachable))
            && self
                .others(now_ms)
                .any(|other| holders().all(|holder| other.reached.contains(&holder)))
    }

    fn others(&self, now_ms: u64) -> impl Iterator<Item = &ReplicaReport> {
        self.members.live(service::GATEWAY, now_ms).filter(|other| other.replica != self.me)
    }
}
