// What the lobby, the login queue and game masters' commands give.

#nullable enable

using System;

namespace Throng
{
    /// <summary>One of the account's characters.</summary>
    public sealed class Character
    {
        internal Character() { }

        /// <summary>For <see cref="ThrongClient.Enter"/>.</summary>
        public ulong Id { get; internal set; }

        /// <summary>A player chose it, so show it with rich text off.</summary>
        public string Name { get; internal set; } = "";

        /// <summary>Where it was last saved.</summary>
        public string Zone { get; internal set; } = "";

        /// <summary>What the game shows of it, in the game's own encoding. It may be empty.</summary>
        public ReadOnlyMemory<byte> Summary { get; internal set; }
    }

    /// <summary>Where a login stands in the queue for a full zone.</summary>
    public sealed class QueuePlace
    {
        internal QueuePlace() { }

        /// <summary>1 for the next to enter.</summary>
        public uint Place { get; internal set; }

        /// <summary>How many wait.</summary>
        public uint Length { get; internal set; }
    }

    /// <summary>The answer to a game master's command.</summary>
    public sealed class CommandReply
    {
        internal CommandReply() { }

        /// <summary>Lines for a fixed-width font, with rich text off.</summary>
        public string Text { get; internal set; } = "";

        /// <summary>The same as one JSON object.</summary>
        public string Json { get; internal set; } = "";
    }
}
