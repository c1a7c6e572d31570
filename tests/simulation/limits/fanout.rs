//! What the gateway sends one viewer, and when it gives up on it.

use bytes::Bytes;
use prost::Message;
use throng::{Class, Motion};
use throng_gateway::fanout::{Counts, Limits, Pacer, ViewerTable};
use throng_proto::v1::{Broadcast, Frame, TickBatch, ViewerUpdate, item, viewer_update::End};
use throng_world::engine::{LinkId, Space, ViewerId, WorldConstants};

use crate::outlet::Recorder;

/// One viewer of a zone that sends whatever the test says.
struct Line {
    table: ViewerTable<Recorder>,
    client: Recorder,
    tick: u32,
    snapshots_asked: usize,
}

impl Line {
    fn joining() -> Self {
        let limits = Limits { tick_ms: 50, snapshot_bytes_per_second: 1 << 30 };
        let (mut table, client) = (ViewerTable::new("field", limits), Recorder::default());
        table.attach(0, client.clone());
        Self { table, client, tick: 0, snapshots_asked: 0 }
    }

    fn live(snapshot_bytes: usize) -> Self {
        let mut line = Self::joining();
        line.tick(ViewerUpdate { cell: Some(Default::default()), ..Default::default() });
        line.tick(ViewerUpdate { snapshot: true, ..personal(snapshot_bytes) });
        line.client.state().frames.clear();
        line
    }

    fn tick(&mut self, update: ViewerUpdate) -> Counts {
        self.tick += 1;
        let batch = TickBatch { number: self.tick, viewers: vec![update], ..Default::default() };
        self.table.serve(&batch, 1, |_| {
            self.snapshots_asked += 1;
            true
        })
    }

    fn is_too_slow(&self) -> bool {
        matches!(&self.client.state().end, Some(End::Goodbye(goodbye)) if goodbye.name == "TOO_SLOW")
    }
}

/// The gateway never looks inside these bytes.
fn personal(bytes: usize) -> ViewerUpdate {
    ViewerUpdate { personal: vec![vec![0; bytes].into()], ..Default::default() }
}

#[test]
fn a_silent_client_is_skipped_after_two_seconds_and_its_download_and_dropped_thirty_later() {
    for (snapshot_bytes, download_ticks) in [(0, 0), (100_000, 20), (2_000_000, 200)] {
        let mut line = Line::live(snapshot_bytes);
        let sent = (0..999).take_while(|_| line.tick(ViewerUpdate::default()).skips == 0).count();
        assert_eq!(sent, download_ticks + 42, "the write interval and one tick more than 2 s");
        (0..600).for_each(|_| _ = line.tick(ViewerUpdate::default()));
        assert!(!line.is_too_slow());
        line.tick(ViewerUpdate::default());
        assert!(line.is_too_slow());
    }
}

#[test]
fn a_client_whose_outbox_is_full_is_dropped() {
    let mut line = Line::live(0);
    line.client.state().is_full = true;
    line.tick(ViewerUpdate::default());
    assert!(line.is_too_slow());
}

#[test]
fn a_mebibyte_of_mail_waits_for_the_first_snapshot() {
    let mut line = Line::joining();
    for (bytes, is_too_much) in [(1 << 20, false), (1, true)] {
        line.tick(ViewerUpdate { mail: vec![0; bytes].into(), ..Default::default() });
        assert_eq!(line.is_too_slow(), is_too_much);
    }
}

#[test]
fn a_tick_over_a_mebibyte_is_replaced_by_a_snapshot() {
    let mut line = Line::live(0);
    assert_eq!((line.tick(personal((1 << 20) - 20)).frames, line.snapshots_asked), (1, 1));
    assert_eq!((line.tick(personal(1 << 20)).frames, line.snapshots_asked), (0, 2));
}

#[test]
fn writes_are_a_second_apart_at_most_and_come_early_at_a_mebibyte() {
    let mut line = Line::live(0);
    line.client.state().interval_ms = 1050;
    line.tick(ViewerUpdate::default());
    assert_eq!(Frame::decode(line.client.state().frames.remove(0)).unwrap().interval_ms, 1000);
    let frames = [(1 << 20) - 100, 100].map(|bytes| line.tick(personal(bytes)).frames);
    assert_eq!(frames, [0, 1]);

    let mut pacer = Pacer::new(50);
    assert_eq!((0..2000).map(|_| pacer.observe(9.0)).max(), Some(5), "250 ms for overload");
}

