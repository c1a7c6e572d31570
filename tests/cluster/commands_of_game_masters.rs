//! Game masters' commands, from chat, the admin port and `throng gm`.

use serde_json::Value;
use throng::{
    Code, Vec3,
    client::{Event, Login},
};
use throng_sample_game::messages::{PartyOrder, action, party_order};
use throng_tests::{deployment::Layout, servers::eventually};

use crate::support::{EMBEDDED, PROGRAM, Player, join};

async fn say(player: &mut Player, line: &str) -> Result<(String, Value), Code> {
    player.client.command(line).unwrap();
    let answer = |event: &Event| match event {
        Event::Reply { text, json, .. } => Some(Ok((text.clone(), json.parse().unwrap()))),
        Event::Refused(error) => Some(Err(error.code)),
        _ => None,
    };
    player.next(line, answer).await
}

#[tokio::test]
async fn commands_in_chat_reach_players_in_any_zone_and_only_a_game_master_may_give_them() {
    let deployment = Layout { replicas: 2, ..EMBEDDED }.deploy().await;
    deployment.settled().await;
    let mut ada = join(&deployment, "Ada").await;
    let plain = Login::new(&deployment.url(), &deployment.token("bob", false));
    let mut bob = Player::enter(plain, "Bob O'Dell").await;
    bob.placed().await;
    assert_eq!(say(&mut bob, "/kick Ada").await, Err(Code::NOT_ALLOWED));
    for (line, code) in [
        ("/dance", Code::BAD_COMMAND),
        ("/kick Nobody", Code::NO_SUCH_PLAYER),
        ("/kick \"\"", Code::NO_SUCH_PLAYER),
        ("/who atlantis", Code::NO_SUCH_ZONE),
        ("/teleport Ada 1e9 0 0", Code::MOVE_OUT_OF_BOUNDS),
        ("/teleport Ada NaN 0 0", Code::MOVE_OUT_OF_BOUNDS),
        ("/teleport Ada --zone atlantis", Code::NO_SUCH_ZONE),
        ("/move-zone marsh 00000000", Code::BAD_COMMAND),
    ] {
        assert_eq!(say(&mut ada, line).await, Err(code), "{line}");
    }

    let order = |kind| action::Kind::Party(PartyOrder { kind: Some(kind) });
    ada.send(order(party_order::Kind::Invite("Bob O'Dell".into())));
    let invited =
        |event: &Event| if let Event::Invited { party, .. } = event { Some(*party) } else { None };
    let party = bob.next("the invitation", invited).await;
    bob.send(order(party_order::Kind::Accept(party)));
    let is_whole = |event: &Event| {
        matches!(event, Event::Party(Some(party)) if party.members.len() == 2).then_some(())
    };
    ada.next("the roster", is_whole).await;
    say(&mut ada, "/teleport \"bob o'dell\" -300 0 0").await.unwrap();
    assert_eq!(bob.placed().await, Vec3::new(-300.0, 0.0, 0.0));
    let (_, sphere) = say(&mut ada, "/inspect Ada").await.unwrap();
    let seen = sphere["sees"].as_array().unwrap().iter();
    let seen: Vec<_> =
        seen.map(|one| ["name", "lane", "why"].map(|key| one[key].as_str().unwrap())).collect();
    assert_eq!(seen, [["Bob O'Dell", "personal", "party"], ["Ada", "shared", "self"]]);

    say(&mut ada, "/teleport \"Bob O'Dell\" 3 0 4 --zone marsh").await.unwrap();
    bob.placed().await;
    let (text, who) = say(&mut ada, "/who").await.unwrap();
    assert_eq!(
        [&who["players"][0]["zone"], &who["players"][1]["zone"]],
        ["proving-ground", "marsh"]
    );
    assert!(text.contains("Bob O'Dell  marsh"), "{text}");
    ada.client.command("/teleport Ada --to \"Bob O'Dell\"").unwrap();
    assert_eq!(
        (ada.placed().await, ada.client.session().zone()),
        (Vec3::new(3.0, 0.0, 4.0), Some("marsh"))
    );

    let words = "<b>\"Restart\"</b> in 5 --minutes";
    deployment.gm(&format!("announce {words}")).await;
    bob.next("the words", |event| (*event == Event::Announcement(words.into())).then_some(()))
        .await;
    deployment.gm("kick \"Bob O'Dell\" don't").await;
    let goodbye = bob.goodbye().await;
    assert_eq!((goodbye.code, goodbye.detail.as_str()), (Code::KICKED, "don't"));
}

