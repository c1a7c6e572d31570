//! World files and settings files. Meshes and query tables have their tests in the nav crate.

use throng::testing::Harness;
use throng_platform::settings::Reader;
use throng_sample_game::SampleGame;
use throng_tests::damage;
use throng_world::engine::{PlanError, WorldPlan};

use super::trial;
use crate::{seeds, stage::secs};

const WORLD: &str = r#"tick_ms = 50
gravity = 20
cell_size = 32
view_cells = 3
[[zone]]
name = "field"
max_players = 9
min = [-90, -5, -90]
max = [90, 20.5, 90]
entrance = [0, 0, 0]
spawn = [
  { kind = "townsfolk", at = [1, 0, 2], count = 3, radius = 8, heading = 90 },
  { kind = "guard", at = [5, 0, 5], properties = { route = [[5, 0, 5], [9, 0, 1]] } },
  { kind = "wolf", at = [3, 0, 3], count = 2, radius = 4 },
  { kind = "dragon", at = [9, 0, 9], properties = { name = "Zoé" } },
  { kind = "zone-line", at = [0, 0, 9], properties = { to = "field", arrive = [7, 0, 7], radius = 3 } },
]
"#;

#[test]
fn a_damaged_world_file_is_refused_with_its_line_or_can_be_played() {
    let (mut refused, mut played) = (0, 0);
    for seed in seeds(600) {
        trial(seed, 16, |rng| {
            let text = match rng.u8(..6) {
                0 => String::from_utf8_lossy(&damage::bytes(WORLD.as_bytes(), rng)).into_owned(),
                _ => damage::text(WORLD, rng),
            };
            if let Err(PlanError(problems)) = text.parse::<WorldPlan>() {
                let lines = 1..=text.lines().count() + 1;
                assert!(problems.iter().all(|problem| lines.contains(&problem.line)), "{text}");
                refused += usize::from(!problems.is_empty());
                return;
            }
            let mut harness = Harness::with_world(SampleGame::default(), &text);
            let ada = harness.join("Ada");
            harness.run(secs(1.0));
            assert!(harness.scene(ada).entities().len() > 0, "{text}");
            played += 1;
        });
    }
    assert!(refused > 50 && played > 50, "{refused} were refused, and {played} played");
}

#[test]
fn a_damaged_settings_file_is_refused_by_its_name() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    let matches = throng::command_line().get_matches_from(["throng", "check", "--config", path]);
    for seed in seeds(1000) {
        trial(seed, 2, |rng| {
            let text =
                damage::text("# réglages\nnone = 1\nné = \"é\"\n[log]\nbots = [2.5, 3]\n", rng);
            let bytes = if rng.bool() { damage::bytes(text.as_bytes(), rng) } else { text.into() };
            std::fs::write(path, bytes).unwrap();
            let reader = Reader::new(matches.subcommand_matches("check").unwrap(), &[]);
            if let Err(error) = reader.finish(Some(())) {
                assert!(error.to_string().contains(&format!("{path}, line ")), "{error}");
            }
        });
    }
}
