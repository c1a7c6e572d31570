//! One viewer's stream of frames: when it is live, skipped, resynchronised or given up on.
//!
//! Only acknowledgements show a slow reader, since the buffers of HTTP/2 and TCP hide many seconds.

use bytes::Bytes;
use throng_proto::{
    Cell, Code, Format,
    v1::{Refusal, ViewerUpdate, item::Kind},
};

use super::{
    Counts, DISCONNECT_AFTER_MS, MAX_HELD_BYTES, MAX_INTERVAL_MS, MAX_TICK_BYTES,
    RESUMING_DISCOUNT, SKIP_AFTER_MS, ViewerConnection,
    frames::{FramesByFormat, interval_field},
    not_reading,
};
use crate::outbox::frame_of;

/// A client is given time to download its snapshot at this rate before its lag counts.
const SLOW_LINE_BYTES_PER_MS: usize = 100;
const MAX_DOWNLOAD_MS: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    /// The zone has not admitted it yet.
    Joining,
    /// It waits for the budget.
    NeedsSnapshot,
    Requested,
    Live,
    Skipping {
        since: u32,
    },
}

pub(super) struct Viewer<O> {
    pub session: u64,
    pub connection: O,
    pub state: State,
    pub cell: Cell,
    format: Format,
    /// The last tick handed to the connection, or `None` before the first snapshot.
    sent: Option<u32>,
    /// The tick from which its lag is counted: the last acknowledged, or later after a snapshot.
    lag_from: u32,
    /// Items that wait for the next write, the last tick among them, and the tick of that write.
    held: Vec<u8>,
    held_tick: u32,
    next_write: u32,
}

/// What is the same for every viewer in one tick.
#[derive(Clone, Copy)]
pub(super) struct TickTiming {
    pub number: u32,
    pub tick_ms: u32,
    pub ticks_per_write: u32,
}

impl<O: ViewerConnection> Viewer<O> {
    pub(super) fn new(session: u64, connection: O) -> Self {
        let (state, cell) = (State::Joining, Cell::default());
        Self {
            session,
            connection,
            state,
            cell,
            format: Format::PLAIN,
            sent: None,
            lag_from: 0,
            held: Vec::new(),
            held_tick: 0,
            next_write: 0,
        }
    }

    /// Handles one tick. An error is why the connection must end.
    #[inline]
    pub(super) fn serve(
        &mut self,
        timing: TickTiming,
        update: &ViewerUpdate,
        frames: &mut FramesByFormat,
        counts: &mut Counts,
    ) -> Result<(), Refusal> {
        let old = self.cell;
        if let Some(cell) = update.cell {
            self.cell = cell.into();
            self.format = Format(update.format);
        }
        if update.logout_interrupted {
            self.connection.logout_interrupted();
        }
        match self.state {
            State::Joining if update.cell.is_some() => {
                self.connection.admitted();
                self.state = State::NeedsSnapshot;
            }
            State::Joining => {
                if let Some(place) = update.queue {
                    self.connection.queued();
                    self.send(&frame_of(Kind::Queue(place)), counts)?;
                }
            }
            State::Requested if update.snapshot => {
                self.send_snapshot(timing, update, frames, counts)?
            }
            State::Live => {
                if !self.is_behind(timing) {
                    return self.send_tick(timing, old, update, frames, counts);
                }
                self.state = State::Skipping { since: timing.number };
                counts.skips += 1;
            }
            State::Skipping { .. } if Some(self.connection.acknowledged()) == self.sent => {
                self.state = State::NeedsSnapshot
            }
            State::Skipping { since }
                if timing.number.saturating_sub(since).saturating_mul(timing.tick_ms)
                    > DISCONNECT_AFTER_MS =>
            {
                return Err(Code::TOO_SLOW.because(format!(
                    "the last tick sent went unacknowledged for {} s",
                    DISCONNECT_AFTER_MS / 1000
                )));
            }
            _ => {}
        }
        self.held.extend_from_slice(&update.mail);
        // Private items may name entities, so none goes before the first snapshot.
        if self.sent.is_some() {
            self.flush(counts)
        } else if self.held.len() > MAX_HELD_BYTES {
            Err(Code::TOO_SLOW.because("too many messages wait for the first snapshot"))
        } else {
            Ok(())
        }
    }

    /// Adds a broadcast to the next write, whether or not ticks are being skipped. Others' talk must not
    /// end a long wait for the first snapshot, so there it has only half the room.
    pub(super) fn hold(&mut self, items: &[u8]) {
        if self.sent.is_some() || self.held.len() + items.len() <= MAX_HELD_BYTES / 2 {
            self.held.extend_from_slice(items);
        }
    }

