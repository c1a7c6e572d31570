// An entity as of the newest tick.

#nullable enable

using System;

namespace Throng
{
    [Flags]
    internal enum Lanes
    {
        None = 0,
        Shared = 1,
        Personal = 2,
    }

    internal sealed class KnownEntity
    {
        public readonly SlotTable Slots = new SlotTable();
        public uint Id;
        public uint Kind;
        public bool IsInert;
        public Lanes Lanes;
        public Trajectory Trajectory;

        /// <summary>Reads an Entity message but for its slots, and returns whether it has a trajectory.</summary>
        public bool ReadWithoutSlots(ProtoReader message)
        {
            Id = 0;
            Kind = 0;
            IsInert = false;
            Trajectory = default;
            bool hasTrajectory = false;
            while (message.Next())
            {
                switch (message.Field)
                {
                    case 1: Id = message.AsUInt32(); break;
                    case 2: Kind = message.AsUInt32(); break;
                    case 3: IsInert = message.AsBool(); break;
                    case 4:
                        Trajectory.Merge(message.AsMessage());
                        hasTrajectory = true;
                        break;
                }
            }
            return hasTrajectory;
        }
    }
}
