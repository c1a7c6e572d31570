//! The load test's HTML page and its timeline.

use std::fs;

use serde_json::Value;
use throng_loadtest::{
    Bot, Scenario,
    engine::{self, Stroll},
};
use throng_tests::deployment::plan;

use crate::{commands::throng, support::EMBEDDED};

#[tokio::test]
async fn the_page_stands_alone_and_the_timeline_adds_up_to_the_totals() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    let file = path.to_str().unwrap();
    let ran =
        throng(&["loadtest", "crowd", "--players=5", "--seconds=4", "--json", "--report", file])
            .await;
    assert!(ran.succeeded, "{}{}", ran.stdout, ran.stderr);

    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let timeline = report["timeline"].as_array().unwrap();
    let sum = |pointer: &str| -> f64 {
        timeline.iter().filter_map(|second| second.pointer(pointer)?.as_f64()).sum()
    };
    assert_eq!(timeline.iter().map(|it| &it["second"]).collect::<Vec<_>>(), [0, 1, 2, 3]);
    let bytes = 4.0 * report["bytes_per_client_second"].as_f64().unwrap();
    assert!(bytes > 0.0 && (sum("/bytes_per_client") - bytes).abs() < 0.001, "{report}");
    let longest_tick = timeline.iter().filter_map(|second| second["tick_ms"]["max"].as_f64());
    assert_eq!(longest_tick.reduce(f64::max), report["tick_ms"]["max"].as_f64());
    for figure in ["/ticks_per_client", "/update_age_ms/p99", "/rss_mb_by_service/zone"] {
        assert!(sum(figure) > 0.0, "{figure} in {report}");
    }

    let page = fs::read_to_string(path).unwrap();
    for plot in ["Zone tick", "Update age", "Ticks to each client", "Server CPU", "Server memory"] {
        assert!(page.contains(&format!("aria-label=\"{plot} over time")), "{plot}");
    }
    assert!(page.contains(">pass</b></td><th>no ghosts</th>"));
    for outside in ["<script", "<link", "src=", "href=", "url(", "@import"] {
        assert!(!page.contains(outside), "{outside}");
    }
}

#[tokio::test]
async fn the_page_is_written_when_a_check_fails() {
    let folder = tempfile::tempdir().unwrap();
    let (world, path) = (folder.path().join("world.toml"), folder.path().join("report.html"));
    // With one zone, nobody can port.
    fs::write(&world, throng_tests::EMPTY_WORLD.split("\n\n").next().unwrap()).unwrap();
    let (world, file) = (world.to_str().unwrap(), path.to_str().unwrap());
    let ran = throng(&[
        "loadtest",
        "saves",
        "--players=2",
        "--seconds=1",
        "--world",
        world,
        "--report",
        file,
    ])
    .await;
    assert!(!ran.succeeded && ran.stdout.contains("FAIL  ports happened"), "{}", ran.stderr);
    assert!(fs::read_to_string(path).unwrap().contains(">FAIL</b></td><th>ports happened</th>"));
}

#[tokio::test]
async fn an_unwritable_path_is_refused_first_and_a_run_that_cannot_start_changes_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (folder.path().join("old.html"), folder.path().join("new.html"));
    fs::write(&old, "yesterday's").unwrap();
    let missing = folder.path().join("missing/report.html");
    for (path, writable) in [(&*missing, false), (folder.path(), false), (&old, true), (&new, true)]
    {
        let file = path.to_str().unwrap();
        let ran = throng(&["loadtest", "walk", "--gateway", "not a URL", "--report", file]).await;
        let refused = ran.stderr.contains(&format!("cannot write the report to {file}"));
        assert!(!ran.succeeded && refused != writable, "{file}: {}", ran.stderr);
    }
    assert_eq!(fs::read_to_string(old).unwrap(), "yesterday's");
    assert!(!new.exists());
}

struct Marked;

impl Scenario for Marked {
    fn name(&self) -> &str {
        "</title><script>alert(1)</script>"
    }

    fn about(&self) -> &str {
        "Its names are full of markup"
    }

    fn bots(&self, players: usize) -> Vec<Box<dyn Bot>> {
        Stroll.bots(players)
    }

    fn must_happen(&self) -> Vec<&str> {
        vec!["<img src=x> & more"]
    }
}

#[tokio::test]
async fn markup_in_a_scenario_s_names_stays_text() {
    let deployment = EMBEDDED.deploy().await;
    let page = engine::run(&Marked, &plan(2, 1), deployment.target(), || {}).await.unwrap().html();
    assert!(page.contains("<h1>&lt;/title&gt;&lt;script&gt;alert(1)&lt;/script&gt;: 2 players"));
    assert!(page.contains("<th>&lt;img src=x&gt; &amp; more happened</th>"));
    assert!(!page.contains("<script") && !page.contains("<img"));
}
