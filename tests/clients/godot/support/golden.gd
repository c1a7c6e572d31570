extends RefCounted
## Reads files in the format of tests/golden, and gives a session's state in that format.

const Effect := preload("res://addons/throng/effect.gd")
const Entity := preload("res://addons/throng/entity.gd")
const Known := preload("res://addons/throng/internal/known.gd")
const Motion := preload("res://addons/throng/motion.gd")
const Party := preload("res://addons/throng/party.gd")
const Refusal := preload("res://addons/throng/refusal.gd")
const Session := preload("res://addons/throng/internal/session.gd")

## The signals that the golden files know by other names.
const NAMES: Dictionary[StringName, String] = {
	&"placed_aboard": "placedAboard",
	&"mobility_changed": "mobility",
	&"entity_entered": "entered",
	&"entity_changed": "changed",
	&"entity_left": "left",
	&"effect_received": "effect",
	&"message_received": "message",
	&"own_state_changed": "ownState",
	&"party_changed": "party",
	&"chat_received": "chat",
	&"topic_received": "topic",
	&"announced": "announcement",
	&"replied": "reply",
	&"role_changed": "role",
}


static func files() -> PackedStringArray:
	var folder := OS.get_environment("THRONG_CHECKOUT").path_join("tests/golden")
	var paths := PackedStringArray()
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() == "jsonl":
			paths.append(folder.path_join(file))
	return paths


static func steps(path: String) -> Array[Dictionary]:
	var read: Array[Dictionary] = []
	for line in FileAccess.get_file_as_string(path).split("\n", false):
		read.append(JSON.parse_string(line))
	return read


static func start(step: Dictionary) -> Session:
	var session := Session.new()
	session.timeline.set_physics(step["tick_ms"], step["gravity"])
	return session


static func frame(step: Dictionary) -> PackedByteArray:
	return str(step["frame"]).hex_decode()


static func motion_of(numbers: Array) -> Motion:
	var position := Vector3(numbers[0], numbers[1], numbers[2])
	var motion := Motion.new(position, Vector3(numbers[3], numbers[4], numbers[5]), numbers[6])
	motion.pose = numbers[7]
	motion.airborne = numbers[8] != null
	motion.floor_height = numbers[8] if motion.airborne else 0.0
	return motion


static func poll(session: Session, now_ms: float) -> Dictionary:
	var events := _in_order(session.poll(now_ms).map(_event))
	var view := session.timeline
	var drawn := {}
	for id in view.entities:
		drawn[str(id)] = _plain(view.motion(id))
	return {
		"events": events,
		"time_ms": _unless(view.time_ms == -INF, view.time_ms),
		"interval_ms": view.interval_ms,
		"drawn": drawn,
		"sent": session.outgoing(now_ms).map(_plain),
	}


static func holds(known: Known) -> Array:
	var numbers := Array(known.numbers().slice(0, 9))
	return numbers + [_unless(not known.is_arc, known.fall), known.teleports]


## Where an entity's trajectory has it at the newest tick, in the world, without any blend.
static func truth(session: Session, id: int, tick: int) -> Motion:
	var known := session.replica.entities[id]
	var own := _unblended(session, known, tick)
	if known.carrier == 0:
		return own
	return own.to_world(_unblended(session, session.replica.entities[known.carrier], tick))


static func _unblended(session: Session, known: Known, tick: int) -> Motion:
	var motion := Motion.new(
		Vector3(known.x, known.y, known.z) / 100.0,
		Vector3(known.vx, known.vy, known.vz) / 100.0,
		known.heading + known.heading_hundredths / 100.0
	)
	motion.airborne = known.is_arc
	motion.floor_height = (known.y - known.fall) / 100.0
	var age_ms := maxi(tick - known.start_tick, 0) * session.timeline.tick_ms
	return motion.after(age_ms / 1000.0, session.timeline.gravity)


static func _event(event: Array) -> Array:
	var fields := event.slice(1)
	match event[0]:
		&"entity_entered":
			var entity: Entity = event[1]
			fields = [entity.id, entity.kind, entity.inert, range(4).map(entity.slot)]
		&"entity_changed":
			var entity: Entity = event[1]
			fields = [entity.id, event[2], entity.slot(event[2])]
		&"entity_left":
			fields = [(event[1] as Entity).id]
		&"effect_received":
			fields = _effect(event[1])
		&"party_changed":
			fields = _party(event[1]) if event[1] else []
		&"invited":
			fields[0] = String.num_uint64(event[1])
		&"chat_received":
			fields[0] = ["local", "party", "zone"][event[1]]
		&"refused", &"disconnected":
			var refusal: Refusal = event[1]
			fields = ["%08x" % refusal.code, refusal.name]
	return [NAMES.get(event[0], str(event[0]))] + fields.map(_plain)


static func _effect(effect: Effect) -> Array:
	var source: Variant = _unless(effect.source == 0, effect.source)
	var target: Variant = _unless(effect.target == 0, effect.target)
	return [effect.kind, effect.urgent, effect.data, source, target, effect.amount]


static func _party(party: Party) -> Array:
	var members := []
	for member in party.members:
		var zone: Variant = _unless(member.zone.is_empty(), member.zone)
		var character := String.num_uint64(member.character)
		members.append([character, member.name, zone, member.health_percent])
	var numbers := [party.id, party.version, party.leader]
	return numbers.map(func(number: int) -> String: return String.num_uint64(number)) + [members]


static func _plain(value: Variant) -> Variant:
	if value is PackedByteArray:
		return (value as PackedByteArray).hex_encode()
	if value is Array:
		return (value as Array).map(_plain)
	if value is Motion:
		var motion: Motion = value
		var row := [motion.position.x, motion.position.y, motion.position.z]
		row += [motion.velocity.x, motion.velocity.y, motion.velocity.z]
		return (
			row + [motion.heading, motion.pose, _unless(not motion.airborne, motion.floor_height)]
		)
	return value


static func _unless(is_absent: bool, value: Variant) -> Variant:
	if is_absent:
		return null
	return value


## Sorts each run of enters, of changes and of leaves by id, and keeps the order within one id.
static func _in_order(events: Array) -> Array:
	var keyed: Array[Array] = []
	var run := 0
	for index in events.size():
		var has_id: bool = events[index][0] in ["entered", "changed", "left"]
		if not has_id or index == 0 or events[index - 1][0] != events[index][0]:
			run += 1
		keyed.append([run, events[index][1] if has_id else 0, index])
	keyed.sort()
	return keyed.map(func(key: Array) -> Array: return events[key[2]])
