// An entity as of the drawn time. It is used again for another once the game has heard of its leave, and the
// generation tells a handle that this has happened.

#nullable enable

namespace Throng
{
    internal sealed class DrawnEntity
    {
        public readonly SlotTable Slots = new SlotTable();
        public readonly Tracks Tracks;
        public int Generation;
        public uint Id;
        public uint Kind;
        public bool IsInert;
        public object? Tag;
        /// <summary>Its place among those that are shown, or -1 while its enter waits for its frame.</summary>
        public int Place;
        /// <summary>Null once it has left.</summary>
        public Track? Track;
        /// <summary>Where it was when it left.</summary>
        public MotionState LastMotion;

        public DrawnEntity(Tracks tracks) => Tracks = tracks;
    }
}
