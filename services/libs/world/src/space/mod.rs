//! Where entities are, what they show, and who sees it.
//!
//! Rules change bodies freely during a tick. [`Space::publish`] then compares each changed body's
//! state with its state at the end of the last tick, and everything that viewers are told, enters
//! and leaves included, follows from that comparison alone.

mod body;
mod carriers;
mod census;
mod edges;
mod effects;
mod enters;
mod grid;
mod overview;
mod personal;
mod pieces;
mod settling;
mod shared;
mod viewers;
mod zone_wide;

use std::collections::BTreeMap;

use bytes::Bytes;
use glam::Vec3;
use rustc_hash::FxHashMap;
use throng_proto::{
    Motion, Tolerance,
    packed::{Packer, Physics, Steps},
    v1::{TickBatch, Trajectory},
};

use self::{body::Body, grid::Grid, viewers::LinkViewers, zone_wide::ZoneWide};
pub use self::{body::Class, effects::Effect, overview::metres};
use crate::{EntityId, ids::LinkId, plan::WorldConstants};

pub(crate) const MAX_ENTITIES: usize = 200_000;

/// A body's place in `Space::bodies`. Unlike an id, it is reused.
type Index = usize;

/// Methods that name an entity which does not exist do nothing.
pub struct Space {
    constants: WorldConstants,
    tolerance: Tolerance,
    packer: Packer,
    /// The tick being built.
    tick: u32,
    last_id: u32,
    bodies: Vec<Body>,
    free: Vec<Index>,
    indexes: FxHashMap<EntityId, Index>,
    /// The bodies that move or have been changed. No other is looked at in a tick.
    active: Vec<Index>,
    /// For each body, the first tick at which it could stray or leave its cell. Until then, or
    /// until it is changed, the tick passes it over.
    calm_until: Vec<u32>,
    grid: Grid,
    zone_wide: ZoneWide,
    /// Every carrier, with its riders.
    riders: BTreeMap<EntityId, Vec<Index>>,
    /// How far a rider may be from the cell that it is kept in.
    longest_deck_reach: f32,
    effects: Vec<Effect>,
    links: BTreeMap<LinkId, LinkViewers>,
}

impl Space {
    pub fn new(constants: WorldConstants) -> Self {
        Self::with_tolerance(constants, Tolerance::default())
    }

    pub fn with_tolerance(constants: WorldConstants, tolerance: Tolerance) -> Self {
        let physics = Physics::new(constants.tick_ms, constants.gravity);
        Self {
            constants,
            tolerance,
            packer: Packer { physics, steps: Steps::within(tolerance) },
            tick: 1,
            last_id: 0,
            bodies: Vec::new(),
            free: Vec::new(),
            indexes: FxHashMap::default(),
            active: Vec::new(),
            calm_until: Vec::new(),
            grid: Grid::new(constants.cell_size),
            zone_wide: ZoneWide::default(),
            riders: BTreeMap::new(),
            longest_deck_reach: 0.0,
            effects: Vec::new(),
            links: BTreeMap::new(),
        }
    }

    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// The time of the tick being built.
    pub fn now_ms(&self) -> i64 {
        i64::from(self.tick) * i64::from(self.constants.tick_ms)
    }

    pub fn entity_count(&self) -> usize {
        self.indexes.len()
    }

    pub fn spawn(&mut self, kind: u32, class: Class, motion: Motion) -> EntityId {
        self.last_id = self.last_id.checked_add(1).expect("the zone has used up its entity ids");
        let id = EntityId(self.last_id);
        let cell = self.grid.cell_at(motion.position);
        let body = Body::new(id, kind, class, motion, self.now_ms(), cell);
        let index = self.free.pop().unwrap_or(self.bodies.len());
        match self.bodies.get_mut(index) {
            Some(vacant) => *vacant = body,
            None => self.bodies.push(body),
        }
        self.calm_until.resize(self.bodies.len(), 0);
        self.indexes.insert(id, index);
        self.grid.insert(&mut self.bodies, index);
        self.touch(id);
        id
    }

    pub fn despawn(&mut self, id: EntityId) {
        let Some(body) = self.touch(id) else { return };
        body.gone = true;
        self.end_carrier(id);
        if let Some(index) = self.indexes.remove(&id) {
            self.end_ride(index);
            self.grid.remove(&mut self.bodies, index);
        }
        self.zone_wide.set(id, false);
    }

