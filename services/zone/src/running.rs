//! One zone or shard under one lease: its thread, its actors, and their end.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use actix::{Actor, Addr, ArbiterHandle, AsyncContext};
use futures_util::{FutureExt, future::LocalBoxFuture};
use parking_lot::Mutex;
use throng_cluster::Ending;
use throng_platform::{health::Health, profiler::Profiler};
use throng_proto::{
    v1::{Lease, ZoneNews},
    zone_name,
};
use throng_world::{
    Game,
    engine::{Contact, FreePlaces, Settings, Shard, Simulation},
};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;

use crate::{
    Config,
    actor::{Load, ZoneActor},
    caller::{Caller, HangUp},
    inbox::{self, Answers, Event, Events, Inbox, Prompt},
    metrics::{Share, ZoneMetrics, ZoneSeries},
    pathfinder::Pathfinder,
    requests::RequestRunner,
    saver::{Finish, Saver},
    schedule::Schedule,
    shard_actor::ShardActor,
    sink::Sink,
    threads::{Seat, ThreadPool},
    timer::TickTimer,
    watchers::Watchers,
};

/// A zone that always runs counts as this many copies when a thread is chosen.
const FIXED_ZONE_WEIGHT: u32 = 50;
/// Copies tick at this many moments within a tick, so that one waking of a thread serves several.
const COPY_PHASES: u32 = 5;
/// Past it, news of parcels waits for the tick.
const WAITING_PROMPTS: usize = 256;

/// What all of a replica's zones are started with.
pub(crate) struct Launcher<G> {
    pub game: G,
    pub config: Config,
    pub health: Health,
    pub metrics: ZoneMetrics,
    pub profiler: Profiler,
    pub sink: Sink,
    pub contact: watch::Receiver<Contact>,
    pub free_places: watch::Sender<FreePlaces>,
    pub zone_threads: ThreadPool,
    /// Apart from the zones', since a large record's rules can take longer than a tick.
    pub shard_threads: ThreadPool,
    /// The thread of the savers and callers.
    pub io: ArbiterHandle,
    /// The thread of the pathfinders.
    pub search: ArbiterHandle,
    /// What the zones' ticks are spaced from.
    pub origin: Instant,
}

pub(crate) struct ZoneHandle {
    pub inbox: Inbox,
    pub load: Arc<Mutex<Load>>,
    /// Makes the zone save and release everything, and then end.
    pub close: CancellationToken,
    /// A shard has none.
    prompts: Option<mpsc::Sender<Prompt>>,
}

impl ZoneHandle {
    /// News that finds no room is dropped.
    pub(crate) fn push(&self, news: ZoneNews) {
        let prompts = self.prompts.as_ref().filter(|_| news.must_fetch);
        match prompts.and_then(|prompts| prompts.try_reserve().ok()) {
            Some(room) => room.send(Prompt::ParcelNews(Box::new(news))),
            None => drop(self.inbox.try_send(Event::Pushed(Box::new(news)))),
        }
    }
}

/// What a zone's or a shard's actor is made with.
struct Parts {
    lease: Lease,
    events: Events,
    caller: Addr<Caller>,
    ended: oneshot::Sender<Ending>,
}

impl<G: Game> Launcher<G> {
    /// The future ends when the zone or shard has, and a zone's saver has made its last try.
    pub(crate) fn launch(&self, lease: Lease) -> (ZoneHandle, LocalBoxFuture<'static, Ending>) {
        let (inbox, events) = inbox::open();
        let is_shard = zone_name::is_shard(&lease.zone);
        let (prompts, waiting_prompts) = mpsc::channel(WAITING_PROMPTS);
        let prompts = (!is_shard).then_some(prompts);
        let caller = Caller {
            lease: lease.clone(),
            persistence: self.config.persistence.clone(),
            answers: Answers { inbox: inbox.clone(), prompts: prompts.clone() },
        };
        let caller = Caller::start_in_arbiter(&self.io, |_| caller);
        let (ended, mut ending) = oneshot::channel();
        let handle = ZoneHandle {
            inbox: inbox.clone(),
            load: Arc::default(),
            close: CancellationToken::new(),
            prompts,
        };
        let parts = Parts { lease, events, caller: caller.clone(), ended };
        let (seat, saver) = if is_shard {
            (self.start_shard(parts), None)
        } else {
            let (seat, saver) = self.start_zone(parts, waiting_prompts, &handle);
            (seat, Some(saver))
        };
        let close = handle.close.clone();
        let end = async move {
            let ending = match close.run_until_cancelled(&mut ending).await {
                Some(ending) => ending,
                None => {
                    inbox.send(Event::Close).await.ok();
                    ending.await
                }
            };
            if let Some(saver) = saver {
                saver.send(Finish).await.ok();
            }
            caller.do_send(HangUp);
            drop(seat);
            ending.unwrap_or(Ending::Panicked)
        };
        (handle, end.boxed_local())
    }

