// Carries a session over one transport after another: the deadlines, and the resuming after a break. It is given the
// time, and does no I/O but through its transport.

#nullable enable

using System;
using System.IO;

namespace Throng
{
    internal sealed class Connection
    {
        public const double OpenWithinMs = 10_000;
        /// <summary>The server sends something every 20 s. A browser cannot ping, so there only this shows a dead line.</summary>
        public const double SilenceMs = 30_000;
        private const double FirstDelayMs = 50;
        private const double LongestDelayMs = 1000;
        // So that a poll ends, however fast frames come.
        private const int MaxFramesPerPoll = 16_384;

        private readonly Session _session;
        private readonly Func<Uri, ITransport> _openTransport;
        private readonly ClientMessages _messages = new ClientMessages();
        private readonly Random _jitter = new Random(Guid.NewGuid().GetHashCode());
        // Null between two attempts, and after Close.
        private ITransport? _transport;
        private double _heardMs;
        private double _brokenMs;
        private double _delayMs;
        private double _retryMs = double.PositiveInfinity;
        // What a new transport must be told again.
        private ulong _character;
        private uint _intervalMs;
        private bool? _logoutToLobby;

        public Connection(Session session, Login login, Func<Uri, ITransport> openTransport)
        {
            _session = session;
            _openTransport = openTransport;
            Login = login;
        }

        public Login Login { get; }

        public bool IsResuming { get; private set; }

        public long ReceivedBytes { get; private set; }

        public long SentBytes { get; private set; }

        public void Open(double nowMs)
        {
            _retryMs = double.PositiveInfinity;
            _heardMs = nowMs;
            ReadOnlySpan<byte> hello = _messages.Hello(Login);
            try
            {
                _transport = _openTransport(Login.Url);
            }
            catch (Exception fault)
            {
                // As an attempt that has failed, it is tried again or reported. Thrown, it would leave none under way.
                Fail(fault.Message);
            }
            Send(hello);
            if (_session.HasEntered) SendEnter();
        }

        public void Close()
        {
            _transport?.Dispose();
            _transport = null;
        }

        public void Enter(ulong character, uint intervalMs)
        {
            _session.HasEntered = true;
            _character = character;
            _intervalMs = intervalMs;
            _logoutToLobby = null;
            SendEnter();
        }

        public void Pace(uint intervalMs)
        {
            _intervalMs = intervalMs;
            if (_session.HasEntered) Send(_messages.Pace(intervalMs));
        }

        public void LogOut(bool toLobby)
        {
            // A second one could reach the server when the connection is in the lobby already.
            if (toLobby && _logoutToLobby == true) return;
            _logoutToLobby = toLobby;
            Send(_messages.Logout(toLobby));
        }

        public void LogoutInterrupted() => _logoutToLobby = null;

        public void Send(ReadOnlySpan<byte> message)
        {
            if (_transport == null) return;
            SentBytes += message.Length;
            _transport.Send(message);
        }

        public void SendDue(double nowMs)
        {
            while (_session.TryTakeDue(nowMs, out ReadOnlySpan<byte> message)) Send(message);
        }

        /// <summary>Gives the session what has come, or the reason why nothing more will.</summary>
        public void Receive(double nowMs)
        {
            if (nowMs >= _retryMs) Open(nowMs);
            if (_transport == null) return;
            try
            {
                for (int count = 0; count < MaxFramesPerPoll && _session.Ending == null; count++)
                {
                    if (!_transport.TryReceive(out ReadOnlySpan<byte> frame, out double ageMs)) break;
                    ReceivedBytes += frame.Length;
                    _heardMs = nowMs - ageMs;
                    _session.Receive(frame, _heardMs);
                    if (_session.IsAdmitted || !_session.HasEntered) IsResuming = false;
                }
                if (!_transport.IsOpen && nowMs - _heardMs > OpenWithinMs) Fail($"no connection within {OpenWithinMs / 1000} s");
                else if (nowMs - _heardMs > SilenceMs) Fail($"nothing has come for {SilenceMs / 1000} s");
            }
            catch (IOException fault)
            {
                Fail(fault.Message);
            }
            catch (InvalidDataException fault)
            {
                _session.End(Refusal.BadFrame(fault.Message));
            }
        }

        /// <summary>For a session that has ended. Returns whether there will be another attempt.</summary>
        public bool TryResume(RefusalCode cause, double nowMs)
        {
            Close();
            bool isBreak = cause == RefusalCode.ConnectionLost || cause == RefusalCode.ShuttingDown;
            // The cluster may be mending still, or the gateway counting the connection that broke.
            bool isEarly = cause == RefusalCode.Unavailable || cause == RefusalCode.ServerFull || cause == RefusalCode.TooManyConnections;
            if (!_session.HasEntered || !(isBreak || (IsResuming && isEarly))) return false;
            if (!IsResuming) _brokenMs = nowMs;
            if (nowMs - _brokenMs >= Login.ResumeWithin.TotalMilliseconds) return false;
            _delayMs = IsResuming ? Math.Min(2 * _delayMs, LongestDelayMs) : FirstDelayMs;
            // The jitter keeps a stopped gateway's players from all coming back at once.
            _retryMs = nowMs + _delayMs * (1 + _jitter.NextDouble());
            IsResuming = true;
            _session.Reopen();
            return true;
        }

        public void Fail(string detail) => _session.End(Refusal.ConnectionLost($"{Login.Url.Authority}: {detail}"));

        private void SendEnter()
        {
            Send(_messages.Enter(_character));
            if (_intervalMs != 0) Send(_messages.Pace(_intervalMs));
            if (_logoutToLobby is bool toLobby) Send(_messages.Logout(toLobby));
        }
    }
}
