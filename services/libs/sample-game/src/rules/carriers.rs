//! A lift and a ferry. Each is where the wall clock says, so it keeps to its timetable through a restart.

use std::{f32::consts::PI, sync::LazyLock};

use glam::{Vec3, vec3};
use throng_world::{Cuboid, Deck, EntityId, Geometry, Motion, NewEntity, Outcome, Routine, Spawn};

use super::{
    Data, Zone, creatures,
    data::{self, Role},
    refusals,
};
use crate::messages::EntityKind;

static LIFT: LazyLock<Hull> = LazyLock::new(|| Hull::of(&[([-1.5, -0.2, -1.5], [1.5, 0.0, 1.5])]));
/// Its rails have a gap in the middle of each long side.
static FERRY: LazyLock<Hull> = LazyLock::new(|| {
    Hull::of(&[
        ([-4.0, -1.0, -8.0], [4.0, 0.0, 8.0]),
        ([-4.0, 0.0, -8.0], [4.0, 1.0, -7.8]),
        ([-4.0, 0.0, 7.8], [4.0, 1.0, 8.0]),
        ([-4.0, 0.0, -7.8], [-3.8, 1.0, -1.5]),
        ([-4.0, 0.0, 1.5], [-3.8, 1.0, 7.8]),
        ([3.8, 0.0, -7.8], [4.0, 1.0, -1.5]),
        ([3.8, 0.0, 1.5], [4.0, 1.0, 7.8]),
    ])
});

/// The same blocks for clients and for the engine.
struct Hull {
    blocks: Vec<Cuboid>,
    deck: Deck,
}

impl Hull {
    fn of(corners: &[([f32; 3], [f32; 3])]) -> Self {
        let blocks: Vec<Cuboid> =
            corners.iter().map(|&(min, max)| Cuboid::new(min.into(), max.into())).collect();
        Self {
            deck: Deck::new(&Geometry::of_cuboids(blocks.clone())).expect("the blocks make a deck"),
            blocks,
        }
    }
}

/// A carrier that goes back and forth between two stops.
#[derive(Clone)]
pub(super) struct Shuttle {
    entity: EntityId,
    hull: &'static Hull,
    course: Course,
    /// Where riders are saved after it has been at each stop.
    landings: [Vec3; 2],
}

#[derive(Clone, Copy)]
enum Course {
    Shaft {
        bottom: Vec3,
        top: Vec3,
    },
    /// It stops in the west and in the east.
    Circle {
        centre: Vec3,
        radius: f32,
    },
}

impl Course {
    /// From 0 at the first stop to 1 at the second, and on to 2 at the first again.
    fn progress(self, unix_ms: u64) -> f32 {
        let (rest_ms, metres, top_speed) = match self {
            Self::Shaft { bottom, top } => (4000, bottom.distance(top), 3.0),
            Self::Circle { radius, .. } => (10_000, PI * radius, 12.0),
        };
        // It eases in and out, and so its top speed is one and a half times its mean.
        let trip_ms = ((1500.0 * metres / top_speed) as u64).clamp(1, 3_600_000);
        let (trips, since_ms) = (unix_ms / (rest_ms + trip_ms), unix_ms % (rest_ms + trip_ms));
        let share = since_ms.saturating_sub(rest_ms) as f32 / trip_ms as f32;
        (trips % 2) as f32 + share * share * (3.0 - 2.0 * share)
    }

    fn pose(self, unix_ms: u64) -> Motion {
        let progress = self.progress(unix_ms);
        match self {
            Self::Shaft { bottom, top } => {
                Motion::at(top.lerp(bottom, (progress - 1.0).abs()), 0.0)
            }
            Self::Circle { centre, radius } => {
                let (sin, cos) = (PI * progress).sin_cos();
                Motion::at(centre + radius * vec3(-cos, 0.0, sin), 180.0 * progress)
            }
        }
    }

    fn motion(self, unix_ms: u64) -> Motion {
        let mut motion = self.pose(unix_ms);
        motion.velocity = (self.pose(unix_ms + 50).position - motion.position) / 0.05;
        motion
    }
}

pub(super) fn spawn_lift(zone: &mut Zone, spawn: &Spawn) -> Outcome<Shuttle> {
    let top = spawn
        .point("top")
        .ok_or_else(|| refusals::bad_spawn("a lift needs the property top = [x, y, z]"))?;
    launch(zone, spawn, EntityKind::Lift, &LIFT, Course::Shaft { bottom: spawn.position, top })
}

pub(super) fn spawn_ferry(zone: &mut Zone, spawn: &Spawn) -> Outcome<Shuttle> {
    let course = Course::Circle {
        centre: spawn.position,
        radius: spawn.number("radius").unwrap_or(50.0) as f32,
    };
    let ferry = launch(zone, spawn, EntityKind::Ferry, &FERRY, course)?;
    let ferryman =
        creatures::spawn(zone, EntityKind::Townsfolk, spawn.position, "Ferryman", Role::Bystander)?;
    zone.put_aboard(ferryman, ferry.entity, Motion::at(vec3(0.0, 0.0, -5.0), 0.0))?;
    zone.set_routine(ferryman, Routine::wander(2.0, 1.0))?;
    Ok(ferry)
}

fn launch(
    zone: &mut Zone,
    spawn: &Spawn,
    kind: EntityKind,
    hull: &'static Hull,
    course: Course,
) -> Outcome<Shuttle> {
    let landings =
        spawn.points("landings").and_then(|points| points.try_into().ok()).ok_or_else(|| {
            refusals::bad_spawn(
                "a carrier needs the property landings = [[x, y, z], [x, y, z]], one for each stop",
            )
        })?;
    let name =
        spawn.text("name").unwrap_or(if kind == EntityKind::Lift { "Lift" } else { "Ferry" });
    let entity = zone.spawn(
        NewEntity::creature(kind as u32, spawn.position),
        Data::living(name, Role::Bystander),
    )?;
    data::publish(zone, entity)?;
    data::publish_shape(zone, entity, &hull.blocks, false)?;
    let shuttle = Shuttle { entity, hull, course, landings };
    shuttle.steer(zone).map(|()| shuttle)
}

impl Shuttle {
    /// At every tick.
    pub(super) fn steer(&self, zone: &mut Zone) -> Outcome {
        let last_stop = self.course.progress(zone.unix_ms()) as usize % 2;
        zone.set_motion(self.entity, self.course.motion(zone.unix_ms()))?;
        zone.set_carrier(self.entity, &self.hull.deck, self.landings[last_stop])
    }
}

/// Puts an entity where another stands, and aboard the same carrier if that one rides.
pub(super) fn put_at(zone: &mut Zone, entity: EntityId, other: EntityId, pose: u32) -> Outcome {
    let mut place = zone.resting_place(other).unwrap_or_default();
    place.pose = pose;
    match zone.aboard(other).and_then(|(carrier, _)| Some((carrier, zone.motion(carrier)?))) {
        Some((carrier, motion)) => {
            place.velocity = motion.velocity;
            zone.put_aboard(entity, carrier, place.relative_to(&motion))
        }
        None => zone.set_motion(entity, place),
    }
}
