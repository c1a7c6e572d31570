extends Node3D
## What stands in the harbour. Its navmesh is a lattice of squares, and each hole in that is a
## house, a piece of the town wall, or water.

const Figures := preload("figures.gd")
const Model := preload("model.gd")

const SQUARE := 10.0
## Squares along each side, with the origin in the middle.
const SIDE := 200
const SEA_LEVEL := -0.6
const SEA_FLOOR_LAYER := 2
## In squares. The wall is its outermost one, on every side but the sea's.
const TOWN := Rect2i(-52, -84, 124, 77)
const WALL_METRES := 9.0
## Each district is drawn or left out whole.
const DISTRICT_METRES := 120.0
const SIGHT_METRES := 420.0
const MASONRY := Color("a59c8e")
const PLASTERS: Array[Color] = [Color("efe2c6"), Color("e3c9a4"), Color("d9d5cd"), Color("e6bfa8")]
const TILES: Array[Color] = [Color("b5523b"), Color("8f4636"), Color("c4713f"), Color("56667a")]
## They close the gaps of a metre between the shores and the ferry's two stops.
const JETTIES: Array[AABB] = [
	AABB(Vector3(718, -1.5, -201.5), Vector3(3.1, 1.51, 3)),
	AABB(Vector3(828.9, -1.5, -201.5), Vector3(3.1, 1.51, 3)),
]
const SIDES: Array[Vector2i] = [Vector2i.LEFT, Vector2i.RIGHT, Vector2i.UP, Vector2i.DOWN]

## The height of each square that can be walked on.
var _ground: Dictionary[Vector2i, float] = {}
var _random := RandomNumberGenerator.new()
var _painted := Figures.material()
## Where each mesh stands in each district.
var _places: Dictionary[Array, Array] = {}
var _solid := PackedVector3Array()
var _cube := BoxMesh.new().get_faces()


func _init(navmesh: PackedVector3Array, masonry: Material) -> void:
	_random.seed = 1
	_mark_ground(navmesh)
	var houses: Array[Mesh] = []
	for variant in PLASTERS.size():
		houses.append(_house(variant))
	var wall := _wall().finish(masonry)
	var quay := _quay().finish(masonry)
	var tree := _tree()
	for index in SIDE * SIDE:
		@warning_ignore("integer_division")
		var square := Vector2i(index % SIDE, index / SIDE) - Vector2i.ONE * (SIDE / 2)
		var centre := Vector3(square.x + 0.5, 0, square.y + 0.5) * SQUARE
		if _ground.has(square):
			_plant(square, centre, tree)
		elif _is_wall(square):
			_build(wall, centre, 0, WALL_METRES)
		elif TOWN.has_point(square) and _is_house(square):
			_build(houses[_random.randi() % houses.size()], centre, _random.randi() % 4, 7.0)
		else:
			_line_shore(square, centre, quay)
	_add_gate(masonry)
	_add_sea()
	_add_places()
	add_child(body_of(_solid))


static func body_of(faces: PackedVector3Array) -> StaticBody3D:
	var mesh := ConcavePolygonShape3D.new()
	mesh.backface_collision = true
	mesh.set_faces(faces)
	var shape := CollisionShape3D.new()
	shape.shape = mesh
	var body := StaticBody3D.new()
	body.add_child(shape)
	return body


func _mark_ground(navmesh: PackedVector3Array) -> void:
	for first in range(0, navmesh.size(), 3):
		var low := navmesh[first].min(navmesh[first + 1]).min(navmesh[first + 2])
		var high := navmesh[first].max(navmesh[first + 1]).max(navmesh[first + 2])
		for x in range(roundi(low.x / SQUARE), roundi(high.x / SQUARE)):
			for z in range(floori(low.z / SQUARE), ceili(high.z / SQUARE)):
				_ground[Vector2i(x, z)] = minf(low.y, _ground.get(Vector2i(x, z), INF))


## Whether there is ground within so many steps.
func _reaches_ground(square: Vector2i, step: Vector2i, steps: int) -> bool:
	for distance in range(1, steps + 1):
		if _ground.has(square + step * distance):
			return true
	return false


## A block of houses is four squares by three, so each has a street near on every side.
func _is_house(square: Vector2i) -> bool:
	for side in SIDES:
		if not _reaches_ground(square, side, 4 if side.y == 0 else 3):
			return false
	return true


func _is_wall(square: Vector2i) -> bool:
	return TOWN.has_point(square) and not TOWN.grow_individual(-1, -1, 0, -1).has_point(square)


func _plant(square: Vector2i, centre: Vector3, tree: Mesh) -> void:
	var is_wild := (centre.z > -65.0 or centre.x > 820.0) and absf(centre.x) > 15.0
	var chance := 0.3 if centre.length() < 130.0 else 0.05
	if is_wild and centre.length() > 52.0 and _random.randf() < chance:
		var size := Vector3.ONE * _random.randf_range(0.8, 1.4)
		var offset := Vector3(
			_random.randf_range(-4, 4), _ground[square], _random.randf_range(-4, 4)
		)
		_put(tree, Transform3D(Basis.from_scale(size), centre + offset))


