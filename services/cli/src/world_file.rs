//! Finds and reads the world: the file that `--world` names, or else the game's own.

use std::{path::PathBuf, sync::Arc};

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
    let (name, text) = match reader.optional::<PathBuf>(&WORLD) {
        Some(path) => (path.display().to_string(), std::fs::read_to_string(path)),
        None => ("the game's own world".to_owned(), Ok(game.world().to_owned())),
    };
    match text.map(|text| text.parse::<WorldPlan>()) {
        Ok(Ok(plan)) => return Some(WorldFile { name, plan: Arc::new(plan) }),
        Ok(Err(PlanError(problems))) => {
            problems.iter().for_each(|problem| reader.problem(format!("{name}, {problem}")))
        }
        Err(error) => reader.problem(format!("{name}: {error}")),
    }
    None
}
