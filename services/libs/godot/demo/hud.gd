extends Control
## The status panel, and the notice in the middle of the screen.

const Client := preload("../addons/throng/client.gd")
const Entity := preload("../addons/throng/entity.gd")
const Party := preload("../addons/throng/party.gd")
const Refusal := preload("../addons/throng/refusal.gd")
const Sample := preload("sample.gd")

const NOTICE_SECONDS := 4.0

var _notice_seconds := 0.0
var _party: Party

@onready var _client: Client = %Client
@onready var _status: Label = $Status
@onready var _notice: Label = $Notice


func _ready() -> void:
	_client.refused.connect(func(refusal: Refusal) -> void: notify(refusal.detail))
	_client.reconnecting.connect(notify.bind("Reconnecting…", INF).unbind(1))
	_client.placed.connect(_on_placed.unbind(1))
	_client.queued.connect(_on_queued)
	_client.party_changed.connect(func(party: Party) -> void: _party = party)


func _process(delta: float) -> void:
	_notice_seconds -= delta
	_notice.visible = _notice_seconds > 0.0 and _notice.text != ""
	var me: Entity = _client.view.entities.get(_client.me)
	_status.visible = me != null
	if not me:
		return
	var vitals := Sample.vitals_of(me)
	var lines := [
		"%s in the %s" % [Sample.name_of(me), Client.zone_template(_client.zone)],
		"Health %d of %d" % [vitals.x, vitals.y] if vitals.x > 0 else "Dead. R revives you.",
		"%d in view" % _client.view.entities.size(),
	]
	if _party:
		for member in _party.members:
			lines.append("Party: %s, %d%%" % [member.name, member.health_percent])
	_status.text = "\n".join(lines)


func notify(text: String, seconds := NOTICE_SECONDS) -> void:
	_notice.text = text
	_notice_seconds = seconds


func _on_placed() -> void:
	if _notice_seconds == INF:
		_notice_seconds = 0.0


func _on_queued(place: int, length: int) -> void:
	notify("The zone is full. You are number %d of %d in the queue." % [place, length], INF)
