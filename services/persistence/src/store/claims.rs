//! Claims. A new owner raises a record's claim number, which shuts out every save made before it.
//! The same request may come any number of times, at any time.

use std::collections::HashSet;

use throng_proto::v1::{ClaimReply, ClaimRequest, Record};

use super::{Connection, Purpose, Result, Statement, Store};

/// Entity records in a page for a zone of release 0.1.
const SMALL_PAGE_RECORDS: i64 = 500;
const LARGE_PAGE_RECORDS: i64 = 10_000;
/// A large page ends with the record that takes its bodies to this size.
const LARGE_PAGE_BYTES: i64 = 16 << 20;

/// The columns of `RECORD_COLUMNS`.
pub(super) type RecordRow = (i64, i64, i64, i64, i64, Vec<u8>, String);

pub(super) const RECORD_COLUMNS: &str = "SELECT id, kind, schema_version, claim, version, body,
    COALESCE(name, CASE WHEN kind = 2 THEN (SELECT key FROM record_keys WHERE id = records.id) END, '')
    FROM records LEFT JOIN characters USING (id)";

pub(super) fn record((id, kind, schema, claim, version, body, name): RecordRow) -> Record {
    let (id, claim, version) = (id.cast_unsigned(), claim.cast_unsigned(), version.cast_unsigned());
    Record { id, kind: kind as i32, schema: schema as u32, claim, version, body: body.into(), name }
}

impl Store {
    /// Whether the claim would take a record that its last owner did not release. Such an owner's
    /// last saves may still be in the queue. A page counts as if no limit on bytes cut it short.
    pub async fn claims_unreleased(&self, request: &ClaimRequest) -> Result<bool> {
        let select =
            self.sql("check releases", "SELECT id FROM (SELECT id, held_epoch FROM records");
        let unreleased: Option<(i64,)> = claimable(select, request, max_page_records(request))
            .sql(") AS claimable WHERE held_epoch <> 0 LIMIT 1")
            .first(&mut self.connection(Purpose::Records).await?)
            .await?;
        Ok(unreleased.is_some())
    }

    pub async fn claim(&self, request: &ClaimRequest) -> Result<ClaimReply> {
        let lease = request.lease.clone().unwrap_or_default();
        let mut transaction = self.begin(Purpose::Records).await?;
        if self.lock_lease(&mut transaction, &lease).await?.is_none() {
            return Ok(ClaimReply { lease_lost: true, ..Default::default() });
        }
        let mut records = Vec::new();
        let mut raised = Vec::new();
        let mut claimable = self.lock_claimable(&mut transaction, request).await?;
        let mut account_in_play = Vec::new();
        if request.one_per_account {
            let newcomers = claimable.iter().filter(|(_, held_epoch)| *held_epoch != lease.epoch);
            let newcomers: Vec<u64> = newcomers.map(|(record, _)| record.id).collect();
            account_in_play = self.find_second_characters(&mut transaction, &newcomers).await?;
            claimable.retain(|(record, _)| !account_in_play.contains(&record.id));
        }
        for (mut record, held_epoch) in claimable {
            // It counts as released. SQL may be behind the zone, as after a failover to a standby.
            let abandoned = request.spoilt.get(&record.id).filter(|claim| **claim >= record.claim);
            if let Some(&abandoned) = abandoned {
                record.claim = abandoned;
                self.sql("drop claim", "UPDATE records SET claim = ? WHERE id = ?")
                    .number(abandoned)
                    .number(record.id)
                    .run(&mut transaction)
                    .await?;
            }
            if abandoned.is_some() || held_epoch != lease.epoch {
                record.claim += 1;
                raised.push(record.id);
            }
            records.push(record);
        }
        if !raised.is_empty() {
            self.sql("claim", "UPDATE records SET claim = claim + 1, held_epoch = ? WHERE id")
                .number(lease.epoch)
                .among(&raised)
                .run(&mut transaction)
                .await?;
        }
        let last_page = match (request.entities_after, records.last()) {
            (None, _) => false,
            (Some(_), None) => true,
            (Some(_), Some(last)) => {
                !self.has_entity_after(&mut transaction, &lease.zone, last.id).await?
            }
        };
        let ids: Vec<u64> = records.iter().map(|record| record.id).collect();
        let with_parcels = self.open_inboxes(&mut transaction, &ids).await?;
        let instance_key = match request.entities_after {
            Some(_) => self.instance_key(&mut transaction, &lease.zone).await?,
            None => String::new(),
        };
        self.finish(transaction).await?;
        Ok(ClaimReply {
            records,
            last_page,
            account_in_play,
            with_parcels,
            instance_key,
            ..Default::default()
        })
    }