    pub fn kind(&self, id: EntityId) -> Option<(u32, Class)> {
        self.body(id).map(|body| (body.kind, body.class))
    }

    /// The true motion at this tick.
    pub fn motion(&self, id: EntityId) -> Option<Motion> {
        self.body(id).map(|body| body.motion_at(self.now_ms(), self.constants.gravity))
    }

    /// What those hold who have it in the shared lane, in world coordinates.
    pub fn trajectory(&self, id: EntityId) -> Option<Trajectory> {
        self.body(id).map(|body| body.trajectory)
    }

    /// Sets the true motion, as of `start_ms`. A rider leaves its carrier.
    pub fn set_motion(&mut self, id: EntityId, motion: Motion, start_ms: i64) {
        let Some(&index) = self.indexes.get(&id) else { return };
        let body = self.touch_index(index);
        (body.truth, body.truth_ms) = (motion, start_ms);
        let position = self.bodies[index].motion_at(self.now_ms(), self.constants.gravity).position;
        self.grid.follow(&mut self.bodies, index, position);
        if !self.riders.is_empty() {
            self.end_ride(index);
            if self.bodies[index].is_carrier() {
                self.carry_riders_of(index);
            }
        }
    }

    /// Like `set_motion`, but clients show no movement in between.
    pub fn teleport(&mut self, id: EntityId, motion: Motion) {
        self.set_motion(id, motion, self.now_ms());
        self.mark_teleported(id);
    }

    pub(crate) fn mark_teleported(&mut self, id: EntityId) {
        if let Some(body) = self.touch(id) {
            body.teleported = true;
        }
    }

    pub fn set_slot(&mut self, id: EntityId, slot: u32, data: Bytes) {
        let tick = self.tick;
        if let Some(body) = self.touch(id) {
            body.set_slot(slot, data, tick);
        }
    }

    /// Hides an entity from everyone but itself, or shows it and forgets whom it was revealed to.
    pub fn set_hidden(&mut self, id: EntityId, hidden: bool) {
        if let Some(body) = self.touch(id) {
            body.hidings += u32::from(body.hidden && !hidden);
            body.hidden = hidden;
        }
    }

    pub fn is_hidden(&self, id: EntityId) -> bool {
        self.body(id).is_some_and(|body| body.hidden)
    }

    /// Lets `viewer` see a hidden entity, until that is next shown.
    pub fn set_revealed(&mut self, viewer: EntityId, id: EntityId, revealed: bool) {
        let hiding = self.body(id).filter(|body| revealed && body.hidden).map(|body| body.hidings);
        let Some(sight) = self.sight_mut(viewer) else { return };
        match hiding {
            Some(hiding) => sight.revealed.insert(id, hiding),
            None => sight.revealed.remove(&id),
        };
    }

    /// Keeps an entity in `viewer`'s view at any distance.
    pub fn set_tracked(&mut self, viewer: EntityId, id: EntityId, tracked: bool) {
        let Some(sight) = self.sight_mut(viewer) else { return };
        if tracked {
            sight.tracked.insert(id);
        } else {
            sight.tracked.remove(&id);
        }
    }

    /// Replaces the members of `viewer`'s party, which it sees at any distance.
    pub(crate) fn set_party(&mut self, viewer: EntityId, members: Vec<EntityId>) {
        if let Some(sight) = self.sight_mut(viewer) {
            sight.party = members;
        }
    }

    /// Whether hiding lets `viewer` see an entity, wherever the two are.
    pub(crate) fn may_see(&self, viewer: EntityId, id: EntityId) -> bool {
        self.body(viewer)
            .zip(self.body(id))
            .is_some_and(|(viewer_body, body)| viewer_body.may_see(body))
    }

    /// The hidden entities that `viewer` may see, other than itself.
    pub(crate) fn revealed_to(&self, viewer: EntityId) -> impl Iterator<Item = EntityId> {
        let sight = self.body(viewer).and_then(|body| body.sight.as_deref());
        let revealed = sight.into_iter().flat_map(|sight| sight.revealed.keys().copied());
        revealed.filter(move |id| self.may_see(viewer, *id))
    }

    /// Keeps an entity in everyone's view at any distance.
    pub fn set_zone_wide(&mut self, id: EntityId, zone_wide: bool) {
        self.zone_wide.set(id, zone_wide && self.indexes.contains_key(&id));
    }

    /// The entities of a class within `radius` of a point, hidden ones included.
    pub fn within(
        &self,
        centre: Vec3,
        radius: f32,
        class: Class,
    ) -> impl Iterator<Item = EntityId> {
        self.bodies_within(centre, radius, class).map(|body| body.id)
    }

