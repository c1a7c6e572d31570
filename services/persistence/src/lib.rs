//! Throng's persistence service: the only one that speaks SQL. It drains the save queue, carries out
//! claims and commits, and keeps the directory of zones and characters.
//!
//! This crate serves the `throng` crate, and may change with any release.

pub mod directory;
mod housekeeping;
mod hub;
mod metrics;
mod monitor;
pub mod party_lines;
mod service;
pub mod store;
mod writer;
pub mod zone_calls;

use std::{sync::Arc, time::Duration};

use throng_platform::{
    Platform,
    actors::{self, ActorThread},
    health::Impact,
    process::unix_ms,
    queue::{QueueAddress, WriterName},
    replica::{self, ReplicaInfo},
    rpc::{self, Persistence, Subscription},
};
use throng_proto::{
    MAX_INTERNAL_MESSAGE_BYTES,
    v1::{persistence_server::PersistenceServer, push},
};
use tokio::{
    net::TcpListener,
    sync::{Notify, mpsc, watch},
    task::JoinSet,
};
use tonic::service::{Routes, interceptor::InterceptedService};

pub use self::writer::WriteError;
use self::{
    directory::{Directory, DirectoryActor, Outputs},
    hub::Hub,
    metrics::PersistenceMetrics,
    monitor::Monitor,
    service::Service,
    store::Store,
    writer::{BatchWriter, Drain, QueueChecks, Writer},
};

/// How long a stopping service waits for its last batch.
/// Past it, another writer takes the batch over.
const STOP_DEADLINE: Duration = Duration::from_secs(5);

/// Its actors and tasks end when it is dropped.
pub struct PersistenceService {
    server: rpc::Server,
    service: Service,
    subscription: Subscription,
    tasks: JoinSet<()>,
    _actors: ActorThread,
}

impl PersistenceService {
    /// The store must be migrated and know the world's zones. It fails if the queue is another cluster's.
    pub async fn start(
        store: Store,
        queue: Option<QueueAddress>,
        listener: TcpListener,
        platform: &Platform,
    ) -> Result<Self, WriteError> {
        let health = &platform.health;
        let replica_info = ReplicaInfo::new(replica::PERSISTENCE, store.profiler.clone(), health);
        let metrics = PersistenceMetrics::new(&platform.metrics, store.profiler.clone());
        let batches = BatchWriter { store: store.clone(), metrics: metrics.clone() };
        let peer_ids = watch::Sender::default();
        let mut queue = queue.map(|address| {
            let name = WriterName { replica: replica_info.id, started_unix_ms: unix_ms() };
            let checks = QueueChecks {
                redis: health.check("redis", Impact::Degraded),
                ownership: health.check("queue_ownership", Impact::Unready),
            };
            (
                address.clone(),
                Drain::new(address, name, batches.clone(), checks, peer_ids.subscribe()),
            )
        });
        if let Some((_, drain)) = &mut queue {
            drain.check_at_start().await?;
        }

        let thread = ActorThread::spawn("persistence actors");
        let writer = Writer::start(thread.arbiter(), batches, queue);
        let (directory, directory_input) = Directory::new();
        let (fingerprint, fingerprints) = watch::channel(0);
        let outputs = Outputs {
            fingerprint,
            unplaced_zones: metrics.unplaced_zones.clone(),
            dead_replicas: metrics.dead_replicas.clone(),
            placement: health.check("placement", Impact::Degraded),
        };
        actors::start(
            thread.arbiter(),
            directory_input,
            DirectoryActor::new(store.clone(), store.zone_names(), outputs),
        );
        let reports = directory.clone();
        let (has_old_listener, old_listeners) = watch::channel(false);
        let hub = Hub::start(thread.arbiter(), has_old_listener, move |report| {
            reports.tell(directory::Input::Report(report.clone()))
        });

        let listening = listener.local_addr().ok();
        let address =
            watch::Sender::new(listening.filter(|address| !address.ip().is_unspecified()));
        let peers = Persistence::new(&platform.cluster_secret);
        let report =
            replica_info.report(listening.map(|address| address.to_string()).unwrap_or_default());
        let (subscription, pushes) =
            peers.subscribe(report, health.check("persistence", Impact::Degraded));
        let orphans = Arc::new(Notify::new());
        let monitor = Monitor {
            orphans: orphans.clone(),
            id: replica_info.id,
            address: address.subscribe(),
            store: store.clone(),
            hub: hub.clone(),
            metrics: metrics.clone(),
            database: health.check("database", Impact::Unready),
            peers,
            peer_ids,
        };
        let mut tasks = JoinSet::new();
        tasks.spawn(monitor.run());
        tasks.spawn(relay_pushes(pushes, hub.clone(), directory.clone()));
        tasks.spawn(relay_fingerprints(fingerprints, hub.clone()));
        tasks.spawn(housekeeping::run(store.clone()));
        tasks.spawn(housekeeping::return_orphans(store.clone(), hub.clone(), orphans));
        tasks.spawn(report_old_listeners(old_listeners.clone(), subscription.clone()));
        let watched = store.clone();
        tasks.spawn(async move { watched.watch_connections().await });

        let service = Service {
            store,
            metrics,
            writer,
            directory,
            hub,
            replica_info,
            has_old_listener: old_listeners,
            address,
        };
        let grpc = PersistenceServer::new(service.clone())
            .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES);
        let routes =
            Routes::new(InterceptedService::new(grpc, rpc::guard(platform.cluster_secret.clone())));
        let server = rpc::Server::start(routes, listener, health.clone());
        Ok(Self { server, service, subscription, tasks, _actors: thread })
    }

    /// Finishes the calls and the batch under way. Entries still queued stay in Redis.
    pub async fn stop(mut self) {
        let Service { store, writer, hub, replica_info, .. } = &self.service;
        self.subscription.leave().await;
        hub.relay(self.subscription.report()).await;
        hub.close().await;
        self.server.stop().await;
        self.tasks.shutdown().await;
        let finish = async {
            store.withdraw(replica_info.id).await.ok();
            writer.stop().await;
            store.close().await;
        };
        if tokio::time::timeout(STOP_DEADLINE, finish).await.is_err() {
            tracing::warn!("stopped in the middle of a batch, which another writer will take over");
        }
    }
}

/// What the other persistence replicas push, and this one's own reports.
async fn relay_pushes(mut pushes: mpsc::Receiver<push::Kind>, hub: Hub, directory: Directory) {
    while let Some(push) = pushes.recv().await {
        match push {
            push::Kind::Heartbeat(heartbeat) if heartbeat.ready => {
                directory.tell(directory::Input::Fingerprint(heartbeat.directory));
            }
            push::Kind::Heartbeat(_) => {}
            push::Kind::Report(report) => hub.relay(report).await,
            push::Kind::News(news) => drop(hub.publish(vec![news]).await),
        }
    }
}

async fn report_old_listeners(mut has_any: watch::Receiver<bool>, subscription: Subscription) {
    while has_any.changed().await.is_ok() {
        let has_old_listener = *has_any.borrow_and_update();
        subscription.update_report(|report| report.has_old_listener = has_old_listener);
    }
}

async fn relay_fingerprints(mut fingerprints: watch::Receiver<u64>, hub: Hub) {
    while fingerprints.changed().await.is_ok() {
        let fingerprint = *fingerprints.borrow_and_update();
        hub.set_directory(fingerprint).await;
    }
}