    /// Sends what is held and the last private items, as far as the connection takes them.
    pub(super) fn finish(&mut self, private_items: &[u8], counts: &mut Counts) {
        self.held.extend_from_slice(private_items);
        self.flush(counts).ok();
    }

    fn flush(&mut self, counts: &mut Counts) -> Result<(), Refusal> {
        if self.held.is_empty() {
            return Ok(());
        }
        self.sent = self.sent.max(Some(self.held_tick));
        let frame = std::mem::take(&mut self.held).into();
        self.send(&frame, counts)
    }

    /// Several ticks per write delay acknowledgements by as much, which is not the client's fault.
    #[inline]
    fn is_behind(&mut self, timing: TickTiming) -> bool {
        let (acknowledged, sent) = (self.connection.acknowledged(), self.sent.unwrap_or(0));
        if acknowledged <= sent {
            self.lag_from = self.lag_from.max(acknowledged);
        }
        sent.saturating_sub(self.lag_from).saturating_mul(timing.tick_ms)
            > SKIP_AFTER_MS + self.ticks_per_write(timing) * timing.tick_ms
    }

    #[inline]
    fn ticks_per_write(&self, timing: TickTiming) -> u32 {
        match self.connection.wanted_interval_ms() {
            0 => timing.ticks_per_write,
            wanted_ms => {
                (wanted_ms.min(MAX_INTERVAL_MS) / timing.tick_ms).max(timing.ticks_per_write)
            }
        }
    }

    #[inline]
    fn send_tick(
        &mut self,
        timing: TickTiming,
        old: Cell,
        update: &ViewerUpdate,
        frames: &mut FramesByFormat,
        counts: &mut Counts,
    ) -> Result<(), Refusal> {
        let frames = frames.of(self.format);
        let personal;
        let tick = if update.personal.is_empty() {
            frames.tick(old, self.cell)
        } else {
            personal = frames.tick_with(old, self.cell, &update.personal);
            &personal
        };
        let ticks_per_write = self.ticks_per_write(timing);
        if tick.items_end > MAX_TICK_BYTES {
            self.state = State::NeedsSnapshot;
            self.held.extend_from_slice(&update.mail);
            return self.flush(counts);
        }
        if ticks_per_write == 1 && self.held.is_empty() && update.mail.is_empty() {
            self.sent = Some(timing.number);
            return self.send(&tick.frame, counts);
        }
        self.held.extend_from_slice(&tick.frame[..tick.items_end]);
        self.held.extend_from_slice(&update.mail);
        self.held_tick = timing.number;
        if timing.number < self.next_write && self.held.len() < MAX_TICK_BYTES {
            return Ok(());
        }
        // Viewers take turns by session number, so that each tick has an even share of the writes.
        let turn = (u64::from(timing.number) + self.session) % u64::from(ticks_per_write);
        self.next_write = timing.number.saturating_add(ticks_per_write - turn as u32);
        self.held.extend(interval_field(ticks_per_write * timing.tick_ms));
        self.flush(counts)
    }

    fn send_snapshot(
        &mut self,
        timing: TickTiming,
        update: &ViewerUpdate,
        frames: &mut FramesByFormat,
        counts: &mut Counts,
    ) -> Result<(), Refusal> {
        let parts = frames.of(self.format).snapshot(self.cell, &update.personal);
        let bytes: usize = parts.iter().map(Bytes::len).sum();
        parts.iter().try_for_each(|part| self.send(part, counts))?;
        counts.snapshots += 1;
        let is_resuming = self.sent.is_none() && self.connection.is_resuming();
        counts.budgeted_bytes += if is_resuming { bytes / RESUMING_DISCOUNT } else { bytes };
        if self.sent.replace(timing.number).is_none() {
            self.connection.arrived();
        } else {
            counts.resyncs += 1;
        }
        self.state = State::Live;
        self.lag_from = timing.number.saturating_add(
            (bytes / SLOW_LINE_BYTES_PER_MS).min(MAX_DOWNLOAD_MS) as u32 / timing.tick_ms,
        );
        Ok(())
    }

    #[inline]
    fn send(&mut self, frame: &Bytes, counts: &mut Counts) -> Result<(), Refusal> {
        counts.frames += 1;
        counts.bytes += frame.len();
        if self.connection.send(frame) { Ok(()) } else { Err(not_reading()) }
    }
}
