//! The actor that does one zone's saving and its other I/O, off the zone's thread. It never gives up on
//! a claim or a commit: each is sent again, unchanged, until it is answered or the zone ends.

use std::time::Duration;

use actix::{
    Actor, ActorFutureExt, AsyncContext, Context, Handler, Message, ResponseActFuture, WrapFuture,
};
use backon::{ExponentialBuilder, Retryable};
use throng_platform::{
    metrics::Gauge,
    rpc::{Persistence, PersistenceClient},
    telemetry,
};
use throng_proto::v1::{
    ClaimRequest, CommitRequest, Lease, PartyRequests, QueuedSave, write::Operation,
};
use throng_world::{
    RequestId,
    engine::{self, Commit, REQUEST_TIMEOUT},
};
use tonic::{Response, Status};
use tracing::{Instrument, Span, info_span};

use crate::{
    backlog::Backlog,
    inbox::{Event, Inbox},
    sink::Sink,
};

const SEND_BYTES: usize = 4 << 20;
const RETRY_SEND_AFTER: Duration = Duration::from_millis(250);
const CALL_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) struct Saver {
    lease: Lease,
    persistence: Persistence,
    sink: Sink,
    inbox: Inbox,
    runtime: tokio::runtime::Handle,
    backlog: Backlog,
    unsent: Gauge,
    /// A send, or the pause after one, is under way.
    busy: bool,
    failing: bool,
}

/// One tick's worth. The mailbox needs no limit: the saver takes each at once, without waiting.
#[derive(Message)]
#[rtype(result = "()")]
pub(crate) struct Work {
    pub queued: Vec<QueuedSave>,
    pub commit: Option<Commit>,
    pub claims: Vec<(ClaimRequest, Vec<String>)>,
    pub parties: Option<PartyRequests>,
    pub requests: Vec<(RequestId, engine::Work)>,
}

/// Makes one last try at sending the backlog, and stops.
#[derive(Message)]
#[rtype(result = "()")]
pub(crate) struct Finish;

impl Actor for Saver {
    type Context = Context<Self>;
}

impl Handler<Work> for Saver {
    type Result = ();

    fn handle(&mut self, work: Work, context: &mut Context<Self>) {
        work.queued.into_iter().for_each(|save| self.backlog.add(save));
        if let Some(commit) = work.commit {
            context.spawn(self.commit(commit).into_actor(self));
        }
        for (request, traceparents) in work.claims {
            context.spawn(self.claim(request, &traceparents).into_actor(self));
        }
        if let Some(requests) = work.parties {
            context.spawn(self.exchange(requests).into_actor(self));
        }
        for (request, work) in work.requests {
            // On the shared runtime, where a rule's work can hold up neither a tick nor a save.
            let (inbox, task) = (
                self.inbox.clone(),
                self.runtime.spawn(async { tokio::time::timeout(REQUEST_TIMEOUT, work).await }),
            );
            actix::spawn(async move {
                inbox
                    .send(Event::Answered(request, task.await.ok().and_then(Result::ok)))
                    .await
                    .ok()
            });
        }
        self.send_backlog(context);
    }
}

impl Handler<Finish> for Saver {
    type Result = ResponseActFuture<Self, ()>;

    fn handle(&mut self, _: Finish, _: &mut Context<Self>) -> Self::Result {
        let (sink, saves) = (self.sink.clone(), self.backlog.take(usize::MAX));
        let last_send = async move {
            if !saves.is_empty()
                && !matches!(
                    tokio::time::timeout(Duration::from_secs(1), sink.send(&saves)).await,
                    Ok(Ok(()))
                )
            {
                tracing::warn!(
                    saves = saves.len(),
                    "a zone ended with saves that could not be queued"
                );
            }
        };
        Box::pin(last_send.into_actor(self).map(|(), saver, context| {
            saver.unsent.set(0);
            actix::ActorContext::stop(context);
        }))
    }
}

impl Saver {
    pub(crate) fn new(
        lease: Lease,
        persistence: Persistence,
        sink: Sink,
        inbox: Inbox,
        unsent: Gauge,
    ) -> Self {
        Self {
            lease,
            persistence,
            sink,
            inbox,
            runtime: tokio::runtime::Handle::current(),
            backlog: Backlog::default(),
            unsent,
            busy: false,
            failing: false,
        }
    }

