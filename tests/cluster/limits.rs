//! The limits, of `docs/limits.md` or inner ones, that only real processes and servers have.

use std::time::Duration;
use throng::Vec3;
use throng_proto::v1::{QueuedSave, RecordBody};

use futures_util::stream::FuturesUnordered;
use nix::sys::signal::Signal;
use prost::Message;
use redis::AsyncTypedCommands;
use throng::{Code, client::Event};
use throng_platform::rpc::{self, PersistenceClient};
use throng_proto::v1::{
    Answer, ClientMessage, DirectoryRequest, Hello, PlayerRow, SaveBatch, SessionInput,
    TracedAction, Uplink, ZoneOrder, ZoneReport, play_client::PlayClient, question, session_input,
};
use throng_sample_game::messages::{Stage, action, notice};
use throng_tests::{
    deployment::Layout,
    servers::{eventually, signal},
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_stream::StreamExt;
use tower::ServiceExt;

use crate::{
    database_faults::holding,
    queue::Writer,
    store::{Database, save},
    support::{EMBEDDED, REAL, join, metric},
};

#[tokio::test]
async fn a_ninth_truth_watcher_is_refused_until_one_that_does_not_read_is_cut_off() {
    let deployment = EMBEDDED.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    let mut watchers = Vec::new();
    for index in 0..8 {
        // The first is sent every entity at every tick, which soon fills the buffers on its way.
        let inspector = deployment.inspector();
        let mut watcher = inspector.watch("proving-ground", (index == 0).into()).await.unwrap();
        watcher.message().await.unwrap();
        watchers.push(watcher);
    }
    let mut unread = watchers.remove(0);
    for watcher in watchers {
        tokio::spawn(futures_util::StreamExt::count(watcher));
    }
    let inspector = deployment.inspector();
    let another = async || inspector.watch("proving-ground", 0).await?.message().await;
    assert_eq!(another().await.unwrap_err().code(), tonic::Code::ResourceExhausted);

    ada.send(action::Kind::Stage(Stage { drifters: 12_000, ..Stage::default() }));
    eventually("a free place", async || {
        ada.poll();
        another().await.ok()
    })
    .await;
    let mut waited = 0;
    while let Ok(Some(_)) = unread.message().await {
        waited += 1;
    }
    assert!(waited >= 100, "only {waited} ticks had waited");
}

#[tokio::test]
async fn a_seventeenth_command_at_once_is_refused_and_a_seventeenth_stream_waits() {
    let deployment = EMBEDDED.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    let channel = deployment.login("Bob").endpoint().unwrap().connect().await.unwrap();
    let open = async || {
        let token = deployment.token("Bob", false);
        let hello = Some(Hello { protocol: 1, token, ..Default::default() });
        let hello = tokio_stream::once(ClientMessage { hello, ..Default::default() });
        let (hold, held) = tokio::sync::mpsc::channel(1);
        let messages = hello.chain(tokio_stream::wrappers::ReceiverStream::new(held));
        (PlayClient::new(channel.clone()).connect(messages).await.unwrap(), hold)
    };
    let mut streams = Vec::new();
    for _ in 0..16 {
        streams.push(open().await);
    }
    let mut waiting = Box::pin(open());
    tokio::select! {
        _ = &mut waiting => panic!("a seventeenth stream was served"),
        _ = join(&deployment, "Cy") => {}
    }
    streams.pop();
    waiting.await;

    // With persistence frozen, no command ends before its broadcast times out.
    let writer = deployment.writers[0].child.id().unwrap();
    signal(writer, Signal::SIGSTOP);
    (0..17).for_each(|_| ada.client.command("who").unwrap());
    let mut refusals = Vec::new();
    while refusals.len() < 17 {
        let code =
            |event: &Event| if let Event::Refused(error) = event { Some(error.code) } else { None };
        refusals.push(ada.next("a refusal", code).await);
    }
    signal(writer, Signal::SIGCONT);
    assert_eq!(refusals, [vec![Code::BUSY], vec![Code::UNAVAILABLE; 16]].concat());
}

#[tokio::test]
async fn at_a_million_entries_in_the_stream_saves_wait_in_their_zone() {
    let settings = &[("SAVE_PERIOD_MS", "100"), ("CHECKPOINT_MS", "3600000")];
    let mut deployment = Layout { settings, ..REAL }.deploy().await;
    let mut queue = deployment.redis.as_ref().unwrap().connect().await;
    // Filling takes many seconds on a busy machine, so nothing may be waiting for Redis or Ada meanwhile.
    let fill = "for _ = 1, 5000 do redis.call('XADD', KEYS[1], '*', 'save', '') end";
    for _ in 0..200 {
        redis::cmd("EVAL").arg((fill, 1, "full")).exec_async(&mut queue).await.unwrap();
    }
    let mut ada = join(&deployment, "Ada").await;
    ada.teleport(1.0, 1.0).await;
    eventually("the first save", async || {
        ada.poll();
        (metric(&deployment.writers[0], "throng_save_lag_seconds_count").await > 0.0).then_some(())
    })
    .await;
    deployment.writers.remove(0).child.kill().await.unwrap();
    queue.rename("full", "throng:saves").await.unwrap();

    ada.teleport(2.0, 2.0).await;
    let unsent = "throng_unsent_saves{zone=\"proving-ground\"}";
    let mut seen = 0;
    eventually("a save that stays unsent", async || {
        ada.poll();
        seen = if metric(&deployment.zones[0], unsent).await > 0.0 { seen + 1 } else { 0 };
        (seen == 25).then_some(())
    })
    .await;
    // The length would not do: an earlier save may have been on its way when the stream became full.
    assert_ne!(last_queued_place(&mut queue).await, Some(Vec3::new(2.0, 0.0, 2.0)));
    queue.unlink("throng:saves").await.unwrap();
    eventually("the save", async || {
        ada.poll();
        (last_queued_place(&mut queue).await? == Vec3::new(2.0, 0.0, 2.0)).then_some(())
    })
    .await;
}

async fn last_queued_place(queue: &mut redis::aio::MultiplexedConnection) -> Option<Vec3> {
    let mut last = redis::cmd("XREVRANGE");
    let entries: Vec<(String, (String, Vec<u8>))> =
        last.arg(("throng:saves", "+", "-", "COUNT", 1)).query_async(queue).await.unwrap();
    let record = QueuedSave::decode(entries.first()?.1.1.as_slice()).unwrap().record?;
    RecordBody::decode(record.body).unwrap().position.map(Vec3::from)
}

#[tokio::test]
async fn the_oldest_thousand_set_aside_saves_are_listed() {
    let db = Database::new(false, 1).await;
    db.sql(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1001)
         INSERT INTO set_aside SELECT 'entry-' || n, n, 'damaged', x'ff' FROM numbers",
    )
    .await;
    let listed = db.store.list_set_aside().await.unwrap();
    assert_eq!((listed.len(), listed[999].unix_ms), (1000, 1000));
    assert_eq!(db.store.count_set_aside().await.unwrap(), 1001);
}

