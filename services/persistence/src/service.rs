//! The gRPC face of the store.

use std::{
    net::SocketAddr,
    pin::pin,
    time::{Duration, Instant},
};

use futures_util::StreamExt;
use throng_cluster::{DirectoryCall, DirectoryReply};
use throng_platform::{process::unix_ms, replica::ReplicaInfo, rpc, telemetry};
use throng_proto::{
    Code, RECORD_IDS, UPGRADED_METADATA,
    v1::{self, QueueWait, persistence_server::Persistence},
    zone_name,
};
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};
use tracing::{Instrument, Span, info_span};

use crate::{
    directory::{self, Directory},
    hub::Hub,
    metrics::PersistenceMetrics,
    party_lines,
    store::{Exchanged, Store, StoreError},
    writer::Writer,
    zone_calls,
};

type Reply<T> = Result<Response<T>, Status>;

/// An export whose reader stalls for this long is ended, since it holds a connection.
const EXPORT_STALL: Duration = Duration::from_secs(2);
/// Lines for a zone that takes no pushes are dropped if SQL does not take them in this time.
const POST_LINES_WITHIN: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct Service {
    pub store: Store,
    pub metrics: PersistenceMetrics,
    pub writer: Writer,
    pub directory: Directory,
    pub hub: Hub,
    pub replica_info: ReplicaInfo,
    pub has_old_listener: watch::Receiver<bool>,
    /// Where other persistence replicas reach this one.
    pub address: watch::Sender<Option<SocketAddr>>,
}

impl Service {
    /// Runs the work in a task of its own, so that a caller who hangs up cannot cut a transaction short.
    async fn answer<In, Out, F>(
        &self,
        request: Request<In>,
        span: Span,
        work: impl FnOnce(Self, In) -> F,
    ) -> Reply<Out>
    where
        Out: Send + 'static,
        F: Future<Output = Result<Out, StoreError>> + Send + 'static,
    {
        let span = rpc::called(&request, span);
        let task = tokio::spawn(work(self.clone(), request.into_inner()).instrument(span));
        let outcome = task.await.map_err(|panic| Status::internal(panic.to_string()))?;
        outcome.map(Response::new).map_err(|error| self.status(error))
    }

    fn status(&self, error: StoreError) -> Status {
        if let StoreError::OldCommit(_) = error {
            return Status::failed_precondition(error.to_string());
        }
        self.metrics.failures.inc();
        Status::unavailable(format!("the database at {}: {error}", self.store.address()))
    }

    async fn call_directory<In>(
        &self,
        request: Request<In>,
        span: Span,
        call: fn(In) -> DirectoryCall,
    ) -> Result<DirectoryReply, Status> {
        let span = rpc::called(&request, span);
        self.directory
            .call(call(request.into_inner()), span)
            .await?
            .map_err(|error| self.status(error))
    }

    async fn characters(
        &self,
        account: &str,
        with_records: bool,
        refusal: Option<v1::Refusal>,
    ) -> Result<v1::CharactersReply, StoreError> {
        Ok(v1::CharactersReply { refusal, ..self.store.list_account(account, with_records).await? })
    }

    async fn support_after_queue(
        &self,
        request: &v1::SupportRequest,
    ) -> Result<v1::SupportReply, StoreError> {
        let mut reply = self.store.support(request, false, unix_ms()).await?;
        if reply.is_none() && self.writer.wait_for_present_entries().await == QueueWait::Drained {
            reply = self.store.support(request, true, unix_ms()).await?;
        }
        Ok(reply.unwrap_or_else(|| {
            let detail =
                "nothing was done, since the character's last saves may still be in the queue";
            v1::SupportReply {
                refusal: Some(Code::UNAVAILABLE.because(detail)),
                ..Default::default()
            }
        }))
    }

