//! The SQL of parcels, keyed records and instances, on PostgreSQL and on SQLite.

use std::time::Duration;

use throng_persistence::store::{Retention, Template};
use throng_proto::{
    Code,
    v1::{
        Address, CommitGroup, CommitRequest, CreateCharacter, Destination, FetchRequest,
        GrantRequest, Lease, OperatorRequest, Parcel, ParcelOutcome, Write, operator_request,
        parcel_outcome::Kind,
        write::Operation::{Create, Release, Update},
    },
};

use crate::store::{Database, on_both, write};

on_both! {
    a_group_whose_parcel_is_gone_or_another_s_is_refused
    only_the_current_claimant_is_offered_a_parcel
    a_parcel_whose_receiver_release_0_1_deletes_goes_back
    a_parcel_that_the_database_objects_to_three_times_is_set_aside
    parcels_that_are_set_aside_fill_no_inbox
    an_idempotency_key_sends_one_parcel_for_as_long_as_it_is_kept
    two_zones_can_send_to_each_other_and_port_to_one_key_at_once
    a_copy_that_no_replica_can_run_lets_its_characters_and_entities_out
}

pub(crate) fn parcel(id: u64, from: u64, to: Address) -> Parcel {
    Parcel {
        id,
        from: Some(Address::of_record(from)),
        to: Some(to),
        data: "goods".into(),
        unix_ms: 1,
        ..Default::default()
    }
}

/// An update of a record under its first claim, with what it has done with these parcels.
pub(crate) fn handling(record: u64, version: u64, kind: Kind, parcels: &[u64]) -> CommitGroup {
    let outcome =
        |parcel: &u64| ParcelOutcome { parcel: *parcel, kind: kind.into(), reason: String::new() };
    CommitGroup {
        writes: vec![write(Update, record, 1, version)],
        outcomes: parcels.iter().map(outcome).collect(),
        ..Default::default()
    }
}

impl Database {
    pub(crate) async fn commit_groups(
        &self,
        lease: &Lease,
        number: u64,
        groups: Vec<CommitGroup>,
    ) -> Vec<u32> {
        let reply = self
            .store
            .commit(&CommitRequest { lease: Some(lease.clone()), number, groups })
            .await
            .unwrap();
        assert!(!reply.lease_lost);
        reply.refused
    }

    /// From record 1, in commit 2.
    async fn send(&self, ids: impl IntoIterator<Item = u64>, to: Address) {
        let sent = ids.into_iter().map(|id| parcel(id, 1, to.clone())).collect();
        assert_eq!(
            self.commit_groups(&self.lease, 2, vec![CommitGroup { sent, ..Default::default() }])
                .await,
            [0; 0]
        );
    }

    async fn offers(&self, lease: &Lease, record: u64) -> Vec<Parcel> {
        let request = FetchRequest { records: vec![record], ..Default::default() };
        self.store
            .fetch(lease, &request)
            .await
            .unwrap()
            .offers
            .into_iter()
            .filter_map(|offer| offer.parcel)
            .collect()
    }

    async fn parcel_counts(&self) -> [u64; 3] {
        let request = OperatorRequest {
            kind: Some(operator_request::Kind::ListParcels(String::new())),
            ..Default::default()
        };
        let counts = self.store.operate(&request, 0).await.unwrap().0.parcel_counts;
        ["new", "waiting", "set aside"].map(|state| counts[state])
    }
}

async fn a_group_whose_parcel_is_gone_or_another_s_is_refused(postgres: bool) {
    let db = Database::new(postgres, 3).await;
    db.send([10, 11], Address::of_record(2)).await;
    let groups = vec![handling(2, 2, Kind::Taken, &[10]), handling(3, 2, Kind::Taken, &[11])];
    for _ in 0..2 {
        assert_eq!(db.commit_groups(&db.lease, 3, groups.clone()).await, [1]);
    }
    assert_eq!(
        db.commit_groups(&db.lease, 4, vec![handling(2, 3, Kind::Taken, &[11, 10])]).await,
        [0]
    );
    assert_eq!(
        db.commit_groups(&db.lease, 5, vec![handling(2, 4, Kind::Taken, &[11, 11])]).await,
        [0]
    );
    assert_eq!([db.body(2).await.unwrap(), db.body(3).await.unwrap()], ["v2", "v1"]);
    let [left] = &db.offers(&db.lease, 2).await[..] else { panic!() };
    assert!(left.id == 11 && left.singly);
}

