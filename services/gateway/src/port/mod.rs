//! The player port: TLS, then gRPC or WebSocket by what the client speaks. It bounds the number of
//! sockets, and closes any on which nobody has shown a valid token for a while.

pub(crate) mod delay;
mod grpc;
mod tls;
mod websocket;
mod wire;

use std::{pin::pin, sync::Arc, time::Duration};

use axum::{Router, routing::get};
use hyper::{Request, body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto::Builder,
};
use throng_platform::{health::Health, rpc};
use throng_proto::{MAX_CLIENT_MESSAGE_BYTES, raw::PlayServer, v1::inspect_server::InspectServer};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{
    sync::CancellationToken,
    task::{AbortOnDropHandle, TaskTracker},
};
use tonic::service::Routes;
use tower::ServiceExt;

pub use self::tls::Tls;
pub(crate) use self::wire::Wire;
use crate::Gateway;

/// Sockets beyond the players' own: those being greeted, turned away or sent off.
pub const SPARE_SOCKETS: usize = 1024;
const HANDSHAKE_WITHIN: Duration = Duration::from_secs(5);
/// A socket found without a valid token this often in a row is closed, so after 10 to 15 s.
const IDLE_CHECKS: u32 = 3;
const CHECK_EVERY: Duration = Duration::from_secs(5);
const CLOSE_WITHIN: Duration = Duration::from_secs(1);

/// The socket that a request came on. It counts against the limit while any clone lives.
#[derive(Clone)]
pub(crate) struct Socket(Arc<Admitted>);

struct Admitted {
    _place: OwnedSemaphorePermit,
    /// Each voucher is a clone of this.
    vouchers: Arc<()>,
}

/// Keeps a socket open. It is given for a valid token.
pub(crate) struct Voucher {
    _counted: Arc<()>,
}

impl Socket {
    pub(crate) fn vouch(&self) -> Voucher {
        Voucher { _counted: self.0.vouchers.clone() }
    }

    /// Ends when so many checks in a row have found no voucher.
    async fn unvouched(&self, checks: u32) {
        let mut left = checks;
        loop {
            left = if Arc::strong_count(&self.0.vouchers) > 1 { checks } else { left - 1 };
            if left == 0 {
                return;
            }
            sleep(CHECK_EVERY).await;
        }
    }

    pub(crate) fn of<T>(request: &tonic::Request<T>) -> Self {
        request.extensions().get::<Self>().expect("the port adds it to every request").clone()
    }
}

#[derive(Clone)]
pub(crate) struct Port {
    routes: Router,
    tls: Option<TlsAcceptor>,
    /// Ends the accepting, and asks every socket to close.
    pub closing: CancellationToken,
    pub sockets: TaskTracker,
}

impl Port {
    pub(crate) fn open(gateway: &Arc<Gateway>, listener: TcpListener, health: Health) -> Self {
        let play = PlayServer::new(grpc::PlayService(gateway.clone()));
        let inspect = InspectServer::from_arc(gateway.clone());
        let routes = Routes::new(play.max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES))
            .add_service(inspect.max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES));
        let (routes, reporting) = rpc::with_standard_services(routes, health);
        let routes = (routes.into_axum_router())
            .route("/play", get(websocket::upgrade).with_state(gateway.clone()))
            .merge(gateway.config.pages.clone());
        let port = Self {
            routes: routes.with_state(()),
            tls: gateway.config.tls.as_ref().map(Tls::acceptor),
            closing: CancellationToken::new(),
            sockets: TaskTracker::new(),
        };
        let (accepting, tls) =
            (port.clone().accept(listener, gateway.clone()), gateway.config.tls.clone());
        tokio::spawn(port.closing.clone().run_until_cancelled_owned(async {
            let renewing = futures_util::future::OptionFuture::from(tls.map(Tls::follow_files));
            tokio::join!(accepting, reporting, renewing)
        }));
        port
    }

    async fn accept(self, mut listener: TcpListener, gateway: Arc<Gateway>) {
        let places = Arc::new(Semaphore::new(gateway.config.max_connections + SPARE_SOCKETS));
        loop {
            let (stream, _) = axum::serve::Listener::accept(&mut listener).await;
            let Ok(place) = places.clone().try_acquire_owned() else {
                gateway.metrics.closed_sockets.with("over_limit").inc();
                continue;
            };
            let socket = Socket(Arc::new(Admitted { _place: place, vouchers: Arc::default() }));
            let (port, closed) = (self.clone(), gateway.metrics.closed_sockets.clone());
            self.sockets.spawn(async move {
                if let Err(reason) = port.greet(stream, socket).await {
                    closed.with(reason).inc();
                }
            });
        }
    }

    /// An error says why this side closed the socket.
    async fn greet(&self, stream: TcpStream, socket: Socket) -> Result<(), &'static str> {
        stream.set_nodelay(true).ok();
        // Boxed, so that a socket holds the state of only the way that it takes.
        let Some(tls) = &self.tls else { return Box::pin(self.serve(stream, socket)).await };
        Box::pin(async {
            let handshake = timeout(HANDSHAKE_WITHIN, tls.accept(stream)).await;
            let stream = handshake.map_err(|_| "no_token")?.map_err(|error| {
                tracing::debug!(%error, "a TLS handshake failed");
                "tls_failed"
            })?;
            self.serve(stream, socket).await
        })
        .await
    }

    /// Returns when the socket closes, or has become a WebSocket.
    async fn serve(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        socket: Socket,
    ) -> Result<(), &'static str> {
        let mut builder = Builder::new(TokioExecutor::new());
        builder.http1().max_buf_size(32 << 10);
        (builder.http2().timer(TokioTimer::new()))
            .max_concurrent_streams(16)
            .initial_stream_window_size(64 << 10)
            .keep_alive_interval(Duration::from_secs(20))
            .keep_alive_timeout(Duration::from_secs(40));
        let (routes, of_requests) = (self.routes.clone(), socket.clone());
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(of_requests.clone());
            routes.clone().oneshot(request)
        });
        let mut connection =
            pin!(builder.serve_connection_with_upgrades(TokioIo::new(stream), service));
        // A task of its own, so that the connection's many wake-ups do not poll its timer.
        let (closing, watched) = (self.closing.clone(), socket.clone());
        let mut watch = AbortOnDropHandle::new(tokio::spawn(async move {
            closing.run_until_cancelled(watched.unvouched(IDLE_CHECKS)).await.is_some()
        }));
        let was_idle = tokio::select! {
            biased;
            _ = &mut connection => return Ok(()),
            was_idle = &mut watch => was_idle.unwrap_or(false),
        };
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            _ = connection => {}
            () = async { sleep(CLOSE_WITHIN).await; socket.unvouched(1).await } => {}
        }
        if was_idle { Err("no_token") } else { Ok(()) }
    }
}
