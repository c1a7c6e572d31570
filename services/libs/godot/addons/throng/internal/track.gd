extends RefCounted
## One entity's path through time: its trajectories, each joined to the one before by a short blend,
## so that the path has no gaps except at teleports. A rider's are relative to its carrier.
##
## A crowd brings ten thousand trajectories a second, and GDScript's objects and calls are slow.
## So legs are kept as numbers in two arrays, and `follow_line` and `write_piece` make no Leg.

## A leg's entries in `_numbers`, and in `_vectors`.
enum { FROM_MS, UNTIL_MS, START_MS, FLOOR, POSE, CARRIER, NUMBERS }
enum { FROM, BLEND_RATE, START, RATE, VECTORS }

const Clock := preload("clock.gd")
const Leg := preload("leg.gd")

## How far behind the drawn time the path is kept.
const HISTORY_MS := 500.0
const MAX_LEGS := 256
## Old legs are dropped when this many have been added.
const TRIM_EVERY := 16

## How many enters it serves whose leave has not been drawn.
var enters := 0
## Of the newest trajectory.
var teleports := 0
var carrier := 0
## Whether `follow_line` may add the next one: the newest is a line in the world's frame.
var is_plain := false

var _clock: Clock
var _tick_ms: float
var _gravity: float
var _numbers := PackedFloat64Array()
var _vectors := PackedVector4Array()
var _count := 0
var _trim_at := TRIM_EVERY
## The placer's columns and this track's row in them, or -1.
var _pieces: PackedVector4Array
var _piece_times: PackedFloat64Array
var _row := -1


func _init(clock: Clock, tick_ms: float, gravity: float) -> void:
	_clock = clock
	_tick_ms = tick_ms
	_gravity = gravity


func add(leg: Leg) -> void:
	_numbers.append_array([leg.from_ms, leg.until_ms, leg.start_ms])
	_numbers.append_array([leg.floor_height, leg.pose, leg.carrier])
	_vectors.append_array([leg.from, leg.blend_rate, leg.start, leg.rate])
	carrier = leg.carrier
	is_plain = carrier == 0 and is_nan(leg.floor_height)
	_count += 1
	if _row >= 0:
		_piece_times[_row + 1] = -INF
	if _count >= _trim_at:
		_trim()


## What `add` does with a blended line that starts at the tick that brought it, only sooner. It
## returns false instead after a teleport, or unless the track `is_plain`.
func follow_line(
	tick: int, start: Vector4, rate: Vector4, pose: int, its_teleports: int, drawn_ms: float
) -> bool:
	if not is_plain or its_teleports != teleports:
		return false
	var start_ms := tick * _tick_ms
	var last_from_ms := _numbers[FROM_MS - NUMBERS]
	var last_until_ms := _numbers[UNTIL_MS - NUMBERS]
	var due_ms := start_ms - _tick_ms
	var begin_ms := maxf(maxf(due_ms, drawn_ms), last_from_ms)
	var from: Vector4
	if begin_ms < last_until_ms:
		from = _vectors[FROM - VECTORS] + _vectors[BLEND_RATE - VECTORS] * (begin_ms - last_from_ms)
	else:
		var age_ms := maxf(begin_ms - _numbers[START_MS - NUMBERS], 0.0)
		from = _vectors[START - VECTORS] + _vectors[RATE - VECTORS] * age_ms
	var late_ms := minf(begin_ms - due_ms, Leg.MAX_LATE_MS)
	var end_ms := maxf(begin_ms + _tick_ms + 2.0 * late_ms, last_until_ms)
	var way := start + rate * (end_ms - start_ms) - from
	way.w = fposmod(way.w + 180.0, 360.0) - 180.0
	_numbers.append(begin_ms)
	_numbers.append(end_ms)
	_numbers.append(start_ms)
	_numbers.append(NAN)
	_numbers.append(pose)
	_numbers.append(0.0)
	_vectors.append(from)
	_vectors.append(way / (end_ms - begin_ms))
	_vectors.append(start)
	_vectors.append(rate)
	_count += 1
	if _row >= 0 and begin_ms < _piece_times[_row + 1]:
		_piece_times[_row + 1] = begin_ms
	if _count >= _trim_at:
		_trim()
	return true


func leg_at(time_ms: float) -> Leg:
	var index := _count - 1
	while index > 0 and _numbers[index * NUMBERS] > time_ms:
		index -= 1
	var leg := Leg.new(_gravity)
	var first := index * NUMBERS
	leg.from_ms = _numbers[first + FROM_MS]
	leg.until_ms = _numbers[first + UNTIL_MS]
	leg.start_ms = _numbers[first + START_MS]
	leg.floor_height = _numbers[first + FLOOR]
	leg.pose = int(_numbers[first + POSE])
	leg.carrier = int(_numbers[first + CARRIER])
	first = index * VECTORS
	leg.from = _vectors[first + FROM]
	leg.blend_rate = _vectors[first + BLEND_RATE]
	leg.start = _vectors[first + START]
	leg.rate = _vectors[first + RATE]
	return leg


## Has the track keep two entries of each array, from `row` on: a place and its rate, and the times
## at which it has that place and at which the straight piece ends. A row of -1 undoes it.
func attach(pieces: PackedVector4Array, piece_times: PackedFloat64Array, row: int) -> void:
	_pieces = pieces
	_piece_times = piece_times
	_row = row
	if row >= 0:
		_piece_times[row + 1] = -INF


## Writes the straight piece that holds this time. It returns false if the path is not straight
## there, as in the air or on a carrier.
func write_piece(time_ms: float) -> bool:
	var index := _count - 1
	var first := index * NUMBERS
	var end_ms := INF
	while _numbers[first] > time_ms:
		# While the clock is held, an arc is drawn before its time.
		if index == 0 or not is_nan(_numbers[first + FLOOR]):
			return false
		end_ms = minf(end_ms, _numbers[first])
		index -= 1
		first -= NUMBERS
	if _numbers[first + CARRIER] != 0.0 or not is_nan(_numbers[first + FLOOR]):
		return false
	var until_ms := _numbers[first + UNTIL_MS]
	if time_ms < until_ms:
		index *= VECTORS
		_piece_times[_row] = _numbers[first]
		_piece_times[_row + 1] = minf(end_ms, until_ms)
	else:
		index = index * VECTORS + START
		if time_ms < _numbers[first + START_MS]:
			return false
		_piece_times[_row] = _numbers[first + START_MS]
		_piece_times[_row + 1] = end_ms
	_pieces[_row] = _vectors[index]
	_pieces[_row + 1] = _vectors[index + 1]
	return true


func _trim() -> void:
	var oldest_ms := _clock.drawn_ms - HISTORY_MS
	var dropped := maxi(_count + TRIM_EVERY - MAX_LEGS, 0)
	while dropped + 1 < _count and _numbers[(dropped + 1) * NUMBERS] < oldest_ms:
		dropped += 1
	_numbers = _numbers.slice(dropped * NUMBERS)
	_vectors = _vectors.slice(dropped * VECTORS)
	_count -= dropped
	_trim_at = _count + TRIM_EVERY
