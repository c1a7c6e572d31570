//! Waits for PostgreSQL, SQLite and Redis.

use std::time::Duration;

use futures_util::StreamExt;
use prost::Message;
use redis::AsyncTypedCommands;
use sqlx::{Connection, Executor, PgConnection};
use throng_persistence::store::Store;
use throng_platform::rpc::PersistenceClient;
use throng_proto::v1::ExportRequest;
use throng_tests::{
    deployment::Layout,
    servers::{Postgres, Redis, eventually, free_address},
};

use super::ended_by;
use crate::{
    database_faults::holding,
    queue::{STREAM, Writer, add},
    store::{Database, save},
    support::{REAL, join, metric},
};

#[tokio::test(flavor = "multi_thread")]
async fn a_wait_for_the_database_or_the_queue_ends_at_its_limit_and_loses_nothing() {
    tokio::join!(
        claim_behind_stuck_writer(),
        stop_of_stuck_writer(),
        locks(),
        locked_party(),
        slow_statement(),
        absent_server(),
        full_pool(true, 6),
        full_pool(false, 1),
        unread_export(),
        paused_redis()
    );
}

const STALL_RECORD_2: &str =
    "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); END';
     CREATE TRIGGER stall BEFORE UPDATE ON records FOR EACH ROW WHEN (NEW.id = 2) EXECUTE FUNCTION stall()";

const LOCK_RECORD_2: &str = "BEGIN; SELECT FROM records WHERE id = 2 FOR UPDATE";

/// A connection that holds record 2.
async fn rival(db: &Database) -> PgConnection {
    let mut rival = PgConnection::connect(db.url.expose()).await.unwrap();
    rival.execute(LOCK_RECORD_2).await.unwrap();
    rival
}

async fn until_blocked(db: &Database) {
    let mut observer = PgConnection::connect(db.url.expose()).await.unwrap();
    eventually("a wait for a lock", async || {
        sqlx::query("SELECT FROM pg_locks WHERE NOT granted")
            .fetch_optional(&mut observer)
            .await
            .unwrap()
            .map(drop)
    })
    .await;
}

/// It is stuck until the statement's own limit, which leaves time for one shorter wait.
async fn stuck_writer() -> (Database, Redis, Writer) {
    let (db, redis) = (Database::new(true, 2).await, Redis::start().await);
    let mut queue = redis.connect().await;
    db.sql(STALL_RECORD_2).await;
    add(&mut queue, save(2, 1, 2).encode_to_vec()).await;
    let writer = Writer::start(&db.store, Some(&redis)).await;
    (db, redis, writer)
}

async fn claim_behind_stuck_writer() {
    let (db, _redis, writer) = stuck_writer().await;
    let request = db.claim(&[1]);
    let reply = ended_by(
        4,
        writer.client.call(Duration::from_secs(600), &request, PersistenceClient::claim),
    )
    .await;
    assert_eq!(reply.unwrap().records.len(), 1);
}

