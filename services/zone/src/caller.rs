//! The actor that makes one zone's or shard's calls to the persistence service, and puts each answer in the zone's
//! inbox. A claim or a commit is never given up: it is sent again, unchanged, until it is answered or
//! the zone ends.

use std::time::Duration;

use actix::{Actor, ActorContext, AsyncContext, Context, Handler, Message, WrapFuture};
use backon::{ExponentialBuilder, Retryable};
use throng_platform::{
    rpc::{Call, Persistence, PersistenceClient},
    telemetry,
};
use throng_proto::v1::{
    ClaimRequest, CommitReply, CommitRequest, Lease, PartyNews, PartyRequests, ZoneCall,
};
use throng_world::engine::Commit;
use tonic::{Code, Response, Status};
use tracing::{Instrument, Span, info_span};

use crate::inbox::{Answers, Event};

pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(15);
/// A fetch of parcels, a load or a search for characters counts as failed after this.
const SERVE_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Caller {
    pub lease: Lease,
    pub persistence: Persistence,
    pub answers: Answers,
}

/// One tick's worth. The zone bounds them: it has one call of each kind under way, but one claim
/// for each record.
#[derive(Default, Message)]
#[rtype(result = "()")]
pub(crate) struct Calls {
    pub commit: Option<Commit>,
    pub claims: Vec<(ClaimRequest, Vec<String>)>,
    pub parties: Option<PartyRequests>,
    pub party_lines: Option<PartyRequests>,
    pub calls: Vec<ZoneCall>,
}

/// Gives up the calls under way.
#[derive(Message)]
#[rtype(result = "()")]
pub(crate) struct HangUp;

impl Actor for Caller {
    type Context = Context<Self>;
}

impl Handler<Calls> for Caller {
    type Result = ();

    fn handle(&mut self, calls: Calls, context: &mut Context<Self>) {
        if let Some(commit) = calls.commit {
            context.spawn(self.commit(commit).into_actor(self));
        }
        for (request, traceparents) in calls.claims {
            context.spawn(self.claim(request, &traceparents).into_actor(self));
        }
        if let Some(requests) = calls.parties {
            context.spawn(self.exchange(requests, Event::Exchanged).into_actor(self));
        }
        if let Some(lines) = calls.party_lines {
            context.spawn(self.exchange(lines, Event::LinesRelayed).into_actor(self));
        }
        for call in calls.calls {
            context.spawn(self.serve(call).into_actor(self));
        }
    }
}

impl Handler<HangUp> for Caller {
    type Result = ();

    fn handle(&mut self, _: HangUp, context: &mut Context<Self>) {
        context.stop();
    }
}

impl Caller {
    fn commit(&self, commit: Commit) -> impl Future<Output = ()> + use<> {
        let Commit { number, groups, traceparents } = commit;
        let span = info_span!("commit", zone = self.lease.zone, number);
        self.retry_forever(
            telemetry::caused_by(span, traceparents.iter().map(String::as_str)),
            CommitRequest { lease: Some(self.lease.clone()), number, groups },
            send_commit,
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
        self.retry_forever(
            telemetry::caused_by(span, traceparents.iter().map(String::as_str)),
            ClaimRequest { lease: Some(self.lease.clone()), ..request },
            PersistenceClient::claim,
            |request, reply| {
                if reply.lease_lost {
                    Event::LeaseLost
                } else {
                    Event::Claimed(Box::new(request), reply)
                }
            },
        )
    }

    fn exchange(
        &self,
        requests: PartyRequests,
        event: fn(Option<PartyNews>) -> Event,
    ) -> impl Future<Output = ()> + use<> {
        let (persistence, answers) = (self.persistence.clone(), self.answers.clone());
        async move {
            let news = persistence
                .call(CALL_TIMEOUT, &requests, PersistenceClient::exchange_parties)
                .await;
            answers.send(event(news.ok())).await;
        }
    }

    fn serve(&self, call: ZoneCall) -> impl Future<Output = ()> + use<> {
        let (persistence, answers) = (self.persistence.clone(), self.answers.clone());
        let call = ZoneCall { lease: Some(self.lease.clone()), ..call };
        async move {
            let reply = persistence.call(SERVE_TIMEOUT, &call, PersistenceClient::serve).await;
            answers.send(Event::Replied(Box::new(call), reply.ok())).await;
        }
    }

    /// Makes a call until it is answered, and puts the answer in the zone's inbox.
    fn retry_forever<In: Clone, Out, F: Call<In, Out>>(
        &self,
        span: Span,
        request: In,
        call: F,
        event: fn(In, Out) -> Event,
    ) -> impl Future<Output = ()> + use<In, Out, F> {
        let (persistence, answers) = (self.persistence.clone(), self.answers.clone());
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(50))
            .with_max_delay(Duration::from_millis(500));
        async move {
            let mut failures = 0_u64;
            let attempt = || persistence.call(CALL_TIMEOUT, &request, call);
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
                answers.send(event(request, reply)).await;
            }
        }
        .instrument(span)
    }
}

/// A persistence replica of release 0.1 may have come since the zone last looked. It is made to refuse the
/// groups that it cannot carry out, since a commit without an answer would stall the zone.
async fn send_commit(
    client: &mut PersistenceClient,
    request: CommitRequest,
) -> Result<Response<CommitReply>, Status> {
    if !request.is_extended() {
        return client.commit(request).await;
    }
    let for_old_release = request.for_old_release();
    match client.commit_extended(request).await {
        Err(status) if status.code() == Code::Unimplemented => client.commit(for_old_release).await,
        answer => answer,
    }
}
