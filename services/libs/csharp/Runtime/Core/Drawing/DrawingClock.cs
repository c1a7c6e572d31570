// The zone time at which others are drawn. It runs behind the newest tick by the announced interval and the measured
// jitter, and reaches a new delay by running slow or fast, never backwards.

#nullable enable

using System;

namespace Throng
{
    internal sealed class DrawingClock
    {
        private const double MaxExtrapolationMs = 150;
        // Arrivals that the jitter is measured over, and the share of them that the delay covers.
        private const int Window = 100;
        private const double Covered = 0.98;
        private const double MaxJitterMs = 500;
        private const double MarginMs = 10;
        // The clock closes its error over about this long, within these rates.
        private const double ResponseMs = 300;
        private const double Slowest = 0.5;
        private const double Fastest = 1.25;
        private const double JumpMs = 1000;

        // Local time minus zone time at each arrival: as a ring in the order of arrival, and sorted.
        private readonly double[] _transits = new double[Window];
        private readonly double[] _sorted = new double[Window];
        private long _arrivals;
        private double _transitMs;
        private double? _advancedMs;

        public double IntervalMs { get; set; }

        public double NewestMs { get; private set; }

        public double DrawnMs { get; private set; } = double.NegativeInfinity;

        /// <summary>Runs on while the drawn time is held, so that arcs come down.</summary>
        public double AirborneMs { get; private set; }

        public void Restart()
        {
            _arrivals = 0;
            _advancedMs = null;
            NewestMs = 0;
            AirborneMs = 0;
            DrawnMs = double.NegativeInfinity;
        }

        /// <summary>A frame whose last tick has this zone time arrived at this local time.</summary>
        public void Observe(double zoneMs, double localMs)
        {
            NewestMs = zoneMs;
            double transit = localMs - zoneMs;
            ref double oldest = ref _transits[_arrivals % Window];
            int count = (int)Math.Min(++_arrivals, Window);
            int place = count - 1;
            while (_arrivals > Window && place > 0 && _sorted[place] != oldest) place--;
            for (; place < count - 1 && _sorted[place + 1] < transit; place++) _sorted[place] = _sorted[place + 1];
            for (; place > 0 && _sorted[place - 1] > transit; place--) _sorted[place] = _sorted[place - 1];
            _sorted[place] = oldest = transit;
            _transitMs = Math.Min(_sorted[(int)((count - 1) * Covered + 0.5)], _sorted[0] + MaxJitterMs);
        }

        public void Advance(double localMs)
        {
            if (_arrivals == 0) return;
            double targetMs = localMs - _transitMs - IntervalMs - MarginMs;
            double limitMs = NewestMs + MaxExtrapolationMs;
            double elapsedMs = Math.Max(localMs - (_advancedMs ?? localMs), 0);
            _advancedMs = localMs;

            double errorMs = targetMs - (DrawnMs + elapsedMs);
            bool jumps = errorMs > JumpMs;
            double nextMs = targetMs;
            if (!jumps)
            {
                // Never more than the error, however long the frame was.
                double correctionMs = errorMs * Math.Min(elapsedMs / ResponseMs, 1);
                nextMs = DrawnMs + elapsedMs + Math.Clamp(correctionMs, elapsedMs * (Slowest - 1), elapsedMs * (Fastest - 1));
            }
            bool isStarved = nextMs > limitMs;
            DrawnMs = Math.Max(Math.Min(nextMs, limitMs), DrawnMs);
            AirborneMs = Math.Max(AirborneMs + elapsedMs * (isStarved ? 1 : Slowest), DrawnMs);
            if (!isStarved && (jumps || AirborneMs > DrawnMs + JumpMs)) AirborneMs = DrawnMs;
        }
    }
}
