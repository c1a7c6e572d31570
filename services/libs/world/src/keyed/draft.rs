//! Runs a keyed record's rules for its messages, and drafts the group that commits them all.
//!
//! A large record must not be copied or encoded for each message. So a run of messages is tried as one, and
//! encoded once. If one of them has to be undone, the record is decoded afresh, and each half is tried alone.

use prost::Message as _;
use throng_proto::{
    MAX_KEYED_RECORD_BYTES,
    v1::{self, Address, AuditEntry, CommitGroup, ParcelOutcome, SaveCause, parcel_outcome::Kind},
};

use super::{
    KeyedChanges,
    kinds::{AnyData, AnyRules, Kinds},
    loaded::{Loaded, State},
};
use crate::{
    Delivery, Parcel,
    engine::Notice,
    parcels::{Changes, judge, outcome},
    refusal::catch_panic,
    saves::parcel_entry,
};

const RETRY_TIMER_AFTER_MS: u64 = 60_000;
/// A group takes no further message once its parcels and audit entries have this many bytes.
const MAX_GROUP_BYTES: usize = 4 << 20;
/// What each of those counts for beside its data.
const ENVELOPE_BYTES: usize = 256;

pub(super) enum Message {
    Parcel(Box<v1::Parcel>),
    Timer(u64),
}

/// Why a run of messages is undone.
enum Undo {
    /// What has become of a parcel whose rule had edited the data.
    Parcel(ParcelOutcome),
    Failed(String),
    TooLarge,
}

/// What messages have led to, apart from the record's own state.
#[derive(Default)]
pub(super) struct Effects {
    pub group: CommitGroup,
    pub published: Vec<v1::TopicMessage>,
    pub traceparents: Vec<String>,
    pub notices: Vec<Notice>,
    /// Some messages were left for a later commit.
    pub is_cut_short: bool,
    is_changed: bool,
    bytes: usize,
}

pub(super) struct Draft<'a> {
    pub record: &'a mut Loaded,
    pub kinds: &'a Kinds,
    pub unix_ms: u64,
    pub rng: &'a mut fastrand::Rng,
}

