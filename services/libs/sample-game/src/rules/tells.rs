//! Tells and world chat, which are topics, and ignoring a speaker.

use throng_world::{
    Code, EntityId, FoundCharacter, Outcome, RecordId, Refusal, Save, TopicMessage,
};

use super::{
    Zone,
    players::{character_of, tell},
    requests::Step,
};
use crate::messages::{Ignore, Tell, notice};

pub(super) const WORLD: &str = "world";
const MAX_IGNORED: usize = 50;

pub(super) fn topic_of(character: RecordId) -> String {
    format!("character:{character}")
}

pub(super) fn arrive(zone: &mut Zone, player: EntityId) -> Outcome {
    zone.subscribe(player, WORLD)?;
    zone.subscribe(player, &topic_of(character_of(zone, player)?))
}

/// Goes on once the listener is found. One who is hidden counts as offline.
pub(super) fn send(
    zone: &mut Zone,
    player: EntityId,
    listener: FoundCharacter,
    text: String,
) -> Outcome<Step> {
    if listener.zone.is_none() {
        return Err(Refusal::with_code(
            Code::NO_SUCH_PLAYER,
            format!("{} is not online", listener.name),
        ));
    }
    zone.say(player, &topic_of(listener.record), &text)?;
    tell(zone, player, notice::Kind::Told(Tell { to: listener.name, text }));
    Ok(Step::Done)
}

pub(super) fn ignore(
    zone: &mut Zone,
    player: EntityId,
    other: FoundCharacter,
    on: bool,
) -> Outcome<Step> {
    let ignored = &mut zone.edit(player, Save::Soon)?.saved.ignored;
    ignored.retain(|id| *id != other.record.0);
    if on && ignored.len() >= MAX_IGNORED {
        return Err(Refusal::with_code(
            Code::OVER_LIMIT,
            format!("a character ignores {MAX_IGNORED} others at most"),
        ));
    } else if on {
        ignored.push(other.record.0);
    }
    tell(zone, player, notice::Kind::Ignoring(Ignore { name: other.name, on }));
    Ok(Step::Done)
}

pub(super) fn hears(zone: &Zone, player: EntityId, message: &TopicMessage) -> bool {
    let is_ignored = |speaker: RecordId| {
        zone.data(player).is_ok_and(|data| data.saved.ignored.contains(&speaker.0))
    };
    !message.speaker.is_some_and(is_ignored)
}
