//! What the network profiler hears of one connection's messages.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use prost::encoding::{decode_key, decode_varint};
use throng_platform::profiler::Profiler;
use throng_proto::v1::ClientMessage;

/// By their numbers in `Item`, from 1.
const ITEM_KINDS: [&str; 21] = [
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
    "role",
    "queue",
    "leaving_ms",
    "lobby",
    "topic",
];

/// What each of `Frame.items` begins with.
const ITEMS_KEY: u8 = 0x0a;

#[derive(Clone)]
pub(crate) struct Meter {
    pub profiler: Profiler,
    /// Set once the hello is checked.
    pub account: Arc<OnceLock<String>>,
}

impl Meter {
    pub(crate) fn sent(&self, frame: &Bytes) {
        self.profiler.record(|tables| {
            let (mut rest, mut item) = (&frame[..], first_item(frame));
            while let Some((kind, bytes)) = item {
                item = first_item(&rest[bytes..]);
                // The interval at a frame's end goes to its last item.
                tables.row("sent", kind).add(if item.is_some() { bytes } else { rest.len() });
                rest = &rest[bytes..];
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

/// The kind and the whole size of the item that `frame` begins with. Nothing of it is decoded.
fn first_item(frame: &[u8]) -> Option<(&'static str, usize)> {
    let mut rest = frame.strip_prefix(&[ITEMS_KEY])?;
    let length = decode_varint(&mut rest).ok()? as usize;
    let (number, _) = decode_key(&mut rest.get(..length)?).ok()?;
    Some((ITEM_KINDS.get(number as usize - 1)?, frame.len() - rest.len() + length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_item_has_its_name() {
        let files =
            <prost_types::FileDescriptorSet as prost::Message>::decode(throng_proto::DESCRIPTORS)
                .unwrap()
                .file;
        let item = files
            .iter()
            .flat_map(|file| &file.message_type)
            .find(|message| message.name() == "Item");
        for field in &item.unwrap().field {
            let name = ITEM_KINDS.get(field.number() as usize - 1).unwrap_or(&"");
            assert!(name.starts_with(field.name()), "{} is named {name:?}", field.name());
        }
    }
}
