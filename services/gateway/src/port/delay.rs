//! A slow line, for trying a game out: it holds each message back, and keeps their order.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, future::Either, stream::BoxStream};
use throng_proto::v1::item::Kind;
use tokio::{sync::mpsc, time::Instant};
use tokio_stream::wrappers::ReceiverStream;

use crate::{
    fanout::not_reading,
    outbox::{FrameSink, frame_of},
};

/// Messages on the line in one direction. Further ones wait before it.
const IN_FLIGHT: usize = 1024;

#[derive(Clone, Copy, Default)]
pub struct Delay {
    pub latency: Duration,
    /// The most that is added to the latency, at random.
    pub jitter: Duration,
}

impl Delay {
    fn is_none(self) -> bool {
        (self.latency + self.jitter).is_zero()
    }

    pub(crate) fn of_line(self, line: Arc<dyn FrameSink>) -> Arc<dyn FrameSink> {
        if self.is_none() {
            return line;
        }
        let (entrance, frames) = mpsc::channel(IN_FLIGHT);
        let deliver = move |(frame, is_last)| {
            if is_last {
                line.end(&frame);
            } else if !line.send(&frame) {
                line.end(&frame_of(Kind::Goodbye(not_reading())));
            }
            std::future::ready(())
        };
        tokio::spawn(self.of_stream(ReceiverStream::new(frames)).for_each(deliver));
        Arc::new(Delayed(entrance))
    }

    pub(crate) fn of_stream<T: Send + 'static, S: Stream<Item = T> + Send + 'static>(
        self,
        stream: S,
    ) -> Either<S, BoxStream<'static, T>> {
        if self.is_none() {
            return Either::Left(stream);
        }
        let mut stream = stream.boxed();
        let (line, held) = mpsc::channel(IN_FLIGHT);
        tokio::spawn(async move {
            while let Some(item) = tokio::select! {
                item = stream.next() => item,
                () = line.closed() => None,
            } {
                let due = Instant::now() + self.latency + self.jitter.mul_f32(fastrand::f32());
                line.send((due, item)).await.ok();
            }
        });
        let release = async |(due, item)| {
            tokio::time::sleep_until(due).await;
            item
        };
        Either::Right(ReceiverStream::new(held).then(release).boxed())
    }
}

/// Takes each frame, and whether it is the last.
struct Delayed(mpsc::Sender<(Bytes, bool)>);

impl FrameSink for Delayed {
    /// It keeps room for the last.
    fn send(&self, frame: &Bytes) -> bool {
        self.0.capacity() > 1 && self.0.try_send((frame.clone(), false)).is_ok()
    }

    fn end(&self, frame: &Bytes) {
        self.0.try_send((frame.clone(), true)).ok();
    }

    fn waiting_bytes(&self) -> usize {
        0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Record(parking_lot::Mutex<Vec<Bytes>>);

    impl FrameSink for Record {
        fn send(&self, frame: &Bytes) -> bool {
            self.end(frame);
            true
        }
        fn end(&self, frame: &Bytes) {
            self.0.lock().push(frame.clone());
        }
        fn waiting_bytes(&self) -> usize {
            0
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_line_holds_about_2_048_frames_and_still_delivers_the_goodbye() {
        let (delay, far) = (
            Delay { latency: Duration::from_secs(60), ..Delay::default() },
            Arc::<Record>::default(),
        );
        let (line, mut taken) = (delay.of_line(far.clone()), 0);
        while line.send(&Bytes::new()) {
            taken += 1;
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        // One is in the hands of each of the two tasks, and one place is kept for the goodbye.
        assert_eq!((taken, far.0.lock().len()), (2 * 1024 + 2 - 1, 0));
        line.end(&"bye".into());
        tokio::time::sleep(4 * delay.latency).await;
        assert_eq!(far.0.lock()[taken..], ["bye"]);
    }
}
