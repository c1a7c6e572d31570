// Writes triangles of the scene as OBJ, for the server's axes "unity".

#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using UnityEngine;

namespace Throng.Unity
{
    internal sealed class ObjWriter
    {
        private readonly TextWriter _output;
        private int _vertices;

        public ObjWriter(TextWriter output)
        {
            _output = output;
            _output.Write("# From Unity, with X mirrored. Load it with the axes \"unity\".\n");
        }

        public int Triangles { get; private set; }

        /// <summary>Takes points in world space, and three indices for each triangle.</summary>
        public void Add(IReadOnlyList<Vector3> points, IReadOnlyList<int> triangles)
        {
            foreach (Vector3 point in points)
            {
                Vector3 mirrored = Axes.ToFile(point);
                // Invariant, or an editor in German would write commas.
                _output.Write(FormattableString.Invariant($"v {(double)mirrored.x:0.####} {(double)mirrored.y:0.####} {(double)mirrored.z:0.####}\n"));
            }
            int first = _vertices + 1;
            for (int corner = 0; corner + 2 < triangles.Count; corner += 3)
            {
                _output.Write($"f {first + triangles[corner]} {first + triangles[corner + 2]} {first + triangles[corner + 1]}\n");
                Triangles++;
            }
            _vertices += points.Count;
        }
    }
}
