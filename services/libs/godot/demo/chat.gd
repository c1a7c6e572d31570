extends VBoxContainer
## The chat log and its line. A Label shows players' words as they are, without markup.

const Client := preload("../addons/throng/client.gd")
const Sample := preload("sample.gd")

const MAX_LINES := 8
const CHANNELS: Dictionary[String, Sample.Channel] = {
	"/s": Sample.Channel.LOCAL,
	"/p": Sample.Channel.PARTY,
	"/z": Sample.Channel.ZONE,
	"/world": Sample.Channel.WORLD,
}

var _lines := PackedStringArray()
var _invitation := 0

@onready var _client: Client = %Client
@onready var _log: Label = $Log
@onready var _line: LineEdit = $Line


func _ready() -> void:
	_line.text_submitted.connect(_submit)
	_client.chat_received.connect(_on_chat)
	_client.topic_received.connect(_on_topic)
	_client.invited.connect(_on_invited)
	_client.announced.connect(_add)
	_client.replied.connect(func(text: String, _json: String) -> void: _add(text))


func _input(event: InputEvent) -> void:
	var is_free := get_viewport().gui_get_focus_owner() == null
	if event.is_action_pressed("ui_text_submit") and is_free:
		_line.grab_focus()
		get_viewport().set_input_as_handled()
	elif event.is_action_pressed("ui_cancel"):
		_line.release_focus()


func _submit(line: String) -> void:
	_line.clear()
	_line.release_focus()
	var word := line.get_slice(" ", 0)
	var rest := line.trim_prefix(word).strip_edges()
	if CHANNELS.has(word):
		_client.act(Sample.say(CHANNELS[word], rest))
	elif word == "/invite":
		_client.act(Sample.invite(rest))
	elif word == "/accept":
		_client.act(Sample.accept(_invitation))
	elif word == "/leave":
		_client.act(Sample.leave_party())
	elif line.begins_with("/"):
		_client.command(line)
	elif line:
		_client.act(Sample.say(Sample.Channel.LOCAL, line))


func _on_chat(channel: Client.Channel, from: String, text: String) -> void:
	_add("%s%s: %s" % [["", "[party] ", "[zone] "][channel], _isolated(from), _isolated(text)])


func _on_topic(topic: String, from: String, text: String, _data: PackedByteArray) -> void:
	if from:
		_add("[%s] %s: %s" % [_isolated(topic), _isolated(from), _isolated(text)])


func _on_invited(party: int, from: String) -> void:
	_invitation = party
	_add("%s invites you to a party. Type /accept to join." % _isolated(from))


func _add(text: String) -> void:
	_lines = (_lines + text.strip_edges().split("\n")).slice(-MAX_LINES)
	_log.text = "\n".join(_lines)
	_log.show()


## Words that run from right to left must not reorder their neighbours.
static func _isolated(text: String) -> String:
	return char(0x2068) + text + char(0x2069)
