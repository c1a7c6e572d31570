//! Every reason for which Throng refuses something or ends a connection. Codes never change meaning.

use std::fmt;

use crate::v1::Refusal;

/// The stable number of a refusal. It is shown as eight hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code(pub u32);

macro_rules! codes {
    ($($number:literal $name:ident $meaning:literal)*) => {
        impl Code {
            $(#[doc = $meaning] pub const $name: Self = Self($number);)*

            /// The engine's codes, each with its name and meaning.
            #[doc(hidden)]
            pub const ALL: &[(Self, &str, &str)] = &[$((Self::$name, stringify!($name), $meaning)),*];
        }
    };
}

codes! {
    0x0001_0001 MALFORMED_MESSAGE "The message is not a valid ClientMessage."
    0x0001_0002 MESSAGE_TOO_LARGE "The message is over the size limit."
    0x0001_0003 TOO_MANY_MESSAGES "The client sent messages faster than the rate limit."
    0x0001_0004 UNEXPECTED_MESSAGE "The message does not belong at this stage of the connection."
    0x0001_0005 PROTOCOL_MISMATCH "The server does not speak the client's protocol version."
    0x0001_0006 BUILD_MISMATCH "The client's game build is not the server's."
    0x0001_0007 TIMED_OUT "The client took too long to say hello or to enter the world."
    0x0001_0008 TOO_SLOW "The client fell too far behind in reading or acknowledging."
    0x0001_0009 SERVER_FULL "The gateway is at its connection limit."
    0x0001_000A TOO_MANY_CONNECTIONS "The account is at its connection limit on this gateway."
    0x0002_0001 BAD_TOKEN "The token is malformed, wrongly signed or not for this server."
    0x0002_0002 TOKEN_EXPIRED "The token has expired."
    0x0002_0003 NOT_ALLOWED "This needs the game master role."
    0x0002_0004 BAD_COMMAND "A game master's command is not understood, or cannot be carried out."
    0x0002_0005 BANNED "The account is banned."
    0x0003_0001 NO_SUCH_CHARACTER "The account has no character with this id."
    0x0003_0002 BAD_NAME "The name breaks the naming rules."
    0x0003_0003 NAME_TAKEN "Another character has this name."
    0x0003_0004 TOO_MANY_CHARACTERS "The account is at its character limit."
    0x0003_0005 CHARACTER_IN_PLAY "The character cannot be deleted or changed while a zone holds it."
    0x0003_0006 RECORD_UNREADABLE "The character's saved data is damaged, or newer than this server."
    0x0003_0007 ACCOUNT_IN_PLAY "Another character of the account is in the world, and the server allows one."
    0x0004_0001 NO_SUCH_ZONE "The world has no such zone, or characters cannot start there."
    0x0004_0002 ZONE_FULL "The zone is at its player limit."
    0x0004_0003 UNAVAILABLE "A part of the cluster did not answer in time. Try again."
    0x0004_0004 BUSY "The zone has more input than it can take, and this was dropped."
    0x0004_0005 UPGRADING "Parcels, keyed records and instances are refused while a replica of release 0.1 runs."
    0x0005_0001 MOVE_NOT_FINITE "A move held NaN or infinity."
    0x0005_0002 MOVE_OUT_OF_BOUNDS "A move left the zone's bounds, or its carrier's deck."
    0x0005_0003 MOVE_TOO_FAST "A move was faster than the player may go."
    0x0005_0004 NO_SUCH_ENTITY "The entity does not exist, or the player cannot see it."
    0x0005_0005 SAVES_STALLED "The database is not confirming commits, so nothing of value can move now."
    0x0005_0006 OVER_LIMIT "A rule asked the engine for more than one of its limits allows."
    0x0005_0007 MOVE_BLOCKED "A move went through a wall, a floor, a ceiling or a shut door."
    0x0005_0008 MOVE_UNSUPPORTED "A move hovered, climbed or fell slowly, with nothing to hold the player up."
    0x0006_0001 LOGGED_OUT "The player logged out, and the character is saved."
    0x0006_0002 LOGGED_IN_ELSEWHERE "Another connection took over the character."
    0x0006_0003 SHUTTING_DOWN "The gateway is stopping, or is cut off from the character's zone. Connect again."
    0x0006_0004 KICKED "The game's rules or a game master ended the connection."
    0x0006_0005 LOGOUT_INTERRUPTED "The game's rules called the logout off, and the player stays."
    0x0007_0001 CONNECTION_LOST "The connection failed or ended without a goodbye. Clients raise this themselves."
    0x0007_0002 BAD_FRAME "The server sent something that breaks the protocol. Clients raise this themselves."
    0x0008_0001 NO_SUCH_PLAYER "No character of that name is in the world, or in the party."
    0x0008_0002 NOT_IN_PARTY "The player is in no party."
    0x0008_0003 NOT_LEADER "Only the party's leader can do that."
    0x0008_0004 ALREADY_IN_PARTY "The character is in a party already."
    0x0008_0005 PARTY_FULL "The party, with its open invitations, is at its size limit."
    0x0008_0006 NO_INVITATION "The invitation has expired, or was never made."
    0x0008_0007 BAD_CHAT "The line is empty or too long, or holds control characters."
    0x0008_0008 TOO_TALKATIVE "The player, or the whole zone, is over its rate of chat and party requests."
    0x0009_0001 OFF_THE_MESH "A rule gave an NPC a place that is not on the zone's navmesh."
    0x0009_0002 NO_SUCH_OBSTACLE "A rule named an obstacle that the world file does not give the zone."
    0x000A_0001 BAD_KEY "A key or a topic's name breaks the rules, or the game has no keyed record of that kind."
    0x000A_0002 INBOX_FULL "The receiver has as many parcels as it may."
    0x000A_0003 IDEMPOTENCY_KEY_USED "The idempotency key has been used for another parcel."
}

impl Code {
    /// Codes from here up belong to the game.
    pub const FIRST_OF_GAME: Self = Self(0x8000_0000);

    /// The name of one of the engine's codes.
    pub fn name(self) -> Option<&'static str> {
        Self::ALL.iter().find(|entry| entry.0 == self).map(|entry| entry.1)
    }

    /// A refusal with this code and no trace id yet.
    #[doc(hidden)]
    pub fn because(self, detail: impl fmt::Display) -> Refusal {
        let name = self.name().unwrap_or_default().to_owned();
        Refusal { code: self.0, name, detail: detail.to_string(), ..Refusal::default() }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({self})", self.name().unwrap_or("Code"))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.name, Code(self.code), self.detail)
    }
}
