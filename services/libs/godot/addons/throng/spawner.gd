class_name ThrongSpawner
extends Node3D
## Keeps a child node for each entity in view, but the player's own, and places them in every frame.
##
## It sets each one's whole transform, so scale a model beneath its scene's root. Leave the spawner
## itself at the origin.

## The node is in the tree, and in its place.
signal spawned(node: Node3D, entity: _Entity)
## A slot of the entity's public state was replaced.
signal changed(node: Node3D, entity: _Entity, slot: int)
## The node is freed at the end of the frame.
signal despawned(node: Node3D, entity: _Entity)

const _Client := preload("client.gd")
const _Entity := preload("entity.gd")
const _Placer := preload("internal/placer.gd")
const _Timeline := preload("internal/timeline.gd")

## Set it before the spawner is ready.
@export var client: _Client
## The scene for each of the game's kinds of entity.
@export var scenes: Dictionary[int, PackedScene] = {}
## For any other kind. Without it, those get no node.
@export var default_scene: PackedScene

## If set, it is used instead of the scenes. It takes a ThrongEntity, and returns a Node3D or null.
var spawn_function: Callable

var _placer := _Placer.new()
var _entities: Dictionary[Node3D, _Entity] = {}
var _me := 0


func _init() -> void:
	process_priority = -200
	# The children are placed in every drawn frame, so they are smooth already.
	physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF


func _ready() -> void:
	if not client:
		push_error("%s has no client. Set that property to a ThrongClient." % get_path())
		set_process(false)
		return
	client.entity_entered.connect(_spawn)
	client.entity_changed.connect(_on_changed)
	client.entity_left.connect(_despawn)
	client.placed.connect(_follow_me.unbind(1))
	_me = client.me
	for entity: _Entity in client.view.entities.values():
		_spawn(entity)


func _process(_delta: float) -> void:
	_placer.place(client.view as _Timeline)


## An entity's node, or null.
func node_of(id: int) -> Node3D:
	return _placer.node_of(id)


## The entity that a node or any of its descendants shows, or null. Use it on what a ray has hit.
func entity_of(node: Node) -> _Entity:
	while node and node.get_parent() != self:
		node = node.get_parent()
	return _entities.get(node) if node is Node3D else null


func _spawn(entity: _Entity) -> void:
	var track := (client.view as _Timeline).track_of(entity.id)
	if entity.id == client.me or node_of(entity.id) or not track:
		return
	var node: Node3D = null
	var scene: PackedScene = scenes.get(entity.kind, default_scene)
	if spawn_function.is_valid():
		node = spawn_function.call(entity)
	elif scene:
		node = scene.instantiate()
	if not node:
		return
	var motion := client.view.motion(entity.id)
	if motion:
		node.transform = motion.to_transform()
	_placer.add(entity.id, node, track)
	_entities[node] = entity
	node.tree_exited.connect(_on_exited.bind(node))
	add_child(node)
	spawned.emit(node, entity)


func _on_changed(entity: _Entity, slot: int) -> void:
	if node_of(entity.id):
		changed.emit(node_of(entity.id), entity, slot)


func _despawn(entity: _Entity) -> void:
	var node := node_of(entity.id)
	if node:
		_forget(node)
		node.queue_free()
		despawned.emit(node, entity)


## The game may free or take a node itself.
func _on_exited(node: Node3D) -> void:
	if node.get_parent() != self:
		_forget(node)


func _forget(node: Node3D) -> void:
	if _entities.has(node):
		_placer.remove(_entities[node].id)
		_entities.erase(node)


## The player's entity may enter before a placement names it, and a later one may name another.
func _follow_me() -> void:
	var entities := client.view.entities
	if entities.has(client.me):
		_despawn(entities[client.me])
	if entities.has(_me):
		_spawn(entities[_me])
	_me = client.me
