//! Paths and straight walks are short, follow the ground and keep to their floor.

use glam::{Vec3, Vec3Swizzles, vec3};
use throng_nav::limits::MAX_STRAIGHT_POLYGONS;
use throng_nav::{NoPath, Path, Waypoint};

use crate::samples::{assert_near, floor, lattice, mesh, ramp, two_floors, walk};

fn on_foot(points: &[Vec3]) -> Path {
    Path {
        waypoints: points.iter().map(|&position| Waypoint { position, by_link: false }).collect(),
    }
}

fn plan_length(points: &[Vec3]) -> f32 {
    points.windows(2).map(|pair| (pair[0] - pair[1]).xz().length()).sum()
}

#[test]
fn open_ground_is_crossed_in_one_line_even_along_edges_and_through_vertices() {
    let mesh = mesh(lattice(6, |_, _| true, |_, _| 0.));
    let vertices = || (0..49).map(|i| vec3((i % 7) as f32, 0., (i / 7) as f32));
    for (from, to) in vertices().flat_map(|from| vertices().map(move |to| (from, to))) {
        let expected = if from == to { vec![from] } else { vec![from, to] };
        assert_eq!(mesh.straight(from, to).unwrap(), expected);
        assert_eq!(walk(&mesh, from, to), expected);
    }
}

#[test]
fn a_path_turns_only_at_obstacles() {
    let mesh = mesh(lattice(60, |x, z| z != 30 || x >= 50, |_, _| 0.));
    for x in (0..45).map(|x| x as f32 + 0.3) {
        let points = walk(&mesh, vec3(x, 0., 2.4), vec3(20., 0., 55.));
        assert_near(&points, &[[x, 0., 2.4], [50., 0., 30.], [50., 0., 31.], [20., 0., 55.]]);
    }
}

#[test]
fn waypoints_are_added_only_where_the_slope_changes() {
    let mesh = mesh(lattice(20, |_, z| z < 3, |x, _| (x - 4.).min(16. - x).clamp(0., 3.)));
    let (from, to) = (vec3(0., 0., 1.5), vec3(20., 0., 1.5));
    let expected = [(0., 0.), (4., 0.), (7., 3.), (13., 3.), (16., 0.), (20., 0.)];
    assert_near(&walk(&mesh, from, to), &expected.map(|(x, y)| [x, y, 1.5]));
    assert_eq!(mesh.straight(from, to).unwrap(), walk(&mesh, from, to));
}

#[test]
fn the_floor_above_is_reached_by_the_ramp() {
    let mesh = mesh(two_floors());
    let (below, above) = (vec3(15., 0., 5.), vec3(15., 4., 5.));
    let expected = [[15., 0., 5.], [2., 0., 10.], [2., 0., 11.], [10., 4., 11.], [15., 4., 5.]];
    assert_near(&walk(&mesh, below, above), &expected);
    assert_eq!(mesh.straight(below, above), None);
    assert_eq!(mesh.straight(vec3(5., 0., 5.), above), None);
}

#[test]
fn the_shorter_side_of_an_obstacle_wins_among_long_polygons() {
    let mesh = mesh([
        floor([0., 100.], [0., 1.], 0.),
        floor([0., 100.], [3., 4.], 0.),
        floor([0., 80.], [1., 3.], 0.),
        floor([90., 91.], [1., 3.], 0.),
    ]);
    assert_eq!(walk(&mesh, vec3(83., 0., 0.5), vec3(84., 0., 3.5))[1].x, 80.);
    assert_eq!(walk(&mesh, vec3(86., 0., 0.5), vec3(87., 0., 3.5))[1].x, 90.);
}

#[test]
fn random_routes_over_rough_mazes_stay_on_the_ground() {
    for seed in 0..10 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let hills = |x: f32, z: f32| (x * 0.6).sin() * (z * 0.4).cos();
        let mesh = mesh(lattice(20, |_, _| rng.u64(..20) > seed, hills));
        for _ in 0..60 {
            let mut point = || vec3(rng.u8(..40).into(), 0., rng.u8(..40).into()) / 2.;
            let [from, to] = [(); 2].map(|()| mesh.nearest(point(), 99.).unwrap());
            if !mesh.reachable(from, to) {
                assert_eq!(mesh.path(from, to), Err(NoPath::Unreachable));
                continue;
            }
            let points = walk(&mesh, from, to);
            assert!(points[0].distance(from) + points[points.len() - 1].distance(to) < 0.01);
            if let Some(line) = mesh.straight(from, to) {
                assert!(!mesh.leaves_mesh(&on_foot(&line)));
                assert!(plan_length(&line) < plan_length(&[from, to]) + 0.02);
                assert!(plan_length(&points) < plan_length(&line) + 0.05);
            }
        }
    }
}

#[test]
fn ends_near_the_mesh_move_onto_it_and_others_are_named() {
    let mesh = mesh([ramp([0., 10.], [0., 4.], [0., 5.])]);
    let (hovering, beside, far) = (vec3(2., 1.3, 2.), vec3(8., 4., 5.), vec3(8., 4., 7.));
    assert_near(&walk(&mesh, hovering, beside), &[[2., 1., 2.], [8., 4., 4.]]);
    assert_eq!(mesh.path(far, beside), Err(NoPath::StartOffMesh));
    assert_eq!(mesh.path(beside, far), Err(NoPath::GoalOffMesh));
}

#[test]
fn a_straight_walk_stops_at_a_hole_and_at_its_limit() {
    let mesh = mesh(lattice(300, |x, z| z == 0 || z == 1 && x != 5, |_, _| 0.));
    assert_eq!(mesh.straight(vec3(1., 0., 1.5), vec3(9., 0., 1.5)), None);
    let (from, limit) = (vec3(0.5, 0., 0.5), MAX_STRAIGHT_POLYGONS as f32);
    assert!(mesh.straight(from, from + Vec3::X * (limit - 1.)).is_some());
    assert!(mesh.straight(from, from + Vec3::X * limit).is_none());
}

#[test]
fn the_checker_catches_walls_ceilings_air_and_invented_links() {
    let mesh = mesh(two_floors());
    let start = vec3(15., 0., 5.);
    for end in [vec3(1., 0., 13.), start.with_y(4.), start.with_y(0.1), Vec3::NAN] {
        assert!(mesh.leaves_mesh(&on_foot(&[start, end])));
    }
    assert!(mesh.leaves_mesh(&on_foot(&[vec3(0., 0., 12.), vec3(12., 4., 12.)])));
    let mut path = on_foot(&[start, Vec3::ZERO]);
    assert!(!mesh.leaves_mesh(&path));
    path.waypoints[1].by_link = true;
    assert!(mesh.leaves_mesh(&path));
}
