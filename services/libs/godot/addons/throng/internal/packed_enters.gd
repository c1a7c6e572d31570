extends RefCounted
## Reads one PackedEnters message.

const Bits := preload("bits.gd")
const Known := preload("known.gd")
const Reader := preload("../reader.gd")

const MAX_ID := (1 << 31) - 1
const MAX_CENTIMETRES := (1 << 30) - 1
const MAX_REPEATED_BYTES := 16

var _bits: Bits
var _count: int
var _tick: int
var _previous := Known.new()
var _slot_data: PackedByteArray
var _slot_data_used := 0
var _last_slots: Dictionary[int, PackedByteArray] = {}


func _init(message: Reader, tick: int) -> void:
	_count = message.get_uint32(1)
	_bits = Bits.new(message.get_bytes(2))
	_slot_data = message.get_bytes(3)
	_tick = tick


## The next enter, or null at the end or after an error.
func next() -> Known:
	if _count == 0:
		return null
	_count -= 1
	var known := Known.new()
	known.id = _previous.id + 1 + _bits.number(3)
	if known.id > MAX_ID:
		_bits.fail("an id is too large")
	var differs := _bits.flag()
	known.kind = _bits.number(2) if differs else _previous.kind
	known.inert = _bits.flag() if differs else _previous.inert
	known.pose = _bits.number(0) if differs else _previous.pose
	_read_trajectory(known)
	var slots := _bits.number(1)
	if slots > Known.MAX_SLOTS:
		_bits.fail("an entity has too many slots")
	for slot in mini(slots, Known.MAX_SLOTS):
		_read_slot(known)
		if _bits.has_failed():
			break
	_previous = known
	return null if _bits.has_failed() else known


## What was wrong with the message, or empty.
func finish() -> String:
	if _slot_data_used != _slot_data.size():
		_bits.fail("the slots do not use up their data")
	return _bits.finish()


func _read_trajectory(known: Known) -> void:
	known.teleports = _bits.number(0)
	known.start_tick = _tick - _bits.number(3)
	if known.start_tick < 0:
		_bits.fail("a trajectory starts before tick 0")
	known.x = _previous.x + _bits.signed(10)
	known.y = _previous.y + _bits.signed(2)
	known.z = _previous.z + _bits.signed(10)
	if maxi(absi(known.x), maxi(absi(known.y), absi(known.z))) > MAX_CENTIMETRES:
		_bits.fail("a position is out of range")
	known.heading = _bits.bits(9) - 180
	if _bits.flag():
		known.vx = _bits.signed(8)
		known.vy = _bits.signed(2)
		known.vz = _bits.signed(8)
	known.is_arc = _bits.flag()
	if known.is_arc:
		known.fall = _bits.signed(4)


func _read_slot(known: Known) -> void:
	var index := _bits.number(1)
	var length := _bits.number(3)
	if index >= Known.MAX_SLOTS:
		_bits.fail("a slot's index is too large")
	elif length > _slot_data.size() - _slot_data_used:
		_bits.fail("the slot data runs out")
	elif length > 0:
		_last_slots[index] = _slot_data.slice(_slot_data_used, _slot_data_used + length)
		_slot_data_used += length
		known.slots[index] = _last_slots[index]
	elif _last_slots.has(index) and _last_slots[index].size() <= MAX_REPEATED_BYTES:
		known.slots[index] = _last_slots[index]
	else:
		_bits.fail("a slot repeats none, or one that is too long")
