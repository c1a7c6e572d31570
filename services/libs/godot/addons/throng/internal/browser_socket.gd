extends "socket.gd"
## The socket of a web export, where WebSocketPeer is the browser's own WebSocket.

var _peer := WebSocketPeer.new()


func _begin() -> void:
	_peer.inbound_buffer_size = MAX_RECEIVED_BYTES
	_peer.max_queued_packets = MAX_RECEIVED
	_peer.outbound_buffer_size = 2 * MAX_UNSENT_BYTES
	if _peer.connect_to_url(_url) != OK:
		fail("cannot connect")


func _read() -> void:
	_peer.poll()
	while _peer.get_available_packet_count() > 0 and _has_room():
		var frame := _peer.get_packet()
		if _peer.was_string_packet():
			fail("the server sent text", Refusal.Code.BAD_FRAME)
			return
		_deliver(frame)
	if _peer.get_ready_state() == WebSocketPeer.STATE_OPEN:
		_is_open = true
	elif _peer.get_ready_state() == WebSocketPeer.STATE_CLOSED:
		# Browsers do not tell a page why a connection failed.
		fail("the connection has ended" if _is_open else "cannot connect")


func _write(messages: Array[PackedByteArray]) -> int:
	if _peer.get_ready_state() != WebSocketPeer.STATE_OPEN:
		return 0
	for message in messages:
		if _peer.put_packet(message) != OK:
			fail("the connection takes nothing")
			return 0
	return _peer.get_current_outbound_buffered_amount()


func _close() -> void:
	_peer.close()
