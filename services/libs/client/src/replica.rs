//! The player's view exactly as of the newest tick.
//!
//! An entity is in view while either lane has it. Enters and leaves are derived from that union
//! after a whole tick, so a change of lane is neither.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use throng_proto::{
    Code, Motion,
    packed::{Malformed, Physics, RowReader, read_enters},
    v1::{self, Block, Slot, Snapshot, Tick, Trajectory},
};

use crate::{Effect, Error};

const SHARED: u8 = 1;
const PERSONAL: u8 = 2;
/// More than any zone holds.
const MAX_ENTITIES: usize = 250_000;
const MAX_EFFECT_TARGETS: usize = 250_000;
/// Further slots of an entity are ignored.
const MAX_SLOTS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Known {
    pub kind: u32,
    pub inert: bool,
    pub trajectory: Trajectory,
    /// None is empty.
    pub slots: Vec<Slot>,
    lanes: u8,
}

impl Known {
    pub fn is_in_shared_lane(&self) -> bool {
        self.lanes & SHARED != 0
    }

    pub(crate) fn set_slot(&mut self, slot: Slot) {
        self.slots.retain(|other| other.index != slot.index);
        if !slot.data.is_empty() && self.slots.len() < MAX_SLOTS {
            self.slots.push(slot);
        }
    }
}

pub(crate) enum Change {
    Entered(u32, Known),
    Moved(u32, Trajectory),
    Restated(u32, Slot),
    Left(u32),
    Effect(Effect),
}

#[derive(Default)]
pub struct Replica {
    entities: FxHashMap<u32, Known>,
    /// The parts of a snapshot so far.
    next: FxHashMap<u32, Known>,
}

impl Replica {
    pub fn entities(&self) -> impl ExactSizeIterator<Item = (u32, &Known)> {
        self.entities.iter().map(|(id, known)| (*id, known))
    }

    pub fn get(&self, id: u32) -> Option<&Known> {
        self.entities.get(&id)
    }

    /// An entity's motion in the world at a tick. `None` for a rider whose carrier is not in view.
    pub fn motion(&self, known: &Known, tick: u32, tick_ms: u32, gravity: f32) -> Option<Motion> {
        let own = |Known { trajectory, .. }: &Known| {
            let age_ms = u64::from(tick.saturating_sub(trajectory.start_tick)) * u64::from(tick_ms);
            trajectory.motion().after(age_ms as f32 / 1000.0, gravity)
        };
        match known.trajectory.carrier {
            0 => Some(own(known)),
            carrier => Some(own(known).carried_by(&own(self.get(carrier)?))),
        }
    }

    /// Forgets a snapshot that a broken connection left unfinished.
    pub(crate) fn abandon_snapshot(&mut self) {
        self.next.clear();
    }

    pub(crate) fn clear(&mut self) {
        self.entities.clear();
    }

    pub(crate) fn apply_tick(
        &mut self,
        tick: Tick,
        physics: Physics,
        changes: &mut Vec<Change>,
    ) -> Result<(), Error> {
        let (number, mut left, mut effects) = (tick.number, Vec::new(), Vec::new());
        for (lane, mut block) in lanes(tick) {
            let rows = block
                .trajectories(number)
                .map_err(|_| violation("a block's columns differ in length"))?;
            take_enters(&mut block, number, |entity| {
                let (id, known) = whole(entity, lane)?;
                let lanes = self.entities.get(&id).map_or(0, |old| old.lanes);
                if lanes & lane != 0 {
                    return Err(violation(format!("entity {id} entered twice")));
                }
                self.replace(id, Known { lanes: lanes | lane, ..known }, changes)
            })?;
            for (id, trajectory) in rows {
                let known = self.member(id, lane)?;
                known.trajectory =
                    Trajectory { teleports: known.trajectory.teleports, ..trajectory };
                changes.push(Change::Moved(id, known.trajectory));
            }
            for packed in &block.packed {
                let mut rows = RowReader::new(packed)?;
                while let Some(row) = rows.next_row()? {
                    let known = self.member(row.id, lane)?;
                    known.trajectory = row.apply(&known.trajectory, number, physics, rows.steps)?;
                    changes.push(Change::Moved(row.id, known.trajectory));
                }
            }
            for v1::Entity { id, trajectory, slots, .. } in block.changes {
                let known = self.member(id, lane)?;
                if let Some(trajectory) = trajectory {
                    known.trajectory = trajectory;
                    changes.push(Change::Moved(id, trajectory));
                }
                for slot in slots {
                    known.set_slot(slot.clone());
                    changes.push(Change::Restated(id, slot));
                }
            }
            for effect in block.effects {
                for id in
                    effect.targets.iter().chain(Some(&effect.source).filter(|source| **source != 0))
                {
                    self.member(*id, lane)?;
                }
                effects.push(effect);
            }
            for id in block.leaves {
                self.member(id, lane)?.lanes &= !lane;
                left.push(id);
            }
        }
        for id in left {
            if self.entities.get(&id).is_some_and(|known| known.lanes == 0) {
                self.entities.remove(&id);
                changes.push(Change::Left(id));
            }
        }
        split_effects(effects, changes)
    }

