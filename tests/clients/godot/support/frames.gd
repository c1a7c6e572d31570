extends RefCounted
## Builds the frames that a server would send.

const Kind := preload("res://addons/throng/internal/items.gd").Kind
const Writer := preload("res://addons/throng/writer.gd")


static func item(kind: Kind, body: Writer) -> PackedByteArray:
	return Writer.new().add_message(1, Writer.new().add_message(kind, body)).to_bytes()


## The account has one character, Ada, whose id is 7.
static func welcome(tick_ms := 50, gravity := 20.0, capabilities := []) -> PackedByteArray:
	var body := Writer.new().add_int(1, 1).add_int(5, tick_ms).add_float(6, gravity)
	body.add_message(4, Writer.new().add_int(1, 7).add_string(2, "Ada"))
	for capability: String in capabilities:
		body.add_string(8, capability)
	return item(Kind.WELCOME, body)


## It stands `id` metres along X, and its kind is its id.
static func entity(id: int) -> Writer:
	var trajectory := Writer.new().add_sint(2, id * 100)
	return Writer.new().add_int(1, id).add_int(2, id).add_message(4, trajectory)


static func snapshot(number: int, ids: Array, zone := "field") -> PackedByteArray:
	var block := Writer.new()
	for id: int in ids:
		block.add_message(1, entity(id))
	var part := Writer.new().add_string(1, zone).add_int(2, 1).add_bool(3, true)
	part.add_message(4, Writer.new().add_int(1, number).add_message(3, block))
	return item(Kind.SNAPSHOT, part)


static func tick(number: int, block := Writer.new()) -> PackedByteArray:
	return item(Kind.TICK, Writer.new().add_int(1, number).add_message(3, block))


static func placement(id: int, at := Vector3.ZERO) -> Writer:
	return Writer.new().add_int(1, id).add_int(2, 1).add_vector3(3, at)


static func refusal(kind: Kind, code: int, name: String, request := 0) -> PackedByteArray:
	return item(kind, Writer.new().add_fixed32(1, code).add_string(2, name).add_int(5, request))
