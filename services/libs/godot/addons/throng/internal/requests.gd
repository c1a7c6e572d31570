extends RefCounted
## Encodes what a client asks for, each as one ClientMessage.

const Writer := preload("../writer.gd")

const PROTOCOL := 1
const CAPABILITIES: Array[String] = [
	"summaries", "leaving", "roles", "topics", "carriers", "packed"
]


static func hello(token: String, build: String, queues: bool) -> Writer:
	var greeting := Writer.new().add_int(1, PROTOCOL).add_string(2, token).add_string(3, build)
	for capability in CAPABILITIES:
		greeting.add_string(4, capability)
	if queues:
		greeting.add_string(4, "queue")
	return Writer.new().add_message(1, greeting)


static func create(name: String, zone: String, options: PackedByteArray) -> Writer:
	var character := Writer.new().add_string(1, name).add_string(2, zone).add_bytes(3, options)
	return Writer.new().add_message(2, character)


static func delete(character: int) -> Writer:
	return Writer.new().add_message(3, Writer.new().add_int(1, character))


## It may be added to a hello.
static func enter(character: int, message := Writer.new()) -> Writer:
	return message.add_message(4, Writer.new().add_int(1, character))


static func action(data: PackedByteArray) -> Writer:
	return Writer.new().add_message(7, Writer.new().add_bytes(1, data))


static func pace(interval_ms: int) -> Writer:
	return Writer.new().add_message(8, Writer.new().add_int(1, interval_ms))


static func logout(to_lobby: bool) -> Writer:
	return Writer.new().add_message(9, Writer.new().add_bool(1, to_lobby))


static func command(line: String) -> Writer:
	return Writer.new().add_string(10, line)


static func renewal(token: String) -> Writer:
	return Writer.new().add_string(12, token)


static func numbered(message: Writer, request: int) -> Writer:
	return message.add_int(13, request & 0xffff_ffff) if request != 0 else message
