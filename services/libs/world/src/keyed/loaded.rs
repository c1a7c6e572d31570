//! One key in a shard's memory: its record as SQL has it, or will once the commit in flight is accepted.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;
use throng_proto::{
    RECORD_FORMAT, RECORD_IDS, first_transfer,
    v1::{
        KeyedBody, KeyedTimer, Record, RecordBody, RecordKind, SaveCause, Write, write::Operation,
    },
};

use super::kinds::{AnyData, Kinds};
use crate::{refusal::catch_panic, saves::read_body};

/// A record's state, apart from its decoded data.
#[derive(Clone, Default)]
pub(super) struct State {
    /// The data's schema and bytes. `None` while the record does not exist.
    pub encoded: Option<(u32, Bytes)>,
    /// By tag.
    pub timers: BTreeMap<u64, u64>,
}

impl State {
    /// 0 without a timer.
    pub(super) fn next_due_ms(&self) -> u64 {
        self.timers.values().copied().min().unwrap_or(0)
    }

    pub(super) fn body(&self, last_transfer: u64) -> RecordBody {
        let timers =
            self.timers.iter().map(|(tag, due_ms)| KeyedTimer { tag: *tag, due_unix_ms: *due_ms });
        let keyed = KeyedBody {
            data: self.encoded.clone().unwrap_or_default().1,
            timers: timers.collect(),
        };
        RecordBody {
            format: RECORD_FORMAT,
            unborn: true,
            last_transfer,
            keyed: Some(keyed),
            ..RecordBody::default()
        }
    }
}

pub(super) struct Loaded {
    pub key: String,
    pub id: u64,
    claim: u64,
    /// 0 while SQL has no such record.
    version: u64,
    pub last_transfer: u64,
    pub state: State,
    /// What `state` decodes to, or why it does not. Such a record is left as it is stored.
    pub data: Result<Option<AnyData>, String>,
    /// When SQL was last known to agree.
    pub fresh_unix_ms: u64,
}

impl Loaded {
    /// `stored` is `None` for a key without a record.
    pub(super) fn new(
        key: String,
        stored: Option<Record>,
        kinds: &Kinds,
        unix_ms: u64,
        rng: &mut fastrand::Rng,
    ) -> Self {
        let record = stored.unwrap_or_else(|| Record {
            id: rng.u64(RECORD_IDS),
            claim: 1,
            ..Record::default()
        });
        let mut loaded = Self {
            key,
            id: record.id,
            claim: record.claim,
            version: record.version,
            last_transfer: first_transfer(record.claim),
            state: State::default(),
            data: Ok(None),
            fresh_unix_ms: unix_ms,
        };
        if record.version > 0 {
            match read_body(&record) {
                Ok(RecordBody {
                    keyed: Some(KeyedBody { data, timers }), last_transfer, ..
                }) => {
                    loaded.last_transfer = last_transfer;
                    loaded.state.encoded = Some((record.schema, data));
                    loaded.state.timers =
                        timers.iter().map(|timer| (timer.tag, timer.due_unix_ms)).collect();
                }
                unreadable => {
                    let reason = unreadable.err().map(|error| error.to_string());
                    loaded.data =
                        Err(reason.unwrap_or_else(|| "its body is no keyed record's".to_owned()));
                    return loaded;
                }
            }
        }
        loaded.decode(kinds);
        loaded
    }

    /// Makes `data` what `state` says, which undoes any edit since it was encoded.
    pub(super) fn decode(&mut self, kinds: &Kinds) {
        let read = || match &self.state.encoded {
            Some((schema, bytes)) => kinds.read(&self.key, *schema, bytes).map(Some),
            None => kinds.rules(&self.key).map(|_| None),
        };
        self.data = catch_panic("upgrade or decode", read)
            .and_then(|read| read.map_err(|error| error.to_string()));
    }

    pub(super) fn bytes(&self) -> usize {
        self.state.encoded.as_ref().map_or(0, |(_, bytes)| bytes.len())
    }

    /// `None` for a record that neither existed nor does now.
    pub(super) fn write(&mut self, cause: SaveCause, due_unix_ms: Option<u64>) -> Option<Write> {
        let operation = match (&self.state.encoded, self.version) {
            (None, 0) => return None,
            (None, _) => Operation::Delete,
            (Some(_), 0) => Operation::Create,
            (Some(_), _) => Operation::Update,
        };
        let record = Record {
            id: self.id,
            kind: RecordKind::Keyed.into(),
            schema: self.state.encoded.as_ref().map_or(0, |(schema, _)| *schema),
            claim: self.claim,
            version: self.version + 1,
            body: self.state.body(self.last_transfer).encode_to_vec().into(),
            name: self.key.clone(),
        };
        self.version = if operation == Operation::Delete { 0 } else { record.version };
        Some(Write {
            operation: operation.into(),
            record: Some(record),
            cause: cause.into(),
            due_unix_ms,
            ..Write::default()
        })
    }
}