    /// A replica that listens on all interfaces learns its address from those who reach it. One that
    /// other machines can reach is best.
    fn note_own_address(&self, reached_at: SocketAddr) {
        self.address.send_if_modified(|address| {
            let is_better = address
                .is_none_or(|known| known.ip().is_loopback() && !reached_at.ip().is_loopback());
            if is_better {
                *address = Some(reached_at);
            }
            is_better
        });
    }

    async fn relay_lines(&self, pushes: Vec<v1::ZoneNews>) {
        let unrouted = self.hub.publish(pushes).await;
        let messages: Vec<_> = (unrouted.into_iter())
            .flat_map(|push| {
                let messages = push.news.unwrap_or_default().letters.into_iter();
                messages.map(move |message| (push.zone.clone(), message))
            })
            .collect();
        if !messages.is_empty() {
            let store = self.store.clone();
            let posting =
                tokio::spawn(async move { store.post_messages(messages, unix_ms()).await });
            tokio::time::timeout(POST_LINES_WITHIN, posting).await.ok();
        }
    }
}

fn concerns_a_copy(group: &v1::CommitGroup) -> bool {
    !group.retire_to.is_empty() || group.writes.iter().any(|write| zone_name::is_copy(&write.zone))
}

#[tonic::async_trait]
impl Persistence for Service {
    type ExportStream = ReceiverStream<Result<v1::Record, Status>>;
    type AttendStream = ReceiverStream<Result<v1::Question, Status>>;
    type SubscribeStream = ReceiverStream<Result<v1::Push, Status>>;

    async fn subscribe(
        &self,
        request: Request<Streaming<v1::ReplicaReport>>,
    ) -> Reply<Self::SubscribeStream> {
        if let Some(reached_at) = request.local_addr() {
            self.note_own_address(reached_at);
        }
        Ok(Response::new(self.hub.subscribe(request.into_inner()).await))
    }

    async fn attend(&self, request: Request<Streaming<v1::Answer>>) -> Reply<Self::AttendStream> {
        let is_old = !request.metadata().contains_key(UPGRADED_METADATA);
        Ok(Response::new(self.hub.listen(request.into_inner(), is_old).await))
    }

    async fn survey(&self, request: Request<v1::Question>) -> Reply<v1::Answers> {
        let own = || self.replica_info.answer(request.get_ref(), &self.metrics.figures());
        Ok(Response::new(self.hub.broadcast(request.get_ref(), own).await))
    }

    async fn list_characters(
        &self,
        request: Request<v1::AccountRequest>,
    ) -> Reply<v1::CharactersReply> {
        self.answer(request, info_span!("list characters"), async |service, request| {
            service.characters(&request.account, request.with_records, None).await
        })
        .await
    }

    async fn create_character(
        &self,
        request: Request<v1::CreateCharacterRequest>,
    ) -> Reply<v1::CharactersReply> {
        self.answer(request, info_span!("create character"), async |service, request| {
            let is_chosen = RECORD_IDS.contains(&request.id);
            let id = if is_chosen { request.id } else { fastrand::u64(RECORD_IDS) };
            let create = request.create.unwrap_or_default();
            let created = service.store.create_character(&request.account, &create, id).await?;
            service.characters(&request.account, request.with_records, created.err()).await
        })
        .await
    }

    async fn delete_character(
        &self,
        request: Request<v1::CharacterRequest>,
    ) -> Reply<v1::CharactersReply> {
        self.answer(request, info_span!("delete character"), async |service, request| {
            let deleted = service
                .store
                .delete_character_as_seen(&request.account, request.character, request.seen_claim)
                .await?;
            if deleted.is_ok() {
                let left = service.store.forget_member(request.character, unix_ms()).await?;
                service.hub.publish(left.pushes).await;
            }
            service.characters(&request.account, request.with_records, deleted.err()).await
        })
        .await
    }

    async fn locate_character(
        &self,
        request: Request<v1::CharacterRequest>,
    ) -> Reply<v1::LocateReply> {
        self.answer(request, info_span!("locate character"), async |service, request| {
            let is_rollback = *service.has_old_listener.borrow();
            service
                .store
                .locate_character_during(&request.account, request.character, is_rollback)
                .await
        })
        .await
    }

