// The clock that the client and its transport run on.

#nullable enable

using System.Diagnostics;

namespace Throng
{
    internal static class SteadyClock
    {
        private static readonly long Start = Stopwatch.GetTimestamp();

        public static double NowMs() => (Stopwatch.GetTimestamp() - Start) * 1000.0 / Stopwatch.Frequency;
    }
}
