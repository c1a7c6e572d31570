// Where to connect, and as whom.

#nullable enable

using System;

namespace Throng
{
    /// <summary>What <see cref="ThrongClient.ConnectAsync"/> needs.</summary>
    public sealed class Login
    {
        /// <summary>Throws <see cref="ArgumentException"/> for a URL that is not a WebSocket's.</summary>
        /// <param name="url">A gateway's player port, such as wss://play.example.com. Without a path, it is /play.</param>
        /// <param name="token">A JWT from the studio's login service, or guest:NAME for throng dev.</param>
        public Login(string url, string token)
        {
            if (!Uri.TryCreate(url, UriKind.Absolute, out Uri? parsed) || (parsed.Scheme != "ws" && parsed.Scheme != "wss"))
            {
                throw new ArgumentException($"\"{url}\" is not a URL that starts with ws:// or wss://", nameof(url));
            }
            Url = parsed.AbsolutePath == "/" ? new Uri(parsed, "/play" + parsed.Query) : parsed;
            Token = token;
        }

        /// <summary>With its path.</summary>
        public Uri Url { get; }

        /// <summary>Each reconnection reads it anew, so replace it before it expires.</summary>
        public string Token { get; set; }

        /// <summary>The game's build, for servers that check it.</summary>
        public string Build { get; set; } = "";

        /// <summary>Waits for room in a full zone, with <see cref="ThrongClient.Queued"/> events, instead of ending with ZONE_FULL.</summary>
        public bool WaitInQueue { get; set; }

        /// <summary>How long a connection that breaks in the world is tried again. 30 s by default; zero means never.</summary>
        public TimeSpan ResumeWithin { get; set; } = TimeSpan.FromSeconds(30);
    }
}
