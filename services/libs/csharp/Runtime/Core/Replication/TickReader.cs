// Applies encoded ticks and snapshots to a replica. Protobuf lets fields come in any order and the protocol gives the
// order to apply them in, so each kind of field gets a pass of its own.

#nullable enable

using System.IO;

namespace Throng
{
    internal sealed class TickReader
    {
        private const int SharedField = 3, PersonalField = 4;
        private const int Enters = 1, Lines = 2, Arcs = 3, EntityChanges = 4, Effects = 5, Leaves = 6, Packed = 7, PackedEnterRows = 8;
        private const int SlotsField = 5;
        private static readonly int[] TickPasses = { Enters, PackedEnterRows, Lines, Arcs, Packed, EntityChanges, Effects, Leaves };
        private static readonly int[] SnapshotPasses = { Enters, PackedEnterRows };

        private readonly Replica _replica;
        private readonly ZoneConstants _zone;
        private readonly BlobPool _blobs;
        private readonly EffectRecords _effects;
        private readonly Columns _columns = new Columns();
        private readonly KnownEntity _changed = new KnownEntity();
        private readonly (int Start, int Length)[] _lastSlots = new (int, int)[PackedEnters.SlotIndexes];
        private uint _tick;
        private bool _isSnapshot;

        public TickReader(Replica replica, ZoneConstants zone, BlobPool blobs)
        {
            _replica = replica;
            _zone = zone;
            _blobs = blobs;
            _effects = new EffectRecords(blobs);
        }

        public void ApplyTick(ProtoReader tick, uint number)
        {
            _effects.Clear();
            ReadLanes(tick, number, isSnapshot: false);
            _replica.FinishTick();
            _effects.Join(_replica.Changes);
        }

        public void AddSnapshotPart(ProtoReader tick, uint number) => ReadLanes(tick, number, isSnapshot: true);

        private void ReadLanes(ProtoReader tick, uint number, bool isSnapshot)
        {
            _tick = number;
            _isSnapshot = isSnapshot;
            for (ProtoReader shared = tick; shared.Next(SharedField);) ReadBlock(shared.AsMessage(), Lanes.Shared);
            for (ProtoReader personal = tick; personal.Next(PersonalField);) ReadBlock(personal.AsMessage(), Lanes.Personal);
        }

        private void ReadBlock(ProtoReader block, Lanes lane)
        {
            int present = 0;
            for (ProtoReader fields = block; fields.Next();)
            {
                if (fields.Field <= PackedEnterRows) present |= 1 << fields.Field;
            }
            foreach (int field in _isSnapshot ? SnapshotPasses : TickPasses)
            {
                if ((present & (1 << field)) == 0) continue;
                for (ProtoReader fields = block; fields.Next(field);) ReadField(fields, lane);
            }
        }

        private void ReadField(ProtoReader field, Lanes lane)
        {
            switch (field.Field)
            {
                case Enters: ReadEnter(field.AsMessage(), lane); break;
                case PackedEnterRows: ReadPackedEnters(new PackedEnters(field.AsMessage(), _tick, _lastSlots), lane); break;
                case Lines:
                    _columns.ReadLines(field.AsMessage());
                    ApplyColumns(lane);
                    break;
                case Arcs:
                    _columns.ReadArcs(field.AsMessage());
                    ApplyColumns(lane);
                    break;
                case Packed: ReadPackedRows(new PackedRows(field.AsBytes()), lane); break;
                case EntityChanges: ReadChange(field.AsMessage(), lane); break;
                case Effects: _effects.Read(field.AsMessage(), _replica, lane); break;
                case Leaves:
                    for (ProtoReader ids = field.AsRepeated(WireType.Varint); ids.Next();) _replica.Leave(ids.AsUInt32(), lane);
                    break;
            }
        }

        private void ReadEnter(ProtoReader message, Lanes lane)
        {
            KnownEntity entity = _replica.NewEntity();
            if (!entity.ReadWithoutSlots(message)) throw new InvalidDataException("an enter has no trajectory");
            while (message.Next(SlotsField))
            {
                Blob? data = SlotTable.Read(message.AsMessage(), _blobs, out uint index);
                entity.Slots.Set(index, data);
            }
            Enter(entity, lane);
        }

        private void ReadPackedEnters(PackedEnters enters, Lanes lane)
        {
            while (enters.Next())
            {
                KnownEntity entity = _replica.NewEntity();
                enters.Read(entity, _blobs);
                Enter(entity, lane);
            }
        }

        private void Enter(KnownEntity entity, Lanes lane)
        {
            if (_isSnapshot) _replica.AddToSnapshot(entity, lane);
            else _replica.Enter(entity, lane);
        }

        private void ApplyColumns(Lanes lane)
        {
            for (int row = 0; row < _columns.Count; row++)
            {
                KnownEntity entity = _replica.Member(_columns.IdAt(row), lane);
                _columns.Apply(row, ref entity.Trajectory, _tick);
                _replica.Changes.AddMove(entity);
            }
        }

        private void ReadPackedRows(PackedRows rows, Lanes lane)
        {
            while (rows.Next(out uint id))
            {
                KnownEntity entity = _replica.Member(id, lane);
                rows.Apply(ref entity.Trajectory, _tick, _zone);
                _replica.Changes.AddMove(entity);
            }
        }

        private void ReadChange(ProtoReader message, Lanes lane)
        {
            bool hasTrajectory = _changed.ReadWithoutSlots(message);
            KnownEntity entity = _replica.Member(_changed.Id, lane);
            if (hasTrajectory)
            {
                entity.Trajectory = _changed.Trajectory;
                _replica.Changes.AddMove(entity);
            }
            while (message.Next(SlotsField))
            {
                Blob? data = SlotTable.Read(message.AsMessage(), _blobs, out uint index);
                _replica.Changes.AddSlot(entity.Id, index, data);
                entity.Slots.Set(index, data);
            }
        }
    }
}
