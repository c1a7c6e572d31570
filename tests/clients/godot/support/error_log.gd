extends Logger
## Counts the errors that Godot prints. It goes on after a script's error, so a test must ask.

var count := 0


func _init() -> void:
	OS.add_logger(self)


func _log_error(
	_function: String,
	_file: String,
	_line: int,
	_code: String,
	_rationale: String,
	_editor_notify: bool,
	error_type: int,
	_backtraces: Array[ScriptBacktrace]
) -> void:
	if error_type != ERROR_TYPE_WARNING:
		count += 1
