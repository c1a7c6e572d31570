// Writes down a client's events about the player, in words.

using System.Collections.Generic;
using System.Linq;

namespace Throng.Tests
{
    internal sealed class EventLog
    {
        private readonly List<string> _lines = new List<string>();

        public EventLog(ThrongClient client)
        {
            client.Arrived += zone => _lines.Add($"arrived {zone}");
            client.Placed += _ => _lines.Add("placed");
            client.ChatReceived += line => _lines.Add($"chat {line.Channel} {line.From}: {line.Text}");
            client.TopicReceived += line => _lines.Add($"topic {line.Topic} {line.From}: {line.Text}");
            client.Announced += text => _lines.Add($"announced {text}");
            client.Queued += queue => _lines.Add($"queued {queue.Place} of {queue.Length}");
            client.Leaving += time => _lines.Add($"leaving {time.TotalMilliseconds}");
            client.RoleChanged += isGameMaster => _lines.Add($"role {isGameMaster}");
            client.ReturnedToLobby += () => _lines.Add("lobby");
            client.Refused += refusal => Add("refused", refusal);
            client.Reconnecting += cause => Add("reconnecting", cause);
            client.Disconnected += cause => Add("disconnected", cause);
        }

        public Refusal? LastRefusal { get; private set; }

        /// <summary>All since the last time, which it then forgets.</summary>
        public string Take()
        {
            string all = ToString();
            _lines.Clear();
            return all;
        }

        public bool Remove(string line) => _lines.Remove(line);

        public bool HasTrouble() => _lines.Any(line => line.StartsWith("refused") || line.StartsWith("reconnecting") || line.StartsWith("disconnected"));

        public override string ToString() => string.Join("; ", _lines);

        private void Add(string what, Refusal refusal)
        {
            LastRefusal = refusal;
            _lines.Add($"{what} {refusal.Code}");
        }
    }
}
