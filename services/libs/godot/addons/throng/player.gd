class_name ThrongPlayer
extends Node
## Makes its parent, a [CharacterBody3D] with its origin at its feet, the local player.
##
## The game's own script moves the body, within [member speed], [member jump_speed] and
## [member gravity]. This node reports the moves, obeys placements, and rides carriers.

const _Client := preload("client.gd")
const _Motion := preload("motion.gd")
const _Spawner := preload("spawner.gd")

## Less than this in one physics step is the noise of collisions, not a move.
const _STILL_METRES := 0.001
## How far the physics' clock may stray from the real one before it is set again.
const _MAX_DRIFT_SECONDS := 0.05
const _FLOOR_SEARCH_METRES := 200.0
## A rider who is further above the deck than this has left it.
const _DECK_REACH_METRES := 9.0
const _MAX_FALL_SPEED := 120.0
const _PROBE_METRES := 0.2

## Set it before the player is ready.
@export var client: _Client
## For riding: what shows the carriers, and their kinds. A deck must be a plain [StaticBody3D].
@export var spawner: _Spawner
@export var carrier_kinds := PackedInt32Array()

## Whether the game may move the body now. It may not until it is placed in this zone, while the
## client reconnects, or while the carrier that it was put on has yet to come into view.
var can_move: bool:
	get:
		return _is_placed and client.me != 0 and (carrier == 0 or _deck() != null)
## What the server allows now, in metres a second.
var speed := 0.0
var jump_speed := 0.0
var flying := false
var gravity: float:
	get:
		return client.gravity
## The game's number for the stance, which is sent with the moves.
var pose := 0
## The id of the entity that the player rides, or 0.
var carrier := 0

var _body: CharacterBody3D
var _is_placed := false
## As of the last physics step, and relative to the carrier if there is one.
var _motion := _Motion.new()
## Where the body was in the world when `_motion` was last right.
var _position := Vector3.ZERO
var _knock_back := Vector3.ZERO
## The time of the last physics step. Steps come in bursts, so the real clock would not match them.
var _step_seconds := 0.0
var _has_stepped := false


func _init() -> void:
	# After the spawner has placed the carriers, and after the game has moved the body.
	process_priority = -100
	process_physics_priority = 100


func _ready() -> void:
	_body = get_parent() as CharacterBody3D
	if not _body or not client:
		push_error("%s needs a CharacterBody3D as its parent, and a client." % get_path())
		process_mode = PROCESS_MODE_DISABLED
		return
	client.placed.connect(_on_placed)
	client.placed_aboard.connect(_on_placed_aboard)
	client.mobility_changed.connect(_on_mobility_changed)
	client.reconnecting.connect(_on_reconnecting.unbind(1))


func _physics_process(delta: float) -> void:
	_step_seconds += delta
	if not can_move:
		return
	var velocity := Vector3.ZERO
	if _body.global_position.distance_to(_position) > _STILL_METRES:
		velocity = (_body.global_position - _position) / delta
	var airborne := not flying and not _body.is_on_floor()
	var ground := _ground_below()
	var ridden := carrier
	_choose_carrier(ground)
	var motion := _Motion.new(_body.global_position, velocity, _body.global_rotation_degrees.y)
	motion.pose = pose
	motion.airborne = airborne
	if airborne:
		var below: Vector3 = ground.get("position", motion.position)
		motion.floor_height = minf(below.y, motion.position.y)
		# A body that is wedged gathers speed, and yet does not fall.
		motion.velocity.y = maxf(_body.velocity.y, minf(velocity.y, 0.0))
	else:
		_knock_back = Vector3.ZERO
	motion.velocity = _allowed(motion.velocity, airborne)
	if carrier != 0:
		motion = motion.to_carrier(_deck())
	# Rounding would otherwise make a rider who stands still creep, and send moves.
	if velocity == Vector3.ZERO and carrier == ridden:
		motion.position = _motion.position
	else:
		_position = _body.global_position
	_motion = motion
	_has_stepped = true


