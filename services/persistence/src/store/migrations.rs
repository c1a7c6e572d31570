//! The tables' history. A released migration never changes, since the database keeps its checksum.

use std::time::Duration;

use sqlx::{
    AnyConnection, Connection as _, SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
};

use super::{Connection, Dialect, Purpose, Result, Store, StoreError};

const MIGRATIONS: &[(i64, &str, &str)] = &[
    (1, "records", include_str!("../../migrations/0001_records.sql")),
    (2, "parties", include_str!("../../migrations/0002_parties.sql")),
    (3, "persistence replicas", include_str!("../../migrations/0003_persistence_replicas.sql")),
    (4, "accounts and support", include_str!("../../migrations/0004_accounts_and_support.sql")),
    (5, "audit by time", include_str!("../../migrations/0005_audit_by_time.sql")),
    (6, "parcels and instances", include_str!("../../migrations/0006_parcels_and_instances.sql")),
];

const MIGRATION_DEADLINE: Duration = Duration::from_secs(600);

/// More would keep a replica from starting. It goes on with the rest while it serves.
const NAMES_AT_START: u64 = 50_000;

/// A row of sqlx's table.
struct Applied {
    version: i64,
    description: String,
    checksum: Vec<u8>,
}

impl Applied {
    fn is(&self, migration: &Migration) -> bool {
        self.version == migration.version && self.checksum == *migration.checksum
    }
}

impl Store {
    /// Brings the tables up to date, and checks that the role may use them. Any number of processes
    /// may do so at once. Tables that are up to date need no right to create or change any.
    pub async fn migrate(&self) -> Result<()> {
        let migrations = migrations(self.dialect);
        let mut connection = self.connection(Purpose::Records).await?;
        let applied = self.applied_migrations(&mut connection).await?;
        if let Some(foreign) = find_foreign(&applied, &migrations) {
            return Err(StoreError::ForeignMigrations(foreign.description.clone()));
        }
        if !migrations.iter().all(|migration| applied.iter().any(|row| row.is(migration))) {
            // The connection is closed afterwards, which also frees a failed migrator's lock.
            connection.allow_bulk_work().await?;
            let (raw, supervisor) = connection.parts();
            supervisor.run(MIGRATION_DEADLINE, apply(migrations, self.dialect, raw)).await?;
        }
        self.check_rights(&mut connection).await?;
        drop(connection);
        self.add_missing_skeletons(NAMES_AT_START).await
    }

    async fn applied_migrations(&self, connection: &mut Connection) -> Result<Vec<Applied>> {
        let find = match self.dialect {
            // The migrator looks no further along the search path either.
            Dialect::Postgres => {
                "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = '_sqlx_migrations'"
            }
            Dialect::Sqlite => "SELECT 1 FROM sqlite_schema WHERE name = '_sqlx_migrations'",
        };
        if self.sql("find migrations", find).first::<(i32,)>(connection).await?.is_none() {
            return Ok(Vec::new());
        }
        let rows: Vec<(i64, String, Vec<u8>)> = self
            .sql(
                "list migrations",
                "SELECT version, description, checksum FROM _sqlx_migrations WHERE success ORDER BY version",
            )
            .all(connection)
            .await?;
        let applied = |(version, description, checksum)| Applied { version, description, checksum };
        Ok(rows.into_iter().map(applied).collect())
    }

    /// A grant on all tables leaves out those that a later migration adds.
    async fn check_rights(&self, connection: &mut Connection) -> Result<()> {
        if self.dialect == Dialect::Sqlite {
            return Ok(());
        }
        let missing: Option<(String, String)> = self
            .sql(
                "check rights",
                "SELECT privilege, name
                 FROM unnest(ARRAY['replicas', 'zones', 'records', 'characters', 'audit', 'set_aside',
                                   'parties', 'party_members', 'letters', 'persistence_replicas',
                                   'name_skeletons', 'bans', 'deleted_characters', 'restore_points',
                                   'transfers', 'pruned', 'hidden_characters', 'party_exchanges',
                                   'record_keys', 'parcels', 'grants', 'instances', 'arrivals']) AS name,
                      unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege
                 WHERE NOT has_table_privilege(name, privilege)
                 AND NOT (name = 'audit' AND privilege IN ('UPDATE', 'DELETE'))",
            )
            .first(connection)
            .await?;
        match missing {
            Some((right, table)) => {
                Err(StoreError::Denied(format!("{right} on the table {table}")))
            }
            None => Ok(()),
        }
    }
}

fn migrations(dialect: Dialect) -> Vec<Migration> {
    let (from, to) = match dialect {
        Dialect::Postgres => ("-- PostgreSQL: ", ""),
        Dialect::Sqlite => ("BYTEA", "BLOB"),
    };
    let migration = |&(version, name, sql): &(i64, &'static str, &str)| {
        let sql = sqlx::AssertSqlSafe(sql.replace(from, to).replace("\r\n", "\n")).into_sql_str();
        Migration::new(version, name.into(), MigrationType::Simple, sql, false)
    };
    MIGRATIONS.iter().map(migration).collect()
}

/// An unknown version is a later release's if Throng's first migration is there too.
fn find_foreign<'a>(applied: &'a [Applied], migrations: &[Migration]) -> Option<&'a Applied> {
    let has_first = applied.iter().any(|row| row.is(&migrations[0]));
    applied.iter().find(|row| {
        let own = migrations.iter().find(|migration| migration.version == row.version);
        own.map_or(!has_first, |own| !row.is(own))
    })
}

async fn apply(
    migrations: Vec<Migration>,
    dialect: Dialect,
    raw: &mut AnyConnection,
) -> Result<()> {
    let mut migrator = Migrator::with_migrations(migrations);
    // During a rolling update, an older replica starts against newer tables.
    migrator.set_ignore_missing(true);
    match dialect {
        Dialect::Postgres => migrator.run_direct(None, raw, false).await?,
        // The migrator takes no lock on SQLite, so the transaction's stands in. It is sqlx's kind,
        // since the migrator nests its own in it.
        Dialect::Sqlite => {
            let mut transaction = raw.begin_with("BEGIN IMMEDIATE").await?;
            migrator.run_direct(None, &mut *transaction, false).await?;
            transaction.commit().await?;
        }
    }
    Ok(())
}
