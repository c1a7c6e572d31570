//! The reading end of the Redis stream of saves. An entry stays in the stream until SQL has it, so
//! the stream's length is the backlog, and an entry that is gone has been written.
//!
//! A full Redis refuses `XGROUP CREATE` and `MULTI`, so draining it needs neither.

use std::time::Duration;

use redis::{
    AsyncTypedCommands, RedisResult,
    aio::MultiplexedConnection,
    streams::{StreamAutoClaimOptions, StreamId, StreamReadOptions},
};
use throng_platform::queue::{GROUP, QueueAddress};
use throng_proto::SAVE_FIELD;

/// A batch, and so a transaction, takes no more entries once it has this many, or this many bytes.
const BATCH_ENTRIES: usize = 2000;
const BATCH_BYTES: usize = 8 << 20;
/// Redis cannot be asked for so many bytes, so a batch is read in steps of this many entries.
const STEP_ENTRIES: usize = 40;
const BLOCK: Duration = Duration::from_millis(500);
/// Entries that another writer has held for this long are taken over. If it is only slow, both
/// write them, which is harmless.
const TAKE_OVER_AFTER: Duration = Duration::from_secs(2);
/// The next writer to connect removes one that has had no entries for this long from the group.
const FORGET_WRITER_AFTER: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct Batch {
    /// Each entry's id and bytes.
    pub entries: Vec<(String, Vec<u8>)>,
    /// Entries that another writer has written and deleted meanwhile.
    pub gone: Vec<String>,
    bytes: usize,
}

impl Batch {
    pub(super) fn is_full(&self) -> bool {
        self.entries.len() >= BATCH_ENTRIES || self.bytes >= BATCH_BYTES
    }

    /// Returns the last entry's id, unless the step was short and so the last.
    fn add(&mut self, step: Vec<StreamId>) -> Option<String> {
        let last = step.get(STEP_ENTRIES - 1).map(|entry| entry.id.clone());
        for entry in step {
            if entry.is_empty() {
                self.gone.push(entry.id);
            } else {
                let bytes: Vec<u8> = entry.get(SAVE_FIELD).unwrap_or_default();
                self.bytes += bytes.len();
                self.entries.push((entry.id, bytes));
            }
        }
        last
    }
}

/// One writer's connection. It is its own, since a blocking read holds up everything else on it.
pub(super) struct Reader {
    pub connection: MultiplexedConnection,
    address: QueueAddress,
    writer: String,
    /// False while Redis has no group and no room for one.
    is_in_group: bool,
    /// This writer may hold entries from before the connection was made.
    recovering: bool,
}

impl Reader {
    pub(super) async fn connect(address: &QueueAddress, writer: String) -> RedisResult<Self> {
        let connection = address.connect(BLOCK).await?;
        Ok(Self {
            connection,
            address: address.clone(),
            writer,
            is_in_group: false,
            recovering: true,
        })
    }

