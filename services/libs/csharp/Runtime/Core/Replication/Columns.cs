// One Lines or Arcs message, turned from columns into rows.

#nullable enable

using System.IO;

namespace Throng
{
    internal sealed class Columns
    {
        // A column's place is its field's number in Lines. The falls take the place of the carrier, which is no column.
        private const int Id = 2, X = 3, Y = 4, Z = 5, Vx = 6, Vy = 7, Vz = 8, Heading = 9, Fall = 10;

        private readonly GrowingArray<int>[] _columns = new GrowingArray<int>[Fall + 1];
        private uint _pose;
        private uint _carrier;
        private bool _areArcs;

        public Columns()
        {
            for (int column = Id; column <= Fall; column++) _columns[column] = new GrowingArray<int>(256);
        }

        public int Count => _columns[Id].Count;

        public void ReadLines(ProtoReader lines)
        {
            Begin(areArcs: false);
            Merge(lines);
            Finish();
        }

        public void ReadArcs(ProtoReader arcs)
        {
            Begin(areArcs: true);
            bool hasLines = false;
            while (arcs.Next())
            {
                hasLines |= arcs.Field == 1;
                if (arcs.Field == 1) Merge(arcs.AsMessage());
                if (arcs.Field == 2) Append(Fall, arcs.AsRepeated(WireType.Varint));
            }
            if (!hasLines) throw new InvalidDataException("arcs have no lines");
            Finish();
        }

        public uint IdAt(int row) => (uint)_columns[Id][row];

        /// <summary>Replaces all of a trajectory but its count of teleports.</summary>
        public void Apply(int row, ref Trajectory trajectory, uint tick)
        {
            trajectory.StartTick = tick;
            trajectory.X = _columns[X][row];
            trajectory.Y = _columns[Y][row];
            trajectory.Z = _columns[Z][row];
            trajectory.Vx = _columns[Vx][row];
            trajectory.Vy = _columns[Vy][row];
            trajectory.Vz = _columns[Vz][row];
            trajectory.Heading = _columns[Heading][row];
            trajectory.HeadingHundredths = 0;
            trajectory.Pose = _pose;
            trajectory.Carrier = _carrier;
            trajectory.IsArc = _areArcs;
            trajectory.Fall = _areArcs ? _columns[Fall][row] : 0;
        }

        private void Begin(bool areArcs)
        {
            for (int column = Id; column <= Fall; column++) _columns[column].Clear();
            _pose = 0;
            _carrier = 0;
            _areArcs = areArcs;
        }

        private void Merge(ProtoReader lines)
        {
            while (lines.Next())
            {
                if (lines.Field == 1) _pose = lines.AsUInt32();
                else if (lines.Field <= Heading) Append(lines.Field, lines.AsRepeated(WireType.Varint));
                else if (lines.Field == 10) _carrier = lines.AsUInt32();
            }
        }

        private void Append(int column, ProtoReader values)
        {
            GrowingArray<int> cells = _columns[column];
            while (values.Next()) cells.Add() = column == Id ? values.AsInt32() : values.AsSInt32();
        }

        private void Finish()
        {
            for (int column = X; column <= (_areArcs ? Fall : Heading); column++)
            {
                if (_columns[column].Count != Count) throw new InvalidDataException("a block's columns differ in length");
            }
            for (int column = Id; column <= Z; column++)
            {
                GrowingArray<int> cells = _columns[column];
                for (int row = 1; row < cells.Count; row++) cells[row] = unchecked(cells[row] + cells[row - 1]);
            }
        }
    }
}
