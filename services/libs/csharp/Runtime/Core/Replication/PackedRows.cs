// One value of Block.packed. Each row says how an entity's new trajectory differs from what its old one predicts.
// The names are those of "Packed rows" in docs/protocol.md.

#nullable enable

using System;
using System.IO;

namespace Throng
{
    internal ref struct PackedRows
    {
        private const int MaxStep = 256;
        private const int MaxGapOrder = 30;
        private const int MaxVelocity = 32_767;
        private const long MaxAgeMs = 60_000;
        private const int SineScale = 16_384;
        private static readonly int[] Sines = MakeSines();

        private readonly int _positionStep;
        private readonly int _headingStep;
        private readonly bool _hasHeights;
        private readonly bool _hasArcs;
        private readonly bool _hasPoses;
        private readonly int _gapOrder;
        private BitReader _bits;
        private long _rowsLeft;
        private uint _id;

        public PackedRows(ReadOnlySpan<byte> data)
        {
            _bits = new BitReader(data);
            _rowsLeft = _bits.Number(0) + 1L;
            _positionStep = _bits.Number(2) + 1;
            _headingStep = _bits.Number(2) + 1;
            _hasHeights = _bits.Flag();
            _hasArcs = _bits.Flag();
            _hasPoses = _bits.Flag();
            _gapOrder = _bits.Number(0);
            _id = 0;
            if (_positionStep > MaxStep || _headingStep > MaxStep || _gapOrder > MaxGapOrder)
            {
                throw new InvalidDataException("the header of packed rows is out of range");
            }
        }

        private enum Kind { Stop, Stand, Steer, Exact, Run }

        /// <summary>A place or a fall, which may not reach 2^30 either way.</summary>
        public static int Coordinate(long value) =>
            value > -(1 << 30) && value < 1 << 30 ? (int)value : throw new InvalidDataException("a packed place is too far out");

        /// <summary>Reads the entity of the next row. <see cref="Apply"/> must follow, to read the rest.</summary>
        public bool Next(out uint id)
        {
            bool found = _rowsLeft-- > 0;
            if (found) _id = _bits.Id(_id, _id == 0 ? 10 : _gapOrder);
            else _bits.RequireEnd();
            id = _id;
            return found;
        }

        public void Apply(ref Trajectory trajectory, uint tick, ZoneConstants zone)
        {
            if (trajectory.Carrier != 0) throw new InvalidDataException($"entity {_id} rides, and has a packed row");
            long oldVx = Velocity(trajectory.Vx);
            long oldVz = Velocity(trajectory.Vz);
            ReadRow(out Row row);

            long ageMs = Math.Min(Math.Max((long)tick - trajectory.StartTick, 0) * zone.TickMs, MaxAgeMs);
            PredictHeight(trajectory, ageMs, zone.WholeGravity, out long py, out long pvy, out long floor);

            long heading = (trajectory.Heading + row.Turn + 180) % 360;
            heading += heading < 0 ? 180 : -180;
            long vx = oldVx + row.Dvx;
            long vy = pvy + row.Dvy;
            long vz = oldVz + row.Dvz;
            if (row.Kind == Kind.Run)
            {
                long unit = 4 * _positionStep;
                long speed = ((long)Math.Sqrt(oldVx * oldVx + oldVz * oldVz) + unit / 2) / unit * unit;
                int course = (int)heading + 360 + 45 * row.Eighths;
                vx = speed * Sines[course % 360] / SineScale;
                vz = speed * Sines[(course + 90) % 360] / SineScale;
            }
            else if (row.Kind == Kind.Stop || row.Kind == Kind.Stand)
            {
                vx = vy = vz = 0;
            }

            long tickMs = zone.TickMs;
            trajectory.Vx = Velocity(vx);
            trajectory.Vy = Velocity(vy);
            trajectory.Vz = Velocity(vz);
            trajectory.X = Coordinate(trajectory.X + oldVx * ageMs / 1000 + (vx - oldVx) * tickMs / 2000 + row.Dx);
            trajectory.Y = Coordinate(py + (vy - pvy) * tickMs / 2000 + row.Dy);
            trajectory.Z = Coordinate(trajectory.Z + oldVz * ageMs / 1000 + (vz - oldVz) * tickMs / 2000 + row.Dz);
            trajectory.IsArc = row.IsArc;
            trajectory.Fall = row.IsArc ? Coordinate(trajectory.Y - (floor + row.Dfloor)) : 0;
            trajectory.Heading = (int)heading;
            trajectory.HeadingHundredths = 0;
            trajectory.StartTick = tick;
            if (row.PoseCode != 0) trajectory.Pose = (uint)(row.PoseCode - 1);
        }

        private static void PredictHeight(in Trajectory old, long ageMs, long gravity, out long py, out long pvy, out long floor)
        {
            pvy = Velocity(old.Vy);
            py = old.Y + pvy * ageMs / 1000;
            floor = py;
            if (!old.IsArc) return;
            floor = (long)old.Y - old.Fall;
            py -= gravity * ageMs * ageMs / 2_000_000;
            pvy -= gravity * ageMs / 1000;
            if (py > floor || pvy > 0) return;
            py = floor;
            pvy = 0;
        }

        private static int Velocity(long value) =>
            value >= -MaxVelocity && value <= MaxVelocity ? (int)value : throw new InvalidDataException("a packed velocity is too high");

        private static int[] MakeSines()
        {
            var sines = new int[360];
            for (int degrees = 0; degrees < 360; degrees++) sines[degrees] = (int)Math.Round(SineScale * Math.Sin(degrees * Math.PI / 180));
            return sines;
        }

        private void ReadRow(out Row row)
        {
            row = default;
            Kind kind = row.Kind = _bits.Flag() ? (Kind)_bits.Bits(2) : Kind.Run;
            bool isExact = kind == Kind.Exact;
            bool isStepped = kind == Kind.Run || kind == Kind.Steer;
            long velocityUnit = isExact ? 1 : 4 * _positionStep;
            long positionUnit = isStepped ? _positionStep : 1;
            int positionOrder = isExact ? 2 : kind == Kind.Stop ? 3 : 0;

            if (kind == Kind.Run) row.Eighths = (int)_bits.Bits(3);
            row.Turn = isExact ? _bits.Signed(5) : (long)_bits.Signed(1) * _headingStep;
            if (isExact || kind == Kind.Steer)
            {
                row.Dvx = _bits.Signed(isExact ? 8 : 3) * velocityUnit;
                row.Dvz = _bits.Signed(isExact ? 8 : 3) * velocityUnit;
            }
            row.Dx = _bits.Signed(positionOrder) * positionUnit;
            row.Dz = _bits.Signed(positionOrder) * positionUnit;
            if (_hasHeights)
            {
                if (isExact || isStepped) row.Dvy = _bits.Signed(isExact ? 4 : 1) * velocityUnit;
                row.Dy = _bits.Signed(positionOrder) * positionUnit;
            }
            row.IsArc = _hasArcs && _bits.Flag();
            if (row.IsArc) row.Dfloor = _bits.Signed(2);
            if (_hasPoses) row.PoseCode = _bits.Number(0);
        }

        /// <summary>The differences are multiplied by their units already.</summary>
        private struct Row
        {
            public Kind Kind;
            public int Eighths;
            public long Turn;
            public long Dvx, Dvy, Dvz;
            public long Dx, Dy, Dz;
            public bool IsArc;
            public int Dfloor;
            public int PoseCode;
        }
    }
}
