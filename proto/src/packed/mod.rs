//! The packed encoding, both ways. `docs/protocol.md` specifies it.
//!
//! A row says how a new trajectory differs from what the old one predicts. All of it is integer arithmetic, and
//! the zone keeps as the entity's trajectory exactly what a client works out, so no error builds up.

mod bits;
mod enters;
mod packer;
mod prediction;
mod row;

pub use self::{
    enters::{EntersWriter, read_enters},
    packer::Packer,
    prediction::{Physics, Steps},
    row::{Row, RowReader, write_rows},
};

/// What is wrong with something packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub &'static str);

/// No id, coordinate or other number that a zone packs is as large as this.
const LARGE: u32 = 1 << 27;

/// `map` on an array is not inlined here, and this is most of a crowd's tick.
#[inline(always)]
fn each_axis<T>(value: impl Fn(usize) -> T) -> [T; 3] {
    [value(0), value(1), value(2)]
}

/// Adds a gap to the id before it.
fn next_id(last: u32, gap: u32) -> Result<u32, Malformed> {
    // Both are under 2^31.
    Some(last + 1 + gap).filter(|id| *id < 1 << 31).ok_or(Malformed("a packed id is too large"))
}

/// A position or a fall that a reader has worked out.
fn coordinate(centimetres: i64) -> Result<i32, Malformed> {
    if centimetres.abs() < 1 << 30 {
        Ok(centimetres as i32)
    } else {
        Err(Malformed("a packed position is out of range"))
    }
}