#[tokio::test]
async fn a_reply_in_chat_shows_twenty_rows_and_a_request_s_head_of_32_kib_is_refused() {
    let deployment = EMBEDDED.deploy().await;
    let mut ada = join(&deployment, "Ada").await;
    ada.send(action::Kind::Stage(Stage { corpses: 20, ..Stage::default() }));
    ada.notice(|notice| matches!(notice, notice::Kind::Staged(_)).then_some(())).await;
    ada.client.command("inspect Ada").unwrap();
    let reply = |event: &Event| {
        if let Event::Reply { text, .. } = event { Some(text.clone()) } else { None }
    };
    let text = ada.next("the reply", reply).await;
    assert!(text.ends_with("and 1 more"), "{text}");

    // It never ends, so only its size can get it an answer.
    let head = format!("GET /play HTTP/1.1\r\npadding: {}", "a".repeat(32 << 10));
    let mut socket = tokio::net::TcpStream::connect(deployment.gateway_address).await.unwrap();
    socket.write_all(&head.as_bytes()[..32 << 10]).await.unwrap();
    let mut status = [0; 12];
    socket.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 431");
}

#[tokio::test]
async fn who_lists_5_000_players_and_counts_the_rest() {
    let deployment = EMBEDDED.deploy().await;
    deployment.settled().await;
    // It attends as a zone replica does.
    tokio::spawn(deployment.persistence().await.answer_questions(async |question| {
        let zones =
            vec![ZoneReport { players: vec![PlayerRow::default(); 5001], ..Default::default() }];
        Answer { number: question.number, replica: 1, zones, ..Default::default() }
    }));
    let who = eventually("the crowd", async || {
        Some(deployment.gm("who").await).filter(|who| who["count"] == 5001)
    })
    .await;
    assert_eq!(who["players"].as_array().unwrap().len(), 5000);
}

