// Bytes that outlive their frame: slots, effects' data and messages. A blob never changes while it is held, and
// goes back to its pool when its last holder releases it.

#nullable enable

using System;

namespace Throng
{
    internal sealed class Blob
    {
        private readonly byte[] _buffer;
        private readonly Pool<Blob>? _pool;
        private int _length;
        private int _holders;

        public Blob(int capacity, Pool<Blob>? pool)
        {
            _buffer = new byte[capacity];
            _pool = pool;
        }

        /// <summary>Null stands for no bytes.</summary>
        public static ReadOnlySpan<byte> BytesOf(Blob? blob) => blob == null ? default : new ReadOnlySpan<byte>(blob._buffer, 0, blob._length);

        public Blob Fill(ReadOnlySpan<byte> data)
        {
            data.CopyTo(_buffer);
            _length = data.Length;
            _holders = 1;
            return this;
        }

        public Blob Retain()
        {
            _holders++;
            return this;
        }

        public void Release()
        {
            if (_holders == 0) throw new InvalidOperationException("a blob was released twice");
            if (--_holders == 0) _pool?.Return(this);
        }
    }

    /// <summary>Has a pool for each power of two up to 64 KiB. Larger blobs are left to the collector.</summary>
    internal sealed class BlobPool
    {
        private const int SmallestBytes = 32;
        private const int KeptBytesPerSize = 1 << 20;

        private readonly Pool<Blob>[] _pools = new Pool<Blob>[12];

        public BlobPool()
        {
            for (int index = 0; index < _pools.Length; index++)
            {
                int size = index;
                int capacity = SmallestBytes << size;
                _pools[size] = new Pool<Blob>(() => new Blob(capacity, _pools[size]), KeptBytesPerSize / capacity);
            }
        }

        /// <summary>The caller holds the copy.</summary>
        public Blob? Copy(ReadOnlySpan<byte> data)
        {
            if (data.IsEmpty) return null;
            for (int size = 0; size < _pools.Length; size++)
            {
                if (data.Length <= SmallestBytes << size) return _pools[size].Take().Fill(data);
            }
            return new Blob(data.Length, null).Fill(data);
        }
    }
}
