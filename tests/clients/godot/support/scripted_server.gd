extends Node
## A WebSocket server on a loopback port that sends whatever a test gives it.

var url: String
## What the client has sent.
var received: Array[PackedByteArray] = []
var peer: WebSocketPeer

var _listener := TCPServer.new()


func _init() -> void:
	_listener.listen(0, "127.0.0.1")
	url = "ws://127.0.0.1:%d" % _listener.get_local_port()
	process_priority = -1000


func _process(_delta: float) -> void:
	if _listener.is_connection_available():
		var stream := _listener.take_connection()
		peer = WebSocketPeer.new()
		peer.outbound_buffer_size = 16 << 20
		peer.accept_stream(stream)
		stream.set_no_delay(true)
	if peer:
		peer.poll()
		while peer.get_available_packet_count() > 0:
			received.append(peer.get_packet())


func has_hello() -> bool:
	return not received.is_empty()


func send(frame: PackedByteArray) -> void:
	peer.send(frame)
