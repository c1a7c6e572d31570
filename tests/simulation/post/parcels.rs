//! The rules that hold for every receiver.

use throng::{Account, Address, Code, NewEntity, RecordId, Refusal, Vec3};
use throng_proto::v1::GrantRequest;

use super::{Post, key, office};
use crate::stage::{GROUND, secs};

/// Runs a case with a character as the receiver, and with a keyed record.
fn on_both(case: impl Fn(&mut super::Office, throng::testing::PlayerId, &Address)) {
    for is_keyed in [false, true] {
        let (mut office, ada, bob) = office();
        let to = if is_keyed { key("box:1") } else { office.address(bob) };
        let epoch = office.lease(GROUND).epoch;
        case(&mut office, ada, &to);
        assert_eq!(
            office.text(&key("box:undone")),
            None,
            "a parcel was sent by a rule that was undone"
        );
        assert_eq!(office.lease(GROUND).epoch, epoch);
    }
}

#[test]
fn only_a_taken_parcel_leaves_a_trace_and_the_others_block_nothing() {
    on_both(|office, ada, to| {
        office.post(ada, to, &["1", "wait", "2", "return", "panic", "3", "fail", "4"]);
        assert_eq!(office.text(to).unwrap(), "1\n2\n3\n4\n");
        assert_eq!(office.text(&office.address(ada)).unwrap(), "back: return\n");
        let left: Vec<_> =
            office.parcels().into_iter().map(|row| (row.state, row.failures, row.reason)).collect();
        let expected = [
            ("set aside", 3, "the rules have panicked"),
            ("set aside", 3, "the rules have failed: a parcel asked for it"),
            ("waiting", 0, "the rules have left it waiting"),
        ];
        assert_eq!(
            left,
            expected.map(|(state, failures, reason)| (
                state.to_owned(),
                failures,
                reason.to_owned()
            ))
        );
        office.post(ada, to, &["open"]);
        assert_eq!(office.text(to).unwrap(), "1\n2\n3\n4\nopen\nwait\n");
    });
}

#[test]
fn a_parcel_that_would_put_its_receiver_over_the_size_limit_waits() {
    on_both(|office, ada, to| {
        let grow =
            format!("grow {}", if matches!(to, Address::Key(_)) { 600 << 10 } else { 150 << 10 });
        office.post(ada, to, &[&grow, &grow, "small"]);
        assert_eq!(office.text(to).unwrap().replace('x', ""), format!("{grow}\nsmall\n"));
        assert!(office.parcels()[0].reason.contains("would be over"));
        office.post(ada, to, &["clear"]);
        assert_eq!(office.text(to).unwrap().replace('x', ""), format!("{grow}\n"));
        assert_eq!((office.parcels().len(), office.warnings()), (0, &[][..]));
    });
}

#[test]
fn a_returned_parcel_never_returns_again() {
    on_both(|office, ada, to| {
        office.post(ada, to, &["bounce"]);
        let [row] = &office.parcels()[..] else { panic!() };
        assert!(
            row.state == "set aside"
                && row.reason.contains("returned once already")
                && row.to_name == "Ada",
            "{row:?}"
        );
    });
}

#[test]
fn first_offers_keep_their_order_through_late_lost_and_repeated_replies() {
    on_both(|office, ada, to| {
        let faults = office.faults();
        (faults.database_jitter_ms, faults.lost_reply, faults.echo) = (300, 0.3, 0.5);
        office.network().loss = 0.05;
        let mut expected = String::new();
        for number in 0..1200 {
            office.try_post(ada, to, &number.to_string()).unwrap();
            expected += &format!("{number}\n");
            if number >= 700 && number % 4 == 0 {
                office.tick();
            }
        }
        office.run(secs(20.0));
        assert_eq!(office.text(to).unwrap(), expected);
        assert_eq!(office.warnings(), [""; 0]);
    });
}

#[test]
fn one_message_sends_1_024_parcels_at_most() {
    on_both(|office, ada, to| {
        office.post(ada, to, &["echo 1025", "echo 1024"]);
        assert_eq!(office.text(&key("box:echoes")).unwrap().lines().count(), 1024);
        assert!(office.parcels()[0].reason.contains("the limit is 1024"));
    });
}

