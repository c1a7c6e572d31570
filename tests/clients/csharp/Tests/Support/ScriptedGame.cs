// A client whose transport and clock are the test's.

using System;
using System.Collections.Generic;
using System.IO;

namespace Throng.Tests
{
    internal sealed class ScriptedGame
    {
        private readonly byte[] _welcome;

        public ScriptedGame(uint tickMs = 50, float gravity = 20, bool isCurrentServer = true)
        {
            _welcome = Frames.Welcome(tickMs, gravity, isCurrentServer);
            Client = new ThrongClient(Open, () => NowMs);
            Log = new EventLog(Client);
        }

        public ThrongClient Client { get; }

        public EventLog Log { get; }

        public Login Login { get; } = new Login("ws://127.0.0.1:1", "first-token");

        public double NowMs { get; set; }

        public List<ScriptedLine> Lines { get; } = new List<ScriptedLine>();

        public ScriptedLine Line => Lines[Lines.Count - 1];

        public ScriptedGame Connect()
        {
            Client.ConnectAsync(Login);
            return Receive(_welcome);
        }

        public ScriptedGame Enter()
        {
            Connect().Client.Enter(7);
            return this;
        }

        /// <summary>Into a zone at tick 10, with the entities 1 and 2 shown.</summary>
        public ScriptedGame Arrive()
        {
            Enter().Receive(Frames.Snapshot("field", 10, block => block.Enter(1).Enter(2, x: 500)), Frames.Placement(1)).Poll(100);
            Check.Equal("arrived field; placed", Log.Take());
            Line.TakeSent();
            return this;
        }

        public ScriptedGame Receive(params byte[][] frames)
        {
            foreach (byte[] frame in frames) Line.Push(frame);
            return Poll();
        }

        public ScriptedGame Poll(double afterMs = 0)
        {
            NowMs += afterMs;
            Client.Poll();
            return this;
        }

        /// <summary>Returns how long it took until the client opened another line, or gave up.</summary>
        public double AwaitNextLine()
        {
            double startMs = NowMs;
            for (int lines = Lines.Count; Lines.Count == lines && Client.State != ClientState.Disconnected;) Poll(1);
            return NowMs - startMs;
        }

        private ITransport Open(Uri url)
        {
            Lines.Add(new ScriptedLine());
            return Line;
        }
    }

    internal sealed class ScriptedLine : ITransport
    {
        private static readonly string[] Fields = "? hello create delete enter ack move action pace logout command pong token".Split(' ');

        private readonly Queue<(byte[] Frame, double AgeMs)> _incoming = new Queue<(byte[], double)>();
        // Not a list of arrays, whose garbage would be laid to the client.
        private readonly MessageBuffer _sent = new MessageBuffer();

        public bool IsOpen { get; set; } = true;

        public bool IsBroken { get; set; }

        public bool IsDisposed { get; private set; }

        public string LastHello { get; private set; } = "";

        public void Push(byte[] frame, double ageMs = 0)
        {
            if (_sent.Count > 32) _sent.Clear();
            _incoming.Enqueue((frame, ageMs));
        }

        /// <summary>The first field of each message since the last time.</summary>
        public string TakeSent()
        {
            var names = new List<string>();
            while (_sent.TryRead(out ReadOnlySpan<byte> message, out _))
            {
                var reader = new ProtoReader(message);
                reader.Next();
                names.Add(Fields[reader.Field]);
                if (reader.Field == 1) LastHello = System.Text.Encoding.ASCII.GetString(reader.AsBytes());
            }
            return string.Join(" ", names);
        }

        public void Send(ReadOnlySpan<byte> message) => _sent.Add(message);

        public bool TryReceive(out ReadOnlySpan<byte> frame, out double ageMs)
        {
            bool found = _incoming.TryDequeue(out (byte[] Frame, double AgeMs) next);
            frame = next.Frame;
            ageMs = next.AgeMs;
            return found || (IsBroken ? throw new IOException("the line broke") : false);
        }

        public void Dispose() => IsDisposed = true;
    }
}
