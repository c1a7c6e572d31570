//! What only keyed records do.

use throng::Code;
use throng_proto::v1::{KeyQuestion, ZoneNews, ZoneReply, zone_call, zone_reply};
use throng_tests::post_office::PostOffice;
use throng_world::engine::Shard;

use super::{Office, Post, key, office};
use crate::stage::{GROUND, secs};

fn ask(office: &mut Office, key: &str, question: &str, seconds: f32) -> Vec<String> {
    office.ground(|zone| zone.ask(key, question.into())).unwrap();
    office.run(secs(seconds));
    office.heard(GROUND)
}

#[test]
fn a_record_is_created_only_by_a_parcel_that_it_takes() {
    let (mut office, ada, _) = office();
    office.post(ada, &key("box:never"), &["first"]);
    office.post(ada, &key("box:1"), &["return", "wait"]);
    assert_eq!(ask(&mut office, "box:1", "", 0.5), ["none"]);
    assert_eq!(office.text(&office.address(ada)).unwrap(), "back: first\nback: return\n");
    assert!(office.saved_keyed_records().is_empty());
    office.post(ada, &key("box:2"), &["1", "timer 5", "delete", "2"]);
    office.run(secs(6.0));
    assert_eq!(office.text(&key("box:2")).unwrap(), "2\n");
    office.post(ada, &key("box:2"), &["delete"]);
    assert_eq!(office.text(&key("box:2")), None);
    office.post(ada, &key("box:2"), &["3"]);
    assert_eq!(office.text(&key("box:2")).unwrap(), "3\n");
}

#[test]
fn a_timer_outlasts_crashes_and_unloading_and_rings_once() {
    let (mut office, ada, _) = office();
    let to = key("box:1");
    office.post(ada, &to, &["timer 4", "timer 100"]);
    for _ in 0..30 {
        office.run(secs(0.25));
        office.crash_keyed_record("box:1");
    }
    office.run(secs(90.0));
    assert_eq!(office.text(&to).unwrap(), "timer 4\ntimer 100\nrang 4\n");
    office.run(secs(1.5));
    assert_eq!(office.text(&to).unwrap(), "timer 4\ntimer 100\nrang 4\nrang 100\n");
}

#[test]
fn a_timer_that_fails_is_undone_and_due_again_in_a_minute() {
    let (mut office, ada, _) = office();
    office.post(ada, &key("box:1"), &["timer 13", "timer 14"]);
    office.run(secs(70.0));
    assert_eq!(office.warnings().len(), 1);
    office.run(secs(3.0));
    assert_eq!(office.warnings().len(), 2);
    assert_eq!(office.text(&key("box:1")).unwrap(), "timer 13\ntimer 14\nrang 14\n");
}

#[test]
fn a_question_sees_only_what_is_committed() {
    let (mut office, ada, _) = office();
    office.post(ada, &key("box:1"), &["1"]);
    office.set_database_delay(secs(0.5));
    office.try_post(ada, &key("box:1"), "2").unwrap();
    let mut answers = Vec::new();
    for _ in 0..50 {
        for answer in ask(&mut office, "box:1", "", 0.05) {
            assert!(
                office.text(&key("box:1")).unwrap().starts_with(&answer),
                "{answer:?} is not committed"
            );
            answers.push(answer);
        }
    }
    answers.dedup();
    assert_eq!(answers, ["1\n", "1\n2\n"]);
}

#[test]
fn a_question_without_an_answer_ends_within_5_s() {
    let (mut office, ada, _) = office();
    office.post(ada, &key("box:large"), &["grow 16384"]);
    assert_eq!(ask(&mut office, "box:large", "", 0.5), ["no answer"]);
    assert_eq!(ask(&mut office, "box:1", "panic", 0.5), ["no answer"]);
    office.network().loss = 1.0;
    assert_eq!(ask(&mut office, "box:1", "", 4.5), [""; 0]);
    office.run(secs(0.6));
    assert_eq!(office.heard(GROUND), ["no answer"]);
    assert_eq!(
        office.ground(|zone| zone.ask("box:1", vec![0; 4097])).unwrap_err().code(),
        Code::OVER_LIMIT
    );
}

