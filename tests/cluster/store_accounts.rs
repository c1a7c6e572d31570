//! Names, bans, history and support in SQL, on PostgreSQL and on SQLite.

use std::time::Duration;

use prost::Message;
use throng_persistence::store::Retention;
use throng_platform::process::unix_ms;
use throng_proto::{
    first_transfer,
    v1::{
        AuditEntry, BansRequest, CreateCharacter, PartyRequests, RecordBody, Restore,
        SetBanRequest, SupportReply, SupportRequest, TransferEntry, party_request,
        set_ban_request::Target, support_request::Kind, write::Operation,
    },
};

use crate::{
    store::{Database, on_both, save, write},
    store_parties::{exchange, requests},
};

const DAY_MS: u64 = 24 * 3600 * 1000;

on_both! {
    no_new_name_passes_for_another_and_stored_lookalikes_stay
    a_text_that_could_mean_two_records_is_refused
    a_restore_lists_unaudited_transfers_and_refuses_a_list_with_a_gap_or_over_5_000
    a_restore_lists_what_was_audited_while_its_point_was_on_the_way
    support_shuts_out_older_saves
    a_deleted_character_comes_back_for_30_days_and_audit_rows_stay_unless_told
    the_newest_5_000_bans_are_listed
    a_party_request_that_comes_again_is_carried_out_once
}

async fn create(db: &Database, name: &str, id: u64) -> Result<(), String> {
    let create = CreateCharacter { name: name.into(), ..Default::default() };
    db.store
        .create_character(&format!("account {id}"), &create, id)
        .await
        .unwrap()
        .map_err(|refusal| refusal.name)
}

async fn support(
    db: &Database,
    character: &str,
    kind: Kind,
    now_ms: u64,
) -> Result<SupportReply, String> {
    let request = SupportRequest { character: character.into(), by: "gm".into(), kind: Some(kind) };
    let reply = db.store.support(&request, false, now_ms).await.unwrap().unwrap();
    reply.refusal.clone().map_or(Ok(reply), |refusal| Err(refusal.detail))
}

/// Commits character 10, at the version after `number`, with these of its transfers, counted from 1.
async fn commit_transfers(
    db: &Database,
    number: u64,
    operation: Operation,
    transfers: impl Iterator<Item = u64>,
    last: u64,
) {
    let mut write = write(operation, 10, 1, number + 1);
    let body =
        RecordBody { format: 1, last_transfer: first_transfer(1) + last, ..Default::default() };
    write.record.as_mut().unwrap().body = body.encode_to_vec().into();
    let mut request = db.request(number, vec![vec![write]]);
    let entry = |number| TransferEntry {
        record: 10,
        number: first_transfer(1) + number,
        unix_ms: unix_ms(),
        other: 1,
        ..Default::default()
    };
    request.groups[0].transfers = transfers.map(entry).collect();
    assert_eq!(db.store.commit(&request).await.unwrap().refused, [0; 0]);
}

async fn no_new_name_passes_for_another_and_stored_lookalikes_stay(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    let (latin, cyrillic) = tokio::join!(create(&db, "Ada", 10), create(&db, "\u{410}da", 11));
    assert!(latin.is_ok() != cyrillic.is_ok());
    db.sql(
        "INSERT INTO records SELECT column1, 0, 'a', 0, 0, 1, 0, body FROM (VALUES (20), (21)) AS ids, records WHERE id = 1;
         INSERT INTO characters VALUES (20, 'old', 0, 'Coco', 'coco'), (21, 'old', 1, 'Coco\u{3164}', 'coco\u{1160}')",
    )
    .await;
    db.store.add_missing_skeletons(u64::MAX).await.unwrap();
    assert_eq!(create(&db, "\u{421}\u{43e}\u{441}\u{43e}", 12).await, Err("NAME_TAKEN".into()));
    assert_eq!(db.store.claim(&db.claim(&[20, 21])).await.unwrap().records.len(), 2);
}

async fn a_text_that_could_mean_two_records_is_refused(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    create(&db, "Ada", 10).await.unwrap();
    create(&db, "10", 11).await.unwrap();
    let find = async |text| db.store.record_id(text).await.unwrap().map_err(|refusal| refusal.name);
    assert_eq!(
        [find("10").await, find("id:10").await, find("name:10").await, find("11").await],
        [Err("BAD_COMMAND".into()), Ok(10), Ok(11), Ok(11)]
    );
}

async fn a_restore_lists_unaudited_transfers_and_refuses_a_list_with_a_gap_or_over_5_000(
    postgres: bool,
) {
    let db = Database::new(postgres, 1).await;
    create(&db, "Ada", 10).await.unwrap();
    db.store.claim(&db.claim(&[10])).await.unwrap();
    commit_transfers(&db, 2, Operation::Update, 1..=1, 1).await;
    let list = async || {
        let restore = Restore { unix_ms: unix_ms(), confirmation: String::new() };
        support(&db, "Ada", Kind::Restore(restore), unix_ms())
            .await
            .map(|reply| reply.dealings.len())
    };
    commit_transfers(&db, 3, Operation::Update, 2..=5001, 5001).await;
    assert_eq!(list().await, Ok(5000));
    commit_transfers(&db, 4, Operation::Update, 5002..=5002, 5002).await;
    assert!(list().await.unwrap_err().contains("over 5000"));
    db.sql("DELETE FROM transfers WHERE number % 2 = 0").await;
    assert!(list().await.unwrap_err().contains("pruned"));
    while db.store.prune(unix_ms() + 14 * DAY_MS + 1000).await.unwrap() > 0 {}
    assert!(list().await.unwrap_err().contains("no restore point"));
}

