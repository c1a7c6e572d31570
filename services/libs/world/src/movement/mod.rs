//! What the zone remembers of one player's moves, and the check of their speed.
//!
//! Speed is checked against an allowance of distance that refills by the zone's clock, so moves
//! that a network stall delivers together pass, and a client's own clock can gain it nothing.

mod flight;

use glam::{Vec3, Vec3Swizzles};
use throng_proto::{Code, Motion, v1};

pub(crate) use self::flight::{Flight, Step};
use crate::{EntityId, level::Place};

/// Speeds may be this much over their limit, for rounding and uneven frames.
const LENIENCY: f32 = 1.1;
/// Unused allowance is kept for this long, and a higher speed outlasts its end by as much.
const GRACE_MS: i64 = 1500;
const SLACK_METRES: f32 = 0.25;
const MAX_FALL_SPEED: f32 = 120.0;
/// A move is never taken to have started longer ago than this.
const MAX_BACKDATING_MS: i32 = 200;
/// A moving player from whom nothing has come for this long is stopped.
const SILENCE_MS: i64 = 1000;

/// Moves that the server has held up may take this long to arrive once it runs again.
const DELAY_EXCUSED_FOR_MS: i64 = 3000;

/// How a player may move. The zone tells the client, and corrects it if it goes beyond.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mobility {
    /// Metres per second along the ground.
    pub speed: f32,
    /// The greatest upward speed at the start of a jump.
    pub jump_speed: f32,
    /// Whether the player may rise and sink freely, as in swimming or levitation.
    pub flying: bool,
}

impl Mobility {
    pub const ROOTED: Self = Self { speed: 0.0, jump_speed: 0.0, flying: false };

    pub const fn walking(speed: f32) -> Self {
        Self { speed, jump_speed: 8.0, flying: false }
    }

    pub const fn flying(speed: f32) -> Self {
        Self { flying: true, ..Self::walking(speed) }
    }

    fn or(self, other: Self) -> Self {
        Self {
            speed: self.speed.max(other.speed),
            jump_speed: self.jump_speed.max(other.jump_speed),
            flying: self.flying || other.flying,
        }
    }

    pub(crate) fn to_wire(self) -> v1::Mobility {
        v1::Mobility { speed: self.speed, jump_speed: self.jump_speed, flying: self.flying }
    }
}

impl Default for Mobility {
    fn default() -> Self {
        Self::walking(7.0)
    }
}

/// A client's move that has passed the engine's checks, in world coordinates.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ClientMove {
    /// The move before it, or the last placement.
    pub from: Motion,
    pub to: Motion,
    /// What the player rides from now on.
    pub carrier: Option<EntityId>,
}

/// The last accepted move, or the placement since.
#[derive(Clone, Copy)]
pub(crate) struct LastMove {
    pub place: Place,
    /// Its time on the client's clock. A placement has none.
    pub client_ms: Option<u32>,
    /// These two are kept only where something is solid.
    pub flight: Flight,
    pub foothold: Place,
}

impl LastMove {
    fn placed(place: Place) -> Self {
        Self {
            place,
            client_ms: None,
            flight: Flight::from_ground(place.motion.position.y),
            foothold: place,
        }
    }
}

/// What a move may do beyond the player's mobility.
#[derive(Clone, Copy, Default)]
pub(crate) struct Leeway {
    /// Steps, slopes and landings make a controller's velocity jump about. So on a level, one that is too
    /// high is cut down, and only distances are refused.
    pub is_on_level: bool,
    /// How far it has slid down a steep slope, which is as far as it may run beyond its allowance.
    pub slide_metres: f32,
    pub is_swimming: bool,
}

/// The server's own delays of late, by which a player's allowance may be larger. Each counts for one
/// to two `DELAY_EXCUSED_FOR_MS`.
#[derive(Default)]
struct Delays {
    period: i64,
    this_period_ms: i64,
    last_period_ms: i64,
}

impl Delays {
    fn total_ms(&mut self, now_ms: i64) -> i64 {
        let period = now_ms / DELAY_EXCUSED_FOR_MS;
        if period != self.period {
            let last_period_ms = if period == self.period + 1 { self.this_period_ms } else { 0 };
            *self = Self { period, this_period_ms: 0, last_period_ms };
        }
        self.this_period_ms + self.last_period_ms
    }

    fn add(&mut self, delay_ms: i64, now_ms: i64) {
        self.total_ms(now_ms);
        self.this_period_ms += delay_ms;
    }
}

