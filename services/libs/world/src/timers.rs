//! The game's timers, by the tick at which they are due.

use std::collections::{BTreeMap, BTreeSet};

use crate::EntityId;

pub(crate) const MAX_TIMERS: usize = 1_000_000;

/// An entity has at most one timer with each tag, and its timers go when it does.
#[derive(Default)]
pub(crate) struct Timers {
    due: BTreeMap<(EntityId, u64), u32>,
    order: BTreeSet<(u32, EntityId, u64)>,
}

impl Timers {
    pub(crate) fn len(&self) -> usize {
        self.due.len()
    }

    pub(crate) fn set(&mut self, entity: EntityId, tag: u64, tick: u32) {
        self.cancel(entity, tag);
        self.due.insert((entity, tag), tick);
        self.order.insert((tick, entity, tag));
    }

    pub(crate) fn cancel(&mut self, entity: EntityId, tag: u64) {
        if let Some(tick) = self.due.remove(&(entity, tag)) {
            self.order.remove(&(tick, entity, tag));
        }
    }

    pub(crate) fn forget(&mut self, entity: EntityId) {
        for ((_, tag), tick) in self.due.extract_if((entity, 0)..=(entity, u64::MAX), |_, _| true) {
            self.order.remove(&(tick, entity, tag));
        }
    }

    pub(crate) fn next_tick(&self) -> Option<u32> {
        self.order.first().map(|timer| timer.0)
    }

    pub(crate) fn pop_due(&mut self, tick: u32) -> Option<(EntityId, u64)> {
        let &(_, entity, tag) = self.order.first().filter(|timer| timer.0 <= tick)?;
        self.cancel(entity, tag);
        Some((entity, tag))
    }
}
