extends Node
## Passes TCP on to a loopback port. A test can cut its connections, or make them silent.

var url: String
var accepted := 0

var _listener := TCPServer.new()
var _target: int
var _pairs: Array[Array] = []
var _silent: Array[Array] = []


func _init(target: int) -> void:
	_target = target
	_listener.listen(0, "127.0.0.1")
	url = "ws://127.0.0.1:%d" % _listener.get_local_port()


func _process(_delta: float) -> void:
	while _listener.is_connection_available():
		var onward := StreamPeerTCP.new()
		onward.connect_to_host("127.0.0.1", _target)
		_pairs.append([_listener.take_connection(), onward])
		accepted += 1
	for pair in _pairs:
		_pass_on(pair[0], pair[1])
		_pass_on(pair[1], pair[0])


func cut() -> void:
	_pairs.clear()


## The connections so far stay open, and carry nothing.
func silence() -> void:
	_silent.append_array(_pairs)
	_pairs.clear()


func _pass_on(from: StreamPeerTCP, to: StreamPeerTCP) -> void:
	from.poll()
	if [from, to].all(_is_open) and from.get_available_bytes() > 0:
		to.put_data(from.get_data(from.get_available_bytes())[1])


func _is_open(stream: StreamPeerTCP) -> bool:
	return stream.get_status() == StreamPeerTCP.STATUS_CONNECTED
