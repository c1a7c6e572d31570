extends SpringArm3D
## The keys and the mouse, and the camera that they steer by.

const Client := preload("../addons/throng/client.gd")
const Entity := preload("../addons/throng/entity.gd")
const Sample := preload("sample.gd")
const Walker := preload("walker.gd")

const EYE := Vector3(0, 1.9, 0)
const RADIANS_PER_PIXEL := 0.005
const FERRY_LANDING := Vector3(714, 0, -200)
const FOES: Array[int] = [Sample.Kind.WOLF, Sample.Kind.ARCHER, Sample.Kind.DRAGON]

## Where to teleport once the server has granted the role that it takes.
var _destination := Vector3.INF

@onready var _client: Client = %Client
@onready var _walker: Walker = %Walker


func _ready() -> void:
	_client.role_changed.connect(_teleport.unbind(1))


func _process(_delta: float) -> void:
	global_position = _walker.global_position + EYE
	var keys := Vector3(_held(KEY_D) - _held(KEY_A), 0, _held(KEY_S) - _held(KEY_W))
	_walker.wish = keys.normalized().rotated(Vector3.UP, rotation.y)
	_walker.wants_jump = _held(KEY_SPACE) > 0.0


func _unhandled_input(event: InputEvent) -> void:
	var drag := event as InputEventMouseMotion
	var button := event as InputEventMouseButton
	var key := event as InputEventKey
	if drag and drag.button_mask != 0:
		rotation.y -= drag.relative.x * RADIANS_PER_PIXEL
		rotation.x = clampf(rotation.x - drag.relative.y * RADIANS_PER_PIXEL, -1.4, 0.3)
	elif button and button.button_index == MOUSE_BUTTON_WHEEL_UP:
		spring_length = maxf(spring_length / 1.06, 2.0)
	elif button and button.button_index == MOUSE_BUTTON_WHEEL_DOWN:
		spring_length = minf(spring_length * 1.06, 60.0)
	elif key and key.pressed and not key.echo and _client.stage == Client.Stage.WORLD:
		_press(key.physical_keycode)


## The ferry is two minutes' run from the plaza. Teleporting takes a game master, and `throng dev`
## makes any guest one who asks.
func travel(to: Vector3) -> void:
	_destination = to
	if _client.token.begins_with("guest:"):
		_client.renew_token("gm:" + _client.token.trim_prefix("guest:"))
	else:
		_teleport()


func _press(key: Key) -> void:
	match key:
		KEY_E:
			_act_on_nearest([Sample.Kind.DOOR], Sample.use_door)
		KEY_F:
			_act_on_nearest(FOES, Sample.attack)
		KEY_R:
			_client.act(Sample.revive())
		KEY_1:
			travel(Vector3.ZERO)
		KEY_2:
			travel(FERRY_LANDING)
		KEY_3:
			_client.act(Sample.enter_dungeon())


func _teleport() -> void:
	var me: Entity = _client.view.entities.get(_client.me)
	if me and _destination.is_finite():
		var place := "%s %s %s" % [_destination.x, _destination.y, _destination.z]
		_client.command('teleport "%s" %s --zone harbour' % [Sample.name_of(me), place])
	_destination = Vector3.INF


func _act_on_nearest(kinds: Array[int], action: Callable) -> void:
	var nearest := 0
	var least := INF
	for entity: Entity in _client.view.entities.values():
		var motion := _client.view.motion(entity.id) if kinds.has(entity.kind) else null
		if motion and motion.pose != Sample.DEAD_POSE:
			var distance := motion.position.distance_to(_walker.global_position)
			if distance < least:
				least = distance
				nearest = entity.id
	if nearest != 0:
		_client.act(action.call(nearest))


func _held(key: Key) -> float:
	var is_typing := get_viewport().gui_get_focus_owner() != null
	return float(Input.is_physical_key_pressed(key) and not is_typing)
