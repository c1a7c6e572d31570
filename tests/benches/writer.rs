//! The real writer draining Redis into PostgreSQL, beside one transaction for each save.

use std::time::Instant;

use prost::Message;
use redis::AsyncTypedCommands;
use sqlx::{Connection, Executor, PgConnection};
use throng_persistence::{PersistenceService, store::Store};
use throng_platform::{Platform, secret::Secret};
use throng_proto::{
    SAVE_FIELD,
    v1::{QueuedSave, Record},
};
use throng_tests::servers::{Postgres, Redis, eventually};

use crate::median;

/// Each is saved once a round, so the writer gains nothing by coalescing.
const RECORDS: u64 = 60_000;
const SINGLE_SAVES: u64 = 3000;
const BODY_BYTES: usize = 200;
const ROUNDS: u64 = 5;

pub(crate) async fn run() {
    let (postgres, redis) = (Postgres::start().await, Redis::start().await);
    let url = postgres.url().parse().unwrap();
    Store::connect(&url).await.unwrap().migrate().await.unwrap();
    let (mut sql, mut queue) =
        (PgConnection::connect(&postgres.url()).await.unwrap(), redis.connect().await);
    let fill = sqlx::query(
        "INSERT INTO records SELECT id, 0, 'z', 1, 1, 0, 1, $1 FROM generate_series(1, $2) id",
    );
    fill.bind(vec![0_u8; BODY_BYTES]).bind(RECORDS as i64).execute(&mut sql).await.unwrap();
    sql.execute("ANALYZE records").await.unwrap();
    let durability = "SELECT current_setting('fsync'), current_setting('synchronous_commit')";
    println!(
        "fsync, synchronous_commit: {:?}",
        sqlx::query_as::<_, (String, String)>(durability).fetch_one(&mut sql).await.unwrap()
    );

    let (mut rng, mut ids, mut ratios) =
        (fastrand::Rng::with_seed(1), Vec::from_iter(1..=RECORDS), Vec::new());
    for round in 1..=ROUNDS {
        rng.shuffle(&mut ids);
        let body: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(BODY_BYTES).collect();
        // The cheapest form of it: one prepared statement that commits by itself, and no queue.
        let start = Instant::now();
        for id in &ids[..SINGLE_SAVES as usize] {
            let save = sqlx::query(
                "UPDATE records SET version = $1, body = $2 WHERE id = $3 AND claim = 1 AND version < $1",
            );
            assert_eq!(
                save.bind(2 * round as i64 - 1)
                    .bind(&body)
                    .bind(*id as i64)
                    .execute(&mut sql)
                    .await
                    .unwrap()
                    .rows_affected(),
                1
            );
        }
        let single = SINGLE_SAVES as f64 / start.elapsed().as_secs_f64();

        for ids in ids.chunks(5000) {
            let mut pipeline = redis::pipe();
            for &id in ids {
                let record = Some(Record {
                    id,
                    claim: 1,
                    version: 2 * round,
                    body: body.clone().into(),
                    ..Default::default()
                });
                pipeline.xadd(
                    "throng:saves",
                    "*",
                    &[(SAVE_FIELD, QueuedSave { record, ..Default::default() }.encode_to_vec())],
                );
            }
            pipeline.exec_async(&mut queue).await.unwrap();
        }
        let (store, listener) = (
            Store::connect(&url).await.unwrap(),
            tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(),
        );
        let launch = Instant::now();
        let writer = PersistenceService::start(
            store,
            Some(redis.url().parse().unwrap()),
            listener,
            &Platform::new(Secret::random()),
        )
        .await
        .expect("the queue is its own");
        // Until here it has read nothing: it waits to see whether another cluster's writer serves the queue.
        let (start, waiting) = (Instant::now(), queue.xlen("throng:saves").await.unwrap());
        eventually("an empty queue", async || {
            (queue.xlen("throng:saves").await.unwrap() == 0).then_some(())
        })
        .await;
        let batched = waiting as f64 / start.elapsed().as_secs_f64();
        writer.stop().await;

        let written =
            sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM records WHERE version = $1")
                .bind(2 * round as i64);
        assert_eq!(written.fetch_one(&mut sql).await.unwrap(), RECORDS as i64);
        println!(
            "round {round}: a transaction each {single:.0} records/s, the writer {batched:.0} records/s, ratio {:.1}, after a start of {:.2} s",
            batched / single,
            (start - launch).as_secs_f64()
        );
        ratios.push(batched / single);
    }
    println!("median ratio {:.1}", median(ratios));
}
