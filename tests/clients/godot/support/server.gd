extends Node
## A real `throng dev` on free loopback ports, which ends with this node.

const EMPTY_WORLD := """
[[zone]]
name = "field"
min = [-100, -10, -100]
max = [100, 50, 100]
entrance = [0, 0, 0]
"""

var url := ""
var port := 0

var _arguments: PackedStringArray
var _pid := -1
## The server stops when its input closes, so it cannot outlive the test.
var _pipes := {}


func _init(world := EMPTY_WORLD, flags := PackedStringArray()) -> void:
	var folder := OS.get_environment("THRONG_SCRATCH").path_join("server-%d" % randi())
	DirAccess.make_dir_absolute(folder)
	FileAccess.open(folder.path_join("world.toml"), FileAccess.WRITE).store_string(world)
	_arguments = "dev --stop-with-stdin --admin 127.0.0.1:0 --log off --bots 0".split(" ") + flags
	_arguments.append_array(["--data-dir", folder, "--world", folder.path_join("world.toml")])
	start()


func _exit_tree() -> void:
	kill()


## Runs a command of the server's that ends by itself, and returns its exit code and its output.
static func command(arguments: PackedStringArray) -> Array:
	var output := []
	var code := OS.execute(OS.get_environment("THRONG_BIN"), arguments, output, true)
	return [code, str(output[0]).strip_edges()]


## After `kill`, it has the same port and the same data.
func start() -> void:
	var listen := PackedStringArray(["--listen", "127.0.0.1:%d" % port])
	_pipes = OS.execute_with_pipe(OS.get_environment("THRONG_BIN"), _arguments + listen)
	_pid = _pipes["pid"]
	var line := (_pipes["stdio"] as FileAccess).get_line()
	if not line.begins_with("{"):
		var cause := (_pipes["stderr"] as FileAccess).get_buffer(4096).get_string_from_utf8()
		push_error("The server did not start: " + cause)
		return
	port = str(JSON.parse_string(line)["listen"]).get_slice(":", 1).to_int()
	url = "ws://127.0.0.1:%d" % port


func kill() -> void:
	if _pid >= 0:
		OS.kill(_pid)
	_pid = -1
