//! The way from a link to one player's connection, and the way back for acknowledgements.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use bytes::Bytes;
use prost::Message;
use throng_proto::v1::{Frame, item::Kind, viewer_update::End};
use tokio::sync::{mpsc, oneshot};

use crate::fanout::Outlet;

/// Frames that may wait for one connection. Most are shared with other connections.
pub(crate) const OUTBOX_FRAMES: usize = 1024;

pub(crate) fn frame(item: Kind) -> Bytes {
    Frame::from(item).encode_to_vec().into()
}

/// What a client has said of its reading. The link looks at it each tick, so saying it wakes nobody.
#[derive(Default)]
pub(crate) struct Reading {
    pub acknowledged: AtomicU32,
    pub wanted_interval_ms: AtomicU32,
}

pub(crate) struct SessionOutlet {
    pub frames: mpsc::Sender<Bytes>,
    pub reading: Arc<Reading>,
    pub arrived: Option<oneshot::Sender<()>>,
    /// Dropped unused if the link is lost.
    pub ended: oneshot::Sender<End>,
}

impl Outlet for SessionOutlet {
    fn send(&mut self, frame: Bytes) -> bool {
        // A connection that has closed is about to detach itself, and is not slow.
        !matches!(self.frames.try_send(frame), Err(mpsc::error::TrySendError::Full(_)))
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
