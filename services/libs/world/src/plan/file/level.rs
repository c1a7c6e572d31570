//! The keys of a zone that describe its level.

use glam::Vec3;
use serde::Deserialize;
use throng_nav::{Agent, Axes, Cuboid, Import, limits::MAX_OBSTACLES};
use toml::Spanned;

use super::{Validator, ZoneEntry};
use crate::plan::{CollisionCheck, LevelPlan, MeshSource, ObstaclePlan, ZonePlan};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AgentEntry {
    radius: Option<f32>,
    height: Option<f32>,
    climb: Option<f32>,
    slope: Option<f32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ObstacleEntry {
    name: Spanned<String>,
    min: Spanned<Vec3>,
    max: Spanned<Vec3>,
    heading: Option<Spanned<f32>>,
    on: Option<bool>,
}

impl Validator {
    /// Without its obstacles.
    pub(super) fn level(&mut self, entry: &ZoneEntry) -> LevelPlan {
        let collision = self.source(
            "collision",
            &entry.collision,
            &entry.collision_scale,
            &entry.collision_axes,
        );
        if collision.is_none() {
            self.needless("collision_check", &entry.collision_check, "collision");
            self.needless("agent", &entry.agent, "collision");
        }
        let usual_check =
            if collision.is_some() { CollisionCheck::Enforce } else { CollisionCheck::Off };
        LevelPlan {
            navmesh: self.source(
                "navmesh",
                &entry.navmesh,
                &entry.navmesh_scale,
                &entry.navmesh_axes,
            ),
            collision,
            check: entry.collision_check.as_ref().map_or(usual_check, |check| *check.get_ref()),
            agent: entry.agent.as_ref().map(|agent| self.agent(agent)).unwrap_or_default(),
            obstacles: Vec::new(),
        }
    }

    pub(super) fn obstacles(
        &mut self,
        zone: &ZonePlan,
        entries: Vec<ObstacleEntry>,
    ) -> Vec<ObstaclePlan> {
        let mut obstacles: Vec<ObstaclePlan> = Vec::new();
        for ObstacleEntry { name, min, max, heading, on } in entries {
            let offset = name.span().start;
            if obstacles.len() == MAX_OBSTACLES {
                self.report(offset, format!("a zone has {MAX_OBSTACLES} obstacles at most"));
                break;
            }
            if zone.level.collision.is_none() {
                self.report(
                    offset,
                    "an obstacle needs a level; give the zone collision, or remove it",
                );
            }
            if obstacles.iter().any(|other| other.name == *name.get_ref()) {
                self.report(
                    offset,
                    format!("two obstacles are named {:?}; rename one", name.get_ref()),
                );
            }
            self.inside(zone, "min", &min);
            self.inside(zone, "max", &max);
            if !min.get_ref().cmplt(*max.get_ref()).all() {
                self.report(max.span().start, "max must be above min on all three axes");
            }
            let heading = self.ranged("heading", heading, -360.0..=360.0, 0.0);
            let shape = Cuboid::new(min.into_inner(), max.into_inner()).turned(heading);
            obstacles.push(ObstaclePlan {
                name: name.into_inner(),
                shape,
                starts_on: on.unwrap_or(true),
            });
        }
        obstacles
    }

    fn source(
        &mut self,
        key: &str,
        name: &Option<Spanned<String>>,
        scale: &Option<Spanned<f32>>,
        axes: &Option<Spanned<String>>,
    ) -> Option<MeshSource> {
        let scale_key = format!("{key}_scale");
        let Some(name) = name else {
            self.needless(&scale_key, scale, key);
            self.needless(&format!("{key}_axes"), axes, key);
            return None;
        };
        let axes = axes.as_ref().map_or(Axes::YUp, |axes| {
            axes.get_ref()
                .parse()
                .map_err(|problem: String| self.report(axes.span().start, problem))
                .unwrap_or_default()
        });
        let import =
            Import { scale: self.ranged(&scale_key, scale.clone(), Import::SCALES, 1.0), axes };
        Some(MeshSource {
            name: name.get_ref().clone(),
            import,
            line: self.line(name.span().start),
        })
    }

    fn agent(&mut self, entry: &Spanned<AgentEntry>) -> Agent {
        let (given, usual) = (entry.get_ref(), Agent::default());
        let height = given.height.unwrap_or(usual.height);
        let agent = Agent {
            radius: given.radius.unwrap_or(usual.radius),
            height,
            climb: given.climb.unwrap_or(usual.climb.min(height / 2.0)),
            slope: given.slope.unwrap_or(usual.slope),
        };
        if let Err(problem) = agent.check() {
            self.report(entry.span().start, problem);
        }
        agent
    }

    fn needless<T>(&mut self, key: &str, value: &Option<Spanned<T>>, needed: &str) {
        if let Some(value) = value {
            self.report(
                value.span().start,
                format!("{key} needs the key {needed}; add that, or remove it"),
            );
        }
    }
}