    async fn set_ban(&self, request: Request<v1::SetBanRequest>) -> Reply<v1::BansReply> {
        self.answer(request, info_span!("set ban"), async |service, request| {
            let now_unix_ms = unix_ms();
            let outcome = service.store.set_ban(&request, now_unix_ms).await?;
            Ok(v1::BansReply {
                refusal: outcome.clone().err(),
                bans: Vec::from_iter(outcome),
                now_unix_ms,
            })
        })
        .await
    }

    async fn list_bans(&self, request: Request<v1::BansRequest>) -> Reply<v1::BansReply> {
        self.answer(request, Span::none(), async |service, request| {
            let now_unix_ms = unix_ms();
            Ok(v1::BansReply {
                bans: service.store.bans(&request, now_unix_ms).await?,
                refusal: None,
                now_unix_ms,
            })
        })
        .await
    }

    async fn support(&self, request: Request<v1::SupportRequest>) -> Reply<v1::SupportReply> {
        self.answer(request, info_span!("support"), async |service, request| {
            let reply = service.support_after_queue(&request).await?;
            if let Some(saved) = reply.saved.as_ref().filter(|saved| !saved.key.is_empty()) {
                let changed_keys = vec![saved.key.clone()];
                let news = v1::ZoneNews {
                    zone: saved.zone.clone(),
                    changed_keys,
                    must_fetch: true,
                    ..Default::default()
                };
                service.hub.publish(vec![news]).await;
            }
            Ok(reply)
        })
        .await
    }

    async fn read_directory(&self, request: Request<v1::DirectoryRequest>) -> Reply<v1::Directory> {
        if request.get_ref().require_writable {
            let address = self.address.borrow().map(|address| address.to_string());
            let written =
                self.store.announce(self.replica_info.id, &address.unwrap_or_default()).await;
            written.map_err(|error| self.status(error))?;
        }
        match self.call_directory(request, Span::none(), DirectoryCall::Read).await? {
            DirectoryReply::Directory(directory) => Ok(Response::new(directory)),
            other => unreachable!("a read was answered with {other:?}"),
        }
    }

    async fn expire_replica(&self, request: Request<v1::Replica>) -> Reply<v1::Done> {
        self.call_directory(request, info_span!("expire replica"), DirectoryCall::Expire).await?;
        Ok(Response::new(v1::Done {}))
    }

    async fn take_lease(&self, request: Request<v1::TakeRequest>) -> Reply<v1::TakeReply> {
        match self.call_directory(request, info_span!("take lease"), DirectoryCall::Take).await? {
            DirectoryReply::Taken(lease) => Ok(Response::new(v1::TakeReply { lease })),
            other => unreachable!("a take was answered with {other:?}"),
        }
    }

    async fn return_lease(&self, request: Request<v1::ReturnRequest>) -> Reply<v1::Done> {
        self.call_directory(request, info_span!("return lease"), DirectoryCall::Return).await?;
        Ok(Response::new(v1::Done {}))
    }

    async fn claim(&self, request: Request<v1::ClaimRequest>) -> Reply<v1::ClaimReply> {
        self.answer(request, info_span!("claim records"), async |service, request| {
            let mut queue_wait = QueueWait::None;
            if service.writer.has_queue()
                && !request.skip_queue_wait
                && service.store.claims_unreleased(&request).await?
            {
                let waiting = service.writer.wait_for_present_entries();
                queue_wait = waiting.instrument(info_span!("wait for the queue")).await;
            }
            let reply = service.store.claim(&request).await?;
            service.metrics.count_batch("claims", reply.records.len());
            Ok(v1::ClaimReply { queue_wait: queue_wait.into(), ..reply })
        })
        .await
    }

