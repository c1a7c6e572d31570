//! What Throng's own simulations use of a harness. It may change with any release.

use std::time::Duration;

use throng_persistence::store::Store;
use throng_proto::v1::{Lease, Record};
use throng_world::{Game, engine::Simulation};

use super::{Faults, Harness, Line, Network, Node, PlayerId};

#[doc(hidden)]
impl<G: Game> Harness<G> {
    pub fn reseed(&mut self, seed: u64) {
        self.rng.seed(seed);
        self.control.network.rng.seed(!seed);
    }

    /// As a client of release 0.1 does.
    pub fn connect_without_capabilities(&mut self, name: &str) -> PlayerId {
        let account = throng_world::Account::new(name);
        let character = self.only_character(&account);
        self.connect_with(&account, character, &[])
    }

    /// As while a replica of release 0.1 runs.
    pub fn set_upgrading(&mut self, is_upgrading: bool) {
        self.is_upgrading = is_upgrading;
    }

    /// How many moves would have been refused, had their check not only logged.
    pub fn excused_moves(&self) -> usize {
        self.excused_moves
    }

    /// Every record and parcel.
    pub fn everything(&self) -> Vec<Record> {
        self.storage.everything()
    }

    pub fn faults(&mut self) -> &mut Faults {
        &mut self.storage.faults
    }

    pub fn network(&mut self) -> &mut Network {
        &mut self.control.network
    }

    pub fn line(&mut self, player: PlayerId) -> &mut Line {
        &mut self.players[player.0].line
    }

    pub fn session(&mut self, player: PlayerId) -> &mut throng_client::Session {
        &mut self.players[player.0].session
    }

    /// The records of each transaction that has saved records since this was last asked.
    pub fn transactions(&mut self) -> Vec<Vec<Record>> {
        std::mem::take(&mut self.storage.transactions)
    }

    /// Runs something on the real store.
    pub fn with_store<T>(&self, work: impl AsyncFnOnce(&Store) -> T) -> T {
        self.storage.block_on(work)
    }

    /// How many paths a zone's newest copy has asked for.
    pub fn searches(&mut self, zone: &str) -> usize {
        self.newest(zone).searches
    }

    /// The simulation of a zone's newest copy.
    pub fn world(&mut self, zone: &str) -> &mut Simulation<G> {
        &mut self.newest(zone).simulation
    }

    /// The lease of a zone's newest copy.
    pub fn lease(&mut self, zone: &str) -> Lease {
        self.newest(zone).lease.clone()
    }

    /// The leases of a zone's copies that some player has a session in, over a link that works.
    pub fn played_copies(&self, zone: &str) -> Vec<Lease> {
        let copies = self.zones.values().filter(|copy| copy.lease.zone == zone);
        copies
            .filter(|copy| {
                copy.links.values().any(|link| !link.is_cut && link.table.connections().len() > 0)
            })
            .map(|copy| copy.lease.clone())
            .collect()
    }

    /// There is one zone replica at first, with the id 1. Players take two gateways in turn.
    pub fn add_replica(&mut self) -> u64 {
        self.control.add_replica()
    }

    pub fn replicas(&self) -> Vec<u64> {
        self.control.replicas.keys().copied().collect()
    }

    pub fn kill_replica(&mut self, replica: u64) {
        self.control.kill_replica(replica, self.now_ms());
        self.zones.retain(|(_, holder), _| *holder != replica);
        self.shards.retain(|(_, holder), _| *holder != replica);
    }

    /// As if it got no processor time.
    pub fn freeze_replica(&mut self, replica: u64, time: Duration) {
        let until_ms = self.now_ms() + time.as_millis() as u64;
        self.control
            .replicas
            .entry(replica)
            .and_modify(|replica| replica.frozen_until_ms = until_ms);
    }

    pub fn cut(&mut self, a: Node, b: Node, time: Duration) {
        let until_ms = self.now_ms() + time.as_millis() as u64;
        self.control.network.cut(a, b, until_ms);
    }

    /// Raises a false alarm, and runs until the zone's next copy has started. Returns its name and epoch.
    pub fn usurp(&mut self, zone: &str) -> (String, u64) {
        let stale_epoch = self.lease(zone).epoch;
        self.raise_false_alarm(zone);
        let is_stale = |harness: &Self| {
            harness
                .newest_key(zone)
                .is_none_or(|key| harness.zones[&key].lease.epoch <= stale_epoch)
        };
        assert!(self.run_while(is_stale), "no other replica took {zone}");
        (zone.to_owned(), self.lease(zone).epoch)
    }

    /// Persistence takes the zone's replica for dead, and another takes its zones. That
    /// replica learns of it a moment later, and runs them as a stale owner meanwhile.
    pub fn raise_false_alarm(&mut self, zone: &str) {
        let replica = self.lease(zone).replica;
        self.expire_replica(replica);
    }

    /// The same for a replica, whatever it runs.
    pub fn expire_replica(&mut self, replica: u64) {
        if self.control.replicas.len() < 2 {
            self.add_replica();
        }
        self.cut(Node::Replica(replica), Node::Persistence, Duration::from_secs(1));
        self.control.expire(replica, &self.storage, self.now_ms());
    }
}
