//! The actor that keeps the directory of leases. SQL is the truth: the actor carries calls out there,
//! reads it again after each change, and has the hub tell everyone when it differs. It also removes
//! zone replicas that are plainly dead.

use std::{io::ErrorKind, time::Duration};

use actix::{Actor, ActorFutureExt, AsyncContext, Context, StreamHandler, WrapFuture};
use throng_cluster::{DeathWatch, DirectoryCall, DirectoryReply, Inquiry, fingerprint};
use throng_platform::{
    health::Check,
    metrics::{Counter, Gauge},
    process::uptime_ms,
};
use throng_proto::v1::{self, DirectoryRequest, Replica, ReplicaReport};
use tokio::{
    net::TcpStream,
    runtime::Handle,
    sync::{mpsc, oneshot, watch},
};
use tonic::Status;
use tracing::{Instrument, Span};

use crate::store::{Store, StoreError};

/// Inputs that may wait, and calls that may be in SQL at once. Further calls are refused.
const WAITING_INPUTS: usize = 1024;
const CALLS_AT_ONCE: usize = 256;
/// Unless a caller has had it read since. It finds what release 0.1 has changed, and mends lost pushes.
const POLL_EVERY_MS: u64 = 1000;
const TICK: Duration = Duration::from_millis(50);
const CONNECT_WITHIN: Duration = Duration::from_millis(500);
/// A zone that has no holder for this long is a problem, and not only on its way.
const UNPLACED_AFTER_MS: u64 = 5000;

type Outcome = Result<DirectoryReply, StoreError>;

pub(crate) enum Input {
    Call(DirectoryCall, Span, oneshot::Sender<Outcome>),
    Report(ReplicaReport),
    /// Another persistence replica's.
    Fingerprint(u64),
    /// A commit may have made or retired a copy.
    Changed,
}

#[derive(Clone)]
pub(crate) struct Directory(mpsc::Sender<Input>);

impl Directory {
    pub(crate) fn new() -> (Self, mpsc::Receiver<Input>) {
        let (sender, input) = mpsc::channel(WAITING_INPUTS);
        (Self(sender), input)
    }

    pub(crate) async fn call(&self, call: DirectoryCall, span: Span) -> Result<Outcome, Status> {
        let busy = || Status::unavailable("the directory has too many calls under way");
        let (reply, outcome) = oneshot::channel();
        self.0.try_send(Input::Call(call, span, reply)).map_err(|_| busy())?;
        outcome.await.map_err(|_| busy())
    }

    /// For what comes again soon if it is dropped.
    pub(crate) fn tell(&self, input: Input) {
        self.0.try_send(input).ok();
    }
}

pub async fn carry_out(store: &Store, call: DirectoryCall) -> Outcome {
    Ok(match call {
        DirectoryCall::Read(DirectoryRequest { renew: Some(replica), .. }) => {
            DirectoryReply::Directory(store.renew_and_list(&replica).await?)
        }
        DirectoryCall::Read(_) => DirectoryReply::Directory(store.directory().await?),
        DirectoryCall::Take(take) => {
            let seen = take.seen.unwrap_or_default();
            DirectoryReply::Taken(
                store.take_lease_above(&seen, take.replica, take.highest_epoch).await?,
            )
        }
        DirectoryCall::Return(request) => {
            store.return_lease(&request.lease.unwrap_or_default(), request.successor).await?;
            DirectoryReply::Done
        }
        DirectoryCall::Expire(replica) => {
            store.expire(&replica).await?;
            DirectoryReply::Done
        }
    })
}

/// Where the actor's findings go.
pub(crate) struct Outputs {
    pub fingerprint: watch::Sender<u64>,
    pub unplaced_zones: Gauge,
    pub dead_replicas: Counter,
    pub placement: Check,
}

pub(crate) struct DirectoryActor {
    store: Store,
    /// Where SQL runs, so that no transaction ends with this actor or its caller.
    runtime: Handle,
    outputs: Outputs,
    world_zones: Vec<String>,
    /// The last copy, and when it was read.
    directory: v1::Directory,
    read_ms: u64,
    is_reading: bool,
    is_outdated: bool,
    calls: usize,
    deaths: DeathWatch,
    unplaced_since_ms: Option<u64>,
}

impl Actor for DirectoryActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.tick(context);
    }
}

