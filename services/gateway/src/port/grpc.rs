//! The gRPC `Play` service: gives each stream a place, an outbox and a task.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream::BoxStream};
use throng_proto::{Code, raw::Play};
use tonic::{Request, Response, Status, Streaming};

use super::Socket;
use crate::{Gateway, connection};

pub(crate) struct PlayService(pub Arc<Gateway>);

#[tonic::async_trait]
impl Play for PlayService {
    type ConnectStream = BoxStream<'static, Result<Bytes, Status>>;

    async fn connect(
        &self,
        request: Request<Streaming<Bytes>>,
    ) -> Result<Response<Self::ConnectStream>, Status> {
        let socket = Socket::of(&request);
        let messages = request.into_inner().map(|message| {
            message.map_err(|status| match status.code() {
                tonic::Code::OutOfRange => connection::too_large(),
                _ => Code::CONNECTION_LOST.because(status.message()),
            })
        });
        Ok(Response::new(connection::open(&self.0, socket, messages.boxed(), None).map(Ok).boxed()))
    }
}
