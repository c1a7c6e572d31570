//! A service stops although a client, a caller or the trace collector would keep it waiting.

use throng_tests::deployment::Layout;
use tokio::net::TcpListener;
use tonic::transport::Endpoint;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use super::ended_by;
use crate::support::{EMBEDDED, join};

#[tokio::test]
async fn an_open_stream_or_a_silent_collector_holds_up_stopping_only_until_its_limit() {
    tokio::join!(open_streams(), silent_collector());
}

async fn open_streams() {
    let mut deployment = EMBEDDED.deploy().await;
    let (_ada, inspector) = (join(&deployment, "Ada").await, deployment.inspector());
    let _truth = inspector.watch("proving-ground", 0).await.unwrap();
    assert!(ended_by(3, deployment.gateways.remove(0).stop()).await.unwrap().success());

    let zone = deployment.zones.remove(0);
    let channel = Endpoint::from_shared(format!("http://{}", zone.addresses.listen)).unwrap();
    let mut health = HealthClient::new(channel.connect_lazy());
    let _health = health.watch(HealthCheckRequest::default()).await.unwrap();
    assert!(ended_by(2, zone.stop()).await.unwrap().success());
}

async fn silent_collector() {
    let collector = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}", collector.local_addr().unwrap());
    let settings = &[
        ("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.as_str()),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "600000"),
    ];
    let mut deployment = Layout { settings, ..EMBEDDED }.deploy().await;
    join(&deployment, "Ada").await;
    assert!(ended_by(1, deployment.zones.remove(0).stop()).await.unwrap().success());
}
