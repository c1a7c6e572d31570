//! Commits: one transaction that accepts or refuses each group of records whole, and that stores its
//! own number and answer, so that a commit which is sent again is carried out once.

use std::collections::HashMap;

use prost::Message;
use throng_proto::{
    MAX_KEYED_RECORD_BYTES,
    v1::{
        CommitGroup, CommitReply, CommitRequest, Lease, Record, RecordKind, Write, ZoneNews,
        write::Operation,
    },
};

use super::{
    Connection, MAX_RECORD_BYTES, Purpose, Result, Store, StoreError, parcels::Notifications,
};

/// The stored claim and version of each record.
pub(super) type Stored = HashMap<u64, (u64, u64)>;

impl Store {
    pub async fn commit(&self, request: &CommitRequest) -> Result<CommitReply> {
        Ok(self.commit_with_news(request).await?.0)
    }

    /// The news tells zones and shards that they have something to fetch.
    pub async fn commit_with_news(
        &self,
        request: &CommitRequest,
    ) -> Result<(CommitReply, Vec<ZoneNews>)> {
        let mut notifications = Notifications::default();
        let reply = match self.try_commit(request, false, &mut notifications).await {
            Err(error) if error.is_about_data() => {
                self.try_commit(request, true, &mut notifications).await?
            }
            outcome => outcome?,
        };
        Ok((reply, notifications.into_news()))
    }

    /// `one_by_one` gives each group a savepoint, to find those whose data the database objects to.
    async fn try_commit(
        &self,
        request: &CommitRequest,
        one_by_one: bool,
        notifications: &mut Notifications,
    ) -> Result<CommitReply> {
        let lease = request.lease.clone().unwrap_or_default();
        let mut transaction = self.begin(Purpose::Records).await?;
        let Some((last_commit, last_reply)) = self.lock_lease(&mut transaction, &lease).await?
        else {
            return Ok(CommitReply { lease_lost: true, refused: Vec::new() });
        };
        if request.number == last_commit.cast_unsigned() {
            return CommitReply::decode(last_reply.as_slice())
                .map_err(|error| sqlx::Error::Decode(error.into()).into());
        } else if request.number < last_commit.cast_unsigned() {
            return Err(StoreError::OldCommit(request.number));
        }

        let ids =
            request.groups.iter().flat_map(|group| &group.writes).flat_map(|write| &write.record);
        let stored =
            self.lock_records(&mut transaction, ids.map(|record| record.id).collect()).await?;
        let mut parcels = self.lock_parcels(&mut transaction, &request.groups).await?;
        let (mut reply, mut accepted) = (CommitReply::default(), Vec::new());
        for (index, group) in (0..).zip(&request.groups) {
            let is_sound = group.writes.iter().all(|write| is_acceptable(write, &stored))
                && parcels.reserve(group, &lease)
                && (group.retire_to.is_empty()
                    || self.may_retire(&mut transaction, &lease.zone, group.unix_ms).await?);
            if !is_sound {
                let is_too_large = !group.writes.iter().flat_map(|write| &write.record).all(fits);
                let objection =
                    is_too_large.then_some("a record in its receiver's group is too large");
                self.note_refusal(&mut transaction, group, objection).await?;
                reply.refused.push(index);
            } else if one_by_one {
                transaction.execute("SAVEPOINT one_group").await?;
                match self.apply(&mut transaction, &lease, &[group], notifications).await {
                    Ok(()) => {}
                    Err(error) if error.is_about_data() => {
                        tracing::error!(%error, zone = lease.zone, "the database refuses a group's data");
                        transaction.execute("ROLLBACK TO SAVEPOINT one_group").await?;
                        let objection =
                            format!("the database refuses its receiver's data: {error}");
                        self.note_refusal(&mut transaction, group, Some(&objection)).await?;
                        reply.refused.push(index);
                    }
                    Err(error) => return Err(error),
                }
                transaction.execute("RELEASE SAVEPOINT one_group").await?;
            } else {
                accepted.push(group);
            }
        }
        self.apply(&mut transaction, &lease, &accepted, notifications).await?;
        self.sql(
            "number commit",
            "UPDATE zones SET last_commit = ?, last_reply = ? WHERE name = ?",
        )
        .number(request.number)
        .bind(reply.encode_to_vec())
        .bind(lease.zone.as_str())
        .run(&mut transaction)
        .await?;
        self.finish(transaction).await?;
        Ok(reply)
    }

    pub(super) async fn lock_records(
        &self,
        connection: &mut Connection,
        mut ids: Vec<u64>,
    ) -> Result<Stored> {
        ids.sort_unstable();
        let mut stored = Stored::new();
        for ids in ids.chunks(self.rows_per_statement()) {
            let rows: Vec<(i64, i64, i64)> = self
                .sql("lock records", "SELECT id, claim, version FROM records WHERE id")
                .among(ids)
                .sql(" ORDER BY id")
                .locking(" FOR NO KEY UPDATE")
                .all(connection)
                .await?;
            stored.extend(
                rows.into_iter()
                    .map(|(id, claim, version)| (id as u64, (claim as u64, version as u64))),
            );
        }
        Ok(stored)
    }

