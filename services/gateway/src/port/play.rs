//! The gRPC `Play` stream. tonic decodes what comes in, but frames go straight to HTTP/2: a response
//! body's task, channel and copy for each frame would cost as much as the socket does.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    body::Body,
    http::{HeaderMap, HeaderValue, Method, Request, Response, header::CONTENT_TYPE},
};
use bytes::Bytes;
use futures_util::StreamExt;
use h2::{Reason, SendStream, server::SendResponse};
use parking_lot::Mutex;
use throng_proto::{Code, MAX_CLIENT_MESSAGE_BYTES, raw::RawCodec};
use tonic::{Status, Streaming, metadata::GRPC_CONTENT_TYPE};

use super::{http2::Piece, routes::is_grpc};
use crate::{
    Gateway, connection,
    outbox::{FrameSink, LINGER, OUTBOX_BYTES, OUTBOX_FRAMES},
    socket::Socket,
};

const PATH: &str = "/throng.v1.Play/Connect";

struct Frames {
    stream: Mutex<SendStream<Piece>>,
    /// The bytes that HTTP/2 holds. Each of their frames has a clone, which counts those too.
    waiting: Arc<AtomicUsize>,
}

/// Counts a frame until HTTP/2 has written or dropped it.
pub(super) struct Waiting(Arc<AtomicUsize>, usize);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

impl Frames {
    fn piece(&self, frame: &Bytes) -> Piece {
        self.waiting.fetch_add(frame.len(), Relaxed);
        Piece::message(frame.clone(), Waiting(self.waiting.clone(), frame.len()))
    }
}

impl FrameSink for Frames {
    fn send(&self, frame: &Bytes) -> bool {
        let has_room = self.waiting_bytes() < OUTBOX_BYTES
            && Arc::strong_count(&self.waiting) <= OUTBOX_FRAMES;
        if has_room {
            self.stream.lock().send_data(self.piece(frame), false).ok();
        }
        has_room
    }

    fn end(&self, frame: &Bytes) {
        let (mut stream, mut trailers) = (self.stream.lock(), HeaderMap::new());
        Status::ok("").add_header(&mut trailers).expect("an empty status is valid");
        stream
            .send_data(self.piece(frame), false)
            .and_then(|()| stream.send_trailers(trailers))
            .ok();
    }

    fn waiting_bytes(&self) -> usize {
        self.waiting.load(Relaxed)
    }
}

/// A hand-written client may leave the content type out.
pub(super) fn is_call(request: &Request<Body>) -> bool {
    let headers = request.headers();
    request.uri().path() == PATH
        && request.method() == Method::POST
        && (is_grpc(headers) || !headers.contains_key(CONTENT_TYPE))
}

/// What gRPC prescribes for a compression that the server lacks.
fn compression_refused() -> Response<()> {
    let mut response = Status::unimplemented("send messages without compression").into_http();
    response.headers_mut().insert("grpc-accept-encoding", HeaderValue::from_static("identity"));
    response
}

pub(super) async fn serve(
    gateway: Arc<Gateway>,
    socket: Socket,
    request: Request<Body>,
    mut respond: SendResponse<Piece>,
) -> Result<(), h2::Error> {
    if request.headers().get("grpc-encoding").is_some_and(|encoding| encoding != "identity") {
        return respond.send_response(compression_refused(), true).map(drop);
    }
    let body = request.into_body();
    let mut head = Response::new(());
    head.headers_mut().insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
    let stream = Mutex::new(respond.send_response(head, false)?);
    let line = Arc::new(Frames { stream, waiting: Arc::default() });
    let messages = Streaming::new_request(RawCodec, body, None, Some(MAX_CLIENT_MESSAGE_BYTES));
    let messages = messages.map(|message| {
        message.map_err(|status| match status.code() {
            tonic::Code::OutOfRange => connection::too_large(),
            _ => Code::CONNECTION_LOST.because(status.message()),
        })
    });
    let _place = connection::serve(&gateway, socket, messages, line.clone()).await;

    let written = async {
        while line.waiting_bytes() > 0 {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    if tokio::time::timeout(LINGER, written).await.is_err() {
        line.stream.lock().send_reset(Reason::CANCEL);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_full_outbox_refuses_frames_and_still_takes_the_goodbye() {
        for (bytes, room) in [(10, OUTBOX_FRAMES), (1 << 20, OUTBOX_BYTES >> 20)] {
            let (near, far) = tokio::io::duplex(1 << 16);
            let (mut client, connection) = h2::client::Builder::new()
                .data_frame_budget(1 << 20)
                .handshake::<_, Bytes>(far)
                .await
                .unwrap();
            tokio::spawn(connection);
            let request = axum::http::Request::post("http://gateway/").body(()).unwrap();
            let (response, _sending) = client.send_request(request, false).unwrap();
            let mut server = h2::server::Builder::new().handshake(near).await.unwrap();
            let (_request, mut respond) = server.accept().await.unwrap().unwrap();
            let stream = Mutex::new(respond.send_response(Response::new(()), false).unwrap());
            let (line, frame) = (Frames { stream, waiting: Arc::default() }, vec![0; bytes].into());
            assert_eq!((0..5000).take_while(|_| line.send(&frame)).count(), room);
            line.end(&"bye".into());
            line.send(&frame);

            tokio::spawn(async move { server.accept().await.map(drop) });
            let body = super::super::http2::into_body(response.await.unwrap().into_body());
            let frames = Streaming::new_request(RawCodec, body, None, None);
            let frames: Vec<_> = frames.map(Result::unwrap).collect().await;
            assert_eq!((frames.len(), &frames[room][..]), (room + 1, &b"bye"[..]));
            assert_eq!(line.waiting_bytes(), 0);
        }
    }
}
