// Walks the player with W, A, S, D and Space, under either of Unity's input systems, and has the camera follow.

#nullable enable

using Throng.Unity;
using UnityEngine;
#if ENABLE_INPUT_SYSTEM
using UnityEngine.InputSystem;
#endif

[RequireComponent(typeof(LocalMover))]
public sealed class KeyboardWalker : MonoBehaviour
{
    public Vector3 CameraOffset = new Vector3(0, 8, -12);

    private LocalMover _mover = null!;

    private void Awake() => _mover = GetComponent<LocalMover>();

    private void Update()
    {
        Vector3 direction = Vector3.zero;
#if ENABLE_INPUT_SYSTEM
        if (Keyboard.current is Keyboard keys)
        {
            direction = Keys(keys.wKey.isPressed, keys.aKey.isPressed, keys.sKey.isPressed, keys.dKey.isPressed);
            if (keys.spaceKey.wasPressedThisFrame) _mover.Jump();
        }
#endif
#if ENABLE_LEGACY_INPUT_MANAGER
        direction = Keys(Input.GetKey(KeyCode.W), Input.GetKey(KeyCode.A), Input.GetKey(KeyCode.S), Input.GetKey(KeyCode.D));
        if (Input.GetKeyDown(KeyCode.Space)) _mover.Jump();
#endif
        _mover.Direction = direction;
    }

    private void LateUpdate()
    {
        Camera view = Camera.main;
        if (view == null) return;
        view.transform.position = transform.position + CameraOffset;
        view.transform.LookAt(transform);
    }

    private static Vector3 Keys(bool ahead, bool left, bool back, bool right) =>
        new Vector3((right ? 1 : 0) - (left ? 1 : 0), 0, (ahead ? 1 : 0) - (back ? 1 : 0));
}
