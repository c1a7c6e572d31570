//! One gRPC connection, as two bounded channels of encoded messages.

use std::time::{Duration, Instant};

use bytes::Bytes;
use throng_proto::{Code, raw::PlayClient};
use tokio::{runtime::Handle, sync::mpsc};
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::{ClientTlsConfig, Endpoint};

use crate::{Error, Login};

/// Messages that may wait in each direction.
const CAPACITY: usize = 1024;

/// A frame and when it came, or why no more will.
pub(crate) type Received = Result<(Bytes, Instant), Error>;

/// Dropping it closes the connection, once what was sent has gone.
pub(crate) struct Pipe {
    outgoing: mpsc::Sender<Bytes>,
    pub incoming: mpsc::Receiver<Received>,
}

impl Pipe {
    /// Connects in the background, after `delay`. Messages may be sent at once.
    pub(crate) fn open(login: &Login, delay: Duration, runtime: &Handle) -> Self {
        let ((outgoing, messages), (frames, incoming)) =
            (mpsc::channel(CAPACITY), mpsc::channel(CAPACITY));
        let login = login.clone();
        runtime.spawn(async move {
            tokio::time::sleep(delay).await;
            let reason = match run(&login, messages, &frames).await {
                Ok(()) => "the server ended the stream".to_owned(),
                Err(error) => format!("{}: {}", login.url, root_cause(&*error)),
            };
            frames.send(Err(Error::new(Code::CONNECTION_LOST, reason))).await.ok();
        });
        Self { outgoing, incoming }
    }

    /// An error means that the connection has taken nothing for a long time.
    pub(crate) fn send(&self, message: Vec<u8>) -> Result<(), Error> {
        match self.outgoing.try_send(message.into()) {
            Err(mpsc::error::TrySendError::Full(_)) => Err(Error::new(
                Code::CONNECTION_LOST,
                format!("{CAPACITY} messages wait to be sent"),
            )),
            // If it has closed, `incoming` says why.
            _ => Ok(()),
        }
    }
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

async fn run(
    login: &Login,
    messages: mpsc::Receiver<Bytes>,
    frames: &mpsc::Sender<Received>,
) -> Result<(), Failure> {
    let channel = login.endpoint()?.connect().await?;
    let mut stream =
        PlayClient::new(channel).connect(ReceiverStream::new(messages)).await?.into_inner();
    while let Some(frame) = stream.message().await? {
        frames.send(Ok((frame, Instant::now()))).await.map_err(|_| "the client was dropped")?;
    }
    Ok(())
}

impl Login {
    #[doc(hidden)]
    pub fn endpoint(&self) -> Result<Endpoint, Failure> {
        let endpoint = Endpoint::from_shared(self.url.clone())?
            .connect_timeout(Duration::from_secs(5))
            .http2_keep_alive_interval(Duration::from_secs(5))
            .keep_alive_timeout(Duration::from_secs(15))
            .buffer_size(1);
        match endpoint.uri().scheme_str() {
            Some("http") => Ok(endpoint),
            Some("https") => Ok(endpoint.tls_config(ClientTlsConfig::new().with_native_roots())?),
            _ => Err("the URL must start with http:// or https://".into()),
        }
    }
}

/// The outer errors say only "transport error".
fn root_cause<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    error.source().map_or(error, root_cause)
}
