// Plays for the live test that all clients join: walks a circle, and prints its events and its view as lines of JSON.

using System;
using System.Diagnostics;
using System.Linq;
using System.Numerics;
using System.Threading;
using System.Threading.Tasks;

namespace Throng.Tests
{
    internal sealed class Puppet
    {
        private const float RadiusMetres = 3;
        private const float MetresPerSecond = 3;

        private readonly ThrongClient _client = new ThrongClient();
        private readonly Stopwatch _sincePlaced = new Stopwatch();

        public int Run(string url, string token, string name)
        {
            _client.Arrived += zone => Print("arrived", $",\"zone\":\"{zone}\"");
            _client.Placed += _ =>
            {
                _sincePlaced.Restart();
                Print("placed");
            };
            _client.Reconnecting += _ => Print("reconnecting");
            _client.Refused += refusal => Print("refused", $",\"name\":\"{refusal.Name}\"");
            _client.Disconnected += cause =>
            {
                Console.Error.WriteLine(cause);
                Print("disconnected", $",\"name\":\"{cause.Name}\"");
            };
            _client.Session.TickApplied = RecordView;

            Task entering = EnterAsync(new Login(url, token), name);
            for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalMinutes < 5 && _client.State != ClientState.Disconnected && !entering.IsFaulted; Thread.Sleep(16))
            {
                _client.Poll();
                if (_client.Placement != null) _client.Steer(OnCircle(_client.Placement.Motion.Position, _sincePlaced.Elapsed.TotalSeconds));
            }
            if (entering.IsFaulted) Console.Error.WriteLine(entering.Exception.GetBaseException().Message);
            return 1;
        }

        public static MotionState OnCircle(Vector3 start, double seconds)
        {
            double angle = seconds * MetresPerSecond / RadiusMetres % (2 * Math.PI);
            float sine = (float)Math.Sin(angle);
            float cosine = (float)Math.Cos(angle);
            return new MotionState
            {
                Position = start + new Vector3(1 - cosine, 0, sine) * RadiusMetres,
                Velocity = new Vector3(sine, 0, cosine) * MetresPerSecond,
                Heading = MotionState.Turn(0, (float)(angle * 180 / Math.PI)),
            };
        }

        private static void Print(string name, string fields = "") => Console.WriteLine($"{{\"event\":\"{name}\"{fields}}}");

        private async Task EnterAsync(Login login, string name)
        {
            await _client.ConnectAsync(login);
            Character character = _client.Characters.FirstOrDefault() ?? await _client.CreateCharacterAsync(name);
            _client.Enter(character.Id);
        }

        // A game sees only the interpolated scene, so this reaches past the public side.
        private void RecordView()
        {
            Session session = _client.Session;
            if (session.NewestTick % 5 != 0 || !session.Steering.IsPlaced || session.Replica.Find(session.Me) == null) return;
            string entities = string.Join(",", session.Replica.Entities.Select(entity =>
            {
                Vector3 at = session.Replica.MotionAt(entity, session.NewestTick, session.Constants).Position;
                return $"[{entity.Id},{(double)at.X:0.####},{(double)at.Y:0.####},{(double)at.Z:0.####}]";
            }));
            string fields = $",\"zone\":\"{session.Zone}\",\"epoch\":{session.Epoch},\"tick\":{session.NewestTick},\"me\":{session.Me},\"entities\":[{entities}]";
            session.Notices.Enqueue(new Notice(NoticeKind.Call, new Action(() => Print("view", fields))));
        }
    }
}
