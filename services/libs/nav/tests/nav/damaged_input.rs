//! Damaged files and senseless geometry give an error or a sound mesh, and never a panic.

use fastrand::Rng;
use glam::{Vec3, vec3};
use throng_nav::{Geometry, MeshError, NavMesh, read_queries};

use crate::samples::{floor, load, mesh, soup, to_obj, two_floors, walk, with_file};
use crate::{gltf_files, reports};

/// 500, or as many as `THRONG_TEST_SEEDS` says if that is more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("THRONG_TEST_SEEDS").map_or(0, |count| count.parse().unwrap()).max(500)
}

fn mutated(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    const WORDS: [&str; 9] = ["NaN", "1e38", "-1", "4294967295", "49999", "\n", "\"", "\\", ""];
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        let digit = (at..bytes.len()).find(|&i| bytes[i].is_ascii_digit()).unwrap_or(at);
        match rng.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 => bytes[at] = rng.u8(..),
            2 | 3 if digit > 0 => _ = bytes.splice(digit..=digit, WORDS[rng.usize(..9)].bytes()),
            _ => bytes[digit] = rng.u8(b'0'..=b'9'),
        }
    }
    bytes
}

/// Asks for paths between vertices, where the geometry is at its most degenerate.
fn exercise(geometry: &Geometry, mesh: &NavMesh, rng: &mut Rng) {
    for _ in 0..4 {
        let [from, to] = [(); 2].map(|()| *rng.choice(&geometry.vertices).unwrap());
        mesh.straight(from, to);
        assert_eq!(mesh.path(from, to).is_ok(), mesh.reachable(from, to), "{geometry:?}");
    }
}

#[test]
fn mutated_files_never_panic_or_take_much_memory() {
    let files = [
        ("a.obj", to_obj(&soup(two_floors())).into_bytes()),
        ("a.gltf", gltf_files::document().to_string().into_bytes()),
        ("a.glb", gltf_files::glb()),
    ];
    let mut accepted = [0; 3];
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let used = allocation_counter::measure(|| {
            for ((name, bytes), accepted) in files.iter().zip(&mut accepted) {
                if let Ok(geometry) = load(name, mutated(bytes, rng))
                    && let Ok(mesh) = NavMesh::new(&geometry, &[])
                {
                    *accepted += 1;
                    exercise(&geometry, &mesh, rng);
                }
            }
            with_file("a.tsv", mutated(reports::TABLE.as_bytes(), rng), |path| {
                read_queries(path).ok()
            });
        });
        assert!((1..4 << 20).contains(&used.bytes_max), "seed {seed}: {used:?}");
    }
    // Of each format, the damage must leave some files usable and others not.
    let some = seeds().end / 20..seeds().end * 19 / 20;
    assert!(accepted.iter().all(|count| some.contains(count)), "{accepted:?}");
}

#[test]
fn paths_stay_on_faces_that_cross_themselves_and_each_other() {
    let mut walks = 0;
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let mut point = || [5, 2, 5].map(|limit| f32::from(rng.u8(..limit))).into();
        let vertices: Vec<Vec3> = (0..12).map(|_| point()).collect();
        let mut face = || (0..rng.usize(..8)).map(|_| rng.u32(..12)).collect();
        let geometry = Geometry::new(vertices, (0..12).map(|_| face()).collect());
        let Ok(mesh) = NavMesh::new(&geometry, &[]) else { continue };
        for pair in geometry.vertices.windows(2).filter(|pair| mesh.reachable(pair[0], pair[1])) {
            walk(&mesh, pair[0], pair[1]);
            walks += 1;
        }
    }
    assert!(walks > seeds().end, "only {walks} paths were walked");
}

#[test]
fn senseless_points_are_off_the_mesh() {
    let (mesh, on) = (mesh(two_floors()), vec3(1., 0., 1.));
    for point in [Vec3::NAN, Vec3::INFINITY, Vec3::MAX, Vec3::MIN, on.with_y(f32::NAN)] {
        assert_eq!((mesh.nearest(point, 1e6), mesh.height(point)), (None, None));
        assert!(!mesh.reachable(on, point) && mesh.straight(point, on).is_none());
        mesh.nearest(point, f32::INFINITY);
    }
    assert_eq!(mesh.nearest(on, f32::NAN), None);
}

#[test]
fn unusable_geometry_is_refused_with_its_cause() {
    let refusal = |geometry: &Geometry| NavMesh::new(geometry, &[]).unwrap_err();
    assert_eq!(refusal(&Geometry::default()), MeshError::NoSurface);
    assert_eq!(refusal(&soup([vec![Vec3::ZERO, Vec3::X, Vec3::Y]])), MeshError::NoSurface);
    let mut geometry = soup([floor([0., 1.], [0., 1.], 0.)]);
    geometry.polygons[0][1] = 4;
    assert_eq!(refusal(&geometry), MeshError::MissingVertex { polygon: 0, vertex: 4 });
    geometry.vertices[2].x = f32::NAN;
    assert!(matches!(refusal(&geometry), MeshError::VertexOutOfRange { index: 2, .. }));
}

#[test]
fn thousands_of_faces_on_one_edge_are_refused() {
    let page = |i: u16| vec![Vec3::ZERO, Vec3::Z, vec3(f32::from(i) - 1000.5, 0., 0.)];
    let refusal = NavMesh::new(&soup((0..2_000).map(page)), &[]).unwrap_err();
    assert!(matches!(refusal, MeshError::Tangled { .. }));
}
