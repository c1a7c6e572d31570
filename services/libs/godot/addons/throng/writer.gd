class_name ThrongWriter
extends RefCounted
## Writes one protobuf message by its field numbers, without generated code.
##
## Each method writes its field, even a zero, and returns the writer. For a repeated field, call
## it once for each value.

const _Wire := preload("reader.gd").Wire

var _stream := StreamPeerBuffer.new()


## For int32, int64, uint32, uint64 and enums.
func add_int(field: int, value: int) -> ThrongWriter:
	_varint(field << 3 | _Wire.VARINT)
	_varint(value)
	return self


## For sint32 and sint64.
func add_sint(field: int, value: int) -> ThrongWriter:
	return add_int(field, (value * 2) ^ (-1 if value < 0 else 0))


func add_bool(field: int, value: bool) -> ThrongWriter:
	return add_int(field, int(value))


func add_fixed32(field: int, value: int) -> ThrongWriter:
	_varint(field << 3 | _Wire.FIXED_32)
	_stream.put_u32(value)
	return self


func add_fixed64(field: int, value: int) -> ThrongWriter:
	_varint(field << 3 | _Wire.FIXED_64)
	_stream.put_64(value)
	return self


func add_float(field: int, value: float) -> ThrongWriter:
	_varint(field << 3 | _Wire.FIXED_32)
	_stream.put_float(value)
	return self


func add_double(field: int, value: float) -> ThrongWriter:
	_varint(field << 3 | _Wire.FIXED_64)
	_stream.put_double(value)
	return self


func add_bytes(field: int, value: PackedByteArray) -> ThrongWriter:
	_varint(field << 3 | _Wire.BYTES)
	_varint(value.size())
	_stream.put_data(value)
	return self


func add_string(field: int, value: String) -> ThrongWriter:
	return add_bytes(field, value.to_utf8_buffer())


## A nested message of three floats, numbered 1 to 3.
func add_vector3(field: int, value: Vector3) -> ThrongWriter:
	var vector := new()
	for axis in 3:
		if value[axis] != 0.0:
			vector.add_float(axis + 1, value[axis])
	return add_message(field, vector)


func add_message(field: int, value: ThrongWriter) -> ThrongWriter:
	return add_bytes(field, value.to_bytes())


func to_bytes() -> PackedByteArray:
	return _stream.data_array


func _varint(value: int) -> void:
	while value & ~0x7f != 0:
		_stream.put_u8(value & 0x7f | 0x80)
		value = (value >> 7) & 0x01ff_ffff_ffff_ffff
	_stream.put_u8(value)
