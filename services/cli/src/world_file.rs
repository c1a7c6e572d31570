//! Finds and reads the world, which is the file that `--world` names or else the game's own, and the
//! navmeshes that it names.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use throng_nav::{Geometry, MeshError, NavMesh};
use throng_platform::{settings::Reader, text_file};
use throng_world::{
    Game,
    engine::{PlanError, WorldPlan, ZonePlan},
};

use crate::settings::WORLD;

/// By zone.
pub(crate) type Meshes = HashMap<String, Arc<NavMesh>>;

pub(crate) struct WorldFile {
    /// What to call it in messages.
    pub name: String,
    pub plan: Arc<WorldPlan>,
    /// Where the files that it names are.
    folder: PathBuf,
}

/// `None` only with problems, which go to the reader.
pub(crate) fn read(reader: &mut Reader, game: &impl Game) -> Option<WorldFile> {
    let file = match reader.optional::<PathBuf>(&WORLD) {
        None => WorldFile::parse("the game's own world", game.world(), Path::new("")),
        Some(path) => text_file::read(&path).map_err(|problem| vec![problem]).and_then(|text| {
            WorldFile::parse(
                &path.display().to_string(),
                &text,
                path.parent().unwrap_or(Path::new("")),
            )
        }),
    };
    reported(reader, file)
}

/// For the processes that run zones. The others have no use for meshes.
pub(crate) fn read_with_meshes(
    reader: &mut Reader,
    game: &impl Game,
) -> Option<(WorldFile, Meshes)> {
    let file = read(reader, game)?;
    let meshes = reported(reader, file.meshes(game))?;
    Some((file, meshes))
}

fn reported<T>(reader: &mut Reader, outcome: Result<T, Vec<String>>) -> Option<T> {
    outcome
        .map_err(|problems| problems.into_iter().for_each(|problem| reader.problem(problem)))
        .ok()
}

impl WorldFile {
    pub(crate) fn parse(name: &str, text: &str, folder: &Path) -> Result<Self, Vec<String>> {
        match text.parse() {
            Ok(plan) => {
                Ok(Self { name: name.to_owned(), plan: Arc::new(plan), folder: folder.to_owned() })
            }
            Err(PlanError(problems)) => {
                Err(problems.iter().map(|problem| format!("{name}, {problem}")).collect())
            }
        }
    }

    pub(crate) fn meshes(&self, game: &impl Game) -> Result<Meshes, Vec<String>> {
        let (mut meshes, mut problems) = (Meshes::new(), Vec::new());
        for zone in &self.plan.zones {
            match zone
                .navmesh
                .as_ref()
                .map(|(name, line)| self.mesh(game, zone, name, *line))
                .transpose()
            {
                Ok(mesh) => meshes.extend(mesh.map(|mesh| (zone.name.clone(), Arc::new(mesh)))),
                Err((line, problem)) => {
                    problems.push(format!("{}, line {line}: {problem}", self.name))
                }
            }
        }
        if problems.is_empty() { Ok(meshes) } else { Err(problems) }
    }

    /// An error has the line of the world file that it concerns.
    fn mesh(
        &self,
        game: &impl Game,
        zone: &ZonePlan,
        name: &str,
        line: usize,
    ) -> Result<NavMesh, (usize, String)> {
        let own = game.navmesh(name).map_err(|error| (line, format!("{name}: {error}")))?;
        let geometry = own.map_or_else(|| Geometry::load(self.folder.join(name)), Ok);
        let links: Vec<_> = zone.links.iter().map(|(link, _)| *link).collect();
        NavMesh::new(&geometry.map_err(|error| (line, error.to_string()))?, &links).map_err(
            |error| match error {
                MeshError::LinkOffMesh { index, end } => (
                    zone.links[index].1,
                    format!("the link's end at {end} is not on the navmesh; move it there"),
                ),
                error => (line, format!("{name}: {error}")),
            },
        )
    }
}
