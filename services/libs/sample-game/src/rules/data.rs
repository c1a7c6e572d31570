//! What the game keeps for each entity, and how that is shown to clients.

use std::time::Duration;

use glam::Vec3;
use prost::Message;
use throng_world::{Cuboid, EntityId, Outcome};

use super::{Zone, marks, refusals};
use crate::messages::{Appearance, Bag, Block, Buffs, Point, PublicSlot, Saved, Shape, Vitals};

const OWN_BAG_SLOT: u32 = 0;
const LABEL_BYTES: usize = 128;

#[derive(Clone, Debug)]
pub struct Data {
    pub saved: Saved,
    pub(super) role: Role,
    /// For a player: what it last struck, what it last dropped into, its pet, and how it gets about.
    pub(super) target: Option<EntityId>,
    pub(super) bundle: Option<EntityId>,
    pub(super) pet: Option<EntityId>,
    pub(super) mounted: bool,
    pub(super) levitating: bool,
    /// The guild whose chat it is subscribed to.
    pub(super) guild_chat: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Role {
    Player,
    Corpse,
    /// Townsfolk, guards, drifters and carriers.
    Bystander,
    Wolf,
    Hound,
    Pet,
    Dragon(Breath),
    Archer {
        is_alert: bool,
    },
    Door {
        obstacle: String,
    },
    ZoneLine {
        to: String,
        arrive: Option<Vec3>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Breath {
    pub every: Duration,
    pub radius: f32,
    pub damage: u32,
    /// How far the dragon strays from home.
    pub roams: f32,
}

impl Data {
    pub(super) fn living(name: &str, role: Role) -> Self {
        let mut data =
            Self { role, ..Self::loaded(Saved { name: name.to_owned(), ..Saved::default() }) };
        data.saved.health = data.max_health();
        data
    }

    pub(super) fn loaded(saved: Saved) -> Self {
        let role = if saved.decays_unix_ms == 0 { Role::Player } else { Role::Corpse };
        Self {
            saved,
            role,
            target: None,
            bundle: None,
            pet: None,
            mounted: false,
            levitating: false,
            guild_chat: String::new(),
        }
    }

    /// 0 for what cannot be hurt.
    pub(super) fn max_health(&self) -> u32 {
        match self.role {
            Role::Player => 100,
            Role::Dragon(_) => 5000,
            Role::Wolf | Role::Archer { .. } => 60,
            _ => 0,
        }
    }

    pub(super) fn require_alive(&self) -> Outcome {
        if self.saved.health > 0 { Ok(()) } else { Err(refusals::dead()) }
    }

    pub fn bag(&self) -> &Bag {
        static EMPTY: Bag = Bag { items: Vec::new(), coins: 0, transfers: 0 };
        self.saved.bag.as_ref().unwrap_or(&EMPTY)
    }

    pub fn bag_mut(&mut self) -> &mut Bag {
        self.saved.bag.get_or_insert_default()
    }
}

/// Shows all of an entity's state. The engine sends only the slots that differ.
pub(super) fn publish(zone: &mut Zone, entity: EntityId) -> Outcome {
    let data = zone.data(entity)?;
    let name = data.saved.name.clone();
    let dropped = data.saved.dropped;
    let appearance = Appearance { name: name.clone(), dropped }.encode_to_vec();
    let bag = data.bag().clone();
    match data.role {
        Role::Player => publish_bag(zone, entity, &bag)?,
        Role::Corpse => {
            zone.set_state(entity, PublicSlot::Bag as u32, bag.encode_to_vec())?;
            let what = if dropped { "bundle" } else { "corpse" };
            set_label(zone, entity, &format!("{name}'s {what}"))?;
        }
        _ => set_label(zone, entity, &name)?,
    }
    zone.set_state(entity, PublicSlot::Appearance as u32, appearance)?;
    publish_condition(zone, entity)
}

pub(super) fn publish_bag(zone: &mut Zone, player: EntityId, bag: &Bag) -> Outcome {
    zone.set_own_state(player, OWN_BAG_SLOT, bag.encode_to_vec())
}

/// A name in a world file may be longer than a label.
fn set_label(zone: &mut Zone, entity: EntityId, text: &str) -> Outcome {
    zone.set_label(entity, &text[..text.floor_char_boundary(LABEL_BYTES)])
}

/// Shows an entity's health and buffs.
pub(super) fn publish_condition(zone: &mut Zone, entity: EntityId) -> Outcome {
    let data = zone.data(entity)?;
    let vitals =
        Vitals { health: data.saved.health, max_health: data.max_health() }.encode_to_vec();
    let buffs = Buffs {
        buffs: data.saved.buffs.iter().filter(|buff| !marks::is_mark(buff)).copied().collect(),
    }
    .encode_to_vec();
    if data.role == Role::Player {
        zone.set_party_health(
            entity,
            (100 * data.saved.health.min(data.max_health()) / data.max_health()) as u8,
        )?;
    }
    zone.set_state(entity, PublicSlot::Vitals as u32, vitals)?;
    zone.set_state(entity, PublicSlot::Buffs as u32, buffs)
}

/// Shows what is solid about a door or a carrier.
pub(super) fn publish_shape(
    zone: &mut Zone,
    entity: EntityId,
    blocks: &[Cuboid],
    open: bool,
) -> Outcome {
    let point = |Vec3 { x, y, z }| Some(Point { x, y, z });
    let block = |block: &Cuboid| Block {
        min: point(block.centre() - block.size() / 2.0),
        max: point(block.centre() + block.size() / 2.0),
    };
    let shape = Shape { blocks: blocks.iter().map(block).collect(), open };
    zone.set_state(entity, PublicSlot::Shape as u32, shape.encode_to_vec())
}
