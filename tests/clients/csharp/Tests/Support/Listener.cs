// A loopback port of the test's own, which answers as a scripted WebSocket server or passes bytes on to a real one.

using System;
using System.Collections.Concurrent;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;

namespace Throng.Tests
{
    internal sealed class Listener : IDisposable
    {
        private readonly TcpListener _listener = new TcpListener(IPAddress.Loopback, 0);
        private readonly ConcurrentQueue<TcpClient> _sockets = new ConcurrentQueue<TcpClient>();
        private volatile int _generation;

        public Listener() => _listener.Start();

        public int Port => ((IPEndPoint)_listener.LocalEndpoint).Port;

        public string Url => $"ws://127.0.0.1:{Port}/play";

        /// <summary>Takes a connection and its request, and gives this answer, or else accepts it.</summary>
        public Stream Accept(string? answer = null)
        {
            Check.Eventually(_listener.Pending, () => "a connection");
            Stream stream = Keep(_listener.AcceptTcpClient());
            stream.ReadTimeout = 40_000;
            string request = "";
            while (!request.EndsWith("\r\n\r\n", StringComparison.Ordinal)) request += (char)ReadByte(stream);
            string key = Regex.Match(request, "Key: (\\S+)").Groups[1].Value;
            stream.Write(Encoding.ASCII.GetBytes(answer ?? $"HTTP/1.1 101 Switching Protocols\r\nsec-websocket-accept: {WebSocketHandshake.AcceptFor(key)}\r\n\r\n"));
            return stream;
        }

        /// <summary>A client's frame of under 126 bytes, as its first byte and its unmasked payload in hex.</summary>
        public static string ReadFrame(Stream stream)
        {
            var frame = new byte[] { ReadByte(stream), ReadByte(stream), ReadByte(stream), ReadByte(stream), ReadByte(stream), ReadByte(stream) };
            Check.That(frame[1] >= 0x80, "a masked frame");
            var payload = new byte[frame[1] - 0x80];
            for (int at = 0; at < payload.Length; at++) payload[at] = (byte)(ReadByte(stream) ^ frame[2 + at % 4]);
            return $"{frame[0]:x2} {Hex.Of(payload)}";
        }

        public Listener ForwardTo(int port)
        {
            InBackground(() =>
            {
                while (true)
                {
                    Stream near = Keep(_listener.AcceptTcpClient());
                    Stream far = Keep(new TcpClient("127.0.0.1", port));
                    int generation = _generation;
                    InBackground(() => Pass(near, far, generation));
                    InBackground(() => Pass(far, near, generation));
                }
            });
            return this;
        }

        /// <summary>The connections so far stay open, and lose all that is sent.</summary>
        public void Silence() => _generation++;

        public void Cut()
        {
            while (_sockets.TryDequeue(out TcpClient socket)) socket.Close();
        }

        public void Dispose()
        {
            _listener.Stop();
            Cut();
        }

        private static byte ReadByte(Stream stream) => stream.ReadByte() is int next && next >= 0 ? (byte)next : throw new EndOfStreamException();

        private static void InBackground(Action work)
        {
            void UntilClosed()
            {
                try
                {
                    work();
                }
                catch (Exception fault) when (fault is IOException || fault is SocketException || fault is InvalidOperationException)
                {
                    // The test has closed its socket.
                }
            }
            new Thread(UntilClosed) { IsBackground = true }.Start();
        }

        private Stream Keep(TcpClient socket)
        {
            socket.NoDelay = true;
            _sockets.Enqueue(socket);
            return socket.GetStream();
        }

        private void Pass(Stream from, Stream to, int generation)
        {
            var buffer = new byte[4096];
            for (int count; (count = from.Read(buffer, 0, buffer.Length)) > 0;)
            {
                if (generation == _generation) to.Write(buffer, 0, count);
            }
        }
    }
}
