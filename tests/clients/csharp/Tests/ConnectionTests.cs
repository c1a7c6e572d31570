// Deadlines, resuming and requests, on a scripted line and clock.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Throng.Tests
{
    internal static class ConnectionTests
    {
        public static void A_url_needs_a_WebSocket_scheme_and_gets_the_path()
        {
            Check.Equal("ws://127.0.0.1:7700/play", new Login("ws://127.0.0.1:7700", "").Url.AbsoluteUri);
            Check.Equal("wss://[::1]:7700/eu/play?a=1", new Login("wss://[::1]:7700/eu/play?a=1", "").Url.AbsoluteUri);
            Check.Contains("ws:// or wss://", Check.Throws<ArgumentException>(() => new Login("http://127.0.0.1:7700", "")).Message);
            Check.Equal(("crypt", "marsh"), (ZoneName.Template("crypt#12"), ZoneName.Template("marsh")));
        }

        public static void Connecting_may_take_10_s_and_an_answer_30_s()
        {
            var game = new ScriptedGame();
            Task connecting = game.Client.ConnectAsync(game.Login);
            game.Line.IsOpen = false;
            Check.Equal(ClientState.Connecting, game.Poll(10_000).Client.State);
            game.Poll(1);
            Check.Contains("no connection within 10 s", Check.Refused(connecting).Detail);

            Task creating = game.Connect().Client.CreateCharacterAsync("Bo");
            Check.Throws<InvalidOperationException>(() => game.Client.Enter(7));
            game.Poll(20_000).Receive(Array.Empty<byte>()).Poll(10_000).Poll();
            Check.That(!creating.IsCompleted, "the request still waits");
            game.Poll(1).Poll();
            Check.Contains("no answer within 30 s", Check.Refused(creating).Detail);
            Check.That(game.Lines.All(line => line.IsDisposed), "both lines are closed");
        }

        public static void A_transport_that_cannot_be_made_is_a_failed_attempt()
        {
            using var client = new ThrongClient(_ => throw new NotSupportedException("no sockets here"));
            Task connecting = client.ConnectAsync(new Login("ws://127.0.0.1:1", "token"));
            client.Poll();
            Check.Contains("no sockets here", Check.Refused(connecting).Detail);
        }

        public static void A_renewal_under_way_does_not_keep_the_player_from_entering()
        {
            ScriptedGame game = new ScriptedGame().Connect();
            Task renewing = game.Client.RenewTokenAsync("second-token");
            game.Client.Enter(7);
            Check.Equal("hello token enter", game.Line.TakeSent());
            game.Receive(Frames.Item(17, _ => { }));
            Check.That(renewing.IsCompletedSuccessfully && game.Login.Token == "second-token", "the renewal");
        }

        public static void Over_30_s_of_silence_breaks_the_connection()
        {
            ScriptedGame game = new ScriptedGame().Arrive().Receive(Array.Empty<byte>());
            Check.Equal("", game.Poll(30_000).Log.Take());
            Check.Equal("reconnecting ConnectionLost", game.Poll(1).Log.Take());
        }

        public static void It_tries_to_resume_with_backoff_for_30_s_or_as_long_as_it_is_told()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            var delays = new List<double>();
            while (game.Client.State != ClientState.Disconnected)
            {
                game.Line.IsBroken = true;
                delays.Add(game.AwaitNextLine());
            }
            Check.Equal("reconnecting ConnectionLost; disconnected ConnectionLost", game.Log.Take());
            Check.That(delays[0] >= 50 && delays[0] <= 102 && delays[6] >= 1000 && delays.Max() <= 2002, $"backoff, not {string.Join(" ", delays)}");
            Check.That(delays.Sum() >= 30_000 && delays.Sum() <= 32_010, $"30 s, not {delays.Sum()}");

            game.Login.ResumeWithin = TimeSpan.Zero;
            Check.Equal("disconnected ShuttingDown", game.Arrive().Receive(Frames.Goodbye(RefusalCode.ShuttingDown)).Log.Take());
        }

        public static void A_new_connection_gets_the_fresh_token_the_pace_and_the_logout()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            game.Client.Reconnecting += _ => game.Login.Token = "second-token";
            game.Client.Pace(TimeSpan.FromMilliseconds(200));
            game.Client.LogOut();
            game.Receive(Frames.Goodbye(RefusalCode.ShuttingDown)).AwaitNextLine();
            Check.Equal("hello enter pace logout", game.Line.TakeSent());
            Check.Contains("second-token", game.Line.LastHello);

            game.Receive(Frames.Welcome(), Frames.Snapshot("field", 20, block => block.Enter(1)), Frames.Refusal(RefusalCode.LogoutInterrupted));
            Check.Equal(ClientState.World, game.Client.State);
            game.Line.IsBroken = true;
            game.AwaitNextLine();
            Check.Equal("hello enter pace", game.Line.TakeSent());
        }

        public static void A_busy_gateway_is_tried_again_only_while_resuming()
        {
            foreach (RefusalCode code in new[] { RefusalCode.Unavailable, RefusalCode.ServerFull, RefusalCode.TooManyConnections })
            {
                Check.Equal($"disconnected {code}", new ScriptedGame().Arrive().Receive(Frames.Goodbye(code)).Log.Take());
                ScriptedGame game = new ScriptedGame().Arrive();
                game.Receive(Frames.Goodbye(RefusalCode.ShuttingDown)).AwaitNextLine();
                game.Receive(Frames.Goodbye(code)).AwaitNextLine();
                Check.Equal("reconnecting ShuttingDown; disconnected TokenExpired", game.Receive(Frames.Goodbye(RefusalCode.TokenExpired)).Log.Take());
            }
        }

        public static void Resuming_drops_half_a_snapshot_keeps_the_scene_and_sends_no_move_until_placed()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            game.Client.Scene.TryGet(2, out Entity before);
            game.Receive(Frames.Snapshot("field", 11, block => block.Enter(3), isLast: false), Frames.Goodbye(RefusalCode.ShuttingDown)).AwaitNextLine();
            game.Client.Steer(Puppet.OnCircle(default, 1));
            game.Client.Act(default, request: 9);
            Check.Equal("hello enter", game.Line.TakeSent());
            game.Receive(Frames.Welcome(), Frames.Snapshot("field", 14, block => block.Enter(1).Enter(2))).Poll(500);
            Check.Equal("reconnecting ShuttingDown; refused Unavailable", game.Log.Take());
            Check.Equal(9u, game.Log.LastRefusal!.Request);
            Check.That(before.Exists && game.Client.Scene.Count == 2, "the same two entities");
        }

        public static void A_place_in_the_queue_ends_the_resuming_and_a_break_in_the_lobby_is_final()
        {
            ScriptedGame game = new ScriptedGame().Enter();
            game.Receive(Frames.Goodbye(RefusalCode.ShuttingDown)).AwaitNextLine();
            game.Receive(Frames.Welcome(), Frames.Item(18, queue => queue.UInt(1, 2).UInt(2, 5)));
            Check.Equal(ClientState.World, game.Client.State);
            game.Client.ReturnToLobby();
            game.Client.ReturnToLobby();
            Check.Equal("hello enter logout", game.Line.TakeSent());
            game.Receive(new ProtoWriter().Begin(1).UInt(19, 750).End().Written.ToArray(), Frames.Item(20, _ => { }), Frames.Goodbye(RefusalCode.ShuttingDown));
            Check.Equal("reconnecting ShuttingDown; queued 2 of 5; leaving 750; lobby; disconnected ShuttingDown", game.Log.Take());
        }

        public static void A_late_refusal_of_an_action_does_not_answer_a_request()
        {
            ScriptedGame game = new ScriptedGame().Connect();
            Task creating = game.Client.CreateCharacterAsync("Bo");
            game.Receive(Frames.Refusal(RefusalCode.Unavailable), Frames.Refusal(RefusalCode.NameTaken, uint.MaxValue));
            Check.Equal((RefusalCode.NameTaken, 0u), (Check.Refused(creating).Code, Check.Refused(creating).Request));
            Check.Equal("refused Unavailable", game.Log.Take());
        }

        public static void An_older_server_refuses_without_a_number_and_is_shown_no_fresh_token()
        {
            ScriptedGame game = new ScriptedGame(isCurrentServer: false).Connect();
            Task creating = game.Client.CreateCharacterAsync("Bo");
            game.Receive(Frames.Refusal(RefusalCode.NameTaken));
            Check.Equal(RefusalCode.NameTaken, Check.Refused(creating).Code);
            Check.That(game.Client.RenewTokenAsync("second-token").IsCompletedSuccessfully, "nothing to wait for");
            Check.Equal(("hello create", "second-token"), (game.Line.TakeSent(), game.Login.Token));
        }

        public static void A_renewal_that_a_break_overtakes_is_kept_for_the_next_hello()
        {
            ScriptedGame game = new ScriptedGame().Arrive();
            Task renewing = game.Client.RenewTokenAsync("second-token");
            game.Line.IsBroken = true;
            game.AwaitNextLine();
            game.Line.TakeSent();
            Check.That(renewing.IsCompletedSuccessfully, "the renewal has completed");
            Check.Contains("second-token", game.Line.LastHello);
        }

        public static void A_welcome_without_a_tick_or_a_snapshot_without_a_welcome_is_a_bad_frame()
        {
            foreach (byte[] frame in new[] { Frames.Welcome(tickMs: 0), Frames.Welcome(gravity: float.NaN), Frames.Snapshot("field", 1, _ => { }) })
            {
                var game = new ScriptedGame();
                Task connecting = game.Client.ConnectAsync(game.Login);
                game.Receive(frame);
                Check.Equal(RefusalCode.BadFrame, Check.Refused(connecting).Code);
            }
        }
    }
}
