//! The crypt's level. A studio would export its own from an editor, and name that file in the world file.
//!
//! North is -z. From the entrance hall, a door leads north into the great hall, at whose far end is a gallery.

use throng_world::{Cuboid, Geometry};

pub(crate) fn geometry() -> Geometry {
    let floor = [([-14.5, -1.0, -50.5], [14.5, 0.0, 24.5])];
    let outer_walls = [
        ([-14.5, 0.0, -50.5], [-14.0, 10.0, 24.5]),
        ([14.0, 0.0, -50.5], [14.5, 10.0, 24.5]),
        ([-14.0, 0.0, -50.5], [14.0, 10.0, -50.0]),
        ([-14.0, 0.0, 24.0], [14.0, 10.0, 24.5]),
    ];
    let around_the_door = [
        ([-14.0, 0.0, -14.5], [-1.5, 10.0, -14.0]),
        ([1.5, 0.0, -14.5], [14.0, 10.0, -14.0]),
        ([-1.5, 3.0, -14.5], [1.5, 10.0, -14.0]),
    ];
    let pillars =
        [([-6.0, 0.0, -27.0], [-4.0, 10.0, -25.0]), ([4.0, 0.0, -27.0], [6.0, 10.0, -25.0])];
    let gallery = [([-14.0, 0.0, -50.0], [14.0, 5.0, -44.0])];
    let blocks = [&floor[..], &outer_walls, &around_the_door, &pillars, &gallery].concat();
    Geometry::of_cuboids(blocks.into_iter().map(|(min, max)| Cuboid::new(min.into(), max.into())))
}
