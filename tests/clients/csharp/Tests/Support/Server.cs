// A real `throng dev`, on loopback ports and in a folder of its own.

using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Net.Sockets;

namespace Throng.Tests
{
    internal sealed class Server : IDisposable
    {
        private const string Secret = "a-secret-for-the-tests-of-the-csharp-client";
        private static Server? s_shared;

        private readonly ConcurrentQueue<string> _output = new ConcurrentQueue<string>();
        private readonly TemporaryFolder _data = new TemporaryFolder();
        private readonly string _options;
        private Process? _process;

        public Server(string options = "")
        {
            _options = options;
            try
            {
                Start();
            }
            catch
            {
                Dispose();
                throw;
            }
        }

        public static Server Shared => s_shared ??= new Server();

        public static string Binary => Environment.GetEnvironmentVariable("THRONG_BIN") ?? throw new InvalidOperationException("THRONG_BIN is not set");

        public int Port { get; } = FreePort();

        public string Url => $"ws://127.0.0.1:{Port}";

        public static void StopShared() => s_shared?.Dispose();

        public static string Token(string arguments) => Run(Binary, $"token {arguments} --token-secret {Secret}").Trim();

        /// <summary>Returns the output of a command that must succeed.</summary>
        public static string Run(string program, string arguments)
        {
            using Process process = Process.Start(Piped(program, arguments));
            System.Threading.Tasks.Task<string> errors = process.StandardError.ReadToEndAsync();
            string output = process.StandardOutput.ReadToEnd();
            process.WaitForExit();
            Check.That(process.ExitCode == 0, $"success of {program} {arguments}: {output}{errors.Result}");
            return output;
        }

        public static ProcessStartInfo Piped(string program, string arguments) =>
            new ProcessStartInfo(program, arguments) { UseShellExecute = false, RedirectStandardOutput = true, RedirectStandardError = true };

        public static int FreePort()
        {
            using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
            socket.Bind(new IPEndPoint(IPAddress.Loopback, 0));
            return ((IPEndPoint)socket.LocalEndPoint).Port;
        }

        public void Start()
        {
            string world = Path.Combine(Golden.Root, "tests/clients/csharp/world.toml");
            Process process = _process = Process.Start(Piped(Binary, $"dev --bots 0 --log warn --world \"{world}\" --data-dir \"{_data.Path}\" "
                + $"--listen 127.0.0.1:{Port} --admin 127.0.0.1:0 --token-secret {Secret} {_options}"));
            process.OutputDataReceived += (_, line) => _output.Enqueue(line.Data);
            process.ErrorDataReceived += (_, line) => _output.Enqueue(line.Data);
            process.BeginOutputReadLine();
            process.BeginErrorReadLine();
            Check.Eventually(() => process.HasExited || Output().Contains($":{Port}"), () => $"the server to start: {Output()}");
            Check.That(!process.HasExited, $"the server runs: {Output()}");
        }

        public void Kill()
        {
            if (_process?.HasExited == false) _process.Kill();
            _process?.WaitForExit();
            _output.Clear();
        }

        public void Dispose()
        {
            Kill();
            _data.Dispose();
        }

        private string Output() => string.Join("\n", _output);
    }

    internal sealed class TemporaryFolder : IDisposable
    {
        public string Path { get; } = Directory.CreateDirectory(System.IO.Path.Combine(System.IO.Path.GetTempPath(), $"throng-csharp-{Guid.NewGuid():N}")).FullName;

        public string File(string name) => System.IO.Path.Combine(Path, name);

        public void Dispose() => Directory.Delete(Path, recursive: true);
    }
}
