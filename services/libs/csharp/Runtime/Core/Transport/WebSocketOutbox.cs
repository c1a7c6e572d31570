// The masked WebSocket frames that wait to be written. Any thread adds them, and one thread takes them.

#nullable enable

using System;
using System.Security.Cryptography;
using System.Threading;

namespace Throng
{
    internal sealed class WebSocketOutbox
    {
        public const int MaxBytes = 1 << 20;
        private const int MaxHeaderBytes = 14;

        private readonly object _gate = new object();
        private readonly RandomNumberGenerator _random = RandomNumberGenerator.Create();
        private readonly byte[] _masks = new byte[1024];
        private int _nextMask;
        private byte[] _waiting = new byte[8 << 10];
        private byte[] _taken = new byte[8 << 10];
        private int _length;
        private bool _isClosed;

        /// <summary>Returns false if there is no room. Nothing is added after a close frame.</summary>
        public bool TryAdd(Opcode opcode, ReadOnlySpan<byte> payload)
        {
            lock (_gate)
            {
                if (_isClosed) return true;
                _isClosed = opcode == Opcode.Close;
                Monitor.Pulse(_gate);
                if (payload.Length > MaxBytes - MaxHeaderBytes - _length) return false;
                int needed = _length + MaxHeaderBytes + payload.Length;
                if (needed > _waiting.Length) Array.Resize(ref _waiting, 2 * needed);

                int lengthBytes = payload.Length > ushort.MaxValue ? 8 : payload.Length > 125 ? 2 : 0;
                _waiting[_length++] = (byte)(0x80 | (int)opcode);
                _waiting[_length++] = (byte)(0x80 | (lengthBytes == 8 ? 127 : lengthBytes == 2 ? 126 : payload.Length));
                while (lengthBytes-- > 0) _waiting[_length++] = (byte)((long)payload.Length >> (8 * lengthBytes));

                if (_nextMask == 0) _random.GetBytes(_masks);
                for (int index = 0; index < 4; index++) _waiting[_length++] = _masks[_nextMask + index];
                for (int index = 0; index < payload.Length; index++) _waiting[_length++] = (byte)(payload[index] ^ _masks[_nextMask + (index & 3)]);
                _nextMask = (_nextMask + 4) % _masks.Length;
                return true;
            }
        }

        /// <summary>Blocks until there are bytes, which hold until the next call. False once all up to a close are taken.</summary>
        public bool Take(out byte[] bytes, out int length)
        {
            lock (_gate)
            {
                while (_length == 0 && !_isClosed) Monitor.Wait(_gate);
                (_waiting, _taken) = (_taken, _waiting);
                bytes = _taken;
                length = _length;
                _length = 0;
                return length > 0;
            }
        }
    }
}
