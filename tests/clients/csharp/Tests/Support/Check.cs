// Assertions.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Numerics;
using System.Threading;
using System.Threading.Tasks;

namespace Throng.Tests
{
    internal static class Check
    {
        public static void That(bool holds, string what)
        {
            if (!holds) throw new Exception($"expected: {what}");
        }

        public static void Equal<T>(T expected, T actual)
        {
            if (!EqualityComparer<T>.Default.Equals(expected, actual)) throw new Exception($"expected {expected}, and got {actual}");
        }

        public static void Contains(string part, string text) => That(text.Contains(part), $"\"{part}\" in \"{text}\"");

        public static void Near(Vector3 expected, Vector3 actual, float metres) => That(Vector3.Distance(expected, actual) <= metres, $"{actual} within {metres} of {expected}");

        public static T Throws<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T fault)
            {
                return fault;
            }
            throw new Exception($"expected a {typeof(T).Name}");
        }

        public static Refusal Refused(Task task)
        {
            That(task.IsCompleted, "the task has completed");
            return Throws<ThrongException>(task.GetAwaiter().GetResult).Refusal;
        }

        /// <summary>The deadline only ends a test that has failed.</summary>
        public static void Eventually(Func<bool> holds, Func<string> what)
        {
            for (var clock = Stopwatch.StartNew(); !holds(); Thread.Sleep(8))
            {
                if (clock.Elapsed.TotalSeconds > 40) throw new TimeoutException($"waited in vain for {what()}");
            }
        }
    }
}
