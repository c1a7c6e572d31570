//! The two ways to a gateway, gRPC and WebSocket, each with or without TLS.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use bytes::Bytes;
use futures_util::{
    StreamExt, TryStreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use throng_proto::raw::PlayClient;
use tokio::{
    sync::mpsc,
    time::{Instant, interval_at, timeout},
};
use tokio_stream::wrappers::{IntervalStream, ReceiverStream};
use tokio_tungstenite::{
    Connector,
    tungstenite::{Message, protocol::WebSocketConfig},
};
use tonic::transport::{ClientTlsConfig, Endpoint, Uri};

use crate::Login;

const CONNECT_WITHIN: Duration = Duration::from_secs(5);
/// A connection that answers none of three pings in a row is given up.
const PING_EVERY: Duration = Duration::from_secs(5);

/// What tonic takes by default.
const MAX_FRAME_BYTES: usize = 4 << 20;

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Frames = BoxStream<'static, Result<Bytes, Failure>>;

/// Reading them takes milliseconds, which a thousand bots should not each spend.
static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

impl Login {
    /// Sends `messages` until their channel closes.
    pub(crate) async fn connect(&self, messages: mpsc::Receiver<Bytes>) -> Result<Frames, Failure> {
        let messages = ReceiverStream::new(messages);
        if !self.url.starts_with("ws") {
            let channel = self.endpoint()?.connect().await?;
            let frames = PlayClient::new(channel).connect(messages).await?.into_inner();
            return Ok(frames.err_into().boxed());
        }
        let url = match self.url.parse::<Uri>()?.path() {
            "/" => format!("{}/play", self.url.trim_end_matches('/')),
            _ => self.url.clone(),
        };
        let tls = if self.url.starts_with("wss") {
            #[allow(
                deprecated,
                reason = "ring has no post-quantum key exchange, but tonic and sqlx use it too"
            )]
            let provider = Arc::new(rustls::crypto::ring::default_provider());
            let builder = ClientConfig::builder_with_provider(provider)
                .with_safe_default_protocol_versions()?;
            Connector::Rustls(
                builder.with_root_certificates(self.roots()?).with_no_client_auth().into(),
            )
        } else {
            Connector::Plain
        };
        let config = WebSocketConfig::default()
            .read_buffer_size(4 << 10)
            .max_frame_size(Some(MAX_FRAME_BYTES))
            .max_message_size(Some(MAX_FRAME_BYTES));
        let connecting =
            tokio_tungstenite::connect_async_tls_with_config(url, Some(config), true, Some(tls));
        let (sink, frames) = timeout(CONNECT_WITHIN, connecting).await??.0.split();
        let pings = IntervalStream::new(interval_at(Instant::now() + PING_EVERY, PING_EVERY));
        let outgoing = stream::select(
            messages.map(|message| Some(Message::Binary(message))).chain(stream::iter([None])),
            pings.map(|_| Some(Message::Ping(Bytes::new()))),
        );
        tokio::spawn(
            tokio_stream::StreamExt::map_while(outgoing, |next| next.map(Ok)).forward(sink),
        );
        // Without this, a gateway whose machine is gone would be noticed only after many minutes.
        let frames =
            tokio_stream::StreamExt::timeout(frames, 4 * PING_EVERY).map(|next| Ok(next??));
        Ok(frames
            .try_filter(|message: &Message| ready(message.is_binary()))
            .map_ok(Message::into_data)
            .boxed())
    }

    /// The gateway's gRPC endpoint, whichever transport the URL names.
    #[doc(hidden)]
    pub fn endpoint(&self) -> Result<Endpoint, Failure> {
        let url: Uri = self.url.parse()?;
        let scheme = match url.scheme_str() {
            Some("http" | "ws") => "http",
            Some("https" | "wss") => "https",
            _ => return Err("the URL must start with http://, https://, ws:// or wss://".into()),
        };
        let authority = url.authority().ok_or("the URL names no host")?;
        let endpoint = Endpoint::from_shared(format!("{scheme}://{authority}"))?
            .connect_timeout(CONNECT_WITHIN)
            .http2_keep_alive_interval(PING_EVERY)
            .keep_alive_timeout(3 * PING_EVERY)
            .buffer_size(1);
        if scheme == "http" {
            return Ok(endpoint);
        }
        Ok(endpoint.tls_config(ClientTlsConfig::new().trust_anchors(self.roots()?.roots))?)
    }

    fn roots(&self) -> Result<RootCertStore, Failure> {
        let Some(pem) = &self.trusted else { return Ok(SYSTEM_ROOTS.clone()) };
        let mut roots = RootCertStore::empty();
        for certificate in CertificateDer::pem_slice_iter(pem) {
            roots.add(certificate?)?;
        }
        Ok(roots)
    }
}
