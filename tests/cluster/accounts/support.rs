//! What support staff do with characters, through a running cluster.

use std::{collections::BTreeMap, time::Duration};

use prost::Message;
use redis::AsyncTypedCommands;
use serde_json::Value;
use throng::client::Lobby;
use throng_proto::{
    SAVE_FIELD,
    v1::{QueuedSave, RecordBody},
};
use throng_sample_game::messages::Saved;
use throng_tests::{
    deployment::{Deployment, Layout},
    player::{playing, trade},
    servers::eventually,
};

use super::log_out;
use crate::support::{EMBEDDED, PROGRAM, Player, REAL, give, join};

async fn refusal(deployment: &Deployment, line: &str) -> String {
    let (status, answer) = deployment.try_gm(line).await;
    assert_ne!(status, 200, "{line}: {answer}");
    format!("{} {}", answer["name"].as_str().unwrap(), answer["error"].as_str().unwrap())
}

async fn shell(deployment: &Deployment, arguments: &[&str]) -> Result<String, String> {
    let admin = deployment.gateways[0].addresses.admin.to_string();
    let mut command = tokio::process::Command::new(PROGRAM);
    command
        .args(["gm", "--admin", &admin, "character"])
        .args(arguments)
        .env("THRONG_GM_TOKEN", deployment.token("gm", true));
    let output = command.output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

async fn hand_over_an_item(giver: &mut Player, taker: &mut Player) {
    let item = giver.bag.items[0].serial;
    trade(giver, taker, vec![item], 1).await.unwrap();
}

#[tokio::test]
async fn a_character_is_exported_imported_moved_renamed_and_undeleted_and_each_is_audited() {
    let deployment = EMBEDDED.deploy().await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    give(&mut ada, &mut bob, 30).await;
    assert!(
        refusal(&deployment, "character move Ada marsh").await.starts_with("CHARACTER_IN_PLAY")
    );
    log_out(&mut ada).await;
    log_out(&mut bob).await;

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ada.json");
    // As PowerShell's redirection saves it.
    let export = format!(
        "\u{feff}{}",
        shell(&deployment, &["export", "ada"]).await.unwrap().replace('\n', "\r\n")
    );
    std::fs::write(&file, export.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>())
        .unwrap();
    let path = file.to_str().unwrap();
    shell(&deployment, &["import", "Bob", path]).await.unwrap();
    shell(&deployment, &["import", "Twin", path, "--account", "twin"]).await.unwrap();
    assert!(
        shell(&deployment, &["import", "Twin", path, "--account", "other"])
            .await
            .unwrap_err()
            .contains("NAME_TAKEN")
    );
    for (text, cause) in [
        ("{}".to_owned(), "not what character export prints"),
        (r#"{"export": "AAAA"}"#.to_owned(), "damaged"),
        (format!(r#"{{"export": "{}"}}"#, "A".repeat(2 << 20)), "length limit"),
    ] {
        std::fs::write(&file, text).unwrap();
        let error = shell(&deployment, &["import", "Bob", path]).await.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    for name in ["Bob", "twin"] {
        let mut player = join(&deployment, name).await;
        eventually("the imported bag", async || {
            player.poll();
            (player.bag.coins == 70).then_some(())
        })
        .await;
        log_out(&mut player).await;
    }

    deployment.gm("character move Ada marsh").await;
    assert!(refusal(&deployment, "character rename Ada \u{412}ob").await.starts_with("NAME_TAKEN"));
    deployment.gm("character rename Ada \"Ada King\"").await;
    Lobby::connect(deployment.login("Ada")).await.unwrap().delete(ada.character).await.unwrap();
    deployment.gm("character undelete \"ada king\"").await;
    let back = join(&deployment, "Ada").await;
    assert_eq!((back.character, back.client.session().zone()), (ada.character, Some("marsh")));
    let history =
        deployment.command(&["record", "history", "Ada King"], &[]).output().await.unwrap();
    let history = String::from_utf8(history.stdout).unwrap();
    for what in [
        "exported, by gm",
        "moved from proving-ground to marsh",
        "renamed from Ada to Ada King",
        "undeleted",
    ] {
        assert!(history.contains(what), "{history}");
    }
}

#[tokio::test]
async fn support_waits_for_the_saves_that_a_dead_zone_has_queued() {
    let settings = [("SAVE_PERIOD_MS", "100"), ("CHECKPOINT_MS", "3600000")];
    let mut deployment = Layout { settings: &settings, ..REAL }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    // Nothing of a record is queued until its first commit is confirmed.
    give(&mut ada, &mut join(&deployment, "Bob").await, 1).await;
    deployment.writers.remove(0).stop().await.unwrap();
    ada.teleport(5.0, 6.0).await;
    let mut queue = deployment.redis.as_ref().unwrap().connect().await;
    eventually("the queued save", async || {
        let entries = queue.xrange_all("throng:saves").await.unwrap().ids;
        let mut places = entries.iter().filter_map(|entry| {
            let save = QueuedSave::decode(entry.get::<Vec<u8>>(SAVE_FIELD)?.as_slice()).ok()?;
            RecordBody::decode(save.record?.body).ok()?.position
        });
        places.any(|place| place.x == 5.0).then_some(())
    })
    .await;
    drop(ada);
    deployment.zones.clear();
    deployment.add_writer().await;
    deployment.add_zone().await;
    eventually("the rename", async || {
        (deployment.try_gm("character rename Ada Eve").await.0 == 200).then_some(())
    })
    .await;
    assert_eq!(
        Player::enter(deployment.login("Ada"), "Ada").await.placed().await,
        throng::Vec3::new(5.0, 0.0, 6.0)
    );
}

#[tokio::test]
async fn a_restore_during_live_trading_duplicates_nothing_that_it_did_not_list() {
    let deployment = Layout { settings: &[("RESTORE_POINT_EVERY", "1s")], ..REAL }.deploy().await;
    let (mut ada, mut bob, mut cy) = (
        join(&deployment, "Ada").await,
        join(&deployment, "Bob").await,
        join(&deployment, "Cy").await,
    );
    hand_over_an_item(&mut ada, &mut bob).await;
    playing(&mut [&mut ada, &mut bob, &mut cy], tokio::time::sleep(Duration::from_millis(1100)))
        .await;
    hand_over_an_item(&mut cy, &mut ada).await;
    let time = deployment.gm("character points Ada").await["restore_points"][0]["time"]
        .as_str()
        .unwrap()
        .to_owned();
    hand_over_an_item(&mut ada, &mut bob).await;
    let outdated = deployment.gm(&format!("character restore Ada {time}")).await;
    hand_over_an_item(&mut ada, &mut cy).await;

    let trading = async {
        loop {
            hand_over_an_item(&mut bob, &mut cy).await;
            hand_over_an_item(&mut cy, &mut bob).await;
        }
    };
    let restoring = async {
        let confirm = outdated["next"].as_str().unwrap();
        assert!(refusal(&deployment, confirm).await.starts_with("CHARACTER_IN_PLAY"));
        log_out(&mut ada).await;
        assert!(refusal(&deployment, confirm).await.contains("not the one that was confirmed"));
        tokio::time::sleep(Duration::from_secs(2)).await;
        let listed = deployment.gm(&format!("character restore Ada {time}")).await;
        deployment.gm(listed["next"].as_str().unwrap()).await;
        tokio::time::sleep(Duration::from_secs(1)).await;
        (listed, deployment.inspector().saved().await.unwrap())
    };
    let (listed, saved) = tokio::select! {
        outcome = restoring => outcome,
        () = trading => unreachable!("it never ends"),
    };

    let bags: Vec<_> = saved
        .iter()
        .map(|saved| Saved::decode(saved.data.as_slice()).unwrap().bag.unwrap())
        .collect();
    let mut counts = BTreeMap::<u64, usize>::new();
    bags.iter()
        .flat_map(|bag| &bag.items)
        .for_each(|item| *counts.entry(item.serial).or_default() += 1);
    let of_kind = |kind: &str| -> Vec<&Value> {
        listed["dealings"].as_array().unwrap().iter().filter(|row| row["kind"] == kind).collect()
    };
    let given = format!("{:?}", of_kind("gave"));
    let duplicated: Vec<_> = counts
        .iter()
        .filter(|(_, count)| **count > 1)
        .map(|(serial, _)| format!("{serial:016x}"))
        .collect();
    assert_eq!(
        (counts.len(), duplicated.len(), of_kind("transfer").len()),
        (12, 2, 2),
        "{listed:#}"
    );
    assert!(duplicated.iter().all(|serial| given.contains(serial)), "{listed:#}");
    assert_eq!(
        bags.iter().map(|bag| bag.coins).sum::<u64>(),
        300 + given.matches("1 coins").count() as u64
    );
}
