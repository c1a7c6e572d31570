// Keeps objects for use again, so that entities can come and go without garbage.

#nullable enable

using System;

namespace Throng
{
    internal sealed class Pool<T> where T : class
    {
        private readonly Func<T> _create;
        private readonly int _keepAtMost;
        // It has room for all that were made, up to the limit, so that returning one never allocates.
        private T?[] _free = Array.Empty<T>();
        private int _count;

        public Pool(Func<T> create, int keepAtMost)
        {
            _create = create;
            _keepAtMost = keepAtMost;
        }

        public T Take()
        {
            if (_count == 0)
            {
                // With some to spare, a demand that wavers does not allocate at each new high.
                int batch = Math.Min(16 + _free.Length / 4, _keepAtMost);
                Array.Resize(ref _free, Math.Min(_free.Length + batch, _keepAtMost));
                while (_count < batch) _free[_count++] = _create();
            }
            T item = _free[--_count]!;
            _free[_count] = null;
            return item;
        }

        public void Return(T item)
        {
            if (_count < _free.Length) _free[_count++] = item;
        }
    }
}
