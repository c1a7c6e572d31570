// What a game may rely on in its handlers, and what it may do there.

using System;
using System.Collections.Generic;
using System.Numerics;
using System.Text;
using System.Threading.Tasks;

namespace Throng.Tests
{
    internal static class EventTests
    {
        public static void A_handler_that_throws_loses_no_other_event()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            var heard = new List<string>();
            game.Client.MessageReceived += data =>
            {
                heard.Add(Encoding.UTF8.GetString(data));
                if (heard.Count == 1) game.Client.Poll();
            };
            Check.Contains("its own events", Check.Throws<InvalidOperationException>(() => game.Receive(Frames.Message("one"), Frames.Message("two"))).Message);
            game.Receive(Frames.Message("three"));
            Check.Equal("one two three", string.Join(" ", heard));
        }

        public static void A_handle_can_be_read_until_its_leave_and_never_becomes_another_entitys()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            game.Client.Scene.TryGet(2, out Entity old);
            old.Tag = "wolf";
            string farewell = "";
            game.Client.EntityLeft += entity => farewell = $"{entity.Tag} at {entity.Motion.Position.X} with {entity.Slot(1).Length}";
            game.Receive(Frames.Tick(11, block => block.SetSlot(2, 1, "abc").Leave(2))).Poll(100);
            Check.Equal("wolf at 5 with 3", farewell);

            game.Receive(Frames.Tick(12, block => block.Enter(2, x: 900))).Poll(100);
            Check.That(game.Client.Scene.TryGet(2, out Entity fresh) && fresh != old && !old.Exists, "a new handle");
            Check.That(fresh.Tag == null && fresh.Slot(1).IsEmpty && fresh.Aboard == null, "nothing of the old entity");
            Check.Near(new Vector3(9, 0, 0), fresh.PositionAt(game.Client.Scene.TimeMs), 0);
            Check.Contains("entity 2 has left", Check.Throws<InvalidOperationException>(() => _ = old.Motion).Message);
        }

        public static void A_handler_may_connect_anew_and_the_old_connection_does_not_end_the_new()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            Task? connecting = null;
            game.Client.MessageReceived += _ =>
            {
                game.Client.Disconnect();
                connecting = game.Client.ConnectAsync(game.Login);
            };
            game.Receive(Frames.Message("go"), Frames.Welcome(), Frames.Goodbye(RefusalCode.Kicked));
            Check.That(connecting?.IsCompleted == false, "the old welcome answers nothing");
            game.Receive(Frames.Welcome());
            Check.That(connecting!.IsCompletedSuccessfully && game.Lines[0].IsDisposed, "the new connection stands");
            Check.Equal(("", ClientState.Lobby, 0), (game.Log.Take(), game.Client.State, game.Client.Scene.Count));
        }

        public static void A_handler_that_acts_on_each_refusal_does_not_hang_the_poll()
        {
            var game = new ScriptedGame();
            game.Client.Refused += _ => game.Client.Act(default);
            game.Client.Act(default);
            Check.Equal("refused Unavailable", game.Poll().Log.Take());
        }

        public static void The_own_id_and_placement_are_forgotten_in_a_new_zone()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            Check.That(game.Client.Me == 1 && game.Client.Placement != null, "a placement");
            game.Receive(Frames.Snapshot("marsh", 3, block => block.Enter(1).Enter(8)));
            Check.That(game.Client.Me == 0 && game.Client.Placement == null, "none yet");
            Check.Equal(8u, game.Receive(Frames.Placement(8)).Client.Me);
        }

        public static void Effects_come_in_the_order_of_their_numbers_however_their_records_come()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            var amounts = new List<int>();
            game.Client.EffectReceived += effect => amounts.Add(effect.Amount);
            // Each number has two records, and 37 steps through all of 100.
            game.Receive(Frames.Tick(11, block => block.Repeat(200, record =>
                block.Begin(5).UInt(1, record * 37 % 100).UInt(6, 2).SInt(7, 2 * (record * 37 % 100) + (record - 1) / 100).End())));
            for (int frame = 0; frame < 20; frame++) game.Poll(16);
            Check.Equal(string.Join(" ", System.Linq.Enumerable.Range(0, 200)), string.Join(" ", amounts));
        }
    }
}
