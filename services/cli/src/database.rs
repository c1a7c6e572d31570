//! Opens the database for a command, and keeps `dev` and `loadtest` out of a running cluster's.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use throng_persistence::store::{DatabaseUrl, Retention, Store, Template, ZoneName};
use throng_platform::settings::{Reader, Setting};
use throng_proto::v1::Destination;
use throng_world::{
    Game,
    engine::{WorldPlan, ZonePlan},
};

use crate::settings::{KEEP_AUDIT, KEEP_DELETED, KEEP_GRANTS, KEEP_HISTORY, RESTORE_POINT_EVERY};

/// A zone replica that is watched for this long without a renewal is dead. It is over a lease's term.
const WATCH_FOR: Duration = Duration::from_secs(5);
const WATCH_EVERY: Duration = Duration::from_millis(100);

pub(crate) const RETENTION_SETTINGS: [&Setting; 5] =
    [&RESTORE_POINT_EVERY, &KEEP_HISTORY, &KEEP_DELETED, &KEEP_GRANTS, &KEEP_AUDIT];

/// With a problem, it is only a stand-in.
pub(crate) fn read_retention(reader: &mut Reader) -> Retention {
    Retention {
        restore_point_every: reader.duration(&RESTORE_POINT_EVERY).unwrap_or_default(),
        history: reader.duration(&KEEP_HISTORY).unwrap_or_default(),
        deleted: reader.duration(&KEEP_DELETED).unwrap_or_default(),
        grants: reader.duration(&KEEP_GRANTS).unwrap_or_default(),
        audit: reader.duration(&KEEP_AUDIT),
    }
}

pub(crate) async fn connect(url: &DatabaseUrl) -> Result<Store> {
    Store::connect(url).await.map_err(|error| {
        let is_new = url.expose().starts_with("sqlite") && !url.expose().contains("mode=");
        let fix = if is_new { "; to create the file, add ?mode=rwc" } else { "" };
        let address = url.address();
        anyhow!("cannot open the {url} database that --database names, at {address}: {error}{fix}")
    })
}

/// For a command that runs a whole cluster of its own. Its writer would take a queue's saves to the
/// wrong database.
pub(crate) fn check_own_queue(reader: &mut Reader, has_queue: bool, has_database: bool) {
    if has_queue && !has_database {
        reader
            .problem("give --database with --redis, since a queue's saves belong to one database");
    }
}

/// For the same commands, whose zone replica would take a running cluster's zones.
pub(crate) async fn connect_unused(url: &DatabaseUrl) -> Result<Store> {
    let store = connect(url).await?;
    // A new database has no directory yet.
    let before = store.directory().await.unwrap_or_default().replicas;
    let start = Instant::now();
    while !before.is_empty() && start.elapsed() < WATCH_FOR {
        tokio::time::sleep(WATCH_EVERY).await;
        let now = store.directory().await?.replicas;
        if let Some(live) = now.iter().find(|replica| !before.contains(replica)) {
            bail!(
                "a running cluster uses this database, with a zone replica at {}; stop it, or give another with --database",
                live.address
            );
        }
    }
    // Their zones need not wait for another term.
    for dead in &before {
        store.expire(dead).await?;
    }
    Ok(store)
}

/// Migrates, and makes the world's zones and the game's shards known.
pub(crate) async fn prepare(store: Store, world: &WorldPlan, game: &impl Game) -> Result<Store> {
    store.migrate().await.context("cannot bring the database's tables up to date")?;
    let zones =
        world.fixed_zones().map(|zone| ZoneName { name: zone.name.clone(), start: zone.start });
    let template = |zone: &ZonePlan| {
        let instancing = zone.instancing.as_ref()?;
        let exit = Destination {
            zone: instancing.exit_zone.clone(),
            position: instancing.exit_position.map(Into::into),
        };
        Some(Template { name: zone.name.clone(), exit })
    };
    if !game.keyed_records().is_empty() {
        store.add_shards().await?;
    }
    Ok(store
        .with_templates(world.zones.iter().filter_map(template).collect())
        .with_zones(zones.collect())
        .await?)
}
