//! Conversions between the wire's vector and glam's.

use glam::Vec3;

use crate::v1::Vector;

impl From<Vec3> for Vector {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<Vector> for Vec3 {
    fn from(Vector { x, y, z }: Vector) -> Self {
        Self { x, y, z }
    }
}
