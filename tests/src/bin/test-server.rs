//! The `throng` command as the tests run it: the sample game, and one rule that panics.

use std::process::ExitCode;

use throng_sample_game::{SampleGame, scenarios};

fn main() -> ExitCode {
    scenarios()
        .into_iter()
        .fold(throng::App::new(SampleGame::default()), throng::App::scenario)
        .run()
}
