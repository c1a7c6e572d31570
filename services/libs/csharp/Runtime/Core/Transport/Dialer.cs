// Makes a TCP connection, with TLS for wss. Its calls block, and another thread can end them by Abort.

#nullable enable

using System;
using System.IO;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Threading;

namespace Throng
{
    internal sealed class Dialer
    {
        // A network that drops IPv6 must leave time for IPv4.
        private const int NextAddressAfterMs = 3000;
        private const int WriteWithinMs = 20_000;

        private readonly object _gate = new object();
        private Socket? _socket;
        private bool _isAborted;

        public Stream Dial(Uri url, RemoteCertificateValidationCallback? validateCertificate)
        {
            bool isSecure = url.Scheme == "wss";
            string host = url.IdnHost.Trim('[', ']');
            int port = url.Port > 0 ? url.Port : isSecure ? 443 : 80;
            var stream = new NetworkStream(Connect(host, port), ownsSocket: true);
            if (!isSecure) return stream;
            var secure = new SslStream(stream, leaveInnerStreamOpen: false, validateCertificate);
            secure.AuthenticateAsClient(host);
            return secure;
        }

        public void Abort()
        {
            lock (_gate) _isAborted = true;
            // Closing waits for the calls that it ends, and the caller may be the game's thread.
            ThreadPool.QueueUserWorkItem(_ => Close());
        }

        private void Close()
        {
            try
            {
                // Closing alone does not wake a blocked read on every system.
                _socket?.Shutdown(SocketShutdown.Both);
            }
            catch (Exception fault) when (fault is SocketException || fault is ObjectDisposedException)
            {
                // It was not connected.
            }
            _socket?.Close();
        }

        private Socket Connect(string host, int port)
        {
            IPAddress[] addresses = IPAddress.TryParse(host, out IPAddress? literal) ? new[] { literal } : Dns.GetHostAddresses(host);
            for (int index = 0; index < addresses.Length; index++)
            {
                bool isLast = index == addresses.Length - 1;
                try
                {
                    return Connect(new IPEndPoint(addresses[index], port), isLast ? Timeout.Infinite : NextAddressAfterMs);
                }
                catch (Exception fault) when (!isLast && (fault is SocketException || fault is ObjectDisposedException))
                {
                    // The next address may work.
                }
            }
            throw new IOException($"{host} has no address");
        }

        // Not ConnectAsync: after one asynchronous call, .NET allocates at each read that has to wait.
        private Socket Connect(IPEndPoint address, int withinMs)
        {
            var socket = new Socket(address.AddressFamily, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true, SendTimeout = WriteWithinMs };
            try
            {
                lock (_gate) _socket = _isAborted ? throw new IOException("the connection was given up") : socket;
                using (new Timer(_ => socket.Close(), null, withinMs, Timeout.Infinite)) socket.Connect(address);
                return socket;
            }
            catch
            {
                socket.Close();
                throw;
            }
        }
    }
}
