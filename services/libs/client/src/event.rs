//! What a game hears from its session.

use std::time::Duration;

use crate::{Channel, Error, Motion};

/// Events about other entities come when the drawn time reaches them, and bursts of enters and
/// effects are spread over several polls. The rest come as soon as they are received.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The player is in this zone now, or it has restarted. All that was in view has left first.
    #[non_exhaustive]
    Arrived {
        zone: String,
    },
    /// The server has put the player here. Go on from it.
    Placed(Motion),
    /// Follows `Placed` if that place is on a carrier, and gives it relative to that.
    #[non_exhaustive]
    PlacedAboard {
        carrier: u32,
        motion: Motion,
    },
    /// How the player may move from now on.
    #[non_exhaustive]
    Mobility {
        speed: f32,
        jump_speed: f32,
        flying: bool,
    },
    /// An entity has come into view, whole. The player's own does too.
    Entered(u32),
    /// A slot of an entity's public state was replaced.
    #[non_exhaustive]
    Changed {
        id: u32,
        slot: u32,
    },
    Left(u32),
    Effect(Effect),
    /// A message from the game's rules.
    Message(Vec<u8>),
    /// A slot of the state that only this player sees was replaced.
    #[non_exhaustive]
    OwnState {
        slot: u32,
        data: Vec<u8>,
    },
    /// The player's party, whole, or `None` if the player is in none now.
    Party(Option<Party>),
    #[non_exhaustive]
    Invited {
        party: u64,
        from: String,
    },
    /// The text is a player's, so show it as plain text.
    #[non_exhaustive]
    Chat {
        channel: Channel,
        from: String,
        text: String,
    },
    /// A message on a topic that the rules have subscribed the player to. A line of chat has `text`, which is
    /// a player's, so show it as plain text. Any other has `data`. `from` is empty for the rules' own.
    #[non_exhaustive]
    Topic {
        topic: String,
        from: String,
        text: String,
        data: Vec<u8>,
    },
    /// A game master's words to everyone. Show them as plain text.
    Announcement(String),
    /// The answer to a command, as lines for a fixed-width font and as one JSON object.
    #[non_exhaustive]
    Reply {
        text: String,
        json: String,
    },
    /// The zone is full, and the login waits; see [`Login::wait_in_queue`](crate::Login::wait_in_queue).
    #[non_exhaustive]
    Queued {
        /// 1 for the next to enter.
        place: u32,
        length: u32,
    },
    /// The logout takes this long, unless it is refused with `LOGOUT_INTERRUPTED` meanwhile.
    Leaving(Duration),
    /// A renewed token was taken, or a game master's role has ended with its token.
    #[non_exhaustive]
    Role {
        game_master: bool,
    },
    /// The last event after [`Client::return_to_lobby`](crate::Client::return_to_lobby).
    InLobby,
    /// A move, an action, a command, a token or a logout was refused. The connection goes on.
    Refused(Error),
    /// The connection broke, and the client is making a new one.
    Reconnecting(Error),
    /// The last event.
    Disconnected(Error),
}

/// One target's share of an effect, or an effect without a target in view.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    pub kind: u32,
    pub urgent: bool,
    pub data: Vec<u8>,
    /// `None` if the effect has no source, or the source is not in view.
    pub source: Option<u32>,
    pub target: Option<u32>,
    pub amount: i32,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Party {
    pub id: u64,
    pub version: u64,
    /// A member's `character`.
    pub leader: u64,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    pub character: u64,
    pub name: String,
    /// `None` while the member is in no zone.
    pub zone: Option<String>,
    pub health_percent: u32,
}

impl Party {
    pub(crate) fn from_wire(roster: throng_proto::v1::Roster) -> Option<Self> {
        let members: Vec<Member> = (roster.members.into_iter())
            .map(|member| Member {
                character: member.character,
                name: member.name,
                zone: Some(member.zone).filter(|zone| !zone.is_empty()),
                health_percent: member.health_percent,
            })
            .collect();
        (!members.is_empty()).then_some(Self {
            id: roster.party,
            version: roster.version,
            leader: roster.leader,
            members,
        })
    }
}
