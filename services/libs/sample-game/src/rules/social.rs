//! Chat and parties. The engine does the work; a game would add its own checks here, such as mutes.

use throng_world::{Channel, EntityId, Outcome, PartyAction, RecordId};

use super::{Zone, guilds, players::tell, refusals, tells};
use crate::messages::{PartyOrder, Say, notice, party_order::Kind, say};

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

#[derive(Clone, Default)]
pub(super) struct Parties {
    /// Who has invited which name, until the party service has answered.
    invitations: Vec<(EntityId, String)>,
}

impl Parties {
    pub(super) fn order(
        &mut self,
        zone: &mut Zone,
        player: EntityId,
        order: PartyOrder,
    ) -> Outcome {
        match order.kind.ok_or_else(refusals::unknown_action)? {
            Kind::Invite(name) => {
                zone.party(player, PartyAction::Invite(name.clone()))?;
                self.invitations.push((player, name));
                Ok(())
            }
            Kind::Accept(party) => zone.party(player, PartyAction::Accept(party)),
            Kind::Leave(_) => zone.party(player, PartyAction::Leave),
            Kind::Kick(member) => zone.party(player, PartyAction::Kick(RecordId(member))),
            Kind::Promote(member) => zone.party(player, PartyAction::Promote(RecordId(member))),
        }
    }

    pub(super) fn report_invitations(&mut self, zone: &mut Zone) {
        let is_over = |(player, _): &mut (EntityId, String)| {
            zone.knows_party_of(*player) || zone.data(*player).is_err()
        };
        for (player, name) in self.invitations.extract_if(.., is_over).collect::<Vec<_>>() {
            tell(zone, player, notice::Kind::InvitationAnswered(name));
        }
    }
}
