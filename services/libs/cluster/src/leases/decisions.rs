//! What a replica does about a fresh copy of the directory.

use std::{cmp::Reverse, collections::BTreeSet};

use throng_proto::{
    v1::{Directory, Lease, TakeRequest},
    zone_name,
};

use super::{Leases, ZoneCommand};
use crate::{
    DirectoryCall, LEASE_TERM_MS, Reach,
    directory::tenures,
    placement::{Move, Placement},
};

/// A free zone that its chosen replica has not taken in this time goes to any.
const TAKE_ANY_AFTER_MS: u64 = 300;
/// Gateways' reports must agree for this long. After a restart of persistence they return one by one.
const UNREACHABLE_AFTER_MS: u64 = 1400;
/// A replica that was cut off takes zones again if no gateway says anything of it for this long.
const FORGET_CUT_OFF_AFTER_MS: u64 = 60_000;
/// A zone is moved for load alone if that has been worthwhile for this long, and it has run here for
/// this long.
const IMBALANCE_FOR_MS: u64 = 15_000;
const SETTLED_AFTER_MS: u64 = 60_000;

#[derive(Default)]
pub(super) struct Reachability {
    pub input_ms: Option<u64>,
    /// What gateways say of this replica, and since when.
    reach: Option<(Reach, u64)>,
    pub is_unreachable: bool,
    /// It gives its zones away and takes none. The directory lists it as draining.
    pub is_cut_off: bool,
}

impl Reachability {
    fn update(&mut self, reported: Reach, has_successor: bool, now_ms: u64) {
        let has_input = self.input_ms.is_some_and(|at_ms| now_ms < at_ms + UNREACHABLE_AFTER_MS);
        let reach = if has_input { Reach::Reached } else { reported };
        self.reach.take_if(|(before, _)| *before != reach);
        let lasted_ms = now_ms - self.reach.get_or_insert((reach, now_ms)).1;
        self.is_unreachable = reach == Reach::Unreachable && lasted_ms >= UNREACHABLE_AFTER_MS;
        self.is_cut_off = match reach {
            Reach::Reached => false,
            Reach::Unknown => self.is_cut_off && lasted_ms < FORGET_CUT_OFF_AFTER_MS,
            Reach::Unreachable => self.is_cut_off || (self.is_unreachable && has_successor),
        };
    }
}

impl Leases {
    pub(super) fn decide(&mut self, directory: &Directory, now_ms: u64) {
        self.has_peers = directory.replicas.len() > 1;
        self.restart_at_ms.retain(|_, at_ms| now_ms < *at_ms);
        self.pinned_until_ms.retain(|_, until_ms| now_ms < *until_ms);
        for peer in &directory.replicas {
            if peer.id != self.me.id && self.renewals.peer(peer.id).unrenewed_ms >= LEASE_TERM_MS {
                self.changes.push_back(DirectoryCall::Expire(peer.clone()));
            }
        }

        let members = std::mem::take(&mut self.members);
        let mut placement = Placement::new(self.me.id, directory, &members, &self.renewals, now_ms);
        let reach = members.reach(self.me.id, now_ms);
        self.reachability.update(reach, placement.another_is_reached(), now_ms);
        self.follow(directory);
        self.take_free_zones(directory, &mut placement);
        if self.reachability.is_unreachable && self.reachability.is_cut_off {
            self.evacuate(directory, &mut placement);
        } else if self.changes.is_empty() && !self.has_free_zones {
            self.rebalance(&placement, now_ms);
        }
        self.members = members;
    }