    /// Those of the records that would be their account's second character in play. Locking all the
    /// accounts' characters makes two zones that ask at once take turns.
    async fn find_second_characters(
        &self,
        connection: &mut Connection,
        ids: &[u64],
    ) -> Result<Vec<u64>> {
        let of_accounts = |select: Statement| {
            select
                .sql(" WHERE account")
                .among_selected()
                .sql("SELECT account FROM characters WHERE id")
                .among(ids)
                .sql("))")
        };
        let lock = of_accounts(self.sql("lock accounts", "SELECT id FROM characters"));
        lock.sql(" ORDER BY id").locking(" FOR NO KEY UPDATE").run(connection).await?;
        let select = self.sql(
            "read accounts",
            "SELECT id, account, (SELECT COUNT(*) FROM records JOIN zones ON zones.name = zone AND epoch = held_epoch
                                  WHERE id = characters.id AND held_epoch <> 0) FROM characters",
        );
        let characters: Vec<(i64, String, i64)> = of_accounts(select).all(connection).await?;
        let playing = characters.iter().filter(|(.., held)| *held > 0);
        let mut accounts_in_play: HashSet<&str> =
            playing.map(|(_, account, _)| account.as_str()).collect();
        let newcomers = characters.iter().filter(|(id, ..)| ids.contains(&id.cast_unsigned()));
        let second = newcomers.filter(|(_, account, _)| !accounts_in_play.insert(account));
        Ok(second.map(|(id, ..)| id.cast_unsigned()).collect())
    }

    /// Each record comes with the epoch under which it is held.
    async fn lock_claimable(
        &self,
        connection: &mut Connection,
        request: &ClaimRequest,
    ) -> Result<Vec<(Record, u64)>> {
        let page_records = self.page_records(connection, request).await?;
        // A join could be planned as a pass over all characters.
        let select = self.sql(
            "read claimed",
            "SELECT id, kind, schema_version, claim, version, body, held_epoch,
             CASE WHEN kind = 0 THEN (SELECT name FROM characters WHERE id = records.id) END
             FROM records",
        );
        type Row = (i64, i64, i64, i64, i64, Vec<u8>, i64, Option<String>);
        let rows: Vec<Row> = claimable(select, request, page_records)
            .locking(" FOR NO KEY UPDATE")
            .all(connection)
            .await?;
        let held = |(id, kind, schema, claim, version, body, held_epoch, name): Row| {
            let row = (id, kind, schema, claim, version, body, name.unwrap_or_default());
            (record(row), held_epoch.cast_unsigned())
        };
        Ok(rows.into_iter().map(held).collect())
    }

    /// Both databases know a body's length without reading it.
    async fn page_records(
        &self,
        connection: &mut Connection,
        request: &ClaimRequest,
    ) -> Result<i64> {
        if !request.large_page || request.entities_after.is_none() {
            return Ok(SMALL_PAGE_RECORDS);
        }
        let select = self.sql(
            "measure page",
            "SELECT COUNT(*) FROM (SELECT SUM(bytes) OVER (ORDER BY id) - bytes AS bytes_before
             FROM (SELECT id, length(body) AS bytes FROM records",
        );
        let count = claimable(select, request, LARGE_PAGE_RECORDS)
            .sql(") AS sizes) AS sums WHERE bytes_before < ?")
            .bind(LARGE_PAGE_BYTES)
            .first(connection)
            .await?;
        Ok(count.map_or(0, |(count,)| count))
    }

    async fn has_entity_after(
        &self,
        connection: &mut Connection,
        zone: &str,
        id: u64,
    ) -> Result<bool> {
        let select = self.sql("find next page", "SELECT id FROM records");
        let next: Option<(i64,)> = entity_page(select, zone, id, 1).first(connection).await?;
        Ok(next.is_some())
    }
}

fn max_page_records(request: &ClaimRequest) -> i64 {
    if request.large_page { LARGE_PAGE_RECORDS } else { SMALL_PAGE_RECORDS }
}

fn claimable(select: Statement, request: &ClaimRequest, page_records: i64) -> Statement {
    let zone = request.lease.as_ref().map_or("", |lease| lease.zone.as_str());
    match request.entities_after {
        Some(after) => entity_page(select, zone, after, page_records),
        None => select
            .sql(" WHERE zone = ? AND id")
            .bind(zone)
            .among(&request.records)
            .sql(" ORDER BY id"),
    }
}

/// Only the index of zones can give this order. If the zone were compared by `=`, the primary key
/// could too, and PostgreSQL would walk it past every character where one zone has most records.
fn entity_page(select: Statement, zone: &str, after: u64, records: i64) -> Statement {
    select
        .sql(" WHERE kind = 1 AND (zone, id) > (?, ?) AND zone <= ? ORDER BY zone, id LIMIT ?")
        .bind(zone)
        .number(after)
        .bind(zone)
        .bind(records)
}
