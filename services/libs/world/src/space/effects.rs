//! Effects: things that happen in one tick. Each is split into one record per cell that it names
//! entities in, so that a viewer hears only of entities that it sees.

use std::collections::BTreeMap;

use bytes::Bytes;
use rustc_hash::FxHashMap;
use throng_proto::{Cell, v1};

use super::Space;
use crate::EntityId;

/// Something for clients to show, such as a spell and what it did to each target.
#[derive(Clone, Debug)]
pub struct Effect {
    kind: u32,
    urgent: bool,
    pub(crate) data: Bytes,
    source: Option<EntityId>,
    pub(crate) targets: Vec<(EntityId, i32)>,
}

impl Effect {
    /// `kind` is the game's own number.
    pub fn new(kind: u32) -> Self {
        Self { kind, urgent: false, data: Bytes::new(), source: None, targets: Vec::new() }
    }

    #[must_use]
    pub fn source(self, source: EntityId) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Adds targets, each with an amount such as the damage that it took.
    #[must_use]
    pub fn targets(mut self, targets: impl IntoIterator<Item = (EntityId, i32)>) -> Self {
        self.targets.extend(targets);
        self
    }

    /// Anything more, in the game's own encoding. Everyone who sees a target gets it.
    #[must_use]
    pub fn data(self, data: Vec<u8>) -> Self {
        Self { data: data.into(), ..self }
    }

    /// Clients show urgent effects before others when many come at once.
    #[must_use]
    pub fn urgent(self) -> Self {
        Self { urgent: true, ..self }
    }
}

/// One tick's effect records, by who may be told.
#[derive(Default)]
pub(super) struct SortedEffects {
    pub shared: BTreeMap<Cell, v1::Block>,
    pub hidden: FxHashMap<EntityId, Vec<v1::Effect>>,
}

impl Space {
    pub fn add_effect(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    /// Must follow `settle`, which decides each body's shared cell.
    pub(super) fn sort_effects(&mut self) -> SortedEffects {
        let mut sorted = SortedEffects::default();
        for (number, effect) in (0..).zip(std::mem::take(&mut self.effects)) {
            let source = effect.source.map(|source| (source, None));
            let targets = effect.targets.iter().map(|(target, amount)| (*target, Some(*amount)));
            for (id, amount) in source.into_iter().chain(targets) {
                let Some(body) = self.body(id) else { continue };
                let records = match body.shared {
                    Some(cell) => &mut sorted.shared.entry(cell).or_default().effects,
                    None => sorted.hidden.entry(id).or_default(),
                };
                if records.last().is_none_or(|record| record.number != number) {
                    let (kind, urgent, data) = (effect.kind, effect.urgent, effect.data.clone());
                    records.push(v1::Effect { number, kind, urgent, data, ..Default::default() });
                }
                let record = records.last_mut().expect("one was just added");
                match amount {
                    Some(amount) => {
                        record.targets.push(id.0);
                        record.amounts.push(amount);
                    }
                    None => record.source = id.0,
                }
            }
        }
        sorted
    }
}
