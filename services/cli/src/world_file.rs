//! Finds and reads the world, which is the file that `--world` names or else the game's own.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use throng_platform::{settings::Reader, text_file};
use throng_world::{
    Game,
    engine::{PlanError, WorldPlan},
};

use crate::{
    levels::{self, Levels},
    settings::WORLD,
};

pub(crate) struct WorldFile {
    /// What to call it in messages.
    pub name: String,
    pub plan: Arc<WorldPlan>,
    /// Where the files that it names are.
    pub folder: PathBuf,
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

/// For the processes that run zones. The others have no use for levels.
pub(crate) fn read_with_levels(
    reader: &mut Reader,
    game: &impl Game,
) -> Option<(WorldFile, Levels)> {
    let file = read(reader, game)?;
    let levels = reported(reader, levels::load(&file, game))?;
    Some((file, levels))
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
}
