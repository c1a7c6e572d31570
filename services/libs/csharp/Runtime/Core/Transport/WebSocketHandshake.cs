// The HTTP request that opens a WebSocket, and the check of its answer (RFC 6455, section 4.1).

#nullable enable

using System;
using System.IO;
using System.Security.Cryptography;
using System.Text;

namespace Throng
{
    internal static class WebSocketHandshake
    {
        private const int MaxAnswerBytes = 16 << 10;

        public static void Perform(Stream stream, WebSocketReader reader, Uri url)
        {
            var nonce = new byte[16];
            using (var random = RandomNumberGenerator.Create()) random.GetBytes(nonce);
            string key = Convert.ToBase64String(nonce);
            string host = url.HostNameType == UriHostNameType.IPv6 ? url.Host : url.IdnHost;
            byte[] request = Encoding.ASCII.GetBytes(
                $"GET {url.PathAndQuery} HTTP/1.1\r\nHost: {host}{(url.IsDefaultPort ? "" : $":{url.Port}")}\r\n"
                + $"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Key: {key}\r\nSec-WebSocket-Version: 13\r\n\r\n");
            stream.Write(request, 0, request.Length);

            string[] lines = ReadAnswer(reader).Split(new[] { "\r\n" }, StringSplitOptions.RemoveEmptyEntries);
            string status = lines.Length == 0 ? "" : lines[0];
            if (!status.StartsWith("HTTP/1.1 101", StringComparison.Ordinal))
            {
                throw new IOException($"{url.AbsolutePath} is no WebSocket; the server answered \"{status.Substring(0, Math.Min(status.Length, 80))}\"");
            }
            string accept = AcceptFor(key);
            foreach (string line in lines)
            {
                string[] header = line.Split(new[] { ':' }, 2);
                if (header.Length == 2 && header[0].Equals("Sec-WebSocket-Accept", StringComparison.OrdinalIgnoreCase) && header[1].Trim() == accept) return;
            }
            throw new IOException("the server's answer does not accept the WebSocket's key");
        }

        public static string AcceptFor(string key)
        {
            using var sha1 = SHA1.Create();
            return Convert.ToBase64String(sha1.ComputeHash(Encoding.ASCII.GetBytes(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")));
        }

        // Through the reader, which keeps what has come of the first frame.
        private static string ReadAnswer(WebSocketReader reader)
        {
            var answer = new StringBuilder();
            try
            {
                for (uint lastFour = 0; lastFour != 0x0d0a0d0a; lastFour = (lastFour << 8) | answer[answer.Length - 1])
                {
                    if (answer.Length == MaxAnswerBytes) throw new IOException($"the server's answer is over {MaxAnswerBytes} bytes");
                    answer.Append((char)reader.ReadByte());
                }
            }
            catch (EndOfStreamException)
            {
                throw new IOException("the server closed the connection without an answer; if it has TLS, use wss://");
            }
            return answer.ToString();
        }
    }
}
