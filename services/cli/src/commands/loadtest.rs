//! `loadtest`: runs a scenario against a cluster of child processes, or against a given gateway.

use std::{
    ffi::OsString,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::{
    Arg, ArgMatches, Args, Command, FromArgMatches,
    builder::{PossibleValue, PossibleValuesParser},
};
use throng_loadtest::{
    Scenario,
    engine::{self, Cluster, Controls, Course, Plan, Report, Target},
};
use throng_persistence::store::DatabaseUrl;
use throng_platform::{process, queue::QueueAddress};
use throng_world::Game;

use super::{reader, with_settings};
use crate::{
    database,
    services::{self, NO_SAVES},
    settings::{DATABASE, LOG, MAX_CONNECTIONS, REDIS, TOKEN_SECRET, WORLD},
    world_file,
};

#[derive(Args)]
struct Arguments {
    /// How many bots play
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(2..=20_000))]
    players: u32,
    /// How long to measure, once all are in
    #[arg(long, value_name = "S", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    seconds: u64,
    /// How the bots connect
    #[arg(long, default_value = "grpc", value_parser = ["grpc", "ws"])]
    transport: String,
    /// How the bots take movement
    #[arg(long, default_value = "packed", value_parser = ["packed", "plain"])]
    encoding: String,
    /// Have the bots ask for a frame only this often
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..=1000))]
    pace: u32,
    /// A table of recorded keys and mouse for `human` to replay, instead of generated ones
    #[arg(long, value_name = "FILE")]
    controls: Option<PathBuf>,
    /// Have `human` run over hills
    #[arg(long)]
    hills: bool,
    /// Test a running cluster, as guests or with --token-secret, instead of starting one
    #[arg(long, value_name = "URL")]
    gateway: Option<String>,
    /// How many bots may be in the lobby at once
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    logins_at_once: u32,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Also write the report as one HTML page, with plots over time
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub(super) fn command(scenarios: &[Box<dyn Scenario>]) -> Command {
    let names = scenarios.iter().map(|scenario| {
        PossibleValue::new(scenario.name().to_owned()).help(scenario.about().to_owned())
    });
    let scenario = Arg::new("scenario")
        .value_name("SCENARIO")
        .required(true)
        .value_parser(PossibleValuesParser::new(names));
    with_settings(
        Arguments::augment_args(Command::new("loadtest").arg(scenario)),
        [&DATABASE, &REDIS, &WORLD, &TOKEN_SECRET],
    )
    .arg(services::no_saves_arg().conflicts_with("gateway"))
    .about("Load a cluster with bots, check what they see, and report")
}

pub(super) async fn run(
    game: &impl Game,
    scenarios: &[Box<dyn Scenario>],
    matches: &ArgMatches,
) -> Result<()> {
    let arguments = Arguments::from_arg_matches(matches)?;
    let name: &String = matches.get_one("scenario").expect("it is required");
    let scenario = &**scenarios
        .iter()
        .find(|scenario| scenario.name() == name)
        .expect("clap has checked the name");
    let mut reader = reader(matches);
    let (database, token_secret) =
        (reader.optional::<DatabaseUrl>(&DATABASE), reader.optional(&TOKEN_SECRET));
    let redis =
        reader.parsed(&REDIS, |url| url.parse::<QueueAddress>().map(|_| OsString::from(url)));
    if arguments.gateway.is_none() {
        database::check_own_queue(&mut reader, redis.is_some(), database.is_some());
    }
    let (world_path, world) =
        (reader.optional::<String>(&WORLD), world_file::read(&mut reader, game));
    let world = reader.finish(world)?.plan;
    process::make_room_for(arguments.players as usize)?;
    if let Some(path) = &arguments.report {
        check_writable(path).with_context(|| cannot_write(path))?;
    }

    let mut course = Course { has_hills: arguments.hills, ..Course::default() };
    if let Some(path) = &arguments.controls {
        course.controls = Controls::read(path).map_err(anyhow::Error::msg)?;
    }

    let saving = !matches.get_flag(NO_SAVES);
    let plan = Plan {
        players: arguments.players as usize,
        seconds: arguments.seconds,
        logins_at_once: arguments.logins_at_once as usize,
        start_zone: world
            .zones
            .iter()
            .find(|zone| zone.start)
            .map(|zone| zone.name.clone())
            .unwrap_or_default(),
        tick_ms: world.constants.tick_ms,
        build: game.build().to_owned(),
        websocket: arguments.transport == "ws",
        trusted: None,
        plain_encoding: arguments.encoding == "plain",
        pace_ms: arguments.pace,
        course,
        check_totals: saving,
        clean_up: arguments.gateway.is_some() || database.is_some(),
    };
    let (report, stopped) = if let Some(url) = arguments.gateway {
        (test(scenario, &plan, Target::Remote { url, token_secret }).await, Ok(()))
    } else {
        let scratch = tempfile::tempdir()?;
        let database =
            database.unwrap_or_else(|| DatabaseUrl::sqlite(&scratch.path().join("throng.db")));
        database::connect_unused(&database).await?.close().await;
        let given = [
            (DATABASE, Some(database.expose().into())),
            (REDIS, redis),
            (WORLD, world_path.map(OsString::from)),
            (MAX_CONNECTIONS, Some((plan.players + 16).to_string().into())),
            (
                LOG,
                Some(std::env::var_os(LOG.variable()).unwrap_or_else(|| "warn,sqlx=error".into())),
            ),
        ];
        let settings: Vec<_> = given
            .into_iter()
            .filter_map(|(setting, value)| Some((setting.variable().into(), value?)))
            .collect();
        let zone_flags = if saving { Vec::new() } else { vec![format!("--{NO_SAVES}")] };
        let cluster = Cluster::start(&std::env::current_exe()?, &settings, &zone_flags).await?;
        (test(scenario, &plan, Target::Local(&cluster)).await, cluster.stop().await)
    };
    let report = report?;
    if arguments.json {
        println!("{}", serde_json::to_string(&report)?);
    } else {
        print!("{report}");
    }
    if let Some(path) = &arguments.report {
        fs::write(path, report.html()).with_context(|| cannot_write(path))?;
    }
    ensure!(report.is_correct(), "a correctness check failed");
    Ok(stopped?)
}

/// Leaves the path as it is, so that a run that ends without a report costs no earlier one.
fn check_writable(path: &Path) -> io::Result<()> {
    match File::create_new(path).map(drop) {
        Ok(()) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            File::options().write(true).open(path).map(drop)
        }
        Err(error) => Err(error),
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the report to {}", path.display())
}

async fn test(scenario: &dyn Scenario, plan: &Plan, target: Target<'_>) -> Result<Report> {
    let interrupted = process::stop_signal()?;
    tokio::select! {
        report = engine::run(scenario, plan, target, || {}) => Ok(report?),
        () = interrupted => None.context("the load test was interrupted"),
    }
}
