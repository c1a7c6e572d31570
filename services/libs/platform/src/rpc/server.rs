//! Runs a gRPC server, with the standard health and reflection services beside its own.

use std::time::Duration;

use tokio::{net::TcpListener, task::JoinHandle};
use tokio_util::sync::CancellationToken;
use tonic::{
    service::Routes,
    transport::{self, server::TcpIncoming},
};
use tonic_health::ServingStatus;

use super::{KEEPALIVE, WINDOW_BYTES};
use crate::health::Health;

/// How long a stopping server waits for its connections to end.
const STOP_DEADLINE: Duration = Duration::from_secs(2);

pub struct Server {
    stop: CancellationToken,
    task: JoinHandle<()>,
}

/// Settings for a port that only other services call.
pub fn internal_server() -> transport::Server {
    transport::Server::builder()
        .http2_keepalive_interval(Some(KEEPALIVE))
        .http2_keepalive_timeout(Some(KEEPALIVE))
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(2 * WINDOW_BYTES)
}

impl Server {
    pub fn start(
        mut builder: transport::Server,
        routes: Routes,
        listener: TcpListener,
        health: Health,
    ) -> Self {
        let (reporter, health_service) = tonic_health::server::health_reporter();
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(throng_proto::DESCRIPTORS)
        };
        let routes = routes
            .add_service(health_service)
            .add_service(reflection().build_v1().expect("the descriptors are valid"))
            .add_service(reflection().build_v1alpha().expect("the descriptors are valid"));
        let stop = CancellationToken::new();
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        let serving = builder
            .add_routes(routes)
            .serve_with_incoming_shutdown(incoming, stop.clone().cancelled_owned());
        let reporting = async move {
            let mut reported = None;
            loop {
                let status = if health.unready().is_empty() {
                    ServingStatus::Serving
                } else {
                    ServingStatus::NotServing
                };
                if reported.replace(status) != Some(status) {
                    reporter.set_service_status("", status).await;
                }
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        };
        let task = tokio::spawn(async move {
            tokio::select! {
                ended = serving => if let Err(error) = ended {
                    tracing::error!(%error, "the gRPC server failed");
                },
                () = reporting => {}
            }
        });
        Self { stop, task }
    }

    /// Takes no more calls, and gives those under way a moment to end.
    pub async fn stop(mut self) {
        self.stop.cancel();
        if tokio::time::timeout(STOP_DEADLINE, &mut self.task).await.is_err() {
            self.task.abort();
        }
    }
}
