// The game's handle to something in view.

#nullable enable

using System;
using System.Numerics;

namespace Throng
{
    /// <summary>
    /// A player, a creature or a thing, as it is to be drawn this frame. Keep the handle for as long as you like. It can
    /// be read from <see cref="ThrongClient.EntityEntered"/> until the handlers of <see cref="ThrongClient.EntityLeft"/>
    /// return. After that, all but <see cref="Id"/> and <see cref="Exists"/> throw <see cref="InvalidOperationException"/>.
    /// </summary>
    public readonly struct Entity : IEquatable<Entity>
    {
        private readonly DrawnEntity? _drawn;
        private readonly int _generation;

        internal Entity(DrawnEntity drawn)
        {
            _drawn = drawn;
            _generation = drawn.Generation;
            Id = drawn.Id;
        }

        /// <summary>It holds only within one arrival in a zone, and is never 0.</summary>
        public uint Id { get; }

        /// <summary>Whether the handle can still be read.</summary>
        public bool Exists => _drawn != null && _drawn.Generation == _generation;

        /// <summary>The game's number for what sort of thing this is.</summary>
        public uint Kind => Drawn.Kind;

        /// <summary>Whether it is a corpse or scenery.</summary>
        public bool IsInert => Drawn.IsInert;

        /// <summary>The game's own, such as the object that draws it.</summary>
        public object? Tag
        {
            get => Drawn.Tag;
            set => Drawn.Tag = value;
        }

        /// <summary>Where to draw it, which way it faces and how it moves. In world coordinates, for a rider too.</summary>
        public MotionState Motion
        {
            get
            {
                DrawnEntity drawn = Drawn;
                if (drawn.Track == null) return drawn.LastMotion;
                uint carrier = drawn.Tracks.GetDrawn(drawn.Track, out MotionState motion);
                if (carrier != 0) drawn.Tracks.TryReframe(ref motion, carrier, 0, drawn.Tracks.DrawnMs);
                return motion;
            }
        }

        /// <summary>What it rides, and its motion relative to that, which is the one to animate by. Null if it rides nothing.</summary>
        public Aboard? Aboard
        {
            get
            {
                DrawnEntity drawn = Drawn;
                if (drawn.Track == null || drawn.Track.At(drawn.Tracks.DrawnMs).Carrier == 0) return null;
                uint carrier = drawn.Tracks.GetDrawn(drawn.Track, out MotionState motion);
                return new Aboard(carrier, motion);
            }
        }

        internal DrawnEntity Drawn => _drawn != null && _drawn.Generation == _generation ? _drawn : throw Gone();

        /// <summary>Whether both stand for the same stay of the same entity in view.</summary>
        public static bool operator ==(Entity left, Entity right) => left.Equals(right);

        /// <summary>Whether they stand for different entities, or for different stays in view.</summary>
        public static bool operator !=(Entity left, Entity right) => !left.Equals(right);

        /// <summary>A slot of its public state, which is empty if it is not set. The bytes hold until the next poll.</summary>
        public ReadOnlySpan<byte> Slot(uint index) => Blob.BytesOf(Drawn.Slots.Get(index));

        /// <summary>Where it is at a zone time, from half a second before <see cref="ZoneScene.TimeMs"/> on.</summary>
        public Vector3 PositionAt(double timeMs)
        {
            DrawnEntity drawn = Drawn;
            return (drawn.Track == null ? drawn.LastMotion : drawn.Tracks.WorldMotionAt(drawn.Track, timeMs)).Position;
        }

        /// <inheritdoc/>
        public bool Equals(Entity other) => _drawn == other._drawn && _generation == other._generation;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Entity other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => (int)Id;

        /// <inheritdoc/>
        public override string ToString() => $"entity {Id}";

        private Exception Gone() => new InvalidOperationException($"entity {Id} has left the view");
    }
}
