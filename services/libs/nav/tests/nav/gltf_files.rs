//! glTF in its three containers, with each way of listing triangles.

use base64::Engine;
use glam::vec3;
use serde_json::{Value, json};
use throng_nav::{Geometry, NavMesh};

use crate::samples::{load, with_file};

/// The corners of a square, then two triangles' indices.
fn buffer() -> Vec<u8> {
    let positions = [0., 0., 0., 0., 0., 2., 2., 0., 2., 2., 0., 0.].map(f32::to_le_bytes);
    [positions.concat(), [0, 1, 2, 0, 2, 3].map(u16::to_le_bytes).concat()].concat()
}

pub(crate) fn document() -> Value {
    let data = base64::prelude::BASE64_STANDARD.encode(buffer());
    json!({
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1]}, {"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": 4}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4},
            {"bufferView": 1, "componentType": 5123, "type": "SCALAR", "count": 6},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 48, "byteStride": 12},
            {"buffer": 0, "byteLength": 12, "byteOffset": 48},
        ],
        "buffers": [{"byteLength": 60, "uri": format!("data:application/octet-stream;base64,{data}")}],
    })
}

fn edited(pointer: &str, value: Value) -> String {
    let mut document = document();
    *document.pointer_mut(pointer).unwrap() = value;
    document.to_string()
}

pub(crate) fn glb() -> Vec<u8> {
    let json = edited("/buffers/0", json!({"byteLength": 60})).into_bytes().into();
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    gltf::Glb { header, json, bin: Some(buffer().into()) }.to_vec().unwrap()
}

#[test]
fn embedded_sibling_and_binary_buffers_read_alike() {
    let embedded = load("a.gltf", format!("\u{feff}{:#}\r\n", document())).unwrap();
    assert_eq!(embedded.polygons, [[0, 1, 2], [0, 2, 3]]);
    assert_eq!(load("a.GLB", glb()).unwrap(), embedded);
    let sibling =
        with_file("a.gltf", edited("/buffers/0/uri", json!("for%C3%AAt%201.bin")), |path| {
            assert!(Geometry::load(path).unwrap_err().cause.contains("forêt 1.bin"));
            std::fs::write(path.with_file_name("forêt 1.bin"), buffer()).unwrap();
            Geometry::load(path).unwrap()
        });
    assert_eq!(sibling, embedded);
}

#[test]
fn node_transforms_apply_from_child_to_parent() {
    let half = 0.5_f32.sqrt();
    let nodes = json!([
        {"children": [1], "translation": [10, 5, 0], "rotation": [0, half, 0, half]},
        {"mesh": 0, "matrix": [-3, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]},
    ]);
    let geometry = load("a.gltf", edited("/nodes", nodes)).unwrap();
    let (min, max) = NavMesh::new(&geometry, &[]).unwrap().bounds();
    assert!(min.abs_diff_eq(vec3(10., 5., 0.), 1e-4) && max.abs_diff_eq(vec3(12., 5., 6.), 1e-4));
}

#[test]
fn lists_strips_and_fans_need_no_indices() {
    let faces = |mode: u32| {
        let primitive = json!({"attributes": {"POSITION": 0}, "mode": mode});
        load("a.gltf", edited("/meshes/0/primitives/0", primitive)).unwrap().polygons
    };
    assert_eq!(faces(4), [[0, 1, 2]]);
    assert_eq!(faces(5), [[0, 1, 2], [1, 2, 3]]);
    assert_eq!(faces(6), [[0, 1, 2], [0, 2, 3]]);
}

#[test]
fn broken_references_are_refused_with_their_cause() {
    for (pointer, value, expected) in [
        ("/nodes/1", json!({"children": [0]}), "cycle"),
        ("/nodes/1/mesh", json!(7), "mesh 7"),
        ("/accessors/0/count", json!(3), "vertex 3"),
        ("/accessors/0/count", json!(5), "past its buffer"),
        ("/accessors/1/count", json!(u64::MAX), "more than"),
        ("/bufferViews/1/byteOffset", json!(u64::MAX), "past its buffer"),
        ("/buffers/0/uri", json!("/elsewhere.bin"), "not a relative path"),
    ] {
        let error = load("a.gltf", edited(pointer, value)).unwrap_err();
        assert!(error.cause.contains(expected), "{error}");
    }
}

#[test]
fn a_compressed_mesh_is_refused_with_the_fix() {
    let mut document = document();
    document["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    assert!(load("a.gltf", document.to_string()).unwrap_err().fix.contains("compression"));
}

#[test]
fn empty_scenes_and_parts_that_place_no_triangle_change_nothing() {
    let plain = load("a.gltf", document().to_string()).unwrap();
    let pointer = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/nodes/0/scale"}}});
    for additions in [
        json!({"scenes": [{"nodes": [0]}, {"name": "Empty"}]}),
        json!({"scenes": [{"name": "Empty"}, {"nodes": [0]}]}),
        json!({"scenes": [{"nodes": []}, {"nodes": [0]}], "scene": null}),
        json!({"animations": [{"channels": [{"sampler": 0, "target": pointer}], "samplers": []}]}),
        json!({"textures": [{"extensions": {"EXT_texture_webp": {"source": 0}}}], "cameras": [{}], "skins": [{}]}),
    ] {
        let mut document = document();
        document.as_object_mut().unwrap().extend(additions.as_object().unwrap().clone());
        assert_eq!(load("a.gltf", document.to_string()).unwrap(), plain, "{additions}");
    }
}

#[test]
fn every_instance_of_a_mesh_is_read() {
    let translations = [0., 0., 0., 10., 0., 0., 20., 1., 0.].map(f32::to_le_bytes).concat();
    let rotations = [0, 0, 0, 32767, 0, 0, 0, 32767, 0, 32767, 0, 0].map(i16::to_le_bytes).concat();
    let data = base64::prelude::BASE64_STANDARD.encode([translations, rotations].concat());
    let mut document = document();
    let mut add = |list: &str, item: Value| document[list].as_array_mut().unwrap().push(item);
    add("buffers", json!({"byteLength": 60, "uri": format!("data:;base64,{data}")}));
    add("bufferViews", json!({"buffer": 1, "byteLength": 60}));
    add("accessors", json!({"bufferView": 2, "componentType": 5126, "type": "VEC3", "count": 3}));
    add(
        "accessors",
        json!({"bufferView": 2, "byteOffset": 36, "componentType": 5122, "normalized": true, "type": "VEC4", "count": 3}),
    );
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2, "ROTATION": 3, "_ID": 1}}});
    document["nodes"][1] = json!({"mesh": 0, "translation": [0, 0, 100], "extensions": instancing});

    let mesh = NavMesh::new(&load("a.gltf", document.to_string()).unwrap(), &[]).unwrap();
    assert_eq!(mesh.island_count(), 3);
    assert_eq!(mesh.height(vec3(11., 0., 101.)), Some(0.));
    assert_eq!(mesh.height(vec3(19., 0., 99.)), Some(1.), "the third is turned about");

    document["accessors"][3]["count"] = json!(2);
    assert!(load("a.gltf", document.to_string()).unwrap_err().cause.contains("instances differ"));
}
