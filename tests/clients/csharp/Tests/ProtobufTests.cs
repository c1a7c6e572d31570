// The reader and the writer that games use for their own messages.

using System;
using System.Collections.Generic;
using System.IO;

namespace Throng.Tests
{
    internal static class ProtobufTests
    {
        public static void Each_type_has_the_bytes_of_the_protobuf_encoding_and_reads_back()
        {
            ProtoWriter writer = new ProtoWriter().UInt(1, 150).String(2, "Åsa").Int(3, -2).SInt(4, -2).SInt(5, long.MinValue).Bool(6, false)
                .Float(7, 1.5f).Double(8, -2).Fixed32(9, 1).Fixed64(10, ulong.MaxValue).Begin(300).Bytes(1, new byte[] { 9 }).End();
            Check.Equal("089601" + "1204c3857361" + "18feffffffffffffffff01" + "2003" + "28ffffffffffffffffff01" + "3000"
                + "3d0000c03f" + "4100000000000000c0" + "4d01000000" + "51ffffffffffffffff" + "e212030a0109", Hex.Of(writer.Written));

            var reader = new ProtoReader(writer.Written);
            Check.That(reader.Next() && reader.Field == 1 && reader.AsUInt32() == 150 && reader.AsUInt64() == 150, "uint");
            Check.That(reader.Next() && reader.AsString() == "Åsa", "string");
            Check.That(reader.Next() && reader.AsInt32() == -2 && reader.AsInt64() == -2, "int");
            Check.That(reader.Next() && reader.AsSInt32() == -2 && reader.Next() && reader.AsSInt64() == long.MinValue, "sint");
            Check.That(reader.Next() && !reader.AsBool() && reader.Next() && reader.AsFloat() == 1.5f && reader.Next() && reader.AsDouble() == -2, "bool, float and double");
            Check.That(reader.Next() && reader.AsFixed32() == 1 && reader.Next() && reader.AsFixed64() == ulong.MaxValue, "fixed");
            Check.That(reader.Next(300), "a far field");
            ProtoReader inner = reader.AsMessage();
            Check.That(inner.Next() && Hex.Of(inner.AsBytes()) == "09" && !inner.Next() && !reader.Next(), "the end");
        }

        public static void Long_nested_messages_get_their_lengths()
        {
            ProtoWriter writer = new ProtoWriter().Begin(1).Begin(2).Bytes(3, new byte[20_000]).End().UInt(4, 5).End();
            Check.Equal("0aaa9c01" + "12a49c01" + "1aa09c01", Hex.Of(writer.Written.Slice(0, 12)));
            Check.Equal("2005", Hex.Of(writer.Written.Slice(20_012)));
            Check.Throws<InvalidOperationException>(() => writer.Clear().End());
            Check.Throws<InvalidOperationException>(() => writer.Clear().Begin(1).Written.ToArray());
            Check.Throws<ArgumentOutOfRangeException>(() => writer.Clear().UInt(0, 1));
        }

        public static void Repeated_numbers_are_read_whether_packed_or_not()
        {
            var values = new List<ulong>();
            for (var reader = new ProtoReader(Hex.Bytes("82020303ac02" + "80029601" + "1108000000000000ff" + "12080900000000000000")); reader.Next();)
            {
                bool isFixed = reader.Field == 2;
                for (ProtoReader each = reader.AsRepeated(isFixed ? WireType.Fixed64 : WireType.Varint); each.Next();) values.Add(isFixed ? each.AsFixed64() & 0xff : each.AsUInt64());
            }
            Check.Equal("3 300 150 8 9", string.Join(" ", values));
        }

        public static void Bad_data_is_refused_with_its_cause()
        {
            string Cause(string hex) => Check.Throws<InvalidDataException>(() =>
            {
                for (var reader = new ProtoReader(Hex.Bytes(hex)); reader.Next();) reader.AsString();
            }).Message;
            Check.Contains("cut short", Cause("0a05616263"));
            Check.Contains("cut short", Cause("0affffffffffffffffff01"));
            Check.Contains("not UTF-8", Cause("0a02c328"));
            Check.Contains("field 1 is Varint, not Bytes", Cause("0801"));
            Check.Contains("unknown wire type", Cause("0b"));
            Check.Contains("out of range", Cause("0200"));
            Check.Contains("longer than 10 bytes", Cause("08ffffffffffffffffffff01"));
        }
    }
}
