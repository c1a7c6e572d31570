//! The actor that hosts a replica's zones. It drives the replica's leases, and starts and ends zones
//! as they say.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use actix::{
    Actor, ActorContext, ActorFutureExt, AsyncContext, Context, StreamHandler, WrapFuture,
};
use throng_cluster::{
    DirectoryCall, DirectoryReply, Ending, Leases, REPORT_EVERY_MS, RecentIds, ZoneCommand, service,
};
use throng_platform::{
    health::{Check, Condition},
    process::uptime_ms,
    rpc::{Persistence, PersistenceClient, Subscription},
};
use throng_proto::{
    v1::{Lease, Publication, ZoneLoad, ZoneNews, push},
    zone_name,
};
use throng_world::{Game, engine::Contact};
use tokio::sync::watch;
use tonic::Status;

use crate::{
    actor::Load,
    host_handle::Input,
    inbox::Event,
    running::{Launcher, ZoneHandle},
    sink::Sink,
};

const TICK: Duration = Duration::from_millis(50);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// With fewer free places than this, a zone reports each change at once.
const FEW_PLACES: u32 = 32;

pub(crate) struct HostHealth {
    /// The replica has been in the directory.
    pub registered: Condition,
    pub directory: Check,
    pub gateways: Check,
}

pub(crate) struct ZoneHost<G> {
    pub launcher: Box<Launcher<G>>,
    pub leases: Leases,
    pub subscription: Subscription,
    pub health: HostHealth,
    /// What the zones and their queue are told.
    pub contact: watch::Sender<Contact>,
    pub own_writers: watch::Sender<Option<Vec<u64>>>,
    /// Set whenever players' input arrives.
    pub has_input: Arc<AtomicBool>,
    pub state: HostState,
}

#[derive(Default)]
pub(crate) struct HostState {
    zones: BTreeMap<String, ZoneHandle>,
    recent_news: RecentIds,
    next_report_ms: u64,
    /// By zone, as last reported, and `FEW_PLACES` at most.
    reported_places: Vec<Option<u32>>,
    /// Set once it is stopping. It is told whether every zone was saved.
    stopped: Option<tokio::sync::oneshot::Sender<bool>>,
    /// While stopping, a zone ended without having saved.
    cut_short: bool,
}

impl<G: Game> Actor for ZoneHost<G> {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.tick(context);
    }
}

impl<G: Game> StreamHandler<Input> for ZoneHost<G> {
    fn handle(&mut self, input: Input, context: &mut Context<Self>) {
        match input {
            Input::Find(name, reply) => {
                let zones = self.state.zones.iter().filter(|(zone, _)| {
                    (name.is_empty() || name == **zone) && !zone_name::is_shard(zone)
                });
                reply.send(zones.map(|(_, zone)| zone.inbox.clone()).collect()).ok();
            }
            Input::HandOver(order) => {
                self.leases.hand_over(&order.zone, order.successor, uptime_ms())
            }
            Input::Superseded(lease) => self.leases.superseded(&lease),
            Input::Stop(reply) => {
                self.state.stopped = Some(reply);
                self.leases.drain();
                context.run_later(self.launcher.config.stop_deadline, Self::finish);
            }
        }
        self.advance(context);
    }
}

impl<G: Game> StreamHandler<push::Kind> for ZoneHost<G> {
    fn handle(&mut self, push: push::Kind, context: &mut Context<Self>) {
        match push {
            push::Kind::Heartbeat(heartbeat) => {
                self.leases.heartbeat(&heartbeat);
                self.advance(context);
            }
            push::Kind::Report(report) => self.leases.hear(&report, uptime_ms()),
            push::Kind::News(news) if news.zone.is_empty() => {
                if self.state.recent_news.insert(news.id) {
                    self.deliver_publications(&news);
                }
            }
            push::Kind::News(news) => {
                if let Some(zone) = self.state.zones.get(&news.zone)
                    && self.state.recent_news.insert(news.id)
                {
                    zone.push(news);
                }
            }
        }
    }
}

