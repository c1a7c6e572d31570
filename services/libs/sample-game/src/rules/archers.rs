//! Archers, who stand their ground and shoot the nearest player that they have in sight.

use std::time::Duration;

use throng_world::{Effect, EntityId, Motion, Outcome, Save, Spawn};

use super::{Zone, camping, combat, creatures, data::Role, timer};
use crate::messages::{EffectKind, EntityKind};

const RANGE_METRES: f32 = 25.0;
const ARROW_DAMAGE: u32 = 6;
const SHOOT_EVERY: Duration = Duration::from_secs(2);

pub(super) fn spawn(zone: &mut Zone, at: &Spawn) -> Outcome {
    let archer = creatures::spawn(
        zone,
        EntityKind::Archer,
        at.position,
        at.text("name").unwrap_or("Archer"),
        Role::Archer { is_alert: false },
    )?;
    zone.watch(archer, RANGE_METRES)
}

/// Does nothing unless the watcher is an archer at rest.
pub(super) fn alert(zone: &mut Zone, watcher: EntityId) -> Outcome {
    if zone.data(watcher)?.role == (Role::Archer { is_alert: false }) {
        shoot(zone, watcher)
    } else {
        Ok(())
    }
}

pub(super) fn shoot(zone: &mut Zone, archer: EntityId) -> Outcome {
    let near = zone.watched(archer);
    zone.edit(archer, Save::Later)?.role = Role::Archer { is_alert: !near.is_empty() };
    if !near.is_empty() {
        zone.after(SHOOT_EVERY, archer, timer::SHOOT)?;
    }
    let is_target = |player: &EntityId| {
        creatures::is_alive(zone, *player) && zone.has_line_of_sight(archer, *player)
    };
    let Some(target) = near.into_iter().find(is_target) else { return Ok(()) };
    let place = zone.position(archer)?;
    let facing = Motion::moving(place, zone.position(target)? - place).heading;
    zone.set_motion(archer, Motion::at(place, facing))?;
    camping::note_fight(zone, target)?;
    let dealt = combat::damage(zone, target, ARROW_DAMAGE)?;
    zone.effect(Effect::new(EffectKind::Arrow as u32).source(archer).targets([(target, dealt)]))
}
