//! Every record, as of one instant.

use std::future::ready;

use futures_util::{FutureExt, Stream, StreamExt, TryStreamExt, stream};
use sqlx::AssertSqlSafe;
use throng_proto::v1::Record;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::{
    Purpose, Result, Store,
    claims::{RECORD_COLUMNS, RecordRow, record},
    connection::DEADLINE,
    markers::FIRST_MARKER_ID,
};

impl Store {
    /// Characters and entities.
    pub fn export(&self) -> impl Stream<Item = Result<Record>> {
        self.export_with(false)
    }

    /// With `everything`, keyed records and parcels too. It is one statement, and so sees each transfer
    /// whole or not at all.
    pub fn export_with(&self, everything: bool) -> impl Stream<Item = Result<Record>> {
        // The rows borrow their connection, so a future owns both, and runs as the stream is polled.
        let (sender, receiver) = mpsc::channel(16);
        let read = async move {
            if let Err(error) = self.send_records(&sender, everything).await {
                sender.send(Err(error)).await.ok();
            }
        };
        let reading = read.into_stream().filter_map(|()| ready(None));
        stream::select(ReceiverStream::new(receiver), reading).boxed()
    }

    async fn send_records(
        &self,
        sender: &mpsc::Sender<Result<Record>>,
        everything: bool,
    ) -> Result<()> {
        // It is not timed, since its reader sets its pace.
        self.profiler.record(|tables| tables.row("statements", "export").add(0));
        let mut connection = self.connection(Purpose::Lobby).await?;
        connection.allow_bulk_work().await?;
        let (raw, supervisor) = connection.parts();
        let rest = if everything {
            "UNION ALL SELECT id, 3, schema_version, 0, 0, data, receiver_key FROM parcels"
        } else {
            "AND kind < 2"
        };
        let text = format!("{RECORD_COLUMNS} WHERE id < {FIRST_MARKER_ID} {rest}");
        let mut rows = sqlx::query_as::<_, RecordRow>(AssertSqlSafe(text)).fetch(raw);
        while let Some(row) = supervisor.run(DEADLINE, rows.try_next()).await? {
            self.profiler.record(|tables| tables.row("statements", "export").amount += 1);
            sender.send(Ok(record(row))).await.ok();
        }
        Ok(())
    }
}
