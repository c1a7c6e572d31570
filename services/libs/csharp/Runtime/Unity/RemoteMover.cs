// Ties a game object to the entity that it draws.

#nullable enable

using System;
using UnityEngine;

namespace Throng.Unity
{
    /// <summary>Keeps its transform, whose origin is the feet, where an entity is drawn. The spawner adds one to a prefab that has none.</summary>
    [AddComponentMenu("Throng/Remote Mover")]
    [DisallowMultipleComponent]
    public sealed class RemoteMover : MonoBehaviour
    {
        /// <summary>Whether a <see cref="LocalMover"/> that stands on this object's colliders rides it.</summary>
        [Tooltip("For a boat or a lift, which the game's rules have made a carrier. Its colliders are the deck.")]
        public bool IsCarrier;

        private Transform _transform = null!;

        /// <summary>The slot with this index of the entity's public state was replaced.</summary>
        public event Action<uint>? SlotChanged;

        /// <summary>It is set after the prefab's Awake and before its Start. Check its Exists in OnDestroy.</summary>
        public Entity Entity { get; private set; }

        /// <summary>The velocity to animate by. A rider's is relative to its carrier, so it is zero while it stands on the deck.</summary>
        public Vector3 Velocity => Entity.Exists ? (Entity.Aboard?.Motion ?? Entity.Motion).Velocity.ToUnity() : Vector3.zero;

        internal void Bind(Entity entity)
        {
            Entity = entity;
            _transform = transform;
        }

        // The spawner calls it in one loop, which costs less than a thousand Updates.
        internal void Place()
        {
            MotionState motion = Entity.Motion;
            _transform.SetPositionAndRotation(motion.Position.ToUnity(), Axes.Rotation(motion.Heading));
        }

        internal void RaiseSlotChanged(uint slot) => SlotChanged?.Invoke(slot);
    }
}
