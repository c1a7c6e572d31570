//! Doors: an entity that players see and use, and an obstacle of the world file that it switches.

use glam::Vec3;
use throng_world::{Cuboid, EntityId, NewEntity, Outcome, Spawn};

use super::{
    Data, Zone,
    data::{self, Role},
    players::require_near,
    refusals,
};
use crate::messages::EntityKind;

const REACH_METRES: f32 = 4.0;

pub(super) fn spawn(zone: &mut Zone, spawn: &Spawn) -> Outcome {
    let name = spawn
        .text("obstacle")
        .ok_or_else(|| refusals::bad_spawn("a door needs the property obstacle = \"NAME\""))?;
    let shape = zone.obstacle(name)?;
    let threshold = shape.centre() - Vec3::Y * shape.size().y / 2.0;
    let door = zone.spawn(
        NewEntity::inert(EntityKind::Door as u32, threshold).heading(shape.heading()),
        Data::living(
            spawn.text("name").unwrap_or("Door"),
            Role::Door { obstacle: name.to_owned() },
        ),
    )?;
    data::publish(zone, door)?;
    show(zone, door, name)
}

pub(super) fn open_or_shut(zone: &mut Zone, player: EntityId, door: EntityId) -> Outcome {
    require_near(zone, player, door, REACH_METRES)?;
    zone.data(player)?.require_alive()?;
    let Role::Door { obstacle } = zone.data(door)?.role.clone() else {
        return Err(refusals::bad_target("a door"));
    };
    zone.set_obstacle(&obstacle, !zone.is_obstacle_on(&obstacle))?;
    show(zone, door, &obstacle)
}

fn show(zone: &mut Zone, door: EntityId, obstacle: &str) -> Outcome {
    let size = zone.obstacle(obstacle)?.size();
    let leaf = Cuboid::new((-size / 2.0).with_y(0.0), (size / 2.0).with_y(size.y));
    data::publish_shape(zone, door, &[leaf], !zone.is_obstacle_on(obstacle))
}
