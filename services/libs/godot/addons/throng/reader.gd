class_name ThrongReader
extends RefCounted
## Reads one protobuf message by its field numbers, without generated code.
##
## A field that is missing reads as zero or empty. Damage never stops the script: it sets
## [member error], on this reader and on all that came from the same bytes.

enum Wire { VARINT = 0, FIXED_64 = 1, BYTES = 2, FIXED_32 = 5 }

## Keeps a small message from becoming gigabytes of readers.
const MAX_FIELDS := 250_000
const _LOW_32 := 0xffff_ffff

## What is wrong with the bytes, or empty. Nested messages and text are checked as they are read.
var error: String:
	get:
		return _root._error if _root else _error

var _error := ""
var _root: ThrongReader
var _data: PackedByteArray
var _at := 0
var _tags := PackedInt64Array()
## A varint's value. For any other field, its offset times 2^32, plus its length.
var _values := PackedInt64Array()


func _init(data := PackedByteArray(), root: ThrongReader = null) -> void:
	_data = data
	_root = root
	var size := data.size()
	while _at < size:
		var tag := _varint(size)
		var value := 0
		var length := 0
		match tag & 7:
			Wire.VARINT:
				value = _varint(size)
			Wire.BYTES:
				length = _varint(size)
			Wire.FIXED_32:
				length = 4
			Wire.FIXED_64:
				length = 8
			_:
				tag = 0
		if tag < 8 or tag > _LOW_32 or length < 0 or length > size - _at:
			_fail("a message is cut short, or is not protobuf")
			return
		if _tags.size() == MAX_FIELDS:
			_fail("a message has over %d fields" % MAX_FIELDS)
			return
		_tags.append(tag)
		_values.append(value if tag & 7 == Wire.VARINT else _at << 32 | length)
		_at += length


func has(field: int) -> bool:
	var tag := field << 3
	return (
		_tags.has(tag | Wire.BYTES)
		or _tags.has(tag)
		or _tags.has(tag | Wire.FIXED_32)
		or _tags.has(tag | Wire.FIXED_64)
	)


## Which field of a oneof is set: the last that has a number in this range, or 0.
func which(first: int, last: int) -> int:
	for index in range(_tags.size() - 1, -1, -1):
		var field := _tags[index] >> 3
		if field >= first and field <= last:
			return field
	return 0


## For int32, int64, uint64 and enums. A uint64 from 2^63 up is negative, with the same bits.
func get_int(field: int) -> int:
	var index := _tags.rfind(field << 3)
	return _values[index] if index >= 0 else 0


func get_uint32(field: int) -> int:
	return get_int(field) & _LOW_32


func get_sint32(field: int) -> int:
	var zigzag := get_int(field) & _LOW_32
	return (zigzag >> 1) ^ -(zigzag & 1)


func get_sint64(field: int) -> int:
	var zigzag := get_int(field)
	return ((zigzag >> 1) & 0x7fff_ffff_ffff_ffff) ^ -(zigzag & 1)


func get_bool(field: int) -> bool:
	return get_int(field) != 0


func get_fixed32(field: int) -> int:
	var index := _tags.rfind(field << 3 | Wire.FIXED_32)
	return _data.decode_u32(_values[index] >> 32) if index >= 0 else 0


func get_fixed64(field: int) -> int:
	var index := _tags.rfind(field << 3 | Wire.FIXED_64)
	return _data.decode_s64(_values[index] >> 32) if index >= 0 else 0


func get_float(field: int) -> float:
	var index := _tags.rfind(field << 3 | Wire.FIXED_32)
	return _data.decode_float(_values[index] >> 32) if index >= 0 else 0.0


func get_double(field: int) -> float:
	var index := _tags.rfind(field << 3 | Wire.FIXED_64)
	return _data.decode_double(_values[index] >> 32) if index >= 0 else 0.0


func get_bytes(field: int) -> PackedByteArray:
	var index := _tags.rfind(field << 3 | Wire.BYTES)
	return _slice(index) if index >= 0 else PackedByteArray()


