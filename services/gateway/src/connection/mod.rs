//! One player's connection, on any transport: hello, then lobby and world in turns, then goodbye. Each
//! stage returns an error to end the connection, and that error is the goodbye.

mod credentials;
mod hello;
mod inbound;
mod lobby;
mod places;
mod session;
mod world;

use std::{convert::Infallible, sync::Arc, time::Duration};

use bytes::Bytes;
use throng_platform::{telemetry, tokens::Verified};
use throng_proto::{
    Code, MAX_CLIENT_MESSAGE_BYTES,
    v1::{ClientMessage, Refusal, item::Kind},
};
use tokio::{task::JoinHandle, time::Instant};
use tokio_util::task::AbortOnDropHandle;
use tracing::{Span, info_span};

use self::{
    inbound::Inbound,
    places::{BanSignal, Place},
};
pub(crate) use self::{inbound::Messages, places::Places};
use crate::{
    Gateway,
    fanout::not_reading,
    meter::Meter,
    outbox::{FrameSink, Outbox},
    socket::{Socket, TokenGuard},
};

/// More than a last tick.
const UNREAD_GOODBYE_BYTES: usize = 16 << 10;
/// A third of the silence after which common proxies close a connection.
const KEEP_ALIVE_EVERY: Duration = Duration::from_secs(20);

struct Connection {
    gateway: Arc<Gateway>,
    socket: Socket,
    /// Both are taken at a valid hello.
    place: Option<Place>,
    token_guard: Option<TokenGuard>,
    inbound: Inbound,
    frames: Outbox,
    /// Empty until the hello is checked.
    token: Verified,
    /// Those that the client has named, and this server knows.
    capabilities: Vec<String>,
    ban: BanSignal,
    /// The client's number for the message that is being handled.
    request: u32,
    /// The span of what is being done for the client, if anything. A goodbye names its trace.
    span: Span,
}

/// Serves a client up to its goodbye. Returns its place in the gateway, for the transport to hold
/// until the last frames are out.
pub(crate) fn serve(
    gateway: &Arc<Gateway>,
    socket: Socket,
    messages: impl Messages,
    line: Arc<dyn FrameSink>,
) -> JoinHandle<Option<Place>> {
    let meter = Meter { profiler: gateway.profiler.clone(), account: Arc::default() };
    let (delay, received) = (gateway.config.delay, gateway.metrics.received_messages.clone());
    let connection = Connection {
        inbound: Inbound::new(delay.of_stream(messages), received, meter.clone()),
        frames: Outbox { line: delay.of_line(line), meter },
        socket,
        place: None,
        token_guard: None,
        gateway: gateway.clone(),
        token: Verified::without_claims(String::new(), false),
        capabilities: Vec::new(),
        ban: BanSignal::default(),
        request: 0,
        span: Span::none(),
    };
    gateway.connections.spawn(connection.run())
}

pub(crate) fn too_large() -> Refusal {
    Code::MESSAGE_TOO_LARGE.because(format!("the limit is {MAX_CLIENT_MESSAGE_BYTES} bytes"))
}

impl Connection {
    async fn run(mut self) -> Option<Place> {
        let gateway = self.gateway.clone();
        let goodbye_from_outside = self.goodbye_from_outside();
        let reason = tokio::select! {
            biased;
            Ok(goodbye) = goodbye_from_outside => goodbye,
            Err(goodbye) = self.serve() => goodbye,
        };
        if self.place.is_some() {
            gateway.metrics.connections.dec();
        }
        gateway.metrics.goodbyes.with(&reason.name).inc();
        if self.span.is_none() {
            self.span = info_span!("goodbye");
        }
        // The place stands for the memory of unread frames. Without those it is free before the
        // goodbye, which a client may answer by connecting again at once.
        if self.frames.line.waiting_bytes() <= UNREAD_GOODBYE_BYTES {
            self.place = None;
        }
        self.frames.say_goodbye(self.report(reason));
        drop((self.span, self.token_guard));
        tokio::select! {
            () = self.inbound.discard_rest() => {}
            () = self.socket.evicted() => {}
        }
        self.place
    }

