extends RefCounted
## Places the nodes of the entities in view. Most are on a straight piece of their path, which it
## keeps in columns, so that a frame need not ask each track.

const Timeline := preload("timeline.gd")
const Track := preload("track.gd")

var _indices: Dictionary[int, int] = {}
var _ids := PackedInt64Array()
var _nodes: Array[Node3D] = []
var _tracks: Array[Track] = []
## Two entries for each node, which its track writes: see `Track.attach`.
var _pieces := PackedVector4Array()
var _piece_times := PackedFloat64Array()


func add(id: int, node: Node3D, track: Track) -> void:
	_resize(_ids.size() + 1)
	_put(_ids.size() - 1, id, node, track)


func remove(id: int) -> void:
	var index := _indices[id]
	var track := _tracks[index]
	_put(index, _ids[-1], _nodes[-1], _tracks[-1])
	track.attach(_pieces, _piece_times, -1)
	_indices.erase(id)
	_resize(_ids.size() - 1)


## An entity's node, or null.
func node_of(id: int) -> Node3D:
	return _nodes[_indices[id]] if _indices.has(id) else null


## The drawn time must not have gone back since the last call.
func place(view: Timeline) -> void:
	var time_ms := view.time_ms
	# The view is new, and its predecessor's entities are about to leave.
	if time_ms == -INF:
		return
	var row := -2
	for node in _nodes:
		row += 2
		if time_ms < _piece_times[row + 1] or _tracks[row >> 1].write_piece(time_ms):
			var at := _pieces[row] + _pieces[row + 1] * (time_ms - _piece_times[row])
			node.set_transform(
				Transform3D(Basis(Vector3.UP, deg_to_rad(at.w)), Vector3(at.x, at.y, at.z))
			)
		else:
			var motion := view.motion(_ids[row >> 1])
			if motion:
				node.set_transform(motion.to_transform())


func _put(index: int, id: int, node: Node3D, track: Track) -> void:
	_indices[id] = index
	_ids[index] = id
	_nodes[index] = node
	_tracks[index] = track
	track.attach(_pieces, _piece_times, 2 * index)


func _resize(count: int) -> void:
	_ids.resize(count)
	_nodes.resize(count)
	_tracks.resize(count)
	_pieces.resize(2 * count)
	_piece_times.resize(2 * count)
