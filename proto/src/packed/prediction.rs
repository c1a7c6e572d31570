//! What both ends expect of a trajectory, in whole centimetres. Every division drops its fraction.

use std::sync::LazyLock;

use super::{Malformed, each_axis};
use crate::{Tolerance, v1::Trajectory};

/// On each axis, in centimetres a second.
pub(super) const MAX_VELOCITY: i64 = 32_767;
const MAX_AGE_MS: u64 = 60_000;
const MAX_GRAVITY: f64 = 100_000.0;
const SINE_SCALE: i64 = 16_384;

static SINES: LazyLock<[i16; 360]> =
    LazyLock::new(|| std::array::from_fn(|degrees| scaled_sine(degrees).round() as i16));

fn scaled_sine(degrees: usize) -> f64 {
    (degrees as f64).to_radians().sin() * SINE_SCALE as f64
}

/// The two numbers of the welcome that predictions depend on.
#[derive(Clone, Copy, Debug)]
pub struct Physics {
    tick_ms: u32,
    /// In centimetres a second squared.
    gravity: i64,
}

/// The units of a row's numbers, unless it is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Steps {
    pub(super) centimetres: i64,
    pub(super) degrees: i64,
}

/// Where a trajectory has got to.
pub(super) struct Prediction {
    pub position: [i64; 3],
    pub velocity: [i64; 3],
    /// An arc's, and for a line its height.
    pub floor: i64,
    pub age_ms: i64,
}

impl Physics {
    pub fn new(tick_ms: u32, gravity: f32) -> Self {
        let gravity = (f64::from(gravity) * 100.0).round().clamp(0.0, MAX_GRAVITY) as i64;
        Self { tick_ms, gravity }
    }

    #[inline]
    pub(super) fn predict(&self, old: &Trajectory, tick: u32) -> Result<Prediction, Malformed> {
        let velocity = checked_velocity([old.vx.into(), old.vy.into(), old.vz.into()])?;
        if old.carrier != 0 {
            return Err(Malformed("a packed row names a rider"));
        }
        let age_ticks = u64::from(tick.saturating_sub(old.start_tick));
        let age_ms = (age_ticks * u64::from(self.tick_ms)).min(MAX_AGE_MS) as i64;
        let start: [i64; 3] = [old.x.into(), old.y.into(), old.z.into()];
        let position = each_axis(|axis| start[axis] + velocity[axis] * age_ms / 1000);
        let mut prediction = Prediction { position, velocity, floor: position[1], age_ms };
        if let Some(fall) = old.fall {
            let height = position[1] - self.gravity * age_ms * age_ms / 2_000_000;
            let rise = velocity[1] - self.gravity * age_ms / 1000;
            prediction.floor = start[1] - i64::from(fall);
            let has_landed = height <= prediction.floor && rise <= 0;
            (prediction.position[1], prediction.velocity[1]) =
                if has_landed { (prediction.floor, 0) } else { (height, rise) };
        }
        Ok(prediction)
    }

    /// Where the entity is expected, given that its velocity changed half a tick ago.
    #[inline]
    pub(super) fn position_with(&self, prediction: &Prediction, velocity: [i64; 3]) -> [i64; 3] {
        each_axis(|axis| {
            let change = velocity[axis] - prediction.velocity[axis];
            prediction.position[axis] + change * i64::from(self.tick_ms) / 2000
        })
    }
}

impl Steps {
    /// Four fifths of the tolerance and a unit under it, so that rounding on all three axes stays within it.
    pub fn within(tolerance: Tolerance) -> Self {
        let step =
            |tolerance: f32| (((tolerance * 0.8).min(tolerance - 1.0) + 0.001) as i64).max(1);
        Self { centimetres: step(tolerance.metres * 100.0), degrees: step(tolerance.degrees) }
    }

    /// In centimetres a second.
    #[inline]
    pub(super) fn velocity(&self) -> i64 {
        4 * self.centimetres
    }

    /// The predicted speed over the ground, to the nearest step, towards a course in degrees.
    #[inline]
    pub(super) fn run(&self, prediction: &Prediction, course: i64) -> (i64, i64) {
        let [vx, _, vz] = prediction.velocity;
        let speed = ((vx * vx + vz * vz) as f64).sqrt() as i32;
        let step = self.velocity() as i32;
        let speed = i64::from((speed + step / 2) / step * step);
        let (sine, cosine) = sine_and_cosine(course);
        (speed * sine / SINE_SCALE, speed * cosine / SINE_SCALE)
    }
}

/// Scaled by 16,384.
#[inline]
pub(super) fn sine_and_cosine(degrees: i64) -> (i64, i64) {
    let sines = &*SINES;
    let sine = |degrees: i64| i64::from(sines[degrees.rem_euclid(360) as usize]);
    (sine(degrees), sine(degrees + 90))
}

/// From -180 to 179.
#[inline]
pub(super) fn wrap_degrees(degrees: i64) -> i64 {
    (degrees + 180).rem_euclid(360) - 180
}

#[inline]
pub(super) fn checked_velocity(velocity: [i64; 3]) -> Result<[i64; 3], Malformed> {
    if velocity.iter().all(|axis| axis.abs() <= MAX_VELOCITY) {
        Ok(velocity)
    } else {
        Err(Malformed("a packed velocity is out of range"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_sine_is_so_near_a_half_that_two_maths_libraries_could_round_it_apart() {
        assert!((0..360).all(|degrees| (scaled_sine(degrees).fract().abs() - 0.5).abs() > 0.0001));
    }
}
