//! How long history is kept, and its removal: a batch at a time from the old end of an index.

use std::time::Duration;

use super::{Purpose, Result, Store};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// A batch ends with the last row of its last millisecond, so it may have a few more.
const ROWS_PER_BATCH: i64 = 2000;

#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub restore_point_every: Duration,
    /// Of restore points and transfers.
    pub history: Duration,
    pub deleted: Duration,
    /// Of the idempotency keys of parcels from the world.
    pub grants: Duration,
    /// `None` keeps audit rows for good.
    pub audit: Option<Duration>,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            restore_point_every: DAY / 24,
            history: 14 * DAY,
            deleted: 30 * DAY,
            grants: 30 * DAY,
            audit: None,
        }
    }
}

/// The time that lies this long before now.
pub(super) fn before(now_ms: u64, time: Duration) -> u64 {
    now_ms.saturating_sub(time.as_millis().try_into().unwrap_or(u64::MAX))
}

impl Store {
    /// Removes one batch from each table, and returns how many rows that was.
    pub async fn prune(&self, now_ms: u64) -> Result<u64> {
        let Retention { history, deleted, grants, audit, .. } = self.retention;
        let mut rows = self.prune_table("restore_points", before(now_ms, history)).await?;
        rows += self.prune_table("transfers", before(now_ms, history)).await?;
        rows += self.prune_table("deleted_characters", before(now_ms, deleted)).await?;
        rows += self.prune_table("grants", before(now_ms, grants)).await?;
        if let Some(audit) = audit {
            rows += self.prune_table("audit", before(now_ms, audit)).await?;
        }
        Ok(rows)
    }

    async fn prune_table(&self, table: &'static str, before_ms: u64) -> Result<u64> {
        let mut transaction = self.begin(Purpose::Lobby).await?;
        let last: Option<(Option<i64>,)> = self
            .sql("find old rows", "SELECT MAX(unix_ms) FROM (SELECT unix_ms FROM ")
            .sql(table)
            .sql(" WHERE unix_ms < ? ORDER BY unix_ms LIMIT ?) AS oldest")
            .number(before_ms)
            .bind(ROWS_PER_BATCH)
            .first(&mut transaction)
            .await?;
        let Some((Some(last_ms),)) = last else { return Ok(0) };
        // First, since its lock also keeps two replicas from pruning one table at once.
        self.sql(
            "note pruning",
            "INSERT INTO pruned VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET before_unix_ms = excluded.before_unix_ms
             WHERE pruned.before_unix_ms < excluded.before_unix_ms",
        )
        .bind(table)
        .bind(last_ms + 1)
        .run(&mut transaction)
        .await?;
        let rows = self
            .sql("prune", "DELETE FROM ")
            .sql(table)
            .sql(" WHERE unix_ms <= ?")
            .bind(last_ms)
            .run(&mut transaction)
            .await?;
        self.finish(transaction).await?;
        Ok(rows)
    }
}