    fn send_backlog(&mut self, context: &mut Context<Self>) {
        self.unsent.set(self.backlog.len() as i64);
        if self.busy || self.backlog.len() == 0 {
            return;
        }
        self.busy = true;
        let (sink, saves) = (self.sink.clone(), self.backlog.take(SEND_BYTES));
        let sending = async move { (sink.send(&saves).await, saves) }.into_actor(self);
        context.spawn(sending.map(|(outcome, saves), saver, context| {
            let zone = &saver.lease.zone;
            match (&outcome, std::mem::replace(&mut saver.failing, outcome.is_err())) {
                (Err(error), false) => {
                    tracing::warn!(zone, %error, "saves cannot be queued, and wait in memory")
                }
                (Ok(()), true) => tracing::info!(zone, "saves are being queued again"),
                _ => {}
            }
            if saver.failing {
                saves.into_iter().for_each(|save| saver.backlog.add(save));
            }
            context.run_later(
                if saver.failing { RETRY_SEND_AFTER } else { saver.sink.spacing() },
                |saver, context| {
                    saver.busy = false;
                    saver.send_backlog(context);
                },
            );
        }));
    }

    fn commit(&mut self, commit: Commit) -> impl Future<Output = ()> + use<> {
        let writes = commit.groups.iter().flat_map(|group| &group.writes);
        for write in writes
            .filter(|write| matches!(write.operation(), Operation::Release | Operation::Delete))
        {
            self.backlog.forget(write.record.as_ref().map_or(0, |record| record.id));
        }
        let span = info_span!("commit", zone = self.lease.zone, number = commit.number);
        let span = telemetry::caused_by(span, commit.traceparents.iter().map(String::as_str));
        let request = CommitRequest {
            lease: Some(self.lease.clone()),
            number: commit.number,
            groups: commit.groups,
        };
        self.insist(
            span,
            request,
            |mut client, request| async move { client.commit(request).await },
            |_, reply| {
                if reply.lease_lost {
                    Event::LeaseLost
                } else {
                    Event::Committed { refused: reply.refused }
                }
            },
        )
    }

    fn claim(
        &self,
        request: ClaimRequest,
        traceparents: &[String],
    ) -> impl Future<Output = ()> + use<> {
        let span = info_span!("claim", zone = self.lease.zone, records = request.records.len());
        let span = telemetry::caused_by(span, traceparents.iter().map(String::as_str));
        let request = ClaimRequest { lease: Some(self.lease.clone()), ..request };
        self.insist(
            span,
            request,
            |mut client, request| async move { client.claim(request).await },
            |request, reply| {
                if reply.lease_lost {
                    Event::LeaseLost
                } else {
                    Event::Claimed(request, reply.records)
                }
            },
        )
    }

    fn exchange(&self, requests: PartyRequests) -> impl Future<Output = ()> + use<> {
        let (persistence, inbox) = (self.persistence.clone(), self.inbox.clone());
        async move {
            let requests = &requests;
            let news = persistence
                .call(CALL_TIMEOUT, |mut client| async move {
                    client.exchange_parties(requests.clone()).await
                })
                .await;
            inbox.send(Event::Exchanged(news.ok())).await.ok();
        }
    }

    /// Makes a call until it is answered, and puts the answer in the zone's inbox.
    fn insist<In: Clone, Out, F: Future<Output = Result<Response<Out>, Status>>>(
        &self,
        span: Span,
        request: In,
        call: fn(PersistenceClient, In) -> F,
        event: fn(In, Out) -> Event,
    ) -> impl Future<Output = ()> + use<In, Out, F> {
        let (persistence, inbox) = (self.persistence.clone(), self.inbox.clone());
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(50))
            .with_max_delay(Duration::from_millis(500));
        async move {
            let mut failures = 0_u64;
            let attempt = || persistence.call(CALL_TIMEOUT, |client| call(client, request.clone()));
            let retrying =
                attempt.retry(backoff.without_max_times()).notify(|status: &Status, _| {
                    failures += 1;
                    if failures.is_power_of_two() {
                        tracing::warn!(
                            error = status.message(),
                            failures,
                            "the persistence service has not answered; trying again"
                        );
                    }
                });
            if let Ok(reply) = retrying.await {
                inbox.send(event(request, reply)).await.ok();
            }
        }
        .instrument(span)
    }
}
