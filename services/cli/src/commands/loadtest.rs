//! `loadtest`: runs a scenario against a cluster of child processes, or against a given gateway.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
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

pub(crate) fn command(scenarios: &[Box<dyn Scenario>]) -> Command {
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
        interrupt: Default::default(),
    };
    let mut report = if let Some(url) = arguments.gateway {
        test(scenario, &plan, Target::Remote { url, token_secret }).await?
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
        let outcome = test(scenario, &plan, Target::Local(&cluster)).await;
        let stopped = cluster.stop().await;
        let mut report = outcome?;
        report.add_outcome("every service ran until it was stopped, and saved", stopped);
        report
    };
    report.command = command_line(std::env::args_os());
    // Before the printing, which fails if the terminal has closed.
    let written = arguments
        .report
        .as_ref()
        .map_or(Ok(()), |path| fs::write(path, report.html()).with_context(|| cannot_write(path)));
    if arguments.json {
        writeln!(io::stdout(), "{}", serde_json::to_string(&report)?)?;
    } else {
        write!(io::stdout(), "{report}")?;
    }
    written?;
    match report.first_failure() {
        Some(failure) => bail!("a correctness check failed: {failure}"),
        None => Ok(()),
    }
}

/// As it was typed, but for the program's folder and the values that may hold a secret.
fn command_line(mut words: impl Iterator<Item = OsString>) -> String {
    let program = PathBuf::from(words.next().unwrap_or_default());
    let mut shown = vec![program.file_name().unwrap_or_default().display().to_string()];
    let is_private = |flag: &str| ["--database", "--redis", "--token-secret"].contains(&flag);
    for word in words {
        let word = word.to_string_lossy();
        shown.push(match word.split_once('=') {
            _ if shown.last().is_some_and(|flag| is_private(flag)) => "...".to_owned(),
            Some((flag, _)) if is_private(flag) => format!("{flag}=..."),
            _ if word.contains(char::is_whitespace) => format!("\"{word}\""),
            _ => word.into_owned(),
        });
    }
    shown.join(" ")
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

/// The first signal ends the run with a report, and a second without.
async fn test(scenario: &dyn Scenario, plan: &Plan, target: Target<'_>) -> Result<Report> {
    let first_signal = process::stop_signal()?;
    let two_signals = async {
        first_signal.await;
        let second_signal = process::stop_signal()?;
        plan.interrupt.cancel();
        second_signal.await;
        bail!("the load test was interrupted")
    };
    tokio::select! {
        report = engine::run(scenario, plan, target, || {}) => Ok(report?),
        failure = two_signals => failure,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_s_command_has_no_secret() {
        let words = [
            "/opt/bin/throng",
            "loadtest",
            "--token-secret",
            "hush",
            "--redis=redis://:hush@a",
            "--world",
            "a b",
        ];
        assert_eq!(
            command_line(words.into_iter().map(OsString::from)),
            "throng loadtest --token-secret ... --redis=... --world \"a b\""
        );
    }
}