impl StreamHandler<Input> for DirectoryActor {
    fn handle(&mut self, input: Input, context: &mut Context<Self>) {
        match input {
            Input::Call(..) if self.calls >= CALLS_AT_ONCE => {}
            Input::Call(call, span, reply) => {
                self.call(call, span, context, |_, outcome| drop(reply.send(outcome)));
            }
            Input::Report(report) => self.deaths.hear(&report, uptime_ms()),
            Input::Changed => self.is_outdated = true,
            Input::Fingerprint(theirs) => {
                self.is_outdated |= theirs != fingerprint(&self.directory)
            }
        }
        self.advance(context);
    }
}

impl DirectoryActor {
    pub(crate) fn new(store: Store, world_zones: Vec<String>, outputs: Outputs) -> Self {
        Self {
            world_zones,
            store,
            runtime: Handle::current(),
            outputs,
            directory: v1::Directory::default(),
            read_ms: 0,
            is_reading: false,
            is_outdated: true,
            calls: 0,
            deaths: DeathWatch::default(),
            unplaced_since_ms: None,
        }
    }

    fn tick(&mut self, context: &mut Context<Self>) {
        self.advance(context);
        context.run_later(TICK, Self::tick);
    }

    fn advance(&mut self, context: &mut Context<Self>) {
        let now_ms = uptime_ms();
        if !self.is_reading && (self.is_outdated || now_ms >= self.read_ms + POLL_EVERY_MS) {
            self.is_reading = true;
            self.is_outdated = false;
            self.read_ms = now_ms;
            let read = DirectoryCall::Read(DirectoryRequest::default());
            self.call(read, Span::none(), context, |actor, _| actor.is_reading = false);
        }
        for inquiry in self.deaths.poll(&self.directory, now_ms) {
            match inquiry {
                Inquiry::Connect { replica, address } => self.try_port(replica, address, context),
                Inquiry::Expire(id) => self.expire(id, context),
            }
        }
    }

    fn call(
        &mut self,
        call: DirectoryCall,
        span: Span,
        context: &mut Context<Self>,
        then: impl FnOnce(&mut Self, Outcome) + 'static,
    ) {
        self.calls += 1;
        let store = self.store.clone();
        let task =
            self.runtime.spawn(async move { carry_out(&store, call).await }.instrument(span));
        context.spawn(task.into_actor(self).map(|outcome, actor, context| {
            actor.calls -= 1;
            let Ok(outcome) = outcome else { return };
            match &outcome {
                Ok(DirectoryReply::Directory(directory)) => actor.keep(directory.clone()),
                Ok(_) => actor.is_outdated = true,
                Err(_) => {}
            }
            then(actor, outcome);
            actor.advance(context);
        }));
    }

    fn keep(&mut self, directory: v1::Directory) {
        self.read_ms = uptime_ms();
        let new = fingerprint(&directory);
        self.outputs.fingerprint.send_if_modified(|old| std::mem::replace(old, new) != new);
        let unplaced: Vec<&str> = throng_cluster::free_zones(&directory)
            .filter(|zone| self.world_zones.iter().any(|known| known == zone))
            .collect();
        self.outputs.unplaced_zones.set(unplaced.len() as i64);
        self.unplaced_since_ms.take_if(|_| unplaced.is_empty());
        let problem = unplaced.first().and_then(|first| {
            let since_ms = *self.unplaced_since_ms.get_or_insert(self.read_ms);
            (self.read_ms >= since_ms + UNPLACED_AFTER_MS)
                .then(|| format!("zones run nowhere: {first} and {} more", unplaced.len() - 1))
        });
        self.outputs.placement.set(problem);
        self.directory = directory;
    }

    fn try_port(&mut self, replica: u64, address: String, context: &mut Context<Self>) {
        let connecting = async move {
            match tokio::time::timeout(CONNECT_WITHIN, TcpStream::connect(address)).await {
                Ok(Ok(_)) => Some(true),
                Ok(Err(error)) if error.kind() == ErrorKind::ConnectionRefused => Some(false),
                _ => None,
            }
        };
        context.spawn(connecting.into_actor(self).map(move |accepted, actor, context| {
            actor.deaths.connected(replica, accepted, uptime_ms());
            actor.advance(context);
        }));
    }

    fn expire(&mut self, id: u64, context: &mut Context<Self>) {
        let listed = self.directory.replicas.iter().find(|replica| replica.id == id);
        let address = listed.map(|replica| replica.address.clone()).unwrap_or_default();
        let call = DirectoryCall::Expire(Replica { id, ..Replica::default() });
        self.call(call, Span::none(), context, move |actor, outcome| {
            if outcome.is_ok() {
                tracing::warn!(address, "a zone replica is dead, so its zones are freed");
                actor.outputs.dead_replicas.inc();
            }
        });
    }
}
