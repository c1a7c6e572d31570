extends "../support/case.gd"
## Protobuf without generated code, the quick ways through packed rows and tracks, and the limits.

const Frames := preload("../support/frames.gd")
const Golden := preload("../support/golden.gd")
const Placer := preload("res://addons/throng/internal/placer.gd")
const Reader := preload("res://addons/throng/reader.gd")
const Session := Golden.Session
const Writer := Frames.Writer

## The bits of each kind of row, and the orders of its numbers.
const ROWS: Dictionary[String, Array] = {
	"0000": [1, 0, 0],
	"0101": [1, 0, 0],
	"100": [1, 3, 3],
	"101": [1, 0, 0],
	"110": [1, 3, 3, 0, 0],
	"111": [5, 8, 8, 2, 2],
}

var _random := RandomNumberGenerator.new()


func _init() -> void:
	_random.seed = OS.get_environment("SEED").to_int()


func test_the_writer_gives_the_bytes_of_protobuf_and_the_reader_the_values() -> void:
	var writer := Writer.new().add_int(1, 150).add_string(2, "é").add_sint(3, -2).add_int(4, -1)
	writer.add_float(5, 1.5).add_double(6, -2.0).add_fixed32(7, 0xffff_fffe).add_fixed64(8, -2)
	writer.add_bool(9, false).add_vector3(10, Vector3(0, 1, 0)).add_sint(300, -(1 << 62) * 2)
	var hex := "089601 1202c3a9 1803 20ffffffffffffffffff01 2d0000c03f 3100000000000000c0 3dfeffffff"
	hex += "41feffffffffffffff 4800 5205150000803f e012ffffffffffffffffff01"
	equal(writer.to_bytes().hex_encode(), hex.replace(" ", ""))
	var reader := Reader.new(writer.to_bytes())
	equal([reader.get_int(1), reader.get_string(2), reader.get_sint32(3)], [150, "é", -2])
	equal([reader.get_int(4), reader.get_float(5), reader.get_double(6)], [-1, 1.5, -2.0])
	equal([reader.get_fixed32(7), reader.get_fixed64(8)], [0xffff_fffe, -2])
	equal([reader.has(9), reader.has(11), reader.which(2, 9)], [true, false, 9])
	equal([reader.get_vector3(10), reader.get_sint64(300)], [Vector3.UP, -(1 << 62) * 2])
	equal(reader.error, "")
	equal(
		Reader.new("08010a0202030804".hex_decode()).get_repeated_ints(1),
		PackedInt64Array([1, 2, 3, 4])
	)


func test_damage_in_a_nested_message_or_in_text_shows_on_the_outer_reader() -> void:
	for hex: String in ["0a05", "08", "0d00", "0b", "0001", "0a02c0af", "0a03eda080", "0a02e282"]:
		var outer := Reader.new(Writer.new().add_bytes(1, hex.hex_decode()).to_bytes())
		equal(outer.get_message(1).get_string(1), "", hex)
		check(outer.error != "", hex + " is an error")


## With poses in the header, every row takes the general way.
func test_flat_rows_give_the_same_by_the_quick_way_as_by_the_general() -> void:
	var quick := _session([1])
	var general := _session([1])
	for tick in range(11, 1000):
		var row := _random_row()
		quick.receive(_packed_tick(tick, row, false), 0.0)
		general.receive(_packed_tick(tick, row, true), 0.0)
		equal(quick.replica.entities[1].numbers(), general.replica.entities[1].numbers(), row)
	check(not quick.has_ended and not general.has_ended, "every row was taken")


## A packed row's track waits for the next frame, and a plain change's does not.
func test_packed_rows_are_drawn_like_the_same_plain_changes_even_when_late() -> void:
	var packed := _session([1])
	var plain := _session([1])
	var now_ms := 0.0
	for tick in range(11, 400):
		var arrival_ms := (tick - 10) * 50.0 + (300.0 if tick % 150 == 0 else 0.0)
		while now_ms < arrival_ms:
			now_ms += 17.0
			packed.poll(now_ms)
			plain.poll(now_ms)
			if plain.timeline.motion(1):
				near(packed.timeline.motion(1).position, plain.timeline.motion(1).position, 0.001)
		packed.receive(_packed_tick(tick, _random_row(), false), now_ms)
		var numbers := packed.replica.entities[1].numbers()
		var trajectory := Writer.new().add_int(1, tick)
		for field in range(2, 9):
			trajectory.add_sint(field, numbers[field - 1])
		var change := Writer.new().add_int(1, 1).add_message(4, trajectory)
		plain.receive(Frames.tick(tick, Writer.new().add_message(4, change)), now_ms)


func test_the_placer_follows_the_view_through_a_whole_session() -> void:
	for path in Golden.files():
		if path.get_file() not in ["packed.jsonl", "carriers.jsonl", "clock.jsonl"]:
			continue
		var session: Session
		var placer: Placer
		var now_ms := 0.0
		for step in Golden.steps(path):
			if step.has("start"):
				session = Golden.start(step)
				placer = Placer.new()
				now_ms = 0.0
			elif step.has("frame"):
				var late_ms: float = step["at"] + (250.0 if _random.randf() < 0.02 else 0.0)
				now_ms = maxf(now_ms, late_ms - 500.0)
				while now_ms < late_ms:
					now_ms += 17.0
					_draw(session, placer, now_ms)
				session.receive(Golden.frame(step), now_ms)


