// The Unity components against a real server, and the exporter against the real baker, with stubs for the engine.

using System;
using System.Globalization;
using System.IO;
using System.Linq;
using Throng.Unity;
using UnityEngine;

namespace Throng.Tests
{
    internal static class UnityTests
    {
        private const uint LiftKind = 10;

        public static void A_heading_of_90_faces_the_editors_x()
        {
            Check.That(Axes.Rotation(90) * new Vector3(0, 0, 1) == Vector3.right, "+X");
            Check.That(Math.Abs(Axes.Heading(new Vector3(-1, 0, 0)) + 90) < 0.001f, "-90 for -X");
        }

        public static void The_components_enter_spawn_walk_and_jump_without_a_refusal()
        {
            using Player other = new Player().Enter("Onlooker");
            try
            {
                (EntitySpawner spawner, LocalMover mover) = BuildScene(other, "Walker");
                mover.gameObject.AddComponent<KeyboardWalker>();
                Entity seen = other.See("Walker");
                RemoteMover? Puppet(string name) => spawner.gameObject.GetComponentsInChildren<RemoteMover>().SingleOrDefault(one => Player.NameOf(one.Entity) == name);
                other.Until(() => Puppet("Onlooker") != null && mover.Connection!.Client.Mobility.Speed > 0, "a prefab for the other");

                Stage.Keys.UnionWith(new[] { KeyCode.D, KeyCode.Space });
                other.Until(() => seen.Motion.Position.Y > 0.3f, "the jump");
                other.Until(() => !mover.IsAirborne, "the landing");
                Stage.Keys.Clear();
                System.Numerics.Vector3 Feet() => (mover.transform.position - Vector3.up * 1.08f).ToThrong();
                other.Until(() => seen.Motion.Velocity == default && (seen.Motion.Position - Feet()).Length() < 0.02f, "both to agree");
                Check.That(Feet().X > 1 && Math.Abs(seen.Motion.Heading - 90) <= 5 && Puppet("Walker") == null, "a walk along +X, and no prefab for itself");

                other.Client.Steer(new MotionState { Position = new System.Numerics.Vector3(0.2f, 0, 0.1f) });
                other.Until(() => (Puppet("Onlooker")!.transform.position - new Vector3(0.2f, 0, 0.1f)).magnitude < 0.02f, "the prefab to follow");
                other.Client.LogOut();
                other.Until(() => Puppet("Onlooker") == null, "the prefab to go");
                Check.Equal("", string.Join("\n", Stage.Log));
            }
            finally
            {
                Stage.Clear();
            }
        }

        public static void The_local_mover_boards_a_lift_rides_in_silence_and_steps_off()
        {
            using var founder = new Player();
            founder.Connect(new Login(Server.Shared.Url, "guest:rider")).Await(founder.Client.CreateCharacterAsync("Rider", "shaft")).Wait();
            using Player other = new Player().Enter("Porter", "shaft");
            try
            {
                (EntitySpawner spawner, LocalMover mover) = BuildScene(other, "Rider");
                BoxCollider deck = Box(new Vector3(0, -0.499f, 0), new Vector3(3, 1, 3));
                deck.gameObject.AddComponent<RemoteMover>().IsCarrier = true;
                deck.gameObject.SetActive(false);
                spawner.Prefabs.Add(new KindPrefab { Kind = LiftKind, Prefab = deck.gameObject });
                Entity seen = other.See("Rider");
                Entity lift = other.See("Lift");
                other.Until(() => mover.Connection!.Client.Placement != null, "the rider's placement");

                void WalkTo(float x) => other.Until(
                    () =>
                    {
                        float left = x - mover.transform.position.x;
                        mover.Direction = Math.Abs(left) < 0.5f ? Vector3.zero : new Vector3(Math.Sign(left) * 0.6f, 0, 0);
                        return mover.Direction == Vector3.zero;
                    },
                    $"a walk to {x}");
                WalkTo(0);
                other.Until(() => seen.Aboard?.Carrier == lift.Id && seen.Aboard?.Motion.Velocity == default(System.Numerics.Vector3), "the rider to stand aboard");
                uint since = other.Client.Session.Replica.Find(seen.Id)!.Trajectory.StartTick;
                float height = lift.Motion.Position.Y;
                other.Until(() => Math.Abs(lift.Motion.Position.Y - height) > 0.1f && Math.Abs(mover.transform.position.y - 1.08f - lift.Motion.Position.Y) < 0.02f, "a ride");
                Check.Near(new System.Numerics.Vector3(seen.Motion.Position.X, lift.Motion.Position.Y, 0), seen.Motion.Position, 0.02f);
                Check.Equal(since, other.Client.Session.Replica.Find(seen.Id)!.Trajectory.StartTick);
                WalkTo(4);
                other.Until(() => seen.Aboard == null, "the step off");
                Check.Equal("", string.Join("\n", Stage.Log));
            }
            finally
            {
                Stage.Clear();
            }
        }

