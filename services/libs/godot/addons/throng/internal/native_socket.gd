extends "socket.gd"
## The client's side of WebSocket (RFC 6455) on a stream, for every export but the web's.
##
## WebSocketPeer will not do here: it drops the messages that it reads together with a close. The
## goodbye is one, so a kick would look like a broken line, and the client would come back.

enum Opcode { CONTINUATION = 0, TEXT = 1, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10 }

const Address := preload("address.gd")
const Stream := preload("stream.gd")

const KEY_SUFFIX := "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
const MAX_HEAD_BYTES := 16_384
const FINAL := 0x80
const MASKED := 0x80

var _stream: Stream
var _crypto := Crypto.new()
var _key := Marshalls.raw_to_base64(_crypto.generate_random_bytes(16))
var _unread := PackedByteArray()
var _unsent := PackedByteArray()
## The fragments of a message so far.
var _message := PackedByteArray()


func _begin() -> void:
	var address := Address.new(_url)
	_stream = Stream.new(address, _tls)
	var request := [
		"GET %s HTTP/1.1" % address.path,
		"Host: " + address.authority,
		"Upgrade: websocket",
		"Connection: Upgrade",
		"Sec-WebSocket-Key: " + _key,
		"Sec-WebSocket-Version: 13",
		"\r\n",
	]
	_unsent = "\r\n".join(request).to_ascii_buffer()


func _read() -> void:
	if _stream.open():
		_unread.append_array(_stream.read(MAX_RECEIVED_BYTES - _unread.size()))
		if not _is_open:
			_flush()
			_read_head()
		if _is_open and not _read_frames():
			return
	if not failure and _stream.error:
		fail(_stream.error)


func _write(messages: Array[PackedByteArray]) -> int:
	for message in messages:
		_queue(Opcode.BINARY, message)
	_flush()
	return _unsent.size()


func _close() -> void:
	if _is_open:
		_queue(Opcode.CLOSE, PackedByteArray())
		_flush()
	_stream = null


func _read_head() -> void:
	var text := _unread.slice(0, MAX_HEAD_BYTES).get_string_from_ascii()
	var end := text.find("\r\n\r\n")
	if end < 0:
		if _unread.size() >= MAX_HEAD_BYTES:
			fail("the answer is not HTTP")
		return
	var lines := text.left(end).split("\r\n")
	var proof := Marshalls.raw_to_base64((_key + KEY_SUFFIX).sha1_buffer())
	for line in lines:
		if line.to_lower().begins_with("sec-websocket-accept:"):
			_is_open = lines[0].get_slice(" ", 1) == "101" and line.ends_with(proof)
	if not _is_open:
		fail("the server refuses WebSocket: " + text.get_slice("\r\n", 0).left(80))
	_unread = _unread.slice(end + 4)


## Returns whether it has read every whole frame.
func _read_frames() -> bool:
	var at := 0
	while not failure and _has_room() and _unread.size() - at >= 2:
		var length := _unread[at + 1]
		var length_bytes := 2 if length == 126 else 8 if length == 127 else 0
		var start := at + 2 + length_bytes
		if start > _unread.size():
			break
		if length_bytes > 0:
			length = 0
			for byte in _unread.slice(at + 2, start):
				length = mini(length << 8 | byte, MAX_FRAME_BYTES + 1)
		if _unread[at + 1] & MASKED:
			fail("the server masks its frames", Refusal.Code.BAD_FRAME)
		elif _message.size() + length > MAX_FRAME_BYTES:
			fail("a frame is over %d bytes" % MAX_FRAME_BYTES, Refusal.Code.BAD_FRAME)
		elif start + length <= _unread.size():
			_handle(_unread[at], _unread.slice(start, start + length))
			at = start + length
		else:
			break
	if at > 0:
		_unread = _unread.slice(at)
	return _has_room()


func _handle(head: int, payload: PackedByteArray) -> void:
	match head & ~FINAL:
		Opcode.BINARY, Opcode.CONTINUATION:
			_message.append_array(payload)
			if head & FINAL:
				_deliver(_message)
				_message = PackedByteArray()
		Opcode.PING:
			_queue(Opcode.PONG, payload.slice(0, 125))
		Opcode.PONG:
			pass
		Opcode.CLOSE:
			fail("the connection has ended")
		_:
			fail("the server sent text, or an unknown kind of frame", Refusal.Code.BAD_FRAME)


## A client's message is at most 4,096 bytes, so its length fits in two.
func _queue(opcode: Opcode, payload: PackedByteArray) -> void:
	var length := payload.size()
	_unsent.append(FINAL | opcode)
	if length < 126:
		_unsent.append(MASKED | length)
	else:
		_unsent.append_array([MASKED | 126, length >> 8, length & 0xff])
	var mask := _crypto.generate_random_bytes(4)
	_unsent.append_array(mask)
	for index in length:
		_unsent.append(payload[index] ^ mask[index & 3])


func _flush() -> void:
	if not _unsent.is_empty():
		_unsent = _unsent.slice(_stream.write(_unsent))
