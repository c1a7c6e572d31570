//! What operators see of parcels, keyed records and instances, and do with parcels that are set aside.

use throng_proto::{
    Code,
    v1::{
        Address, InstanceRow, KeyRow, ListKeys, OperatorReply, OperatorRequest, Parcel, ParcelRow,
        RetryParcel, ZoneNews, operator_request::Kind,
    },
};

use super::{Connection, Purpose, Result, Statement, Store, parcels::Notifications, support::Stop};

/// By their numbers in the table.
const STATES: [&str; 3] = ["new", "waiting", "set aside"];
const MAX_COUNTED: i64 = 100_000;
const PARCELS_PER_LIST: usize = 100;
const KEYS_PER_PAGE: usize = 200;
const MAX_LISTED_INSTANCES: usize = 1000;

impl Store {
    pub async fn operate(
        &self,
        request: &OperatorRequest,
        now_ms: u64,
    ) -> Result<(OperatorReply, Vec<ZoneNews>)> {
        let mut notifications = Notifications::default();
        let reply = match self.try_operate(request, now_ms, &mut notifications).await {
            Ok(reply) => reply,
            Err(Stop::Refused(refusal)) => {
                OperatorReply { refusal: Some(refusal), ..OperatorReply::default() }
            }
            Err(Stop::Failed(error)) => return Err(error),
            Err(Stop::MustWaitForQueue) => unreachable!("no record is changed"),
        };
        Ok((reply, notifications.into_news()))
    }

    async fn try_operate(
        &self,
        request: &OperatorRequest,
        now_ms: u64,
        notifications: &mut Notifications,
    ) -> Result<OperatorReply, Stop> {
        let read = async || self.connection(Purpose::Lobby).await;
        let (id, retry_to) = match request.kind.as_ref() {
            Some(Kind::ListParcels(to)) => return self.list_parcels(&mut read().await?, to).await,
            Some(Kind::ShowParcel(id)) => return self.show_parcel(&mut read().await?, *id).await,
            Some(Kind::ListKeys(page)) => {
                return Ok(self.list_keys(&mut read().await?, page).await?);
            }
            Some(Kind::ListInstances(_)) => {
                return Ok(self.list_instances(&mut read().await?).await?);
            }
            Some(Kind::DiscardParcel(id)) => (*id, None),
            Some(Kind::RetryParcel(RetryParcel { parcel, to })) => (*parcel, Some(to)),
            None => {
                return Err(Code::BAD_COMMAND
                    .because("this persistence replica does not know the request")
                    .into());
            }
        };
        let mut transaction = self.begin(Purpose::Lobby).await?;
        let mut parcel = self.take_set_aside(&mut transaction, id).await?;
        if let Some(to) = retry_to {
            self.retry_parcel(&mut transaction, &mut parcel, to, notifications).await?;
        }
        let what = if retry_to.is_some() { "sent again" } else { "discarded" };
        self.sql("audit operator", "INSERT INTO audit VALUES (?, 0, '', ?, ?, ?)")
            .number(now_ms)
            .number(parcel.sender().record)
            .number(parcel.receiver().record)
            .bind(format!("support: parcel {} {what}, by {}", parcel.id, request.by))
            .run(&mut transaction)
            .await?;
        self.finish(transaction).await?;
        Ok(OperatorReply::default())
    }

    /// An empty `to` means the receiver that it has.
    async fn retry_parcel(
        &self,
        transaction: &mut Connection,
        parcel: &mut Parcel,
        to: &str,
        notifications: &mut Notifications,
    ) -> Result<(), Stop> {
        let to = match parcel.receiver() {
            _ if !to.is_empty() => to.to_owned(),
            Address { key, .. } if !key.is_empty() => format!("key:{key}"),
            Address { record, .. } => format!("id:{record}"),
        };
        parcel.to = Some(self.receiver_with_room(transaction, &to).await??);
        Ok(self.send_parcels(transaction, vec![parcel.clone()], notifications).await?)
    }

    async fn take_set_aside(&self, transaction: &mut Connection, id: u64) -> Result<Parcel, Stop> {
        let lock = self
            .sql("lock parcel", "SELECT id FROM parcels WHERE id = ? AND state + 0 = 2")
            .number(id);
        let found: Vec<(i64,)> = lock.locking(" FOR UPDATE").all(transaction).await?;
        let ids: Vec<u64> = found.iter().map(|(id,)| id.cast_unsigned()).collect();
        let parcel = self.remove_parcels(transaction, &ids).await?.pop();
        Ok(parcel
            .ok_or_else(|| Code::BAD_COMMAND.because(format!("no parcel {id} is set aside")))?)
    }

    async fn list_parcels(
        &self,
        connection: &mut Connection,
        to: &str,
    ) -> Result<OperatorReply, Stop> {
        let mut reply = OperatorReply::default();
        let select = || self.select_parcels();
        let selects = if to.is_empty() {
            vec![
                select().sql("state > 0 AND state = 2 ORDER BY sequence"),
                select().sql("state > 0 AND state = 1 ORDER BY sequence"),
                select().sql("state = 0 ORDER BY id"),
            ]
        } else {
            match self.find_receiver(connection, to).await?? {
                Address { record: 0, key } => vec![
                    select()
                        .sql("receiver_key <> '' AND receiver_key = ? ORDER BY sequence")
                        .bind(key),
                ],
                Address { record, .. } => vec![
                    select()
                        .sql("state > 0 AND state = 2 AND receiver = ? ORDER BY sequence")
                        .number(record),
                    select().sql("inbox = ? ORDER BY sequence").number(record),
                ],
            }
        };
        for select in selects {
            let rows =
                read_parcels(select.sql(" LIMIT ?").bind(PARCELS_PER_LIST as i64 + 1), connection)
                    .await?;
            reply.more |= rows.len() > PARCELS_PER_LIST;
            reply.parcels.extend(rows.into_iter().take(PARCELS_PER_LIST));
        }
        let conditions =
            ["state = 0 ORDER BY id", "state > 0 AND state = 1", "state > 0 AND state = 2"];
        for (state, condition) in STATES.into_iter().zip(conditions) {
            let select = self
                .sql("count parcels", "SELECT COUNT(*) FROM (SELECT id FROM parcels WHERE ")
                .sql(condition);
            let count: Option<(i64,)> =
                select.sql(" LIMIT ?) AS counted").bind(MAX_COUNTED).first(connection).await?;
            reply
                .parcel_counts
                .insert(state.to_owned(), count.map_or(0, |(count,)| count.cast_unsigned()));
        }
        Ok(reply)
    }

