//! A client's messages, counted against its rate and decoded.
//!
//! Nearly all are moves and acknowledgements, and what one costs is the cold memory that it touches. So a small
//! task reads them and passes them straight on, and the connection's large one wakes only for the rest.

use std::{
    num::NonZeroU32,
    pin::pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use parking_lot::Mutex;
use prost::Message;
use throng_platform::metrics::Counter;
use throng_proto::{
    Code,
    v1::{ClientMessage, Refusal, SessionInput, session_input::Kind},
};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::{meter::Meter, outbox::ClientProgress};

const MESSAGES_PER_SECOND: NonZeroU32 = NonZeroU32::new(60).unwrap();
const BURST: NonZeroU32 = NonZeroU32::new(240).unwrap();
/// A client cannot tell that its line has stalled, and moves on. So moves and acknowledgements may come
/// in a larger burst, out of what the connection has saved up: enough for a stall of half a minute.
const ROUTINE_BURST: NonZeroU32 = NonZeroU32::new(1920).unwrap();
/// After a goodbye, input is read on for this long or this many messages. Then the stream is closed.
const DISCARDED_MESSAGES: usize = 16 * BURST.get() as usize;
const DISCARD_FOR: Duration = Duration::from_secs(1);

/// What a transport delivers, or why it cannot.
pub(crate) trait Messages: Stream<Item = Result<Bytes, Refusal>> + Send + 'static {}
impl<T: Stream<Item = Result<Bytes, Refusal>> + Send + 'static> Messages for T {}

type Decoded = Result<ClientMessage, Refusal>;

/// The connection's end.
pub(super) struct Inbound {
    /// Boxed, since a channel keeps room for 32.
    messages: mpsc::Receiver<Box<Decoded>>,
    shared: Arc<Mutex<Shared>>,
    is_handling: bool,
    reader: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Shared {
    shortcut: Option<Shortcut>,
    /// Messages that the connection has not finished with. No later one may overtake them.
    unhandled: u32,
}

/// Where moves and acknowledgements go while the player is in a zone.
pub(super) struct Shortcut {
    pub session: u64,
    pub uplink: mpsc::Sender<SessionInput>,
    pub progress: Arc<ClientProgress>,
}

/// The shortcut ends when this is dropped.
pub(super) struct OpenShortcut(Arc<Mutex<Shared>>);

impl Drop for OpenShortcut {
    fn drop(&mut self) {
        self.0.lock().shortcut = None;
    }
}

impl Inbound {
    pub(super) fn new(messages: impl Messages, received: Counter, meter: Meter) -> Self {
        let limiter =
            |burst| RateLimiter::direct(Quota::per_second(MESSAGES_PER_SECOND).allow_burst(burst));
        let all_rate = limiter(ROUTINE_BURST);
        let not_yet_saved =
            NonZeroU32::new(ROUTINE_BURST.get() - BURST.get()).expect("it is the larger");
        all_rate.check_n(not_yet_saved).ok();
        let ((connection, decoded), shared) = (mpsc::channel(1), Arc::<Mutex<Shared>>::default());
        let reader = Reader {
            all_rate,
            request_rate: limiter(BURST),
            received,
            meter,
            shared: shared.clone(),
            connection,
        };
        let reader = AbortOnDropHandle::new(tokio::spawn(reader.run(messages)));
        Self { messages: decoded, shared, is_handling: false, reader }
    }

    /// Loses nothing if it is cancelled. Calling it says that the last message has been handled.
    pub(super) async fn next(&mut self) -> Decoded {
        self.shared.lock().unhandled -= u32::from(std::mem::take(&mut self.is_handling));
        let decoded = self.messages.recv().await.ok_or_else(ended)?;
        self.is_handling = true;
        *decoded
    }

    pub(super) fn open_shortcut(&self, shortcut: Shortcut) -> OpenShortcut {
        self.shared.lock().shortcut = Some(shortcut);
        OpenShortcut(self.shared.clone())
    }

    /// Reads on for a moment after the goodbye. Closing on unread messages could reset the
    /// connection before the client has read why.
    pub(super) async fn discard_rest(self) {
        drop(self.messages);
        tokio::time::timeout(DISCARD_FOR, self.reader).await.ok();
    }
}

struct Reader {
    all_rate: DefaultDirectRateLimiter,
    request_rate: DefaultDirectRateLimiter,
    received: Counter,
    meter: Meter,
    shared: Arc<Mutex<Shared>>,
    connection: mpsc::Sender<Box<Decoded>>,
}

impl Reader {
    async fn run(self, messages: impl Messages) {
        let mut messages = pin!(messages.fuse());
        loop {
            let bytes = messages.next().await.unwrap_or_else(|| Err(ended()));
            let decoded = bytes.and_then(|bytes| self.decode(&bytes));
            if self.shared.lock().takes(&decoded) {
                continue;
            }
            let (is_last, decoded) = (decoded.is_err(), Box::new(decoded));
            if self.connection.send(decoded).await.is_err() || is_last {
                return messages.take(DISCARDED_MESSAGES).for_each(async |_| {}).await;
            }
        }
    }

    fn decode(&self, bytes: &[u8]) -> Decoded {
        self.received.inc();
        let message =
            ClientMessage::decode(bytes).map_err(|error| Code::MALFORMED_MESSAGE.because(error))?;
        if self.all_rate.check().is_err()
            || (!is_routine(&message) && self.request_rate.check().is_err())
        {
            return Err(Code::TOO_MANY_MESSAGES.because(format!(
                "the limit is {MESSAGES_PER_SECOND} a second, in bursts of {BURST}"
            )));
        }
        self.meter.received(&message, bytes.len());
        Ok(message)
    }
}

impl Shared {
    /// If not, the message counts as the connection's.
    fn takes(&mut self, decoded: &Decoded) -> bool {
        let is_taken = match (decoded, &self.shortcut) {
            (Ok(message), Some(shortcut)) => {
                self.unhandled == 0 && is_routine(message) && shortcut.takes(message)
            }
            _ => false,
        };
        self.unhandled += u32::from(!is_taken);
        is_taken
    }
}

impl Shortcut {
    /// A move that finds no room is left to the connection, which refuses it.
    fn takes(&self, message: &ClientMessage) -> bool {
        if let Some(ack) = message.ack {
            self.progress.acknowledged.store(ack.tick, Relaxed);
        }
        message.r#move.is_none_or(|input| {
            let (session, kind, request) = (self.session, Some(Kind::Move(input)), message.request);
            self.uplink.try_send(SessionInput { session, kind, request }).is_ok()
        })
    }
}

