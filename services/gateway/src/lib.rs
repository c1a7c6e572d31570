//! Throng's gateway service. It owns players' connections, checks their tokens and rates, and joins
//! the blocks that zones have encoded into frames, without decoding them. It has no tick: input goes
//! on in time for the zone's next, and frames go when a zone's batch arrives.
//!
//! This crate serves the `throng` crate, and may change with any release.

mod connection;
pub mod fanout;
mod inspect;
mod link;
mod links;
mod metrics;
mod outbox;
mod play;

use std::{sync::Arc, time::Duration};

use throng_platform::{Platform, rpc, secret::Secret, tokens::Verifier};
use throng_proto::{
    MAX_CLIENT_MESSAGE_BYTES,
    raw::PlayServer,
    v1::{Welcome, inspect_server::InspectServer},
};
use tokio::{net::TcpListener, sync::Semaphore};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::service::Routes;

use self::{links::Links, metrics::GatewayMetrics};

/// How long a stopping gateway waits for its connections to end.
const STOP_DEADLINE: Duration = Duration::from_secs(5);

pub struct Config {
    pub persistence: rpc::Persistence,
    /// What players' tokens are signed with. Without it, only guests can come.
    pub token_secret: Option<Secret>,
    pub guests: bool,
    /// If not empty, clients must name this build.
    pub build: String,
    /// The world's part of every welcome: tick length, gravity and the slow lane's rate.
    pub welcome: Welcome,
    pub max_connections: usize,
    /// For each zone: the budget that logins and resyncs draw on.
    pub snapshot_bytes_per_second: usize,
}

/// What all connections share.
struct Gateway {
    config: Config,
    verifier: Verifier,
    links: Links,
    metrics: GatewayMetrics,
    places: Arc<Semaphore>,
    connections: TaskTracker,
    stopping: CancellationToken,
}

pub struct GatewayService {
    server: rpc::Server,
    gateway: Arc<Gateway>,
}

impl GatewayService {
    /// Must be called on an actix system's thread.
    pub fn start(config: Config, listener: TcpListener, platform: &Platform) -> Self {
        let metrics = GatewayMetrics::new(&platform.metrics);
        let limits = fanout::Limits {
            tick_ms: config.welcome.tick_ms,
            snapshot_bytes_per_second: config.snapshot_bytes_per_second,
        };
        let gateway = Arc::new(Gateway {
            verifier: Verifier::new(config.token_secret.as_ref(), config.guests),
            links: Links::new(limits, platform.cluster_secret.clone(), metrics.clone()),
            places: Arc::new(Semaphore::new(config.max_connections)),
            connections: TaskTracker::new(),
            stopping: CancellationToken::new(),
            metrics,
            config,
        });
        let routes = Routes::new(
            PlayServer::new(play::PlayService(gateway.clone()))
                .max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES),
        )
        .add_service(
            InspectServer::from_arc(gateway.clone())
                .max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES),
        );
        let builder = tonic::transport::Server::builder()
            .max_concurrent_streams(16)
            .initial_stream_window_size(64 << 10)
            .http2_keepalive_interval(Some(Duration::from_secs(20)))
            .http2_keepalive_timeout(Some(Duration::from_secs(40)));
        Self {
            server: rpc::Server::start(builder, routes, listener, platform.health.clone()),
            gateway,
        }
    }

    /// Tells every client to connect again. Their bodies stay in their zones for the grace period.
    pub async fn stop(self) {
        self.gateway.stopping.cancel();
        self.gateway.connections.close();
        tokio::time::timeout(STOP_DEADLINE, self.gateway.connections.wait()).await.ok();
        self.server.stop().await;
        self.gateway.links.close();
    }
}
