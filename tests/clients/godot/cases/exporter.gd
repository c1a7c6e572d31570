extends "../support/case.gd"
## What the exporter writes, against Godot's own physics and against `throng`.

const Exporter := preload("res://addons/throng/exporter.gd")
const Hull := preload("res://addons/throng/internal/hull.gd")
const Server := preload("../support/server.gd")
const Yard := preload("../support/yard.gd")

var _yard := Yard.new()


func _init() -> void:
	add_child(_yard)


func test_rays_meet_the_export_where_they_meet_the_scene_and_never_sooner() -> void:
	_yard.transform = Transform3D(Basis(Vector3.UP, 0.4), Vector3(3, 1, -2))
	await sleep(0.1)
	equal(Exporter.export_collision(_yard, scratch("rays.obj")), "")
	var copy := ConcavePolygonShape3D.new()
	copy.set_faces(_read(scratch("rays.obj")))
	var body := _yard.solid(copy, Vector3.ZERO)
	body.global_transform = Transform3D()
	body.collision_layer = 2
	await sleep(0.1)
	var random := RandomNumberGenerator.new()
	random.seed = 1
	var close := 0
	for ray in 4000:
		var to := Vector3(random.randf_range(-19, 19), -1, random.randf_range(-19, 19))
		var from := _yard.transform * Vector3(to.z * 0.5, 9, to.x * -0.5)
		var scene := _distance(from, _yard.transform * to, 1)
		var exported := _distance(from, _yard.transform * to, 2)
		check(exported > scene - 0.02, "to %s: %f in the scene, and %f" % [to, scene, exported])
		close += int(exported < scene + 0.15)
	check(close > 3970, "%d of 4,000 rays agree" % close)


func test_throng_bakes_the_collision_and_loads_the_navmesh() -> void:
	await sleep(0.1)
	equal(Exporter.export_collision(_yard, scratch("yard.obj")), "")
	var baked := Server.command(["bake", scratch("yard.obj"), "--out", scratch("baked.obj")])
	equal(baked[0], 0, baked[1])
	check(_covers(_read(scratch("baked.obj")), Vector3(-9, 2, -13)), "the terrace is walkable")

	var region := NavigationRegion3D.new()
	region.navigation_mesh = NavigationMesh.new()
	region.navigation_mesh.geometry_parsed_geometry_type = (
		NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	)
	region.position.x = 100.0
	add_child(region)
	_yard.reparent(region, false)
	# Godot warns when it bakes CSG outside the editor.
	_yard.find_children("*", "CSGBox3D", false, false)[0].free()
	region.bake_navigation_mesh(false)
	equal(Exporter.export_navmesh(self, scratch("yard.nav.obj")), "")
	check(_covers(_read(scratch("yard.nav.obj")), Vector3(91, 2, -13)), "so it is in Godot's")
	var loaded := Server.command(["nav", scratch("yard.nav.obj")])
	equal(loaded[0], 0, loaded[1])


func test_what_moves_or_is_switched_off_is_left_out() -> void:
	var root := _yard.box(Vector3.ZERO, Vector3.ONE)
	var left_out: Array[PhysicsBody3D] = [AnimatableBody3D.new(), RigidBody3D.new()]
	for body in left_out:
		body.add_child(root.get_child(0).duplicate())
		root.add_child(body)
	for index in 3:
		left_out.append(_yard.box(Vector3.ONE, Vector3.ONE))
		left_out[-1].reparent(root)
	left_out[2].add_to_group(Exporter.IGNORED_GROUP)
	left_out[3].collision_layer = 2
	left_out[4].get_child(0).set("disabled", true)
	equal(Exporter.export_collision(root, scratch("one.obj"), 1), "")
	equal(_read(scratch("one.obj")).size(), 36, "corners of one box")


func test_a_world_boundary_faces_up() -> void:
	var boundary := WorldBoundaryShape3D.new()
	boundary.plane = Plane(Vector3.UP, 2.0)
	equal(Exporter.export_collision(_yard.solid(boundary, Vector3.UP), scratch("plane.obj")), "")
	check(_covers(_read(scratch("plane.obj")), Vector3(900, 3, -800)), "the plane is at 3 m")


func test_each_failure_names_its_cause() -> void:
	contains(Exporter.export_collision(null, scratch("none.obj")), "in the tree")
	contains(Exporter.export_collision(_yard, scratch("none.obj"), 4), "no static collision")
	contains(Exporter.export_navmesh(_yard, scratch("none.obj")), "no NavigationRegion3D")
	contains(Exporter.export_collision(_yard, scratch("no/folder.obj")), "Cannot write")


func test_a_hull_is_closed_and_holds_every_point() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 1
	for run in 100:
		var points := PackedVector3Array()
		for point in 40:
			var place := Vector3(random.randfn(), random.randfn(), random.randfn())
			# On a lattice, many points repeat or share a face.
			points.append(place.round() if run % 2 == 0 else place)
		var faces := Hull.faces(points)
		var area := Vector3.ZERO
		for first in range(0, faces.size(), 3):
			var plane := Plane(faces[first], faces[first + 1], faces[first + 2])
			area += (faces[first + 1] - faces[first]).cross(faces[first + 2] - faces[first])
			var is_inside := func(point: Vector3) -> bool: return plane.distance_to(point) < 0.001
			check(Array(points).all(is_inside), "run %d has a point outside" % run)
		check(faces.size() >= 12 and area.length() < 0.001, "run %d is closed" % run)
	equal(Hull.faces([Vector3.ZERO, Vector3.RIGHT, Vector3.UP, Vector3(1, 1, 0)]).size(), 6)
	equal(Hull.faces([Vector3.ZERO, Vector3.ONE, Vector3.ONE * 2]).size(), 0)


## Clockwise, as Godot has them.
func _read(path: String) -> PackedVector3Array:
	var vertices := PackedVector3Array()
	var faces := PackedVector3Array()
	for line in FileAccess.get_file_as_string(path).split("\n"):
		var numbers := line.substr(2).split_floats(" ")
		if line.begins_with("v "):
			vertices.append(Vector3(numbers[0], numbers[1], numbers[2]))
		elif line.begins_with("f "):
			for corner in range(2, numbers.size()):
				for index: int in [0, corner, corner - 1]:
					faces.append(vertices[int(numbers[index]) - 1])
	return faces


## Whether a triangle that faces up is within a step of the point.
func _covers(faces: PackedVector3Array, point: Vector3) -> bool:
	var step := Vector3.UP * 0.7
	for first in range(0, faces.size(), 3):
		var a := faces[first]
		var b := faces[first + 1]
		var c := faces[first + 2]
		if Geometry3D.segment_intersects_triangle(point + step, point - step, a, b, c) != null:
			return Plane(a, b, c).normal.y > 0.0
	return false


func _distance(from: Vector3, to: Vector3, layer: int) -> float:
	var ray := PhysicsRayQueryParameters3D.create(from, to, layer)
	var hit := _yard.get_world_3d().direct_space_state.intersect_ray(ray)
	return from.distance_to(hit.get("position", to))
