// What stands in for the engine behind the stubs: the objects, and the calls of their scripts. It is no part of Unity.
// So the tests show that the components' own logic is sound, and not how the real engine behaves.

using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace UnityEngine
{
    public static class Stage
    {
        private static readonly HashSet<Component> Started = new HashSet<Component>();

        public static List<GameObject> Objects { get; } = new List<GameObject>();
        public static List<string> Log { get; } = new List<string>();
        public static HashSet<KeyCode> Keys { get; } = new HashSet<KeyCode>();
        public static Mesh NavMesh { get; set; } = new Mesh();

        public static void RunFrame(float seconds)
        {
            Time.unscaledDeltaTime = seconds;
            List<MonoBehaviour> scripts = Objects.Where(thing => thing.activeInHierarchy).SelectMany(thing => thing.Components).OfType<MonoBehaviour>()
                .OrderBy(script => script.GetType().GetCustomAttribute<DefaultExecutionOrder>()?.order ?? 0).ToList();
            List<MonoBehaviour> fresh = scripts.Where(Started.Add).ToList();
            fresh.ForEach(script => Call(script, "Awake", "OnEnable"));
            fresh.ForEach(script => Call(script, "Start"));
            scripts.ForEach(script => Call(script, "Update"));
            scripts.ForEach(script => Call(script, "LateUpdate"));
        }

        public static void Clear()
        {
            while (Objects.Count > 0) Destroy(Objects[0]);
            Log.Clear();
            Keys.Clear();
            NavMesh = new Mesh();
        }

        internal static GameObject Copy(GameObject original)
        {
            var copy = new GameObject(original.name);
            foreach (Component component in original.Components.Skip(1)) copy.Attach(component.Copy());
            return copy;
        }

        internal static void Destroy(GameObject thing)
        {
            Objects.Remove(thing);
            foreach (Component component in thing.Components.Where(Started.Remove)) Call(component, "OnDisable", "OnDestroy");
        }

        private static void Call(Component script, params string[] messages)
        {
            foreach (string message in messages) script.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic)?.Invoke(script, null);
        }
    }
}
