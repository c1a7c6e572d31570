extends SceneTree
## Runs the tests of one file: FILE FILTER. An error that Godot prints fails the running test.

const Case := preload("../support/case.gd")
const ErrorLog := preload("../support/error_log.gd")


func _initialize() -> void:
	Engine.max_fps = 60
	await process_frame
	var path := OS.get_cmdline_user_args()[0]
	var filter := "".join(OS.get_cmdline_user_args().slice(1))
	var errors := ErrorLog.new()
	var cases: GDScript = load(path)
	var has_failed := errors.count > 0
	for method in cases.get_script_method_list():
		var test: String = method["name"]
		var title := "%s: %s" % [path.get_file().get_basename(), test.trim_prefix("test_")]
		if test.begins_with("test_") and (filter.is_empty() or title.contains(filter)):
			has_failed = not await _passes(cases, test, title, errors) or has_failed
	OS.remove_logger(errors)
	quit(int(has_failed))


func _passes(cases: GDScript, test: String, title: String, errors: ErrorLog) -> bool:
	var began_ms := Time.get_ticks_msec()
	var case: Case = cases.new()
	errors.count = 0
	root.add_child(case)
	await case.call(test)
	await process_frame
	case.check(case.checks > 0, "it checks nothing")
	case.equal(errors.count, 0, "errors that Godot printed")
	var failures := case.failures
	case.free()
	var seconds := (Time.get_ticks_msec() - began_ms) / 1000.0
	print("%s %s (%.1f s)" % ["ok    " if failures.is_empty() else "FAILED", title, seconds])
	for failure in failures.slice(0, 10):
		print("         " + failure.left(1500))
	return failures.is_empty()
