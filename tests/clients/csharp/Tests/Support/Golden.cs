// Finds and reads the golden files, whose format tests/golden/README.md gives.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Throng.Tests
{
    internal static class Golden
    {
        public static string Root => Environment.GetEnvironmentVariable("THRONG_ROOT") ?? throw new InvalidOperationException("use tests/clients/csharp/run");

        public static string[] Files()
        {
            string[] files = Directory.GetFiles(Path.Combine(Root, "tests/golden"), "*.jsonl").OrderBy(file => file, StringComparer.Ordinal).ToArray();
            Check.That(files.Length > 0, "golden files");
            return files;
        }

        public static List<Json> Read(string path) => File.ReadLines(path).Select(Json.Parse).ToList();

        /// <summary>Makes a session, new or used, ready for the steps after a start.</summary>
        public static Session Start(Session session, Json start)
        {
            session.Constants.Set((uint)start["tick_ms"].Number, (float)start["gravity"].Number);
            session.Reopen();
            session.LeaveWorld();
            while (session.Notices.Count > 0) session.Release(session.Notices.Dequeue());
            return session;
        }
    }

    internal static class Hex
    {
        public static byte[] Bytes(string hex) => Enumerable.Range(0, hex.Length / 2).Select(at => Convert.ToByte(hex.Substring(2 * at, 2), 16)).ToArray();

        public static string Of(ReadOnlySpan<byte> bytes) => BitConverter.ToString(bytes.ToArray()).Replace("-", "").ToLowerInvariant();
    }
}
