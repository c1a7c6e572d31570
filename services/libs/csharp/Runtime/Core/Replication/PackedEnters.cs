// One PackedEnters message: whole entities as rows of bits, with their slots' data beside them.

#nullable enable

using System;
using System.IO;

namespace Throng
{
    internal ref struct PackedEnters
    {
        public const int SlotIndexes = 256;
        private const int MaxRepeatedBytes = 16;

        private readonly ReadOnlySpan<byte> _slotData;
        // For each slot index, where its last data is in _slotData. The length is 0 until it has had any.
        private readonly (int Start, int Length)[] _lastSlots;
        private readonly uint _tick;
        private BitReader _bits;
        private uint _rowsLeft;
        private int _slotOffset;
        private uint _id, _kind, _pose;
        private bool _isInert;
        private int _x, _y, _z;

        public PackedEnters(ProtoReader message, uint tick, (int Start, int Length)[] lastSlots)
        {
            this = default;
            _tick = tick;
            _lastSlots = lastSlots;
            Array.Clear(lastSlots, 0, lastSlots.Length);
            while (message.Next())
            {
                switch (message.Field)
                {
                    case 1: _rowsLeft = message.AsUInt32(); break;
                    case 2: _bits = new BitReader(message.AsBytes()); break;
                    case 3: _slotData = message.AsBytes(); break;
                }
            }
        }

        /// <summary>Whether there is another row. <see cref="Read"/> must follow.</summary>
        public bool Next()
        {
            if (_rowsLeft-- > 0) return true;
            _bits.RequireEnd();
            if (_slotOffset < _slotData.Length) throw new InvalidDataException("packed slot data is left over");
            return false;
        }

        /// <summary>Fills a blank entity.</summary>
        public void Read(KnownEntity entity, BlobPool blobs)
        {
            entity.Id = _id = _bits.Id(_id, 3);
            if (_bits.Flag())
            {
                _kind = (uint)_bits.Number(2);
                _isInert = _bits.Flag();
                _pose = (uint)_bits.Number(0);
            }
            entity.Kind = _kind;
            entity.IsInert = _isInert;
            ReadTrajectory(ref entity.Trajectory);
            int slots = _bits.Number(1);
            if (slots > SlotIndexes) throw new InvalidDataException($"a packed enter has over {SlotIndexes} slots");
            for (; slots > 0; slots--)
            {
                int index = _bits.Number(1);
                if (index >= SlotIndexes) throw new InvalidDataException($"a packed slot has the index {index}");
                entity.Slots.Set((uint)index, blobs.Copy(ReadSlotData(index)));
            }
        }

        private void ReadTrajectory(ref Trajectory trajectory)
        {
            trajectory.Pose = _pose;
            trajectory.Teleports = (uint)_bits.Number(0);
            uint age = (uint)_bits.Number(3);
            if (age > _tick) throw new InvalidDataException("a packed enter starts before tick 0");
            trajectory.StartTick = _tick - age;
            trajectory.X = _x = PackedRows.Coordinate((long)_x + _bits.Signed(10));
            trajectory.Y = _y = PackedRows.Coordinate((long)_y + _bits.Signed(2));
            trajectory.Z = _z = PackedRows.Coordinate((long)_z + _bits.Signed(10));
            trajectory.Heading = (int)_bits.Bits(9) - 180;
            if (_bits.Flag())
            {
                trajectory.Vx = _bits.Signed(8);
                trajectory.Vy = _bits.Signed(2);
                trajectory.Vz = _bits.Signed(8);
            }
            trajectory.IsArc = _bits.Flag();
            if (trajectory.IsArc) trajectory.Fall = _bits.Signed(4);
        }

        private ReadOnlySpan<byte> ReadSlotData(int index)
        {
            ref (int Start, int Length) last = ref _lastSlots[index];
            int length = _bits.Number(3);
            if (length > _slotData.Length - _slotOffset) throw new InvalidDataException("packed slot data is cut short");
            if (length > 0)
            {
                last = (_slotOffset, length);
                _slotOffset += length;
            }
            else if (last.Length == 0 || last.Length > MaxRepeatedBytes)
            {
                throw new InvalidDataException($"a packed slot repeats no data, or over {MaxRepeatedBytes} bytes");
            }
            return _slotData.Slice(last.Start, last.Length);
        }
    }
}
