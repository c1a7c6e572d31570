extends RefCounted
## A gateway's WebSocket URL, in its parts.

const DEFAULT_PATH := "/play"
const PATTERN := r"^(wss?)://(\[[0-9a-fA-F:.]+\]|[\w.-]+)(?::(\d{1,5}))?(/[!-~]*)?\z"

## With the default path if it had none. It is empty for one that is not valid.
var url := ""
var is_secure := false
## As in the URL, with the port if it has one.
var authority := ""
var host := ""
var port := 0
var path := ""


func _init(text: String) -> void:
	var parts := RegEx.create_from_string(PATTERN).search(text)
	if not parts:
		return
	is_secure = parts.get_string(1) == "wss"
	authority = parts.get_string(2)
	host = authority.trim_prefix("[").trim_suffix("]")
	port = 443 if is_secure else 80
	if parts.get_string(3):
		port = parts.get_string(3).to_int()
		authority += ":%d" % port
	path = parts.get_string(4) if parts.get_string(4).length() > 1 else DEFAULT_PATH
	if port >= 1 and port <= 65535:
		url = "%s://%s%s" % [parts.get_string(1), authority, path]
