//! A record's body: the engine's envelope around the game's data. Data that is newer than this
//! replica is refused, since decoding and saving it would erase the fields that it does not know.

use prost::Message;
use throng_proto::{
    Motion, RECORD_FORMAT,
    v1::{Parcel, Record, RecordBody, TransferEntry, dealing},
};

use super::EncodedBody;
use crate::{Class, DataError, Game, keyed::Kinds};

pub(crate) fn write_body<G: Game>(
    game: &G,
    (kind, class): (u32, Class),
    place: Option<Motion>,
    data: &G::Data,
    last_transfer: u64,
) -> EncodedBody {
    let body = RecordBody {
        format: RECORD_FORMAT,
        unborn: false,
        position: place.map(|place| place.position.into()),
        heading: place.map_or(0.0, |place| place.heading),
        entity_kind: kind,
        inert: class == Class::Inert,
        data: game.encode(data).into(),
        last_transfer,
        keyed: None,
    };
    EncodedBody { schema: game.schema_of(data).min(G::SCHEMA), body: body.encode_to_vec().into() }
}

/// The body, and the game's data upgraded to its present schema. An unborn character has none, and nor
/// has a keyed record.
pub fn read_record<G: Game>(
    game: &G,
    record: &Record,
) -> Result<(RecordBody, Option<G::Data>), DataError> {
    let body = read_body(record)?;
    if body.unborn {
        return Ok((body, None));
    }
    let bytes =
        upgraded(&body.data, record.schema, G::SCHEMA, |from, bytes| game.upgrade(from, bytes))?;
    Ok((body, Some(game.decode(&bytes)?)))
}

/// The body, and the game's JSON for its data.
pub fn describe_record<G: Game>(
    game: &G,
    record: &Record,
) -> Result<(RecordBody, Option<String>), DataError> {
    let (body, data) = read_record(game, record)?;
    let described = match &body.keyed {
        Some(keyed) => Kinds::of(game).describe(&record.name, record.schema, keyed)?,
        None => data.and_then(|data| game.describe(&data)),
    };
    Ok((body, described))
}

pub(crate) fn read_body(record: &Record) -> Result<RecordBody, DataError> {
    let body = RecordBody::decode(record.body.clone())?;
    if body.format == 0 || body.format > RECORD_FORMAT {
        return Err(format!(
            "its format is {}, and this server reads {RECORD_FORMAT}",
            body.format
        )
        .into());
    }
    Ok(body)
}

pub(crate) fn upgraded(
    bytes: &[u8],
    schema: u32,
    present: u32,
    step: impl Fn(u32, Vec<u8>) -> Result<Vec<u8>, DataError>,
) -> Result<Vec<u8>, DataError> {
    if schema > present {
        return Err(format!("its schema is {schema}, and this server reads up to {present}").into());
    }
    (schema..present).try_fold(bytes.to_vec(), |bytes, from| step(from, bytes))
}

/// A record's side of a parcel that it has sent or taken. It has no number yet.
pub(crate) fn parcel_entry(
    record: u64,
    parcel: &Parcel,
    is_sender: bool,
    unix_ms: u64,
) -> TransferEntry {
    let (other, kind) = match is_sender {
        true => (parcel.receiver(), dealing::Kind::SentParcel),
        false => (parcel.sender(), dealing::Kind::TookParcel),
    };
    TransferEntry {
        record,
        number: 0,
        unix_ms,
        other: other.record,
        other_key: other.key.clone(),
        kind: kind.into(),
    }
}
