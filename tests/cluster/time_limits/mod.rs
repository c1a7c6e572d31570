//! What happens when something takes longer than its limit. The cases of one test only wait, so they
//! run at once.

mod calls;
mod players;
mod stopping;
mod storage;

use std::time::{Duration, Instant};

/// Far more than a busy machine adds.
const SLACK: Duration = Duration::from_secs(10);

/// `start` must be from before the wait began.
#[track_caller]
fn assert_ended_by(limit_seconds: u64, start: Instant, end: Instant) {
    let (limit, took) = (Duration::from_secs(limit_seconds), end - start);
    assert!((limit..limit + SLACK).contains(&took), "{took:?} against a limit of {limit:?}");
}

/// Runs a wait that only its limit can end.
async fn ended_by<T>(limit_seconds: u64, wait: impl Future<Output = T>) -> T {
    let start = Instant::now();
    let outcome = tokio::time::timeout(Duration::from_secs(limit_seconds) + SLACK, wait).await;
    assert_ended_by(limit_seconds, start, Instant::now());
    outcome.expect("it has ended")
}
