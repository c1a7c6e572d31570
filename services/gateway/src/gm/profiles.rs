//! The three profilers' reports, merged over the replicas of their service.

use std::{cmp::Reverse, collections::BTreeMap};

use serde_json::{Value, json};
use throng_platform::{
    profiler::{Row, SLOWEST_TICKS},
    replica,
};
use throng_proto::{
    Code,
    v1::{Profile, ProfileOrder, SlowTick, question::Kind},
};

use super::{
    Outcome,
    command::{Action, Profiler, value_name},
};
use crate::Gateway;

/// Rows shown of the clients and of the cells.
const HEAVIEST: usize = 10;

impl Gateway {
    pub(super) async fn profile(
        &self,
        profiler: Profiler,
        action: Action,
        seconds: u32,
    ) -> Outcome {
        let (service, tables): (_, fn(&Merged) -> Value) = match profiler {
            Profiler::Db => (replica::PERSISTENCE, |merged| merged.database()),
            Profiler::Net => (replica::GATEWAY, |merged| merged.network()),
            Profiler::Tick => (replica::ZONE, |merged| merged.ticks()),
        };
        let order = ProfileOrder {
            service: service.to_owned(),
            start_seconds: if action == Action::Start { seconds } else { 0 },
            stop: action == Action::Stop,
        };
        let answers = self.broadcast(Kind::Profile(order)).await?;
        let profiles: Vec<_> = answers.answers.into_iter().filter_map(|one| one.profile).collect();
        let name = value_name(profiler);
        if profiles.is_empty() && action == Action::Start {
            return Err(Code::UNAVAILABLE.because(format!("no {service} replica answered")));
        }
        let longest = |ms: fn(&Profile) -> u64| profiles.iter().map(ms).max().unwrap_or(0);
        let mut report = json!({
            "profiler": name,
            "running": longest(|profile| profile.remaining_ms) > 0,
            "seconds": longest(|profile| profile.elapsed_ms) as f64 / 1000.0,
            "stops_in_seconds": longest(|profile| profile.remaining_ms).div_ceil(1000),
            "replicas": profiles.len(),
            "unanswered": answers.unanswered,
        });
        join(&mut report, tables(&Merged::new(&profiles)));
        Ok(report)
    }
}

struct Merged<'a> {
    rows: BTreeMap<(&'a str, &'a str), Row>,
    slowest: Vec<&'a SlowTick>,
}

impl<'a> Merged<'a> {
    fn new(profiles: &'a [Profile]) -> Self {
        let mut rows = BTreeMap::<_, Row>::new();
        for series in profiles.iter().flat_map(|profile| &profile.series) {
            rows.entry((&*series.table, &*series.name)).or_default().merge(series);
        }
        let mut slowest: Vec<_> = profiles.iter().flat_map(|profile| &profile.slowest).collect();
        slowest.sort_by_key(|tick| Reverse(tick.nanoseconds));
        slowest.truncate(SLOWEST_TICKS);
        Self { rows, slowest }
    }

    fn database(&self) -> Value {
        let statement = |name, row: &Row| {
            timed(json!({ "name": name, "calls": row.count, "rows": row.amount }), row)
        };
        let batch = |name, row: &Row| {
            spread(
                json!({ "name": name, "count": row.count, "records": row.total }),
                row,
                "",
                Value::from,
            )
        };
        let save =
            |cause, row: &Row| json!({ "cause": cause, "records": row.count, "bytes": row.amount });
        json!({
            "saves": self.table("saves", save),
            "statements": self.table("statements", statement),
            "batches": self.table("batches", batch),
            "waits": self.table("waits", counted_times),
        })
    }

    fn network(&self) -> Value {
        let traffic = ["sent", "received"].map(|direction| {
            self.table(direction, |kind, row| {
                json!({ "direction": direction, "kind": kind, "messages": row.count, "bytes": row.amount })
            })
        });
        let mut clients = self.table("sent_to", |account, row| {
            let received = self.rows.get(&("received_from", account));
            json!({
                "account": account,
                "frames": row.count,
                "sent_bytes": row.amount,
                "received_messages": received.map_or(0, |row| row.count),
                "received_bytes": received.map_or(0, |row| row.amount),
            })
        });
        let mut cells =
            self.table("cells", |cell, row| json!({ "cell": cell, "bytes": row.amount }));
        clients.truncate(HEAVIEST);
        cells.truncate(HEAVIEST);
        let backlog = |name, row: &Row| {
            spread(json!({ "name": name, "samples": row.count }), row, "", Value::from)
        };
        json!({
            "sent_bytes": self.sum("sent", |row| row.amount),
            "received_bytes": self.sum("received", |row| row.amount),
            "snapshots": self.sum("snapshots", |row| row.amount),
            "resyncs": self.sum("resyncs", |row| row.amount),
            "skips": self.sum("skips", |row| row.amount),
            "traffic": traffic.concat(),
            "clients": clients,
            "cells": cells,
            "round_trips": self.table("round_trips", |name, row| {
                spread(json!({ "name": name, "count": row.count }), row, "_ms", ms)
            }),
            "backlog": self.table("backlog", backlog),
        })
    }

    fn ticks(&self) -> Value {
        let all = self.sum("phases", |row| row.total).max(1) as f64;
        let phase = |name, row: &Row| {
            let percent = (1000.0 * row.total as f64 / all).round() / 10.0;
            timed(json!({ "name": name, "percent": percent }), row)
        };
        let slowest = self.slowest.iter().map(|SlowTick { zone, tick, nanoseconds, trace_id }| {
            json!({ "zone": zone, "tick": tick, "ms": ms(*nanoseconds), "trace_id": trace_id })
        });
        json!({
            "phases": self.table("phases", phase),
            "off_the_tick": self.table("off_the_tick", counted_times),
            "zones": self.table("zones", counted_times),
            "slowest": slowest.collect::<Value>(),
        })
    }

    /// Weightiest first.
    fn table(&self, table: &str, show: impl Fn(&'a str, &Row) -> Value) -> Vec<Value> {
        let mut rows: Vec<_> = self.rows.iter().filter(|(key, _)| key.0 == table).collect();
        rows.sort_by_key(|(_, row)| Reverse((row.total, row.amount)));
        rows.into_iter().map(|(key, row)| show(key.1, row)).collect()
    }

    fn sum(&self, table: &str, field: fn(&Row) -> u64) -> u64 {
        self.rows.iter().filter(|(key, _)| key.0 == table).map(|(_, row)| field(row)).sum()
    }
}

fn ms(nanoseconds: u64) -> Value {
    ((nanoseconds / 1000) as f64 / 1000.0).into()
}

fn counted_times(name: &str, row: &Row) -> Value {
    timed(json!({ "name": name, "count": row.count }), row)
}

fn timed(mut columns: Value, row: &Row) -> Value {
    columns["total_ms"] = ms(row.total);
    spread(columns, row, "_ms", ms)
}

fn spread(mut columns: Value, row: &Row, unit: &str, show: fn(u64) -> Value) -> Value {
    for (name, quantile) in [("p50", 0.5), ("p99", 0.99), ("max", 1.0)] {
        columns[format!("{name}{unit}")] = show(row.quantile(quantile));
    }
    columns
}

fn join(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}