async fn stop_of_stuck_writer() {
    let (db, redis, writer) = stuck_writer().await;
    let mut observer = PgConnection::connect(db.url.expose()).await.unwrap();
    eventually("the write", async || {
        let stalled = sqlx::query("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
        stalled.fetch_optional(&mut observer).await.unwrap()
    })
    .await;
    ended_by(5, writer.service.stop()).await;
    assert_eq!(redis.connect().await.xlen(STREAM).await.unwrap(), 1);
}

async fn locks() {
    let db = Database::new(true, 2).await;
    let (mut rival, saves) = (rival(&db).await, [save(2, 1, 2)]);
    let error = ended_by(10, db.store.write_saves(&saves)).await.unwrap_err();
    assert!(error.to_string().contains("lock timeout"), "{error}");

    // Nothing polls the write once it has the lock, as if its process were frozen.
    let mut frozen = Box::pin(db.store.write_saves(&saves));
    tokio::select! {
        _ = &mut frozen => panic!("the record is locked"),
        () = until_blocked(&db) => {}
    }
    ended_by(5, async {
        rival.execute("COMMIT").await.unwrap();
        let locking = "SELECT FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT id, claim%'";
        eventually("the lock's new holder", async || sqlx::query(locking).fetch_optional(&mut rival).await.unwrap().is_none().then_some(())).await;
        rival.execute(LOCK_RECORD_2).await.unwrap();
    })
    .await;
    assert!(frozen.await.is_err());
    assert_eq!(db.body(2).await.unwrap(), "v1");
}

async fn locked_party() {
    let db = Database::new(true, 1).await;
    let _rival = holding(&db, "LOCK TABLE parties").await;
    let error = ended_by(10, db.store.forget_member(1, 0)).await.unwrap_err();
    assert!(error.to_string().contains("lock timeout"), "{error}");
}

async fn slow_statement() {
    let db = Database::new(true, 2).await;
    db.sql(STALL_RECORD_2).await;
    let error = ended_by(11, db.store.write_saves(&[save(2, 1, 2)])).await.unwrap_err();
    assert!(error.to_string().contains("statement timeout"), "{error}");
}

async fn absent_server() {
    let url = Postgres::url_at(free_address()).parse().unwrap();
    let error = ended_by(10, Store::connect(&url)).await.err().unwrap();
    assert!(error.to_string().contains("refused"), "{error}");
}

async fn full_pool(postgres: bool, connections: usize) {
    // More than an export reads ahead, so that each keeps its connection.
    let db = Database::new(postgres, 100).await;
    let mut exports = Vec::new();
    for _ in 0..connections {
        let mut export = Box::pin(db.store.export());
        export.next().await.unwrap().unwrap();
        exports.push(export);
    }
    let error = ended_by(10, db.store.characters("one")).await.unwrap_err();
    assert!(error.to_string().contains("became free"), "{error}");
    exports.pop();
    db.store.characters("one").await.unwrap();
}

async fn unread_export() {
    let db = Database::new(false, 600).await;
    // The buffers between the services hold fewer than 200 of these.
    db.sql("UPDATE records SET body = zeroblob(65536)").await;
    let writer = Writer::start(&db.store, None).await;
    let records = ended_by(2, async {
        let mut records = writer
            .client
            .call(Duration::from_secs(600), &ExportRequest::default(), PersistenceClient::export)
            .await
            .unwrap();
        records.message().await.unwrap();
        // The export has SQLite's only connection until it ends.
        eventually("the connection", async || db.store.directory().await.ok()).await;
        records
    });
    let mut records: Vec<_> = records.await.collect().await;
    assert_eq!(records.pop().unwrap().unwrap_err().code(), tonic::Code::DeadlineExceeded);
    assert!((255..500).contains(&records.len()), "{}", records.len());
}

async fn paused_redis() {
    let settings = &[("SAVE_PERIOD_MS", "100"), ("CHECKPOINT_MS", "3600000")];
    let mut deployment = Layout { settings, ..REAL }.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    let mut queue = deployment.redis.as_ref().unwrap().connect().await;
    let inspector = deployment.inspector();
    eventually("her first commit", async || inspector.saved().await.ok()?.pop()).await;
    ada.teleport(1.0, 1.0).await;
    eventually("a first save", async || {
        (metric(&deployment.writers[0], "throng_save_lag_seconds_count").await > 0.0).then_some(())
    })
    .await;
    deployment.writers.remove(0).child.kill().await.unwrap();
    redis::cmd("CLIENT").arg(("PAUSE", 600_000, "WRITE")).exec_async(&mut queue).await.unwrap();
    ada.teleport(2.0, 2.0).await;
    let unsent = "throng_unsent_saves{zone=\"proving-ground\"}";
    eventually("the failure", async || {
        (metric(&deployment.zones[0], unsent).await > 0.0).then_some(())
    })
    .await;
    let before = queue.xlen(STREAM).await.unwrap();
    redis::cmd("CLIENT").arg("UNPAUSE").exec_async(&mut queue).await.unwrap();
    eventually("the next try", async || {
        ada.poll();
        let is_sent = metric(&deployment.zones[0], unsent).await == 0.0;
        (is_sent && queue.xlen(STREAM).await.ok()? > before).then_some(())
    })
    .await;
}
