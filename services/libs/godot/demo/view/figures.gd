extends RefCounted
## The model of each kind of creature, and the materials that make it stand, walk or lie.

const Kind := preload("../sample.gd").Kind
const Model := preload("model.gd")
const SHADER := preload("figure.gdshader")

const VARIANTS := 14
const SKINS: Array[Color] = [Color("f0c8a0"), Color("c68e62"), Color("8a5a3c")]
const HAIRS: Array[Color] = [Color("3b2a20"), Color("c99a45"), Color("8c3f22"), Color("202028")]

var standing := material(0.0, false)
var walking := material(1.0, false)
var lying := material(0.0, true)

var _meshes: Dictionary[Vector2i, Mesh] = {}


static func material(stride := 0.0, lies := false) -> ShaderMaterial:
	var made := ShaderMaterial.new()
	made.shader = SHADER
	made.set_shader_parameter("stride", stride)
	made.set_shader_parameter("lies", lies)
	return made


## `look` is any number that is not negative.
func mesh(kind: int, look: int) -> Mesh:
	var key := Vector2i(kind, look % VARIANTS)
	if not _meshes.has(key):
		_meshes[key] = _model(kind, key.y).finish(standing)
	return _meshes[key]


static func _model(kind: int, variant: int) -> Model:
	var model := Model.new()
	var share := float(variant) / VARIANTS
	match kind:
		Kind.WOLF, Kind.HOUND:
			_beast(model, 1.0, Color("6d6f78", share))
		Kind.DRAGON:
			_beast(model, 5.0, Color("a8322a", share))
			model.roof(AABB(Vector3(-7, 3.8, -1), Vector3(14, 1.2, 2.6)), Color("d8683a"))
		Kind.ZONE_LINE:
			for side: float in [-3.0, 3.0]:
				model.cone(Vector3(side, 0, 0), 5.0, Vector2(0.5, 0.35), Color("8d86c9"))
			model.roof(AABB(Vector3(-3.8, 5, -0.6), Vector3(7.6, 1.2, 1.2)), Color("6f63d0"))
		Kind.GUARD, Kind.ARCHER:
			_person(model, variant, Color("7e8794" if kind == Kind.GUARD else "3f5c34", share))
			model.box(AABB(Vector3(0.36, 0, 0.1), Vector3(0.04, 2.2, 0.04)), Color("5a4028"))
		Kind.PLAYER, Kind.CORPSE:
			_person(model, variant, Color.from_hsv(share, 0.68, 0.85, share))
		_:
			_person(model, variant, Color.from_hsv(0.06 + share * 0.1, 0.3, 0.6, share))
	return model


## The alpha of `cloth` is the phase of the walk.
static func _person(model: Model, variant: int, cloth: Color) -> void:
	var skin := SKINS[variant % SKINS.size()]
	model.cone(Vector3(0, 0.7, 0), 0.72, Vector2(0.25, 0.19), cloth)
	model.ball(Vector3(0, 1.58, 0.02), 0.17, skin)
	model.ball(Vector3(0, 1.64, -0.03), 0.175, HAIRS[variant % HAIRS.size()])
	for side: float in [-1.0, 1.0]:
		var leg := AABB(Vector3(side * 0.11 - 0.075, 0, -0.08), Vector3(0.15, 0.8, 0.16))
		model.box(leg, Color("3d3a45", cloth.a), Vector2(side * 0.7, 0.8))
		var arm := AABB(Vector3(side * 0.27 - 0.055, 0.8, -0.06), Vector3(0.11, 0.58, 0.12))
		model.box(arm, cloth.darkened(0.15), Vector2(side * -0.8, 1.38))


static func _beast(model: Model, size: float, hide: Color) -> void:
	var parts: Array[AABB] = [
		AABB(Vector3(-0.17, 0.4, -0.5), Vector3(0.34, 0.36, 1.0)),
		AABB(Vector3(-0.14, 0.62, 0.45), Vector3(0.28, 0.27, 0.28)),
		AABB(Vector3(-0.07, 0.63, 0.72), Vector3(0.14, 0.13, 0.2)),
		AABB(Vector3(-0.04, 0.62, -0.95), Vector3(0.08, 0.08, 0.45)),
	]
	for part in parts:
		model.box(AABB(part.position * size, part.size * size), hide)
	for foot: Vector2 in [Vector2(-1, -1), Vector2(1, -1), Vector2(-1, 1), Vector2(1, 1)]:
		var corner := Vector3(foot.x * 0.11 - 0.05, 0, foot.y * 0.38 - 0.05)
		var swing := Vector2(foot.x * foot.y * 0.7, 0.45 * size)
		model.box(AABB(corner * size, Vector3(0.1, 0.45, 0.1) * size), hide.darkened(0.25), swing)
