//! The directory: which replica holds which zone. Nothing here expires by the clock. A replica is
//! removed only by another that has watched it go unrenewed.

use throng_proto::v1::{Directory, Lease, Replica, Tenure};

use super::{Connection, Dialect, Purpose, Result, Statement, Store};

const RENEW: &str = "INSERT INTO replicas VALUES (?, ?, 1, ?)
    ON CONFLICT (id) DO UPDATE SET renewals = replicas.renewals + 1, draining = excluded.draining";

/// One statement, so that zones and replicas are as of one instant.
const LIST: &str = "SELECT 'zone', name, epoch, replica, 0 FROM zones
    UNION ALL SELECT 'replica', address, id, renewals, draining FROM replicas";

/// The columns of `LIST`.
type DirectoryRow = (String, String, i64, i64, i64);

impl Store {
    /// Makes zones, copies or shards free to be leased, unless they are listed already.
    pub(super) async fn add_zones(
        &self,
        connection: &mut Connection,
        names: &[String],
    ) -> Result<()> {
        for names in names.chunks(self.rows_per_statement()) {
            self.sql("add zone", "INSERT INTO zones (name, last_reply) VALUES ")
                .rows("(?, ?)", names, |statement, name| {
                    statement.bind(name.as_str()).bind(Vec::<u8>::new())
                })
                .sql(" ON CONFLICT DO NOTHING")
                .run(connection)
                .await?;
        }
        Ok(())
    }

    pub async fn renew(&self, replica: &Replica) -> Result<()> {
        bind_renewal(self.sql("renew leases", RENEW), replica)
            .run(&mut self.connection(Purpose::Leases).await?)
            .await
            .map(drop)
    }

    /// Its leases name no replica: the one that holds a zone now may not have taken it yet.
    pub async fn directory(&self) -> Result<Directory> {
        self.sql("read directory", LIST)
            .sql(" ORDER BY 2")
            .all(&mut self.connection(Purpose::Leases).await?)
            .await
            .map(directory_of)
    }

    pub async fn renew_and_list(&self, replica: &Replica) -> Result<Directory> {
        if self.dialect == Dialect::Sqlite {
            self.renew(replica).await?;
            return self.directory().await;
        }
        // A statement does not see its own writes in the table, so the renewer's row comes from them.
        bind_renewal(self.sql("renew leases", "WITH renewed AS (").sql(RENEW), replica)
            .sql(" RETURNING *) ")
            .sql(LIST)
            .sql(" WHERE id <> ?")
            .number(replica.id)
            .sql(" UNION ALL SELECT 'replica', address, id, renewals, draining FROM renewed ORDER BY 2")
            .all(&mut self.connection(Purpose::Leases).await?)
            .await
            .map(directory_of)
    }

    /// With `renewals` of 0, the replica is removed whatever its count: it is leaving by itself.
    pub async fn expire(&self, replica: &Replica) -> Result<()> {
        self.sql("expire replica", "DELETE FROM replicas WHERE id = ? AND ? IN (0, renewals)")
            .number(replica.id)
            .number(replica.renewals)
            .run(&mut self.connection(Purpose::Leases).await?)
            .await
            .map(drop)
    }

    pub async fn take_lease(&self, seen: &Lease, replica: u64) -> Result<Option<Lease>> {
        self.take_lease_above(seen, replica, 0).await
    }

    /// The new epoch is also above `highest_epoch`, which a database that failed over may have lost.
    pub async fn take_lease_above(
        &self,
        seen: &Lease,
        replica: u64,
        highest_epoch: u64,
    ) -> Result<Option<Lease>> {
        let Some(epoch) = seen.epoch.max(highest_epoch).checked_add(1) else { return Ok(None) };
        let taken = self
            .sql(
                "take lease",
                "UPDATE zones SET epoch = ?, replica = ?, last_commit = 0
                 WHERE name = ? AND epoch = ? AND replica NOT IN (SELECT id FROM replicas WHERE id <> ?)",
            )
            .number(epoch)
            .number(replica)
            .bind(seen.zone.as_str())
            .number(seen.epoch)
            .number(replica)
            .run(&mut self.connection(Purpose::Leases).await?)
            .await?;
        Ok((taken == 1).then(|| Lease { zone: seen.zone.clone(), epoch, replica }))
    }

    /// The zone is free afterwards, unless `successor` is a listed replica.
    pub async fn return_lease(&self, lease: &Lease, successor: u64) -> Result<()> {
        let update = self.sql("return lease", "UPDATE zones SET replica = ?").number(successor);
        where_held(update, lease).run(&mut self.connection(Purpose::Leases).await?).await.map(drop)
    }

    pub async fn zone_address(&self, zone: &str) -> Result<Option<String>> {
        let holder = self.sql(
            "locate zone",
            "SELECT address FROM zones JOIN replicas ON id = replica WHERE name = ?",
        );
        Ok(holder
            .bind(zone)
            .first(&mut self.connection(Purpose::Leases).await?)
            .await?
            .map(|(address,)| address))
    }

    /// The lease's last commit number and reply, or `None` if the lease is over. The lease cannot
    /// change hands until the transaction ends.
    pub(super) async fn lock_lease(
        &self,
        connection: &mut Connection,
        lease: &Lease,
    ) -> Result<Option<(i64, Vec<u8>)>> {
        let select = self.sql("lock lease", "SELECT last_commit, last_reply FROM zones");
        where_held(select, lease).locking(" FOR UPDATE").first(connection).await
    }
}

/// A lease from release 0.1 names no replica.
fn where_held(statement: Statement, lease: &Lease) -> Statement {
    statement
        .sql(" WHERE name = ? AND epoch = ? AND ? IN (0, replica)")
        .bind(lease.zone.as_str())
        .number(lease.epoch)
        .number(lease.replica)
}

fn bind_renewal(statement: Statement, replica: &Replica) -> Statement {
    statement.number(replica.id).bind(replica.address.as_str()).number(replica.draining)
}

fn directory_of(rows: Vec<DirectoryRow>) -> Directory {
    let mut directory = Directory::default();
    for row in rows {
        if row.0 == "zone" {
            let (_, zone, epoch, replica, _) = row;
            let lease = Lease { zone, epoch: epoch.cast_unsigned(), replica: 0 };
            directory.zones.push(Tenure { lease: Some(lease), replica: replica.cast_unsigned() });
        } else {
            let (_, address, id, renewals, draining) = row;
            directory.replicas.push(Replica {
                id: id.cast_unsigned(),
                address,
                renewals: renewals.cast_unsigned(),
                draining: draining != 0,
            });
        }
    }
    // As SQL orders them, and so as release 0.1 does.
    directory.replicas.sort_by_key(|replica| replica.id.cast_signed());
    directory
}
