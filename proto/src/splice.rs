//! Nests messages that are already encoded, without decoding them. Protobuf merges concatenated
//! messages, so all that a parent needs is a field number and a length in front.

use bytes::{BufMut, Bytes, BytesMut};
use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint};

/// A message field of `client.proto` that is filled by splicing.
#[derive(Clone, Copy)]
pub struct Field(u32);

impl Field {
    pub const FRAME_ITEMS: Self = Self(1);
    pub const ITEM_TICK: Self = Self(1);
    pub const ITEM_SNAPSHOT: Self = Self(2);
    pub const SNAPSHOT_TICK: Self = Self(4);
    pub const TICK_SHARED: Self = Self(3);
    pub const TICK_PERSONAL: Self = Self(4);

    /// Writes what goes in front of a value of `length` bytes.
    #[inline]
    pub fn open(self, length: usize, out: &mut impl BufMut) {
        encode_key(self.0, WireType::LengthDelimited, out);
        encode_varint(length as u64, out);
    }

    /// The size of the whole field for a value of `length` bytes.
    #[inline]
    pub fn size(self, length: usize) -> usize {
        1 + encoded_len_varint(length as u64) + length
    }

    /// The whole field, for an encoded value.
    pub fn wrap(self, value: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.size(value.len()));
        self.open(value.len(), &mut out);
        out.extend_from_slice(value);
        out
    }
}

/// Gives small pieces of one tick a shared allocation. A spread-out zone has a thousand of them.
#[derive(Default)]
pub struct Arena(BytesMut);

impl Arena {
    /// A piece that is kept for long holds on to no more than this beside itself.
    const CHUNK_BYTES: usize = 4096;

    /// `write` appends `length` bytes.
    #[inline]
    pub fn piece(&mut self, length: usize, write: impl FnOnce(&mut BytesMut)) -> Bytes {
        if self.0.capacity() < length {
            self.0 = BytesMut::with_capacity(length.max(Self::CHUNK_BYTES));
        }
        write(&mut self.0);
        self.0.split().freeze()
    }

    /// The whole field, for an encoded value.
    #[inline]
    pub fn field(&mut self, field: Field, value: &[u8]) -> Bytes {
        self.piece(field.size(value.len()), |out| {
            field.open(value.len(), out);
            out.extend_from_slice(value);
        })
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::v1::{Block, Frame, Snapshot, Tick, item::Kind};

    #[test]
    fn spliced_bytes_equal_the_generated_encoding() {
        let block = Block { leaves: (0..200).collect(), ..Block::default() };
        let bytes = block.encode_to_vec();
        let tick = Tick { shared: vec![block.clone()], personal: vec![block], ..Tick::default() };
        let spliced = [Field::TICK_SHARED.wrap(&bytes), Field::TICK_PERSONAL.wrap(&bytes)].concat();
        assert_eq!(
            Field::FRAME_ITEMS.wrap(&Field::ITEM_TICK.wrap(&spliced)),
            Frame::from(Kind::Tick(tick.clone())).encode_to_vec()
        );
        let snapshot = Snapshot { tick: Some(tick), ..Snapshot::default() };
        let part = Field::ITEM_SNAPSHOT.wrap(&Field::SNAPSHOT_TICK.wrap(&spliced));
        assert_eq!(
            Field::FRAME_ITEMS.wrap(&part),
            Frame::from(Kind::Snapshot(snapshot)).encode_to_vec()
        );
    }
}
