extends Node
## Gives the spawner a node for each entity, and keeps the figures' gaits up to date.

const Client := preload("../../addons/throng/client.gd")
const Entity := preload("../../addons/throng/entity.gd")
const Figures := preload("figures.gd")
const Sample := preload("../sample.gd")
const Spawner := preload("../../addons/throng/spawner.gd")
const Structure := preload("structure.gd")
const Walker := preload("../walker.gd")

const STRUCTURES: Array[int] = [Sample.Kind.DOOR, Sample.Kind.LIFT, Sample.Kind.FERRY]
## A crowd takes turns, since a gait that is a few frames late does not show.
const GAITS_PER_FRAME := 80

var _figures := Figures.new()
var _own_figure := MeshInstance3D.new()
var _turn := 0

@onready var _client: Client = %Client
@onready var _spawner: Spawner = %Spawner
@onready var _walker: Walker = %Walker


func _ready() -> void:
	_spawner.spawn_function = _make_node
	_spawner.changed.connect(_on_changed)
	_walker.add_child(_own_figure)


func _process(_delta: float) -> void:
	var count := _spawner.get_child_count()
	for step in mini(count, GAITS_PER_FRAME):
		_turn = (_turn + 1) % count
		var figure := _spawner.get_child(_turn) as MeshInstance3D
		var entity := _spawner.entity_of(figure)
		var motion := _client.view.relative_motion(entity.id) if entity else null
		if motion:
			_set_gait(figure, motion.velocity, motion.pose)
	var own := _client.view.motion(_client.me)
	_own_figure.visible = own != null
	if own:
		_own_figure.mesh = _mesh_of(_client.view.entities[_client.me])
		_set_gait(_own_figure, _walker.velocity, own.pose)


func _make_node(entity: Entity) -> Node3D:
	if STRUCTURES.has(entity.kind):
		var structure := Structure.new()
		structure.refresh(entity)
		return structure
	var figure := MeshInstance3D.new()
	figure.mesh = _mesh_of(entity)
	return figure


## A player's look goes by its name, so that it is the same in every zone.
func _mesh_of(entity: Entity) -> Mesh:
	var is_player := entity.kind in [Sample.Kind.PLAYER, Sample.Kind.CORPSE]
	return _figures.mesh(entity.kind, Sample.name_of(entity).hash() if is_player else entity.id)


func _on_changed(node: Node3D, entity: Entity, slot: int) -> void:
	if slot == Sample.Slot.SHAPE and node is Structure:
		(node as Structure).refresh(entity)


func _set_gait(figure: MeshInstance3D, velocity: Vector3, pose: int) -> void:
	var material := _figures.walking if velocity.length() > 0.3 else _figures.standing
	if pose == Sample.DEAD_POSE:
		material = _figures.lying
	if figure.material_override != material:
		figure.material_override = material
