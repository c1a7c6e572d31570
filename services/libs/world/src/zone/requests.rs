//! Work that a rule wants done off the tick, such as a call to the studio's own service. The world
//! only carries it out to its driver, and the answer back in.

use std::{pin::Pin, time::Duration};

use super::Zone;
use crate::{Game, Outcome, RequestId, refusal::within_limit};

const MAX_OUTSTANDING: usize = 1024;
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub type Work = Pin<Box<dyn Future<Output = Vec<u8>> + Send>>;

#[derive(Default)]
pub(crate) struct Requests {
    pub new: Vec<(RequestId, Work)>,
    pub outstanding: usize,
    count: u64,
}

impl<G: Game> Zone<G> {
    /// Runs `work` on a tokio runtime, away from the tick, for 30 s at most. [`Game::answered`] gets
    /// its result at a later tick, unless the zone has ended by then.
    pub fn request(
        &mut self,
        work: impl Future<Output = Vec<u8>> + Send + 'static,
    ) -> Outcome<RequestId> {
        let requests = &mut self.requests;
        within_limit("requests under way", requests.outstanding + 1, MAX_OUTSTANDING)?;
        (requests.outstanding, requests.count) = (requests.outstanding + 1, requests.count + 1);
        requests.new.push((RequestId(requests.count), Box::pin(work)));
        Ok(RequestId(requests.count))
    }
}
