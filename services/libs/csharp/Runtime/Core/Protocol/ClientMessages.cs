// Encodes what a client sends. Each result holds until the next call. The field numbers are client.proto's.

#nullable enable

using System;
using System.Numerics;
using System.Text;

namespace Throng
{
    internal sealed class ClientMessages
    {
        /// <summary>The server's limit on a message, less room for what goes beside an action.</summary>
        public const int MaxPayloadBytes = MaxMessageBytes - 16;
        private const int MaxMessageBytes = 4096;
        private const uint ProtocolVersion = 1;
        // The queue is not among them, since it changes what a full zone does.
        private static readonly string[] Capabilities = { "summaries", "leaving", "roles", "topics", "carriers", "packed" };

        private readonly ProtoWriter _writer = new ProtoWriter();

        public ReadOnlySpan<byte> Hello(Login login)
        {
            _writer.Clear().Begin(1).UInt(1, ProtocolVersion).String(2, login.Token).String(3, login.Build);
            foreach (string capability in Capabilities) _writer.String(4, capability);
            if (login.WaitInQueue) _writer.String(4, "queue");
            return _writer.End().Written;
        }

        public ReadOnlySpan<byte> Create(string name, string zone, ReadOnlySpan<byte> options, uint request)
        {
            RequireRoom("a new character", Encoding.UTF8.GetByteCount(name + zone) + options.Length + 8);
            _writer.Clear().Begin(2).String(1, name).String(2, zone).Bytes(3, options).End();
            return WithRequest(request);
        }

        public ReadOnlySpan<byte> Delete(ulong character, uint request)
        {
            _writer.Clear().Begin(3).UInt(1, character).End();
            return WithRequest(request);
        }

        public ReadOnlySpan<byte> Enter(ulong character) => _writer.Clear().Begin(4).UInt(1, character).End().Written;

        public ReadOnlySpan<byte> AckAndMove(uint? tick, bool hasMove, in Move move)
        {
            _writer.Clear();
            if (tick.HasValue)
            {
                _writer.Begin(5);
                UIntUnlessZero(1, tick.Value);
                _writer.End();
            }
            if (!hasMove) return _writer.Written;
            _writer.Begin(6);
            UIntUnlessZero(1, unchecked((uint)(long)Math.Round(move.TimeMs)));
            UIntUnlessZero(2, move.Placement);
            Vector(3, move.Motion.Position);
            Vector(4, move.Motion.Velocity);
            FloatUnlessZero(5, move.Motion.Heading);
            UIntUnlessZero(6, move.Motion.Pose);
            if (move.Motion.Floor is float floor) _writer.Float(7, floor);
            UIntUnlessZero(8, move.Carrier);
            return _writer.End().Written;
        }

        public ReadOnlySpan<byte> Action(ReadOnlySpan<byte> data, uint request)
        {
            RequireRoom("an action", data.Length);
            _writer.Clear().Begin(7).Bytes(1, data).End();
            return WithRequest(request);
        }

        public ReadOnlySpan<byte> Pace(uint intervalMs) => _writer.Clear().Begin(8).UInt(1, intervalMs).End().Written;

        public ReadOnlySpan<byte> Logout(bool toLobby) => _writer.Clear().Begin(9).Bool(1, toLobby).End().Written;

        public ReadOnlySpan<byte> Command(string line, uint request) => Text(10, "a command", line, request);

        public ReadOnlySpan<byte> Pong(uint ping) => _writer.Clear().UInt(11, ping).Written;

        public ReadOnlySpan<byte> Token(string token, uint request) => Text(12, "a token", token, request);

        private static void RequireRoom(string what, int bytes)
        {
            if (bytes <= MaxPayloadBytes) return;
            throw new ThrongException(new Refusal(RefusalCode.MessageTooLarge, "MESSAGE_TOO_LARGE", $"{what} holds {MaxPayloadBytes} bytes at most"));
        }

        private ReadOnlySpan<byte> Text(int field, string what, string text, uint request)
        {
            // On the wire it would be no field at all, and get no answer.
            if (string.IsNullOrEmpty(text)) throw new ArgumentException($"{what} cannot be empty");
            RequireRoom(what, Encoding.UTF8.GetByteCount(text));
            _writer.Clear().String(field, text);
            return WithRequest(request);
        }

        private ReadOnlySpan<byte> WithRequest(uint request)
        {
            UIntUnlessZero(13, request);
            return _writer.Written;
        }

        private void Vector(int field, Vector3 vector)
        {
            _writer.Begin(field);
            FloatUnlessZero(1, vector.X);
            FloatUnlessZero(2, vector.Y);
            FloatUnlessZero(3, vector.Z);
            _writer.End();
        }

        private void UIntUnlessZero(int field, uint value)
        {
            if (value != 0) _writer.UInt(field, value);
        }

        private void FloatUnlessZero(int field, float value)
        {
            if (value != 0) _writer.Float(field, value);
        }
    }
}
