// An event that waits to be raised. Events wait until the frames are applied, so that no handler sees half a tick, and
// one that throws loses no other event.

#nullable enable

namespace Throng
{
    internal enum NoticeKind
    {
        EntityEntered,
        SlotChanged,
        EntityLeft,
        Effect,
        Message,
        OwnState,
        Arrived,
        Placed,
        Mobility,
        Party,
        Invitation,
        Chat,
        Topic,
        Announcement,
        Reply,
        Queued,
        Leaving,
        Role,
        Refused,
        Welcome,
        Characters,
        Lobby,
        Ended,
        /// <summary>The value is an Action, to be run in its turn among the events.</summary>
        Call,
    }

    /// <summary>It holds its blob.</summary>
    internal struct Notice
    {
        public NoticeKind Kind;
        public object? Value;
        public Entity Entity;
        public Entity Source;
        /// <summary>A slot's index, an effect's kind, milliseconds, or 1 for a game master.</summary>
        public uint Number;
        public int Amount;
        public bool IsUrgent;
        public Blob? Data;
        public Mobility Mobility;

        public Notice(NoticeKind kind, object? value = null)
        {
            this = default;
            Kind = kind;
            Value = value;
        }
    }
}
