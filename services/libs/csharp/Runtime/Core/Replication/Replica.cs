// The player's view exactly as of the newest tick.
//
// An entity is in view while either lane has it. Enters and leaves are derived from that union after a whole tick,
// so a change of lane is neither.

#nullable enable

using System;
using System.Collections.Generic;
using System.IO;

namespace Throng
{
    internal sealed class Replica
    {
        /// <summary>More than any zone holds.</summary>
        public const int MaxEntities = 250_000;

        private readonly Dictionary<uint, KnownEntity> _entities = new Dictionary<uint, KnownEntity>();
        // The parts of a snapshot so far.
        private readonly Dictionary<uint, KnownEntity> _snapshot = new Dictionary<uint, KnownEntity>();
        // Entities that a lane has let go in this tick.
        private readonly GrowingArray<uint> _leaving = new GrowingArray<uint>(256);
        private readonly Pool<KnownEntity> _pool = new Pool<KnownEntity>(() => new KnownEntity(), 16_384);

        public Changes Changes { get; } = new Changes();

        public Dictionary<uint, KnownEntity>.ValueCollection Entities => _entities.Values;

        public KnownEntity? Find(uint id) => _entities.TryGetValue(id, out KnownEntity? entity) ? entity : null;

        /// <summary>In world coordinates, unless it rides a carrier that is not in view.</summary>
        public MotionState MotionAt(KnownEntity entity, uint tick, ZoneConstants zone)
        {
            MotionState own = entity.Trajectory.MotionAt(tick, zone);
            KnownEntity? carrier = Find(entity.Trajectory.Carrier);
            return carrier == null ? own : own.ToWorld(carrier.Trajectory.MotionAt(tick, zone));
        }

        public KnownEntity Member(uint id, Lanes lane) =>
            _entities.TryGetValue(id, out KnownEntity? entity) && (entity.Lanes & lane) != 0 ? entity : throw NotInLane(id);

        /// <summary>For the caller to fill, and to hand to <see cref="Enter"/> or <see cref="AddToSnapshot"/>.</summary>
        public KnownEntity NewEntity()
        {
            KnownEntity entity = _pool.Take();
            entity.Trajectory = default;
            return entity;
        }

        public void Enter(KnownEntity entity, Lanes lane)
        {
            Lanes before = Find(entity.Id)?.Lanes ?? Lanes.None;
            if ((before & lane) != 0) throw new InvalidDataException($"entity {entity.Id} entered twice");
            entity.Lanes = before | lane;
            Replace(entity);
        }

        public void Leave(uint id, Lanes lane)
        {
            Member(id, lane).Lanes &= ~lane;
            _leaving.Add() = id;
        }

        public void FinishTick()
        {
            for (int place = 0; place < _leaving.Count; place++)
            {
                KnownEntity? entity = Find(_leaving[place]);
                if (entity == null || entity.Lanes != Lanes.None) continue;
                Changes.Add(ChangeKind.Left, entity.Id);
                _entities.Remove(entity.Id);
                Recycle(entity);
            }
            _leaving.Clear();
        }

        public void AddToSnapshot(KnownEntity entity, Lanes lane)
        {
            if (_snapshot.TryGetValue(entity.Id, out KnownEntity? first))
            {
                first.Lanes |= lane;
                Recycle(entity);
                return;
            }
            entity.Lanes = lane;
            Insert(_snapshot, entity);
        }

        /// <summary>Makes the snapshot the view. The changes are the difference.</summary>
        public void FinishSnapshot()
        {
            foreach (KnownEntity entity in Entities)
            {
                if (!_snapshot.ContainsKey(entity.Id)) Leave(entity.Id, entity.Lanes);
            }
            FinishTick();
            try
            {
                foreach (KnownEntity entity in _snapshot.Values) Replace(entity);
            }
            finally
            {
                // After a failure too, or an entity that is in both tables would be recycled twice.
                _snapshot.Clear();
            }
        }

        /// <summary>Forgets what a broken connection or a bad frame left unfinished.</summary>
        public void Abandon()
        {
            Empty(_snapshot);
            _leaving.Clear();
            Changes.Clear();
        }

        /// <summary>Empties the view, without changes. The parts of a snapshot stay.</summary>
        public void Clear() => Empty(_entities);

        private static Exception NotInLane(uint id) => new InvalidDataException($"entity {id} was named before its enter");

        private static void Insert(Dictionary<uint, KnownEntity> table, KnownEntity entity)
        {
            if (entity.Id == 0) throw new InvalidDataException("an entity has the id 0");
            if (table.Count == MaxEntities) throw new InvalidDataException($"a view holds over {MaxEntities} entities");
            table.Add(entity.Id, entity);
        }

        private void Replace(KnownEntity entity)
        {
            KnownEntity? old = Find(entity.Id);
            if (old == null) Changes.AddEnter(entity);
            else if (!old.Trajectory.IsSameAs(entity.Trajectory)) Changes.AddMove(entity);
            for (int place = 0; place < entity.Slots.Count; place++)
            {
                uint index = entity.Slots.IndexAt(place);
                Blob data = entity.Slots.DataAt(place);
                if (old == null || !Blob.BytesOf(data).SequenceEqual(Blob.BytesOf(old.Slots.Get(index)))) Changes.AddSlot(entity.Id, index, data);
            }
            if (old == null)
            {
                Insert(_entities, entity);
                return;
            }
            for (int place = 0; place < old.Slots.Count; place++)
            {
                uint index = old.Slots.IndexAt(place);
                if (entity.Slots.Get(index) == null) Changes.AddSlot(entity.Id, index, null);
            }
            _entities[entity.Id] = entity;
            Recycle(old);
        }

        private void Empty(Dictionary<uint, KnownEntity> table)
        {
            foreach (KnownEntity entity in table.Values) Recycle(entity);
            table.Clear();
        }

        private void Recycle(KnownEntity entity)
        {
            entity.Slots.Clear();
            _pool.Return(entity);
        }
    }
}
