//! What the game keeps for each entity, and how that is shown to clients.

use std::time::Duration;

use glam::Vec3;
use prost::Message;
use throng_world::{EntityId, Outcome};

use super::{Zone, dragons::Breath, refusals};
use crate::messages::{Appearance, Bag, Buffs, PublicSlot, Saved, Vitals};

const OWN_BAG_SLOT: u32 = 0;

#[derive(Clone, Debug)]
pub struct Data {
    pub saved: Saved,
    pub(super) role: Role,
    /// The zone's uptime at which it may next strike.
    pub(super) ready_at: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Role {
    Player,
    Corpse,
    Dragon(Breath),
    /// It stays in the square of this half side around the origin.
    Drifter {
        half_side: f32,
    },
    ZoneLine {
        to: String,
        arrive: Option<Vec3>,
    },
}

impl Data {
    pub(super) fn living(name: &str, role: Role) -> Self {
        let mut data = Self {
            saved: Saved { name: name.to_owned(), ..Saved::default() },
            role,
            ready_at: Duration::ZERO,
        };
        data.saved.health = data.max_health();
        data
    }

    pub(super) fn loaded(saved: Saved) -> Self {
        let role = if saved.decays_unix_ms == 0 { Role::Player } else { Role::Corpse };
        Self { saved, role, ready_at: Duration::ZERO }
    }

    /// 0 for what cannot be hurt.
    pub(super) fn max_health(&self) -> u32 {
        match self.role {
            Role::Player => 100,
            Role::Dragon(_) => 5000,
            Role::Corpse | Role::Drifter { .. } | Role::ZoneLine { .. } => 0,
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
    let (appearance, bag) =
        (Appearance { name: data.saved.name.clone() }.encode_to_vec(), data.bag().encode_to_vec());
    match data.role {
        Role::Player => zone.set_own_state(entity, OWN_BAG_SLOT, bag)?,
        Role::Corpse => zone.set_state(entity, PublicSlot::Bag as u32, bag)?,
        _ => {}
    }
    zone.set_state(entity, PublicSlot::Appearance as u32, appearance)?;
    publish_condition(zone, entity)
}

/// Shows an entity's health and buffs.
pub(super) fn publish_condition(zone: &mut Zone, entity: EntityId) -> Outcome {
    let data = zone.data(entity)?;
    let vitals =
        Vitals { health: data.saved.health, max_health: data.max_health() }.encode_to_vec();
    let buffs = Buffs { buffs: data.saved.buffs.clone() }.encode_to_vec();
    zone.set_state(entity, PublicSlot::Vitals as u32, vitals)?;
    zone.set_state(entity, PublicSlot::Buffs as u32, buffs)
}