    /// What ends a connection from outside. It waits in a task of its own, so that the connection does
    /// not look at three locks for each message.
    fn goodbye_from_outside(&self) -> AbortOnDropHandle<Refusal> {
        let stopping = self.gateway.stopping.clone();
        let ban = self.ban.clone();
        let evicted = self.socket.evicted();
        AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::select! {
                () = stopping.cancelled() => {
                    Code::SHUTTING_DOWN.because("connect again; the character stays in the world meanwhile")
                }
                banned = ban.wait() => banned.clone(),
                () = evicted => Code::CONNECTION_LOST.because("the socket has shown no token, and its room is needed"),
            }
        }))
    }

    async fn serve(&mut self) -> Result<Infallible, Refusal> {
        let opened = Instant::now();
        let keep_alive = self.keep_alive();
        let arriving = async {
            let rest = self.greet(opened).await?;
            self.lobby(rest, opened, false).await
        };
        let mut character = while_kept_alive(keep_alive, arriving).await?;
        loop {
            self.play(character).await?;
            let keep_alive = self.keep_alive();
            let back = async {
                self.return_to_lobby().await?;
                self.lobby(ClientMessage::default(), Instant::now(), true).await
            };
            character = while_kept_alive(keep_alive, back).await?;
        }
    }

    fn account(&self) -> &str {
        &self.token.identity.account
    }

    fn has_capability(&self, name: &str) -> bool {
        self.capabilities.iter().any(|known| known == name)
    }

    /// Counts the connection for its token's account.
    fn take_place(&mut self) -> Result<(), Refusal> {
        self.place = Some(self.gateway.places.take(self.account(), self.ban.clone())?);
        // Only now, or one token could hold every socket with connections that are refused.
        self.token_guard = Some(self.socket.hold_open());
        self.gateway.metrics.connections.inc();
        Ok(())
    }

    /// Sends an empty frame now and then, for as long as it is polled, so that no proxy takes a wait
    /// without ticks for a dead connection. It ends only with the goodbye for a client that does not
    /// read. Keep one for the whole wait: a new one starts its time afresh.
    fn keep_alive(&self) -> impl Future<Output = Refusal> + use<> {
        let frames = self.frames.clone();
        async move {
            loop {
                tokio::time::sleep(KEEP_ALIVE_EVERY).await;
                if !frames.send(&Bytes::new()) {
                    return not_reading();
                }
            }
        }
    }

    fn send(&self, item: Kind) -> Result<(), Refusal> {
        if self.frames.send_item(item) { Ok(()) } else { Err(not_reading()) }
    }

    /// Refuses something in the message that is being handled. The connection goes on.
    fn refuse(&self, refusal: Refusal) -> Result<(), Refusal> {
        self.send(Kind::Refusal(Refusal { request: self.request, ..self.report(refusal) }))
    }

    fn report(&self, refusal: Refusal) -> Refusal {
        let span = if self.span.is_none() { &info_span!("refusal") } else { &self.span };
        telemetry::report(refusal, self.account(), span)
    }
}

async fn while_kept_alive<T>(
    keep_alive: impl Future<Output = Refusal>,
    work: impl Future<Output = Result<T, Refusal>>,
) -> Result<T, Refusal> {
    tokio::select! {
        // Boxed, so that a connection in play does not keep room for what it does only now and then.
        outcome = Box::pin(work) => outcome,
        not_reading = keep_alive => Err(not_reading),
    }
}

/// Internal addresses and the database's own words are for the log, not for players.
fn unavailable(status: &tonic::Status) -> Refusal {
    tracing::warn!(error = status.message(), "the persistence service did not answer");
    Code::UNAVAILABLE.because("the server cannot reach its database; try again soon")
}
