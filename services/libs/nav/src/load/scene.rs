//! A glTF scene, flattened into world-space triangles.
//!
//! This reads the `gltf` crate's plain JSON types and checks each index itself, because that
//! crate's validator and typed readers panic on some damaged files.

use std::path::Path;

use glam::{Mat4, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::buffers::{Buffers, item};
use super::document::{self, Document, InstanceAccessors};
use super::{Fault, checked_vertex, decode};
use crate::geometry::{Tally, at_most};
use crate::limits::MAX_FACES;
use crate::{Geometry, Import};

/// Extensions that change how positions are stored. Any other can be ignored.
const COMPRESSIONS: [&str; 3] = ["draco_mesh_compression", "meshopt_compression", "quantization"];

pub(super) fn parse(bytes: &[u8], folder: &Path, import: Import) -> Result<Geometry, Fault> {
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
    for placed in placed_meshes(&root)? {
        let mesh = item(&root.meshes, placed.mesh, "mesh")?;
        for instance in instances(placed.instances, &mut buffers)? {
            primitives += mesh.primitives.len().max(1);
            at_most(primitives, MAX_FACES, "primitives")?;
            let transform = placed.transform * instance;
            let place = |position| import.apply(transform.transform_point3(position));
            for primitive in &mesh.primitives {
                append(primitive, place, &mut buffers, &mut geometry, &mut tally)?;
            }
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

fn parse_json(bytes: &[u8]) -> Result<Document, Fault> {
    serde_json::from_str(decode(bytes).trim_end_matches('\0'))
        .map_err(|error| Fault::damaged(format!("not valid glTF 2: {error}")).on_line(error.line()))
}

/// A mesh that the scene shows.
struct PlacedMesh {
    mesh: usize,
    /// To the world.
    transform: Mat4,
    instances: Option<InstanceAccessors>,
}

fn placed_meshes(root: &Document) -> Result<Vec<PlacedMesh>, Fault> {
    if root.nodes.is_empty() {
        let unmoved = |mesh| PlacedMesh { mesh, transform: Mat4::IDENTITY, instances: None };
        return Ok((0..root.meshes.len()).map(unmoved).collect());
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
        let transform = parent * node.transform();
        if let Some(mesh) = node.mesh {
            placed.push(PlacedMesh { mesh, transform, instances: node.instances() });
        }
        pending.extend(node.children.iter().rev().map(|&child| (child, transform)));
    }
    Ok(placed)
}

/// Those of the default scene or, if that is empty, of the first that is not.
fn top_nodes(root: &Document) -> Result<Vec<usize>, Fault> {
    if !root.scenes.is_empty() {
        let default = item(&root.scenes, root.scene.unwrap_or(0), "scene")?;
        let shown = [default].into_iter().chain(&root.scenes).find(|scene| !scene.nodes.is_empty());
        return Ok(shown.unwrap_or(default).nodes.clone());
    }
    let children: rustc_hash::FxHashSet<_> =
        root.nodes.iter().flat_map(|node| &node.children).collect();
    Ok((0..root.nodes.len()).filter(|node| !children.contains(node)).collect())
}

/// The transform of each copy of a mesh to its node.
fn instances(
    accessors: Option<InstanceAccessors>,
    buffers: &mut Buffers<'_>,
) -> Result<impl Iterator<Item = Mat4> + use<>, Fault> {
    let translations =
        accessors.and_then(|of| of.translation).map(|index| buffers.vectors(index)).transpose()?;
    let rotations =
        accessors.and_then(|of| of.rotation).map(|index| buffers.rotations(index)).transpose()?;
    let scales =
        accessors.and_then(|of| of.scale).map(|index| buffers.vectors(index)).transpose()?;
    let counts = [
        translations.as_ref().map(Vec::len),
        rotations.as_ref().map(Vec::len),
        scales.as_ref().map(Vec::len),
    ];
    let count = counts.into_iter().flatten().max().unwrap_or(1);
    if counts.into_iter().flatten().any(|other| other != count) {
        return Err(Fault::damaged("the accessors of a node's instances differ in length"));
    }
    Ok((0..count).map(move |index| {
        document::transform(
            translations.as_ref().map(|all| all[index]),
            rotations.as_ref().map(|all| all[index]),
            scales.as_ref().map(|all| all[index]),
        )
    }))
}

fn append(
    primitive: &Primitive,
    place: impl Fn(Vec3) -> Vec3,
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
    let positions = buffers.vectors(accessor.value())?;
    let (first, count) = (geometry.vertices.len() as u32, positions.len() as u32);
    tally.add_vertices(positions.len())?;
    for position in positions {
        geometry.vertices.push(checked_vertex(place(position))?);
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