func _line_shore(water: Vector2i, centre: Vector3, quay: Mesh) -> void:
	for side in SIDES:
		if _ground.get(water + side, INF) == 0.0:
			_put(quay, Transform3D(Basis(), centre + Vector3(side.x, 0, side.y) * SQUARE))


func _build(mesh: Mesh, centre: Vector3, quarter_turns: int, height: float) -> void:
	_put(mesh, Transform3D(Basis(Vector3.UP, quarter_turns * PI / 2.0), centre))
	_block(AABB(centre - Vector3(0.5, 0, 0.5) * SQUARE, Vector3(SQUARE, height, SQUARE)))


func _block(bounds: AABB) -> void:
	_solid.append_array(Transform3D(Basis.from_scale(bounds.size), bounds.get_center()) * _cube)


func _put(mesh: Mesh, place: Transform3D) -> void:
	var district := (place.origin / DISTRICT_METRES).floor() * Vector3(1, 0, 1)
	var places: Array = _places.get_or_add([mesh, district], [])
	places.append(place)


func _add_places() -> void:
	for key in _places:
		var node := MultiMeshInstance3D.new()
		node.visibility_range_end = SIGHT_METRES
		node.multimesh = MultiMesh.new()
		node.multimesh.transform_format = MultiMesh.TRANSFORM_3D
		node.multimesh.mesh = key[0]
		node.multimesh.instance_count = _places[key].size()
		for index in _places[key].size():
			node.multimesh.set_instance_transform(index, _places[key][index])
		add_child(node)


func _add_gate(masonry: Material) -> void:
	var towers := Model.new()
	var roofs := Model.new()
	towers.box(AABB(Vector3(-10, 9, -79), Vector3(20, 3.5, 8)), MASONRY)
	for side: float in [-15.0, 15.0]:
		towers.box(AABB(Vector3(side - 5.05, 0, -80.05), Vector3(10.1, 16, 10.1)), MASONRY)
		roofs.cone(Vector3(side, 16, -75), 8.0, Vector2(8, 0), TILES[0])
		roofs.box(AABB(Vector3(side - 1.3, 6, -70), Vector3(2.6, 7.5, 0.2)), Color("2f5fa8"))
	add_child(towers.to_node(masonry))
	add_child(roofs.to_node(_painted))


func _add_sea() -> void:
	var model := Model.new()
	model.box(AABB(Vector3(-3000, SEA_LEVEL - 1, -3000), Vector3(6000, 1, 6000)), Color("3f86a8"))
	for jetty in JETTIES:
		model.box(jetty, Color("7d5634"))
		_block(jetty)
	add_child(model.to_node(_painted))
	var bed := Transform3D(Basis.from_scale(Vector3(1998, 1, 1998)), Vector3(0, SEA_LEVEL - 1, 0))
	var sea_floor := body_of(bed * _cube)
	sea_floor.collision_layer = SEA_FLOOR_LAYER
	add_child(sea_floor)


func _house(variant: int) -> Mesh:
	var model := Model.new()
	var height := 7.0 + 2.5 * variant
	model.box(AABB(Vector3(-5, -1, -5), Vector3(SQUARE, height + 1, SQUARE)), PLASTERS[variant])
	model.roof(AABB(Vector3(-5.4, height, -5.4), Vector3(10.8, 4.5, 10.8)), TILES[variant])
	for y: float in [1.6, height - 2.6]:
		model.box(AABB(Vector3(-1, y, -5.03), Vector3(2, 1.5, 10.06)), Color("4a5668"))
		model.box(AABB(Vector3(-5.03, y, -1), Vector3(10.06, 1.5, 2)), Color("4a5668"))
	return model.finish(_painted)


func _wall() -> Model:
	var model := Model.new()
	model.box(AABB(Vector3(-5, -1, -5), Vector3(SQUARE, WALL_METRES + 1, SQUARE)), MASONRY)
	for x: float in [-5.0, -1.0, 4.0]:
		for z: float in [-5.0, 4.0]:
			var width := 2.0 if x == -1.0 else 1.0
			model.box(AABB(Vector3(x, WALL_METRES, z), Vector3(width, 1.2, 1)), MASONRY)
	return model


func _quay() -> Model:
	var model := Model.new()
	model.box(AABB(Vector3(-5, -1.5, -5), Vector3(SQUARE, 1.4, SQUARE)), MASONRY)
	return model


func _tree() -> Mesh:
	var model := Model.new()
	model.cone(Vector3.DOWN, 3.5, Vector2(0.35, 0.25), Color("6b4a2f"))
	model.cone(Vector3.UP * 2.0, 3.6, Vector2(2.4, 0.5), Color("3f7a45"))
	model.cone(Vector3.UP * 4.4, 3.6, Vector2(1.7, 0), Color("4c8c4c"))
	return model.finish(_painted)
