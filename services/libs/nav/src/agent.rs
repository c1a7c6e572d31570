//! The size of those who walk in a level.

use std::ops::RangeInclusive;

/// An upright body. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Agent {
    pub radius: f32,
    pub height: f32,
    /// The highest step that it takes without a jump.
    pub climb: f32,
    /// The steepest ground that it walks on, in degrees.
    pub slope: f32,
}

impl Agent {
    pub const RADII: RangeInclusive<f32> = 0.1..=5.0;
    pub const HEIGHTS: RangeInclusive<f32> = 0.5..=6.0;
    pub const CLIMBS: RangeInclusive<f32> = 0.0..=3.0;
    pub const SLOPES: RangeInclusive<f32> = 0.0..=80.0;

    /// Says what is out of range.
    pub fn check(&self) -> Result<(), String> {
        let values = [
            ("radius", self.radius, Self::RADII),
            ("height", self.height, Self::HEIGHTS),
            ("climb", self.climb, Self::CLIMBS),
            ("slope", self.slope, Self::SLOPES),
        ];
        for (name, value, range) in values {
            if !range.contains(&value) {
                let (low, high) = range.into_inner();
                return Err(format!("the agent's {name} is {value}; use {low} to {high}"));
            }
        }
        if self.climb > self.height / 2.0 {
            let Self { climb, height, .. } = self;
            return Err(format!(
                "the agent's climb is {climb}; use half its height of {height} at most"
            ));
        }
        Ok(())
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self { radius: 0.3, height: 1.8, climb: 0.5, slope: 45.0 }
    }
}
