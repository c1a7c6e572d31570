//! `dev`: the three services in one process, over loopback, with nothing else installed.

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, Command};
use throng_gateway::Delay;
use throng_persistence::{PersistenceService, store::DatabaseUrl};
use throng_platform::{
    process::Announcement, queue::QueueAddress, rpc::Persistence, settings::Reader,
};
use throng_world::Game;
use throng_zone::ZoneService;

use super::{reader, with_settings};
use crate::{
    App, database, page,
    process::{self, Membership, ProcessSettings},
    services::{self, DevGateway, GatewaySettings, ZoneSettings},
    settings::{BOTS, DATA_DIR, DATABASE, JITTER, LATENCY, REDIS, WORLD},
    token_settings::TokenSettings,
    world_file::{self, WorldFile},
};

const HAS_BOTS: bool = cfg!(feature = "loadtest");

pub(super) fn command() -> Command {
    let own = [&DATA_DIR, &DATABASE, &REDIS, &WORLD, &LATENCY, &JITTER];
    let settings = own
        .into_iter()
        .chain(HAS_BOTS.then_some(&BOTS))
        .chain(process::SETTINGS)
        .chain(TokenSettings::SETTINGS)
        .chain(database::RETENTION_SETTINGS)
        .chain(ZoneSettings::SETTINGS)
        .chain(GatewaySettings::SETTINGS);
    let command = Command::new("dev")
        .about("Run the whole cluster in one process, on SQLite, open to guests on this machine");
    with_settings(command, settings).arg(process::stdin_arg())
}

pub(super) fn sqlite_file(reader: &mut Reader) -> PathBuf {
    reader.optional::<PathBuf>(&DATA_DIR).unwrap_or_default().join("throng.db")
}

pub(super) async fn run(app: App<impl Game>, matches: &ArgMatches) -> Result<()> {
    let App { game, is_sample, .. } = app;
    let mut reader = reader(matches);
    let process = ProcessSettings::read(&mut reader, matches, Ipv4Addr::LOCALHOST.into(), 7700);
    let mut gateway = GatewaySettings::read(&mut reader);
    let guests = process.listen.ip().is_loopback();
    if !guests && !gateway.tokens.is_given {
        reader.problem("guests are let in only on loopback; give --token-secret or --token-jwks, or a loopback address for --listen");
    }
    if !process.admin.ip().is_loopback() {
        reader.problem(
            "dev's admin port is open to all who reach it; give a loopback address for --admin",
        );
    }
    let [latency, jitter] =
        [&LATENCY, &JITTER].map(|setting| Duration::from_millis(reader.number(setting)));
    let zone = ZoneSettings::read(&mut reader, matches);
    let retention = database::read_retention(&mut reader);
    let (file, database) = (sqlite_file(&mut reader), reader.optional::<DatabaseUrl>(&DATABASE));
    let queue = reader.optional::<QueueAddress>(&REDIS);
    let bots = if HAS_BOTS { reader.number(&BOTS) as usize } else { 0 };
    database::check_own_queue(&mut reader, queue.is_some(), database.is_some());
    let world = world_file::read_with_levels(&mut reader, &game);
    let (WorldFile { plan: world, .. }, levels) = reader.finish(world)?;

    let pages = page::routes(&world, &levels, game.build(), is_sample);
    gateway.dev = Some(DevGateway { guests, pages, delay: Delay { latency, jitter } });
    let scheme = if gateway.wants_tls { "https" } else { "http" };

    let (mut process, listener) = process.start("throng", Membership::alone())?;
    let (database, kept_in) = match database {
        Some(database) => (database.clone(), database.to_string()),
        None => {
            let folder = file.parent().expect("the file was joined to a folder");
            std::fs::create_dir_all(folder).with_context(|| {
                format!("cannot make {}; give another with --data-dir", folder.display())
            })?;
            (DatabaseUrl::sqlite(&std::path::absolute(&file)?), file.display().to_string())
        }
    };
    let platform = &process.platform;
    let loopback = || process::listen(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), "--listen");
    let (for_persistence, for_zone) = (loopback()?, loopback()?);
    let address = for_persistence.local_addr()?;
    let client = || Persistence::connect(address.into(), &platform.cluster_secret);
    let persistence = PersistenceService::start(
        database::prepare(
            database::connect_unused(&database).await?.with_retention(retention),
            &world,
            &game,
        )
        .await?,
        queue.clone(),
        for_persistence,
        platform,
    )
    .await?;
    let config = zone.config(
        (world.clone(), levels),
        for_zone.local_addr()?.to_string(),
        client().await,
        queue,
    );
    let zone = ZoneService::start(game.clone(), config, for_zone, platform);
    let gateway = gateway.start(&game, &world, client().await, listener, platform);

    let bots = if guests && scheme == "http" { bots } else { 0 };
    #[cfg(feature = "loadtest")]
    let company = throng_loadtest::engine::Company::start(
        &format!("ws://{}", process.addresses.listen),
        game.build(),
        &*app.company,
        bots,
    );
    if process.is_child {
        process.announce()?;
    } else {
        greet(process.addresses, scheme, &kept_in, guests, bots);
    }
    process.serve(services::console(&gateway)).await;
    #[cfg(feature = "loadtest")]
    company.log_out().await;
    gateway.stop().await;
    let saved = zone.stop().await;
    persistence.stop().await;
    process.finish().await;
    ensure!(saved, "the zones could not be saved within --stop-deadline-ms");
    Ok(())
}

fn greet(
    Announcement { listen, admin }: Announcement,
    scheme: &str,
    kept_in: &str,
    guests: bool,
    bots: usize,
) {
    let program = std::env::args().next().unwrap_or_else(|| "throng".to_owned());
    let tokens = if guests {
        "the token guest:NAME, or gm:NAME for a game master"
    } else {
        "a token from the token command"
    };
    println!(
        "Throng is running, with {bots} bots. Ctrl-C saves everyone and stops.

  Play      {scheme}://{listen}  (open it in a browser)
  Console   http://{admin}  (with /readyz and /metrics)
  Clients   gRPC at the first address, or WebSocket at its /play, with {tokens}
  Saves     {kept_in}

Try next, in another terminal:

  {program} gm --admin http://{admin} profile db start"
    );
    if bots > 0 {
        println!("  {program} record show \"Bot 1\"");
    }
    if HAS_BOTS {
        println!("  {program} loadtest walk --players 200 --gateway {scheme}://{listen}");
    }
    println!("  {program} --help\n");
}
