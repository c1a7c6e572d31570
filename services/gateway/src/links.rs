//! The gateway's links, one to each zone in use, opened when a connection first needs them. An idle
//! link closes by itself.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use actix::{Actor, Addr, Arbiter, ArbiterHandle, AsyncContext};
use futures_util::{Stream, StreamExt, TryFutureExt, stream};
use parking_lot::Mutex;
use throng_cluster::Holder;
use throng_platform::{
    profiler::Profiler,
    rpc::{self, Authorized},
    secret::Secret,
};
use throng_proto::{
    CONSTANTS_METADATA, ZONE_METADATA, describe_constants,
    v1::{Lease, SessionInput, Uplink, zone_client::ZoneClient},
};
use tokio::sync::mpsc;
use tonic::{Request, Status, metadata::AsciiMetadataValue};

use crate::{
    fanout::Limits,
    link::{Command, LinkActor},
    metrics::GatewayMetrics,
};

/// Inputs that may wait for a zone. Past it, moves and actions are refused.
const UPLINK_INPUTS: usize = 16_384;
/// Inputs that are ready together share a message, up to this many.
const INPUTS_PER_MESSAGE: usize = 256;
/// A link with nothing to say sends an empty message this often. A zone takes a longer gap for a
/// delay of the server's, which is not held against players.
const HEARTBEAT_EVERY: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct LinkHandle {
    pub actor: Addr<LinkActor>,
    pub uplink: mpsc::Sender<SessionInput>,
}

pub(crate) struct Links {
    /// By zone and replica, with the replica's address.
    open: Mutex<HashMap<(String, u64), (LinkHandle, String)>>,
    /// A link writes to its WebSockets itself, so zones are spread over a thread for each core.
    arbiters: Vec<ArbiterHandle>,
    turn: AtomicUsize,
    sessions: AtomicU64,
    limits: Limits,
    /// The tick and the gravity that this gateway tells its clients.
    constants: AsciiMetadataValue,
    secret: Secret,
    metrics: GatewayMetrics,
    profiler: Profiler,
}

impl Links {
    pub(crate) fn new(
        limits: Limits,
        gravity: f32,
        secret: Secret,
        metrics: GatewayMetrics,
        profiler: Profiler,
    ) -> Self {
        Self {
            open: Mutex::default(),
            arbiters: (0..*crate::writes::CORES).map(|_| Arbiter::new().handle()).collect(),
            turn: AtomicUsize::new(0),
            sessions: AtomicU64::new(1),
            constants: describe_constants(limits.tick_ms, gravity).try_into().expect("it is ASCII"),
            limits,
            secret,
            metrics,
            profiler,
        }
    }

    pub(crate) fn new_session(&self) -> u64 {
        self.sessions.fetch_add(1, Relaxed)
    }

    /// The link may still be connecting. If that fails, its actor stops.
    pub(crate) fn get(&self, zone: &str, holder: &Holder) -> LinkHandle {
        let (mut open, key) = (self.open.lock(), (zone.to_owned(), holder.replica));
        if let Some((link, _)) = open.get(&key).filter(|(link, _)| link.actor.connected()) {
            return link.clone();
        }
        let link = self.connect(zone, &holder.address);
        open.insert(key, (link.clone(), holder.address.clone()));
        link
    }

    /// Closes the links for whose zone and replica `superseding` has a lease, and returns each one's
    /// address with that. It also forgets links that have stopped.
    pub(crate) fn close_superseded(
        &self,
        superseding: impl Fn(&str, u64) -> Option<Lease>,
    ) -> Vec<(String, Lease)> {
        let mut closed = Vec::new();
        self.open.lock().retain(|(zone, replica), (link, address)| {
            if !link.actor.connected() {
                return false;
            }
            let Some(lease) = superseding(zone, *replica) else { return true };
            link.actor.do_send(Command::Close);
            closed.push((address.clone(), lease));
            false
        });
        closed
    }

    /// It connects at its first call.
    pub(crate) fn client(&self, address: &str) -> Result<ZoneClient<Authorized>, Status> {
        rpc::zone_client(address, &self.secret).map_err(|error| Status::from_error(error.into()))
    }

    /// A request that a zone replica refuses if its world has another tick or gravity.
    pub(crate) fn request<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.metadata_mut().insert(CONSTANTS_METADATA, self.constants.clone());
        request
    }

    /// Keeps every link from running, until the result is dropped.
    #[cfg(test)]
    pub(crate) fn hold_up(&self) -> impl Sized {
        let hold = |arbiter: &ArbiterHandle| {
            let (held, release) = std::sync::mpsc::channel::<()>();
            arbiter.spawn_fn(move || _ = release.recv());
            held
        };
        self.arbiters.iter().map(hold).collect::<Vec<_>>()
    }

    pub(crate) fn close(&self) {
        self.open.lock().drain().for_each(|(_, (link, _))| link.actor.do_send(Command::Close));
    }

    fn connect(&self, zone: &str, address: &str) -> LinkHandle {
        let (uplink, inputs) = mpsc::channel(UPLINK_INPUTS);
        let link = LinkActor::new(
            zone,
            address,
            self.limits,
            uplink.clone(),
            self.metrics.clone(),
            self.profiler.clone(),
        );
        let (zone, address, secret) = (zone.to_owned(), address.to_owned(), self.secret.clone());
        let mut request = self.request(uplinks(inputs, link.gather_until.clone()));
        // Run on the arbiter, so that a batch never waits behind the connections' tasks.
        let batches = async move {
            let name =
                zone.try_into().map_err(|_| Status::invalid_argument("a zone's name is ASCII"))?;
            request.metadata_mut().insert(ZONE_METADATA, name);
            let mut client = rpc::zone_client(&address, &secret)
                .map_err(|error| Status::from_error(error.into()))?;
            Ok(client.link(request).await?.into_inner())
        };
        let arbiter = &self.arbiters[self.turn.fetch_add(1, Relaxed) % self.arbiters.len()];
        let actor = LinkActor::start_in_arbiter(arbiter, |context| {
            context.add_stream(batches.try_flatten_stream());
            link
        });
        LinkHandle { actor, uplink }
    }
}

fn uplinks(
    inputs: mpsc::Receiver<SessionInput>,
    gather_until: Arc<Mutex<Instant>>,
) -> impl Stream<Item = Uplink> {
    let later = stream::unfold((inputs, gather_until), async |(mut waiting, gather_until)| {
        let Ok(first) = tokio::time::timeout(HEARTBEAT_EVERY, waiting.recv()).await else {
            return Some((Uplink::default(), (waiting, gather_until)));
        };
        let mut inputs = vec![first?];
        let until = *gather_until.lock();
        if until > Instant::now() {
            tokio::time::sleep_until(until.into()).await;
        }
        inputs.extend(std::iter::from_fn(|| waiting.try_recv().ok()).take(INPUTS_PER_MESSAGE - 1));
        Some((Uplink { inputs }, (waiting, gather_until)))
    });
    stream::iter([Uplink::default()]).chain(later)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn inputs_that_do_not_fit_one_message_go_in_the_next() {
        let (uplink, inputs) = mpsc::channel(UPLINK_INPUTS);
        (0..=INPUTS_PER_MESSAGE).for_each(|_| uplink.try_send(SessionInput::default()).unwrap());
        drop(uplink);
        let messages = uplinks(inputs, Arc::new(Instant::now().into()));
        let sizes: Vec<_> = messages.map(|message| message.inputs.len()).collect().await;
        assert_eq!(sizes, [0, INPUTS_PER_MESSAGE, 1]);
    }
}
