//! Chat and parties. The engine does the work; a game would add its own checks here, such as mutes.

use throng_world::{Channel, EntityId, Outcome, PartyAction, RecordId};

use super::{Zone, guilds, refusals, tells};
use crate::messages::{PartyOrder, Say, party_order::Kind, say};

pub(super) fn say(zone: &mut Zone, player: EntityId, line: &Say) -> Outcome {
    let channel = match line.channel() {
        say::Channel::Local => Channel::Local,
        say::Channel::Party => Channel::Party,
        say::Channel::Zone => Channel::Zone,
        say::Channel::World => return zone.say(player, tells::WORLD, &line.text),
        say::Channel::Guild => {
            return match zone.data(player)?.saved.guild.as_str() {
                "" => Err(refusals::no_guild()),
                guild => zone.say(player, &guilds::key_of(guild), &line.text),
            };
        }
    };
    zone.chat(player, channel, &line.text)
}

pub(super) fn order(zone: &mut Zone, player: EntityId, order: PartyOrder) -> Outcome {
    let action = match order.kind.ok_or_else(refusals::unknown_action)? {
        Kind::Invite(name) => PartyAction::Invite(name),
        Kind::Accept(party) => PartyAction::Accept(party),
        Kind::Leave(_) => PartyAction::Leave,
        Kind::Kick(member) => PartyAction::Kick(RecordId(member)),
        Kind::Promote(member) => PartyAction::Promote(RecordId(member)),
    };
    zone.party(player, action)
}
