extends RefCounted
## A trajectory in the whole numbers of the wire, which packed rows are differences from.

const Reader := preload("../reader.gd")

var start_tick := 0
var x := 0
var y := 0
var z := 0
var vx := 0
var vy := 0
var vz := 0
var heading := 0
var heading_hundredths := 0
var pose := 0
var is_arc := false
## 0 for a line.
var fall := 0
var teleports := 0
var carrier := 0


func read(message: Reader) -> void:
	start_tick = message.get_uint32(1)
	x = message.get_sint32(2)
	y = message.get_sint32(3)
	z = message.get_sint32(4)
	vx = message.get_sint32(5)
	vy = message.get_sint32(6)
	vz = message.get_sint32(7)
	heading = message.get_sint32(8)
	pose = message.get_uint32(9)
	is_arc = message.has(10)
	fall = message.get_sint32(10)
	teleports = message.get_uint32(11)
	carrier = message.get_uint32(12)
	heading_hundredths = message.get_sint32(13)


## Every field, for comparing.
func numbers() -> PackedInt64Array:
	var plain := [start_tick, x, y, z, vx, vy, vz, heading, pose]
	return plain + [int(is_arc), fall, teleports, carrier, heading_hundredths]


## The inverse of `numbers`.
func set_numbers(values: PackedInt64Array) -> void:
	start_tick = values[0]
	x = values[1]
	y = values[2]
	z = values[3]
	vx = values[4]
	vy = values[5]
	vz = values[6]
	heading = values[7]
	pose = values[8]
	is_arc = values[9] != 0
	fall = values[10]
	teleports = values[11]
	carrier = values[12]
	heading_hundredths = values[13]
