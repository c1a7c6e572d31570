//! One suite for the SQL, on PostgreSQL and on SQLite.

use throng_persistence::store::{
    DatabaseUrl, MAX_RECORD_BYTES, Peer, Store, StoreError, Written, ZoneName,
};
use throng_proto::v1::{
    AuditEntry, ClaimRequest, CommitGroup, CommitRequest, CreateCharacter, Lease, Letter,
    QueuedSave, Record, RecordBody, Replica, SaveCause, Write,
    write::Operation::{self, Create, Delete, Release, Update},
};
use throng_tests::servers::Postgres;

pub(crate) struct Database {
    pub store: Store,
    pub url: DatabaseUrl,
    pub lease: Lease,
    _keep: (Option<Postgres>, tempfile::TempDir),
}

impl Database {
    async fn empty(postgres: bool) -> (DatabaseUrl, (Option<Postgres>, tempfile::TempDir)) {
        let folder = tempfile::Builder::new().prefix("données à %41 ?#").tempdir().unwrap();
        let server = if postgres { Some(Postgres::start().await) } else { None };
        let url =
            server.as_ref().map_or(DatabaseUrl::sqlite(&folder.path().join("t.db")), |server| {
                server.url().parse().unwrap()
            });
        (url, (server, folder))
    }

    /// With the zones `a` and `b`, a lease on `a`, and records 1 to `records` claimed there at
    /// claim 1 and version 1, with the body "v1".
    pub(crate) async fn new(postgres: bool, records: u64) -> Self {
        let (url, _keep) = Self::empty(postgres).await;
        let store = Store::connect(&url).await.unwrap();
        store.migrate().await.unwrap();
        let store = store
            .with_zones(
                ["a", "b"].map(|name| ZoneName { name: name.into(), start: name == "a" }).into(),
            )
            .await
            .unwrap();
        let lease = store
            .take_lease(&Lease { zone: "a".into(), epoch: 0, replica: 0 }, 1)
            .await
            .unwrap()
            .unwrap();
        let database = Self { store, url, lease, _keep };
        assert_eq!(
            database
                .commit(1, vec![(1..=records).map(|id| write(Create, id, 1, 1)).collect()])
                .await,
            [0; 0]
        );
        database
    }

    pub(crate) fn postgres(&self) -> &Postgres {
        self._keep.0.as_ref().expect("it is PostgreSQL")
    }

    pub(crate) async fn commit(&self, number: u64, groups: Vec<Vec<Write>>) -> Vec<u32> {
        let reply = self.store.commit(&self.request(number, groups)).await.unwrap();
        assert!(!reply.lease_lost);
        reply.refused
    }

    pub(crate) fn request(&self, number: u64, groups: Vec<Vec<Write>>) -> CommitRequest {
        let groups =
            groups.into_iter().map(|writes| CommitGroup { writes, ..Default::default() }).collect();
        CommitRequest { lease: Some(self.lease.clone()), number, groups }
    }

    pub(crate) fn claim(&self, records: &[u64]) -> ClaimRequest {
        ClaimRequest {
            lease: Some(self.lease.clone()),
            records: records.to_vec(),
            ..Default::default()
        }
    }

    pub(crate) async fn body(&self, id: u64) -> Option<String> {
        self.store
            .record(id)
            .await
            .unwrap()
            .map(|stored| String::from_utf8(stored.record.body.into()).unwrap())
    }

    pub(crate) async fn sql(&self, statement: &'static str) {
        let mut connection =
            <sqlx::AnyConnection as sqlx::Connection>::connect(self.url.expose()).await.unwrap();
        sqlx::raw_sql(statement).execute(&mut connection).await.unwrap();
    }

    /// Makes the database refuse every update of record 2, until `DROP TRIGGER`.
    pub(crate) async fn poison(&self) {
        self.sql(if self._keep.0.is_some() {
            "CREATE FUNCTION poison() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''poisoned''; END';
             CREATE TRIGGER poison BEFORE UPDATE ON records FOR EACH ROW WHEN (NEW.id = 2) EXECUTE FUNCTION poison()"
        } else {
            "CREATE TRIGGER poison BEFORE UPDATE ON records WHEN NEW.id = 2 BEGIN SELECT RAISE(ABORT, 'poisoned'); END"
        })
        .await;
    }
}

