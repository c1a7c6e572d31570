//! All of Throng's SQL. The same statements run on PostgreSQL and SQLite.
//!
//! Transactions lock a zone's row before any record, and records in the order of their ids, so two
//! of them cannot wait for each other.

mod characters;
mod claims;
mod commits;
mod leases;
mod migrations;
mod names;
mod parties;
mod party_rules;
mod saves;
mod set_aside;
mod statement;
mod support;
mod url;

use std::time::{Duration, Instant};

use sqlx::{Any, AnyPool, Executor, Transaction, any::AnyPoolOptions, pool::PoolConnection};
use throng_platform::profiler::Profiler;

pub(crate) use self::saves::decode_save;
pub use self::{
    saves::Written,
    set_aside::SetAside,
    support::{AuditRow, StoredRecord},
    url::DatabaseUrl,
};
use self::{statement::Statement, url::Dialect};

/// A record's body may be this large, which keeps a page of claims under the limit on messages.
pub const MAX_RECORD_BYTES: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Sql(#[from] sqlx::Error),
    #[error(transparent)]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("the lease has had later commits than number {0}")]
    OldCommit(u64),
}

impl StoreError {
    /// Whether the database objects to the data itself, so that trying again cannot help.
    fn is_about_data(&self) -> bool {
        let Self::Sql(sqlx::Error::Database(error)) = self else { return false };
        let code = error.code().unwrap_or_default();
        match error.try_downcast_ref::<sqlx::postgres::PgDatabaseError>() {
            // SQLSTATE classes: data, constraint, program limit, and raised by a trigger.
            Some(_) => ["22", "23", "54", "P0"].iter().any(|class| code.starts_with(class)),
            // The low byte is SQLite's primary code: too big, constraint, or mismatch.
            None => code.parse::<u32>().is_ok_and(|code| (18..=20).contains(&(code & 0xff))),
        }
    }
}

type Result<T, E = StoreError> = std::result::Result<T, E>;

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
    pool: AnyPool,
    dialect: Dialect,
    zones: std::sync::Arc<[ZoneName]>,
}

impl Store {
    pub async fn connect(url: &DatabaseUrl) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (connections, setup) = match url.dialect() {
            // A replica that freezes in a transaction must not keep its locks.
            Dialect::Postgres => {
                (16, "SET idle_in_transaction_session_timeout = '5s'; SET lock_timeout = '10s'")
            }
            Dialect::Sqlite => (1, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"),
        };
        let pool = AnyPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(Duration::from_secs(10))
            .test_before_acquire(false)
            // An in-memory SQLite database would go with its connection.
            .idle_timeout(None)
            .max_lifetime(None)
            .after_connect(move |connection, _| {
                Box::pin(async move { connection.execute(setup).await.map(drop) })
            })
            .connect(url.expose())
            .await?;
        Ok(Self {
            profiler: Profiler::default(),
            pool,
            dialect: url.dialect(),
            zones: std::sync::Arc::new([]),
        })
    }

    /// Makes the world's zones known, so that they can be leased and characters can begin in them.
    pub async fn with_zones(self, zones: Vec<ZoneName>) -> Result<Self> {
        for zone in &zones {
            self.sql(
                "add zone",
                "INSERT INTO zones (name, last_reply) VALUES (?, ?) ON CONFLICT DO NOTHING",
            )
            .bind(zone.name.as_str())
            .bind(Vec::<u8>::new())
            .run(&mut *self.connection().await?)
            .await?;
        }
        Ok(Self { zones: zones.into(), ..self })
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    async fn connection(&self) -> Result<PoolConnection<Any>> {
        Ok(self.timed("waits", "a pooled connection", self.pool.acquire()).await?)
    }

    async fn begin(&self) -> Result<Transaction<'static, Any>> {
        let begin = if self.dialect == Dialect::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" };
        Ok(self
            .timed("waits", "a pooled connection and BEGIN", self.pool.begin_with(begin))
            .await?)
    }

    async fn finish(&self, transaction: Transaction<'static, Any>) -> Result<()> {
        Ok(self.timed("statements", "COMMIT", transaction.commit()).await?)
    }

    async fn timed<T>(&self, table: &'static str, name: &str, work: impl Future<Output = T>) -> T {
        let (start, outcome) = (Instant::now(), work.await);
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
