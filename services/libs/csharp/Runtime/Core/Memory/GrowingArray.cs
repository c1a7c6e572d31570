// A list whose items are reached by reference, since Mono is slow to copy large structs in and out of a List.

#nullable enable

using System;

namespace Throng
{
    internal sealed class GrowingArray<T> where T : struct
    {
        private T[] _items;

        public GrowingArray(int capacity) => _items = new T[capacity];

        public int Count { get; private set; }

        public ref T this[int index] => ref _items[index];

        /// <summary>The item holds whatever was last there. The reference is good until the next call.</summary>
        public ref T Add()
        {
            if (Count == _items.Length) Array.Resize(ref _items, 2 * Count);
            return ref _items[Count++];
        }

        public void RemoveAt(int index)
        {
            Count--;
            Array.Copy(_items, index + 1, _items, index, Count - index);
        }

        public void Clear() => Count = 0;
    }
}
