// When the player's own motion is sent: when the server's prediction of it goes wrong, and a few times a second while
// it moves.

#nullable enable

using System;
using System.Numerics;

namespace Throng
{
    /// <summary>With a carrier of 0, the motion is in world coordinates.</summary>
    internal struct Move
    {
        public uint Placement;
        public uint Carrier;
        public MotionState Motion;
        public double TimeMs;
    }

    internal sealed class Steering
    {
        private const double RepeatMs = 240;
        // Keeps any frame rate under the server's limit on messages.
        private const double SpacingMs = 30;
        // A prediction that will be wrong this soon is replaced now.
        private const float LookAheadSeconds = 0.05f;
        private const float ToleranceMetres = 0.05f;
        private const float ToleranceDegrees = 5;

        private Move _sent;
        private Move _wanted;
        private bool _hasWanted;

        /// <summary>Nothing is sent until the connection has had a placement.</summary>
        public bool IsPlaced { get; set; }

        public void Place(uint counter, Placement placement, double nowMs)
        {
            IsPlaced = true;
            _hasWanted = false;
            _sent = new Move
            {
                Placement = counter,
                Carrier = placement.Aboard?.Carrier ?? 0,
                Motion = placement.Aboard?.Motion ?? placement.Motion,
                TimeMs = nowMs - SpacingMs,
            };
        }

        public void Steer(in MotionState motion, uint carrier, double nowMs)
        {
            _wanted = new Move { Placement = _sent.Placement, Carrier = carrier, Motion = motion, TimeMs = nowMs };
            _hasWanted = true;
        }

        public bool TryTakeDue(double nowMs, float gravity, out Move move)
        {
            move = _wanted;
            if (!IsPlaced || !_hasWanted || nowMs - _sent.TimeMs < SpacingMs) return false;
            _hasWanted = false;
            MotionState actual = move.Motion;
            double elapsedMs = move.TimeMs - _sent.TimeMs;
            MotionState predicted = _sent.Motion.After((float)(elapsedMs / 1000), gravity);
            bool isNeeded = move.Carrier != _sent.Carrier
                // The server's refusal names the fault, and its placement mends it.
                || !actual.IsFinite
                || Strays(predicted, actual)
                || AreApart(predicted.After(LookAheadSeconds, gravity), actual.After(LookAheadSeconds, gravity))
                || (!IsStill(actual) && elapsedMs >= RepeatMs);
            if (isNeeded) _sent = move;
            return isNeeded;
        }

        private static bool IsStill(in MotionState motion) => !motion.Floor.HasValue && motion.Velocity == Vector3.Zero;

        private static bool AreApart(in MotionState one, in MotionState other) => Vector3.Distance(one.Position, other.Position) > ToleranceMetres;

        /// <summary>Whether a prediction is too wrong to keep. A stop must name the exact resting place.</summary>
        private static bool Strays(in MotionState predicted, in MotionState actual) =>
            AreApart(predicted, actual)
            || predicted.Pose != actual.Pose
            || predicted.Floor.HasValue != actual.Floor.HasValue
            || Math.Abs(MotionState.Turn(predicted.Heading, actual.Heading)) > ToleranceDegrees
            || (IsStill(actual) && !(IsStill(predicted) && Centimetres(predicted.Position) == Centimetres(actual.Position)));

        private static Vector3 Centimetres(Vector3 metres) =>
            new Vector3((float)Math.Round(metres.X * 100.0), (float)Math.Round(metres.Y * 100.0), (float)Math.Round(metres.Z * 100.0));
    }
}