    /// What is wrong with the server's settings, if it lets them be read.
    pub(super) async fn warnings(&mut self) -> Vec<&'static str> {
        let info: String =
            redis::cmd("INFO").query_async(&mut self.connection).await.unwrap_or_default();
        let risks = [
            (
                "aof_enabled:0",
                "Redis has no append-only file, so a restart loses queued saves; set `appendonly yes`",
            ),
            (
                "maxmemory_policy:allkeys",
                "Redis may evict the save queue; set `maxmemory-policy noeviction`",
            ),
        ];
        risks
            .into_iter()
            .filter(|(sign, _)| info.contains(sign))
            .map(|(_, warning)| warning)
            .collect()
    }

    /// The next batch: this writer's unfinished entries, or else dead writers' and new ones.
    pub(super) async fn read(&mut self) -> RedisResult<Batch> {
        let mut batch = Batch::default();
        if !self.is_in_group {
            self.is_in_group = self.join_group().await?;
        }
        if !self.is_in_group {
            self.read_oldest(&mut batch).await?;
        } else if self.recovering {
            self.read_own(&mut batch).await?;
            self.recovering = batch.is_full();
        } else {
            self.take_over(&mut batch).await?;
            self.read_new(&mut batch).await?;
        }
        Ok(batch)
    }

    /// Deletes and acknowledges entries. Call it only after their SQL commit. If it stops halfway,
    /// the entries come back without their fields.
    pub(super) async fn finish(&mut self, ids: &[String]) -> RedisResult<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let stream = &self.address.stream;
        redis::pipe()
            .xdel(stream, ids)
            .xack(stream, GROUP, ids)
            .exec_async(&mut self.connection)
            .await
    }

    pub(super) async fn depth(&mut self) -> RedisResult<usize> {
        self.connection.xlen(&self.address.stream).await
    }

    /// Call it only between batches, since entries that the writer holds would be forgotten.
    pub(super) async fn leave_group(&mut self) -> RedisResult<()> {
        self.connection
            .xgroup_delconsumer(&self.address.stream, GROUP, &self.writer)
            .await
            .map(drop)
    }

    pub(super) fn holds_nothing(&self) -> bool {
        !self.recovering
    }

    /// Returns whether there is a group.
    async fn join_group(&mut self) -> RedisResult<bool> {
        let (connection, stream) = (&mut self.connection, &self.address.stream);
        let writers = self.address.writers(connection).await?;
        if writers.is_none() {
            // From 0, so that entries added while there was no group are read too.
            match connection.xgroup_create_mkstream(stream, GROUP, "0").await {
                Err(error) if error.code() == Some("OOM") => return Ok(false),
                Err(error) if error.code() != Some("BUSYGROUP") => return Err(error),
                _ => {}
            }
        }
        for other in writers.into_iter().flatten() {
            if other.pending == 0 && other.idle as u128 > FORGET_WRITER_AFTER.as_millis() {
                connection.xgroup_delconsumer(stream, GROUP, other.name).await?;
            }
        }
        // Zones look for this name before they add anything. A read with entries creates it too.
        match connection.xgroup_createconsumer(stream, GROUP, &self.writer).await {
            Err(error) if error.code() != Some("OOM") => Err(error),
            _ => Ok(true),
        }
    }

    /// Without a group. Several writers may then write the same entries.
    async fn read_oldest(&mut self, batch: &mut Batch) -> RedisResult<()> {
        let mut from = "-".to_owned();
        while !batch.is_full() {
            let step = self
                .connection
                .xrange_count(&self.address.stream, &from, "+", STEP_ENTRIES)
                .await?;
            let Some(last) = batch.add(step.ids) else { break };
            from = format!("({last}");
        }
        if batch.entries.is_empty() {
            tokio::time::sleep(BLOCK).await;
        }
        Ok(())
    }

    async fn read_own(&mut self, batch: &mut Batch) -> RedisResult<()> {
        let mut after = Some("0".to_owned());
        while let Some(id) = after.filter(|_| !batch.is_full()) {
            after = batch.add(self.read_step(&id, false).await?);
        }
        Ok(())
    }

    async fn take_over(&mut self, batch: &mut Batch) -> RedisResult<()> {
        let (idle_ms, mut cursor) = (TAKE_OVER_AFTER.as_millis() as u64, "0-0".to_owned());
        while !batch.is_full() {
            let limit = StreamAutoClaimOptions::default().count(STEP_ENTRIES);
            let taken = (self.connection)
                .xautoclaim_options(
                    &self.address.stream,
                    GROUP,
                    &self.writer,
                    idle_ms,
                    &cursor,
                    limit,
                )
                .await?;
            batch.add(taken.claimed);
            cursor = taken.next_stream_id;
            if cursor == "0-0" {
                break;
            }
        }
        Ok(())
    }

    async fn read_new(&mut self, batch: &mut Batch) -> RedisResult<()> {
        while !batch.is_full() {
            let step = self.read_step(">", batch.entries.is_empty()).await?;
            if batch.add(step).is_none() {
                break;
            }
        }
        Ok(())
    }

    async fn read_step(&mut self, after: &str, may_block: bool) -> RedisResult<Vec<StreamId>> {
        let mut options =
            StreamReadOptions::default().group(GROUP, &self.writer).count(STEP_ENTRIES);
        if may_block {
            options = options.block(BLOCK.as_millis() as usize);
        }
        let reply =
            self.connection.xread_options(&[&self.address.stream], &[after], &options).await?;
        Ok(reply.into_iter().flat_map(|reply| reply.keys).flat_map(|key| key.ids).collect())
    }
}
