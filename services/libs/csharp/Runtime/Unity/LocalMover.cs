// Moves the player's own character within what the server allows, and tells the client how it moves.

#nullable enable

using UnityEngine;

namespace Throng.Unity
{
    /// <summary>
    /// Runs, jumps, flies and rides with a CharacterController, at the server's speeds and gravity, and goes where the
    /// server places it. A game with a controller of its own leaves this out, and calls <see cref="ThrongClient.Steer"/>.
    /// </summary>
    [AddComponentMenu("Throng/Local Mover")]
    [DefaultExecutionOrder(100)]
    [RequireComponent(typeof(CharacterController))]
    public sealed class LocalMover : MonoBehaviour
    {
        private const float LongestStepSeconds = 0.1f;
        private const float GroundWithinMetres = 200;
        // The server takes a rider's moves up to 10 m above the deck.
        private const float DeckWithinMetres = 9;

        /// <summary>If null, the one on this object or on a parent.</summary>
        public ThrongConnection? Connection;

        /// <summary>Whether it turns to where it goes. If not, the game turns the transform.</summary>
        public bool FaceMovement = true;

        /// <summary>The layers that it can land on.</summary>
        public LayerMask Ground = Physics.DefaultRaycastLayers;

        private ThrongClient? _client;
        private CharacterController _controller = null!;
        private bool _wantsJump;
        private float _upwardSpeed;
        // The horizontal velocity of a knock-back, which holds until the landing.
        private Vector3? _knockBack;
        private uint _carrier;
        private MotionState _aboard;
        private bool _awaitsCarrier;

        /// <summary>Where the player wants to go, in world space. A length of 1 is full speed. Y counts only while flying.</summary>
        public Vector3 Direction { get; set; }

        /// <summary>The game's number for a stance, which others see.</summary>
        public uint Pose { get; set; }

        /// <summary>Whether it jumps or falls.</summary>
        public bool IsAirborne { get; private set; }

        /// <summary>The velocity to animate by, without that of a carrier.</summary>
        public Vector3 Velocity { get; private set; }

        // A controller hovers above the ground by its skin.
        private Vector3 ToFeet => Vector3.up * (_controller.center.y - _controller.height / 2 - _controller.skinWidth);

        private Vector3 Feet => transform.position + ToFeet;

        /// <summary>Jumps in this frame, if it stands on something.</summary>
        public void Jump() => _wantsJump = true;

        // From Awake to OnDestroy, so that a placement is not missed while the game has disabled it.
        private void Awake()
        {
            _controller = GetComponent<CharacterController>();
            if (Connection == null) Connection = GetComponentInParent<ThrongConnection>();
            if (Connection == null)
            {
                Debug.LogError("Throng: this Local Mover has no Connection", this);
                return;
            }
            _client = Connection.Client;
            _client.Placed += OnPlaced;
            // It may have been made after the placement, with a zone's scene.
            if (_client.Placement != null) OnPlaced(_client.Placement);
        }

        private void OnDestroy()
        {
            if (_client != null) _client.Placed -= OnPlaced;
        }

        private void OnPlaced(Placement placement)
        {
            MotionState motion = placement.Motion;
            _carrier = placement.Aboard?.Carrier ?? 0;
            _aboard = placement.Aboard?.Motion ?? default;
            _awaitsCarrier = _carrier != 0;
            IsAirborne = motion.Floor.HasValue;
            // On a carrier it moves with that anyway, so only its own velocity counts, turned as the carrier is.
            MotionState own = _carrier == 0 ? motion : _aboard.ToWorld(new MotionState { Heading = motion.Heading - _aboard.Heading });
            _upwardSpeed = own.Velocity.Y;
            _knockBack = IsAirborne ? Flat(own.Velocity.ToUnity()) : (Vector3?)null;
            PutAt(motion.Position.ToUnity(), motion.Heading);
        }

        private void Update()
        {
            // The server's checks go by real time, whatever the time scale.
            float seconds = Mathf.Min(Time.unscaledDeltaTime, LongestStepSeconds);
            // Without a placement, as between zones, it waits for the next.
            if (_client?.Placement != null && seconds > 0 && FollowCarrier(_client))
            {
                Move(_client.Mobility, _client.Gravity, seconds);
                Steer(_client);
            }
            _wantsJump = false;
        }

