//! What the Rust client takes from its game and from a server.

use prost::Message;
use throng::{
    Code,
    client::{Event, Session},
};
use throng_proto::v1::{
    Block, Effect, Entity, Frame, Placement, Slot, Snapshot, Tick, Trajectory, item::Kind,
};

fn enters(ids: impl Iterator<Item = u32>) -> Block {
    let entity = |id| Entity { id, trajectory: Some(Trajectory::default()), ..Default::default() };
    Block { enters: ids.map(entity).collect(), ..Default::default() }
}

fn tick(number: u32, block: Block) -> Tick {
    Tick { number, shared: vec![block], ..Default::default() }
}

/// A session at tick 1, which came at time 0.
fn seeing(block: Block) -> Session {
    let mut session = Session::new(50, 20.0);
    let snapshot = Snapshot { last: true, tick: Some(tick(1, block)), ..Default::default() };
    session.receive(Frame::from(Kind::Snapshot(snapshot)).encode_to_vec(), 0.0);
    assert!(!is_refused(&mut session));
    session
}

fn is_refused(session: &mut Session) -> bool {
    matches!(session.poll(0.0).pop(), Some(Event::Disconnected(error)) if error.code == Code::BAD_FRAME)
}

fn refuses(mut session: Session, block: Block) -> bool {
    session.receive(Frame::from(Kind::Tick(tick(2, block))).encode_to_vec(), 0.0);
    is_refused(&mut session)
}

#[test]
fn the_largest_action_and_command_fit_in_a_message() {
    let mut session = Session::new(50, 20.0);
    session.act(vec![1; 4080]).and(session.command(&"a".repeat(4080))).unwrap();
    assert!(session.outgoing(0.0).iter().all(|message| message.len() <= 4096));
    for refused in [session.act(vec![1; 4081]), session.command(&"a".repeat(4081))] {
        assert_eq!(refused.unwrap_err().code, Code::MESSAGE_TOO_LARGE);
    }
}

#[test]
fn a_view_or_an_effect_that_no_server_sends_is_a_bad_frame() {
    assert!(refuses(seeing(enters(1..=250_000)), enters(250_001..=250_001)));
    for (bytes, targets, is_bad) in
        [(1024, 1, false), (1025, 1, true), (0, 250_000, false), (0, 250_001, true)]
    {
        let (data, targets, amounts) = (vec![0; bytes].into(), vec![1; targets], vec![0; targets]);
        let effects = vec![Effect { data, targets, amounts, ..Default::default() }];
        assert_eq!(refuses(seeing(enters(1..2)), Block { effects, ..Default::default() }), is_bad);
    }
}

#[test]
fn a_million_changes_wait_to_be_drawn() {
    for (last, is_bad) in [(249_999, false), (250_000, true)] {
        // The one entity's enter waits too.
        let mut session = seeing(enters(1..2));
        for (number, count) in (2..).zip([250_000, 250_000, 250_000, last]) {
            let effects = vec![Effect {
                targets: vec![1; count],
                amounts: vec![0; count],
                ..Default::default()
            }];
            let block = Block { effects, ..Default::default() };
            session.receive(Frame::from(Kind::Tick(tick(number, block))).encode_to_vec(), 0.0);
        }
        assert_eq!(is_refused(&mut session), is_bad);
    }
}

#[test]
fn a_placement_that_is_not_finite_is_a_bad_frame() {
    let (mut session, placement) =
        (seeing(enters(1..2)), Placement { heading: f32::NAN, ..Default::default() });
    session.receive(Frame::from(Kind::Placement(placement)).encode_to_vec(), 0.0);
    assert!(is_refused(&mut session));
}

#[test]
fn an_entity_keeps_256_slots() {
    let mut block = enters(1..2);
    block.enters[0].slots = (0..257).map(|index| Slot { index, data: vec![1].into() }).collect();
    let mut session = seeing(block);
    session.poll(500.0);
    let entity = session.scene().entity(1).unwrap();
    assert_eq!([entity.slot(255), entity.slot(256)], [&[1][..], &[]]);
}

#[test]
fn the_drawing_delay_and_the_extrapolation_are_capped() {
    let mut session = seeing(enters(1..2));
    let mut receive = |number: u32, interval_ms, now_ms| {
        let frame = Frame { interval_ms, ..Kind::Tick(tick(number, Block::default())).into() };
        session.receive(frame.encode_to_vec(), now_ms);
    };
    // Tick 1 came on time. The others come 5 s late, and the last announces a long interval.
    (2..=50).for_each(|number| receive(number, 2001, 5000.0 + f64::from(number - 1) * 50.0));
    assert_eq!(session.scene().interval_ms(), 2000.0);
    session.poll(5000.0);
    assert_eq!(session.scene().time_ms(), 5050.0 - 500.0 - 2000.0 - 10.0);
    session.poll(60_000.0);
    assert_eq!(session.scene().delay_ms(), -150.0);
}
