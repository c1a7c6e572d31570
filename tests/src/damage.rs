//! Damages valid input, for the tests that nothing from outside can make a service panic.

use fastrand::Rng;
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};

const NUMBERS: [u64; 10] =
    [0, 1, 2, 127, 0xffff, 0x7fff_ffff, 0xffff_fffe, 0xffff_ffff, 1 << 63, u64::MAX];
const FLOATS: [f32; 10] =
    [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, 1e-40, -0.0, 1e9, 1100.0, -120.0, 0.5];
const WORDS: [&str; 22] = [
    "",
    " ",
    "\n",
    "\0",
    "\"",
    "'",
    "\\",
    "--",
    "-h",
    "%",
    "[",
    "{",
    "é",
    "İ\u{202e}",
    "nan",
    "inf",
    "-1",
    "0",
    "1e38",
    "1e-40",
    "4294967295",
    "99999999999999999999",
];

/// Mostly a message that still decodes, with one field extreme, missing or repeated, at any depth.
/// Otherwise its bytes are damaged.
pub fn message(encoded: &[u8], rng: &mut Rng) -> Vec<u8> {
    let kept_whole = (rng.u8(..6) > 0).then(|| with_a_field_changed(encoded, rng));
    kept_whole.flatten().unwrap_or_else(|| bytes(encoded, rng))
}

/// Cut short, with a byte changed, or replaced by noise.
pub fn bytes(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let (mut bytes, at) = (bytes.to_vec(), rng.usize(..bytes.len().max(1)));
    match (rng.u8(..4), bytes.get_mut(at)) {
        (0, Some(byte)) => *byte = rng.u8(..),
        (1, Some(byte)) => *byte ^= 1 << rng.u8(..8),
        (2, _) => bytes.truncate(at),
        _ => bytes = (0..rng.usize(..40)).map(|_| rng.u8(..)).collect(),
    }
    bytes
}

/// With one word or number replaced, or something put in beside it.
pub fn text(text: &str, rng: &mut Rng) -> String {
    let is_gap = |c: char| !c.is_alphanumeric() && !"-._".contains(c);
    let mut pieces: Vec<String> = text.split_inclusive(is_gap).map(str::to_owned).collect();
    let numbers = (0..pieces.len()).filter(|at| pieces[*at].contains(|c: char| c.is_ascii_digit()));
    let at = rng.choice(numbers.collect::<Vec<_>>()).filter(|_| rng.bool());
    let at = at.unwrap_or(rng.usize(..pieces.len().max(1)));
    let word = WORDS[rng.usize(..WORDS.len())];
    let Some(piece) = pieces.get_mut(at) else { return word.to_owned() };
    *piece = match rng.u8(..8) {
        0 => format!("{word}{piece}"),
        1 => piece.repeat(rng.usize(..40)),
        _ => format!("{word}{}", piece.trim_start_matches(|c| !is_gap(c))),
    };
    pieces.concat()
}

#[derive(Clone)]
enum Value {
    Varint(u64),
    /// With the wire type that says how long it is.
    Bytes(WireType, Vec<u8>),
}

/// Needs no schema, so it also reaches messages that are carried as bytes. `None` if it is no message.
fn with_a_field_changed(encoded: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut fields = decode(encoded).filter(|fields| !fields.is_empty())?;
    let at = rng.usize(..fields.len());
    let number = NUMBERS[rng.usize(..NUMBERS.len())];
    match (rng.u8(..12), &mut fields[at].1) {
        (0, _) => drop(fields.remove(at)),
        (1, _) => fields.push(fields[at].clone()),
        (2, _) => fields[at].0 = rng.u32(1..25),
        (3..6, Value::Varint(value)) => *value = value.wrapping_add_signed(rng.i64(-3..=3)),
        (_, Value::Varint(value)) => *value = number,
        (_, Value::Bytes(WireType::ThirtyTwoBit, value)) => {
            *value = FLOATS[rng.usize(..FLOATS.len())].to_le_bytes().into();
        }
        (_, Value::Bytes(WireType::SixtyFourBit, value)) => *value = number.to_le_bytes().into(),
        (_, Value::Bytes(_, value)) => {
            *value = with_a_field_changed(value, rng).unwrap_or_else(|| leaf(value, number, rng));
        }
    }
    Some(encode(&fields))
}

/// Text, or else perhaps a packed column, whose first number is replaced.
fn leaf(mut value: &[u8], number: u64, rng: &mut Rng) -> Vec<u8> {
    match str::from_utf8(value) {
        Ok(words) if !words.contains(char::is_control) => text(words, rng).into(),
        _ if decode_varint(&mut value).is_ok() => {
            let mut column = Vec::new();
            encode_varint(number, &mut column);
            [&column, value].concat()
        }
        _ => bytes(value, rng),
    }
}

fn decode(mut rest: &[u8]) -> Option<Vec<(u32, Value)>> {
    let mut fields = Vec::new();
    while !rest.is_empty() {
        let (tag, wire_type) = decode_key(&mut rest).ok()?;
        let length = match wire_type {
            WireType::Varint => {
                fields.push((tag, Value::Varint(decode_varint(&mut rest).ok()?)));
                continue;
            }
            WireType::ThirtyTwoBit => 4,
            WireType::SixtyFourBit => 8,
            WireType::LengthDelimited => decode_varint(&mut rest).ok()? as usize,
            WireType::StartGroup | WireType::EndGroup => return None,
        };
        fields.push((tag, Value::Bytes(wire_type, rest.split_off(..length)?.to_vec())));
    }
    Some(fields)
}

fn encode(fields: &[(u32, Value)]) -> Vec<u8> {
    let mut out = Vec::new();
    for (tag, value) in fields {
        match value {
            Value::Varint(number) => prost::encoding::uint64::encode(*tag, number, &mut out),
            Value::Bytes(wire_type, bytes) => {
                encode_key(*tag, *wire_type, &mut out);
                if *wire_type == WireType::LengthDelimited {
                    encode_varint(bytes.len() as u64, &mut out);
                }
                out.extend(bytes);
            }
        }
    }
    out
}
