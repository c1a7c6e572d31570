//! WebSocket at `/play`: each binary message is one `ClientMessage` or one `Frame`.

use std::{error::Error, sync::Arc};

use axum::{
    Extension,
    extract::{
        State, WebSocketUpgrade,
        ws::{CloseFrame, Message, WebSocket, close_code},
    },
    http::{HeaderMap, StatusCode, header::ORIGIN},
    response::{IntoResponse, Response},
};
use futures_util::{SinkExt, StreamExt, future::ready};
use throng_platform::admin::is_loopback;
use throng_proto::{Code, MAX_CLIENT_MESSAGE_BYTES};
use tokio::sync::oneshot;
use tokio_tungstenite::tungstenite;

use super::Socket;
use crate::{Gateway, connection, outbox::LINGER};

/// Most messages are under 100 bytes, and the buffer is cleared for each read.
const READ_BUFFER_BYTES: usize = 512;

pub(super) async fn upgrade(
    State(gateway): State<Arc<Gateway>>,
    Extension(socket): Extension<Socket>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    // Browsers let any site open a WebSocket, and a guest token is no secret.
    let is_foreign = headers.get(ORIGIN).is_some_and(|origin| !is_loopback(origin.as_bytes()));
    if gateway.config.guests && is_foreign {
        let why = "a server that is open to guests takes only pages served from this machine\n";
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_frame_size(MAX_CLIENT_MESSAGE_BYTES)
        .max_message_size(MAX_CLIENT_MESSAGE_BYTES)
        .write_buffer_size(8 << 10)
        // Only answers to the pings of a client that never reads could reach this.
        .max_write_buffer_size(4 << 20)
        .on_upgrade(move |websocket| serve(gateway, socket, websocket))
}

async fn serve(gateway: Arc<Gateway>, socket: Socket, websocket: WebSocket) {
    let (mut sink, messages) = websocket.split();
    let (reading, read_all) = oneshot::channel::<()>();
    let messages = messages.take_while(|message| ready(!matches!(message, Ok(Message::Close(_)))));
    let messages = messages.map(move |message| {
        let _until_the_connection_ends = &reading;
        match message {
            Ok(Message::Binary(bytes)) => Ok(bytes),
            Ok(Message::Text(_)) => Err(Code::MALFORMED_MESSAGE.because("send binary, not text")),
            // As an empty message, a ping or a pong counts against the rate and does nothing.
            Ok(_) => Ok(bytes::Bytes::new()),
            Err(error) => Err(match error.source().and_then(|source| source.downcast_ref()) {
                Some(tungstenite::Error::Capacity(_)) => connection::too_large(),
                _ => Code::CONNECTION_LOST.because(error),
            }),
        }
    });
    let frames = connection::open(&gateway, socket, messages.boxed());
    let close = Message::Close(Some(CloseFrame { code: close_code::NORMAL, reason: "".into() }));
    let mut frames = frames.map(Message::Binary).chain(futures_util::stream::iter([close])).map(Ok);
    let writing = gateway.writers.track_future(sink.send_all(&mut frames));
    tokio::select! {
        biased;
        _ = writing => {}
        () = async { read_all.await.ok(); tokio::time::sleep(LINGER).await } => {}
    }
}
