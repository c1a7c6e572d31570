//! What rules may make of something in one tick.

use crate::{Outcome, refusal::within_limit};

/// How much has been used, and in which tick. Each tick starts afresh without a visit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allowance {
    tick: u32,
    used: usize,
}

impl Allowance {
    /// The allowance with `amount` more used, unless that is past the limit.
    pub(super) fn plus(self, amount: usize, tick: u32, what: &str, limit: usize) -> Outcome<Self> {
        let used = amount + if self.tick == tick { self.used } else { 0 };
        within_limit(what, used, limit).map(|()| Self { tick, used })
    }
}
