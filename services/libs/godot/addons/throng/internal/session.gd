extends RefCounted
## What the server has said, without I/O or a clock: frames and times go in, and events, moves and
## acknowledgements come out. Times are milliseconds on one steady clock of the caller's.

## After each whole tick or snapshot, while the replica is exactly as of it.
signal tick_applied(tick: int)

const Character := preload("../character.gd")
const Items := preload("items.gd")
const Reader := preload("../reader.gd")
const Refusal := preload("../refusal.gd")
const Replica := preload("replica.gd")
const Steering := preload("steering.gd")
const Timeline := preload("timeline.gd")
const Writer := preload("../writer.gd")

const MAX_FRAME_BYTES := 4 << 20
const MAX_TICK_MS := 60_000
## An acknowledgement goes with a move, or alone after this long.
const ACK_MS := 280.0

var capabilities := PackedStringArray()
var characters: Array[Character] = []
var account := ""
var game_master := false
## Empty until the first snapshot.
var zone := ""
var epoch := 0
var me := 0
## How many frames have brought a tick or finished a snapshot.
var updates := 0
var has_ended := false
var timeline: Timeline
var replica: Replica
var steering := Steering.new()

## Each is the name of a signal of the client's, and its arguments.
var _events: Array[Array] = []
var _has_snapshot := false
var _has_new_tick := false
var _newest_tick := 0
var _owes_ack := false
var _acknowledged_ms := -INF
var _ping := 0


func _init() -> void:
	timeline = Timeline.new(_events)
	replica = Replica.new(timeline)


## Takes one encoded frame. Unless `is_timely`, it may have waited long to be read.
func receive(bytes: PackedByteArray, now_ms: float, is_timely := true) -> void:
	if has_ended:
		return
	if bytes.size() > MAX_FRAME_BYTES:
		_violate("a frame is over %d bytes" % MAX_FRAME_BYTES)
		return
	var frame := Reader.new(bytes)
	_has_new_tick = false
	for item in frame.get_repeated_messages(1):
		if has_ended or frame.error:
			break
		_apply(item, now_ms)
	if frame.error:
		_violate(frame.error)
	if _has_new_tick and not has_ended:
		updates += 1
		timeline.frame_arrived(_newest_tick, frame.get_uint32(2), now_ms if is_timely else NAN)


## Moves the view on, and returns what has happened.
func poll(now_ms: float) -> Array[Array]:
	if not has_ended:
		timeline.advance(now_ms)
	return take_events()


func take_events() -> Array[Array]:
	var events := _events.duplicate()
	_events.clear()
	return events


## The encoded messages that are due.
func outgoing(now_ms: float) -> Array[PackedByteArray]:
	var messages: Array[PackedByteArray] = []
	var move := steering.due(now_ms, timeline.gravity)
	var acknowledges := _owes_ack and (move or now_ms - _acknowledged_ms >= ACK_MS)
	if acknowledges or move:
		var message := Writer.new()
		if acknowledges:
			_owes_ack = false
			_acknowledged_ms = now_ms
			message.add_message(5, Writer.new().add_int(1, _newest_tick))
		if move:
			message.add_message(6, move)
		messages.append(message.to_bytes())
	if _ping != 0:
		messages.append(Writer.new().add_int(11, _ping).to_bytes())
		_ping = 0
	return messages


## Ends the session, unless it has ended.
func end(reason: Refusal) -> void:
	if not has_ended:
		_events.append([&"disconnected", reason])
	has_ended = true


## Makes an ended session ready for a new connection. The view stays until a snapshot mends it.
func reopen() -> void:
	has_ended = false
	_owes_ack = false
	steering = Steering.new()
	replica.abandon_snapshot()


## Everything in view leaves.
func forget_world() -> void:
	_clear_view()
	replica.abandon_snapshot()
	steering = Steering.new()
	_has_snapshot = false
	_has_new_tick = false
	_owes_ack = false
	zone = ""
	me = 0


