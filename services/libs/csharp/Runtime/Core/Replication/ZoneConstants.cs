// The two numbers of the welcome that every trajectory depends on.

#nullable enable

using System;
using System.IO;

namespace Throng
{
    internal sealed class ZoneConstants
    {
        private const uint MaxTickMs = 60_000;
        private const float MaxGravity = 1e6f;

        public uint TickMs { get; private set; }

        public float Gravity { get; private set; }

        /// <summary>In whole cm/s², as the packed encoding takes it.</summary>
        public long WholeGravity { get; private set; }

        public void Set(uint tickMs, float gravity)
        {
            if (tickMs == 0 || tickMs > MaxTickMs) throw new InvalidDataException($"the welcome has a tick of {tickMs} ms");
            if (!(Math.Abs(gravity) <= MaxGravity)) throw new InvalidDataException($"the welcome has a gravity of {gravity}");
            TickMs = tickMs;
            Gravity = gravity;
            WholeGravity = (long)Math.Clamp(Math.Round(gravity * 100.0, MidpointRounding.AwayFromZero), 0, 100_000);
        }
    }
}
