//! Which replica should run which zone. Every replica works this out from the same directory and
//! reports, so they need no other way to agree. If they differ, the directory lets one win.
//!
//! A move must leave the two replicas clearly more even than before, so none is ever worth undoing.
//! Copies count towards a replica's load, and are never moved for it. Shards are spread by their number alone.

use std::{cmp::Reverse, collections::BTreeMap};

use throng_proto::{
    v1::{Directory, ZoneLoad},
    zone_name,
};

use crate::{LEASE_TERM_MS, Members, Reach, directory::tenures, renewals::RenewalWatch};

/// Loads are in players. A zone counts as this many by itself, and as one more for each 0.2% of its
/// time that it spends in ticks.
const EMPTY_ZONE_LOAD: u32 = 10;
const PERMILLE_PER_PLAYER: u32 = 2;
/// A smaller difference in load moves nothing between replicas with like numbers of zones.
const MIN_GAP: u32 = 50;
/// A listed replica that has made no report for this long is taken to be of release 0.1.
const REPORT_EXPECTED_WITHIN_MS: u64 = 2000;

struct Candidate<'a> {
    id: u64,
    /// Without copies and shards.
    zones: Vec<&'a str>,
    shards: Vec<&'a str>,
    load: u32,
    reach: Reach,
    /// `None` if it has not said which zones its world has.
    world_zones: Option<&'a [String]>,
}

impl<'a> Candidate<'a> {
    fn can_run(&self, zone: &str) -> bool {
        match self.world_zones {
            Some(families) => families.iter().any(|family| family == zone_name::family(zone)),
            None => !zone_name::is_shard(zone) && !zone_name::is_copy(zone),
        }
    }

    fn add(&mut self, zone: &'a str, load: u32) {
        self.load += load;
        if zone_name::is_shard(zone) {
            self.shards.push(zone);
        } else if !zone_name::is_copy(zone) {
            self.zones.push(zone);
        }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Move {
    pub zone: String,
    /// 0 leaves the choice to the others, as release 0.1 does.
    pub successor: u64,
    /// The replicas differ by two zones or more, which does not pass as a crowd may.
    pub is_urgent: bool,
}

pub(crate) struct Placement<'a> {
    me: u64,
    /// The replicas that take zones: those that renew promptly, and are not stopping or cut off.
    candidates: Vec<Candidate<'a>>,
    loads: BTreeMap<&'a str, &'a ZoneLoad>,
    /// A listed replica makes no reports, so all count zones as it does.
    pub by_count: bool,
    /// It may only be that its first report has not come yet.
    awaits_a_report: bool,
}

impl<'a> Placement<'a> {
    pub(crate) fn new(
        me: u64,
        directory: &'a Directory,
        members: &'a Members,
        renewals: &RenewalWatch,
        now_ms: u64,
    ) -> Self {
        // The newest report of a zone counts, which for a free zone is that of its last holder.
        let mut reports: Vec<_> = members.all(now_ms).collect();
        reports.sort_by_key(|(_, age_ms)| Reverse(*age_ms));
        let loads = reports.iter().flat_map(|(report, _)| &report.zones);
        let unreported = || {
            let peers = directory.replicas.iter().filter(|replica| replica.id != me);
            peers.filter(|replica| members.get(replica.id).is_none())
        };
        let mut placement = Self {
            me,
            candidates: Vec::new(),
            loads: loads.map(|load| (load.zone.as_str(), load)).collect(),
            by_count: unreported().next().is_some(),
            awaits_a_report: unreported()
                .any(|replica| renewals.peer(replica.id).listed_ms < REPORT_EXPECTED_WITHIN_MS),
        };
        for replica in &directory.replicas {
            if replica.draining || renewals.peer(replica.id).unrenewed_ms >= LEASE_TERM_MS / 2 {
                continue;
            }
            let mut candidate = Candidate {
                id: replica.id,
                load: 0,
                zones: Vec::new(),
                shards: Vec::new(),
                reach: members.reach(replica.id, now_ms),
                world_zones: members.get(replica.id).map(|report| &report.world_zones[..]),
            };
            for (lease, _) in tenures(directory)
                .filter(|(_, holder)| holder.is_some_and(|holder| holder.id == replica.id))
            {
                candidate.add(&lease.zone, placement.load_of(&lease.zone));
            }
            placement.candidates.push(candidate);
        }
        placement
    }

    pub(crate) fn load_of(&self, zone: &str) -> u32 {
        if zone_name::is_shard(zone) {
            return 0;
        } else if self.by_count {
            return 1;
        }
        let load = self.loads.get(zone);
        EMPTY_ZONE_LOAD
            + load.map_or(0, |load| load.players + load.busy_permille / PERMILLE_PER_PLAYER)
    }

