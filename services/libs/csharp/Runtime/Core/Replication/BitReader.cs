// The numbers of the packed encoding, read from the highest bit of each byte down.

#nullable enable

using System;
using System.IO;

namespace Throng
{
    internal ref struct BitReader
    {
        private const int MaxExponent = 30;

        private readonly ReadOnlySpan<byte> _data;
        private int _offset;
        // The next bits, from the highest down, and how many of them there are. The rest are zeros.
        private ulong _window;
        private int _available;

        public BitReader(ReadOnlySpan<byte> data)
        {
            _data = data;
            _offset = 0;
            _window = 0;
            _available = 0;
        }

        /// <summary>Reads from 1 to 32 bits.</summary>
        public uint Bits(int count)
        {
            if (_available < count)
            {
                Refill();
                if (_available < count) throw new InvalidDataException("packed bits are cut short");
            }
            uint value = (uint)(_window >> (64 - count));
            _window <<= count;
            _available -= count;
            return value;
        }

        public bool Flag() => Bits(1) == 1;

        public int Number(int order)
        {
            if (_available <= MaxExponent) Refill();
            int zeros = 0;
            for (ulong window = _window; (long)window >= 0 && zeros <= MaxExponent; window <<= 1) zeros++;
            if (zeros >= _available) throw new InvalidDataException("packed bits are cut short");
            if (zeros + order > MaxExponent) throw new InvalidDataException("a packed number is too long");
            _window <<= zeros;
            _available -= zeros;
            return (int)Bits(zeros + order + 1) - (1 << order);
        }

        public int Signed(int order)
        {
            int number = Number(order);
            return (number >> 1) ^ -(number & 1);
        }

        public uint Id(uint previous, int order)
        {
            long id = previous + 1L + Number(order);
            return id <= int.MaxValue ? (uint)id : throw new InvalidDataException("a packed id is 2^31 or more");
        }

        public readonly void RequireEnd()
        {
            if (_offset < _data.Length || _available >= 8) throw new InvalidDataException("bytes are left after the last packed row");
        }

        private void Refill()
        {
            for (; _available <= 56 && _offset < _data.Length; _available += 8) _window |= (ulong)_data[_offset++] << (56 - _available);
        }
    }
}