pub(crate) struct MoveChecker {
    pub placement: u32,
    pub mobility: Mobility,
    /// What was allowed lately, each with the time until which it still passes.
    lingering: Vec<(Mobility, i64)>,
    created_ms: i64,
    pub last: LastMove,
    /// When the last move came, or the placement went.
    heard_ms: i64,
    run_metres: f32,
    rise_metres: f32,
    delays: Delays,
    /// Time that has passed for the client since the last refill, and not on the zone's clock.
    skipped_ms: i64,
    /// The zone's clock minus the client's, at the least delay seen.
    clock_offset_ms: Option<u32>,
}

impl MoveChecker {
    pub(crate) fn new(placement: u32, at: Motion, now_ms: i64) -> Self {
        Self {
            placement,
            mobility: Mobility::default(),
            lingering: Vec::new(),
            created_ms: now_ms,
            last: LastMove::placed(at.into()),
            heard_ms: now_ms,
            run_metres: SLACK_METRES,
            rise_metres: SLACK_METRES,
            delays: Delays::default(),
            skipped_ms: 0,
            clock_offset_ms: None,
        }
    }

    /// The server has put the player somewhere. Moves already under way will be ignored.
    pub(crate) fn place(&mut self, at: Place, now_ms: i64) {
        self.refill(now_ms);
        self.placement = self.placement.wrapping_add(1);
        (self.last, self.clock_offset_ms) = (LastMove::placed(at), None);
    }

    /// A new connection goes on from where the body has coasted to, and pays for that distance.
    pub(crate) fn charge_coasting(&mut self, to: Vec3, now_ms: i64) {
        self.refill(now_ms);
        let step = to - self.last.place.motion.position;
        self.run_metres -= step.xz().length();
        self.rise_metres -= step.y.max(0.0);
    }

    pub(crate) fn set_mobility(&mut self, mobility: Mobility, now_ms: i64) {
        // A client that has only just arrived has not been going at any speed.
        if now_ms > self.created_ms {
            self.allow(self.mobility, 0, now_ms);
        }
        self.mobility = mobility;
    }

    /// Lets the player move like this for `duration_ms` and the grace period, as in a knock-back.
    pub(crate) fn allow(&mut self, mobility: Mobility, duration_ms: i64, now_ms: i64) {
        let until_ms = now_ms + duration_ms + GRACE_MS;
        self.lingering.retain(|(other, other_ms)| {
            *other_ms > now_ms && !(*other == mobility && *other_ms <= until_ms)
        });
        self.lingering.push((mobility, until_ms));
    }

    /// The server has held the player's moves up for this long, so they come together.
    pub(crate) fn excuse_delay(&mut self, delay_ms: i64, now_ms: i64) {
        self.delays.add(delay_ms, now_ms);
    }

    /// The same, while the zone's clock stood still.
    pub(crate) fn excuse_skipped_time(&mut self, skipped_ms: i64, now_ms: i64) {
        self.excuse_delay(skipped_ms, now_ms);
        self.skipped_ms += skipped_ms;
    }

    pub(crate) fn is_silent(&self, now_ms: i64) -> bool {
        now_ms - self.heard_ms > SILENCE_MS
    }

    /// Whether the client has moved since the server last placed the player.
    pub(crate) fn has_moved(&self) -> bool {
        self.last.client_ms.is_some()
    }

    /// Brings the allowance up to a move's arrival, and returns the time since the last.
    pub(crate) fn note_arrival(&mut self, now_ms: i64) -> i64 {
        let gap_ms = now_ms - self.heard_ms;
        self.refill(now_ms);
        gap_ms
    }

    pub(crate) fn allowed(&self, now_ms: i64) -> Mobility {
        let lingering = self.lingering.iter().filter(|(_, until_ms)| now_ms < *until_ms);
        lingering.fold(self.mobility, |most, (mobility, _)| most.or(*mobility))
    }

    fn refill(&mut self, now_ms: i64) {
        let Mobility { speed, jump_speed, .. } = self.allowed(now_ms);
        let elapsed_ms = now_ms - std::mem::replace(&mut self.heard_ms, now_ms)
            + std::mem::take(&mut self.skipped_ms);
        let kept_ms = GRACE_MS + self.delays.total_ms(now_ms);
        let refill = |metres: &mut f32, speed: f32| {
            let per_ms = speed * LENIENCY * 0.001;
            *metres =
                (*metres + per_ms * elapsed_ms as f32).min(per_ms * kept_ms as f32 + SLACK_METRES);
        };
        refill(&mut self.run_metres, speed);
        refill(&mut self.rise_metres, speed.max(jump_speed));
    }

