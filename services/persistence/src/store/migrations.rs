//! The tables' history. A released migration never changes, since the database keeps its checksum.

use sqlx::{
    SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
};

use super::{Dialect, Result, Store};

const MIGRATIONS: &[(i64, &str, &str)] = &[
    (1, "records", include_str!("../../migrations/0001_records.sql")),
    (2, "parties", include_str!("../../migrations/0002_parties.sql")),
];

impl Store {
    /// Brings the tables up to date. Any number of processes may do so at once.
    pub async fn migrate(&self) -> Result<()> {
        let (from, to) = if self.dialect == Dialect::Postgres {
            ("-- PostgreSQL: ", "")
        } else {
            ("BYTEA", "BLOB")
        };
        let migration = |&(version, name, sql): &(i64, &'static str, &str)| {
            let sql =
                sqlx::AssertSqlSafe(sql.replace(from, to).replace("\r\n", "\n")).into_sql_str();
            Migration::new(version, name.into(), MigrationType::Simple, sql, false)
        };
        let mut migrator = Migrator::with_migrations(MIGRATIONS.iter().map(migration).collect());
        // During a rolling update, an older replica starts against newer tables.
        migrator.set_ignore_missing(true);
        match self.dialect {
            Dialect::Postgres => migrator.run(&self.pool).await?,
            // The migrator takes no lock on SQLite, so the transaction's stands in.
            Dialect::Sqlite => {
                let mut transaction = self.begin().await?;
                migrator.run_direct(None, &mut *transaction, false).await?;
                self.finish(transaction).await?;
            }
        }
        Ok(())
    }
}
