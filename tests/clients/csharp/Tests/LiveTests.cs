// The client's public side against a real server that runs the sample game.

using System;
using System.Linq;
using System.Numerics;
using System.Threading;
using System.Threading.Tasks;

namespace Throng.Tests
{
    internal static class LiveTests
    {
        public static void The_lobby_creates_and_deletes_and_names_what_it_refuses()
        {
            using var player = new Player();
            ThrongClient client = player.Client;
            Check.Equal("BAD_TOKEN", Check.Refused(player.Await(client.ConnectAsync(new Login(Server.Shared.Url, "nonsense")))).Name);
            player.Connect(new Login($"ws://localhost:{Server.Shared.Port}", "guest:lobbyist"));
            Check.Equal(RefusalCode.BadName, Check.Refused(player.Await(client.CreateCharacterAsync("!"))).Code);

            async Task<int> CreateTwoAndDeleteOne()
            {
                Character first = await client.CreateCharacterAsync("Åsa");
                await client.CreateCharacterAsync("Berit", "square");
                await client.DeleteCharacterAsync(first.Id);
                return Thread.CurrentThread.ManagedThreadId;
            }
            Check.Equal(Thread.CurrentThread.ManagedThreadId, player.Await(CreateTwoAndDeleteOne()).Result);
            Check.Equal("Berit in square", string.Join(",", client.Characters.Select(character => $"{character.Name} in {character.Zone}")));
        }

        public static void Two_players_see_each_other_run_jump_and_leave()
        {
            using Player ada = new Player().Enter("Ada");
            using Player bo = new Player().Enter("Bo");
            Entity seen = bo.See("Ada");
            ada.See("Bo");
            ada.Until(() => ada.Client.Mobility.JumpSpeed > 0, "the mobility");
            var jump = new MotionState { Velocity = new Vector3(3, ada.Client.Mobility.JumpSpeed, 0), Heading = 90, Floor = 0 };
            var rest = new MotionState { Position = new Vector3(3, 0, 0), Heading = 90, Pose = 2 };
            double startMs = SteadyClock.NowMs();
            float highest = 0;
            ada.EachFrame = () =>
            {
                float seconds = (float)(SteadyClock.NowMs() - startMs) / 1000;
                ada.Client.Steer(seconds < 1 ? jump.After(seconds, ada.Client.Gravity) : rest);
                if (seen.Exists) highest = Math.Max(highest, seen.Motion.Position.Y);
            };
            bo.Until(() => seen.Motion.Pose == 2 && Vector3.Distance(seen.Motion.Position, rest.Position) < 0.02f, "Ada at rest");
            Check.That(highest > 0.3f && Math.Abs(seen.Motion.Heading - 90) <= 5 && !ada.Log.HasTrouble(), $"a jump, not of {highest} m, after: {ada.Log}");
            ada.Client.LogOut();
            ada.Expect("disconnected LoggedOut");
            bo.Until(() => !seen.Exists, "Ada to leave");
        }

        public static void A_bad_move_and_a_bad_action_are_refused_by_name()
        {
            using Player player = new Player().Enter("Hasty");
            player.Client.Steer(new MotionState { Position = new Vector3(150, 0, 0) });
            player.Expect("refused MoveTooFast", "placed");
            player.Client.Steer(new MotionState { Heading = float.NaN });
            player.Expect("refused MoveNotFinite", "placed");
            player.Client.Command("who", request: 77);
            player.Expect("refused NotAllowed");
            Check.Equal(("NOT_ALLOWED", 77u), (player.Log.LastRefusal!.Name, player.Log.LastRefusal.Request));
        }

        public static void Players_chat_form_a_party_and_hear_topics()
        {
            using Player cy = new Player().Enter("Cyril");
            using Player di = new Player().Enter("Diana");
            di.See("Cyril");
            cy.Say(0, "<b>hello</b>");
            di.Expect("chat Local Cyril: <b>hello</b>");
            di.Client.Invited += invitation => di.Client.Act(new ProtoWriter().Begin(9).UInt(2, invitation.Party).End().Written);
            cy.Client.Act(new ProtoWriter().Begin(9).String(1, "Diana").End().Written);
            di.Until(() => di.Client.Party?.Members.Count == 2, "the party");
            Check.Equal("Cyril", di.Client.Party!.Members.Single(member => member.Character == di.Client.Party.Leader).Name);
            di.Say(1, "ready");
            cy.Expect("chat Party Diana: ready");
            cy.Say(4, "anyone?");
            di.Expect("topic world Cyril: anyone?");
        }

        public static void A_renewed_token_changes_the_role_and_a_refused_one_changes_nothing()
        {
            var login = new Login(Server.Shared.Url, Server.Token("keeper"));
            using Player player = new Player().Enter("Keeper", login: login);
            string first = login.Token;
            Check.Equal(RefusalCode.BadToken, Check.Refused(player.Await(player.Client.RenewTokenAsync("nonsense"))).Code);
            Check.Equal(first, login.Token);
            player.Await(player.Client.RenewTokenAsync(Server.Token("keeper --gm"))).GetAwaiter().GetResult();
            Check.That(player.Client.IsGameMaster && login.Token != first, "the new token");

            string who = "";
            player.Client.Replied += reply => who += reply.Text;
            player.Client.Command("who");
            player.Until(() => who.Contains("Keeper"), "the reply");
            player.Client.Command("announce Back in five");
            player.Expect("role True", "announced Back in five");
            player.Client.Command("teleport Keeper --zone square");
            player.Expect("arrived square", "placed");
            player.Client.Command("kick Keeper");
            player.Expect("disconnected Kicked");
        }

