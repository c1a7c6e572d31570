// Runs the tests, the benchmark or the puppet. A test is a public static method of a class whose name ends in Tests.

using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Reflection;

namespace Throng.Tests
{
    internal static class Program
    {
        public static bool IsMono => Type.GetType("Mono.Runtime") != null;

        public static string Runtime => IsMono ? "Mono" : ".NET";

        private static int Main(string[] args)
        {
            CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
            if (args.Length == 2 && args[0] == "test") return RunTests(args[1]);
            if (args.Length == 2 && args[0] == "bench") return Bench.Run(args[1]);
            if (args.Length == 4 && args[0] == "puppet") return new Puppet().Run(args[1], args[2], args[3]);
            Console.Error.WriteLine("Give one of: test FILTER, bench FRAMES, puppet URL TOKEN NAME");
            return 2;
        }

        private static int RunTests(string filter)
        {
            MethodInfo[] tests = typeof(Program).Assembly.GetTypes()
                .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
                .OrderBy(type => type.Name, StringComparer.Ordinal)
                .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
                .Where(test => $"{test.DeclaringType.Name}.{test.Name}".Contains(filter))
                .ToArray();
            int failures = tests.Count(test => !Passes(test));
            Server.StopShared();
            Console.WriteLine($"{Runtime}: {tests.Length - failures} passed, {failures} failed");
            return tests.Length > 0 && failures == 0 ? 0 : 1;
        }

        private static bool Passes(MethodInfo test)
        {
            var clock = Stopwatch.StartNew();
            Exception? failure = null;
            try
            {
                test.Invoke(null, null);
            }
            catch (TargetInvocationException wrapped)
            {
                failure = wrapped.InnerException;
            }
            Console.WriteLine($"{(failure == null ? "ok  " : "FAIL")} {Runtime} {test.DeclaringType.Name}.{test.Name} ({clock.Elapsed.TotalSeconds:F1} s)");
            if (failure != null) Console.WriteLine(failure);
            return failure == null;
        }
    }
}
