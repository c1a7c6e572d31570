// What the events about the player and the entities around it carry.

#nullable enable

using System;

namespace Throng
{
    /// <summary>Gets a message from the game's rules. The bytes hold until it returns.</summary>
    public delegate void MessageHandler(ReadOnlySpan<byte> data);

    /// <summary>Gets a slot of the player's private state, which is empty if cleared. The bytes hold until it returns.</summary>
    public delegate void OwnStateHandler(uint slot, ReadOnlySpan<byte> data);

    /// <summary>Gets an effect.</summary>
    public delegate void EffectHandler(Effect effect);

    /// <summary>One target's share of something that happened, such as a spell, or the whole of one without a target in view.</summary>
    public readonly ref struct Effect
    {
        internal Effect(in Notice notice)
        {
            Kind = notice.Number;
            IsUrgent = notice.IsUrgent;
            Data = Blob.BytesOf(notice.Data);
            Source = notice.Source.Exists ? notice.Source : (Entity?)null;
            Target = notice.Entity.Exists ? notice.Entity : (Entity?)null;
            Amount = notice.Amount;
        }

        /// <summary>The game's number for what sort of effect it is.</summary>
        public uint Kind { get; }

        /// <summary>Whether it is shown before others when many come at once.</summary>
        public bool IsUrgent { get; }

        /// <summary>In the game's own encoding. The bytes hold until the handler returns.</summary>
        public ReadOnlySpan<byte> Data { get; }

        /// <summary>Null if it has none, or the source is not in view.</summary>
        public Entity? Source { get; }

        /// <summary>Null if it has none in view.</summary>
        public Entity? Target { get; }

        /// <summary>The target's share, such as its damage.</summary>
        public int Amount { get; }
    }

    /// <summary>A rider's carrier, and its motion relative to that.</summary>
    public readonly struct Aboard
    {
        internal Aboard(uint carrier, in MotionState motion)
        {
            Carrier = carrier;
            Motion = motion;
        }

        /// <summary>The carrier's entity id.</summary>
        public uint Carrier { get; }

        /// <summary>Relative to the carrier.</summary>
        public MotionState Motion { get; }
    }

    /// <summary>Where the server has put the player: on arrival, by a teleport or a knock-back, or to undo a refused move.</summary>
    public sealed class Placement
    {
        internal Placement(in MotionState motion, Aboard? aboard)
        {
            Motion = motion;
            Aboard = aboard;
        }

        /// <summary>In world coordinates. With a floor, it is an arc to fly.</summary>
        public MotionState Motion { get; }

        /// <summary>Set if the place is on a carrier, which may enter a few frames later. Steering without it steps off.</summary>
        public Aboard? Aboard { get; }
    }

    /// <summary>How the player may move.</summary>
    public struct Mobility
    {
        /// <summary>In metres a second. 0 is a root.</summary>
        public float Speed { get; internal set; }

        /// <summary>The greatest upward speed at the start of a jump.</summary>
        public float JumpSpeed { get; internal set; }

        /// <summary>Whether the player may rise and sink freely, as in swimming or levitation.</summary>
        public bool IsFlying { get; internal set; }
    }
}
