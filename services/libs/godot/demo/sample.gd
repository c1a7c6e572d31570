extends RefCounted
## The sample game's own messages, by the field numbers of its sample.proto. A game needs no more
## than this in place of generated code.

enum Kind {
	PLAYER,
	CORPSE,
	DRAGON,
	DRIFTER,
	ZONE_LINE,
	TOWNSFOLK,
	GUARD,
	WOLF,
	HOUND,
	DOOR,
	LIFT,
	FERRY,
	ARCHER,
}
enum Slot { APPEARANCE = 0, VITALS = 1, SHAPE = 4 }
enum Channel { LOCAL, PARTY, ZONE, GUILD, WORLD }

const Entity := preload("../addons/throng/entity.gd")
const Reader := preload("../addons/throng/reader.gd")
const Writer := preload("../addons/throng/writer.gd")

const DEAD_POSE := 1


static func revive() -> PackedByteArray:
	return _action(1, Writer.new().add_bool(1, true))


static func port(zone: String) -> PackedByteArray:
	return _action(6, Writer.new().add_string(1, zone))


static func attack(target: int) -> PackedByteArray:
	return _action(7, Writer.new().add_int(1, target))


static func say(channel: Channel, text: String) -> PackedByteArray:
	return _action(8, Writer.new().add_int(1, channel).add_string(2, text))


static func invite(character_name: String) -> PackedByteArray:
	return _action(9, Writer.new().add_string(1, character_name))


static func accept(party: int) -> PackedByteArray:
	return _action(9, Writer.new().add_int(2, party))


static func leave_party() -> PackedByteArray:
	return _action(9, Writer.new().add_bool(3, true))


static func enter_dungeon() -> PackedByteArray:
	return _action(24, Writer.new().add_bool(1, true))


static func use_door(door: int) -> PackedByteArray:
	return Writer.new().add_int(25, door).to_bytes()


static func name_of(entity: Entity) -> String:
	return Reader.new(entity.slot(Slot.APPEARANCE)).get_string(1)


## Its health, and the most that it can have.
static func vitals_of(entity: Entity) -> Vector2i:
	var vitals := Reader.new(entity.slot(Slot.VITALS))
	return Vector2i(vitals.get_uint32(1), vitals.get_uint32(2))


static func blocks_of(entity: Entity) -> Array[AABB]:
	var blocks: Array[AABB] = []
	for block in Reader.new(entity.slot(Slot.SHAPE)).get_repeated_messages(1):
		blocks.append(AABB(block.get_vector3(1), block.get_vector3(2) - block.get_vector3(1)))
	return blocks


static func is_open(door: Entity) -> bool:
	return Reader.new(door.slot(Slot.SHAPE)).get_bool(2)


static func _action(field: int, body: Writer) -> PackedByteArray:
	return Writer.new().add_message(field, body).to_bytes()
