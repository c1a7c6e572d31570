@tool
extends EditorPlugin
## The menu items that export the open scene. The nodes need no plugin.

const Exporter := preload("../exporter.gd")

const COLLISION_ITEM := "Export Collision for Throng..."
const NAVMESH_ITEM := "Export Navmesh for Throng..."

var _dialog: EditorFileDialog
var _export: Callable


func _enter_tree() -> void:
	_dialog = EditorFileDialog.new()
	_dialog.file_mode = EditorFileDialog.FILE_MODE_SAVE_FILE
	_dialog.access = EditorFileDialog.ACCESS_FILESYSTEM
	_dialog.add_filter("*.obj", "Wavefront OBJ")
	_dialog.file_selected.connect(_save)
	EditorInterface.get_base_control().add_child(_dialog)
	add_tool_menu_item(COLLISION_ITEM, _ask.bind(Exporter.export_collision, ".obj"))
	add_tool_menu_item(NAVMESH_ITEM, _ask.bind(Exporter.export_navmesh, ".nav.obj"))


func _exit_tree() -> void:
	remove_tool_menu_item(COLLISION_ITEM)
	remove_tool_menu_item(NAVMESH_ITEM)
	_dialog.queue_free()


func _ask(export: Callable, suffix: String) -> void:
	var root := EditorInterface.get_edited_scene_root()
	if not root:
		_report("Open the level's scene first.", EditorToaster.SEVERITY_ERROR)
		return
	_export = export
	_dialog.current_file = root.name.to_snake_case() + suffix
	_dialog.popup_file_dialog()


func _save(path: String) -> void:
	var problem: String = _export.call(EditorInterface.get_edited_scene_root(), path)
	if problem:
		_report(problem, EditorToaster.SEVERITY_ERROR)
	else:
		_report("Wrote %s." % path, EditorToaster.SEVERITY_INFO)


func _report(text: String, severity: EditorToaster.Severity) -> void:
	EditorInterface.get_editor_toaster().push_toast("Throng: " + text, severity)
