//! Parcels: durable messages that are taken exactly once. `docs/parcels.md` gives the protocol as a whole.

mod inboxes;
mod receiver;

use throng_proto::v1;

pub use self::receiver::Receiver;
pub(crate) use self::{
    inboxes::Inboxes,
    receiver::{Changes, Postage, judge, outcome},
};
use crate::RecordId;

/// Where a parcel comes from or goes to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Address {
    /// A character, online or not, or a persistent entity.
    Record(RecordId),
    /// A [keyed record](crate::KeyedRules), which need not exist yet.
    Key(String),
    /// A web shop, or an entity that is not saved. Nothing can be sent or returned there.
    World,
}

impl Address {
    pub(crate) fn to_wire(&self) -> v1::Address {
        match self {
            Self::Record(record) => v1::Address::of_record(record.0),
            Self::Key(key) => v1::Address::of_key(key),
            Self::World => v1::Address::default(),
        }
    }

    fn from_wire(address: &v1::Address) -> Self {
        match address.record {
            _ if !address.key.is_empty() => Self::Key(address.key.clone()),
            0 => Self::World,
            record => Self::Record(RecordId(record)),
        }
    }
}

/// A parcel, as its receiver is offered it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parcel {
    /// What operators know it by. It stays the same on the way back.
    pub id: u64,
    /// For a parcel that is `returned`: where it was sent to.
    pub from: Address,
    pub data: Vec<u8>,
    /// The [`Game::SCHEMA`](crate::Game::SCHEMA) of its sender. One with a higher schema than this build's waits
    /// for a newer build, and the rules do not see it. No `upgrade` is run on a parcel, and one can wait for
    /// months: go by this, or keep the encoding compatible.
    pub schema: u32,
    /// It is the receiver's own parcel, coming back.
    pub returned: bool,
    pub sent_unix_ms: u64,
}

impl Parcel {
    pub(crate) fn from_wire(parcel: &v1::Parcel) -> Self {
        Self {
            id: parcel.id,
            from: Address::from_wire(parcel.sender()),
            data: parcel.data.to_vec(),
            schema: parcel.schema,
            returned: parcel.returned,
            sent_unix_ms: parcel.unix_ms,
        }
    }
}

/// What a receiver does with a parcel. Unless it takes it, all that it has done meanwhile is undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// The parcel is deleted in the transaction that saves the receiver.
    Take,
    /// It blocks no other. It is offered again when its receiver next arrives in a zone, or its shard next
    /// starts, or when the rules ask.
    Wait,
    /// It goes back to its sender. One that cannot, or has come back already, is set aside for an operator.
    Return,
}
