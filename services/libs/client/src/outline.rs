//! Reads a frame without its blocks, for clients that draw nothing. Most of a load test's bots do.

use bytes::{Buf, Bytes};
use prost::{DecodeError, Message};
use throng_proto::v1::{self, item::Kind};

/// These mirror `client.proto` as far as needed; protobuf skips the fields that they leave out.
#[derive(Message)]
struct Frame {
    #[prost(bytes = "bytes", repeated, tag = 1)]
    items: Vec<Bytes>,
    #[prost(uint32, tag = 2)]
    interval_ms: u32,
}

#[derive(Message)]
struct Item {
    #[prost(message, optional, tag = 1)]
    tick: Option<Tick>,
    #[prost(message, optional, tag = 2)]
    snapshot: Option<Snapshot>,
}

#[derive(Message)]
struct Tick {
    #[prost(uint32, tag = 1)]
    number: u32,
    #[prost(fixed64, tag = 2)]
    unix_us: u64,
}

#[derive(Message)]
struct Snapshot {
    #[prost(string, tag = 1)]
    zone: String,
    #[prost(uint64, tag = 2)]
    epoch: u64,
    #[prost(bool, tag = 3)]
    last: bool,
    #[prost(message, optional, tag = 4)]
    tick: Option<Tick>,
}

pub(crate) fn decode(frame: Bytes) -> Result<v1::Frame, DecodeError> {
    let Frame { items, interval_ms } = Frame::decode(frame)?;
    let bare = |Tick { number, unix_us }| v1::Tick { number, unix_us, ..Default::default() };
    let item = |bytes: Bytes| {
        let kind = match Item::decode(bytes.chunk())? {
            Item { tick: Some(tick), .. } => Kind::Tick(bare(tick)),
            Item { snapshot: Some(Snapshot { zone, epoch, last, tick }), .. } => {
                Kind::Snapshot(v1::Snapshot { zone, epoch, last, tick: tick.map(bare) })
            }
            _ => return v1::Item::decode(bytes),
        };
        Ok(v1::Item { kind: Some(kind) })
    };
    Ok(v1::Frame { items: items.into_iter().map(item).collect::<Result<_, _>>()?, interval_ms })
}
