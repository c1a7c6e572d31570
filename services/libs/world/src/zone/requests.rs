//! What a rule asks and hears of at a later tick: work of its own, a keyed record's answer, or where
//! characters are. The world only carries the request out to its driver, and the answer back in.

use std::{
    collections::{BTreeMap, VecDeque},
    pin::Pin,
    time::Duration,
};

use throng_proto::{
    Code,
    v1::{CharacterSearch, KeyQuestion},
    zone_name,
};

use super::Zone;
use crate::{Game, Outcome, RecordId, Refusal, RequestId, refusal::within_limit};

const MAX_OUTSTANDING: usize = 1024;
pub const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_QUESTION_BYTES: usize = 4096;
const ANSWER_WITHIN: Duration = Duration::from_secs(5);
const MAX_SEARCHED_RECORDS: usize = 512;

pub type Work = Pin<Box<dyn Future<Output = Vec<u8>> + Send>>;

#[derive(Default)]
pub(crate) struct Requests {
    pub new: Vec<(RequestId, Work)>,
    pub outstanding: usize,
    count: u64,
    /// Questions to keyed records, each with the tick at which it is given up. Their numbers are random,
    /// so that an answer to an earlier run of the zone matches none.
    pub questions: BTreeMap<u64, (RequestId, u32)>,
    pub searches: VecDeque<(RequestId, CharacterSearch)>,
    /// Those in the call under way.
    pub searching: Vec<RequestId>,
}

impl Requests {
    fn require_room(&self) -> Outcome {
        within_limit("requests under way", self.outstanding + 1, MAX_OUTSTANDING)
    }

    fn begin(&mut self) -> Outcome<RequestId> {
        self.require_room()?;
        self.outstanding += 1;
        self.count += 1;
        Ok(RequestId(self.count))
    }
}

/// A character, as [`Game::found`] hears of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FoundCharacter {
    pub record: RecordId,
    pub name: String,
    /// `None` if it is offline, between two zones, or hidden.
    pub zone: Option<String>,
}

/// # Requests, questions and searches
///
/// Each is answered at a later tick, by when the player who asked may be gone. A zone has 1,024 under way at most.
impl<G: Game> Zone<G> {
    /// Runs `work` on a tokio runtime, away from the tick. It must not block either. [`Game::answered`] gets its
    /// result at a later tick, or `None` if it panicked or took over 30 s. If the zone ends first, nothing is called.
    ///
    /// ```
    /// # use throng_world::*;
    /// # async fn fetch_rank(name: String) -> Vec<u8> { Vec::new() }
    /// fn ask_rank<G: Game>(zone: &mut Zone<G>, player: EntityId) -> Outcome<RequestId> {
    ///     let name = zone.player_name(player).unwrap_or_default().to_owned();
    ///     zone.request(fetch_rank(name))
    /// }
    /// ```
    pub fn request(
        &mut self,
        work: impl Future<Output = Vec<u8>> + Send + 'static,
    ) -> Outcome<RequestId> {
        let request = self.requests.begin()?;
        self.requests.new.push((request, Box::pin(work)));
        Ok(request)
    }

    /// Asks a keyed record a question of 4 KiB at most. It creates and saves nothing. [`Game::answered`]
    /// gets the [answer](crate::KeyedRules::answer), or `None` if there is none within 5 s.
    ///
    /// It refuses with `BAD_KEY` and `UPGRADING` as [`Zone::send`] does.
    pub fn ask(&mut self, key: &str, question: Vec<u8>) -> Outcome<RequestId> {
        self.require_upgraded()?;
        self.postage.check_key(key)?;
        within_limit("bytes in a question", question.len(), MAX_QUESTION_BYTES)?;
        self.requests.require_room()?;
        let number = self.rng.u64(..);
        let question = KeyQuestion {
            zone: self.name.clone(),
            number,
            key: key.to_owned(),
            data: question.into(),
        };
        self.relay.to(&zone_name::shard_of(key))?.questions.push(question);
        let request = self.requests.begin()?;
        self.requests.questions.insert(number, (request, self.tick_after(ANSWER_WITHIN)));
        Ok(request)
    }

    /// Looks for the character with a name as a player would type it, online or not. [`Game::found`] gets
    /// that one, or none.
    pub fn find_character(&mut self, name: &str) -> Outcome<RequestId> {
        if !super::talk::could_be_name(name) {
            return Err(Refusal::with_code(Code::NO_SUCH_PLAYER, "no character has such a name"));
        }
        self.search(CharacterSearch { name: name.to_owned(), records: Vec::new() })
    }

    /// Looks up the names and zones of 512 characters at most. [`Game::found`] gets those that exist, in
    /// this order.
    pub fn find_characters(&mut self, records: &[RecordId]) -> Outcome<RequestId> {
        within_limit("characters in a search", records.len(), MAX_SEARCHED_RECORDS)?;
        self.search(CharacterSearch {
            name: String::new(),
            records: records.iter().map(|id| id.0).collect(),
        })
    }

    fn search(&mut self, search: CharacterSearch) -> Outcome<RequestId> {
        let request = self.requests.begin()?;
        self.requests.searches.push_back((request, search));
        Ok(request)
    }
}
