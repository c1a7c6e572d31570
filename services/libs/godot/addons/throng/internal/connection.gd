extends RefCounted
## A login from its hello to its end: what may be asked at each stage, the deadlines, and resuming
## on a new socket. It has no clock, and gets its sockets from the caller.

enum Stage { OFFLINE, CONNECTING, LOBBY, WORLD, RECONNECTING }
enum Logout { NONE, FOR_GOOD, TO_LOBBY }

const Character := preload("../character.gd")
const Refusal := preload("../refusal.gd")
const Requests := preload("requests.gd")
const Session := preload("session.gd")
const Socket := preload("socket.gd")
const Writer := preload("../writer.gd")
const Code := Refusal.Code

const MAX_MESSAGE_BYTES := 4096
const ANSWER_WITHIN_MS := 30_000.0
## The server sends something at least every 20 s.
const SILENCE_MS := 30_000.0
const FIRST_DELAY_MS := 50.0
const LONGEST_DELAY_MS := 1000.0
## Frames that wait for a poll longer than this say nothing of the line's jitter.
const HITCH_MS := 100.0
## Tells the lobby's own refusals from late ones, for what was sent in the world.
const LOBBY_REQUEST := 0xffff_ffff
const BROKEN: Array[int] = [Code.CONNECTION_LOST, Code.SHUTTING_DOWN]
const NOT_BACK_YET: Array[int] = [Code.UNAVAILABLE, Code.SERVER_FULL, Code.TOO_MANY_CONNECTIONS]

var stage := Stage.OFFLINE
var session := Session.new()
var token := ""
var build := ""
var queues := false
var resume_within_ms := 30_000.0
var received_bytes := 0
var sent_bytes := 0

## Takes the time at which to connect, and returns a Socket.
var _open_socket: Callable
var _socket: Socket
var _events: Array[Array] = []
var _polled_ms := 0.0
var _heard_ms := 0.0
var _question: Question
var _resuming_since_ms := 0.0
var _delay_ms := 0.0
## What a new socket must be told again.
var _character := 0
var _interval_ms := 0
var _logout := Logout.NONE


func open(open_socket: Callable, now_ms: float) -> void:
	_open_socket = open_socket
	stage = Stage.CONNECTING
	_polled_ms = now_ms
	_use_socket(now_ms, Requests.hello(token, build, queues))
	_question = Question.new(&"lobby_entered", now_ms)


## Ends it for good.
func close(reason: Refusal) -> void:
	if _socket:
		_socket.fail(reason.detail)
		_socket = null
	stage = Stage.OFFLINE
	_question = null
	session.has_ended = true
	session.forget_world()
	_events.append_array(session.take_events())
	_events.append([&"disconnected", reason])


func poll(now_ms: float) -> void:
	if not _socket:
		return
	_read(now_ms)
	for event in session.poll(now_ms):
		_handle(event, now_ms)
	flush(now_ms)


## Each is the name of a signal of the client's, and its arguments.
func take_events() -> Array[Array]:
	var events := _events
	_events = []
	return events


## Sends the move and the acknowledgement that are due, and whatever waits.
func flush(now_ms: float) -> void:
	if _socket:
		_send_due(now_ms)
		_socket.poll(now_ms)


func create(name: String, zone: String, options: PackedByteArray, now_ms: float) -> void:
	if _ask(Requests.create(name, zone, options), &"characters_changed", now_ms):
		_question.new_name = name.strip_edges()
		for character in session.characters:
			_question.old_characters.append(character.id)


func delete(character: int, now_ms: float) -> void:
	_ask(Requests.delete(character), &"characters_changed", now_ms)


func enter(character: int) -> void:
	if _is_lobby_free():
		stage = Stage.WORLD
		_character = character
		_interval_ms = 0
		_logout = Logout.NONE
		_send(Requests.enter(character).to_bytes())


func renew_token(fresh: String, request: int, now_ms: float) -> void:
	if fresh.is_empty():
		# On the wire it would be no token at all, and get no answer.
		_refuse(Code.BAD_TOKEN, "the token is empty", request)
	elif stage == Stage.CONNECTING or not session.capabilities.has("renewal"):
		token = fresh
	elif stage == Stage.LOBBY:
		if _ask(Requests.renewal(fresh), &"role_changed", now_ms):
			_question.token = fresh
			_question.request = request
	elif tell(Requests.renewal(fresh), request, now_ms):
		token = fresh


## Sends a message that belongs in the world, and returns whether it could.
func tell(message: Writer, request: int, now_ms: float) -> bool:
	if stage != Stage.WORLD and stage != Stage.RECONNECTING:
		_refuse(Code.UNEXPECTED_MESSAGE, "the player is not in the world", request)
		return false
	# First, so that an action meets the player where the game shows it.
	_send_due(now_ms)
	return _send_if_small(Requests.numbered(message, request), request)


func pace(interval_ms: int, now_ms: float) -> void:
	if tell(Requests.pace(interval_ms), 0, now_ms):
		_interval_ms = interval_ms


func log_out(to_lobby: bool, now_ms: float) -> void:
	if stage == Stage.LOBBY or stage == Stage.CONNECTING:
		if not to_lobby:
			close(Refusal.of(Code.LOGGED_OUT, "the player has left the lobby"))
	# A second return could reach the server when the connection is in the lobby already.
	elif not (to_lobby and _logout == Logout.TO_LOBBY):
		if tell(Requests.logout(to_lobby), 0, now_ms):
			_logout = Logout.TO_LOBBY if to_lobby else Logout.FOR_GOOD


