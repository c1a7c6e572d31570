//! Parcels from the world, as from a web shop. An idempotency key sends one parcel, however often it comes.

use sha2::{Digest, Sha256};
use throng_proto::{
    Code, RECORD_IDS,
    v1::{Address, GrantReply, GrantRequest, Parcel, ZoneNews},
};

use super::{Answer, Connection, Purpose, Store, parcels::Notifications, selectors::key_in};

impl Store {
    /// A refusal uses no idempotency key up.
    pub async fn grant(
        &self,
        request: &GrantRequest,
        now_ms: u64,
    ) -> Answer<(GrantReply, Vec<ZoneNews>)> {
        let GrantRequest { idempotency_key, to, schema, data, traceparent } = request.clone();
        let digest = Sha256::new()
            .chain_update(&to)
            .chain_update([0])
            .chain_update(&data)
            .finalize()
            .to_vec();
        let id = fastrand::u64(RECORD_IDS);
        let mut transaction = self.begin(Purpose::Lobby).await?;
        // This waits for a request with the same key that is still under way.
        let (first_digest, first_id): (Vec<u8>, i64) = self
            .sql(
                "note grant",
                "INSERT INTO grants VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET parcel = grants.parcel RETURNING digest, parcel",
            )
            .bind(idempotency_key)
            .number(now_ms)
            .bind(digest.clone())
            .number(id)
            .first(&mut transaction)
            .await?
            .ok_or(sqlx::Error::RowNotFound)?;
        let reply = GrantReply {
            parcel: first_id.cast_unsigned(),
            repeated: first_id.cast_unsigned() != id,
            refusal: None,
        };
        if first_digest != digest {
            let detail =
                format!("it has sent the parcel {first_id}, with another receiver or other data");
            return Ok(Err(Code::IDEMPOTENCY_KEY_USED.because(detail)));
        } else if reply.repeated {
            return Ok(Ok((reply, Vec::new())));
        }
        let to = match self.receiver_with_room(&mut transaction, &to).await? {
            Ok(to) => to,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let parcel = Parcel {
            id,
            to: Some(to),
            schema,
            data,
            unix_ms: now_ms,
            traceparent,
            ..Parcel::default()
        };
        let mut notifications = Notifications::default();
        self.send_parcels(&mut transaction, vec![parcel], &mut notifications).await?;
        self.finish(transaction).await?;
        Ok(Ok((reply, notifications.into_news())))
    }

    /// A key need not exist.
    pub(super) async fn find_receiver(
        &self,
        connection: &mut Connection,
        text: &str,
    ) -> Answer<Address> {
        Ok(match key_in(text) {
            Some(key) => key.map(Address::of_key),
            None => self.find_record(connection, text).await?.map(Address::of_record),
        })
    }

    pub(super) async fn receiver_with_room(
        &self,
        transaction: &mut Connection,
        text: &str,
    ) -> Answer<Address> {
        let to = match self.find_receiver(transaction, text).await? {
            Ok(to) => to,
            refused => return Ok(refused),
        };
        let inboxes = self.lock_inboxes(transaction, [&to]).await?;
        Ok(match inboxes.get(&to) {
            Some(inbox) if inbox.room > 0 => Ok(to),
            Some(_) => {
                Err(Code::INBOX_FULL
                    .because(format!("{text:?} must take some of its parcels first")))
            }
            None => Err(Code::NO_SUCH_CHARACTER
                .because(format!("{text:?} has been deleted, or takes no parcels"))),
        })
    }
}
