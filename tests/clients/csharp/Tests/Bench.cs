// What a crowd costs a game in each drawn frame: a poll, which decodes what has come, and the place of every entity.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Numerics;

namespace Throng.Tests
{
    internal static class Bench
    {
        private const double FrameMs = 1000.0 / 60;
        // The snapshot and its burst of enters are over by then.
        private const double SteadyFromMs = 1000;
        private const int Passes = 9;

        public static int Run(string path)
        {
            List<Json> steps = Golden.Read(path);
            (double AtMs, byte[] Bytes)[] frames = steps.Where(step => step.Has("frame")).Select(step => (step["at"].Number, Hex.Bytes(step["frame"].Text))).ToArray();
            var game = new ScriptedGame((uint)steps[0]["tick_ms"].Number, (float)steps[0]["gravity"].Number);
            game.Enter();

            // The first pass compiles the code and fills the pools, as a game's first seconds do.
            List<Sample> first = Play(game, frames);
            List<Sample>[] passes = Enumerable.Range(0, Passes).Select(_ => Play(game, frames)).ToArray();
            List<Sample> all = Enumerable.Range(0, passes.Min(pass => pass.Count)).Select(frame => Median(passes.Select(pass => pass[frame]))).ToList();
            List<Sample> steady = all.Where(sample => sample.IsSteady).ToList();
            Console.WriteLine($"{Program.Runtime}: {game.Client.Scene.Count} entities, {frames.Length} frames of the server's, at 60 frames a second; each frame's median of {Passes} passes");
            Report("every frame", steady);
            Report("with a tick", steady.Where(sample => sample.HasTick));
            Report("without one", steady.Where(sample => !sample.HasTick));
            Report("arriving", all.Where(sample => !sample.IsSteady));
            Report("no medians", passes.SelectMany(pass => pass).Where(sample => sample.IsSteady));
            Report("first pass", first.Where(sample => sample.IsSteady));
            return 0;
        }

        private static List<Sample> Play(ScriptedGame game, (double AtMs, byte[] Bytes)[] frames)
        {
            ThrongClient client = game.Client;
            game.Line.Push(Frames.Snapshot("elsewhere", 1, _ => { }));
            game.Poll();
            var samples = new List<Sample>();
            var places = new (Vector3 Position, float Heading)[Replica.MaxEntities];
            double beginMs = game.NowMs;
            for (int next = 0; next < frames.Length;)
            {
                double atMs = frames[0].AtMs + samples.Count * FrameMs;
                game.NowMs = beginMs + samples.Count * FrameMs;
                int before = next;
                for (; next < frames.Length && frames[next].AtMs <= atMs; next++) game.Line.Push(frames[next].Bytes, atMs - frames[next].AtMs);

                long bytes = GC.GetAllocatedBytesForCurrentThread();
                long start = Stopwatch.GetTimestamp();
                client.Poll();
                int count = 0;
                foreach (Entity entity in client.Scene)
                {
                    MotionState motion = entity.Motion;
                    places[count++] = (motion.Position, motion.Heading);
                }
                double costMs = (Stopwatch.GetTimestamp() - start) * 1000.0 / Stopwatch.Frequency;
                bytes = GC.GetAllocatedBytesForCurrentThread() - bytes;
                samples.Add(new Sample { Ms = costMs, Bytes = bytes, HasTick = next > before, IsSteady = game.NowMs - beginMs >= SteadyFromMs });
                Check.Equal(ClientState.World, client.State);
            }
            return samples;
        }

        // A frame does the same work in each pass, so this takes out only the time that other processes had the core.
        private static Sample Median(IEnumerable<Sample> passes)
        {
            Sample median = passes.OrderBy(sample => sample.Ms).ElementAt(Passes / 2);
            median.Bytes = passes.Max(sample => sample.Bytes);
            return median;
        }

        private static void Report(string what, IEnumerable<Sample> samples)
        {
            double[] ms = samples.Select(sample => sample.Ms).OrderBy(cost => cost).ToArray();
            if (ms.Length == 0) return;
            Console.WriteLine($"  {what,-12} mean {ms.Average():F3} ms, p99 {ms[(int)(0.99 * (ms.Length - 1))]:F3}, most {ms.Last():F3}; "
                + $"{samples.Sum(sample => sample.Bytes)} bytes allocated in {ms.Length} frames");
        }

        private struct Sample
        {
            public double Ms;
            public long Bytes;
            public bool HasTick;
            public bool IsSteady;
        }
    }
}
