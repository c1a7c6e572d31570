extends SceneTree
## Plays a file of frames over a loopback WebSocket to a ThrongClient and a ThrongSpawner, at 60
## frames a second, and times the two nodes in each frame. Every entity is a MeshInstance3D.
##
## On Linux, the time in which other programs had the core is left out.

const Client := preload("res://addons/throng/client.gd")
const Frames := preload("../support/frames.gd")
const Golden := preload("../support/golden.gd")
const ScriptedServer := preload("../support/scripted_server.gd")
const Spawner := preload("res://addons/throng/spawner.gd")

## The frames in which the crowd enters are reported apart.
const ARRIVAL_FRAMES := 30

var _server := ScriptedServer.new()
var _client := Client.new()
var _spawner := Spawner.new()
var _mesh := CapsuleMesh.new()
var _times: Dictionary[String, Array] = {}


func _initialize() -> void:
	Engine.max_fps = 60
	var steps := Golden.steps(OS.get_cmdline_user_args()[0])
	await _connect(steps.pop_front())
	var began_ms := Time.get_ticks_usec() / 1000.0 - float(steps[0]["at"])
	var frames := 0
	while not steps.is_empty() and _client.stage == Client.Stage.WORLD:
		await process_frame
		while not steps.is_empty() and began_ms + steps[0]["at"] <= Time.get_ticks_msec():
			_server.send(Golden.frame(steps.pop_front()))
		_time_frame(frames < ARRIVAL_FRAMES)
		frames += 1
	if _client.stage != Client.Stage.WORLD or frames <= ARRIVAL_FRAMES:
		printerr("The file is too short, or its frames break the protocol.")
		quit(1)
		return
	print("%d nodes; milliseconds in the client and the spawner:" % _spawner.get_child_count())
	print("%-22s %6s %6s %6s %6s %6s" % ["", "frames", "mean", "median", "p99", "most"])
	for title in _times:
		_report(title, _times[title])
	quit()


func _connect(start: Dictionary) -> void:
	_spawner.client = _client
	_spawner.spawn_function = _make_figure
	for node: Node in [_server, _client, _spawner]:
		root.add_child(node)
	_client.play(_server.url, "bench", "Ada")
	while not _server.has_hello():
		await process_frame
	_server.send(Frames.welcome(start["tick_ms"], start["gravity"]))
	while _client.stage != Client.Stage.WORLD:
		await process_frame
	_client.set_process(false)
	_spawner.set_process(false)


func _make_figure(_entity: RefCounted) -> Node3D:
	var figure := MeshInstance3D.new()
	figure.mesh = _mesh
	return figure


func _time_frame(is_arrival: bool) -> void:
	var bytes := _client.received_bytes
	var began := _running_microseconds()
	_client.notification(Node.NOTIFICATION_PROCESS)
	var polled := _running_microseconds()
	_spawner.notification(Node.NOTIFICATION_PROCESS)
	var placed := _running_microseconds()
	if is_arrival:
		_note("while the crowd enters", placed - began)
		return
	var has_tick := _client.received_bytes > bytes
	_note("all frames after that", placed - began)
	_note("frames with a tick" if has_tick else "frames without one", placed - began)
	if has_tick:
		_note("decoding a tick", polled - began)
	_note("placing", placed - polled)


func _running_microseconds() -> int:
	var waited := _waited_microseconds()
	var now := Time.get_ticks_usec()
	# A wait between the two readings would be counted on the wrong side of the clock's.
	return now - waited if waited == _waited_microseconds() else _running_microseconds()


func _waited_microseconds() -> int:
	var file := FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ)
	return roundi(file.get_line().get_slice(" ", 1).to_int() / 1000.0) if file else 0


func _note(title: String, microseconds: int) -> void:
	var times: Array = _times.get_or_add(title, [])
	times.append(microseconds / 1000.0)


func _report(title: String, times: Array) -> void:
	times.sort()
	var sum := 0.0
	for time: float in times:
		sum += time
	var row := [title, times.size(), sum / times.size()]
	for share: float in [0.5, 0.99, 1.0]:
		row.append(times[ceili(times.size() * share) - 1])
	print("%-22s %6d %6.2f %6.2f %6.2f %6.2f" % row)
