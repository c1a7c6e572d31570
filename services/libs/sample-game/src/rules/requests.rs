//! Actions that go on at a later tick, when a keyed record or a search for characters has answered.

use std::collections::HashMap;

use throng_world::{Code, EntityId, FoundCharacter, Outcome, Refusal, RequestId};

use super::{Zone, bags::Promise, guilds, mail, refusals, tells};
use crate::messages::Post;

const MAX_OF_PLAYER: usize = 4;

/// How far an action has come.
pub(super) enum Step {
    Done,
    Sent(Promise),
    Asked(RequestId, Then),
}

/// What is to be done with an answer.
#[derive(Clone)]
pub(super) enum Then {
    /// It is a notice for the player.
    Show,
    FindMembers,
    ShowRoster,
    Post(Post),
    Tell(String),
    Ignore(bool),
}

pub(super) enum Answer {
    Bytes(Vec<u8>),
    Characters(Vec<FoundCharacter>),
}

#[derive(Clone, Default)]
pub(super) struct Requests(HashMap<RequestId, (EntityId, Then)>);

impl Requests {
    /// One player must not use up the zone's requests.
    pub(super) fn require_room(&self, player: EntityId) -> Outcome {
        let under_way = self.0.values().filter(|(asker, _)| *asker == player).count();
        if under_way < MAX_OF_PLAYER { Ok(()) } else { Err(refusals::not_ready()) }
    }

    pub(super) fn add(&mut self, request: RequestId, player: EntityId, then: Then) {
        self.0.insert(request, (player, then));
    }

    /// The player who has asked, and how its action goes on. `None` if that player has gone.
    pub(super) fn resume(
        &mut self,
        zone: &mut Zone,
        request: RequestId,
        answer: Option<Answer>,
    ) -> Option<(EntityId, Outcome<Step>)> {
        let (player, then) =
            self.0.remove(&request).filter(|(player, _)| zone.data(*player).is_ok())?;
        Some((player, resume(zone, player, then, answer)))
    }
}

fn resume(zone: &mut Zone, player: EntityId, then: Then, answer: Option<Answer>) -> Outcome<Step> {
    let named = |mut found: Vec<FoundCharacter>| {
        found
            .pop()
            .ok_or_else(|| Refusal::with_code(Code::NO_SUCH_PLAYER, "no character has that name"))
    };
    match (then, answer) {
        (Then::Show, Some(Answer::Bytes(notice))) => zone.tell(player, notice).map(|()| Step::Done),
        (Then::FindMembers, Some(Answer::Bytes(guild))) => guilds::find_members(zone, &guild),
        (Then::ShowRoster, Some(Answer::Characters(found))) => {
            guilds::show_roster(zone, player, found)
        }
        (Then::Post(post), Some(Answer::Characters(found))) => {
            mail::post(zone, player, named(found)?.record, post)
        }
        (Then::Tell(text), Some(Answer::Characters(found))) => {
            tells::send(zone, player, named(found)?, text)
        }
        (Then::Ignore(on), Some(Answer::Characters(found))) => {
            tells::ignore(zone, player, named(found)?, on)
        }
        _ => Err(Refusal::with_code(Code::UNAVAILABLE, "there was no answer; try again")),
    }
}
