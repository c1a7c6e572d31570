//! A slow line, for trying a game out: it holds each message back, and keeps their order.

use std::time::Duration;

use futures_util::{Stream, StreamExt, stream::BoxStream};
use tokio::{sync::mpsc, time::Instant};
use tokio_stream::wrappers::ReceiverStream;

/// Messages on the line in one direction. Further ones wait before it.
const IN_FLIGHT: usize = 1024;

#[derive(Clone, Copy, Default)]
pub struct Delay {
    pub latency: Duration,
    /// The most that is added to the latency, at random.
    pub jitter: Duration,
}

impl Delay {
    pub(crate) fn is_none(self) -> bool {
        (self.latency + self.jitter).is_zero()
    }

    pub(crate) fn apply<T: Send + 'static>(
        self,
        stream: impl Stream<Item = T> + Send + 'static,
    ) -> BoxStream<'static, T> {
        let mut stream = stream.boxed();
        if self.is_none() {
            return stream;
        }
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
        ReceiverStream::new(held).then(release).boxed()
    }
}
