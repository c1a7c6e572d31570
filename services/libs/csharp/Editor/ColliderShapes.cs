// Turns colliders into triangles in world space. Each lies within its collider, so that the zone is never stricter
// than the game.

#nullable enable

using System.Collections.Generic;
using UnityEngine;

namespace Throng.Unity
{
    internal static class ColliderShapes
    {
        private const int Sides = 12;
        private const int RingsPerEnd = 4;
        // A corner's bits are its sides: 1 for +X, 2 for +Y and 4 for +Z.
        private static readonly int[] BoxFaces = { 0, 4, 6, 2, 1, 3, 7, 5, 0, 1, 5, 4, 2, 6, 7, 3, 0, 2, 3, 1, 4, 5, 7, 6 };

        /// <summary>Returns false for a kind of collider that has no fixed shape.</summary>
        public static bool TryWrite(Collider collider, ObjWriter obj)
        {
            var points = new List<Vector3>();
            var triangles = new List<int>();
            Transform place = collider.transform;
            switch (collider)
            {
                case BoxCollider box:
                    AddBox(box, points, triangles);
                    break;
                case SphereCollider sphere:
                    Vector3 scale = Magnitudes(place.lossyScale);
                    float radius = sphere.radius * Mathf.Max(scale.x, Mathf.Max(scale.y, scale.z));
                    AddRound(place.TransformPoint(sphere.center), Vector3.up, Vector3.right, radius, 0, points, triangles);
                    break;
                case CapsuleCollider capsule:
                    AddCapsule(capsule, points, triangles);
                    break;
                case MeshCollider mesh when mesh.sharedMesh != null:
                    foreach (Vector3 vertex in mesh.sharedMesh.vertices) points.Add(place.TransformPoint(vertex));
                    triangles.AddRange(mesh.sharedMesh.triangles);
                    break;
                case TerrainCollider terrain when terrain.terrainData != null:
                    AddTerrain(terrain.terrainData, place.position, points, triangles);
                    break;
                default:
                    return false;
            }
            obj.Add(points, triangles);
            return true;
        }

        private static void AddBox(BoxCollider box, List<Vector3> points, List<int> triangles)
        {
            for (int corner = 0; corner < 8; corner++)
            {
                var side = new Vector3((corner & 1) - 0.5f, ((corner >> 1) & 1) - 0.5f, (corner >> 2) - 0.5f);
                points.Add(box.transform.TransformPoint(box.center + Vector3.Scale(box.size, side)));
            }
            for (int face = 0; face < BoxFaces.Length; face += 4) AddQuad(triangles, BoxFaces[face], BoxFaces[face + 1], BoxFaces[face + 2], BoxFaces[face + 3]);
        }

        private static void AddCapsule(CapsuleCollider capsule, List<Vector3> points, List<int> triangles)
        {
            Transform place = capsule.transform;
            Vector3[] axes = { place.right, place.up, place.forward };
            Vector3 scale = Magnitudes(place.lossyScale);
            int along = capsule.direction;
            float radius = capsule.radius * Mathf.Max(scale[(along + 1) % 3], scale[(along + 2) % 3]);
            float halfShaft = Mathf.Max(capsule.height * scale[along] / 2 - radius, 0);
            AddRound(place.TransformPoint(capsule.center), axes[along], axes[(along + 1) % 3], radius, halfShaft, points, triangles);
        }

        /// <summary>Two half spheres with a shaft between them, as rings from one pole to the other.</summary>
        private static void AddRound(Vector3 centre, Vector3 along, Vector3 across, float radius, float halfShaft, List<Vector3> points, List<int> triangles)
        {
            Vector3 third = Vector3.Cross(across, along);
            for (int ring = 0; ring < 2 * RingsPerEnd; ring++)
            {
                bool isUpper = ring >= RingsPerEnd;
                float latitude = (ring - RingsPerEnd + (isUpper ? 0 : 1)) * Mathf.PI / 2 / (RingsPerEnd - 1);
                Vector3 middle = centre + along * (radius * Mathf.Sin(latitude) + (isUpper ? halfShaft : -halfShaft));
                for (int side = 0; side < Sides; side++)
                {
                    float longitude = side * 2 * Mathf.PI / Sides;
                    points.Add(middle + (across * Mathf.Cos(longitude) + third * Mathf.Sin(longitude)) * (radius * Mathf.Cos(latitude)));
                    int next = (side + 1) % Sides;
                    if (ring > 0) AddQuad(triangles, (ring - 1) * Sides + side, ring * Sides + side, ring * Sides + next, (ring - 1) * Sides + next);
                }
            }
        }

        // A terrain takes only its transform's position.
        private static void AddTerrain(TerrainData terrain, Vector3 origin, List<Vector3> points, List<int> triangles)
        {
            int samples = terrain.heightmapResolution;
            float[,] heights = terrain.GetHeights(0, 0, samples, samples);
            bool[,] isSurface = terrain.GetHoles(0, 0, samples - 1, samples - 1);
            Vector3 size = terrain.size;
            for (int z = 0; z < samples; z++)
            {
                for (int x = 0; x < samples; x++)
                {
                    points.Add(origin + Vector3.Scale(size, new Vector3(x / (samples - 1f), heights[z, x], z / (samples - 1f))));
                    int here = z * samples + x;
                    if (x < samples - 1 && z < samples - 1 && isSurface[z, x]) AddQuad(triangles, here, here + samples, here + samples + 1, here + 1);
                }
            }
        }

        private static void AddQuad(List<int> triangles, int a, int b, int c, int d) => triangles.AddRange(new[] { a, b, c, a, c, d });

        private static Vector3 Magnitudes(Vector3 vector) => new Vector3(Mathf.Abs(vector.x), Mathf.Abs(vector.y), Mathf.Abs(vector.z));
    }
}
