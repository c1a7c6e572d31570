//! `nav`: measures path search on a navmesh.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use throng_nav::{Geometry, NavMesh};

#[derive(Args)]
struct Arguments {
    /// A baked navmesh, as .obj, .gltf or .glb
    mesh: PathBuf,
    /// A table of start and goal points, with their optimal lengths if they are known
    #[arg(long, value_name = "TSV")]
    queries: Option<PathBuf>,
    /// Print the report as one JSON object
    #[arg(long, requires = "queries")]
    json: bool,
}

pub(super) fn command() -> Command {
    Arguments::augment_args(Command::new("nav"))
        .about("Describe a navmesh, and measure path search on it")
}

pub(super) fn run(matches: &ArgMatches) -> Result<()> {
    let Arguments { mesh: path, queries, json } = Arguments::from_arg_matches(matches)?;
    let mesh =
        NavMesh::new(&Geometry::load(&path)?, &[]).with_context(|| path.display().to_string())?;
    let report = queries
        .map(throng_nav::read_queries)
        .transpose()?
        .map(|queries| throng_nav::measure(&mesh, &queries));
    if json {
        println!("{}", serde_json::to_string(&report)?);
    } else {
        let (min, max) = mesh.bounds();
        println!(
            "{} polygons in {} islands, from {min} to {max}",
            mesh.polygon_count(),
            mesh.island_count()
        );
        report.iter().for_each(|report| println!("{report}"));
    }
    Ok(())
}
