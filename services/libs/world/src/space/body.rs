//! One entity's place and public state: the truth, and what viewers have been told of it.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
};

use bytes::Bytes;
use prost::Message;
use throng_proto::{
    Cell, Format, Motion, Tolerance,
    packed::{EntersWriter, Packer, Row},
    v1::{Block, Entity, Slot, Trajectory},
};

use super::carriers::Ride;
use crate::{EntityId, ids::ViewerId};

/// The broad sort of an entity. An area query looks at one class and pays nothing for the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    Player,
    /// NPCs, pets and anything else that acts.
    Creature,
    /// Corpses and scenery. Clients draw these last.
    Inert,
}

/// In this order, so that a move touches the first cache line and a tick the first three.
#[repr(C, align(64))]
pub(super) struct Body {
    pub truth: Motion,
    pub truth_ms: i64,
    pub cell: Cell,
    pub active: bool,
    pub teleported: bool,
    pub gone: bool,
    pub hidden: bool,

    /// The trajectory that viewers hold, and the same in metres.
    pub trajectory: Trajectory,
    pub published: Motion,
    /// The cell in which viewers knew it at the end of the last tick, and the tick it got there.
    pub shared: Option<Cell>,
    pub shared_tick: u32,
    pub slots_tick: u32,
    /// For a rider, `truth` and `trajectory` follow from this and from its carrier.
    pub ride: Option<Box<Ride>>,
    /// For a carrier: how far its deck reaches. It is 0 for all else.
    pub deck_reach: f32,
    pub id: EntityId,
    pub kind: u32,
    pub class: Class,
    /// How often it has come out of hiding. A reveal holds for one value of this.
    pub hidings: u32,

    /// Its place in the cell's list for its class.
    pub cell_position: usize,
    pub sight: Option<Box<Sight>>,
    /// Who sees from it.
    pub viewer: Option<ViewerId>,
    slots: Vec<(Slot, u32)>,
    enter: OnceCell<Vec<u8>>,
}

/// What an entity sees beyond what is near and in the open.
#[derive(Default)]
pub(super) struct Sight {
    pub tracked: BTreeSet<EntityId>,
    pub revealed: BTreeMap<EntityId, u32>,
    /// Tracked by the engine, whatever the game tracks.
    pub party: Vec<EntityId>,
}

impl Sight {
    pub(super) fn always(&self) -> impl Iterator<Item = &EntityId> {
        self.tracked.iter().chain(&self.party)
    }
}

impl Body {
    pub(super) fn new(
        id: EntityId,
        kind: u32,
        class: Class,
        truth: Motion,
        now_ms: i64,
        cell: Cell,
    ) -> Self {
        Self {
            id,
            kind,
            class,
            truth,
            truth_ms: now_ms,
            cell,
            cell_position: 0,
            trajectory: Trajectory::default(),
            published: Motion::default(),
            shared: None,
            shared_tick: 0,
            active: false,
            teleported: false,
            gone: false,
            hidden: false,
            hidings: 0,
            sight: None,
            viewer: None,
            slots: Vec::new(),
            slots_tick: 0,
            ride: None,
            deck_reach: 0.0,
            enter: OnceCell::new(),
        }
    }

    /// A number from each cache line that a tick reads.
    #[inline]
    pub(super) fn glance(&self) -> u32 {
        self.truth.pose ^ self.trajectory.pose ^ self.published.pose ^ self.shared_tick ^ self.id.0
    }

    #[inline]
    pub(super) fn motion_at(&self, now_ms: i64, gravity: f32) -> Motion {
        self.truth.after((now_ms - self.truth_ms) as f32 * 0.001, gravity)
    }

    /// Makes `motion` what viewers hold from `tick` on. If it returns a packed row, then viewers of every
    /// format hold what that row gives.
    #[inline]
    pub(super) fn publish(
        &mut self,
        motion: &Motion,
        tick: u32,
        packer: Option<&Packer>,
    ) -> Option<Row> {
        let teleports = self.trajectory.teleports.wrapping_add(self.teleported.into());
        let mut trajectory = Trajectory::new(motion, tick, teleports);
        if self.is_carrier() {
            trajectory = trajectory.with_exact_heading(motion.heading);
        }
        let packed = packer
            .filter(|_| self.can_be_packed())
            .and_then(|packer| packer.pack(self.id.0, &self.trajectory, &trajectory));
        self.trajectory = packed.map_or(trajectory, |(_, rounded)| rounded);
        self.published = self.trajectory.motion();
        self.enter.take();
        packed.map(|(row, _)| row)
    }

