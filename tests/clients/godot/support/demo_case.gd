extends "case.gd"
## The base of tests that play the demo in the sample game's world, less its creatures.

const Client := preload("res://addons/throng/client.gd")
const Controls := preload("res://demo/controls.gd")
const Heard := preload("heard.gd")
const Sample := preload("res://demo/sample.gd")
const Server := preload("server.gd")
const Walker := preload("res://demo/walker.gd")
const DEMO := preload("res://demo/main.tscn")

const CREATURES: Array[String] = ["townsfolk", "guard", "wolf", "dragon", "archer"]

var demo := DEMO.instantiate()
var client: Client = demo.get_node("Client")
var controls: Controls = demo.get_node("Controls")
var walker: Walker = demo.get_node("Walker")
var heard := Heard.new(client)


## The line has some delay, since a rider sees its carrier late.
func start_demo() -> void:
	var path := OS.get_environment("THRONG_CHECKOUT") + "/services/libs/sample-game/world.toml"
	var tables := PackedStringArray()
	for table in FileAccess.get_file_as_string(path).split("\n[["):
		if table.get_slice('kind = "', 1).get_slice('"', 0) not in CREATURES:
			tables.append(table)
	var server := Server.new("\n[[".join(tables), ["--latency-ms", "40", "--jitter-ms", "20"])
	add_child(server)
	demo.set("arguments", PackedStringArray(["--url", server.url, "--name", "Ada"]))
	add_child(demo)
	await until(func() -> bool: return client.view.entities.has(client.me), "the world", 60.0)


func key(code: Key, is_down: bool) -> void:
	var event := InputEventKey.new()
	event.keycode = code
	event.physical_keycode = code
	event.pressed = is_down
	Input.parse_input_event(event)


func press(code: Key) -> void:
	key(code, true)
	key(code, false)


## Turns the camera to a place, and holds W until the player is there.
func walk_to(place: Vector3) -> void:
	var is_there := func() -> bool:
		var way := (place - walker.position) * Vector3(1, 0, 1)
		controls.rotation.y = atan2(-way.x, -way.z)
		return way.length() < 0.5
	key(KEY_W, true)
	await until(is_there, "a walk from %s to %s" % [walker.position, place], 15.0)
	key(KEY_W, false)


func jump() -> void:
	key(KEY_SPACE, true)
	await until(func() -> bool: return not walker.is_on_floor(), "the take-off")
	key(KEY_SPACE, false)
	await until(walker.is_on_floor, "the landing")


## The id of the one entity of a kind, once it is in view.
func find(kind: Sample.Kind) -> int:
	var is_kind := func(id: int) -> bool: return client.view.entities[id].kind == kind
	await until(func() -> bool: return client.view.entities.keys().any(is_kind), "kind %d" % kind)
	return client.view.entities.keys().filter(is_kind).front()


func comes_to(carrier: int, stop: Vector3, seconds: float) -> void:
	var is_there := func() -> bool:
		var motion := client.view.motion(carrier)
		return motion != null and motion.position.distance_to(stop) < 0.06
	await until(is_there, "the carrier at %s" % stop, seconds)


## The zone has the player where the demo has, and has placed it only so many times.
func check_agreement(placements: int) -> void:
	var agrees := func() -> bool:
		return client.view.motion(client.me).position.distance_to(walker.position) < 0.1
	await until(agrees, "the zone to agree on %s" % walker.position, 10.0)
	equal(heard.all("refused"), [])
	equal(heard.count("placed"), placements, "placements")
