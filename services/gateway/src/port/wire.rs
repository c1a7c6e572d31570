//! A WebSocket's socket, which whoever has a frame writes to at once. Waking a task for each frame
//! costs about as much as the write itself, so only what the socket will not take now is left to one.

use std::{
    cell::RefCell,
    collections::VecDeque,
    future::poll_fn,
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, Waker, ready},
};

use bytes::{Buf, Bytes};
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_tungstenite::tungstenite::protocol::frame::{
    FrameHeader,
    coding::{Data, OpCode},
};

use crate::outbox::{FrameSink, OUTBOX_BYTES, OUTBOX_FRAMES};

/// A close frame with the status 1000, "normal".
const CLOSE: &[u8] = &[0x88, 2, 0x03, 0xe8];

/// A frame up to this size is copied behind its header, which is cheaper than a vectored write.
const JOINED_BYTES: usize = 4096;

thread_local! {
    static JOINED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

pub(super) trait Io: AsyncRead + AsyncWrite + Send + 'static {}
impl<T: AsyncRead + AsyncWrite + Send + 'static> Io for T {}

pub(super) struct Wire<T>(Mutex<State<T>>);

/// The socket as the WebSocket library sees it in one poll, in which that reads it and answers pings.
pub(super) struct Polled<'a, 'b, T> {
    pub wire: &'a Wire<T>,
    pub context: &'a mut Context<'b>,
}

struct State<T> {
    io: T,
    /// A frame that has been queued, and not offered to the socket yet.
    queued: Option<Bytes>,
    /// Headers and frames that the socket has not taken, and their bytes.
    waiting: VecDeque<Bytes>,
    waiting_bytes: usize,
    /// Nothing more is added.
    closed: bool,
    flusher: Waker,
}

impl<T: Io + Unpin> Wire<T> {
    pub(super) fn new(io: T) -> Self {
        let flusher = Waker::noop().clone();
        Self(Mutex::new(State {
            io,
            queued: None,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            closed: false,
            flusher,
        }))
    }

    /// Writes what waits, until the wire is closed and all is out, or the socket fails.
    pub(super) async fn flush_until_closed(&self) -> io::Result<()> {
        poll_fn(|context| {
            let state = &mut *self.0.lock();
            state.flusher.clone_from(context.waker());
            while let Some(first) = state.waiting.front_mut() {
                let written = ready!(Pin::new(&mut state.io).poll_write(context, first))?;
                if written == 0 {
                    return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
                }
                first.advance(written);
                state.waiting_bytes -= written;
                state.waiting.pop_front_if(|first| first.is_empty());
            }
            ready!(Pin::new(&mut state.io).poll_flush(context))?;
            if state.closed {
                Pin::new(&mut state.io).poll_shutdown(context)
            } else {
                Poll::Pending
            }
        })
        .await
    }
}

impl<T: Io + Unpin> FrameSink for Wire<T> {
    fn send(&self, frame: &Bytes) -> bool {
        let has_room = self.queue(frame);
        self.flush();
        has_room
    }

    fn queue(&self, frame: &Bytes) -> bool {
        let mut state = self.0.lock();
        state.write_queued();
        let has_room = state.has_room();
        if has_room {
            state.queued = Some(frame.clone());
        }
        has_room
    }

    fn flush(&self) {
        self.0.lock().write_queued();
    }

    fn end(&self, frame: &Bytes) {
        let mut state = self.0.lock();
        state.write_queued();
        state.write_frame(frame);
        state.write(CLOSE, &Bytes::new());
        state.closed = true;
        state.flusher.wake_by_ref();
    }

    fn waiting_bytes(&self) -> usize {
        self.0.lock().waiting_bytes
    }
}

impl<T: Io + Unpin> State<T> {
    fn has_room(&self) -> bool {
        self.waiting_bytes < OUTBOX_BYTES && self.waiting.len() < 2 * OUTBOX_FRAMES
    }

    fn write_queued(&mut self) {
        if let Some(frame) = self.queued.take() {
            self.write_frame(&frame);
        }
    }

    fn write_frame(&mut self, frame: &Bytes) {
        let header = FrameHeader { opcode: OpCode::Data(Data::Binary), ..FrameHeader::default() };
        let (mut room, length) = ([0; 10], frame.len() as u64);
        header.format(length, &mut &mut room[..]).expect("a server's header has ten bytes at most");
        self.write(&room[..header.len(length)], frame);
    }

    /// A failure counts as a full socket here, and the flusher then meets it too.
    fn write(&mut self, head: &[u8], body: &Bytes) {
        if self.closed {
            return;
        }
        let (mut written, mut is_flushed) = (0, false);
        if self.waiting.is_empty() {
            let attempt = poll_fn(|context| {
                let io = Pin::new(&mut self.io);
                written = ready!(if body.len() <= JOINED_BYTES {
                    JOINED.with_borrow_mut(|joined| {
                        joined.clear();
                        joined.extend_from_slice(head);
                        joined.extend_from_slice(body);
                        io.poll_write(context, joined)
                    })
                } else {
                    io.poll_write_vectored(context, &[IoSlice::new(head), IoSlice::new(body)])
                })?;
                Pin::new(&mut self.io).poll_flush(context)
            });
            // One task writes to every viewer, which tokio would otherwise stop after 128.
            let outcome = tokio::task::unconstrained(attempt).now_or_never();
            is_flushed = matches!(outcome, Some(Ok(()))) && written == head.len() + body.len();
        }
        if !is_flushed {
            let of_head = written.min(head.len());
            let rest = [Bytes::copy_from_slice(&head[of_head..]), body.slice(written - of_head..)];
            self.waiting_bytes += head.len() + body.len() - written;
            self.waiting.extend(rest.into_iter().filter(|part| !part.is_empty()));
            self.flusher.wake_by_ref();
        }
    }
}

impl<T: Io + Unpin> io::Read for Polled<'_, '_, T> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let mut buffer = ReadBuf::new(room);
        match Pin::new(&mut self.wire.0.lock().io).poll_read(self.context, &mut buffer) {
            Poll::Ready(outcome) => outcome.map(|()| buffer.filled().len()),
            Poll::Pending => Err(io::ErrorKind::WouldBlock.into()),
        }
    }
}

