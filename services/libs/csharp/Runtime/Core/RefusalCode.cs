// The engine's refusal codes, as docs/protocol.md lists them.

#nullable enable

namespace Throng
{
    /// <summary>Why something was refused. A newer server may send others, and codes from 0x80000000 up are the game's own.</summary>
    public enum RefusalCode : uint
    {
        /// <summary>The message is not a valid ClientMessage.</summary>
        MalformedMessage = 0x0001_0001,
        /// <summary>The message is over the size limit.</summary>
        MessageTooLarge = 0x0001_0002,
        /// <summary>The client sent messages faster than the rate limit.</summary>
        TooManyMessages = 0x0001_0003,
        /// <summary>The message does not belong at this stage of the connection.</summary>
        UnexpectedMessage = 0x0001_0004,
        /// <summary>The server does not speak the client's protocol version.</summary>
        ProtocolMismatch = 0x0001_0005,
        /// <summary>The client's game build is not the server's.</summary>
        BuildMismatch = 0x0001_0006,
        /// <summary>The client took too long to say hello or to enter the world.</summary>
        TimedOut = 0x0001_0007,
        /// <summary>The client fell too far behind in reading or acknowledging.</summary>
        TooSlow = 0x0001_0008,
        /// <summary>The gateway is at its connection limit.</summary>
        ServerFull = 0x0001_0009,
        /// <summary>The account is at its connection limit on this gateway.</summary>
        TooManyConnections = 0x0001_000a,
        /// <summary>The token is malformed, wrongly signed or not for this server.</summary>
        BadToken = 0x0002_0001,
        /// <summary>The token has expired.</summary>
        TokenExpired = 0x0002_0002,
        /// <summary>This needs the game master role.</summary>
        NotAllowed = 0x0002_0003,
        /// <summary>A game master's command is not understood, or cannot be carried out.</summary>
        BadCommand = 0x0002_0004,
        /// <summary>The account is banned.</summary>
        Banned = 0x0002_0005,
        /// <summary>The account has no character with this id.</summary>
        NoSuchCharacter = 0x0003_0001,
        /// <summary>The name breaks the naming rules.</summary>
        BadName = 0x0003_0002,
        /// <summary>Another character has this name.</summary>
        NameTaken = 0x0003_0003,
        /// <summary>The account is at its character limit.</summary>
        TooManyCharacters = 0x0003_0004,
        /// <summary>The character cannot be deleted or changed while a zone holds it.</summary>
        CharacterInPlay = 0x0003_0005,
        /// <summary>The character's saved data is damaged, or newer than this server.</summary>
        RecordUnreadable = 0x0003_0006,
        /// <summary>Another character of the account is in the world, and the server allows one.</summary>
        AccountInPlay = 0x0003_0007,
        /// <summary>The world has no such zone, or characters cannot start there.</summary>
        NoSuchZone = 0x0004_0001,
        /// <summary>The zone is at its player limit.</summary>
        ZoneFull = 0x0004_0002,
        /// <summary>A part of the cluster did not answer in time. Try again.</summary>
        Unavailable = 0x0004_0003,
        /// <summary>The zone has more input than it can take, and this was dropped.</summary>
        Busy = 0x0004_0004,
        /// <summary>Parcels, keyed records and instances are refused while a replica of release 0.1 runs.</summary>
        Upgrading = 0x0004_0005,
        /// <summary>A move held NaN or infinity.</summary>
        MoveNotFinite = 0x0005_0001,
        /// <summary>A move left the zone's bounds, or its carrier's deck.</summary>
        MoveOutOfBounds = 0x0005_0002,
        /// <summary>A move was faster than the player may go.</summary>
        MoveTooFast = 0x0005_0003,
        /// <summary>The entity does not exist, or the player cannot see it.</summary>
        NoSuchEntity = 0x0005_0004,
        /// <summary>The database is not confirming commits, so nothing of value can move now.</summary>
        SavesStalled = 0x0005_0005,
        /// <summary>A rule asked the engine for more than one of its limits allows.</summary>
        OverLimit = 0x0005_0006,
        /// <summary>A move went through a wall, a floor, a ceiling or a shut door.</summary>
        MoveBlocked = 0x0005_0007,
        /// <summary>A move hovered, climbed or fell slowly, with nothing to hold the player up.</summary>
        MoveUnsupported = 0x0005_0008,
        /// <summary>The player logged out, and the character is saved.</summary>
        LoggedOut = 0x0006_0001,
        /// <summary>Another connection took over the character.</summary>
        LoggedInElsewhere = 0x0006_0002,
        /// <summary>The gateway is stopping, or is cut off from the character's zone. Connect again.</summary>
        ShuttingDown = 0x0006_0003,
        /// <summary>The game's rules or a game master ended the connection.</summary>
        Kicked = 0x0006_0004,
        /// <summary>The game's rules called the logout off, and the player stays.</summary>
        LogoutInterrupted = 0x0006_0005,
        /// <summary>The connection failed or ended without a goodbye. Clients raise this themselves.</summary>
        ConnectionLost = 0x0007_0001,
        /// <summary>The server sent something that breaks the protocol. Clients raise this themselves.</summary>
        BadFrame = 0x0007_0002,
        /// <summary>No character of that name is in the world, or in the party.</summary>
        NoSuchPlayer = 0x0008_0001,
        /// <summary>The player is in no party.</summary>
        NotInParty = 0x0008_0002,
        /// <summary>Only the party's leader can do that.</summary>
        NotLeader = 0x0008_0003,
        /// <summary>The character is in a party already.</summary>
        AlreadyInParty = 0x0008_0004,
        /// <summary>The party, with its open invitations, is at its size limit.</summary>
        PartyFull = 0x0008_0005,
        /// <summary>The invitation has expired, or was never made.</summary>
        NoInvitation = 0x0008_0006,
        /// <summary>The line is empty or too long, or holds control characters.</summary>
        BadChat = 0x0008_0007,
        /// <summary>The player, or the whole zone, is over its rate of chat and party requests.</summary>
        TooTalkative = 0x0008_0008,
        /// <summary>A rule gave an NPC a place that is not on the zone's navmesh.</summary>
        OffTheMesh = 0x0009_0001,
        /// <summary>A rule named an obstacle that the world file does not give the zone.</summary>
        NoSuchObstacle = 0x0009_0002,
        /// <summary>A key or a topic's name breaks the rules, or the game has no keyed record of that kind.</summary>
        BadKey = 0x000a_0001,
        /// <summary>The receiver has as many parcels as it may.</summary>
        InboxFull = 0x000a_0002,
        /// <summary>The idempotency key has been used for another parcel.</summary>
        IdempotencyKeyUsed = 0x000a_0003,
    }
}
