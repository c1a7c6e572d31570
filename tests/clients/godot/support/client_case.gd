extends "case.gd"
## The base of tests that have a ThrongClient in the tree.

const Client := preload("res://addons/throng/client.gd")
const Heard := preload("heard.gd")
const Motion := preload("res://addons/throng/motion.gd")
const Sample := preload("res://demo/sample.gd")
const Server := preload("server.gd")

var client := add_client()
var heard := Heard.new(client)


func add_client() -> Client:
	var added := Client.new()
	add_child(added)
	return added


func add_server(world := Server.EMPTY_WORLD, flags := PackedStringArray()) -> Server:
	var server := Server.new(world, flags)
	add_child(server)
	return server


## Waits until a client has emitted a signal this many times in all.
func hear(signal_name: String, times := 1, from := heard) -> bool:
	if await until(from.has.bind(signal_name, times), "%s, %d times" % [signal_name, times]):
		return true
	return check(false, "it has heard %s and %s" % [from.all("refused"), from.all("disconnected")])


func sees_itself(player := client) -> bool:
	return await until(func() -> bool: return player.view.entities.has(player.me), "its own entity")
