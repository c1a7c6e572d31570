//! Topics, and finding characters.

use throng::{Code, RecordId, client::Event, testing::PlayerId};

use super::{Office, Post, office};
use crate::stage::{GROUND, secs};

fn lines(office: &mut Office, player: PlayerId) -> Vec<String> {
    let line = |event| match event {
        Event::Topic { topic, from, text, data, .. } => {
            Some(format!("{topic} {from}: {text}{}", String::from_utf8(data).unwrap()))
        }
        _ => None,
    };
    office.events(player).into_iter().filter_map(line).collect()
}

#[test]
fn subscribers_in_every_zone_hear_a_message_once_and_it_touches_no_table() {
    let (mut office, ada, bob) = office();
    let (deaf, old) = (office.join("Deaf"), office.connect_without_capabilities("Old"));
    office.port(bob, "marsh");
    for player in [ada, bob, old] {
        let (zone, entity) = (office.zone_of(player).to_owned(), office.entity(player));
        office.with_zone(&zone, |_, zone| zone.subscribe(entity, "news")).unwrap();
    }
    office.with_zone("lair", |_, zone| zone.subscribe_zone("news")).unwrap();
    office.set_database_delay(secs(60.0));
    let speaker = office.entity(ada);
    office
        .ground(|zone| {
            zone.say(speaker, "news", " <b>hello</b> ").and(zone.publish(
                None,
                "news",
                b"dawn".into(),
            ))
        })
        .unwrap();
    office.run(secs(0.3));
    for player in [ada, bob] {
        assert_eq!(lines(&mut office, player), ["news Ada: <b>hello</b>", "news : dawn"]);
    }
    assert_eq!([lines(&mut office, deaf), lines(&mut office, old)], [[""; 0]; 2]);
    assert_eq!(office.heard("lair"), ["news: <b>hello</b>", "news: dawn"]);

    office.ground(|zone| {
        zone.unsubscribe(speaker, "news");
        zone.say(speaker, "news", "again").unwrap();
    });
    office.run(secs(0.3));
    assert_eq!([lines(&mut office, ada).len(), lines(&mut office, bob).len()], [0, 1]);
}

#[test]
fn topics_are_under_the_chat_limits_and_their_own() {
    let (mut office, ada, bob) = office();
    let (ada, bob) = (office.entity(ada), office.entity(bob));
    office.ground(|zone| {
        assert_eq!(zone.say(ada, "news", "a\nb").unwrap_err().code(), Code::BAD_CHAT);
        assert_eq!(zone.say(ada, "", "hello").unwrap_err().code(), Code::BAD_KEY);
        assert_eq!(zone.publish(None, "news", vec![0; 1025]).unwrap_err().code(), Code::OVER_LIMIT);
        assert_eq!((0..99).take_while(|_| zone.say(ada, "news", "hello").is_ok()).count(), 10);
        assert_eq!(
            (0..99).take_while(|_| zone.publish(None, "news", vec![0; 1024]).is_ok()).count(),
            70
        );
        assert_eq!(zone.say(bob, "news", "hello").unwrap_err().code(), Code::TOO_TALKATIVE);
        assert_eq!(
            (0..2000).take_while(|number| zone.subscribe(ada, &number.to_string()).is_ok()).count(),
            32
        );
        assert_eq!(
            (0..2000).take_while(|number| zone.subscribe_zone(&number.to_string()).is_ok()).count(),
            1024
        );
    });
}

#[test]
fn a_zone_delivers_128_messages_a_tick_and_keeps_1_024() {
    let (mut office, ..) = office();
    office.ground(|zone| zone.subscribe_zone("news")).unwrap();
    let message =
        Some(throng_proto::v1::TopicMessage { topic: "news".into(), ..Default::default() });
    let publications = vec![throng_proto::v1::Publication { message, speaker: 0 }; 2000];
    office.world(GROUND).pushed(throng_proto::v1::ZoneNews { publications, ..Default::default() });
    office.tick();
    assert_eq!(office.heard(GROUND).len(), 128);
    office.run(secs(2.0));
    assert_eq!(office.heard(GROUND).len(), 1024 - 128);
}

#[test]
fn characters_are_found_offline_too_and_a_hidden_one_looks_offline() {
    let (mut office, ada, bob) = office();
    let (gone, sneak) = (office.join("Gone"), office.join("Sneak"));
    office.log_out(gone);
    office.port(bob, "marsh");
    office.port(sneak, "marsh");
    let (near, far) = (office.entity(ada), office.entity(sneak));
    office.with_zone("marsh", |_, zone| zone.set_hidden(far, true)).unwrap();
    office.run(secs(0.3));
    let records = [
        office.record(sneak),
        office.record(bob),
        RecordId(7),
        office.record(gone),
        office.record(ada),
    ];
    office.ground(|zone| {
        for name in [" bOB", "gone", "Nobody"] {
            zone.find_character(name).unwrap();
        }
        zone.find_characters(&records).unwrap();
        assert_eq!(zone.find_characters(&[RecordId(7); 513]).unwrap_err().code(), Code::OVER_LIMIT);
        assert_eq!(zone.find_character("a\0").unwrap_err().code(), Code::NO_SUCH_PLAYER);
    });
    office.tick();
    office.ground(|zone| zone.set_hidden(near, true)).unwrap();
    office.run(secs(0.3));
    let all = "Sneak in no zone, Bob in marsh, Gone in no zone, Ada in no zone";
    assert_eq!(office.heard(GROUND), ["Bob in marsh", "Gone in no zone", "", all]);
}

#[test]
fn a_panic_over_a_message_or_a_retirement_restarts_no_zone() {
    let (mut office, ada, bob) = office();
    let (speaker, traveller, epoch) =
        (office.entity(ada), office.entity(bob), office.lease(GROUND).epoch);
    office.ground(|zone| {
        zone.subscribe(speaker, "news").and(zone.subscribe_zone("news")).unwrap();
        zone.say(speaker, "news", "panic").and(zone.say(speaker, "news", "calm")).unwrap();
        zone.port_to_instance(traveller, "crypt", "1", None).unwrap();
    });
    office.run(secs(1.0));
    assert_eq!(
        (lines(&mut office, ada), office.lease(GROUND).epoch),
        (vec!["news Ada: calm".to_owned()], epoch)
    );
    let copy = office.zone_of(bob).to_owned();
    office.with_zone(&copy, |_, zone| zone.retire()).unwrap();
    office.run(secs(1.0));
    assert!(office.instances().is_empty());
}
