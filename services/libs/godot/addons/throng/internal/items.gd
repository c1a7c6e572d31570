extends RefCounted
## The kinds of a Frame's items, and how to read those that need no state.

enum Kind {
	UNKNOWN,
	TICK,
	SNAPSHOT,
	WELCOME,
	CHARACTERS,
	PLACEMENT,
	MOBILITY,
	MESSAGE,
	OWN,
	REFUSAL,
	GOODBYE,
	ROSTER,
	INVITATION,
	CHAT,
	ANNOUNCEMENT,
	REPLY,
	PING,
	ROLE,
	QUEUE,
	LEAVING,
	LOBBY,
	TOPIC,
}

const Character := preload("../character.gd")
const Motion := preload("../motion.gd")
const Party := preload("../party.gd")
const Reader := preload("../reader.gd")
const Refusal := preload("../refusal.gd")

const CHANNELS := 3


static func kind_of(item: Reader) -> Kind:
	return item.which(Kind.TICK, Kind.TOPIC) as Kind


## The signal that an item gives, with its arguments. It is empty for any other item.
static func event(item: Reader, kind: Kind) -> Array:
	match kind:
		Kind.MESSAGE:
			return [&"message_received", item.get_bytes(kind)]
		Kind.ANNOUNCEMENT:
			return [&"announced", item.get_string(kind)]
		Kind.LEAVING:
			return [&"leaving", item.get_uint32(kind)]
		Kind.UNKNOWN:
			return []
	return _nested_event(item.get_message(kind), kind)


static func refusal(message: Reader) -> Refusal:
	var read := Refusal.new()
	read.code = message.get_fixed32(1)
	read.name = message.get_string(2)
	read.detail = message.get_string(3)
	read.trace_id = message.get_string(4)
	read.request = message.get_uint32(5)
	return read


static func characters(message: Reader, field: int) -> Array[Character]:
	var list: Array[Character] = []
	for listed in message.get_repeated_messages(field):
		var character := Character.new()
		character.id = listed.get_int(1)
		character.name = listed.get_string(2)
		character.zone = listed.get_string(3)
		character.summary = listed.get_bytes(4)
		list.append(character)
	return list


## Of a Placement or an Aboard, which have a position, a heading and a velocity from `field` on.
static func placed_motion(message: Reader, field: int) -> Motion:
	var position := message.get_vector3(field)
	var motion := Motion.new(position, message.get_vector3(field + 2), message.get_float(field + 1))
	motion.airborne = message.has(field + 2)
	motion.floor_height = position.y
	return motion


static func _nested_event(body: Reader, kind: Kind) -> Array:
	var read := []
	match kind:
		Kind.MOBILITY:
			read = [&"mobility_changed", body.get_float(1), body.get_float(2), body.get_bool(3)]
		Kind.OWN:
			read = [&"own_state_changed", body.get_uint32(1), body.get_bytes(2)]
		Kind.REFUSAL:
			read = [&"refused", refusal(body)]
		Kind.ROSTER:
			read = [&"party_changed", _party(body)]
		Kind.INVITATION:
			read = [&"invited", body.get_int(1), body.get_string(2)]
		Kind.CHAT:
			var channel := body.get_uint32(1) if body.get_uint32(1) < CHANNELS else 0
			read = [&"chat_received", channel, body.get_string(2), body.get_string(3)]
		Kind.TOPIC:
			read = [&"topic_received", body.get_string(1), body.get_string(2)]
			read += [body.get_string(3), body.get_bytes(4)]
		Kind.REPLY:
			read = [&"replied", body.get_string(1), body.get_string(2)]
		Kind.QUEUE:
			read = [&"queued", body.get_uint32(1), body.get_uint32(2)]
	return read


static func _party(roster: Reader) -> Party:
	var party := Party.new()
	party.id = roster.get_int(1)
	party.version = roster.get_int(2)
	party.leader = roster.get_int(3)
	for listed in roster.get_repeated_messages(4):
		var member := Party.Member.new()
		member.character = listed.get_int(1)
		member.name = listed.get_string(2)
		member.zone = listed.get_string(3)
		member.health_percent = listed.get_uint32(4)
		party.members.append(member)
	return null if party.members.is_empty() else party
