//! Characters' and keyed records' restore points, and the list of what one has given and taken since a point.
//!
//! Each body has the number of the character's last transfer. So the list is whole exactly if it has
//! every number between those of two bodies, whatever was pruned, or was never written by release 0.1.

use std::hash::{DefaultHasher, Hash, Hasher};

use prost::Message;
use throng_platform::process::{show_time, unix_ms};
use throng_proto::{
    Code,
    v1::{
        CommitGroup, Dealing, RecordBody, RestorePoint, SavedCharacter, SupportReply, Write,
        dealing::Kind, write::Operation,
    },
};

use super::{
    Connection, Result, Store, pruning,
    support::{LockedCharacter, Stop},
};

/// A logout makes a point this many times sooner than play does.
const SOONER_AT_LOGOUT: u32 = 12;
const MAX_LISTED_POINTS: i64 = 1000;
const MAX_DEALINGS: u64 = 5000;

impl Store {
    /// For accepted groups whose records are written.
    pub(super) async fn record_history(
        &self,
        transaction: &mut Connection,
        groups: &[&CommitGroup],
    ) -> Result<()> {
        let transfers: Vec<_> = groups.iter().flat_map(|group| &group.transfers).collect();
        for entries in transfers.chunks(self.rows_per_statement()) {
            self.sql("log transfers", "INSERT INTO transfers VALUES ")
                .rows("(?, ?, ?, ?, ?, ?)", entries, |statement, entry| {
                    statement
                        .number(entry.record)
                        .number(entry.number)
                        .number(entry.unix_ms)
                        .number(entry.other)
                        .bind(i64::from(entry.kind))
                        .bind(entry.other_key.as_str())
                })
                .sql(" ON CONFLICT DO NOTHING")
                .run(transaction)
                .await?;
        }
        let is_numbered = |write: &&Write| {
            write.record.as_ref().is_some_and(|record| last_transfer(&record.body) > 0)
        };
        let writes = groups.iter().flat_map(|group| &group.writes).filter(is_numbered);
        let (logouts, others): (Vec<&Write>, Vec<&Write>) = writes
            .partition(|write| write.operation() == Operation::Release && write.zone.is_empty());
        let snapshot_ms =
            groups.iter().map(|group| group.unix_ms).max().filter(|unix_ms| *unix_ms > 0);
        let snapshot_ms = snapshot_ms.unwrap_or_else(unix_ms);
        let every = self.retention.restore_point_every;
        for (writes, gap) in [(logouts, every / SOONER_AT_LOGOUT), (others, every)] {
            if writes.is_empty() {
                continue;
            }
            // Only the primary key can answer a comparison of both columns.
            self.sql("add restore points", "INSERT INTO restore_points SELECT id, ?, zone, schema_version, body FROM records WHERE id")
                .number(snapshot_ms)
                .among(writes.iter().flat_map(|write| &write.record).map(|record| &record.id))
                .sql(
                    " AND (SELECT COUNT(*) FROM restore_points WHERE (record, unix_ms) > (records.id, ?) AND record <= records.id) = 0
                     ON CONFLICT DO NOTHING",
                )
                .number(pruning::before(snapshot_ms, gap))
                .run(transaction)
                .await?;
        }
        Ok(())
    }