#[test]
fn snapshots_come_in_parts_under_60_000_bytes_and_in_turn_within_the_budget() {
    assert!(ticks_between_snapshots(false).iter().all(|ticks| *ticks >= 18));
    assert!(ticks_between_snapshots(true).iter().all(|ticks| *ticks <= 2));
}

/// Each snapshot is a second's budget.
fn ticks_between_snapshots(is_resuming: bool) -> [u32; 2] {
    let (mut space, link) = (Space::new(WorldConstants::default()), LinkId(0));
    let limits = Limits { tick_ms: 50, snapshot_bytes_per_second: 200_000 };
    let mut table = ViewerTable::new("field", limits);
    space.open_link(link);
    let clients = [0, 1, 2].map(|session| {
        let (body, client) =
            (space.spawn(0, Class::Player, Motion::default()), Recorder::default());
        client.state().is_resuming = is_resuming;
        table.attach(session, client.clone());
        space.attach(ViewerId { link, session }, body, Default::default());
        client
    });
    for _ in 0..12 {
        let largest = space.spawn(1, Class::Inert, Motion::default());
        (0..16).for_each(|slot| space.set_slot(largest, slot, Bytes::from(vec![1; 1024])));
    }
    let mut served = Vec::new();
    for tick in 0..60 {
        let batch = space.publish(1, 0).remove(0).1;
        let counts = table.serve(&batch, 1, |session| {
            space.request_snapshot(ViewerId { link, session });
            true
        });
        served.extend(vec![tick; counts.snapshots]);
    }
    assert_eq!(served.len(), 3);
    for client in clients {
        let sizes: Vec<usize> = client.state().frames.iter().map(Bytes::len).collect();
        assert!(sizes.iter().sum::<usize>() > 196_000 && sizes.iter().all(|size| *size < 60_000));
    }
    [served[1] - served[0], served[2] - served[1]]
}

#[test]
fn a_line_for_many_crosses_a_link_once_and_reaches_the_same_viewers_through_a_gateway_of_release_0_1()
 {
    for takes_broadcasts in [true, false] {
        let (mut space, link) = (Space::new(WorldConstants::default()), LinkId(0));
        let mut table =
            ViewerTable::new("field", Limits { tick_ms: 50, snapshot_bytes_per_second: 1 << 30 });
        space.open_link(link);
        if takes_broadcasts {
            space.allow_broadcasts(link);
        }
        let clients = [0, 1, 2, 3].map(|session| {
            let client = Recorder::default();
            table.attach(session, client.clone());
            client
        });
        // The last waits in the zone's queue while the lines are said.
        let admit = |space: &mut Space, session| {
            let body = space.spawn(0, Class::Player, Motion::default());
            space.attach(ViewerId { link, session }, body, Default::default());
        };
        (0..3).for_each(|session| admit(&mut space, session));
        let line = |text: &str| item::Kind::Announcement(text.repeat(100));
        space.broadcast(line("all"), None);
        space.broadcast(line("one"), Some(&[ViewerId { link, session: 1 }]));
        for tick in 0..4 {
            let batch = space.publish(1, 0).remove(0).1;
            if tick == 0 {
                assert_eq!(batch.encoded_len() < 900, takes_broadcasts);
                admit(&mut space, 3);
            }
            table.serve(&batch, 1, |session| {
                space.request_snapshot(ViewerId { link, session });
                true
            });
        }
        let heard = clients.map(|client| {
            let items = Frame::decode(client.state().frames.concat().as_slice()).unwrap().items;
            let is_heard = |text| items.iter().filter(|item| item.kind == Some(line(text))).count();
            ["all", "one"].map(is_heard)
        });
        assert_eq!(heard, [[1, 0], [1, 1], [1, 0], [0, 0]]);
    }
}

#[test]
fn others_talk_does_not_end_a_long_wait_for_the_first_snapshot() {
    let mut line = Line::joining();
    line.tick(ViewerUpdate { cell: Some(Default::default()), ..Default::default() });
    let talk = Broadcast { frame: vec![0; 1 << 16].into(), everyone: true, sessions: Vec::new() };
    line.table.serve(&TickBatch { broadcasts: vec![talk; 40], ..Default::default() }, 1, |_| true);
    line.tick(ViewerUpdate { snapshot: true, ..Default::default() });
    assert!(!line.is_too_slow());
    assert_eq!(line.client.state().frames.last().unwrap().len(), 1 << 19);
}
