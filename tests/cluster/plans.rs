//! What the store's statements cost PostgreSQL, by its own count.

use std::time::Duration;

use prost::Message;
use sqlx::{Connection, Executor, PgConnection};
use throng_persistence::store::{Retention, Store};
use throng_proto::v1::{
    Address, AuditEntry, BansRequest, CharacterSearch, ClaimRequest, CommitGroup, CreateCharacter,
    Done, FetchRequest, GrantRequest, Lease, Letter, PartyRequests, RecordBody, Replica, Restore,
    SetBanRequest, SupportRequest, TransferEntry, Write,
    parcel_outcome::Kind::{Failed, Returned, Taken, Waiting},
    party_request::Kind,
    set_ban_request::Target,
    support_request,
    write::Operation::{Create, Delete, Release, Update},
};
use throng_tests::population::{CORPSE_ZONE, FIRST_ID, fill, fill_history, fill_parcels};

use crate::{
    store::{Database, save, write},
    store_parcels::{handling, parcel, port},
    store_parties::{exchange, requests},
};

/// PostgreSQL plans a prepared statement anew five times, and may then keep one plan for all values.
const ROUNDS: u64 = 8;

/// The smallest of the large tables has over 600 blocks, and its index over 270.
const MAX_BLOCKS_PER_CALL: i64 = 150;
/// Locking or updating a record visits its block and each index a few times.
const MAX_BLOCKS_PER_ROW: i64 = 20;

async fn observe(db: &Database) -> PgConnection {
    let mut observer = PgConnection::connect(db.url.expose()).await.unwrap();
    observer.execute("CREATE EXTENSION IF NOT EXISTS pg_stat_statements").await.unwrap();
    observer.execute("SELECT pg_stat_statements_reset()").await.unwrap();
    observer
}

