//! `check`: reads the settings and the world as the services would, and lets the game populate each
//! zone, without starting anything.

use anyhow::Result;
use clap::{ArgMatches, Command};
use throng_persistence::store::DatabaseUrl;
use throng_platform::{
    queue::QueueAddress,
    rpc::{self, PersistenceAddresses},
    secret::Secret,
    settings::Reader,
};
use throng_world::{
    Game,
    engine::{Notice, SavePolicy, Settings, Simulation},
};

use super::{reader, with_settings};
use crate::{
    database,
    process::{self, ProcessSettings},
    services::{GatewaySettings, ZoneSettings},
    settings::{
        ADVERTISE, ALL, BOTS, CLUSTER_SECRET, DATABASE, DRAIN, JITTER, LATENCY, METRICS_SECRET,
        PERSISTENCE, PLAINTEXT, REDIS,
    },
    world_file::{self, WorldFile},
};

pub(super) fn command() -> Command {
    let command = Command::new("check")
        .about("Check the settings, the world and its navmeshes, and name every problem");
    with_settings(command, ALL.iter().copied()).arg(process::stdin_arg())
}

pub(super) fn run(game: impl Game, matches: &ArgMatches) -> Result<()> {
    let mut reader = reader(matches);
    ProcessSettings::read(&mut reader, matches, std::net::Ipv4Addr::LOCALHOST.into(), 7700);
    ZoneSettings::read(&mut reader, matches);
    GatewaySettings::read(&mut reader);
    database::read_retention(&mut reader);
    reader.optional::<DatabaseUrl>(&DATABASE);
    reader.optional::<QueueAddress>(&REDIS);
    reader.optional::<PersistenceAddresses>(&PERSISTENCE);
    for secret in [&CLUSTER_SECRET, &METRICS_SECRET] {
        reader.optional::<Secret>(secret);
    }
    reader.optional::<bool>(&PLAINTEXT);
    reader.parsed(&ADVERTISE, |text| rpc::check_address(text).map_err(str::to_owned));
    for setting in [&BOTS, &DRAIN, &LATENCY, &JITTER] {
        reader.number(setting);
    }
    for command in game.commands() {
        if command.name.is_empty()
            || !command.name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter))
        {
            reader.problem(format!(
                "the game's command {:?} must be named with one word",
                command.name
            ));
        }
    }
    let kinds = game.keyed_records();
    for (index, kind) in kinds.iter().enumerate() {
        let is_repeated = kinds[..index].iter().any(|earlier| earlier.name() == kind.name());
        if is_repeated || kind.name().contains(':') || throng_proto::check_key(kind.name()).is_err()
        {
            reader.problem(format!(
                "the game's kind of keyed record {:?} needs a name of its own, without a colon",
                kind.name()
            ));
        }
    }
    let summary = world_file::read_with_meshes(&mut reader, &game)
        .map(|(world, meshes)| populate(&game, &world, &meshes, &mut reader));
    println!("{}The settings and the world are sound.", reader.finish(summary)?);
    Ok(())
}

/// Returns a line about each zone.
fn populate(
    game: &impl Game,
    file: &WorldFile,
    meshes: &world_file::Meshes,
    reader: &mut Reader,
) -> String {
    let mut summary = String::new();
    for zone in &file.plan.zones {
        let (world, saves) = (file.plan.clone(), SavePolicy::default());
        let mut world = Simulation::new(
            game.clone(),
            Settings {
                world,
                mesh: meshes.get(&zone.name).cloned(),
                zone: zone.name.clone(),
                epoch: 1,
                seed: 1,
                saves,
                grace_ms: 0,
                one_character_per_account: false,
            },
        );
        world
            .step(0)
            .claims
            .iter()
            .for_each(|(request, _)| world.claimed(request, Default::default()));
        for notice in world.take_notices() {
            match notice {
                Notice::SpawnFailed { line, refusal } => {
                    reader.problem(format!("{}, line {line}: {refusal}", file.name))
                }
                Notice::RuleFailed { rule, refusal } => {
                    reader.problem(format!("zone {}: the rule {rule}: {refusal}", zone.name))
                }
                _ => {}
            }
        }
        summary += &format!(
            "{}: {} entities, from {} to {}\n",
            zone.name,
            world.space().entity_count(),
            zone.min,
            zone.max
        );
        if let Some(mesh) = meshes.get(&zone.name) {
            summary += &format!(
                "  a navmesh of {} polygons in {} islands\n",
                mesh.polygon_count(),
                mesh.island_count()
            );
        }
    }
    summary
}