fn record(id: u64, claim: u64, version: u64) -> Record {
    Record { id, kind: 1, claim, version, body: format!("v{version}").into(), ..Default::default() }
}

pub(crate) fn write(operation: Operation, id: u64, claim: u64, version: u64) -> Write {
    Write {
        operation: operation.into(),
        record: Some(record(id, claim, version)),
        cause: SaveCause::Now.into(),
        ..Default::default()
    }
}

pub(crate) fn save(id: u64, claim: u64, version: u64) -> QueuedSave {
    QueuedSave { record: Some(record(id, claim, version)), ..Default::default() }
}

macro_rules! on_both {
    ($($case:ident)*) => {
        mod postgres { $(#[tokio::test] async fn $case() { super::$case(true).await })* }
        mod sqlite { $(#[tokio::test] async fn $case() { super::$case(false).await })* }
    };
}

pub(crate) use on_both;

on_both! {
    a_renewal_lists_the_renewer_as_it_now_is
    an_epoch_is_above_any_that_the_taker_saw_and_serves_only_its_replica
    the_overview_has_peers_saves_set_aside_and_zones_with_messages
    a_marker_shows_that_its_save_was_written_and_is_never_exported
    a_large_page_ends_at_its_count_or_its_bytes_and_the_last_says_so
    a_creation_that_is_repeated_makes_one_character
    a_transaction_that_is_dropped_at_any_point_leaves_nothing_behind
    a_save_counts_only_under_the_current_claim_with_a_higher_version_and_creates_nothing
    a_group_is_refused_whole_without_holding_up_others
    a_commit_is_carried_out_once_and_an_older_one_never
    a_lost_lease_can_neither_commit_nor_claim_but_its_queued_saves_land
    a_released_record_can_be_claimed_only_where_it_was_sent
    data_that_the_database_refuses_fails_only_its_own_group_or_save
    large_batches_and_pages_hold_every_record
    audit_entries_are_kept_with_their_group_and_as_text
    a_lease_changes_hands_only_when_its_holder_has_expired
    an_account_has_a_limit_and_a_name_has_one_owner_even_in_a_race
    a_character_of_a_removed_zone_moves_to_the_start
    several_processes_can_migrate_at_once_and_an_older_one_still_starts
}

async fn a_save_counts_only_under_the_current_claim_with_a_higher_version_and_creates_nothing(
    postgres: bool,
) {
    let db = Database::new(postgres, 2).await;
    // However often it comes, only a claim that is named as spoilt is raised, and only once.
    let request = ClaimRequest { spoilt: [(2, 1)].into(), ..db.claim(&[1, 2]) };
    for _ in 0..2 {
        assert_eq!(
            db.store.claim(&request).await.unwrap().records,
            [record(1, 1, 1), record(2, 2, 1)]
        );
    }
    let batch = [save(1, 1, 5), save(1, 1, 7), save(1, 1, 4), save(2, 1, 9), save(3, 1, 9)];
    assert_eq!(db.store.write_saves(&batch).await.unwrap(), Written { applied: 1, set_aside: 0 });
    assert_eq!(db.store.write_saves(&[save(1, 1, 6)]).await.unwrap().applied, 0);
    assert_eq!(
        [db.body(1).await, db.body(2).await, db.body(3).await],
        [Some("v7".into()), Some("v1".into()), None]
    );
    assert_eq!(db.store.write_saves(&[save(2, 2, 2), save(2, 1, 9)]).await.unwrap().applied, 1);

    // A checkpoint that the queue has overtaken is no fault. Any other write is.
    let checkpoint = Write { cause: SaveCause::Checkpoint.into(), ..write(Update, 1, 1, 6) };
    assert_eq!(db.commit(2, vec![vec![checkpoint], vec![write(Update, 2, 2, 2)]]).await, [1]);
    assert_eq!(db.body(1).await.unwrap(), "v7");

    // A database that has fallen behind the zone still goes past the zone's claim.
    let request = ClaimRequest { spoilt: [(1, 5)].into(), ..db.claim(&[1]) };
    for _ in 0..2 {
        assert_eq!(db.store.claim(&request).await.unwrap().records, [record(1, 6, 7)]);
    }
}

async fn a_group_is_refused_whole_without_holding_up_others(postgres: bool) {
    let db = Database::new(postgres, 6).await;
    let groups = vec![
        vec![write(Update, 1, 1, 2), write(Create, 10, 1, 1), write(Update, 2, 9, 2)],
        vec![write(Update, 3, 1, 2), write(Delete, 4, 1, 2), write(Create, 11, 1, 1)],
        vec![write(Create, 5, 1, 1)],
        vec![write(Delete, 6, 1, 2), write(Update, 99, 1, 2)],
    ];
    assert_eq!(db.commit(2, groups).await, [0, 2, 3]);
    for (id, body) in
        [(1, Some("v1")), (10, None), (3, Some("v2")), (4, None), (11, Some("v1")), (6, Some("v1"))]
    {
        assert_eq!(db.body(id).await.as_deref(), body, "record {id}");
    }
}

async fn a_commit_is_carried_out_once_and_an_older_one_never(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    let request = db.request(2, vec![vec![write(Create, 5, 1, 1)], vec![write(Update, 1, 9, 2)]]);
    let (first, second) = tokio::join!(db.store.commit(&request), db.store.commit(&request));
    assert_eq!((first.unwrap().refused, second.unwrap().refused), (vec![1], vec![1]));
    db.commit(3, vec![vec![write(Delete, 5, 1, 2)]]).await;
    assert!(matches!(db.store.commit(&request).await, Err(StoreError::OldCommit(2))));
    assert_eq!(db.body(5).await, None);
}

async fn a_lost_lease_can_neither_commit_nor_claim_but_its_queued_saves_land(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    db.store.take_lease(&db.lease, 2).await.unwrap().unwrap();
    assert!(
        db.store
            .commit(&db.request(2, vec![vec![write(Update, 1, 1, 2)]]))
            .await
            .unwrap()
            .lease_lost
    );
    assert!(db.store.claim(&db.claim(&[1])).await.unwrap().lease_lost);
    assert_eq!(db.body(1).await.unwrap(), "v1");
    assert_eq!(db.store.write_saves(&[save(1, 1, 3)]).await.unwrap().applied, 1);
}

async fn a_released_record_can_be_claimed_only_where_it_was_sent(postgres: bool) {
    let db = Database::new(postgres, 2).await;
    assert!(db.store.claims_unreleased(&db.claim(&[1, 2])).await.unwrap());
    db.commit(
        2,
        vec![
            vec![Write { zone: "b".into(), ..write(Release, 1, 1, 2) }],
            vec![write(Release, 2, 1, 2)],
        ],
    )
    .await;
    assert!(!db.store.claims_unreleased(&db.claim(&[1, 2])).await.unwrap());
    assert_eq!(db.store.claim(&db.claim(&[1, 2])).await.unwrap().records, [record(2, 2, 2)]);
    let lease =
        db.store.take_lease(&Lease { zone: "b".into(), epoch: 0, replica: 0 }, 1).await.unwrap();
    assert_eq!(
        db.store.claim(&ClaimRequest { lease, ..db.claim(&[1, 2]) }).await.unwrap().records,
        [record(1, 2, 2)]
    );
}

async fn data_that_the_database_refuses_fails_only_its_own_group_or_save(postgres: bool) {
    let db = Database::new(postgres, 4).await;
    db.poison().await;
    let gift = vec![write(Create, 9, 1, 1), write(Update, 1, 1, 2), write(Update, 2, 1, 2)];
    assert_eq!(db.commit(2, vec![gift, vec![write(Update, 3, 1, 2)]]).await, [0]);
    assert_eq!(
        [db.body(9).await, db.body(1).await, db.body(3).await],
        [None, Some("v1".into()), Some("v2".into())]
    );

    let huge = QueuedSave {
        record: Some(Record { body: vec![0; MAX_RECORD_BYTES + 1].into(), ..record(4, 1, 5) }),
        ..Default::default()
    };
    assert_eq!(
        db.store.write_saves(&[save(1, 1, 5), save(2, 1, 5), huge]).await.unwrap(),
        Written { applied: 1, set_aside: 2 }
    );
    let aside = db.store.list_set_aside().await.unwrap();
    assert!(db.store.retry_set_aside(&aside[0]).await.unwrap().unwrap_err().contains("poisoned"));
    db.sql(if postgres { "DROP TRIGGER poison ON records" } else { "DROP TRIGGER poison" }).await;
    assert_eq!(db.store.retry_set_aside(&aside[0]).await.unwrap(), Ok(true));
    assert_eq!(
        (db.body(2).await.unwrap(), db.store.count_set_aside().await.unwrap()),
        ("v5".into(), 1)
    );
}

/// More rows than either database takes values for in one statement.
async fn large_batches_and_pages_hold_every_record(postgres: bool) {
    let db = Database::new(postgres, 14_000).await;
    let saves: Vec<_> = (1..=14_000).rev().map(|id| save(id, 1, 2)).collect();
    assert_eq!(db.store.write_saves(&saves).await.unwrap().applied, 14_000);
    let mut claimed = vec![0];
    while let page @ [_, ..] = &db
        .store
        .claim(&ClaimRequest { entities_after: claimed.last().copied(), ..db.claim(&[]) })
        .await
        .unwrap()
        .records[..]
    {
        claimed.extend(page.iter().map(|record| record.id));
    }
    assert!(claimed.into_iter().eq(0..=14_000));
}

async fn audit_entries_are_kept_with_their_group_and_as_text(postgres: bool) {
    let db = Database::new(postgres, 2).await;
    let mut request =
        db.request(2, vec![vec![write(Update, 1, 1, 2)], vec![write(Update, 2, 9, 2)]]);
    let entry = |what: &str| AuditEntry { unix_ms: 5, giver: 1, taker: 2, what: what.into() };
    (request.groups[0].audit, request.groups[1].audit) =
        (vec![entry("a\0b?"), entry("'); DELETE FROM audit; --")], vec![entry("refused")]);
    db.store.commit(&request).await.unwrap();
    let history = db.store.history(2, 10).await.unwrap();
    assert_eq!(
        history.iter().map(|row| row.what.as_str()).collect::<Vec<_>>(),
        ["a\u{fffd}b?", "'); DELETE FROM audit; --"]
    );
}

async fn a_lease_changes_hands_only_when_its_holder_has_expired(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    let holder = |renewals| Replica { id: 1, address: "here:1".into(), renewals, draining: false };
    for _ in 0..2 {
        db.store.renew(&holder(0)).await.unwrap();
    }
    db.store.expire(&holder(1)).await.unwrap();
    assert_eq!(db.store.take_lease(&db.lease, 2).await.unwrap(), None);
    assert_eq!(db.store.zone_address("a").await.unwrap().unwrap(), "here:1");
    db.store.expire(&holder(2)).await.unwrap();
    let (second, third) =
        tokio::join!(db.store.take_lease(&db.lease, 2), db.store.take_lease(&db.lease, 3));
    assert_eq!(
        [second, third]
            .into_iter()
            .filter_map(Result::unwrap)
            .map(|lease| lease.epoch)
            .collect::<Vec<_>>(),
        [2]
    );
}

async fn an_account_has_a_limit_and_a_name_has_one_owner_even_in_a_race(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    let create = async |account: String, name: String, id: u64| {
        db.store
            .create_character(&account, &CreateCharacter { name, ..Default::default() }, id)
            .await
            .unwrap()
            .err()
            .map(|refusal| refusal.name)
    };
    let same_account = futures_util::future::join_all(
        (0..14).map(|n| create("one".into(), format!("Name {n}"), 100 + n)),
    )
    .await;
    assert_eq!(same_account.into_iter().flatten().collect::<Vec<_>>(), ["TOO_MANY_CHARACTERS"; 2]);
    let same_name = futures_util::future::join_all(
        (0..5).map(|n| create(format!("other {n}"), "Ada".into(), 200 + n)),
    )
    .await;
    assert_eq!(same_name.into_iter().flatten().collect::<Vec<_>>(), ["NAME_TAKEN"; 4]);
    assert_eq!(futures_util::StreamExt::count(db.store.export()).await, 1 + 12 + 1);
}

async fn a_character_of_a_removed_zone_moves_to_the_start(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    db.store
        .create_character("one", &CreateCharacter { name: "Ada".into(), ..Default::default() }, 7)
        .await
        .unwrap()
        .unwrap();
    let later = db
        .store
        .clone()
        .with_zones(vec![ZoneName { name: "c".into(), start: true }])
        .await
        .unwrap();
    assert_eq!(later.locate_character("one", 7).await.unwrap().zone, "c");
    assert_eq!(later.characters("one").await.unwrap()[0].zone, "c");
}

async fn several_processes_can_migrate_at_once_and_an_older_one_still_starts(postgres: bool) {
    let (url, _keep) = Database::empty(postgres).await;
    let migrate = || {
        tokio::process::Command::new(crate::support::PROGRAM)
            .args(["migrate", "--database", url.expose()])
            .output()
    };
    for output in futures_util::future::join_all((0..6).map(|_| migrate())).await {
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let db = Database {
        store: Store::connect(&url).await.unwrap(),
        url,
        lease: Lease::default(),
        _keep,
    };
    db.sql("INSERT INTO _sqlx_migrations SELECT 9999, description, installed_on, success, checksum, 0 FROM _sqlx_migrations LIMIT 1").await;
    db.store.migrate().await.unwrap();
}

async fn a_renewal_lists_the_renewer_as_it_now_is(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    let replica = |id, renewals, draining| Replica {
        id,
        address: format!("here:{}", 9 - id),
        renewals,
        draining,
    };
    let first = db.store.renew_and_list(&replica(2, 0, false)).await.unwrap();
    assert_eq!(first.replicas, [replica(2, 1, false)]);
    db.store.renew(&replica(1, 0, false)).await.unwrap();
    let listed = db.store.renew_and_list(&replica(1, 0, true)).await.unwrap();
    assert_eq!(listed.replicas, [replica(1, 2, true), replica(2, 1, false)]);
    assert_eq!(listed, db.store.directory().await.unwrap());
    let tenures: Vec<_> =
        listed.zones.into_iter().map(|tenure| (tenure.lease.unwrap(), tenure.replica)).collect();
    let lease = |zone: &str, epoch| Lease { zone: zone.into(), epoch, replica: 0 };
    assert_eq!(tenures, [(lease("a", 1), 1), (lease("b", 0), 0)]);
}

async fn an_epoch_is_above_any_that_the_taker_saw_and_serves_only_its_replica(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    let lease = db.store.take_lease_above(&db.lease, 2, 7).await.unwrap().unwrap();
    assert_eq!(lease, Lease { zone: "a".into(), epoch: 8, replica: 2 });
    assert_eq!(db.store.take_lease_above(&db.lease, 3, 20).await.unwrap(), None);

    // As if the database had given this epoch to replica 3 too, before it failed over.
    let twin = Lease { replica: 3, ..lease.clone() };
    db.store.return_lease(&twin, 0).await.unwrap();
    for (replica, lost) in [(3, true), (2, false), (0, false)] {
        let lease = Some(Lease { replica, ..lease.clone() });
        let claim = ClaimRequest { lease: lease.clone(), ..db.claim(&[1]) };
        assert_eq!(db.store.claim(&claim).await.unwrap().lease_lost, lost);
        let commit = CommitRequest { lease, ..db.request(1, Vec::new()) };
        assert_eq!(db.store.commit(&commit).await.unwrap().lease_lost, lost);
    }
    assert_eq!(db.store.take_lease_above(&lease, 3, 2).await.unwrap().unwrap().epoch, 9);
}

async fn the_overview_has_peers_saves_set_aside_and_zones_with_messages(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    assert_eq!(db.store.overview().await.unwrap(), Default::default());
    for (id, address) in [(u64::MAX, "old:1"), (2, "two:1"), (3, "gone:1"), (u64::MAX, "new:1")] {
        db.store.announce(id, address).await.unwrap();
    }
    db.store.withdraw(3).await.unwrap();
    db.store.set_aside("one", "a test", Vec::new()).await.unwrap();
    let messages = ["b", "a", "b"].map(|zone| (zone.to_owned(), Letter::default()));
    db.store.post_messages(messages.into(), 1000).await.unwrap();
    let overview = db.store.overview().await.unwrap();
    let peer = |id, address: &str, renewals| Peer { id, address: address.into(), renewals };
    assert_eq!(overview.peers, [peer(2, "two:1", 1), peer(u64::MAX, "new:1", 2)]);
    assert_eq!(overview.set_aside, 1);
    assert_eq!(overview.zones_with_messages, ["a", "b"]);

    // Messages that no zone collects go with a later one.
    db.store.post_messages(vec![("c".into(), Letter::default())], 62_000).await.unwrap();
    assert_eq!(db.store.overview().await.unwrap().zones_with_messages, ["c"]);
}

async fn a_marker_shows_that_its_save_was_written_and_is_never_exported(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    db.sql("INSERT INTO records SELECT 4611686018427387904, 1, '', 0, 1, 1, 0, body FROM records")
        .await;
    let marker = db.store.create_marker().await.unwrap();
    let other = db.store.create_marker().await.unwrap();
    assert_eq!(db.body(1 << 62).await, None);
    let id = marker.record.as_ref().unwrap().id;
    let stored = db.store.record(id).await.unwrap().unwrap();
    assert!(<RecordBody as prost::Message>::decode(stored.record.body).unwrap().unborn);

    assert!(!db.store.marker_was_written(&marker).await.unwrap());
    db.store.write_saves(std::slice::from_ref(&marker)).await.unwrap();
    assert!(db.store.marker_was_written(&marker).await.unwrap());
    assert!(!db.store.marker_was_written(&other).await.unwrap());

    db.store.delete_marker(&marker).await.unwrap();
    db.store.delete_marker(&save(1, 1, 2)).await.unwrap();
    assert_eq!(db.body(id).await, None);
    let exported: Vec<_> =
        futures_util::TryStreamExt::try_collect(db.store.export()).await.unwrap();
    assert_eq!(exported, [record(1, 1, 1)]);
}

async fn a_large_page_ends_at_its_count_or_its_bytes_and_the_last_says_so(postgres: bool) {
    let mut db = Database::new(postgres, 20_000).await;
    let elsewhere = Write { zone: "b".into(), ..write(Release, 20_001, 1, 2) };
    db.commit(2, vec![vec![write(Create, 20_001, 1, 1)]]).await;
    db.commit(3, vec![vec![elsewhere]]).await;
    db.lease = db.store.take_lease(&db.lease, 2).await.unwrap().unwrap();
    let page = async |after, large_page| {
        let request = ClaimRequest { entities_after: Some(after), large_page, ..db.claim(&[]) };
        let reply = db.store.claim(&request).await.unwrap();
        assert!(reply.records.iter().all(|record| record.claim == 2));
        assert!(reply.records.iter().zip(after + 1..).all(|(record, id)| record.id == id));
        (reply.records.len(), reply.last_page)
    };
    assert_eq!(page(0, true).await, (10_000, false));
    assert_eq!(page(10_000, true).await, (10_000, true));
    assert_eq!(page(20_000, true).await, (0, true));
    assert_eq!(page(0, false).await, (500, false));
    assert_eq!(page(19_500, false).await, (500, true));

    db.sql(if postgres {
        "UPDATE records SET body = repeat('x', 262144)::bytea WHERE id <= 100"
    } else {
        "UPDATE records SET body = zeroblob(262144) WHERE id <= 100"
    })
    .await;
    assert_eq!(page(0, true).await, (64, false));

    db.sql("UPDATE records SET held_epoch = 0 WHERE id <> 600").await;
    for large_page in [false, true] {
        let request = ClaimRequest { entities_after: Some(0), large_page, ..db.claim(&[]) };
        assert_eq!(db.store.claims_unreleased(&request).await.unwrap(), large_page);
    }
}

async fn a_creation_that_is_repeated_makes_one_character(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    let ada = CreateCharacter { name: "Ada".into(), ..Default::default() };
    let create = || db.store.create_character("one", &ada, 7);
    for created in futures_util::future::join_all((0..5).map(|_| create())).await {
        created.unwrap().unwrap();
    }
    create().await.unwrap().unwrap();
    assert_eq!(db.store.characters("one").await.unwrap().len(), 1);
    let by_another = db.store.create_character("two", &ada, 7).await;
    assert!(matches!(by_another, Err(StoreError::IdInUse(7))));

    db.store
        .renew(&Replica { id: 1, address: "here:1".into(), ..Default::default() })
        .await
        .unwrap();
    assert_eq!(db.store.locate_character("one", 7).await.unwrap().address, "here:1");
    assert_eq!(db.store.claim(&db.claim(&[7])).await.unwrap().records[0].name, "Ada");
}

async fn a_transaction_that_is_dropped_at_any_point_leaves_nothing_behind(postgres: bool) {
    let db = Database::new(postgres, 2).await;
    for polls in 1..40 {
        let version = polls + 1;
        let request = db.request(
            version,
            vec![vec![write(Update, 1, 1, version), write(Update, 2, 1, version)]],
        );
        let mut commit = Box::pin(db.store.commit(&request));
        let mut polls_left = polls;
        std::future::poll_fn(|context| {
            polls_left -= 1;
            let is_done = commit.as_mut().poll(context).is_ready();
            if is_done || polls_left == 0 {
                std::task::Poll::Ready(())
            } else {
                std::task::Poll::Pending
            }
        })
        .await;
        drop(commit);
        let records = db.store.claim(&db.claim(&[1, 2])).await.unwrap().records;
        assert_eq!(records[0].version, records[1].version);
    }
}

#[test]
fn an_address_is_the_host_and_port_or_the_file_and_never_a_password() {
    for (url, address) in [
        ("postgres://me:secret@db.example:6432/game?password=secret", "db.example:6432"),
        ("postgres://me:secret@ignored:5432/game?host=/run/pg", "/run/pg:5432"),
        ("sqlite://some%20folder/t.db?mode=rwc", "some folder/t.db"),
        ("sqlite::memory:", ":memory:"),
    ] {
        assert_eq!(url.parse::<DatabaseUrl>().unwrap().address(), address);
    }
}

/// As the test harness uses the store.
#[test]
fn a_database_in_memory_outlasts_rollbacks_and_dropped_exports_between_calls_of_block_on() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let store = runtime.block_on(async {
        let store = Store::connect(&"sqlite::memory:".parse().unwrap()).await.unwrap();
        store.migrate().await.unwrap();
        store.with_zones(vec![ZoneName { name: "a".into(), start: true }]).await.unwrap()
    });
    for id in 1..=50 {
        let create = CreateCharacter { name: format!("Name {id}"), ..Default::default() };
        let account = id.to_string();
        runtime.block_on(store.create_character(&account, &create, id)).unwrap().unwrap();
        runtime.block_on(store.create_character(&account, &create, 100 + id)).unwrap().unwrap_err();
        let mut export = store.export();
        runtime.block_on(futures_util::StreamExt::next(&mut export)).unwrap().unwrap();
    }
    assert_eq!(runtime.block_on(futures_util::StreamExt::count(store.export())), 50);
    runtime.block_on(store.close());
}
