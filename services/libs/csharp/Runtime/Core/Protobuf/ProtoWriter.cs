// Writes protobuf field by field into one buffer, which is used again for each message.

#nullable enable

using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Text;

namespace Throng
{
    /// <summary>
    /// Builds one message. Each call writes its field, even a zero, so it can choose the case of a oneof. For a
    /// repeated field, write the field once for each value. Keep the writer and <see cref="Clear"/> it, and it makes no garbage.
    /// </summary>
    public sealed class ProtoWriter
    {
        private const int MaxField = (1 << 29) - 1;
        private const int MaxVarintBytes = 10;

        // Where the contents of each unfinished message start.
        private readonly Stack<int> _open = new Stack<int>(4);
        private byte[] _buffer = new byte[256];
        private int _length;

        /// <summary>The message so far. It holds until the next call that writes.</summary>
        public ReadOnlySpan<byte> Written =>
            _open.Count == 0 ? new ReadOnlySpan<byte>(_buffer, 0, _length) : throw new InvalidOperationException("a Begin has no End");

        /// <summary>Starts a new message.</summary>
        public ProtoWriter Clear()
        {
            _open.Clear();
            _length = 0;
            return this;
        }

        /// <summary>Writes a bool.</summary>
        public ProtoWriter Bool(int field, bool value) => UInt(field, value ? 1u : 0u);

        /// <summary>Writes an int32, an int64 or an enum.</summary>
        public ProtoWriter Int(int field, long value) => UInt(field, (ulong)value);

        /// <summary>Writes a sint32 or a sint64.</summary>
        public ProtoWriter SInt(int field, long value) => UInt(field, (ulong)((value << 1) ^ (value >> 63)));

        /// <summary>Writes a uint32 or a uint64.</summary>
        public ProtoWriter UInt(int field, ulong value)
        {
            PutKey(field, WireType.Varint);
            PutVarint(value);
            return this;
        }

        /// <summary>Writes a fixed32, or an sfixed32 that is cast.</summary>
        public ProtoWriter Fixed32(int field, uint value)
        {
            PutKey(field, WireType.Fixed32);
            BinaryPrimitives.WriteUInt32LittleEndian(Extend(4), value);
            return this;
        }

        /// <summary>Writes a fixed64, or an sfixed64 that is cast.</summary>
        public ProtoWriter Fixed64(int field, ulong value)
        {
            PutKey(field, WireType.Fixed64);
            BinaryPrimitives.WriteUInt64LittleEndian(Extend(8), value);
            return this;
        }

        /// <summary>Writes a float.</summary>
        public ProtoWriter Float(int field, float value) => Fixed32(field, (uint)BitConverter.SingleToInt32Bits(value));

        /// <summary>Writes a double.</summary>
        public ProtoWriter Double(int field, double value) => Fixed64(field, (ulong)BitConverter.DoubleToInt64Bits(value));

        /// <summary>Writes bytes, or a message that is encoded already.</summary>
        public ProtoWriter Bytes(int field, ReadOnlySpan<byte> value)
        {
            PutKey(field, WireType.Bytes);
            PutVarint((ulong)value.Length);
            value.CopyTo(Extend(value.Length));
            return this;
        }

        /// <summary>Writes a string.</summary>
        public ProtoWriter String(int field, string value)
        {
            int length = Encoding.UTF8.GetByteCount(value);
            PutKey(field, WireType.Bytes);
            PutVarint((ulong)length);
            Extend(length);
            Encoding.UTF8.GetBytes(value, 0, value.Length, _buffer, _length - length);
            return this;
        }

        /// <summary>Starts a message in a field. What is written goes into it until <see cref="End"/>.</summary>
        public ProtoWriter Begin(int field)
        {
            PutKey(field, WireType.Bytes);
            Extend(MaxVarintBytes);
            _open.Push(_length);
            return this;
        }

        /// <summary>Finishes the message of the last <see cref="Begin"/>.</summary>
        public ProtoWriter End()
        {
            if (_open.Count == 0) throw new InvalidOperationException("an End has no Begin");
            int start = _open.Pop();
            int length = _length - start;
            _length = start - MaxVarintBytes;
            PutVarint((ulong)length);
            Buffer.BlockCopy(_buffer, start, _buffer, _length, length);
            _length += length;
            return this;
        }

        private void PutKey(int field, WireType type)
        {
            if (field < 1 || field > MaxField) throw new ArgumentOutOfRangeException(nameof(field), "fields are numbered from 1 to 2^29 - 1");
            PutVarint(((ulong)field << 3) | (uint)type);
        }

        private void PutVarint(ulong value)
        {
            for (; value >= 0x80; value >>= 7) Extend(1)[0] = (byte)(value | 0x80);
            Extend(1)[0] = (byte)value;
        }

        private Span<byte> Extend(int count)
        {
            if (count > _buffer.Length - _length) Array.Resize(ref _buffer, Math.Max(2 * _buffer.Length, _length + count));
            _length += count;
            return new Span<byte>(_buffer, _length - count, count);
        }
    }
}
