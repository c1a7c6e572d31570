//! `check`: reads the settings and the world as the services would, and lets the game populate each
//! zone, without starting anything.

mod places;
mod trial;
mod world;

use anyhow::{Result, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command};
use throng_persistence::store::DatabaseUrl;
use throng_platform::{
    queue::QueueAddress,
    rpc::{self, PersistenceAddresses},
    secret::Secret,
};
use throng_world::Game;

use self::world::Findings;
use super::{reader, with_settings};
use crate::{
    database,
    process::{self, ProcessSettings},
    services::{GatewaySettings, ZoneSettings},
    settings::{
        ADVERTISE, ALL, BOTS, CLUSTER_SECRET, DATABASE, DRAIN, JITTER, LATENCY, METRICS_SECRET,
        PERSISTENCE, PLAINTEXT, REDIS,
    },
    world_file,
};

const STRICT: &str = "strict";

pub(super) fn command() -> Command {
    let command = Command::new("check")
        .about("Check the settings, the world and its levels, and name every problem")
        .arg(Arg::new(STRICT).long(STRICT).action(ArgAction::SetTrue).help("Fail on warnings too"));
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
    let findings = world_file::read_with_levels(&mut reader, &game)
        .map(|(world, levels)| world::examine(&game, &world, &levels, &mut reader));
    let Findings { summary, warnings } = reader.finish(findings)?;
    print!("{summary}");
    warnings.iter().for_each(|warning| println!("warning: {warning}"));
    if warnings.is_empty() {
        println!("The settings and the world are sound.");
    } else {
        let verdict = "The world will start, but the warnings above look like mistakes.";
        ensure!(!matches.get_flag(STRICT), verdict);
        println!("{verdict}");
    }
    Ok(())
}
