//! What rules show to clients, and who may see whom.

use super::{Zone, carriers::not_allowed};
use crate::{Effect, EntityId, Game, Outcome, refusal::within_limit};

/// With these two, an entity's enter always fits in a snapshot part.
const MAX_SLOTS: usize = 16;
const MAX_SLOT_BYTES: usize = 1024;
const MAX_EFFECT_BYTES: usize = 256;
/// With these two, a tick's effects fit in a message to a gateway.
const MAX_EFFECTS_PER_TICK: usize = 50_000;
const MAX_TARGETS_PER_TICK: usize = 200_000;

/// # What clients see
impl<G: Game> Zone<G> {
    /// Replaces one slot of an entity's public state: it has 16, numbered from 0, of 1,024 bytes each. Everyone who
    /// sees the entity gets that slot and no other. Empty data clears it, and data equal to what is there costs nothing.
    pub fn set_state(&mut self, id: EntityId, slot: u32, data: Vec<u8>) -> Outcome {
        self.require(id)?;
        within_limit("slot number", slot as usize, MAX_SLOTS - 1)?;
        within_limit("bytes in a public slot", data.len(), MAX_SLOT_BYTES)?;
        self.space.set_slot(id, slot, data.into());
        Ok(())
    }

    /// Shows an effect, this tick, to those who see its source or any of its targets. Its data is 256 bytes at
    /// most. One tick takes 50,000 effects, with 200,000 targets in all.
    ///
    /// ```
    /// # use throng_world::*;
    /// const FIREBALL: u32 = 4;
    ///
    /// fn show_fireball<G: Game>(zone: &mut Zone<G>, caster: EntityId) -> Outcome {
    ///     let hit = zone.within(zone.position(caster)?, 10.0, Class::Creature);
    ///     zone.effect(Effect::new(FIREBALL).source(caster).targets(hit.into_iter().map(|id| (id, 25))))
    /// }
    /// ```
    pub fn effect(&mut self, effect: Effect) -> Outcome {
        within_limit("bytes in an effect", effect.data.len(), MAX_EFFECT_BYTES)?;
        let (tick, (effects, targets)) = (self.space.tick(), self.effects);
        let named = effect.targets.len();
        self.effects = (
            effects.plus(1, tick, "effects in one tick", MAX_EFFECTS_PER_TICK)?,
            targets.plus(named, tick, "effects' targets in one tick", MAX_TARGETS_PER_TICK)?,
        );
        self.space.add_effect(effect);
        Ok(())
    }

    /// Hides an entity from all but itself and those that it is then revealed to; nobody else is
    /// sent a byte of it. Showing it again ends every reveal.
    pub fn set_hidden(&mut self, id: EntityId, hidden: bool) -> Outcome {
        self.require(id)?;
        if hidden && self.scenery.carriers.contains_key(&id) {
            return Err(not_allowed("a carrier cannot be hidden"));
        }
        self.space.set_hidden(id, hidden);
        if let Some(player) = self.players.get(&id) {
            self.social.set_hidden(player.record, hidden);
        }
        Ok(())
    }

    pub fn is_hidden(&self, id: EntityId) -> bool {
        self.space.is_hidden(id)
    }

    /// Lets `viewer` see an entity that is hidden now.
    pub fn set_revealed(&mut self, viewer: EntityId, id: EntityId, revealed: bool) -> Outcome {
        self.require(viewer)?;
        self.space.set_revealed(viewer, id, revealed);
        Ok(())
    }

    /// Keeps an entity in `viewer`'s view at any distance, as for a pet or a combat target.
    pub fn set_tracked(&mut self, viewer: EntityId, id: EntityId, tracked: bool) -> Outcome {
        self.require(viewer)?;
        self.space.set_tracked(viewer, id, tracked);
        Ok(())
    }

    /// Keeps an entity in everyone's view at any distance, as for a dragon.
    pub fn set_zone_wide(&mut self, id: EntityId, zone_wide: bool) -> Outcome {
        self.require(id)?;
        self.space.set_zone_wide(id, zone_wide);
        Ok(())
    }

    /// Whether an entity is in `viewer`'s view. Check it first on every id from a client, and refuse as if the
    /// entity did not exist. Otherwise a client can find or hit what is hidden.
    pub fn sees(&self, viewer: EntityId, id: EntityId) -> bool {
        self.space.sees(viewer, id)
    }
}
