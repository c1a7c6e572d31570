//! The way from a link to one player's connection, and the way back for acknowledgements.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use throng_proto::v1::{Frame, Refusal, item::Kind, viewer_update::End};
use tokio::sync::{oneshot, watch};

use crate::{fanout::ViewerConnection, meter::Meter};

/// What may wait for one connection. Most frames are shared with other connections.
pub(crate) const OUTBOX_FRAMES: usize = 1024;
pub(crate) const OUTBOX_BYTES: usize = 8 << 20;
/// How long a client has to read its goodbye. One that does not cannot keep its place or its frames.
pub(crate) const LINGER: Duration = Duration::from_secs(10);

/// A transport's sending side. Any thread may use it, and no method waits.
pub(crate) trait FrameSink: Send + Sync {
    /// False if too much is waiting already. A line that has ended or broken takes frames and drops
    /// them: its reader is about to notice, and is not slow.
    fn send(&self, frame: &Bytes) -> bool;
    /// The same, but the frame may wait for [`FrameSink::flush`] or the next `send`.
    fn queue(&self, frame: &Bytes) -> bool {
        self.send(frame)
    }
    fn flush(&self) {}
    /// Sends a last frame whatever is waiting, so that even a slow client learns why it was cut off.
    fn end(&self, frame: &Bytes);
    fn waiting_bytes(&self) -> usize;
}

pub(crate) fn frame_of(item: Kind) -> Bytes {
    Frame::from(item).encode_to_vec().into()
}

/// A connection's line, as the network profiler sees it.
#[derive(Clone)]
pub(crate) struct Outbox {
    pub line: Arc<dyn FrameSink>,
    pub meter: Meter,
}

impl Outbox {
    pub(crate) fn send(&self, frame: &Bytes) -> bool {
        self.meter.sent(frame);
        self.line.send(frame)
    }

    pub(crate) fn send_item(&self, item: Kind) -> bool {
        self.send(&frame_of(item))
    }

    pub(crate) fn say_goodbye(&self, goodbye: Refusal) {
        let frame = frame_of(Kind::Goodbye(goodbye));
        self.meter.sent(&frame);
        self.line.end(&frame);
    }
}

/// What a client has said of its reading. The link looks at it each tick, so saying it wakes nobody.
#[derive(Default)]
pub(crate) struct ClientProgress {
    pub acknowledged: AtomicU32,
    pub wanted_interval_ms: AtomicU32,
    /// Set by the link, and taken by the connection when it next matters.
    pub logout_interrupted: AtomicBool,
    /// The last ping, until it is answered, and when it was sent.
    ping: Mutex<Option<(u32, Instant)>>,
}

impl ClientProgress {
    /// The round trip, if `pong` answers the last ping.
    pub(crate) fn answer(&self, pong: u32) -> Option<Duration> {
        self.ping.lock().take_if(|(ping, _)| *ping == pong).map(|(_, sent)| sent.elapsed())
    }
}

/// What a session waits for before its first snapshot.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Waiting {
    ForPlace,
    ForSnapshot,
}

/// Its frames are only queued. The link [writes them](crate::writes) after each tick.
pub(crate) struct SessionConnection {
    pub frames: Outbox,
    pub progress: Arc<ClientProgress>,
    pub is_resuming: bool,
    /// Sent each time that the zone tells a place in its queue, and once when it admits the player.
    pub waiting: watch::Sender<Waiting>,
    pub arrived: Option<oneshot::Sender<()>>,
    /// Dropped unused if the link is lost.
    pub ended: oneshot::Sender<End>,
}

impl SessionConnection {
    /// Pings a client that is in the world. Returns the bytes that wait for it, and its last
    /// acknowledged tick.
    pub(crate) fn ping(&self) -> Option<(usize, u32)> {
        let acknowledged = Some(self.acknowledged()).filter(|tick| *tick > 0)?;
        let (waiting, ping) = (self.frames.line.waiting_bytes(), fastrand::u32(1..));
        *self.progress.ping.lock() = Some((ping, Instant::now()));
        self.frames.send_item(Kind::Ping(ping));
        Some((waiting, acknowledged))
    }
}

impl ViewerConnection for SessionConnection {
    fn send(&mut self, frame: &Bytes) -> bool {
        self.frames.meter.sent(frame);
        self.frames.line.queue(frame)
    }

    fn acknowledged(&self) -> u32 {
        self.progress.acknowledged.load(Relaxed)
    }

    fn wanted_interval_ms(&self) -> u32 {
        self.progress.wanted_interval_ms.load(Relaxed)
    }

    fn is_resuming(&self) -> bool {
        self.is_resuming
    }

    fn arrived(&mut self) {
        self.arrived.take().map(|arrived| arrived.send(()));
    }

    fn admitted(&mut self) {
        self.waiting.send_replace(Waiting::ForSnapshot);
    }

    fn queued(&mut self) {
        self.waiting.send_replace(Waiting::ForPlace);
    }

    fn logout_interrupted(&mut self) {
        self.progress.logout_interrupted.store(true, Relaxed);
    }

    fn end(self, end: End) {
        self.frames.line.flush();
        self.ended.send(end).ok();
    }
}
