// The client that a game holds: its state, the poll, and what a player does in the world.

#nullable enable

using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>Where a client stands. It changes only in a call to the client.</summary>
    public enum ClientState
    {
        /// <summary>Before <see cref="ThrongClient.ConnectAsync"/>, and after the connection has ended for good.</summary>
        Disconnected,
        /// <summary>It waits for the server's welcome.</summary>
        Connecting,
        /// <summary>It is connected, and has no character in the world.</summary>
        Lobby,
        /// <summary>From <see cref="ThrongClient.Enter"/> on, also while the login waits in a queue.</summary>
        World,
        /// <summary>The connection broke in the world, and the client is making a new one.</summary>
        Reconnecting,
    }

    /// <summary>
    /// One player's connection to a Throng cluster. Use it from one thread, and call <see cref="Poll"/> once a frame:
    /// that raises the events and completes the tasks. No method blocks. After a disconnection it can connect again.
    /// </summary>
    public sealed partial class ThrongClient : IDisposable
    {
        private readonly ClientMessages _messages = new ClientMessages();
        private readonly Func<Uri, ITransport> _openTransport;
        private readonly Func<double> _nowMs;
        private Connection? _connection;
        private uint _intervalMs;
        private bool _isPolling;

        /// <summary>Makes a client that is not connected yet.</summary>
        /// <param name="openTransport">Starts each connection. By default it makes a <see cref="WebSocketTransport"/>.</param>
        public ThrongClient(Func<Uri, ITransport>? openTransport = null)
            : this(openTransport ?? (url => new WebSocketTransport(url)), SteadyClock.NowMs)
        {
        }

        internal ThrongClient(Func<Uri, ITransport> openTransport, Func<double> nowMs)
        {
            _openTransport = openTransport;
            _nowMs = nowMs;
        }

        /// <summary>Where the client stands.</summary>
        public ClientState State
        {
            get
            {
                if (_connection == null) return ClientState.Disconnected;
                if (_connection.IsResuming) return ClientState.Reconnecting;
                if (!Session.IsWelcomed) return ClientState.Connecting;
                return Session.HasEntered ? ClientState.World : ClientState.Lobby;
            }
        }

        /// <summary>What to draw. It stands still after a disconnection, and is emptied by the next connection.</summary>
        public ZoneScene Scene => Session.Scene;

        /// <summary>The zone of the last arrival, or null.</summary>
        public string? Zone => Session.Zone;

        /// <summary>The player's own entity id, or 0 from an arrival until its placement. Draw it from the game's own motion.</summary>
        public uint Me => Session.Me;

        /// <summary>The latest placement, or null from an arrival until its first.</summary>
        public Placement? Placement => Session.Placement;

        /// <summary>How the player may move.</summary>
        public Mobility Mobility => Session.Mobility;

        /// <summary>The player's party, or null.</summary>
        public Party? Party => Session.Party;

        /// <summary>The length of a tick.</summary>
        public uint TickMs => Session.Constants.TickMs;

        /// <summary>In metres a second squared, downwards.</summary>
        public float Gravity => Session.Constants.Gravity;

        /// <summary>Whether the server takes this account's commands.</summary>
        public bool IsGameMaster => Session.IsGameMaster;

        /// <summary>The server's optional features.</summary>
        public IReadOnlyList<string> Capabilities => Session.Capabilities;

        /// <summary>The bytes of all frames since it connected, or 0 while it is disconnected.</summary>
        public long ReceivedBytes => _connection?.ReceivedBytes ?? 0;

        /// <summary>The bytes of all messages since it connected, or 0 while it is disconnected.</summary>
        public long SentBytes => _connection?.SentBytes ?? 0;

        internal Session Session { get; } = new Session();

        /// <summary>
        /// Reads what has come, moves the scene on, and raises the events. A client that is not polled is sent no ticks
        /// after 2 s, and is dropped 30 s later. If a handler throws, so does this, and the next poll raises the rest.
        /// </summary>
        public void Poll()
        {
            if (_isPolling) throw new InvalidOperationException("Poll cannot be called from one of its own events");
            _isPolling = true;
            try
            {
                if (_connection != null)
                {
                    double nowMs = _nowMs();
                    _connection.Receive(nowMs);
                    _connection.SendDue(nowMs);
                    Session.Advance(nowMs);
                }
                RaiseEvents();
                CheckRequestDeadline();
            }
            finally
            {
                _isPolling = false;
            }
        }

        /// <summary>Says how the player moves now. Call it once a frame; only what the server needs is sent.</summary>
        /// <param name="motion">In world coordinates, or relative to the carrier as it is drawn.</param>
        /// <param name="carrier">The entity on whose deck the player stands or jumps, or 0.</param>
        public void Steer(in MotionState motion, uint carrier = 0)
        {
            double nowMs = _nowMs();
            Session.Steering.Steer(motion, carrier, nowMs);
            _connection?.SendDue(nowMs);
        }

        /// <summary>
        /// Sends an action to the game's rules. Outside <see cref="ClientState.World"/> it is <see cref="Refused"/> with
        /// UNAVAILABLE. One over 4,080 bytes, which would end the connection, throws <see cref="ThrongException"/>.
        /// </summary>
        /// <param name="data">In the game's own encoding.</param>
        /// <param name="request">Any number but the largest, for its refusal to repeat.</param>
        public void Act(ReadOnlySpan<byte> data, uint request = 0) => SendInWorld(_messages.Action(data, request), request);

        /// <summary>Sends a game master's command, which is <see cref="Replied"/> to. Otherwise like <see cref="Act"/>.</summary>
        public void Command(string line, uint request = 0) => SendInWorld(_messages.Command(line, request), request);

        /// <summary>Asks for a frame only this often, up to a second, from now on. Nothing is dropped. Zero undoes it.</summary>
        public void Pace(TimeSpan interval)
        {
            _intervalMs = (uint)Math.Clamp(interval.TotalMilliseconds, 0, 1000);
            _connection?.Pace(_intervalMs);
        }

        /// <summary><see cref="Disconnected"/> follows, with LOGGED_OUT, once the character is saved. <see cref="Leaving"/> may come first.</summary>
        public void LogOut() => _connection?.LogOut(toLobby: false);

        /// <summary>
        /// Logs out or leaves the queue, and keeps the connection: <see cref="ReturnedToLobby"/> follows. If the server
        /// lacks the capability "lobby", it is the same as <see cref="LogOut"/>.
        /// </summary>
        public void ReturnToLobby()
        {
            if (Session.HasEntered) _connection?.LogOut(toLobby: true);
        }

        /// <summary>
        /// Drops the connection at once, without a <see cref="Disconnected"/> event. A task that waits fails. The body
        /// stays in the world for a while, as after any lost connection, unless <see cref="LogOut"/> came first.
        /// </summary>
        public void Disconnect()
        {
            _connection?.Close();
            _connection = null;
            // What has come on this connection must not answer a request on the next.
            _staleNotices = Session.Notices.Count;
            TakeRequest()?.Fail(Refusal.ConnectionLost("the client has disconnected"));
        }

        /// <summary>The same as <see cref="Disconnect"/>.</summary>
        public void Dispose() => Disconnect();

        private void SendInWorld(ReadOnlySpan<byte> message, uint request)
        {
            if (request == PendingRequest.Number) throw new ArgumentOutOfRangeException(nameof(request), "the largest number is the client's own");
            if (_connection == null || State != ClientState.World)
            {
                var refusal = new Refusal(RefusalCode.Unavailable, "UNAVAILABLE", "the player is not in the world", request);
                Session.Notices.Enqueue(new Notice(NoticeKind.Refused, refusal));
                return;
            }
            // First, so that an action meets the player where the game shows it.
            _connection.SendDue(_nowMs());
            _connection.Send(message);
        }
    }
}
