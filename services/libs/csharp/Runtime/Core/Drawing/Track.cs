// One entity's path through time, as a list of legs. It has no gaps except at teleports.

#nullable enable

namespace Throng
{
    internal sealed class Track
    {
        public const int MaxLegs = 256;
        // How far behind the drawn time the path is kept.
        private const double HistoryMs = 500;

        private readonly LegStore _store;
        private int _oldest = LegStore.None;
        private int _newest = LegStore.None;

        public Track(LegStore store) => _store = store;

        public int Count { get; private set; }

        /// <summary>How many enters it serves whose leave has not been drawn.</summary>
        public int Enters { get; set; }

        public ref Leg Newest => ref _store.Legs[_newest];

        public ref Leg At(double timeMs)
        {
            Leg[] legs = _store.Legs;
            int index = _newest;
            while (legs[index].FromMs > timeMs && index != _oldest) index = legs[index].Older;
            return ref legs[index];
        }

        /// <summary>Adds a leg that takes over at once, without a blend.</summary>
        public ref Leg Append(in Trajectory trajectory, double tickMs, double receivedMs)
        {
            int index = _store.Take();
            ref Leg leg = ref _store.Legs[index];
            leg.FromMs = leg.UntilMs = receivedMs;
            leg.StartMs = trajectory.StartTick * tickMs;
            trajectory.GetMotion(out leg.Start);
            leg.Teleports = trajectory.Teleports;
            leg.Carrier = trajectory.Carrier;
            leg.Older = _newest;
            leg.Newer = LegStore.None;
            if (Count++ == 0) _oldest = index;
            else Newest.Newer = index;
            _newest = index;
            return ref leg;
        }

        public void ForgetOld(double drawnMs)
        {
            Leg[] legs = _store.Legs;
            while (Count > MaxLegs || (Count > 1 && legs[legs[_oldest].Newer].FromMs < drawnMs - HistoryMs)) DropOldest();
        }

        public void Clear()
        {
            while (Count > 0) DropOldest();
            _newest = LegStore.None;
            Enters = 0;
        }

        private void DropOldest()
        {
            int next = _store.Legs[_oldest].Newer;
            _store.Return(_oldest);
            _oldest = next;
            Count--;
        }
    }
}
