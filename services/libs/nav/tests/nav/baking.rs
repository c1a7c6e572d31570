//! Navmeshes that are baked from levels.

use glam::{Vec3, vec3};
use throng_nav::{Agent, BakeError, BakeSettings, Collision, Cuboid, Geometry, NavMesh};

use crate::samples::load;

fn block(min: [f32; 3], max: [f32; 3]) -> Cuboid {
    Cuboid::new(min.into(), max.into())
}

fn bake(level: &Geometry, settings: BakeSettings) -> Result<Geometry, BakeError> {
    throng_nav::bake(&Collision::new(level).unwrap(), &settings, &|_, _| {})
}

fn mesh(level: &Geometry, agent: Agent) -> NavMesh {
    NavMesh::new(&bake(level, BakeSettings { agent, ..Default::default() }).unwrap(), &[]).unwrap()
}

/// A yard with a dividing wall, a doorway of 1 m that is 2 m high, turned pillars, and stairs to an upper floor.
fn house() -> Geometry {
    let stairs = (0..12)
        .map(|step| block([5.0 + step as f32 * 0.3, 0., 5.], [8.6, 0.25 * (step + 1) as f32, 7.]));
    let pillars = (0..4).map(|n| {
        block([-12. + 3. * n as f32, 0., 4.], [-11. + 3. * n as f32, 3., 9.])
            .turned(20.0 * n as f32)
    });
    let rest = [
        block([-15., -1., -15.], [15., 0., 15.]),
        block([-15., 0., -0.05], [-0.5, 4., 0.05]),
        block([0.5, 0., -0.05], [15., 4., 0.05]),
        block([-0.5, 2., -0.05], [0.5, 4., 0.05]),
        block([8.6, 2.8, 3.], [14., 3., 12.]),
    ];
    Geometry::of_cuboids(rest.into_iter().chain(stairs).chain(pillars))
}

fn terrain(side: u32, height: impl Fn(f32, f32) -> f32) -> Geometry {
    let points = (0..=side).flat_map(|z| (0..=side).map(move |x| (x as f32, z as f32)));
    let corners = (0..side).flat_map(|z| (0..side).map(move |x| z * (side + 1) + x));
    Geometry::new(
        points.map(|(x, z)| vec3(x, height(x, z), z)).collect(),
        corners.map(|at| vec![at, at + 1, at + side + 2, at + side + 1]).collect(),
    )
}

const SOUTH: Vec3 = vec3(3., 0., -5.);
const UPSTAIRS: Vec3 = vec3(12., 3., 10.);

#[test]
fn paths_go_through_the_doorway_and_up_the_stairs_and_keep_clear_of_every_wall() {
    let (level, mesh) = (Collision::new(&house()).unwrap(), mesh(&house(), Agent::default()));
    assert_eq!((mesh.height(UPSTAIRS), mesh.height(UPSTAIRS.with_y(0.))), (Some(3.0), Some(0.0)));
    assert!(mesh.reachable(SOUTH, UPSTAIRS) && mesh.reachable(SOUTH, UPSTAIRS.with_y(0.)));
    assert_eq!(mesh.upright_face_count(), 0);

    let largest = mesh.islands_by_area()[0].0;
    let places: Vec<Vec3> = mesh
        .polygons()
        .filter(|(_, island)| *island == largest)
        // Just inside, since two islands may touch at a corner.
        .map(|(corners, _)| {
            corners[0].lerp(corners.iter().sum::<Vec3>() / corners.len() as f32, 0.05)
        })
        .collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let ends = [(); 2].map(|()| *rng.choice(&places).unwrap());
        let path = mesh.path(ends[0], ends[1]).unwrap_or_else(|error| panic!("{ends:?}: {error}"));
        for leg in path.waypoints.windows(2) {
            for aside in
                [Vec3::ZERO, Vec3::X * 0.15, Vec3::X * -0.15, Vec3::Z * 0.15, Vec3::Z * -0.15]
            {
                assert!(
                    level.is_clear(
                        leg[0].position + Vec3::Y + aside,
                        leg[1].position + Vec3::Y + aside
                    ),
                    "{leg:?}"
                );
            }
        }
    }
}

