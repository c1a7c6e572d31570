extends "../support/client_case.gd"
## A CharacterBody3D runs and jumps through an exported scene, with the zone's checks enforced, for
## SCENE_SECONDS. A refusal is shown with the moves that led to it.

const Exporter := preload("res://addons/throng/exporter.gd")
const Steering := preload("res://addons/throng/internal/steering.gd")
const Walker := preload("res://demo/walker.gd")
const Yard := preload("../support/yard.gd")
const WALKER := preload("res://demo/walker.tscn")

const WORLD := """
[[zone]]
name = "yard"
min = [-25, -5, -25]
max = [25, 30, 25]
entrance = [0, 0, 0]
collision = "%s"
collision_axes = "godot"
collision_check = "enforce"
speed_check = "enforce"
"""

var _walker: Walker
var _random := RandomNumberGenerator.new()
var _moves: Array[Steering.Report] = []
var _stop := 0
var _goal := Yard.TOUR[0]
var _goal_seconds := 6.0
var _jumpiness := 0.0
var _seen: Dictionary[String, float] = {"metres": 0, "jumps": 0, "head bumps": 0, "highest": 0}
var _touched: Dictionary[Object, bool] = {}


func _physics_process(delta: float) -> void:
	if not _walker or not _walker.player.can_move:
		return
	_count()
	var way := (_goal - _walker.position) * Vector3(1, 0, 1)
	_goal_seconds -= delta
	if way.length() < 0.5 or _goal_seconds < 0.0:
		_choose_goal()
	_walker.wish = way.normalized() if _jumpiness >= 0.0 else Vector3.ZERO
	var is_stuck := _walker.is_on_wall() and _random.randf() < 0.03
	var is_under_roof := absf(_walker.position.x - 13.0) < 3.0 and absf(_walker.position.z) < 1.0
	_walker.wants_jump = is_stuck or is_under_roof or _random.randf() < _jumpiness


func _process(_delta: float) -> void:
	var sent := client._connection.session.steering._sent
	if sent and (_moves.is_empty() or _moves[-1] != sent):
		_moves.append(sent)


func test_a_character_body_is_never_corrected_in_an_exported_scene() -> void:
	var seconds := maxf(OS.get_environment("SCENE_SECONDS").to_float(), 20.0)
	_random.seed = OS.get_environment("SEED").to_int()
	var yard := Yard.new()
	add_child(yard)
	await get_tree().process_frame
	equal(Exporter.export_collision(yard, scratch("yard.obj")), "")
	var url := add_server(WORLD % scratch("yard.obj")).url
	_walker = WALKER.instantiate()
	_walker.get_node("Player").set("client", client)
	add_child(_walker)
	client.refused.connect(_on_refused)
	client.play(url, "guest:ada", "Ada")
	await sees_itself()
	await sleep(seconds)
	print(
		(
			"       %d s: %d moves, %d things touched, %s"
			% [seconds, _moves.size(), _touched.size(), _seen]
		)
	)
	equal([heard.count("placed"), heard.count("refused"), heard.count("reconnecting")], [1, 0, 0])
	check(_seen["metres"] > 3.0 * seconds and _seen["highest"] > 1.9, "it has run and climbed")
	check(_seen["jumps"] > 0 and _seen["head bumps"] > 0, "it has jumped, under the ceiling too")
	await _check_that_walls_are_enforced()


func _check_that_walls_are_enforced() -> void:
	var from := _walker.position
	_walker.free()
	await sleep(1.5)
	client.refused.disconnect(_on_refused)
	client.steer(Motion.new(Vector3(from.x, -3, from.z)))
	await hear("refused")
	equal(heard.refusal().name, "MOVE_BLOCKED", "a move through the floor")


## A tour of the features, and then a longer time at random, with stops and runs of jumps.
func _choose_goal() -> void:
	_stop = (_stop + 1) % (4 * Yard.TOUR.size())
	if _stop < Yard.TOUR.size():
		_goal = Yard.TOUR[_stop]
		_goal_seconds = 4.0
		_jumpiness = 0.0
	else:
		_goal = Vector3(_random.randf_range(-23, 23), 0, _random.randf_range(-23, 23))
		_jumpiness = [-1.0, 0.0, 0.02, 0.02, 0.05, 1.0][_random.randi() % 6]
		_goal_seconds = _random.randf_range(0.2, 1.5 if _jumpiness < 0.0 else 5.0)


func _count() -> void:
	_seen["metres"] += _walker.get_position_delta().length()
	_seen["jumps"] += int(_walker.wants_jump and _walker.velocity.y == _walker.player.jump_speed)
	_seen["head bumps"] += int(_walker.is_on_ceiling())
	_seen["highest"] = maxf(_seen["highest"], _walker.position.y)
	for index in _walker.get_slide_collision_count():
		_touched[_walker.get_slide_collision(index).get_collider()] = true


func _on_refused(refusal: RefCounted) -> void:
	var lines := PackedStringArray([str(refusal)])
	for move: Steering.Report in _moves.slice(-9):
		var motion := move.motion
		var floor_text := "floor %.2f" % motion.floor_height if motion.airborne else "on foot"
		lines.append(
			"%d ms: %.3v, %.2v, %s" % [move.time_ms, motion.position, motion.velocity, floor_text]
		)
	check(false, "\n           ".join(lines))