#[test]
fn a_parcel_of_a_newer_schema_waits_without_being_shown() {
    on_both(|office, _, to| {
        let name = match to {
            Address::Key(key) => format!("key:{key}"),
            _ => "Bob".to_owned(),
        };
        let request = GrantRequest {
            idempotency_key: "1".into(),
            to: name,
            schema: 2,
            data: "new".into(),
            ..Default::default()
        };
        office.with_store(async |store| store.grant(&request, 1).await).unwrap().unwrap();
        office.grant("2", to, b"old".into()).unwrap();
        office.run(secs(1.0));
        assert_eq!(office.text(to).unwrap(), "old\n");
        assert!(office.parcels()[0].reason.contains("its schema is 2"));
    });
}

#[test]
fn parcels_wait_for_an_offline_character_and_waiting_ones_are_offered_on_arrival() {
    let (mut office, ada, bob) = office();
    let to = office.address(bob);
    office.post(ada, &to, &["wait"]);
    let entity = office.entity(bob);
    office.ground(|zone| *zone.edit(entity, throng::Save::Now).unwrap() += "open\n");
    office.log_out(bob);
    office.run(secs(1.0));
    office.post(ada, &to, &["later", "afterwards"]);
    assert_eq!(office.text(&to).unwrap(), "open\n");
    let epoch = office.lease(GROUND).epoch;
    office.join("Bob");
    office.run(secs(0.5));
    assert_eq!(office.text(&to).unwrap(), "open\nwait\nlater\nafterwards\n");
    assert!(
        office.warnings()[0].contains("panicked in took") && office.lease(GROUND).epoch == epoch
    );
}

#[test]
fn a_parcel_for_a_missing_deleted_or_full_receiver_goes_back_and_reloads_nobody() {
    let (mut office, ada, bob) = office();
    let (to, me) = (office.address(bob), office.address(ada));
    office.log_out(bob);
    office.run(secs(1.0));
    office.post(ada, &Address::Record(RecordId(7)), &["missing"]);
    office.post(ada, &to, &["held"; 1000]);
    office.post(ada, &to, &["too many"]);
    assert_eq!(office.text(&me).unwrap(), "back: missing\nback: too many\n");
    assert_eq!(office.grant("1", &to, Vec::new()).unwrap_err().code(), Code::INBOX_FULL);

    // With one of her own waiting, the returns are more than her inbox would take.
    office.post(ada, &me, &["wait"]);
    office.log_out(ada);
    office.delete_character(&Account::new("Bob"), office.record(bob)).unwrap();
    office.run(secs(4.0));
    office.join("Ada");
    office.run(secs(2.0));
    assert_eq!(office.text(&me).unwrap().matches("back: held").count(), 1000);
    assert_eq!((office.parcels().len(), office.warnings()), (1, &[][..]));
}

#[test]
fn a_parcel_that_cannot_go_back_is_set_aside() {
    let (mut office, _, bob) = office();
    let to = office.address(bob);
    office.ground(|zone| {
        let vendor = zone.spawn(NewEntity::creature(1, Vec3::ZERO), String::new()).unwrap();
        let chest =
            zone.spawn(NewEntity::inert(2, Vec3::ZERO).persistent(), String::new()).unwrap();
        for sender in [vendor, chest] {
            zone.send(sender, &to, |_| Ok("return".into())).unwrap();
        }
        zone.despawn(chest).unwrap();
    });
    office.run(secs(1.0));
    let mut reasons: Vec<String> = office.parcels().into_iter().map(|row| row.reason).collect();
    reasons.sort();
    assert_eq!(
        reasons,
        ["it came from the world", "its sender has been deleted"]
            .map(|end| format!("the rules have returned it, and {end}"))
    );
}

