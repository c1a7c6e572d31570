//! The tasks of a run's bots, and the tallies of those that have ended.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tokio::task::JoinSet;

use crate::driver::Tally;

/// Each tally comes with its bot's index.
#[derive(Default)]
pub(crate) struct Bots {
    playing: JoinSet<(usize, Tally)>,
    ended: Vec<(usize, Tally)>,
}

impl Bots {
    /// A bot that panics fails the run, and does not cost the report.
    pub(crate) fn spawn(
        &mut self,
        index: usize,
        bot: impl Future<Output = Tally> + Send + 'static,
    ) {
        let failure = Some(format!("bot {index} panicked"));
        self.playing.spawn(async move {
            let tally = AssertUnwindSafe(bot).catch_unwind().await;
            (index, tally.unwrap_or_else(|_| Tally { failure, ..Tally::default() }))
        });
    }

    pub(crate) fn ended(&mut self) -> &[(usize, Tally)] {
        self.ended.extend(std::iter::from_fn(|| self.playing.try_join_next()).flatten());
        &self.ended
    }

    pub(crate) fn have_all_ended(&mut self) -> bool {
        self.ended();
        self.playing.is_empty()
    }

    pub(crate) async fn finish(mut self) -> Vec<Tally> {
        self.ended.extend(self.playing.join_all().await);
        self.ended.into_iter().map(|(_, tally)| tally).collect()
    }
}
