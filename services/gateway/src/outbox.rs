//! The way from a link to one player's connection, and the way back for acknowledgements.

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed},
    },
    task::Poll,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream::poll_fn};
use parking_lot::Mutex;
use prost::Message;
use throng_proto::v1::{Frame, Refusal, item::Kind, viewer_update::End};
use tokio::sync::{
    OwnedSemaphorePermit,
    mpsc::{self, error::TrySendError},
    oneshot,
};

use crate::{fanout::Outlet, meter::Meter, port::Wire};

/// What may wait for one connection. Most frames are shared with other connections.
pub(crate) const OUTBOX_FRAMES: usize = 1024;
pub(crate) const OUTBOX_BYTES: usize = 8 << 20;
/// How long a client has to read its goodbye.
pub(crate) const LINGER: Duration = Duration::from_secs(10);

/// The sending end of a connection's frames.
#[derive(Clone)]
pub(crate) struct Outbox {
    frames: mpsc::Sender<Bytes>,
    bytes: Arc<AtomicUsize>,
    /// Takes the frames instead of the channel.
    wire: Option<(Wire, Meter)>,
}

/// What a transport holds while it has frames to send: they, and the connection's place in the gateway.
type Held = Mutex<Option<(mpsc::Receiver<Bytes>, Option<OwnedSemaphorePermit>)>>;

/// Has room reserved, so that even a client with a full outbox learns why it was cut off.
pub(crate) struct LastWord(mpsc::OwnedPermit<Bytes>, Weak<Held>);

/// The stream ends after the last word.
pub(crate) fn outbox(
    place: Option<OwnedSemaphorePermit>,
) -> (Outbox, LastWord, impl Stream<Item = Bytes> + use<>) {
    let ((frames, receiver), bytes) = (mpsc::channel(OUTBOX_FRAMES), Arc::<AtomicUsize>::default());
    let held = Arc::new(Mutex::new(Some((receiver, place))));
    let last_word = LastWord(
        frames.clone().try_reserve_owned().expect("the channel is empty"),
        Arc::downgrade(&held),
    );
    let outbox = Outbox { frames, bytes: bytes.clone(), wire: None };
    let frames = poll_fn(move |context| {
        held.lock().as_mut().map_or(Poll::Ready(None), |(frames, _)| frames.poll_recv(context))
    });
    let frames = frames.inspect(move |frame: &Bytes| {
        bytes.fetch_sub(frame.len(), Relaxed);
    });
    (outbox, last_word, frames)
}

impl Outbox {
    pub(crate) fn straight_to(self, wire: Option<(Wire, Meter)>) -> Self {
        Self { wire, ..self }
    }

    /// False if it is full. A connection that has closed is about to notice, and is not slow.
    pub(crate) fn send(&self, frame: &Bytes) -> bool {
        if let Some((wire, meter)) = &self.wire {
            meter.sent(frame);
            return wire.send(frame);
        }
        let waiting = self.bytes.fetch_add(frame.len(), Relaxed);
        self.frames.is_closed()
            || (waiting < OUTBOX_BYTES
                && !matches!(self.frames.try_send(frame.clone()), Err(TrySendError::Full(_))))
    }

    /// For a sender that must not keep the connection's stream from ending.
    pub(crate) fn while_open(&self) -> impl FnOnce(Kind) + use<> {
        let (frames, bytes, wire) =
            (self.frames.downgrade(), self.bytes.clone(), self.wire.clone());
        move |item| _ = frames.upgrade().map(|frames| Self { frames, bytes, wire }.send_item(item))
    }

    pub(crate) fn send_item(&self, item: Kind) -> bool {
        self.send(&Frame::from(item).encode_to_vec().into())
    }
}

impl LastWord {
    /// A client that never reads it cannot keep its place or its frames.
    pub(crate) fn say(self, goodbye: Refusal) {
        let Self(room, held) = self;
        room.send(Frame::from(Kind::Goodbye(goodbye)).encode_to_vec().into());
        tokio::spawn(async move {
            tokio::time::sleep(LINGER).await;
            held.upgrade().map(|held| held.lock().take());
        });
    }
}

/// What a client has said of its reading. The link looks at it each tick, so saying it wakes nobody.
#[derive(Default)]
pub(crate) struct Reading {
    pub acknowledged: AtomicU32,
    pub wanted_interval_ms: AtomicU32,
    /// The last ping, until it is answered, and when it was sent.
    ping: Mutex<Option<(u32, Instant)>>,
}

impl Reading {
    /// The round trip, if `pong` answers the last ping.
    pub(crate) fn answer(&self, pong: u32) -> Option<Duration> {
        self.ping.lock().take_if(|(ping, _)| *ping == pong).map(|(_, sent)| sent.elapsed())
    }
}

pub(crate) struct SessionOutlet {
    pub frames: Outbox,
    pub reading: Arc<Reading>,
    pub arrived: Option<oneshot::Sender<()>>,
    /// Dropped unused if the link is lost.
    pub ended: oneshot::Sender<End>,
}

impl SessionOutlet {
    /// Pings a client that is in the world. Returns the bytes that wait for it, and its last
    /// acknowledged tick.
    pub(crate) fn probe(&self) -> Option<(usize, u32)> {
        let acknowledged = Some(self.acknowledged()).filter(|tick| *tick > 0)?;
        let on_wire = self.frames.wire.as_ref().map_or(0, |(wire, _)| wire.waiting_bytes());
        let (waiting, ping) = (on_wire + self.frames.bytes.load(Relaxed), fastrand::u32(1..));
        *self.reading.ping.lock() = Some((ping, Instant::now()));
        self.frames.send_item(Kind::Ping(ping));
        Some((waiting, acknowledged))
    }
}

impl Outlet for SessionOutlet {
    fn send(&mut self, frame: &Bytes) -> bool {
        self.frames.send(frame)
    }

    fn acknowledged(&self) -> u32 {
        self.reading.acknowledged.load(Relaxed)
    }

    fn wanted_interval_ms(&self) -> u32 {
        self.reading.wanted_interval_ms.load(Relaxed)
    }

    fn arrived(&mut self) {
        self.arrived.take().map(|arrived| arrived.send(()));
    }

    fn end(self, end: End) {
        self.ended.send(end).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_full_outbox_refuses_frames_and_still_takes_the_goodbye() {
        for (bytes, room) in [(1, 1023), (1 << 20, 8)] {
            let (outbox, last_word, frames) = outbox(None);
            let frame = Bytes::from(vec![0; bytes]);
            assert_eq!((0..2000).take_while(|_| outbox.send(&frame)).count(), room);
            let goodbye = throng_proto::Code::TOO_SLOW.because("full");
            last_word.say(goodbye.clone());
            drop(outbox);
            let last = std::pin::pin!(frames.skip(room)).next().await.unwrap();
            assert_eq!(Frame::decode(last).unwrap(), Kind::Goodbye(goodbye).into());
        }
    }
}
