extends RefCounted
## Joins the records of one tick's effects, and gives each target's share.

const Effect := preload("../effect.gd")
const Reader := preload("../reader.gd")

const MAX_TARGETS := 250_000
const MAX_DATA_BYTES := 1024

var _joined: Dictionary[int, Joined] = {}
var _targets := 0


## Returns what is wrong with the record, or an empty string.
func add(record: Reader, targets: PackedInt64Array) -> String:
	var amounts := record.get_repeated_sint32s(7)
	if amounts.size() != targets.size():
		return "an effect's columns differ in length"
	_targets += maxi(targets.size(), 1)
	if _targets > MAX_TARGETS:
		return "a tick's effects have over %d targets" % MAX_TARGETS
	var joined: Joined = _joined.get_or_add(record.get_uint32(1), Joined.new())
	joined.kind = record.get_uint32(2)
	joined.urgent = record.get_bool(3)
	joined.data = record.get_bytes(4)
	joined.source = maxi(joined.source, record.get_uint32(5))
	joined.targets.append_array(targets)
	joined.amounts.append_array(amounts)
	if joined.data.size() > MAX_DATA_BYTES:
		return "an effect has over %d bytes of data" % MAX_DATA_BYTES
	return ""


## In the order of the effects' numbers.
func shares() -> Array[Effect]:
	var effects: Array[Effect] = []
	_joined.sort()
	for joined: Joined in _joined.values():
		for row in maxi(joined.targets.size(), 1):
			var effect := Effect.new()
			effect.kind = joined.kind
			effect.urgent = joined.urgent
			effect.data = joined.data
			effect.source = joined.source
			if row < joined.targets.size():
				effect.target = joined.targets[row] & 0xffff_ffff
				effect.amount = joined.amounts[row]
			effects.append(effect)
	return effects


class Joined:
	extends Effect
	var targets := PackedInt64Array()
	var amounts := PackedInt64Array()
