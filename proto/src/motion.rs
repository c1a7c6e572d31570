//! The trajectory function, which zones and clients share so that they agree on every position.

use glam::{IVec3, Vec3, vec3};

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

/// How far off a prediction may be before it is replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub metres: f32,
    pub degrees: f32,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { metres: Motion::POSITION_TOLERANCE, degrees: Motion::HEADING_TOLERANCE }
    }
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

    /// This motion, which is relative to a carrier, in world coordinates.
    #[must_use]
    pub fn carried_by(&self, carrier: &Self) -> Self {
        let turn = turn_by(carrier.heading);
        Self {
            position: carrier.position + turn(self.position),
            velocity: carrier.velocity + turn(self.velocity),
            heading: Self::turn(0.0, carrier.heading + self.heading),
            pose: self.pose,
            floor: self.floor.map(|floor| floor + carrier.position.y),
        }
    }

    /// This motion, which is in world coordinates, relative to a carrier.
    #[must_use]
    pub fn relative_to(&self, carrier: &Self) -> Self {
        let turn_back = turn_by(-carrier.heading);
        Self {
            position: turn_back(self.position - carrier.position),
            velocity: turn_back(self.velocity - carrier.velocity),
            heading: Self::turn(carrier.heading, self.heading),
            pose: self.pose,
            floor: self.floor.map(|floor| floor - carrier.position.y),
        }
    }

    /// Whether this motion, taken as a prediction of `actual`, is too wrong to keep.
    #[inline]
    #[doc(hidden)]
    pub fn strays_from(&self, actual: &Self) -> bool {
        self.strays_beyond(Tolerance::default(), actual)
    }

    #[inline]
    #[doc(hidden)]
    pub fn strays_beyond(&self, tolerance: Tolerance, actual: &Self) -> bool {
        self.position.distance_squared(actual.position) > tolerance.metres.powi(2)
            || self.pose != actual.pose
            || self.floor.is_some() != actual.floor.is_some()
            || ((self.heading - actual.heading).abs() > tolerance.degrees
                && Self::turn(self.heading, actual.heading).abs() > tolerance.degrees)
            || (actual.is_still()
                && !(self.is_still() && centimetres(self.position) == centimetres(actual.position)))
    }

    /// The shortest turn between two headings, from -180 to 180 degrees.
    #[inline]
    pub fn turn(from: f32, to: f32) -> f32 {
        let shifted = to - from + 180.0;
        // The remainder is a slow call, and most turns need none.
        if (0.0..360.0).contains(&shifted) {
            shifted - 180.0
        } else {
            shifted.rem_euclid(360.0) - 180.0
        }
    }

    pub fn is_finite(&self) -> bool {
        self.position.is_finite()
            && self.velocity.is_finite()
            && self.heading.is_finite()
            && self.floor.is_none_or(f32::is_finite)
    }
}

fn turn_by(degrees: f32) -> impl Fn(Vec3) -> Vec3 {
    let (sin, cos) = degrees.to_radians().sin_cos();
    move |Vec3 { x, y, z }| vec3(x * cos + z * sin, y, z * cos - x * sin)
}

#[inline]
fn centimetres(metres: Vec3) -> IVec3 {
    IVec3::new(nearest(metres.x * 100.0), nearest(metres.y * 100.0), nearest(metres.z * 100.0))
}

/// What `round` gives, without its call into the maths library.
#[inline]
fn nearest(value: f32) -> i32 {
    (f64::from(value) + 0.5_f64.copysign(value.into())) as i32
}

impl Trajectory {
    /// Rounds `motion` to the wire's units.
    #[inline]
    pub fn new(motion: &Motion, start_tick: u32, teleports: u32) -> Self {
        let IVec3 { x, y, z } = centimetres(motion.position);
        let IVec3 { x: vx, y: vy, z: vz } = centimetres(motion.velocity);
        let heading = nearest(Motion::turn(0.0, motion.heading));
        let fall = motion.floor.map(|floor| y.saturating_sub(nearest(floor * 100.0)));
        Self {
            start_tick,
            x,
            y,
            z,
            vx,
            vy,
            vz,
            heading,
            pose: motion.pose,
            fall,
            teleports,
            carrier: 0,
            heading_hundredths: 0,
        }
    }

    /// With the fraction of a degree that [`Trajectory::new`] rounded away.
    #[must_use]
    pub fn with_exact_heading(self, heading: f32) -> Self {
        Self {
            heading_hundredths: (Motion::turn(self.heading as f32, heading) * 100.0).round() as i32,
            ..self
        }
    }

    /// The motion at `start_tick`.
    #[inline]
    pub fn motion(&self) -> Motion {
        Motion {
            position: IVec3::new(self.x, self.y, self.z).as_vec3() / 100.0,
            velocity: IVec3::new(self.vx, self.vy, self.vz).as_vec3() / 100.0,
            heading: self.heading as f32 + self.heading_hundredths as f32 / 100.0,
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
    fn a_rider_on_the_bow_of_a_boat_that_faces_east_is_east_of_it() {
        let boat = Motion::moving(vec3(100.0, 1.0, 0.0), Vec3::X * 12.0);
        let rider = Motion::moving(vec3(0.0, 0.0, 5.0), Vec3::Z).jumping(8.0);
        let seen = rider.carried_by(&boat);
        assert!(seen.position.abs_diff_eq(vec3(105.0, 1.0, 0.0), 1e-4));
        assert!(seen.velocity.abs_diff_eq(vec3(13.0, 8.0, 0.0), 1e-4));
        assert_eq!((seen.heading, seen.floor), (90.0, Some(1.0)));
        assert!(!seen.relative_to(&boat).strays_from(&rider));
    }

    #[test]
    fn headings_compare_across_the_wrap() {
        let facing = |heading| Motion::at(Vec3::ZERO, heading);
        assert!(!facing(179.0).strays_from(&facing(-178.0)));
        assert!(facing(179.0).strays_from(&facing(-175.0)));
    }
}
