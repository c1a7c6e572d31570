//! The crate's behaviour through its public API, in one test binary.

mod baking;
mod collision;
mod damaged_input;
mod gltf_files;
mod joining;
mod limits;
mod links;
mod obj_files;
mod obstacles;
mod paths;
mod planning;
mod points;
mod reports;
mod samples;
