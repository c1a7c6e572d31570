extends RefCounted
## Every signal that a client has emitted, with its arguments.

const Refusal := preload("res://addons/throng/refusal.gd")

var _all: Dictionary[String, Array] = {}


func _init(client: Node) -> void:
	for declared in (client.get_script() as Script).get_script_signal_list():
		var list := []
		_all[declared["name"]] = list
		client.connect(declared["name"], func(...arguments: Array) -> void: list.append(arguments))


func all(signal_name: String) -> Array:
	return _all[signal_name]


func count(signal_name: String) -> int:
	return _all[signal_name].size()


func has(signal_name: String, at_least := 1) -> bool:
	return count(signal_name) >= at_least


## The arguments of the newest.
func last(signal_name: String) -> Array:
	return _all[signal_name][-1] if has(signal_name) else []


func refusal(signal_name := "refused") -> Refusal:
	return last(signal_name)[0] if has(signal_name) else Refusal.new()
