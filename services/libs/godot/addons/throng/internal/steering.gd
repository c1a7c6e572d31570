extends RefCounted
## When the player's own motion is sent: when the server's prediction of it goes wrong, and a few
## times a second while it moves.

const Motion := preload("../motion.gd")
const Writer := preload("../writer.gd")

const REPEAT_MS := 240.0
## Keeps any frame rate under the server's limit on messages.
const SPACING_MS := 30.0
## A prediction that will be wrong this soon is replaced now.
const LOOK_AHEAD_SECONDS := 0.05
const TOLERANCE_METRES := 0.05
const TOLERANCE_DEGREES := 5.0

var _placement := 0
var _wanted: Report
## Null until the first placement.
var _sent: Report


func place(counter: int, motion: Motion, carrier: int, now_ms: float) -> void:
	_placement = counter
	_wanted = null
	_sent = Report.new(motion, carrier, now_ms - SPACING_MS, 0.0)


## The motion is as of `age_ms` ago.
func steer(motion: Motion, carrier: int, now_ms: float, age_ms: float) -> void:
	_wanted = Report.new(motion, carrier, now_ms, age_ms)


## The Move to send now, or null.
func due(now_ms: float, gravity: float) -> Writer:
	if not _sent or not _wanted or now_ms - _sent.given_ms < SPACING_MS:
		return null
	var wanted := _wanted
	_wanted = null
	if not _is_needed(wanted, gravity):
		return null
	_sent = wanted
	return _encode(wanted)


func _is_needed(wanted: Report, gravity: float) -> bool:
	var actual := wanted.motion
	var elapsed_ms := wanted.time_ms - _sent.time_ms
	var predicted := _sent.motion.after(elapsed_ms / 1000.0, gravity)
	if wanted.carrier != _sent.carrier or not actual.has_finite_numbers():
		return true
	if predicted.pose != actual.pose or predicted.airborne != actual.airborne:
		return true
	if absf(Motion.turn(predicted.heading, actual.heading)) > TOLERANCE_DEGREES:
		return true
	if _is_still(actual):
		# A stop must name the exact resting place.
		var resting := (actual.position * 100.0).round()
		return not _is_still(predicted) or (predicted.position * 100.0).round() != resting
	var soon := actual.after(LOOK_AHEAD_SECONDS, gravity).position
	var predicted_soon := predicted.after(LOOK_AHEAD_SECONDS, gravity).position
	return (
		elapsed_ms >= REPEAT_MS
		or predicted.position.distance_to(actual.position) > TOLERANCE_METRES
		or predicted_soon.distance_to(soon) > TOLERANCE_METRES
	)


func _encode(report: Report) -> Writer:
	var motion := report.motion
	var move := Writer.new().add_int(1, roundi(report.time_ms) & 0xffff_ffff)
	if _placement != 0:
		move.add_int(2, _placement)
	move.add_vector3(3, motion.position).add_vector3(4, motion.velocity)
	if motion.heading != 0.0:
		move.add_float(5, motion.heading)
	if motion.pose != 0:
		move.add_int(6, motion.pose)
	if motion.airborne:
		move.add_float(7, motion.floor_height)
	if report.carrier != 0:
		move.add_int(8, report.carrier)
	return move


static func _is_still(motion: Motion) -> bool:
	return not motion.airborne and motion.velocity == Vector3.ZERO


class Report:
	var motion: Motion
	var carrier: int
	## When the game gave it, and when the player was there.
	var given_ms: float
	var time_ms: float

	func _init(moving: Motion, riding: int, now_ms: float, age_ms: float) -> void:
		# Copied, since a game may go on to change it in place.
		motion = moving.copy()
		carrier = riding
		given_ms = now_ms
		time_ms = now_ms - age_ms
