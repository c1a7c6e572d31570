@tool
extends RefCounted
## The convex hull of some points. Godot keeps only the points of a convex shape, and not its faces.

## A point that is nearer to a face than this is on it.
const FLAT_METRES := 0.0001


## Clockwise triangles. It is empty for points that lie on one line.
static func faces(points: PackedVector3Array) -> PackedVector3Array:
	var triangles := _first_triangles(points)
	var remaining := points.duplicate()
	while not triangles.is_empty() and not remaining.is_empty():
		# The furthest first, since it hides the most and makes no slivers.
		var furthest := _take_furthest(points, triangles, remaining)
		if furthest < 0:
			break
		triangles = _grow(points, triangles, furthest)
	var found := PackedVector3Array()
	for triangle in triangles:
		found.append_array([points[triangle.x], points[triangle.y], points[triangle.z]])
	return _flat_faces(points, triangles[0]) if triangles.size() == 2 else found


## The two sides of a large triangle.
static func _first_triangles(points: PackedVector3Array) -> Array[Vector3i]:
	var best := Vector3i.ZERO
	for index in points.size():
		if points[index] < points[best.x]:
			best.x = index
	var longest := 0.0
	for index in points.size():
		if points[index].distance_to(points[best.x]) > longest:
			longest = points[index].distance_to(points[best.x])
			best.y = index
	var largest := 0.0
	for index in points.size():
		var area := (points[best.y] - points[best.x]).cross(points[index] - points[best.x]).length()
		if area > largest:
			largest = area
			best.z = index
	if largest <= FLAT_METRES * longest:
		return []
	return [best, Vector3i(best.x, best.z, best.y)]


## The point that is furthest outside, or -1. It drops those that are inside from `remaining`.
static func _take_furthest(
	points: PackedVector3Array, triangles: Array[Vector3i], remaining: PackedVector3Array
) -> int:
	var planes: Array[Plane] = []
	for triangle in triangles:
		planes.append(_plane(points, triangle))
	var outside := PackedVector3Array()
	var furthest := -1
	var most := 0.0
	for point in remaining:
		var distance := 0.0
		for plane in planes:
			distance = maxf(distance, plane.distance_to(point))
		if distance > FLAT_METRES:
			outside.append(point)
			if distance > most:
				most = distance
				furthest = outside.size() - 1
	var found := -1
	if furthest >= 0:
		found = points.find(outside[furthest])
		outside.remove_at(furthest)
	# While the hull is flat, a point in its plane may yet be outside it.
	if triangles.size() > 2:
		remaining.clear()
		remaining.append_array(outside)
	return found


## Replaces the triangles that a point can see by a fan from it to their outline.
static func _grow(
	points: PackedVector3Array, triangles: Array[Vector3i], point: int
) -> Array[Vector3i]:
	var kept: Array[Vector3i] = []
	var edges: Dictionary[Vector2i, bool] = {}
	for triangle in triangles:
		if _plane(points, triangle).distance_to(points[point]) <= FLAT_METRES:
			kept.append(triangle)
			continue
		for corner in 3:
			edges[Vector2i(triangle[corner], triangle[(corner + 1) % 3])] = true
	for edge in edges:
		if not edges.has(Vector2i(edge.y, edge.x)):
			kept.append(Vector3i(edge.x, edge.y, point))
	return kept


## For points that all lie in the plane of this triangle.
static func _flat_faces(points: PackedVector3Array, triangle: Vector3i) -> PackedVector3Array:
	var normal := _plane(points, triangle).normal
	var frame := Transform3D(Basis(Quaternion(Vector3.BACK, normal)), points[triangle.x])
	var flat := PackedVector2Array()
	for point in frame.inverse() * points:
		flat.append(Vector2(point.x, point.y))
	var outline := Geometry2D.convex_hull(flat)
	var found := PackedVector3Array()
	for corner in range(2, outline.size() - 1):
		for index: int in [0, corner, corner - 1]:
			found.append(frame * Vector3(outline[index].x, outline[index].y, 0))
	return found


static func _plane(points: PackedVector3Array, triangle: Vector3i) -> Plane:
	return Plane(points[triangle.x], points[triangle.y], points[triangle.z])
