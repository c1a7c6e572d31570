//! Throng's zone service. A replica leases zones from the directory and runs each as an actor on a
//! thread of a pool, with actors beside it that do its I/O.
//!
//! This crate serves the `throng` crate, and may change with any release.

mod actor;
mod answers;
mod backlog;
mod caller;
mod host;
mod host_handle;
mod inbox;
mod metrics;
mod notices;
mod pathfinder;
mod requests;
mod running;
mod saver;
mod schedule;
mod service;
mod shard_actor;
mod sink;
mod threads;
mod timer;
mod watchers;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use actix::{Actor, Arbiter, AsyncContext};
use throng_cluster::Leases;
use throng_platform::{
    Platform,
    health::Impact,
    profiler::Profiler,
    queue::QueueAddress,
    replica::{self, ReplicaInfo},
    rpc::{self, Subscription},
};
use throng_proto::{describe_constants, v1::zone_server::ZoneServer, zone_name};
use throng_world::{
    Game,
    engine::{Contact, SavePolicy, WorldPlan},
};
use tokio::{net::TcpListener, sync::watch};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::task::AbortOnDropHandle;
use tonic::service::{Routes, interceptor::InterceptedService};

use self::{
    answers::QuestionHandler,
    host::{HostHealth, HostState, ZoneHost},
    host_handle::HostHandle,
    metrics::ZoneMetrics,
    running::Launcher,
    service::Service,
    sink::{RedisQueue, Sink},
    threads::ThreadPool,
};

#[derive(Clone)]
pub struct Config {
    pub world: Arc<WorldPlan>,
    /// By zone.
    pub levels: std::collections::HashMap<String, throng_world::engine::Level>,
    /// Polygons that each zone's path search may look at for each tick.
    pub search_budget: u32,
    /// The `HOST:PORT` at which gateways reach this replica.
    pub advertise: String,
    pub persistence: rpc::Persistence,
    /// Without one, queued saves go straight to the persistence service.
    pub queue: Option<QueueAddress>,
    pub saves: SavePolicy,
    /// How long a body stays after its connection drops.
    pub grace: Duration,
    pub one_character_per_account: bool,
    /// How long a stopping replica goes on trying to save.
    pub stop_deadline: Duration,
    /// That the zones share.
    pub threads: usize,
}

pub struct ZoneService {
    server: rpc::Server,
    host: HostHandle,
    subscription: Subscription,
    answering: AbortOnDropHandle<()>,
}

impl ZoneService {
    /// Must be called on an actix system's thread. No other service may use the same persistence client.
    pub fn start<G: Game>(
        game: G,
        config: Config,
        listener: TcpListener,
        platform: &Platform,
    ) -> Self {
        let (health, persistence) = (&platform.health, config.persistence.clone());
        let replica_info = ReplicaInfo::new(replica::ZONE, Profiler::default(), health);
        let metrics = ZoneMetrics::new(&platform.metrics);
        let has_keyed_records = !game.keyed_records().is_empty();
        let zones = config.world.families(has_keyed_records);
        let mut leases = Leases::new(replica_info.id, config.advertise.clone(), zones);
        leases.set_upgrading(true);
        let mut report = replica_info.report(config.advertise.clone());
        leases.describe(&mut report, |_| Default::default());
        let (subscription, pushes) =
            persistence.subscribe(report, health.check("persistence", Impact::Degraded));

        let (handle, input) = HostHandle::new();
        let service = Service {
            host: handle.clone(),
            constants: describe_constants(
                config.world.constants.tick_ms,
                config.world.constants.gravity,
            ),
            has_input: Arc::default(),
            links: Default::default(),
        };
        let contact = watch::Sender::new(Contact { is_upgrading: true, ..Contact::default() });
        let own_writers = watch::Sender::new(Some(Vec::new()));
        let sink = config.queue.clone().map_or(Sink::Direct(persistence.clone()), |address| {
            let check = health.check("redis", Impact::Unready);
            Sink::Redis(Arc::new(RedisQueue::new(address, check, own_writers.subscribe())))
        });
        let launcher = Box::new(Launcher {
            sink,
            contact: contact.subscribe(),
            free_places: watch::Sender::default(),
            health: health.clone(),
            metrics: metrics.clone(),
            profiler: replica_info.profiler.clone(),
            zone_threads: ThreadPool::new(config.threads),
            shard_threads: ThreadPool::new(
                config.threads.div_ceil(2).min(zone_name::SHARD_COUNT as usize),
            ),
            io: Arbiter::new().handle(),
            search: Arbiter::new().handle(),
            origin: Instant::now(),
            game,
            config,
        });
        let host = ZoneHost {
            launcher,
            leases,
            subscription: subscription.clone(),
            health: HostHealth {
                registered: health.condition("the directory"),
                directory: health.check("directory", Impact::Unready),
                gateways: health.check("gateways", Impact::Unready),
            },
            contact,
            own_writers,
            has_input: service.has_input.clone(),
            state: HostState::default(),
        };
        ZoneHost::create(|context| {
            context.add_stream(ReceiverStream::new(input));
            context.add_stream(ReceiverStream::new(pushes));
            host
        });

        let handler = QuestionHandler { replica_info, host: handle.clone(), metrics };
        let answering =
            persistence.answer_questions(move |question| handler.clone().answer(question));
        let service = InterceptedService::new(
            ZoneServer::new(service),
            rpc::guard(platform.cluster_secret.clone()),
        );
        Self {
            server: rpc::Server::start(Routes::new(service), listener, health.clone()),
            host: handle,
            subscription,
            answering: AbortOnDropHandle::new(tokio::spawn(answering)),
        }
    }

    /// Saves and releases every record, and returns the leases. False if that was not done in time.
    pub async fn stop(self) -> bool {
        let saved = self.host.stop().await;
        drop(self.answering);
        if saved {
            self.subscription.leave().await;
        }
        self.server.stop().await;
        saved
    }
}
