// Gives a client the lifetime of a game object, and polls it before other scripts run.

#nullable enable

using System;
using UnityEngine;

namespace Throng.Unity
{
    /// <summary>Holds the client that the other components use.</summary>
    [AddComponentMenu("Throng/Throng Connection")]
    [DefaultExecutionOrder(-200)]
    [DisallowMultipleComponent]
    public sealed class ThrongConnection : MonoBehaviour
    {
        /// <summary>A gateway's player port.</summary>
        [Tooltip("A gateway's player port, with ws:// or wss://.")]
        public string Url = "ws://127.0.0.1:7700";

        /// <summary>Whether it enters the world by itself. If not, log in through <see cref="Client"/>.</summary>
        [Tooltip("Enters the world at Start, which only throng dev allows. Turn it off to log in from a script.")]
        public bool EnterAsGuest = true;

        /// <summary>The guest's account and character. If empty, each run makes up a name.</summary>
        [Tooltip("If empty, each run makes up a name, so that two copies of the game are two players.")]
        public string GuestName = "";

        private ThrongClient? _client;

        /// <summary>It is there before Awake, so any script can subscribe to its events at any time.</summary>
        public ThrongClient Client => _client ??= new ThrongClient(OpenTransport);

        private static ITransport OpenTransport(Uri url)
        {
#if UNITY_WEBGL
            if (Application.platform == RuntimePlatform.WebGLPlayer) return new WebGLTransport(url);
#endif
            return new WebSocketTransport(url);
        }

        private static void Report(Refusal refusal)
        {
            if (refusal.Code != RefusalCode.LoggedOut) Debug.LogWarning($"Throng: {refusal}");
        }

        private async void Start()
        {
            // A window without the focus would stop polling, and the server would drop its player.
            Application.runInBackground = true;
            if (!EnterAsGuest) return;
            Client.Refused += Report;
            Client.Disconnected += Report;
            string guest = GuestName == "" ? $"Guest{UnityEngine.Random.Range(100_000, 1_000_000)}" : GuestName;
            try
            {
                await Client.ConnectAsync(new Login(Url, $"guest:{guest.ToLowerInvariant()}"));
                Character character = Client.Characters.Count > 0 ? Client.Characters[0] : await Client.CreateCharacterAsync(guest);
                Client.Enter(character.Id);
            }
            catch (ThrongException fault)
            {
                // The end of a connection has been reported already.
                if (Client.State != ClientState.Disconnected) Report(fault.Refusal);
            }
        }

        private void Update() => _client?.Poll();

        private void OnDestroy()
        {
            // So that the body does not wait in the world for a reconnection.
            _client?.LogOut();
            _client?.Dispose();
        }
    }
}
