//! Chat and parties. They go through the game's rules, so that a game decides who may do what.

use throng_proto::{
    Channel, Code,
    v1::{Chat, Done, Member, PartyRequest, chat, item, party_request::Kind},
};
use throng_text::{lines, names};

use super::Zone;
use crate::{EntityId, Game, Outcome, RecordId, Refusal, social::Delivery};

const LOCAL_METRES: f32 = 50.0;
const MAX_CHAT_CHARACTERS: usize = 256;
const MAX_NAME_BYTES: usize = 128;

/// Something that a player does about a party.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum PartyAction {
    /// The leader invites a character who is playing, in any zone, by name. It founds a party if the player has
    /// none. One who is hidden from the leader counts as offline. An invitation lasts 60 s.
    Invite(String),
    /// Accepts the invitation to the party with this id.
    Accept(u64),
    Leave,
    /// The leader removes a member.
    Kick(RecordId),
    /// Hands the lead to another member.
    Promote(RecordId),
}

/// A party, as this zone last heard of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Party {
    pub id: u64,
    pub leader: RecordId,
    /// All of them, wherever they are, in the order of their joining.
    pub members: Vec<PartyMember>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PartyMember {
    pub record: RecordId,
    pub name: String,
    /// `None` while the member is in no zone.
    pub zone: Option<String>,
}

/// # Chat and parties
///
/// Clients ask for both through the game's actions, so the rules decide who may. Mutes and filters are the game's.
impl<G: Game> Zone<G> {
    /// Says a line for a player. The speaker hears it too.
    ///
    /// It refuses with `BAD_CHAT` a line that is blank, is over 256 characters, has a line break, or could change
    /// the direction of the text around it. It refuses with `TOO_TALKATIVE` past a player's 2 lines a second, in
    /// bursts of 10, or the zone's 40 local and zone lines a second, in bursts of 80.
    pub fn chat(&mut self, speaker: EntityId, channel: Channel, text: &str) -> Outcome {
        let (player, text) = (self.player_mut(speaker)?, text.trim());
        let (character, from) = (player.record, player.name.clone());
        check_line(text)?;
        if channel == Channel::Party {
            return self.request_of_party(character, Kind::Say(text.to_owned()), false);
        }
        self.social.allow_line(Some(character), self.space.tick())?;
        let listeners =
            (channel != Channel::Zone).then(|| self.space.viewers_near(speaker, LOCAL_METRES));
        let line = item::Kind::Chat(Chat {
            channel: chat::Channel::from(channel).into(),
            from,
            text: text.to_owned(),
        });
        self.space.broadcast(line, listeners.as_deref());
        Ok(())
    }

    /// Passes a request to the party service. `Ok` means only that it is on its way: the player hears the outcome
    /// from the engine, as a new roster or a refusal. It counts against the player's rate of [chat](Zone::chat).
    ///
    /// A party has 40 members at most, with its open invitations. Logging out keeps a member's place. When the
    /// leader leaves the party, or has been in no zone for 2 minutes, the longest-standing member who is in the
    /// world leads. When a departure leaves one member and no open invitation, the party ends.
    pub fn party(&mut self, player: EntityId, action: PartyAction) -> Outcome {
        let character = self.player_mut(player)?.record;
        let sees_guest = matches!(&action, PartyAction::Invite(name)
            if name.len() <= MAX_NAME_BYTES && self.sees_hidden_player(player, name));
        let kind = match action {
            PartyAction::Invite(name) if !could_be_name(&name) => {
                return Err(Refusal::with_code(
                    Code::NO_SUCH_PLAYER,
                    "no character has such a name",
                ));
            }
            PartyAction::Invite(name) => Kind::Invite(name),
            PartyAction::Accept(party) => Kind::Accept(party),
            PartyAction::Leave => Kind::Leave(Done {}),
            PartyAction::Kick(member) => Kind::Kick(member.0),
            PartyAction::Promote(member) => Kind::Promote(member.0),
        };
        self.request_of_party(character, kind, sees_guest)
    }

    /// The player's party, whole. It is `None` too for a moment after the player has arrived.
    pub fn party_of(&self, player: EntityId) -> Option<Party> {
        let roster = self.social.roster_of(self.record(player)?)?;
        let member = |member: &Member| PartyMember {
            record: RecordId(member.character),
            name: member.name.clone(),
            zone: Some(member.zone.clone()).filter(|zone| !zone.is_empty()),
        };
        let members = roster.members.iter().map(member).collect();
        Some(Party { id: roster.party, leader: RecordId(roster.leader), members })
    }

    /// False for a moment after the player has arrived, while [`Zone::party_of`] may not have its party yet,
    /// and from [`Zone::party`] until the player has been sent the outcome.
    pub fn knows_party_of(&self, player: EntityId) -> bool {
        self.record(player).is_some_and(|character| self.social.knows_party_of(character))
    }

    /// The other members of a player's party who are in this zone. They see one another at any distance, unless
    /// hidden. A roster shows every member's zone, so take one who must not be found out of the party.
    pub fn party_members(&self, player: EntityId) -> Vec<EntityId> {
        self.record(player).map(|character| self.social.companions(character)).unwrap_or_default()
    }

    /// Sets the health that a player's party sees in its roster, in any zone.
    pub fn set_party_health(&mut self, player: EntityId, percent: u8) -> Outcome {
        let character = self.player_mut(player)?.record;
        self.social.set_health(character, percent.min(100).into());
        Ok(())
    }

    fn request_of_party(&mut self, character: RecordId, kind: Kind, sees_guest: bool) -> Outcome {
        let request = PartyRequest {
            character: character.0,
            kind: Some(kind),
            sees_guest,
            request: self.request_number,
            hidden: false,
        };
        self.social.request(request, self.space.tick())
    }

    fn sees_hidden_player(&self, viewer: EntityId, name: &str) -> bool {
        let keys = names::typed_keys(name);
        self.space
            .revealed_to(viewer)
            .filter_map(|id| self.player_name(id))
            .any(|name| keys.contains(&names::key(name)))
    }

    pub(crate) fn deliver_party_news(&mut self) {
        for (player, delivery) in self.social.take_deliveries() {
            match delivery {
                Delivery::Item(item) => self.send_item(player, item),
                Delivery::Companions(members) => self.space.set_party(player, members),
            }
        }
    }
}

pub(super) fn check_line(text: &str) -> Outcome {
    if text.chars().count() > MAX_CHAT_CHARACTERS || lines::is_blank(text) {
        return Err(Refusal::with_code(
            Code::BAD_CHAT,
            format!("a line is 1 to {MAX_CHAT_CHARACTERS} characters, on one line"),
        ));
    }
    lines::check(text).map_err(|cause| Refusal::with_code(Code::BAD_CHAT, cause))
}

pub(super) fn could_be_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES && lines::check(name).is_ok()
}
