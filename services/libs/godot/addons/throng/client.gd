class_name ThrongClient
extends Node
## A player's connection to a Throng gateway, from the lobby into the world.
##
## No method waits. Answers come as signals, which this node emits early in each frame. A request
## that cannot be sent gives [signal refused], as one does that the server turns down.
## [br][br]
## Names, chat and the details of refusals hold players' words. Show them in a [Label], or with
## [method RichTextLabel.add_text], and never as BBCode.

## After [method connect_to_server] and [method return_to_lobby].
signal lobby_entered(characters: Array[_Character])
## After [method create_character] and [method delete_character], with the whole list.
signal characters_changed(characters: Array[_Character])
signal character_created(character: _Character)
## The zone is full, and the login waits. Place 1 is the next to enter.
signal queued(place: int, length: int)
## The player is in this zone now, or it has restarted. All that was in view has left first.
signal arrived(zone: String)
## The server has put the player here. Go on from it.
signal placed(motion: _Motion)
## Follows [signal placed] if the place is on a carrier, and gives it relative to that.
signal placed_aboard(carrier: int, motion: _Motion)
signal mobility_changed(speed: float, jump_speed: float, flying: bool)
## The player's own entity enters too. These four come when the drawn time reaches them.
signal entity_entered(entity: _Entity)
signal entity_changed(entity: _Entity, slot: int)
signal entity_left(entity: _Entity)
signal effect_received(effect: _Effect)
## From the game's rules, in the game's own encoding.
signal message_received(data: PackedByteArray)
## A slot of the state that only this player sees was replaced.
signal own_state_changed(slot: int, data: PackedByteArray)
## The whole party, or null if the player has none now.
signal party_changed(party: _Party)
signal invited(party_id: int, from: String)
signal chat_received(channel: Channel, from: String, text: String)
## A line of chat has [param from] and [param text]. What the rules publish has [param data].
signal topic_received(topic: String, from: String, text: String, data: PackedByteArray)
## A game master's words to everyone.
signal announced(text: String)
## Answers [method command]: lines for a fixed-width font, and the same as one JSON object.
signal replied(text: String, json: String)
## The logout takes this long. It is off if LOGOUT_INTERRUPTED is refused meanwhile.
signal leaving(ms: int)
## Answers [method renew_token]. It also comes when a game master's token expires.
signal role_changed(game_master: bool)
## One request was refused. The connection goes on.
signal refused(refusal: _Refusal)
## The connection broke, and a new one is being made. [signal placed] or [signal queued] follows.
signal reconnecting(reason: _Refusal)
## The last signal of a connection.
signal disconnected(reason: _Refusal)

enum Stage { OFFLINE, CONNECTING, LOBBY, WORLD, RECONNECTING }
enum Channel { LOCAL, PARTY, ZONE }

const _Address := preload("internal/address.gd")
const _BrowserSocket := preload("internal/browser_socket.gd")
const _Character := preload("character.gd")
const _Connection := preload("internal/connection.gd")
const _Effect := preload("effect.gd")
const _Entity := preload("entity.gd")
const _Motion := preload("motion.gd")
const _NativeSocket := preload("internal/native_socket.gd")
const _Party := preload("party.gd")
const _Refusal := preload("refusal.gd")
const _Requests := preload("internal/requests.gd")
const _View := preload("view.gd")

## The game's build, for servers that check it.
@export var build := ""
## Waits for room in a full zone, with [signal queued], instead of ending with ZONE_FULL.
@export var wait_in_queue := true
## How long a broken connection is tried again. With 0 it never is.
@export_range(0, 600, 1, "or_greater", "suffix:s") var resume_seconds := 30.0

## For a certificate that the system does not trust. A web export ignores it.
var tls_options: TLSOptions
## What a reconnection logs in with. Keep it fresh, here or with [method renew_token].
var token: String:
	get:
		return _connection.token
	set(fresh):
		_connection.token = fresh
var stage: Stage:
	get:
		return _connection.stage as int as Stage
var view: _View:
	get:
		return _connection.session.timeline
## The player's own entity, or 0 until it is placed in this zone.
var me: int:
	get:
		return _connection.session.me
## A copy of an instanced zone is named TEMPLATE#NUMBER: see [method zone_template].
var zone: String:
	get:
		return _connection.session.zone
var account: String:
	get:
		return _connection.session.account
var characters: Array[_Character]:
	get:
		return _connection.session.characters
var game_master: bool:
	get:
		return _connection.session.game_master
## The server's optional features.
var capabilities: PackedStringArray:
	get:
		return _connection.session.capabilities
var tick_ms: int:
	get:
		return _connection.session.timeline.tick_ms
## In metres a second squared, downwards. The player must fall by it.
var gravity: float:
	get:
		return _connection.session.timeline.gravity
## Of messages, without the transport's headers.
var received_bytes: int:
	get:
		return _connection.received_bytes
var sent_bytes: int:
	get:
		return _connection.sent_bytes

var _connection := _Connection.new()
## What connections that have been replaced had left to say.
var _leftover_events: Array[Array] = []
## Whether `play` has yet to get through the lobby, and with which character.
var _is_passing_lobby := false
var _wanted_name := ""


func _init() -> void:
	# A client that is not polled stops acknowledging, and is dropped.
	process_mode = PROCESS_MODE_ALWAYS
	process_priority = -300


