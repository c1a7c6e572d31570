//! A glTF scene, flattened into world-space triangles.
//!
//! This reads the `gltf` crate's plain JSON types and checks each index itself, because that
//! crate's validator and typed readers panic on some damaged files.

use std::path::Path;

use glam::{Mat4, Quat, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Index, Node, Root};

use super::buffers::{Buffers, item};
use super::{Fault, checked_vertex, decode};
use crate::Geometry;
use crate::geometry::{Tally, at_most};
use crate::limits::MAX_FACES;

/// Extensions that change how positions are stored. Any other can be ignored.
const COMPRESSIONS: [&str; 3] = ["draco_mesh_compression", "meshopt_compression", "quantization"];

pub(super) fn parse(bytes: &[u8], folder: &Path) -> Result<Geometry, Fault> {
    let (root, blob) = if bytes.starts_with(b"glTF") {
        let glb = split_glb(bytes)?;
        (parse_json(&glb.json).map_err(|fault| Fault { line: None, ..fault })?, glb.bin)
    } else {
        (parse_json(bytes)?, None)
    };
    let compresses = |name: &&String| COMPRESSIONS.iter().any(|end| name.ends_with(end));
    if let Some(name) = root.extensions_required.iter().find(compresses) {
        let cause = format!("the mesh is compressed with {name}");
        return Err(Fault::new(cause, "export it with compression turned off"));
    }

    let mut buffers = Buffers::new(&root, blob, folder, bytes.len());
    let (mut geometry, mut tally) = (Geometry::default(), Tally::default());
    let mut primitives = 0;
    for (mesh, transform) in placed_meshes(&root)? {
        for primitive in &item(&root.meshes, mesh, "mesh")?.primitives {
            primitives += 1;
            at_most(primitives, MAX_FACES, "primitives")?;
            append(primitive, transform, &mut buffers, &mut geometry, &mut tally)?;
        }
    }
    Ok(geometry)
}

fn split_glb(bytes: &[u8]) -> Result<gltf::Glb<'_>, Fault> {
    const HEADER_BYTES: usize = 12;
    // The library subtracts the header from the stated length without checking.
    let stated = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|b| u32::from_le_bytes(*b));
    let whole = stated.and_then(|length| bytes.get(..length as usize));
    let whole = whole.filter(|whole| whole.len() >= HEADER_BYTES);
    let whole = whole.ok_or_else(|| Fault::damaged("the file is cut short"))?;
    gltf::Glb::from_slice(whole).map_err(|error| Fault::damaged(format!("not valid GLB: {error}")))
}

fn parse_json(bytes: &[u8]) -> Result<Root, Fault> {
    Root::from_str(decode(bytes).trim_end_matches('\0'))
        .map_err(|error| Fault::damaged(format!("not valid glTF 2: {error}")).on_line(error.line()))
}

/// Each mesh that the scene shows, with its transform to the world.
fn placed_meshes(root: &Root) -> Result<Vec<(usize, Mat4)>, Fault> {
    if root.nodes.is_empty() {
        return Ok((0..root.meshes.len()).map(|mesh| (mesh, Mat4::IDENTITY)).collect());
    }
    let mut pending: Vec<_> = top_nodes(root)?.into_iter().map(|n| (n, Mat4::IDENTITY)).collect();
    pending.reverse();
    let mut seen = vec![false; root.nodes.len()];
    let mut placed = Vec::new();
    while let Some((index, parent)) = pending.pop() {
        let node = item(&root.nodes, index, "node")?;
        if std::mem::replace(&mut seen[index], true) {
            return Err(Fault::damaged(format!("node {index} is in a cycle or has two parents")));
        }
        let transform = parent * local_transform(node);
        placed.extend(node.mesh.map(|mesh| (mesh.value(), transform)));
        pending.extend(node.children.iter().flatten().rev().map(|n| (n.value(), transform)));
    }
    Ok(placed)
}

fn top_nodes(root: &Root) -> Result<Vec<usize>, Fault> {
    if !root.scenes.is_empty() {
        let scene = item(&root.scenes, root.scene.map_or(0, |scene| scene.value()), "scene")?;
        return Ok(scene.nodes.iter().map(Index::value).collect());
    }
    let children = root.nodes.iter().flat_map(|node| node.children.iter().flatten());
    let children: rustc_hash::FxHashSet<_> = children.map(Index::value).collect();
    Ok((0..root.nodes.len()).filter(|node| !children.contains(node)).collect())
}

fn local_transform(node: &Node) -> Mat4 {
    match &node.matrix {
        Some(columns) => Mat4::from_cols_array(columns),
        None => Mat4::from_scale_rotation_translation(
            node.scale.map_or(Vec3::ONE, Vec3::from),
            node.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0)),
            node.translation.map_or(Vec3::ZERO, Vec3::from),
        ),
    }
}

fn append(
    primitive: &Primitive,
    transform: Mat4,
    buffers: &mut Buffers<'_>,
    geometry: &mut Geometry,
    tally: &mut Tally,
) -> Result<(), Fault> {
    let (step, is_fan) = match primitive.mode {
        Valid(Mode::Triangles) => (3, false),
        Valid(Mode::TriangleStrip) => (1, false),
        Valid(Mode::TriangleFan) => (1, true),
        Valid(_) => return Ok(()),
        _ => return Err(Fault::damaged("a primitive has an unknown mode")),
    };
    let Some(accessor) = primitive.attributes.get(&Valid(Semantic::Positions)) else {
        return Ok(());
    };
    let positions = buffers.positions(accessor.value())?;
    let (first, count) = (geometry.vertices.len() as u32, positions.len() as u32);
    tally.add_vertices(positions.len())?;
    for position in positions {
        geometry.vertices.push(checked_vertex(transform.transform_point3(position))?);
    }
    let indices = match primitive.indices {
        Some(accessor) => buffers.indices(accessor.value())?,
        None => (0..count).collect(),
    };
    if let Some(index) = indices.iter().find(|&&index| index >= count) {
        return Err(Fault::damaged(format!("a face uses vertex {index} of only {count}")));
    }
    for corners in indices.windows(3).step_by(step) {
        tally.add_face(3)?;
        let hub = if is_fan { indices[0] } else { corners[0] };
        geometry.polygons.push(vec![first + hub, first + corners[1], first + corners[2]]);
    }
    Ok(())
}
