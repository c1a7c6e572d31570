//! Work that no request asks for: pruning history, returning parcels, retiring removed zones' copies,
//! and looking at names that release 0.1 has stored.

use std::{sync::Arc, time::Duration};

use throng_platform::process::unix_ms;
use tokio::{sync::Notify, time::sleep};

use crate::{
    hub::Hub,
    store::{Store, StoreError},
};

const PRUNE_EVERY: Duration = Duration::from_secs(60);
const PAUSE_BETWEEN_BATCHES: Duration = Duration::from_millis(50);
/// Names are counted once in this many rounds.
const NAMES_EVERY_ROUNDS: u64 = 10;

pub(crate) async fn run(store: Store) {
    for round in 0_u64.. {
        if let Err(error) = prune(&store).await {
            tracing::warn!(%error, "old history could not be pruned");
        }
        if let Err(error) = store.retire_removed_copies(unix_ms()).await {
            tracing::warn!(%error, "the copies of a removed zone could not be retired");
        }
        if round.is_multiple_of(NAMES_EVERY_ROUNDS)
            && let Err(error) = store.add_missing_skeletons(u64::MAX).await
        {
            tracing::warn!(%error, "some stored names are not yet guarded against lookalikes");
        }
        sleep(PRUNE_EVERY).await;
    }
}

/// Sends back the parcels of deleted receivers, whenever the monitor has `found` some.
pub(crate) async fn return_orphans(store: Store, hub: Hub, found: Arc<Notify>) {
    loop {
        match store.return_orphans().await {
            Ok(Some(news)) => drop(hub.publish(news).await),
            Ok(None) => found.notified().await,
            Err(error) => {
                tracing::warn!(%error, "the parcels of deleted receivers could not be returned");
                found.notified().await;
            }
        }
    }
}

async fn prune(store: &Store) -> Result<(), StoreError> {
    while store.prune(unix_ms()).await? > 0 {
        sleep(PAUSE_BETWEEN_BATCHES).await;
    }
    Ok(())
}
