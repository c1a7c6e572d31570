@tool
class_name ThrongExporter
extends RefCounted
## Writes a scene's collision or navmesh as an OBJ file, for a zone of a world file to name.
##
## Both methods return what went wrong, or an empty string. The scene must be in the tree.

const _Shapes := preload("internal/shapes.gd")

## Nodes in this group are left out with their children. Put doors and whatever else moves in it.
const IGNORED_GROUP := &"throng_ignore"


## Takes each [StaticBody3D], [GridMap] and CSG shape with collision that is on one of the layers,
## but no [AnimatableBody3D]. Give it the player's collision mask.
static func export_collision(root: Node, path: String, layers := 0xffff_ffff) -> String:
	if not root or not root.is_inside_tree():
		return "The scene must be in the tree."
	var faces := PackedVector3Array()
	for node in _included(root):
		for part in _solid_parts(node, layers):
			var shape: Shape3D = part[0]
			var placement: Transform3D = part[1]
			_append(faces, _Shapes.faces(shape), placement)
	if faces.is_empty():
		return "%s has no static collision shapes on those layers." % root.name
	return _write(faces, path)


## Takes each enabled [NavigationRegion3D]. Without this file, Throng bakes one from the collision.
static func export_navmesh(root: Node, path: String) -> String:
	if not root or not root.is_inside_tree():
		return "The scene must be in the tree."
	var faces := PackedVector3Array()
	for node in _included(root):
		var region := node as NavigationRegion3D
		if region and region.enabled and region.navigation_mesh:
			_append(faces, _navmesh_faces(region.navigation_mesh), region.global_transform)
	if faces.is_empty():
		return "%s has no NavigationRegion3D with a baked mesh." % root.name
	return _write(faces, path)


static func _included(node: Node) -> Array[Node]:
	var nodes: Array[Node] = []
	if not node.is_in_group(IGNORED_GROUP) and node is not AnimatableBody3D:
		nodes.append(node)
		for child in node.get_children():
			nodes.append_array(_included(child))
	return nodes


## Each is a shape, and its transform in the world.
static func _solid_parts(node: Node, layers: int) -> Array[Array]:
	var parts: Array[Array] = []
	var body := node as StaticBody3D
	var csg := node as CSGShape3D
	var grid := node as GridMap
	if body and body.collision_layer & layers:
		for holder in body.get_shape_owners():
			if body.is_shape_owner_disabled(holder):
				continue
			var placement := body.global_transform * body.shape_owner_get_transform(holder)
			for index in body.shape_owner_get_shape_count(holder):
				parts.append([body.shape_owner_get_shape(holder, index), placement])
	elif csg and csg.is_root_shape() and csg.use_collision and csg.collision_layer & layers:
		parts.append([csg.bake_collision_shape(), csg.global_transform])
	elif grid and grid.mesh_library and grid.collision_layer & layers:
		parts = _grid_parts(grid)
	return parts


static func _grid_parts(grid: GridMap) -> Array[Array]:
	var parts: Array[Array] = []
	var items := grid.mesh_library.get_item_list()
	for cell in grid.get_used_cells():
		if not items.has(grid.get_cell_item(cell)):
			continue
		var turned := grid.get_cell_item_basis(cell).scaled(Vector3.ONE * grid.cell_scale)
		var placement := grid.global_transform * Transform3D(turned, grid.map_to_local(cell))
		var shapes := grid.mesh_library.get_item_shapes(grid.get_cell_item(cell))
		for index in range(0, shapes.size(), 2):
			var within: Transform3D = shapes[index + 1]
			parts.append([shapes[index], placement * within])
	return parts


static func _navmesh_faces(mesh: NavigationMesh) -> PackedVector3Array:
	var faces := PackedVector3Array()
	var vertices := mesh.get_vertices()
	for index in mesh.get_polygon_count():
		var polygon := mesh.get_polygon(index)
		for corner in range(2, polygon.size()):
			for vertex: int in [polygon[0], polygon[corner - 1], polygon[corner]]:
				faces.append(vertices[vertex])
	return faces


## Godot's faces run clockwise, and an OBJ file's the other way, unless a mirror has turned them.
static func _append(faces: PackedVector3Array, added: PackedVector3Array, at: Transform3D) -> void:
	var placed := at * added
	if at.basis.determinant() > 0.0:
		placed.reverse()
	faces.append_array(placed)


static func _write(faces: PackedVector3Array, path: String) -> String:
	var numbers: Dictionary[Vector3, int] = {}
	var vertices := PackedStringArray(["# From Godot, in metres with Y up."])
	var triangles := PackedStringArray()
	for first in range(0, faces.size() - 2, 3):
		var corners: Array[int] = []
		for point in faces.slice(first, first + 3):
			if not point.is_finite():
				return "A shape has a corner at %s." % point
			if not numbers.has(point):
				numbers[point] = vertices.size()
				vertices.append("v %.4f %.4f %.4f" % [point.x, point.y, point.z])
			corners.append(numbers[point])
		if corners[0] != corners[1] and corners[1] != corners[2] and corners[2] != corners[0]:
			triangles.append("f %d %d %d" % corners)
	var file := FileAccess.open(path, FileAccess.WRITE)
	if not file:
		return "Cannot write %s: %s." % [path, error_string(FileAccess.get_open_error())]
	if not file.store_string("\n".join(vertices + triangles) + "\n"):
		return "Cannot write all of %s." % path
	return ""