    /// Whether all who have it in the shared lane hold `trajectory`, and a rounded one will do for them.
    #[inline]
    fn can_be_packed(&self) -> bool {
        self.trajectory.start_tick != 0
            && !self.hidden
            && !self.teleported
            && self.ride.is_none()
            && !self.is_carrier()
    }

    #[inline]
    pub(super) fn is_carrier(&self) -> bool {
        self.deck_reach > 0.0
    }

    /// Its ride, if viewers of this format are told of that.
    #[inline]
    fn ride_in(&self, format: Format) -> Option<&Ride> {
        self.ride.as_deref().filter(|_| format.has(Format::CARRIERS))
    }

    #[inline]
    pub(super) fn trajectory_in(&self, format: Format) -> &Trajectory {
        self.ride_in(format).map_or(&self.trajectory, |ride| &ride.trajectory)
    }

    /// How long a prediction will surely stay close enough to the truth.
    #[inline]
    pub(super) fn calm_seconds(predicted: &Motion, truth: &Motion, tolerance: Tolerance) -> f32 {
        if truth.floor.is_some() || predicted.floor.is_some() {
            return 0.0;
        }
        let error = predicted.position.distance(truth.position);
        (tolerance.metres - error).max(0.0)
            / predicted.velocity.distance(truth.velocity).max(f32::EPSILON)
    }

    #[inline]
    pub(super) fn changed_at(&self, tick: u32) -> bool {
        self.trajectory.start_tick == tick
            || self.slots_tick == tick
            || self.ride.as_ref().is_some_and(|ride| ride.trajectory.start_tick == tick)
    }

    pub(super) fn set_slot(&mut self, index: u32, data: Bytes, tick: u32) {
        match self.slots.iter_mut().find(|(slot, _)| slot.index == index) {
            Some((slot, _)) if slot.data == data => return,
            Some(entry) => *entry = (Slot { index, data }, tick),
            None if data.is_empty() => return,
            None => self.slots.push((Slot { index, data }, tick)),
        }
        self.slots_tick = tick;
        self.enter.take();
        if let Some(ride) = &mut self.ride {
            ride.enter.take();
        }
    }

    /// Whether hiding lets this body see `other`.
    pub(super) fn may_see(&self, other: &Self) -> bool {
        let revealed = |sight: &Sight| sight.revealed.get(&other.id) == Some(&other.hidings);
        !other.hidden || other.id == self.id || self.sight.as_deref().is_some_and(revealed)
    }

    /// An encoded block that holds this body's enter. It is kept until the body changes.
    pub(super) fn enter(&self, format: Format) -> &[u8] {
        self.ride_in(format).map_or(&self.enter, |ride| &ride.enter).get_or_init(|| {
            let mut entity = self.changes_after(0, Some(*self.trajectory_in(format)));
            entity.slots.retain(|slot| !slot.data.is_empty());
            (entity.kind, entity.inert) = (self.kind, self.class == Class::Inert);
            Block { enters: vec![entity], ..Block::default() }.encode_to_vec()
        })
    }

    /// False if it needs a plain enter.
    pub(super) fn pack_enter<'a>(&'a self, writer: &mut EntersWriter<'a>, tick: u32) -> bool {
        let slots = self.slots.iter().map(|(slot, _)| slot).filter(|slot| !slot.data.is_empty());
        let identity = (self.id.0, self.kind, self.class == Class::Inert);
        writer.add(identity, &self.trajectory, slots, tick)
    }

    pub(super) fn slot_bytes(&self) -> usize {
        self.slots.iter().map(|(slot, _)| slot.data.len()).sum()
    }

    /// The slots replaced after `tick`, with a trajectory or none.
    pub(super) fn changes_after(&self, tick: u32, trajectory: Option<Trajectory>) -> Entity {
        let slots = self.slots.iter().filter(|entry| entry.1 > tick).map(|entry| entry.0.clone());
        Entity { id: self.id.0, trajectory, slots: slots.collect(), ..Entity::default() }
    }
}