impl Draft<'_> {
    /// `is_due` says that SQL has a time for the record which has passed, whatever its timers say.
    pub(super) fn run(mut self, messages: &[Message], is_due: bool) -> Effects {
        let due_before_ms = self.record.state.next_due_ms();
        let mut effects = Effects::default();
        self.handle(messages, &mut effects);
        if self.record.data.is_ok() && (effects.is_changed || is_due) {
            for entry in &mut effects.group.transfers {
                self.record.last_transfer += 1;
                entry.number = self.record.last_transfer;
            }
            let cause = if effects.group.outcomes.is_empty() {
                SaveCause::Timer
            } else {
                SaveCause::Parcel
            };
            let due_ms = Some(self.record.state.next_due_ms())
                .filter(|due_ms| is_due || *due_ms != due_before_ms);
            effects.group.writes.extend(self.record.write(cause, due_ms));
        } else if let Err(reason) = &self.record.data {
            // It may be what the rules have just encoded that they cannot decode, so none of that is saved.
            let reason = format!("its receiver is unreadable: {reason}");
            effects = Effects::default();
            for message in messages {
                if let Message::Parcel(parcel) = message {
                    effects.group.outcomes.push(outcome(parcel, Kind::Waiting, &reason));
                }
            }
        }
        effects.group.unix_ms = self.unix_ms;
        effects
    }

    fn handle(&mut self, messages: &[Message], effects: &mut Effects) {
        if messages.is_empty() || effects.is_cut_short || self.record.data.is_err() {
            return;
        }
        let undo = match self.attempt(messages, effects.bytes) {
            Ok(more) => return effects.append(more),
            Err(undo) => undo,
        };
        self.record.decode(self.kinds);
        let [message] = messages else {
            let (first, second) = messages.split_at(messages.len() / 2);
            self.handle(first, effects);
            return self.handle(second, effects);
        };
        let too_large = format!("the record would be over {MAX_KEYED_RECORD_BYTES} bytes");
        match (message, undo) {
            (_, Undo::Parcel(outcome)) => effects.add_outcome(outcome),
            (Message::Parcel(parcel), Undo::TooLarge) => {
                effects.add_outcome(outcome(parcel, Kind::Waiting, &too_large))
            }
            (Message::Parcel(parcel), Undo::Failed(reason)) => {
                effects.add_outcome(outcome(parcel, Kind::Failed, &reason))
            }
            (Message::Timer(tag), Undo::TooLarge) => self.postpone(*tag, too_large, effects),
            (Message::Timer(tag), Undo::Failed(reason)) => self.postpone(*tag, reason, effects),
        }
    }

    fn postpone(&mut self, tag: u64, reason: String, effects: &mut Effects) {
        self.record.state.timers.insert(tag, self.unix_ms + RETRY_TIMER_AFTER_MS);
        effects.is_changed = true;
        effects.notices.push(Notice::KeyedFailed {
            key: self.record.key.clone(),
            reason: format!("timer {tag}: {reason}"),
        });
    }

    /// After an error, the record's state is as it was, and its data may not be.
    fn attempt(&mut self, messages: &[Message], bytes_before: usize) -> Result<Effects, Undo> {
        let rules =
            self.kinds.rules(&self.record.key).map_err(|error| Undo::Failed(error.to_string()))?;
        let mut data = self.record.data.as_mut().ok().and_then(Option::take);
        let mut state = self.record.state.clone();
        let (mut effects, mut is_edited) = (Effects::default(), false);
        for message in messages {
            if bytes_before + effects.bytes >= MAX_GROUP_BYTES {
                effects.is_cut_short = true;
                break;
            }
            let mut changes = Changes::new(&self.kinds.postage, self.unix_ms, self.rng);
            let (key, timers) = (self.record.key.clone(), state.timers.clone());
            let mut keyed = KeyedChanges { key, timers, published: Vec::new(), deletes: false };
            let parcel = match message {
                Message::Parcel(parcel) => {
                    let outcome = self.offer(rules, &mut data, (&mut changes, &mut keyed), parcel);
                    let is_taken = outcome.kind() == Kind::Taken;
                    if !is_taken && changes.is_edited {
                        return Err(Undo::Parcel(outcome));
                    }
                    effects.add_outcome(outcome);
                    if !is_taken {
                        continue;
                    }
                    Some(&**parcel)
                }
                Message::Timer(tag) => {
                    // An earlier message may have moved or cancelled it.
                    let is_due =
                        keyed.timers.remove(tag).is_some_and(|due_ms| due_ms <= self.unix_ms);
                    let Some(data) = data.as_mut().filter(|_| is_due) else { continue };
                    catch_panic("timer", || rules.timer((data, &mut changes, &mut keyed), *tag))
                        .and_then(|ran| ran.map_err(|error| error.to_string()))
                        .map_err(Undo::Failed)?;
                    None
                }
            };
            is_edited |= changes.is_edited;
            state.timers = keyed.timers;
            if keyed.deletes {
                data = None;
                state = State::default();
            }
            effects.published.append(&mut keyed.published);
            self.note(changes, parcel, &mut effects);
        }
        if let Some(data) = data.as_ref().filter(|_| is_edited) {
            let bytes = catch_panic("encode", || rules.encode(data)).map_err(Undo::Failed)?;
            state.encoded = Some((self.kinds.postage.schema, bytes.into()));
        }
        if effects.is_changed && state.body(u64::MAX).encoded_len() > MAX_KEYED_RECORD_BYTES {
            return Err(Undo::TooLarge);
        }
        self.record.state = state;
        self.record.data = Ok(data);
        Ok(effects)
    }

    /// A record that is made for the parcel stays only if it takes that.
    fn offer(
        &self,
        rules: &dyn AnyRules,
        data: &mut Option<AnyData>,
        (changes, keyed): (&mut Changes, &mut KeyedChanges),
        parcel: &v1::Parcel,
    ) -> ParcelOutcome {
        let is_new = data.is_none();
        let outcome = judge(parcel, &self.kinds.postage, || {
            let parcel = Parcel::from_wire(parcel);
            if is_new {
                *data = rules.create(&self.record.key, &parcel);
            }
            data.as_mut().map_or(Ok(Delivery::Return), |data| {
                rules.received((data, changes, keyed), &parcel)
            })
        });
        if is_new {
            changes.is_edited = outcome.kind() == Kind::Taken;
            data.take_if(|_| !changes.is_edited);
        }
        outcome
    }

    /// For a message that counts.
    fn note(&self, changes: Changes, cause: Option<&v1::Parcel>, effects: &mut Effects) {
        let (me, unix_ms, group) = (self.record.id, self.unix_ms, &mut effects.group);
        let traceparent = cause.map(|parcel| parcel.traceparent.clone()).unwrap_or_default();
        effects.is_changed = true;
        effects.bytes +=
            changes.bytes + ENVELOPE_BYTES * (changes.sent.len() + changes.audit.len());
        group.transfers.extend(cause.map(|parcel| parcel_entry(me, parcel, false, unix_ms)));
        for parcel in changes.sent {
            let from = Some(Address::of_key(&self.record.key));
            group.transfers.push(parcel_entry(me, &parcel, true, unix_ms));
            group.sent.push(v1::Parcel { from, traceparent: traceparent.clone(), ..parcel });
        }
        let giver = cause.map_or(0, |parcel| parcel.sender().record);
        group.audit.extend(changes.audit.into_iter().map(|what| AuditEntry {
            unix_ms,
            giver,
            taker: me,
            what,
        }));
        if changes.offers_again {
            group.offer_again = vec![Address::of_key(&self.record.key)];
        }
        if !traceparent.is_empty() {
            effects.traceparents.push(traceparent);
        }
    }
}

impl Effects {
    fn add_outcome(&mut self, outcome: ParcelOutcome) {
        self.notices.extend(Notice::of_outcome(&outcome));
        self.group.outcomes.push(outcome);
    }

    fn append(&mut self, mut later: Self) {
        let group = &mut self.group;
        group.sent.append(&mut later.group.sent);
        group.outcomes.append(&mut later.group.outcomes);
        group.audit.append(&mut later.group.audit);
        group.transfers.append(&mut later.group.transfers);
        group.offer_again.append(&mut later.group.offer_again);
        self.published.append(&mut later.published);
        self.traceparents.append(&mut later.traceparents);
        self.notices.append(&mut later.notices);
        self.is_cut_short |= later.is_cut_short;
        self.is_changed |= later.is_changed;
        self.bytes += later.bytes;
    }
}
