//! What a game's rules can see and do in their zone. This file holds entities, queries and time;
//! its siblings hold the rest, by topic.

mod allowance;
mod carriers;
mod creatures;
mod destinations;
mod instances;
mod leaving;
mod level;
mod motion;
mod moves;
mod parcels;
mod players;
mod requests;
mod saving;
mod sight;
mod talk;
mod topics;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use glam::Vec3;
use rustc_hash::FxHashMap;
use throng_proto::{Code, Motion};

pub(crate) use self::{
    allowance::Allowance,
    creatures::Respawns,
    destinations::Destinations,
    leaving::Leaving,
    players::{Departure, Player},
    requests::Requests,
};
pub use self::{
    destinations::FreePlaces,
    leaving::LeaveCause,
    level::RayHit,
    requests::{FoundCharacter, REQUEST_TIMEOUT, Work},
    talk::{Party, PartyAction, PartyMember},
};
use crate::{
    Class, EntityId, Game, Outcome, RecordId, Refusal,
    level::Scenery,
    npcs::{Ground, Npcs},
    parcels::{Inboxes, Postage},
    plan::{WorldPlan, ZonePlan},
    refusal::within_limit,
    relay::Relay,
    saves::{Ledger, RecordState},
    simulation::Settings,
    social::Social,
    space::{MAX_ENTITIES, Space},
    timers::{MAX_TIMERS, Timers},
    topics::Topics,
    watches::Watches,
};

const MAX_LABEL_BYTES: usize = 128;

/// One zone, as its rules see it.
///
/// Entities come and go between one rule and the next, so anything that names one returns `None`,
/// or a `NO_SUCH_ENTITY` refusal, once it is gone. Past a size or a count, a method refuses with `OVER_LIMIT`.
///
/// | For | Begin at |
/// |---|---|
/// | Entities and queries | [`spawn`](Self::spawn), [`within`](Self::within), [`watch`](Self::watch) |
/// | Time | [`after`](Self::after), [`unix_ms`](Self::unix_ms) |
/// | Data and saving | [`edit`](Self::edit), [`transfer`](Self::transfer) |
/// | Motion | [`set_motion`](Self::set_motion), [`set_mobility`](Self::set_mobility) |
/// | What clients see | [`set_state`](Self::set_state), [`effect`](Self::effect), [`set_hidden`](Self::set_hidden) |
/// | Players | [`tell`](Self::tell), [`set_own_state`](Self::set_own_state), [`port`](Self::port) |
/// | NPCs | [`set_routine`](Self::set_routine), [`chase`](Self::chase) |
/// | The level | [`ray`](Self::ray), [`set_obstacle`](Self::set_obstacle), [`set_carrier`](Self::set_carrier) |
/// | Chat and parties | [`chat`](Self::chat), [`party`](Self::party), [`subscribe`](Self::subscribe) |
/// | Beyond the zone | [`send`](Self::send), [`ask`](Self::ask), [`port_to_instance`](Self::port_to_instance), [`request`](Self::request) |
pub struct Zone<G: Game> {
    pub(crate) world: Arc<WorldPlan>,
    pub(crate) name: String,
    pub(crate) plan: ZonePlan,
    /// For a copy, once it has loaded.
    pub(crate) instance_key: String,
    pub(crate) wants_to_retire: bool,
    pub(crate) is_upgrading: bool,
    pub(crate) postage: Postage,
    pub(crate) inboxes: Inboxes,
    pub(crate) topics: Topics,
    pub(crate) relay: Relay,
    pub(crate) space: Space,
    pub(crate) scenery: Scenery,
    pub(crate) ledger: Ledger,
    pub(crate) timers: Timers,
    pub(crate) watches: Watches,
    pub(crate) npcs: Npcs,
    pub(crate) respawns: Respawns,
    pub(crate) requests: Requests,
    pub(crate) social: Social,
    pub(crate) rng: fastrand::Rng,
    pub(crate) unix_ms: u64,
    pub(crate) entities: FxHashMap<EntityId, Entity<G::Data>>,
    pub(crate) players: FxHashMap<EntityId, Player>,
    /// Players who are to leave as soon as the present rule returns. The first way given counts.
    pub(crate) departures: VecDeque<(EntityId, Departure)>,
    pub(crate) destinations: Destinations,
    pub(crate) labels: FxHashMap<EntityId, String>,
    pub(crate) unreadable_entities: Vec<RecordId>,
    /// The client's number for the action that is being handled, or 0.
    pub(crate) request_number: u32,
    /// Effects, and their targets.
    effects: (Allowance, Allowance),
}

pub(crate) struct Entity<Data> {
    pub data: Data,
    pub record: Option<RecordId>,
    /// The number of a character's last transfer. Other entities have 0, and their transfers none.
    pub last_transfer: u64,
}

/// An entity to be spawned.
#[derive(Clone, Copy, Debug)]
pub struct NewEntity {
    kind: u32,
    class: Class,
    motion: Motion,
    persistent: bool,
}

