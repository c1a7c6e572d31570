//! One record that a zone holds. Each snapshot of it has a higher version than the one before.

use bytes::Bytes;
use throng_proto::{
    v1::{self, Record, RecordKind, SaveCause, write::Operation},
    zone_name,
};

use super::Save;
use crate::{EntityId, RecordId};

#[derive(Clone)]
pub(crate) struct EncodedBody {
    pub schema: u32,
    pub body: Bytes,
}

/// The zone that may claim a released record. With an empty name, it is the same one.
#[derive(Clone, Default)]
pub(crate) struct NextZone {
    pub name: String,
    /// If set, it is this key's live copy, and the name is for a new one.
    pub instance_key: Option<String>,
}

impl NextZone {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), instance_key: None }
    }
}

/// What becomes of a record. Once it is not `Live`, the record is frozen.
pub(crate) enum RecordState {
    Live(EntityId),
    /// To be released with this snapshot.
    Release(EncodedBody, NextZone),
    Delete,
}

pub(super) struct Held {
    pub state: RecordState,
    pub kind: RecordKind,
    pub claim: u64,
    /// 0 until the commit that creates the record is sent.
    pub version: u64,
    /// Its place in the round, which spreads saves evenly.
    pub phase: u32,
    pub dirty: Option<Dirty>,
    /// A `Now` change of it is in the commit in flight.
    pub committing: bool,
}

pub(super) struct Dirty {
    pub due: u32,
    pub class: Save,
    pub traceparent: String,
}

impl Held {
    pub(super) fn next_version(
        &mut self,
        id: RecordId,
        EncodedBody { schema, body }: EncodedBody,
    ) -> Record {
        self.version += 1;
        let Self { kind, claim, version, .. } = *self;
        Record { id: id.0, kind: kind.into(), schema, claim, version, body, name: String::new() }
    }

    /// `None` for a record that was deleted before it was ever created.
    pub(super) fn write(
        &mut self,
        id: RecordId,
        cause: SaveCause,
        snapshot: &impl Fn(EntityId) -> EncodedBody,
    ) -> Option<v1::Write> {
        let (operation, snapshot) = match (&self.state, self.version) {
            (RecordState::Delete, 0) => return None,
            (RecordState::Delete, _) => {
                (Operation::Delete, EncodedBody { schema: 0, body: Bytes::new() })
            }
            (RecordState::Live(entity), 0) => (Operation::Create, snapshot(*entity)),
            (RecordState::Live(entity), _) => (Operation::Update, snapshot(*entity)),
            (RecordState::Release(last, _), 0) => (Operation::Create, last.clone()),
            (RecordState::Release(last, _), _) => (Operation::Release, last.clone()),
        };
        let next = match &self.state {
            RecordState::Release(_, next) => next.clone(),
            _ => NextZone::default(),
        };
        if cause != SaveCause::Checkpoint {
            (self.committing, self.dirty) = (true, None);
        }
        let cause = if zone_name::is_copy(&next.name) { SaveCause::Instance } else { cause };
        Some(v1::Write {
            operation: operation.into(),
            record: Some(self.next_version(id, snapshot)),
            zone: next.name,
            instance_key: next.instance_key,
            cause: cause.into(),
            due_unix_ms: None,
        })
    }
}
