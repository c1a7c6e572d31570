//! Rays against a level, and levels that cannot be used.

use glam::{Vec3, vec3};
use throng_nav::{Axes, Collision, CollisionError, Cuboid, Geometry, Import};

use crate::samples::with_file;

fn face(corners: &[[f32; 3]]) -> Geometry {
    Geometry::new(
        corners.iter().map(|&corner| corner.into()).collect(),
        vec![(0..corners.len() as u32).collect()],
    )
}

fn wall() -> Collision {
    Collision::new(&face(&[[-5., 0., 0.], [5., 0., 0.], [5., 2., 0.], [-5., 2., 0.]])).unwrap()
}

#[test]
fn a_wall_stops_a_ray_from_either_side_even_on_the_edge_between_its_triangles() {
    for side in [1.0, -1.0] {
        let hit = wall().hit(vec3(0., 1., 3. * side), vec3(0., 1., -side)).unwrap();
        assert_eq!((hit.position, hit.normal, hit.distance), (Vec3::Y, Vec3::Z * side, 3.0));
    }
    assert!(wall().is_clear(vec3(0., 2.1, 1.), vec3(0., 2.1, -1.)));
    assert!(wall().is_clear(vec3(0., 1., 3.), vec3(0., 1., 0.001)));
    assert!(wall().hit(Vec3::NAN, Vec3::ZERO).is_none());
}

#[test]
fn stopping_in_the_wall_itself_is_no_way_through_it() {
    for side in [1.0, -1.0] {
        let way = [side, 0.0, -side].map(|z| vec3(1., 1., z));
        assert!(!way.windows(2).all(|leg| wall().is_clear(leg[0], leg[1])));
    }
}

#[test]
fn the_opening_of_a_concave_face_stays_open() {
    let outline =
        [(-3., 0.), (-1., 0.), (-1., 2.), (1., 2.), (1., 0.), (3., 0.), (3., 3.), (-3., 3.)];
    let arch = Collision::new(&face(&outline.map(|(z, y)| [0., y, z]))).unwrap();
    assert!(arch.is_clear(vec3(-1., 1., 0.), vec3(1., 1., 0.)));
    assert!(!arch.is_clear(vec3(-1., 2.5, 0.), vec3(1., 2.5, 0.)));
}

#[test]
fn a_turned_box_is_hit_where_its_faces_are() {
    let mut rng = fastrand::Rng::with_seed(1);
    let block = Cuboid::new(vec3(1., 0., 2.), vec3(4., 2., 3.)).turned(33.0);
    let faces = Collision::new(&Geometry::of_cuboids([block])).unwrap();
    let mut hits = 0;
    for _ in 0..2000 {
        let [from, to] = [(); 2].map(|()| vec3(rng.f32(), rng.f32(), rng.f32()) * 6.0 - 0.5);
        if let Some(hit) = block.hit(from, to) {
            let other = faces.hit(from, to).unwrap();
            assert!(
                hit.position.distance(other.position) < 0.05
                    && (hit.normal - other.normal).length() < 1.5
            );
            hits += 1;
        } else {
            assert!(
                block.contains(from)
                    || faces
                        .hit(from, to)
                        .is_none_or(|hit| block.grown(0.01, 0.01, 0.01).contains(hit.position))
            );
        }
    }
    assert!(hits > 100);
}

#[test]
fn a_file_is_scaled_and_turned_before_its_range_is_checked() {
    with_file("a.obj", "v 100000 200 300\nv 0 0 0\nv 0 0 100\nf 1 2 3\n", |path| {
        assert!(Geometry::load(path).unwrap_err().fix.contains("scale"));
        let first =
            |axes| Geometry::import(path, Import { scale: 0.01, axes }).unwrap().vertices[0];
        assert_eq!(first(Axes::Unity), vec3(-1000., 2., 3.));
        assert_eq!(first(Axes::ZUp), vec3(1000., 3., -2.));
    });
}

#[test]
fn a_level_that_is_degenerate_or_piled_up_is_refused_with_the_cause() {
    let error = |geometry: &Geometry| Collision::new(geometry).unwrap_err();
    assert_eq!(error(&face(&[[0., 0., 0.], [1., 1., 1.], [2., 2., 2.]])), CollisionError::NoArea);
    assert_eq!(error(&Geometry::new(Vec::new(), vec![Vec::new()])), CollisionError::NoArea);
    assert!(
        error(&face(&[[0., 0., 0.], [1., 0., 0.], [f32::NAN, 0., 1.]]))
            .to_string()
            .contains("vertex 2")
    );
    assert!(
        error(&Geometry::new(vec![Vec3::ZERO], vec![vec![0, 0, 7]]))
            .to_string()
            .contains("vertex 7")
    );

    let nested = (1..=1000)
        .map(|size| Cuboid::new(Vec3::splat(-1.0), Vec3::ONE).grown(size as f32 * 1e-5, 0.0, 0.0));
    let mut pile = Geometry::of_cuboids(nested.cycle().take(50_000));
    assert!(Collision::new(&pile).unwrap().triangles().len() <= 12_000, "repeats count once");
    pile.vertices
        .iter_mut()
        .enumerate()
        .for_each(|(index, vertex)| vertex.y += index as f32 * 1e-7);
    assert!(matches!(error(&pile), CollisionError::Piled { .. }));
}