func _read(now_ms: float) -> void:
	_socket.poll(now_ms)
	var updates := session.updates
	var frames := _socket.take()
	var was_away := now_ms - _polled_ms > HITCH_MS
	_polled_ms = now_ms
	for index in frames.size():
		_heard_ms = now_ms
		received_bytes += frames[index].size()
		session.receive(frames[index], now_ms, not was_away or index == frames.size() - 1)
	if stage == Stage.RECONNECTING and session.updates > updates:
		stage = Stage.WORLD
	if now_ms - _heard_ms > SILENCE_MS:
		_socket.fail("nothing has come for %d s" % (SILENCE_MS / 1000.0))
	if _socket.failure:
		session.end(_socket.failure)


func _handle(event: Array, now_ms: float) -> void:
	var signal_name: StringName = event[0]
	if signal_name == &"disconnected":
		var reason: Refusal = event[1]
		_resume_or_close(reason, now_ms)
		return
	_events.append(event)
	if _question and _question.answer == signal_name:
		_take_answer()
	if signal_name == &"lobby_entered":
		stage = Stage.LOBBY
	elif signal_name == &"queued" and stage == Stage.RECONNECTING:
		stage = Stage.WORLD
	elif signal_name == &"refused":
		var refusal: Refusal = event[1]
		if refusal.code == Code.LOGOUT_INTERRUPTED:
			_logout = Logout.NONE
		elif _question and refusal.request == _lobby_request():
			refusal.request = _question.request
			_question = null


func _take_answer() -> void:
	var question := _question
	_question = null
	if question.token:
		token = question.token
	if question.new_name.is_empty():
		return
	# Another connection of the account may have made one meanwhile.
	var created: Character = null
	for character in session.characters:
		var is_new := not question.old_characters.has(character.id)
		if is_new and (not created or created.name != question.new_name):
			created = character
	if created:
		_events.append([&"character_created", created])
	else:
		session.end(Refusal.of(Code.BAD_FRAME, "the new character is not listed"))


func _resume_or_close(reason: Refusal, now_ms: float) -> void:
	var was_resuming := stage == Stage.RECONNECTING
	if not was_resuming:
		_resuming_since_ms = now_ms
		_delay_ms = FIRST_DELAY_MS
	var may_pass := BROKEN.has(reason.code) or (was_resuming and NOT_BACK_YET.has(reason.code))
	var has_time := now_ms - _resuming_since_ms < resume_within_ms
	if not (may_pass and has_time and (was_resuming or stage == Stage.WORLD)):
		close(reason)
		return
	if not was_resuming:
		_events.append([&"reconnecting", reason])
	stage = Stage.RECONNECTING
	_socket.fail(reason.detail)
	session.reopen()
	# The jitter keeps a stopped gateway's players from all coming back at once.
	var begin_ms := now_ms + _delay_ms * (1.0 + randf())
	_delay_ms = minf(2.0 * _delay_ms, LONGEST_DELAY_MS)
	_use_socket(begin_ms, Requests.enter(_character, Requests.hello(token, build, queues)))
	if _interval_ms != 0:
		_send(Requests.pace(_interval_ms).to_bytes())
	if _logout != Logout.NONE:
		_send(Requests.logout(_logout == Logout.TO_LOBBY).to_bytes())


func _use_socket(begin_ms: float, hello: Writer) -> void:
	_socket = _open_socket.call(begin_ms)
	_heard_ms = begin_ms
	var bytes := hello.to_bytes()
	if bytes.size() > MAX_MESSAGE_BYTES:
		_socket.fail("the token is too long", Code.MESSAGE_TOO_LARGE)
	_send(bytes)


## Sends a message that the lobby answers, and returns whether it could.
func _ask(message: Writer, answer: StringName, now_ms: float) -> bool:
	if not _is_lobby_free() or not _send_if_small(Requests.numbered(message, _lobby_request()), 0):
		return false
	_question = Question.new(answer, now_ms)
	return true


func _is_lobby_free() -> bool:
	if stage != Stage.LOBBY:
		_refuse(Code.UNEXPECTED_MESSAGE, "the connection is not in the lobby", 0)
	elif _question:
		_refuse(Code.UNEXPECTED_MESSAGE, "the lobby has yet to answer the last request", 0)
	return stage == Stage.LOBBY and not _question


func _lobby_request() -> int:
	return LOBBY_REQUEST if session.capabilities.has("requests") else 0


func _send_due(now_ms: float) -> void:
	if _question and now_ms - _question.asked_ms > ANSWER_WITHIN_MS:
		_socket.fail("the server does not answer")
	for message in session.outgoing(now_ms):
		_send(message)


func _send_if_small(message: Writer, request: int) -> bool:
	var bytes := message.to_bytes()
	if bytes.size() > MAX_MESSAGE_BYTES:
		var cause := "%d bytes, where a message holds %d" % [bytes.size(), MAX_MESSAGE_BYTES]
		_refuse(Code.MESSAGE_TOO_LARGE, cause, request)
		return false
	_send(bytes)
	return true


func _send(message: PackedByteArray) -> void:
	sent_bytes += message.size()
	_socket.send(message)


func _refuse(code: Code, cause: String, request: int) -> void:
	_events.append([&"refused", Refusal.of(code, cause, request)])


## What the lobby has been asked, and has yet to answer.
class Question:
	## The signal that answers it.
	var answer: StringName
	var asked_ms: float
	var request := 0
	var token := ""
	var new_name := ""
	var old_characters := PackedInt64Array()

	func _init(expected: StringName, now_ms: float) -> void:
		answer = expected
		asked_ms = now_ms
