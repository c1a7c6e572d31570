extends SceneTree
## Compiles every script in the folders that it is given, and fails on any error.

const ErrorLog := preload("../support/error_log.gd")


func _initialize() -> void:
	var errors := ErrorLog.new()
	var count := 0
	for folder in OS.get_cmdline_user_args():
		count += _load_all(folder)
	print("%d scripts and scenes, %d errors" % [count, errors.count])
	OS.remove_logger(errors)
	quit(1 if errors.count > 0 or count == 0 else 0)


func _load_all(folder: String) -> int:
	var count := 0
	for file in DirAccess.get_files_at(folder):
		if file.get_extension() in ["gd", "tscn"]:
			load(folder.path_join(file))
			count += 1
	for child in DirAccess.get_directories_at(folder):
		count += _load_all(folder.path_join(child))
	return count