func _process(_delta: float) -> void:
	_connection.poll(_now_ms())
	var connection := _connection
	var leftovers := _leftover_events
	_leftover_events = []
	for event in leftovers:
		emit_signal.callv(event)
	for event in connection.take_events():
		if not (_is_passing_lobby and connection == _connection and _pass_lobby(event)):
			emit_signal.callv(event)


## The world file's name for a zone, which is the same for all copies of an instanced one.
static func zone_template(zone_name: String) -> String:
	return zone_name.get_slice("#", 0)


## Logs in at a URL such as [code]ws://127.0.0.1:7700[/code]. [signal lobby_entered] or
## [signal disconnected] follows. An earlier connection is dropped, and its entities leave.
func connect_to_server(url: String, login_token: String) -> void:
	close()
	for event in _connection.take_events():
		# A game that logs in again at each disconnect would never stop.
		if event[0] != &"disconnected":
			_leftover_events.append(event)
	_is_passing_lobby = false
	_connection = _Connection.new()
	_connection.token = login_token
	_connection.build = build
	_connection.queues = wait_in_queue
	_connection.resume_within_ms = resume_seconds * 1000.0
	var address := _Address.new(url)
	if address.url.is_empty():
		var cause := '"%s" is not a URL such as ws://HOST:PORT or wss://HOST' % url
		_connection.close(_Refusal.of(_Refusal.Code.CONNECTION_LOST, cause))
	else:
		_connection.open(_open_socket.bind(address.url), _now_ms())


## Logs in and enters as the character of this name, which it creates if need be. The lobby's
## signals are left out: [signal arrived], [signal queued] or [signal disconnected] follows.
func play(url: String, login_token: String, character_name: String) -> void:
	connect_to_server(url, login_token)
	_is_passing_lobby = true
	_wanted_name = character_name.strip_edges()


## In the lobby, which takes one request at a time. An empty zone is the first starting zone, and
## the options are the game's own. [signal character_created] or [signal refused] follows.
func create_character(character_name: String, in_zone := "", options := PackedByteArray()) -> void:
	_connection.create(character_name, in_zone, options, _now_ms())


## In the lobby. [signal characters_changed] or [signal refused] follows.
func delete_character(character_id: int) -> void:
	_connection.delete(character_id, _now_ms())


## Leaves the lobby. [signal arrived], [signal queued] or [signal disconnected] follows.
func enter(character_id: int) -> void:
	_connection.enter(character_id)


## Says how the player moves, as of [param age] seconds ago. Call it once a frame: only what the
## server needs is sent. With a carrier's id, the motion is relative to that entity as it is drawn.
## A ThrongPlayer does this for a [CharacterBody3D].
func steer(motion: _Motion, carrier := 0, age := 0.0) -> void:
	_connection.session.steering.steer(motion, carrier, _now_ms(), age * 1000.0)
	_connection.flush(_now_ms())


## Sends an action to the game's rules. Its refusal repeats [param request], a number of 32 bits.
func act(data: PackedByteArray, request := 0) -> void:
	_connection.tell(_Requests.action(data), request, _now_ms())
	_connection.flush(_now_ms())


## Sends a game master's command. [signal replied] or [signal refused] follows.
func command(line: String, request := 0) -> void:
	_connection.tell(_Requests.command(line), request, _now_ms())


## Asks for a frame only every so often, up to a second. Nothing is dropped. 0 undoes it.
func pace(interval_ms: int) -> void:
	_connection.pace(clampi(interval_ms, 0, 1000), _now_ms())


## Sets [member token], and shows it to the server, which keeps a game master's role from expiring.
## [signal role_changed] or [signal refused] follows, if the server has the capability "renewal".
func renew_token(fresh: String, request := 0) -> void:
	_connection.renew_token(fresh, request, _now_ms())


## [signal disconnected] follows, with LOGGED_OUT, once the character is saved.
func log_out() -> void:
	_connection.log_out(false, _now_ms())


## Logs out or leaves the queue, and keeps the connection: [signal lobby_entered] follows. If the
## server lacks the capability "lobby", it is the same as [method log_out].
func return_to_lobby() -> void:
	_connection.log_out(true, _now_ms())


## Drops the connection without a logout, so the body stays in the world for a while.
func close() -> void:
	if stage != Stage.OFFLINE:
		_connection.close(_Refusal.of(_Refusal.Code.CONNECTION_LOST, "the game has closed it"))


## Takes the next step of `play`, and returns whether the event was one of the lobby's.
func _pass_lobby(event: Array) -> bool:
	match event[0]:
		&"lobby_entered", &"character_created":
			var found: _Character = event[1] if event[1] is _Character else null
			for character in characters:
				if character.name.nocasecmp_to(_wanted_name) == 0:
					found = character
			_is_passing_lobby = found == null
			if found:
				enter(found.id)
			else:
				create_character(_wanted_name)
			return true
		&"refused":
			# The client's own, for a request that the game has made too early, ends nothing.
			var refusal: _Refusal = event[1]
			if stage == Stage.LOBBY and refusal.code != _Refusal.Code.UNEXPECTED_MESSAGE:
				_connection.close(refusal)
				return true
	return event[0] == &"characters_changed"


func _open_socket(begin_ms: float, url: String) -> RefCounted:
	if OS.has_feature("web"):
		return _BrowserSocket.new(url, null, begin_ms)
	return _NativeSocket.new(url, tls_options, begin_ms)


func _now_ms() -> float:
	return Time.get_ticks_usec() / 1000.0