fn ended() -> Refusal {
    Code::CONNECTION_LOST.because("the client ended its stream")
}

fn is_routine(message: &ClientMessage) -> bool {
    matches!(
        message,
        ClientMessage { hello: None, create: None, delete: None, enter: None, action: None, pace: None, logout: None, pong: 0, ack: _, r#move: _, request: _, command, token }
            if command.is_empty() && token.is_empty()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn after_a_goodbye_it_reads_for_a_second_or_3_840_messages() {
        for (sent, read, took_ms) in [(10, 10, 1000), (3850, 1 + 3840, 0)] {
            let count: Counter = Counter::default();
            let counted = count.clone();
            let messages = futures_util::stream::repeat(Ok(Bytes::new()))
                .take(sent)
                .inspect(move |_| _ = counted.inc());
            let messages = messages.chain(futures_util::stream::pending()).boxed();
            let meter = Meter { profiler: Default::default(), account: Default::default() };
            let start = tokio::time::Instant::now();
            Inbound::new(messages, Counter::default(), meter).discard_rest().await;
            assert_eq!((count.get(), start.elapsed().as_millis()), (read, took_ms));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_move_takes_the_shortcut_but_never_overtakes_an_action() {
        let step = |request| ClientMessage {
            r#move: Some(Default::default()),
            request,
            ..Default::default()
        };
        let action =
            ClientMessage { action: Some(Default::default()), request: 2, ..Default::default() };
        let (client, messages) = mpsc::channel(8);
        let send =
            |message: ClientMessage| client.try_send(Ok(message.encode_to_vec().into())).unwrap();
        let meter = Meter { profiler: Default::default(), account: Default::default() };
        let messages = tokio_stream::wrappers::ReceiverStream::new(messages);
        let mut inbound = Inbound::new(messages, Counter::default(), meter);
        let (uplink, mut zone) = mpsc::channel(1);
        let open = inbound.open_shortcut(Shortcut { session: 7, uplink, progress: Arc::default() });
        let mut handled = async || {
            let next = tokio::time::timeout(Duration::from_secs(1), inbound.next()).await;
            next.ok().map(|message| message.unwrap().request)
        };

        [step(1), action, step(3)].into_iter().for_each(send);
        assert_eq!([handled().await, handled().await, handled().await], [Some(2), Some(3), None]);
        assert_eq!(zone.try_recv().unwrap().request, 1);

        [step(4), step(5)].into_iter().for_each(send);
        assert_eq!([handled().await, handled().await], [Some(5), None], "the uplink is full");
        assert_eq!(zone.try_recv().unwrap().request, 4);

        drop(open);
        send(step(6));
        assert_eq!(handled().await, Some(6));
    }
}