#[tokio::test]
async fn a_replica_works_on_sixteen_questions_and_the_seventeenth_waits() {
    static BEGUN: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(0);
    static MAY_END: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(0);
    let db = Database::new(false, 1).await;
    let writer = Writer::start(&db.store, None).await;
    let persistence = &writer.client;
    tokio::spawn(persistence.clone().answer_questions(async |_| {
        BEGUN.add_permits(1);
        MAY_END.acquire().await.unwrap().forget();
        Answer::default()
    }));
    let broadcast = || persistence.broadcast(question::Kind::Zone(ZoneOrder::default()));
    eventually("the first question", async || (broadcast().await.unanswered == 1).then_some(()))
        .await;
    futures_util::future::join_all(std::iter::repeat_with(broadcast).take(16)).await;
    eventually("sixteen questions", async || (BEGUN.available_permits() >= 16).then_some(())).await;
    assert_eq!(BEGUN.available_permits(), 16);
    MAY_END.add_permits(1);
    eventually("the last question", async || (BEGUN.available_permits() == 17).then_some(())).await;
}

#[tokio::test]
async fn the_directory_and_the_writer_each_refuse_a_257th_call_at_once() {
    async fn assert_refuses_the_rest<T>(
        calls: impl Iterator<Item: Future<Output = tonic::Result<T>>>,
    ) {
        let mut calls: FuturesUnordered<_> = calls.take(300).collect();
        for _ in 256..300 {
            let refusal = calls.next().await.unwrap().err().unwrap();
            assert!(refusal.message().contains("too many"), "{refusal}");
        }
    }
    let db = Database::new(true, 1).await;
    let writer = Writer::start(&db.store, None).await;
    let _rival = holding(&db, "LOCK TABLE records, zones").await;
    let (client, deadline) = (&writer.client, Duration::from_secs(60));
    let (read, batch) = (DirectoryRequest::default(), SaveBatch { saves: vec![save(1, 1, 2)] });
    let reads =
        std::iter::repeat_with(|| client.call(deadline, &read, PersistenceClient::read_directory));
    assert_refuses_the_rest(reads).await;
    let saves = std::iter::repeat_with(|| client.call(deadline, &batch, PersistenceClient::save));
    assert_refuses_the_rest(saves).await;
}

#[tokio::test]
async fn a_link_takes_4_mib_in_one_message_and_persistence_256() {
    let deployment = EMBEDDED.deploy().await;
    deployment.settled().await;
    let zone = deployment.zones[0].addresses.listen.to_string();
    let mut zone = rpc::zone_client(&zone, &deployment.cluster_secret).unwrap();
    let uplink = |bytes: usize| {
        let action = TracedAction { data: vec![0; bytes - 15].into(), ..Default::default() };
        let uplink = Uplink {
            inputs: vec![SessionInput {
                request: 0,
                session: 0,
                kind: Some(session_input::Kind::Action(action)),
            }],
        };
        assert_eq!(uplink.encoded_len(), bytes);
        uplink
    };
    for (bytes, lasts) in [(4 << 20, true), ((4 << 20) + 1, false)] {
        let mut request =
            tonic::Request::new(tokio_stream::once(uplink(bytes)).chain(tokio_stream::pending()));
        request.metadata_mut().insert(throng_proto::ZONE_METADATA, "marsh".parse().unwrap());
        let ticks =
            zone.link(request).await.unwrap().into_inner().take_while(Result::is_ok).take(100);
        assert_eq!(futures_util::StreamExt::count(ticks).await == 100, lasts);
    }

    // A message's length comes first, so these need no body. The one within the limit is cut short.
    let url = format!("http://{}", deployment.writers[0].addresses.listen);
    let channel = tonic::transport::Endpoint::from_shared(url).unwrap().connect_lazy();
    for (bytes, code) in
        [(256_u32 << 20, tonic::Code::Internal), ((256 << 20) + 1, tonic::Code::OutOfRange)]
    {
        let body = axum::body::Body::from([&[0][..], &bytes.to_be_bytes(), &[0]].concat());
        let request = axum::http::Request::post("/throng.v1.Persistence/Save")
            .header("authorization", format!("Bearer {}", deployment.cluster_secret.expose()))
            .body(tonic::body::Body::new(body));
        let response = channel.clone().oneshot(request.unwrap()).await.unwrap();
        assert_eq!(tonic::Status::from_header_map(response.headers()).unwrap().code(), code);
    }
}
