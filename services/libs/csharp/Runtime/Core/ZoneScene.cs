// What the game draws: the replica's past, a little behind the newest tick, without gaps in motion or floods of events.

#nullable enable

using System.Collections;
using System.Collections.Generic;
using System.IO;

namespace Throng
{
    /// <summary>Every entity that has entered and not left, in no order. It changes only in a poll, and when a connection starts.</summary>
    public sealed class ZoneScene : IReadOnlyCollection<Entity>
    {
        private const uint MaxIntervalMs = 2000;

        private readonly List<Entity> _shown = new List<Entity>();
        // Those that are shown, and those whose enter waits for its frame.
        private readonly Dictionary<uint, DrawnEntity> _reached = new Dictionary<uint, DrawnEntity>();
        // Changes that the drawn time has not reached. A damaged tick number can put it out of reach for good.
        private readonly Queue<(double DueMs, Change Change)> _timeline = new Queue<(double, Change)>(256);
        private readonly DrawingClock _clock = new DrawingClock();
        private readonly Pacing _pacing = new Pacing();
        private readonly Tracks _tracks;
        private readonly Pool<DrawnEntity> _pool;
        private readonly ZoneConstants _zone;
        private readonly Queue<Notice> _notices;

        internal ZoneScene(ZoneConstants zone, Queue<Notice> notices)
        {
            _zone = zone;
            _notices = notices;
            _tracks = new Tracks(zone, _clock);
            _pool = new Pool<DrawnEntity>(() => new DrawnEntity(_tracks), 16_384);
        }

        /// <inheritdoc/>
        public int Count => _shown.Count;

        /// <summary>The zone time that this frame draws. It is negative infinity at first, and never runs backwards within a zone.</summary>
        public double TimeMs => _clock.DrawnMs;

        /// <summary>How far the drawn time is behind the newest tick. It is negative while the client is starved.</summary>
        public double DelayMs => _clock.NewestMs - _clock.DrawnMs;

        /// <summary>The time between frames that the server last announced.</summary>
        public double IntervalMs
        {
            get => _clock.IntervalMs;
            internal set => _clock.IntervalMs = value;
        }

        /// <summary>Finds an entity by its id.</summary>
        public bool TryGet(uint id, out Entity entity)
        {
            bool found = _reached.TryGetValue(id, out DrawnEntity? drawn) && drawn.Place >= 0;
            entity = found ? _shown[drawn!.Place] : default;
            return found;
        }

        /// <summary>For foreach, without garbage.</summary>
        public List<Entity>.Enumerator GetEnumerator() => _shown.GetEnumerator();

        IEnumerator<Entity> IEnumerable<Entity>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Takes the changes' blobs over.</summary>
        internal void Add(uint tick, Changes changes)
        {
            double receivedMs = (double)tick * _zone.TickMs;
            int trajectory = 0;
            for (int place = 0; place < changes.List.Count; place++)
            {
                ref Change change = ref changes.List[place];
                if (change.Kind == ChangeKind.Moved)
                {
                    _tracks.Move(change.Id, changes.Trajectories[trajectory++], receivedMs);
                    continue;
                }
                if (_timeline.Count == Changes.MaxChanges) throw new InvalidDataException($"over {Changes.MaxChanges} changes wait to be drawn");
                _timeline.Enqueue((receivedMs, change));
                if (change.Kind == ChangeKind.Entered) _tracks.Enter(change.Id, changes.Trajectories[trajectory++], receivedMs);
            }
            _tracks.FinishTick(receivedMs);
        }

        internal void FrameArrived(uint lastTick, uint intervalMs, double localMs)
        {
            if (intervalMs != 0) IntervalMs = intervalMs < MaxIntervalMs ? intervalMs : MaxIntervalMs;
            _clock.Observe((double)lastTick * _zone.TickMs, localMs);
        }

        internal void Advance(double localMs)
        {
            _clock.Advance(localMs);
            while (_timeline.Count > 0 && _timeline.Peek().DueMs <= TimeMs) Reach(_timeline.Dequeue().Change);
            _pacing.BeginFrame();
            while (_pacing.TryTake(out Change paced))
            {
                if (paced.Kind == ChangeKind.Effect) ShowEffect(paced);
                else Show(paced.Id);
            }
        }

        /// <summary>Everything leaves at once, as at a change of zone.</summary>
        internal void Clear()
        {
            foreach (DrawnEntity drawn in _reached.Values) Remove(drawn);
            _reached.Clear();
            while (_timeline.Count > 0) _timeline.Dequeue().Change.Data?.Release();
            _pacing.Clear();
            _tracks.Clear();
            _clock.Restart();
        }

        /// <summary>Ends the handles to an entity whose leave the game has heard of.</summary>
        internal void Recycle(DrawnEntity drawn)
        {
            drawn.Generation++;
            drawn.Tag = null;
            drawn.Slots.Clear();
            _pool.Return(drawn);
        }

        private void Reach(in Change change)
        {
            switch (change.Kind)
            {
                case ChangeKind.Entered:
                    DrawnEntity entered = _pool.Take();
                    entered.Id = change.Id;
                    entered.Kind = change.Number;
                    entered.IsInert = change.IsInert;
                    entered.Place = -1;
                    entered.Track = _tracks[change.Id];
                    _reached.Add(change.Id, entered);
                    _pacing.Add(change);
                    break;
                case ChangeKind.Slot:
                    DrawnEntity changed = _reached[change.Id];
                    changed.Slots.Set(change.Number, change.Data);
                    if (changed.Place >= 0) _notices.Enqueue(new Notice(NoticeKind.SlotChanged) { Entity = new Entity(changed), Number = change.Number });
                    break;
                case ChangeKind.Left:
                    Remove(_reached[change.Id]);
                    _reached.Remove(change.Id);
                    _tracks.Leave(change.Id);
                    break;
                case ChangeKind.Effect:
                    _pacing.Add(change);
                    break;
            }
        }

        private void Remove(DrawnEntity drawn)
        {
            if (drawn.Place < 0)
            {
                Recycle(drawn);
                return;
            }
            var entity = new Entity(drawn);
            drawn.LastMotion = entity.Motion;
            drawn.Track = null;
            Entity last = _shown[Count - 1];
            last.Drawn.Place = drawn.Place;
            _shown[drawn.Place] = last;
            _shown.RemoveAt(Count - 1);
            _notices.Enqueue(new Notice(NoticeKind.EntityLeft) { Entity = entity });
        }

        /// <summary>Returns a handle that does not exist if the entity has left while it waited.</summary>
        private Entity Show(uint id)
        {
            if (!_reached.TryGetValue(id, out DrawnEntity? drawn)) return default;
            var entity = new Entity(drawn);
            if (drawn.Place >= 0) return entity;
            drawn.Place = Count;
            _shown.Add(entity);
            _notices.Enqueue(new Notice(NoticeKind.EntityEntered) { Entity = entity });
            return entity;
        }

        private void ShowEffect(in Change effect)
        {
            // An enter comes before any other word of its entity.
            Entity source = Show(effect.Source);
            Entity target = Show(effect.Id);
            if (!(effect.Id == 0 ? source : target).Exists)
            {
                effect.Data?.Release();
                return;
            }
            _notices.Enqueue(new Notice(NoticeKind.Effect)
            {
                Entity = target,
                Source = source,
                Number = effect.Number,
                Amount = effect.Amount,
                IsUrgent = effect.IsUrgent,
                Data = effect.Data,
            });
        }
    }
}
