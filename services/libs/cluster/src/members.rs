//! What is known of the cluster's replicas from their own reports, which persistence passes to all.
//! Replicas of release 0.1 make none.

use std::collections::BTreeMap;

use throng_proto::{
    v1::{ReplicaReport, replica_report::State},
    zone_name,
};

use crate::service;

pub const REPORT_EVERY_MS: u64 = 1000;
/// A replica counts as live for this long after a report.
const LIVE_FOR_MS: u64 = 3500;
/// One that has gone silent is remembered for this long, so that an operator sees it.
const REMEMBERED_FOR_MS: u64 = 15 * 60_000;
/// Past it, the one heard from longest ago is forgotten.
const MAX_MEMBERS: usize = 1024;

/// Whether gateways can reach a zone replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A live gateway does.
    Reached,
    Unknown,
    /// Every live gateway has failed to, and there is one.
    Unreachable,
}

struct Member {
    report: ReplicaReport,
    heard_ms: u64,
}

impl Member {
    fn age_ms(&self, now_ms: u64) -> u64 {
        self.report.age_ms.saturating_add(now_ms.saturating_sub(self.heard_ms))
    }
}

#[derive(Default)]
pub struct Members(BTreeMap<u64, Member>);

impl Members {
    /// Returns whether the report is news. A report comes by several paths, in any order.
    pub fn hear(&mut self, report: &ReplicaReport, now_ms: u64) -> bool {
        let order = |report: &ReplicaReport| (report.sequence, report.state() != State::Running);
        let is_old = self.get(report.replica).is_some_and(|known| order(known) >= order(report));
        if is_old || report.age_ms >= REMEMBERED_FOR_MS {
            return false;
        }
        self.0.insert(report.replica, Member { report: report.clone(), heard_ms: now_ms });
        self.0.retain(|_, member| member.age_ms(now_ms) < REMEMBERED_FOR_MS);
        if self.0.len() > MAX_MEMBERS
            && let Some((&oldest, _)) = self.0.iter().max_by_key(|entry| entry.1.age_ms(now_ms))
        {
            self.0.remove(&oldest);
        }
        true
    }

    /// A replica's last report, however old.
    pub fn get(&self, replica: u64) -> Option<&ReplicaReport> {
        self.0.get(&replica).map(|member| &member.report)
    }

    /// Every replica's last report, with its age in milliseconds.
    pub fn all(&self, now_ms: u64) -> impl Iterator<Item = (&ReplicaReport, u64)> {
        self.0.values().map(move |member| (&member.report, member.age_ms(now_ms)))
    }

    /// The same as they are to be passed on.
    pub fn to_reports(&self, now_ms: u64) -> Vec<ReplicaReport> {
        self.all(now_ms)
            .map(|(report, age_ms)| ReplicaReport { age_ms, ..report.clone() })
            .collect()
    }

    pub fn live(&self, service: &str, now_ms: u64) -> impl Iterator<Item = &ReplicaReport> {
        self.all(now_ms)
            .filter(move |(report, age_ms)| {
                report.service == service
                    && report.state() == State::Running
                    && *age_ms < LIVE_FOR_MS
            })
            .map(|(report, _)| report)
    }

    /// Whether a gateway or zone replica of release 0.1 runs. Until a persistence replica has said, one may.
    pub fn has_old_replica(&self, now_ms: u64) -> bool {
        self.all(now_ms).all(|(report, _)| report.service != service::PERSISTENCE)
            || self.live(service::PERSISTENCE, now_ms).any(|report| report.has_old_listener)
    }

    /// By zone, and for a copy by its instance key too: how many more players it takes. While two replicas report one zone, the lower counts.
    pub fn free_places(&self, now_ms: u64) -> BTreeMap<String, u32> {
        let mut free_places = BTreeMap::new();
        for load in self.live(service::ZONE, now_ms).flat_map(|report| &report.zones) {
            if let Some(places) = load.free_places {
                let least = free_places.entry(load.zone.clone()).or_insert(places);
                *least = places.min(*least);
                if !load.instance_key.is_empty() {
                    let template = zone_name::template(&load.zone);
                    free_places
                        .insert(zone_name::of_instance_key(template, &load.instance_key), places);
                }
            }
        }
        free_places
    }

    pub fn reach(&self, replica: u64, now_ms: u64) -> Reach {
        let gateways = || self.live(service::GATEWAY, now_ms);
        if gateways().any(|gateway| gateway.reached.contains(&replica)) {
            Reach::Reached
        } else if gateways().next().is_some()
            && gateways().all(|gateway| gateway.unreachable.contains(&replica))
        {
            Reach::Unreachable
        } else {
            Reach::Unknown
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replica_is_remembered_for_15_minutes_and_1_024_at_most() {
        let mut members = Members::default();
        let report = |replica| ReplicaReport { replica, ..Default::default() };
        (0..=1024).for_each(|replica| assert!(members.hear(&report(replica), replica)));
        assert!(members.get(0).is_none() && members.get(1).is_some());
        members.hear(&report(5000), 15 * 60_000 + 1023);
        assert_eq!(
            members.all(0).map(|(report, _)| report.replica).collect::<Vec<_>>(),
            [1024, 5000]
        );
    }

    #[test]
    fn a_late_copy_of_a_report_undoes_neither_a_newer_one_nor_a_disconnection() {
        let mut members = Members::default();
        let mut hear = |sequence, state: State| {
            members.hear(&ReplicaReport { sequence, state: state.into(), ..Default::default() }, 0)
        };
        assert!(hear(2, State::Running) && !hear(1, State::Disconnected));
        assert!(hear(2, State::Disconnected) && !hear(2, State::Running));
        assert!(hear(3, State::Running));
    }
}