impl<G: Game> ZoneHost<G> {
    fn tick(&mut self, context: &mut Context<Self>) {
        let now_ms = uptime_ms();
        if self.has_input.swap(false, Relaxed) {
            self.leases.players_heard(now_ms);
        }
        let is_mixed = self.subscription.has_replica_without_pushes();
        let has_pushes = self.subscription.has_pushes() && !is_mixed;
        self.leases.set_pushes(has_pushes);
        let is_upgrading = is_mixed || self.leases.members().has_old_replica(now_ms);
        self.leases.set_upgrading(is_upgrading);
        self.contact
            .send_modify(|contact| *contact = Contact { has_pushes, is_upgrading, ..*contact });
        let writers = self.leases.members().live(service::PERSISTENCE, now_ms);
        let writers = writers.map(|report| report.replica).collect();
        self.own_writers.send_replace((!is_mixed).then_some(writers));
        let address = &self.launcher.config.advertise;
        let unreachable = || format!("no gateway reaches this replica at {address}");
        self.health.gateways.set(self.leases.is_unreachable().then(unreachable));
        let free_places = Arc::new(self.leases.members().free_places(now_ms));
        self.launcher
            .free_places
            .send_if_modified(|old| std::mem::replace(old, free_places) != *old);
        if self.state.reported_places != self.few_places() {
            self.report();
        }
        if now_ms >= self.state.next_report_ms {
            self.state.next_report_ms = now_ms + REPORT_EVERY_MS;
            self.report();
            if let Sink::Redis(queue) = self.launcher.sink.clone() {
                actix::spawn(async move { queue.recheck_if_idle().await });
            }
        }
        self.advance(context);
        context.run_later(TICK, Self::tick);
    }

    /// A zone gets only what someone in it listens to, so the others can stay idle.
    fn deliver_publications(&self, news: &ZoneNews) {
        for (_, zone) in self.state.zones.iter().filter(|(name, _)| **name != news.origin) {
            let topics = &zone.load.lock().topics;
            let is_heard = |publication: &&Publication| {
                publication.message.as_ref().is_some_and(|message| topics.contains(&message.topic))
            };
            let publications: Vec<Publication> =
                news.publications.iter().filter(is_heard).cloned().collect();
            if !publications.is_empty() {
                zone.push(ZoneNews { publications, ..ZoneNews::default() });
            }
        }
    }

    fn advance(&mut self, context: &mut Context<Self>) {
        for command in self.leases.take_commands() {
            self.carry_out(command, context);
        }
        while let Some(call) = self.leases.poll_call(uptime_ms()) {
            let persistence = self.launcher.config.persistence.clone();
            let calling = async move { (call_directory(&persistence, &call).await, call) };
            context.spawn(calling.into_actor(self).map(|(outcome, call), host, context| {
                host.answered(&call, outcome);
                host.advance(context);
            }));
        }
        if self.leases.has_left() {
            self.finish(context);
        }
    }

    fn answered(&mut self, call: &DirectoryCall, outcome: Result<DirectoryReply, Status>) {
        match (call, &outcome) {
            (DirectoryCall::Read(_), Ok(_)) => {
                self.health.registered.set(true);
                self.health.directory.set(None);
            }
            (DirectoryCall::Read(_), Err(status)) => self.health.directory.set(Some(format!(
                "leases cannot be renewed, though zones run on: {}",
                status.message()
            ))),
            (DirectoryCall::Expire(peer), Ok(_)) if peer.renewals > 0 => {
                self.launcher.metrics.expired_replicas.inc();
                tracing::warn!(
                    address = peer.address,
                    "a replica has stopped renewing, so its zones are freed"
                );
            }
            _ => {}
        }
        self.leases.answered(call, outcome.ok(), uptime_ms());
        self.contact.send_modify(|contact| contact.is_database_away = self.leases.is_failing());
    }

    fn carry_out(&mut self, command: ZoneCommand, context: &mut Context<Self>) {
        match command {
            ZoneCommand::Start(lease) => self.start_zone(lease, context),
            ZoneCommand::Close { zone, reason } => {
                if !zone_name::is_shard(&zone) {
                    tracing::info!(zone, reason, "a zone is handed over");
                    self.launcher.metrics.handovers.inc();
                }
                self.state.zones.get(&zone).inspect(|zone| zone.close.cancel());
            }
            // If the inbox is full, the next renewal brings this command again.
            ZoneCommand::Abandon(zone) => {
                if let Some(zone) = self.state.zones.get(&zone) {
                    zone.inbox.try_send(Event::LeaseLost).ok();
                }
            }
        }
    }

