//! A shard: the owner of a sixteenth of all keys, under a lease like a zone's. It has no ticks. It fetches
//! parcels and due timers, loads their records, runs the rules and commits, one call at a time. So it is
//! offered nothing that it has handled, and a record that is in no commit has only committed state.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message as _;
use throng_proto::v1::{
    self, CommitGroup, FetchReply, FetchRequest, KeyAnswer, KeyQuestion, Keys, Publication, Record,
    ZoneCall, ZoneNews, ZoneReply, zone_call, zone_reply,
};

use super::{
    draft::{Draft, Message},
    kinds::Kinds,
    loaded::Loaded,
};
use crate::{
    Game,
    engine::{Commit, Notice},
    refusal::{catch_panic, within_limit},
    relay::Relay,
    saves::{MAX_COMMIT_BYTES, MAX_TRACES},
};

/// It only mends a lost push.
const POLL_EVERY_MS: u64 = 5000;
const RETRY_CALL_AFTER_MS: u64 = 250;
/// The timers of a record that is unreadable, or whose commit was refused, rest for this long.
const REST_MS: u64 = 5000;
const MAX_RESTING: usize = 4096;
const KEYS_PER_LOAD: usize = 64;
/// A record is unloaded this long after it was last loaded or saved, and the oldest sooner past the limits.
const UNLOAD_AFTER_MS: u64 = 60_000;
const MAX_LOADED: usize = 10_000;
const MAX_LOADED_BYTES: usize = 16 << 20;
const MAX_QUESTIONS: usize = 4096;
const ANSWER_WITHIN_MS: u64 = 3000;
const MAX_ANSWER_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct ShardOutput {
    /// To be answered with [`Shard::committed`].
    pub commit: Option<Commit>,
    /// Each without its lease, to be answered with [`Shard::replied`].
    pub calls: Vec<ZoneCall>,
    pub notices: Vec<Notice>,
}

/// What one key has to handle.
#[derive(Default)]
struct Work {
    parcels: Vec<v1::Parcel>,
    is_due: bool,
}

enum InFlight {
    /// A fetch or a load, by its number.
    Call(u64),
    /// Each group's key, and what is to be published once that is accepted.
    Commit(Vec<(String, Vec<v1::TopicMessage>)>),
}

pub struct Shard {
    name: String,
    kinds: Kinds,
    rng: fastrand::Rng,
    loaded: BTreeMap<String, Loaded>,
    /// Keys that support has changed.
    outdated: BTreeSet<String>,
    /// By key: until when.
    resting: BTreeMap<String, u64>,
    work: BTreeMap<String, Work>,
    /// Each with its deadline.
    questions: Vec<(KeyQuestion, u64)>,
    relay: Relay,
    in_flight: Option<InFlight>,
    calls: u64,
    commits: u64,
    has_fetched: bool,
    has_just_loaded: bool,
    next_fetch_ms: u64,
    retry_at_ms: u64,
    is_closing: bool,
    notices: Vec<Notice>,
}

impl Shard {
    pub fn new(game: &impl Game, name: &str, seed: u64) -> Self {
        Self {
            name: name.to_owned(),
            kinds: Kinds::of(game),
            rng: fastrand::Rng::with_seed(seed),
            loaded: BTreeMap::new(),
            outdated: BTreeSet::new(),
            resting: BTreeMap::new(),
            work: BTreeMap::new(),
            questions: Vec::new(),
            relay: Relay::default(),
            in_flight: None,
            calls: 0,
            commits: 0,
            has_fetched: false,
            has_just_loaded: false,
            next_fetch_ms: 0,
            retry_at_ms: 0,
            is_closing: false,
            notices: Vec::new(),
        }
    }

    pub fn pushed(&mut self, news: ZoneNews, unix_ms: u64) {
        if news.must_fetch {
            self.next_fetch_ms = 0;
        }
        self.outdated.extend(news.changed_keys);
        for question in news.questions {
            if self.questions.len() < MAX_QUESTIONS {
                self.questions.push((question, unix_ms + ANSWER_WITHIN_MS));
            } else {
                self.send_answer(&question, None);
            }
        }
    }

