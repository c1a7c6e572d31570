// The paths of all entities that are in view or still drawn: how a new trajectory is blended in, and where an entity
// is at a zone time. A rider's path is relative to its carrier.

#nullable enable

using System;
using System.Collections.Generic;

namespace Throng
{
    internal sealed class Tracks
    {
        private const double MaxLateMs = 250;

        private readonly Dictionary<uint, Track> _tracks = new Dictionary<uint, Track>();
        private readonly Pool<Track> _pool;
        // A change of carrier is blended from the carriers' paths, which the rest of the tick may yet bring.
        private readonly GrowingArray<(uint Id, Trajectory Trajectory)> _deferred = new GrowingArray<(uint, Trajectory)>(16);
        private readonly HashSet<uint> _deferredIds = new HashSet<uint>();
        private readonly ZoneConstants _zone;
        private readonly DrawingClock _clock;

        public Tracks(ZoneConstants zone, DrawingClock clock)
        {
            var store = new LegStore();
            _pool = new Pool<Track>(() => new Track(store), 16_384);
            _zone = zone;
            _clock = clock;
        }

        public double DrawnMs => _clock.DrawnMs;

        public Track this[uint id] => _tracks[id];

        public void Enter(uint id, in Trajectory trajectory, double receivedMs)
        {
            if (!_tracks.TryGetValue(id, out Track? track)) _tracks.Add(id, track = _pool.Take());
            track.Append(trajectory, _zone.TickMs, receivedMs);
            track.ForgetOld(_clock.DrawnMs);
            track.Enters++;
        }

        public void Move(uint id, in Trajectory trajectory, double receivedMs)
        {
            Track track = _tracks[id];
            if (trajectory.Carrier == track.Newest.Carrier && (_deferred.Count == 0 || !_deferredIds.Contains(id)))
            {
                Blend(track, trajectory, receivedMs);
                return;
            }
            _deferred.Add() = (id, trajectory);
            _deferredIds.Add(id);
        }

        public void FinishTick(double receivedMs)
        {
            for (int place = 0; place < _deferred.Count; place++) Blend(_tracks[_deferred[place].Id], _deferred[place].Trajectory, receivedMs);
            _deferred.Clear();
            _deferredIds.Clear();
        }

        public void Leave(uint id)
        {
            Track track = _tracks[id];
            if (--track.Enters > 0) return;
            _tracks.Remove(id);
            Recycle(track);
        }

        public void Clear()
        {
            foreach (Track track in _tracks.Values) Recycle(track);
            _tracks.Clear();
            _deferred.Clear();
            _deferredIds.Clear();
        }

        /// <summary>This frame's motion, relative to the carrier that is returned, or to the world if that is 0.</summary>
        public uint GetDrawn(Track track, out MotionState motion)
        {
            double drawnMs = _clock.DrawnMs;
            ref Leg leg = ref track.At(drawnMs);
            leg.GetMotion(drawnMs, _zone.Gravity, out motion);
            if (_clock.AirborneMs > drawnMs) BringDown(track, leg.Carrier, ref motion);
            return leg.Carrier;
        }

        public MotionState WorldMotionAt(Track track, double timeMs)
        {
            ref Leg leg = ref track.At(timeMs);
            leg.GetMotion(timeMs, _zone.Gravity, out MotionState motion);
            TryReframe(ref motion, leg.Carrier, 0, timeMs);
            return motion;
        }

        /// <summary>Takes a motion from one carrier's frame to another's, if both are known. 0 is the world's.</summary>
        public bool TryReframe(ref MotionState motion, uint from, uint to, double timeMs)
        {
            if (from == to) return true;
            if (!TryGetCarrier(from, timeMs, out MotionState left) || !TryGetCarrier(to, timeMs, out MotionState boarded)) return false;
            if (from != 0) motion = motion.ToWorld(left);
            if (to != 0) motion = motion.RelativeTo(boarded);
            return true;
        }

        // A carrier never rides, so its own path is in world coordinates whatever it says.
        private bool TryGetCarrier(uint id, double timeMs, out MotionState motion)
        {
            motion = default;
            if (!_tracks.TryGetValue(id, out Track? track)) return id == 0;
            track.At(timeMs).GetMotion(timeMs, _zone.Gravity, out motion);
            return true;
        }

        // An arc comes down even while the clock is held.
        private void BringDown(Track track, uint carrier, ref MotionState motion)
        {
            ref Leg leg = ref track.At(_clock.AirborneMs);
            if (leg.Carrier != carrier) return;
            leg.GetMotion(_clock.AirborneMs, _zone.Gravity, out MotionState later);
            if (!motion.Floor.HasValue && !later.Floor.HasValue) return;
            motion.Position.Y = later.Position.Y;
            motion.Floor = later.Floor;
        }

        private void Blend(Track track, in Trajectory trajectory, double receivedMs)
        {
            double tickMs = _zone.TickMs;
            ref Leg last = ref track.Newest;
            double fromMs = Math.Max(Math.Max(receivedMs - tickMs, _clock.DrawnMs), last.FromMs);
            // News that is late, by a slow lane or a starved connection, has a larger error to hide.
            double lateMs = Math.Clamp(fromMs - (trajectory.StartTick - 1.0) * tickMs, 0, MaxLateMs);
            double untilMs = Math.Max(fromMs + tickMs + 2 * lateMs, last.UntilMs);
            last.GetMotion(fromMs, _zone.Gravity, out MotionState from);
            bool blends = last.Teleports == trajectory.Teleports && TryReframe(ref from, last.Carrier, trajectory.Carrier, fromMs);

            ref Leg leg = ref track.Append(trajectory, tickMs, receivedMs);
            if (blends) leg.BlendFrom(from, fromMs, untilMs, _zone.Gravity);
            track.ForgetOld(_clock.DrawnMs);
        }

        private void Recycle(Track track)
        {
            track.Clear();
            _pool.Return(track);
        }
    }
}
