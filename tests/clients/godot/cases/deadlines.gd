extends "../support/case.gd"
## A connection's deadlines and its rules for resuming, in virtual time.

const Connection := preload("res://addons/throng/internal/connection.gd")
const Frames := preload("../support/frames.gd")
const Reader := preload("res://addons/throng/reader.gd")
const Refusal := preload("res://addons/throng/refusal.gd")
const Requests := preload("res://addons/throng/internal/requests.gd")

var _connection := Connection.new()
var _sockets: Array[ScriptedSocket] = []
var _now_ms := 0.0
var _names: Array[StringName] = []
var _ending := Refusal.new()


func test_connecting_may_take_5_s() -> void:
	_open()
	_sockets[0].opens = false
	_wait(4900)
	equal(_names, [])
	_wait(300)
	contains(_ending.detail, "does not answer")


func test_an_answer_in_the_lobby_may_take_30_s_whatever_else_comes() -> void:
	_open()
	_give(Frames.welcome())
	_connection.create("Ada", "", [], _now_ms)
	_wait(20_000)
	_give(PackedByteArray())
	_wait(9000)
	equal(_connection.stage, Connection.Stage.LOBBY)
	_wait(2000)
	contains(_ending.detail, "does not answer")
	equal(_sockets.size(), 1, "the lobby is not resumed")


func test_a_late_refusal_from_the_world_answers_nothing_in_the_lobby() -> void:
	_open()
	_give(Frames.welcome(50, 20.0, ["requests"]))
	_connection.delete(7, _now_ms)
	_give(Frames.refusal(Frames.Kind.REFUSAL, 1, "LATE", 3))
	_connection.enter(7)
	equal(_connection.stage, Connection.Stage.LOBBY)
	_give(Frames.refusal(Frames.Kind.REFUSAL, 1, "OWN", Connection.LOBBY_REQUEST))
	_connection.enter(7)
	equal(_connection.stage, Connection.Stage.WORLD)


func test_it_tries_again_with_backoff_for_30_s() -> void:
	_enter()
	var began_ms := _now_ms
	while _connection.stage != Connection.Stage.OFFLINE and _now_ms < 60_000:
		if _sockets[-1].sent.size() > 0:
			_give(Frames.refusal(Frames.Kind.GOODBYE, _next_code(), "TRY_AGAIN"))
		_wait(50)
	check(_now_ms - began_ms >= 30_000 and _now_ms - began_ms < 33_000, "it took %d" % _now_ms)
	check(_sockets.size() > 15 and _sockets.size() < 40, "%d tries" % _sockets.size())
	equal(_names.count(&"reconnecting"), 1)
	equal(_names.slice(-2), [&"entity_left", &"disconnected"])


func test_other_endings_are_final_and_so_are_all_without_time_to_resume() -> void:
	for code: int in [Refusal.Code.UNAVAILABLE, Refusal.Code.BAD_FRAME, Refusal.Code.SHUTTING_DOWN]:
		_connection = Connection.new()
		_connection.resume_within_ms = 0.0 if code == Refusal.Code.SHUTTING_DOWN else 30_000.0
		_enter()
		_give(Frames.refusal(Frames.Kind.GOODBYE, code, "FINAL"))
		equal([_ending.code, _names.has(&"reconnecting")], [code, false])


func test_a_new_socket_gets_the_fresh_token_and_the_unfinished_logout() -> void:
	_enter()
	_connection.renew_token("fresh", 0, _now_ms)
	_connection.log_out(true, _now_ms)
	_wait(31_000)
	var first := Reader.new(_sockets[1].sent[0])
	equal([first.get_message(1).get_string(2), first.get_message(4).get_int(1)], ["fresh", 7])
	equal(_sockets[1].sent[1], Requests.logout(true).to_bytes())


func test_a_server_with_another_tick_replaces_the_view() -> void:
	_enter()
	_sockets[0].fail("cut")
	_wait(300)
	_give(Frames.welcome(100) + Frames.snapshot(10, [1]))
	equal([_connection.session.timeline.tick_ms, _names.count(&"arrived")], [100, 2])


func test_frames_that_waited_for_a_slow_game_do_not_lengthen_the_delay() -> void:
	_enter()
	for tick in range(11, 20):
		_sockets[0].arrive(Frames.tick(tick))
	_now_ms += 150.0
	for tick in range(20, 60):
		_give(Frames.tick(tick))
	var delay_ms := _connection.session.timeline.delay_ms
	check(delay_ms < 70.0, "the delay is %d ms" % delay_ms)


func test_1_024_messages_wait_for_a_socket_and_1_mib_for_the_line() -> void:
	var socket := ScriptedSocket.new("", null, 0.0)
	for message in 1024:
		socket.send([1])
	check(socket.failure == null, "1,024 may wait")
	socket.send([1])
	contains(str(socket.failure), "1024 messages")
	socket = ScriptedSocket.new("", null, 0.0)
	for unsent: int in [1 << 20, (1 << 20) + 1]:
		socket.unsent = unsent
		socket.poll(0.0)
		equal(socket.failure != null, unsent > 1 << 20)


func _next_code() -> int:
	if _sockets.size() == 1:
		return Refusal.Code.SHUTTING_DOWN
	return Connection.NOT_BACK_YET[_sockets.size() % 3]


func _open() -> void:
	_connection.open(_open_socket, _now_ms)


func _enter() -> void:
	_open()
	_give(Frames.welcome())
	_connection.enter(7)
	_give(Frames.snapshot(10, [1]))
	_wait(300)


func _open_socket(begin_ms: float) -> ScriptedSocket:
	_sockets.append(ScriptedSocket.new("ws://test", null, begin_ms))
	return _sockets[-1]


func _give(frame: PackedByteArray) -> void:
	_sockets[-1].arrive(frame)
	_wait(50)


func _wait(ms: float) -> void:
	for step in ceili(ms / 50.0):
		_now_ms += 50.0
		_connection.poll(_now_ms)
		for event in _connection.take_events():
			_names.append(event[0])
			if event[0] == &"disconnected":
				_ending = event[1]


class ScriptedSocket:
	extends "res://addons/throng/internal/socket.gd"
	var opens := true
	var unsent := 0
	var sent: Array[PackedByteArray] = []

	func arrive(frame: PackedByteArray) -> void:
		_deliver(frame)

	func _read() -> void:
		_is_open = opens

	func _write(messages: Array[PackedByteArray]) -> int:
		sent.append_array(messages)
		return unsent
