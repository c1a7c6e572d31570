//! `zone`, `gateway` and `persistence`: one service as a process of its own.

use std::net::{IpAddr, Ipv4Addr};

use anyhow::{Result, ensure};
use axum::Router;
use clap::{ArgMatches, Command};
use throng_persistence::PersistenceService;
use throng_platform::{rpc::Persistence, settings::Setting};
use throng_world::Game;
use throng_zone::ZoneService;

use super::{reader, with_settings};
use crate::{
    database,
    process::{self, Membership, ProcessSettings},
    services::{self, GatewaySettings, ZoneSettings},
    settings::{ADVERTISE, DATABASE, PERSISTENCE, PLAINTEXT, REDIS, WORLD},
    token_settings::TokenSettings,
    world_file,
};

const EVERYWHERE: IpAddr = IpAddr::V4(Ipv4Addr::UNSPECIFIED);

pub(super) fn commands() -> [Command; 3] {
    let service = |name, about, own: &[&[&Setting]]| {
        let settings = own
            .concat()
            .into_iter()
            .chain([&WORLD])
            .chain(process::CLUSTER_SETTINGS)
            .chain(process::SETTINGS);
        with_settings(Command::new(name).about(about), settings).arg(process::stdin_arg())
    };
    [
        service(
            "zone",
            "Run a replica of the zone service",
            &[&[&ADVERTISE, &PERSISTENCE, &REDIS], &ZoneSettings::SETTINGS],
        )
        .arg(services::no_saves_arg()),
        service(
            "gateway",
            "Run a replica of the gateway service",
            &[&[&PERSISTENCE, &PLAINTEXT], &TokenSettings::SETTINGS, &GatewaySettings::SETTINGS],
        ),
        service(
            "persistence",
            "Run a replica of the persistence service",
            &[&[&DATABASE, &REDIS], &database::RETENTION_SETTINGS],
        ),
    ]
}

pub(super) async fn zone(game: impl Game, matches: &ArgMatches) -> Result<()> {
    let mut reader = reader(matches);
    let process = ProcessSettings::read(&mut reader, matches, EVERYWHERE, 7710);
    let (settings, queue) = (ZoneSettings::read(&mut reader, matches), reader.optional(&REDIS));
    let advertise = reader.parsed(&ADVERTISE, |text| {
        throng_platform::rpc::check_address(text).map_err(str::to_owned)
    });
    if advertise.is_none() && process.listen.ip().is_unspecified() {
        reader.problem("--advertise or THRONG_ADVERTISE must give this replica's address, since it listens on all interfaces");
    }
    let needed = Membership::read(&mut reader)
        .zip(reader.required(&PERSISTENCE))
        .zip(world_file::read_with_levels(&mut reader, &game));
    let ((membership, persistence), (world, levels)) = reader.finish(needed)?;

    let (mut process, listener) = process.start("throng-zone", membership)?;
    let persistence = Persistence::connect(persistence, &process.platform.cluster_secret).await;
    let config = settings.config(
        (world.plan, levels),
        advertise.unwrap_or_else(|| process.addresses.listen.to_string()),
        persistence,
        queue,
    );
    let service = ZoneService::start(game, config, listener, &process.platform);
    process.announce()?;
    process.serve(Router::new()).await;
    let saved = service.stop().await;
    process.finish().await;
    ensure!(saved, "the zones could not be saved within --stop-deadline-ms");
    Ok(())
}

pub(super) async fn gateway(game: &impl Game, matches: &ArgMatches) -> Result<()> {
    let mut reader = reader(matches);
    let process = ProcessSettings::read(&mut reader, matches, EVERYWHERE, 7700);
    let settings = GatewaySettings::read(&mut reader);
    if !settings.tokens.is_given {
        reader.problem("--token-secret or THRONG_TOKEN_SECRET must be given, or --token-jwks for an identity provider's tokens");
    }
    let plaintext = reader.optional(&PLAINTEXT);
    if !settings.wants_tls && plaintext == Some(false) && !process.listen.ip().is_loopback() {
        reader.problem("players' tokens would cross the network in the clear; give --tls-cert and --tls-key, or --plaintext if a load balancer ends TLS");
    }
    let needed = Membership::read(&mut reader)
        .zip(reader.required(&PERSISTENCE))
        .zip(world_file::read(&mut reader, game));
    let ((membership, persistence), world) = reader.finish(needed)?;

    let (mut process, listener) = process.start("throng-gateway", membership)?;
    let persistence = Persistence::connect(persistence, &process.platform.cluster_secret).await;
    let service = settings.start(game, &world.plan, persistence, listener, &process.platform);
    process.announce()?;
    process.serve(services::console(&service)).await;
    service.stop().await;
    process.finish().await;
    Ok(())
}

pub(super) async fn persistence(game: &impl Game, matches: &ArgMatches) -> Result<()> {
    let mut reader = reader(matches);
    let (process, queue) =
        (ProcessSettings::read(&mut reader, matches, EVERYWHERE, 7720), reader.optional(&REDIS));
    let retention = database::read_retention(&mut reader);
    let needed = Membership::read(&mut reader)
        .zip(reader.required(&DATABASE))
        .zip(world_file::read(&mut reader, game));
    let ((membership, database), world) = reader.finish(needed)?;

    let (mut process, listener) = process.start("throng-persistence", membership)?;
    let store = database::prepare(
        database::connect(&database).await?.with_retention(retention),
        &world.plan,
        game,
    )
    .await?;
    let service = PersistenceService::start(store, queue, listener, &process.platform).await?;
    process.announce()?;
    process.serve(Router::new()).await;
    service.stop().await;
    process.finish().await;
    Ok(())
}