/// To measure or check a page of claims, a statement reads up to `page_records` and returns one row. To
/// find their parcels, it descends an index of three levels for each.
async fn assert_no_scans(observer: &mut PgConnection, page_records: i64) {
    let costly: Vec<(String, i64, i64, i64)> = sqlx::query_as(
        "SELECT query, calls, rows, shared_blks_hit + shared_blks_read FROM pg_stat_statements
         WHERE query !~ 'pg_stat' AND shared_blks_hit + shared_blks_read >
         calls * ($1 + CASE WHEN query ~ 'AS (sizes|claimable)' THEN $3 WHEN query ~ 'GROUP BY inbox' THEN 3 * $3 ELSE 0 END)
         + rows * $2",
    )
    .bind(MAX_BLOCKS_PER_CALL)
    .bind(MAX_BLOCKS_PER_ROW)
    .bind(page_records)
    .fetch_all(observer)
    .await
    .unwrap();
    assert!(costly.is_empty(), "statements, calls, rows and blocks: {costly:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn no_statement_scans_a_table_with_a_million_characters() {
    let mut db = Database::new(true, 1).await;
    fill(db.postgres(), "a", 1_000_000).await;
    fill_history(db.postgres(), 100_000).await;
    fill_parcels(db.postgres(), 300_000).await;
    let mut observer = observe(&db).await;
    for round in 1..=ROUNDS {
        use_everything(&mut db, round).await;
    }
    assert_no_scans(&mut observer, 0).await;

    // Only now, since a full page's many rows would excuse a scan by the same statement.
    db.postgres().sql(&format!("INSERT INTO zones VALUES ('{CORPSE_ZONE}', 1, 0, 0, '')")).await;
    let mut observer = observe(&db).await;
    let lease = Lease { zone: CORPSE_ZONE.into(), epoch: 1, replica: 0 };
    for _ in 0..ROUNDS {
        claim_pages(&db.store, &lease).await;
    }
    assert_no_scans(&mut observer, 10_000).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_plan_that_was_made_for_empty_tables_does_not_scan_them_once_they_have_grown() {
    let mut db = Database::new(true, 1).await;
    // New statistics would make PostgreSQL plan again, but they can be a minute away.
    db.sql("ALTER TABLE records SET (autovacuum_enabled = off)").await;
    for round in 1..=ROUNDS {
        use_everything(&mut db, round).await;
    }
    db.sql("INSERT INTO records SELECT n, 1, 'b', 0, 1, 1, 0, '' FROM generate_series(10000, 110000) n").await;
    let mut observer = observe(&db).await;
    use_everything(&mut db, ROUNDS + 1).await;
    assert_no_scans(&mut observer, 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_idle_exchange_a_renewal_and_each_frequent_read_are_one_statement() {
    let db = Database::new(true, 1).await;
    let ids = create_players(&db, 1).await;
    let invite = requests("a", [(ids[0], Kind::Invite("Player 1 1".into()))]);
    let roster = exchange(&db.store, &invite).await.news.rosters.remove(0);
    let idle =
        PartyRequests { versions: [(roster.party, roster.version)].into(), ..requests("a", []) };

    let mut observer = observe(&db).await;
    assert_eq!(exchange(&db.store, &idle).await.news, Default::default());
    db.store.renew_and_list(&Replica { id: 1, ..Default::default() }).await.unwrap();
    db.store.directory().await.unwrap();
    db.store.overview().await.unwrap();
    db.store.locate_character("account 1", ids[0]).await.unwrap();
    let count = "SELECT SUM(calls)::bigint FROM pg_stat_statements WHERE query !~ 'pg_stat|^SET'";
    assert_eq!(sqlx::query_scalar::<_, i64>(count).fetch_one(&mut observer).await.unwrap(), 5);
}

/// Calls each method of the store but `export` and operators' lists. The rounds count from 1.
async fn use_everything(db: &mut Database, round: u64) {
    use_leases(db).await;
    let players = create_players(db, round).await;
    use_parties(&db.store, players, round).await;
    use_records(db, round).await;
    use_support(&db.store, players[0]).await;

    let account = format!("account {round}");
    db.store.characters(&account).await.unwrap();
    db.store.delete_character(&account, players[0]).await.unwrap().unwrap_err();
    let sent_away = Write { zone: "removed".into(), ..write(Release, players[0], 1, 2) };
    assert_eq!(db.commit(3, vec![vec![sent_away]]).await, [0; 0]);
    assert_eq!(db.store.locate_character(&account, players[0]).await.unwrap().zone, "a");
    db.store.delete_character(&account, players[0]).await.unwrap().unwrap();
    db.store.forget_member(players[0], 1000).await.unwrap();
    use_history(db, players[0], round).await;
    use_parcels(db, round).await;
}

/// The record ids of a round are from 5,000 and ten times its number.
async fn use_parcels(db: &Database, round: u64) {
    let (store, id, key) = (&db.store, 5000 + 10 * round, format!("box:{round}"));
    let take = async |zone: &str| {
        let seen = store
            .directory()
            .await
            .unwrap()
            .zones
            .into_iter()
            .filter_map(|tenure| tenure.lease)
            .find(|lease| lease.zone == zone);
        store.take_lease(&seen.unwrap(), 1).await.unwrap().unwrap()
    };
    let to = |offset| if offset < 4 { Address::of_record(id) } else { Address::of_key(&key) };
    let sent = (0..6).map(|offset| parcel(id + offset, id, to(offset))).collect();
    let writes = vec![write(Create, id, 1, 1), write(Create, id + 1, 1, 1)];
    let mut groups = vec![CommitGroup { writes, sent, ..Default::default() }];
    groups.extend(
        (0..)
            .zip([Taken, Waiting, Returned, Failed])
            .map(|(offset, kind)| handling(id, 2 + offset, kind, &[id + offset])),
    );
    groups[2].offer_again.push(to(0));
    let copy = format!("c#{round}");
    groups
        .push(CommitGroup { writes: vec![port(id + 1, 1, 2, &copy, &key)], ..Default::default() });
    for (number, group) in (5..).zip(groups) {
        assert_eq!(db.commit_groups(&db.lease, number, vec![group]).await, [0; 0]);
    }
    store.claim(&db.claim(&[id])).await.unwrap();
    let retirement = CommitGroup { retire_to: "a".into(), unix_ms: 60_000, ..Default::default() };
    assert_eq!(db.commit_groups(&take(&copy).await, 1, vec![retirement]).await, [0; 0]);
    let fetch = FetchRequest {
        records: vec![id],
        with_arrivals: true,
        offer_all_again: true,
        ..Default::default()
    };
    assert_eq!(store.fetch(&db.lease, &fetch).await.unwrap().offers.len(), 3);

    store.add_shards().await.unwrap();
    let shard = take(&throng_proto::zone_name::shard_of(&key)).await;
    for (version, operation, kind) in [(1, Create, Taken), (2, Update, Waiting)] {
        assert!(!store.fetch(&shard, &fetch).await.unwrap().offers.is_empty());
        let mut group =
            CommitGroup { offer_again: vec![to(4)], ..handling(0, 0, kind, &[id + 3 + version]) };
        group.writes =
            vec![Write { due_unix_ms: Some(version), ..write(operation, id + 2, 1, version) }];
        let record = group.writes[0].record.as_mut().unwrap();
        (record.kind, record.name) = (2, key.clone());
        assert_eq!(db.commit_groups(&shard, version, vec![group]).await, [0; 0]);
    }
    assert_eq!(store.keyed_records(std::slice::from_ref(&key)).await.unwrap().len(), 1);
    let grant = GrantRequest { idempotency_key: key, to: format!("id:{id}"), ..Default::default() };
    store.grant(&grant, 1).await.unwrap().unwrap();
    store
        .search_characters(&[CharacterSearch {
            name: "Stored 5".into(),
            records: vec![FIRST_ID + 6],
        }])
        .await
        .unwrap();
    assert_eq!(db.commit(11, vec![vec![write(Delete, id, 1, 9)]]).await, [0; 0]);
    store.return_orphans().await.unwrap().unwrap();
    store.retire_removed_copies(1).await.unwrap();
}

/// For a character that has been deleted.
async fn use_history(db: &Database, id: u64, round: u64) {
    let store = &db.store;
    let ask = async |kind| {
        let request =
            SupportRequest { character: id.to_string(), by: "gm".into(), kind: Some(kind) };
        let reply = store
            .support(&request, true, throng_platform::process::unix_ms())
            .await
            .unwrap()
            .unwrap();
        assert_eq!(reply.refusal, None);
        reply
    };
    ask(support_request::Kind::Undelete(String::new())).await;
    ask(support_request::Kind::Rename(format!("Renamed {round}"))).await;
    let claimed = store
        .claim(&ClaimRequest { one_per_account: false, ..db.claim(&[id]) })
        .await
        .unwrap()
        .records
        .remove(0);
    store.claim(&ClaimRequest { one_per_account: true, ..db.claim(&[id + 1]) }).await.unwrap();
    let mut release = write(Release, id, claimed.claim, claimed.version + 1);
    release.record.as_mut().unwrap().body =
        RecordBody { format: 1, last_transfer: 1, ..Default::default() }.encode_to_vec().into();
    let mut request = db.request(4, vec![vec![release]]);
    request.groups[0].transfers.push(TransferEntry {
        record: id,
        number: 1,
        unix_ms: 1,
        ..Default::default()
    });
    store.commit(&request).await.unwrap();
    let unix_ms =
        ask(support_request::Kind::ListRestorePoints(true)).await.restore_points[0].unix_ms;
    let confirmation =
        ask(support_request::Kind::Restore(Restore { unix_ms, confirmation: String::new() }))
            .await
            .confirmation;
    ask(support_request::Kind::Restore(Restore { unix_ms, confirmation })).await;
    for lift in [false, true] {
        let request = SetBanRequest {
            target: Some(Target::Character(id.to_string())),
            lift,
            ..Default::default()
        };
        store.set_ban(&request, 200_000).await.unwrap().unwrap();
        store
            .bans(&BansRequest { made_after_unix_ms: 199_000, ..Default::default() }, 200_000)
            .await
            .unwrap();
    }
    let keeping = Duration::from_secs(1);
    let retention = Retention {
        restore_point_every: keeping,
        history: keeping,
        deleted: keeping,
        grants: keeping,
        audit: Some(keeping),
    };
    store.clone().with_retention(retention).prune(1000 + 10 * round).await.unwrap();
}

async fn use_leases(db: &mut Database) {
    let replica = Replica { id: 1, ..Default::default() };
    db.store.renew(&replica).await.unwrap();
    db.store.renew_and_list(&replica).await.unwrap();
    db.store.directory().await.unwrap();
    db.store.return_lease(&db.lease, 0).await.unwrap();
    db.lease = db.store.take_lease(&db.lease, 1).await.unwrap().unwrap();
    db.store.expire(&replica).await.unwrap();
    db.store.announce(1, "here:1").await.unwrap();
    db.store.overview().await.unwrap();
    db.store.withdraw(1).await.unwrap();
}

async fn create_players(db: &Database, round: u64) -> [u64; 2] {
    let ids = [100 * round, 100 * round + 1];
    for (index, id) in ids.into_iter().enumerate() {
        let create =
            CreateCharacter { name: format!("Player {round} {index}"), ..Default::default() };
        for _ in 0..2 {
            db.store
                .create_character(&format!("account {round}"), &create, id)
                .await
                .unwrap()
                .unwrap();
        }
    }
    db.store.claims_unreleased(&db.claim(&ids)).await.unwrap();
    db.store.claim(&db.claim(&ids)).await.unwrap();
    ids
}

async fn use_parties(store: &Store, [leader, guest]: [u64; 2], round: u64) {
    let invite = requests("b", [(leader, Kind::Invite(format!("Player {round} 1")))]);
    let party = exchange(store, &invite).await.news.rosters[0].party;
    exchange(
        store,
        &requests("a", [(guest, Kind::Accept(party)), (guest, Kind::Say("hi".into()))]),
    )
    .await;
    store.post_messages(vec![("a".into(), Letter::default())], 1000).await.unwrap();
    let poll =
        PartyRequests { zone: "a".into(), versions: [(party, 1)].into(), ..Default::default() };
    assert_eq!(exchange(store, &poll).await.news.rosters[0].members.len(), 2);
    exchange(store, &requests("a", [(FIRST_ID + round, Kind::Present(50))])).await;
    exchange(store, &requests("a", [(guest, Kind::Leave(Done {}))])).await;
}

async fn use_records(db: &Database, round: u64) {
    let [kept, deleted] = [100 * round + 2, 100 * round + 3];
    let created = vec![write(Create, kept, 1, 1), write(Create, deleted, 1, 1)];
    assert_eq!(db.commit(1, vec![created]).await, [0; 0]);
    let mut request =
        db.request(2, vec![vec![write(Update, kept, 1, 2), write(Delete, deleted, 1, 2)]]);
    request.groups[0].audit.push(AuditEntry { giver: kept, ..Default::default() });
    assert_eq!(db.store.commit(&request).await.unwrap().refused, [0; 0]);
    assert_eq!(db.store.write_saves(&[save(kept, 1, 3)]).await.unwrap().applied, 1);
    db.store
        .claim(&ClaimRequest { spoilt: [(kept, 1)].into(), ..db.claim(&[kept]) })
        .await
        .unwrap();
    claim_pages(&db.store, &db.lease).await;

    let marker = db.store.create_marker().await.unwrap();
    db.store.marker_was_written(&marker).await.unwrap();
    db.store.delete_marker(&marker).await.unwrap();
}

async fn claim_pages(store: &Store, lease: &Lease) {
    for large_page in [false, true] {
        let lease = Some(lease.clone());
        let request =
            ClaimRequest { lease, entities_after: Some(0), large_page, ..Default::default() };
        store.claims_unreleased(&request).await.unwrap();
        assert!(!store.claim(&request).await.unwrap().records.is_empty());
    }
}

async fn use_support(store: &Store, id: u64) {
    store.record_id("Stored 500000").await.unwrap().ok();
    store.record_id(&id.to_string()).await.unwrap().unwrap();
    store.record(id).await.unwrap();
    // Every stored audit entry names this character.
    store.history(FIRST_ID + 1, 10).await.unwrap();
    store.set_aside("one", "a test", Vec::new()).await.unwrap();
    store.count_set_aside().await.unwrap();
    let aside = store.list_set_aside().await.unwrap().remove(0);
    store.retry_set_aside(&aside).await.unwrap().unwrap_err();
    store.discard_set_aside(&aside).await.unwrap();
}
