extends "trajectory.gd"
## All that the client holds of one entity as of the newest tick, and what a packed row does to it.
##
## A row's arithmetic is here because a script reaches its own fields far sooner than another's.

@warning_ignore_start("integer_division")

enum Row { STOP, STAND, STEER, EXACT, RUN }

const Track := preload("track.gd")

const MAX_SLOTS := 256
const MAX_CENTIMETRES := (1 << 30) - 1
const MAX_SPEED := 32767
const MAX_AGE_MS := 60_000

static var _all_sines := _make_sines()

var id := 0
var kind := 0
var inert := false
var slots: Dictionary[int, PackedByteArray] = {}
## A bit for each lane that has it.
var lanes := 0
## Where its trajectories go to be drawn.
var track: Track

var _sines := _all_sines


## Empty data clears a slot.
static func set_slot(
	table: Dictionary[int, PackedByteArray], index: int, data: PackedByteArray
) -> void:
	table.erase(index)
	if not data.is_empty() and table.size() < MAX_SLOTS:
		table[index] = data


## The vertical part of a row, which comes first. The differences are in centimetres, and `dfloor`
## is null for a line. It returns whether the numbers are in range.
func apply_height(
	row: int, dvy: int, dy: int, dfloor: Variant, tick: int, tick_ms: int, gravity: int
) -> bool:
	var age_ms := clampi((tick - start_tick) * tick_ms, 0, MAX_AGE_MS)
	var old_vy := vy
	var ground := y - fall
	y += vy * age_ms / 1000
	if is_arc:
		y -= gravity * age_ms * age_ms / 2_000_000
		vy -= gravity * age_ms / 1000
		if y <= ground and vy <= 0:
			y = ground
			vy = 0
	else:
		ground = y
	var change := -vy if row <= Row.STAND else dvy
	vy += change
	y += change * tick_ms / 2000 + dy
	is_arc = dfloor != null
	fall = y - ground - dfloor if is_arc else 0
	return maxi(absi(vy), absi(old_vy)) <= MAX_SPEED and absi(fall) <= MAX_CENTIMETRES


## The rest of a row, in degrees and centimetres. It returns whether the row may apply.
func apply_row(
	row: int,
	turn: int,
	eighths: int,
	step: int,
	dvx: int,
	dvz: int,
	dx: int,
	dz: int,
	tick: int,
	tick_ms: int
) -> bool:
	if carrier != 0 or absi(vx) > MAX_SPEED or absi(vz) > MAX_SPEED:
		return false
	heading = posmod(heading + turn + 180, 360) - 180
	heading_hundredths = 0
	if row == Row.RUN:
		var speed := (floori(sqrt(float(vx * vx + vz * vz))) + 2 * step) / (4 * step) * (4 * step)
		var course := heading + 360 + 45 * eighths
		dvx = speed * _sines[course % 360] / 16384 - vx
		dvz = speed * _sines[(course + 90) % 360] / 16384 - vz
	elif row <= Row.STAND:
		dvx = -vx
		dvz = -vz
	var age_ms := clampi((tick - start_tick) * tick_ms, 0, MAX_AGE_MS)
	x += vx * age_ms / 1000 + dvx * tick_ms / 2000 + dx
	z += vz * age_ms / 1000 + dvz * tick_ms / 2000 + dz
	vx += dvx
	vz += dvz
	start_tick = tick
	return (absi(vx) | absi(vz)) <= MAX_SPEED and (absi(x) | absi(y) | absi(z)) <= MAX_CENTIMETRES


## Hands the trajectory to the track if it is a plain line from this tick on, and says if it has.
func follow_line(tick: int, drawn_ms: float) -> bool:
	if is_arc or start_tick != tick or carrier != 0 or heading_hundredths != 0:
		return false
	var start := Vector4(Vector4i(x, y, z, 0)) / 100.0
	start.w = heading
	var rate := Vector4(Vector4i(vx, vy, vz, 0)) / 100_000.0
	return track.follow_line(tick, start, rate, pose, teleports, drawn_ms)


static func _make_sines() -> PackedInt32Array:
	var sines := PackedInt32Array()
	for degrees in 360:
		sines.append(roundi(16384.0 * sin(deg_to_rad(degrees))))
	return sines