async fn a_restore_lists_what_was_audited_while_its_point_was_on_the_way(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    create(&db, "Ada", 10).await.unwrap();
    db.store.claim(&db.claim(&[10])).await.unwrap();
    let start_ms = unix_ms() - 5000;
    for (number, what) in [(2, "in the point"), (3, "after it")] {
        let mut write = write(Operation::Update, 10, 1, number);
        write.record.as_mut().unwrap().body =
            RecordBody { format: 1, last_transfer: 1, ..Default::default() }.encode_to_vec().into();
        let mut request = db.request(number, vec![vec![write]]);
        let unix_ms = start_ms + 50 * number;
        request.groups[0].unix_ms = unix_ms;
        request.groups[0].audit.push(AuditEntry {
            giver: 10,
            unix_ms,
            what: what.into(),
            ..Default::default()
        });
        db.store.commit(&request).await.unwrap();
    }
    let restore = Restore { unix_ms: unix_ms(), confirmation: String::new() };
    let dealings = support(&db, "Ada", Kind::Restore(restore), unix_ms()).await.unwrap().dealings;
    assert_eq!(dealings.iter().map(|dealing| &dealing.what).collect::<Vec<_>>(), ["after it"]);
}

async fn support_shuts_out_older_saves(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    create(&db, "Ada", 10).await.unwrap();
    db.store.claim(&db.claim(&[10])).await.unwrap();
    db.sql("UPDATE zones SET epoch = epoch + 1").await;
    let request = SupportRequest {
        character: "Ada".into(),
        by: "gm".into(),
        kind: Some(Kind::Rename("Eve".into())),
    };
    assert_eq!(db.store.support(&request, false, 1).await.unwrap(), None);
    assert_eq!(db.store.support(&request, true, 1).await.unwrap().unwrap().name, "Eve");
    assert_eq!(db.store.write_saves(&[save(10, 1, 99)]).await.unwrap().applied, 0);
}

async fn a_deleted_character_comes_back_for_30_days_and_audit_rows_stay_unless_told(
    postgres: bool,
) {
    let db = Database::new(postgres, 1).await;
    create(&db, "Ada", 10).await.unwrap();
    db.store.delete_character("account 10", 10).await.unwrap().unwrap();
    create(&db, "Ada", 11).await.unwrap();
    let undelete = async |name: &str, days| {
        support(&db, "Ada", Kind::Undelete(name.into()), unix_ms() + days * DAY_MS + 1).await
    };
    assert!(undelete("Eve", 30).await.unwrap_err().contains("can still be undeleted"));
    assert!(undelete("", 29).await.unwrap_err().contains("taken"));
    assert_eq!(undelete("Eve", 29).await.unwrap().id, 10);

    let mut request = db.request(2, vec![vec![write(Operation::Update, 1, 1, 2)]]);
    request.groups[0].audit = [1000, 2 * DAY_MS]
        .map(|unix_ms| AuditEntry { giver: 1, unix_ms, ..Default::default() })
        .into();
    db.store.commit(&request).await.unwrap();
    assert_eq!(db.store.prune(2 * DAY_MS).await.unwrap(), 0);
    let pruning = db.store.clone().with_retention(Retention {
        audit: Some(Duration::from_millis(DAY_MS)),
        ..Default::default()
    });
    assert_eq!(
        (pruning.prune(2 * DAY_MS).await.unwrap(), db.store.history(1, 10).await.unwrap().len()),
        (1, 1)
    );
}

async fn the_newest_5_000_bans_are_listed(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    db.sql("WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 5000) INSERT INTO bans SELECT 'old ' || n, n, 0, '', '' FROM numbers").await;
    let request =
        SetBanRequest { target: Some(Target::Account("new".into())), ..Default::default() };
    db.store.set_ban(&request, 9000).await.unwrap().unwrap();
    let bans = db.store.bans(&BansRequest::default(), 9000).await.unwrap();
    assert_eq!(
        (bans.len(), bans[0].account.as_str(), bans[4999].account.as_str()),
        (5000, "new", "old 2")
    );
}

async fn a_party_request_that_comes_again_is_carried_out_once(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    for (name, id) in [("Ada", 10), ("Bob", 11)] {
        create(&db, name, id).await.unwrap();
    }
    db.store.claim(&db.claim(&[10, 11])).await.unwrap();
    let numbered = |number, character, kind| PartyRequests {
        epoch: 1,
        number,
        ..requests("a", [(character, kind)])
    };
    let invite = numbered(1, 10, party_request::Kind::Invite("Bob".into()));
    let first = exchange(&db.store, &invite).await.news;
    assert_eq!(exchange(&db.store, &invite).await.news, first);
    let accept = numbered(2, 11, party_request::Kind::Accept(first.rosters[0].party));
    let joined = exchange(&db.store, &accept).await.news;
    assert_eq!(
        (exchange(&db.store, &accept).await.news, joined.rosters[0].members.len()),
        (joined.clone(), 2)
    );
}
