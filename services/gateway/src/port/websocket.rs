//! WebSocket at `/play`: each binary message is one `ClientMessage` or one `Frame`.

use std::{io::ErrorKind, sync::Arc, task::Poll};

use axum::{
    Extension,
    body::Body,
    extract::{Request, State},
    http::{StatusCode, header::ORIGIN},
    response::{IntoResponse, Response},
};
use futures_util::stream;
use hyper::upgrade::Parts;
use hyper_util::rt::TokioIo;
use throng_platform::admin::is_loopback;
use throng_proto::{Code, MAX_CLIENT_MESSAGE_BYTES};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::{
    Error, Message,
    handshake::server::create_response_with_body,
    protocol::{Role, WebSocketConfig, WebSocketContext},
};

use super::wire::{Io, Polled, Wire};
use crate::{
    Gateway,
    connection::{self, Messages},
    outbox::LINGER,
    socket::Socket,
};

/// Most messages are under 100 bytes, and the buffer is cleared for each read.
const READ_BUFFER_BYTES: usize = 512;

pub(super) async fn upgrade(
    State(gateway): State<Arc<Gateway>>,
    Extension(socket): Extension<Socket>,
    request: Request,
) -> Response {
    // Browsers let any site open a WebSocket, and a guest token is no secret.
    let is_foreign =
        request.headers().get(ORIGIN).is_some_and(|origin| !is_loopback(origin.as_bytes()));
    if gateway.config.guests && is_foreign {
        let why = "a server that is open to guests takes only pages served from this machine\n";
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    match create_response_with_body(&request, Body::empty) {
        Ok(response) => {
            gateway.writers.clone().spawn(async move {
                let Ok(upgraded) = hyper::upgrade::on(request).await else { return };
                // Each layer around the socket would be one more cold piece of memory for every frame.
                match upgraded.downcast::<TokioIo<TcpStream>>() {
                    Ok(Parts { io, read_buf, .. }) => {
                        serve(gateway, socket, io.into_inner(), read_buf.into()).await
                    }
                    Err(with_tls) => {
                        serve(gateway, socket, TokioIo::new(with_tls), Vec::new()).await
                    }
                }
            });
            response
        }
        Err(error) => (StatusCode::BAD_REQUEST, format!("{error}\n")).into_response(),
    }
}

/// `already_read` is what the client sent behind its request.
fn messages<T: Io + Unpin>(wire: Arc<Wire<T>>, already_read: Vec<u8>) -> impl Messages {
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(Some(MAX_CLIENT_MESSAGE_BYTES))
        .max_message_size(Some(MAX_CLIENT_MESSAGE_BYTES));
    let mut protocol =
        WebSocketContext::from_partially_read(already_read, Role::Server, Some(config));
    let mut has_failed = false;
    stream::poll_fn(move |context| {
        if has_failed {
            return Poll::Ready(None);
        }
        let message = match protocol.read(&mut Polled { wire: &wire, context }) {
            Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => return Poll::Pending,
            Ok(Message::Close(_)) => return Poll::Ready(None),
            message => message,
        };
        has_failed = message.is_err();
        Poll::Ready(Some(match message {
            Ok(Message::Binary(bytes)) => Ok(bytes),
            Ok(Message::Text(_)) => Err(Code::MALFORMED_MESSAGE.because("send binary, not text")),
            // As an empty message, a ping or a pong counts against the rate and does nothing.
            Ok(_) => Ok(bytes::Bytes::new()),
            Err(Error::Capacity(_)) => Err(connection::too_large()),
            Err(error) => Err(Code::CONNECTION_LOST.because(error)),
        }))
    })
}

async fn serve(gateway: Arc<Gateway>, socket: Socket, io: impl Io + Unpin, already_read: Vec<u8>) {
    let wire = Arc::new(Wire::new(io));
    let messages = messages(wire.clone(), already_read);
    let connection = connection::serve(&gateway, socket.clone(), messages, wire.clone());
    let lingering = async {
        let _place = connection.await;
        tokio::time::sleep(LINGER).await;
    };
    // Once the socket is done with, no frames wait, and the connection's place may go with its task.
    tokio::select! {
        biased;
        () = lingering => {}
        _ = wire.flush_until_closed() => {}
        () = socket.evicted() => {}
    }
}
