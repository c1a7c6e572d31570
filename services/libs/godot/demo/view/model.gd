extends RefCounted
## Joins coloured primitives into one mesh, so that the demo needs no art and a figure is one draw.

var _vertices := PackedVector3Array()
var _normals := PackedVector3Array()
var _colours := PackedColorArray()
var _swings := PackedVector2Array()


## A limb's `swing` is how far it swings in a walk, and the height of its joint.
func box(bounds: AABB, colour: Color, swing := Vector2.ZERO) -> void:
	var shape := BoxMesh.new()
	shape.size = bounds.size
	_add(shape, bounds.get_center(), colour, swing)


func roof(bounds: AABB, colour: Color) -> void:
	var shape := PrismMesh.new()
	shape.size = bounds.size
	_add(shape, bounds.get_center(), colour)


func ball(centre: Vector3, radius: float, colour: Color) -> void:
	var shape := SphereMesh.new()
	shape.radius = radius
	shape.height = 2.0 * radius
	shape.radial_segments = 8
	shape.rings = 4
	_add(shape, centre, colour)


## `radii` are those of the bottom and the top.
func cone(base: Vector3, height: float, radii: Vector2, colour: Color) -> void:
	var shape := CylinderMesh.new()
	shape.height = height
	shape.bottom_radius = radii.x
	shape.top_radius = radii.y
	shape.radial_segments = 8
	shape.rings = 0
	_add(shape, base + Vector3.UP * height / 2.0, colour)


## Clockwise triangles, shaded flat.
func faces(corners: PackedVector3Array, colour: Color) -> void:
	for first in range(0, corners.size(), 3):
		var normal := Plane(corners[first], corners[first + 1], corners[first + 2]).normal
		_normals.append_array([normal, normal, normal])
	_vertices.append_array(corners)
	_paint(colour, Vector2.ZERO)


func finish(material: Material) -> ArrayMesh:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = _vertices
	arrays[Mesh.ARRAY_NORMAL] = _normals
	arrays[Mesh.ARRAY_COLOR] = _colours
	arrays[Mesh.ARRAY_TEX_UV] = _swings
	var mesh := ArrayMesh.new()
	if not _vertices.is_empty():
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
		mesh.surface_set_material(0, material)
	return mesh


func to_node(material: Material) -> MeshInstance3D:
	var node := MeshInstance3D.new()
	node.mesh = finish(material)
	return node


func _add(shape: PrimitiveMesh, centre: Vector3, colour: Color, swing := Vector2.ZERO) -> void:
	var arrays := shape.get_mesh_arrays()
	var vertices: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var normals: PackedVector3Array = arrays[Mesh.ARRAY_NORMAL]
	for index: int in arrays[Mesh.ARRAY_INDEX]:
		_vertices.append(vertices[index] + centre)
		_normals.append(normals[index])
	_paint(colour, swing)


## Gives the newest vertices their colour and swing.
func _paint(colour: Color, swing: Vector2) -> void:
	var colours := PackedColorArray()
	var swings := PackedVector2Array()
	colours.resize(_vertices.size() - _colours.size())
	swings.resize(colours.size())
	colours.fill(colour)
	swings.fill(swing)
	_colours.append_array(colours)
	_swings.append_array(swings)
