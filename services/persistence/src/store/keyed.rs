//! Keyed records' keys and timers. Their bodies are in `records`, under their shard's name. They are never
//! queued or released, so the shard's lease alone says who owns them, and only support raises their claims.

use throng_proto::{
    v1::{FetchReply, FetchRequest, Record, RecordKind, SavedCharacter, Write, write::Operation},
    zone_name,
};

use super::{
    Connection, Purpose, Result, Store,
    claims::{RecordRow, record},
};

const MAX_DUE_KEYS: usize = 64;

impl Store {
    /// For a game that has keyed records.
    pub async fn add_shards(&self) -> Result<()> {
        let names: Vec<String> = (0..zone_name::SHARD_COUNT).map(zone_name::shard).collect();
        self.add_zones(&mut self.connection(Purpose::Leases).await?, &names).await
    }

    /// Those that exist, each with its key as its name.
    pub async fn keyed_records(&self, keys: &[String]) -> Result<Vec<Record>> {
        self.read_keyed(&mut self.connection(Purpose::Records).await?, keys).await
    }

    pub(super) async fn read_keyed(
        &self,
        connection: &mut Connection,
        keys: &[String],
    ) -> Result<Vec<Record>> {
        // A join could be planned as a pass over all records.
        let rows: Vec<RecordRow> = self
            .sql(
                "load keyed records",
                "SELECT id, kind, schema_version, claim, version, body, (SELECT key FROM record_keys WHERE id = records.id)
                 FROM records WHERE id",
            )
            .among_selected()
            .sql("SELECT id FROM record_keys WHERE key")
            .among_texts(keys.iter().map(String::as_str))
            .sql("))")
            .all(connection)
            .await?;
        Ok(rows.into_iter().map(record).collect())
    }

    /// For accepted writes whose records are written.
    pub(super) async fn write_keys(
        &self,
        connection: &mut Connection,
        shard: &str,
        writes: &[&Write],
    ) -> Result<()> {
        let keyed = writes.iter().filter_map(|write| {
            let record =
                write.record.as_ref().filter(|record| record.kind() == RecordKind::Keyed)?;
            Some((write.operation(), record, write.due_unix_ms))
        });
        let created: Vec<_> =
            keyed.clone().filter(|(operation, ..)| *operation == Operation::Create).collect();
        for created in created.chunks(self.rows_per_statement()) {
            self.sql("create keys", "INSERT INTO record_keys VALUES ")
                .rows("(?, ?, ?, ?)", created, |statement, (_, record, due_ms)| {
                    statement
                        .bind(record.name.as_str())
                        .number(record.id)
                        .bind(shard)
                        .number(due_ms.unwrap_or(0))
                })
                .run(connection)
                .await?;
        }
        let timed: Vec<(u64, u64)> = keyed
            .filter(|(operation, ..)| *operation == Operation::Update)
            .filter_map(|(_, record, due_ms)| Some((record.id, due_ms?)))
            .collect();
        self.set_due(connection, &timed).await
    }

    /// Each record's id comes with its time.
    pub(super) async fn set_due(
        &self,
        connection: &mut Connection,
        timed: &[(u64, u64)],
    ) -> Result<()> {
        for timed in timed.chunks(self.rows_per_statement()) {
            self.sql("set timers", "WITH timed (id, due) AS (VALUES ")
                .rows("(?, ?)", timed, |statement, (id, due_ms)| statement.number(*id).number(*due_ms))
                .sql(") UPDATE record_keys SET due_unix_ms = timed.due FROM timed WHERE record_keys.id = timed.id")
                .run(connection)
                .await?;
        }
        Ok(())
    }

    pub(super) async fn read_timers(
        &self,
        connection: &mut Connection,
        shard: &str,
        request: &FetchRequest,
        reply: &mut FetchReply,
    ) -> Result<()> {
        let next: Vec<(String, i64)> = self
            .sql(
                "read timers",
                "SELECT key, due_unix_ms FROM record_keys WHERE shard = ? AND due_unix_ms > 0 AND NOT (key",
            )
            .bind(shard)
            .among_texts(request.except_keys.iter().map(String::as_str))
            .sql(") ORDER BY due_unix_ms LIMIT ?")
            .bind(MAX_DUE_KEYS as i64)
            .all(connection)
            .await?;
        for (key, due_ms) in next {
            if due_ms.cast_unsigned() > request.unix_ms {
                reply.next_due_unix_ms = due_ms.cast_unsigned();
                break;
            }
            reply.due_keys.push(key);
        }
        reply.more |= reply.due_keys.len() == MAX_DUE_KEYS;
        Ok(())
    }

    /// For an import. It does nothing if the key exists.
    pub(super) async fn add_keyed(
        &self,
        transaction: &mut Connection,
        id: u64,
        key: &str,
        saved: &SavedCharacter,
    ) -> Result<()> {
        if !self.read_keyed(transaction, &[key.to_owned()]).await?.is_empty() {
            return Ok(());
        }
        let shard = zone_name::shard_of(key);
        self.sql("create keyed record", "INSERT INTO records VALUES (?, 2, ?, 0, 1, 1, ?, ?)")
            .number(id)
            .bind(shard.as_str())
            .number(saved.schema)
            .bind(saved.body.to_vec())
            .run(transaction)
            .await?;
        let insert = self.sql("create key", "INSERT INTO record_keys VALUES (?, ?, ?, 0)");
        insert.bind(key).number(id).bind(shard).run(transaction).await.map(drop)
    }
}