    /// Gives a free zone to the least loaded replica that can run it, and returns that.
    pub(crate) fn place(&mut self, zone: &'a str) -> Option<u64> {
        self.give(zone, |_| true)
    }

    /// The same among the other replicas that a gateway reaches.
    pub(crate) fn place_within_reach(&mut self, zone: &'a str) -> Option<u64> {
        let me = self.me;
        self.give(zone, |taker| taker.id != me && taker.reach == Reach::Reached)
    }

    pub(crate) fn another_is_reached(&self) -> bool {
        self.candidates.iter().any(|other| other.id != self.me && other.reach == Reach::Reached)
    }

    /// A move of one of this replica's zones that evens the cluster out. `is_pinned` names zones that
    /// a game master has put here.
    pub(crate) fn rebalance(&self, is_pinned: impl Fn(&str) -> bool) -> Option<Move> {
        let me = self.candidates.iter().find(|candidate| candidate.id == self.me)?;
        if self.awaits_a_report {
            return None;
        }
        if self.by_count {
            return self.move_by_count(me, is_pinned);
        }
        // One replica at a time, so that two do not fill the same gap.
        let is_busier = |other: &&Candidate| (other.load, other.id) > (me.load, me.id);
        let mut busier = self.candidates.iter().filter(is_busier);
        if busier.any(|other| self.move_by_load(other, |_| false).is_some_and(|its| its.is_urgent))
        {
            return None;
        }
        self.move_by_load(me, is_pinned)
    }

    /// One of this replica's shards, if it has the most, and two more than another.
    pub(crate) fn rebalance_shards(&self) -> Option<Move> {
        let hosts =
            || self.candidates.iter().filter(|candidate| candidate.can_run(zone_name::SHARDS));
        let giver = hosts()
            .max_by_key(|host| (host.shards.len(), host.id))
            .filter(|giver| giver.id == self.me)?;
        let taker = hosts().min_by_key(|host| (host.shards.len(), host.id))?;
        let shard = giver.shards.last().filter(|_| giver.shards.len() >= taker.shards.len() + 2)?;
        Some(Move { zone: (*shard).to_owned(), successor: taker.id, is_urgent: true })
    }

    fn give(&mut self, zone: &'a str, may_take: impl Fn(&Candidate) -> bool) -> Option<u64> {
        let load = self.load_of(zone);
        let taker = (self.candidates.iter_mut())
            .filter(|taker| taker.can_run(zone) && may_take(taker))
            .min_by_key(|taker| {
                let shards = if zone_name::is_shard(zone) { taker.shards.len() } else { 0 };
                (taker.reach == Reach::Unreachable, shards, taker.load, taker.id)
            })?;
        taker.add(zone, load);
        Some(taker.id)
    }

    fn move_by_count(&self, me: &Candidate, is_pinned: impl Fn(&str) -> bool) -> Option<Move> {
        let busiest = self.candidates.iter().max_by_key(|other| (other.zones.len(), other.id))?;
        let fewest = self.candidates.iter().map(|other| other.zones.len()).min()?;
        if busiest.id != me.id || me.zones.len() < fewest + 2 {
            return None;
        }
        let players = |zone: &str| self.loads.get(zone).map_or(0, |load| load.players);
        let zone = me.zones.iter().min_by_key(|zone| (is_pinned(zone), players(zone)))?;
        Some(Move { zone: (*zone).to_owned(), successor: 0, is_urgent: true })
    }

    fn move_by_load(&self, giver: &Candidate, is_pinned: impl Fn(&str) -> bool) -> Option<Move> {
        // Players are not sent to a replica until it is known that they can get there.
        let any_is_reached = self.candidates.iter().any(|other| other.reach == Reach::Reached);
        let needed = if any_is_reached { Reach::Reached } else { Reach::Unknown };
        let mut takers: Vec<&Candidate> = (self.candidates.iter())
            .filter(|taker| taker.reach == needed && taker.load < giver.load)
            .collect();
        takers.sort_by_key(|taker| (taker.load, taker.id));
        takers.into_iter().find_map(|taker| {
            let gap = giver.load - taker.load;
            let is_urgent = giver.zones.len() >= taker.zones.len() + 2;
            let is_wide = gap >= MIN_GAP && gap > giver.load / 4;
            let evens_out =
                |load: u32| 3 * load <= 2 * gap && (is_urgent || (is_wide && 8 * load >= gap));
            let zone = (giver.zones.iter())
                .filter(|zone| taker.can_run(zone) && !is_pinned(zone))
                .filter(|zone| evens_out(self.load_of(zone)))
                // Near to half the gap, and otherwise small, which disturbs fewer players.
                .min_by_key(|zone| {
                    let load = self.load_of(zone);
                    (2 * load > gap, (2 * load).abs_diff(gap) / MIN_GAP, load)
                })?;
            Some(Move { zone: (*zone).to_owned(), successor: taker.id, is_urgent })
        })
    }
}
