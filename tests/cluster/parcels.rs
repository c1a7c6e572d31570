//! Parcels, keyed records and instances on real processes: the web shop, operators, and release 0.1.

use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::future::join_all;
use prost::Message;
use serde_json::{Value, json};
use sqlx::{Connection, Executor, PgConnection};
use throng::client::Event;
use throng_loadtest::engine;
use throng_proto::v1::{
    Address, CommitGroup, persistence_client::PersistenceClient, write::Operation::Update,
};
use throng_sample_game::messages::{
    Bag, BankOrder, DungeonOrder, Goods, Parcel, action::Kind, bank_order, dungeon_order, notice,
    settled,
};
use throng_tests::{
    DUNGEON_WORLD,
    deployment::{Deployment, Layout, plan},
    player::playing,
    servers::eventually,
};
use tokio_stream::wrappers::ReceiverStream;

use crate::{
    store::{Database, write},
    store_parcels::parcel,
    support::{EMBEDDED, Player, REAL, join, metric},
};

const SECRET: &str = "a-secret-for-this-test-s-web-shop-only";
const SHOP: &[(&str, &str)] = &[("PARCEL_SECRET", SECRET)];

fn coins(coins: u64) -> String {
    BASE64_STANDARD
        .encode(Parcel { goods: Some(Bag { coins, ..Bag::default() }), kind: None }.encode_to_vec())
}

async fn grant(deployment: &Deployment, key: &str, to: &str, data: &str) -> (u16, Value) {
    deployment
        .admin_json(
            SECRET,
            "/api/parcels",
            Some(json!({ "idempotency_key": key, "to": to, "data": data })),
        )
        .await
}

async fn settled(player: &mut Player, kind: settled::Kind) {
    let is_it = |notice| matches!(notice, notice::Kind::Settled(settled) if settled.durable && settled.kind() == kind);
    player.notice(|notice| is_it(notice).then_some(())).await;
}

pub(crate) fn bank(player: &mut Player, kind: bank_order::Kind) {
    player.send(Kind::Bank(BankOrder { kind: Some(kind) }));
}

