extends SceneTree
## Plays as URL TOKEN NAME in the live test of all clients: it walks in circles, and prints what it
## hears and holds as lines of JSON.

const Client := preload("res://addons/throng/client.gd")
const Golden := preload("../support/golden.gd")
const Motion := preload("res://addons/throng/motion.gd")
const Refusal := preload("res://addons/throng/refusal.gd")

const RADIUS := 3.0
const SPEED := 3.0
const LIFETIME_MS := 300_000

var _client := Client.new()
var _start: Motion
var _placed_ms := 0.0


func _initialize() -> void:
	Engine.max_fps = 60
	root.add_child(_client)
	_client.lobby_entered.connect(_choose_character.unbind(1))
	_client.character_created.connect(_choose_character.unbind(1))
	_client.arrived.connect(func(zone: String) -> void: _say("arrived", {"zone": zone}))
	_client.placed.connect(_on_placed)
	_client.reconnecting.connect(_say.bind("reconnecting").unbind(1))
	_client.refused.connect(func(why: Refusal) -> void: _say("refused", {"name": why.name}))
	_client.disconnected.connect(_on_disconnected)
	_client.connect_to_server(OS.get_cmdline_user_args()[0], OS.get_cmdline_user_args()[1])
	_client._connection.session.tick_applied.connect(_on_tick)


func _process(_delta: float) -> bool:
	if Time.get_ticks_msec() > LIFETIME_MS:
		quit(1)
	if _start:
		var angle := (Time.get_ticks_usec() / 1000.0 - _placed_ms) / 1000.0 * SPEED / RADIUS
		var position := _start.position + Vector3(1.0 - cos(angle), 0, sin(angle)) * RADIUS
		var velocity := Vector3(sin(angle), 0, cos(angle)) * SPEED
		_client.steer(Motion.new(position, velocity, Motion.turn(0.0, rad_to_deg(angle))))
	return false


func _choose_character() -> void:
	if _client.characters.is_empty():
		_client.create_character(OS.get_cmdline_user_args()[2])
	else:
		_client.enter(_client.characters[0].id)


func _on_placed(motion: Motion) -> void:
	_start = motion
	_placed_ms = Time.get_ticks_usec() / 1000.0
	_say("placed")


func _on_disconnected(reason: Refusal) -> void:
	_say("disconnected", {"name": reason.name})
	quit(1)


func _on_tick(tick: int) -> void:
	var session := _client._connection.session
	if tick % 5 != 0 or not session.replica.entities.has(session.me):
		return
	var entities := []
	for id in session.replica.entities:
		var at := Golden.truth(session, id, tick).position
		entities.append([id, at.x, at.y, at.z])
	var view := {"zone": session.zone, "epoch": session.epoch, "tick": tick, "me": session.me}
	# Deferred, so that it follows the signals of the same frame, such as `arrived`.
	_say.call_deferred("view", view.merged({"entities": entities}))


func _say(event: String, fields := {}) -> void:
	print(JSON.stringify({"event": event}.merged(fields), "", false))
