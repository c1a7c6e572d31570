//! The commands about parcels, keyed records and instances. Persistence carries them out.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use throng_platform::{process::show_time, rpc::PersistenceClient};
use throng_proto::{
    Code,
    v1::{
        Address, InstanceRow, KeyRow, ListKeys, OperatorReply, OperatorRequest, ParcelRow, Refusal,
        RetryParcel, operator_request::Kind,
    },
    zone_name,
};

use super::{Outcome, ParcelCommand, call_failed, cluster::short_id, done};
use crate::Gateway;

const CALL_TIMEOUT: Duration = Duration::from_secs(12);

impl Gateway {
    pub(super) async fn parcels(&self, receiver: Option<String>, by: &str) -> Outcome {
        let reply = self.operate(Kind::ListParcels(receiver.unwrap_or_default()), by).await?;
        let count = |state: &str| reply.parcel_counts.get(state);
        Ok(json!({
            "new": count("new"),
            "waiting": count("waiting"),
            "set_aside": count("set aside"),
            "more": reply.more,
            "parcels": reply.parcels.iter().map(parcel_row).collect::<Value>(),
        }))
    }

    pub(super) async fn parcel(&self, command: ParcelCommand, by: &str) -> Outcome {
        match command {
            ParcelCommand::Show { id } => {
                let row =
                    self.operate(Kind::ShowParcel(id), by).await?.parcels.pop().unwrap_or_default();
                let (mut shown, parcel) = (parcel_row(&row), row.parcel.unwrap_or_default());
                shown["schema"] = parcel.schema.into();
                shown["data"] = BASE64_STANDARD.encode(parcel.data).into();
                Ok(shown)
            }
            ParcelCommand::Retry { id, to } => {
                let to = to.unwrap_or_default();
                self.check_receiver(&to)?;
                self.operate(Kind::RetryParcel(RetryParcel { parcel: id, to }), by).await?;
                done(format!("Parcel {id} is on its way again."))
            }
            ParcelCommand::Discard { id } => {
                self.operate(Kind::DiscardParcel(id), by).await?;
                done(format!("Parcel {id} is discarded."))
            }
        }
    }

    pub(super) async fn keys(
        &self,
        prefix: Option<String>,
        after: Option<String>,
        by: &str,
    ) -> Outcome {
        let page =
            ListKeys { prefix: prefix.unwrap_or_default(), after: after.unwrap_or_default() };
        if page.prefix.contains(char::is_control) || page.after.contains(char::is_control) {
            return Err(Code::BAD_KEY.because("no key has a control character"));
        }
        let reply = self.operate(Kind::ListKeys(page), by).await?;
        let row = |row: &KeyRow| {
            json!({
                "key": row.key,
                "bytes": row.bytes,
                "schema": row.schema,
                "version": row.version,
                "next_timer": (row.due_unix_ms > 0).then(|| show_time(row.due_unix_ms)),
                "shard": zone_name::shard_of(&row.key),
            })
        };
        Ok(
            json!({ "more": reply.more, "keyed_records": reply.keys.iter().map(row).collect::<Value>() }),
        )
    }

    pub(super) async fn instances(&self, by: &str) -> Outcome {
        let reply = self.operate(Kind::ListInstances(true), by).await?;
        let overview = self.router.overview().await;
        let row = |row: &InstanceRow| {
            let replica = overview.holders.get(&row.name).map(|holder| holder.replica);
            let report = overview.replicas.iter().find(|report| Some(report.replica) == replica);
            let load =
                report.and_then(|report| report.zones.iter().find(|load| load.zone == row.name));
            json!({
                "name": row.name,
                "template": zone_name::template(&row.name),
                "key": row.key,
                "players": load.map(|load| load.players),
                "replica": replica.map(short_id),
                "created": show_time(row.unix_ms),
            })
        };
        let instances: Value = reply.instances.iter().map(row).collect();
        Ok(json!({ "count": reply.instances.len(), "more": reply.more, "instances": instances }))
    }

    async fn operate(&self, kind: Kind, by: &str) -> Result<OperatorReply, Refusal> {
        let request = OperatorRequest { by: by.to_owned(), kind: Some(kind) };
        let reply =
            self.config.persistence.call(CALL_TIMEOUT, &request, PersistenceClient::operate).await;
        let mut reply = reply.map_err(call_failed)?;
        reply.refusal.take().map_or(Ok(reply), Err)
    }
}

fn parcel_row(row: &ParcelRow) -> Value {
    let parcel = row.parcel.clone().unwrap_or_default();
    json!({
        "id": parcel.id,
        "state": row.state,
        "from": show_address(parcel.sender(), &row.from_name),
        "to": show_address(parcel.receiver(), &row.to_name),
        "sent": show_time(parcel.unix_ms),
        "bytes": row.bytes,
        "returned": parcel.returned,
        "failures": row.failures,
        "reason": row.reason,
    })
}

fn show_address(address: &Address, name: &str) -> String {
    match address {
        _ if !name.is_empty() => name.to_owned(),
        _ if address.is_world() => "the world".to_owned(),
        Address { record: 0, key } => format!("key:{key}"),
        Address { record, .. } => format!("id:{record}"),
    }
}
