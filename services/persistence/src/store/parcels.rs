//! Puts parcels in their receivers' inboxes. None is ever dropped: one that cannot be delivered goes back,
//! and one that cannot go back is set aside.

use std::collections::{BTreeMap, HashMap};

use throng_proto::{
    v1::{Address, Parcel, ZoneNews},
    zone_name,
};

use super::{Connection, Purpose, Result, Store};

/// Senders that commit at the same moment do not see one another's, so each can add its own beyond these.
const MAX_FOR_RECORD: i64 = 1000;
const MAX_FOR_KEY: i64 = 10_000;
/// Deleted receivers' parcels that one transaction returns. Another follows for the rest.
const RETURNS_AT_ONCE: i64 = 500;

pub(super) const PARCEL_COLUMNS: &str =
    "parcels.id, sender, sender_key, receiver, receiver_key, returned, singly,
    unix_ms, parcels.schema_version, traceparent, data";

/// The columns of `PARCEL_COLUMNS`, and one more.
pub(super) type ParcelRow =
    (i64, i64, String, i64, String, i64, i64, i64, i64, String, Vec<u8>, i64);

pub(super) fn parcel(row: ParcelRow) -> Parcel {
    let (
        id,
        sender,
        sender_key,
        receiver,
        receiver_key,
        returned,
        singly,
        unix_ms,
        schema,
        traceparent,
        data,
        _,
    ) = row;
    Parcel {
        id: id.cast_unsigned(),
        from: Some(Address { record: sender.cast_unsigned(), key: sender_key }),
        to: Some(Address { record: receiver.cast_unsigned(), key: receiver_key }),
        schema: schema as u32,
        data: data.into(),
        unix_ms: unix_ms.cast_unsigned(),
        traceparent,
        returned: returned != 0,
        singly: singly != 0,
    }
}

/// The zones and shards that have something new to fetch once the transaction has ended, each with the
/// records that it is for.
#[derive(Default)]
pub(super) struct Notifications(BTreeMap<String, Vec<u64>>);

impl Notifications {
    pub(super) fn add(&mut self, zone: &str, record: Option<u64>) {
        self.0.entry(zone.to_owned()).or_default().extend(record);
    }

    pub(super) fn into_news(self) -> Vec<ZoneNews> {
        let news = |(zone, receivers)| ZoneNews {
            zone,
            must_fetch: true,
            receivers,
            ..ZoneNews::default()
        };
        self.0.into_iter().map(news).collect()
    }
}

pub(super) struct Inbox {
    /// The receiver's zone or shard.
    zone: String,
    pub room: i64,
    last_sequence: i64,
}

struct NewRow {
    parcel: Parcel,
    sequence: i64,
    /// Why it is set aside, if it is.
    reason: Option<String>,
}

impl Store {
    pub(super) async fn send_parcels(
        &self,
        connection: &mut Connection,
        parcels: Vec<Parcel>,
        notifications: &mut Notifications,
    ) -> Result<()> {
        let mut inboxes =
            self.lock_inboxes(connection, parcels.iter().map(Parcel::receiver)).await?;
        let (mut rows, mut undeliverable) = (Vec::new(), Vec::new());
        for parcel in parcels {
            match inboxes.get_mut(parcel.receiver()) {
                Some(inbox) if inbox.room > 0 || parcel.returned => {
                    rows.push(inbox.add(parcel, notifications))
                }
                Some(_) => undeliverable.push((parcel, "its receiver's inbox is full")),
                None => undeliverable.push((parcel, "its receiver does not exist")),
            }
        }
        self.insert_parcels(connection, &rows).await?;
        self.send_back(connection, undeliverable, notifications).await
    }

    /// For parcels that this transaction has locked.
    pub(super) async fn return_parcels(
        &self,
        connection: &mut Connection,
        ids: &[u64],
        why: &str,
        notifications: &mut Notifications,
    ) -> Result<()> {
        let parcels = self.remove_parcels(connection, ids).await?;
        self.send_back(
            connection,
            parcels.into_iter().map(|parcel| (parcel, why)).collect(),
            notifications,
        )
        .await
    }

