//! Reading records and their history, for support staff and for load tests' checks.

use futures_util::{Stream, TryStreamExt};
use throng_proto::v1::Record;

use super::{
    Result, Store,
    claims::{RECORD_COLUMNS, RecordRow, record},
    names,
};

#[derive(Debug)]
pub struct StoredRecord {
    pub record: Record,
    pub zone: String,
    /// A zone has claimed it and not released it, so a newer state may exist there.
    pub held: bool,
    pub account: Option<String>,
}

/// The names are those of characters that still exist.
#[derive(Debug)]
pub struct AuditRow {
    pub unix_ms: u64,
    pub zone: String,
    pub giver: (u64, Option<String>),
    pub taker: (u64, Option<String>),
    pub what: String,
}

impl Store {
    /// The id that text stands for: a character's name, or else a number.
    pub async fn record_id(&self, name_or_id: &str) -> Result<Option<u64>> {
        let named = self
            .sql("find name", "SELECT id FROM characters WHERE name_key = ?")
            .bind(names::key(name_or_id));
        Ok(named
            .first::<(i64,)>(&mut *self.connection().await?)
            .await?
            .map(|(id,)| id.cast_unsigned())
            .or(name_or_id.parse().ok()))
    }

    pub async fn record(&self, id: u64) -> Result<Option<StoredRecord>> {
        let row = self
            .sql("read record", RECORD_COLUMNS)
            .sql(" WHERE id = ?")
            .number(id)
            .first(&mut *self.connection().await?)
            .await?;
        let place = self
            .sql("read place", "SELECT zone, held_epoch, account FROM records LEFT JOIN characters USING (id) WHERE id = ?")
            .number(id)
            .first::<(String, i64, Option<String>)>(&mut *self.connection().await?)
            .await?;
        Ok(row.zip(place).map(|(row, (zone, epoch, account))| StoredRecord {
            record: record(row),
            zone,
            held: epoch != 0,
            account,
        }))
    }

    /// The last `limit` audit entries that name a record, oldest first.
    pub async fn history(&self, id: u64, limit: u32) -> Result<Vec<AuditRow>> {
        type Row = (i64, String, i64, Option<String>, i64, Option<String>, String);
        let rows: Vec<Row> = self
            .sql(
                "read history",
                "SELECT unix_ms, zone, giver, g.name, taker, t.name, what FROM audit
                 LEFT JOIN characters g ON g.id = giver LEFT JOIN characters t ON t.id = taker
                 WHERE giver = ? OR taker = ? ORDER BY unix_ms DESC, sequence DESC LIMIT ?",
            )
            .number(id)
            .number(id)
            .number(limit)
            .all(&mut *self.connection().await?)
            .await?;
        let row = |(at, zone, giver, giver_name, taker, taker_name, what): Row| AuditRow {
            unix_ms: at.cast_unsigned(),
            zone,
            giver: (giver.cast_unsigned(), giver_name),
            taker: (taker.cast_unsigned(), taker_name),
            what,
        };
        Ok(rows.into_iter().rev().map(row).collect())
    }

    /// Every record. It is one statement, and so sees each transfer whole or not at all.
    pub fn export(&self) -> impl Stream<Item = Result<Record>> {
        // It is not timed, since its reader sets its pace.
        self.profiler.record(|tables| tables.row("statements", "export").add(0));
        let count = |_: &RecordRow| {
            self.profiler.record(|tables| tables.row("statements", "export").amount += 1)
        };
        sqlx::query_as::<_, RecordRow>(RECORD_COLUMNS)
            .fetch(&self.pool)
            .inspect_ok(count)
            .map_ok(record)
            .err_into()
    }
}
