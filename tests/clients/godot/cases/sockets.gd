extends "../support/client_case.gd"
## Both kinds of socket, on loopback. The web's runs on this platform's WebSocketPeer.

const Address := preload("res://addons/throng/internal/address.gd")
const BrowserSocket := preload("res://addons/throng/internal/browser_socket.gd")
const NativeSocket := preload("res://addons/throng/internal/native_socket.gd")
const ScriptedServer := preload("../support/scripted_server.gd")
const Socket := preload("res://addons/throng/internal/socket.gd")

var _socket: Socket
var _frames: Array[PackedByteArray] = []


func _process(_delta: float) -> void:
	if _socket:
		_socket.poll(Time.get_ticks_msec())
		_frames.append_array(_socket.take())


func test_a_url_gets_the_default_path_and_a_bad_one_is_named() -> void:
	equal(Address.new("ws://127.0.0.1:7700").url, "ws://127.0.0.1:7700/play")
	var secure := Address.new("wss://[::1]/eu/play?a=1")
	equal([secure.host, secure.port, secure.path], ["::1", 443, "/eu/play?a=1"])
	for url: String in [
		"http://a", "a:1", "ws://", "ws://a:70000", "ws://a/b c", "ws://a/\r\nb: c"
	]:
		client.connect_to_server(url, "guest:ada")
		await hear("disconnected", heard.count("disconnected") + 1)
		contains(heard.refusal("disconnected").detail, "is not a URL")


func test_both_carry_messages_of_every_length_and_refuse_text() -> void:
	for kind: GDScript in [NativeSocket, BrowserSocket]:
		var server := ScriptedServer.new()
		add_child(server)
		_socket = kind.new(server.url + "/play", null, 0.0)
		_frames = []
		var messages: Array[PackedByteArray] = []
		for length: int in [1, 125, 126, 4096]:
			messages.append(Crypto.new().generate_random_bytes(length))
			_socket.send(messages[-1])
		await until(func() -> bool: return server.received.size() == 4, "the messages")
		check(server.received == messages, "the server has what was sent")
		for length: int in [65_535, 65_536, 4 << 20]:
			messages.append(Crypto.new().generate_random_bytes(1024))
			messages[-1].resize(length)
		messages.map(server.send)
		await until(func() -> bool: return _frames.size() == 7, "the frames")
		check(_frames == messages, "the client has what was sent")
		server.peer.send_text("hello")
		await until(func() -> bool: return _socket.failure != null, "the end")
		equal(_socket.failure.name, "BAD_FRAME")


func test_a_port_that_has_closed_is_reported() -> void:
	var server := ScriptedServer.new()
	var url := server.url
	server.free()
	client.connect_to_server(url, "guest:ada")
	await hear("disconnected")
	contains(heard.refusal("disconnected").detail, "cannot connect")


func test_fragments_pings_and_a_last_frame_before_the_close_are_taken() -> void:
	var line := await _accept()
	for byte in "020161 890170 000162 800163 8200".replace(" ", "").hex_decode():
		line.put_u8(byte)
		await get_tree().process_frame
	await until(func() -> bool: return line.get_available_bytes() == 7, "the pong")
	var pong: PackedByteArray = line.get_data(7)[1]
	equal([pong[0], pong[1], pong[6] ^ pong[2]], [0x8a, 0x81, 0x70])
	line.put_data("820164880203e8".hex_decode())
	line.disconnect_from_host()
	await until(func() -> bool: return _socket.failure != null, "the end")
	equal(_frames, ["616263".hex_decode(), PackedByteArray(), "64".hex_decode()])


func test_a_frame_over_4_mib_a_masked_one_and_a_false_handshake_end_it() -> void:
	var causes := {
		"827f0000000000400001": "is over",
		"827fffffffffffffffff": "is over",
		"8281": "masks",
		"": "refuses"
	}
	for bytes: String in causes:
		var line := await _accept(bytes != "")
		if bytes:
			line.put_data(bytes.hex_decode())
		await until(func() -> bool: return _socket.failure != null, "the end")
		contains(_socket.failure.detail, causes[bytes])


func test_it_stops_reading_at_16_384_frames_and_loses_none() -> void:
	var line := await _accept()
	line.put_data("8200".repeat(20_000).hex_decode())
	line.disconnect_from_host()
	set_process(false)
	await sleep(0.2)
	for poll in 3:
		_socket.poll(Time.get_ticks_msec())
	equal([_socket.take().size(), _socket.failure], [16_384, null])
	set_process(true)
	await until(func() -> bool: return _socket.failure != null, "the end")
	equal(_frames.size(), 20_000 - 16_384)


## Opens a native socket, and returns the server's end of it after the handshake.
func _accept(is_honest := true) -> StreamPeerTCP:
	var listener := TCPServer.new()
	listener.listen(0, "127.0.0.1")
	_socket = NativeSocket.new("ws://127.0.0.1:%d/play" % listener.get_local_port(), null, 0.0)
	await until(listener.is_connection_available, "a connection")
	var line := listener.take_connection()
	line.set_no_delay(true)
	await until(func() -> bool: return line.get_available_bytes() > 0, "the request")
	var key := line.get_string(line.get_available_bytes()).get_slice("Key: ", 1).get_slice("\r", 0)
	var proof := (key + NativeSocket.KEY_SUFFIX if is_honest else key).sha1_buffer()
	var answer := "HTTP/1.1 101 Switching\r\nsec-websocket-accept: %s\r\n\r\n"
	line.put_data((answer % Marshalls.raw_to_base64(proof)).to_ascii_buffer())
	return line