    /// `reply` is `None` if the persistence service did not answer.
    pub fn replied(&mut self, call: &ZoneCall, reply: Option<ZoneReply>, unix_ms: u64) {
        if let Some(zone_call::Kind::Relay(_)) = call.kind {
            return self.relay.answered();
        }
        if self
            .in_flight
            .take_if(|flight| matches!(flight, InFlight::Call(number) if *number == call.number))
            .is_none()
        {
            return;
        }
        match (&call.kind, reply.and_then(|reply| reply.kind)) {
            (_, Some(zone_reply::Kind::Fetched(reply))) => self.fetched(reply),
            (Some(zone_call::Kind::Load(keys)), Some(zone_reply::Kind::Loaded(reply))) => {
                self.load(&keys.keys, reply.records, unix_ms);
            }
            _ => {
                self.retry_at_ms = unix_ms + RETRY_CALL_AFTER_MS;
                self.next_fetch_ms = 0;
            }
        }
    }

    /// Takes the answer to [`ShardOutput::commit`].
    pub fn committed(&mut self, refused: &[u32], unix_ms: u64) {
        let Some(InFlight::Commit(groups)) = self.in_flight.take() else { return };
        for (index, (key, published)) in (0..).zip(groups) {
            if refused.contains(&index) {
                self.loaded.remove(&key);
                self.next_fetch_ms = 0;
                self.rest(key, "a commit was refused, so it is loaded afresh", unix_ms);
                continue;
            }
            for message in published {
                if let Ok(news) = self.relay.to("") {
                    news.publications.push(Publication { message: Some(message), speaker: 0 });
                }
            }
        }
    }

    /// To be called after any of the above, and at [`Shard::wake_unix_ms`]. While `is_upgrading`, it takes
    /// no parcel and runs no timer.
    pub fn poll(&mut self, unix_ms: u64, is_upgrading: bool) -> ShardOutput {
        let mut output = ShardOutput::default();
        if self.in_flight.is_none() {
            std::mem::take(&mut self.outdated).iter().for_each(|key| drop(self.loaded.remove(key)));
        }
        self.answer_questions(unix_ms);
        if is_upgrading {
            self.retry_at_ms = unix_ms + RETRY_CALL_AFTER_MS;
        }
        if self.in_flight.is_none() && !self.is_closing && unix_ms >= self.retry_at_ms {
            self.take_next_step(unix_ms, &mut output);
        }
        output.calls.extend(self.relay.take_call(&self.name, &mut self.rng));
        output.notices = std::mem::take(&mut self.notices);
        output
    }

    /// `None` while it only waits for an answer.
    pub fn wake_unix_ms(&self) -> Option<u64> {
        let has_business = !self.work.is_empty() || !self.questions.is_empty();
        let wanted_ms = if has_business { 0 } else { self.next_fetch_ms };
        self.in_flight.is_none().then_some(wanted_ms.max(self.retry_at_ms))
    }

    /// Poll it until [`Shard::is_closed`]. What it has not committed is offered to its next owner.
    pub fn close(&mut self) {
        self.is_closing = true;
    }

    pub fn is_closed(&self) -> bool {
        self.is_closing && !matches!(self.in_flight, Some(InFlight::Commit(_)))
    }

    pub fn loaded_count(&self) -> usize {
        self.loaded.len()
    }

    /// Loads take turns with the rest, so that neither questions nor parcels can starve the other.
    fn take_next_step(&mut self, unix_ms: u64, output: &mut ShardOutput) {
        self.unload_idle(unix_ms);
        let may_load_first = !std::mem::take(&mut self.has_just_loaded);
        let mut missing = BTreeSet::new();
        let asked = self.questions.iter().map(|(question, _)| &question.key);
        for wanted in [self.work.keys().collect::<Vec<_>>(), asked.collect()] {
            missing.extend(
                wanted
                    .into_iter()
                    .filter(|key| !self.loaded.contains_key(*key))
                    .take(KEYS_PER_LOAD)
                    .cloned(),
            );
        }
        if missing.is_empty() || !may_load_first {
            output.commit = self.draft_commit(unix_ms);
            if output.commit.is_some() {
                return;
            }
            if self.work.is_empty() && unix_ms >= self.next_fetch_ms {
                let fetch = self.fetch(unix_ms);
                return output.calls.push(fetch);
            }
        }
        if !missing.is_empty() {
            output.calls.push(
                self.call(zone_call::Kind::Load(Keys { keys: missing.into_iter().collect() })),
            );
        }
    }