impl NewEntity {
    /// An NPC, a pet or a trigger. `kind` is the game's own number; players are kind 0.
    pub fn creature(kind: u32, position: Vec3) -> Self {
        Self { kind, class: Class::Creature, motion: Motion::at(position, 0.0), persistent: false }
    }

    /// A corpse or scenery.
    pub fn inert(kind: u32, position: Vec3) -> Self {
        Self { class: Class::Inert, ..Self::creature(kind, position) }
    }

    #[must_use]
    pub fn heading(mut self, degrees: f32) -> Self {
        self.motion.heading = degrees;
        self
    }

    /// Saved like a character, and loaded whenever the zone starts, until it is despawned.
    #[must_use]
    pub fn persistent(self) -> Self {
        Self { persistent: true, ..self }
    }
}

/// # Entities, queries and time
impl<G: Game> Zone<G> {
    pub(crate) fn new(settings: Settings, postage: Postage) -> Self {
        let Settings { world, zone: name, level, saves: policy, epoch, seed, .. } = settings;
        let plan = world.zone(&name).expect("the zone is in the world").clone();
        let scenery = Scenery::new(level.collision, &plan.level);
        let ground = Ground::new(level.mesh, (plan.min, plan.max)).with_blockers(&scenery.blockers);
        Self {
            scenery,
            space: Space::with_tolerance(world.constants, plan.tolerance),
            ledger: Ledger::new(policy, world.constants),
            timers: Timers::default(),
            watches: Watches::default(),
            npcs: Npcs::new(ground, world.constants, seed),
            respawns: Respawns::default(),
            requests: Requests::default(),
            social: Social::new(&name, epoch, world.constants),
            rng: fastrand::Rng::with_seed(seed),
            unix_ms: 0,
            entities: FxHashMap::default(),
            players: FxHashMap::default(),
            departures: VecDeque::new(),
            destinations: Destinations::default(),
            labels: FxHashMap::default(),
            unreadable_entities: Vec::new(),
            request_number: 0,
            effects: Default::default(),
            instance_key: String::new(),
            wants_to_retire: false,
            is_upgrading: false,
            postage,
            inboxes: Inboxes::default(),
            topics: Topics::default(),
            relay: Relay::default(),
            world,
            name,
            plan,
        }
    }

    /// For a copy of an instanced zone it is `TEMPLATE#NUMBER`, and is never used again.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where characters appear when they have no place of their own.
    pub fn entrance(&self) -> Vec3 {
        self.plan.entrance
    }

    /// The time since this zone started, in whole ticks.
    pub fn uptime(&self) -> Duration {
        Duration::from_millis(self.space.now_ms() as u64)
    }

    /// Wall time at this tick. For a deadline that must outlast a restart, keep this in the entity's data.
    pub fn unix_ms(&self) -> u64 {
        self.unix_ms
    }

    /// A number from 0 up to, but not including, 1. The zone's generator has a fixed seed in tests, so that they
    /// repeat, and a random one otherwise. It is not for secrets.
    pub fn random(&mut self) -> f32 {
        self.rng.f32()
    }

    /// 64 bits from the generator of [`Zone::random`], such as for an item's serial number.
    pub fn random_bits(&mut self) -> u64 {
        self.rng.u64(..)
    }

    /// A point within `radius` of `centre`, seen from above, and within the zone. Where there is a
    /// navmesh it is on the ground, and can be walked to from `centre`.
    pub fn random_point(&mut self, centre: Vec3, radius: f32) -> Vec3 {
        self.npcs.ground.random_point(centre, radius, &mut self.rng)
    }

    /// Adds an entity. A zone holds 200,000 at most, and a copy of an instanced zone 512 persistent ones.
    ///
    /// ```
    /// # use throng_world::*;
    /// const CORPSE: u32 = 9;
    ///
    /// fn leave_corpse<G: Game>(zone: &mut Zone<G>, dead: EntityId, loot: G::Data) -> Outcome<EntityId> {
    ///     let place = zone.position(dead)?;
    ///     zone.spawn(NewEntity::inert(CORPSE, place).persistent(), loot)
    /// }
    /// ```
    pub fn spawn(&mut self, new: NewEntity, data: G::Data) -> Outcome<EntityId> {
        within_limit("entities in the zone", self.entities.len() + 1, MAX_ENTITIES)?;
        self.check_motion(&new.motion)?;
        if new.persistent {
            self.require_room_for_record()?;
        }
        let id = self.space.spawn(new.kind, new.class, new.motion);
        let record = new.persistent.then(|| self.create_record(id));
        self.entities.insert(id, Entity { data, record, last_transfer: 0 });
        self.respawns.note_spawn(id);
        Ok(id)
    }

    /// Removes an entity, and deletes its record if it has one. For a player it refuses: see [`Zone::kick`].
    pub fn despawn(&mut self, id: EntityId) -> Outcome {
        if self.players.contains_key(&id) {
            return Err(Refusal::with_code(Code::NOT_ALLOWED, "a player is kicked, not despawned"));
        }
        if let Some(record) = self.remove(id).ok_or_else(|| no_such(id))?.record {
            self.ledger.close(record, RecordState::Delete);
        }
        Ok(())
    }

