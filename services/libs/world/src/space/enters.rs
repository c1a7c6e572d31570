//! The enters and leaves of the shared lane, in pieces that each fit in a snapshot part.

use bytes::Bytes;
use throng_proto::{Format, packed::EntersWriter, splice::Field, v1::Block};

use super::{
    Body,
    pieces::{MAX_PIECE_BYTES, Pieces},
};

/// Fewer gain little by packing, and their plain enters are encoded already.
const FEWEST_PACKED: usize = 4;

pub(super) fn enters<'a>(
    bodies: impl Iterator<Item = &'a Body> + Clone,
    format: Format,
    tick: u32,
    pieces: &mut Pieces,
) -> Vec<Bytes> {
    if !format.has(Format::PACKED) || bodies.clone().nth(FEWEST_PACKED - 1).is_none() {
        return pieces.join(Field::TICK_SHARED, bodies.map(|body| body.enter(format)));
    }
    let mut bodies: Vec<_> = bodies.map(|body| (body.id, body)).collect();
    bodies.sort_unstable_by_key(|(id, _)| *id);
    let (mut packed, mut plain, mut writer) = (Vec::new(), Vec::new(), EntersWriter::default());
    for (_, body) in bodies {
        if writer.byte_count() + body.slot_bytes() > MAX_PIECE_BYTES {
            packed.extend(std::mem::take(&mut writer).finish());
        }
        if !body.pack_enter(&mut writer, tick) {
            plain.push(body.enter(format));
        }
    }
    let blocks = packed.into_iter().chain(writer.finish());
    let blocks = blocks.map(|enters| Block { packed_enters: vec![enters], ..Block::default() });
    let mut all: Vec<Bytes> = blocks.map(|block| pieces.of(Field::TICK_SHARED, &block)).collect();
    all.extend(pieces.join(Field::TICK_SHARED, plain.into_iter()));
    all
}

pub(super) fn leaves<'a>(bodies: impl Iterator<Item = &'a Body>, pieces: &mut Pieces) -> Bytes {
    let block = Block { leaves: bodies.map(|body| body.id.0).collect(), ..Block::default() };
    pieces.of(Field::TICK_SHARED, &block)
}