    async fn commit(&self, request: Request<v1::CommitRequest>) -> Reply<v1::CommitReply> {
        let groups = &request.get_ref().groups;
        let audit = groups.iter().find_map(|group| group.audit.first()).map(|entry| &entry.what);
        let span = info_span!("commit records", groups = groups.len(), audit);
        self.answer(request, span, async |Self { store, metrics, hub, directory, .. }, request| {
            let start = Instant::now();
            let (reply, news) = store.commit_with_news(&request).await?;
            hub.publish(news).await;
            if request.groups.iter().any(concerns_a_copy) {
                directory.tell(directory::Input::Changed);
            }
            metrics.count_parcels(&request, &reply);
            metrics.commit_seconds.observe(start.elapsed().as_secs_f64());
            metrics.count_refusals(&request, &reply);
            let writes = request.groups.iter().flat_map(|group| &group.writes);
            metrics.count_transaction(
                "commits",
                writes.map(|write| (write.cause(), write.record.as_ref())),
            );
            Ok(reply)
        })
        .await
    }

    async fn commit_extended(&self, request: Request<v1::CommitRequest>) -> Reply<v1::CommitReply> {
        self.commit(request).await
    }

    async fn serve(&self, request: Request<v1::ZoneCall>) -> Reply<v1::ZoneReply> {
        self.answer(request, Span::none(), async |service, call| {
            let (reply, news) = zone_calls::carry_out(&service.store, call).await?;
            service.hub.publish(news).await;
            Ok(reply)
        })
        .await
    }

    async fn grant(&self, request: Request<v1::GrantRequest>) -> Reply<v1::GrantReply> {
        self.answer(request, info_span!("grant parcel"), async |service, request| {
            let refused = |refusal| {
                (v1::GrantReply { refusal: Some(refusal), ..Default::default() }, Vec::new())
            };
            let (reply, news) =
                service.store.grant(&request, unix_ms()).await?.unwrap_or_else(refused);
            service.hub.publish(news).await;
            Ok(reply)
        })
        .await
    }

    async fn operate(&self, request: Request<v1::OperatorRequest>) -> Reply<v1::OperatorReply> {
        self.answer(request, info_span!("operate"), async |service, request| {
            let (reply, news) = service.store.operate(&request, unix_ms()).await?;
            service.hub.publish(news).await;
            Ok(reply)
        })
        .await
    }

    async fn save(&self, request: Request<v1::SaveBatch>) -> Reply<v1::Done> {
        self.writer.write(request.into_inner().saves).await?.map_err(|error| self.status(error))?;
        Ok(Response::new(v1::Done {}))
    }

    async fn exchange_parties(&self, request: Request<v1::PartyRequests>) -> Reply<v1::PartyNews> {
        let span = if request.get_ref().requests.is_empty() {
            Span::none()
        } else {
            info_span!("exchange parties")
        };
        self.answer(request, span, async |service, request| {
            let stamp = |refusal| {
                telemetry::report(
                    refusal,
                    &format!("a player in {}", request.zone),
                    &Span::current(),
                )
            };
            if request.lines_only {
                let Exchanged { news, pushes } = party_lines::route(&request, stamp);
                service.relay_lines(pushes).await;
                return Ok(news);
            }
            let Exchanged { news, pushes } =
                service.store.exchange_parties(&request, unix_ms(), stamp).await?;
            service.hub.publish(pushes).await;
            Ok(news)
        })
        .await
    }

    async fn export(&self, request: Request<v1::ExportRequest>) -> Reply<Self::ExportStream> {
        let (sender, receiver) = mpsc::channel(256);
        let store = self.store.clone();
        let last_word = sender.clone().try_reserve_owned().expect("the channel is empty");
        tokio::spawn(async move {
            let mut records = pin!(store.export_with(request.get_ref().everything));
            while let Some(record) = records.next().await {
                let record =
                    record.map_err(|error| Status::unavailable(format!("the database: {error}")));
                if sender.send_timeout(record, EXPORT_STALL).await.is_err() {
                    last_word
                        .send(Err(Status::deadline_exceeded("the export was not read in time")));
                    return;
                }
            }
        });
        Ok(Response::new(ReceiverStream::new(receiver)))
    }
}
