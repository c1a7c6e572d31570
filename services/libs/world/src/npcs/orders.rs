//! What a game can tell an NPC to do.

use std::sync::Arc;

use glam::Vec3;

/// What an NPC does while it chases nothing.
///
/// A wolf that roams, and goes for whoever comes near:
///
/// ```
/// # use throng_world::*;
/// # const WOLF: u32 = 1;
/// # #[derive(Clone)] struct MyGame;
/// # impl Game for MyGame {
/// # type Data = u32;
/// # fn world(&self) -> &str { "" }
/// # fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Self::Data> { todo!() }
/// # fn encode(&self, _: &Self::Data) -> Vec<u8> { todo!() }
/// # fn decode(&self, _: &[u8]) -> Result<Self::Data, DataError> { todo!() }
/// fn populate(&mut self, zone: &mut Zone<Self>, spawn: &Spawn) -> Outcome {
///     let wolf = zone.spawn(NewEntity::creature(WOLF, spawn.position), 60)?;
///     zone.set_routine(wolf, Routine::wander(20.0, 2.0))?;
///     zone.watch(wolf, 15.0)
/// }
///
/// fn entered(&mut self, zone: &mut Zone<Self>, wolf: EntityId, player: EntityId) -> Outcome {
///     if zone.target(wolf).is_some() {
///         return Ok(());
///     }
///     zone.chase(wolf, player, Chase::at_speed(6.0).leash(60.0))
/// }
///
/// fn caught(&mut self, zone: &mut Zone<Self>, _wolf: EntityId, player: EntityId) -> Outcome {
///     let health = zone.edit(player, Save::Later)?;
///     *health = health.saturating_sub(8);
///     Ok(())
/// }
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Routine {
    pub(crate) kind: Kind,
    pub(crate) speed: f32,
    pub(crate) sleepless: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Stand,
    Wander { radius: f32 },
    Patrol(Arc<[Vec3]>),
}

impl Routine {
    /// Stays at home, which is where it is when it gets the routine.
    pub fn stand() -> Self {
        Self { kind: Kind::Stand, speed: 1.0, sleepless: false }
    }

    /// Walks to places within `radius` of home, and rests a few seconds at each.
    pub fn wander(radius: f32, speed: f32) -> Self {
        Self { kind: Kind::Wander { radius }, speed, sleepless: false }
    }

    /// Walks to each point in turn, round and round. With one point, it goes there and stays.
    pub fn patrol(points: impl IntoIterator<Item = Vec3>, speed: f32) -> Self {
        Self { kind: Kind::Patrol(points.into_iter().collect()), speed, sleepless: false }
    }

    /// Goes on even with no player near. Other NPCs then sleep, and cost nothing.
    #[must_use]
    pub fn sleepless(self) -> Self {
        Self { sleepless: true, ..self }
    }
}

/// How an NPC goes after a target. A pet is an NPC that chases its owner without a leash.
#[derive(Clone, Copy, Debug)]
pub struct Chase {
    pub(crate) speed: f32,
    pub(crate) reach: f32,
    pub(crate) leash: f32,
}

impl Chase {
    /// With a reach of 2 m and no leash.
    pub fn at_speed(speed: f32) -> Self {
        Self { speed, reach: 2.0, leash: f32::INFINITY }
    }

    /// It stops this near to the target.
    #[must_use]
    pub fn reach(self, metres: f32) -> Self {
        Self { reach: metres, ..self }
    }

    /// It gives up once it is this far from home.
    #[must_use]
    pub fn leash(self, metres: f32) -> Self {
        Self { leash: metres, ..self }
    }
}
