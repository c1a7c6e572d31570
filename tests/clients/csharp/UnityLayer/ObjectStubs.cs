// The parts of Unity's objects that the package uses, under Unity's signatures. A transform ignores its parent's.

using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public class Object
    {
        public string name { get; set; } = "";

        public static T Instantiate<T>(T original, Vector3 position, Quaternion rotation, Transform parent) where T : Object
        {
            GameObject copy = Stage.Copy((GameObject)(Object)original);
            copy.transform.SetPositionAndRotation(position, rotation);
            copy.transform.parent = parent;
            return (T)(Object)copy;
        }

        public static void Destroy(Object obj) => Stage.Destroy((GameObject)obj);
    }

    public sealed class GameObject : Object
    {
        internal readonly List<Component> Components = new List<Component>();

        public GameObject(string name)
        {
            this.name = name;
            transform = AddComponent<Transform>();
            Stage.Objects.Add(this);
        }

        public Transform transform { get; }
        public bool activeInHierarchy { get; private set; } = true;

        public void SetActive(bool value) => activeInHierarchy = value;
        public T AddComponent<T>() where T : Component => (T)Attach((Component)Activator.CreateInstance(typeof(T)));
        public bool TryGetComponent<T>(out T component) => (component = Components.OfType<T>().FirstOrDefault()) != null;
        public T[] GetComponentsInChildren<T>() =>
            Components.OfType<T>().Concat(Stage.Objects.Where(other => other.transform.parent == transform).SelectMany(child => child.GetComponentsInChildren<T>())).ToArray();

        internal Component Attach(Component component)
        {
            component.gameObject = this;
            Components.Add(component);
            return component;
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; } = null!;
        public Transform transform => gameObject.transform;

        public T GetComponent<T>() => gameObject.Components.OfType<T>().FirstOrDefault();
        public T GetComponentInParent<T>() => GetComponent<T>() ?? (transform.parent == null ? default! : transform.parent.GetComponentInParent<T>());

        internal Component Copy() => (Component)MemberwiseClone();
    }

    public class Transform : Component
    {
        public Transform? parent { get; set; }
        public Vector3 position { get; set; }
        public Quaternion rotation { get; set; } = Quaternion.Euler(0, 0, 0);
        public Vector3 localScale { get; set; } = new Vector3(1, 1, 1);
        public Vector3 lossyScale => localScale;
        public Vector3 right => rotation * Vector3.right;
        public Vector3 up => rotation * Vector3.up;
        public Vector3 forward => rotation * new Vector3(0, 0, 1);

        public void SetPositionAndRotation(Vector3 position, Quaternion rotation) => (this.position, this.rotation) = (position, rotation);
        public Vector3 TransformPoint(Vector3 position) => this.position + rotation * Vector3.Scale(position, localScale);
        public void LookAt(Transform target) => throw new NotSupportedException();
    }

    public class MonoBehaviour : Component { }

    public sealed class Camera : Component
    {
        public static Camera main => null!;
    }

    // Unused, but a type of the package with this name would be ambiguous in a game's scripts.
    public class Motion : Object { }

    public enum RuntimePlatform { LinuxPlayer = 13, WebGLPlayer = 17 }

    public static class Application
    {
        public static RuntimePlatform platform => RuntimePlatform.LinuxPlayer;
        public static bool runInBackground { get; set; }
    }

    public static class Time
    {
        public static float unscaledDeltaTime { get; internal set; }
    }

    public static class Debug
    {
        public static void Log(object message) => Stage.Log.Add($"{message}");
        public static void LogWarning(object message) => Log(message);
        public static void LogWarning(object message, Object context) => Log(message);
        public static void LogError(object message, Object context) => Log(message);
    }

    public enum KeyCode { Space = 32, A = 97, D = 100, S = 115, W = 119 }

    public static class Input
    {
        public static bool GetKey(KeyCode key) => Stage.Keys.Contains(key);
        public static bool GetKeyDown(KeyCode key) => Stage.Keys.Remove(key);
    }

    public sealed class AddComponentMenu : Attribute
    {
        public AddComponentMenu(string menuName) { }
    }

    public sealed class DefaultExecutionOrder : Attribute
    {
        public DefaultExecutionOrder(int order) => this.order = order;

        public int order { get; }
    }

    public sealed class DisallowMultipleComponent : Attribute { }

    public sealed class RequireComponent : Attribute
    {
        public RequireComponent(Type requiredComponent) { }
    }

    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) { }
    }
}

namespace UnityEngine.InputSystem
{
    public class Keyboard
    {
        public static Keyboard current => null!;
        public Controls.KeyControl wKey => throw new NotSupportedException();
        public Controls.KeyControl aKey => wKey;
        public Controls.KeyControl sKey => wKey;
        public Controls.KeyControl dKey => wKey;
        public Controls.KeyControl spaceKey => wKey;
    }
}

namespace UnityEngine.InputSystem.Controls
{
    public class KeyControl
    {
        public bool isPressed => false;
        public bool wasPressedThisFrame => false;
    }
}
