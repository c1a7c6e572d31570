//! Keyed records: state that belongs to no zone. This file has what a game implements and calls.

mod draft;
mod kinds;
mod loaded;
mod shard;

use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut},
};

use throng_proto::v1;

pub(crate) use self::kinds::Kinds;
pub use self::{
    kinds::KeyedKind,
    shard::{Shard, ShardOutput},
};
use crate::{DataError, Delivery, Outcome, Parcel, Receiver, refusal::within_limit, topics};

const MAX_TIMERS: usize = 1024;
const MAX_PUBLICATIONS: usize = 16;

/// The rules of one kind of keyed record, such as `bank` for the keys `bank:ACCOUNT`. Name them in
/// [`Game::keyed_records`](crate::Game::keyed_records).
///
/// A record has one owner in the cluster, which runs these rules one message at a time. They must not
/// block, and must act only through the record that they are given: a rule may be run again for the same
/// message, and then only its last run counts. An error or a panic undoes that message alone.
///
/// What a message changes and sends is in one commit, which many messages may share. A record is saved with
/// [`Game::SCHEMA`](crate::Game::SCHEMA). One that cannot be read is left as stored, and its parcels wait.
///
/// ```
/// # use throng_world::*;
/// struct Jackpot;
///
/// impl KeyedRules for Jackpot {
///     type Data = u64; // Coins.
///
///     fn create(&self, _key: &str, _first: &Parcel) -> Option<u64> {
///         Some(0)
///     }
///
///     fn encode(&self, coins: &u64) -> Vec<u8> {
///         coins.to_le_bytes().to_vec()
///     }
///
///     fn decode(&self, bytes: &[u8]) -> Result<u64, DataError> {
///         Ok(u64::from_le_bytes(bytes.try_into()?))
///     }
///
///     fn received(&self, pot: &mut KeyedRecord<u64>, parcel: &Parcel) -> Result<Delivery, DataError> {
///         *pot.edit() += self.decode(&parcel.data)?;
///         // Winnings that come back are no new stake.
///         if !parcel.returned && pot.random_bits() % 1000 == 0 {
///             let coins = std::mem::take(pot.edit());
///             pot.send(&parcel.from, self.encode(&coins))?;
///         }
///         Ok(Delivery::Take)
///     }
///
///     fn answer(&self, _key: &str, coins: Option<&u64>, _question: &[u8]) -> Result<Vec<u8>, DataError> {
///         Ok(self.encode(coins.unwrap_or(&0)))
///     }
/// }
///
/// // What `Game::keyed_records` returns.
/// let kinds = vec![KeyedKind::new("jackpot", Jackpot)];
/// ```
#[allow(unused_variables)]
pub trait KeyedRules: Send + Sync + 'static {
    /// All of it is saved, in 1 MiB at most.
    type Data: Send + 'static;

    /// The data of a record that gets its first parcel, which is then offered to it. The record is created
    /// only if it takes that. With `None`, the parcel goes back.
    fn create(&self, key: &str, parcel: &Parcel) -> Option<Self::Data>;

    fn encode(&self, data: &Self::Data) -> Vec<u8>;

    fn decode(&self, bytes: &[u8]) -> Result<Self::Data, DataError>;

    /// Turns data of the [`Game::SCHEMA`](crate::Game::SCHEMA) `schema` into data of the next.
    fn upgrade(&self, schema: u32, bytes: Vec<u8>) -> Result<Vec<u8>, DataError> {
        Ok(bytes)
    }

    /// The data as JSON, for support.
    fn describe(&self, data: &Self::Data) -> Option<String> {
        None
    }

    /// A parcel is offered. After three errors or panics, it is set aside for an operator.
    fn received(
        &self,
        record: &mut KeyedRecord<Self::Data>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError>;

    /// A timer is due. It is cleared in the commit that saves what this does. After an error or a panic,
    /// it is due again in a minute.
    fn timer(&self, record: &mut KeyedRecord<Self::Data>, tag: u64) -> Result<(), DataError> {
        Ok(())
    }

    /// Answers [`Zone::ask`](crate::Zone::ask) from committed data, in 16 KiB at most. `data` is `None` if
    /// the record does not exist.
    fn answer(
        &self,
        key: &str,
        data: Option<&Self::Data>,
        question: &[u8],
    ) -> Result<Vec<u8>, DataError> {
        Err("these rules answer no questions".into())
    }
}

/// A keyed record while it handles one message. It can also do all that a [`Receiver`] can.
pub struct KeyedRecord<'a, Data> {
    receiver: Receiver<'a, Data>,
    changes: &'a mut KeyedChanges,
}

/// What one rule has asked for, beyond what any receiver can.
pub(crate) struct KeyedChanges {
    key: String,
    /// All of the record's, by tag.
    timers: BTreeMap<u64, u64>,
    published: Vec<v1::TopicMessage>,
    deletes: bool,
}

impl<Data> KeyedRecord<'_, Data> {
    pub fn key(&self) -> &str {
        &self.changes.key
    }

    /// Calls [`KeyedRules::timer`] at that wall time, or as soon after it as the cluster runs. It replaces the
    /// record's timer with the same tag. A record's timers, 1,024 at most, are saved with it, and outlast restarts
    /// and unloading.
    pub fn set_timer(&mut self, tag: u64, unix_ms: u64) -> Outcome {
        let timers = &mut self.changes.timers;
        within_limit(
            "timers of a keyed record",
            timers.len() + usize::from(!timers.contains_key(&tag)),
            MAX_TIMERS,
        )?;
        // SQL holds it as a signed number, in which 0 means no timer.
        timers.insert(tag, unix_ms.clamp(1, i64::MAX.cast_unsigned()));
        Ok(())
    }

    pub fn cancel_timer(&mut self, tag: u64) {
        self.changes.timers.remove(&tag);
    }

    /// Publishes on a topic once the commit is durable, 16 times at most for one message. Like anything on a
    /// topic, it may be lost.
    pub fn publish(&mut self, topic: &str, data: Vec<u8>) -> Outcome {
        within_limit(
            "publications for one message",
            self.changes.published.len() + 1,
            MAX_PUBLICATIONS,
        )?;
        self.changes.published.push(topics::checked_message(topic, data)?);
        Ok(())
    }

    /// Deletes the record and its timers when the rule returns. The next parcel is a first one again.
    pub fn delete(&mut self) {
        self.changes.deletes = true;
    }
}

impl<'a, Data> Deref for KeyedRecord<'a, Data> {
    type Target = Receiver<'a, Data>;

    fn deref(&self) -> &Self::Target {
        &self.receiver
    }
}

impl<Data> DerefMut for KeyedRecord<'_, Data> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.receiver
    }
}
