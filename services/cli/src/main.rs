//! The `throng` command, running the sample game.

use std::process::ExitCode;

use throng_sample_game::{Company, SampleGame, scenarios};

fn main() -> ExitCode {
    scenarios()
        .into_iter()
        .fold(
            throng::App::new(SampleGame::default()).company(Box::new(Company)).sample_page(),
            throng::App::scenario,
        )
        .run()
}
