//! The `Inspect` service: passes a game master's requests for the truth on to those who have it.

use std::time::Duration;

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use throng_cluster::Route;
use throng_platform::{admin::bearer_token, rpc::PersistenceClient};
use throng_proto::v1::{
    ExportRequest, Record, Refusal, Truth, TruthRequest, inspect_server::Inspect,
};
use tokio::time::{Instant, timeout_at};
use tonic::{Request, Response, Status, Streaming};

use crate::{
    Gateway, gm,
    socket::{Socket, TokenGuard},
};

type Stream<T> = BoxStream<'static, Result<T, Status>>;

const CALL_TIMEOUT: Duration = Duration::from_secs(10);

/// What a game master's token allows, and for how long.
struct Access {
    _token_guard: TokenGuard,
    ends: Option<Instant>,
}

impl Gateway {
    async fn require_game_master<T>(
        &self,
        request: &Request<T>,
        call: &str,
    ) -> Result<Access, Status> {
        let token = self.verifier.verify(bearer_token(request.metadata().as_ref())).await;
        let token = token.map_err(|refusal| Status::unauthenticated(refusal.to_string()))?;
        let deny = |refusal: Refusal| Status::permission_denied(refusal.to_string());
        gm::require_game_master(&token.identity).map_err(deny)?;
        self.check_not_banned(&token.identity.account).await.map_err(deny)?;
        tracing::info!(
            account = token.identity.account,
            call,
            "a game master inspects the cluster"
        );
        let ends =
            token.role_time_left().and_then(|time_left| Instant::now().checked_add(time_left));
        Ok(Access { _token_guard: Socket::of(request).hold_open(), ends })
    }
}

impl Access {
    fn pass_on<T: Send + 'static>(self, items: Streaming<T>) -> Response<Stream<T>> {
        let limited = stream::unfold(Some((self, items)), async |state| {
            let (access, mut items) = state?;
            let next = match access.ends {
                None => Some(items.next().await),
                Some(ends) => {
                    timeout_at(ends, items.next()).await.ok().filter(|_| Instant::now() < ends)
                }
            };
            match next {
                Some(item) => Some((item?, Some((access, items)))),
                None => Some((Err(Status::unauthenticated("the token has expired")), None)),
            }
        });
        Response::new(limited.boxed())
    }
}

#[tonic::async_trait]
impl Inspect for Gateway {
    type WatchTruthStream = Stream<Truth>;
    type ExportRecordsStream = Stream<Record>;

    async fn watch_truth(
        &self,
        request: Request<TruthRequest>,
    ) -> Result<Response<Stream<Truth>>, Status> {
        let access = self.require_game_master(&request, "WatchTruth").await?;
        let request = request.into_inner();
        let Some(Route::To(holder)) = self.router.table.borrow().get(&request.zone).cloned() else {
            return Err(Status::unavailable(format!(
                "no replica runs a zone named {:?}",
                request.zone
            )));
        };
        let mut zone = self.links.client(&holder.address)?;
        let late = |_| Status::deadline_exceeded("the zone's replica did not answer");
        let truths =
            tokio::time::timeout(CALL_TIMEOUT, zone.watch_truth(request)).await.map_err(late)??;
        Ok(access.pass_on(truths.into_inner()))
    }

    async fn export_records(
        &self,
        request: Request<ExportRequest>,
    ) -> Result<Response<Stream<Record>>, Status> {
        let access = self.require_game_master(&request, "ExportRecords").await?;
        if !self.config.public_export {
            return Err(Status::permission_denied(
                "this gateway exports no records, since its setting public_export is false",
            ));
        }
        let records = self
            .config
            .persistence
            .call(CALL_TIMEOUT, request.get_ref(), PersistenceClient::export)
            .await?;
        Ok(access.pass_on(records))
    }
}
