//! What a replica of any service says of itself, in its reports and in its answers to broadcasts.

pub use throng_cluster::service::{GATEWAY, PERSISTENCE, ZONE};
use throng_proto::v1::{Answer, Question, ReplicaReport, question::Kind};

use crate::{health::Health, process::uptime_ms, profiler::Profiler};

#[derive(Clone)]
pub struct ReplicaInfo {
    pub id: u64,
    pub profiler: Profiler,
    service: &'static str,
    host: String,
    health: Health,
}

impl ReplicaInfo {
    pub fn new(service: &'static str, profiler: Profiler, health: &Health) -> Self {
        Self {
            id: rand::random_range(throng_proto::RECORD_IDS),
            profiler,
            service,
            host: sysinfo::System::host_name().unwrap_or_default(),
            health: health.clone(),
        }
    }

    /// The part of its report that never changes.
    pub fn report(&self, address: String) -> ReplicaReport {
        ReplicaReport {
            replica: self.id,
            service: self.service.to_owned(),
            host: self.host.clone(),
            address,
            ..ReplicaReport::default()
        }
    }

    /// The uptime up to which this replica may carry a question's order out. The asker has given up
    /// by then, or has not heard from this replica at all.
    pub fn deadline_ms(&self, question: &Question) -> u64 {
        match question.deadlines.get(&self.id) {
            Some(deadline_ms) => *deadline_ms,
            None if question.deadlines.is_empty() => u64::MAX,
            None => 0,
        }
    }

    pub fn answer(&self, question: &Question, figures: &[(&str, f64)]) -> Answer {
        let profile = match &question.kind {
            Some(Kind::Profile(order)) if order.service == self.service => {
                self.profiler.apply(order)
            }
            _ => None,
        };
        let profiling = ("profiler_seconds_left", self.profiler.time_left().as_secs_f64().ceil());
        let figures = figures.iter().chain([&profiling]);
        Answer {
            number: question.number,
            replica: self.id,
            service: self.service.to_owned(),
            host: self.host.clone(),
            uptime_seconds: uptime_ms() / 1000,
            uptime_ms: uptime_ms(),
            problems: self.health.problems(),
            ready: self.health.unready().is_empty(),
            figures: figures.map(|(name, value)| ((*name).to_owned(), *value)).collect(),
            profile,
            ..Answer::default()
        }
    }
}
