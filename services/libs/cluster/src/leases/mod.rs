//! One zone replica's leases: when it renews them, which zones it takes, and which it gives up.
//!
//! A renewal and one change to the directory may be under way at once, so that a change which waits
//! for a lock cannot cost the replica its other zones. Nothing is decided from a copy of the
//! directory that was read while a change of this replica's own was pending.

mod decisions;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use throng_proto::{
    v1::{DirectoryRequest, Heartbeat, Lease, Replica, ReplicaReport, ReturnRequest, ZoneLoad},
    zone_name,
};

use crate::{
    DirectoryCall, DirectoryReply, Members,
    directory::{RETRY_AFTER_MS, ReadSchedule},
    renewals::RenewalWatch,
};

const RENEW_EVERY_MS: u64 = 500;
/// While a zone is free, or changes are not pushed.
const POLL_EVERY_MS: u64 = 200;
/// A rule that always panics restarts its zone no more often than this.
const PAUSE_AFTER_PANIC_MS: u64 = 1000;
/// A zone stays where a game master has put it for this long.
const PINNED_FOR_MS: u64 = 10 * 60_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// Every record is saved and released.
    Closed,
    LeaseLost,
    Panicked,
}

/// What the replica is to do with a zone. Each that starts is answered with [`Leases::zone_ended`].
#[derive(Debug, PartialEq)]
pub enum ZoneCommand {
    Start(Lease),
    /// Save and release everything, and then end.
    Close {
        zone: String,
        reason: &'static str,
    },
    /// End without saving, since the lease is over.
    Abandon(String),
}

struct Running {
    lease: Lease,
    started_ms: u64,
    /// Set once it is closing: the replica that is to run it next, or 0 for any.
    successor: Option<u64>,
    /// A gateway has said so, and the next renewal is to settle it.
    is_superseded: bool,
}

#[derive(PartialEq)]
enum Stage {
    Serving,
    Draining,
    /// It has asked to be removed from the directory.
    Leaving,
    Left,
}

pub struct Leases {
    me: Replica,
    stage: Stage,
    /// The families of what it can run.
    world_zones: BTreeSet<String>,
    is_upgrading: bool,
    running: BTreeMap<String, Running>,
    commands: Vec<ZoneCommand>,
    members: Members,
    renewals: RenewalWatch,
    reads: ReadSchedule,
    has_pushes: bool,
    has_peers: bool,
    has_free_zones: bool,
    /// The first is under way if `is_changing`.
    changes: VecDeque<DirectoryCall>,
    is_changing: bool,
    next_change_ms: u64,
    read_overlaps_a_change: bool,
    highest_epochs: BTreeMap<String, u64>,
    restart_at_ms: BTreeMap<String, u64>,
    pinned_until_ms: BTreeMap<String, u64>,
    /// Since when moving a zone away would even out the load.
    imbalance_since_ms: Option<u64>,
    reachability: decisions::Reachability,
}

impl Leases {
    pub fn new(id: u64, address: String, world_zones: BTreeSet<String>) -> Self {
        Self {
            me: Replica { id, address, ..Replica::default() },
            stage: Stage::Serving,
            world_zones,
            is_upgrading: false,
            running: BTreeMap::new(),
            commands: Vec::new(),
            members: Members::default(),
            renewals: RenewalWatch::default(),
            reads: ReadSchedule::default(),
            has_pushes: false,
            has_peers: false,
            has_free_zones: false,
            changes: VecDeque::new(),
            is_changing: false,
            next_change_ms: 0,
            read_overlaps_a_change: false,
            highest_epochs: BTreeMap::new(),
            restart_at_ms: BTreeMap::new(),
            pinned_until_ms: BTreeMap::new(),
            imbalance_since_ms: None,
            reachability: decisions::Reachability::default(),
        }
    }

    /// The next call to make, to be answered with [`Leases::answered`]. Ask until there is none.
    pub fn poll_call(&mut self, now_ms: u64) -> Option<DirectoryCall> {
        let is_drained = self.stage == Stage::Draining && self.running.is_empty();
        if is_drained && !self.is_changing && !self.reads.is_under_way() {
            self.stage = Stage::Leaving;
            return Some(DirectoryCall::Expire(self.me.clone()));
        }
        if is_drained || matches!(self.stage, Stage::Leaving | Stage::Left) {
            return None;
        }
        if !self.is_changing && now_ms >= self.next_change_ms && !self.changes.is_empty() {
            self.is_changing = true;
            self.read_overlaps_a_change = true;
            return self.changes.front().cloned();
        }
        let must_poll = self.has_free_zones || (self.has_peers && !self.has_pushes);
        if !self.reads.begin(now_ms, if must_poll { POLL_EVERY_MS } else { RENEW_EVERY_MS }) {
            return None;
        }
        self.read_overlaps_a_change = !self.changes.is_empty();
        let renew = Some(Replica { draining: !self.takes_zones(), ..self.me.clone() });
        Some(DirectoryCall::Read(DirectoryRequest { renew, require_writable: false }))
    }

    /// `reply` is `None` if the call failed, though it may have been carried out.
    pub fn answered(&mut self, call: &DirectoryCall, reply: Option<DirectoryReply>, now_ms: u64) {
        if self.stage == Stage::Leaving {
            self.stage = Stage::Left;
        } else if let DirectoryCall::Read(_) = call {
            let directory = match &reply {
                Some(DirectoryReply::Directory(directory)) => Some(directory),
                _ => None,
            };
            self.reads.end(directory, now_ms);
            self.renewals.observe(directory, now_ms);
            for (zone, running) in &mut self.running {
                if std::mem::take(&mut running.is_superseded) && directory.is_none() {
                    self.commands.push(ZoneCommand::Abandon(zone.clone()));
                }
            }
            if let Some(directory) = directory
                && !self.read_overlaps_a_change
                && self.changes.is_empty()
            {
                self.decide(directory, now_ms);
            }
        } else {
            self.change_answered(reply, now_ms);
        }
    }

