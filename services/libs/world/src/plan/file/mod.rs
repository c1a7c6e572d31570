//! Reads a world file's text, and reports every problem with its line and its fix.

mod level;

use std::{collections::BTreeMap, fmt::Display, ops::RangeInclusive, str::FromStr};

use glam::Vec3;
use serde::Deserialize;
use toml::Spanned;

use self::level::{AgentEntry, ObstacleEntry};
use super::{
    CollisionCheck, Instancing, PlanError, Problem, Spawn, SpawnArea, WorldConstants, WorldPlan,
    ZonePlan,
};
use crate::space::MAX_ENTITIES;

/// Beyond this, single-precision positions are coarser than the wire's centimetres allow for.
const MAX_COORDINATE: f32 = 20_000.0;
const MAX_ZONE_NAME: usize = 48;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WorldFile {
    tick_ms: Option<Spanned<u32>>,
    gravity: Option<Spanned<f32>>,
    cell_size: Option<Spanned<f32>>,
    view_cells: Option<Spanned<u32>>,
    #[serde(default)]
    zone: Vec<ZoneEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ZoneEntry {
    name: Spanned<String>,
    #[serde(default)]
    start: bool,
    max_players: Option<Spanned<usize>>,
    min: Spanned<Vec3>,
    max: Spanned<Vec3>,
    entrance: Spanned<Vec3>,
    speed_check: Option<SpeedCheck>,
    position_tolerance: Option<Spanned<f32>>,
    heading_tolerance: Option<Spanned<f32>>,
    #[serde(default)]
    spawn: Vec<SpawnEntry>,
    navmesh: Option<Spanned<String>>,
    navmesh_scale: Option<Spanned<f32>>,
    navmesh_axes: Option<Spanned<String>>,
    collision: Option<Spanned<String>>,
    collision_scale: Option<Spanned<f32>>,
    collision_axes: Option<Spanned<String>>,
    collision_check: Option<Spanned<CollisionCheck>>,
    agent: Option<Spanned<AgentEntry>>,
    #[serde(default)]
    obstacle: Vec<ObstacleEntry>,
    #[serde(default)]
    link: Vec<LinkEntry>,
    #[serde(default)]
    instanced: bool,
    exit: Option<Spanned<ExitEntry>>,
    retire_after_seconds: Option<Spanned<u64>>,
    max_copies: Option<Spanned<usize>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct ExitEntry {
    zone: Spanned<String>,
    at: Option<Spanned<Vec3>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LinkEntry {
    from: Spanned<Vec3>,
    to: Spanned<Vec3>,
    #[serde(default)]
    both_ways: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum SpeedCheck {
    Enforce,
    Log,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SpawnEntry {
    kind: Spanned<String>,
    at: Spanned<Vec3>,
    heading: Option<Spanned<f32>>,
    count: Option<Spanned<u32>>,
    radius: Option<Spanned<f32>>,
    #[serde(default)]
    properties: BTreeMap<String, toml::Value>,
}

impl FromStr for WorldPlan {
    type Err = PlanError;

    fn from_str(text: &str) -> Result<Self, PlanError> {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let mut check = Validator { line_ends, problems: Vec::new() };
        match toml::from_str::<WorldFile>(text) {
            Ok(file) => {
                let plan = check.world(file);
                if check.problems.is_empty() {
                    return Ok(plan);
                }
            }
            Err(error) => check.report(error.span().map_or(0, |span| span.start), error.message()),
        }
        check.problems.sort_by_key(|problem| problem.line);
        Err(PlanError(check.problems))
    }
}

struct Validator {
    line_ends: Vec<usize>,
    problems: Vec<Problem>,
}

impl Validator {
    fn world(&mut self, file: WorldFile) -> WorldPlan {
        let usual = WorldConstants::default();
        let constants = WorldConstants {
            tick_ms: self.ranged("tick_ms", file.tick_ms, 10..=250, usual.tick_ms),
            gravity: self.ranged("gravity", file.gravity, 0.1..=100.0, usual.gravity),
            cell_size: self.ranged("cell_size", file.cell_size, 8.0..=512.0, usual.cell_size),
            view_cells: self.ranged("view_cells", file.view_cells, 1..=8, usual.view_cells),
        };
        let mut zones: Vec<ZonePlan> = Vec::new();
        let exits: Vec<_> = file.zone.iter().map(|entry| entry.exit.clone()).collect();
        for entry in file.zone {
            let name = entry.name.get_ref();
            if zones.iter().any(|zone| zone.name == *name) {
                self.report(
                    entry.name.span().start,
                    format!("two zones are named {name:?}; rename one"),
                );
            }
            zones.push(self.zone(entry));
        }
        let has_start = zones.iter().any(|zone| zone.start);
        let is_empty = zones.is_empty();
        match zones.iter_mut().find(|zone| zone.instancing.is_none()) {
            Some(first) => first.start |= !has_start,
            None if is_empty => self.report(0, "the world has no zone; add a [[zone]] table"),
            None => self.report(0, "every zone is instanced; add one that characters can start in"),
        }
        for (index, exit) in exits.into_iter().enumerate() {
            let (exit_zone, exit_position) = self.exit(&zones, exit.map(Spanned::into_inner));
            if let Some(instancing) = &mut zones[index].instancing {
                instancing.exit_zone = exit_zone;
                instancing.exit_position = exit_position;
            }
        }
        WorldPlan { constants, zones }
    }

    /// Without an entry, it is the entrance of the first starting zone.
    fn exit(&mut self, zones: &[ZonePlan], entry: Option<ExitEntry>) -> (String, Option<Vec3>) {
        let Some(ExitEntry { zone: name, at }) = entry else {
            return (
                zones
                    .iter()
                    .find(|zone| zone.start)
                    .map(|zone| zone.name.clone())
                    .unwrap_or_default(),
                None,
            );
        };
        match zones.iter().find(|zone| zone.name == *name.get_ref() && zone.instancing.is_none()) {
            Some(zone) => at.iter().for_each(|at| self.inside(zone, "the exit's at", at)),
            None => {
                let message = format!(
                    "{:?} cannot be an exit; name a zone that is not instanced",
                    name.get_ref()
                );
                self.report(name.span().start, message);
            }
        }
        (name.into_inner(), at.map(Spanned::into_inner))
    }

    /// Its exit is set once all zones are known.
    fn instancing(&mut self, entry: &ZoneEntry) -> Option<Instancing> {
        if !entry.instanced {
            let given = [
                ("exit", entry.exit.as_ref().map(Spanned::span)),
                ("retire_after_seconds", entry.retire_after_seconds.as_ref().map(Spanned::span)),
                ("max_copies", entry.max_copies.as_ref().map(Spanned::span)),
            ];
            for (key, span) in given.into_iter().filter_map(|(key, span)| Some((key, span?))) {
                self.report(
                    span.start,
                    format!("{key} is for an instanced zone; add instanced = true, or remove it"),
                );
            }
            return None;
        }
        if entry.start {
            self.report(
                entry.name.span().start,
                "characters cannot start in an instanced zone; remove start",
            );
        }
        let seconds = self.ranged(
            "retire_after_seconds",
            entry.retire_after_seconds.clone(),
            1..=7 * 86_400,
            300,
        );
        Some(Instancing {
            exit_zone: String::new(),
            exit_position: None,
            retire_after_ms: seconds.saturating_mul(1000),
            max_copies: self.ranged("max_copies", entry.max_copies.clone(), 1..=5000, 1000),
        })
    }

    fn zone(&mut self, entry: ZoneEntry) -> ZonePlan {
        let name = entry.name.get_ref();
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        if name.is_empty() || name.len() > MAX_ZONE_NAME || !name.chars().all(plain) {
            let fix = format!("use 1 to {MAX_ZONE_NAME} of a-z, 0-9, - and _");
            self.report(entry.name.span().start, format!("{name:?} cannot name a zone; {fix}"));
        }
        for corner in [&entry.min, &entry.max] {
            if !corner.get_ref().abs().cmple(Vec3::splat(MAX_COORDINATE)).all() {
                let message = format!("a zone must lie within {MAX_COORDINATE} m of the origin");
                self.report(corner.span().start, message);
            }
        }
        let usual = throng_proto::Tolerance::default();
        let mut zone = ZonePlan {
            instancing: self.instancing(&entry),
            level: self.level(&entry),
            tolerance: throng_proto::Tolerance {
                metres: self.ranged(
                    "position_tolerance",
                    entry.position_tolerance,
                    0.02..=2.0,
                    usual.metres,
                ),
                degrees: self.ranged(
                    "heading_tolerance",
                    entry.heading_tolerance,
                    1.0..=90.0,
                    usual.degrees,
                ),
            },
            name: name.clone(),
            start: entry.start,
            max_players: self.ranged("max_players", entry.max_players, 1..=20_000, 2000),
            min: *entry.min.get_ref(),
            max: *entry.max.get_ref(),
            entrance: *entry.entrance.get_ref(),
            enforce_speed: entry.speed_check != Some(SpeedCheck::Log),
            spawns: Vec::new(),
            entrance_line: self.line(entry.entrance.span().start),
            links: Vec::new(),
        };
        if !zone.min.cmplt(zone.max).all() {
            self.report(entry.max.span().start, "max must be above min on all three axes");
            return zone;
        }
        self.inside(&zone, "entrance", &entry.entrance);
        zone.level.obstacles = self.obstacles(&zone, entry.obstacle);
        zone.spawns = entry.spawn.into_iter().map(|spawn| self.spawn(&zone, spawn)).collect();
        for LinkEntry { from, to, both_ways } in entry.link {
            self.inside(&zone, "from", &from);
            self.inside(&zone, "to", &to);
            if zone.level.navmesh.is_none() && zone.level.collision.is_none() {
                self.report(
                    from.span().start,
                    "a link needs a navmesh; give the zone one, or remove the link",
                );
            }
            let link =
                throng_nav::OffMeshLink { from: *from.get_ref(), to: *to.get_ref(), both_ways };
            zone.links.push((link, self.line(from.span().start)));
        }
        let spawned: u64 = zone.spawns.iter().map(|area| u64::from(area.count)).sum();
        if spawned > MAX_ENTITIES as u64 {
            let message =
                format!("the zone spawns {spawned} entities; the limit is {MAX_ENTITIES}");
            self.report(entry.name.span().start, message);
        }
        zone
    }

    fn spawn(&mut self, zone: &ZonePlan, entry: SpawnEntry) -> SpawnArea {
        self.inside(zone, "at", &entry.at);
        SpawnArea {
            line: self.line(entry.kind.span().start),
            count: self.ranged("count", entry.count, 0..=MAX_ENTITIES as u32, 1),
            radius: self.ranged("radius", entry.radius, 0.0..=MAX_COORDINATE, 0.0),
            spawn: Spawn {
                heading: self.ranged("heading", entry.heading, -360.0..=360.0, 0.0),
                kind: entry.kind.into_inner(),
                position: entry.at.into_inner(),
                properties: entry.properties.into(),
            },
        }
    }

    fn inside(&mut self, zone: &ZonePlan, key: &str, point: &Spanned<Vec3>) {
        if !zone.contains(*point.get_ref()) {
            let (at, min, max) = (point.get_ref(), zone.min, zone.max);
            let message =
                format!("{key} = {at} is outside the zone; keep it between {min} and {max}");
            self.report(point.span().start, message);
        }
    }

    fn ranged<T: PartialOrd + Display + Copy>(
        &mut self,
        key: &str,
        value: Option<Spanned<T>>,
        range: RangeInclusive<T>,
        default: T,
    ) -> T {
        let Some(value) = value else { return default };
        if !range.contains(value.get_ref()) {
            let (given, low, high) = (value.get_ref(), range.start(), range.end());
            self.report(value.span().start, format!("{key} is {given}; use {low} to {high}"));
        }
        value.into_inner()
    }

    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    fn report(&mut self, offset: usize, message: impl Into<String>) {
        self.problems.push(Problem { line: self.line(offset), message: message.into() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = r#"gravity = 10
[[zone]]
name = "field"
min = [-50, 0, -50]
max = [50, 20.5, 50]
entrance = [0, 0, 0]
[[zone.spawn]]
kind = "café"
at = [1, 0, 2]
properties = { speed = 3, home = [1, 2, 3] }
"#;

    #[test]
    fn a_small_file_gets_defaults_and_a_starting_zone() {
        let plan: WorldPlan = CLEAN.parse().unwrap();
        assert_eq!(plan.constants, WorldConstants { gravity: 10.0, ..WorldConstants::default() });
        assert!(plan.zones[0].start);
        let spawn = &plan.zones[0].spawns[0].spawn;
        assert_eq!(spawn.number("speed"), Some(3.0));
        assert_eq!(spawn.point("home"), Some(Vec3::new(1.0, 2.0, 3.0)));
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let saved = format!("\u{feff}{}\r\n\r\n", CLEAN.replace('\n', "\r\n"));
        assert_eq!(saved.parse::<WorldPlan>(), CLEAN.parse());
    }

    #[test]
    fn every_problem_is_reported_with_its_line() {
        let text = CLEAN
            .replace("= 10", "= nan")
            .replace("field", "A b")
            .replace("[1, 0, 2]", "[99, 0, 2]");
        let PlanError(problems) = text.parse::<WorldPlan>().unwrap_err();
        assert_eq!(problems.iter().map(|p| p.line).collect::<Vec<_>>(), [1, 3, 9]);
    }

    #[test]
    fn an_instanced_zone_needs_an_exit_that_is_not_instanced() {
        let crypt = |more: &str| {
            let crypt =
                "[[zone]]\nname = 'crypt'\nmin = [0, 0, 0]\nmax = [9, 9, 9]\nentrance = [1, 1, 1]";
            format!("{crypt}\n{more}\n{}", CLEAN.replace("gravity = 10", "")).parse::<WorldPlan>()
        };
        let plan = crypt("instanced = true").unwrap();
        assert_eq!(plan.zones.iter().map(|zone| zone.start).collect::<Vec<_>>(), [false, true]);
        assert_eq!(plan.zone("crypt#01").unwrap().instancing.as_ref().unwrap().exit_zone, "field");
        assert!(plan.zone("field#01").is_none());
        for (more, cause) in [
            ("instanced = true\nexit = { zone = 'crypt' }", "line 7: \"crypt\" cannot be an exit"),
            (
                "instanced = true\nexit = { zone = 'field', at = [99, 0, 0] }",
                "line 7: the exit's at",
            ),
            ("instanced = true\nstart = true", "cannot start"),
            ("instanced = true\nretire_after_seconds = 0", "use 1 to"),
            ("max_copies = 3", "line 6: max_copies is for an instanced zone"),
        ] {
            let PlanError(problems) = crypt(more).unwrap_err();
            assert!(problems[0].to_string().contains(cause), "{problems:?}");
        }
    }

    #[test]
    fn a_misspelt_key_is_named() {
        let PlanError(problems) =
            CLEAN.replace("entrance", "entry").parse::<WorldPlan>().unwrap_err();
        assert!(
            problems[0].to_string().starts_with("line 6: unknown field `entry`"),
            "{problems:?}"
        );
    }
}
