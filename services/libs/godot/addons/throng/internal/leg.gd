extends RefCounted
## One trajectory of a track, in metres, and the straight blend that leads into it.
##
## A place is a Vector4 of x, y, z and the heading, so that one step of the script moves all four.

const Motion := preload("../motion.gd")
const Trajectory := preload("trajectory.gd")

const MAX_LATE_MS := 250.0

## The blend lasts from `from_ms` to `until_ms`. Without one, the two are equal.
var from_ms := 0.0
var until_ms := 0.0
## The blend's first place, and how that changes in a millisecond.
var from: Vector4
var blend_rate: Vector4
## The same for the trajectory, without gravity.
var start_ms := 0.0
var start: Vector4
var rate: Vector4
## NAN for a line.
var floor_height := NAN
var pose := 0
var carrier := 0

var _gravity: float


func _init(gravity: float) -> void:
	_gravity = gravity


func assign(path: Trajectory, received_ms: float, tick_ms: float) -> void:
	from_ms = received_ms
	until_ms = received_ms
	start_ms = path.start_tick * tick_ms
	start = Vector4(path.x, path.y, path.z, path.heading * 100 + path.heading_hundredths) / 100.0
	rate = Vector4(path.vx, path.vy, path.vz, 0) / 100_000.0
	floor_height = (path.y - path.fall) / 100.0 if path.is_arc else NAN
	pose = path.pose
	carrier = path.carrier


## After `assign`: starts from another place, and joins the trajectory no sooner than `soonest_ms`.
func blend(place: Vector4, begin_ms: float, soonest_ms: float, tick_ms: float) -> void:
	# News that is late, by a slow lane or a starved connection, has a larger error to hide.
	var late_ms := clampf(begin_ms - start_ms + tick_ms, 0.0, MAX_LATE_MS)
	var end_ms := maxf(begin_ms + tick_ms + 2.0 * late_ms, soonest_ms)
	var way := place_at(end_ms) - place
	way.w = Motion.turn(0.0, way.w)
	from_ms = begin_ms
	until_ms = end_ms
	from = place
	blend_rate = way / (end_ms - begin_ms)


func place_at(time_ms: float) -> Vector4:
	if time_ms < until_ms and from_ms < until_ms:
		return from + blend_rate * maxf(time_ms - from_ms, 0.0)
	var age_ms := maxf(time_ms - start_ms, 0.0)
	var place := start + rate * age_ms
	if not is_nan(floor_height):
		var seconds := age_ms / 1000.0
		place.y -= 0.5 * _gravity * seconds * seconds
		if place.y <= floor_height and rate.y * 1000.0 <= _gravity * seconds:
			place.y = floor_height
	return place


func motion_at(time_ms: float) -> Motion:
	var motion := Motion.new(_xyz(start), _xyz(rate) * 1000.0)
	if not is_nan(floor_height):
		motion.airborne = true
		motion.floor_height = floor_height
		motion = motion.after(maxf(time_ms - start_ms, 0.0) / 1000.0, _gravity)
	var place := place_at(time_ms)
	motion.position = _xyz(place)
	motion.heading = place.w
	motion.pose = pose
	return motion


static func _xyz(vector: Vector4) -> Vector3:
	return Vector3(vector.x, vector.y, vector.z)
