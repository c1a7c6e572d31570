// The one place that knows how Unity's left-handed axes meet Throng's right-handed ones.
//
// A zone whose level has the axes "unity" holds the numbers that the editor shows. Nothing in the protocol depends on
// handedness, and a heading of 90 faces +X in both, so places and headings cross unchanged. Only files are mirrored:
// OBJ is right-handed, Unity's own exporters mirror X for it, and the server mirrors that back.

#nullable enable

using UnityEngine;
using Numerics = System.Numerics;

namespace Throng.Unity
{
    /// <summary>Converts between Unity's types and axes and the client's.</summary>
    public static class Axes
    {
        /// <summary>A position or a velocity of the zone's, for Unity.</summary>
        public static Vector3 ToUnity(this Numerics.Vector3 vector) => new Vector3(vector.X, vector.Y, vector.Z);

        /// <summary>A position or a velocity of Unity's, for the zone.</summary>
        public static Numerics.Vector3 ToThrong(this Vector3 vector) => new Numerics.Vector3(vector.x, vector.y, vector.z);

        /// <summary>The rotation that faces a heading.</summary>
        public static Quaternion Rotation(float heading) => Quaternion.Euler(0, heading, 0);

        /// <summary>The heading of a direction, such as a transform's forward, from -180 to 180 degrees.</summary>
        public static float Heading(Vector3 direction) => Mathf.Atan2(direction.x, direction.z) * Mathf.Rad2Deg;

        /// <summary>A point of the scene as it stands in a level's file. Being a mirror, this also reverses triangles.</summary>
        public static Vector3 ToFile(Vector3 point) => new Vector3(-point.x, point.y, point.z);
    }
}
