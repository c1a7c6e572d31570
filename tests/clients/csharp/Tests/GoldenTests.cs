// The golden frames, which the other clients pass too.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;

namespace Throng.Tests
{
    internal static class GoldenTests
    {
        private const float Tolerance = 0.002f;

        public static void Every_golden_file_gives_the_recorded_events_and_positions()
        {
            foreach (string file in Golden.Files())
            {
                var session = new Session();
                List<Json> steps = Golden.Read(file);
                for (int line = 0; line < steps.Count; line++)
                {
                    try
                    {
                        Take(ref session, steps[line]);
                    }
                    catch (Exception fault)
                    {
                        throw new Exception($"{Path.GetFileName(file)}:{line + 1}", fault);
                    }
                }
            }
        }

        private static void Take(ref Session session, Json step)
        {
            if (step.Has("start")) session = Golden.Start(new Session(), step);
            else if (step.Has("frame")) session.Receive(Hex.Bytes(step["frame"].Text), step["at"].Number);
            else if (step.Has("steer")) session.Steering.Steer(MotionOf(step["steer"]), step.Has("carrier") ? (uint)step["carrier"].Number : 0, step["at"].Number);
            else if (step.Has("holds")) CompareWithZone(session, step);
            else Same(step["poll"], Poll(session, step["at"].Number), Tolerance);
        }

        private static void Same(Json expected, Json actual, double tolerance) => Check.That(expected.IsNear(actual, tolerance), $"\n{expected}, and got\n{actual}");

        private static void CompareWithZone(Session session, Json step)
        {
            Check.Equal(null, session.Ending);
            Check.Equal(step["tick"].Number, session.NewestTick);
            Check.Equal(step["count"].Number, session.Replica.Entities.Count);
            foreach ((string id, Json expected) in step["holds"].Fields)
            {
                KnownEntity entity = session.Replica.Find(uint.Parse(id)) ?? throw new Exception($"the client lacks {id}");
                Trajectory held = entity.Trajectory;
                Same(expected, Json.List(held.StartTick, held.X, held.Y, held.Z, held.Vx, held.Vy, held.Vz, held.Heading, held.Pose, held.IsArc ? held.Fall : null, held.Teleports), 0);
                MotionState motion = session.Replica.MotionAt(entity, session.NewestTick, session.Constants);
                Json truth = step["truth"][id];
                Check.Near(VectorOf(truth, 0), motion.Position, (float)step["within"][0].Number + Tolerance);
                Check.That(Math.Abs(MotionState.Turn(motion.Heading, (float)truth[3].Number)) <= step["within"][1].Number + Tolerance, $"the heading of {id}");
            }
        }

        private static Json Poll(Session session, double nowMs)
        {
            session.Advance(nowMs);
            var events = new List<Json>();
            while (session.Notices.TryDequeue(out Notice notice))
            {
                events.Add(Describe(notice, session.Scene));
                if ((notice.Value as Placement)?.Aboard is Aboard aboard) events.Add(Json.List("placedAboard", aboard.Carrier, Row(aboard.Motion)));
                session.Release(notice);
            }
            var sent = new List<string>();
            while (session.TryTakeDue(nowMs, out ReadOnlySpan<byte> message)) sent.Add(Hex.Of(message));
            return Json.Of(new Dictionary<string, object?>
            {
                ["events"] = InOrder(events),
                ["time_ms"] = double.IsFinite(session.Scene.TimeMs) ? session.Scene.TimeMs : null,
                ["interval_ms"] = session.Scene.IntervalMs,
                ["drawn"] = session.Scene.ToDictionary(entity => entity.Id, entity => Row(entity.Motion)),
                ["sent"] = sent,
            });
        }

        /// <summary>Sorts each run of enters, of changes and of leaves by id, since a snapshot's come in no order.</summary>
        private static List<Json> InOrder(List<Json> events)
        {
            var keys = new List<(int Run, double Id)>();
            for (int index = 0, run = 0; index < events.Count; index++)
            {
                string type = events[index][0].Text;
                bool isOfEntity = type == "entered" || type == "changed" || type == "left";
                if (!isOfEntity || index == 0 || events[index - 1][0].Text != type) run++;
                keys.Add((run, isOfEntity ? events[index][1].Number : 0));
            }
            return Enumerable.Range(0, events.Count).OrderBy(index => keys[index]).Select(index => events[index]).ToList();
        }

