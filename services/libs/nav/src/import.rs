//! How a file's coordinates become a zone's.

use std::{ops::RangeInclusive, str::FromStr};

use glam::{Vec3, vec3};

use crate::Geometry;

/// The axes of the program that wrote a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Axes {
    /// Right-handed with Y up, as glTF demands and as Godot and Blender export.
    #[default]
    YUp,
    /// Unity's exporters mirror X. Mirroring it back gives the numbers that its editor shows.
    Unity,
    /// Right-handed with Z up.
    ZUp,
}

impl FromStr for Axes {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "y-up" | "godot" | "blender" => Ok(Self::YUp),
            "unity" => Ok(Self::Unity),
            "z-up" => Ok(Self::ZUp),
            _ => Err(format!("{name:?} names no axes; use blender, godot, unity, y-up or z-up")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Import {
    /// Metres for each of the file's units.
    pub scale: f32,
    pub axes: Axes,
}

impl Import {
    pub const SCALES: RangeInclusive<f32> = 0.0001..=10_000.0;

    pub fn applied_to(&self, mut geometry: Geometry) -> Geometry {
        geometry.vertices.iter_mut().for_each(|vertex| *vertex = self.apply(*vertex));
        geometry
    }

    pub(crate) fn apply(&self, point: Vec3) -> Vec3 {
        let Vec3 { x, y, z } = point * self.scale;
        match self.axes {
            Axes::YUp => vec3(x, y, z),
            Axes::Unity => vec3(-x, y, z),
            Axes::ZUp => vec3(x, z, -y),
        }
    }
}

impl Default for Import {
    fn default() -> Self {
        Self { scale: 1.0, axes: Axes::YUp }
    }
}
