//! The writer: moves saves from the queue into SQL, a batch to a transaction.

use std::time::Duration;

use throng_platform::{process::unix_ms, queue::QueueAddress, telemetry};
use throng_proto::v1::QueuedSave;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{
    metrics::PersistenceMetrics,
    queue::{BATCH, Reader},
    store::{Store, StoreError, decode_save},
};

/// Unless there is a backlog, batches are this far apart, so that each gathers many saves.
const BATCH_EVERY: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
enum WriteError {
    #[error("Redis: {0}")]
    Redis(#[from] redis::RedisError),
    #[error("SQL: {0}")]
    Store(#[from] StoreError),
}

#[derive(Clone)]
pub(crate) struct Writer {
    pub store: Store,
    pub metrics: PersistenceMetrics,
}

impl Writer {
    pub(crate) async fn write(&self, saves: &[QueuedSave]) -> Result<(), StoreError> {
        if saves.is_empty() {
            return Ok(());
        }
        let span = tracing::info_span!("write saves", otel.kind = "consumer", saves = saves.len());
        let span = telemetry::caused_by(span, saves.iter().map(|save| save.traceparent.as_str()));
        self.store.write_saves(saves).instrument(span).await?;
        let causes = saves.iter().map(|save| (save.cause(), save.record.as_ref()));
        self.metrics.count_transaction("queued saves", causes);
        let now_ms = unix_ms();
        for save in saves {
            self.metrics.count_save_lag(Duration::from_millis(now_ms.saturating_sub(save.unix_ms)));
        }
        Ok(())
    }

    /// Runs until `stop`, through any failure of Redis or SQL.
    pub(crate) async fn drain(self, address: QueueAddress, stop: CancellationToken) {
        let name = format!("writer-{:016x}", fastrand::u64(..));
        let (mut failing, mut warned) = (false, false);
        while !stop.is_cancelled() {
            let session = async {
                let mut reader = Reader::connect(&address, &name).await?;
                if !std::mem::replace(&mut warned, true) {
                    reader.warnings().await.iter().for_each(|warning| tracing::warn!("{warning}"));
                }
                while !stop.is_cancelled() {
                    self.write_batch(&mut reader, &stop).await?;
                    if std::mem::take(&mut failing) {
                        tracing::info!("queued saves are being written again");
                    }
                }
                Ok::<_, WriteError>(())
            };
            // A new connection makes the group again if Redis lost it, and starts with the entries
            // that this writer had read and not finished.
            if let Err(error) = session.await {
                self.metrics.failures.inc();
                if !std::mem::replace(&mut failing, true) {
                    tracing::warn!(%error, "queued saves cannot be written; trying again");
                }
                stop.run_until_cancelled(tokio::time::sleep(Duration::from_millis(250))).await;
            }
        }
    }

    async fn write_batch(
        &self,
        reader: &mut Reader,
        stop: &CancellationToken,
    ) -> Result<(), WriteError> {
        self.metrics.queue_depth.set(reader.depth().await? as i64);
        let entries = reader.read().await?;
        let next_batch = Instant::now() + BATCH_EVERY;
        let (mut ids, mut saves) = (Vec::new(), Vec::new());
        for (id, bytes) in entries {
            match decode_save(&bytes) {
                Ok(save) => saves.push(save),
                Err(reason) => self.store.set_aside(&format!("entry-{id}"), &reason, bytes).await?,
            }
            ids.push(id);
        }
        self.write(&saves).await?;
        reader.finish(&ids).await?;
        if (1..BATCH).contains(&ids.len()) {
            stop.run_until_cancelled(tokio::time::sleep_until(next_batch)).await;
        }
        Ok(())
    }
}
