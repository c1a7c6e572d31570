// The golden frames with random damage. One client takes them all, so that what a bad frame leaves behind shows too.

using System;
using System.Collections.Generic;
using System.Linq;

namespace Throng.Tests
{
    internal static class FuzzTests
    {
        private const int Rounds = 150;
        // Varints that make a length, an id or a tick number huge, a float's NaN, a group, and bits that are all zeros.
        private static readonly byte[][] Wild = new[] { "ffffffff0f", "ffffffff07", "ffffffffffffffffff01", "0000c07f", "7b", "00000000" }.Select(Hex.Bytes).ToArray();

        public static void Damage_ends_the_connection_by_name_or_leaves_the_scene_sound()
        {
            int seed = int.Parse(Environment.GetEnvironmentVariable("SEED") ?? "1");
            var random = new Random(seed);
            var game = new ScriptedGame();
            HashSet<Entity> shown = Watch(game.Client);
            List<byte[]>[] sessions = Sessions().ToArray();
            int endings = 0;
            int survived = 0;
            for (int round = 0; round < Rounds; round++)
            {
                foreach (List<byte[]> frames in sessions)
                {
                    game.Client.Disconnect();
                    game.Lines.Clear();
                    game.Enter();
                    int first = random.Next(frames.Count);
                    for (int index = 0; index < frames.Count && game.Client.State == ClientState.World; index++)
                    {
                        bool isDamaged = index == first || (index > first && random.Next(4) == 0);
                        game.Line.Push(isDamaged ? Damaged(frames[index], random) : frames[index]);
                        game.Poll(50);
                        if (isDamaged && game.Client.State == ClientState.World) survived++;
                        if (index >= first) RequireSound(game.Client.Scene, shown, seed);
                    }
                    RequireSound(game.Poll(200).Client.Scene, shown, seed);
                    if (game.Log.Take().EndsWith("disconnected BadFrame", StringComparison.Ordinal)) endings++;
                }
            }
            Check.That(endings > Rounds && survived > Rounds, $"damage of both sorts, not {endings} endings and {survived} frames that passed");
        }

        private static IEnumerable<List<byte[]>> Sessions()
        {
            var sessions = new List<List<byte[]>>();
            foreach (Json step in Golden.Files().SelectMany(Golden.Read))
            {
                if (step.Has("start")) sessions.Add(new List<byte[]>());
                if (step.Has("frame") && step["frame"].Text != "") sessions.Last().Add(Hex.Bytes(step["frame"].Text));
            }
            return sessions.Where(frames => frames.Count > 0);
        }

        private static HashSet<Entity> Watch(ThrongClient client)
        {
            var shown = new HashSet<Entity>();
            client.EntityEntered += entity => Check.That(shown.Add(entity), "an entity enters once");
            client.SlotChanged += (entity, _) => Check.That(shown.Contains(entity), "only what has entered changes");
            client.EntityLeft += entity => Check.That(shown.Remove(entity) && entity.Motion.IsFinite, "only what has entered leaves");
            client.EffectReceived += effect => Check.That(shown.Contains((effect.Target ?? effect.Source)!.Value), "an effect names what has entered");
            client.Placed += placement => Check.That(placement.Motion.IsFinite, "a placement is finite");
            return shown;
        }

        private static void RequireSound(ZoneScene scene, HashSet<Entity> shown, int seed)
        {
            bool isSound = scene.Count == shown.Count;
            foreach (Entity entity in scene) isSound &= shown.Contains(entity) && entity.Motion.IsFinite && scene.TryGet(entity.Id, out Entity found) && found == entity;
            if (!isSound) throw new Exception($"with SEED={seed}, the scene differs from its events, or an entity has no place");
        }

        /// <summary>Most damage keeps the length, or hardly any frame would get past the outermost message.</summary>
        private static byte[] Damaged(byte[] frame, Random random)
        {
            int at = random.Next(frame.Length);
            byte[] copy = frame.ToArray();
            switch (random.Next(8))
            {
                case 0: return frame.Take(at).ToArray();
                case 1: return frame.Concat(frame.Skip(random.Next(2) * at)).ToArray();
                case 2:
                    Wild[random.Next(Wild.Length)].Take(frame.Length - at).ToArray().CopyTo(copy, at);
                    return copy;
                case 3:
                    copy[at] = (byte)random.Next(256);
                    return copy;
                default:
                    copy[at] ^= (byte)(1 << random.Next(8));
                    return copy;
            }
        }
    }
}