    /// Returns a batch of the parcels whose receivers have been deleted. `None` if there are none.
    pub async fn return_orphans(&self) -> Result<Option<Vec<ZoneNews>>> {
        let mut transaction = self.begin(Purpose::Lobby).await?;
        let orphans: Vec<(i64,)> = self
            .sql(
                "find parcels without a receiver",
                "SELECT id FROM parcels WHERE inbox IS NULL AND shard = '' AND state < 2 ORDER BY sequence LIMIT ?",
            )
            .bind(RETURNS_AT_ONCE)
            .locking(" FOR UPDATE SKIP LOCKED")
            .all(&mut transaction)
            .await?;
        let ids: Vec<u64> = orphans.iter().map(|(id,)| id.cast_unsigned()).collect();
        let mut notifications = Notifications::default();
        self.return_parcels(
            &mut transaction,
            &ids,
            "its receiver has been deleted",
            &mut notifications,
        )
        .await?;
        self.finish(transaction).await?;
        Ok((!ids.is_empty()).then(|| notifications.into_news()))
    }

    /// Oldest first.
    pub(super) async fn remove_parcels(
        &self,
        connection: &mut Connection,
        ids: &[u64],
    ) -> Result<Vec<Parcel>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let delete = self.sql("remove parcels", "DELETE FROM parcels WHERE id").among(ids);
        let mut rows: Vec<ParcelRow> =
            delete.sql(" RETURNING ").sql(PARCEL_COLUMNS).sql(", sequence").all(connection).await?;
        rows.sort_by_key(|(.., sequence)| *sequence);
        Ok(rows.into_iter().map(parcel).collect())
    }

    /// The inboxes of those receivers that exist, which then cannot be deleted until the transaction ends.
    /// Every key has one.
    pub(super) async fn lock_inboxes(
        &self,
        connection: &mut Connection,
        receivers: impl IntoIterator<Item = &Address>,
    ) -> Result<HashMap<Address, Inbox>> {
        let (of_keys, of_records): (Vec<&Address>, Vec<&Address>) =
            receivers.into_iter().filter(|to| !to.is_world()).partition(|to| !to.key.is_empty());
        let mut inboxes = HashMap::new();
        let mut counted: Vec<(i64, String, i64, i64)> = Vec::new();
        if !of_records.is_empty() {
            let ids = || of_records.iter().map(|to| &to.record);
            let lock = self
                .sql("lock receivers", "SELECT id, zone FROM records WHERE kind < 2 AND id")
                .among(ids());
            for (id, zone) in
                lock.locking(" FOR KEY SHARE").all::<(i64, String)>(connection).await?
            {
                inboxes.insert(
                    Address::of_record(id.cast_unsigned()),
                    Inbox { zone, room: MAX_FOR_RECORD, last_sequence: 0 },
                );
            }
            let count = self.sql(
                "count parcels of records",
                "SELECT inbox, '', COUNT(*), MAX(sequence) FROM parcels WHERE inbox IS NOT NULL AND inbox",
            );
            counted.extend(count.among(ids()).sql(" GROUP BY inbox").all(connection).await?);
        }
        if !of_keys.is_empty() {
            for to in &of_keys {
                inboxes.insert(
                    (*to).clone(),
                    Inbox {
                        zone: zone_name::shard_of(&to.key),
                        room: MAX_FOR_KEY,
                        last_sequence: 0,
                    },
                );
            }
            let count = self.sql(
                "count parcels of keys",
                "SELECT CAST(0 AS BIGINT), receiver_key, COUNT(*), MAX(sequence) FROM parcels
                 WHERE state + 0 < 2 AND receiver_key <> '' AND receiver_key",
            );
            let count = count.among_texts(of_keys.iter().map(|to| to.key.as_str()));
            counted.extend(count.sql(" GROUP BY receiver_key").all(connection).await?);
        }
        for (record, key, count, last_sequence) in counted {
            if let Some(inbox) = inboxes.get_mut(&Address { record: record.cast_unsigned(), key }) {
                inbox.room -= count;
                inbox.last_sequence = last_sequence;
            }
        }
        Ok(inboxes)
    }

    /// Each parcel comes with why it is not delivered.
    async fn send_back(
        &self,
        connection: &mut Connection,
        parcels: Vec<(Parcel, &str)>,
        notifications: &mut Notifications,
    ) -> Result<()> {
        let senders: Vec<&Address> = parcels.iter().map(|(parcel, _)| parcel.sender()).collect();
        let mut inboxes = self.lock_inboxes(connection, senders).await?;
        let mut rows = Vec::new();
        for (parcel, why) in parcels {
            if let Some(inbox) = inboxes.get_mut(parcel.sender()).filter(|_| !parcel.returned) {
                let back = Parcel { from: parcel.to, to: parcel.from, returned: true, ..parcel };
                rows.push(inbox.add(back, notifications));
                continue;
            }
            let obstacle = match (parcel.returned, parcel.sender().is_world()) {
                (true, _) => "it has been returned once already",
                (false, true) => "it came from the world",
                (false, false) => "its sender has been deleted",
            };
            let reason = format!("{why}, and {obstacle}");
            tracing::error!(
                parcel = parcel.id,
                reason,
                "a parcel is set aside; see `throng gm parcels`"
            );
            rows.push(NewRow { sequence: first_sequence(&parcel), parcel, reason: Some(reason) });
        }
        self.insert_parcels(connection, &rows).await
    }

    async fn insert_parcels(&self, connection: &mut Connection, rows: &[NewRow]) -> Result<()> {
        for rows in rows.chunks(self.rows_per_statement()) {
            self.sql(
                "send parcels",
                "INSERT INTO parcels (id, sequence, state, inbox, shard, receiver, receiver_key, sender, sender_key,
                 returned, unix_ms, schema_version, traceparent, data, reason) VALUES ",
            )
            .rows("(?, ?, ?, NULLIF(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows, |statement, row| {
                let NewRow { parcel, sequence, reason } = row;
                let (from, to) = (parcel.sender(), parcel.receiver());
                let (state, inbox, shard) = match reason {
                    Some(_) => (2_u64, 0, String::new()),
                    None if to.key.is_empty() => (0, to.record, String::new()),
                    None => (0, 0, zone_name::shard_of(&to.key)),
                };
                statement
                    .number(parcel.id)
                    .bind(*sequence)
                    .number(state)
                    .number(inbox)
                    .bind(shard)
                    .number(to.record)
                    .bind(to.key.as_str())
                    .number(from.record)
                    .bind(from.key.as_str())
                    .number(parcel.returned)
                    .number(parcel.unix_ms)
                    .number(parcel.schema)
                    .bind(parcel.traceparent.as_str())
                    .bind(parcel.data.to_vec())
                    .bind(reason.as_deref().unwrap_or_default())
            })
            .run(connection)
            .await?;
        }
        Ok(())
    }
}

impl Inbox {
    /// The time orders different senders' parcels. One sender's stay in order whatever its clocks say.
    fn add(&mut self, parcel: Parcel, notifications: &mut Notifications) -> NewRow {
        self.room -= 1;
        self.last_sequence = first_sequence(&parcel).max(self.last_sequence + 1);
        notifications.add(&self.zone, Some(parcel.receiver().record).filter(|record| *record != 0));
        NewRow { parcel, sequence: self.last_sequence, reason: None }
    }
}

fn first_sequence(parcel: &Parcel) -> i64 {
    parcel.unix_ms.cast_signed() * 1000
}
