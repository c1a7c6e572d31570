//! The binary data of a glTF file: fetching buffers on first use, and reading within their bounds.

use std::borrow::Cow;
use std::path::Path;

use base64::Engine;
use glam::{Quat, Vec3, Vec4};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::validation::Checked::Valid;

use super::document::Document;
use super::{Fault, quoted, read_file};
use crate::geometry::at_most;
use crate::limits::{MAX_CORNERS, MAX_FILE_BYTES};

pub(super) fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T, Fault> {
    list.get(index).ok_or_else(|| Fault::damaged(format!("{what} {index} is used but not defined")))
}

pub(super) struct Buffers<'a> {
    root: &'a Document,
    folder: &'a Path,
    fetched: Vec<Option<Cow<'a, [u8]>>>,
    bytes_left: u64,
}

impl<'a> Buffers<'a> {
    /// `blob` is a GLB file's own binary chunk, which stands for a first buffer without a URI.
    pub(super) fn new(
        root: &'a Document,
        blob: Option<Cow<'a, [u8]>>,
        folder: &'a Path,
        bytes_read: usize,
    ) -> Self {
        let mut fetched = vec![None; root.buffers.len()];
        if root.buffers.first().is_some_and(|buffer| buffer.uri.is_none()) {
            fetched[0] = blob;
        }
        Self { root, folder, fetched, bytes_left: MAX_FILE_BYTES.saturating_sub(bytes_read as u64) }
    }

    pub(super) fn vectors(&mut self, accessor: usize) -> Result<Vec<Vec3>, Fault> {
        let Some((Type::Vec3, ComponentType::F32)) = self.layout(accessor)? else {
            return Err(Fault::damaged(format!(
                "accessor {accessor} does not hold vectors of three floats"
            )));
        };
        self.read(accessor, |bytes: [u8; 12]| {
            let (floats, _) = bytes.as_chunks();
            Vec3::from_array([0, 1, 2].map(|axis| f32::from_le_bytes(floats[axis])))
        })
    }

    pub(super) fn rotations(&mut self, accessor: usize) -> Result<Vec<Quat>, Fault> {
        // Normalising also undoes the scale of whole numbers.
        let rotation = |parts: [f32; 4]| Quat::from_vec4(Vec4::from(parts).normalize_or(Vec4::W));
        match self.layout(accessor)? {
            Some((Type::Vec4, ComponentType::F32)) => self.read(accessor, |bytes: [u8; 16]| {
                rotation([0, 1, 2, 3].map(|part| f32::from_le_bytes(bytes.as_chunks().0[part])))
            }),
            Some((Type::Vec4, ComponentType::I16)) => self.read(accessor, |bytes: [u8; 8]| {
                rotation(
                    [0, 1, 2, 3].map(|part| i16::from_le_bytes(bytes.as_chunks().0[part]).into()),
                )
            }),
            Some((Type::Vec4, ComponentType::I8)) => self.read(accessor, |bytes: [u8; 4]| {
                rotation(bytes.map(|byte| byte.cast_signed().into()))
            }),
            _ => Err(Fault::damaged(format!("accessor {accessor} does not hold rotations"))),
        }
    }

    pub(super) fn indices(&mut self, accessor: usize) -> Result<Vec<u32>, Fault> {
        match self.layout(accessor)? {
            Some((Type::Scalar, ComponentType::U8)) => self.read(accessor, |[byte]| byte.into()),
            Some((Type::Scalar, ComponentType::U16)) => {
                self.read(accessor, |bytes| u16::from_le_bytes(bytes).into())
            }
            Some((Type::Scalar, ComponentType::U32)) => self.read(accessor, u32::from_le_bytes),
            _ => Err(Fault::damaged(format!("accessor {accessor} does not hold indices"))),
        }
    }

    fn layout(&self, accessor: usize) -> Result<Option<(Type, ComponentType)>, Fault> {
        let accessor = item(&self.root.accessors, accessor, "accessor")?;
        Ok(match (accessor.type_, accessor.component_type) {
            (Valid(shape), Valid(GenericComponentType(component))) => Some((shape, component)),
            _ => None,
        })
    }

    fn read<T, const SIZE: usize>(
        &mut self,
        index: usize,
        convert: impl Fn([u8; SIZE]) -> T,
    ) -> Result<Vec<T>, Fault> {
        let root = self.root;
        let accessor = item(&root.accessors, index, "accessor")?;
        let Some(view) = accessor.buffer_view.filter(|_| accessor.sparse.is_none()) else {
            let cause = format!("accessor {index} is sparse or has no data");
            return Err(Fault::new(cause, "export without sparse accessors or compression"));
        };
        let view = item(&root.buffer_views, view.value(), "buffer view")?;
        let size = |value: u64| usize::try_from(value).unwrap_or(usize::MAX);
        let count = size(accessor.count.0);
        at_most(count, MAX_CORNERS, "values in one accessor")?;
        let stride = view.byte_stride.map_or(SIZE, |stride| stride.0.max(SIZE));
        let buffer = self.fetch(view.buffer.value())?;
        let values = || {
            let bytes = buffer.get(view.byte_offset.map_or(0, |offset| size(offset.0))..)?;
            let bytes = bytes.get(..size(view.byte_length.0))?;
            let bytes = bytes.get(accessor.byte_offset.map_or(0, |offset| size(offset.0))..)?;
            let mut elements = bytes.chunks(stride);
            (0..count).map(|_| Some(convert(*elements.next()?.first_chunk()?))).collect()
        };
        let values: Option<Vec<T>> = values();
        values.ok_or_else(|| Fault::damaged(format!("accessor {index} runs past its buffer")))
    }

    fn fetch(&mut self, index: usize) -> Result<&[u8], Fault> {
        let uri = item(&self.root.buffers, index, "buffer")?.uri.as_deref();
        let bytes = match (self.fetched[index].take(), uri) {
            (Some(bytes), _) => bytes,
            (None, Some(uri)) if uri.starts_with("data:") => embedded(uri, index)?.into(),
            (None, Some(uri)) => self.sibling(uri)?.into(),
            (None, None) => return Err(Fault::damaged(format!("buffer {index} has no data"))),
        };
        Ok(self.fetched[index].insert(bytes))
    }

    fn sibling(&mut self, uri: &str) -> Result<Vec<u8>, Fault> {
        let fix = "keep the .bin file beside the .gltf under that name, or export one .glb";
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        let fault = |cause: &str| Fault::new(format!("its buffer {} {cause}", quoted(&name)), fix);
        if Path::new(&*name).has_root() || name.contains("://") {
            return Err(fault("is not a relative path"));
        }
        let bytes = read_file(&self.folder.join(&*name), self.bytes_left);
        let bytes = bytes.map_err(|unread| fault(&unread.cause))?;
        self.bytes_left = self.bytes_left.saturating_sub(bytes.len() as u64);
        Ok(bytes)
    }
}

fn embedded(uri: &str, index: usize) -> Result<Vec<u8>, Fault> {
    uri.split_once(";base64,")
        .and_then(|(_, text)| base64::prelude::BASE64_STANDARD.decode(text).ok())
        .ok_or_else(|| Fault::damaged(format!("buffer {index} is not valid base64")))
}
