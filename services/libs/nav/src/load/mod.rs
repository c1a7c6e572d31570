//! Reading files: which reader takes a path, the size limit, and errors that say where and why.

mod buffers;
mod document;
mod obj;
mod queries;
mod scene;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use glam::Vec3;

pub use self::queries::read_queries;
use crate::geometry::{Excess, in_range};
use crate::limits::{MAX_COORDINATE_M, MAX_FILE_BYTES};
use crate::{Geometry, Import};

/// Why a file could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct LoadError {
    pub path: PathBuf,
    /// Counted from 1, where the fault is on one line of text.
    pub line: Option<usize>,
    pub cause: String,
    pub fix: &'static str,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}; {}", self.cause, self.fix)
    }
}

/// A [`LoadError`] that does not yet know its file.
struct Fault {
    line: Option<usize>,
    cause: String,
    fix: &'static str,
}

impl Fault {
    fn new(cause: impl Into<String>, fix: &'static str) -> Self {
        Self { line: None, cause: cause.into(), fix }
    }

    fn damaged(cause: impl Into<String>) -> Self {
        Self::new(cause, "export it again")
    }

    fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    fn in_file(self, path: &Path) -> LoadError {
        LoadError { path: path.to_owned(), line: self.line, cause: self.cause, fix: self.fix }
    }
}

impl From<Excess> for Fault {
    fn from(excess: Excess) -> Self {
        Self::new(excess.to_string(), "export simpler shapes, or split the zone")
    }
}

impl Geometry {
    /// Reads an `.obj`, `.gltf` or `.glb` file and welds its vertices. Materials and textures are never
    /// opened. It blocks, so call it before the game runs and not from a rule.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::import(path, Import::default())
    }

    #[doc(hidden)]
    pub fn import(path: impl AsRef<Path>, import: Import) -> Result<Self, LoadError> {
        let path = path.as_ref();
        read_geometry(path, import).map_err(|fault| fault.in_file(path))
    }
}

fn read_geometry(path: &Path, import: Import) -> Result<Geometry, Fault> {
    let bytes = read_file(path, MAX_FILE_BYTES)?;
    let mut geometry = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj") => obj::parse(&decode(&bytes), import)?,
        Some("gltf" | "glb") => scene::parse(&bytes, path.parent().unwrap_or(path), import)?,
        _ => {
            let cause = "the name does not end in .obj, .gltf or .glb";
            return Err(Fault::new(cause, "export it as OBJ or glTF"));
        }
    };
    if geometry.polygons.is_empty() {
        let fix = "export the level, or its baked navmesh, as a mesh with faces";
        return Err(Fault::new("the file holds no faces", fix));
    }
    geometry.weld();
    Ok(geometry)
}

fn read_file(path: &Path, allowance: u64) -> Result<Vec<u8>, Fault> {
    let unreadable = |error: io::Error| {
        Fault::new(format!("cannot be read: {error}"), "check the path and its permissions")
    };
    // Asked before opening, because a pipe or a device may never end.
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Fault::new("is not a regular file", "give the path of a file"));
    }
    if metadata.len() > allowance {
        let cause = format!("is past the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Fault::new(cause, "leave out textures, and what nobody can touch"));
    }
    fs::read(path).map_err(unreadable)
}

/// Follows a byte-order mark. Other encodings garble only names and comments, which are not used.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The lines of a text with their numbers, whichever of LF, CRLF and CR ends them.
fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

/// A word from a file, made short and printable for a message.
fn quoted(word: &str) -> String {
    format!("{:?}", word.chars().take(40).collect::<String>())
}

fn number(word: &str) -> Result<f32, Fault> {
    word.parse().ok().filter(|value: &f32| value.is_finite()).ok_or_else(|| {
        let fix = "write it like -1234.5, with a decimal point and no thousands separator";
        Fault::new(format!("{} is not a finite number", quoted(word)), fix)
    })
}

fn checked_vertex(vertex: Vec3) -> Result<Vec3, Fault> {
    if in_range(vertex) {
        return Ok(vertex);
    }
    let cause = format!("the vertex {vertex} is not within {MAX_COORDINATE_M} m of the origin");
    Err(Fault::new(cause, "export in metres or give a scale, with the zone near the origin"))
}
