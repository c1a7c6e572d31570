//! The trajectory function, which zones and clients share so that they agree on every position.

use glam::{IVec3, Vec3};

use crate::v1::Trajectory;

/// How something moves from one instant on, in metres and seconds, with Y up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    pub position: Vec3,
    pub velocity: Vec3,
    /// Degrees about Y: 0 faces +Z and 90 faces +X.
    pub heading: f32,
    /// The game's number for a stance, such as sitting or swimming.
    pub pose: u32,
    /// Set while gravity applies: the height at which the arc ends.
    pub floor: Option<f32>,
}

impl Motion {
    /// A prediction is replaced when it is further off than this, in metres.
    #[doc(hidden)]
    pub const POSITION_TOLERANCE: f32 = 0.05;
    /// A prediction is replaced when it is further off than this, in degrees.
    #[doc(hidden)]
    pub const HEADING_TOLERANCE: f32 = 5.0;

    /// Standing still.
    pub fn at(position: Vec3, heading: f32) -> Self {
        Self { position, heading, ..Self::default() }
    }

    /// Moving in a straight line, and facing that way.
    pub fn moving(position: Vec3, velocity: Vec3) -> Self {
        Self { velocity, ..Self::at(position, velocity.x.atan2(velocity.z).to_degrees()) }
    }

    /// This motion with a jump that ends at the height where it began.
    #[must_use]
    pub fn jumping(self, upward_speed: f32) -> Self {
        let velocity = self.velocity.with_y(upward_speed);
        Self { velocity, floor: Some(self.position.y), ..self }
    }

    #[inline]
    pub fn is_still(&self) -> bool {
        self.velocity == Vec3::ZERO && self.floor.is_none()
    }

    /// The position `seconds` later.
    #[inline]
    pub fn position_after(&self, seconds: f32, gravity: f32) -> Vec3 {
        self.after(seconds, gravity).position
    }

    /// The motion `seconds` later. An arc that has come down to its floor goes on along it.
    #[inline]
    #[must_use]
    pub fn after(&self, seconds: f32, gravity: f32) -> Self {
        let mut next = Self { position: self.position + self.velocity * seconds, ..*self };
        if let Some(floor) = self.floor {
            next.position.y -= 0.5 * gravity * seconds * seconds;
            next.velocity.y -= gravity * seconds;
            if next.position.y <= floor && next.velocity.y <= 0.0 {
                (next.position.y, next.velocity.y, next.floor) = (floor, 0.0, None);
            }
        }
        next
    }

    /// Whether this motion, taken as a prediction of `actual`, is too wrong to keep.
    #[inline]
    #[doc(hidden)]
    pub fn strays_from(&self, actual: &Self) -> bool {
        self.position.distance_squared(actual.position) > Self::POSITION_TOLERANCE.powi(2)
            || self.pose != actual.pose
            || self.floor.is_some() != actual.floor.is_some()
            || ((self.heading - actual.heading).abs() > Self::HEADING_TOLERANCE
                && Self::turn(self.heading, actual.heading).abs() > Self::HEADING_TOLERANCE)
            || (actual.is_still()
                && !(self.is_still() && centimetres(self.position) == centimetres(actual.position)))
    }

    /// The shortest turn between two headings, from -180 to 180 degrees.
    #[inline]
    pub fn turn(from: f32, to: f32) -> f32 {
        (to - from + 180.0).rem_euclid(360.0) - 180.0
    }

    pub fn is_finite(&self) -> bool {
        self.position.is_finite()
            && self.velocity.is_finite()
            && self.heading.is_finite()
            && self.floor.is_none_or(f32::is_finite)
    }
}

#[inline]
fn centimetres(metres: Vec3) -> IVec3 {
    (metres * 100.0).round().as_ivec3()
}

impl Trajectory {
    /// Rounds `motion` to the wire's units.
    pub fn new(motion: &Motion, start_tick: u32, teleports: u32) -> Self {
        let IVec3 { x, y, z } = centimetres(motion.position);
        let IVec3 { x: vx, y: vy, z: vz } = centimetres(motion.velocity);
        let heading = Motion::turn(0.0, motion.heading).round() as i32;
        let fall = motion.floor.map(|floor| y.saturating_sub((floor * 100.0).round() as i32));
        Self { start_tick, x, y, z, vx, vy, vz, heading, pose: motion.pose, fall, teleports }
    }

    /// The motion at `start_tick`.
    pub fn motion(&self) -> Motion {
        Motion {
            position: IVec3::new(self.x, self.y, self.z).as_vec3() / 100.0,
            velocity: IVec3::new(self.vx, self.vy, self.vz).as_vec3() / 100.0,
            heading: self.heading as f32,
            pose: self.pose,
            floor: self.fall.map(|fall| self.y.saturating_sub(fall) as f32 / 100.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arc_peaks_and_then_goes_on_along_its_floor() {
        let jump = Motion::moving(Vec3::new(0.0, 3.0, 0.0), Vec3::X * 5.0).jumping(8.0);
        assert!(jump.position_after(0.4, 20.0).abs_diff_eq(Vec3::new(2.0, 4.6, 0.0), 1e-5));
        let landed = jump.after(2.0, 20.0);
        assert_eq!(landed, Motion::moving(Vec3::new(10.0, 3.0, 0.0), Vec3::X * 5.0));
    }

    #[test]
    fn a_jump_onto_a_ledge_rises_past_it_before_landing() {
        let jump = Motion { floor: Some(1.0), ..Motion::default().jumping(8.0) };
        assert!(jump.position_after(0.05, 20.0).y < 0.4);
        assert_eq!(jump.position_after(0.7, 20.0).y, 1.0);
    }

    #[test]
    fn headings_compare_across_the_wrap() {
        let facing = |heading| Motion::at(Vec3::ZERO, heading);
        assert!(!facing(179.0).strays_from(&facing(-178.0)));
        assert!(facing(179.0).strays_from(&facing(-175.0)));
    }
}
