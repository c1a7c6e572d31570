//! The command line, as a user runs it.

use std::path::Path;

use serde_json::Value;
use throng::client::Login;
use throng_loadtest::engine::ServiceProcess;

use crate::support::{PROGRAM, Player, give};

pub(crate) struct Ran {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

pub(crate) async fn throng(arguments: &[&str]) -> Ran {
    throng_with(arguments, &[]).await
}

async fn throng_with(arguments: &[&str], variables: &[(&str, &str)]) -> Ran {
    let output = tokio::process::Command::new(PROGRAM)
        .args(arguments)
        .envs(variables.iter().copied())
        .output()
        .await
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        succeeded: output.status.success(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

#[tokio::test]
async fn dev_lets_guests_play_saves_them_at_its_end_and_support_can_read_what_they_did() {
    let folder = tempfile::Builder::new().prefix("mes données").tempdir().unwrap();
    let data = folder.path().join("new").to_str().unwrap().to_owned();
    let flags = ["--data-dir", &data, "--bots=2", "--log=off"].map(String::from);
    let dev = ServiceProcess::start(Path::new(PROGRAM), "dev", &flags, &[]).await.unwrap();
    let url = format!("http://{}", dev.addresses.listen);
    let (mut ada, mut bob) = (
        Player::enter(Login::new(&url, "gm:ada"), "Ada").await,
        Player::enter(Login::new(&url, "guest:bob"), "Bob").await,
    );
    ada.placed().await;
    bob.placed().await;
    give(&mut ada, &mut bob, 25).await;
    ada.teleport(3.0, 4.0).await;
    let remote =
        throng(&["loadtest", "walk", "--players=3", "--seconds=1", "--json", "--gateway", &url])
            .await;
    assert!(
        remote.succeeded && remote.stdout.contains("\"server_cores\":null"),
        "{}{}",
        remote.stdout,
        remote.stderr
    );
    assert!(dev.stop().await.unwrap().success());

    let shown: Value =
        serde_json::from_str(&throng(&["record", "show", "ada", "--data-dir", &data]).await.stdout)
            .unwrap();
    assert_eq!(
        (&shown["data"]["bag"]["coins"], &shown["position"][2], &shown["held"]),
        (&75.into(), &4.0.into(), &false.into())
    );
    let history: Value = serde_json::from_str(
        &throng(&["record", "history", "Bob", "--data-dir", &data]).await.stdout,
    )
    .unwrap();
    assert!(
        history["giver"]["name"] == "Ada"
            && history["what"].as_str().unwrap().ends_with(": 25 coins"),
        "{history}"
    );
    assert!(throng(&["record", "show", "Bot 1", "--data-dir", &data]).await.succeeded);
    assert!(
        throng(&["record", "show", "Nobody", "--data-dir", &data])
            .await
            .stderr
            .contains("no character is named")
    );
}

#[tokio::test]
async fn every_problem_in_flags_variables_and_files_is_shown_at_once_without_secrets() {
    let folder = tempfile::tempdir().unwrap();
    let (config, world) = (folder.path().join("é t.toml"), folder.path().join("w.toml"));
    std::fs::write(
        &config,
        "\u{feff}# saved on Windows\r\nmax_conections = 5\r\nsnapshot_budget = \"lots\"\r\n\r\n",
    )
    .unwrap();
    std::fs::write(&world, throng_tests::EMPTY_WORLD.replace("entrance = [0", "entrance = [400"))
        .unwrap();
    let arguments = [
        "gateway",
        "--listen=nowhere",
        "--config",
        config.to_str().unwrap(),
        "--world",
        world.to_str().unwrap(),
    ];
    let ran = throng_with(
        &arguments,
        &[("THRONG_TOKEN_SECRET", "hunter2"), ("THRONG_LOG_FORMAT", "xml")],
    )
    .await;
    let problems = [
        "--listen is \"nowhere\"",
        "t.toml, line 2: max_conections is no setting",
        "t.toml, line 3: snapshot_budget is \"lots\"",
        "w.toml, line 17: entrance",
        "THRONG_TOKEN_SECRET: use at least 32",
        "THRONG_LOG_FORMAT is \"xml\"",
        "--cluster-secret or THRONG_CLUSTER_SECRET must be given",
    ];
    assert!(
        !ran.succeeded
            && problems.iter().all(|problem| ran.stderr.contains(problem))
            && !ran.stderr.contains("hunter2"),
        "{}",
        ran.stderr
    );
}

#[tokio::test]
async fn a_flag_beats_a_variable_which_beats_the_file() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, "bots = -1").unwrap();
    let check = ["check", "--config", config.path().to_str().unwrap(), "--bots=-3"];
    assert!(throng(&check[..3]).await.stderr.contains("line 1: bots is \"-1\""));
    assert!(
        throng_with(&check[..3], &[("THRONG_BOTS", "-2")])
            .await
            .stderr
            .contains("THRONG_BOTS is \"-2\"")
    );
    assert!(
        throng_with(&check, &[("THRONG_BOTS", "-2")]).await.stderr.contains("--bots is \"-3\"")
    );
    assert!(throng_with(&check[..3], &[("THRONG_BOTS", "2")]).await.succeeded);
}

#[tokio::test]
async fn dev_refuses_guests_beyond_loopback() {
    let ran = throng(&["--listen", "0.0.0.0:0"]).await;
    assert!(
        !ran.succeeded && ran.stderr.contains("guests are let in only on loopback"),
        "{}",
        ran.stderr
    );
}

#[tokio::test]
async fn check_names_the_line_of_a_spawn_that_the_game_refuses() {
    let world = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &world,
        format!("{}[[zone.spawn]]\nkind = 'wyvern'\nat = [0, 0, 0]", throng_tests::EMPTY_WORLD),
    )
    .unwrap();
    let ran = throng(&["check", "--world", world.path().to_str().unwrap()]).await;
    assert!(
        !ran.succeeded
            && ran.stderr.contains("line 19: BAD_SPAWN")
            && ran.stderr.contains("wyvern"),
        "{}",
        ran.stderr
    );
}

