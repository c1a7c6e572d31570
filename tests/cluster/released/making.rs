//! Plays a short scene on real servers, and keeps what they stored.

use std::path::Path;

use prost::Message;
use serde_json::{Value, json};
use sqlx::Connection;
use throng::client::{Event, Lobby, NewCharacter};
use throng_persistence::store::Store;
use throng_proto::v1::{QueuedSave, RecordBody};
use throng_sample_game::messages::{PartyOrder, Port, Smite, action, notice, party_order};
use throng_tests::{
    DUNGEON_WORLD,
    deployment::{Deployment, Layout},
    servers::eventually,
};

use super::{
    parcels::{self, SHOP_SECRET},
    storage::{LAST_PLACE, contents},
};
use crate::support::{EMBEDDED, Player, REAL, give, join};

/// Returns Ada, who is still in the world, and what the database holds.
async fn play(deployment: &Deployment) -> (Player, Value) {
    let mut ada = join(deployment, "Ada").await;
    let (mut zoe, mut cy) = (join(deployment, "Zoë").await, join(deployment, "Cy").await);
    let mut lobby = Lobby::connect(deployment.login("Di")).await.unwrap();
    lobby.create(NewCharacter::named("Di")).await.unwrap();
    give(&mut ada, &mut zoe, 25).await;
    parcels::play(deployment).await;

    let order = |kind| action::Kind::Party(PartyOrder { kind: Some(kind) });
    ada.send(order(party_order::Kind::Invite("Zoë".into())));
    let invited =
        |event: &Event| if let Event::Invited { party, .. } = event { Some(*party) } else { None };
    let party = zoe.next("the invitation", invited).await;
    zoe.send(order(party_order::Kind::Accept(party)));
    let is_whole =
        |event: &Event| matches!(event, Event::Party(Some(party)) if party.members.len() == 2);
    zoe.next("the roster", |event| is_whole(event).then_some(())).await;
    zoe.send(action::Kind::Port(Port { zone: "marsh".into() }));
    zoe.placed().await;

    cy.send(action::Kind::Smite(Smite { target: cy.id() }));
    cy.notice(|notice| matches!(notice, notice::Kind::Died(_)).then_some(())).await;
    for player in [&mut zoe, &mut cy] {
        player.client.log_out();
        player.goodbye().await;
    }
    let store = Store::connect(&deployment.database.parse().unwrap()).await.unwrap();
    let contents = contents(&store).await;
    store.close().await;
    (ada, contents)
}

fn write_json(path: &Path, value: &Value) {
    std::fs::write(path, format!("{value:#}\n")).unwrap();
}

/// After a clean stop.
pub(super) async fn sqlite(folder: &Path) {
    let mut deployment =
        Layout { world: DUNGEON_WORLD, settings: &[SHOP_SECRET], ..EMBEDDED }.deploy().await;
    let (mut ada, contents) = play(&deployment).await;
    ada.teleport(LAST_PLACE.x, LAST_PLACE.z).await;
    for service in [&mut deployment.gateways, &mut deployment.zones, &mut deployment.writers] {
        assert!(service.remove(0).stop().await.unwrap().success());
    }
    let mut database = sqlx::SqliteConnection::connect(&deployment.database).await.unwrap();
    sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&mut database).await.unwrap();
    let (_, _, file): (i64, String, String) =
        sqlx::query_as("PRAGMA database_list").fetch_one(&mut database).await.unwrap();
    std::fs::copy(file, folder.join("sqlite.db")).unwrap();
    write_json(&folder.join("sqlite.json"), &contents);
}

/// After a crash, in which Ada's last place has reached the queue and not the database.
pub(super) async fn postgres(folder: &Path) {
    let mut deployment = Layout {
        world: DUNGEON_WORLD,
        settings: &[("SAVE_PERIOD_MS", "200"), SHOP_SECRET],
        ..REAL
    }
    .deploy()
    .await;
    let (mut ada, contents) = play(&deployment).await;
    deployment.writers.remove(0).child.kill().await.unwrap();
    ada.teleport(LAST_PLACE.x, LAST_PLACE.z).await;
    let mut queue = deployment.redis.as_ref().unwrap().connect().await;
    let entries = eventually("the queued save", async || {
        let mut range = redis::cmd("XRANGE");
        let entries: Vec<(String, (String, Vec<u8>))> =
            range.arg(("throng:saves", "-", "+")).query_async(&mut queue).await.unwrap();
        let record = QueuedSave::decode(entries.last()?.1.1.as_slice()).unwrap().record?;
        (RecordBody::decode(record.body).unwrap().position == Some(LAST_PLACE.into()))
            .then_some(entries)
    })
    .await;
    deployment.zones.remove(0).child.kill().await.unwrap();

    let mut dump = std::process::Command::new("pg_dump");
    let dump = dump.args(["--inserts", "--no-owner", &deployment.database]).output().unwrap();
    assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
    let dump = String::from_utf8(dump.stdout).unwrap();
    // Lines that begin with a backslash are for psql, and no SQL.
    let sql: String = dump.split_inclusive('\n').filter(|line| !line.starts_with('\\')).collect();
    std::fs::write(folder.join("postgres.sql"), sql).unwrap();
    let entry = |(id, (field, bytes)): (String, (String, Vec<u8>))| {
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        json!({ "stream": "throng:saves", "id": id, "field": field, "hex": hex })
    };
    write_json(&folder.join("queue.json"), &entries.into_iter().map(entry).collect());
    write_json(&folder.join("postgres.json"), &contents);
}
