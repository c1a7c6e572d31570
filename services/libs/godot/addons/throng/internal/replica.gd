extends RefCounted
## The player's view exactly as of the newest tick. It tells the timeline of each difference.
##
## An entity is in view while either lane has it. Enters and leaves are derived from that union
## after a whole tick, so a change of lane is neither.

## Bits.
enum Lane { SHARED = 1, PERSONAL = 2 }
enum Block { ENTERS = 1, LINES, ARCS, CHANGES, EFFECTS, LEAVES, PACKED, PACKED_ENTERS }

const Columns := preload("columns.gd")
const EffectRecords := preload("effect_records.gd")
const Known := preload("known.gd")
const PackedEnters := preload("packed_enters.gd")
const PackedRows := preload("packed_rows.gd")
const Reader := preload("../reader.gd")
const Timeline := preload("timeline.gd")

## More than any zone holds.
const MAX_ENTITIES := 250_000
const LANE_FIELDS: Dictionary[int, int] = {Lane.SHARED: 3, Lane.PERSONAL: 4}

var entities: Dictionary[int, Known] = {}
## The first thing that broke the protocol, or empty.
var error := ""

var _timeline: Timeline
## The parts of a snapshot so far.
var _next: Dictionary[int, Known] = {}
var _tick := 0


func _init(timeline: Timeline) -> void:
	_timeline = timeline


func apply_tick(tick: Reader) -> void:
	_tick = tick.get_uint32(1)
	_timeline.begin_tick(_tick)
	var effects := EffectRecords.new()
	var left := PackedInt64Array()
	for lane in LANE_FIELDS:
		for block in tick.get_repeated_messages(LANE_FIELDS[lane]):
			_read_enters(block, _enter.bind(lane))
			_apply_columns(block, lane)
			_apply_packed(block, lane)
			_apply_changes(block, lane)
			_collect_effects(block, lane, effects)
			for id in block.get_repeated_ints(Block.LEAVES):
				var known := _member(id & 0xffff_ffff, lane)
				if known:
					known.lanes &= ~lane
					left.append(known.id)
			if error:
				return
	for id in left:
		if entities.has(id) and entities[id].lanes == 0:
			entities.erase(id)
			_timeline.leave(id)
	for effect in effects.shares():
		_timeline.add_effect(effect)
	_fail(_timeline.finish_tick())


## Keeps the entities of a snapshot's part for `finish_snapshot`.
func add_part(tick: Reader) -> void:
	_tick = tick.get_uint32(1)
	for lane in LANE_FIELDS:
		for block in tick.get_repeated_messages(LANE_FIELDS[lane]):
			_read_enters(block, _keep.bind(lane))


func finish_snapshot() -> void:
	_timeline.begin_tick(_tick)
	for id: int in entities.keys():
		if not _next.has(id):
			entities.erase(id)
			_timeline.leave(id)
	for known: Known in _next.values():
		_replace(known)
	_next.clear()
	_fail(_timeline.finish_tick())


## Forgets a snapshot that a broken connection left unfinished.
func abandon_snapshot() -> void:
	_next.clear()


func _read_enters(block: Reader, take: Callable) -> void:
	for entity in block.get_repeated_messages(Block.ENTERS):
		if not entity.has(4):
			_fail("an enter has no trajectory")
		if error:
			return
		var known := Known.new()
		known.id = entity.get_uint32(1)
		known.kind = entity.get_uint32(2)
		known.inert = entity.get_bool(3)
		known.read(entity.get_message(4))
		for slot in entity.get_repeated_messages(5):
			Known.set_slot(known.slots, slot.get_uint32(1), slot.get_bytes(2))
		take.call(known)
	for message in block.get_repeated_messages(Block.PACKED_ENTERS):
		var rows := PackedEnters.new(message, _tick)
		var known := rows.next()
		while known and not error:
			take.call(known)
			known = rows.next()
		_fail(rows.finish(), "packed enters: ")


func _keep(known: Known, lane: int) -> void:
	var first: Known = _next.get_or_add(known.id, known)
	first.lanes |= lane
	_check_size(_next)


func _enter(known: Known, lane: int) -> void:
	var lanes := entities[known.id].lanes if entities.has(known.id) else 0
	if lanes & lane:
		_fail("entity %d entered twice" % known.id)
		return
	known.lanes = lanes | lane
	_replace(known)
	_check_size(entities)


func _replace(known: Known) -> void:
	var old: Known = entities.get(known.id)
	entities[known.id] = known
	if not old:
		_timeline.enter(known)
		return
	_timeline.update_tracks()
	known.track = old.track
	if old.numbers() != known.numbers():
		_timeline.move(known)
	for index in known.slots:
		if not old.slots.has(index) or old.slots[index] != known.slots[index]:
			_timeline.change_slot(known.id, index, known.slots[index])
	for index in old.slots:
		if not known.slots.has(index):
			_timeline.change_slot(known.id, index, PackedByteArray())


func _apply_columns(block: Reader, lane: int) -> void:
	for field: int in [Block.LINES, Block.ARCS]:
		for message in block.get_repeated_messages(field):
			var columns := Columns.new(message, field == Block.ARCS)
			if not columns.is_whole():
				_fail("a block's columns differ in length")
				return
			for row in columns.ids.size():
				var known := _member(columns.ids[row], lane)
				if not known:
					return
				columns.apply(row, known, _tick)
				_timeline.move(known)


func _apply_packed(block: Reader, lane: int) -> void:
	for packed in block.get_repeated_bytes(Block.PACKED):
		if not error:
			var cause := PackedRows.new(packed).apply(entities, lane, _tick, _timeline)
			_fail(cause, "packed rows: ")


func _apply_changes(block: Reader, lane: int) -> void:
	for change in block.get_repeated_messages(Block.CHANGES):
		var known := _member(change.get_uint32(1), lane)
		if not known:
			return
		if change.has(4):
			known.read(change.get_message(4))
			_timeline.move(known)
		for slot in change.get_repeated_messages(5):
			var data := slot.get_bytes(2)
			Known.set_slot(known.slots, slot.get_uint32(1), data)
			_timeline.change_slot(known.id, slot.get_uint32(1), data)


func _collect_effects(block: Reader, lane: int, effects: EffectRecords) -> void:
	for record in block.get_repeated_messages(Block.EFFECTS):
		var targets := record.get_repeated_ints(6)
		for id in targets:
			_member(id & 0xffff_ffff, lane)
		if record.get_uint32(5) != 0:
			_member(record.get_uint32(5), lane)
		_fail(effects.add(record, targets))
		if error:
			return


func _member(id: int, lane: int) -> Known:
	var known: Known = entities.get(id)
	if known and known.lanes & lane:
		return known
	_fail("entity %d was named before its enter" % id)
	return null


func _check_size(table: Dictionary[int, Known]) -> void:
	if table.size() > MAX_ENTITIES:
		_fail("a view holds over %d entities" % MAX_ENTITIES)


func _fail(cause: String, prefix := "") -> void:
	if cause and not error:
		error = prefix + cause