#[test]
fn each_measure_of_the_agent_decides_where_it_can_go() {
    let usual = Agent::default();
    let reaches_upstairs = |agent| mesh(&house(), agent).reachable(SOUTH, UPSTAIRS);
    assert!(!reaches_upstairs(Agent { radius: 0.55, ..usual }));
    assert!(!reaches_upstairs(Agent { height: 2.1, ..usual }));
    assert!(!reaches_upstairs(Agent { climb: 0.2, ..usual }));

    let ramp = terrain(12, |x, _| (x - 4.0).clamp(0.0, 4.0));
    let climbs = |slope| {
        mesh(&ramp, Agent { slope, ..usual }).reachable(vec3(2., 0., 6.), vec3(10., 4., 6.))
    };
    assert!(climbs(45.0) && !climbs(40.0));
}

#[test]
fn hills_over_many_tiles_are_one_island_that_keeps_to_the_ground() {
    let height = |x: f32, z: f32| 2.0 * (x / 9.0).sin() * (z / 7.0).cos();
    let mesh = mesh(&terrain(50, height), Agent::default());
    assert_eq!(mesh.island_count(), 1);
    assert!(mesh.polygon_count() < 3000, "{mesh:?}");
    for (x, z) in (2..98).flat_map(|x| (2..98).map(move |z| (x as f32 * 0.503, z as f32 * 0.503))) {
        assert!((mesh.height(vec3(x, 9., z)).unwrap() - height(x, z)).abs() < 0.25, "at {x}, {z}");
    }
}

#[test]
fn a_bake_is_the_same_in_either_winding_and_after_being_written_and_read() {
    let baked = bake(&house(), BakeSettings::default()).unwrap();
    let mut inside_out = house();
    inside_out.polygons.iter_mut().for_each(|face| face.reverse());
    let area = |geometry: &Geometry| NavMesh::new(geometry, &[]).unwrap().islands_by_area()[0].1;
    assert!(
        (area(&baked) - area(&bake(&inside_out, BakeSettings::default()).unwrap())).abs() < 1.0
    );
    assert_eq!(bake(&house(), BakeSettings::default()).unwrap(), baked);

    let mut text = Vec::new();
    baked.write_obj(&mut text).unwrap();
    assert_eq!(load("a.obj", text).unwrap(), baked);
}

#[test]
fn only_what_lies_in_the_bounds_is_baked() {
    let bounds = (vec3(-5., 0., -5.), vec3(13., 2., 13.));
    let baked =
        bake(&house(), BakeSettings { bounds: Some(bounds), ..Default::default() }).unwrap();
    assert!(baked.vertices.iter().all(|vertex| vertex.clamp(bounds.0, bounds.1) == *vertex));
    assert_eq!(NavMesh::new(&baked, &[]).unwrap().height(UPSTAIRS), Some(0.0));
}

#[test]
fn a_level_that_cannot_be_baked_is_refused_with_the_cause() {
    let error = |blocks: Vec<Cuboid>| {
        bake(&Geometry::of_cuboids(blocks), BakeSettings::default()).unwrap_err()
    };
    assert!(matches!(error(vec![block([0.; 3], [0.5; 3])]), BakeError::NoGround { .. }));
    assert!(matches!(error(vec![block([0.; 3], [9000., 1., 9000.])]), BakeError::TooWide { .. }));
    assert!(matches!(error(vec![block([0.; 3], [5., 2000., 5.])]), BakeError::TooTall { .. }));
    let tower = (0..300)
        .map(|floor| block([0., floor as f32 * 3.0, 0.], [2., floor as f32 * 3.0 + 0.1, 2.]));
    assert!(matches!(error(tower.collect()), BakeError::TooManyFloors { .. }));
    let too_thin =
        BakeSettings { agent: Agent { radius: 0.0, ..Agent::default() }, ..Default::default() };
    assert!(bake(&house(), too_thin).unwrap_err().to_string().contains("radius is 0"));
}
