//! Turns one zone's tick batches into each viewer's frames. No sockets and no clock: ticks are its
//! time, and a [`ViewerConnection`] stands for a connection.

mod frames;
mod index;
mod pacer;
mod table;
mod viewer;

use bytes::Bytes;
use throng_proto::{
    Code,
    v1::{Refusal, viewer_update::End},
};

pub use self::{
    pacer::Pacer,
    table::{Counts, ViewerTable},
};

/// A client whose acknowledgements are this far behind gets no more ticks until it has caught up.
pub const SKIP_AFTER_MS: u32 = 2000;
/// One that has not caught up after this much longer is disconnected.
pub const DISCONNECT_AFTER_MS: u32 = 30_000;
/// The most time between writes that a client may ask for. Overload goes up to a quarter of it.
pub const MAX_INTERVAL_MS: u32 = 1000;
/// A tick that is larger for some viewer is replaced by a snapshot, which comes in parts.
pub const MAX_TICK_BYTES: usize = 1 << 20;
/// Private items that may wait for a viewer's first snapshot.
pub const MAX_HELD_BYTES: usize = 1 << 20;
/// The first snapshot after a zone's move or failover counts this many times less against the budget.
/// The budget keeps newcomers from holding up those in play, and these players were in play.
const RESUMING_DISCOUNT: usize = 16;

#[derive(Clone, Copy)]
pub struct Limits {
    pub tick_ms: u32,
    pub snapshot_bytes_per_second: usize,
}

/// The goodbye for a connection that has no room for another frame.
pub(crate) fn not_reading() -> Refusal {
    Code::TOO_SLOW.because("the client is not reading its frames")
}

/// One viewer's connection.
pub trait ViewerConnection {
    /// False if the connection has no room for another frame.
    fn send(&mut self, frame: &Bytes) -> bool;
    /// The last tick that the client acknowledged.
    fn acknowledged(&self) -> u32;
    /// The time between writes that the client asked for, or 0.
    fn wanted_interval_ms(&self) -> u32;
    /// Whether the player comes from this same zone, which has moved or restarted.
    fn is_resuming(&self) -> bool {
        false
    }
    /// The zone has taken the viewer in, which now waits its turn for a snapshot.
    fn admitted(&mut self) {}
    /// The viewer's first snapshot has been sent.
    fn arrived(&mut self) {}
    /// The viewer waits in its zone's queue, and has been told its place.
    fn queued(&mut self) {}
    /// It comes before the client hears of it.
    fn logout_interrupted(&mut self) {}
    fn end(self, end: End);
}