#[test]
fn many_messages_share_a_commit() {
    let (mut office, ada, _) = office();
    office.transactions();
    office.post(ada, &key("box:1"), &["1"; 400]);
    let writes =
        office.transactions().into_iter().flatten().filter(|record| record.name == "box:1");
    assert_eq!((writes.count(), office.text(&key("box:1")).unwrap().len()), (1, 800));
}

#[test]
fn shards_spread_over_the_replicas_and_outlive_one() {
    let (mut office, ada, _) = office();
    let second = office.add_replica();
    let post_to_all = |office: &mut Office, order| {
        (0..100).for_each(|number| {
            office.try_post(ada, &key(&format!("box:{number}")), order).unwrap()
        });
        office.run(secs(8.0));
        let directory = office.with_store(async |store| store.directory().await).unwrap();
        let shards = directory
            .zones
            .iter()
            .filter(|zone| zone.lease.as_ref().unwrap().zone.starts_with('#'));
        shards.filter(|shard| shard.replica == second).count()
    };
    assert_eq!(post_to_all(&mut office, "1"), 8);
    office.kill_replica(second);
    assert_eq!(post_to_all(&mut office, "2"), 0);
    assert_eq!(Vec::from_iter(office.saved_keyed_records().into_values()), [b"1\n2\n"; 100]);
}

#[test]
fn a_record_has_1_024_timers_and_a_message_16_publications() {
    let (mut office, ada, _) = office();
    office.ground(|zone| zone.subscribe_zone("news")).unwrap();
    office.post(ada, &key("box:1"), &["timers 1025", "timers 1024", "publish 17", "publish 16"]);
    assert_eq!(office.text(&key("box:1")).unwrap(), "timers 1024\npublish 16\n");
    assert_eq!(office.heard(GROUND), ["news: from a box"; 16]);
}

#[test]
fn a_key_s_inbox_holds_10_000_parcels() {
    let (mut office, ada, _) = office();
    (0..10_001).for_each(|_| office.try_post(ada, &key("counter:1"), "1").unwrap());
    office.run(secs(0.5));
    assert_eq!(office.text(&office.address(ada)).unwrap(), "back: 1\n");
}

#[test]
fn a_shard_unloads_what_is_idle_and_keeps_10_000_keys_and_4_096_questions_at_most() {
    let mut shard = Shard::new(&<PostOffice>::default(), "#0", 1);
    let mut serve = |questions: std::ops::Range<u64>, unix_ms| {
        let question = |number| KeyQuestion {
            zone: GROUND.into(),
            number,
            key: format!("box:{number}"),
            data: Default::default(),
        };
        shard.pushed(
            ZoneNews { questions: questions.map(question).collect(), ..Default::default() },
            unix_ms,
        );
        let mut unanswered = 0;
        while let calls @ [_, ..] = &shard.poll(unix_ms, false).calls[..] {
            for call in calls {
                let kind = match &call.kind {
                    Some(zone_call::Kind::Relay(batch)) => {
                        unanswered += batch.news[0]
                            .answers
                            .iter()
                            .filter(|answer| answer.data.is_none())
                            .count();
                        None
                    }
                    Some(zone_call::Kind::Load(_)) => {
                        Some(zone_reply::Kind::Loaded(Default::default()))
                    }
                    _ => Some(zone_reply::Kind::Fetched(Default::default())),
                };
                shard.replied(call, Some(ZoneReply { kind }), unix_ms);
            }
        }
        (shard.loaded_count(), unanswered)
    };
    assert_eq!(serve(0..4100, 0), (4096, 4));
    assert_eq!(serve(5000..9000, 1), (8096, 0));
    assert!((7500..=10_000).contains(&serve(9000..13_000, 2).0));
    assert_eq!(serve(0..0, 60_002), (0, 0));
}
