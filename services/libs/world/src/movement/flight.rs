//! Checks that a player who has left the ground comes down as gravity demands.
//!
//! Whatever a client claims, it is taken to have jumped from its last footing as hard as it may. It can be
//! anywhere under that arc.

use glam::{Vec3, Vec3Swizzles};

use super::{GRACE_MS, LENIENCY, Mobility};

/// A fall may be this share of gravity, and need never be faster than this.
const LEAST_GRAVITY: f32 = 0.9;
const TERMINAL_SPEED: f32 = 30.0;
/// Above a jump's peak and a step's height, in metres.
const SLACK_M: f32 = 0.3;
/// No more of the time between two moves counts, since a game that stands still in mid-air does not fall.
const MAX_GAP_SECONDS: f32 = 0.4;
/// A longer move is looked at in pieces, so that it cannot skip a chasm or a cliff.
const MAX_WHOLE_RUN_M: f32 = 2.5;
const PIECE_M: f32 = 0.75;
const MAX_PIECES: f32 = 64.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flight {
    /// The height of the last footing.
    pub base: f32,
    pub is_airborne: bool,
    /// The most that was allowed since then.
    jump_speed: f32,
    /// In the air, by each clock. The zone's only keeps a client from stopping its own.
    client_seconds: f32,
    zone_seconds: f32,
}

/// From one move to the next.
pub(crate) struct Step {
    pub from: Vec3,
    pub to: Vec3,
    pub client_seconds: f32,
    pub zone_seconds: f32,
    pub mobility: Mobility,
    pub climb: f32,
    pub gravity: f32,
}

impl Flight {
    pub(crate) fn from_ground(height: f32) -> Self {
        Self { base: height, ..Self::default() }
    }

    /// `footing` gives the height of what holds a body up at a place. An error is by how many metres the player
    /// is too high.
    pub(crate) fn after(
        mut self,
        step: &Step,
        footing: impl Fn(Vec3) -> Option<f32>,
    ) -> Result<Self, f32> {
        let way = step.to - step.from;
        let run = way.xz().length();
        self.jump_speed = self.jump_speed.max(step.mobility.jump_speed);
        let is_long = run > MAX_WHOLE_RUN_M || (way.y > PIECE_M && step.to.y > self.ceiling(step));
        let pieces = if is_long { (way.length() / PIECE_M).ceil().min(MAX_PIECES) } else { 1.0 };
        let running_seconds = run / (step.mobility.speed.max(1.0) * LENIENCY);
        for piece in 1..=pieces as u32 {
            let at = step.from.lerp(step.to, piece as f32 / pieces);
            self.jump_speed = self.jump_speed.max(step.mobility.jump_speed);
            let excess = match footing(at) {
                // It may have landed right after the last move, and gone uphill since.
                Some(height) => {
                    let excess = if self.is_airborne {
                        at.y - self.ceiling(step) - run / pieces
                    } else {
                        0.0
                    };
                    self = Self::from_ground(height);
                    excess
                }
                None => {
                    if std::mem::replace(&mut self.is_airborne, true) {
                        self.client_seconds +=
                            step.client_seconds.clamp(0.0, MAX_GAP_SECONDS).max(running_seconds)
                                / pieces;
                        self.zone_seconds += step.zone_seconds.min(MAX_GAP_SECONDS) / pieces;
                    }
                    at.y - self.ceiling(step)
                }
            };
            if excess > 0.0 {
                return Err(excess);
            }
        }
        Ok(self)
    }

    /// The greatest height that the player can have by now.
    fn ceiling(&self, step: &Step) -> f32 {
        let jump_speed = self.jump_speed * LENIENCY;
        let peak = self.base + jump_speed.powi(2) / (2.0 * step.gravity) + step.climb + SLACK_M;
        let airborne = self.client_seconds.max(self.zone_seconds - GRACE_MS as f32 / 1000.0);
        let falling = (airborne - jump_speed / step.gravity).max(0.0);
        let gravity = LEAST_GRAVITY * step.gravity;
        let speeding_up = falling.min(TERMINAL_SPEED / gravity);
        peak - gravity * speeding_up.powi(2) / 2.0 - TERMINAL_SPEED * (falling - speeding_up)
    }
}