    fn call(&mut self, kind: zone_call::Kind) -> ZoneCall {
        self.calls += 1;
        self.in_flight = Some(InFlight::Call(self.calls));
        ZoneCall { kind: Some(kind), number: self.calls, lease: None }
    }

    fn fetch(&mut self, unix_ms: u64) -> ZoneCall {
        self.next_fetch_ms = unix_ms + POLL_EVERY_MS;
        self.resting.retain(|_, until_ms| unix_ms < *until_ms);
        self.call(zone_call::Kind::Fetch(FetchRequest {
            unix_ms,
            offer_all_again: !self.has_fetched,
            except_keys: self.resting.keys().cloned().collect(),
            ..FetchRequest::default()
        }))
    }

    fn fetched(&mut self, reply: FetchReply) {
        self.has_fetched = true;
        if reply.more {
            self.next_fetch_ms = 0;
        }
        self.fetch_by(reply.next_due_unix_ms);
        for parcel in reply.offers.into_iter().filter_map(|offer| offer.parcel) {
            self.work.entry(parcel.receiver().key.clone()).or_default().parcels.push(parcel);
        }
        for key in reply.due_keys {
            self.work.entry(key).or_default().is_due = true;
        }
    }

    /// 0 means no time.
    fn fetch_by(&mut self, due_ms: u64) {
        if due_ms > 0 {
            self.next_fetch_ms = self.next_fetch_ms.min(due_ms);
        }
    }

    fn load(&mut self, keys: &[String], mut records: Vec<Record>, unix_ms: u64) {
        self.has_just_loaded = true;
        for key in keys {
            let stored = records.extract_if(.., |record| record.name == *key).next();
            self.loaded.insert(
                key.clone(),
                Loaded::new(key.clone(), stored, &self.kinds, unix_ms, &mut self.rng),
            );
        }
    }

    /// Handles the work of every key that is loaded.
    fn draft_commit(&mut self, unix_ms: u64) -> Option<Commit> {
        let mut commit =
            Commit { number: self.commits + 1, groups: Vec::new(), traceparents: Vec::new() };
        let (mut keys, mut bytes) = (Vec::new(), 0);
        let ready: Vec<String> =
            self.work.keys().filter(|key| self.loaded.contains_key(*key)).cloned().collect();
        for key in ready {
            if bytes >= MAX_COMMIT_BYTES {
                break;
            }
            let (Some(work), Some(record)) = (self.work.remove(&key), self.loaded.get_mut(&key))
            else {
                continue;
            };
            let may_run_timers = !self.resting.contains_key(&key);
            let (messages, is_whole) = messages_of(record, work.parcels, unix_ms, may_run_timers);
            let draft = Draft { record, kinds: &self.kinds, unix_ms, rng: &mut self.rng };
            let mut effects = draft.run(&messages, work.is_due);
            if !effects.group.writes.is_empty() {
                record.fresh_unix_ms = unix_ms;
            }
            let (due_ms, unreadable) =
                (record.state.next_due_ms(), record.data.as_ref().err().cloned());
            let has_failed = effects
                .group
                .outcomes
                .iter()
                .any(|outcome| outcome.kind() == v1::parcel_outcome::Kind::Failed);
            if !is_whole || effects.is_cut_short || has_failed {
                self.next_fetch_ms = 0;
            }
            self.fetch_by(due_ms);
            if let Some(reason) = unreadable {
                self.outdated.insert(key.clone());
                self.rest(
                    key.clone(),
                    &format!("it is unreadable, and is left untouched: {reason}"),
                    unix_ms,
                );
            } else if work.is_due && effects.group.writes.is_empty() {
                // SQL has timers for a record that does not exist here, so support has made it.
                self.outdated.insert(key.clone());
                self.next_fetch_ms = 0;
            }
            self.notices.append(&mut effects.notices);
            if effects.group != (CommitGroup { unix_ms, ..CommitGroup::default() }) {
                bytes += effects.group.encoded_len();
                commit.groups.push(effects.group);
                commit.traceparents.extend(effects.traceparents.into_iter().take(MAX_TRACES));
                keys.push((key, effects.published));
            }
        }
        if keys.is_empty() {
            return None;
        }
        self.commits += 1;
        self.in_flight = Some(InFlight::Commit(keys));
        Some(commit)
    }

