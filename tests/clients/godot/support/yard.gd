extends Node3D
## A walled yard, 40 m square, with every kind of collision that the exporter takes.

## Places whose way between them leads over or under each feature.
const TOUR: Array[Vector3] = [
	Vector3(-12, 0, 0),
	Vector3(-12, 2, -13),
	Vector3(-4, 2, -13),
	Vector3(8, 0, -13),
	Vector3(13, 0, -6),
	Vector3(13, 0, 5),
	Vector3(12, 0, 13),
	Vector3(-3, 0, 13),
	Vector3(-13, 0, 8),
]


func _init() -> void:
	name = "Yard"
	box(Vector3(0, -0.5, 0), Vector3(42, 1, 42))
	for turn in 4:
		var facing := Basis(Vector3.UP, turn * PI / 2.0)
		box(facing * Vector3(0, 5, 20.5), Vector3(42, 10, 1)).basis = facing
	_add_terrace()
	# A low ceiling, and an inner and an outer corner.
	box(Vector3(13, 2.2, 0), Vector3(8, 0.4, 6))
	box(Vector3(4, 1.5, 3), Vector3(0.2, 3, 5))
	box(Vector3(2, 1.5, 5.5), Vector3(4, 3, 0.2))
	_add_round_things()
	_add_hills()
	_add_built_things()


func box(centre: Vector3, size: Vector3) -> StaticBody3D:
	var shape := BoxShape3D.new()
	shape.size = size
	return solid(shape, centre)


func solid(shape: Shape3D, at: Vector3) -> StaticBody3D:
	var holder := CollisionShape3D.new()
	holder.shape = shape
	var body := StaticBody3D.new()
	body.position = at
	body.add_child(holder)
	add_child(body)
	return body


## Stairs lead up to it, a ramp down, and its other sides are ledges.
func _add_terrace() -> void:
	box(Vector3(-9, 1, -13), Vector3(12, 2, 6))
	for step in 8:
		var height := 0.25 * (step + 1)
		box(Vector3(-12, height / 2.0, -7.0 - 0.4 * step), Vector3(4, height, 0.4))
	var ramp := ConvexPolygonShape3D.new()
	var corners := PackedVector3Array()
	for z: float in [-2.0, 2.0]:
		corners.append_array([Vector3(0, 0, z), Vector3(0, 2, z), Vector3(6, 0, z)])
	ramp.points = corners
	solid(ramp, Vector3(-3, 0, -13))
	box(Vector3(-17, 0.5, -8), Vector3(3, 1, 3))
	box(Vector3(-17.5, 3, -13), Vector3(3, 0.2, 3))
	box(Vector3(17, 0, -16), Vector3(5, 5, 5)).rotation = Vector3(0.95, 0.5, 0)


func _add_round_things() -> void:
	var ball := SphereShape3D.new()
	ball.radius = 2.5
	solid(ball, Vector3(-4, -1.2, -3))
	var pillar := CylinderShape3D.new()
	pillar.radius = 0.8
	pillar.height = 4.0
	solid(pillar, Vector3(5, 2, -5))
	var trunk := CapsuleShape3D.new()
	trunk.height = 6.0
	solid(trunk, Vector3(-7, 0.3, 4)).rotation = Vector3(PI / 2.0, 0.6, 0)
	var tent := PrismMesh.new()
	tent.size = Vector3(5, 1.8, 4)
	solid(tent.create_trimesh_shape(), Vector3(-14, 0.9, 14))


func _add_hills() -> void:
	var map := HeightMapShape3D.new()
	map.map_width = 11
	map.map_depth = 11
	var heights := PackedFloat32Array()
	for z in 11:
		for x in 11:
			var mound := sin(x * PI / 10.0) * sin(z * PI / 10.0)
			heights.append(mound * (1.7 + 0.35 * sin(x * 1.7 + z * 2.3)) - 0.1)
	map.map_data = heights
	solid(map, Vector3(12, 0, 13))


func _add_built_things() -> void:
	var wall := CSGBox3D.new()
	wall.size = Vector3(0.6, 4, 8)
	wall.position = Vector3(2, 2, 13)
	wall.use_collision = true
	var doorway := CSGBox3D.new()
	doorway.size = Vector3(1, 2.6, 2)
	doorway.position.y = -0.8
	doorway.operation = CSGShape3D.OPERATION_SUBTRACTION
	wall.add_child(doorway)
	add_child(wall)

	var grid := GridMap.new()
	grid.cell_size = Vector3.ONE
	grid.mesh_library = MeshLibrary.new()
	grid.mesh_library.create_item(0)
	var slab := BoxShape3D.new()
	slab.size = Vector3(1, 0.6, 1)
	grid.mesh_library.set_item_shapes(0, [slab, Transform3D(Basis(), Vector3.DOWN * 0.2)])
	for cell: Vector3i in [Vector3i(-8, 0, 10), Vector3i(-8, 0, 11), Vector3i(-9, 1, 11)]:
		grid.set_cell_item(cell, 0)
	add_child(grid)

	var outline := CollisionPolygon3D.new()
	outline.polygon = [
		Vector2(0, 0), Vector2(4, 0), Vector2(4, 1.4), Vector2(2, 0.4), Vector2(0, 1)
	]
	outline.depth = 3.0
	var trough := StaticBody3D.new()
	trough.position = Vector3(-5, 0, 17)
	trough.add_child(outline)
	add_child(trough)
