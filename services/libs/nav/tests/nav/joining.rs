//! Which faces become one surface.

use glam::{Quat, Vec3, vec3};

use crate::samples::{assert_near, floor, mesh, ramp, walk};

#[test]
fn mixed_winding_copies_and_slivers_make_one_clean_surface() {
    let (west, east) = (floor([0., 2.], [0., 2.], 0.), floor([2., 4.], [0., 2.], 0.));
    let reversed = |face: &[Vec3]| face.iter().rev().copied().collect();
    let line = vec![Vec3::ZERO, Vec3::X, Vec3::X * 2.];
    let mesh = mesh([reversed(&west), west, reversed(&east), line, vec![Vec3::ZERO; 3], vec![]]);
    assert_eq!((mesh.polygon_count(), mesh.island_count()), (2, 1));
}

#[test]
fn a_concave_face_is_walked_round_its_notch() {
    let outline = [(0, 0), (6, 0), (6, 6), (4, 6), (4, 2), (2, 2), (2, 6), (0, 6)];
    let mesh = mesh([outline.map(|(x, z)| vec3(x as f32, 0., z as f32)).to_vec()]);
    let points = walk(&mesh, vec3(1., 0., 5.), vec3(5., 0., 5.));
    assert_near(&points, &[[1., 0., 5.], [2., 0., 2.], [4., 0., 2.], [5., 0., 5.]]);
}

#[test]
fn a_bent_face_keeps_corners_that_are_in_line_from_above() {
    let mut face = floor([0., 8.], [0., 8.], 0.);
    face.push(vec3(4., 2., 0.));
    let mesh = mesh([face]);
    assert_eq!((mesh.height(vec3(4., 2., 0.)), mesh.island_count()), (Some(2.), 1));
}

#[test]
fn tiles_join_where_their_edges_overlap_at_any_angle_and_place() {
    for turn in 0..40 {
        let offset = vec3(311., 7., -173.) * turn as f32;
        let place = |point| Quat::from_rotation_y(turn as f32 * 0.37) * point + offset;
        let tiles = [
            floor([0., 4.], [0., 10.], 0.),
            floor([4., 8.], [-3., 2.], 0.),
            floor([4., 8.], [6., 8.], 0.),
        ];
        let mesh = mesh(tiles.map(|face| face.into_iter().map(place).collect()));
        let route =
            [[6., 0., 0.], [4., 0., 2.], [4., 0., 6.], [6., 0., 7.]].map(|p| place(p.into()));
        let points = walk(&mesh, route[0], route[3]);
        assert_eq!(points.len(), 4, "turn {turn}: {points:?}");
        assert!(points.iter().zip(route).all(|(a, b)| a.distance(b) < 0.01));
    }
}

#[test]
fn tiles_that_disagree_in_height_join_by_a_step() {
    let mesh = mesh([floor([0., 4.], [0., 4.], 0.), floor([4., 8.], [1., 3.], 0.25)]);
    let points = walk(&mesh, vec3(0., 0., 2.), vec3(8., 0.25, 2.));
    assert_near(&points, &[[0., 0., 2.], [4., 0., 2.], [4., 0.25, 2.], [8., 0.25, 2.]]);
}

#[test]
fn ledges_gaps_and_touching_corners_do_not_join() {
    for other in [
        floor([4., 8.], [0., 4.], 1.),
        floor([4.05, 8.], [0., 4.], 0.),
        floor([4., 8.], [4., 8.], 0.),
        floor([0., 4.], [0., 4.], 0.3),
    ] {
        assert_eq!(mesh([floor([0., 4.], [0., 4.], 0.), other]).island_count(), 2);
    }
}

#[test]
fn a_ramp_may_rise_from_an_edge_in_the_middle_of_a_floor() {
    let z = [0., 4.];
    let mesh = mesh([floor([0., 4.], z, 0.), floor([4., 8.], z, 0.), ramp([4., 8.], z, [0., 4.])]);
    let (start, under, over) = (vec3(1., 0., 2.), vec3(7., 0., 2.), vec3(7., 3., 2.));
    assert_near(&mesh.straight(start, under).unwrap(), &[[1., 0., 2.], [7., 0., 2.]]);
    assert_near(&mesh.straight(start, over).unwrap(), &[[1., 0., 2.], [4., 0., 2.], [7., 3., 2.]]);
    assert_eq!(walk(&mesh, under, over)[1].x, 4.);
}