    pub fn take_commands(&mut self) -> Vec<ZoneCommand> {
        std::mem::take(&mut self.commands)
    }

    pub fn zone_ended(&mut self, zone: &str, ending: Ending, now_ms: u64) {
        let Some(Running { lease, successor, .. }) = self.running.remove(zone) else { return };
        match ending {
            // A copy that has closed by itself has retired, and its lease is gone.
            Ending::Closed if successor.is_none() => self.reads.mark_outdated(),
            Ending::Closed => self.return_lease(lease, successor.unwrap_or(0)),
            Ending::Panicked => {
                self.restart_at_ms.insert(lease.zone, now_ms + PAUSE_AFTER_PANIC_MS);
            }
            Ending::LeaseLost => self.reads.mark_outdated(),
        }
    }

    /// Whether changes to the directory are pushed to this replica now.
    pub fn set_pushes(&mut self, has_pushes: bool) {
        self.has_pushes = has_pushes;
    }

    /// While a replica of release 0.1 runs, no shard is taken. That release would count it as a zone.
    pub fn set_upgrading(&mut self, is_upgrading: bool) {
        self.is_upgrading = is_upgrading;
    }

    pub fn heartbeat(&mut self, heartbeat: &Heartbeat) {
        if heartbeat.ready {
            self.reads.pushed(heartbeat.directory);
        }
    }

    /// Takes any replica's report, this one's own too.
    pub fn hear(&mut self, report: &ReplicaReport, now_ms: u64) {
        self.members.hear(report, now_ms);
    }

    /// Players' input has arrived, so some gateway reaches this replica, whatever the reports say.
    pub fn players_heard(&mut self, now_ms: u64) {
        self.reachability.input_ms = Some(now_ms);
    }

    /// A game master's order, which every replica is given.
    pub fn hand_over(&mut self, zone: &str, successor: u64, now_ms: u64) {
        if successor != self.me.id {
            self.close(zone, successor, "a game master moves it");
        } else if self.can_run(zone) {
            self.pinned_until_ms.insert(zone.to_owned(), now_ms + PINNED_FOR_MS);
        }
    }

    /// A gateway has seen this lease in the directory, and left. That counts only if this replica
    /// then fails to look for itself.
    pub fn superseded(&mut self, by: &Lease) {
        if let Some(running) = self.running.get_mut(&by.zone) {
            running.is_superseded |= by.replica != self.me.id;
        }
    }

    /// Closes every zone, and then leaves the directory.
    pub fn drain(&mut self) {
        self.stage = Stage::Draining;
        self.reads.mark_outdated();
        for zone in self.running.keys().cloned().collect::<Vec<_>>() {
            self.close(&zone, 0, "its replica is stopping");
        }
    }

    pub fn has_left(&self) -> bool {
        self.stage == Stage::Left
    }

    /// Whether the last renewal failed, as a commit would now.
    pub fn is_failing(&self) -> bool {
        self.reads.is_failing()
    }

    /// Whether every live gateway has failed to reach this replica for a while.
    pub fn is_unreachable(&self) -> bool {
        self.reachability.is_unreachable
    }

    pub fn members(&self) -> &Members {
        &self.members
    }

    /// Fills in the zone service's part of this replica's report.
    pub fn describe(&self, report: &mut ReplicaReport, load_of: impl Fn(&str) -> ZoneLoad) {
        report.zones = self.running.keys().map(|zone| load_of(zone)).collect();
        report.world_zones = self.world_zones.iter().cloned().collect();
    }

    fn can_run(&self, zone: &str) -> bool {
        self.world_zones.contains(zone_name::family(zone))
    }

    fn takes_zones(&self) -> bool {
        self.stage == Stage::Serving && !self.reachability.is_cut_off
    }

    fn change_answered(&mut self, reply: Option<DirectoryReply>, now_ms: u64) {
        self.is_changing = false;
        match reply {
            // The rest is decided afresh, but a closed zone's successor is known only here.
            None => {
                self.changes.retain(|change| matches!(change, DirectoryCall::Return(_)));
                self.next_change_ms = now_ms + RETRY_AFTER_MS;
                return;
            }
            Some(DirectoryReply::Taken(Some(lease))) => self.start(lease, now_ms),
            Some(_) => {}
        }
        self.changes.pop_front();
        if self.changes.is_empty() {
            self.reads.mark_outdated();
        }
    }

    fn start(&mut self, lease: Lease, now_ms: u64) {
        self.note_epoch(&lease);
        if self.stage != Stage::Serving {
            return self.return_lease(lease, 0);
        }
        self.commands.push(ZoneCommand::Start(lease.clone()));
        self.running.insert(
            lease.zone.clone(),
            Running { lease, started_ms: now_ms, successor: None, is_superseded: false },
        );
    }

    fn close(&mut self, zone: &str, successor: u64, reason: &'static str) {
        if let Some(running) = self.running.get_mut(zone)
            && running.successor.replace(successor).is_none()
        {
            self.commands.push(ZoneCommand::Close { zone: zone.to_owned(), reason });
        }
    }

    fn return_lease(&mut self, lease: Lease, successor: u64) {
        self.changes
            .push_back(DirectoryCall::Return(ReturnRequest { lease: Some(lease), successor }));
    }

    fn note_epoch(&mut self, lease: &Lease) {
        let highest = self.highest_epochs.entry(lease.zone.clone()).or_default();
        *highest = lease.epoch.max(*highest);
    }
}
