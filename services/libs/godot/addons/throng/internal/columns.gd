extends RefCounted
## Reads the rows of one Lines or Arcs message.

const Reader := preload("../reader.gd")
const Trajectory := preload("trajectory.gd")

var ids: PackedInt64Array

## x, y, z, vx, vy, vz and heading, and for arcs the fall.
var _columns: Array[PackedInt64Array] = []
var _pose: int
var _carrier: int
var _is_whole: bool


func _init(message: Reader, is_arcs: bool) -> void:
	var lines := message.get_message(1) if is_arcs else message
	_pose = lines.get_uint32(1)
	_carrier = lines.get_uint32(10)
	ids = lines.get_repeated_ints(2)
	for field in range(3, 10):
		_columns.append(lines.get_repeated_sint32s(field))
	if is_arcs:
		_columns.append(message.get_repeated_sint32s(2))
	_is_whole = not is_arcs or message.has(1)
	for column in _columns:
		_is_whole = _is_whole and column.size() == ids.size()
	if _is_whole:
		_add_up()


## Whether all columns are there, with the same length.
func is_whole() -> bool:
	return _is_whole


## Replaces all of a trajectory but its count of teleports.
func apply(row: int, path: Trajectory, tick: int) -> void:
	path.start_tick = tick
	path.x = _columns[0][row]
	path.y = _columns[1][row]
	path.z = _columns[2][row]
	path.vx = _columns[3][row]
	path.vy = _columns[4][row]
	path.vz = _columns[5][row]
	path.heading = _columns[6][row]
	path.heading_hundredths = 0
	path.is_arc = _columns.size() > 7
	path.fall = _columns[7][row] if path.is_arc else 0
	path.pose = _pose
	path.carrier = _carrier


func _add_up() -> void:
	var id := 0
	for row in ids.size():
		id = (id + ids[row]) & 0xffff_ffff
		ids[row] = id
	for column: PackedInt64Array in _columns.slice(0, 3):
		var sum := 0
		for row in column.size():
			sum = ((sum + column[row] + 0x8000_0000) & 0xffff_ffff) - 0x8000_0000
			column[row] = sum
