//! The parts of a glTF document that place triangles. Nothing else is parsed, so no animation, material or
//! camera can refuse a usable file, whatever extensions it has.

use glam::{Mat4, Quat, Vec3};
use gltf::json::{Accessor, Buffer, buffer::View, mesh::Primitive};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub extensions_required: Vec<String>,
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mesh {
    pub primitives: Vec<Primitive>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    matrix: Option<[f32; 16]>,
    translation: Option<Vec3>,
    rotation: Option<[f32; 4]>,
    scale: Option<Vec3>,
    extensions: Option<NodeExtensions>,
}

#[derive(Deserialize)]
struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instancing: Option<Instancing>,
}

#[derive(Deserialize)]
struct Instancing {
    attributes: InstanceAccessors,
}

/// Each has one value for each copy of a node's mesh.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) struct InstanceAccessors {
    pub translation: Option<usize>,
    pub rotation: Option<usize>,
    pub scale: Option<usize>,
}

impl Node {
    /// To its parent.
    pub(super) fn transform(&self) -> Mat4 {
        match &self.matrix {
            Some(columns) => Mat4::from_cols_array(columns),
            None => transform(self.translation, self.rotation.map(Quat::from_array), self.scale),
        }
    }

    pub(super) fn instances(&self) -> Option<InstanceAccessors> {
        Some(self.extensions.as_ref()?.instancing.as_ref()?.attributes)
    }
}

pub(super) fn transform(
    translation: Option<Vec3>,
    rotation: Option<Quat>,
    scale: Option<Vec3>,
) -> Mat4 {
    Mat4::from_scale_rotation_translation(
        scale.unwrap_or(Vec3::ONE),
        rotation.unwrap_or_default(),
        translation.unwrap_or_default(),
    )
}
