//! A commit's part in the parcels that its records were offered: each is taken, left waiting, returned or
//! has failed, in the same transaction as its receiver's data.

use std::collections::{BTreeMap, HashMap};

use throng_proto::v1::{Address, CommitGroup, Lease, parcel_outcome::Kind};

use super::{Connection, Result, Store, parcels::Notifications};

const MAX_FAILURES: i64 = 3;

/// By parcel: the record and the shard that it is for.
pub(super) struct OpenParcels(HashMap<u64, (Option<u64>, String)>);

impl OpenParcels {
    /// Whether all the group's parcels are still there for it. Each is there for one outcome only.
    pub(super) fn reserve(&mut self, group: &CommitGroup, lease: &Lease) -> bool {
        let is_written = |id: u64| {
            group.writes.iter().flat_map(|write| &write.record).any(|record| record.id == id)
        };
        group.outcomes.iter().all(|outcome| {
            self.0
                .remove(&outcome.parcel)
                .is_some_and(|(inbox, shard)| inbox.map_or(shard == lease.zone, is_written))
        })
    }
}

impl Store {
    pub(super) async fn lock_parcels(
        &self,
        connection: &mut Connection,
        groups: &[CommitGroup],
    ) -> Result<OpenParcels> {
        let ids: Vec<u64> =
            groups.iter().flat_map(|group| &group.outcomes).map(|outcome| outcome.parcel).collect();
        if ids.is_empty() {
            return Ok(OpenParcels(HashMap::new()));
        }
        let rows: Vec<(i64, Option<i64>, String)> = self
            .sql("lock parcels", "SELECT id, inbox, shard FROM parcels WHERE id")
            .among(&ids)
            .sql(" ORDER BY id")
            .locking(" FOR UPDATE")
            .all(connection)
            .await?;
        let open = rows
            .into_iter()
            .map(|(id, inbox, shard)| (id.cast_unsigned(), (inbox.map(i64::cast_unsigned), shard)));
        Ok(OpenParcels(open.collect()))
    }

    pub(super) async fn apply_outcomes(
        &self,
        connection: &mut Connection,
        lease: &Lease,
        groups: &[&CommitGroup],
        notifications: &mut Notifications,
    ) -> Result<()> {
        let mut alike = BTreeMap::<(Kind, &str), Vec<u64>>::new();
        for outcome in groups.iter().flat_map(|group| &group.outcomes) {
            alike.entry((outcome.kind(), &outcome.reason)).or_default().push(outcome.parcel);
        }
        for ((kind, reason), ids) in alike {
            match kind {
                Kind::Taken => {
                    self.sql("take parcels", "DELETE FROM parcels WHERE id")
                        .among(&ids)
                        .run(connection)
                        .await?;
                }
                Kind::Waiting => {
                    let update = self.sql(
                        "leave parcels waiting",
                        "UPDATE parcels SET state = 1, reason = ? WHERE id",
                    );
                    update.bind(reason).among(&ids).run(connection).await?;
                }
                Kind::Returned => {
                    self.return_parcels(connection, &ids, reason, notifications).await?
                }
                Kind::Failed => self.count_failure(connection, &ids, reason).await?,
            }
        }
        let receivers: Vec<&Address> = groups.iter().flat_map(|group| &group.offer_again).collect();
        let records: Vec<u64> =
            receivers.iter().map(|to| to.record).filter(|id| *id != 0).collect();
        self.offer_again(connection, &records).await?;
        let keys: Vec<&str> =
            receivers.iter().map(|to| to.key.as_str()).filter(|key| !key.is_empty()).collect();
        if self.offer_keys_again(connection, &keys).await? {
            notifications.add(&lease.zone, None);
        }
        Ok(())
    }

    /// Returns whether any parcel was waiting.
    pub(super) async fn offer_keys_again(
        &self,
        connection: &mut Connection,
        keys: &[&str],
    ) -> Result<bool> {
        if keys.is_empty() {
            return Ok(false);
        }
        let update = self.sql(
            "offer keys' parcels again",
            "UPDATE parcels SET state = 0 WHERE state + 0 = 1 AND receiver_key <> '' AND receiver_key",
        );
        Ok(update.among_texts(keys.iter().copied()).run(connection).await? > 0)
    }

    pub(super) async fn offer_again(
        &self,
        connection: &mut Connection,
        records: &[u64],
    ) -> Result<()> {
        if !records.is_empty() {
            // The sum keeps the planner from the index of all waiting parcels.
            self.sql(
                "offer records' parcels again",
                "UPDATE parcels SET state = 0 WHERE state + 0 = 1 AND inbox IS NOT NULL AND inbox",
            )
            .among(records)
            .run(connection)
            .await?;
        }
        Ok(())
    }

    /// Any of a refused group's parcels may be the cause, so each is tried alone from now on. `objection` is
    /// what the database has against the group's data. It counts against a parcel that was alone.
    pub(super) async fn note_refusal(
        &self,
        connection: &mut Connection,
        group: &CommitGroup,
        objection: Option<&str>,
    ) -> Result<()> {
        let ids: Vec<u64> = group.outcomes.iter().map(|outcome| outcome.parcel).collect();
        if ids.is_empty() {
            return Ok(());
        }
        self.sql("retry parcels singly", "UPDATE parcels SET singly = 1 WHERE id")
            .among(&ids)
            .run(connection)
            .await?;
        match objection {
            Some(objection) if ids.len() == 1 => {
                self.count_failure(connection, &ids, objection).await
            }
            _ => Ok(()),
        }
    }

    async fn count_failure(
        &self,
        connection: &mut Connection,
        ids: &[u64],
        reason: &str,
    ) -> Result<()> {
        self.sql(
            "count parcels' failures",
            "UPDATE parcels SET failures = failures + 1, reason = ? WHERE id",
        )
        .bind(reason.replace('\0', "\u{fffd}"))
        .among(ids)
        .run(connection)
        .await?;
        let set_aside: Vec<(i64,)> = self
            .sql(
                "set parcels aside",
                "UPDATE parcels SET state = 2, inbox = NULL, shard = '' WHERE failures >= ? AND id",
            )
            .bind(MAX_FAILURES)
            .among(ids)
            .sql(" RETURNING id")
            .all(connection)
            .await?;
        for (parcel,) in set_aside {
            tracing::error!(parcel, reason, "a parcel is set aside; see `throng gm parcels`");
        }
        Ok(())
    }
}