async fn only_the_current_claimant_is_offered_a_parcel(postgres: bool) {
    let db = Database::new(postgres, 2).await;
    db.send(1..=600, Address::of_record(2)).await;
    let next = db.store.take_lease(&db.lease, 1).await.unwrap().unwrap();
    assert_eq!(db.offers(&next, 2).await, []);
    let claim = throng_proto::v1::ClaimRequest { lease: Some(next.clone()), ..db.claim(&[1, 2]) };
    assert_eq!(db.store.claim(&claim).await.unwrap().with_parcels, [2]);
    assert_eq!(db.offers(&db.lease, 2).await, []);
    let request = FetchRequest { records: vec![2], except: vec![1], ..Default::default() };
    let reply = db.store.fetch(&next, &request).await.unwrap();
    assert!(reply.more && reply.offers.iter().all(|offer| offer.claim == 2));
    assert!(reply.offers.iter().map(|offer| offer.parcel.as_ref().unwrap().id).eq(2..=513));
}

async fn a_parcel_whose_receiver_release_0_1_deletes_goes_back(postgres: bool) {
    let db = Database::new(postgres, 2).await;
    db.send([10], Address::of_record(2)).await;
    assert!(!db.store.overview().await.unwrap().has_orphans);
    db.sql("DELETE FROM records WHERE id = 2").await;
    assert!(db.store.overview().await.unwrap().has_orphans);
    assert_eq!(db.store.return_orphans().await.unwrap().unwrap()[0].receivers, [1]);
    assert_eq!(
        db.offers(&db.lease, 1).await,
        [Parcel { returned: true, ..parcel(10, 2, Address::of_record(1)) }]
    );
    db.sql("DELETE FROM records WHERE id = 1").await;
    db.store.return_orphans().await.unwrap();
    assert_eq!(
        (db.parcel_counts().await, db.store.return_orphans().await.unwrap()),
        ([0, 0, 1], None)
    );
}

async fn a_parcel_that_the_database_objects_to_three_times_is_set_aside(postgres: bool) {
    let db = Database::new(postgres, 2).await;
    db.send([10, 11], Address::of_record(2)).await;
    db.poison().await;
    for (number, parcels) in [(3, &[10, 11][..]), (4, &[10]), (5, &[10]), (6, &[10])] {
        assert_eq!(db.parcel_counts().await, [2, 0, 0]);
        assert_eq!(
            db.commit_groups(&db.lease, number, vec![handling(2, number, Kind::Taken, parcels)])
                .await,
            [0]
        );
    }
    assert_eq!(
        (db.parcel_counts().await, db.store.overview().await.unwrap().parcels_set_aside),
        ([1, 0, 1], 1)
    );
}

async fn parcels_that_are_set_aside_fill_no_inbox(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    db.send(1..=10_000, Address::of_key("box")).await;
    let grant =
        GrantRequest { idempotency_key: "1".into(), to: "key:box".into(), ..Default::default() };
    assert_eq!(db.store.grant(&grant, 1).await.unwrap().unwrap_err().code, Code::INBOX_FULL.0);
    db.sql("UPDATE parcels SET state = 2, shard = '' WHERE id = 1").await;
    assert!(!db.store.grant(&grant, 1).await.unwrap().unwrap().0.repeated);
}

