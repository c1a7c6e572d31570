extends Node3D
## Logs in to `throng dev`, from the command line's --url, --name and --token or else from a form.

const Client := preload("../addons/throng/client.gd")
const Hud := preload("hud.gd")
const Refusal := preload("../addons/throng/refusal.gd")
const Scenery := preload("view/scenery.gd")

const WORLD_WITHIN_SECONDS := 30.0
const MAX_WORLD_BYTES := 64 << 20
const OPTIONS: Array[String] = ["--url", "--name", "--token"]

## A test sets its own.
var arguments := OS.get_cmdline_user_args()

var _token := ""

@onready var _client: Client = %Client
@onready var _hud: Hud = %Hud
@onready var _scenery: Scenery = %Scenery
@onready var _login: Control = %Login
@onready var _url: LineEdit = %Url
@onready var _name: LineEdit = %Name


func _ready() -> void:
	_client.arrived.connect(_on_arrived)
	_client.disconnected.connect(func(reason: Refusal) -> void: _ask(str(reason)))
	_name.text_submitted.connect(_log_in.unbind(1))
	var options: Dictionary[String, String] = {}
	for index in range(0, arguments.size(), 2):
		if arguments[index] not in OPTIONS or index + 1 == arguments.size():
			_ask(
				"The options are --url URL, --name NAME and --token TOKEN, not " + arguments[index]
			)
			return
		options[arguments[index]] = arguments[index + 1]
	_url.text = options.get("--url", _url.text)
	_name.text = options.get("--name", "")
	_token = options.get("--token", "")
	if _name.text:
		_log_in()
	else:
		_ask("")


func _log_in() -> void:
	if not _url.text.begins_with("ws://") and not _url.text.begins_with("wss://"):
		_ask("The URL must begin with ws:// or wss://.")
		return
	_login.hide()
	_hud.notify("Connecting…", INF)
	var world_url := "/".join(_url.text.split("/").slice(0, 3)).trim_prefix("ws")
	world_url = "http%s/world.json" % world_url
	var world := await _fetch(world_url)
	if not world.has("zones"):
		_ask("%s gives no world. Is `throng dev` running?" % world_url)
		return
	_scenery.set_zones(world["zones"])
	_client.build = world.get("build", "")
	var character := _name.text.strip_edges()
	_client.play(_url.text, _token if _token else "guest:" + character.to_lower(), character)


func _fetch(url: String) -> Dictionary:
	var request := HTTPRequest.new()
	request.timeout = WORLD_WITHIN_SECONDS
	request.body_size_limit = MAX_WORLD_BYTES
	request.download_chunk_size = 4 << 20
	request.use_threads = OS.has_feature("threads")
	add_child(request)
	var json := JSON.new()
	if request.request(url) == OK:
		var answer: Array = await request.request_completed
		var body: PackedByteArray = answer[3]
		json.parse(body.get_string_from_utf8())
	request.queue_free()
	return json.data if json.data is Dictionary else {}


func _ask(why: String) -> void:
	if why:
		print(why)
	_hud.notify(why, INF)
	_login.show()
	_name.grab_focus()


func _on_arrived(zone: String) -> void:
	_scenery.show_zone(Client.zone_template(zone))
