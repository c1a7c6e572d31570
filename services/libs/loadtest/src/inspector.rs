//! A game master's line to the cluster's truth, through a gateway.

use std::time::Duration;

use throng_client::Login;
use throng_platform::rpc::{Authorized, Bearer};
use throng_proto::v1::{ExportRequest, Truth, TruthRequest, inspect_client::InspectClient};
use tonic::{Status, Streaming};

use crate::SavedData;

/// For a call's first answer, and between two records.
const ANSWER_WITHIN: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Inspector(InspectClient<Authorized>);

impl Inspector {
    pub fn new(login: &Login, token: &str) -> Result<Self, Status> {
        let channel = login
            .endpoint()
            .map_err(|error| Status::invalid_argument(error.to_string()))?
            .connect_lazy();
        let bearer =
            Bearer::new(token).map_err(|error| Status::invalid_argument(error.to_string()))?;
        let client = InspectClient::with_interceptor(channel, bearer);
        Ok(Self(client.max_decoding_message_size(throng_proto::MAX_INTERNAL_MESSAGE_BYTES)))
    }

    pub async fn watch(&self, zone: &str, every_ticks: u32) -> Result<Streaming<Truth>, Status> {
        let request = TruthRequest { zone: zone.to_owned(), every_ticks };
        Ok(in_time(self.0.clone().watch_truth(request)).await?.into_inner())
    }

    /// The game's data in every record that has any and in every parcel, as of one instant.
    pub async fn saved(&self) -> Result<Vec<SavedData>, Status> {
        let request = ExportRequest { everything: true };
        let mut records = in_time(self.0.clone().export_records(request)).await?.into_inner();
        let mut saved = Vec::new();
        while let Some(record) = in_time(records.message()).await? {
            let id = record.id;
            saved.extend(
                SavedData::from_export(record)
                    .map_err(|error| Status::data_loss(format!("record {id}: {error}")))?,
            );
        }
        Ok(saved)
    }
}

async fn in_time<T>(call: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    let late =
        |_| Status::deadline_exceeded(format!("the gateway was silent for {ANSWER_WITHIN:?}"));
    tokio::time::timeout(ANSWER_WITHIN, call).await.map_err(late)?
}
