//! Obstacles that are switched on for a search.

use std::sync::Arc;

use glam::{Vec3, vec3};
use throng_nav::{Cuboid, Geometry, NavMesh, NoPath, ObstacleSet, OffMeshLink, Path, Planner};

const FROM: Vec3 = vec3(-8., 0., 0.);
const TO: Vec3 = vec3(8., 0., 0.);

/// Two floors, each one square.
fn hall(obstacles: &[Cuboid], links: &[OffMeshLink]) -> Arc<NavMesh> {
    let square =
        |y| [(-10., -10.), (10., -10.), (10., 10.), (-10., 10.)].map(|(x, z)| vec3(x, y, z));
    let geometry =
        Geometry::new([square(0.), square(5.)].concat(), vec![vec![0, 1, 2, 3], vec![4, 5, 6, 7]]);
    Arc::new(NavMesh::with_obstacles(&geometry, links, obstacles).unwrap())
}

fn set(members: &[usize]) -> ObstacleSet {
    let mut set = ObstacleSet::default();
    members.iter().for_each(|&member| set.set(member, true));
    set
}

fn path(mesh: &Arc<NavMesh>, height: f32, on: &[usize]) -> Result<Path, NoPath> {
    let mut planner = Planner::new(mesh.clone());
    planner.request_avoiding(1, FROM.with_y(height), TO.with_y(height), set(on)).unwrap();
    planner.run(u32::MAX).remove(0).1
}

#[test]
fn an_obstacle_closes_only_its_own_part_of_a_polygon_and_only_while_it_is_on() {
    let near = Cuboid::new(vec3(-1., -1., -11.), vec3(1., 2., 4.)).turned(10.0);
    let far = Cuboid::new(vec3(-2., -1., 3.), vec3(3., 2., 11.));
    let mesh = hall(&[near, far], &[]);
    assert!((path(&mesh, 0., &[]).unwrap().length() - 16.0).abs() < 0.01);
    assert!(mesh.straight_avoiding(FROM, TO, &set(&[1])).is_some());
    assert!(mesh.straight_avoiding(FROM, TO, &set(&[0])).is_none());

    let round = path(&mesh, 0., &[0]).unwrap();
    assert!((17.5..19.0).contains(&round.length()), "{round:?}");
    assert!(
        round
            .waypoints
            .windows(2)
            .all(|leg| near.grown(-0.01, 0., 0.).hit(leg[0].position, leg[1].position).is_none())
    );
    assert_eq!(path(&mesh, 0., &[0, 1]), Err(NoPath::Unreachable));
    assert!(
        (path(&mesh, 5., &[0, 1]).unwrap().length() - 16.0).abs() < 0.01,
        "the floor above is open"
    );
}

#[test]
fn a_link_through_an_obstacle_is_closed_with_it() {
    let gate = Cuboid::new(vec3(-1., -1., -11.), vec3(1., 2., 11.));
    let mesh = hall(
        &[gate],
        &[OffMeshLink { from: vec3(-3., 0., 0.), to: vec3(3., 0., 0.), both_ways: false }],
    );
    assert_eq!(path(&mesh, 0., &[0]), Err(NoPath::Unreachable));
}

#[test]
fn the_257th_obstacle_is_refused() {
    let floor = Geometry::of_cuboids([Cuboid::new(Vec3::ZERO, Vec3::ONE)]);
    let obstacles = [Cuboid::new(Vec3::splat(5.), Vec3::splat(6.)); 257];
    assert!(NavMesh::with_obstacles(&floor, &[], &obstacles[1..]).is_ok());
    assert!(
        NavMesh::with_obstacles(&floor, &[], &obstacles)
            .unwrap_err()
            .to_string()
            .contains("256 obstacles")
    );
}
