// The parts of Unity's scenes, navmesh and editor that the exporter uses, under Unity's signatures.

using System;
using System.Linq;

namespace UnityEngine.SceneManagement
{
    public struct Scene
    {
        public string name => "keep";
        public bool isLoaded => true;

        public GameObject[] GetRootGameObjects() => Stage.Objects.Where(thing => thing.transform.parent == null).ToArray();
    }

    public static class SceneManager
    {
        public static int sceneCount => 1;

        public static Scene GetActiveScene() => default;
        public static Scene GetSceneAt(int index) => default;
    }
}

namespace UnityEngine.AI
{
    public struct NavMeshTriangulation
    {
        public Vector3[] vertices;
        public int[] indices;
    }

    public static class NavMesh
    {
        public static NavMeshTriangulation CalculateTriangulation() => new NavMeshTriangulation { vertices = Stage.NavMesh.vertices, indices = Stage.NavMesh.triangles };
    }
}

namespace UnityEditor
{
    public sealed class MenuItem : Attribute
    {
        public MenuItem(string itemName) { }
    }

    public static class EditorUtility
    {
        public static string SaveFilePanel(string title, string directory, string defaultName, string extension) => throw new NotSupportedException();
        public static bool DisplayDialog(string title, string message, string ok) => throw new NotSupportedException();
    }
}
