extends "../support/case.gd"
## The golden frames that every client passes, whole and damaged.

const Frames := preload("../support/frames.gd")
const Golden := preload("../support/golden.gd")
const Motion := Golden.Motion
const Session := Golden.Session

const TOLERANCE := 0.002
const DAMAGED_RUNS := 25


func test_every_file_gives_the_recorded_events_positions_and_messages() -> void:
	check(Golden.files().size() >= 10, "the golden files are there")
	for path in Golden.files():
		var session: Session
		var line := 0
		for step in Golden.steps(path):
			line += 1
			var where := "%s:%d" % [path.get_file(), line]
			if step.has("start"):
				session = Golden.start(step)
			elif step.has("frame"):
				session.receive(Golden.frame(step), step["at"])
			elif step.has("steer"):
				var motion := Golden.motion_of(step["steer"])
				session.steering.steer(motion, step.get("carrier", 0), step["at"], 0.0)
			elif step.has("holds"):
				_check_replica(session, step, where)
			else:
				_compare(Golden.poll(session, step["at"]), step["poll"], where)


## Any error that Godot prints fails the test too.
func test_damaged_frames_are_taken_or_end_the_session_with_a_cause() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = OS.get_environment("SEED").to_int()
	var endings: Dictionary[String, int] = {}
	for path in Golden.files():
		for session_steps in _sessions(path):
			for run in DAMAGED_RUNS:
				var ending := _run_damaged(session_steps, random)
				endings[ending] = endings.get(ending, 0) + 1
	check(endings.get("", 0) > 20, "some damage is harmless: %s" % endings)
	check(endings.get("BAD_FRAME", 0) > 500, "most damage is noticed: %s" % endings)


func test_random_bits_in_packed_rows_and_enters_are_taken_or_refused() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = OS.get_environment("SEED").to_int()
	var taken := 0
	for run in 2000:
		var session := Golden.start({"tick_ms": 50, "gravity": 20})
		session.receive(Frames.snapshot(10, [1, 2, 3]), 0.0)
		# One row, for entity 1, with heights, arcs and poses: only its own bits are random.
		var bits := (
			PackedByteArray([0xc9, 0xf0, random.randi() & 3]) if run % 2 == 0 else PackedByteArray()
		)
		for byte in random.randi_range(1, 9):
			bits.append(random.randi() & 0xff)
		var block := Frames.Writer.new()
		if run % 2 == 0:
			block.add_bytes(7, bits)
		else:
			block.add_message(8, Frames.Writer.new().add_int(1, 1).add_bytes(2, bits))
		session.receive(Frames.tick(11, block), 50.0)
		Golden.poll(session, 200.0)
		taken += int(not session.has_ended)
	check(taken > 20 and taken < 1980, "%d of 2,000 were taken" % taken)


func _sessions(path: String) -> Array[Array]:
	var sessions: Array[Array] = []
	for step in Golden.steps(path):
		if step.has("start"):
			sessions.append([step])
		elif step.has("frame") and sessions[-1].size() <= 24:
			sessions[-1].append(step)
	return sessions


## Returns the name of the refusal that ended it, if any.
func _run_damaged(steps: Array, random: RandomNumberGenerator) -> String:
	var session := Golden.start(steps[0])
	var victim := random.randi_range(1, steps.size() - 1)
	for index in range(1, steps.size()):
		var frame := Golden.frame(steps[index])
		if index == victim and not frame.is_empty():
			frame = _damage(frame, random)
		var now_ms: float = steps[index]["at"]
		session.receive(frame, now_ms)
		for event in session.poll(now_ms + 100.0):
			if event[0] == &"disconnected":
				var reason: Golden.Refusal = event[1]
				check(reason.name != "BAD_FRAME" or reason.detail != "", "a bad frame has a cause")
				return reason.name
		for id in session.timeline.entities:
			session.timeline.motion(id)
	return ""


func _damage(frame: PackedByteArray, random: RandomNumberGenerator) -> PackedByteArray:
	var at := random.randi_range(0, frame.size() - 1)
	match random.randi_range(0, 5):
		0:
			frame.resize(at)
		1:
			frame.insert(at, random.randi() & 0xff)
		2:
			frame[at] = [0x00, 0x7f, 0x80, 0xff][random.randi() & 3]
		_:
			frame[at] ^= 1 << random.randi_range(0, 7)
	return frame


func _check_replica(session: Session, step: Dictionary, where: String) -> void:
	equal(session.replica.entities.size(), int(step["count"]), where)
	for key: String in step["holds"]:
		if not check(session.replica.entities.has(key.to_int()), "%s: %s" % [where, key]):
			continue
		_compare(Golden.holds(session.replica.entities[key.to_int()]), step["holds"][key], where)
		var truth: Array = step["truth"][key]
		var held := Golden.truth(session, key.to_int(), step["tick"])
		var metres: float = step["within"][0] + TOLERANCE
		near(held.position, Vector3(truth[0], truth[1], truth[2]), metres, where)
		check(absf(Motion.turn(held.heading, truth[3])) <= step["within"][1] + TOLERANCE, where)


func _compare(actual: Variant, expected: Variant, where: String) -> void:
	check(_agrees(actual, expected), "%s: got %s\nexpected %s" % [where, actual, expected])


func _agrees(actual: Variant, expected: Variant) -> bool:
	if expected is float and (actual is int or actual is float):
		return absf(actual - expected) <= TOLERANCE
	if typeof(actual) != typeof(expected):
		return false
	if expected is Array or expected is Dictionary:
		var keys: Array = range(len(expected)) if expected is Array else Dictionary(expected).keys()
		var agrees := func(key: Variant) -> bool:
			return (expected is Array or key in actual) and _agrees(actual[key], expected[key])
		return len(actual) == len(expected) and keys.all(agrees)
	return actual == expected
