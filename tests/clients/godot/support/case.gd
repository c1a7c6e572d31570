extends Node
## The base of a file of tests. Each method whose name begins with `test_` gets a node of its own.

const PATIENCE_SECONDS := 30.0

var failures := PackedStringArray()
var checks := 0


func check(holds: bool, what: String) -> bool:
	checks += 1
	if not holds:
		failures.append(what)
	return holds


func equal(actual: Variant, expected: Variant, what := "") -> bool:
	if typeof(actual) == typeof(expected) and actual == expected:
		return check(true, what)
	return check(false, "%s: got %s, expected %s" % [what, actual, expected])


func near(actual: Vector3, expected: Vector3, metres: float, what := "") -> bool:
	var text := "%s: got %s, expected %s within %s" % [what, actual, expected, metres]
	return check(actual.distance_to(expected) <= metres, text)


func contains(text: String, part: String) -> bool:
	return check(text.contains(part), '"%s" lacks "%s"' % [text, part])


## Waits for a condition, and fails if it does not come.
func until(holds: Callable, what: String, seconds := PATIENCE_SECONDS) -> bool:
	var deadline_ms := Time.get_ticks_msec() + seconds * 1000.0
	while not holds.call() and Time.get_ticks_msec() < deadline_ms and failures.is_empty():
		await get_tree().process_frame
	return check(holds.call(), "waited in vain for: " + what)


func sleep(seconds: float) -> void:
	await get_tree().create_timer(seconds).timeout


func scratch(file: String) -> String:
	return OS.get_environment("THRONG_SCRATCH").path_join("%d-%s" % [OS.get_process_id(), file])
