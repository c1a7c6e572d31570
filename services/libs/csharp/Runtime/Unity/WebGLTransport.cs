// The browser's WebSocket, through ThrongSocket.jslib, since a WebGL build has neither sockets nor threads.

#nullable enable

#if UNITY_WEBGL
using System;
using System.IO;
using System.Runtime.InteropServices;

namespace Throng.Unity
{
    /// <summary>The transport of a WebGL build. <see cref="ThrongConnection"/> picks it by itself.</summary>
    public sealed class WebGLTransport : ITransport
    {
        private readonly int _socket;
        private byte[] _received = new byte[64 << 10];
        private byte[] _sent = new byte[4096];

        /// <summary>Starts to connect.</summary>
        public WebGLTransport(Uri url) => _socket = ThrongSocketOpen(url.AbsoluteUri);

        // The same numbers as in the .jslib.
        private enum Status { Connecting, Open, Unreachable, Ended, Unread, Unsent, Text, Oversized }

        /// <inheritdoc/>
        public bool IsOpen => (Status)ThrongSocketStatus(_socket) != Status.Connecting;

        /// <inheritdoc/>
        public void Send(ReadOnlySpan<byte> message)
        {
            if (message.Length > _sent.Length) _sent = new byte[message.Length];
            message.CopyTo(_sent);
            ThrongSocketSend(_socket, _sent, message.Length);
        }

        /// <inheritdoc/>
        public bool TryReceive(out ReadOnlySpan<byte> frame, out double ageMs)
        {
            frame = default;
            ageMs = 0;
            int length = ThrongSocketNextLength(_socket);
            if (length < 0)
            {
                ThrowIfEnded((Status)ThrongSocketStatus(_socket));
                return false;
            }
            if (length > _received.Length) _received = new byte[Math.Max(length, 2 * _received.Length)];
            ageMs = ThrongSocketTake(_socket, _received);
            frame = new ReadOnlySpan<byte>(_received, 0, length);
            return true;
        }

        /// <inheritdoc/>
        public void Dispose() => ThrongSocketClose(_socket);

        private static void ThrowIfEnded(Status status)
        {
            switch (status)
            {
                // A browser does not tell a page why.
                case Status.Unreachable: throw new IOException("cannot connect; a page from https:// needs wss://");
                case Status.Ended: throw new IOException("the connection has ended");
                case Status.Unread: throw new IOException("too much has come since the last poll");
                case Status.Unsent: throw new IOException("too much waits to be sent");
                case Status.Text: throw new InvalidDataException("the server sent text");
                case Status.Oversized: throw new InvalidDataException("a frame is over 4 MiB");
            }
        }

        [DllImport("__Internal")]
        private static extern int ThrongSocketOpen(string url);

        [DllImport("__Internal")]
        private static extern int ThrongSocketStatus(int id);

        [DllImport("__Internal")]
        private static extern void ThrongSocketSend(int id, byte[] bytes, int length);

        [DllImport("__Internal")]
        private static extern int ThrongSocketNextLength(int id);

        [DllImport("__Internal")]
        private static extern double ThrongSocketTake(int id, byte[] bytes);

        [DllImport("__Internal")]
        private static extern void ThrongSocketClose(int id);
    }
}
#endif
