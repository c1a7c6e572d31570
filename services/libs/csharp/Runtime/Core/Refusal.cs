// Why something was refused, or why a connection ended.

#nullable enable

using System;

namespace Throng
{
    /// <summary>Programs go by <see cref="Code"/> or <see cref="Name"/>. The server's log and trace hold the same code and trace id.</summary>
    public sealed class Refusal
    {
        internal Refusal(RefusalCode code, string name, string detail, uint request = 0)
        {
            Code = code;
            Name = name;
            Detail = detail;
            Request = request;
        }

        /// <summary>It never changes meaning.</summary>
        public RefusalCode Code { get; internal set; }

        /// <summary>Such as "KICKED".</summary>
        public string Name { get; internal set; }

        /// <summary>For people to read. It may quote a player, so show it as plain text.</summary>
        public string Detail { get; internal set; }

        /// <summary>Empty if the client raised it.</summary>
        public string TraceId { get; internal set; } = "";

        /// <summary>The number that was given with what is refused, or 0.</summary>
        public uint Request { get; internal set; }

        /// <inheritdoc/>
        public override string ToString() => $"{Name} ({(uint)Code:x8}): {Detail}";

        internal static Refusal ConnectionLost(string detail, uint request = 0) => new Refusal(RefusalCode.ConnectionLost, "CONNECTION_LOST", detail, request);

        internal static Refusal BadFrame(string detail) => new Refusal(RefusalCode.BadFrame, "BAD_FRAME", detail);
    }

    /// <summary>A refusal, for the caller of a method that could not be carried out.</summary>
    public sealed class ThrongException : Exception
    {
        internal ThrongException(Refusal refusal) : base(refusal.ToString()) => Refusal = refusal;

        /// <summary>The cause.</summary>
        public Refusal Refusal { get; }
    }
}