func _apply(item: Reader, now_ms: float) -> void:
	var kind := Items.kind_of(item)
	match kind:
		Items.Kind.TICK:
			_apply_tick(item.get_message(kind))
		Items.Kind.SNAPSHOT:
			_apply_part(item.get_message(kind))
		Items.Kind.PLACEMENT:
			_apply_placement(item.get_message(kind), now_ms)
		Items.Kind.WELCOME:
			_apply_welcome(item.get_message(kind))
		Items.Kind.PING:
			_ping = item.get_uint32(kind)
		Items.Kind.ROLE:
			game_master = item.get_message(kind).get_bool(1)
			_announce(item, [&"role_changed", game_master])
		Items.Kind.CHARACTERS:
			characters = Items.characters(item.get_message(kind), 1)
			_announce(item, [&"characters_changed", characters])
		Items.Kind.LOBBY:
			characters = Items.characters(item.get_message(kind), 1)
			forget_world()
			_announce(item, [&"lobby_entered", characters])
		Items.Kind.GOODBYE:
			var reason := Items.refusal(item.get_message(kind))
			if not item.error:
				end(reason)
		_:
			_announce(item, Items.event(item, kind))


## Reading an item may show it to be damaged, and then the game must not hear of it.
func _announce(item: Reader, event: Array) -> void:
	if not item.error and not event.is_empty():
		_events.append(event)


func _apply_welcome(welcome: Reader) -> void:
	var tick_ms := welcome.get_uint32(5)
	var gravity := welcome.get_float(6)
	if tick_ms < 1 or tick_ms > MAX_TICK_MS or not is_finite(gravity):
		_violate("the welcome has a tick of %d ms and a gravity of %f" % [tick_ms, gravity])
		return
	var is_first := timeline.tick_ms == 0
	# A reconnection may lead to a server with another world file.
	if tick_ms != timeline.tick_ms or not is_equal_approx(gravity, timeline.gravity):
		forget_world()
		timeline.set_physics(tick_ms, gravity)
	account = welcome.get_string(2)
	characters = Items.characters(welcome, 4)
	capabilities = welcome.get_repeated_strings(8)
	var had_role := game_master
	game_master = welcome.get_bool(3)
	if is_first:
		_announce(welcome, [&"lobby_entered", characters])
	elif game_master != had_role:
		_announce(welcome, [&"role_changed", game_master])


func _apply_tick(tick: Reader) -> void:
	var number := tick.get_uint32(1)
	if not _has_snapshot or number != _newest_tick + 1:
		_violate("tick %d came after tick %d" % [number, _newest_tick])
		return
	replica.apply_tick(tick)
	_complete(tick)


func _apply_part(part: Reader) -> void:
	var tick := part.get_message(4)
	var new_zone := part.get_string(1)
	replica.add_part(tick)
	if replica.error:
		_violate(replica.error)
	if has_ended or part.error or not part.get_bool(3) or not part.has(4):
		return
	if not _has_snapshot or new_zone != zone or part.get_int(2) != epoch:
		_clear_view()
		_has_snapshot = true
		zone = new_zone
		epoch = part.get_int(2)
		me = 0
		_events.append([&"arrived", zone])
	replica.finish_snapshot()
	_complete(tick)


func _complete(tick: Reader) -> void:
	if tick.error or replica.error:
		_violate(tick.error if tick.error else replica.error)
		return
	_newest_tick = tick.get_uint32(1)
	_has_new_tick = true
	_owes_ack = true
	tick_applied.emit(_newest_tick)


func _apply_placement(placement: Reader, now_ms: float) -> void:
	var motion := Items.placed_motion(placement, 3)
	var aboard := placement.get_message(6)
	var carrier := aboard.get_uint32(1)
	var relative := Items.placed_motion(aboard, 2) if carrier != 0 else motion
	if not motion.has_finite_numbers() or not relative.has_finite_numbers():
		_violate("a placement holds NaN or infinity")
		return
	me = placement.get_uint32(1)
	steering.place(placement.get_uint32(2), relative, carrier, now_ms)
	_announce(placement, [&"placed", motion])
	if carrier != 0:
		_announce(placement, [&"placed_aboard", carrier, relative])


func _clear_view() -> void:
	replica.entities.clear()
	timeline.clear()


func _violate(cause: String) -> void:
	end(Refusal.of(Refusal.Code.BAD_FRAME, cause))
