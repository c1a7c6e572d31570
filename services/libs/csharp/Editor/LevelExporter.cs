// The menu item that writes the open scenes' colliders and navmesh for a zone.

#nullable enable

using System.Collections.Generic;
using System.IO;
using UnityEditor;
using UnityEngine;
using UnityEngine.AI;
using UnityEngine.SceneManagement;

namespace Throng.Unity
{
    /// <summary>Exports a level as docs/levels.md asks for it.</summary>
    public static class LevelExporter
    {
        /// <summary>
        /// Writes the colliders that stand still to an OBJ file, and the baked navmesh, if there is one, beside it as
        /// NAME.nav.obj. Returns the lines for the world file. Throws <see cref="IOException"/> if there is nothing solid.
        /// </summary>
        public static string Export(string path)
        {
            // In memory first, so that a failure leaves the last export as it is.
            var text = new StringWriter();
            var level = new ObjWriter(text);
            foreach (Collider collider in FixedColliders())
            {
                if (!ColliderShapes.TryWrite(collider, level)) Debug.LogWarning($"Throng: the {collider.GetType().Name} of {collider.name} has no shape to export", collider);
            }
            if (level.Triangles == 0) throw new IOException("The open scenes have no collider that is enabled, is no trigger and has no Rigidbody.");
            File.WriteAllText(path, text.ToString());
            string lines = WorldKeys("collision", path);

            NavMeshTriangulation navmesh = NavMesh.CalculateTriangulation();
            if (navmesh.indices.Length == 0) return lines;
            string navmeshPath = Path.ChangeExtension(path, ".nav.obj");
            using var file = new StreamWriter(navmeshPath);
            new ObjWriter(file).Add(navmesh.vertices, navmesh.indices);
            return lines + WorldKeys("navmesh", navmeshPath);
        }

        [MenuItem("Tools/Throng/Export Level...")]
        private static void ExportFromMenu()
        {
            string path = EditorUtility.SaveFilePanel("Export the level for Throng", "", SceneManager.GetActiveScene().name, "obj");
            if (path == "") return;
            try
            {
                Debug.Log($"Throng: exported {path}. Add this to its zone in the world file:\n{Export(path)}");
            }
            catch (IOException fault)
            {
                EditorUtility.DisplayDialog("The level was not exported", fault.Message, "OK");
            }
        }

        private static string WorldKeys(string key, string path) => $"{key} = \"{Path.GetFileName(path)}\"\n{key}_axes = \"unity\"\n";

        private static IEnumerable<Collider> FixedColliders()
        {
            for (int index = 0; index < SceneManager.sceneCount; index++)
            {
                Scene scene = SceneManager.GetSceneAt(index);
                if (!scene.isLoaded) continue;
                foreach (GameObject root in scene.GetRootGameObjects())
                {
                    foreach (Collider collider in root.GetComponentsInChildren<Collider>())
                    {
                        if (collider.enabled && collider.gameObject.activeInHierarchy && !collider.isTrigger && !Moves(collider)) yield return collider;
                    }
                }
            }
        }

        private static bool Moves(Collider collider) =>
            collider.GetComponentInParent<Rigidbody>() != null
            || collider.GetComponentInParent<CharacterController>() != null
            || collider.GetComponentInParent<RemoteMover>() != null;
    }
}
