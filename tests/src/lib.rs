//! What Throng's tests and benchmarks stand on: real servers, clusters of real processes, and the
//! standard workloads.

pub mod deployment;
pub mod faults;
pub mod proxy;
pub mod servers;
pub mod workload;

/// Three small, empty zones of the sample game, under the names that its scenarios use.
pub const EMPTY_WORLD: &str = include_str!("../empty-world.toml");
