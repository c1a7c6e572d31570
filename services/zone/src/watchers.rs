//! Those who are sent a zone's truth at each tick, as load tests are.

use std::time::Duration;

use throng_proto::v1::Truth;
use throng_world::engine::Space;
use tonic::Status;

use crate::inbox::ResponseSender;

const MAX_WATCHERS: usize = 8;

/// Each with the number of ticks between its censuses.
#[derive(Default)]
pub(crate) struct Watchers(Vec<(u32, ResponseSender<Truth>)>);

impl Watchers {
    pub(crate) fn add(&mut self, every_ticks: u32, sender: ResponseSender<Truth>) {
        if self.0.len() < MAX_WATCHERS {
            self.0.push((every_ticks, sender));
        } else {
            let limit = format!("a zone has {MAX_WATCHERS} watchers at most");
            sender.try_send(Err(Status::resource_exhausted(limit))).ok();
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A watcher that has gone, or is too far behind, is dropped.
    pub(crate) fn send(&mut self, epoch: u64, number: u32, took: Duration, space: &Space) {
        self.0.retain(|(every_ticks, sender)| {
            let census = number.is_multiple_of(*every_ticks).then(|| space.census());
            let truth = Truth { epoch, number, tick_us: took.as_micros() as u32, census };
            sender.try_send(Ok(truth)).is_ok()
        });
    }
}
