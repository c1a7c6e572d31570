extends "bits.gd"
## Reads one value of Block.packed, and applies each row to the entity that it names.

const Known := preload("known.gd")
const Timeline := preload("timeline.gd")

const MAX_STEP := 256
const MAX_ID := (1 << 31) - 1
## By a row's first four bits, which are a run's zero and eighths, or another kind's three and one
## more: its Known.Row, 48 less the bits that it uses, and the order of its positions times 256.
const HEAD_ROWS: PackedInt32Array = [4, 4, 4, 4, 4, 4, 4, 4, 0, 0, 1, 1, 2, 2, 3, 3]
const HEAD_LEFTOVERS: PackedInt32Array = [
	44, 44, 44, 44, 44, 44, 44, 44, 45, 45, 45, 45, 45, 45, 45, 45
]
const HEAD_TABLES: PackedInt32Array = [0, 0, 0, 0, 0, 0, 0, 0, 768, 768, 0, 0, 0, 0, 512, 512]

var _step: int
var _heading_step: int
var _has_heights: bool
var _has_arcs: bool
var _has_poses: bool
var _tick: int
var _tick_ms: int
var _gravity: int


## Returns what was wrong, or an empty string.
func apply(entities: Dictionary[int, Known], lane: int, tick: int, timeline: Timeline) -> String:
	_tick = tick
	_tick_ms = timeline.tick_ms
	_gravity = roundi(clampf(timeline.gravity * 100.0, 0.0, 100_000.0))
	var count := number(0) + 1
	_step = number(2) + 1
	_heading_step = number(2) + 1
	_has_heights = flag()
	_has_arcs = flag()
	_has_poses = flag()
	var gap_order := number(0)
	if has_failed() or _step > MAX_STEP or _heading_step > MAX_STEP or gap_order > MAX_WIDTH:
		fail("the header is out of range")
		return _error
	var id := number(10) + 1
	var is_flat := not (_has_heights or _has_arcs or _has_poses)
	var moved := timeline.moved
	for index in count:
		var known: Known = entities.get(id)
		if id > MAX_ID or known == null or known.lanes & lane == 0:
			fail("entity %d was named before its enter" % id)
			break
		# Most rows have no change of velocity and only short numbers, which one read of 56 bits
		# holds. Looking them up here saves the four calls that `_apply_row` takes.
		var ahead := _bytes.decode_s64(_first - (_at >> 3)) >> (8 - (_at & 7))
		var head := ahead >> 52 & 15
		var row := HEAD_ROWS[head]
		var left := HEAD_LEFTOVERS[head]
		var turn := _short_signed[256 | ahead >> left & 255]
		left -= turn & 15
		var dx := _short_signed[HEAD_TABLES[head] | ahead >> left & 255]
		left -= dx & 15
		var dz := _short_signed[HEAD_TABLES[head] | ahead >> left & 255]
		var is_valid := false
		if is_flat and head < 12 and turn * dx * dz != 0 and known.vy == 0 and not known.is_arc:
			_at += 48 - left + (dz & 15)
			dx >>= 4
			dz >>= 4
			if head < 8:
				dx *= _step
				dz *= _step
			turn = (turn >> 4) * _heading_step
			is_valid = known.apply_row(row, turn, head, _step, 0, 0, dx, dz, tick, _tick_ms)
		else:
			is_valid = _apply_row(known, row, head)
		if not is_valid:
			fail("entity %d rides, or its position or velocity is out of range" % id)
			break
		moved.append(known)
		if _at > _end:
			break
		if index + 1 < count:
			id += 1 + number(gap_order)
	return finish()


func _apply_row(known: Known, row: int, head: int) -> bool:
	_at += 48 - HEAD_LEFTOVERS[head]
	var turn := signed(5) if row == Known.Row.EXACT else signed(1) * _heading_step
	var dvx := 0
	var dvz := 0
	var order := HEAD_TABLES[head] >> PEEK_BITS
	var unit := _step if row == Known.Row.RUN or row == Known.Row.STEER else 1
	if row == Known.Row.STEER:
		dvx = signed(3) * 4 * unit
		dvz = signed(3) * 4 * unit
	elif row == Known.Row.EXACT:
		dvx = signed(8)
		dvz = signed(8)
	var dx := signed(order) * unit
	var dz := signed(order) * unit
	if _has_heights or _has_arcs or known.vy != 0 or known.is_arc:
		if not _apply_height(known, row, order, unit):
			return false
	if _has_poses:
		var pose_code := number(0)
		if pose_code > 0:
			known.pose = pose_code - 1
	return known.apply_row(row, turn, head, _step, dvx, dvz, dx, dz, _tick, _tick_ms)


func _apply_height(known: Known, row: int, order: int, unit: int) -> bool:
	var dvy := 0
	var dy := 0
	if _has_heights:
		if row > Known.Row.STAND:
			dvy = signed(4) if row == Known.Row.EXACT else signed(1) * 4 * unit
		dy = signed(order) * unit
	var dfloor: Variant = null
	if _has_arcs and flag():
		dfloor = signed(2)
	return known.apply_height(row, dvy, dy, dfloor, _tick, _tick_ms, _gravity)