    /// Makes the zones that run here those that the directory says.
    fn follow(&mut self, directory: &Directory) {
        let listed: BTreeSet<&str> =
            tenures(directory).map(|(lease, _)| lease.zone.as_str()).collect();
        let is_retired = |zone: &str| zone_name::is_copy(zone) && !listed.contains(zone);
        self.highest_epochs.retain(|zone, _| !is_retired(zone));
        let retired = self.running.keys().filter(|zone| is_retired(zone));
        self.commands.extend(retired.cloned().map(ZoneCommand::Abandon));
        for (lease, holder) in tenures(directory) {
            self.note_epoch(lease);
            let is_mine = holder.is_some_and(|holder| holder.id == self.me.id);
            match self.running.get(&lease.zone) {
                // A lower epoch counts too: the database has lost this lease in a failover.
                Some(running) if !is_mine || running.lease.epoch != lease.epoch => {
                    self.commands.push(ZoneCommand::Abandon(lease.zone.clone()));
                }
                Some(_) => {}
                None if !is_mine => {}
                // It was handed over, it panicked, or the answer to a take was lost.
                None if self.takes_zones() && self.can_run(&lease.zone) => {
                    if !self.restart_at_ms.contains_key(&lease.zone) {
                        self.take(lease);
                    }
                }
                None => self.return_lease(lease.clone(), 0),
            }
        }
    }

    fn take_free_zones<'a>(&mut self, directory: &'a Directory, placement: &mut Placement<'a>) {
        let mut free: Vec<&Lease> = tenures(directory)
            .filter(|(lease, holder)| holder.is_none() && self.can_run(&lease.zone))
            .filter(|(lease, _)| !(self.is_upgrading && zone_name::is_shard(&lease.zone)))
            .map(|(lease, _)| lease)
            .collect();
        self.has_free_zones = !free.is_empty() && self.takes_zones();
        // The heaviest first: they spread best that way, and most players wait for them.
        free.sort_by_key(|lease| Reverse(placement.load_of(&lease.zone)));
        let patience_ms = if placement.by_count { LEASE_TERM_MS } else { TAKE_ANY_AFTER_MS };
        for lease in free {
            let is_my_turn = placement.place(&lease.zone) == Some(self.me.id);
            let is_overdue = self.renewals.free_ms(&lease.zone) >= patience_ms;
            if (is_my_turn || is_overdue)
                && self.takes_zones()
                && !self.running.contains_key(&lease.zone)
            {
                self.take(lease);
            }
        }
    }

    fn evacuate<'a>(&mut self, directory: &'a Directory, placement: &mut Placement<'a>) {
        for (lease, _) in tenures(directory) {
            if self.running.get(&lease.zone).is_some_and(|zone| zone.successor.is_none())
                && let Some(successor) = placement.place_within_reach(&lease.zone)
            {
                self.close(&lease.zone, successor, "no gateway reaches its replica");
            }
        }
    }

    fn rebalance(&mut self, placement: &Placement, now_ms: u64) {
        let mut closing = self.running.iter().filter(|(_, zone)| zone.successor.is_some());
        let is_closing = closing.clone().any(|(name, _)| !zone_name::is_shard(name));
        if closing.next().is_none()
            && let Some(Move { zone, successor, .. }) = placement.rebalance_shards()
        {
            self.close(&zone, successor, "another replica has fewer shards");
        }
        let wanted = placement.rebalance(|zone| self.pinned_until_ms.contains_key(zone));
        let Some(Move { zone, successor, is_urgent }) = wanted.filter(|_| !is_closing) else {
            self.imbalance_since_ms = None;
            return;
        };
        let since_ms = *self.imbalance_since_ms.get_or_insert(now_ms);
        let has_settled = (self.running.get(&zone))
            .is_some_and(|running| now_ms >= running.started_ms + SETTLED_AFTER_MS);
        if is_urgent || (has_settled && now_ms >= since_ms + IMBALANCE_FOR_MS) {
            self.close(&zone, successor, "another replica has less to do");
        }
    }

    fn take(&mut self, seen: &Lease) {
        self.changes.push_back(DirectoryCall::Take(TakeRequest {
            seen: Some(seen.clone()),
            replica: self.me.id,
            highest_epoch: self.highest_epochs.get(&seen.zone).copied().unwrap_or(0),
        }));
    }
}
