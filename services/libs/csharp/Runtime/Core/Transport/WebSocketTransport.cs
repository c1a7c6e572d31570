// A WebSocket on two threads of its own, one that reads and one that writes. ClientWebSocket would make garbage with
// each message, and could neither tell when one arrived nor ping to find a dead line.

#nullable enable

using System;
using System.IO;
using System.Net.Security;
using System.Threading;

namespace Throng
{
    /// <summary>The transport for ws:// and wss:// wherever there are sockets and threads, which is everywhere but in a browser.</summary>
    public sealed class WebSocketTransport : ITransport
    {
        internal const int MaxWaitingFrames = 16_384;
        internal const int MaxWaitingBytes = 64 << 20;
        internal const double PingAfterMs = 5000;
        internal const double PongWithinMs = 15_000;

        private readonly object _gate = new object();
        private readonly Dialer _dialer = new Dialer();
        private readonly WebSocketOutbox _outbox = new WebSocketOutbox();
        private readonly Func<double> _nowMs;
        private volatile WebSocketReader? _reader;

        // Under the gate.
        private MessageBuffer _arriving = new MessageBuffer();
        private Exception? _failure;

        // The polling thread's own.
        private MessageBuffer _arrived = new MessageBuffer();
        private int _seenReads = -1;
        private double _heardMs;
        private double? _pingedMs;

        /// <summary>Starts to connect.</summary>
        /// <param name="url">With its path.</param>
        /// <param name="validateCertificate">Replaces the system's check of a wss server. It is called on another thread.</param>
        public WebSocketTransport(Uri url, RemoteCertificateValidationCallback? validateCertificate = null)
            : this(url, dialer => dialer.Dial(url, validateCertificate), SteadyClock.NowMs)
        {
        }

        internal WebSocketTransport(Uri url, Func<Dialer, Stream> dial, Func<double> nowMs)
        {
            _nowMs = nowMs;
            new Thread(() => RunReader(url, dial)) { IsBackground = true, Name = "Throng reader" }.Start();
        }

        /// <inheritdoc/>
        public bool IsOpen => _reader != null;

        /// <inheritdoc/>
        public void Send(ReadOnlySpan<byte> message) => Send(Opcode.Binary, message);

        /// <inheritdoc/>
        public bool TryReceive(out ReadOnlySpan<byte> frame, out double ageMs)
        {
            double nowMs = _nowMs();
            if (_arrived.IsRead)
            {
                _arrived.Clear();
                WatchForSilence(nowMs);
                lock (_gate)
                {
                    if (_arriving.Count == 0 && _failure != null) throw _failure;
                    (_arrived, _arriving) = (_arriving, _arrived);
                }
            }
            bool found = _arrived.TryRead(out frame, out double arrivedMs);
            ageMs = Math.Max(nowMs - arrivedMs, 0);
            return found;
        }

        /// <summary>Closes the connection in the background, after what has been sent.</summary>
        public void Dispose()
        {
            _outbox.TryAdd(Opcode.Close, default);
            if (!IsOpen) _dialer.Abort();
        }

        private void Send(Opcode opcode, ReadOnlySpan<byte> payload)
        {
            if (!_outbox.TryAdd(opcode, payload)) Fail(new IOException($"{WebSocketOutbox.MaxBytes} bytes wait to be sent"));
        }

        // The wait counts from the ping, so a game that has not polled for a while does not blame the line.
        private void WatchForSilence(double nowMs)
        {
            WebSocketReader? reader = _reader;
            if (reader == null) return;
            if (reader.Reads != _seenReads)
            {
                _seenReads = reader.Reads;
                _heardMs = nowMs;
                _pingedMs = null;
            }
            else if (_pingedMs == null && nowMs - _heardMs >= PingAfterMs)
            {
                _pingedMs = nowMs;
                Send(Opcode.Ping, default);
            }
            else if (nowMs - _pingedMs >= PongWithinMs)
            {
                Fail(new IOException($"a ping has had no answer for {PongWithinMs / 1000} s"));
            }
        }

        private void RunReader(Uri url, Func<Dialer, Stream> dial)
        {
            try
            {
                using Stream stream = dial(_dialer);
                var reader = new WebSocketReader(stream);
                WebSocketHandshake.Perform(stream, reader, url);
                _reader = reader;
                new Thread(() => RunWriter(stream)) { IsBackground = true, Name = "Throng writer" }.Start();
                while (true)
                {
                    Opcode opcode = reader.Read(out ReadOnlySpan<byte> payload);
                    if (opcode == Opcode.Binary) Keep(payload);
                    if (opcode == Opcode.Ping) Send(Opcode.Pong, payload);
                    if (opcode == Opcode.Close) throw new IOException("the server has closed the connection");
                }
            }
            catch (Exception fault)
            {
                // Whatever it is, the game must hear of it, and an exception that left this thread would end the process.
                Fail(fault is InvalidDataException ? fault : new IOException(Describe(fault), fault));
            }
        }

        private static string Describe(Exception fault) => fault.InnerException == null ? fault.Message : $"{fault.Message} ({fault.GetBaseException().Message})";

        private void Keep(ReadOnlySpan<byte> frame)
        {
            double nowMs = _nowMs();
            lock (_gate)
            {
                if (_arriving.Count == MaxWaitingFrames || frame.Length > MaxWaitingBytes - _arriving.TotalBytes)
                {
                    throw new IOException("too much has come since the last poll");
                }
                _arriving.Add(frame, nowMs);
            }
        }

        private void RunWriter(Stream stream)
        {
            bool canWrite = true;
            while (_outbox.Take(out byte[] bytes, out int length))
            {
                try
                {
                    if (canWrite) stream.Write(bytes, 0, length);
                }
                catch (Exception)
                {
                    // The reader tells of the end, since the server's goodbye may still be on its way. If the line is
                    // only stalled, no more acknowledgements or pings get through, and the silence ends it.
                    canWrite = false;
                }
            }
            _dialer.Abort();
        }

        private void Fail(Exception fault)
        {
            lock (_gate) _failure ??= fault;
            _outbox.TryAdd(Opcode.Close, default);
            _dialer.Abort();
        }
    }
}
