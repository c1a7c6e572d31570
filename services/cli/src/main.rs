//! The `throng` command, running the sample game.

use std::process::ExitCode;

use throng_sample_game::{SampleGame, scenarios};

fn main() -> ExitCode {
    scenarios()
        .into_iter()
        .fold(throng::App::new(SampleGame::default()), throng::App::scenario)
        .run()
}
