//! The admin port: `/livez`, `/readyz` and `/metrics`.

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::get,
};
use tokio::net::TcpListener;

use crate::Platform;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves for as long as the process runs.
pub fn serve(listener: TcpListener, platform: Platform) {
    let routes = Router::new()
        .route(
            "/livez",
            get(async |State(platform): State<Platform>| {
                verdict("stuck", &platform.health.stuck())
            }),
        )
        .route(
            "/readyz",
            get(async |State(platform): State<Platform>| {
                verdict("waiting for", &platform.health.unready())
            }),
        )
        .route(
            "/metrics",
            get(async |State(platform): State<Platform>| {
                ([(CONTENT_TYPE, OPEN_METRICS)], platform.metrics.render())
            }),
        )
        .with_state(platform);
    tokio::spawn(axum::serve(listener, routes).into_future());
}

fn verdict(trouble: &str, parts: &[String]) -> (StatusCode, String) {
    match parts {
        [] => (StatusCode::OK, "ok\n".to_owned()),
        _ => (StatusCode::SERVICE_UNAVAILABLE, format!("{trouble}: {}\n", parts.join(", "))),
    }
}