        public static void An_exported_scene_bakes_to_the_numbers_that_the_editor_shows()
        {
            using var folder = new TemporaryFolder();
            try
            {
                Check.Contains("no collider", Check.Throws<IOException>(() => LevelExporter.Export(folder.File("keep.obj"))).Message);
                // Turned, it reaches from 10 to 30 in X, and from 1 to 9 in Z.
                Transform floor = Box(default, new Vector3(4, 1, 20)).transform;
                floor.SetPositionAndRotation(new Vector3(20, 1.5f, 5), Quaternion.Euler(0, 90, 0));
                floor.localScale = new Vector3(2, 1, 1);
                Box(new Vector3(-50, 0, 0), new Vector3(9, 1, 9)).isTrigger = true;
                Box(new Vector3(-60, 0, 0), new Vector3(9, 1, 9)).enabled = false;
                Box(new Vector3(-70, 0, 0), new Vector3(9, 1, 9)).gameObject.AddComponent<Rigidbody>();
                Stage.NavMesh = new Mesh { vertices = new[] { new Vector3(11, 2, 2), new Vector3(11, 2, 8), new Vector3(29, 2, 8) }, triangles = new[] { 0, 1, 2 } };

                string keys = LevelExporter.Export(folder.File("keep.obj"));
                Server.Run(Server.Binary, $"bake \"{folder.File("keep.obj")}\" --axes unity --out \"{folder.File("baked.obj")}\"");
                (System.Numerics.Vector3 least, System.Numerics.Vector3 most) = Bounds(folder.File("baked.obj"));
                Check.Near(new System.Numerics.Vector3(10.3f, 2, 1.3f), least, 0.4f);
                Check.Near(new System.Numerics.Vector3(29.7f, 2, 8.7f), most, 0.4f);

                Check.Contains("navmesh = \"keep.nav.obj\"", keys);
                File.WriteAllText(folder.File("world.toml"), $"[[zone]]\nname = \"keep\"\nmin = [-99, -9, -99]\nmax = [99, 9, 99]\nentrance = [14, 2, 6]\n{keys}");
                Server.Run(Server.Binary, $"check --strict --world \"{folder.File("world.toml")}\"");
            }
            finally
            {
                Stage.Clear();
            }
        }

        public static void Each_shape_of_collider_is_exported_at_its_size()
        {
            string Exported<T>(Action<T> shape) where T : Collider
            {
                using var folder = new TemporaryFolder();
                T collider = new GameObject("shape").AddComponent<T>();
                collider.transform.position = new Vector3(10, 0, 0);
                collider.transform.localScale = new Vector3(1, 2, 3);
                shape(collider);
                LevelExporter.Export(folder.File("shape.obj"));
                Stage.Clear();
                (System.Numerics.Vector3 least, System.Numerics.Vector3 most) = Bounds(folder.File("shape.obj"));
                return $"{least.X} {least.Y} {least.Z} to {most.X} {most.Y} {most.Z} in {File.ReadLines(folder.File("shape.obj")).Count(line => line[0] == 'f')}";
            }
            Check.Equal("-11.5 -1.5 -1.5 to -8.5 1.5 1.5 in 168", Exported<SphereCollider>(_ => { }));
            Check.Equal("-11 -1 -6 to -9 1 6 in 168", Exported<CapsuleCollider>(capsule => (capsule.direction, capsule.height) = (2, 4)));
            Check.Equal("-12 2 3 to -11 4 6 in 1", Exported<MeshCollider>(mesh => mesh.sharedMesh =
                new Mesh { vertices = new[] { new Vector3(1, 1, 1), new Vector3(2, 1, 1), new Vector3(1, 2, 2) }, triangles = new[] { 0, 1, 2 } }));
            Check.Equal("-30 0 0 to -10 4 40 in 6", Exported<TerrainCollider>(terrain =>
            {
                terrain.terrainData = new TerrainData { heightmapResolution = 3, size = new Vector3(20, 8, 40) };
                terrain.terrainData.SetHeights(0, 0, new[,] { { 0, 0, 0.5f }, { 0, 0, 0 }, { 0, 0, 0 } });
                terrain.terrainData.SetHoles(0, 0, new[,] { { true, true }, { false, true } });
            }));
        }

        /// <summary>The scene of docs/unity.md. Its frames run whenever the other player waits.</summary>
        private static (EntitySpawner, LocalMover) BuildScene(Player other, string guest)
        {
            Box(new Vector3(0, -0.5f, 0), new Vector3(400, 1, 400));
            ThrongConnection connection = new GameObject("Throng").AddComponent<ThrongConnection>();
            connection.Url = Server.Shared.Url;
            connection.GuestName = guest;
            EntitySpawner spawner = connection.gameObject.AddComponent<EntitySpawner>();
            spawner.DefaultPrefab = new GameObject("Figure");
            LocalMover mover = new GameObject("Player").AddComponent<CharacterController>().gameObject.AddComponent<LocalMover>();
            mover.Connection = connection;
            double lastMs = SteadyClock.NowMs();
            other.EachFrame = () =>
            {
                double nowMs = SteadyClock.NowMs();
                Stage.RunFrame((float)(nowMs - lastMs) / 1000);
                lastMs = nowMs;
            };
            return (spawner, mover);
        }

        private static BoxCollider Box(Vector3 center, Vector3 size)
        {
            BoxCollider box = new GameObject("Box").AddComponent<BoxCollider>();
            box.center = center;
            box.size = size;
            return box;
        }

        private static (System.Numerics.Vector3 Least, System.Numerics.Vector3 Most) Bounds(string obj)
        {
            System.Numerics.Vector3[] points = File.ReadLines(obj).Where(line => line.StartsWith("v ", StringComparison.Ordinal))
                .Select(line => line.Split(' ').Skip(1).Select(number => float.Parse(number, CultureInfo.InvariantCulture)).ToArray())
                .Select(axes => new System.Numerics.Vector3(axes[0], axes[1], axes[2])).ToArray();
            return (points.Aggregate(System.Numerics.Vector3.Min), points.Aggregate(System.Numerics.Vector3.Max));
        }
    }
}
