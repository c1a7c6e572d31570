//! One connection, as two bounded channels of encoded messages.

use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::TryStreamExt;
use throng_proto::Code;
use tokio::{runtime::Handle, sync::mpsc};

use crate::{Error, Login, transport::Failure};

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

async fn run(
    login: &Login,
    messages: mpsc::Receiver<Bytes>,
    frames: &mpsc::Sender<Received>,
) -> Result<(), Failure> {
    let mut stream = login.connect(messages).await?;
    while let Some(frame) = stream.try_next().await? {
        frames.send(Ok((frame, Instant::now()))).await.map_err(|_| "the client was dropped")?;
    }
    Ok(())
}

/// The outer errors say only "transport error".
fn root_cause<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    error.source().map_or(error, root_cause)
}

#[cfg(test)]
mod tests {
    use futures_util::{Sink, SinkExt};
    use tokio_tungstenite::tungstenite::Message;

    use super::*;

    #[tokio::test]
    async fn the_1025th_message_that_waits_ends_the_connection() {
        // It never gets as far as connecting.
        let (login, delay) = (Login::new("http://127.0.0.1:0", ""), Duration::from_secs(3600));
        let pipe = Pipe::open(&login, delay, &Handle::current());
        (0..1024).for_each(|_| pipe.send(Vec::new()).unwrap());
        assert_eq!(pipe.send(Vec::new()).unwrap_err().code, Code::CONNECTION_LOST);
    }

    async fn connected() -> (Pipe, impl Sink<Message, Error: std::fmt::Debug> + Send + Unpin) {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let login = Login::new(&format!("ws://{}", listener.local_addr().unwrap()), "");
        let pipe = Pipe::open(&login, Duration::ZERO, &Handle::current());
        (pipe, tokio_tungstenite::accept_async(listener.accept().await.unwrap().0).await.unwrap())
    }

    #[tokio::test]
    async fn a_frame_over_4_mib_ends_the_connection() {
        let (mut pipe, mut server) = connected().await;
        server.send(vec![0; 4 << 20].into()).await.unwrap();
        assert_eq!(pipe.incoming.recv().await.unwrap().unwrap().0.len(), 4 << 20);
        tokio::spawn(async move { server.send(vec![0; (4 << 20) + 1].into()).await.ok() });
        let error = pipe.incoming.recv().await.unwrap().unwrap_err();
        assert!(error.detail.contains("too long"), "{error}");
    }

    #[tokio::test]
    async fn it_stops_reading_at_1_024_frames_and_loses_none() {
        let (mut pipe, mut server) = connected().await;
        for number in 0..1100_u16 {
            server.send(number.to_le_bytes().to_vec().into()).await.unwrap();
        }
        while pipe.incoming.len() < 1024 {
            tokio::task::yield_now().await;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
        assert_eq!(pipe.incoming.len(), 1024);
        for number in 0..1100_u16 {
            assert_eq!(pipe.incoming.recv().await.unwrap().unwrap().0, number.to_le_bytes()[..]);
        }
    }
}
