// Steady play makes no garbage, by the runtime's count of the bytes that each thread has allocated.

using System;
using System.IO;
using System.Linq;
using System.Threading;

namespace Throng.Tests
{
    internal static class AllocationTests
    {
        private static long Allocated => GC.GetAllocatedBytesForCurrentThread();

        public static void The_counter_sees_one_small_object()
        {
            long before = Allocated;
            GC.KeepAlive(new byte[1]);
            Check.That(Allocated > before, "the counter has risen");
        }

        public static void The_ticks_of_all_golden_files_allocate_nothing_the_second_time()
        {
            var session = new Session();
            Json[] steps = Golden.Files().SelectMany(Golden.Read).ToArray();
            Replay(session, steps);
            (long bytes, int ticks) = Replay(session, steps);
            Check.Equal(0, bytes);
            Check.That(ticks > 200, $"many ticks, not {ticks}");
        }

        public static void Entities_effects_and_messages_that_come_and_go_allocate_nothing()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            ThrongClient client = game.Client;
            int events = 0;
            client.EntityEntered += entity => events += entity.Exists ? 1 : 0;
            client.EntityLeft += entity => events += entity.Slot(1).Length > 0 ? 1 : 0;
            client.EffectReceived += effect => events += effect.Data.Length;
            client.MessageReceived += data => events += data.Length;
            client.OwnStateChanged += (_, data) => events += data.Length;
            var writer = new ProtoWriter();
            long bytes = 0;
            for (uint tick = 11; tick < 600; tick++)
            {
                game.Line.Push(Frames.Tick(tick, block =>
                {
                    block.Enter(tick).SetSlot(tick, 1, "health").Begin(5).String(4, "x").UInt(5, 1).UInt(6, tick).SInt(7, 5).End();
                    if (tick > 40) block.Leave(tick - 30);
                }));
                game.Line.Push(Frames.Message("m"));
                game.Line.Push(Frames.Item(8, own => own.String(2, "b")));
                long before = Allocated;
                game.Poll(50);
                client.Steer(Puppet.OnCircle(default, game.NowMs / 1000));
                client.Act(writer.Clear().Begin(8).String(2, "hello").End().Written);
                if (tick > 100) bytes += Allocated - before;
            }
            Check.Equal(0, bytes);
            Check.That(events > 2800, $"five events for each tick, not {events} in all");
        }

        public static void Play_on_a_real_socket_allocates_nothing_on_any_of_its_threads()
        {
            (long Polling, long Reading, long Writing) bytes = MeasurePlay(new Login(Server.Shared.Url, "guest:tidy"), null);
            Check.Equal((0, 0, 0), bytes);
        }

        /// <summary>The bytes that each thread allocates in 60 ticks of walking among NPCs.</summary>
        internal static (long Polling, long Reading, long Writing) MeasurePlay(Login login, System.Net.Security.RemoteCertificateValidationCallback? trust)
        {
            CountingStream? stream = null;
            using var player = new Player(url => new WebSocketTransport(url, dialer => stream = new CountingStream(dialer.Dial(url, trust)), SteadyClock.NowMs));
            ThrongClient client = player.Enter("Tidy", "square", login).Client;
            double startMs = SteadyClock.NowMs();
            double sum = 0;
            void Play(uint ticks)
            {
                for (uint last = client.Session.NewestTick + ticks; client.Session.NewestTick < last && client.State == ClientState.World; Thread.Sleep(16))
                {
                    Check.That(SteadyClock.NowMs() - startMs < 60_000, "the ticks go on");
                    client.Poll();
                    client.Steer(Puppet.OnCircle(default, (SteadyClock.NowMs() - startMs) / 1000));
                    foreach (Entity entity in client.Scene) sum += entity.Motion.Position.X;
                }
            }
            Play(30);
            (long reading, long writing, long sent, long polling) = (stream!.ReaderBytes, stream.WriterBytes, client.SentBytes, Allocated);
            Play(60);
            polling = Allocated - polling;
            Check.That(client.Scene.Count > 40 && sum != 0 && client.SentBytes > sent + 200 && !player.Log.HasTrouble(), $"real play, after: {player.Log}");
            return (polling, stream.ReaderBytes - reading, stream.WriterBytes - writing);
        }

        private static (long Bytes, int Ticks) Replay(Session session, Json[] steps)
        {
            long bytes = 0;
            int ticks = 0;
            foreach (Json step in steps)
            {
                if (step.Has("start")) Golden.Start(session, step);
                if (!step.Has("frame")) continue;
                byte[] frame = Hex.Bytes(step["frame"].Text);
                double nowMs = step["at"].Number;
                long before = Allocated;
                session.Receive(frame, nowMs);
                session.Advance(nowMs);
                while (session.Notices.TryDequeue(out Notice notice)) session.Release(notice);
                while (session.TryTakeDue(nowMs, out _)) continue;
                foreach (Entity entity in session.Scene) _ = (entity.Motion, entity.Aboard);
                long after = Allocated;
                if (session.Ending != null || !HasOnlyTicks(frame)) continue;
                bytes += after - before;
                ticks++;
            }
            return (bytes, ticks);
        }

        private static bool HasOnlyTicks(byte[] frame)
        {
            for (var items = new ProtoReader(frame); items.Next(1);)
            {
                if (!items.AsMessage().Next(1)) return false;
            }
            return true;
        }

        /// <summary>A thread can read only its own counter, so this does it whenever the transport's threads pass by.</summary>
        private sealed class CountingStream : MemoryStream
        {
            private readonly Stream _inner;
            private long _readerBytes;
            private long _writerBytes;

            public CountingStream(Stream inner) => _inner = inner;

            public long ReaderBytes => Interlocked.Read(ref _readerBytes);

            public long WriterBytes => Interlocked.Read(ref _writerBytes);

            public override int Read(byte[] buffer, int offset, int count)
            {
                Interlocked.Exchange(ref _readerBytes, Allocated);
                return _inner.Read(buffer, offset, count);
            }

            public override void Write(byte[] buffer, int offset, int count)
            {
                Interlocked.Exchange(ref _writerBytes, Allocated);
                _inner.Write(buffer, offset, count);
            }
        }
    }
}
