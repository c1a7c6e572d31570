//! The manual names what exists.

use throng::Code;

use crate::support::EMBEDDED;

const SETTINGS: &str = include_str!("../../docs/settings.md");

#[test]
fn the_protocol_page_lists_every_code() {
    for (code, name, _) in Code::ALL {
        assert!(
            include_str!("../../docs/protocol.md").contains(&format!("| `{code}` | `{name}` |")),
            "{name}"
        );
    }
}

#[test]
fn the_settings_page_lists_every_command_and_setting() {
    for command in throng::command_line().get_subcommands() {
        assert!(
            SETTINGS.contains(&format!("`throng {}", command.get_name())),
            "{}",
            command.get_name()
        );
        for setting in command
            .get_arguments()
            .filter(|argument| argument.get_env().is_some() && argument.get_id() != "config")
        {
            assert!(SETTINGS.contains(&format!("`{}`", setting.get_id())), "{}", setting.get_id());
        }
    }
}

#[tokio::test]
async fn the_settings_page_lists_every_metric() {
    let deployment = EMBEDDED.deploy().await;
    let mut ada = crate::support::join(&deployment, "Ada").await;
    ada.client.log_out();
    ada.goodbye().await;
    for service in [&deployment.gateways[0], &deployment.zones[0], &deployment.writers[0]] {
        for series in service.scraper().read().await.unwrap().keys() {
            let name = ["_bucket", "_sum", "_count"]
                .iter()
                .fold(series.split('{').next().unwrap(), |name, end| name.trim_end_matches(end));
            assert!(SETTINGS.contains(&format!("`{name}")), "{name}");
        }
    }
}

#[test]
fn the_tutorial_s_game_is_the_example() {
    assert!(
        include_str!("../../docs/your-game.md")
            .contains(include_str!("../../services/cli/examples/tag.rs"))
    );
}

#[test]
fn every_limit_names_tests_that_exist() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let is_ours = |entry: &walkdir::DirEntry| {
        !["node_modules", "target"].iter().any(|name| entry.file_name() == *name)
    };
    let sources: String = ["proto", "services", "tests"]
        .into_iter()
        .flat_map(|folder| {
            walkdir::WalkDir::new(root.join(folder)).into_iter().filter_entry(is_ours)
        })
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| {
            path.extension().is_some_and(|extension| extension == "rs" || extension == "ts")
        })
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    // What follows that heading has no tables.
    let (tested, _) = include_str!("../../docs/limits.md").split_once("\n## Inner bounds").unwrap();
    let rows = tested.lines().filter(|line| line.starts_with("| "));
    let cells = rows.map(|row| row.trim_end_matches(" |").rsplit_once("| ").unwrap().1);
    let names: Vec<&str> =
        cells.filter(|cell| *cell != "Test").flat_map(|cell| cell.split("`, `")).collect();
    assert!(names.len() > 50);
    for name in names {
        let name = name.trim_matches('`');
        let forms = [format!("fn {name}("), format!("test(\"{name}\"")];
        assert!(forms.iter().any(|form| sources.contains(form)), "{name}");
    }
}

#[test]
fn the_sample_s_page_lists_every_refusal_of_its_rules() {
    let source = include_str!("../../services/libs/sample-game/src/rules/refusals.rs");
    let refusals: Vec<&str> = source.split("Refusal::new(").skip(1).collect();
    assert!(refusals.len() > 15);
    for refusal in refusals {
        let mut arguments = refusal.split(',').map(|argument| argument.trim().trim_matches('"'));
        let code = Code(Code::FIRST_OF_GAME.0 + arguments.next().unwrap().parse::<u32>().unwrap());
        let row = format!("| `{code}` | `{}` |", arguments.next().unwrap());
        assert!(include_str!("../../docs/sample.md").contains(&row), "{row}");
    }
}

#[test]
fn every_package_holds_the_licence_texts() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let (members, _) = include_str!("../../Cargo.toml").split_once("\n]").unwrap();
    let crates =
        members.lines().filter_map(|line| line.trim().strip_prefix('"')?.strip_suffix("\","));
    let others = ["services/libs/csharp", "services/libs/godot/addons/throng"];
    let packages: Vec<&str> = crates.filter(|folder| *folder != "tests").chain(others).collect();
    assert!(packages.len() > 10);
    for package in packages {
        for name in ["LICENSE-MIT", "LICENSE-APACHE"] {
            let held = std::fs::read(root.join(package).join(name)).ok();
            assert!(held == std::fs::read(root.join(name)).ok(), "{package}/{name}");
        }
    }
}