        /// <summary>Returns false while it has been placed on a carrier that has not entered yet.</summary>
        private bool FollowCarrier(ThrongClient client)
        {
            if (_carrier == 0) return true;
            if (!client.Scene.TryGet(_carrier, out Entity carrier)) return !_awaitsCarrier;
            _awaitsCarrier = false;
            MotionState carried = _aboard.ToWorld(carrier.Motion);
            PutAt(carried.Position.ToUnity(), FaceMovement ? carried.Heading : Axes.Heading(transform.forward));
            return true;
        }

        private void Move(Mobility mobility, float gravity, float seconds)
        {
            bool flies = mobility.IsFlying && _knockBack == null;
            Vector3 wanted = _knockBack ?? Vector3.ClampMagnitude(flies ? Direction : Flat(Direction), 1) * mobility.Speed;
            if (_wantsJump && !IsAirborne && !flies && mobility.JumpSpeed > 0)
            {
                IsAirborne = true;
                _upwardSpeed = mobility.JumpSpeed;
            }
            Vector3 step = wanted * seconds;
            if (IsAirborne && !flies)
            {
                step.y = (_upwardSpeed - gravity * seconds / 2) * seconds;
                _upwardSpeed -= gravity * seconds;
            }
            else if (!flies)
            {
                // Enough to stay on a slope of 45 degrees.
                step.y = -step.magnitude - _controller.skinWidth;
            }

            Vector3 before = Feet;
            CollisionFlags touched = _controller.Move(step);
            if ((touched & CollisionFlags.Above) != 0) _upwardSpeed = Mathf.Min(_upwardSpeed, 0);
            IsAirborne = !flies && ((touched & CollisionFlags.Below) == 0 || _upwardSpeed > 0);
            if (!IsAirborne)
            {
                _upwardSpeed = 0;
                _knockBack = null;
            }

            // A step up, or a push out of a wall, is no speed to be carried forward.
            Vector3 moved = (Feet - before) / seconds;
            Vector3 across = Vector3.ClampMagnitude(Flat(moved), wanted.magnitude);
            Velocity = across + Vector3.up * (IsAirborne ? _upwardSpeed : Mathf.Clamp(moved.y, -wanted.magnitude, wanted.magnitude));
            if (FaceMovement && _knockBack == null && Flat(wanted) != Vector3.zero) transform.rotation = Axes.Rotation(Axes.Heading(wanted));
        }

        private void Steer(ThrongClient client)
        {
            Vector3 feet = Feet;
            // From inside its own capsule, which the ray therefore does not hit.
            Vector3 centre = feet + Vector3.up * (_controller.height / 2);
            bool hasGround = Physics.Raycast(centre, Vector3.down, out RaycastHit ground, GroundWithinMetres, Ground, QueryTriggerInteraction.Ignore);
            var motion = new MotionState { Position = feet.ToThrong(), Velocity = Velocity.ToThrong(), Heading = Axes.Heading(transform.forward), Pose = Pose };
            if (IsAirborne) motion.Floor = Mathf.Min(hasGround ? ground.point.y : feet.y - 1, feet.y);

            RemoteMover? deck = hasGround && ground.distance < DeckWithinMetres ? ground.collider.GetComponentInParent<RemoteMover>() : null;
            if (deck == null || !deck.IsCarrier || !deck.Entity.Exists)
            {
                _carrier = 0;
                client.Steer(motion);
                return;
            }
            // The player's velocity is its own already.
            MotionState carrier = deck.Entity.Motion;
            carrier.Velocity = default;
            MotionState aboard = motion.RelativeTo(carrier);
            // Rounding, to the world and back in each frame, would make a standing rider creep.
            if (_carrier == deck.Entity.Id && !IsAirborne && Velocity == Vector3.zero && !_aboard.Floor.HasValue)
            {
                aboard.Position.X = _aboard.Position.X;
                aboard.Position.Z = _aboard.Position.Z;
            }
            _carrier = deck.Entity.Id;
            _aboard = aboard;
            client.Steer(aboard, _carrier);
        }

        private void PutAt(Vector3 feet, float heading)
        {
            transform.SetPositionAndRotation(feet - ToFeet, Axes.Rotation(heading));
            // Or the controller's next move would start from where it was.
            Physics.SyncTransforms();
        }

        private static Vector3 Flat(Vector3 vector) => new Vector3(vector.x, 0, vector.z);
    }
}
