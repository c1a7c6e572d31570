//! Upright boxes: doors, pools, ladders, and the blocks of simple levels.

use glam::{Vec2, Vec3, vec3};

use crate::Hit;

/// A box that may be turned about the vertical line through its centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cuboid {
    centre: Vec3,
    half_size: Vec3,
    heading: f32,
    /// The heading's sine and cosine.
    turn: Vec2,
}

impl Cuboid {
    /// Between two opposite corners.
    pub fn new(corner: Vec3, opposite: Vec3) -> Self {
        let half_size = (opposite - corner).abs() / 2.0;
        Self { centre: corner.midpoint(opposite), half_size, heading: 0.0, turn: Vec2::Y }
    }

    /// With this heading, in degrees: at 90, the side that faced +Z faces +X.
    #[must_use]
    pub fn turned(self, heading: f32) -> Self {
        Self { heading, turn: heading.to_radians().sin_cos().into(), ..self }
    }

    pub fn centre(&self) -> Vec3 {
        self.centre
    }

    /// Along its own axes.
    pub fn size(&self) -> Vec3 {
        self.half_size * 2.0
    }

    pub fn heading(&self) -> f32 {
        self.heading
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.local(point).abs().cmple(self.half_size).all()
    }

    /// With each side moved outwards by its own distance.
    #[doc(hidden)]
    #[must_use]
    pub fn grown(self, sideways: f32, down: f32, up: f32) -> Self {
        Self {
            centre: self.centre + Vec3::Y * (up - down) / 2.0,
            half_size: self.half_size + vec3(sideways, (up + down) / 2.0, sideways),
            ..self
        }
    }

    /// Where a line that starts outside first touches it.
    #[doc(hidden)]
    pub fn hit(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        let (start, end) = (self.local(from), self.local(to));
        if start.min(end).cmpgt(self.half_size).any() || start.max(end).cmplt(-self.half_size).any()
        {
            return None;
        }
        let way = end - start;
        let (mut entry, mut exit, mut normal) = (f32::NEG_INFINITY, 1.0_f32, Vec3::ZERO);
        for axis in (0..3).filter(|&axis| way[axis] != 0.0) {
            let side = self.half_size[axis].copysign(way[axis]);
            let near = (-side - start[axis]) / way[axis];
            if near > entry {
                entry = near;
                normal = Vec3::AXES[axis] * -way[axis].signum();
            }
            exit = exit.min((side - start[axis]) / way[axis]);
        }
        (0.0..=exit).contains(&entry).then(|| Hit::along(from, to, entry, self.outwards(normal)))
    }

    /// The point just outside the nearer of its two broad sides.
    #[doc(hidden)]
    pub fn beside(&self, point: Vec3) -> Vec3 {
        const GAP_M: f32 = 0.02;
        let mut local = self.local(point);
        let axis = if self.half_size.x < self.half_size.z { 0 } else { 2 };
        local[axis] = (self.half_size[axis] + GAP_M).copysign(local[axis]);
        self.centre + self.outwards(local)
    }

    /// Bits 0, 1 and 2 of the index choose the side on x, y and z.
    pub(crate) fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|index| {
            let signs = [0, 1, 2].map(|bit| if index >> bit & 1 == 1 { 1.0 } else { -1.0 });
            self.centre + self.outwards(self.half_size * Vec3::from(signs))
        })
    }

    /// A point along its own axes, from its centre.
    pub(crate) fn local(&self, point: Vec3) -> Vec3 {
        let (Vec3 { x, y, z }, Vec2 { x: sin, y: cos }) = (point - self.centre, self.turn);
        vec3(x * cos - z * sin, y, x * sin + z * cos)
    }

    fn outwards(&self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        let Vec2 { x: sin, y: cos } = self.turn;
        vec3(x * cos + z * sin, y, z * cos - x * sin)
    }
}
