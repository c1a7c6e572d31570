extends RefCounted
## Hands out a burst of enters and effects over several frames, the most important first, since
## spawning all of them in one frame would freeze the game.

enum Rank { URGENT_EFFECT, LIVING, EFFECT, INERT }

## A burst of up to this many goes out whole.
const AT_ONCE := 8
## A larger one takes a frame for this many, within the two bounds.
const PER_FRAME := 16.0
const FEWEST_FRAMES := 4
const MOST_FRAMES := 10

var _waiting: Array[Array] = [[], [], [], []]
var _added := 0
## How many go in each coming frame. Bursts that overlap add up.
var _quotas: Array[int] = []


func add(rank: Rank, item: RefCounted) -> void:
	_waiting[rank].append(item)
	_added += 1


## This frame's share.
func next_frame() -> Array[RefCounted]:
	var frames := 1
	if _added > AT_ONCE:
		frames = clampi(ceili(_added / PER_FRAME), FEWEST_FRAMES, MOST_FRAMES)
	_quotas.resize(maxi(_quotas.size(), frames))
	for frame in frames:
		@warning_ignore("integer_division")
		_quotas[frame] += _added / frames + int(frame < _added % frames)
	_added = 0
	var quota: int = _quotas.pop_front()
	var share: Array[RefCounted] = []
	for rank in _waiting.size():
		var count := mini(quota - share.size(), _waiting[rank].size())
		if count > 0:
			share.append_array(_waiting[rank].slice(0, count))
			_waiting[rank] = _waiting[rank].slice(count)
	return share
