//! A world as its file describes it: shared constants, zones and spawns. A plan that exists is valid.

mod file;
mod level;
mod spawn;

use std::{collections::BTreeSet, fmt};

use glam::Vec3;
use throng_nav::OffMeshLink;
use throng_proto::{Tolerance, zone_name};

pub use self::{
    level::{CollisionCheck, LevelPlan, MeshSource, ObstaclePlan},
    spawn::{Spawn, SpawnArea},
};

/// What every zone of a world, and every client, must agree on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorldConstants {
    pub tick_ms: u32,
    pub gravity: f32,
    pub cell_size: f32,
    pub view_cells: u32,
}

impl WorldConstants {
    /// An entity keeps its cell until it is this far outside it, in metres.
    pub const CELL_MARGIN: f32 = 2.0;

    /// Whole ticks in `milliseconds`, rounded up, and at least one.
    pub fn ticks(&self, milliseconds: u64) -> u32 {
        u32::try_from(milliseconds.div_ceil(self.tick_ms.into())).unwrap_or(u32::MAX).max(1)
    }

    /// Ticks between updates of a distant entity in the personal lane.
    pub fn slow_lane_ticks(&self) -> u32 {
        self.ticks(500)
    }
}

impl Default for WorldConstants {
    fn default() -> Self {
        Self { tick_ms: 50, gravity: 20.0, cell_size: 32.0, view_cells: 3 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct WorldPlan {
    pub constants: WorldConstants,
    pub zones: Vec<ZonePlan>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ZonePlan {
    pub name: String,
    /// Whether new characters may begin here. At least one zone has it.
    pub start: bool,
    pub max_players: usize,
    pub min: Vec3,
    pub max: Vec3,
    /// Where characters appear when they have no valid place of their own.
    pub entrance: Vec3,
    pub entrance_line: usize,
    /// If false, moves that are too fast are logged and accepted.
    pub enforce_speed: bool,
    pub tolerance: Tolerance,
    pub spawns: Vec<SpawnArea>,
    pub level: LevelPlan,
    /// Each with its line in the file.
    pub links: Vec<(OffMeshLink, usize)>,
    /// Set for a template, which never runs itself.
    pub instancing: Option<Instancing>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instancing {
    /// Where those go who are in a copy when it ends: a place, or else that zone's entrance.
    pub exit_zone: String,
    pub exit_position: Option<Vec3>,
    pub retire_after_ms: u64,
    pub max_copies: usize,
}

impl WorldPlan {
    /// For a copy's name, it is the template.
    pub fn zone(&self, name: &str) -> Option<&ZonePlan> {
        let plan = self.zones.iter().find(|zone| zone.name == zone_name::template(name))?;
        (plan.name == name || plan.instancing.is_some()).then_some(plan)
    }

    /// The zones that always run.
    pub fn fixed_zones(&self) -> impl Iterator<Item = &ZonePlan> {
        self.zones.iter().filter(|zone| zone.instancing.is_none())
    }

    /// The [families](zone_name::family) of what a replica with this world can run.
    pub fn families(&self, has_keyed_records: bool) -> BTreeSet<String> {
        let family = |zone: &ZonePlan| match zone.instancing {
            Some(_) => zone_name::family(&zone_name::copy(&zone.name, 0)).to_owned(),
            None => zone.name.clone(),
        };
        self.zones
            .iter()
            .map(family)
            .chain(has_keyed_records.then(|| zone_name::SHARDS.to_owned()))
            .collect()
    }
}

impl ZonePlan {
    /// False for NaN too.
    pub fn contains(&self, position: Vec3) -> bool {
        position.cmpge(self.min).all() && position.cmple(self.max).all()
    }
}

/// Everything that is wrong with a world file.
#[derive(Debug, PartialEq)]
pub struct PlanError(pub Vec<Problem>);

#[derive(Debug, PartialEq)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}
