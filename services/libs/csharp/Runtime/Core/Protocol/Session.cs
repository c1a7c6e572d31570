// A player's side of the protocol, without I/O or a clock: frames and times go in, notices and messages come out.
// All times are milliseconds on one steady clock of the caller's.

#nullable enable

using System;
using System.Collections.Generic;
using System.IO;

namespace Throng
{
    internal sealed class Session
    {
        /// <summary>The most that the protocol asks a client to take.</summary>
        public const int MaxFrameBytes = 4 << 20;
        // An acknowledgement goes with a move, or alone after this long.
        private const double AckMs = 280;

        private readonly BlobPool _blobs = new BlobPool();
        private readonly ClientMessages _messages = new ClientMessages();
        private readonly TickReader _ticks;
        private bool _owesAck;
        private double _acknowledgedMs = double.NegativeInfinity;
        private uint _ping;

        public Session()
        {
            Scene = new ZoneScene(Constants, Notices);
            _ticks = new TickReader(Replica, Constants, _blobs);
        }

        private enum Item
        {
            Tick = 1, Snapshot, Welcome, Characters, Placement, Mobility, Message, Own, Refusal, Goodbye,
            Roster, Invitation, Chat, Announcement, Reply, Ping, Role, Queue, LeavingMs, Lobby, Topic,
        }

        /// <summary>Called after each tick and each finished snapshot, while the replica is as of it.</summary>
        public Action? TickApplied { get; set; }

        public Queue<Notice> Notices { get; } = new Queue<Notice>(256);

        public ZoneConstants Constants { get; } = new ZoneConstants();

        public Replica Replica { get; } = new Replica();

        public Steering Steering { get; } = new Steering();

        public ZoneScene Scene { get; }

        public IReadOnlyList<Character> Characters { get; private set; } = Array.Empty<Character>();

        public IReadOnlyList<string> Capabilities { get; private set; } = Array.Empty<string>();

        public bool IsGameMaster { get; private set; }

        /// <summary>Whether the current connection has had its welcome.</summary>
        public bool IsWelcomed { get; private set; }

        /// <summary>From the enter until the return to the lobby, through reconnections too.</summary>
        public bool HasEntered { get; set; }

        /// <summary>Whether the current connection has had a tick or a place in the queue, which shows that it works.</summary>
        public bool IsAdmitted { get; private set; }

        /// <summary>Why the current connection has ended.</summary>
        public Refusal? Ending { get; private set; }

        public string? Zone { get; private set; }

        public ulong Epoch { get; private set; }

        public uint NewestTick { get; private set; }

        public uint Me { get; private set; }

        public Placement? Placement { get; private set; }

        public Mobility Mobility { get; private set; }

        public Party? Party { get; private set; }

        public void Receive(ReadOnlySpan<byte> frame, double arrivedMs)
        {
            if (Ending != null) return;
            try
            {
                if (frame.Length > MaxFrameBytes) throw new InvalidDataException($"a frame is over {MaxFrameBytes} bytes");
                Apply(new ProtoReader(frame), arrivedMs);
            }
            catch (InvalidDataException fault)
            {
                End(Refusal.BadFrame(fault.Message));
            }
        }

        /// <summary>Call it once a frame. It moves the scene on.</summary>
        public void Advance(double nowMs)
        {
            if (Ending == null) Scene.Advance(nowMs);
        }

        /// <summary>Gives the next of the messages that the session sends by itself. It holds until the next call.</summary>
        public bool TryTakeDue(double nowMs, out ReadOnlySpan<byte> message)
        {
            bool hasMove = Steering.TryTakeDue(nowMs, Constants.Gravity, out Move move);
            bool hasAck = _owesAck && (hasMove || nowMs - _acknowledgedMs >= AckMs);
            if (hasAck)
            {
                _owesAck = false;
                _acknowledgedMs = nowMs;
            }
            if (hasAck || hasMove)
            {
                message = _messages.AckAndMove(hasAck ? NewestTick : (uint?)null, hasMove, move);
                return true;
            }
            message = _ping == 0 ? default : _messages.Pong(_ping);
            _ping = 0;
            return !message.IsEmpty;
        }

