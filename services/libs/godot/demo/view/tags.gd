extends Node3D
## Names over the nearest heads, and the numbers that rise from a blow.

const Client := preload("../../addons/throng/client.gd")
const Effect := preload("../../addons/throng/effect.gd")
const Sample := preload("../sample.gd")
const Spawner := preload("../../addons/throng/spawner.gd")

const NAMES := 12
const MAX_NUMBERS := 32
const NAME_METRES := 25.0
const CHOOSE_EVERY_SECONDS := 0.5
const OVERHEAD := Vector3(0, 2.1, 0)

var _labels: Array[Label3D] = []
var _named: Array[int] = []
var _until_choice := 0.0

@onready var _client: Client = %Client
@onready var _spawner: Spawner = %Spawner
@onready var _walker: Node3D = %Walker


func _ready() -> void:
	for index in NAMES:
		_labels.append(_add_label(Color.WHITE))
	_client.effect_received.connect(_on_effect)


func _process(delta: float) -> void:
	_until_choice -= delta
	if _until_choice <= 0.0:
		_until_choice = CHOOSE_EVERY_SECONDS
		_choose()
	for index in NAMES:
		var node := _spawner.node_of(_named[index]) if index < _named.size() else null
		_labels[index].visible = node != null
		if node:
			_labels[index].position = node.position + OVERHEAD


func _choose() -> void:
	var near: Array[Vector2] = []
	for index in _spawner.get_child_count():
		var node: Node3D = _spawner.get_child(index)
		var distance := node.position.distance_to(_walker.position)
		if distance < NAME_METRES:
			near.append(Vector2(distance, index))
	near.sort()
	_named.clear()
	for candidate: Vector2 in near.slice(0, NAMES):
		var entity := _spawner.entity_of(_spawner.get_child(int(candidate.y)))
		if entity:
			_labels[_named.size()].text = Sample.name_of(entity)
			_named.append(entity.id)


func _on_effect(effect: Effect) -> void:
	var motion := _client.view.motion(effect.target)
	if effect.amount == 0 or not motion or get_child_count() >= NAMES + MAX_NUMBERS:
		return
	var number := _add_label(Color("ffcf4a"))
	number.text = str(effect.amount)
	number.position = motion.position + OVERHEAD
	var rising := number.create_tween()
	rising.tween_property(number, "position:y", number.position.y + 1.2, 0.9)
	rising.tween_callback(number.queue_free)


func _add_label(colour: Color) -> Label3D:
	var label := Label3D.new()
	label.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	label.fixed_size = true
	label.pixel_size = 0.00066
	label.outline_size = 9
	label.modulate = colour
	add_child(label)
	return label