    pub(super) async fn add_restore_point(
        &self,
        transaction: &mut Connection,
        id: u64,
        saved: &SavedCharacter,
        now_ms: u64,
    ) -> Result<()> {
        self.sql(
            "add restore point",
            "INSERT INTO restore_points VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        )
        .number(id)
        .number(now_ms)
        .bind(saved.zone.as_str())
        .number(saved.schema)
        .bind(saved.body.to_vec())
        .run(transaction)
        .await
        .map(drop)
    }

    /// Newest first, and each with only its zone.
    pub(super) async fn restore_points(
        &self,
        connection: &mut Connection,
        id: u64,
    ) -> Result<Vec<RestorePoint>> {
        let rows: Vec<(i64, String)> = self
            .sql("list restore points", "SELECT unix_ms, zone FROM restore_points WHERE record >= ? AND record <= ? ORDER BY record DESC, unix_ms DESC LIMIT ?")
            .number(id)
            .number(id)
            .bind(MAX_LISTED_POINTS)
            .all(connection)
            .await?;
        let point = |(unix_ms, zone): (i64, String)| RestorePoint {
            unix_ms: unix_ms.cast_unsigned(),
            saved: Some(SavedCharacter { zone, ..SavedCharacter::default() }),
        };
        Ok(rows.into_iter().map(point).collect())
    }

    /// The point that a time means, what has happened since, and the code that confirms both.
    pub(super) async fn plan_restore(
        &self,
        connection: &mut Connection,
        character: &LockedCharacter,
        unix_ms: u64,
    ) -> Result<SupportReply, Stop> {
        let (point_ms, zone, schema, body): (i64, String, i64, Vec<u8>) = self
            .sql(
                "read restore point",
                "SELECT unix_ms, zone, schema_version, body FROM restore_points WHERE (record, unix_ms) <= (?, ?) AND record >= ?
                 ORDER BY record DESC, unix_ms DESC LIMIT 1",
            )
            .number(character.id)
            .number(unix_ms)
            .number(character.id)
            .first(connection)
            .await?
            .ok_or_else(|| Code::BAD_COMMAND.because(format!("{} has no restore point at or before {}", character.name, show_time(unix_ms))))?;
        let point_ms = point_ms.cast_unsigned();
        let mut dealings =
            self.transfers_since(connection, character, last_transfer(&body)).await?;
        // The point holds all of its own tick. A transfer in another zone may be stamped by a clock that is behind.
        let since_ms =
            dealings.iter().map(|transfer| transfer.unix_ms).fold(point_ms + 1, u64::min);
        dealings.extend(self.audited_since(connection, character.id, since_ms).await?);
        dealings.sort_by_key(|dealing| dealing.unix_ms);
        let mut hasher = DefaultHasher::new();
        (character.id, point_ms).hash(&mut hasher);
        for Dealing { kind, unix_ms, other, what, .. } in &dealings {
            (kind, unix_ms, other, what).hash(&mut hasher);
        }
        let saved = Some(SavedCharacter {
            zone,
            schema: schema as u32,
            body: body.into(),
            key: character.saved.key.clone(),
        });
        Ok(SupportReply {
            restore_points: vec![RestorePoint { unix_ms: point_ms, saved }],
            dealings,
            confirmation: format!("{:016x}", hasher.finish()),
            ..character.to_reply()
        })
    }

    async fn transfers_since(
        &self,
        connection: &mut Connection,
        character: &LockedCharacter,
        after: u64,
    ) -> Result<Vec<Dealing>, Stop> {
        let last = character.last_transfer();
        let rows: Vec<(i64, i64, Option<String>, i64)> = self
            .sql(
                "list transfers",
                "SELECT unix_ms, other, COALESCE('key:' || NULLIF(other_key, ''), (SELECT name FROM characters WHERE id = other)), kind FROM transfers
                 WHERE record = ? AND number > ? AND number <= ? ORDER BY number LIMIT ?",
            )
            .number(character.id)
            .number(after)
            .number(last)
            .number(MAX_DEALINGS + 1)
            .all(connection)
            .await?;
        require_few(rows.len())?;
        if last.checked_sub(after) != Some(rows.len() as u64) {
            return Err(incomplete(
                "some of its transfers have been pruned, or were made under release 0.1",
            ));
        }
        Ok(rows
            .into_iter()
            .map(|(unix_ms, other, name, kind)| {
                dealing(
                    Kind::try_from(kind as i32).unwrap_or_default(),
                    (unix_ms, other, name, String::new()),
                )
            })
            .collect())
    }

    async fn audited_since(
        &self,
        connection: &mut Connection,
        id: u64,
        since_ms: u64,
    ) -> Result<Vec<Dealing>, Stop> {
        let halves = [
            (
                Kind::Gave,
                "SELECT unix_ms, taker, (SELECT name FROM characters WHERE id = taker), what FROM audit
                 WHERE (giver, unix_ms) >= (?, ?) AND giver <= ? AND zone <> '' ORDER BY giver, unix_ms, sequence LIMIT ?",
            ),
            (
                Kind::Took,
                "SELECT unix_ms, giver, (SELECT name FROM characters WHERE id = giver), what FROM audit
                 WHERE (taker, unix_ms) >= (?, ?) AND taker <= ? AND zone <> '' ORDER BY taker, unix_ms, sequence LIMIT ?",
            ),
        ];
        let mut dealings = Vec::new();
        for (kind, select) in halves {
            let select = self.sql("list dealings", select).number(id).number(since_ms).number(id);
            let rows: Vec<DealingRow> = select.number(MAX_DEALINGS + 1).all(connection).await?;
            require_few(rows.len())?;
            dealings.extend(rows.into_iter().map(|row| dealing(kind, row)));
        }
        // Afterwards, so that a pruning in between is seen.
        let pruned = self.sql(
            "read pruning",
            "SELECT before_unix_ms FROM pruned WHERE name = 'audit' AND before_unix_ms > ?",
        );
        if pruned.number(since_ms).first::<(i64,)>(connection).await?.is_some() {
            return Err(incomplete("audit rows of that time have been pruned"));
        }
        Ok(dealings)
    }
}

/// The time, the other side with its name, and the words.
type DealingRow = (i64, i64, Option<String>, String);

fn dealing(kind: Kind, (unix_ms, other, other_name, what): DealingRow) -> Dealing {
    Dealing {
        kind: kind.into(),
        unix_ms: unix_ms.cast_unsigned(),
        other: other.cast_unsigned(),
        other_name: other_name.unwrap_or_default(),
        what,
    }
}

fn last_transfer(body: &[u8]) -> u64 {
    RecordBody::decode(body).map_or(0, |body| body.last_transfer)
}

fn require_few(dealings: usize) -> Result<(), Stop> {
    if dealings as u64 > MAX_DEALINGS {
        return Err(incomplete(&format!("it would have over {MAX_DEALINGS} entries of one kind")));
    }
    Ok(())
}

fn incomplete(cause: &str) -> Stop {
    Code::BAD_COMMAND.because(format!("what the character gave and took since then cannot be listed: {cause}; choose a later time")).into()
}
