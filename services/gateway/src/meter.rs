//! What the network profiler hears of one connection's messages.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use prost::Message;
use throng_platform::profiler::Profiler;
use throng_proto::v1::ClientMessage;

/// By their numbers in `Item`, from 1.
const ITEM_KINDS: [&str; 16] = [
    "tick",
    "snapshot",
    "welcome",
    "characters",
    "placement",
    "mobility",
    "message",
    "own state",
    "refusal",
    "goodbye",
    "roster",
    "invitation",
    "chat",
    "announcement",
    "reply",
    "ping",
];

/// A frame, with its items left encoded.
#[derive(Message)]
struct Items {
    #[prost(bytes = "bytes", repeated, tag = 1)]
    items: Vec<Bytes>,
}

#[derive(Clone)]
pub(crate) struct Meter {
    pub profiler: Profiler,
    /// Set once the hello is checked.
    pub account: Arc<OnceLock<String>>,
}

impl Meter {
    pub(crate) fn sent(&self, frame: &Bytes) {
        self.profiler.record(|tables| {
            let items = Items::decode(frame.clone()).unwrap_or_default().items;
            // The frame's own few bytes go to its first item.
            let mut framing = frame.len() - items.iter().map(Bytes::len).sum::<usize>();
            for item in items {
                let number = prost::encoding::decode_key(&mut &item[..]).map_or(0, |key| key.0);
                let kind = ITEM_KINDS.get((number as usize).wrapping_sub(1)).unwrap_or(&"other");
                tables.row("sent", kind).add(item.len() + std::mem::take(&mut framing));
            }
            tables.row("sent_to", self.account()).add(frame.len());
        });
    }

    /// A message with several fields counts as its weightiest.
    pub(crate) fn received(&self, message: &ClientMessage, bytes: usize) {
        self.profiler.record(|tables| {
            let kinds = [
                (message.action.is_some(), "action"),
                (message.r#move.is_some(), "move"),
                (!message.command.is_empty(), "command"),
                (message.ack.is_some(), "ack"),
                (message.pong != 0, "pong"),
            ];
            let kind = kinds.into_iter().find(|kind| kind.0).map_or("other", |kind| kind.1);
            tables.row("received", kind).add(bytes);
            tables.row("received_from", self.account()).add(bytes);
        });
    }

    fn account(&self) -> &str {
        self.account.get().map_or("(no token yet)", String::as_str)
    }
}
