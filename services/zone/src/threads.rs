//! A fixed number of threads, which zones or shards share. Each stays on the one that it starts on.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use actix::{Arbiter, ArbiterHandle};

pub(crate) struct ThreadPool(Vec<(ArbiterHandle, Arc<AtomicU32>)>);

/// Counts towards its thread's weight until it is dropped.
pub(crate) struct Seat {
    pub arbiter: ArbiterHandle,
    weight: u32,
    total: Arc<AtomicU32>,
}

impl ThreadPool {
    pub(crate) fn new(threads: usize) -> Self {
        Self((0..threads.max(1)).map(|_| (Arbiter::new().handle(), Arc::default())).collect())
    }

    /// On the thread with the least weight.
    pub(crate) fn seat(&self, weight: u32) -> Seat {
        let lightest = self.0.iter().min_by_key(|(_, total)| total.load(Relaxed));
        let (arbiter, total) = lightest.expect("a pool has a thread").clone();
        total.fetch_add(weight, Relaxed);
        Seat { arbiter, weight, total }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.total.fetch_sub(self.weight, Relaxed);
    }
}
