class_name ThrongView
extends RefCounted
## What the game draws: the zone a little behind its newest tick, without gaps in motion.

const _Clock := preload("internal/clock.gd")
const _Entity := preload("entity.gd")
const _Leg := preload("internal/leg.gd")
const _Motion := preload("motion.gd")
const _Track := preload("internal/track.gd")

## Every entity that has entered and not left, by its id. Do not change it.
var entities: Dictionary[int, _Entity] = {}
## The zone time of this frame. It never runs backwards within a zone, and is -INF at first.
var time_ms: float:
	get:
		return _clock.drawn_ms
## How far that is behind the newest tick. It is negative while ticks are overdue.
var delay_ms: float:
	get:
		return _clock.newest_ms - _clock.drawn_ms
## The time between frames with ticks that the server last announced.
var interval_ms: int:
	get:
		return _clock.interval_ms

var _clock := _Clock.new()
var _tracks: Dictionary[int, _Track] = {}


## Where to draw an entity in this frame, in world coordinates. It is null for one that is not in
## view, and for a rider whose carrier is not.
func motion(id: int) -> _Motion:
	if not entities.has(id):
		return null
	var leg := _tracks[id].leg_at(time_ms)
	return _convert(_drawn(id, leg), leg.carrier, 0, time_ms)


## The id of what an entity rides in this frame, or 0.
func carrier(id: int) -> int:
	return _tracks[id].leg_at(time_ms).carrier if entities.has(id) else 0


## Like [method motion], but relative to the carrier if there is one. Animate a walk by this.
func relative_motion(id: int) -> _Motion:
	return _drawn(id, _tracks[id].leg_at(time_ms)) if entities.has(id) else null


## Like [method motion], at any zone time from half a second before [member time_ms] on.
func motion_at(id: int, zone_time_ms: float) -> _Motion:
	if not entities.has(id):
		return null
	var leg := _tracks[id].leg_at(zone_time_ms)
	return _convert(leg.motion_at(zone_time_ms), leg.carrier, 0, zone_time_ms)


## An arc comes down even while the clock is held.
func _drawn(id: int, leg: _Leg) -> _Motion:
	var drawn := leg.motion_at(time_ms)
	if _clock.airborne_ms > time_ms:
		var later_leg := _tracks[id].leg_at(_clock.airborne_ms)
		var later := later_leg.motion_at(_clock.airborne_ms)
		if later_leg.carrier == leg.carrier and (drawn.airborne or later.airborne):
			drawn.position.y = later.position.y
			drawn.airborne = later.airborne
			drawn.floor_height = later.floor_height
	return drawn


## Takes a motion from one carrier's frame to another's, if both are known. 0 is the world's.
func _convert(moving: _Motion, from: int, to: int, at_ms: float) -> _Motion:
	if from == to:
		return moving
	if (from != 0 and not _tracks.has(from)) or (to != 0 and not _tracks.has(to)):
		return null
	if from != 0:
		moving = moving.to_world(_tracks[from].leg_at(at_ms).motion_at(at_ms))
	if to != 0:
		moving = moving.to_carrier(_tracks[to].leg_at(at_ms).motion_at(at_ms))
	return moving
