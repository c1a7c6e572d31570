extends CharacterBody3D
## The local player's controller. It is ordinary Godot, but for taking its limits from its Player.

const Player := preload("../addons/throng/player.gd")

const RADIUS := 0.3
const STEP_METRES := 0.45
const GROUND_ACCELERATION := 70.0
const AIR_ACCELERATION := 18.0
const TURN_RATE := 14.0
## What the player may walk onto. The sea's floor is solid, but not on it.
const GROUND_LAYER := 1

## Where to go, as a level vector of up to length 1.
var wish := Vector3.ZERO
var wants_jump := false

@onready var player: Player = $Player


func _physics_process(delta: float) -> void:
	if not player.can_move:
		return
	var acceleration := GROUND_ACCELERATION if is_on_floor() else AIR_ACCELERATION
	var along := Vector3(velocity.x, 0, velocity.z)
	along = _kept_over_ground(along.move_toward(wish * player.speed, acceleration * delta), delta)
	velocity = Vector3(along.x, velocity.y, along.z)
	if not is_on_floor():
		velocity.y -= player.gravity * delta
	elif wants_jump:
		velocity.y = player.jump_speed
	else:
		_step_up(along * delta)
	if wish != Vector3.ZERO and player.speed > 0.0:
		rotation.y = rotate_toward(rotation.y, atan2(wish.x, wish.z), TURN_RATE * delta)
	move_and_slide()


## An edge with nothing below stops the player, who slides along it.
func _kept_over_ground(along: Vector3, delta: float) -> Vector3:
	if along == Vector3.ZERO or _ground_at(global_position).is_empty():
		return along
	for tried: Vector3 in [along, along * Vector3.RIGHT, along * Vector3.BACK]:
		var ahead := global_position + tried * delta + tried.normalized() * RADIUS
		if not _ground_at(ahead).is_empty() or test_move(global_transform, tried * delta):
			return tried
	return Vector3.ZERO


## CharacterBody3D climbs no steps by itself.
func _step_up(step: Vector3) -> void:
	var hit := KinematicCollision3D.new()
	if step == Vector3.ZERO or not test_move(global_transform, step, hit):
		return
	var top := _ground_at(global_position + step + step.normalized() * RADIUS)
	if top.is_empty() or hit.get_angle() <= floor_max_angle:
		return
	var tread: Vector3 = top["position"]
	var normal: Vector3 = top["normal"]
	var rise := Vector3.UP * (tread.y - global_position.y + 0.01)
	if rise.y <= 0.02 or normal.angle_to(Vector3.UP) > floor_max_angle:
		return
	if not test_move(global_transform, rise):
		if not test_move(global_transform.translated(rise), step):
			global_position += rise


func _ground_at(feet: Vector3) -> Dictionary:
	var ray := PhysicsRayQueryParameters3D.create(
		feet + Vector3.UP * STEP_METRES, feet + Vector3.DOWN * 100.0, GROUND_LAYER, [get_rid()]
	)
	return get_world_3d().direct_space_state.intersect_ray(ray)
