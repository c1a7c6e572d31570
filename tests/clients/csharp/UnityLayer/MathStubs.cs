// The parts of Unity's mathematics that the package uses, under Unity's signatures.

using System;
using Numerics = System.Numerics;

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);

        public static Vector3 zero => default;
        public static Vector3 up => new Vector3(0, 1, 0);
        public static Vector3 down => new Vector3(0, -1, 0);
        public static Vector3 right => new Vector3(1, 0, 0);
        public float magnitude => MathF.Sqrt(x * x + y * y + z * z);
        public float this[int index] => new[] { x, y, z }[index];

        public static Vector3 operator +(Vector3 a, Vector3 b) => new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vector3 operator -(Vector3 a, Vector3 b) => a + b * -1;
        public static Vector3 operator *(Vector3 a, float d) => new Vector3(a.x * d, a.y * d, a.z * d);
        public static Vector3 operator /(Vector3 a, float d) => a * (1 / d);
        public static bool operator ==(Vector3 lhs, Vector3 rhs) => (lhs - rhs).magnitude < 1e-5f;
        public static bool operator !=(Vector3 lhs, Vector3 rhs) => !(lhs == rhs);
        public static Vector3 Scale(Vector3 a, Vector3 b) => new Vector3(a.x * b.x, a.y * b.y, a.z * b.z);
        public static Vector3 Cross(Vector3 lhs, Vector3 rhs) => Of(Numerics.Vector3.Cross(lhs.Numeric, rhs.Numeric));
        public static Vector3 ClampMagnitude(Vector3 vector, float maxLength) => vector.magnitude > maxLength ? vector * (maxLength / vector.magnitude) : vector;
        public override bool Equals(object? other) => other is Vector3 vector && Numeric == vector.Numeric;
        public override int GetHashCode() => Numeric.GetHashCode();

        internal Numerics.Vector3 Numeric => new Numerics.Vector3(x, y, z);
        internal static Vector3 Of(Numerics.Vector3 vector) => new Vector3(vector.X, vector.Y, vector.Z);
    }

    public struct Quaternion
    {
        private Numerics.Quaternion _value;

        // Both turn about Z, then X, then Y.
        public static Quaternion Euler(float x, float y, float z) =>
            new Quaternion { _value = Numerics.Quaternion.CreateFromYawPitchRoll(y / Mathf.Rad2Deg, x / Mathf.Rad2Deg, z / Mathf.Rad2Deg) };

        public static Vector3 operator *(Quaternion rotation, Vector3 point) => Vector3.Of(Numerics.Vector3.Transform(point.Numeric, rotation._value));
    }

    public struct Mathf
    {
        public const float PI = MathF.PI;
        public const float Rad2Deg = 180 / PI;

        public static float Abs(float f) => Math.Abs(f);
        public static float Sin(float f) => MathF.Sin(f);
        public static float Cos(float f) => MathF.Cos(f);
        public static float Atan2(float y, float x) => MathF.Atan2(y, x);
        public static float Min(float a, float b) => Math.Min(a, b);
        public static float Max(float a, float b) => Math.Max(a, b);
        public static float Clamp(float value, float min, float max) => Math.Clamp(value, min, max);
    }

    public static class Random
    {
        public static int Range(int minInclusive, int maxExclusive) => new System.Random(Guid.NewGuid().GetHashCode()).Next(minInclusive, maxExclusive);
    }
}
