// The parts of Unity's physics that the package uses, under Unity's signatures. Only the tops of upright boxes are solid.

using System;
using System.Linq;

namespace UnityEngine
{
    public class Collider : Component
    {
        public bool enabled { get; set; } = true;
        public bool isTrigger { get; set; }
    }

    public class BoxCollider : Collider
    {
        public Vector3 center { get; set; }
        public Vector3 size { get; set; } = new Vector3(1, 1, 1);
    }

    public class SphereCollider : Collider
    {
        public Vector3 center { get; set; }
        public float radius { get; set; } = 0.5f;
    }

    public class CapsuleCollider : Collider
    {
        public Vector3 center { get; set; }
        public float radius { get; set; } = 0.5f;
        public float height { get; set; } = 2;
        public int direction { get; set; } = 1;
    }

    public class MeshCollider : Collider
    {
        public Mesh sharedMesh { get; set; } = null!;
    }

    public class TerrainCollider : Collider
    {
        public TerrainData terrainData { get; set; } = null!;
    }

    public class Rigidbody : Component { }

    public sealed class Mesh : Object
    {
        public Vector3[] vertices { get; set; } = Array.Empty<Vector3>();
        public int[] triangles { get; set; } = Array.Empty<int>();
    }

    public sealed class TerrainData : Object
    {
        private float[,] _heights = new float[0, 0];
        private bool[,] _holes = new bool[0, 0];

        public int heightmapResolution { get; set; }
        public Vector3 size { get; set; }

        public float[,] GetHeights(int xBase, int yBase, int width, int height) => _heights;
        public void SetHeights(int xBase, int yBase, float[,] heights) => _heights = heights;
        public bool[,] GetHoles(int xBase, int yBase, int width, int height) => _holes;
        public void SetHoles(int xBase, int yBase, bool[,] holes) => _holes = holes;
    }

    public enum CollisionFlags { None = 0, Sides = 1, Above = 2, Below = 4 }

    public class CharacterController : Collider
    {
        public Vector3 center { get; set; }
        public float height { get; set; } = 2;
        public float skinWidth { get; set; } = 0.08f;

        public CollisionFlags Move(Vector3 motion)
        {
            Vector3 from = transform.position + center + new Vector3(motion.x, 0, motion.z);
            transform.position += motion;
            if (!Physics.Raycast(from, Vector3.down, out RaycastHit hit, height / 2 + skinWidth - motion.y, ~0, QueryTriggerInteraction.Ignore)) return CollisionFlags.None;
            transform.position = hit.point - center + Vector3.up * (height / 2 + skinWidth);
            return CollisionFlags.Below;
        }
    }

    public struct LayerMask
    {
        public int value { get; set; }

        public static implicit operator int(LayerMask mask) => mask.value;
        public static implicit operator LayerMask(int intVal) => new LayerMask { value = intVal };
    }

    public enum QueryTriggerInteraction { UseGlobal, Ignore, Collide }

    public struct RaycastHit
    {
        public Collider collider { get; internal set; }
        public Vector3 point { get; set; }
        public float distance { get; set; }
    }

    public static class Physics
    {
        public const int DefaultRaycastLayers = ~4;

        public static void SyncTransforms() { }

        public static bool Raycast(Vector3 origin, Vector3 direction, out RaycastHit hitInfo, float maxDistance, int layerMask, QueryTriggerInteraction queryTriggerInteraction)
        {
            if (direction != Vector3.down) throw new NotSupportedException();
            hitInfo = new RaycastHit { distance = maxDistance };
            foreach (BoxCollider box in Stage.Objects.Where(thing => thing.activeInHierarchy).SelectMany(thing => thing.Components).OfType<BoxCollider>())
            {
                Vector3 top = box.transform.position + box.center + Vector3.up * (box.size.y / 2);
                Vector3 offset = origin - top;
                if (Math.Abs(offset.x) > box.size.x / 2 || Math.Abs(offset.z) > box.size.z / 2 || offset.y < 0 || offset.y > hitInfo.distance) continue;
                hitInfo = new RaycastHit { collider = box, point = new Vector3(origin.x, top.y, origin.z), distance = offset.y };
            }
            return hitInfo.collider != null;
        }
    }
}