    async fn apply(
        &self,
        connection: &mut Connection,
        lease: &Lease,
        groups: &[&CommitGroup],
        notifications: &mut Notifications,
    ) -> Result<()> {
        self.write_records(connection, lease, groups).await?;
        self.write_audit(connection, lease, groups).await?;
        // After the records, so that no parcel goes to one that this commit deletes.
        self.apply_outcomes(connection, lease, groups, notifications).await?;
        let sent = groups.iter().flat_map(|group| &group.sent).cloned().collect();
        self.send_parcels(connection, sent, notifications).await?;
        self.record_history(connection, groups).await?;
        for group in groups.iter().filter(|group| !group.retire_to.is_empty()) {
            self.retire(connection, &lease.zone, &group.retire_to, notifications).await?;
        }
        Ok(())
    }

    async fn write_records(
        &self,
        connection: &mut Connection,
        lease: &Lease,
        groups: &[&CommitGroup],
    ) -> Result<()> {
        let writes = |operation: Operation| -> Vec<(&Write, &Record)> {
            let writes = groups
                .iter()
                .flat_map(|group| &group.writes)
                .filter(|write| write.operation() == operation);
            writes.filter_map(|write| Some((write, write.record.as_ref()?))).collect()
        };
        let chunk = self.rows_per_statement();
        for created in writes(Operation::Create).chunks(chunk) {
            self.sql("create records", "INSERT INTO records VALUES ")
                .rows("(?, ?, ?, ?, ?, ?, ?, ?)", created, |statement, (_, record)| {
                    let placed = statement
                        .number(record.id)
                        .bind(i64::from(record.kind))
                        .bind(lease.zone.as_str());
                    placed
                        .number(lease.epoch)
                        .number(record.claim)
                        .number(record.version)
                        .number(record.schema)
                        .bind(record.body.to_vec())
                })
                .run(connection)
                .await?;
        }
        let releases = writes(Operation::Release);
        let updated: Vec<&Record> =
            writes(Operation::Update).iter().chain(&releases).map(|(_, record)| *record).collect();
        self.update_records(connection, &updated).await?;
        let all: Vec<&Write> = groups.iter().flat_map(|group| &group.writes).collect();
        self.write_keys(connection, &lease.zone, &all).await?;
        let now_ms = groups.first().map_or(0, |group| group.unix_ms);
        let ports: Vec<&Write> = releases.iter().map(|(write, _)| *write).collect();
        let copies = self.enter_copies(connection, &ports, now_ms).await?;
        for released in releases.chunks(chunk) {
            self.sql("release records", "WITH released (id, zone) AS (VALUES ")
                .rows("(?, ?)", released, |statement, (write, record)| {
                    statement.number(record.id).bind(if write.zone.is_empty() { lease.zone.as_str() } else { copies.destination(write) })
                })
                .sql(") UPDATE records SET held_epoch = 0, zone = released.zone FROM released WHERE records.id = released.id")
                .run(connection)
                .await?;
        }
        for deleted in writes(Operation::Delete).chunks(chunk) {
            self.sql("delete records", "DELETE FROM records WHERE id")
                .among(deleted.iter().map(|(_, record)| &record.id))
                .run(connection)
                .await?;
        }
        Ok(())
    }

    async fn write_audit(
        &self,
        connection: &mut Connection,
        lease: &Lease,
        groups: &[&CommitGroup],
    ) -> Result<()> {
        let audit: Vec<_> = (0_i64..).zip(groups.iter().flat_map(|group| &group.audit)).collect();
        for entries in audit.chunks(self.rows_per_statement()) {
            self.sql("audit", "INSERT INTO audit VALUES ")
                .rows("(?, ?, ?, ?, ?, ?)", entries, |statement, (sequence, entry)| {
                    // PostgreSQL has no NUL in text.
                    let what = entry.what.replace('\0', "\u{fffd}");
                    statement
                        .number(entry.unix_ms)
                        .bind(*sequence)
                        .bind(lease.zone.as_str())
                        .number(entry.giver)
                        .number(entry.taker)
                        .bind(what)
                })
                .run(connection)
                .await?;
        }
        Ok(())
    }
}

/// An update may be older than what is stored: a checkpoint can be overtaken by a later queued save
/// of the same owner. It then changes nothing. No transfer can be overtaken, since a record is not
/// queued while one is unconfirmed.
fn is_acceptable(write: &Write, stored: &Stored) -> bool {
    let Some(record) = write.record.as_ref().filter(|record| fits(record)) else {
        return false;
    };
    match (write.operation(), stored.get(&record.id)) {
        (Operation::Create, stored) => stored.is_none(),
        (_, None) => false,
        (_, Some((claim, version))) => {
            *claim == record.claim
                && (record.version > *version
                    || write.cause() == throng_proto::v1::SaveCause::Checkpoint)
        }
    }
}

fn fits(record: &Record) -> bool {
    record.body.len()
        <= if record.kind() == RecordKind::Keyed {
            MAX_KEYED_RECORD_BYTES
        } else {
            MAX_RECORD_BYTES
        }
}