        /// <summary>Ends the current connection's part, unless it has ended.</summary>
        public void End(Refusal cause)
        {
            if (Ending != null) return;
            Ending = cause;
            Notify(NoticeKind.Ended, cause);
        }

        /// <summary>Makes ready for a new connection. The scene stays until a snapshot mends it.</summary>
        public void Reopen()
        {
            Ending = null;
            IsWelcomed = false;
            _ping = 0;
            StopPlaying();
        }

        /// <summary>Everything leaves the scene.</summary>
        public void LeaveWorld()
        {
            StopPlaying();
            Replica.Clear();
            Scene.Clear();
            Scene.IntervalMs = Constants.TickMs;
            HasEntered = false;
            Zone = null;
            Me = 0;
            Placement = null;
            Mobility = default;
            Party = null;
        }

        /// <summary>Gives back what a notice holds, once the game has heard of it.</summary>
        public void Release(in Notice notice)
        {
            notice.Data?.Release();
            if (notice.Kind == NoticeKind.EntityLeft) Scene.Recycle(notice.Entity.Drawn);
        }

        private void StopPlaying()
        {
            IsAdmitted = false;
            _owesAck = false;
            Steering.IsPlaced = false;
            Replica.Abandon();
        }

        private void Apply(ProtoReader frame, double arrivedMs)
        {
            uint intervalMs = Items.UInt32(frame, 2);
            bool hasTicks = false;
            while (Ending == null && frame.Next(1))
            {
                // Of the cases of a oneof, the last counts.
                ProtoReader item = default;
                for (ProtoReader fields = frame.AsMessage(); fields.Next();)
                {
                    if (fields.Field <= (int)Item.Topic) item = fields;
                }
                if (item.Field == (int)Item.Tick) hasTicks |= ApplyTick(item.AsMessage());
                else if (item.Field == (int)Item.Snapshot) hasTicks |= ApplySnapshotPart(item.AsMessage());
                else ApplyOther(item, arrivedMs);
            }
            if (hasTicks && Ending == null && Zone != null) Scene.FrameArrived(NewestTick, intervalMs, arrivedMs);
        }

        private void ApplyOther(ProtoReader item, double arrivedMs)
        {
            switch ((Item)item.Field)
            {
                case Item.Welcome: ApplyWelcome(item.AsMessage()); break;
                case Item.Characters: Notify(NoticeKind.Characters, Characters = Items.Characters(item.AsMessage(), 1)); break;
                case Item.Placement: ApplyPlacement(item.AsMessage(), arrivedMs); break;
                case Item.Mobility:
                    Mobility = Items.Mobility(item.AsMessage());
                    Notices.Enqueue(new Notice(NoticeKind.Mobility) { Mobility = Mobility });
                    break;
                case Item.Message: Notices.Enqueue(new Notice(NoticeKind.Message) { Data = _blobs.Copy(item.AsBytes()) }); break;
                case Item.Own:
                    Blob? data = SlotTable.Read(item.AsMessage(), _blobs, out uint slot);
                    Notices.Enqueue(new Notice(NoticeKind.OwnState) { Number = slot, Data = data });
                    break;
                case Item.Refusal: Notify(NoticeKind.Refused, Items.Refusal(item.AsMessage())); break;
                case Item.Goodbye: End(Items.Refusal(item.AsMessage())); break;
                case Item.Roster: Notify(NoticeKind.Party, Party = Items.Party(item.AsMessage())); break;
                case Item.Invitation: Notify(NoticeKind.Invitation, Items.Invitation(item.AsMessage())); break;
                case Item.Chat: Notify(NoticeKind.Chat, Items.Chat(item.AsMessage())); break;
                case Item.Announcement: Notify(NoticeKind.Announcement, item.AsString()); break;
                case Item.Reply: Notify(NoticeKind.Reply, Items.Reply(item.AsMessage())); break;
                case Item.Ping: _ping = item.AsUInt32(); break;
                case Item.Role: ApplyRole(Items.UInt64(item.AsMessage(), 1) != 0); break;
                case Item.Queue:
                    IsAdmitted = true;
                    Notify(NoticeKind.Queued, Items.Queue(item.AsMessage()));
                    break;
                case Item.LeavingMs: Notices.Enqueue(new Notice(NoticeKind.Leaving) { Number = item.AsUInt32() }); break;
                case Item.Lobby:
                    Characters = Items.Characters(item.AsMessage(), 1);
                    LeaveWorld();
                    Notify(NoticeKind.Lobby);
                    break;
                case Item.Topic: Notify(NoticeKind.Topic, Items.Topic(item.AsMessage())); break;
            }
        }

