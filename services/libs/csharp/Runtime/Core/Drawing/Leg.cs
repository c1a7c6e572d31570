// One trajectory of an entity's path, with the short blend that joins it to the one before.

#nullable enable

using System;
using System.Numerics;

namespace Throng
{
    internal struct Leg
    {
        // From FromMs to UntilMs the entity goes straight from From to its place on the trajectory.
        public double FromMs;
        public double UntilMs;
        public Vector3 From;
        public Vector3 Shift;
        public float FromHeading;
        public float Turn;

        public double StartMs;
        public MotionState Start;
        public uint Teleports;
        public uint Carrier;

        /// <summary>The legs before and after it in its track, or LegStore.None.</summary>
        public int Older;
        public int Newer;

        public void BlendFrom(in MotionState from, double fromMs, double untilMs, float gravity)
        {
            FromMs = UntilMs = fromMs;
            GetMotion(untilMs, gravity, out MotionState to);
            UntilMs = untilMs;
            From = from.Position;
            Shift.X = to.Position.X - From.X;
            Shift.Y = to.Position.Y - From.Y;
            Shift.Z = to.Position.Z - From.Z;
            FromHeading = from.Heading;
            Turn = MotionState.Turn(from.Heading, to.Heading);
        }

        /// <summary>Relative to the carrier, if there is one.</summary>
        public readonly void GetMotion(double timeMs, float gravity, out MotionState motion)
        {
            motion = Start;
            motion.Advance(timeMs > StartMs ? (float)((timeMs - StartMs) / 1000) : 0, gravity);
            if (timeMs >= UntilMs || FromMs == UntilMs) return;
            float share = timeMs > FromMs ? (float)((timeMs - FromMs) / (UntilMs - FromMs)) : 0;
            motion.Position.X = From.X + Shift.X * share;
            motion.Position.Y = From.Y + Shift.Y * share;
            motion.Position.Z = From.Z + Shift.Z * share;
            motion.Heading = FromHeading + Turn * share;
        }
    }

    /// <summary>The legs of all tracks in one array, so that it is their sum that grows, and soon stops.</summary>
    internal sealed class LegStore
    {
        public const int None = -1;

        public Leg[] Legs = new Leg[1024];
        private int _used;
        private int _free = None;

        /// <summary>It may replace the array, so take references to legs only afterwards.</summary>
        public int Take()
        {
            if (_free == None)
            {
                if (_used == Legs.Length) Array.Resize(ref Legs, 2 * _used);
                return _used++;
            }
            int index = _free;
            _free = Legs[index].Older;
            return index;
        }

        public void Return(int index)
        {
            Legs[index].Older = _free;
            _free = index;
        }
    }
}