#[tokio::test]
async fn a_printed_token_logs_in() {
    let deployment = crate::support::EMBEDDED.deploy().await;
    let ran = throng_with(
        &["token", "ada", "--gm"],
        &[("THRONG_TOKEN_SECRET", deployment.token_secret.expose())],
    )
    .await;
    assert!(
        throng::client::Lobby::connect(Login::new(&deployment.url(), ran.stdout.trim()))
            .await
            .unwrap()
            .is_game_master()
    );
}

#[tokio::test]
async fn too_low_an_open_file_limit_is_named_with_its_fix() {
    let mut shell = tokio::process::Command::new("sh");
    let output = shell
        .args(["-c", "ulimit -n 200 && exec \"$0\" loadtest crowd --players 500", PROGRAM])
        .output()
        .await
        .unwrap();
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("limit of 200 is too low for 500 connections; raise it with `ulimit -n")
    );
}

/// Runs a scenario, which must pass its correctness checks, and returns the report.
pub(crate) async fn load_test(scenario: &str, players: &str, seconds: &str) -> Value {
    let ran =
        throng(&["loadtest", scenario, "--players", players, "--seconds", seconds, "--json"]).await;
    assert!(ran.succeeded, "{}{}", ran.stdout, ran.stderr);
    serde_json::from_str(&ran.stdout).unwrap()
}

#[tokio::test]
async fn the_crowd_s_report_has_every_key_that_scripts_rely_on() {
    let report = load_test("crowd", "30", "3").await;
    assert_eq!((&report["players"], &report["visible_mean"]), (&30.into(), &30.0.into()));
    let plain = [
        "disconnects",
        "ticks_per_second",
        "bytes_per_client_second",
        "ghosts",
        "missing",
        "position_error_cm_max",
        "server_cores",
        "server_rss_mb",
    ];
    assert!(plain.iter().all(|key| report[key].is_number()), "{report}");
    for key in ["tick_ms", "update_age_ms", "input_to_display_ms"] {
        assert!(["p50", "p99", "max"].iter().all(|part| report[key][part].is_number()), "{report}");
    }
}

#[tokio::test]
async fn the_other_scenarios_pass_their_checks() {
    for (scenario, seconds) in
        [("city", "2"), ("circle", "2"), ("aoe", "16"), ("corpses", "11"), ("npcs", "8")]
    {
        assert_eq!(load_test(scenario, "8", seconds).await["scenario"], scenario);
    }
}

#[tokio::test]
async fn the_gate_passes_its_checks() {
    assert!(load_test("gate", "40", "25").await["visible_mean"].as_f64().unwrap() > 1040.0);
}

#[tokio::test]
async fn nav_measures_a_mesh_and_check_names_the_lines_of_a_bad_link_and_a_bad_mesh() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    };
    let mesh = write(
        "l'étage.obj",
        "v 0 0 0\nv 9 0 0\nv 9 0 9\nv 6 0 9\nv 6 0 3\nv 0 0 3\nf 1 2 3 4 5 6\n",
    );
    let queries = write(
        "q.tsv",
        "start_x\tstart_y\tstart_z\tgoal_x\tgoal_y\tgoal_z\toptimal_length\n2\t0\t0\t6\t0\t8\t10\n",
    );
    let ran = throng(&["nav", &mesh, "--queries", &queries, "--json"]).await;
    let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    assert!(
        report["queries"] == 1 && report["failed"] == 0 && report["query_us"]["p99"].is_number(),
        "{report}"
    );
    assert!((report["length_over_optimal_mean"].as_f64().unwrap() - 1.0).abs() < 1e-4);

    write("bad.obj", "v 0 0 0\nv 1 0 x\n");
    let zone = |name, mesh| {
        format!(
            "[[zone]]\nname = '{name}'\nnavmesh = \"{mesh}\"\nmin = [0, 0, 0]\nmax = [50, 9, 50]\nentrance = [1, 0, 1]\n"
        )
    };
    let world = write(
        "w.toml",
        &format!(
            "{}[[zone.link]]\nfrom = [1, 0, 1]\nto = [40, 0, 40]\n{}",
            zone("a", "l'étage.obj"),
            zone("b", "bad.obj")
        ),
    );
    let ran = throng(&["check", "--world", &world]).await;
    assert!(
        ["w.toml, line 8: the link's end", "w.toml, line 12: ", "bad.obj"]
            .iter()
            .all(|part| ran.stderr.contains(part)),
        "{}",
        ran.stderr
    );
}

#[tokio::test]
async fn dev_and_a_load_test_keep_out_of_a_running_cluster_s_database_and_queue() {
    let deployment = crate::support::EMBEDDED.deploy().await;
    deployment.settled().await;
    let ports = [("THRONG_LISTEN", "127.0.0.1:0"), ("THRONG_ADMIN", "127.0.0.1:0")];
    for command in [&["dev", "--stop-with-stdin"][..], &["loadtest", "walk"]] {
        for (variable, cause) in [
            (
                ("THRONG_DATABASE", deployment.database.as_str()),
                "a running cluster uses this database",
            ),
            (("THRONG_REDIS", "redis://127.0.0.1:0"), "give --database with --redis"),
        ] {
            let ran = throng_with(command, &[ports[0], ports[1], variable]).await;
            assert!(!ran.succeeded && ran.stderr.contains(cause), "{}", ran.stderr);
        }
    }
}
