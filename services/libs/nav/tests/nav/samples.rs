//! Small meshes and files that the tests share.

use std::path::Path;

use glam::{Vec3, vec3};
use throng_nav::{Geometry, LoadError, NavMesh};

/// Faces that share no vertices, as some exporters write them.
pub(crate) fn soup(faces: impl IntoIterator<Item = Vec<Vec3>>) -> Geometry {
    let mut geometry = Geometry::default();
    for face in faces {
        let first = geometry.vertices.len() as u32;
        geometry.polygons.push((first..first + face.len() as u32).collect());
        geometry.vertices.extend(face);
    }
    geometry
}

pub(crate) fn mesh(faces: impl IntoIterator<Item = Vec<Vec3>>) -> NavMesh {
    NavMesh::new(&soup(faces), &[]).unwrap()
}

/// A rectangle that rises along x from `y[0]` to `y[1]`.
pub(crate) fn ramp(x: [f32; 2], z: [f32; 2], y: [f32; 2]) -> Vec<Vec3> {
    [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(i, j)| vec3(x[i], y[i], z[j])).to_vec()
}

pub(crate) fn floor(x: [f32; 2], z: [f32; 2], y: f32) -> Vec<Vec3> {
    ramp(x, z, [y, y])
}

/// Ground from 0 to 20, a ramp beside it, and an upper floor at 4 m over its east half.
pub(crate) fn two_floors() -> Vec<Vec<Vec3>> {
    vec![
        floor([0., 20.], [0., 10.], 0.),
        floor([0., 2.], [10., 14.], 0.),
        ramp([2., 10.], [11., 14.], [0., 4.]),
        floor([10., 20.], [0., 14.], 4.),
    ]
}

/// Squares of 1 m, where `is_open` says so.
pub(crate) fn lattice(
    size: u32,
    mut is_open: impl FnMut(u32, u32) -> bool,
    height: impl Fn(f32, f32) -> f32,
) -> Vec<Vec<Vec3>> {
    let squares = (0..size * size).map(|i| (i % size, i / size)).filter(|&(x, z)| is_open(x, z));
    let flat =
        squares.map(|(x, z)| floor([x, x + 1].map(|x| x as f32), [z, z + 1].map(|z| z as f32), 0.));
    flat.map(|face| face.iter().map(|c| c.with_y(height(c.x, c.z))).collect()).collect()
}

/// The positions of a path that exists and stays on the mesh.
#[track_caller]
pub(crate) fn walk(mesh: &NavMesh, from: Vec3, to: Vec3) -> Vec<Vec3> {
    let path = mesh.path(from, to).unwrap();
    assert!(!mesh.leaves_mesh(&path), "{path:?}");
    path.waypoints.iter().map(|waypoint| waypoint.position).collect()
}

#[track_caller]
pub(crate) fn assert_near(actual: &[Vec3], expected: &[[f32; 3]]) {
    let is_near = |(a, b): (&Vec3, &[f32; 3])| a.abs_diff_eq(Vec3::from(*b), 0.001);
    let agree = actual.len() == expected.len() && actual.iter().zip(expected).all(is_near);
    assert!(agree, "{actual:?} is not {expected:?}");
}

pub(crate) fn with_file<T>(name: &str, bytes: impl AsRef<[u8]>, read: impl Fn(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    read(&path)
}

pub(crate) fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Geometry, LoadError> {
    with_file(name, bytes, |path| Geometry::load(path))
}

/// The text of a Wavefront OBJ file that holds these faces.
pub(crate) fn to_obj(geometry: &Geometry) -> String {
    let vertices = geometry.vertices.iter().map(|at| format!("v {} {} {}\n", at.x, at.y, at.z));
    let corners =
        |face: &Vec<u32>| face.iter().map(|index| format!(" {}", index + 1)).collect::<String>();
    let faces = geometry.polygons.iter().map(|face| format!("f{}\n", corners(face)));
    std::iter::once("# Navmesh: metres, Y up\no navmesh\n".to_owned())
        .chain(vertices)
        .chain(faces)
        .collect()
}
