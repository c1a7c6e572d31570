//! A game's kinds of keyed records, with the types of their data erased.

use std::{any::Any, sync::Arc};

use throng_proto::{kind_of_key, v1::KeyedBody};

use super::{KeyedChanges, KeyedRecord, KeyedRules};
use crate::{
    DataError, Delivery, Game, Parcel, Receiver,
    parcels::{Changes, Postage},
    saves::upgraded,
};

pub(super) type AnyData = Box<dyn Any + Send>;

/// One kind of keyed record, for [`Game::keyed_records`].
#[derive(Clone)]
pub struct KeyedKind {
    name: String,
    rules: Arc<dyn AnyRules>,
}

impl KeyedKind {
    /// The rules hold for the key `name`, and for every key that begins with `name` and a colon.
    pub fn new(name: &str, rules: impl KeyedRules) -> Self {
        Self { name: name.to_owned(), rules: Arc::new(rules) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

pub(crate) struct Kinds {
    kinds: Vec<KeyedKind>,
    pub postage: Postage,
}

impl Kinds {
    pub(crate) fn of<G: Game>(game: &G) -> Self {
        let kinds = game.keyed_records();
        let postage = Postage {
            schema: G::SCHEMA,
            kinds: kinds.iter().map(|kind| kind.name.clone()).collect(),
        };
        Self { kinds, postage }
    }

    pub(super) fn rules(&self, key: &str) -> Result<&dyn AnyRules, DataError> {
        let name = kind_of_key(key);
        let kind = self.kinds.iter().find(|kind| kind.name == name);
        Ok(&*kind
            .ok_or_else(|| format!("this build has no keyed record of the kind {name:?}"))?
            .rules)
    }

    pub(super) fn read(&self, key: &str, schema: u32, bytes: &[u8]) -> Result<AnyData, DataError> {
        let rules = self.rules(key)?;
        rules.decode(&upgraded(bytes, schema, self.postage.schema, |from, bytes| {
            rules.upgrade(from, bytes)
        })?)
    }

    pub(crate) fn describe(
        &self,
        key: &str,
        schema: u32,
        body: &KeyedBody,
    ) -> Result<Option<String>, DataError> {
        Ok(self.rules(key)?.describe(&self.read(key, schema, &body.data)?))
    }
}

/// What a rule acts on.
pub(super) type Turn<'a> = (&'a mut AnyData, &'a mut Changes, &'a mut KeyedChanges);

pub(super) trait AnyRules: Send + Sync {
    fn create(&self, key: &str, parcel: &Parcel) -> Option<AnyData>;
    fn encode(&self, data: &AnyData) -> Vec<u8>;
    fn decode(&self, bytes: &[u8]) -> Result<AnyData, DataError>;
    fn upgrade(&self, schema: u32, bytes: Vec<u8>) -> Result<Vec<u8>, DataError>;
    fn describe(&self, data: &AnyData) -> Option<String>;
    fn received(&self, turn: Turn, parcel: &Parcel) -> Result<Delivery, DataError>;
    fn timer(&self, turn: Turn, tag: u64) -> Result<(), DataError>;
    fn answer(
        &self,
        key: &str,
        data: Option<&AnyData>,
        question: &[u8],
    ) -> Result<Vec<u8>, DataError>;
}

const SAME_RULES: &str = "a record's data was made by its own rules";

fn typed<Data: 'static>(data: &AnyData) -> &Data {
    data.downcast_ref().expect(SAME_RULES)
}

fn record<Data: 'static>((data, changes, keyed): Turn<'_>) -> KeyedRecord<'_, Data> {
    KeyedRecord {
        receiver: Receiver { data: data.downcast_mut().expect(SAME_RULES), changes },
        changes: keyed,
    }
}

impl<R: KeyedRules> AnyRules for R {
    fn create(&self, key: &str, parcel: &Parcel) -> Option<AnyData> {
        Some(Box::new(KeyedRules::create(self, key, parcel)?))
    }

    fn encode(&self, data: &AnyData) -> Vec<u8> {
        KeyedRules::encode(self, typed(data))
    }

    fn decode(&self, bytes: &[u8]) -> Result<AnyData, DataError> {
        Ok(Box::new(KeyedRules::decode(self, bytes)?))
    }

    fn upgrade(&self, schema: u32, bytes: Vec<u8>) -> Result<Vec<u8>, DataError> {
        KeyedRules::upgrade(self, schema, bytes)
    }

    fn describe(&self, data: &AnyData) -> Option<String> {
        KeyedRules::describe(self, typed(data))
    }

    fn received(&self, turn: Turn, parcel: &Parcel) -> Result<Delivery, DataError> {
        KeyedRules::received(self, &mut record(turn), parcel)
    }

    fn timer(&self, turn: Turn, tag: u64) -> Result<(), DataError> {
        KeyedRules::timer(self, &mut record(turn), tag)
    }

    fn answer(
        &self,
        key: &str,
        data: Option<&AnyData>,
        question: &[u8],
    ) -> Result<Vec<u8>, DataError> {
        KeyedRules::answer(self, key, data.map(typed), question)
    }
}
