//! The persistence replicas, which take calls in turn. A connection carries all its calls to one
//! replica, so there is one to each address that the configured names resolve to.

use std::{
    collections::{BTreeSet, VecDeque},
    net::SocketAddr,
    str::FromStr,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use throng_proto::{MAX_INTERNAL_MESSAGE_BYTES, v1::persistence_client};
use tonic::{Response, Status, transport::Channel};

use super::{Authorized, Bearer, endpoint};
use crate::secret::Secret;

const RESOLVE_EVERY: Duration = Duration::from_secs(2);

pub type PersistenceClient = persistence_client::PersistenceClient<Authorized>;

/// A method of the client, such as `PersistenceClient::claim`.
pub trait Call<In, Out>:
    AsyncFn(&mut PersistenceClient, In) -> Result<Response<Out>, Status> + Copy
{
}

impl<In, Out, F> Call<In, Out> for F where
    F: AsyncFn(&mut PersistenceClient, In) -> Result<Response<Out>, Status> + Copy
{
}

type Channels = Mutex<VecDeque<(SocketAddr, Channel)>>;

/// `HOST:PORT`, or several with commas between them.
#[derive(Clone, Debug)]
pub struct PersistenceAddresses(Vec<String>);

impl FromStr for PersistenceAddresses {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split(',').map(check_address).collect::<Result<_, _>>().map(Self)
    }
}

impl From<SocketAddr> for PersistenceAddresses {
    fn from(address: SocketAddr) -> Self {
        Self(vec![address.to_string()])
    }
}

/// The text without its spaces, if it is a `HOST:PORT`.
pub fn check_address(text: &str) -> Result<String, &'static str> {
    match text.trim().parse::<tonic::codegen::http::uri::Authority>() {
        Ok(address) if address.port().is_some() && !address.host().is_empty() => {
            Ok(address.to_string())
        }
        _ => Err("use HOST:PORT, without a scheme"),
    }
}

#[derive(Clone)]
pub struct Persistence {
    channels: Arc<Channels>,
    bearer: Bearer,
}

impl Persistence {
    pub async fn connect(addresses: PersistenceAddresses, secret: &Secret) -> Self {
        let channels = Arc::default();
        resolve(&addresses, &channels).await;
        let weak: Weak<Channels> = Arc::downgrade(&channels);
        tokio::spawn(async move {
            while let Some(channels) = weak.upgrade() {
                resolve(&addresses, &channels).await;
                drop(channels);
                tokio::time::sleep(RESOLVE_EVERY).await;
            }
        });
        Self { channels, bearer: Bearer::of_cluster(secret) }
    }

    /// Makes a call on the next replica. If that cannot serve it in time, it goes to the others, so
    /// it may be carried out twice.
    pub async fn call<In: Clone, Out>(
        &self,
        timeout: Duration,
        request: &In,
        call: impl Call<In, Out>,
    ) -> Result<Out, Status> {
        let mut failure = Status::unavailable("the persistence service's name does not resolve");
        for (_, mut client) in self.clients() {
            let answer = tokio::time::timeout(timeout, call(&mut client, request.clone()));
            failure = match answer.await {
                Ok(Ok(response)) => return Ok(response.into_inner()),
                // Only a status made on this side, by the transport, has a source.
                Ok(Err(status))
                    if status.code() == tonic::Code::Unavailable
                        || std::error::Error::source(&status).is_some() =>
                {
                    status
                }
                Ok(Err(status)) => return Err(status),
                Err(_) => Status::deadline_exceeded("the persistence service did not answer"),
            };
        }
        Err(failure)
    }

    /// Every replica, starting with the one whose turn it is.
    pub(super) fn clients(&self) -> Vec<(SocketAddr, PersistenceClient)> {
        let mut channels = self.channels.lock();
        let turn = channels.len().min(1);
        channels.rotate_left(turn);
        let client = |channel: &Channel| {
            let bearer = self.bearer.clone();
            persistence_client::PersistenceClient::with_interceptor(channel.clone(), bearer)
                .max_decoding_message_size(MAX_INTERNAL_MESSAGE_BYTES)
        };
        channels.iter().map(|(address, channel)| (*address, client(channel))).collect()
    }

    /// Ends once the names no longer resolve to this address.
    pub(super) async fn unlisted(&self, address: SocketAddr) {
        while self.channels.lock().iter().any(|(listed, _)| *listed == address) {
            tokio::time::sleep(RESOLVE_EVERY / 4).await;
        }
    }
}

/// Keeps the channels as they are if no name resolves.
async fn resolve(addresses: &PersistenceAddresses, channels: &Channels) {
    let mut found = BTreeSet::new();
    for address in &addresses.0 {
        found.extend(tokio::net::lookup_host(address).await.into_iter().flatten());
    }
    if found.is_empty() {
        return;
    }
    let mut channels = channels.lock();
    channels.retain(|(address, _)| found.remove(address));
    for address in found {
        channels.extend(
            endpoint(&address.to_string()).map(|endpoint| (address, endpoint.connect_lazy())),
        );
    }
}
