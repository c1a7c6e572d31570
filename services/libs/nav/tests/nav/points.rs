//! Point queries pick the right floor.

use glam::{Vec3, vec3};
use throng_nav::NavMesh;

use crate::samples::{floor, lattice, mesh, two_floors};

#[test]
fn nearest_picks_the_closer_floor_within_reach() {
    let mesh = mesh(two_floors());
    assert_eq!(mesh.nearest(vec3(15., 1.5, 5.), 9.), Some(vec3(15., 0., 5.)));
    assert_eq!(mesh.nearest(vec3(15., 2.5, 5.), 9.), Some(vec3(15., 4., 5.)));
    assert_eq!(mesh.nearest(vec3(23., 4., 7.), 3.1), Some(vec3(20., 4., 7.)));
    assert_eq!(mesh.nearest(vec3(23., 4., 7.), 2.9), None);
    assert_eq!(mesh.nearest(vec3(-900., 0., -900.), f32::INFINITY), Some(Vec3::ZERO));
}

#[test]
fn nearest_agrees_with_trying_every_square() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut faces = lattice(40, |_, _| rng.u8(..20) == 0, |_, _| 0.);
    faces.push(floor([40_000., 40_001.], [0., 1.], 0.));
    let mesh = mesh(faces.clone());
    for _ in 0..500 {
        let point = vec3(rng.f32(), rng.f32() * 0.2, rng.f32()) * 60. - 10.;
        let distances = faces.iter().map(|face| point.clamp(face[0], face[2]).distance(point));
        let found = mesh.nearest(point, 100.).unwrap().distance(point);
        assert!((found - distances.fold(f32::MAX, f32::min)).abs() < 0.001);
    }
}

#[test]
fn height_is_the_floor_underfoot_or_else_the_lowest_overhead() {
    let mesh = mesh(two_floors());
    for (y, expected) in [(-9., 0.), (0., 0.), (3., 0.), (3.8, 4.), (4., 4.), (90., 4.)] {
        assert_eq!(mesh.height(vec3(15., y, 5.)), Some(expected));
    }
    assert_eq!(mesh.height(vec3(6., 0., 12.)), Some(2.));
    assert_eq!(mesh.height(vec3(6., 0., 10.5)), None);
}

#[test]
fn a_mesh_and_a_planner_can_cross_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(NavMesh, throng_nav::Planner)>();
}
