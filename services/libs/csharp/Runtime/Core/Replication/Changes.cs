// What one tick or snapshot changed in the view, on its way from the replica to the scene.

#nullable enable

using System.IO;

namespace Throng
{
    internal enum ChangeKind
    {
        /// <summary>Its slots follow as changes of their own.</summary>
        Entered,
        Moved,
        Slot,
        Left,
        Effect,
    }

    /// <summary>It holds its blob. For an effect, Id is the target, and either that or the source may be 0.</summary>
    internal struct Change
    {
        public ChangeKind Kind;
        public uint Id;
        /// <summary>An entity's or an effect's kind, or a slot's index.</summary>
        public uint Number;
        public bool IsInert;
        public bool IsUrgent;
        public uint Source;
        public int Amount;
        public Blob? Data;
    }

    internal sealed class Changes
    {
        public const int MaxChanges = 1_000_000;

        /// <summary>In order. Each enter and each move has the next of the trajectories.</summary>
        public readonly GrowingArray<Change> List = new GrowingArray<Change>(1024);
        public readonly GrowingArray<Trajectory> Trajectories = new GrowingArray<Trajectory>(1024);

        public ref Change Add(ChangeKind kind, uint id)
        {
            if (List.Count == MaxChanges) throw new InvalidDataException($"a tick has over {MaxChanges} changes");
            ref Change change = ref List.Add();
            change = default;
            change.Kind = kind;
            change.Id = id;
            return ref change;
        }

        public void AddEnter(KnownEntity entity)
        {
            ref Change change = ref Add(ChangeKind.Entered, entity.Id);
            change.Number = entity.Kind;
            change.IsInert = entity.IsInert;
            Trajectories.Add() = entity.Trajectory;
        }

        public void AddMove(KnownEntity entity)
        {
            Add(ChangeKind.Moved, entity.Id);
            Trajectories.Add() = entity.Trajectory;
        }

        public void AddSlot(uint id, uint index, Blob? data)
        {
            ref Change change = ref Add(ChangeKind.Slot, id);
            change.Number = index;
            change.Data = data?.Retain();
        }

        /// <summary>Releases nothing: the scene has taken the blobs over, or a bad frame leaves them to the collector.</summary>
        public void Clear()
        {
            List.Clear();
            Trajectories.Clear();
        }
    }
}