    fn rest(&mut self, key: String, reason: &str, unix_ms: u64) {
        if self.resting.len() < MAX_RESTING {
            self.resting.insert(key.clone(), unix_ms + REST_MS);
        } else {
            self.retry_at_ms = unix_ms + RETRY_CALL_AFTER_MS;
        }
        self.notices.push(Notice::KeyedFailed { key, reason: reason.to_owned() });
    }

    fn answer_questions(&mut self, unix_ms: u64) {
        for (question, deadline_ms) in std::mem::take(&mut self.questions) {
            let is_committing = matches!(&self.in_flight, Some(InFlight::Commit(groups)) if groups.iter().any(|(key, _)| *key == question.key));
            match self
                .loaded
                .get(&question.key)
                .filter(|_| !is_committing && !self.outdated.contains(&question.key))
            {
                Some(record) => {
                    let answer = self.answer(record, &question);
                    if let Err(reason) = &answer {
                        self.notices.push(Notice::KeyedFailed {
                            key: question.key.clone(),
                            reason: format!("answer: {reason}"),
                        });
                    }
                    self.send_answer(&question, answer.ok());
                }
                None if unix_ms >= deadline_ms => self.send_answer(&question, None),
                None => self.questions.push((question, deadline_ms)),
            }
        }
    }

    fn answer(&self, record: &Loaded, question: &KeyQuestion) -> Result<Vec<u8>, String> {
        let data = record.data.as_ref()?.as_ref();
        let answer = catch_panic("answer", || {
            self.kinds.rules(&record.key)?.answer(&record.key, data, &question.data)
        })?;
        let answer = answer.map_err(|error| error.to_string())?;
        within_limit("bytes in an answer", answer.len(), MAX_ANSWER_BYTES)
            .map_err(|refusal| refusal.to_string())?;
        Ok(answer)
    }

    fn send_answer(&mut self, question: &KeyQuestion, answer: Option<Vec<u8>>) {
        if let Ok(news) = self.relay.to(&question.zone) {
            news.answers.push(KeyAnswer { number: question.number, data: answer.map(Into::into) });
        }
    }

    fn unload_idle(&mut self, unix_ms: u64) {
        let work = &self.work;
        self.loaded.retain(|key, record| {
            work.contains_key(key) || unix_ms < record.fresh_unix_ms + UNLOAD_AFTER_MS
        });
        let mut bytes: usize = self.loaded.values().map(Loaded::bytes).sum();
        if self.loaded.len() <= MAX_LOADED && bytes <= MAX_LOADED_BYTES {
            return;
        }
        let idle = self.loaded.values().filter(|record| !work.contains_key(&record.key));
        let oldest_first: BTreeSet<(u64, String)> =
            idle.map(|record| (record.fresh_unix_ms, record.key.clone())).collect();
        // Well under the limits, so that this is not done again at once.
        for (_, key) in oldest_first {
            if self.loaded.len() <= MAX_LOADED * 3 / 4 && bytes <= MAX_LOADED_BYTES * 3 / 4 {
                return;
            }
            bytes -= self.loaded.remove(&key).map_or(0, |record| record.bytes());
        }
    }
}

/// What a record is to handle in one group, and whether that is all of its parcels. One that is to be tried
/// singly shares its group with nothing.
fn messages_of(
    record: &Loaded,
    parcels: Vec<v1::Parcel>,
    unix_ms: u64,
    may_run_timers: bool,
) -> (Vec<Message>, bool) {
    let before_single = parcels.iter().position(|parcel| parcel.singly).unwrap_or(parcels.len());
    let is_single = before_single == 0 && !parcels.is_empty();
    let mut due: Vec<(u64, u64)> =
        record.state.timers.iter().map(|(tag, due_ms)| (*due_ms, *tag)).collect();
    due.retain(|(due_ms, _)| *due_ms <= unix_ms && may_run_timers && !is_single);
    due.sort_unstable();
    let (count, is_whole) = (before_single.max(1), before_single.max(1) >= parcels.len());
    let parcels = parcels.into_iter().take(count).map(|parcel| Message::Parcel(Box::new(parcel)));
    (due.into_iter().map(|(_, tag)| Message::Timer(tag)).chain(parcels).collect(), is_whole)
}
