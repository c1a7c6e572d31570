extends Node3D
## The ground and the walls of each zone, made from what `throng dev` says of it in /world.json.

const GROUND := preload("ground.gdshader")
const Model := preload("model.gd")
const Town := preload("town.gd")

const GRASS := Color("6b9a4b")
const STONE := Color("7d7a80")
## The player's ground ends this far inside the zone's bounds.
const MARGIN_METRES := 1.0

var _zones: Dictionary[String, Dictionary] = {}
## Kept, since the town takes a moment to build.
var _built: Dictionary[String, Node3D] = {}


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		set_zones([])


func set_zones(zones: Array) -> void:
	for zone_name in _built:
		_built[zone_name].free()
	_built.clear()
	_zones.clear()
	for zone: Dictionary in zones:
		_zones[zone["name"]] = zone


func show_zone(template: String) -> void:
	for child in get_children():
		remove_child(child)
	if not _zones.has(template):
		return
	if not _built.has(template):
		_built[template] = _build(_zones[template])
	add_child(_built[template])


func _build(zone: Dictionary) -> Node3D:
	var level := _triangles(zone.get("level", []))
	var navmesh := _triangles(zone["triangles"])
	var material := ShaderMaterial.new()
	material.shader = GROUND
	if not level.is_empty():
		material.set_shader_parameter("is_stone", true)
		return _solid(level, STONE, material)
	if navmesh.is_empty():
		return _solid(_plain(zone), GRASS.darkened(0.15), material)
	var ground := _solid(navmesh, GRASS, material)
	(ground.get_child(-1) as MeshInstance3D).cast_shadow = MeshInstance3D.SHADOW_CASTING_SETTING_OFF
	if zone["name"] == "harbour":
		material.set_shader_parameter("has_town", true)
		ground.add_child(Town.new(navmesh, material))
	return ground


static func _solid(faces: PackedVector3Array, colour: Color, material: Material) -> Node3D:
	var model := Model.new()
	model.faces(faces, colour)
	var body := Town.body_of(faces)
	body.add_child(model.to_node(material))
	return body


## They may face either way.
static func _triangles(numbers: Array) -> PackedVector3Array:
	return PackedFloat32Array(numbers).to_byte_array().to_vector3_array()


static func _plain(zone: Dictionary) -> PackedVector3Array:
	var height: float = zone["entrance"][1]
	var low := Vector3(zone["min"][0] + MARGIN_METRES, height, zone["min"][2] + MARGIN_METRES)
	var high := Vector3(zone["max"][0] - MARGIN_METRES, height, zone["max"][2] - MARGIN_METRES)
	var east := Vector3(high.x, height, low.z)
	return [low, east, high, low, high, Vector3(low.x, height, high.z)]
