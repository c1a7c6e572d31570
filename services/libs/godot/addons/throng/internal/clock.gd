extends RefCounted
## The zone time at which others are drawn. It runs behind the newest tick by the announced interval
## and the measured jitter, and reaches a new delay by running slow or fast, never backwards.

const MAX_EXTRAPOLATION_MS := 150.0
## Arrivals that the jitter is measured over, and the share of them that the delay covers.
const WINDOW := 100
const COVERED := 0.98
const MAX_JITTER_MS := 500.0
const MARGIN_MS := 10.0
## The clock closes its error over about this long, within these rates.
const RESPONSE_MS := 300.0
const SLOWEST := 0.5
const FASTEST := 1.25
## A clock that is further behind than this jumps.
const JUMP_MS := 1000.0

var interval_ms := 0
var newest_ms := 0.0
var drawn_ms := -INF
## Runs on while `drawn_ms` is held, so that arcs come down.
var airborne_ms := 0.0

## Local time minus zone time, at each arrival.
var _transits := PackedFloat64Array()
var _transit_ms := 0.0
var _advanced_ms := NAN


## A frame whose last tick has this zone time came at this local time, or NAN if that is not known.
func observe(zone_ms: float, local_ms: float) -> void:
	newest_ms = zone_ms
	if is_nan(local_ms):
		return
	_transits.append(local_ms - zone_ms)
	if _transits.size() > WINDOW:
		_transits.remove_at(0)
	var sorted := _transits.duplicate()
	sorted.sort()
	_transit_ms = minf(sorted[roundi((sorted.size() - 1) * COVERED)], sorted[0] + MAX_JITTER_MS)


func advance(local_ms: float) -> void:
	if _transits.is_empty():
		return
	var target_ms := local_ms - _transit_ms - interval_ms - MARGIN_MS
	var limit_ms := newest_ms + MAX_EXTRAPOLATION_MS
	var elapsed_ms := 0.0 if is_nan(_advanced_ms) else maxf(local_ms - _advanced_ms, 0.0)
	_advanced_ms = local_ms
	var error_ms := target_ms - (drawn_ms + elapsed_ms)
	var jumps := error_ms > JUMP_MS
	var next_ms := target_ms
	if not jumps:
		var wanted_ms := elapsed_ms + error_ms * minf(elapsed_ms / RESPONSE_MS, 1.0)
		next_ms = drawn_ms + clampf(wanted_ms, elapsed_ms * SLOWEST, elapsed_ms * FASTEST)
	var is_starved := next_ms > limit_ms
	drawn_ms = maxf(minf(next_ms, limit_ms), drawn_ms)
	airborne_ms = maxf(airborne_ms + elapsed_ms * (1.0 if is_starved else SLOWEST), drawn_ms)
	if not is_starved and (jumps or airborne_ms > drawn_ms + JUMP_MS):
		airborne_ms = drawn_ms
