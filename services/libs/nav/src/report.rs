//! Times a list of queries on a mesh and checks the paths that they give.

use std::fmt;
use std::time::Instant;

use glam::Vec3;
use serde::Serialize;

use crate::route::Search;
use crate::{NavMesh, NoPath};

/// A path to ask for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Query {
    pub from: Vec3,
    pub to: Vec3,
    /// The length of the shortest path, where it is known.
    pub optimal_length: Option<f32>,
}

/// How a mesh answered a list of queries.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub queries: usize,
    /// Queries that gave no path, for any reason.
    pub failed: usize,
    /// Those of the failed whose ends are both on the mesh.
    pub unreachable: usize,
    /// Paths for which [`NavMesh::leaves_mesh`] is true.
    pub off_mesh: usize,
    /// Over the paths whose optimal length is known and above 0. Optimal is 1.
    pub length_over_optimal_mean: Option<f64>,
    pub length_over_optimal_max: Option<f64>,
    /// Over all queries, from two points to finished waypoints.
    pub query_us: Percentiles,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreachable_us: Option<Percentiles>,
}

/// The median and the 99th percentile, by nearest rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Percentiles {
    pub p50: f64,
    pub p99: f64,
}

impl Percentiles {
    fn of(mut values: Vec<f64>) -> Option<Self> {
        values.sort_by(f64::total_cmp);
        let at = |percent: usize| values[(values.len() * percent).div_ceil(100) - 1];
        (!values.is_empty()).then(|| Self { p50: at(50), p99: at(99) })
    }
}

/// Runs each query once on this thread, reusing working memory as a planner does.
pub fn measure(mesh: &NavMesh, queries: &[Query]) -> Report {
    let mut search = Search::default();
    let (mut times, mut unreachable_times, mut ratios) = (Vec::new(), Vec::new(), Vec::new());
    let (mut failed, mut off_mesh) = (0, 0);
    for query in queries {
        let began = Instant::now();
        let answer = search.complete(mesh, query.from, query.to);
        let time_us = began.elapsed().as_nanos() as f64 / 1e3;
        times.push(time_us);
        match answer {
            Ok(path) => {
                off_mesh += usize::from(mesh.leaves_mesh(&path));
                let optimal = query.optimal_length.filter(|&length| length > 0.0);
                ratios.extend(optimal.map(|length| f64::from(path.length()) / f64::from(length)));
            }
            Err(reason) => {
                failed += 1;
                unreachable_times.extend((reason == NoPath::Unreachable).then_some(time_us));
            }
        }
    }
    Report {
        queries: queries.len(),
        failed,
        unreachable: unreachable_times.len(),
        off_mesh,
        length_over_optimal_mean: (!ratios.is_empty())
            .then(|| ratios.iter().sum::<f64>() / ratios.len() as f64),
        length_over_optimal_max: ratios.into_iter().reduce(f64::max),
        query_us: Percentiles::of(times).unwrap_or_default(),
        unreachable_us: Percentiles::of(unreachable_times),
    }
}

impl fmt::Display for Percentiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "p50 {:.1}, p99 {:.1}", self.p50, self.p99)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "queries            {}", self.queries)?;
        write!(f, "failed             {}", self.failed)?;
        if self.failed > 0 {
            let (unreachable, astray) = (self.unreachable, self.failed - self.unreachable);
            write!(f, " ({unreachable} unreachable, {astray} with an end off the mesh)")?;
        }
        writeln!(f, "\npaths off the mesh {}", self.off_mesh)?;
        if let Some((mean, max)) = self.length_over_optimal_mean.zip(self.length_over_optimal_max) {
            writeln!(f, "length / optimal   mean {mean:.4}, max {max:.4}")?;
        }
        write!(f, "query (µs)         {}", self.query_us)?;
        if let Some(times) = self.unreachable_us {
            write!(f, "\nunreachable (µs)   {times}")?;
        }
        Ok(())
    }
}
