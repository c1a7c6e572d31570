//! This version opens each release's databases and queue whole, and its players play on.

use std::path::Path;

use futures_util::TryStreamExt;
use prost::Message;
use redis::AsyncTypedCommands;
use serde_json::{Value, json};
use sqlx::Connection;
use throng::{Game, Vec3, client::Event};
use throng_persistence::store::{DatabaseUrl, Store};
use throng_proto::v1::{QueuedSave, Record, RecordBody, RecordKind};
use throng_sample_game::{
    SampleGame,
    messages::{Bag, Loot, action},
};
use throng_tests::{
    DUNGEON_WORLD,
    deployment::Layout,
    servers::{Postgres, Redis, eventually},
};
use throng_world::engine::read_record;

use super::{folder_to_write, making, parcels, releases};
use crate::support::{EMBEDDED, Player, give, join};

/// Where Ada went last.
pub(super) const LAST_PLACE: Vec3 = Vec3::new(7.0, 0.0, -3.0);
const BEYOND_ZONES: &str = "keyed records and parcels";

fn belongings(bag: &Bag) -> Value {
    let items = bag.items.iter().map(|item| format!("{} {:016x}", item.name, item.serial));
    json!({ "coins": bag.coins, "items": items.collect::<Vec<_>>() })
}

async fn records(store: &Store) -> Vec<Record> {
    let mut records: Vec<Record> = store.export().try_collect().await.unwrap();
    records.sort_by(|a, b| a.name.cmp(&b.name));
    records
}

/// Every record's zone, bag and audit rows, by the character's name.
pub(super) async fn contents(store: &Store) -> Value {
    let mut all = json!({});
    for record in records(store).await {
        let (_, data) = read_record(&SampleGame::default(), &record).unwrap();
        let history = store.history(record.id, 100).await.unwrap();
        all[if record.name.is_empty() { "the corpse" } else { &record.name }] = json!({
            "id": record.id,
            "zone": store.record(record.id).await.unwrap().unwrap().zone,
            "bag": data.map(|data| belongings(data.bag())),
            "audit": history.into_iter().map(|row| row.what).collect::<Vec<_>>(),
        });
    }
    let beyond_zones = parcels::contents(store).await;
    if !beyond_zones.is_empty() {
        all[BEYOND_ZONES] = beyond_zones.into();
    }
    all
}

/// A corpse rots in a day, and the fixtures are older than that.
async fn embalm_corpse(store: &Store) {
    let (game, records) = (SampleGame::default(), records(store).await);
    let mut record =
        records.into_iter().find(|record| record.kind() == RecordKind::Entity).unwrap();
    let (body, data) = read_record(&game, &record).unwrap();
    let mut data = data.unwrap();
    data.saved.decays_unix_ms = throng_platform::process::unix_ms() + 3_600_000;
    record.body = RecordBody { data: game.encode(&data).into(), ..body }.encode_to_vec().into();
    (record.version, record.schema) = (record.version + 1, SampleGame::SCHEMA);
    let save = QueuedSave { record: Some(record), ..Default::default() };
    assert_eq!(store.write_saves(&[save]).await.unwrap().applied, 1);
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

async fn assert_bag(player: &mut Player, expected: &Value) {
    player.next("the bag", |event| matches!(event, Event::OwnState { .. }).then_some(())).await;
    assert_eq!(belongings(&player.bag), expected["bag"]);
    assert_eq!(player.client.session().zone(), expected["zone"].as_str());
}

async fn assert_play_goes_on(database: &str, redis: &str, expected: &Value) {
    let store = Store::connect(&database.parse().unwrap()).await.unwrap();
    store.migrate().await.unwrap();
    assert_eq!(&contents(&store).await, expected);
    embalm_corpse(&store).await;

    let deployment = Layout {
        settings: &[("DATABASE", database), ("REDIS", redis)],
        world: DUNGEON_WORLD,
        ..EMBEDDED
    }
    .deploy()
    .await;
    let mut ada = Player::enter(deployment.login("Ada"), "Ada").await;
    assert_eq!(ada.placed().await, LAST_PLACE);
    assert_bag(&mut ada, &expected["Ada"]).await;
    let members = |event: &Event| match event {
        Event::Party(party) => Some(
            party
                .iter()
                .flat_map(|party| party.members.clone())
                .map(|member| member.name)
                .collect::<Vec<_>>(),
        ),
        _ => None,
    };
    assert_eq!(ada.next("the roster", members).await, ["Ada", "Zoë"]);
    for name in ["Zoë", "Cy"] {
        assert_bag(&mut join(&deployment, name).await, &expected[name]).await;
    }

    let corpse = eventually("the corpse", async || {
        ada.poll();
        ada.client.scene().entities().find(|(_, entity)| entity.is_inert()).map(|(id, _)| id)
    })
    .await;
    ada.send(action::Kind::Loot(Loot { corpse, item: 0 }));
    let mut unborn = join(&deployment, "Di").await;
    assert_eq!(unborn.character, expected["Di"]["id"]);
    eventually("the loot", async || {
        ada.poll();
        (ada.bag.items.len() == 8).then_some(())
    })
    .await;
    let looted = Bag { items: ada.bag.items[4..].to_vec(), ..Bag::default() };
    assert_eq!(belongings(&looted), expected["the corpse"]["bag"]);
    ada.notice(|notice| {
        matches!(notice, throng_sample_game::messages::notice::Kind::Settled(_)).then_some(())
    })
    .await;
    give(&mut unborn, &mut ada, 1).await;
    if expected.get(BEYOND_ZONES).is_some() {
        parcels::assert_play_goes_on(&deployment).await;
    }
    assert_eq!(store.count_set_aside().await.unwrap(), 0);
}

#[tokio::test]
async fn each_release_s_sqlite_file_opens_whole() {
    if let Some(folder) = folder_to_write("storage") {
        making::sqlite(&folder).await;
    }
    for release in releases() {
        let folder = tempfile::tempdir().unwrap();
        let copy = folder.path().join("throng.db");
        std::fs::write(&copy, std::fs::read(release.join("sqlite.db")).unwrap()).unwrap();
        let expected = read_json(&release.join("sqlite.json"));
        assert_play_goes_on(DatabaseUrl::sqlite(&copy).expose(), "", &expected).await;
    }
}

#[tokio::test]
async fn each_release_s_postgres_dump_opens_whole_and_its_queue_entries_are_applied() {
    if let Some(folder) = folder_to_write("storage") {
        making::postgres(&folder).await;
    }
    for release in releases() {
        let (postgres, redis) = (Postgres::start().await, Redis::start().await);
        let dump = std::fs::read_to_string(release.join("postgres.sql")).unwrap();
        let mut database = sqlx::PgConnection::connect(&postgres.url()).await.unwrap();
        sqlx::raw_sql(sqlx::AssertSqlSafe(dump)).execute(&mut database).await.unwrap();
        let mut queue = redis.connect().await;
        for entry in read_json(&release.join("queue.json")).as_array().unwrap() {
            let [stream, id, field, hex] =
                ["stream", "id", "field", "hex"].map(|key| entry[key].as_str().unwrap());
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
            queue.xadd(stream, id, &[(field, bytes)]).await.unwrap();
        }
        let expected = read_json(&release.join("postgres.json"));
        assert_play_goes_on(&postgres.url(), &redis.url(), &expected).await;
    }
}