func _process(_delta: float) -> void:
	var now := Time.get_ticks_usec() / 1_000_000.0
	if absf(now - _step_seconds) > _MAX_DRIFT_SECONDS:
		_step_seconds = now
	if not can_move:
		return
	if carrier != 0:
		_put(_motion.to_world(_deck()))
	if _has_stepped:
		_has_stepped = false
		client.steer(_motion, carrier, now - _step_seconds)


## The carrier as it is drawn, or null. It has no velocity, so the body's stays its own pace.
func _deck() -> _Motion:
	var drawn := client.view.motion(carrier)
	return _Motion.new(drawn.position, Vector3.ZERO, drawn.heading) if drawn else null


## The "position" and "collider" of what is straight below the feet, or nothing.
func _ground_below() -> Dictionary:
	var feet := _body.global_position
	var ray := PhysicsRayQueryParameters3D.create(
		feet + Vector3.UP * _PROBE_METRES,
		feet + Vector3.DOWN * _FLOOR_SEARCH_METRES,
		_body.collision_mask,
		[_body.get_rid()]
	)
	return _body.get_world_3d().direct_space_state.intersect_ray(ray)


## The player boards by standing on a deck, and stays aboard while it is above that deck.
func _choose_carrier(ground: Dictionary) -> void:
	# A carrier that the game does not show has no deck to walk off.
	if not spawner or (carrier != 0 and not spawner.node_of(carrier)):
		return
	var below: Vector3 = ground.get("position", Vector3.INF)
	var height := absf(_body.global_position.y - below.y)
	var collider: Object = ground.get("collider")
	if _body.is_on_floor():
		# On an edge, what holds the body up is not beneath its middle.
		var contact := KinematicCollision3D.new()
		var probe := Vector3.DOWN * _PROBE_METRES
		if height > _PROBE_METRES and _body.test_move(_body.global_transform, probe, contact):
			collider = contact.get_collider()
		carrier = _carrier_of(collider)
	elif height > _DECK_REACH_METRES or _carrier_of(collider) != carrier:
		carrier = 0


func _carrier_of(collider: Object) -> int:
	var entity := spawner.entity_of(collider as Node)
	if entity and (entity.id == carrier or carrier_kinds.has(entity.kind)):
		return entity.id
	return 0


## Steps, landings and pushes make one step's velocity jump about. It only predicts, so it is kept
## to what the server takes. The position is always the true one.
func _allowed(velocity: Vector3, airborne: bool) -> Vector3:
	var most := maxf(speed, Vector2(_knock_back.x, _knock_back.z).length())
	var along := Vector2(velocity.x, velocity.z).limit_length(most)
	var upward := clampf(velocity.y, -_MAX_FALL_SPEED, maxf(jump_speed, _knock_back.y))
	if not airborne:
		var steepest := speed if flying else minf(speed, 2.0 * along.length())
		upward = clampf(velocity.y, -steepest, steepest)
	return Vector3(along.x, upward, along.y)


func _put(motion: _Motion) -> void:
	_body.global_position = motion.position
	_body.global_rotation_degrees.y = motion.heading
	_position = _body.global_position


func _on_placed(motion: _Motion) -> void:
	_is_placed = true
	_has_stepped = false
	carrier = 0
	_motion = motion.copy()
	_knock_back = motion.velocity
	_put(motion)
	_body.velocity = motion.velocity
	_body.reset_physics_interpolation()


func _on_placed_aboard(id: int, motion: _Motion) -> void:
	carrier = id
	_motion = motion.copy()
	_knock_back = motion.velocity
	var deck_angle := _body.global_rotation.y - deg_to_rad(motion.heading)
	_body.velocity = motion.velocity.rotated(Vector3.UP, deck_angle)


func _on_mobility_changed(new_speed: float, new_jump_speed: float, may_fly: bool) -> void:
	speed = new_speed
	jump_speed = new_jump_speed
	flying = may_fly


func _on_reconnecting() -> void:
	_is_placed = false
