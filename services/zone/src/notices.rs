//! Puts what a zone's simulation has to say in the log and the metrics.

use throng_platform::telemetry;
use throng_world::engine::Notice;
use tracing::Span;

use crate::metrics::ZoneMetrics;

pub(crate) fn log(zone: &str, notice: Notice, metrics: &ZoneMetrics) {
    match notice {
        Notice::Refused { character, refusal, enforced: true } => {
            metrics.refusals.with(&refusal.name).inc();
            telemetry::report(refusal, &format!("character {character}"), &Span::current());
        }
        Notice::Refused { character, refusal, enforced: false } => {
            metrics.refusals.with(&refusal.name).inc();
            tracing::info!(zone, %character, %refusal, "a move was accepted only because speed_check is \"log\"");
        }
        Notice::RuleFailed { rule, refusal } => {
            tracing::warn!(zone, rule, refusal = refusal.to_string(), "a rule failed")
        }
        Notice::SpawnFailed { line, refusal } => {
            tracing::error!(zone, line, %refusal, "a spawn in the world file failed")
        }
        Notice::Unreadable { record, reason } => {
            metrics.unreadable_records.inc();
            tracing::error!(zone, %record, reason, "a record is unreadable, and is left untouched")
        }
        Notice::ParcelFailed { parcel, reason } => {
            tracing::error!(zone, parcel, reason, "a rule failed over a parcel")
        }
        Notice::KeyedFailed { key, reason } => {
            tracing::warn!(shard = zone, key, reason, "a keyed record failed")
        }
        Notice::Dropped { record } => {
            metrics.dropped_records.inc();
            tracing::warn!(zone, %record, "a commit was refused, so the record is loaded afresh");
        }
    }
}