        private static Json Describe(Notice notice, ZoneScene scene)
        {
            Entity entity = notice.Entity;
            // The files give a slot as it is after the whole poll, in which its entity may have left.
            string Slot(uint index) => scene.TryGet(entity.Id, out Entity shown) ? Hex.Of(shown.Slot(index)) : "";
            string data = Hex.Of(Blob.BytesOf(notice.Data));
            return (notice.Kind, notice.Value) switch
            {
                (NoticeKind.Arrived, _) => Json.List("arrived", notice.Value),
                (NoticeKind.EntityEntered, _) => Json.List("entered", entity.Id, entity.Kind, entity.IsInert, new uint[] { 0, 1, 2, 3 }.Select(Slot)),
                (NoticeKind.SlotChanged, _) => Json.List("changed", entity.Id, notice.Number, Slot(notice.Number)),
                (NoticeKind.EntityLeft, _) => Json.List("left", entity.Id),
                (NoticeKind.Effect, _) => Describe(new Effect(notice)),
                (NoticeKind.Message, _) => Json.List("message", data),
                (NoticeKind.OwnState, _) => Json.List("ownState", notice.Number, data),
                (NoticeKind.Mobility, _) => Json.List("mobility", notice.Mobility.Speed, notice.Mobility.JumpSpeed, notice.Mobility.IsFlying),
                (NoticeKind.Announcement, _) => Json.List("announcement", notice.Value),
                (NoticeKind.Leaving, _) => Json.List("leaving", notice.Number),
                (NoticeKind.Role, _) => Json.List("role", notice.Number != 0),
                (NoticeKind.Party, null) => Json.List("party"),
                (_, Party party) => Json.List("party", $"{party.Id}", $"{party.Version}", $"{party.Leader}",
                    party.Members.Select(member => Json.List($"{member.Character}", member.Name, member.Zone, member.HealthPercent))),
                (_, Placement placement) => Json.List("placed", Row(placement.Motion)),
                (_, Invitation invitation) => Json.List("invited", $"{invitation.Party}", invitation.From),
                (_, ChatLine line) => Json.List("chat", line.Channel.ToString().ToLowerInvariant(), line.From, line.Text),
                (_, TopicMessage topic) => Json.List("topic", topic.Topic, topic.From, topic.Text, Hex.Of(topic.Data.Span)),
                (_, CommandReply reply) => Json.List("reply", reply.Text, reply.Json),
                (_, QueuePlace queue) => Json.List("queued", queue.Place, queue.Length),
                (_, Refusal refusal) => Json.List(notice.Kind == NoticeKind.Ended ? "disconnected" : "refused", $"{(uint)refusal.Code:x8}", refusal.Name),
                _ => throw new Exception($"the golden format has no form for {notice.Kind}"),
            };
        }

        private static Json Describe(Effect effect) => Json.List("effect", effect.Kind, effect.IsUrgent, Hex.Of(effect.Data), effect.Source?.Id, effect.Target?.Id, effect.Amount);

        private static Json Row(MotionState motion) =>
            Json.List(motion.Position.X, motion.Position.Y, motion.Position.Z, motion.Velocity.X, motion.Velocity.Y, motion.Velocity.Z, motion.Heading, motion.Pose, motion.Floor);

        private static Vector3 VectorOf(Json row, int first) => new Vector3((float)row[first].Number, (float)row[first + 1].Number, (float)row[first + 2].Number);

        private static MotionState MotionOf(Json row) => new MotionState
        {
            Position = VectorOf(row, 0),
            Velocity = VectorOf(row, 3),
            Heading = (float)row[6].Number,
            Pose = (uint)row[7].Number,
            Floor = row[8].IsNull ? null : (float)row[8].Number,
        };
    }
}
