//! Joins encoded blocks into pieces that each fit in a snapshot part.

use bytes::Bytes;
use prost::Message;
use throng_proto::{
    USUAL_SNAPSHOT_PART_BYTES,
    splice::{Arena, Field},
    v1::Block,
};

pub(super) const MAX_PIECE_BYTES: usize = USUAL_SNAPSHOT_PART_BYTES / 3;

/// Makes one tick's pieces.
#[derive(Default)]
pub(super) struct Pieces {
    arena: Arena,
    joined: Vec<u8>,
}

impl Pieces {
    /// Each piece is one block of `lane`. The blocks must hold no columns, which would merge.
    pub(super) fn join<'a>(
        &mut self,
        lane: Field,
        blocks: impl Iterator<Item = &'a [u8]>,
    ) -> Vec<Bytes> {
        let mut pieces = Vec::new();
        self.joined.clear();
        for block in blocks {
            if !self.joined.is_empty() && self.joined.len() + block.len() > MAX_PIECE_BYTES {
                pieces.push(self.arena.field(lane, &self.joined));
                self.joined.clear();
            }
            self.joined.extend_from_slice(block);
        }
        if !self.joined.is_empty() {
            pieces.push(self.arena.field(lane, &self.joined));
        }
        pieces
    }

    /// One block of `lane`, or nothing if it is empty.
    pub(super) fn of(&mut self, lane: Field, block: &Block) -> Bytes {
        self.written(lane, |out| block.encode_raw(out))
    }

    /// The same for a block that `write` encodes.
    pub(super) fn written(&mut self, lane: Field, write: impl FnOnce(&mut Vec<u8>)) -> Bytes {
        self.joined.clear();
        write(&mut self.joined);
        if self.joined.is_empty() { Bytes::new() } else { self.arena.field(lane, &self.joined) }
    }
}
