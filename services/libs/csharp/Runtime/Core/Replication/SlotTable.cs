// The slots of one entity that are set. It holds their blobs.

#nullable enable

namespace Throng
{
    internal sealed class SlotTable
    {
        public const int MaxSlots = 256;

        private readonly GrowingArray<Slot> _slots = new GrowingArray<Slot>(4);

        public int Count => _slots.Count;

        /// <summary>Reads a Slot message. The caller holds the blob.</summary>
        public static Blob? Read(ProtoReader message, BlobPool blobs, out uint index)
        {
            System.ReadOnlySpan<byte> data = default;
            index = 0;
            while (message.Next())
            {
                if (message.Field == 1) index = message.AsUInt32();
                if (message.Field == 2) data = message.AsBytes();
            }
            return blobs.Copy(data);
        }

        public uint IndexAt(int place) => _slots[place].Index;

        public Blob DataAt(int place) => _slots[place].Data;

        public Blob? Get(uint index)
        {
            int place = Find(index);
            return place < 0 ? null : _slots[place].Data;
        }

        /// <summary>Takes the blob over from the caller. Null clears the slot.</summary>
        public void Set(uint index, Blob? data)
        {
            int place = Find(index);
            if (place >= 0)
            {
                _slots[place].Data.Release();
                _slots.RemoveAt(place);
            }
            if (data != null && Count < MaxSlots) _slots.Add() = new Slot { Index = index, Data = data };
            else data?.Release();
        }

        public void Clear()
        {
            for (int place = 0; place < Count; place++) _slots[place].Data.Release();
            _slots.Clear();
        }

        private int Find(uint index)
        {
            int place = Count - 1;
            while (place >= 0 && _slots[place].Index != index) place--;
            return place;
        }

        private struct Slot
        {
            public uint Index;
            public Blob Data;
        }
    }
}
