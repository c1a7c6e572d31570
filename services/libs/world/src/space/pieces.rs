//! Joins encoded blocks into pieces that each fit in a snapshot part.

use bytes::Bytes;
use prost::Message;
use throng_proto::{USUAL_SNAPSHOT_PART_BYTES, splice::Field, v1::Block};

pub(super) const MAX_PIECE_BYTES: usize = USUAL_SNAPSHOT_PART_BYTES / 3;

/// Each piece is one block of `lane`. The blocks must hold no columns, which would merge.
pub(super) fn pieces<'a>(lane: Field, blocks: impl Iterator<Item = &'a [u8]>) -> Vec<Bytes> {
    let (mut pieces, mut piece) = (Vec::new(), Vec::new());
    for block in blocks {
        if !piece.is_empty() && piece.len() + block.len() > MAX_PIECE_BYTES {
            pieces.push(lane.wrap(&piece).into());
            piece.clear();
        }
        piece.extend_from_slice(block);
    }
    if !piece.is_empty() {
        pieces.push(lane.wrap(&piece).into());
    }
    pieces
}

/// One block of `lane`, or nothing if it is empty.
pub(super) fn piece(lane: Field, block: &Block) -> Bytes {
    let length = block.encoded_len();
    if length == 0 {
        return Bytes::new();
    }
    let mut out = Vec::with_capacity(lane.size(length));
    lane.open(length, &mut out);
    block.encode_raw(&mut out);
    out.into()
}
