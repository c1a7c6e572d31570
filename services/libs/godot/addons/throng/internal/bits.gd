extends RefCounted
## Reads the bits of the packed encoding. A read past the end gives zeros, and `finish` reports it.

const MAX_WIDTH := 30
## More than one row can read past the end before that is noticed.
const PADDING_BYTES := 16
## Most numbers have no more bits than this, and are looked up whole.
const PEEK_BITS := 8

static var _all_short_numbers := _make_table(false)
static var _all_short_signed := _make_table(true)

var _error := ""
## Reversed, so that a little-endian read has the next bits highest.
var _bytes: PackedByteArray
var _first: int
var _at := 0
var _end: int
## By order and next bits: a number times 16, plus its length. 0 if it is longer.
var _short_numbers := _all_short_numbers
var _short_signed := _all_short_signed


func _init(data: PackedByteArray) -> void:
	_end = data.size() * 8
	_bytes = data.duplicate()
	_bytes.resize(data.size() + PADDING_BYTES)
	_bytes.reverse()
	_first = _bytes.size() - 8


## From 1 to 31 bits.
func bits(count: int) -> int:
	var ahead := _bytes.decode_s64(_first - (_at >> 3)) >> (64 - (_at & 7) - count)
	_at += count
	return ahead & ((1 << count) - 1)


func flag() -> bool:
	return bits(1) == 1


func number(order: int) -> int:
	var ahead := (_bytes.decode_s64(_first - (_at >> 3)) >> (32 - (_at & 7))) & 0xffff_ffff
	var entry := _short_numbers[order << PEEK_BITS | ahead >> 24]
	if entry != 0:
		_at += entry & 15
		return entry >> 4
	var width := order
	while ahead < 0x8000_0000 and width <= MAX_WIDTH:
		ahead <<= 1
		width += 1
	if width > MAX_WIDTH:
		fail("the bits run out" if _at + width - order > _end else "a number is too long")
		return 0
	_at += width - order
	return bits(width + 1) - (1 << order)


func signed(order: int) -> int:
	var ahead := (_bytes.decode_s64(_first - (_at >> 3)) >> (56 - (_at & 7))) & 0xff
	var entry := _short_signed[order << PEEK_BITS | ahead]
	if entry != 0:
		_at += entry & 15
		return entry >> 4
	var zigzag := number(order)
	return (zigzag >> 1) ^ -(zigzag & 1)


func fail(cause: String) -> void:
	if _error.is_empty():
		_error = "the bits run out" if _at > _end else cause
	_at = _end + 1


func has_failed() -> bool:
	return _at > _end


## What was wrong with the bits, or empty.
func finish() -> String:
	if _at > _end or _end - _at >= 8:
		fail("bytes are left over")
	return _error


static func _make_table(is_signed: bool) -> PackedInt32Array:
	var table := PackedInt32Array()
	table.resize((MAX_WIDTH + 1) << PEEK_BITS)
	for order in PEEK_BITS:
		for ahead in range(1, 1 << PEEK_BITS):
			var zeros := PEEK_BITS - String.num_int64(ahead, 2).length()
			var length := 2 * zeros + order + 1
			if length <= PEEK_BITS:
				var value := (ahead >> (PEEK_BITS - length)) - (1 << order)
				if is_signed:
					value = (value >> 1) ^ -(value & 1)
				table[order << PEEK_BITS | ahead] = value * 16 + length
	return table
