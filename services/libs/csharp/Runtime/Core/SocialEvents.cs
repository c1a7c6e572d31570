// What the events about parties and chat carry. All of their names and lines are players' text.

#nullable enable

using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>Who hears a line of chat.</summary>
    public enum ChatChannel
    {
        /// <summary>Those nearby.</summary>
        Local = 0,
        /// <summary>The speaker's party.</summary>
        Party = 1,
        /// <summary>The whole zone.</summary>
        Zone = 2,
    }

    /// <summary>A line of chat, the player's own included.</summary>
    public sealed class ChatLine
    {
        internal ChatLine() { }

        /// <summary>A channel that this release does not know counts as local.</summary>
        public ChatChannel Channel { get; internal set; }

        /// <summary>The speaker's name.</summary>
        public string From { get; internal set; } = "";

        /// <summary>A player wrote it, so show it with rich text off.</summary>
        public string Text { get; internal set; } = "";
    }

    /// <summary>A line of chat, or the game's own bytes, on a topic that the rules have subscribed the player to.</summary>
    public sealed class TopicMessage
    {
        internal TopicMessage() { }

        /// <summary>Such as "world".</summary>
        public string Topic { get; internal set; } = "";

        /// <summary>The speaker's name, or empty for what the rules publish.</summary>
        public string From { get; internal set; } = "";

        /// <summary>A player wrote it, so show it with rich text off.</summary>
        public string Text { get; internal set; } = "";

        /// <summary>In the game's own encoding.</summary>
        public ReadOnlyMemory<byte> Data { get; internal set; }
    }

    /// <summary>An invitation to a party, which can be accepted for 60 s by one of the game's actions.</summary>
    public sealed class Invitation
    {
        internal Invitation() { }

        /// <summary>The party's id.</summary>
        public ulong Party { get; internal set; }

        /// <summary>The name of the character who invites.</summary>
        public string From { get; internal set; } = "";
    }

    /// <summary>The player's party, whole.</summary>
    public sealed class Party
    {
        internal Party(IReadOnlyList<PartyMember> members) => Members = members;

        /// <summary>The same for all members.</summary>
        public ulong Id { get; internal set; }

        /// <summary>Rises with each change.</summary>
        public ulong Version { get; internal set; }

        /// <summary>A member's character id.</summary>
        public ulong Leader { get; internal set; }

        /// <summary>In the order of their joining.</summary>
        public IReadOnlyList<PartyMember> Members { get; }
    }

    /// <summary>One of a party.</summary>
    public sealed class PartyMember
    {
        internal PartyMember() { }

        /// <summary>A character's id, not an entity's.</summary>
        public ulong Character { get; internal set; }

        /// <summary>The character's name.</summary>
        public string Name { get; internal set; } = "";

        /// <summary>Null while the member is in no zone.</summary>
        public string? Zone { get; internal set; }

        /// <summary>From 0 to 100.</summary>
        public uint HealthPercent { get; internal set; }
    }
}