#[test]
fn a_refused_send_takes_nothing() {
    let (mut office, ada, _) = office();
    let entity = office.entity(ada);
    let send = |office: &mut super::Office, to: Address, packed: Result<usize, Refusal>| {
        let pack = |text: &mut String| {
            *text += "taken";
            packed.map(|bytes| vec![0; bytes])
        };
        office.ground(|zone| zone.send(entity, &to, pack)).unwrap_err().code()
    };
    assert_eq!(send(&mut office, key("box:1"), Ok((16 << 10) + 1)), Code::OVER_LIMIT);
    assert_eq!(
        send(&mut office, key("box:1"), Err(Refusal::with_code(Code::BUSY, ""))),
        Code::BUSY
    );
    assert_eq!(send(&mut office, Address::World, Ok(1)), Code::NO_SUCH_CHARACTER);
    for bad in ["crate:1", "", "box:\0", &format!("box:{}", "k".repeat(197))] {
        assert_eq!(send(&mut office, key(bad), Ok(1)), Code::BAD_KEY);
    }
    office.set_upgrading(true);
    office.tick();
    assert_eq!(send(&mut office, key("box:1"), Ok(1)), Code::UPGRADING);
    office.ground(|zone| {
        assert_eq!(zone.ask("box:1", Vec::new()).unwrap_err().code(), Code::UPGRADING);
        assert_eq!(
            zone.port_to_instance(entity, "crypt", "1", None).unwrap_err().code(),
            Code::UPGRADING
        );
        assert_eq!(zone.data(entity).unwrap(), "");
    });
}

#[test]
fn eight_mib_of_parcels_wait_for_a_commit_at_most() {
    let (mut office, ada, _) = office();
    let order = "x".repeat(16 << 10);
    let sent =
        (0..600).take_while(|_| office.try_post(ada, &key("box:never"), &order).is_ok()).count();
    assert!((500..=512).contains(&sent), "{sent}");
    assert_eq!(office.try_post(ada, &key("box:1"), "").unwrap_err().code(), Code::SAVES_STALLED);
    office.tick();
    office.try_post(ada, &key("box:1"), "").unwrap();
}

#[test]
fn parcels_wait_unharmed_while_an_old_replica_runs() {
    let (mut office, ada, bob) = office();
    office.set_upgrading(true);
    for (number, to) in [office.address(bob), key("box:1")].iter().enumerate() {
        office.grant(&number.to_string(), to, b"gift".into()).unwrap();
    }
    office.port(ada, "marsh");
    office.run(secs(10.0));
    assert_eq!((office.zone_of(ada), office.parcels().len()), ("marsh", 2));
    office.set_upgrading(false);
    office.run(secs(1.0));
    assert_eq!(
        [office.text(&office.address(bob)).unwrap(), office.text(&key("box:1")).unwrap()],
        ["gift\n"; 2]
    );
}

#[test]
fn a_parcel_whose_group_is_refused_three_times_is_set_aside_and_its_neighbours_are_taken() {
    let (mut office, ada, bob) = office();
    let to = office.address(bob);
    office.post(ada, &to, &["1", "swell", "2"]);
    office.run(secs(2.0));
    assert_eq!(office.text(&to).unwrap(), "1\n2\n");
    let [row] = &office.parcels()[..] else { panic!() };
    assert!(row.state == "set aside" && row.reason.contains("too large"), "{row:?}");
}

#[test]
fn a_zone_does_not_close_before_a_parcel_from_the_world_is_committed() {
    let (mut office, ..) = office();
    office.set_database_delay(secs(0.5));
    office.with_zone("lair", |_, zone| {
        let vendor = zone.spawn(NewEntity::creature(1, Vec3::ZERO), String::new()).unwrap();
        zone.send(vendor, &key("box:1"), |_| Ok("reward".into())).unwrap();
    });
    office.world("lair").close();
    assert!(!office.world("lair").is_closed());
}

#[test]
fn an_entity_in_an_empty_zone_gets_a_parcel_of_which_nobody_has_told() {
    let (mut office, ..) = office();
    let chest = office.with_zone("lair", |_, zone| {
        let chest = NewEntity::inert(2, Vec3::ZERO).persistent();
        let chest = zone.spawn(chest, String::new()).unwrap();
        zone.record(chest).unwrap()
    });
    office.run(secs(1.0));
    let to = Address::Record(chest);
    office.ground(|zone| {
        let vendor = zone.spawn(NewEntity::creature(1, Vec3::ZERO), String::new()).unwrap();
        zone.send(vendor, &to, |_| Ok("reward".into())).unwrap();
    });
    office.network().loss = 1.0;
    office.run(secs(0.25));
    office.network().loss = 0.0;
    office.run(secs(5.0));
    assert_eq!(office.text(&to).unwrap(), "");
    office.run(secs(56.0));
    assert_eq!(office.text(&to).unwrap(), "reward\n");
}
