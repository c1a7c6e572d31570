extends RefCounted
## One WebSocket connection as two queues of messages, with its limits and its deadline for opening.
## A subclass moves the bytes.

const Refusal := preload("../refusal.gd")

const CONNECT_WITHIN_MS := 5000.0
const MAX_FRAME_BYTES := 4 << 20
## Messages that may wait for the connection to open, and bytes that may wait once it has.
const MAX_WAITING := 1024
const MAX_UNSENT_BYTES := 1 << 20
## What may wait to be taken.
const MAX_RECEIVED := 16_384
const MAX_RECEIVED_BYTES := 8 << 20

## Why it has ended, or null. What came before can still be taken.
var failure: Refusal

var _url: String
var _tls: TLSOptions
var _begin_ms: float
var _has_begun := false
var _is_open := false
var _waiting: Array[PackedByteArray] = []
var _received: Array[PackedByteArray] = []
var _received_bytes := 0


## It connects at the first poll from `begin_ms` on. Messages may be sent at once.
func _init(url: String, tls: TLSOptions, begin_ms: float) -> void:
	_url = url
	_tls = tls
	_begin_ms = begin_ms


func send(message: PackedByteArray) -> void:
	_waiting.append(message)
	if _waiting.size() > MAX_WAITING:
		_waiting.clear()
		fail("over %d messages wait to be sent" % MAX_WAITING)


func poll(now_ms: float) -> void:
	if failure or now_ms < _begin_ms:
		return
	if not _has_begun:
		_has_begun = true
		_begin_ms = now_ms
		_begin()
	if not failure:
		_read()
	if failure:
		return
	if _is_open:
		if _write(_waiting) > MAX_UNSENT_BYTES:
			fail("the connection takes nothing")
		_waiting.clear()
	elif now_ms - _begin_ms > CONNECT_WITHIN_MS:
		fail("the server does not answer")


func take() -> Array[PackedByteArray]:
	var frames := _received
	_received = []
	_received_bytes = 0
	return frames


## Closes the connection.
func fail(detail: String, code := Refusal.Code.CONNECTION_LOST) -> void:
	if not failure:
		failure = Refusal.of(code, "%s: %s" % [_url, detail])
		_close()


func _has_room() -> bool:
	return _received.size() < MAX_RECEIVED and _received_bytes < MAX_RECEIVED_BYTES


func _deliver(frame: PackedByteArray) -> void:
	_received.append(frame)
	_received_bytes += frame.size()


func _begin() -> void:
	pass


## Moves the opening on, and delivers what has come.
func _read() -> void:
	pass


## Returns how many bytes are still unsent.
func _write(_messages: Array[PackedByteArray]) -> int:
	return 0


func _close() -> void:
	pass