pub(crate) async fn until_banked(deployment: &Deployment, player: &mut Player, coins: u64) {
    let banked = async || {
        let (_, export) = deployment.try_gm("character export key:bank:Ada").await;
        (export["data"]["coins"] == coins).then_some(())
    };
    playing(&mut [player], eventually("the coins in the bank", banked)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_web_shop_sends_a_parcel_once_with_a_secret_that_opens_nothing_else() {
    let deployment = Layout { settings: SHOP, ..REAL }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    let (status, first) = grant(&deployment, "order 1", "ada", &coins(7)).await;
    assert_eq!((status, &first["repeated"]), (200, &json!(false)));
    settled(&mut ada, settled::Kind::Received).await;
    assert_eq!(
        grant(&deployment, "order 1", "ada", &coins(7)).await,
        (200, json!({ "parcel": first["parcel"], "repeated": true }))
    );
    let large = BASE64_STANDARD.encode([0; (16 << 10) + 1]);
    for (key, to, data, status, name) in [
        ("order 1", "ada", coins(8), 409, "IDEMPOTENCY_KEY_USED"),
        ("order 2", "Nobody", coins(1), 400, "NO_SUCH_CHARACTER"),
        ("order 2", "a\0", coins(1), 400, "NO_SUCH_CHARACTER"),
        ("order 2", "key:vault:1", coins(1), 400, "BAD_KEY"),
        ("", "ada", coins(1), 400, "BAD_KEY"),
        ("order 2", "ada", "*".into(), 400, "BAD_COMMAND"),
        ("order 2", "ada", large.clone(), 400, "OVER_LIMIT"),
        ("order 2", "ada", large.repeat(2), 413, "BAD_COMMAND"),
    ] {
        let (got, answer) = grant(&deployment, key, to, &data).await;
        assert_eq!((got, answer["name"].as_str()), (status, Some(name)), "{answer}");
    }
    let body = json!({ "idempotency_key": "order 2", "to": "ada", "data": coins(1) });
    for token in [String::new(), deployment.token("gm", true)] {
        assert_eq!(deployment.admin_json(&token, "/api/parcels", Some(body.clone())).await.0, 401);
    }
    for (path, command) in
        [("/api/status", None), ("/api/command", Some("who")), ("/metrics", None)]
    {
        assert_eq!(deployment.admin(SECRET, path, command).await.0, 401);
    }
    assert_eq!(grant(&deployment, "order 2", "key:bank:Ada", &coins(5)).await.0, 200);
    until_banked(&deployment, &mut ada, 5).await;
    assert_eq!(ada.bag.coins, 107);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_sends_32_of_a_shop_s_parcels_at_once_and_waits_5_s_for_each() {
    let deployment = Layout { settings: SHOP, ..REAL }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    let postgres = deployment.postgres.as_ref().unwrap();
    let keys: Vec<String> = (0..33).map(|number| format!("order {number}")).collect();
    let data = coins(1);
    let grant_all = || join_all(keys.iter().map(|key| grant(&deployment, key, "Ada", &data)));
    let mut connection = PgConnection::connect(&postgres.url()).await.unwrap();
    connection.execute("BEGIN; LOCK grants").await.unwrap();
    let mut statuses: Vec<u16> =
        playing(&mut [&mut ada], grant_all()).await.into_iter().map(|(status, _)| status).collect();
    statuses.sort();
    assert_eq!(statuses, [&[429][..], &[503; 32]].concat());

    connection.close().await.unwrap();
    for key in &keys {
        assert_eq!(grant(&deployment, key, "Ada", &data).await.0, 200);
    }
    eventually("each coin", async || {
        ada.poll();
        (ada.bag.coins == 133).then_some(())
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_redirects_or_discards_a_parcel_that_is_set_aside() {
    let deployment = Layout { settings: SHOP, ..EMBEDDED }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    let (_, turned_down) = grant(&deployment, "1", "key:market:Sword", &coins(9)).await;
    let (_, damaged) = grant(&deployment, "2", "Ada", "/w==").await;
    let listed = eventually("two parcels set aside", async || {
        Some(deployment.gm("parcels").await).filter(|list| list["set_aside"] == 2)
    })
    .await;
    assert_eq!([&listed["parcels"][0]["from"], &listed["parcels"][1]["to"]], ["the world", "Ada"]);
    assert_eq!(deployment.gm(&format!("parcel show {}", damaged["parcel"])).await["data"], "/w==");
    eventually("the gauge", async || {
        (metric(&deployment.writers[0], "throng_parcels_set_aside").await == 2.0).then_some(())
    })
    .await;
    deployment.gm(&format!("parcel retry {} --to Ada", turned_down["parcel"])).await;
    settled(&mut ada, settled::Kind::Received).await;
    deployment.gm(&format!("parcel discard {}", damaged["parcel"])).await;
    assert_eq!(deployment.try_gm(&format!("parcel retry {}", turned_down["parcel"])).await.0, 400);
    assert_eq!((ada.bag.coins, &deployment.gm("parcels Ada").await["parcels"]), (109, &json!([])));
}

#[tokio::test(flavor = "multi_thread")]
async fn support_exports_imports_and_restores_a_keyed_record_and_a_restore_lists_parcels() {
    let deployment = REAL.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    deployment.gm("profile db start").await;
    for (coins, banked) in [(10, 10), (20, 30)] {
        bank(&mut ada, bank_order::Kind::Deposit(Goods { items: Vec::new(), coins }));
        until_banked(&deployment, &mut ada, banked).await;
    }
    let profile = deployment.gm("profile db report").await.to_string();
    assert!(
        ["parcel: characters", "parcel: keyed records", "take parcels"]
            .iter()
            .all(|name| profile.contains(name)),
        "{profile}"
    );
    let export = deployment.gm("character export key:bank:Ada").await["export"].clone();
    let plan = deployment.gm("character restore key:bank:Ada 0s").await;
    assert_eq!(
        [&plan["dealings"][0]["kind"], &plan["dealings"][0]["other_name"]],
        ["took parcel", "Ada"]
    );
    deployment.gm(plan["next"].as_str().unwrap()).await;
    // The shard has the record loaded, and must not go on from that.
    bank(&mut ada, bank_order::Kind::Deposit(Goods { items: Vec::new(), coins: 1 }));
    until_banked(&deployment, &mut ada, 11).await;

    let token = deployment.token("gm", true);
    let import = async |to| {
        deployment
            .admin_json(&token, "/api/import", Some(json!({ "character": to, "export": export })))
            .await
    };
    assert_eq!([import("key:bank:Bob").await.0, import("key:mail:1").await.0], [200, 400]);
    let keys = deployment.gm("keys bank: --after bank:Ada").await;
    assert_eq!(
        keys["keyed_records"].as_array().unwrap().iter().map(|row| &row["key"]).collect::<Vec<_>>(),
        ["bank:Bob"]
    );
    assert_eq!(deployment.gm("character export key:bank:Bob").await["data"]["coins"], 30);

    ada.client.log_out();
    ada.goodbye().await;
    let own = deployment.gm("character restore Ada 0s").await["dealings"].clone();
    let sent = own
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["kind"] == "sent parcel" && row["other_name"] == "key:bank:Ada");
    assert_eq!(sent.count(), 3, "{own}");
    assert_eq!(import("Ada").await.0, 400);
}

#[tokio::test(flavor = "multi_thread")]
async fn parcels_and_instances_are_refused_while_a_replica_of_release_0_1_attends() {
    let deployment = Layout { settings: SHOP, world: DUNGEON_WORLD, ..EMBEDDED }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    let (reports, stream) = tokio::sync::mpsc::channel(1);
    let mut request = tonic::Request::new(ReceiverStream::new(stream));
    request.metadata_mut().insert(
        "authorization",
        format!("Bearer {}", deployment.cluster_secret.expose()).parse().unwrap(),
    );
    let channel = tonic::transport::Endpoint::from_shared(format!(
        "http://{}",
        deployment.writers[0].addresses.listen
    ))
    .unwrap();
    let mut old_replica = PersistenceClient::new(channel.connect().await.unwrap());
    let attending = old_replica.attend(request).await.unwrap();
    let refusal = |event: &Event| match event {
        Event::Refused(error) => Some(Some(error.name.clone())),
        Event::Message(_) => Some(None),
        _ => None,
    };
    let mut look = async || {
        bank(&mut ada, bank_order::Kind::Look(true));
        ada.next("an answer", refusal).await
    };
    eventually("the zone's refusal", async || look().await.filter(|name| name == "UPGRADING"))
        .await;
    bank(&mut ada, bank_order::Kind::Deposit(Goods { items: Vec::new(), coins: 5 }));
    ada.send(Kind::Dungeon(DungeonOrder { kind: Some(dungeon_order::Kind::Enter(true)) }));
    for _ in 0..2 {
        assert_eq!(ada.next("a refusal", refusal).await.unwrap(), "UPGRADING");
    }
    eventually("the gateway's refusal", async || {
        (grant(&deployment, "1", "Nobody", "").await.0 == 503).then_some(())
    })
    .await;
    ada.port("marsh").await;
    drop((reports, attending, old_replica));
    eventually("a parcel", async || {
        (grant(&deployment, "1", "Ada", &coins(1)).await.0 == 200).then_some(())
    })
    .await;
    settled(&mut ada, settled::Kind::Received).await;
    assert_eq!(ada.bag.coins, 101);
}

#[tokio::test]
async fn a_commit_s_form_for_release_0_1_refuses_only_its_groups_with_parcels() {
    let db = Database::new(false, 2).await;
    let mut request = db.request(2, vec![vec![write(Update, 1, 1, 2)]]);
    assert!(!request.is_extended());
    request.groups.push(CommitGroup {
        writes: vec![write(Update, 2, 1, 2)],
        sent: vec![parcel(9, 2, Address::of_record(1))],
        ..Default::default()
    });
    assert!(request.is_extended() && !request.for_old_release().is_extended());
    for request in [request.for_old_release(), request] {
        assert_eq!(db.store.commit(&request).await.unwrap().refused, [1]);
    }
    assert_eq!([db.body(1).await.unwrap(), db.body(2).await.unwrap()], ["v2", "v1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn copies_share_metric_series_and_leave_no_rows() {
    let deployment = Layout { world: DUNGEON_WORLD, replicas: 2, ..REAL }.deploy().await;
    deployment.settled().await;
    let (scenario, plan) = (throng_tests::scenario("dungeons"), plan(15, 12));
    let watching = eventually("a copy with players", async || {
        let listed = deployment.gm("instances").await;
        listed["instances"]
            .as_array()?
            .iter()
            .find(|row| row["players"] == 5 && row["template"] == "crypt")?;
        let mut series = deployment.zones[0].scraper().read().await.ok()?;
        series.extend(deployment.zones[1].scraper().read().await.ok()?);
        series.extend(deployment.gateways[0].scraper().read().await.ok()?);
        assert!(series.keys().all(|name| !name.contains('#')), "{series:?}");
        series.contains_key("throng_zone_copies{zone=\"crypt\"}").then_some(())
    });
    let (report, ()) =
        tokio::join!(engine::run(&*scenario, &plan, deployment.target(), || {}), watching);
    let report = report.unwrap();
    assert!(report.is_correct(), "{report}");
    eventually("every copy's end", async || {
        (deployment.gm("instances").await["count"] == 0).then_some(())
    })
    .await;
    deployment.settled().await;
    let rows = deployment
        .postgres
        .as_ref()
        .unwrap()
        .count(
            "(SELECT zone FROM arrivals UNION ALL SELECT name FROM zones WHERE name LIKE 'crypt%')",
        )
        .await;
    assert_eq!(rows, 0);
}