    /// Keeps a snapshot part's entities for `finish_snapshot`.
    pub(crate) fn add_part(&mut self, part: Snapshot) -> Result<(), Error> {
        let tick = part.tick.unwrap_or_default();
        let number = tick.number;
        for (lane, mut block) in lanes(tick) {
            take_enters(&mut block, number, |entity| {
                let (id, known) = whole(entity, lane)?;
                self.next.entry(id).or_insert(known).lanes |= lane;
                check_size(self.next.len())
            })?;
        }
        Ok(())
    }

    /// Makes the snapshot the replica. The changes are the difference.
    pub(crate) fn finish_snapshot(&mut self, changes: &mut Vec<Change>) -> Result<(), Error> {
        let next = std::mem::take(&mut self.next);
        changes.extend(
            self.entities
                .extract_if(|id, _| !next.contains_key(id))
                .map(|(id, _)| Change::Left(id)),
        );
        next.into_iter().try_for_each(|(id, known)| self.replace(id, known, changes))
    }

    fn replace(&mut self, id: u32, new: Known, changes: &mut Vec<Change>) -> Result<(), Error> {
        match self.entities.get(&id) {
            None => changes.push(Change::Entered(id, new.clone())),
            Some(old) => {
                changes.extend(
                    (old.trajectory != new.trajectory).then_some(Change::Moved(id, new.trajectory)),
                );
                let set = new.slots.iter().filter(|slot| !old.slots.contains(slot)).cloned();
                let cleared = old
                    .slots
                    .iter()
                    .filter(|slot| new.slots.iter().all(|other| other.index != slot.index));
                let cleared = cleared.map(|slot| Slot { index: slot.index, ..Slot::default() });
                changes.extend(set.chain(cleared).map(|slot| Change::Restated(id, slot)));
            }
        }
        self.entities.insert(id, new);
        check_size(self.entities.len())
    }

    fn member(&mut self, id: u32, lane: u8) -> Result<&mut Known, Error> {
        let known = self.entities.get_mut(&id).filter(|known| known.lanes & lane != 0);
        known.ok_or_else(|| violation(format!("entity {id} was named before its enter")))
    }
}

fn lanes(tick: Tick) -> impl Iterator<Item = (u8, Block)> {
    let shared = tick.shared.into_iter().map(|block| (SHARED, block));
    shared.chain(tick.personal.into_iter().map(|block| (PERSONAL, block)))
}

/// The plain ones, and then the packed.
fn take_enters(
    block: &mut Block,
    tick: u32,
    mut take: impl FnMut(v1::Entity) -> Result<(), Error>,
) -> Result<(), Error> {
    block.enters.drain(..).try_for_each(&mut take)?;
    block.packed_enters.iter().try_for_each(|packed| read_enters(packed, tick, &mut take))
}

#[doc(hidden)]
impl From<Malformed> for Error {
    fn from(Malformed(cause): Malformed) -> Self {
        violation(cause)
    }
}

fn whole(entity: v1::Entity, lanes: u8) -> Result<(u32, Known), Error> {
    let trajectory = entity.trajectory.ok_or_else(|| violation("an enter has no trajectory"))?;
    let mut known =
        Known { kind: entity.kind, inert: entity.inert, trajectory, slots: Vec::new(), lanes };
    // Copied, or a slot that never changes would keep its whole frame in memory.
    entity
        .slots
        .into_iter()
        .for_each(|slot| known.set_slot(Slot { data: slot.data.to_vec().into(), ..slot }));
    Ok((entity.id, known))
}

/// Joins the records of each effect, and makes one change for each of its targets.
fn split_effects(records: Vec<v1::Effect>, changes: &mut Vec<Change>) -> Result<(), Error> {
    // Each target gets a copy of the data, so a small frame could otherwise take gigabytes.
    if records.iter().map(|record| record.targets.len()).sum::<usize>() > MAX_EFFECT_TARGETS {
        return Err(violation(format!("a tick's effects have over {MAX_EFFECT_TARGETS} targets")));
    }
    let mut effects = BTreeMap::<u32, v1::Effect>::new();
    for record in records {
        if record.targets.len() != record.amounts.len() {
            return Err(violation("an effect's columns differ in length"));
        }
        let effect = effects.entry(record.number).or_default();
        effect.targets.extend(record.targets);
        effect.amounts.extend(record.amounts);
        effect.source = effect.source.max(record.source);
        (effect.kind, effect.urgent, effect.data) = (record.kind, record.urgent, record.data);
    }
    for v1::Effect { kind, urgent, data, source, targets, amounts, .. } in effects.into_values() {
        if data.len() > 1024 {
            return Err(violation("an effect's data is over its limit"));
        }
        let effect = Effect {
            kind,
            urgent,
            data: data.to_vec(),
            source: (source != 0).then_some(source),
            target: None,
            amount: 0,
        };
        let shares = targets.iter().zip(amounts).map(|(id, amount)| Effect {
            target: Some(*id),
            amount,
            ..effect.clone()
        });
        changes.extend(shares.map(Change::Effect));
        changes.extend(targets.is_empty().then_some(Change::Effect(effect)));
    }
    Ok(())
}

fn check_size(entities: usize) -> Result<(), Error> {
    if entities > MAX_ENTITIES {
        Err(violation(format!("a view holds over {MAX_ENTITIES} entities")))
    } else {
        Ok(())
    }
}

pub(crate) fn violation(detail: impl std::fmt::Display) -> Error {
    Error::new(Code::BAD_FRAME, detail)
}