        private void ApplyWelcome(ProtoReader welcome)
        {
            Constants.Set(Items.UInt32(welcome, 5), Items.Float(welcome, 6));
            // Each connection starts at one tick a frame.
            Scene.IntervalMs = Constants.TickMs;
            Characters = Items.Characters(welcome, 4);
            var capabilities = new List<string>();
            for (ProtoReader fields = welcome; fields.Next(8);) capabilities.Add(fields.AsString());
            Capabilities = capabilities;
            bool isGameMaster = Items.UInt64(welcome, 3) != 0;
            if (HasEntered && isGameMaster != IsGameMaster) ApplyRole(isGameMaster);
            IsGameMaster = isGameMaster;
            IsWelcomed = true;
            Notify(NoticeKind.Welcome);
        }

        private void ApplyRole(bool isGameMaster)
        {
            IsGameMaster = isGameMaster;
            Notices.Enqueue(new Notice(NoticeKind.Role) { Number = isGameMaster ? 1u : 0u });
        }

        private void ApplyPlacement(ProtoReader message, double arrivedMs)
        {
            Placement placement = Items.Placement(message, out uint entity, out uint counter);
            Me = entity;
            Placement = placement;
            Steering.Place(counter, placement, arrivedMs);
            Notify(NoticeKind.Placed, placement);
        }

        private bool ApplyTick(ProtoReader tick)
        {
            uint number = Items.UInt32(tick, 1);
            if (Zone == null) throw new InvalidDataException("a tick came before any snapshot");
            if (number != NewestTick + 1L) throw new InvalidDataException($"tick {number} came after tick {NewestTick}");
            _ticks.ApplyTick(tick, number);
            Complete(number);
            return true;
        }

        /// <summary>Returns whether the part finished a snapshot.</summary>
        private bool ApplySnapshotPart(ProtoReader part)
        {
            if (Constants.TickMs == 0) throw new InvalidDataException("a snapshot came before the welcome");
            string zone = Items.String(part, 1);
            ulong epoch = Items.UInt64(part, 2);
            uint? number = null;
            for (ProtoReader fields = part; fields.Next(4);)
            {
                number = Items.UInt32(fields.AsMessage(), 1);
                _ticks.AddSnapshotPart(fields.AsMessage(), number.Value);
            }
            if (Items.UInt64(part, 3) == 0 || number == null) return false;
            if (zone != Zone || epoch != Epoch)
            {
                Replica.Clear();
                Scene.Clear();
                Zone = zone;
                Epoch = epoch;
                // The old id may be another's here, and a placement follows.
                Me = 0;
                Placement = null;
                Notify(NoticeKind.Arrived, zone);
            }
            Replica.FinishSnapshot();
            Complete(number.Value);
            return true;
        }

        private void Complete(uint tick)
        {
            Scene.Add(tick, Replica.Changes);
            Replica.Changes.Clear();
            NewestTick = tick;
            IsAdmitted = true;
            _owesAck = true;
            TickApplied?.Invoke();
        }

        private void Notify(NoticeKind kind, object? value = null) => Notices.Enqueue(new Notice(kind, value));
    }
}