    fn start_shard(&self, Parts { lease, events, caller, ended }: Parts) -> Seat {
        let actor = ShardActor {
            shard: Shard::new(&self.game, &lease.zone, fastrand::u64(..)),
            heartbeat: self.health.heartbeat(&format!("shard {}", lease.zone)),
            name: lease.zone,
            caller,
            contact: self.contact.clone(),
            metrics: self.metrics.clone(),
            loaded: Share::of(self.metrics.keyed_records.clone()),
            alarm: None,
            ended: Some(ended),
        };
        let seat = self.shard_threads.seat(1);
        ShardActor::start_in_arbiter(&seat.arbiter, |context| {
            context.add_stream(events.into_stream());
            actor
        });
        seat
    }

    fn start_zone(
        &self,
        Parts { lease, events, caller, ended }: Parts,
        prompts: mpsc::Receiver<Prompt>,
        handle: &ZoneHandle,
    ) -> (Seat, Addr<Saver>) {
        let (inbox, series) = (&handle.inbox, ZoneSeries::new(&lease.zone, &self.metrics));
        let saver = Saver::new(lease.zone.clone(), self.sink.clone(), series.unsent_saves());
        let saver = Saver::start_in_arbiter(&self.io, |_| saver);

        let Config { world, saves, grace, search_budget, .. } = self.config.clone();
        let interval = Duration::from_millis(world.constants.tick_ms.into());
        let Lease { zone, epoch, .. } = lease;
        // Each zone has its own moment in the tick, so none competes with another's fan-out and saves.
        let phase = match world.zones.iter().position(|plan| plan.name == zone) {
            Some(place) => self.origin + interval * place as u32 / world.zones.len() as u32,
            None => self.origin + interval * fastrand::u32(..COPY_PHASES) / COPY_PHASES,
        };
        let level = self.config.levels.get(zone_name::template(&zone)).cloned().unwrap_or_default();
        let seat =
            self.zone_threads.seat(if zone_name::is_copy(&zone) { 1 } else { FIXED_ZONE_WEIGHT });
        let pathfinder = level.mesh.clone().map(|mesh| {
            let pathfinder = Pathfinder::new(
                mesh,
                search_budget,
                interval,
                inbox.clone(),
                self.metrics.searches.clone(),
                self.profiler.clone(),
            );
            Pathfinder::start_in_arbiter(&self.search, |_| pathfinder)
        });
        let settings = Settings {
            level,
            world,
            zone: zone.clone(),
            epoch,
            seed: fastrand::u64(..),
            saves,
            grace_ms: grace.as_millis() as u64,
            one_character_per_account: self.config.one_character_per_account,
        };
        let mut free_places = self.free_places.subscribe();
        free_places.mark_changed();
        let actor = ZoneActor {
            heartbeat: self.health.heartbeat(&format!("zone {zone}")),
            timer: TickTimer::new(&zone, interval, self.profiler.clone()),
            series,
            load: handle.load.clone(),
            free_places,
            contact: self.contact.clone(),
            name: zone,
            epoch,
            simulation: Box::new(Simulation::new(self.game.clone(), settings)),
            schedule: Schedule::new(interval, phase, Instant::now()),
            inbox: Some(events),
            saver: saver.clone(),
            pathfinder,
            links: BTreeMap::new(),
            watchers: Watchers::default(),
            caller,
            requests: RequestRunner {
                runtime: tokio::runtime::Handle::current(),
                inbox: inbox.clone(),
            },
            metrics: self.metrics.clone(),
            ended: Some(ended),
        };
        ZoneActor::start_in_arbiter(&seat.arbiter, |context| {
            context.add_stream(ReceiverStream::new(prompts));
            actor
        });
        (seat, saver)
    }
}
