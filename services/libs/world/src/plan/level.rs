//! What a world file says of a zone's level.

use serde::Deserialize;
use throng_nav::{Agent, Cuboid, Import};

#[derive(Clone, Debug, PartialEq)]
pub struct LevelPlan {
    pub collision: Option<MeshSource>,
    /// Without one, it is baked from `collision`.
    pub navmesh: Option<MeshSource>,
    /// It is off without `collision`.
    pub check: CollisionCheck,
    pub agent: Agent,
    pub obstacles: Vec<ObstaclePlan>,
}

/// A file, or a name that the game knows.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshSource {
    pub name: String,
    pub import: Import,
    pub line: usize,
}

/// What becomes of a move that the level does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CollisionCheck {
    Enforce,
    Log,
    Off,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObstaclePlan {
    pub name: String,
    pub shape: Cuboid,
    pub starts_on: bool,
}

impl ObstaclePlan {
    /// Where the agent's feet cannot be while it is on. One that is lower than a step has no such place.
    pub fn footprint(&self, agent: &Agent) -> Cuboid {
        self.shape.grown(agent.radius, agent.height - 0.1, -agent.climb)
    }
}