    fn bodies_within(
        &self,
        centre: Vec3,
        radius: f32,
        class: Class,
    ) -> impl Iterator<Item = &Body> {
        let (now_ms, gravity) = (self.now_ms(), self.constants.gravity);
        self.grid
            .around(centre, radius + self.longest_deck_reach, class)
            .map(|index| &self.bodies[index])
            .filter(move |body| {
                body.motion_at(now_ms, gravity).position.distance_squared(centre) <= radius * radius
            })
    }

    /// How many bodies `within` would look at.
    pub fn candidates_within(&self, centre: Vec3, radius: f32, class: Class) -> usize {
        self.grid.around(centre, radius, class).count()
    }

    /// The living entities, other than players, in cells that some player sees.
    pub(crate) fn near_players(&self) -> impl Iterator<Item = EntityId> {
        self.grid.near_players(self.constants.view_cells).map(|index| self.bodies[index].id)
    }

    /// Ends the tick, and returns what each gateway needs of it.
    pub fn publish(&mut self, epoch: u64, unix_us: u64) -> Vec<(LinkId, TickBatch)> {
        self.publish_in_steps(epoch, unix_us, || {})
    }

    /// Calls `settled` between the work on the grid and the encoding.
    pub(crate) fn publish_in_steps(
        &mut self,
        epoch: u64,
        unix_us: u64,
        settled: impl FnOnce(),
    ) -> Vec<(LinkId, TickBatch)> {
        self.carry_all();
        let changes = self.settle();
        settled();
        let effects = self.sort_effects();
        self.visit_for_zone_wide(&changes.bodies);
        let mut links = std::mem::take(&mut self.links);
        let viewers: Vec<_> = links.values_mut().map(|link| link.update(self, &effects)).collect();
        let groups = self.encode_groups(changes, &effects, &links);
        let (number, view_cells) = (self.tick, self.constants.view_cells);
        let batches = (links.iter_mut().zip(groups).zip(viewers))
            .map(|(((id, link), groups), viewers)| {
                let broadcasts = std::mem::take(&mut link.broadcasts);
                (*id, TickBatch { epoch, number, unix_us, view_cells, groups, viewers, broadcasts })
            })
            .collect();
        links.values_mut().for_each(|link| link.forget_old_views(view_cells));
        self.links = links;
        self.tick = self.tick.checked_add(1).expect("the zone has used up its tick numbers");
        batches
    }

    fn body(&self, id: EntityId) -> Option<&Body> {
        self.indexes.get(&id).map(|index| &self.bodies[*index])
    }

    /// Also drops relations to entities that are gone, so that they cannot pile up.
    fn sight_mut(&mut self, id: EntityId) -> Option<&mut body::Sight> {
        let body = &mut self.bodies[*self.indexes.get(&id)?];
        viewers::mark_dirty(&mut self.links, body);
        let sight = body.sight.get_or_insert_default();
        if (sight.tracked.len() + sight.revealed.len()).is_power_of_two() {
            sight.tracked.retain(|id| self.indexes.contains_key(id));
            sight.revealed.retain(|id, _| self.indexes.contains_key(id));
        }
        Some(sight)
    }

    fn touch(&mut self, id: EntityId) -> Option<&mut Body> {
        let index = *self.indexes.get(&id)?;
        Some(self.touch_index(index))
    }

    fn touch_index(&mut self, index: Index) -> &mut Body {
        self.calm_until[index] = 0;
        let body = &mut self.bodies[index];
        if !std::mem::replace(&mut body.active, true) {
            self.active.push(index);
        }
        body
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nearly_used_up() -> Space {
        Space { tick: u32::MAX - 1, last_id: u32::MAX - 1, ..Space::new(WorldConstants::default()) }
    }

    #[test]
    #[should_panic = "used up its entity ids"]
    fn an_entity_id_is_never_used_again() {
        let mut space = nearly_used_up();
        let mut spawn = || space.spawn(1, Class::Inert, Motion::default());
        assert_eq!(spawn(), EntityId(u32::MAX));
        spawn();
    }

    #[test]
    #[should_panic = "used up its tick numbers"]
    fn a_tick_number_is_never_used_again() {
        let mut space = nearly_used_up();
        space.publish(1, 0);
        assert_eq!(space.tick(), u32::MAX);
        space.publish(1, 0);
    }
}