#[tokio::test]
async fn the_status_shows_drops_and_profilers_and_names_are_found_as_people_type_them() {
    let deployment = EMBEDDED.deploy().await;
    let (_ada, bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    let token = deployment.token("gm", true);
    let status = async || deployment.admin(&token, "/api/status", None).await.1;
    let ground = |status: Value| {
        let mut zones = status["zones"].as_array()?.iter();
        zones.find(|zone| zone["name"] == "proving-ground").cloned()
    };
    assert_eq!(deployment.gm("who \" Proving-Ground\"").await["count"], 2);
    assert_eq!(deployment.gm("inspect \"ada \"").await["name"], "Ada");
    assert_eq!(
        deployment.admin(&token, "/api/map?zone=Proving-Ground&player=Ada%20", None).await.1["player"]
            ["name"],
        "Ada"
    );
    deployment.gm("gate PROVING-GROUND open").await;
    deployment.gm("heal \" Bob\"").await;

    let before = ground(status().await).unwrap();
    drop(bob);
    let after =
        eventually("the drop", async || ground(status().await).filter(|zone| zone["dropped"] == 1))
            .await;
    assert_eq!(after["players"], before["players"]);
    assert_ne!(after["players_hash"], before["players_hash"]);
    let announced = deployment.gm("announce hello").await;
    assert!(announced["done"].as_str().unwrap().contains("to 1 player in"), "{announced}");

    let report = deployment.gm("profile db start --seconds 600").await;
    let tables = report.as_object().unwrap().iter().filter(|(_, value)| value.is_array());
    assert_eq!(tables.map(|(name, _)| name.as_str()).next(), Some("saves"));
    for replica in status().await["replicas"].as_array().unwrap() {
        let is_profiled = replica["figures"]["profiler_seconds_left"].as_f64().unwrap() > 0.0;
        assert_eq!(is_profiled, replica["service"] == "persistence");
    }
}

#[tokio::test]
async fn the_admin_port_wants_a_credential_for_all_but_its_probes() {
    let deployment = EMBEDDED.deploy().await;
    deployment.settled().await;
    let (player, master) = (deployment.token("ada", false), deployment.token("ada", true));
    for (path, command) in
        [("/api/status", None), ("/api/map?zone=marsh", None), ("/api/command", Some("who"))]
    {
        for (token, status) in [("", 401), ("gm:ada", 401), (&player, 403), (&master, 200)] {
            assert_eq!(deployment.admin(token, path, command).await.0, status, "{path} {token}");
        }
    }
    for (path, status) in [("/livez", 200), ("/readyz", 200), ("/metrics", 401)] {
        assert_eq!(deployment.admin("", path, None).await.0, status, "{path}");
    }
    assert_eq!(deployment.admin(&master, "/metrics", None).await.0, 401);
    assert_eq!(deployment.admin(&master, "/api/command", Some(&"x".repeat(4096))).await.0, 413);

    let admin = format!("http://{}", deployment.gateways[0].addresses.admin);
    let gm = async |arguments: &[&str]| {
        let mut command = tokio::process::Command::new(PROGRAM);
        let output =
            command.args(["gm", "--admin", &admin]).args(arguments).output().await.unwrap();
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    let (succeeded, said) = gm(&["who"]).await;
    assert!(!succeeded && said.contains("--token"), "{said}");
    let (_, said) = gm(&["--token", &master, "profile", "db", "start", "--json"]).await;
    assert_eq!(said.parse::<Value>().unwrap()["running"], true);
    let (_, said) = gm(&["--token", &master, "code", "00060004"]).await;
    assert!(said.contains("name: KICKED"), "{said}");
}

#[tokio::test]
async fn each_command_is_logged_as_json_with_its_account_and_trace() {
    use tokio::io::AsyncBufReadExt;
    let folder = tempfile::tempdir().unwrap();
    let mut dev = tokio::process::Command::new(PROGRAM)
        .args([
            "dev",
            "--stop-with-stdin",
            "--bots=0",
            "--log-format=json",
            "--listen=127.0.0.1:0",
            "--admin=127.0.0.1:0",
            "--data-dir",
        ])
        .arg(folder.path())
        .env("THRONG_TEST_GAME", "fragile")
        .env_remove("THRONG_LOG")
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut output = tokio::io::BufReader::new(dev.stdout.take().unwrap()).lines();
    let ports: Value = output.next_line().await.unwrap().unwrap().parse().unwrap();
    let login = Login::new(&format!("ws://{}", ports["listen"].as_str().unwrap()), "guest:eve");
    let mut eve = Player::enter(login, "Eve").await;
    eve.placed().await;
    eve.client.command("/kick Ada\n{\"forged\":1}").unwrap();
    let refused = |event: &Event| {
        if let Event::Refused(error) = event { Some(error.trace_id.clone()) } else { None }
    };
    let trace_id = eve.next("the refusal", refused).await;
    let log = String::from_utf8(dev.wait_with_output().await.unwrap().stderr).unwrap();
    let mut lines = log.lines().map(|line| line.parse::<Value>().unwrap());
    let line = lines.find(|line| line["message"] == "a game master's command").unwrap();
    assert_eq!((&line["allowed"], &line["trace_id"]), (&false.into(), &trace_id.into()));
    assert!(line["account"].as_str().unwrap().contains("guest:eve"));
}