    fn start_zone(&mut self, lease: Lease, context: &mut Context<Self>) {
        if zone_name::is_shard(&lease.zone) {
            tracing::debug!(shard = lease.zone, epoch = lease.epoch, "a shard starts");
        } else {
            tracing::info!(zone = lease.zone, epoch = lease.epoch, "a zone starts");
        }
        let (zone, end) = self.launcher.launch(lease.clone());
        self.state.zones.insert(lease.zone.clone(), zone);
        self.report();
        context.spawn(end.into_actor(self).map(move |ending, host, context| {
            host.zone_ended(&lease, ending);
            host.advance(context);
        }));
    }

    fn zone_ended(&mut self, lease: &Lease, ending: Ending) {
        if zone_name::is_shard(&lease.zone) {
            tracing::debug!(shard = lease.zone, epoch = lease.epoch, ?ending, "a shard ended");
        } else {
            tracing::info!(zone = lease.zone, epoch = lease.epoch, ?ending, "a zone ended");
        }
        if ending == Ending::Panicked {
            self.launcher.metrics.panics.inc();
            tracing::error!(
                zone = lease.zone,
                "a rule panicked; the zone restarts from its saved state"
            );
        }
        self.state.cut_short |= self.state.stopped.is_some() && ending != Ending::Closed;
        self.state.zones.remove(&lease.zone);
        self.leases.zone_ended(&lease.zone, ending, uptime_ms());
        self.report();
    }

    fn few_places(&self) -> Vec<Option<u32>> {
        let free_places = self.state.zones.values().map(|zone| zone.load.lock().free_places);
        free_places.map(|places| Some(places?.min(FEW_PLACES))).collect()
    }

    fn report(&mut self) {
        self.state.reported_places = self.few_places();
        let shards = self.state.zones.keys().filter(|name| zone_name::is_shard(name)).count();
        self.launcher.metrics.shards.set(shards as i64);
        self.launcher.metrics.zones.set((self.state.zones.len() - shards) as i64);
        let load_of = |zone: &str| {
            let load = self.state.zones.get(zone).map(|handle| {
                let Load { players, busy_permille, free_places, instance_key, .. } =
                    &*handle.load.lock();
                ZoneLoad {
                    zone: String::new(),
                    players: *players,
                    busy_permille: *busy_permille,
                    free_places: *free_places,
                    instance_key: instance_key.clone(),
                }
            });
            ZoneLoad { zone: zone.to_owned(), ..load.unwrap_or_default() }
        };
        self.subscription.update_report(|report| self.leases.describe(report, load_of));
    }

    fn finish(&mut self, context: &mut Context<Self>) {
        let HostState { zones, stopped, cut_short, .. } = &mut self.state;
        if !zones.is_empty() {
            tracing::error!(zones = ?zones.keys(), "gave up on saving; what was queued still counts");
        }
        stopped.take().map(|stopped| stopped.send(zones.is_empty() && !*cut_short));
        context.stop();
    }
}

async fn call_directory(
    persistence: &Persistence,
    call: &DirectoryCall,
) -> Result<DirectoryReply, Status> {
    Ok(match call {
        DirectoryCall::Read(request) => DirectoryReply::Directory(
            persistence.call(CALL_TIMEOUT, request, PersistenceClient::read_directory).await?,
        ),
        DirectoryCall::Take(request) => DirectoryReply::Taken(
            persistence.call(CALL_TIMEOUT, request, PersistenceClient::take_lease).await?.lease,
        ),
        DirectoryCall::Return(request) => {
            persistence.call(CALL_TIMEOUT, request, PersistenceClient::return_lease).await?;
            DirectoryReply::Done
        }
        DirectoryCall::Expire(replica) => {
            persistence.call(CALL_TIMEOUT, replica, PersistenceClient::expire_replica).await?;
            DirectoryReply::Done
        }
    })
}