    /// Whether a move needs no leeway along the ground.
    pub(crate) fn is_within_run(&self, from: Vec3, to: Vec3) -> bool {
        (to - from).xz().length() <= self.run_metres
    }

    pub(crate) fn spend(
        &mut self,
        from: Vec3,
        motion: &mut Motion,
        leeway: Leeway,
        now_ms: i64,
    ) -> Result<(), v1::Refusal> {
        let allowed = self.allowed(now_ms);
        let step = motion.position - from;
        if leeway.is_on_level {
            let along = motion.velocity.with_y(0.0).clamp_length_max(allowed.speed);
            motion.velocity = along.with_y(motion.velocity.y);
        }
        let (run, rise) = ((step.xz().length() - leeway.slide_metres).max(0.0), step.y.max(0.0));
        let speed = motion.velocity.xz().length();
        // On foot, only a slope takes a player up or down, and no faster than twice the run.
        let vertical_limit = match motion.floor {
            Some(_) if motion.velocity.y < 0.0 => MAX_FALL_SPEED,
            Some(_) => allowed.jump_speed,
            None if allowed.flying || leeway.is_swimming => allowed.speed,
            None => allowed.speed.min(2.0 * speed),
        };
        if leeway.is_on_level {
            motion.velocity.y = motion.velocity.y.clamp(-vertical_limit, vertical_limit);
        }
        let upward = motion.velocity.y;
        let excess = if speed > allowed.speed * LENIENCY {
            format!("a speed of {speed:.1} m/s, where {:.1} is allowed", allowed.speed)
        } else if upward.abs() > vertical_limit * LENIENCY {
            format!("a vertical speed of {upward:.1} m/s, where {vertical_limit:.1} is allowed")
        } else if run > self.run_metres.max(0.0) || rise > self.rise_metres.max(0.0) {
            format!(
                "{:.1} m from the last move, which is further than the time allows",
                step.length()
            )
        } else {
            self.run_metres -= run;
            self.rise_metres -= rise;
            return Ok(());
        };
        Err(Code::MOVE_TOO_FAST.because(excess))
    }

    /// When a move was made, on the zone's clock, as far as a stalled line can explain its delay.
    pub(crate) fn made_ms(&self, client_ms: u32, now_ms: i64) -> i64 {
        let offset = (now_ms as u32).wrapping_sub(client_ms);
        now_ms
            - i64::from(offset.wrapping_sub(self.clock_offset_ms.unwrap_or(offset)) as i32)
                .clamp(0, GRACE_MS)
    }

    /// How much later than the quickest moves this one came. Starting it that much earlier takes
    /// network jitter, and the wait for the tick, out of the player's path.
    pub(crate) fn age_ms(&mut self, client_ms: u32, now_ms: i64) -> i64 {
        let offset = (now_ms as u32).wrapping_sub(client_ms);
        let least = self.clock_offset_ms.unwrap_or(offset);
        let age = (offset.wrapping_sub(least) as i32).clamp(0, MAX_BACKDATING_MS);
        // Creeping up by a millisecond follows clock drift and lasting rises in delay.
        self.clock_offset_ms =
            Some(offset.wrapping_sub(age as u32).wrapping_add((age > 50).into()));
        age.into()
    }
}

/// The checks that hold even where speed is only logged.
pub(crate) fn check_sense(
    motion: &Motion,
    (min, max): (Vec3, Vec3),
    gravity: f32,
) -> Result<(), v1::Refusal> {
    if !motion.is_finite() {
        return Err(Code::MOVE_NOT_FINITE.because("a move must hold only finite numbers"));
    }
    let Motion { position, velocity, .. } = *motion;
    let landing = position.with_y(motion.floor.unwrap_or(position.y));
    if let Some(outside) =
        [position, landing].into_iter().find(|point| point.clamp(min, max) != *point)
    {
        return Err(
            Code::MOVE_OUT_OF_BOUNDS.because(format!("{outside} is not between {min} and {max}"))
        );
    }
    if velocity.abs().cmpgt(Vec3::splat(MAX_FALL_SPEED)).any() {
        return Err(
            Code::MOVE_TOO_FAST.because(format!("nothing moves at over {MAX_FALL_SPEED} m/s"))
        );
    }
    if landing.y > peak(motion, gravity) + Motion::POSITION_TOLERANCE {
        return Err(Code::MOVE_TOO_FAST.because("the arc never reaches its floor"));
    }
    Ok(())
}

/// The greatest height that an arc is still to have.
pub(crate) fn peak(motion: &Motion, gravity: f32) -> f32 {
    motion.position.y + motion.velocity.y.max(0.0).powi(2) / (2.0 * gravity)
}
