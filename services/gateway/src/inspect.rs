//! The `Inspect` service: passes a game master's requests for the truth on to those who have it.

use std::time::Duration;

use throng_platform::rpc;
use throng_proto::{
    Code,
    v1::{DirectoryRequest, ExportRequest, Record, Truth, TruthRequest, inspect_server::Inspect},
};
use tonic::{Request, Response, Status, Streaming};

use crate::Gateway;

const CALL_TIMEOUT: Duration = Duration::from_secs(10);

impl Gateway {
    fn require_game_master<T>(&self, request: &Request<T>, call: &str) -> Result<(), Status> {
        let identity = self.verifier.verify(rpc::bearer_token(request.metadata()));
        let identity = identity.map_err(|refusal| Status::unauthenticated(refusal.to_string()))?;
        if !identity.game_master {
            return Err(Status::permission_denied(
                Code::NOT_ALLOWED.because("this needs the gm role").to_string(),
            ));
        }
        tracing::info!(account = ?identity.account, call, "a game master inspects the cluster");
        Ok(())
    }
}

#[tonic::async_trait]
impl Inspect for Gateway {
    type WatchTruthStream = Streaming<Truth>;
    type ExportRecordsStream = Streaming<Record>;

    async fn watch_truth(
        &self,
        request: Request<TruthRequest>,
    ) -> Result<Response<Streaming<Truth>>, Status> {
        self.require_game_master(&request, "WatchTruth")?;
        let request = request.into_inner();
        let read = async |mut client: rpc::PersistenceClient| {
            client.read_directory(DirectoryRequest::default()).await
        };
        let directory = self.config.persistence.call(CALL_TIMEOUT, read).await?;
        let holder = (directory.zones.iter())
            .find(|tenure| tenure.lease.as_ref().is_some_and(|lease| lease.zone == request.zone))
            .and_then(|tenure| {
                directory.replicas.iter().find(|replica| replica.id == tenure.replica)
            })
            .ok_or_else(|| {
                Status::unavailable(format!("no replica runs a zone named {:?}", request.zone))
            })?;
        let mut zone = rpc::zone_client(&holder.address, &self.links.secret)
            .map_err(|error| Status::from_error(error.into()))?;
        Ok(Response::new(zone.watch_truth(request).await?.into_inner()))
    }

    async fn export_records(
        &self,
        request: Request<ExportRequest>,
    ) -> Result<Response<Streaming<Record>>, Status> {
        self.require_game_master(&request, "ExportRecords")?;
        let export =
            async |mut client: rpc::PersistenceClient| client.export(ExportRequest {}).await;
        Ok(Response::new(self.config.persistence.call(CALL_TIMEOUT, export).await?))
    }
}
