// A client on a real server, with the sample game's actions. Waiting for one polls all that are open.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Throng.Tests
{
    internal sealed class Player : IDisposable
    {
        private static readonly List<Player> Open = new List<Player>();

        public Player(Func<Uri, ITransport>? openTransport = null)
        {
            Client = new ThrongClient(openTransport);
            Log = new EventLog(Client);
            Open.Add(this);
        }

        public ThrongClient Client { get; }

        public EventLog Log { get; }

        /// <summary>Called after each poll.</summary>
        public Action? EachFrame { get; set; }

        public static string NameOf(Entity entity)
        {
            var appearance = new ProtoReader(entity.Slot(0));
            return appearance.Next(1) ? appearance.AsString() : "";
        }

        public Player Connect(Login login)
        {
            Await(Client.ConnectAsync(login)).GetAwaiter().GetResult();
            return this;
        }

        public Player Enter(string name, string zone = "field", Login? login = null)
        {
            Connect(login ?? new Login(Server.Shared.Url, $"guest:{name}"));
            Client.Enter(Await(Client.CreateCharacterAsync(name, zone)).Result.Id);
            Expect($"arrived {zone}", "placed");
            return this;
        }

        public T Await<T>(T task) where T : Task
        {
            Until(() => task.IsCompleted, "an answer");
            return task;
        }

        public void Expect(params string[] events)
        {
            foreach (string line in events) Until(() => Log.Remove(line), line);
        }

        public Entity See(string name)
        {
            Until(() => Client.Scene.Any(entity => NameOf(entity) == name), $"{name} in view");
            return Client.Scene.First(entity => NameOf(entity) == name);
        }

        public void Until(Func<bool> holds, string what) => Check.Eventually(
            () =>
            {
                foreach (Player player in Open)
                {
                    player.Client.Poll();
                    player.EachFrame?.Invoke();
                }
                return holds();
            },
            () => $"{what}, after: {Log} {Log.LastRefusal}");

        public void Say(int channel, string text) => Client.Act(new ProtoWriter().Begin(8).Int(1, channel).String(2, text).End().Written);

        public void Dispose()
        {
            Open.Remove(this);
            Client.LogOut();
            Client.Dispose();
        }
    }
}
