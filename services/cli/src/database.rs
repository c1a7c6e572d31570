//! Opens the database for a command, and keeps `dev` and `loadtest` out of a running cluster's.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use throng_persistence::store::{DatabaseUrl, Store, ZoneName};
use throng_platform::settings::Reader;
use throng_world::engine::WorldPlan;

/// Three times as long as a zone replica takes between renewals.
const RENEWALS_SHOW_WITHIN: Duration = Duration::from_millis(1500);

pub(crate) async fn connect(url: &DatabaseUrl) -> Result<Store> {
    Store::connect(url).await.map_err(|error| {
        let is_new = url.expose().starts_with("sqlite") && !url.expose().contains("mode=");
        let fix = if is_new { "; to create the file, add ?mode=rwc" } else { "" };
        anyhow!("cannot open the {url} database that --database names: {error}{fix}")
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
    if !before.is_empty() {
        tokio::time::sleep(RENEWALS_SHOW_WITHIN).await;
        let after = store.directory().await?.replicas;
        if let Some(live) = after.iter().find(|replica| !before.contains(replica)) {
            bail!(
                "a running cluster uses this database, with a zone replica at {}; stop it, or give another with --database",
                live.address
            );
        }
    }
    Ok(store)
}

/// Migrates, and makes the world's zones known.
pub(crate) async fn prepare(store: Store, world: &WorldPlan) -> Result<Store> {
    store.migrate().await.context("cannot bring the database's tables up to date")?;
    let zones =
        world.zones.iter().map(|zone| ZoneName { name: zone.name.clone(), start: zone.start });
    Ok(store.with_zones(zones.collect()).await?)
}
