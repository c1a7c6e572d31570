//! One player's connection, on any transport: hello, lobby, world, goodbye. Each stage returns an
//! error to end the connection, and that error is the goodbye.

mod inbound;
mod lobby;
mod world;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream::BoxStream};
use throng_platform::{telemetry, tokens::Identity};
use throng_proto::{
    Code, MAX_CLIENT_MESSAGE_BYTES,
    v1::{Refusal, item::Kind},
};
use tracing::{Span, info_span};

use self::inbound::{Inbound, Messages};
use crate::{
    Gateway,
    meter::Meter,
    outbox::{LastWord, Outbox, outbox},
    port::{Socket, Voucher, Wire},
};

struct Connection {
    gateway: Arc<Gateway>,
    socket: Socket,
    voucher: Option<Voucher>,
    inbound: Inbound,
    frames: Outbox,
    /// Empty until the hello is checked.
    identity: Identity,
    /// The span of what is being done for the client, if anything. A goodbye names its trace.
    span: Span,
}

/// Starts serving a client, and returns the frames for the transport to send it. Those that
/// can go straight to `wire` do.
pub(crate) fn open(
    gateway: &Arc<Gateway>,
    socket: Socket,
    messages: Messages,
    wire: Option<Wire>,
) -> BoxStream<'static, Bytes> {
    let meter = Meter { profiler: gateway.profiler.clone(), account: Arc::default() };
    let delay = gateway.config.delay;
    let place = gateway.places.clone().try_acquire_owned().ok();
    let has_place = place.is_some();
    let (frames, last_word, stream) = outbox(place);
    let frames =
        frames.straight_to(wire.filter(|_| delay.is_none()).map(|wire| (wire, meter.clone())));
    let connection = Connection {
        inbound: Inbound::new(
            delay.apply(messages),
            gateway.metrics.received_messages.clone(),
            meter.clone(),
        ),
        socket,
        voucher: None,
        gateway: gateway.clone(),
        frames,
        identity: Identity { account: String::new(), game_master: false },
        span: Span::none(),
    };
    gateway.connections.spawn(connection.run(has_place, last_word));
    delay.apply(stream.inspect(move |frame| meter.sent(frame)))
}

pub(crate) fn too_large() -> Refusal {
    Code::MESSAGE_TOO_LARGE.because(format!("the limit is {MAX_CLIENT_MESSAGE_BYTES} bytes"))
}

impl Connection {
    async fn run(mut self, has_place: bool, last_word: LastWord) {
        let gateway = self.gateway.clone();
        gateway.metrics.connections.inc();
        let reason = if has_place {
            let stopping = || {
                Code::SHUTTING_DOWN
                    .because("connect again; the character stays in the world meanwhile")
            };
            gateway.stopping.run_until_cancelled(self.serve()).await.unwrap_or_else(stopping)
        } else {
            Code::SERVER_FULL.because(format!(
                "this gateway takes {} connections",
                gateway.config.max_connections
            ))
        };
        gateway.metrics.connections.dec();
        gateway.metrics.goodbyes.with(&reason.name).inc();
        if self.span.is_none() {
            self.span = info_span!("goodbye");
        }
        last_word.say(self.report(reason));
        let Self { inbound, frames, span, voucher, .. } = self;
        drop((frames, span, voucher));
        inbound.discard_rest().await;
    }

    async fn serve(&mut self) -> Refusal {
        match self.lobby().await {
            Ok(character) => self.play(character).await,
            Err(refusal) => refusal,
        }
    }

    fn send(&self, item: Kind) -> Result<(), Refusal> {
        if self.frames.send_item(item) {
            Ok(())
        } else {
            Err(Code::TOO_SLOW.because("the client is not reading its frames"))
        }
    }

    /// Refuses one request. The connection goes on.
    fn refuse(&self, refusal: Refusal) -> Result<(), Refusal> {
        self.send(Kind::Refusal(self.report(refusal)))
    }

    fn report(&self, refusal: Refusal) -> Refusal {
        let span = if self.span.is_none() { &info_span!("refusal") } else { &self.span };
        telemetry::report(refusal, &self.identity.account, span)
    }
}

/// Internal addresses and the database's own words are for the log, not for players.
fn unavailable(status: &tonic::Status) -> Refusal {
    tracing::warn!(error = status.message(), "the persistence service did not answer");
    Code::UNAVAILABLE.because("the server cannot reach its database; try again soon")
}
