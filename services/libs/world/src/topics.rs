//! Who in a zone is subscribed to what, and the messages that are to be delivered at the end of the tick.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;
use throng_proto::{
    Code, check_key,
    v1::{self, Publication},
};

use crate::{EntityId, Outcome, RecordId, Refusal, refusal::within_limit};

const MAX_OF_PLAYER: usize = 32;
const MAX_OF_ZONE: usize = 1024;
const MAX_DATA_BYTES: usize = 1024;
/// Further messages are dropped.
const MAX_WAITING: usize = 1024;
const MAX_PER_TICK: usize = 128;

/// Something that has been published on a topic.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TopicMessage {
    pub topic: String,
    /// The character that said or sent it, with its name in `from`.
    pub speaker: Option<RecordId>,
    pub from: String,
    /// A line of chat has text, and any other message has data.
    pub text: String,
    pub data: Vec<u8>,
}

impl TopicMessage {
    pub(crate) fn from_wire(publication: &Publication) -> Self {
        let v1::TopicMessage { topic, from, text, data } =
            publication.message.clone().unwrap_or_default();
        let speaker = Some(RecordId(publication.speaker)).filter(|speaker| speaker.0 != 0);
        Self { topic, speaker, from, text, data: data.into() }
    }
}

/// Without a speaker or text.
pub(crate) fn checked_message(topic: &str, data: Vec<u8>) -> Outcome<v1::TopicMessage> {
    check_topic(topic)?;
    within_limit("bytes in a topic's message", data.len(), MAX_DATA_BYTES)?;
    Ok(v1::TopicMessage {
        topic: topic.to_owned(),
        data: data.into(),
        ..v1::TopicMessage::default()
    })
}

fn check_topic(topic: &str) -> Outcome {
    check_key(topic)
        .map_err(|fix| Refusal::with_code(Code::BAD_KEY, format!("for a topic's name, {fix}")))
}

/// A player, or with `None` the zone's own rules.
pub(crate) type Listener = Option<EntityId>;

#[derive(Default)]
pub(crate) struct Topics {
    listeners: FxHashMap<String, BTreeSet<Listener>>,
    of_listener: FxHashMap<Listener, BTreeSet<String>>,
    /// Topics that have got their first listener, or lost their last.
    pub changes: Vec<(String, bool)>,
    waiting: VecDeque<Publication>,
}

impl Topics {
    pub(crate) fn subscribe(&mut self, listener: Listener, topic: &str) -> Outcome {
        check_topic(topic)?;
        let topics = self.of_listener.entry(listener).or_default();
        let limit = if listener.is_some() { MAX_OF_PLAYER } else { MAX_OF_ZONE };
        within_limit("subscriptions", topics.len() + usize::from(!topics.contains(topic)), limit)?;
        topics.insert(topic.to_owned());
        let listeners = self.listeners.entry(topic.to_owned()).or_default();
        if listeners.is_empty() {
            self.changes.push((topic.to_owned(), true));
        }
        listeners.insert(listener);
        Ok(())
    }

    pub(crate) fn unsubscribe(&mut self, listener: Listener, topic: &str) {
        self.of_listener.entry(listener).and_modify(|topics| _ = topics.remove(topic));
        let Some(listeners) = self.listeners.get_mut(topic) else { return };
        listeners.remove(&listener);
        if listeners.is_empty() {
            self.listeners.remove(topic);
            self.changes.push((topic.to_owned(), false));
        }
    }

    pub(crate) fn forget(&mut self, player: EntityId) {
        for topic in self.of_listener.remove(&Some(player)).unwrap_or_default() {
            self.unsubscribe(Some(player), &topic);
        }
    }

    pub(crate) fn listeners(&self, topic: &str) -> Vec<Listener> {
        self.listeners.get(topic).into_iter().flatten().copied().collect()
    }

    pub(crate) fn add(&mut self, publication: Publication) {
        let is_heard = publication
            .message
            .as_ref()
            .is_some_and(|message| self.listeners.contains_key(&message.topic));
        if is_heard && self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(publication);
        }
    }

    pub(crate) fn take_due(&mut self) -> Vec<Publication> {
        self.waiting.drain(..self.waiting.len().min(MAX_PER_TICK)).collect()
    }
}
