// The trajectory function, which zones and clients share, and the change between a carrier's frame and the world's.

#nullable enable

using System;
using System.Numerics;

namespace Throng
{
    /// <summary>How something moves from one instant on, in metres and seconds, with Y up.</summary>
    // Not "Motion", which would clash with UnityEngine.Motion in every script that uses both namespaces.
    public struct MotionState
    {
        /// <summary>Where the feet are.</summary>
        public Vector3 Position;
        /// <summary>In metres a second.</summary>
        public Vector3 Velocity;
        /// <summary>Degrees about Y: 0 faces +Z and 90 faces +X.</summary>
        public float Heading;
        /// <summary>The game's number for a stance, such as sitting or swimming.</summary>
        public uint Pose;
        /// <summary>Set while gravity applies: the height at which the jump or fall ends.</summary>
        public float? Floor;

        internal readonly bool IsFinite => IsFiniteVector(Position) && IsFiniteVector(Velocity) && float.IsFinite(Heading) && float.IsFinite(Floor ?? 0);

        /// <summary>The motion some seconds later. An arc that has come down to its floor goes on along it.</summary>
        public readonly MotionState After(float seconds, float gravity)
        {
            MotionState later = this;
            later.Advance(seconds, gravity);
            return later;
        }

        /// <summary>This motion, which is relative to a carrier, in world coordinates.</summary>
        /// <param name="carrier">The carrier's motion at the same instant.</param>
        public readonly MotionState ToWorld(in MotionState carrier) => new MotionState
        {
            Position = Turned(Position, carrier.Heading) + carrier.Position,
            Velocity = Turned(Velocity, carrier.Heading) + carrier.Velocity,
            Heading = Turn(0, Heading + carrier.Heading),
            Pose = Pose,
            Floor = Floor + carrier.Position.Y,
        };

        /// <summary>The inverse of <see cref="ToWorld"/>.</summary>
        public readonly MotionState RelativeTo(in MotionState carrier) => new MotionState
        {
            Position = Turned(Position - carrier.Position, -carrier.Heading),
            Velocity = Turned(Velocity - carrier.Velocity, -carrier.Heading),
            Heading = Turn(carrier.Heading, Heading),
            Pose = Pose,
            Floor = Floor - carrier.Position.Y,
        };

        /// <summary>The shortest turn between two headings, from -180 to 180 degrees.</summary>
        internal static float Turn(float from, float to)
        {
            double turn = (double)to - from;
            if (turn < -180 || turn >= 180) turn -= 360 * Math.Floor((turn + 180) / 360);
            return (float)turn;
        }

        // In place and axis by axis: this runs for every entity in every frame, and Unity's Mono has no SIMD.
        internal void Advance(float seconds, float gravity)
        {
            Position.X += Velocity.X * seconds;
            Position.Y += Velocity.Y * seconds;
            Position.Z += Velocity.Z * seconds;
            if (!Floor.HasValue) return;
            float floor = Floor.GetValueOrDefault();
            Position.Y -= 0.5f * gravity * seconds * seconds;
            Velocity.Y -= gravity * seconds;
            if (Position.Y > floor || Velocity.Y > 0) return;
            Position.Y = floor;
            Velocity.Y = 0;
            Floor = null;
        }

        private static bool IsFiniteVector(Vector3 vector) => float.IsFinite(vector.X) && float.IsFinite(vector.Y) && float.IsFinite(vector.Z);

        private static Vector3 Turned(Vector3 vector, float degrees)
        {
            double radians = degrees * Math.PI / 180;
            float sine = (float)Math.Sin(radians);
            float cosine = (float)Math.Cos(radians);
            return new Vector3(vector.X * cosine + vector.Z * sine, vector.Y, vector.Z * cosine - vector.X * sine);
        }
    }
}
