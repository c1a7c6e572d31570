// What the client needs of a connection.

#nullable enable

using System;

namespace Throng
{
    /// <summary>
    /// One connection that carries whole binary messages in order. It starts to connect when it is made. The client calls
    /// it from the polling thread only, and no method may block.
    /// </summary>
    public interface ITransport : IDisposable
    {
        /// <summary>False until the connection has been made.</summary>
        bool IsOpen { get; }

        /// <summary>Copies a message, to be sent as soon as it can be. A failure shows at <see cref="TryReceive"/>.</summary>
        void Send(ReadOnlySpan<byte> message);

        /// <summary>
        /// Takes the next message that has come. Once the connection has ended and all are taken, it throws
        /// <see cref="System.IO.IOException"/>, or <see cref="System.IO.InvalidDataException"/> if the server broke the protocol.
        /// </summary>
        /// <param name="frame">It holds until the next call.</param>
        /// <param name="ageMs">How long ago it arrived, by which the client measures jitter.</param>
        bool TryReceive(out ReadOnlySpan<byte> frame, out double ageMs);
    }
}
