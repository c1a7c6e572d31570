//! The zone's choice of a row: the cheapest that is likely to last.

use super::{
    LARGE, each_axis,
    prediction::{
        MAX_VELOCITY, Physics, Prediction, Steps, checked_velocity, sine_and_cosine, wrap_degrees,
    },
    row::{Kind, Row},
};
use crate::v1::Trajectory;

/// What has kept its course for this long is likely to keep the next, which then pays for being exact.
const STEADY_MS: i64 = 600;
/// So is what turns this far at once, as at a waypoint. People turn bit by bit.
const SHARP_TURN_DEGREES: i64 = 60;
/// If it has kept its course for this long and the row would not change it, it is the rounding that has strayed.
const DRIFT_MS: i64 = 150;

#[derive(Clone, Copy)]
pub struct Packer {
    pub physics: Physics,
    pub steps: Steps,
}

/// The part of a row that the velocity decides, and what a client makes of it.
struct Course {
    kind: Kind,
    turn: i64,
    heading: i64,
    changes: [i64; 3],
    velocity: [i64; 3],
}

impl Packer {
    /// A row for those who hold `old`, and the trajectory that it gives them, which is within half a step of
    /// `wanted`. `None` if only the plain encoding can say it.
    #[inline]
    pub fn pack(
        &self,
        id: u32,
        old: &Trajectory,
        wanted: &Trajectory,
    ) -> Option<(Row, Trajectory)> {
        if id >= 4 * LARGE || !is_small(old) || !is_small(wanted) {
            return None;
        }
        let prediction = self.physics.predict(old, wanted.start_tick).ok()?;
        let Course { kind, turn, heading, changes, velocity } =
            self.course(old, wanted, &prediction);
        let expected = self.physics.position_with(&prediction, checked_velocity(velocity).ok()?);
        let (.., unit) = kind.units(self.steps);
        let target: [i64; 3] = [wanted.x.into(), wanted.y.into(), wanted.z.into()];
        let offsets = each_axis(|axis| nearest_steps(target[axis] - expected[axis], unit));
        let [x, y, z] = each_axis(|axis| (expected[axis] + offsets[axis] * unit) as i32);
        let floor = wanted.fall.map(|fall| wanted.y - fall);
        let row = Row {
            id,
            kind,
            turn: turn as i32,
            velocity: each_axis(|axis| changes[axis] as i32),
            position: each_axis(|axis| offsets[axis] as i32),
            floor: floor.map(|floor| floor - prediction.floor as i32),
            pose: (wanted.pose != old.pose).then_some(wanted.pose),
        };
        let [vx, vy, vz] = each_axis(|axis| velocity[axis] as i32);
        let (heading, fall) = (heading as i32, floor.map(|floor| y - floor));
        Some((row, Trajectory { x, y, z, vx, vy, vz, heading, fall, ..*wanted }))
    }

    #[inline]
    fn course(&self, old: &Trajectory, wanted: &Trajectory, prediction: &Prediction) -> Course {
        let target: [i64; 3] = [wanted.vx.into(), wanted.vy.into(), wanted.vz.into()];
        let whole_turn = wrap_degrees((wanted.heading - old.heading).into());
        let in_units = |kind: Kind| {
            let (turn_unit, unit, _) = kind.units(self.steps);
            let turn = nearest_steps(whole_turn, turn_unit);
            let changes =
                each_axis(|axis| nearest_steps(target[axis] - prediction.velocity[axis], unit));
            let velocity = each_axis(|axis| prediction.velocity[axis] + changes[axis] * unit);
            let heading = wrap_degrees(i64::from(old.heading) + turn * turn_unit);
            Course { kind, turn, heading, changes, velocity }
        };
        if prediction.age_ms >= STEADY_MS || whole_turn.abs() >= SHARP_TURN_DEGREES {
            return in_units(Kind::Exact);
        }
        if target == [0; 3] && wanted.fall.is_none() {
            let kind = if prediction.velocity == [0; 3] { Kind::Stand } else { Kind::Stop };
            return Course { changes: [0; 3], ..in_units(kind) };
        }
        let steer = in_units(Kind::Steer);
        // Feet on level ground would otherwise drift into it, or stay a little off it.
        let levels_out = wanted.fall.is_none() && target[1] == 0 && old.vy != 0;
        let has_drifted =
            prediction.age_ms >= DRIFT_MS && steer.turn == 0 && is_near(steer.changes);
        if levels_out || has_drifted {
            return in_units(Kind::Exact);
        }
        let eighths = eighths_from(steer.heading, target);
        let (vx, vz) = self.steps.run(prediction, steer.heading + 45 * i64::from(eighths));
        let error_squared = (vx - target[0]).pow(2) + (vz - target[2]).pow(2);
        if error_squared > 3 * self.steps.velocity().pow(2) {
            return steer;
        }
        Course {
            kind: Kind::Run(eighths),
            changes: [0, steer.changes[1], 0],
            velocity: [vx, steer.velocity[1], vz],
            ..steer
        }
    }
}

/// Whether a velocity is off by no more than a row's rounding could have made it.
#[inline]
fn is_near([x, y, z]: [i64; 3]) -> bool {
    x * x + z * z <= 2 && y == 0
}

/// Whether no difference between two such is too large for a packed number.
#[inline]
fn is_small(trajectory: &Trajectory) -> bool {
    let Trajectory { x, y, z, vx, vy, vz, heading, pose, fall, .. } = *trajectory;
    let union = |values: &[i32]| values.iter().fold(0, |bits, value| bits | value.unsigned_abs());
    union(&[x, y, z, heading, fall.unwrap_or(0)]) | pose < LARGE
        && i64::from(union(&[vx, vy, vz])) <= MAX_VELOCITY
        && (trajectory.carrier, trajectory.heading_hundredths) == (0, 0)
}

/// For values that fit in 32 bits, which divide much faster.
#[inline]
fn nearest_steps(value: i64, step: i64) -> i64 {
    let (value, step) = (value as i32, step as i32);
    ((value + value.signum() * (step / 2)) / step).into()
}

/// The nearest eighth of a turn from a heading to a velocity.
#[inline]
fn eighths_from(heading: i64, [vx, _, vz]: [i64; 3]) -> u8 {
    let (sine, cosine) = sine_and_cosine(heading);
    let (ahead, aside) = (vx * sine + vz * cosine, vx * cosine - vz * sine);
    // The tangent of 22.5 degrees is about 5/12.
    let sign =
        |part: i64, other: i64| if 12 * part.abs() > 5 * other.abs() { part.signum() } else { 0 };
    const BY_SIGNS: [[u8; 3]; 3] = [[5, 4, 3], [6, 0, 2], [7, 0, 1]];
    BY_SIGNS[(sign(ahead, aside) + 1) as usize][(sign(aside, ahead) + 1) as usize]
}
