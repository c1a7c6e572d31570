class_name ThrongMotion
extends RefCounted
## How something moves from one instant on, in metres and seconds. Throng's axes are Godot's.

## Of the feet.
var position: Vector3
var velocity: Vector3
## A node's [code]rotation_degrees.y[/code]. At 0 it faces +Z, as a glTF model does.
var heading: float
## The game's number for a stance, such as sitting or swimming.
var pose := 0
## Whether gravity applies.
var airborne := false
## While [member airborne]: the height at which the arc ends.
var floor_height := 0.0


func _init(at := Vector3.ZERO, moving := Vector3.ZERO, facing := 0.0) -> void:
	position = at
	velocity = moving
	heading = facing


## The shortest turn between two headings, from -180 to 180 degrees.
static func turn(from: float, to: float) -> float:
	return fposmod(to - from + 180.0, 360.0) - 180.0


func copy() -> ThrongMotion:
	var other := new(position, velocity, heading)
	other.pose = pose
	other.airborne = airborne
	other.floor_height = floor_height
	return other


## The motion some seconds later. An arc that has come down goes on along its floor.
func after(seconds: float, gravity: float) -> ThrongMotion:
	var later := copy()
	later.position += velocity * seconds
	if airborne:
		later.position.y -= 0.5 * gravity * seconds * seconds
		later.velocity.y -= gravity * seconds
		if later.position.y <= floor_height and later.velocity.y <= 0.0:
			later.position.y = floor_height
			later.velocity.y = 0.0
			later.airborne = false
	return later


## From a carrier's frame to the world's, given the carrier's motion at the same instant.
func to_world(carrier: ThrongMotion) -> ThrongMotion:
	var frame := carrier.to_transform()
	var world := copy()
	world.position = frame * position
	world.velocity = frame.basis * velocity + carrier.velocity
	world.heading = turn(0.0, heading + carrier.heading)
	world.floor_height += carrier.position.y
	return world


## The inverse of [method to_world].
func to_carrier(carrier: ThrongMotion) -> ThrongMotion:
	var back := carrier.to_transform().basis.transposed()
	var relative := copy()
	relative.position = back * (position - carrier.position)
	relative.velocity = back * (velocity - carrier.velocity)
	relative.heading = turn(carrier.heading, heading)
	relative.floor_height -= carrier.position.y
	return relative


func to_transform() -> Transform3D:
	return Transform3D(Basis(Vector3.UP, deg_to_rad(heading)), position)


func has_finite_numbers() -> bool:
	return position.is_finite() and velocity.is_finite() and is_finite(heading + floor_height)
