//! A gRPC proxy that notes each call, and can leave the calls of a method unanswered.

use std::{
    collections::HashSet,
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Instant,
};

use axum::{
    Router,
    body::Body,
    extract::{Request, State},
    response::Response,
};
use tokio::sync::SetOnce;
use tonic::{
    service::Routes,
    transport::{Channel, Endpoint, Server, server::TcpIncoming},
};
use tower::ServiceExt;

use crate::servers::eventually;

#[derive(Clone)]
pub struct Tap {
    pub address: SocketAddr,
    server: Arc<SetOnce<Channel>>,
    muted: Arc<Mutex<HashSet<String>>>,
    swallowed: Arc<Mutex<Vec<MutedCall>>>,
}

/// Its method, and when its caller gave up.
type MutedCall = (String, Option<Instant>);

impl Tap {
    /// It serves until the runtime ends. Calls wait until it is [connected](Self::connect).
    pub fn open() -> Self {
        let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).expect("a port is free");
        let tap = Self {
            address: incoming.local_addr().expect("it is bound"),
            server: Arc::default(),
            muted: Arc::default(),
            swallowed: Arc::default(),
        };
        let routes = Routes::from(Router::new().fallback(pass_on).with_state(tap.clone()));
        tokio::spawn(
            Server::builder()
                .add_routes(routes)
                .serve_with_incoming(incoming.with_nodelay(Some(true))),
        );
        tap
    }

    pub fn connect(&self, server: SocketAddr) {
        let endpoint = Endpoint::from_shared(format!("http://{server}")).expect("it is a URL");
        self.server.set(endpoint.connect_lazy()).expect("it is connected once");
    }

    pub fn mute(&self, method: &str) {
        self.muted.lock().unwrap().insert(method.to_owned());
    }

    /// Calls that are swallowed already stay unanswered.
    pub fn unmute(&self, method: &str) {
        self.muted.lock().unwrap().remove(method);
    }

    /// Waits until it has swallowed so many calls of a method.
    pub async fn swallows(&self, method: &str, count: usize) {
        eventually(method, async || self.swallowed(method).get(count - 1).map(drop)).await;
    }

    /// Waits until the caller gives up on the swallowed call with this index, and says when that was.
    pub async fn given_up(&self, method: &str, index: usize) -> Instant {
        eventually(method, async || *self.swallowed(method).get(index)?).await
    }

    fn swallowed(&self, method: &str) -> Vec<Option<Instant>> {
        let calls = self.swallowed.lock().unwrap();
        calls.iter().filter(|call| call.0 == method).map(|call| call.1).collect()
    }
}

/// Notes when a swallowed call's caller hangs up.
struct Swallowed(Tap, usize);

impl Drop for Swallowed {
    fn drop(&mut self) {
        self.0.swallowed.lock().unwrap()[self.1].1 = Some(Instant::now());
    }
}

async fn pass_on(State(tap): State<Tap>, request: Request) -> Response {
    let method = request.uri().path().rsplit('/').next().unwrap_or_default().to_owned();
    if tap.muted.lock().unwrap().contains(&method) {
        let _call = {
            let mut calls = tap.swallowed.lock().unwrap();
            calls.push((method, None));
            Swallowed(tap.clone(), calls.len() - 1)
        };
        return std::future::pending().await;
    }
    let server = tap.server.wait().await.clone();
    match server.oneshot(request.map(tonic::body::Body::new)).await {
        Ok(response) => response.map(Body::new),
        Err(error) => tonic::Status::unavailable(error.to_string()).into_http(),
    }
}
