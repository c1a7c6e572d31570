//! Finds and reads the world: the file that `--world` names, or else the game's own.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use throng_platform::settings::Reader;
use throng_world::{
    Game,
    engine::{PlanError, WorldPlan},
};

use crate::settings::WORLD;

pub(crate) struct WorldFile {
    /// What to call it in messages.
    pub name: String,
    pub plan: Arc<WorldPlan>,
}

/// `None` only with problems, which go to the reader.
pub(crate) fn read(reader: &mut Reader, game: &impl Game) -> Option<WorldFile> {
    let path = reader.optional::<PathBuf>(&WORLD);
    let (name, text) = match &path {
        Some(path) => (path.display().to_string(), std::fs::read_to_string(path)),
        None => ("the game's own world".to_owned(), Ok(game.world().to_owned())),
    };
    let folder = path.as_deref().and_then(Path::parent).unwrap_or(Path::new("."));
    let text = text.map_err(|error| vec![format!("{name}: {error}")]);
    match text.and_then(|text| parse(game, &name, &text, folder)) {
        Ok(plan) => return Some(WorldFile { name, plan }),
        Err(problems) => problems.into_iter().for_each(|problem| reader.problem(problem)),
    }
    None
}

/// Files that the text names are looked for in `folder`.
pub(crate) fn parse(
    _game: &impl Game,
    name: &str,
    text: &str,
    _folder: &Path,
) -> Result<Arc<WorldPlan>, Vec<String>> {
    let named =
        |PlanError(problems)| problems.iter().map(|problem| format!("{name}, {problem}")).collect();
    text.parse().map(Arc::new).map_err(named)
}