    async fn show_parcel(
        &self,
        connection: &mut Connection,
        id: u64,
    ) -> Result<OperatorReply, Stop> {
        let mut parcels =
            read_parcels(self.select_parcels().sql("id = ?").number(id), connection).await?;
        let select = self.sql("read parcel", "SELECT data FROM parcels WHERE id = ?").number(id);
        let data: Option<(Vec<u8>,)> = select.first(connection).await?;
        let Some((parcel, (data,))) =
            parcels.first_mut().and_then(|row| row.parcel.as_mut()).zip(data)
        else {
            return Err(Code::BAD_COMMAND
                .because(format!("there is no parcel {id}; it may have been taken"))
                .into());
        };
        parcel.data = data.into();
        Ok(OperatorReply { parcels, ..OperatorReply::default() })
    }

    /// To be followed by a condition, and given to `read_parcels`.
    fn select_parcels(&self) -> Statement {
        self.sql(
            "list parcels",
            "SELECT id, sender, sender_key, (SELECT name FROM characters WHERE id = sender),
             receiver, receiver_key, (SELECT name FROM characters WHERE id = receiver),
             returned, unix_ms, schema_version, state, CAST(length(data) AS BIGINT), failures, reason FROM parcels WHERE ",
        )
    }

    async fn list_keys(
        &self,
        connection: &mut Connection,
        page: &ListKeys,
    ) -> Result<OperatorReply> {
        let rows: Vec<(String, i64, i64, i64, i64)> = self
            .sql(
                "list keys",
                "SELECT key, due_unix_ms, (SELECT CAST(length(body) AS BIGINT) FROM records WHERE id = record_keys.id),
                 (SELECT schema_version FROM records WHERE id = record_keys.id), (SELECT version FROM records WHERE id = record_keys.id)
                 FROM record_keys WHERE key >= ? AND key <= ? AND key > ? ORDER BY key LIMIT ?",
            )
            .bind(page.prefix.as_str())
            .bind(format!("{}{}", page.prefix, char::MAX))
            .bind(page.after.as_str())
            .bind(KEYS_PER_PAGE as i64 + 1)
            .all(connection)
            .await?;
        let row = |(key, due_ms, bytes, schema, version): (String, i64, i64, i64, i64)| KeyRow {
            key,
            bytes: bytes.cast_unsigned(),
            schema: schema as u32,
            version: version.cast_unsigned(),
            due_unix_ms: due_ms.cast_unsigned(),
        };
        let more = rows.len() > KEYS_PER_PAGE;
        Ok(OperatorReply {
            keys: rows.into_iter().take(KEYS_PER_PAGE).map(row).collect(),
            more,
            ..OperatorReply::default()
        })
    }

    async fn list_instances(&self, connection: &mut Connection) -> Result<OperatorReply> {
        let rows: Vec<(String, String, i64)> = self
            .sql(
                "list instances",
                "SELECT name, key, unix_ms FROM instances ORDER BY unix_ms DESC, name LIMIT ?",
            )
            .bind(MAX_LISTED_INSTANCES as i64 + 1)
            .all(connection)
            .await?;
        let row = |(name, key, unix_ms): (String, String, i64)| InstanceRow {
            name,
            key,
            unix_ms: unix_ms.cast_unsigned(),
        };
        let more = rows.len() > MAX_LISTED_INSTANCES;
        let instances = rows.into_iter().take(MAX_LISTED_INSTANCES).map(row).collect();
        Ok(OperatorReply { instances, more, ..OperatorReply::default() })
    }
}

async fn read_parcels(select: Statement, connection: &mut Connection) -> Result<Vec<ParcelRow>> {
    type Row = (
        i64,
        i64,
        String,
        Option<String>,
        i64,
        String,
        Option<String>,
        i64,
        i64,
        i64,
        i64,
        i64,
        i64,
        String,
    );
    let row = |(
        id,
        sender,
        sender_key,
        from_name,
        receiver,
        receiver_key,
        to_name,
        returned,
        unix_ms,
        schema,
        state,
        bytes,
        failures,
        reason,
    ): Row| ParcelRow {
        parcel: Some(Parcel {
            id: id.cast_unsigned(),
            from: Some(Address { record: sender.cast_unsigned(), key: sender_key }),
            to: Some(Address { record: receiver.cast_unsigned(), key: receiver_key }),
            schema: schema as u32,
            unix_ms: unix_ms.cast_unsigned(),
            returned: returned != 0,
            ..Parcel::default()
        }),
        state: STATES.get(state as usize).copied().unwrap_or_default().to_owned(),
        from_name: from_name.unwrap_or_default(),
        to_name: to_name.unwrap_or_default(),
        bytes: bytes.cast_unsigned(),
        failures: failures as u32,
        reason,
    };
    Ok(select.all(connection).await?.into_iter().map(row).collect())
}
