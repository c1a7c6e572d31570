// A trajectory in the wire's whole numbers, which the packed encoding predicts from.

#nullable enable

using System;

namespace Throng
{
    internal struct Trajectory
    {
        public uint StartTick;
        public int X, Y, Z;
        public int Vx, Vy, Vz;
        public int Heading;
        public int HeadingHundredths;
        public uint Pose;
        public bool IsArc;
        public int Fall;
        public uint Teleports;
        public uint Carrier;

        /// <summary>Sets the fields that a Trajectory message has.</summary>
        public void Merge(ProtoReader message)
        {
            while (message.Next())
            {
                switch (message.Field)
                {
                    case 1: StartTick = message.AsUInt32(); break;
                    case 2: X = message.AsSInt32(); break;
                    case 3: Y = message.AsSInt32(); break;
                    case 4: Z = message.AsSInt32(); break;
                    case 5: Vx = message.AsSInt32(); break;
                    case 6: Vy = message.AsSInt32(); break;
                    case 7: Vz = message.AsSInt32(); break;
                    case 8: Heading = message.AsSInt32(); break;
                    case 9: Pose = message.AsUInt32(); break;
                    case 10:
                        IsArc = true;
                        Fall = message.AsSInt32();
                        break;
                    case 11: Teleports = message.AsUInt32(); break;
                    case 12: Carrier = message.AsUInt32(); break;
                    case 13: HeadingHundredths = message.AsSInt32(); break;
                }
            }
        }

        public readonly bool IsSameAs(in Trajectory other) =>
            StartTick == other.StartTick && X == other.X && Y == other.Y && Z == other.Z
            && Vx == other.Vx && Vy == other.Vy && Vz == other.Vz
            && Heading == other.Heading && HeadingHundredths == other.HeadingHundredths && Pose == other.Pose
            && IsArc == other.IsArc && Fall == other.Fall && Teleports == other.Teleports && Carrier == other.Carrier;

        /// <summary>The motion at the start tick, relative to the carrier if there is one.</summary>
        public readonly void GetMotion(out MotionState motion)
        {
            motion = default;
            motion.Position.X = X / 100f;
            motion.Position.Y = Y / 100f;
            motion.Position.Z = Z / 100f;
            motion.Velocity.X = Vx / 100f;
            motion.Velocity.Y = Vy / 100f;
            motion.Velocity.Z = Vz / 100f;
            motion.Heading = Heading + HeadingHundredths / 100f;
            motion.Pose = Pose;
            if (IsArc) motion.Floor = ((long)Y - Fall) / 100f;
        }

        public readonly MotionState MotionAt(uint tick, ZoneConstants zone)
        {
            GetMotion(out MotionState motion);
            motion.Advance(Math.Max((long)tick - StartTick, 0) * zone.TickMs / 1000f, zone.Gravity);
            return motion;
        }
    }
}
