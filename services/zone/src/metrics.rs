//! The zone service's metrics.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use throng_platform::metrics::{Counter, Gauge, Histogram, Labelled, Metrics};
use throng_proto::zone_name;
use throng_world::{Game, engine::Simulation};

#[derive(Clone)]
pub(crate) struct ZoneMetrics {
    pub tick_seconds: Labelled<Histogram>,
    pub skipped_ticks: Counter,
    pub players: Labelled<Gauge>,
    pub entities: Labelled<Gauge>,
    pub awake_npcs: Labelled<Gauge>,
    pub queued_logins: Labelled<Gauge>,
    pub searches: Labelled<Counter>,
    pub unsent_saves: Labelled<Gauge>,
    pub link_bytes: Counter,
    pub refusals: Labelled<Counter>,
    pub dropped_records: Counter,
    pub unreadable_records: Counter,
    pub panics: Counter,
    pub handovers: Counter,
    pub expired_replicas: Counter,
    pub zones: Gauge,
    pub copies: Labelled<Gauge>,
    pub shards: Gauge,
    pub keyed_records: Gauge,
    /// By label: how many zones have its series.
    users: Arc<Mutex<HashMap<String, usize>>>,
}

impl ZoneMetrics {
    pub(crate) fn new(metrics: &Metrics) -> Self {
        Self {
            tick_seconds: metrics.seconds_by("tick_seconds", "zone", "Time of a whole tick"),
            skipped_ticks: metrics
                .plain("skipped_ticks", "Ticks given up because a zone was too far behind"),
            players: metrics.gauges("zone_players", "zone", "Players in the zone"),
            entities: metrics.gauges(
                "zone_entities",
                "zone",
                "Entities in the zone, players included",
            ),
            awake_npcs: metrics.gauges(
                "zone_awake_npcs",
                "zone",
                "NPCs in the zone that are not asleep",
            ),
            queued_logins: metrics.gauges(
                "zone_queued_logins",
                "zone",
                "Logins that wait for a place in the zone",
            ),
            searches: metrics.counters(
                "path_searches",
                "outcome",
                "Path searches: found, no_path, or refused because too many waited",
            ),
            unsent_saves: metrics.gauges(
                "unsent_saves",
                "zone",
                "Queued saves that wait in the zone because sending fails",
            ),
            link_bytes: metrics.plain("link_sent_bytes", "Bytes of tick batches sent to gateways"),
            refusals: metrics.counters("zone_refusals", "name", "Moves and actions refused"),
            dropped_records: metrics
                .plain("dropped_records", "Records reloaded after a refused commit"),
            unreadable_records: metrics.plain(
                "unreadable_records",
                "Records left out because the game could not load them",
            ),
            handovers: metrics
                .plain("zone_handovers", "Zones closed here so that another replica runs them"),
            expired_replicas: metrics.plain(
                "expired_replicas",
                "Replicas that this one removed because they had stopped renewing",
            ),
            panics: metrics.plain("zone_panics", "Zones restarted after a panic"),
            zones: metrics.plain("zones", "Zones that this replica runs, copies included"),
            copies: metrics.gauges(
                "zone_copies",
                "zone",
                "Copies of the instanced zone that this replica runs",
            ),
            shards: metrics.plain("shards", "Shards of keyed records that this replica runs"),
            keyed_records: metrics
                .plain("loaded_keys", "Keys that this replica's shards have in memory"),
            users: Arc::default(),
        }
    }
}

/// One part of a gauge that several add up to. It counts until it is dropped.
pub(crate) struct Share {
    gauge: Gauge,
    value: i64,
}

impl Share {
    pub(crate) fn of(gauge: Gauge) -> Self {
        Self { gauge, value: 0 }
    }

    pub(crate) fn set(&mut self, value: usize) {
        self.gauge.inc_by(value as i64 - std::mem::replace(&mut self.value, value as i64));
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// One zone's part in the series that are labelled with its name, or a copy's in those of its template.
/// They are removed with the last that has a part in them.
pub(crate) struct ZoneSeries {
    label: String,
    metrics: ZoneMetrics,
    tick_seconds: Histogram,
    players: Share,
    entities: Share,
    awake_npcs: Share,
    queued_logins: Share,
    _copies: Option<Share>,
}

impl ZoneSeries {
    pub(crate) fn new(zone: &str, metrics: &ZoneMetrics) -> Self {
        let label = zone_name::template(zone);
        *metrics.users.lock().entry(label.to_owned()).or_default() += 1;
        let mut copies = zone_name::is_copy(zone).then(|| Share::of(metrics.copies.with(label)));
        copies.iter_mut().for_each(|copies| copies.set(1));
        Self {
            label: label.to_owned(),
            metrics: metrics.clone(),
            tick_seconds: metrics.tick_seconds.with(label),
            players: Share::of(metrics.players.with(label)),
            entities: Share::of(metrics.entities.with(label)),
            awake_npcs: Share::of(metrics.awake_npcs.with(label)),
            queued_logins: Share::of(metrics.queued_logins.with(label)),
            _copies: copies,
        }
    }

    pub(crate) fn unsent_saves(&self) -> Share {
        Share::of(self.metrics.unsent_saves.with(&self.label))
    }

    pub(crate) fn record_tick(&mut self, took: Duration, simulation: &Simulation<impl Game>) {
        self.tick_seconds.observe(took.as_secs_f64());
        self.players.set(simulation.player_count());
        self.entities.set(simulation.space().entity_count());
        self.awake_npcs.set(simulation.awake_npc_count());
        self.queued_logins.set(simulation.queued_login_count());
    }
}

impl Drop for ZoneSeries {
    fn drop(&mut self) {
        let Self { label, metrics, .. } = self;
        let mut users = metrics.users.lock();
        users.entry(label.clone()).and_modify(|count| *count -= 1);
        if users.get(label) == Some(&0) {
            users.remove(label);
            metrics.tick_seconds.remove(label);
            for gauges in [
                &metrics.unsent_saves,
                &metrics.players,
                &metrics.entities,
                &metrics.awake_npcs,
                &metrics.queued_logins,
                &metrics.copies,
            ] {
                gauges.remove(label);
            }
        }
    }
}
