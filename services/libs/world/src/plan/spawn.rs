//! What a world file asks to be spawned. Only the game knows which properties a spawn should have, so
//! mistakes in them are found by noting what it asks for.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use glam::Vec3;
use serde::de::DeserializeOwned;
use toml::Value;

use super::Problem;

/// `count` of a spawn, scattered within `radius` of its position.
#[derive(Clone, Debug, PartialEq)]
pub struct SpawnArea {
    pub spawn: Spawn,
    pub count: u32,
    pub(crate) radius: f32,
    pub line: usize,
}

/// One thing that the world file asks for. What its kind and properties mean is up to the game.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spawn {
    pub kind: String,
    pub position: Vec3,
    pub heading: f32,
    pub(super) properties: Properties,
}

#[derive(Clone, Debug)]
pub(super) struct Properties {
    values: BTreeMap<String, Value>,
    /// Shared by all clones, once they are noted.
    reads: Option<Arc<Mutex<Reads>>>,
}

#[derive(Debug, Default)]
struct Reads {
    /// Each name that was asked for, and as what.
    asked: BTreeMap<String, &'static str>,
    answered: BTreeSet<String>,
}

impl Spawn {
    /// A property that is a string.
    pub fn text(&self, property: &str) -> Option<&str> {
        self.properties.read(property, "a string", Value::as_str)
    }

    /// A property that is a number, with or without a fraction.
    pub fn number(&self, property: &str) -> Option<f64> {
        self.properties.read(property, "a number", converted)
    }

    /// A property that is `[x, y, z]`.
    pub fn point(&self, property: &str) -> Option<Vec3> {
        self.properties.read(property, "[x, y, z]", converted)
    }

    /// A property that is a list of `[x, y, z]`.
    pub fn points(&self, property: &str) -> Option<Vec<Vec3>> {
        self.properties.read(property, "a list of [x, y, z]", converted)
    }
}

fn converted<T: DeserializeOwned>(value: &Value) -> Option<T> {
    value.clone().try_into().ok()
}

impl Properties {
    fn read<'a, T>(
        &'a self,
        name: &str,
        sort: &'static str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Option<T> {
        let answer = self.values.get(name).and_then(convert);
        if let Some(Ok(mut reads)) = self.reads.as_deref().map(Mutex::lock) {
            reads.asked.insert(name.to_owned(), sort);
            if answer.is_some() {
                reads.answered.insert(name.to_owned());
            }
        }
        answer
    }
}

impl From<BTreeMap<String, Value>> for Properties {
    fn from(values: BTreeMap<String, Value>) -> Self {
        Self { values, reads: None }
    }
}

impl PartialEq for Properties {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl SpawnArea {
    pub fn note_reads(&mut self) {
        self.spawn.properties.reads = Some(Arc::default());
    }

    /// The properties that the game has made no use of since [`SpawnArea::note_reads`].
    pub fn unused_properties(&self) -> Vec<Problem> {
        let Properties { values, reads } = &self.spawn.properties;
        let Some(Ok(reads)) = reads.as_deref().filter(|_| self.count > 0).map(Mutex::lock) else {
            return Vec::new();
        };
        let kind = &self.spawn.kind;
        let describe = |(name, value): (&String, &Value)| match reads.asked.get(name) {
            Some(sort) => {
                format!("{name} = {value} is ignored, since a {kind:?} needs {sort} there")
            }
            None if reads.asked.is_empty() => {
                format!("{name} is ignored, since a {kind:?} reads no property")
            }
            None => {
                let known = Vec::from_iter(reads.asked.keys().map(String::as_str)).join(", ");
                format!("{name} is ignored, since a {kind:?} reads only {known}")
            }
        };
        let unused = values.iter().filter(|(name, _)| !reads.answered.contains(*name));
        unused.map(|property| Problem { line: self.line, message: describe(property) }).collect()
    }
}