func get_string(field: int) -> String:
	return _text(get_bytes(field))


## A nested message of three floats, numbered 1 to 3.
func get_vector3(field: int) -> Vector3:
	var vector := get_message(field)
	return Vector3(vector.get_float(1), vector.get_float(2), vector.get_float(3))


func get_message(field: int) -> ThrongReader:
	# Protobuf merges a message that comes in several pieces.
	var joined := PackedByteArray()
	for piece in get_repeated_bytes(field):
		joined.append_array(piece)
	return new(joined, _root if _root else self)


func get_repeated_messages(field: int) -> Array[ThrongReader]:
	var messages: Array[ThrongReader] = []
	var tag := field << 3 | Wire.BYTES
	var index := _tags.find(tag)
	while index >= 0:
		messages.append(new(_slice(index), _root if _root else self))
		index = _tags.find(tag, index + 1)
	return messages


## For packed numbers of a fixed size, convert each piece, as with [code]to_int64_array[/code].
func get_repeated_bytes(field: int) -> Array[PackedByteArray]:
	var pieces: Array[PackedByteArray] = []
	var tag := field << 3 | Wire.BYTES
	var index := _tags.find(tag)
	while index >= 0:
		pieces.append(_slice(index))
		index = _tags.find(tag, index + 1)
	return pieces


func get_repeated_strings(field: int) -> PackedStringArray:
	var strings := PackedStringArray()
	for piece in get_repeated_bytes(field):
		strings.append(_text(piece))
	return strings


## Packed or not.
func get_repeated_ints(field: int) -> PackedInt64Array:
	var numbers := PackedInt64Array()
	var tag := field << 3
	if not _tags.has(tag | Wire.BYTES) and not _tags.has(tag):
		return numbers
	for index in _tags.size():
		if _tags[index] == tag:
			numbers.append(_values[index])
		elif _tags[index] == tag | Wire.BYTES:
			_at = _values[index] >> 32
			var end := _at + (_values[index] & _LOW_32)
			while _at < end:
				numbers.append(_varint(end))
	return numbers


func get_repeated_sint32s(field: int) -> PackedInt64Array:
	var numbers := get_repeated_ints(field)
	for index in numbers.size():
		var zigzag := numbers[index] & _LOW_32
		numbers[index] = (zigzag >> 1) ^ -(zigzag & 1)
	return numbers


func _varint(end: int) -> int:
	var value := 0
	var shift := 0
	while _at < end and shift < 64:
		var byte := _data[_at]
		_at += 1
		value |= (byte & 0x7f) << shift
		if byte < 0x80:
			return value
		shift += 7
	_at = end
	_fail("a number is cut short, or too long")
	return 0


func _slice(index: int) -> PackedByteArray:
	var start := _values[index] >> 32
	return _data.slice(start, start + (_values[index] & _LOW_32))


func _text(bytes: PackedByteArray) -> String:
	if _is_utf8(bytes):
		return bytes.get_string_from_utf8()
	_fail("a string is not UTF-8")
	return ""


func _fail(cause: String) -> void:
	var root := _root if _root else self
	if root._error.is_empty():
		root._error = cause


## Godot's own decoder only prints an error, and goes on with other characters.
static func _is_utf8(bytes: PackedByteArray) -> bool:
	var missing := 0
	var point := 0
	var least := 0
	for byte in bytes:
		if missing > 0:
			if byte & 0xc0 != 0x80:
				return false
			point = point << 6 | byte & 0x3f
			missing -= 1
			if missing == 0 and (point < least or point > 0x10ffff or point >> 11 == 0x1b):
				return false
		elif byte >= 0x80:
			if byte < 0xc0 or byte >= 0xf8:
				return false
			missing = 1 if byte < 0xe0 else 2 if byte < 0xf0 else 3
			point = byte & (0x3f >> missing)
			least = [0x80, 0x800, 0x10000][missing - 1]
	return missing == 0
