// The effects of one tick. Records with the same number are joined, and each target becomes one change.

#nullable enable

using System;
using System.IO;

namespace Throng
{
    internal sealed class EffectRecords
    {
        public const int MaxTargets = 250_000;
        public const int MaxDataBytes = 1024;

        private readonly GrowingArray<Record> _records = new GrowingArray<Record>(64);
        // A record's number in the high half, and its place in the low, so that sorting keeps the order of arrival.
        private readonly GrowingArray<ulong> _order = new GrowingArray<ulong>(64);
        private readonly GrowingArray<uint> _targets = new GrowingArray<uint>(256);
        private readonly GrowingArray<int> _amounts = new GrowingArray<int>(256);
        private readonly BlobPool _blobs;

        public EffectRecords(BlobPool blobs) => _blobs = blobs;

        public void Clear()
        {
            for (int place = 0; place < _records.Count; place++) _records[place].Data?.Release();
            _records.Clear();
            _order.Clear();
            _targets.Clear();
            _amounts.Clear();
        }

        /// <summary>Reads an Effect message, all of whose entities the lane must have.</summary>
        public void Read(ProtoReader message, Replica replica, Lanes lane)
        {
            var record = new Record { FirstTarget = _targets.Count };
            ReadOnlySpan<byte> data = default;
            while (message.Next())
            {
                switch (message.Field)
                {
                    case 1: record.Number = message.AsUInt32(); break;
                    case 2: record.Kind = message.AsUInt32(); break;
                    case 3: record.IsUrgent = message.AsBool(); break;
                    case 4: data = message.AsBytes(); break;
                    case 5: record.Source = message.AsUInt32(); break;
                    case 6:
                        for (ProtoReader ids = message.AsRepeated(WireType.Varint); ids.Next();) _targets.Add() = replica.Member(ids.AsUInt32(), lane).Id;
                        break;
                    case 7:
                        for (ProtoReader amounts = message.AsRepeated(WireType.Varint); amounts.Next();) _amounts.Add() = amounts.AsSInt32();
                        break;
                }
            }
            if (record.Source != 0) replica.Member(record.Source, lane);
            if (_targets.Count != _amounts.Count) throw new InvalidDataException("an effect's columns differ in length");
            if (data.Length > MaxDataBytes) throw new InvalidDataException($"an effect has over {MaxDataBytes} bytes of data");
            if (_targets.Count > MaxTargets || _records.Count == MaxTargets)
            {
                throw new InvalidDataException($"a tick's effects have over {MaxTargets} targets or records");
            }
            record.EndTarget = _targets.Count;
            record.Data = _blobs.Copy(data);
            _order.Add() = ((ulong)record.Number << 32) | (uint)_records.Count;
            _records.Add() = record;
        }

        public void Join(Changes changes)
        {
            Sort();
            for (int first = 0, end = 0; first < _order.Count; first = end)
            {
                uint source = 0;
                for (; end < _order.Count && Sorted(end).Number == Sorted(first).Number; end++) source = Math.Max(source, Sorted(end).Source);
                Record effect = Sorted(end - 1);
                effect.Source = source;
                int before = changes.List.Count;
                for (int part = first; part < end; part++)
                {
                    for (int row = Sorted(part).FirstTarget; row < Sorted(part).EndTarget; row++) AddShare(changes, effect, _targets[row], _amounts[row]);
                }
                if (changes.List.Count == before) AddShare(changes, effect, 0, 0);
            }
        }

        private static void AddShare(Changes changes, in Record effect, uint target, int amount)
        {
            ref Change change = ref changes.Add(ChangeKind.Effect, target);
            change.Number = effect.Kind;
            change.IsUrgent = effect.IsUrgent;
            change.Source = effect.Source;
            change.Amount = amount;
            change.Data = effect.Data?.Retain();
        }

        private ref Record Sorted(int rank) => ref _records[(int)(uint)_order[rank]];

        // Shellsort, since Mono's Array.Sort allocates.
        private void Sort()
        {
            int gap = 1;
            while (gap < _order.Count / 3) gap = 3 * gap + 1;
            for (; gap > 0; gap /= 3)
            {
                for (int next = gap; next < _order.Count; next++)
                {
                    ulong key = _order[next];
                    int place = next;
                    for (; place >= gap && _order[place - gap] > key; place -= gap) _order[place] = _order[place - gap];
                    _order[place] = key;
                }
            }
        }

        private struct Record
        {
            public uint Number;
            public uint Kind;
            public bool IsUrgent;
            public uint Source;
            public Blob? Data;
            public int FirstTarget;
            public int EndTarget;
        }
    }
}