/// Takes each write whole, so that no frame comes into the middle of a pong.
impl<T: Io + Unpin> io::Write for Polled<'_, '_, T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut state = self.wire.0.lock();
        if !state.has_room() {
            return Err(io::Error::other("the client is not reading"));
        }
        state.write(bytes, &Bytes::new());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use futures_util::StreamExt;
    use tokio_tungstenite::{WebSocketStream, tungstenite::protocol::Role};

    use super::*;

    /// The narrow pipes cut frames at every place, headers included.
    #[tokio::test]
    async fn frames_arrive_whole_and_in_order_through_a_socket_that_takes_a_few_bytes_at_a_time() {
        for width in [1, 3, 7, 200, 1 << 20] {
            let (near, far) = tokio::io::duplex(width);
            let wire = Wire::new(near);
            let frames = [0, 1, 125, 126, 9, 70_000, 2]
                .map(|length| Bytes::from(vec![length as u8; length]));
            let send = async {
                for frame in &frames {
                    assert!(wire.send(frame));
                    tokio::task::yield_now().await;
                }
                wire.end(&frames[0]);
                wire.send(&frames[1]);
            };
            let client = WebSocketStream::from_raw_socket(far, Role::Client, None).await;
            let read = client.take(frames.len() + 2).map(Result::unwrap).collect::<Vec<_>>();
            let ((), flushed, mut messages) = tokio::join!(send, wire.flush_until_closed(), read);
            assert!(flushed.is_ok() && messages.pop().unwrap().is_close());
            assert!(messages.pop().unwrap().is_empty());
            assert!(messages.into_iter().map(|message| message.into_data()).eq(frames.clone()));
            assert_eq!(wire.waiting_bytes(), 0);
        }
    }

    #[test]
    fn a_client_that_does_not_read_has_room_for_only_so_many_frames_and_bytes() {
        for (bytes, room) in [(10, OUTBOX_FRAMES), (1 << 20, OUTBOX_BYTES >> 20)] {
            let (near, _far) = tokio::io::duplex(1);
            let (wire, frame) = (Wire::new(near), Bytes::from(vec![0; bytes]));
            assert_eq!((0..5000).take_while(|_| wire.send(&frame)).count(), room);
        }
    }
}
