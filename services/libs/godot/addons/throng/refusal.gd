class_name ThrongRefusal
extends RefCounted
## Why a request was refused, or why a connection ended. Go by [member name] or [member code].

## The codes that the client raises or acts on. The protocol's documentation lists all of them.
enum Code {
	MESSAGE_TOO_LARGE = 0x0001_0002,
	UNEXPECTED_MESSAGE = 0x0001_0004,
	SERVER_FULL = 0x0001_0009,
	TOO_MANY_CONNECTIONS = 0x0001_000a,
	BAD_TOKEN = 0x0002_0001,
	UNAVAILABLE = 0x0004_0003,
	LOGGED_OUT = 0x0006_0001,
	SHUTTING_DOWN = 0x0006_0003,
	LOGOUT_INTERRUPTED = 0x0006_0005,
	CONNECTION_LOST = 0x0007_0001,
	BAD_FRAME = 0x0007_0002,
}

var code := 0
## Such as "KICKED".
var name := ""
## For people to read. It may quote a player, so show it as plain text.
var detail := ""
## Finds the event in the server's logs. Empty if the client raised the refusal itself.
var trace_id := ""
## The number that was given with the request, or 0.
var request := 0


## One that the client raises itself.
static func of(own_code: Code, cause: String, request_number := 0) -> ThrongRefusal:
	var refusal := new()
	refusal.code = own_code
	refusal.name = Code.find_key(own_code)
	refusal.detail = cause
	refusal.request = request_number
	return refusal


func _to_string() -> String:
	return "%s: %s (%08x)" % [name, detail, code]
