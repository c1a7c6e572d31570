//! Once a second: proves that the database takes writes, and finds the other persistence replicas and
//! the zones for which something waits in SQL.

use std::{collections::BTreeMap, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use throng_platform::{health::Check, rpc::Persistence};
use throng_proto::v1::ZoneNews;
use tokio::{
    sync::{Notify, watch},
    time::timeout,
};

use crate::{
    hub::Hub,
    metrics::PersistenceMetrics,
    store::{Peer, Store, StoreError},
};

const EVERY: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_millis(250);
/// The database counts as unusable from here on, though the write may still succeed.
const SLOW_AFTER: Duration = Duration::from_secs(3);
/// A replica that has not announced itself in this many rounds is forgotten.
const FORGET_AFTER_ROUNDS: u32 = 30;

struct Listed {
    peer: Peer,
    unchanged_rounds: u32,
    /// It has written here while this replica watched. A copy of a database lists the replicas of the
    /// original too, and those belong to another cluster.
    is_alive_here: bool,
}

pub(crate) struct Monitor {
    pub id: u64,
    /// Where the others reach this replica, once that is known.
    pub address: watch::Receiver<Option<SocketAddr>>,
    pub store: Store,
    pub hub: Hub,
    pub metrics: PersistenceMetrics,
    pub database: Check,
    /// Told when some parcel's receiver has been deleted.
    pub orphans: Arc<Notify>,
    /// The other replicas: a client that subscribes to them, and their ids.
    pub peers: Persistence,
    pub peer_ids: watch::Sender<Vec<u64>>,
}

impl Monitor {
    pub(crate) async fn run(self) {
        let mut listed = None;
        loop {
            let mut round = pin!(self.round(&mut listed));
            let outcome = match timeout(SLOW_AFTER, &mut round).await {
                Ok(outcome) => outcome,
                Err(_) => {
                    self.set_problem(Some(format!("no answer for {} s", SLOW_AFTER.as_secs())))
                        .await;
                    round.await
                }
            };
            self.set_problem(outcome.as_ref().err().map(ToString::to_string)).await;
            tokio::time::sleep(if outcome.is_ok() { EVERY } else { RETRY_AFTER }).await;
        }
    }

    async fn set_problem(&self, cause: Option<String>) {
        self.hub.set_database_usable(cause.is_none()).await;
        let address = self.store.address();
        self.database
            .set(cause.map(|cause| format!("the database at {address} cannot be used: {cause}")));
    }

    /// `listed` is `None` before the first round.
    async fn round(&self, listed: &mut Option<BTreeMap<u64, Listed>>) -> Result<(), StoreError> {
        let address = self.address.borrow().map(|address| address.to_string());
        self.store.announce(self.id, &address.unwrap_or_default()).await?;
        let overview = self.store.overview().await?;
        self.metrics.set_aside.set(overview.set_aside);
        self.metrics.parcels_set_aside.set(overview.parcels_set_aside);
        if overview.has_orphans {
            self.orphans.notify_one();
        }
        let reminder = |zone| ZoneNews { zone, letters_wait: true, ..ZoneNews::default() };
        self.hub.publish(overview.zones_with_messages.into_iter().map(reminder).collect()).await;

        let others = overview.peers.into_iter().filter(|peer| peer.id != self.id);
        let now = others.map(|peer| (peer.id, compare(peer, listed.as_ref()))).collect();
        let listed = listed.insert(now);
        let alive = || listed.values().filter(|other| other.is_alive_here).map(|other| &other.peer);
        self.peer_ids.send_replace(alive().map(|peer| peer.id).collect());
        self.peers.set_addresses(alive().filter_map(|peer| peer.address.parse().ok()).collect());
        for gone in listed.values().filter(|other| other.unchanged_rounds >= FORGET_AFTER_ROUNDS) {
            self.store.withdraw(gone.peer.id).await?;
        }
        Ok(())
    }
}

fn compare(peer: Peer, listed: Option<&BTreeMap<u64, Listed>>) -> Listed {
    let Some(listed) = listed else {
        return Listed { peer, unchanged_rounds: 0, is_alive_here: false };
    };
    match listed.get(&peer.id).filter(|before| before.peer.renewals == peer.renewals) {
        Some(before) => Listed { peer, unchanged_rounds: before.unchanged_rounds + 1, ..*before },
        None => Listed { peer, unchanged_rounds: 0, is_alive_here: true },
    }
}