        public static void A_login_waits_for_a_full_zone_until_another_returns_to_the_lobby()
        {
            using Player first = new Player().Enter("Early", "cell");
            using Player second = new Player().Connect(new Login(Server.Shared.Url, "guest:late") { WaitInQueue = true });
            second.Client.Enter(second.Await(second.Client.CreateCharacterAsync("Tardy", "cell")).Result.Id);
            second.Expect("queued 1 of 1");
            first.See("Early");
            first.Client.ReturnToLobby();
            first.Expect("lobby");
            Check.That(first.Client.Scene.Count == 0 && !first.Client.Characters[0].Summary.IsEmpty, "an empty scene, and a summary");
            second.Expect("arrived cell", "placed");
            first.Client.Enter(first.Client.Characters[0].Id);
            first.Expect("disconnected ZoneFull");
        }

        public static void Pace_lengthens_the_interval()
        {
            using var player = new Player();
            player.Client.Pace(TimeSpan.FromMilliseconds(200));
            player.Enter("Slowpoke").Until(() => player.Client.Scene.IntervalMs == 200, "the interval");
        }

        public static void It_resumes_after_a_cut_and_after_silence()
        {
            using Listener proxy = new Listener().ForwardTo(Server.Shared.Port);
            double skippedMs = 0;
            using var player = new Player(url => new WebSocketTransport(url, dialer => dialer.Dial(url, null), () => SteadyClock.NowMs() + skippedMs));
            Entity me = player.Enter("Flaky", login: new Login(proxy.Url, "guest:flaky")).See("Flaky");
            proxy.Cut();
            player.Expect("reconnecting ConnectionLost", "placed");

            proxy.Silence();
            // The transport's clock runs fast, so that the test need not wait 20 s.
            player.EachFrame = () => skippedMs += player.Client.State == ClientState.World ? 1000 : 0;
            player.Expect("reconnecting ConnectionLost");
            player.EachFrame = null;
            Check.Contains("a ping has had no answer", player.Log.LastRefusal!.Detail);
            player.Expect("placed");
            player.Say(0, "back");
            player.Expect("chat Local Flaky: back");
            Check.That(me.Exists && me.Id == player.Client.Me, "the same body");
        }

        public static void It_plays_over_TLS_refuses_a_stranger_and_outlasts_a_killed_server()
        {
            using var folder = new TemporaryFolder();
            (string key, string pem) = (folder.File("key.pem"), folder.File("cert.pem"));
            Server.Run("openssl", $"req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -keyout \"{key}\" -out \"{pem}\"");
            string fingerprint = Server.Run("openssl", $"x509 -noout -fingerprint -sha1 -in \"{pem}\"").Split('=')[1].Replace(":", "").Trim();
            System.Net.Security.RemoteCertificateValidationCallback trust = (_, certificate, _, _) => certificate.GetCertHashString() == fingerprint;
            using var server = new Server($"--tls-cert \"{pem}\" --tls-key \"{key}\"");
            string url = $"wss://127.0.0.1:{server.Port}";

            // Without a client's deadline, since the first look at the system's certificates is slow on a busy machine.
            using var wary = new WebSocketTransport(new Uri($"{url}/play"));
            Check.Contains("certificate", WebSocketTests.Ending<System.IO.IOException>(wary).ToLowerInvariant());

            (long polling, long reading, long writing) = AllocationTests.MeasurePlay(new Login(url, "guest:tidy"), trust);
            Console.WriteLine($"     over TLS, 60 ticks allocated {reading} bytes in the reading thread and {writing} in the writing one");
            Check.Equal(0, polling);

            using Player player = new Player(address => new WebSocketTransport(address, trust)).Enter("Secret", login: new Login(url, "guest:secret"));
            server.Kill();
            player.Expect("reconnecting ConnectionLost");
            server.Start();
            player.Expect("arrived field", "placed");
            player.See("Secret");
        }

        public static void The_console_sample_walks_about_and_greets()
        {
            using Player watcher = new Player().Enter("Watcher");
            string sample = System.IO.Path.Combine(AppContext.BaseDirectory, "../../Throng.Console/release/Throng.Console.dll");
            using var console = System.Diagnostics.Process.Start(Server.Piped("dotnet", $"\"{sample}\" {Server.Shared.Url} Conny"));
            try
            {
                watcher.Expect("chat Local Conny: Hello from C#");
                Entity conny = watcher.See("Conny");
                watcher.Until(() => conny.Motion.Position.Length() > 2, "a walk");
            }
            finally
            {
                console.Kill();
            }
            Check.Contains("Watcher is here", console.StandardOutput.ReadToEnd());
        }
    }
}
