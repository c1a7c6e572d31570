extends "../view.gd"
## The writing side of the view: it takes each tick's changes, and shows them when they are due.

const Effect := preload("../effect.gd")
const Known := preload("known.gd")
const Pacing := preload("pacing.gd")
const Trajectory := preload("trajectory.gd")

const MAX_INTERVAL_MS := 2000
## A damaged tick number can put changes out of the drawn time's reach for good.
const MAX_WAITING_CHANGES := 1_000_000

var tick_ms := 0
var gravity := 0.0
## Those whose new trajectory has yet to go to their track. A tick is not drawn in the frame that
## brings it, unless it is late, so that half of a crowd's work can wait for the next frame.
var moved: Array[Known] = []

var _events: Array[Array]
var _tick := 0
var _received_ms := 0.0
## The drawn time when the newest tick came, and whether a frame has been drawn since.
var _drawn_ms := 0.0
var _has_advanced := false
## When each waiting change is due, and the call that shows it.
var _due_ms := PackedFloat64Array()
var _changes: Array[Callable] = []
## Entities whose enter is due, and waits for its frame.
var _waiting: Dictionary[int, _Entity] = {}
var _pacing := Pacing.new()
## A change of carrier is blended from the carriers' tracks, which the rest of the tick may bring.
var _deferred: Dictionary[_Track, Array] = {}


## Each event is a signal's name and its arguments.
func _init(events: Array[Array]) -> void:
	_events = events


func set_physics(new_tick_ms: int, new_gravity: float) -> void:
	tick_ms = new_tick_ms
	gravity = new_gravity
	_clock.interval_ms = tick_ms


## Everything leaves at once, as at a change of zone.
func clear() -> void:
	for entity: _Entity in entities.values():
		_events.append([&"entity_left", entity])
	for table: Dictionary in [entities, _waiting, _tracks, _deferred]:
		table.clear()
	moved.clear()
	_due_ms.clear()
	_changes.clear()
	_pacing = Pacing.new()
	var interval := _clock.interval_ms
	_clock = _Clock.new()
	_clock.interval_ms = interval


func begin_tick(tick: int) -> void:
	update_tracks()
	_tick = tick
	_received_ms = tick * tick_ms
	_drawn_ms = _clock.drawn_ms
	_has_advanced = false


func enter(known: Known) -> void:
	var entity := _Entity.new()
	entity.id = known.id
	entity.kind = known.kind
	entity.inert = known.inert
	entity.slots = known.slots.duplicate()
	_schedule(_reach_enter.bind(entity))
	if not _tracks.has(known.id):
		_tracks[known.id] = _Track.new(_clock, tick_ms, gravity)
	known.track = _tracks[known.id]
	known.track.add(_leg_of(known))
	known.track.teleports = known.teleports
	known.track.enters += 1


func move(known: Known) -> void:
	var track := known.track
	if known.follow_line(_tick, _drawn_ms):
		return
	if known.carrier == track.carrier and not _deferred.has(track):
		_follow(track, known)
		return
	track.is_plain = false
	var path := Trajectory.new()
	path.set_numbers(known.numbers())
	var paths: Array = _deferred.get_or_add(track, [])
	paths.append(path)


func update_tracks() -> void:
	for known in moved:
		if not known.follow_line(_tick, _drawn_ms):
			move(known)
	moved.clear()


func motion_at(id: int, zone_time_ms: float) -> _Motion:
	update_tracks()
	return super(id, zone_time_ms)


func change_slot(id: int, index: int, data: PackedByteArray) -> void:
	_schedule(_reach_slot.bind(id, index, data))


func leave(id: int) -> void:
	_schedule(_reach_leave.bind(id))


func add_effect(effect: Effect) -> void:
	_schedule(_reach_effect.bind(effect))


## Returns what is wrong, or an empty string.
func finish_tick() -> String:
	for track in _deferred:
		for path: Trajectory in _deferred[track]:
			_follow(track, path)
	_deferred.clear()
	if _changes.size() > MAX_WAITING_CHANGES:
		return "over %d changes wait to be drawn" % MAX_WAITING_CHANGES
	return ""


func frame_arrived(last_tick: int, interval: int, local_ms: float) -> void:
	if interval != 0:
		_clock.interval_ms = mini(interval, MAX_INTERVAL_MS)
	_clock.observe(last_tick * tick_ms, local_ms)


func advance(local_ms: float) -> void:
	_clock.advance(local_ms)
	if _has_advanced or _clock.airborne_ms >= _received_ms - tick_ms:
		update_tracks()
	_has_advanced = true
	var reached := 0
	while reached < _changes.size() and _due_ms[reached] <= _clock.drawn_ms:
		_changes[reached].call()
		reached += 1
	if reached > 0:
		_changes = _changes.slice(reached)
		_due_ms = _due_ms.slice(reached)
	for item in _pacing.next_frame():
		if item is Effect:
			_show_effect(item as Effect)
		else:
			_show((item as _Entity).id)


## The track of an entity that has entered. It lasts until the entity has left.
func track_of(id: int) -> _Track:
	return _tracks.get(id)


func _schedule(change: Callable) -> void:
	_due_ms.append(_received_ms)
	_changes.append(change)


func _leg_of(path: Trajectory) -> _Leg:
	var leg := _Leg.new(gravity)
	leg.assign(path, _received_ms, tick_ms)
	return leg


## Blends from where the last leg has the entity, in the new one's frame.
func _follow(track: _Track, path: Trajectory) -> void:
	var leg := _leg_of(path)
	var last := track.leg_at(INF)
	var begin_ms := maxf(maxf(_received_ms - tick_ms, _drawn_ms), last.from_ms)
	if track.teleports == path.teleports:
		var from := _convert(last.motion_at(begin_ms), last.carrier, leg.carrier, begin_ms)
		if from:
			var at := Vector4(from.position.x, from.position.y, from.position.z, from.heading)
			leg.blend(at, begin_ms, last.until_ms, tick_ms)
	track.teleports = path.teleports
	track.add(leg)


func _reach_enter(entity: _Entity) -> void:
	_waiting[entity.id] = entity
	_pacing.add(Pacing.Rank.INERT if entity.inert else Pacing.Rank.LIVING, entity)


func _reach_slot(id: int, index: int, data: PackedByteArray) -> void:
	var entity: _Entity = entities.get(id, _waiting.get(id))
	Known.set_slot(entity.slots, index, data)
	if entities.has(id):
		_events.append([&"entity_changed", entity, index])


func _reach_leave(id: int) -> void:
	_waiting.erase(id)
	if entities.has(id):
		_events.append([&"entity_left", entities[id]])
		entities.erase(id)
	_tracks[id].enters -= 1
	if _tracks[id].enters == 0:
		_tracks.erase(id)


func _reach_effect(effect: Effect) -> void:
	_pacing.add(Pacing.Rank.URGENT_EFFECT if effect.urgent else Pacing.Rank.EFFECT, effect)


## Does nothing if the entity has been shown already, or has left while it waited.
func _show(id: int) -> void:
	if _waiting.has(id):
		entities[id] = _waiting[id]
		_waiting.erase(id)
		_events.append([&"entity_entered", entities[id]])


func _show_effect(effect: Effect) -> void:
	_show(effect.source)
	_show(effect.target)
	if not entities.has(effect.source):
		effect.source = 0
	if entities.has(effect.target if effect.target != 0 else effect.source):
		_events.append([&"effect_received", effect])
