@tool
extends RefCounted
## The triangles of each kind of collision shape, clockwise as Godot has them.
##
## Those of a round shape lie inside it, so that a zone is never stricter than the game.

const Hull := preload("hull.gd")

const SEGMENTS := 16
const RINGS := 4
## How far a world boundary reaches from its node.
const BOUNDARY_METRES := 1000.0


## Empty for a separation ray, which blocks nothing.
static func faces(shape: Shape3D) -> PackedVector3Array:
	var found := PackedVector3Array()
	if shape is BoxShape3D:
		var size := (shape as BoxShape3D).size
		for corner in 8:
			found.append(AABB(-size / 2.0, size).get_endpoint(corner))
		found = Hull.faces(found)
	elif shape is SphereShape3D:
		found = _capsule((shape as SphereShape3D).radius, 0.0)
	elif shape is CapsuleShape3D:
		var capsule := shape as CapsuleShape3D
		found = _capsule(capsule.radius, capsule.height / 2.0 - capsule.radius)
	elif shape is CylinderShape3D:
		var rim := Vector2((shape as CylinderShape3D).radius, (shape as CylinderShape3D).height / 2)
		found = _revolve([Vector2(0, rim.y), rim, Vector2(rim.x, -rim.y), Vector2(0, -rim.y)])
	elif shape is ConvexPolygonShape3D:
		found = Hull.faces((shape as ConvexPolygonShape3D).points)
	elif shape is ConcavePolygonShape3D:
		found = (shape as ConcavePolygonShape3D).get_faces()
	elif shape is HeightMapShape3D:
		found = _height_map(shape as HeightMapShape3D)
	elif shape is WorldBoundaryShape3D:
		found = _boundary((shape as WorldBoundaryShape3D).plane)
	return found


static func _capsule(radius: float, half_shaft: float) -> PackedVector3Array:
	var outline := PackedVector2Array()
	for ring in RINGS + 1:
		var angle := PI / 2.0 * ring / RINGS
		outline.append(Vector2(radius * sin(angle), radius * cos(angle) + half_shaft))
	for ring in range(RINGS, -1, -1):
		outline.append(outline[ring] * Vector2(1, -1))
	return _revolve(outline)


## Turns an outline of radii and heights, from the top down, about Y.
static func _revolve(outline: PackedVector2Array) -> PackedVector3Array:
	var found := PackedVector3Array()
	for segment in SEGMENTS:
		var one := Basis(Vector3.UP, TAU * segment / SEGMENTS)
		var next := Basis(Vector3.UP, TAU * ((segment + 1) % SEGMENTS) / SEGMENTS)
		for index in outline.size() - 1:
			var upper := Vector3(outline[index].x, outline[index].y, 0)
			var lower := Vector3(outline[index + 1].x, outline[index + 1].y, 0)
			found.append_array(_quad(one * upper, next * upper, one * lower, next * lower))
	return found


static func _height_map(map: HeightMapShape3D) -> PackedVector3Array:
	var heights := map.map_data
	var width := map.map_width
	var centre := Vector3(width - 1, 0, map.map_depth - 1) / 2.0
	var found := PackedVector3Array()
	for z in map.map_depth - 1:
		for x in width - 1:
			var corners := PackedVector3Array()
			for step: Vector2i in [Vector2i(0, 0), Vector2i(1, 0), Vector2i(0, 1), Vector2i(1, 1)]:
				var height := heights[(z + step.y) * width + x + step.x]
				corners.append(Vector3(x + step.x, height, z + step.y) - centre)
			# A height that is not a number is a hole.
			if (corners[0] + corners[1] + corners[2] + corners[3]).is_finite():
				found.append_array(_quad(corners[0], corners[1], corners[2], corners[3]))
	return found


static func _boundary(plane: Plane) -> PackedVector3Array:
	var unit := plane.normalized()
	var frame := Transform3D(Basis(Quaternion(Vector3.UP, unit.normal)), unit.get_center())
	var across := Vector3.RIGHT * BOUNDARY_METRES
	var down := Vector3.BACK * BOUNDARY_METRES
	return frame * _quad(-across - down, across - down, down - across, across + down)


## From its top left, top right, bottom left and bottom right, as seen from outside.
static func _quad(a: Vector3, b: Vector3, c: Vector3, d: Vector3) -> PackedVector3Array:
	return [a, b, c, b, d, c]
