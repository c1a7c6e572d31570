// The transport on a real socket, against a scripted server.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Throng.Tests
{
    internal static class WebSocketTests
    {
        public static void The_handshake_gives_the_answer_of_RFC_6455() =>
            Check.Equal("s3pPLMBiTxaQ9kYGzzhZRbK+xOo=", WebSocketHandshake.AcceptFor("dGhlIHNhbXBsZSBub25jZQ=="));

        public static void Fragments_are_joined_pings_are_answered_and_all_comes_before_the_close()
        {
            using var listener = new Listener();
            using var transport = new WebSocketTransport(new Uri(listener.Url));
            transport.Send(new byte[] { 1, 2, 3, 4, 5 });
            Stream server = listener.Accept();
            Check.Equal("82 0102030405", Listener.ReadFrame(server));
            foreach (byte next in Hex.Bytes("0202aabb" + "890107" + "0000" + "8001cc" + "8200")) server.WriteByte(next);
            Check.Equal("8a 07", Listener.ReadFrame(server));
            server.Write(Hex.Bytes("827e0100").Concat(new byte[256]).Concat(Hex.Bytes("8800")).ToArray());

            var frames = new List<string>();
            Check.Contains("closed the connection", Ending<IOException>(transport, frames));
            Check.Equal($"aabbcc,,{new string('0', 512)}", string.Join(",", frames));
        }

        public static void What_was_sent_before_Dispose_arrives_and_then_a_close()
        {
            using var listener = new Listener();
            var transport = new WebSocketTransport(new Uri(listener.Url));
            Stream server = listener.Accept();
            Check.Eventually(() => transport.IsOpen, () => "the socket to open");
            transport.Send(new byte[] { 9 });
            transport.Dispose();
            Check.Equal(("82 09", "88 "), (Listener.ReadFrame(server), Listener.ReadFrame(server)));
        }

        public static void A_server_that_is_no_WebSocket_or_is_not_there_is_named()
        {
            Check.Contains("403 Forbidden", EndingAfter<IOException>("HTTP/1.1 403 Forbidden\r\n\r\n", ""));
            Check.Contains("does not accept", EndingAfter<IOException>("HTTP/1.1 101 OK\r\nSec-WebSocket-Accept: x\r\n\r\n", ""));
            Check.Contains("over 16384 bytes", EndingAfter<IOException>(new string('a', 16_385), ""));
            var listener = new Listener();
            string url = listener.Url;
            listener.Dispose();
            using var transport = new WebSocketTransport(new Uri(url));
            Check.Contains("refused", Ending<IOException>(transport));
        }

        public static void Frames_that_break_the_protocol_are_named()
        {
            Check.Contains("text", EndingAfter<InvalidDataException>(null, "810161"));
            Check.Contains("masked", EndingAfter<InvalidDataException>(null, "828000000000"));
            Check.Contains("out of turn", EndingAfter<InvalidDataException>(null, "8000"));
            Check.Contains("out of turn", EndingAfter<InvalidDataException>(null, "02008200"));
            Check.Contains("too long", EndingAfter<InvalidDataException>(null, "897e007e"));
            Check.Contains("over 4194304", EndingAfter<InvalidDataException>(null, "827f0000000000400001"));
            Check.Contains("over 4194304", EndingAfter<InvalidDataException>(null, "0201aa807fffffffffffffffff"));
        }

        public static void A_quiet_line_is_pinged_after_5_s_and_given_up_15_s_later()
        {
            using var listener = new Listener();
            var url = new Uri(listener.Url);
            double nowMs = 0;
            using var transport = new WebSocketTransport(url, dialer => dialer.Dial(url, null), () => nowMs);
            Stream server = listener.Accept();
            Check.Eventually(() => transport.IsOpen, () => "the socket to open");
            void PollAfter(double ms)
            {
                nowMs += ms;
                transport.TryReceive(out _, out _);
            }

            // A game that has not polled for a minute still gives the line its chance.
            PollAfter(0);
            PollAfter(60_000);
            Check.Equal("89 ", Listener.ReadFrame(server));
            server.Write(Hex.Bytes("8a00" + "8200"));
            Check.Eventually(() => transport.TryReceive(out _, out _), () => "the answer");
            PollAfter(0);
            PollAfter(4999);
            transport.Send(default);
            PollAfter(1);
            Check.Equal(("82 ", "89 "), (Listener.ReadFrame(server), Listener.ReadFrame(server)));
            PollAfter(14_999);
            Check.Contains("no answer for 15 s", Check.Throws<IOException>(() => PollAfter(1)).Message);
        }

        public static void For_a_poll_wait_16_384_frames_or_64_MiB()
        {
            byte[] largest = Hex.Bytes("827f0000000000400000").Concat(new byte[4 << 20]).ToArray();
            foreach ((byte[] frame, int limit) in new[] { (Hex.Bytes("8200"), 16_384), (largest, 16) })
            {
                using var listener = new Listener();
                using var transport = new WebSocketTransport(new Uri(listener.Url));
                Stream server = listener.Accept();
                for (int count = 0; count < limit; count++) server.Write(frame);
                server.Write(Hex.Bytes("820100"));
                while (server.ReadByte() >= 0) continue;
                for (int count = 0; count < limit; count++) Check.That(transport.TryReceive(out _, out _), "a frame that was kept");
                Check.Contains("too much has come", Ending<IOException>(transport));
            }
        }

        public static void To_be_sent_waits_1_MiB()
        {
            using var listener = new Listener();
            using var transport = new WebSocketTransport(new Uri(listener.Url));
            for (int count = 0; count < 255; count++) transport.Send(new byte[4096]);
            Check.That(!transport.TryReceive(out _, out _), "no failure yet");
            transport.Send(new byte[4096]);
            Check.Contains("wait to be sent", Ending<IOException>(transport));
        }

        private static string EndingAfter<T>(string? answer, string hex) where T : Exception
        {
            using var listener = new Listener();
            using var transport = new WebSocketTransport(new Uri(listener.Url));
            Stream server = listener.Accept(answer);
            if (hex != "") server.Write(Hex.Bytes(hex));
            return Ending<T>(transport);
        }

        internal static string Ending<T>(ITransport transport, List<string>? frames = null) where T : Exception => Check.Throws<T>(() => Check.Eventually(
            () =>
            {
                while (transport.TryReceive(out ReadOnlySpan<byte> frame, out _)) frames?.Add(Hex.Of(frame));
                return false;
            },
            () => "the end")).Message;
    }
}
