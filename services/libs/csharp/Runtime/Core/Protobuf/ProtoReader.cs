// Reads protobuf field by field, without a generator and without copying.

#nullable enable

using System;
using System.Buffers.Binary;
using System.IO;
using System.Text;

namespace Throng
{
    /// <summary>How a protobuf field is laid out.</summary>
    public enum WireType
    {
        /// <summary>Whole numbers that are not fixed, bools and enums.</summary>
        Varint = 0,
        /// <summary>double, fixed64 and sfixed64.</summary>
        Fixed64 = 1,
        /// <summary>Strings, bytes, messages and packed numbers.</summary>
        Bytes = 2,
        /// <summary>float, fixed32 and sfixed32.</summary>
        Fixed32 = 5,
    }

    /// <summary>
    /// Steps through the fields of one message. Call <see cref="Next()"/>, look at <see cref="Field"/>, and take the
    /// value as the type that the .proto file gives it. Fields that are not taken are skipped. Damaged data, and a
    /// value taken as the wrong type, throw <see cref="InvalidDataException"/>.
    /// </summary>
    public ref struct ProtoReader
    {
        private static readonly UTF8Encoding StrictUtf8 = new UTF8Encoding(false, true);

        private readonly ReadOnlySpan<byte> _data;
        private int _offset;
        private WireType _type;
        private bool _isPacked;
        // A number's bits, or the length of the bytes that end at the offset.
        private ulong _value;

        /// <summary>Starts before the first field of an encoded message.</summary>
        public ProtoReader(ReadOnlySpan<byte> message)
        {
            _data = message;
            _offset = 0;
            _type = WireType.Varint;
            _isPacked = false;
            _value = 0;
            Field = 0;
        }

        /// <summary>The number of the current field.</summary>
        public int Field { get; private set; }

        /// <summary>Goes to the next field. False at the end of the message.</summary>
        public bool Next()
        {
            if (_offset == _data.Length) return false;
            if (!_isPacked)
            {
                ulong key = TakeVarint();
                if (key < 8 || key > uint.MaxValue) throw new InvalidDataException("a field's number is out of range");
                Field = (int)(key >> 3);
                _type = (WireType)(key & 7);
            }
            switch (_type)
            {
                case WireType.Varint:
                    _value = TakeVarint();
                    break;
                case WireType.Bytes:
                    _value = TakeVarint();
                    Skip(_value);
                    break;
                case WireType.Fixed32:
                    _value = BinaryPrimitives.ReadUInt32LittleEndian(_data.Slice(Skip(4)));
                    break;
                case WireType.Fixed64:
                    _value = BinaryPrimitives.ReadUInt64LittleEndian(_data.Slice(Skip(8)));
                    break;
                default:
                    throw new InvalidDataException($"field {Field} has the unknown wire type {(int)_type}");
            }
            return true;
        }

        /// <summary>Goes on to the next field with this number. False if there is none.</summary>
        public bool Next(int field)
        {
            while (Next())
            {
                if (Field == field) return true;
            }
            return false;
        }

        /// <summary>The current field as a bool.</summary>
        public bool AsBool() => Value(WireType.Varint) != 0;

        /// <summary>The current field as an int32 or an enum.</summary>
        public int AsInt32() => (int)Value(WireType.Varint);

        /// <summary>The current field as an int64.</summary>
        public long AsInt64() => (long)Value(WireType.Varint);

        /// <summary>The current field as a uint32.</summary>
        public uint AsUInt32() => (uint)Value(WireType.Varint);

        /// <summary>The current field as a uint64.</summary>
        public ulong AsUInt64() => Value(WireType.Varint);

        /// <summary>The current field as a sint32.</summary>
        public int AsSInt32()
        {
            uint zigzag = AsUInt32();
            return (int)(zigzag >> 1) ^ -(int)(zigzag & 1);
        }

        /// <summary>The current field as a sint64.</summary>
        public long AsSInt64()
        {
            ulong zigzag = AsUInt64();
            return (long)(zigzag >> 1) ^ -(long)(zigzag & 1);
        }

        /// <summary>The current field as a fixed32. Cast it for an sfixed32.</summary>
        public uint AsFixed32() => (uint)Value(WireType.Fixed32);

        /// <summary>The current field as a fixed64. Cast it for an sfixed64.</summary>
        public ulong AsFixed64() => Value(WireType.Fixed64);

        /// <summary>The current field as a float.</summary>
        public float AsFloat() => BitConverter.Int32BitsToSingle((int)AsFixed32());

        /// <summary>The current field as a double.</summary>
        public double AsDouble() => BitConverter.Int64BitsToDouble((long)AsFixed64());

        /// <summary>The current field as bytes, which are part of the message and no copy.</summary>
        public ReadOnlySpan<byte> AsBytes()
        {
            int length = (int)Value(WireType.Bytes);
            return _data.Slice(_offset - length, length);
        }

        /// <summary>The current field as a string. This alone allocates.</summary>
        public string AsString()
        {
            ReadOnlySpan<byte> bytes = AsBytes();
            try
            {
                return bytes.IsEmpty ? "" : StrictUtf8.GetString(bytes);
            }
            catch (DecoderFallbackException)
            {
                throw new InvalidDataException($"field {Field} is not UTF-8");
            }
        }

        /// <summary>A reader for the message in the current field.</summary>
        public ProtoReader AsMessage() => new ProtoReader(AsBytes());

        /// <summary>
        /// A reader whose <see cref="Next()"/> steps through the numbers in the current field of a repeated number,
        /// whether they are packed or not. The field may come again with more.
        /// </summary>
        public ProtoReader AsRepeated(WireType type)
        {
            if (type == WireType.Bytes) throw new ArgumentException("only numbers are packed", nameof(type));
            ReadOnlySpan<byte> numbers = _type == type ? _data.Slice(NumberStart(), _offset - NumberStart()) : AsBytes();
            return new ProtoReader(numbers) { _isPacked = true, _type = type, Field = Field };
        }

        private int NumberStart()
        {
            if (_type != WireType.Varint) return _offset - (_type == WireType.Fixed32 ? 4 : 8);
            // The key before it ends with a byte under 128, and no byte of a varint but its last is one.
            int start = _offset - 1;
            while (start > 0 && _data[start - 1] >= 0x80) start--;
            return start;
        }

        private ulong Value(WireType type) => _type == type ? _value : throw WrongType(type);

        private Exception WrongType(WireType type) => new InvalidDataException($"field {Field} is {_type}, not {type}");

        private int Skip(ulong length)
        {
            int start = _offset;
            if (length > (ulong)(_data.Length - start)) throw new InvalidDataException("a message is cut short");
            _offset += (int)length;
            return start;
        }

        private ulong TakeVarint()
        {
            ulong value = 0;
            for (int shift = 0; shift < 64; shift += 7)
            {
                if (_offset == _data.Length) throw new InvalidDataException("a message is cut short");
                byte next = _data[_offset++];
                value |= (ulong)(next & 0x7f) << shift;
                if (next < 0x80) return value;
            }
            throw new InvalidDataException("a number is longer than 10 bytes");
        }
    }
}