async fn an_idempotency_key_sends_one_parcel_for_as_long_as_it_is_kept(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    let store = db
        .store
        .clone()
        .with_retention(Retention { grants: Duration::from_secs(60), ..Default::default() });
    let grant = GrantRequest {
        idempotency_key: "order 1".into(),
        to: "id:1".into(),
        data: "gem".into(),
        ..Default::default()
    };
    let send = async |request: &GrantRequest| {
        store.grant(request, 1000).await.unwrap().map(|(reply, _)| reply)
    };
    let replies = futures_util::future::join_all((0..5).map(|_| send(&grant))).await;
    let replies: Vec<_> = replies.into_iter().map(Result::unwrap).collect();
    assert_eq!(
        replies.iter().filter(|reply| !reply.repeated && reply.parcel == replies[0].parcel).count(),
        1
    );
    assert_eq!(
        db.commit_groups(&db.lease, 2, vec![handling(1, 2, Kind::Taken, &[replies[0].parcel])])
            .await,
        [0; 0]
    );
    store.prune(61_000).await.unwrap();
    assert!(send(&grant).await.unwrap().repeated);
    for other in [
        GrantRequest { data: "gems".into(), ..grant.clone() },
        GrantRequest { to: "key:box".into(), ..grant.clone() },
    ] {
        assert_eq!(send(&other).await.unwrap_err().code, Code::IDEMPOTENCY_KEY_USED.0);
    }
    assert_eq!(db.parcel_counts().await, [0; 3]);
    store.prune(61_001).await.unwrap();
    assert!(!send(&grant).await.unwrap().repeated);
}

pub(crate) fn port(record: u64, claim: u64, version: u64, copy: &str, key: &str) -> Write {
    Write {
        zone: copy.into(),
        instance_key: Some(key.into()),
        ..write(Release, record, claim, version)
    }
}

async fn two_zones_can_send_to_each_other_and_port_to_one_key_at_once(postgres: bool) {
    let db = Database::new(postgres, 40).await;
    let other = db
        .store
        .take_lease(&Lease { zone: "b".into(), ..Default::default() }, 1)
        .await
        .unwrap()
        .unwrap();
    let created = CommitGroup {
        writes: (101..=140).map(|id| write(Create, id, 1, 1)).collect(),
        ..Default::default()
    };
    db.commit_groups(&other, 1, vec![created]).await;
    for round in 2..=40 {
        let commit = async |lease, own: u64, theirs: u64| {
            let writes = vec![
                write(Update, own + 1, 1, round),
                port(own + round, 1, 2, &format!("c#{own}-{round}"), &round.to_string()),
            ];
            let sent = vec![parcel(own + round, own + 1, Address::of_record(theirs + 1))];
            db.commit_groups(lease, round, vec![CommitGroup { writes, sent, ..Default::default() }])
                .await
        };
        assert_eq!(
            tokio::join!(commit(&db.lease, 0, 100), commit(&other, 100, 0)),
            (vec![], vec![])
        );
        let zone_of = async |id| db.store.record(id).await.unwrap().unwrap().zone;
        assert_eq!(zone_of(round).await, zone_of(100 + round).await);
    }
    assert_eq!(
        (db.store.directory().await.unwrap().zones.len(), db.parcel_counts().await),
        (2 + 39, [78, 0, 0])
    );
}

async fn a_copy_that_no_replica_can_run_lets_its_characters_and_entities_out(postgres: bool) {
    let db = Database::new(postgres, 1).await;
    let exit = Destination { zone: "b".into(), position: None };
    let with_template = db.store.clone().with_templates(vec![Template { name: "c".into(), exit }]);
    for (id, name) in [(7, "Ada"), (8, "Bob")] {
        db.store
            .create_character(
                name,
                &CreateCharacter { name: name.into(), ..Default::default() },
                id,
            )
            .await
            .unwrap()
            .unwrap();
    }
    db.store.claim(&db.claim(&[7, 8])).await.unwrap();
    assert_eq!(
        db.commit(2, vec![[1, 7, 8].map(|id| port(id, 1, 2, "c#1", "ours")).into()]).await,
        [0; 0]
    );
    with_template.retire_removed_copies(60_000).await.unwrap();
    assert_eq!(with_template.locate_character("Ada", 7).await.unwrap().zone, "c#1");
    assert_eq!(with_template.locate_character_during("Ada", 7, true).await.unwrap().zone, "b");

    db.store.retire_removed_copies(60_000).await.unwrap();
    assert_eq!(db.store.locate_character("Bob", 8).await.unwrap().zone, "a");
    let arrivals = db
        .store
        .fetch(&db.lease, &FetchRequest { with_arrivals: true, ..Default::default() })
        .await
        .unwrap()
        .arrivals;
    assert_eq!((arrivals, db.store.directory().await.unwrap().zones.len()), (vec![1], 2));
}
