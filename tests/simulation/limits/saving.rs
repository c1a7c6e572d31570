//! What may wait for a commit, and what one commit holds.

use throng::Code;
use throng_proto::v1::{TracedAction, session_input::Kind};

use super::{assert_room, bare::Bare};

#[test]
fn transfers_join_512_records_at_most_until_their_commit_is_sent() {
    let mut bare = Bare::new();
    let chests = bare.chests(513, 0);
    let pass_on = |bare: &mut Bare, index: usize| {
        bare.zone(|zone| {
            zone.transfer(chests[index], chests[index + 1], |_, taker| {
                *taker = 1;
                Ok(())
            })
        })
    };
    assert_room(511, Code::OVER_LIMIT, |index| pass_on(&mut bare, index));
    bare.zone(|zone| {
        assert_eq!(zone.data(chests[512]), Ok(&0));
        assert_room(0, Code::OVER_LIMIT, |_| zone.audit(Some(chests[0]), Some(chests[512]), "a"));
    });
    pass_on(&mut bare, 0).unwrap();
    let groups = bare.tick().commit.unwrap().groups;
    assert_eq!(groups.iter().map(|group| group.writes.len()).max(), Some(512));
    pass_on(&mut bare, 511).unwrap();
}

#[test]
fn receipts_and_audit_entries_are_bounded_in_each_group_and_in_all() {
    let mut bare = Bare::new();
    let chests = bare.chests(3, 0);
    bare.zone(|zone| {
        assert_room(50_000, Code::OVER_LIMIT, |_| zone.commit(chests[0]));
        assert_room(50_000, Code::SAVES_STALLED, |index| zone.commit(chests[1 + index % 2]));
        assert_room(50_000, Code::OVER_LIMIT, |_| zone.audit(Some(chests[0]), None, "a"));
        assert_room(50_000, Code::OVER_LIMIT, |_| zone.audit(Some(chests[1]), None, "a"));
    });
}

#[test]
fn a_commit_takes_no_further_group_after_16_mib_of_bodies_or_audit_entries() {
    for (body_bytes, entries) in [(128 << 10, 0), (0, 128)] {
        let mut bare = Bare::new();
        for chest in bare.chests(129, body_bytes) {
            for _ in 0..entries {
                bare.zone(|zone| zone.audit(Some(chest), None, &"a".repeat(1015)).unwrap());
            }
        }
        assert_eq!(bare.tick().commit.unwrap().groups.len(), 128);
        bare.0.committed(&[]);
        assert_eq!(bare.tick().commit.unwrap().groups.len(), 1);
    }
}

#[test]
fn saves_count_as_stalled_two_seconds_after_an_unanswered_commit() {
    let mut bare = Bare::new();
    bare.chests(1, 0);
    assert_room(40, Code::SAVES_STALLED, |_| {
        bare.tick();
        bare.zone(|zone| zone.require_saves())
    });
}

#[test]
fn a_commit_names_16_traces_of_each_group() {
    let mut bare = Bare::new();
    bare.players(1);
    for number in 1..=17 {
        let traceparent = format!("00-{number:032x}-{number:016x}-01");
        bare.input(1, Kind::Action(TracedAction { traceparent, ..Default::default() }));
    }
    assert_eq!(bare.tick().commit.unwrap().traceparents.len(), 16);
}
