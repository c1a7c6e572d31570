//! A zone's calls for parcels, questions, searches and topics, and what comes back or is pushed.

use throng_proto::v1::{
    self, CharacterSearches, ZoneCall, ZoneNews, ZoneReply, item, zone_call, zone_reply,
};

use super::Simulation;
use crate::{FoundCharacter, Game, RecordId, RequestId, TopicMessage, ids::ViewerId};

const SEARCHES_PER_CALL: usize = 128;

impl<G: Game> Simulation<G> {
    /// Takes the reply to one of [`Output::calls`](super::Output::calls), or `None` if there was none.
    pub fn replied(&mut self, call: &ZoneCall, reply: Option<ZoneReply>) {
        use zone_reply::Kind::{Fetched, Found};
        match (&call.kind, reply.and_then(|reply| reply.kind)) {
            (Some(zone_call::Kind::Fetch(_)), Some(Fetched(reply))) => {
                self.fetched(call.number, Some(reply))
            }
            (Some(zone_call::Kind::Fetch(_)), _) => self.fetched(call.number, None),
            (Some(zone_call::Kind::Search(_)), Some(Found(reply))) => self.searched(reply.results),
            (Some(zone_call::Kind::Search(_)), _) => {
                // Those that wait behind it would only wait as long again.
                let requests = &mut self.zone.requests;
                requests.searching.extend(requests.searches.drain(..).map(|(request, _)| request));
                self.searched(Vec::new());
            }
            _ => self.zone.relay.answered(),
        }
    }

    pub fn pushed(&mut self, news: ZoneNews) {
        self.hear_of_parcels(&news);
        if news.origin != self.zone.name {
            news.publications.into_iter().for_each(|publication| self.zone.topics.add(publication));
        }
        for answer in news.answers {
            if let Some((request, _)) = self.zone.requests.questions.remove(&answer.number) {
                self.answered(request, answer.data.map(Into::into));
            }
        }
        self.zone.social.pushed(news.news.unwrap_or_default(), news.letters_wait);
    }

    /// The part of [`Simulation::pushed`] that runs no rule, and so can be called between ticks.
    pub fn hear_of_parcels(&mut self, news: &ZoneNews) {
        self.zone.inboxes.wanted.extend(news.receivers.iter().copied().map(RecordId));
        self.zone.inboxes.wants_arrivals |= news.must_fetch && news.receivers.is_empty();
    }

    pub(super) fn give_up_questions(&mut self) {
        let tick = self.zone.space.tick();
        let late =
            self.zone.requests.questions.extract_if(.., |_, (_, deadline)| *deadline <= tick);
        for request in late.map(|(_, (request, _))| request).collect::<Vec<RequestId>>() {
            self.answered(request, None);
        }
    }

    /// Each message is encoded once, and goes to each gateway once.
    pub(super) fn deliver_publications(&mut self) {
        for publication in self.zone.topics.take_due() {
            let message = TopicMessage::from_wire(&publication);
            let listeners = self.zone.topics.listeners(&message.topic);
            let mut viewers: Vec<ViewerId> = Vec::new();
            self.contained_rule("hears", |game, zone| {
                let hearers = listeners
                    .iter()
                    .flatten()
                    .filter(|player| game.hears(zone, **player, &message));
                viewers = hearers.filter_map(|player| zone.viewer_of_topics(*player)).collect();
                Ok(())
            });
            if let Some(wire) = publication.message.filter(|_| !viewers.is_empty()) {
                self.zone.space.broadcast(item::Kind::Topic(wire), Some(&viewers));
            }
            if listeners.contains(&None) {
                self.contained_rule("published", |game, zone| game.published(zone, &message));
            }
        }
    }

    pub(super) fn collect_calls(&mut self) {
        self.poll_for_parcels();
        let fetch = self.take_fetch();
        self.output.calls.extend(fetch);
        self.output.calls.extend(self.zone.relay.take_call(&self.zone.name, &mut self.zone.rng));
        let requests = &mut self.zone.requests;
        if requests.searching.is_empty() && !requests.searches.is_empty() {
            let searches;
            (requests.searching, searches) =
                requests.searches.drain(..requests.searches.len().min(SEARCHES_PER_CALL)).unzip();
            let kind = Some(zone_call::Kind::Search(CharacterSearches { searches }));
            self.output.calls.push(ZoneCall { kind, ..ZoneCall::default() });
        }
        self.output.topic_changes = std::mem::take(&mut self.zone.topics.changes);
    }

    /// A search without a result has failed.
    fn searched(&mut self, results: Vec<v1::FoundCharacters>) {
        let mut results = results.into_iter();
        for request in std::mem::take(&mut self.zone.requests.searching) {
            self.zone.requests.outstanding -= 1;
            let found = results.next().map(|found| {
                found.characters.into_iter().map(|one| self.as_known_here(one)).collect()
            });
            if self.is_open() {
                self.rule("found", |game, zone| game.found(zone, request, found));
            }
        }
    }

    /// SQL hears a moment late of who hides.
    fn as_known_here(&self, found: v1::FoundCharacter) -> FoundCharacter {
        let record = RecordId(found.record);
        let is_hidden = self.zone.entity_of(record).is_some_and(|id| self.zone.is_hidden(id));
        FoundCharacter {
            record,
            name: found.name,
            zone: Some(found.zone).filter(|zone| !zone.is_empty() && !is_hidden),
        }
    }
}
