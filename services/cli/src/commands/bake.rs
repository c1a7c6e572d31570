//! `bake`: makes a level's navmesh.

use std::{
    fs::File,
    io::{self, BufWriter},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use throng_nav::{Agent, Axes, BakeSettings, Collision, Geometry, Import, NavMesh};
use throng_world::Game;

use crate::levels;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
struct Arguments {
    /// The level, as .obj, .gltf or .glb, or a name that the game supplies
    level: PathBuf,
    /// Where to write the navmesh, in the zone's coordinates
    #[arg(long, value_name = "FILE.obj")]
    out: PathBuf,
    /// Also draw it from above, with a colour for each island
    #[arg(long, value_name = "FILE.svg")]
    picture: Option<PathBuf>,
    /// Metres for each of the level's units
    #[arg(long, default_value_t = 1.0)]
    scale: f32,
    /// Where the level came from: blender, godot, unity, y-up or z-up
    #[arg(long, default_value = "y-up")]
    axes: Axes,
    /// The agent's radius, in metres
    #[arg(long, default_value_t = Agent::default().radius)]
    radius: f32,
    /// The agent's height, in metres
    #[arg(long, default_value_t = Agent::default().height)]
    height: f32,
    /// The highest step that the agent takes, in metres
    #[arg(long, default_value_t = Agent::default().climb)]
    climb: f32,
    /// The steepest ground that the agent walks on, in degrees
    #[arg(long, default_value_t = Agent::default().slope)]
    slope: f32,
    /// The width of a voxel, in metres [default: a third of the radius, or half in a large level]
    #[arg(long)]
    cell: Option<f32>,
}

pub(super) fn command() -> Command {
    Arguments::augment_args(Command::new("bake")).about("Make the navmesh of a level")
}

pub(super) fn run(game: &impl Game, matches: &ArgMatches) -> Result<()> {
    let Arguments { level, out, picture, scale, axes, radius, height, climb, slope, cell } =
        Arguments::from_arg_matches(matches)?;
    let (least, most) = Import::SCALES.into_inner();
    ensure!(Import::SCALES.contains(&scale), "--scale is {scale}; use {least} to {most}");
    let agent = Agent { radius, height, climb, slope };
    agent.check().map_err(|problem| anyhow!(problem))?;
    check_output("--out", &out, "obj")?;
    picture.iter().try_for_each(|picture| check_output("--picture", picture, "svg"))?;
    let is_level =
        out.canonicalize().is_ok_and(|out| level.canonicalize().is_ok_and(|level| level == out));
    ensure!(!is_level, "--out is the level itself, which would be lost; give another file");

    let name = level.display().to_string();
    let import = Import { scale, axes };
    let geometry = match game.collision(&name).map_err(|error| anyhow!(error))? {
        Some(own) => import.applied_to(own),
        None => Geometry::import(&level, import)?,
    };
    let collision = Collision::new(&geometry).context(name.clone())?;
    drop(geometry);
    let baked = levels::bake(&name, &collision, &BakeSettings { agent, cell, bounds: None })
        .context(name.clone())?;
    let mesh = NavMesh::new(&baked, &[]).context(name)?;
    write(&out, |file| baked.write_obj(file))?;
    picture.iter().try_for_each(|picture| write(picture, |file| mesh.write_svg(file)))?;

    let (islands, (min, max)) = (mesh.islands_by_area(), mesh.bounds());
    println!(
        "{}: {} polygons in {} islands, from {min:.1} to {max:.1}. The largest has {:.0} of {:.0} m².",
        out.display(),
        mesh.polygon_count(),
        islands.len(),
        islands[0].1,
        islands.iter().map(|(_, area)| area).sum::<f32>(),
    );
    Ok(())
}

/// Before a long bake, and not after it.
fn check_output(flag: &str, path: &Path, extension: &str) -> Result<()> {
    let has_extension = path.extension().is_some_and(|given| given.eq_ignore_ascii_case(extension));
    ensure!(has_extension, "{flag} is {}; give a name that ends in .{extension}", path.display());
    ensure!(
        path.with_file_name(".").is_dir(),
        "the folder of {} does not exist; make it first",
        path.display()
    );
    Ok(())
}

fn write(path: &Path, content: impl FnOnce(BufWriter<File>) -> io::Result<()>) -> Result<()> {
    File::create(path)
        .and_then(|file| content(BufWriter::new(file)))
        .with_context(|| format!("cannot write {}", path.display()))
}