func test_a_frame_holds_4_mib_and_a_message_250_000_fields() -> void:
	var padding := PackedByteArray()
	padding.resize((4 << 20) - 5)
	equal(_ending(_session([]), Writer.new().add_bytes(9, padding).to_bytes()), "")
	contains(_ending(_session([]), Writer.new().add_bytes(99, padding).to_bytes()), "is over")
	equal(_ending(_session([]), "1800".repeat(250_000).hex_decode()), "")
	contains(_ending(_session([]), "1800".repeat(250_001).hex_decode()), "250000 fields")


func test_a_view_holds_250_000_entities() -> void:
	var session := _session([1])
	for id in range(2, 250_000):
		session.replica.entities[id] = session.replica.entities[1]
	equal(
		_ending(session, Frames.tick(11, Writer.new().add_message(1, Frames.entity(300_000)))), ""
	)
	var one_more := Writer.new().add_message(1, Frames.entity(300_001))
	contains(_ending(session, Frames.tick(12, one_more)), "250000 entities")


func test_a_tick_has_250_000_targets_and_a_million_changes_wait() -> void:
	var ones := PackedByteArray()
	ones.resize(250_001)
	ones.fill(1)
	var effect := Writer.new().add_bytes(6, ones).add_bytes(7, ones)
	contains(
		_ending(_session([1]), Frames.tick(11, Writer.new().add_message(5, effect))), "targets"
	)
	var session := _session([1])
	session.timeline._changes.resize(1_000_000)
	equal(_ending(session, Frames.tick(11)), "")
	contains(_ending(session, Frames.tick(12, Writer.new().add_int(6, 1))), "wait to be drawn")


func test_an_entity_keeps_256_slots_and_a_path_256_trajectories() -> void:
	var session := _session([1])
	var change := Writer.new().add_int(1, 1)
	for index in 300:
		change.add_message(5, Writer.new().add_int(1, index).add_string(2, "x"))
	session.receive(Frames.tick(11, Writer.new().add_message(4, change)), 0.0)
	equal(session.replica.entities[1].slots.size(), 256)
	var most := 0
	for tick in range(12, 600):
		session.receive(Frames.tick(tick, Writer.new().add_message(4, Frames.entity(1))), 0.0)
		most = maxi(most, session.replica.entities[1].track._count)
	check(most > 200 and most <= 256, "it has held %d" % most)


func test_a_welcome_or_a_placement_with_senseless_numbers_is_a_bad_frame() -> void:
	contains(_ending(Session.new(), Frames.welcome(0)), "a tick of 0 ms")
	contains(_ending(Session.new(), Frames.welcome(50, NAN)), "gravity")
	var placement := Frames.item(Frames.Kind.PLACEMENT, Frames.placement(1, Vector3.INF))
	contains(_ending(_session([1]), placement), "infinity")


func _draw(session: Session, placer: Placer, now_ms: float) -> void:
	var view := session.timeline
	for event in session.poll(now_ms):
		var id := (event[1] as Golden.Entity).id if event[1] is Golden.Entity else 0
		if event[0] == &"entity_entered":
			placer.add(id, Node3D.new(), view.track_of(id))
			add_child(placer.node_of(id))
		elif event[0] == &"entity_left":
			placer.remove(id)
	placer.place(view)
	for id in view.entities:
		if view.motion(id):
			var expected := view.motion(id).to_transform()
			near(placer.node_of(id).position, expected.origin, 0.002)
			near(placer.node_of(id).basis.z, expected.basis.z, 0.002)


func _session(ids: Array) -> Session:
	var session := Golden.start({"tick_ms": 50, "gravity": 20})
	session.receive(Frames.snapshot(10, ids), 0.0)
	return session


## Why the frame has ended the session, or an empty string.
func _ending(session: Session, frame: PackedByteArray) -> String:
	session.receive(frame, 0.0)
	return str(session.take_events()[-1][1]) if session.has_ended else ""


func _random_row() -> String:
	var row: String = ROWS.keys()[_random.randi() % ROWS.size()]
	for order: int in ROWS[row]:
		row += _number(_random.randi() % (1 << _random.randi_range(0, 6)), order)
	return row


## One row for entity 1, in steps of 4 cm and 3 degrees.
func _packed_tick(tick: int, row: String, has_poses: bool) -> PackedByteArray:
	var header := "1" + "111" + "110" + ("001" if has_poses else "000") + "1"
	var bits := header + _number(0, 10) + row + ("1" if has_poses else "")
	return Frames.tick(tick, Writer.new().add_bytes(7, _bytes(bits)))


func _number(value: int, order: int) -> String:
	var digits := String.num_int64(value + (1 << order), 2)
	return "0".repeat(digits.length() - order - 1) + digits


func _bytes(bits: String) -> PackedByteArray:
	var bytes := PackedByteArray()
	for first in range(0, bits.length(), 8):
		bytes.append(bits.substr(first, 8).rpad(8, "0").bin_to_int())
	return bytes
