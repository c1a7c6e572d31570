// Decodes the items of a frame that are plain records. The field numbers are client.proto's.

#nullable enable

using System.Collections.Generic;
using System.IO;
using System.Numerics;

namespace Throng
{
    internal static class Items
    {
        public static Placement Placement(ProtoReader message, out uint entity, out uint counter)
        {
            entity = 0;
            counter = 0;
            MotionState motion = PlacedMotion(message, positionField: 3);
            Aboard? aboard = null;
            while (message.Next())
            {
                if (message.Field == 1) entity = message.AsUInt32();
                if (message.Field == 2) counter = message.AsUInt32();
                if (message.Field != 6) continue;
                uint carrier = UInt32(message.AsMessage(), 1);
                if (carrier != 0) aboard = new Aboard(carrier, PlacedMotion(message.AsMessage(), positionField: 2));
            }
            return new Placement(motion, aboard);
        }

        public static Mobility Mobility(ProtoReader message) =>
            new Mobility { Speed = Float(message, 1), JumpSpeed = Float(message, 2), IsFlying = UInt64(message, 3) != 0 };

        public static Refusal Refusal(ProtoReader message)
        {
            var refusal = new Refusal(0, String(message, 2), String(message, 3), UInt32(message, 5)) { TraceId = String(message, 4) };
            while (message.Next(1)) refusal.Code = (RefusalCode)message.AsFixed32();
            return refusal;
        }

        public static List<Character> Characters(ProtoReader message, int field)
        {
            var characters = new List<Character>();
            while (message.Next(field))
            {
                ProtoReader one = message.AsMessage();
                characters.Add(new Character { Id = UInt64(one, 1), Name = String(one, 2), Zone = String(one, 3), Summary = Bytes(one, 4) });
            }
            return characters;
        }

        public static Party? Party(ProtoReader message)
        {
            var members = new List<PartyMember>();
            for (ProtoReader fields = message; fields.Next(4);)
            {
                ProtoReader one = fields.AsMessage();
                string zone = String(one, 3);
                members.Add(new PartyMember { Character = UInt64(one, 1), Name = String(one, 2), Zone = zone == "" ? null : zone, HealthPercent = UInt32(one, 4) });
            }
            return members.Count == 0 ? null : new Party(members) { Id = UInt64(message, 1), Version = UInt64(message, 2), Leader = UInt64(message, 3) };
        }

        public static Invitation Invitation(ProtoReader message) => new Invitation { Party = UInt64(message, 1), From = String(message, 2) };

        public static ChatLine Chat(ProtoReader message)
        {
            uint channel = UInt32(message, 1);
            return new ChatLine
            {
                Channel = channel <= (uint)ChatChannel.Zone ? (ChatChannel)channel : ChatChannel.Local,
                From = String(message, 2),
                Text = String(message, 3),
            };
        }

        public static TopicMessage Topic(ProtoReader message) =>
            new TopicMessage { Topic = String(message, 1), From = String(message, 2), Text = String(message, 3), Data = Bytes(message, 4) };

        public static CommandReply Reply(ProtoReader message) => new CommandReply { Text = String(message, 1), Json = String(message, 2) };

        public static QueuePlace Queue(ProtoReader message) => new QueuePlace { Place = UInt32(message, 1), Length = UInt32(message, 2) };

        // Each of these gives a field's last value, as protobuf asks, or its default.
        public static uint UInt32(ProtoReader message, int field) => (uint)UInt64(message, field);

        public static ulong UInt64(ProtoReader message, int field)
        {
            ulong value = 0;
            while (message.Next(field)) value = message.AsUInt64();
            return value;
        }

        public static float Float(ProtoReader message, int field)
        {
            float value = 0;
            while (message.Next(field)) value = message.AsFloat();
            return value;
        }

        public static string String(ProtoReader message, int field)
        {
            string value = "";
            while (message.Next(field)) value = message.AsString();
            return value;
        }

        private static byte[] Bytes(ProtoReader message, int field)
        {
            System.ReadOnlySpan<byte> value = default;
            while (message.Next(field)) value = message.AsBytes();
            return value.ToArray();
        }

        // In Placement and in Aboard, the heading and the velocity are the two fields after the position.
        private static MotionState PlacedMotion(ProtoReader message, int positionField)
        {
            var motion = new MotionState { Heading = Float(message, positionField + 1) };
            bool isArc = false;
            while (message.Next())
            {
                if (message.Field == positionField) motion.Position = Vector(message.AsMessage());
                if (message.Field != positionField + 2) continue;
                motion.Velocity = Vector(message.AsMessage());
                isArc = true;
            }
            if (isArc) motion.Floor = motion.Position.Y;
            return motion.IsFinite ? motion : throw new InvalidDataException("a placement holds NaN or infinity");
        }

        private static Vector3 Vector(ProtoReader message) => new Vector3(Float(message, 1), Float(message, 2), Float(message, 3));
    }
}
