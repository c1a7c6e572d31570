//! The command line: which commands there are, and which module runs each.

mod bake;
mod check;
mod dev;
mod gm;
#[cfg(feature = "loadtest")]
pub(crate) mod loadtest;
mod nav;
mod queue;
mod record;
mod serve;
mod token;

use std::{ffi::OsString, process::ExitCode};

use anyhow::Result;
use clap::{ArgMatches, Command};
use throng_persistence::store::Store;
use throng_platform::settings::{Reader, Setting, config_arg};
use throng_world::{Game, GameCommand};

use crate::{
    App, database,
    settings::{ALL, DATA_DIR, DATABASE},
};

/// All but `loadtest`, which a build may lack.
pub(crate) fn command_line(of_game: &[GameCommand]) -> Command {
    Command::new("throng")
        .about("An MMO zone cluster. Without a command, it runs dev")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .subcommand(dev::command())
        .subcommands(serve::commands())
        .subcommand(
            with_database(Command::new("migrate")).about("Bring the database's tables up to date"),
        )
        .subcommands([
            gm::command(of_game),
            token::command(),
            check::command(),
            bake::command(),
            nav::command(),
            record::command(),
            queue::command(),
        ])
}

pub(crate) fn run<G: Game>(app: App<G>) -> Result<ExitCode> {
    install_tls_provider();
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let first = arguments.get(1).map(|first| first.to_string_lossy());
    if first
        .is_none_or(|first| first.starts_with("--") && !["--help", "--version"].contains(&&*first))
    {
        arguments.insert(arguments.len().min(1), "dev".into());
    }
    let root = command_line(&app.game.commands());
    #[cfg(feature = "loadtest")]
    let root = root.subcommand(loadtest::command(&app.scenarios));
    let matches = root.get_matches_from(arguments);
    let runtime = || {
        tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .build()
            .expect("the system gives threads")
    };
    actix::System::with_tokio_rt(runtime).block_on(async {
        match matches.subcommand().expect("a command is required") {
            ("dev", matches) => dev::run(app, matches).await,
            ("zone", matches) => serve::zone(app.game, matches).await,
            ("gateway", matches) => serve::gateway(&app.game, matches).await,
            ("persistence", matches) => serve::persistence(&app.game, matches).await,
            ("migrate", matches) => migrate(matches).await,
            ("gm", matches) => gm::run(&app.game.commands(), matches),
            ("token", matches) => token::run(matches).await,
            ("check", matches) => check::run(app.game, matches),
            ("bake", matches) => bake::run(&app.game, matches),
            ("nav", matches) => nav::run(matches),
            ("record", matches) => record::run(&app.game, matches).await,
            ("queue", matches) => queue::run(matches).await,
            #[cfg(feature = "loadtest")]
            ("loadtest", matches) => loadtest::run(&app.game, &app.scenarios, matches).await,
            (other, _) => unreachable!("clap knows no command {other}"),
        }?;
        Ok(ExitCode::SUCCESS)
    })
}

/// If a game links a second provider, rustls chooses none, and `rediss://` and PostgreSQL's
/// `sslmode=verify-ca` panic.
fn install_tls_provider() {
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but tonic and sqlx use it too"
    )]
    let ring = rustls::crypto::ring::default_provider();
    // It fails only if the game has installed its own, which then stays.
    ring.install_default().ok();
}

/// Adds a flag for each setting, and the one for a settings file.
fn with_settings<'a>(command: Command, settings: impl IntoIterator<Item = &'a Setting>) -> Command {
    command.args(settings.into_iter().map(Setting::arg)).arg(config_arg())
}

fn reader(matches: &ArgMatches) -> Reader<'_> {
    Reader::new(matches, ALL)
}

/// For a command that works on the database alone.
fn with_database(command: Command) -> Command {
    with_settings(command, [&DATABASE, &DATA_DIR])
}

/// The database that is named, or else the one that `dev` has made.
async fn open_database(matches: &ArgMatches) -> Result<Store> {
    let mut reader = reader(matches);
    let of_dev = dev::sqlite_file(&mut reader);
    let url = if of_dev.exists() {
        Some(
            reader
                .optional(&DATABASE)
                .unwrap_or_else(|| throng_persistence::store::DatabaseUrl::sqlite(&of_dev)),
        )
    } else {
        reader.required(&DATABASE)
    };
    database::connect(&reader.finish(url)?).await
}

async fn migrate(matches: &ArgMatches) -> Result<()> {
    let store = open_database(matches).await?;
    store.migrate().await?;
    store.add_missing_skeletons(u64::MAX).await?;
    store.close().await;
    println!("The database is up to date.");
    Ok(())
}