    /// The number that the entity was spawned with. Players have 0.
    pub fn kind(&self, id: EntityId) -> Option<u32> {
        self.space.kind(id).map(|(kind, _)| kind)
    }

    pub fn class(&self, id: EntityId) -> Option<Class> {
        self.space.kind(id).map(|(_, class)| class)
    }

    /// Names an entity for game masters, in the console and in `inspect`, in 128 bytes at most. Players' clients
    /// never get it.
    pub fn set_label(&mut self, id: EntityId, label: &str) -> Outcome {
        self.require(id)?;
        within_limit("bytes in a label", label.len(), MAX_LABEL_BYTES)?;
        self.labels.insert(id, throng_text::lines::cleaned(label));
        Ok(())
    }

    /// The entities of a class within `radius` of a point, hidden ones included. It costs as much
    /// as there are entities of that class nearby, however many there are elsewhere.
    pub fn within(&self, centre: Vec3, radius: f32, class: Class) -> Vec<EntityId> {
        self.space.within(centre, radius, class).collect()
    }

    /// Calls [`Game::timer`] once, after `delay`. It replaces the entity's timer with the same tag. Timers are not
    /// saved, and end when their entity leaves the zone. A zone holds 1,000,000 at most.
    ///
    /// ```
    /// # use throng_world::*;
    /// # use std::time::Duration;
    /// # const HEAL: u64 = 1;
    /// # #[derive(Clone)] struct MyGame;
    /// # impl Game for MyGame {
    /// # type Data = u32;
    /// # fn world(&self) -> &str { "" }
    /// # fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Self::Data> { todo!() }
    /// # fn encode(&self, _: &Self::Data) -> Vec<u8> { todo!() }
    /// # fn decode(&self, _: &[u8]) -> Result<Self::Data, DataError> { todo!() }
    /// fn arrived(&mut self, zone: &mut Zone<Self>, entity: EntityId) -> Outcome {
    ///     zone.after(Duration::from_secs(3), entity, HEAL)
    /// }
    ///
    /// fn timer(&mut self, zone: &mut Zone<Self>, entity: EntityId, tag: u64) -> Outcome {
    ///     if tag == HEAL {
    ///         let health = zone.edit(entity, Save::Later)?;
    ///         *health = (*health + 5).min(100);
    ///         zone.after(Duration::from_secs(3), entity, HEAL)?;
    ///     }
    ///     Ok(())
    /// }
    /// # }
    /// ```
    pub fn after(&mut self, delay: Duration, id: EntityId, tag: u64) -> Outcome {
        self.require(id)?;
        within_limit("timers in the zone", self.timers.len() + 1, MAX_TIMERS)?;
        self.timers.set(id, tag, self.tick_after(delay));
        Ok(())
    }

    pub fn cancel_timer(&mut self, id: EntityId, tag: u64) {
        self.timers.cancel(id, tag);
    }

    /// Calls [`Game::entered`] and [`Game::exited`] for players that a creature sees come within
    /// `radius`, at every fourth tick.
    pub fn watch(&mut self, id: EntityId, radius: f32) -> Outcome {
        self.require_creature(id)?;
        self.watches.set(id, radius);
        Ok(())
    }

    /// The players that have entered a creature's watch and that it still sees, nearest first. An NPC
    /// whose target is dead or gone can pick its next one here.
    pub fn watched(&self, watcher: EntityId) -> Vec<EntityId> {
        let Ok(centre) = self.position(watcher) else { return Vec::new() };
        let seen = self.watches.inside(watcher).iter().filter(|id| self.sees(watcher, **id));
        let mut players: Vec<(f32, EntityId)> =
            seen.filter_map(|id| Some((self.position(*id).ok()?.distance(centre), *id))).collect();
        players.sort_by(|a, b| a.0.total_cmp(&b.0));
        players.into_iter().map(|(_, id)| id).collect()
    }

    /// Takes an entity out of the zone, leaving its record to the caller.
    pub(crate) fn remove(&mut self, id: EntityId) -> Option<Entity<G::Data>> {
        self.end_carrier(id);
        self.scenery.coasting.remove(&id);
        self.space.despawn(id);
        self.timers.forget(id);
        self.watches.forget(id);
        self.npcs.forget(id);
        self.respawns.forget(id);
        self.labels.remove(&id);
        if let Some(player) = self.players.remove(&id) {
            self.social.leave(player.record);
            self.topics.forget(id);
        }
        if let Some(record) = self.record(id) {
            self.inboxes.with_waiting.remove(&record);
        }
        self.entities.remove(&id)
    }

    fn require(&self, id: EntityId) -> Outcome<&Entity<G::Data>> {
        self.entities.get(&id).ok_or_else(|| no_such(id))
    }
}

fn no_such(id: EntityId) -> Refusal {
    Refusal::with_code(Code::NO_SUCH_ENTITY, format!("there is no entity {id}"))
}
