// Joins a server's WebSocket frames into messages (RFC 6455, section 5), in buffers that are used again.

#nullable enable

using System;
using System.IO;

namespace Throng
{
    internal enum Opcode
    {
        Continuation = 0,
        Text = 1,
        Binary = 2,
        Close = 8,
        Ping = 9,
        Pong = 10,
    }

    internal sealed class WebSocketReader
    {
        private const int MaxControlBytes = 125;

        private readonly Stream _stream;
        private readonly byte[] _input = new byte[16 << 10];
        private readonly byte[] _control = new byte[MaxControlBytes];
        private int _inputStart;
        private int _inputEnd;
        private byte[] _message = new byte[64 << 10];
        private int _messageLength;
        private bool _isInMessage;
        private volatile int _reads;

        public WebSocketReader(Stream stream) => _stream = stream;

        /// <summary>Rises whenever bytes come, so another thread can tell a long message from silence.</summary>
        public int Reads => _reads;

        /// <summary>Blocks until a whole binary message or a control frame has come. The payload holds until the next call.</summary>
        public Opcode Read(out ReadOnlySpan<byte> payload)
        {
            while (true)
            {
                Opcode opcode = ReadHeader(out bool isFinal, out ulong length);
                if (opcode == Opcode.Close || opcode == Opcode.Ping || opcode == Opcode.Pong)
                {
                    if (!isFinal || length > MaxControlBytes) throw new InvalidDataException("a WebSocket control frame is split or too long");
                    payload = Fill(_control, 0, (int)length);
                    return opcode;
                }
                if (opcode == Opcode.Text) throw new InvalidDataException("the server sent text");
                if (opcode != (_isInMessage ? Opcode.Continuation : Opcode.Binary)) throw new InvalidDataException($"a WebSocket frame has the opcode {(int)opcode} out of turn");
                if (!_isInMessage) _messageLength = 0;
                if (length > (ulong)(Session.MaxFrameBytes - _messageLength)) throw new InvalidDataException($"a frame is over {Session.MaxFrameBytes} bytes");
                int end = _messageLength + (int)length;
                if (end > _message.Length) Array.Resize(ref _message, Math.Max(end, 2 * _message.Length));
                payload = Fill(_message, _messageLength, end);
                _messageLength = end;
                _isInMessage = !isFinal;
                if (isFinal) return Opcode.Binary;
            }
        }

        public byte ReadByte()
        {
            AwaitInput();
            return _input[_inputStart++];
        }

        private Opcode ReadHeader(out bool isFinal, out ulong length)
        {
            byte first = ReadByte();
            byte second = ReadByte();
            if ((first & 0x70) != 0 || second >= 0x80) throw new InvalidDataException("a WebSocket frame is masked, or has reserved bits");
            isFinal = first >= 0x80;
            int lengthBytes = second == 127 ? 8 : second == 126 ? 2 : 0;
            for (length = lengthBytes == 0 ? second : 0ul; lengthBytes > 0; lengthBytes--) length = (length << 8) | ReadByte();
            return (Opcode)(first & 0x0f);
        }

        /// <summary>Returns the target from its beginning to the end of what was filled.</summary>
        private ReadOnlySpan<byte> Fill(byte[] target, int start, int end)
        {
            while (start < end)
            {
                int count = Math.Min(AwaitInput(), end - start);
                Buffer.BlockCopy(_input, _inputStart, target, start, count);
                _inputStart += count;
                start += count;
            }
            return new ReadOnlySpan<byte>(target, 0, end);
        }

        private int AwaitInput()
        {
            if (_inputStart < _inputEnd) return _inputEnd - _inputStart;
            _inputStart = 0;
            _inputEnd = _stream.Read(_input, 0, _input.Length);
            if (_inputEnd == 0) throw new EndOfStreamException("the connection has ended");
            _reads++;
            return _inputEnd;
        }
    }
}
