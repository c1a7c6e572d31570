//! Throng's gateway service. It owns players' connections, checks their tokens and rates, and joins
//! the blocks that zones have encoded into frames, without decoding them. It has no tick: input goes
//! on in time for the zone's next, and frames go when a zone's batch arrives.
//!
//! This crate serves the `throng` crate, and may change with any release.

mod bans;
mod connection;
pub mod fanout;
pub mod gm;
mod grants;
mod inspect;
mod link;
mod link_profile;
mod links;
mod meter;
mod metrics;
mod outbox;
mod port;
mod router;
mod socket;
mod writes;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use throng_platform::{
    Platform,
    health::Impact,
    profiler::Profiler,
    replica::{self, ReplicaInfo},
    rpc,
    secret::Secret,
    tokens::{Provider, ProviderSettings, Verifier},
};
use throng_proto::v1::{Welcome, question};
use throng_world::{GameCommand, engine::LobbyRules};
use tokio::{net::TcpListener, sync::Semaphore, time::timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::port::{SPARE_SOCKETS, Tls, delay::Delay};
use self::{connection::Places, links::Links, metrics::GatewayMetrics, port::Port, router::Router};

/// How long a stopping gateway waits for its goodbyes to be written and its sockets to close.
const STOP_DEADLINE: Duration = Duration::from_secs(3);

pub struct Config {
    pub persistence: rpc::Persistence,
    /// What the studio signs players' tokens with. Without it or a provider, only guests can come.
    pub token_secret: Option<Secret>,
    pub provider: Option<ProviderSettings>,
    pub guests: bool,
    /// The admin port's API takes calls without a token.
    pub open_admin: bool,
    /// A game master may export every record over the player port.
    pub public_export: bool,
    /// What a web shop shows to send parcels. It opens nothing else.
    pub parcel_secret: Option<Secret>,
    pub tls: Option<Tls>,
    /// What else the player port serves.
    pub pages: axum::Router,
    pub delay: Delay,
    /// If not empty, clients must name this build.
    pub build: String,
    /// The world's part of every welcome: tick length, gravity and the slow lane's rate.
    pub welcome: Welcome,
    /// The names of the world's zones that always run.
    pub zones: Vec<String>,
    pub lobby: Arc<dyn LobbyRules>,
    pub commands: Vec<GameCommand>,
    pub max_connections: usize,
    /// In effect at most half of `max_connections`, and at least 1.
    pub max_account_connections: usize,
    /// For each zone: the budget that logins and resyncs draw on.
    pub snapshot_bytes_per_second: usize,
}

/// What all connections share.
struct Gateway {
    config: Config,
    verifier: Verifier,
    links: Arc<Links>,
    router: Router,
    replica_info: ReplicaInfo,
    metrics: GatewayMetrics,
    places: Places,
    connections: TaskTracker,
    /// The WebSockets that still have frames to write.
    writers: TaskTracker,
    stopping: CancellationToken,
    profiler: Profiler,
    commands: Semaphore,
    grants: Semaphore,
    /// When each game master's account was last found not to be banned.
    ban_checks: Mutex<HashMap<String, Instant>>,
    /// When it was last logged that a game master watches a player on the map.
    watched: Mutex<HashMap<(String, String), Instant>>,
}

pub struct GatewayService {
    port: Port,
    gateway: Arc<Gateway>,
}

impl GatewayService {
    /// Must be called on an actix system's thread. No other service may use the same persistence client.
    pub fn start(config: Config, listener: TcpListener, platform: &Platform) -> Self {
        let metrics = GatewayMetrics::new(&platform.metrics);
        let limits = fanout::Limits {
            tick_ms: config.welcome.tick_ms,
            snapshot_bytes_per_second: config.snapshot_bytes_per_second,
        };
        let profiler = Profiler::default();
        let replica_info = ReplicaInfo::new(replica::GATEWAY, profiler.clone(), &platform.health);
        let (gravity, secret) = (config.welcome.gravity, platform.cluster_secret.clone());
        let links =
            Arc::new(Links::new(limits, gravity, secret, metrics.clone(), profiler.clone()));
        let address = listener.local_addr().map(|address| address.to_string()).unwrap_or_default();
        let router = Router::start(
            &replica_info,
            address,
            config.persistence.clone(),
            links.clone(),
            &platform.health,
        );
        let provider = config.provider.clone().map(|settings| {
            Provider::start(settings, platform.health.check("token_keys", Impact::Degraded))
        });
        let gateway = Arc::new(Gateway {
            verifier: Verifier::new(config.token_secret.as_ref(), config.guests)
                .with_provider(provider),
            links,
            router,
            replica_info: replica_info.clone(),
            places: Places::new(config.max_connections, config.max_account_connections),
            connections: TaskTracker::new(),
            stopping: CancellationToken::new(),
            writers: TaskTracker::new(),
            commands: Semaphore::new(gm::AT_ONCE),
            grants: Semaphore::new(grants::AT_ONCE),
            watched: Mutex::default(),
            ban_checks: Mutex::default(),
            profiler,
            metrics,
            config,
        });
        let asked = gateway.clone();
        let answering = gateway.config.persistence.clone().answer_questions(move |question| {
            if let Some(question::Kind::Ban(ban)) = &question.kind {
                asked.enforce(ban);
            }
            std::future::ready(replica_info.answer(&question, &asked.metrics.figures()))
        });
        tokio::spawn(gateway.stopping.clone().run_until_cancelled_owned(answering));
        tokio::spawn(
            gateway.stopping.clone().run_until_cancelled_owned(gateway.clone().poll_bans()),
        );
        Self { port: Port::open(&gateway, listener, platform.health.clone()), gateway }
    }

    /// The API for game masters and web shops, to be served on the admin port.
    pub fn admin_routes(&self) -> axum::Router {
        gm::api::routes(self.gateway.clone()).merge(grants::routes(self.gateway.clone()))
    }

    /// Tells every client to connect again. Their bodies stay in their zones for the grace period.
    pub async fn stop(self) {
        let Self { port, gateway } = self;
        gateway.stopping.cancel();
        port.closing.cancel();
        let ending = async {
            for tasks in [&gateway.connections, &gateway.writers, &port.sockets] {
                tasks.close();
                tasks.wait().await;
            }
        };
        timeout(STOP_DEADLINE, ending).await.ok();
        gateway.links.close();
        gateway.router.subscription.leave().await;
    }
}
