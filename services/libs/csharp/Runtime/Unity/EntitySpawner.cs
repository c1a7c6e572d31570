// Keeps one game object for each entity in view but the player's own, and places them all after each poll.

#nullable enable

using System;
using System.Collections.Generic;
using UnityEngine;

namespace Throng.Unity
{
    /// <summary>The prefab for one kind of entity.</summary>
    [Serializable]
    public struct KindPrefab
    {
        /// <summary>The game's number for the kind.</summary>
        public uint Kind;
        /// <summary>Null hides the kind.</summary>
        public GameObject? Prefab;
    }

    /// <summary>Makes a prefab for each entity that enters, as a child of its own, and destroys it when the entity leaves.</summary>
    [AddComponentMenu("Throng/Entity Spawner")]
    [DefaultExecutionOrder(-100)]
    [RequireComponent(typeof(ThrongConnection))]
    public sealed class EntitySpawner : MonoBehaviour
    {
        /// <summary>From kinds to prefabs.</summary>
        public List<KindPrefab> Prefabs = new List<KindPrefab>();

        /// <summary>For the kinds that are not listed. Null hides them.</summary>
        [Tooltip("For the kinds that are not listed.")]
        public GameObject? DefaultPrefab;

        private readonly Dictionary<Entity, RemoteMover> _movers = new Dictionary<Entity, RemoteMover>();
        private ThrongClient _client = null!;

        /// <summary>An object has been made, and has its entity.</summary>
        public event Action<RemoteMover>? Spawned;

        /// <summary>The object that draws an entity, or null.</summary>
        public RemoteMover? Find(Entity entity) => _movers.TryGetValue(entity, out RemoteMover? mover) && mover != null ? mover : null;

        private void OnEnable()
        {
            _client = GetComponent<ThrongConnection>().Client;
            _client.EntityEntered += Spawn;
            _client.EntityLeft += Despawn;
            _client.SlotChanged += OnSlotChanged;
            _client.Placed += OnPlaced;
            foreach (Entity entity in _client.Scene) Spawn(entity);
        }

        private void OnDisable()
        {
            _client.EntityEntered -= Spawn;
            _client.EntityLeft -= Despawn;
            _client.SlotChanged -= OnSlotChanged;
            _client.Placed -= OnPlaced;
            foreach (Entity entity in new List<Entity>(_movers.Keys)) Despawn(entity);
        }

        private void Update()
        {
            foreach (RemoteMover mover in _movers.Values)
            {
                // The game may have destroyed it, and another handler that threw may have kept its leave from us.
                if (mover != null && mover.Entity.Exists) mover.Place();
            }
        }

        private void Spawn(Entity entity)
        {
            if (entity.Id == _client.Me || _movers.ContainsKey(entity)) return;
            GameObject? prefab = PrefabFor(entity.Kind);
            if (prefab == null) return;
            MotionState motion = entity.Motion;
            GameObject instance = Instantiate(prefab, motion.Position.ToUnity(), Axes.Rotation(motion.Heading), transform);
            if (!instance.TryGetComponent(out RemoteMover mover)) mover = instance.AddComponent<RemoteMover>();
            mover.Bind(entity);
            _movers.Add(entity, mover);
            Spawned?.Invoke(mover);
        }

        private void Despawn(Entity entity)
        {
            if (_movers.Remove(entity, out RemoteMover? mover) && mover != null) Destroy(mover.gameObject);
        }

        private void OnSlotChanged(Entity entity, uint slot) => Find(entity)?.RaiseSlotChanged(slot);

        // The player's own entity may have entered before the placement that names it.
        private void OnPlaced(Placement placement)
        {
            if (_client.Scene.TryGet(_client.Me, out Entity me)) Despawn(me);
        }

        private GameObject? PrefabFor(uint kind)
        {
            foreach (KindPrefab listed in Prefabs)
            {
                if (listed.Kind == kind) return listed.Prefab;
            }
            return DefaultPrefab;
        }
    }
}
