// Builds the frames that a server sends, with client.proto's field numbers.

using System;

namespace Throng.Tests
{
    internal static class Frames
    {
        public static byte[] Item(int kind, Action<ProtoWriter> fields)
        {
            ProtoWriter frame = new ProtoWriter().Begin(1).Begin(kind);
            fields(frame);
            return frame.End().End().Written.ToArray();
        }

        public static byte[] Welcome(uint tickMs = 50, float gravity = 20, bool isCurrent = true) => Item(3, welcome =>
        {
            welcome.Begin(4).UInt(1, 7).String(2, "Ada").End().UInt(5, tickMs).Float(6, gravity);
            if (isCurrent) welcome.String(8, "requests").String(8, "renewal").String(8, "lobby");
        });

        public static byte[] Snapshot(string zone, uint tick, Action<ProtoWriter> block, bool isLast = true) => Item(2, part =>
        {
            block(part.String(1, zone).UInt(2, 1).Bool(3, isLast).Begin(4).UInt(1, tick).Begin(3));
            part.End().End();
        });

        public static byte[] Tick(uint number, Action<ProtoWriter>? block = null) => Item(1, tick =>
        {
            tick.UInt(1, number).Begin(3);
            block?.Invoke(tick);
            tick.End();
        });

        public static byte[] Placement(uint entity) => Item(5, placement => placement.UInt(1, entity).UInt(2, 1));

        public static byte[] Refusal(RefusalCode code, uint request = 0) => Item(9, refusal => refusal.Fixed32(1, (uint)code).UInt(5, request));

        public static byte[] Goodbye(RefusalCode code) => Item(10, refusal => refusal.Fixed32(1, (uint)code));

        public static byte[] Message(string text) => new ProtoWriter().Begin(1).String(7, text).End().Written.ToArray();

        public static ProtoWriter Enter(this ProtoWriter block, uint id, int x = 0) => block.Begin(1).UInt(1, id).Begin(4).SInt(2, x).End().End();

        public static ProtoWriter Leave(this ProtoWriter block, uint id) => block.UInt(6, id);

        public static ProtoWriter SetSlot(this ProtoWriter block, uint id, uint index, string data) => block.Begin(4).UInt(1, id).Begin(5).UInt(1, index).String(2, data).End().End();

        public static ProtoWriter Repeat(this ProtoWriter writer, int count, Action<uint> write)
        {
            for (uint number = 1; number <= count; number++) write(number);
            return writer;
        }
    }
}
