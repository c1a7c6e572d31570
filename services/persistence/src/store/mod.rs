//! All of Throng's SQL. The same statements run on PostgreSQL and SQLite.
//!
//! Transactions lock a zone's row before any record, records before characters, and each in the order
//! of their ids, so two of them cannot wait for each other. A parcel's sender only keeps its receiver from
//! being deleted, and no other lock on a record conflicts with that.

mod bans;
mod characters;
mod claims;
mod commits;
mod connection;
mod deletions;
mod error;
mod export;
mod grants;
mod inspection;
mod instances;
mod keyed;
mod leases;
mod markers;
mod migrations;
mod names;
mod offers;
mod operator;
mod outcomes;
mod parcels;
mod parties;
mod party_messages;
mod party_repeats;
mod party_rows;
mod party_rules;
mod peers;
mod pool;
mod pruning;
mod restore;
mod saves;
mod searches;
mod selectors;
mod session;
mod set_aside;
mod statement;
mod support;
mod transaction;
mod url;
mod watch;

use std::{sync::Arc, time::Instant};

use throng_platform::profiler::Profiler;
pub use throng_proto::MAX_RECORD_BYTES;
use throng_proto::v1::Refusal;

pub(crate) use self::saves::decode_save;
use self::{
    connection::{Connection, DEADLINE},
    pool::{Pool, Purpose},
    statement::Statement,
    transaction::Transaction,
    url::Dialect,
};
pub use self::{
    error::StoreError,
    inspection::{AuditRow, StoredRecord},
    instances::Template,
    parties::Exchanged,
    peers::{Overview, Peer},
    pruning::Retention,
    saves::Written,
    set_aside::SetAside,
    url::DatabaseUrl,
};

type Result<T, E = StoreError> = std::result::Result<T, E>;

/// The database answered, and the answer may be no.
type Answer<T = ()> = Result<Result<T, Refusal>>;

/// A zone of the world, as far as storage cares.
#[derive(Clone)]
pub struct ZoneName {
    pub name: String,
    /// New characters may begin there.
    pub start: bool,
}

#[derive(Clone)]
pub struct Store {
    pub(crate) profiler: Profiler,
    pool: Arc<Pool>,
    dialect: Dialect,
    zones: Arc<[ZoneName]>,
    templates: Arc<[Template]>,
    retention: Retention,
}

impl Store {
    pub async fn connect(url: &DatabaseUrl) -> Result<Self> {
        sqlx::any::install_default_drivers();
        if url.dialect() == Dialect::Postgres {
            session::check_server(url).await?;
        }
        let pool = Pool::new(url.clone());
        // A database that cannot be opened is reported now, and not at its first use.
        pool.acquire(Purpose::Leases).await?;
        Ok(Self {
            profiler: Profiler::default(),
            pool,
            dialect: url.dialect(),
            zones: Arc::new([]),
            templates: Arc::new([]),
            retention: Retention::default(),
        })
    }

    #[must_use]
    pub fn with_retention(self, retention: Retention) -> Self {
        Self { retention, ..self }
    }

    pub(crate) fn zone_names(&self) -> Vec<String> {
        self.zones.iter().map(|zone| zone.name.clone()).collect()
    }

    /// Makes the world's zones known, so that they can be leased and characters can begin in them.
    pub async fn with_zones(self, zones: Vec<ZoneName>) -> Result<Self> {
        let names: Vec<String> = zones.iter().map(|zone| zone.name.clone()).collect();
        self.add_zones(&mut self.connection(Purpose::Leases).await?, &names).await?;
        Ok(Self { zones: zones.into(), ..self })
    }

    /// "host:port" or the file, and never a password.
    pub fn address(&self) -> &str {
        self.pool.url.address()
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    async fn connection(&self, purpose: Purpose) -> Result<Connection> {
        self.timed("waits", "a pooled connection", self.pool.acquire(purpose)).await
    }

    async fn begin(&self, purpose: Purpose) -> Result<Transaction> {
        let begin = async { Transaction::begin(self.pool.acquire(purpose).await?).await };
        self.timed("waits", "a pooled connection and BEGIN", begin).await
    }

    async fn finish(&self, transaction: Transaction) -> Result<()> {
        self.timed("statements", "COMMIT", transaction.commit()).await
    }

    async fn timed<T>(&self, table: &'static str, name: &str, work: impl Future<Output = T>) -> T {
        let start = Instant::now();
        let outcome = work.await;
        self.profiler.record(|tables| _ = tables.row(table, name).time(start.elapsed()));
        outcome
    }

    /// A statement with `?` for each value. `name` stands for it in traces and profiles.
    fn sql(&self, name: &'static str, text: &'static str) -> Statement {
        Statement::new(self.dialect, name, self.profiler.clone()).sql(text)
    }

    /// How many rows one statement writes, which keeps it under the database's limit on values.
    fn rows_per_statement(&self) -> usize {
        if self.dialect == Dialect::Postgres { 2000 } else { 500 }
    }
}
