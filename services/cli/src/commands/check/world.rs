//! What `check` finds in a world. A problem is something that a zone would log as an error. A warning is
//! something that works, but is hardly what was meant.

use std::{collections::HashMap, sync::Arc};

use glam::Vec3;
use throng_platform::settings::Reader;
use throng_world::{
    Game,
    engine::{Level, Notice, Problem, WorldPlan, ZonePlan},
};

use super::{
    places,
    trial::{Arrival, TrialZone},
};
use crate::{levels::Levels, world_file::WorldFile};

/// A baked mesh has a few upright slivers, but not one face in this many.
const UPRIGHT_ONE_IN: usize = 20;
/// Spawns of one zone at which a player is tried, and ports that it is followed through.
const MAX_TRIED_SPAWNS: usize = 1000;
const MAX_PORTS: usize = 32;

pub(super) struct Findings {
    /// Lines about each zone.
    pub summary: String,
    pub warnings: Vec<String>,
}

/// Problems go to the reader.
pub(super) fn examine<G: Game>(
    game: &G,
    file: &WorldFile,
    levels: &Levels,
    reader: &mut Reader,
) -> Findings {
    let mut world = WorldPlan::clone(&file.plan);
    world.zones.iter_mut().flat_map(|zone| &mut zone.spawns).for_each(|area| area.note_reads());
    let world = Arc::new(world);
    let (mut summary, mut warnings, mut zones) = (String::new(), Vec::new(), HashMap::new());
    for plan in &world.zones {
        let level = &levels[&plan.name];
        let mut zone = TrialZone::start(game.clone(), &world, plan, level.clone());
        let mut failed_lines = Vec::new();
        for notice in zone.simulation.take_notices() {
            match notice {
                Notice::SpawnFailed { line, refusal } => {
                    failed_lines.push(line);
                    reader.problem(format!("{}, line {line}: {refusal}", file.name))
                }
                Notice::RuleFailed { rule, refusal } => {
                    reader.problem(format!("zone {}: the rule {rule}: {refusal}", plan.name))
                }
                _ => {}
            }
        }
        summary += &describe(plan, level, zone.simulation.space().entity_count());
        let spawned = plan.spawns.iter().filter(|area| !failed_lines.contains(&area.line));
        warnings.extend(spawned.flat_map(|area| area.unused_properties()));
        warnings.extend(unbaked_navmesh(plan, level));
        warnings.extend(places::misplaced(plan, level, plan.entrance).map(|fault| Problem {
            line: plan.entrance_line,
            message: format!("the entrance {fault}"),
        }));
        zones.insert(plan.name.as_str(), zone);
    }
    warnings.extend(follow_ports(&world, levels, &mut zones));
    warnings.sort_by_key(|warning| warning.line);
    Findings {
        summary,
        warnings: warnings.iter().map(|warning| format!("{}, {warning}", file.name)).collect(),
    }
}

fn describe(zone: &ZonePlan, level: &Level, entities: usize) -> String {
    let mut lines =
        format!("{}: {entities} entities, from {} to {}\n", zone.name, zone.min, zone.max);
    if let Some(collision) = &level.collision {
        let (min, max) = collision.bounds();
        lines += &format!(
            "  a level of {} triangles, from {min:.1} to {max:.1}\n",
            collision.triangles().len()
        );
    }
    if let Some(mesh) = &level.mesh {
        lines += &format!(
            "  a navmesh of {} polygons in {} islands\n",
            mesh.polygon_count(),
            mesh.island_count()
        );
    }
    lines
}

fn unbaked_navmesh(zone: &ZonePlan, level: &Level) -> Option<Problem> {
    let (source, mesh) = (zone.level.navmesh.as_ref()?, level.mesh.as_ref()?);
    let upright = mesh.upright_face_count();
    (upright * UPRIGHT_ONE_IN > mesh.polygon_count()).then(|| Problem {
        line: source.line,
        message: format!(
            "{} looks like an unbaked level and not a navmesh: {upright} of its faces stand upright and are dropped, \
             so NPCs would walk through walls; name it as collision instead",
            source.name
        ),
    })
}

/// Puts a player at each spawn and entrance, and sees where the rules send it while it stands still.
fn follow_ports<G: Game>(
    world: &WorldPlan,
    levels: &Levels,
    zones: &mut HashMap<&str, TrialZone<G>>,
) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for plan in &world.zones {
        let spawns = plan.spawns.iter().filter(|area| area.count == 1).take(MAX_TRIED_SPAWNS);
        let starts = spawns
            .map(|area| (area.spawn.position, area.line))
            .chain([(plan.entrance, plan.entrance_line)]);
        for (position, line) in starts {
            let way = way_from(Arrival { zone: plan.name.clone(), position }, zones);
            let [.., last] = &way[1..] else { continue };
            if way[..way.len() - 1].contains(last) {
                let stops = Vec::from_iter(
                    way.iter().map(|stop| format!("{} {}", stop.zone, stop.position)),
                )
                .join(", then ");
                let message = format!(
                    "a player here is ported round in a loop: {stops}; move an arrival out of the zone line that it lands in"
                );
                warnings.push(Problem { line, message });
            } else if let Some(fault) = misplaced_arrival(world, levels, &way[1]) {
                warnings.push(Problem {
                    line,
                    message: format!(
                        "a player here is ported to {}, where the arrival {fault}",
                        way[1].zone
                    ),
                });
            }
        }
    }
    warnings
}

/// It ends where the player stays, or at the first place that it comes to twice.
fn way_from<G: Game>(start: Arrival, zones: &mut HashMap<&str, TrialZone<G>>) -> Vec<Arrival> {
    let mut way = vec![start];
    while let [earlier @ .., last] = &way[..]
        && !earlier.contains(last)
        && earlier.len() < MAX_PORTS
        && let Some(next) =
            zones.get_mut(last.zone.as_str()).and_then(|zone| zone.try_place(last.position))
    {
        way.push(next);
    }
    way
}

/// An entrance has a warning of its own.
fn misplaced_arrival(world: &WorldPlan, levels: &Levels, arrival: &Arrival) -> Option<String> {
    let is_elsewhere = |entrance: Vec3| entrance != arrival.position;
    let plan = world.zone(&arrival.zone).filter(|plan| is_elsewhere(plan.entrance))?;
    places::misplaced(plan, &levels[&plan.name], arrival.position)
}
