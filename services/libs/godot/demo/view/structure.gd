extends StaticBody3D
## A door, a lift or a ferry, drawn and made solid from the blocks in its slot.

const Entity := preload("../../addons/throng/entity.gd")
const Figures := preload("figures.gd")
const Model := preload("model.gd")
const Sample := preload("../sample.gd")

## Under a lift, so that nobody can stand where it comes down.
const PISTON_METRES := 6.0
const TIMBER := Color("9a6a3e")


func refresh(entity: Entity) -> void:
	for child in get_children():
		child.free()
	var model := Model.new()
	for block in Sample.blocks_of(entity):
		if Sample.is_open(entity):
			# A portcullis: its foot still shows.
			model.box(AABB(block.position + Vector3.UP * 2.7, block.size).grow(-0.05), TIMBER)
			continue
		_add_block(model, block, TIMBER if block.position.y < 0.0 else TIMBER.darkened(0.3))
		if entity.kind == Sample.Kind.LIFT:
			var size := Vector3(block.size.x, PISTON_METRES, block.size.z)
			_add_block(model, AABB(block.position + Vector3.DOWN * size.y, size), Color("4a4d57"))
	if entity.kind == Sample.Kind.FERRY:
		model.cone(Vector3(0, 0, 6), 10.0, Vector2(0.16, 0.1), TIMBER.darkened(0.3))
		model.roof(AABB(Vector3(-3.2, 3, 5.8), Vector3(6.4, 6.6, 0.06)), Color("f2ead8"))
	add_child(model.to_node(Figures.material()))


func _add_block(model: Model, block: AABB, colour: Color) -> void:
	model.box(block, colour)
	var box := BoxShape3D.new()
	box.size = block.size
	var shape := CollisionShape3D.new()
	shape.shape = box
	shape.position = block.get_center()
	add_child(shape)
