// Messages one after another in one array, each with a time. It is filled, read in order, and then cleared.

#nullable enable

using System;

namespace Throng
{
    internal sealed class MessageBuffer
    {
        private const int UsualBytes = 64 << 10;
        private const int KeptBytes = 1 << 20;

        private readonly GrowingArray<Entry> _entries = new GrowingArray<Entry>(64);
        private byte[] _bytes = new byte[UsualBytes];
        private int _read;

        public int Count => _entries.Count;

        public int TotalBytes { get; private set; }

        public bool IsRead => _read == _entries.Count;

        public void Add(ReadOnlySpan<byte> message, double timeMs = 0)
        {
            if (message.Length > _bytes.Length - TotalBytes) Array.Resize(ref _bytes, Math.Max(2 * _bytes.Length, TotalBytes + message.Length));
            message.CopyTo(_bytes.AsSpan(TotalBytes));
            _entries.Add() = new Entry { Start = TotalBytes, Length = message.Length, TimeMs = timeMs };
            TotalBytes += message.Length;
        }

        public bool TryRead(out ReadOnlySpan<byte> message, out double timeMs)
        {
            bool found = !IsRead;
            Entry entry = found ? _entries[_read++] : default;
            message = new ReadOnlySpan<byte>(_bytes, entry.Start, entry.Length);
            timeMs = entry.TimeMs;
            return found;
        }

        public void Clear()
        {
            if (_bytes.Length > KeptBytes) _bytes = new byte[UsualBytes];
            _entries.Clear();
            TotalBytes = 0;
            _read = 0;
        }

        private struct Entry
        {
            public int Start;
            public int Length;
            public double TimeMs;
        }
    }
}
