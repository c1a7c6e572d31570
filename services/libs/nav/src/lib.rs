//! Levels, navmeshes and path search, in metres with Y up.
//!
//! [`Geometry`] is what an engine exports. [`Collision`] indexes a level for rays, and [`bake`] finds
//! where it can be walked on. [`NavMesh`] indexes that surface. Neither index ever changes, and their
//! queries are cheap enough for a tick. [`Planner`] runs searches under a budget. Only
//! [`Geometry::load`] and [`read_queries`] touch files, and only [`measure`] reads a clock.
//!
//! ```
//! use std::sync::Arc;
//! use glam::vec3;
//! use throng_nav::{Geometry, NavMesh, Planner};
//!
//! let outline = [(0., 0.), (9., 0.), (9., 9.), (6., 9.), (6., 3.), (0., 3.)];
//! let vertices = outline.map(|(x, z)| vec3(x, 0., z)).to_vec();
//! let geometry = Geometry::new(vertices, vec![(0..6).collect()]);
//! let mut planner = Planner::new(Arc::new(NavMesh::new(&geometry, &[])?));
//! planner.request(7, vec3(1., 0., 1.), vec3(7., 0., 8.))?;
//!
//! let (key, path) = planner.run(1_000).remove(0);
//! assert_eq!((key, path?.waypoints[1].position), (7, vec3(6., 0., 3.)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod bake;
mod collision;
mod cuboid;
mod geometry;
mod import;
pub mod limits;
mod load;
mod mesh;
mod obstacles;
mod picture;
mod plan;
mod planner;
mod report;
mod route;

pub use agent::Agent;
pub use bake::{BakeError, BakeSettings, bake};
pub use collision::{Collision, CollisionError, Hit};
pub use cuboid::Cuboid;
pub use geometry::Geometry;
pub use import::{Axes, Import};
pub use load::{LoadError, read_queries};
pub use mesh::{MeshError, NavMesh, OffMeshLink};
pub use obstacles::ObstacleSet;
pub use planner::{Planner, QueueFull};
pub use report::{Percentiles, Query, Report, measure};
pub use route::{NoPath, Path, Waypoint};
