// Each limit on what a server may send, at the limit and past it.

using System;
using System.Linq;

namespace Throng.Tests
{
    internal static class LimitTests
    {
        public static void A_frame_holds_4_MiB()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            byte[] largest = Frames.Message(new string('a', (4 << 20) - 10));
            Check.Equal(4 << 20, largest.Length);
            TakesAndThenRefuses(game, largest, Frames.Message(new string('a', (4 << 20) - 9)), "a frame is over");
        }

        public static void A_view_holds_250_000_entities()
        {
            ScriptedGame game = new ScriptedGame().Enter();
            byte[] full = Frames.Snapshot("field", 10, block => block.Repeat(250_000, id => block.Enter(id)), isLast: false);
            TakesAndThenRefuses(game, full, Frames.Snapshot("field", 10, block => block.Enter(250_001)), "a view holds over");
        }

        public static void A_ticks_effects_have_250_000_targets_and_each_1_024_bytes()
        {
            byte[] Effect(uint tick, int targets, int bytes) =>
                Frames.Tick(tick, block => block.Begin(5).Bytes(4, new byte[bytes]).Repeat(targets, _ => block.UInt(6, 2).SInt(7, 1)).End());
            TakesAndThenRefuses(new ScriptedGame().Arrive(), Effect(11, 250_000, 1024), Effect(12, 250_001, 0), "targets");
            TakesAndThenRefuses(new ScriptedGame().Arrive(), Effect(11, 1, 1024), Effect(12, 1, 1025), "bytes of data");
        }

        public static void A_million_changes_wait_to_be_drawn()
        {
            byte[] Clears(uint tick, int count) => Frames.Tick(tick, block => block.Begin(4).UInt(1, 2).Repeat(count, _ => block.Begin(5).End()).End());
            // The ticks are far ahead of the drawn time, and the client's clock stands still.
            ScriptedGame game = new ScriptedGame().Arrive().Receive(Enumerable.Range(11, 9).Select(tick => Frames.Tick((uint)tick)).ToArray());
            TakesAndThenRefuses(game, Clears(20, 1_000_000), Clears(21, 1), "wait to be drawn");
            TakesAndThenRefuses(new ScriptedGame().Arrive(), Frames.Tick(11), Clears(12, 1_000_001), "a tick has over");
        }

        public static void An_entity_keeps_256_slots()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            game.Receive(Frames.Tick(11, block => block.Repeat(257, index => block.SetSlot(2, index, "a")))).Poll(100);
            game.Client.Scene.TryGet(2, out Entity entity);
            Check.Equal((1, 0), (entity.Slot(256).Length, entity.Slot(257).Length));
        }

        public static void A_path_keeps_256_trajectories_and_half_a_second()
        {
            var track = new Track(new LegStore());
            for (uint tick = 1; tick <= 300; tick++) track.Append(new Trajectory { StartTick = tick }, 50, tick * 50);
            track.ForgetOld(0);
            Check.Equal(256, track.Count);
            track.ForgetOld(300 * 50);
            Check.Equal(12, track.Count);
        }

        public static void An_action_holds_4_080_bytes_and_then_fits_in_a_message()
        {
            Check.That(new ClientMessages().Action(new byte[4080], uint.MaxValue - 1).Length <= 4096, "the largest action fits");
            Check.That(new ClientMessages().Create(new string('a', 200), new string('b', 200), new byte[3672], uint.MaxValue).Length <= 4096, "the largest character fits");
            ScriptedGame game = new ScriptedGame().Arrive();
            Check.Equal(RefusalCode.MessageTooLarge, Check.Throws<ThrongException>(() => game.Client.Act(new byte[4081])).Refusal.Code);
            Check.Throws<ThrongException>(() => game.Client.Command(new string('å', 2041)));
            Check.Throws<ArgumentException>(() => game.Client.RenewTokenAsync(""));
            Check.Equal("", game.Line.TakeSent());
        }

        private static void TakesAndThenRefuses(ScriptedGame game, byte[] within, byte[] past, string cause)
        {
            Check.Equal("", game.Receive(within).Log.Take());
            Check.Equal("disconnected BadFrame", game.Receive(past).Log.Take());
            Check.Contains(cause, game.Log.LastRefusal!.Detail);
        }
    }
}
