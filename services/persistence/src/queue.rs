//! The reading end of the Redis stream of saves. An entry stays in the stream until SQL has it, so
//! the stream's length is the backlog, and an entry that is gone has been written.

use std::time::Duration;

use redis::{
    AsyncConnectionConfig, AsyncTypedCommands, RedisResult,
    aio::MultiplexedConnection,
    streams::{StreamAutoClaimOptions, StreamId, StreamReadOptions},
};
use throng_platform::queue::{QueueAddress, RESPONSE_TIMEOUT};
use throng_proto::SAVE_FIELD;

const GROUP: &str = "writers";
/// New entries in one batch, and so in one transaction. As many again may be taken over with them.
pub(crate) const BATCH: usize = 2000;
const BLOCK: Duration = Duration::from_millis(500);
/// Entries that another writer has held for this long are taken over. If it is only slow, both
/// write them, which is harmless.
const TAKE_OVER_AFTER: Duration = Duration::from_secs(2);
const FORGET_WRITER_AFTER: Duration = Duration::from_secs(3600);
/// The longest that a claim waits for the entries before it.
const MAX_CLAIM_WAIT: Duration = Duration::from_secs(4);

/// An entry's id and bytes.
pub(crate) type Entry = (String, Vec<u8>);

/// One writer's connection. It is its own, since a blocking read holds up everything else on it.
pub(crate) struct Reader {
    connection: MultiplexedConnection,
    stream: String,
    writer: String,
    /// This writer may hold entries from before the connection was made.
    recovering: bool,
    take_over_cursor: String,
}

impl Reader {
    pub(crate) async fn connect(address: &QueueAddress, writer: &str) -> RedisResult<Self> {
        let config =
            AsyncConnectionConfig::new().set_response_timeout(Some(BLOCK + RESPONSE_TIMEOUT));
        let mut connection =
            address.client.get_multiplexed_async_connection_with_config(&config).await?;
        let stream = address.stream.clone();
        // From 0, so that entries added while there was no group are read too.
        match connection.xgroup_create_mkstream(&stream, GROUP, "0").await {
            Err(error) if error.code() != Some("BUSYGROUP") => return Err(error),
            _ => {}
        }
        for other in connection.xinfo_consumers(&stream, GROUP).await?.consumers {
            if other.pending == 0 && other.idle as u128 > FORGET_WRITER_AFTER.as_millis() {
                connection.xgroup_delconsumer(&stream, GROUP, other.name).await?;
            }
        }
        Ok(Self {
            connection,
            stream,
            writer: writer.to_owned(),
            recovering: true,
            take_over_cursor: "0-0".to_owned(),
        })
    }

    /// What is wrong with the server's settings, if it lets them be read.
    pub(crate) async fn warnings(&mut self) -> Vec<&'static str> {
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
    pub(crate) async fn read(&mut self) -> RedisResult<Vec<Entry>> {
        let options = || StreamReadOptions::default().group(GROUP, &self.writer).count(BATCH);
        let mut found = Vec::new();
        let (from, options) = if self.recovering {
            ("0", options())
        } else {
            let idle_ms = TAKE_OVER_AFTER.as_millis() as u64;
            let limit = StreamAutoClaimOptions::default().count(BATCH);
            let taken = self
                .connection
                .xautoclaim_options(
                    &self.stream,
                    GROUP,
                    &self.writer,
                    idle_ms,
                    &self.take_over_cursor,
                    limit,
                )
                .await?;
            (self.take_over_cursor, found) = (taken.next_stream_id, taken.claimed);
            (
                ">",
                if found.is_empty() {
                    options().block(BLOCK.as_millis() as usize)
                } else {
                    options()
                },
            )
        };
        let reply = self.connection.xread_options(&[&self.stream], &[from], &options).await?;
        found.extend(reply.into_iter().flat_map(|reply| reply.keys).flat_map(|key| key.ids));
        self.recovering &= !found.is_empty();
        // An entry without fields was written and deleted by another writer meanwhile.
        let (gone, found): (Vec<_>, Vec<_>) = found.into_iter().partition(StreamId::is_empty);
        self.finish(&gone.into_iter().map(|entry| entry.id).collect::<Vec<_>>()).await?;
        Ok(found
            .into_iter()
            .map(|entry| (entry.id.clone(), entry.get(SAVE_FIELD).unwrap_or_default()))
            .collect())
    }

    /// Acknowledges and deletes entries. Call it only after their SQL commit.
    pub(crate) async fn finish(&mut self, ids: &[String]) -> RedisResult<()> {
        if ids.is_empty() {
            return Ok(());
        }
        redis::pipe()
            .atomic()
            .xack(&self.stream, GROUP, ids)
            .xdel(&self.stream, ids)
            .exec_async(&mut self.connection)
            .await
    }

    pub(crate) async fn depth(&mut self) -> RedisResult<usize> {
        self.connection.xlen(&self.stream).await
    }
}

/// Waits until the entries now in the stream are written. It gives up after a few seconds, or at
/// once if Redis is down: a claim is then still safe, but the record may be a little older.
pub(crate) async fn wait_for_present_entries(address: &QueueAddress) {
    let wait = async {
        // By default, a command that takes 500 ms would end the wait.
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let mut connection =
            address.client.get_multiplexed_async_connection_with_config(&config).await?;
        let Some(last) = connection.xrevrange_count(&address.stream, "+", "-", 1).await?.ids.pop()
        else {
            return Ok(());
        };
        while !connection.xrange_count(&address.stream, "-", &last.id, 1).await?.ids.is_empty() {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        RedisResult::Ok(())
    };
    if !matches!(tokio::time::timeout(MAX_CLAIM_WAIT, wait).await, Ok(Ok(()))) {
        tracing::warn!("a claim goes ahead without the saves that may be queued before it");
    }
}
