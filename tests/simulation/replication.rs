//! Every client's replica against a brute-force reference at every tick. The reference shares no
//! code with the engine: it has its own motion, its own cells, and tests every pair. Packed and plain
//! viewers share the zone.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, VecDeque},
    rc::Rc,
};

use bytes::Bytes;
use fastrand::Rng;
use glam::{IVec3, Vec3};
use prost::Message;
use throng::{
    Class, Effect, EntityId, Motion,
    client::{Event, Session, inspect::Replica},
};
use throng_gateway::fanout::{Limits, ViewerConnection, ViewerTable};
use throng_proto::{
    Format, MAX_SNAPSHOT_PART_BYTES,
    v1::{ClientMessage, Frame, item, viewer_update::End},
};
use throng_world::engine::{LinkId, Space, ViewerId, WorldConstants};

const VIEWERS: usize = 12;
const SLOW_LANE_TICKS: usize = 10;

#[derive(Clone, Default)]
struct Thing {
    position: Vec3,
    velocity: Vec3,
    /// Of a jump.
    floor: Option<f32>,
    cell: IVec3,
    slots: BTreeMap<u32, Bytes>,
    hidden: bool,
    zone_wide: bool,
    revealed_to: BTreeSet<u32>,
    tracked_by: BTreeSet<u32>,
}

impl Thing {
    fn follow_cell(&mut self) {
        let low = self.cell.as_vec3() * 32.0;
        if self.position.cmplt(low - 2.0).any() || self.position.cmpgt(low + 34.0).any() {
            self.cell = (self.position / 32.0).floor().as_ivec3();
        }
    }

    fn advance(&mut self) {
        self.position += self.velocity * 0.05;
        if let Some(floor) = self.floor {
            self.position.y -= 0.5 * 20.0 * 0.05 * 0.05;
            self.velocity.y -= 20.0 * 0.05;
            if self.position.y <= floor {
                (self.position.y, self.velocity.y, self.floor) = (floor, 0.0, None);
            }
        }
    }

    /// Whether rounding alone could decide its cell. The engine and the reference round differently.
    fn is_on_a_border(&self) -> bool {
        let into_cell = self.position.rem_euclid(Vec3::splat(32.0));
        [0.0, 2.0, 30.0, 32.0]
            .iter()
            .any(|border| (into_cell - *border).abs().min_element() < 0.003)
    }

    fn motion(&self) -> Motion {
        let mut motion = Motion::at(self.position, 0.0);
        (motion.velocity, motion.floor) = (self.velocity, self.floor);
        motion
    }
}

type Things = BTreeMap<u32, Thing>;

#[derive(Default)]
struct Socket {
    frames: VecDeque<Bytes>,
    acknowledged: u32,
    interval_ms: u32,
}

struct Pipe(Rc<RefCell<Socket>>);

impl ViewerConnection for Pipe {
    fn send(&mut self, frame: &Bytes) -> bool {
        self.0.borrow_mut().frames.push_back(frame.clone());
        true
    }
    fn acknowledged(&self) -> u32 {
        self.0.borrow().acknowledged
    }
    fn wanted_interval_ms(&self) -> u32 {
        self.0.borrow().interval_ms
    }
    fn end(self, end: End) {
        panic!("{end:?}");
    }
}

struct Client {
    me: u32,
    session: Session,
    socket: Rc<RefCell<Socket>>,
    deaf_until: u32,
    /// What the events so far add up to.
    shown: BTreeSet<u32>,
}

#[derive(Debug, Default)]
struct Seen {
    ticks: usize,
    snapshots: usize,
    split_snapshots: usize,
    hidden: usize,
    distant: usize,
    effects: usize,
}

fn place(rng: &mut Rng) -> Vec3 {
    (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * Vec3::new(330.0, 180.0, 330.0)
}

/// Does the same random thing to the engine and to the reference.
fn meddle(space: &mut Space, things: &mut Things, rng: &mut Rng) {
    // A few are steered so often that their trajectories are rounded for packing.
    let choices = if rng.u8(..3) == 0 { VIEWERS + 4 } else { things.len() };
    let id = *things.keys().nth(rng.usize(..choices)).unwrap();
    let (entity, viewer, yes) = (EntityId(id), rng.u32(1..=VIEWERS as u32), rng.bool());
    let others: Vec<(EntityId, i32)> =
        things.keys().filter(|_| rng.u8(..20) == 0).map(|id| (EntityId(*id), 1)).collect();
    let (count, thing) = (things.len(), things.get_mut(&id).unwrap());
    match rng.u8(..20) {
        0..=5 => {
            let speed = [0.0, 3.0, 30.0][rng.usize(..3)];
            thing.velocity = (place(rng) - thing.position).normalize() * speed;
            thing.floor = (rng.u8(..4) == 0).then_some(thing.position.y);
            thing.velocity.y = thing.floor.map_or(thing.velocity.y, |_| 7.3);
            space.set_motion(entity, thing.motion(), space.now_ms());
            thing.follow_cell();
        }
        6..=7 => {
            (thing.position, thing.velocity, thing.floor) = (place(rng), Vec3::ZERO, None);
            space.teleport(entity, thing.motion());
            thing.follow_cell();
        }
        8..=10 => {
            let (slot, data) =
                (rng.u32(..4), Bytes::from(vec![rng.u8(..); [0, 3, 1000, 1000][rng.usize(..4)]]));
            space.set_slot(entity, slot, data.clone());
            thing.slots.insert(slot, data);
            thing.slots.retain(|_, data| !data.is_empty());
        }
        11 => {
            thing.hidden = yes;
            thing.revealed_to.retain(|_| yes);
            space.set_hidden(entity, yes);
        }
        12..=14 => {
            let reveal = rng.u8(..5) > 0;
            thing.revealed_to.remove(&viewer);
            thing.revealed_to.extend((reveal && thing.hidden).then_some(viewer));
            space.set_revealed(EntityId(viewer), entity, reveal);
        }
        15 => {
            thing.tracked_by.remove(&viewer);
            thing.tracked_by.extend(yes.then_some(viewer));
            space.set_tracked(EntityId(viewer), entity, yes);
        }
        16 => {
            thing.zone_wide = yes && rng.bool();
            space.set_zone_wide(entity, thing.zone_wide);
        }
        17 => space.add_effect(Effect::new(1).source(entity).targets(others)),
        _ if count < 150 => spawn(space, things, rng),
        _ if id > VIEWERS as u32 => {
            things.remove(&id);
            space.despawn(entity);
        }
        _ => {}
    }
}

fn spawn(space: &mut Space, things: &mut Things, rng: &mut Rng) {
    let position = place(rng);
    let thing = Thing { position, cell: (position / 32.0).floor().as_ivec3(), ..Thing::default() };
    things.insert(
        space.spawn(0, [Class::Creature, Class::Inert][rng.usize(..2)], thing.motion()).0,
        thing,
    );
}

fn compare(me: u32, tick: u32, replica: &Replica, history: &[Things], seen: &mut Seen) {
    let things = &history[tick as usize - 1];
    let near = |thing: &Thing| (thing.cell - things[&me].cell).abs().max_element() <= 3;
    let visible = |id: u32, thing: &Thing| {
        let allowed = !thing.hidden || id == me || thing.revealed_to.contains(&me);
        allowed && (thing.zone_wide || thing.tracked_by.contains(&me) || near(thing))
    };
    let expected: BTreeSet<u32> =
        things.iter().filter(|(id, thing)| visible(**id, thing)).map(|(id, _)| *id).collect();
    let held: BTreeSet<u32> = replica.entities().map(|(id, _)| id).collect();
    let whereabouts = |id: &u32| (*id, things.get(id).map(|thing| (thing.position, thing.cell)));
    let wrong: Vec<_> = held.symmetric_difference(&expected).map(whereabouts).collect();
    assert!(
        wrong.is_empty(),
        "viewer {:?} at tick {tick} is wrong about {wrong:?}",
        whereabouts(&me)
    );
    for (id, known) in replica.entities() {
        let slots: BTreeMap<u32, Bytes> =
            known.slots.iter().map(|slot| (slot.index, slot.data.clone())).collect();
        // A distant entity must be as it truly was at one of the last few ticks.
        let lag = if near(&things[&id]) { 0 } else { SLOW_LANE_TICKS - 1 };
        let was_so =
            (tick.saturating_sub(lag as u32).max(known.trajectory.start_tick)..=tick).any(|then| {
                let drawn = known
                    .trajectory
                    .motion()
                    .position_after((then - known.trajectory.start_tick) as f32 * 0.05, 20.0);
                history[then as usize - 1].get(&id).is_some_and(|thing| {
                    thing.slots == slots && thing.position.distance(drawn) < 0.055
                })
            });
        assert!(was_so, "viewer {me} has entity {id} wrong at tick {tick}: {:?}", known.trajectory);
        seen.hidden += usize::from(things[&id].hidden && id != me);
        seen.distant += usize::from(lag > 0);
    }
    seen.ticks += 1;
}

fn read(client: &mut Client, now_ms: f64, history: &[Things], seen: &mut Seen) {
    let mut socket = client.socket.borrow_mut();
    let mut parts = 0;
    for frame in socket.frames.drain(..) {
        if let [throng_proto::v1::Item { kind: Some(item::Kind::Snapshot(part)) }] =
            &Frame::decode(frame.clone()).unwrap().items[..]
        {
            assert!(frame.len() < MAX_SNAPSHOT_PART_BYTES);
            parts += 1;
            seen.split_snapshots += usize::from(part.last && parts > 2);
        }
        client.session.receive_watched(frame, now_ms, &mut |arrival, replica| {
            seen.snapshots += usize::from(arrival.snapshot);
            compare(client.me, arrival.tick, replica, history, seen);
        });
    }
    for event in client.session.poll(now_ms) {
        match event {
            Event::Entered(id) => assert!(client.shown.insert(id), "{id} entered twice"),
            Event::Left(id) => assert!(client.shown.remove(&id), "{id} left without entering"),
            Event::Changed { id, .. } => assert!(client.shown.contains(&id)),
            Event::Effect(effect) => {
                assert!(
                    effect.source.iter().chain(&effect.target).all(|id| client.shown.contains(id))
                );
                seen.effects += 1;
            }
            Event::Disconnected(error) => panic!("{error}"),
            _ => {}
        }
    }
    for message in client.session.outgoing(now_ms) {
        socket.acknowledged = ClientMessage::decode(message.as_slice())
            .unwrap()
            .ack
            .map_or(socket.acknowledged, |ack| ack.tick);
    }
}

fn simulate(seed: u64, seen: &mut Seen) {
    let (mut rng, mut space, mut things, mut history) =
        (Rng::with_seed(seed), Space::new(WorldConstants::default()), Things::new(), Vec::new());
    (0..140).for_each(|_| spawn(&mut space, &mut things, &mut rng));
    let mut tables = [0, 1].map(|link| {
        space.open_link(LinkId(link));
        ViewerTable::new("z", Limits { tick_ms: 50, snapshot_bytes_per_second: 400_000 })
    });
    let mut clients: Vec<Client> = Vec::new();
    for tick in 1..=700 {
        // Viewers come one by one. The last hundred ticks are quiet, so that everything is drawn.
        if clients.len() < VIEWERS && tick % 3 == 0 {
            let (me, socket) = (clients.len() as u32 + 1, Rc::<RefCell<Socket>>::default());
            tables[me as usize % 2].attach(me.into(), Pipe(socket.clone()));
            space.attach(
                ViewerId { link: LinkId(u64::from(me) % 2), session: me.into() },
                EntityId(me),
                if me % 3 == 0 || seed % 4 == 3 { Format::PLAIN } else { Format::PACKED },
            );
            clients.push(Client {
                me,
                session: Session::new(50, 20.0),
                socket,
                deaf_until: 0,
                shown: BTreeSet::new(),
            });
        }
        things.values_mut().for_each(Thing::advance);
        for (id, thing) in things.iter_mut().filter(|(_, thing)| thing.is_on_a_border()) {
            thing.position += 0.01;
            space.set_motion(EntityId(*id), thing.motion(), space.now_ms());
            thing.follow_cell();
        }
        if tick < 600 {
            (0..rng.usize(..25)).for_each(|_| meddle(&mut space, &mut things, &mut rng));
        } else if tick == 600 {
            for (id, thing) in &mut things {
                (thing.velocity, thing.floor) = (Vec3::ZERO, None);
                space.set_motion(EntityId(*id), thing.motion(), space.now_ms());
            }
        }
        things.values_mut().for_each(Thing::follow_cell);
        history.push(things.clone());
        for (link, batch) in space.publish(1, 0) {
            tables[link.0 as usize].serve(&batch, if tick / 100 == 3 { 3 } else { 1 }, |session| {
                space.request_snapshot(ViewerId { link, session });
                true
            });
        }
        for client in clients.iter_mut().filter(|client| client.deaf_until <= tick) {
            read(client, f64::from(tick) * 50.0, &history, seen);
            match rng.u8(..150) {
                0 if tick < 500 => client.deaf_until = tick + rng.u32(..110),
                1 => client.socket.borrow_mut().interval_ms = [0, 0, 200][rng.usize(..3)],
                _ => {}
            }
        }
    }
    for client in clients {
        assert_eq!(
            client.shown,
            client.session.replica().entities().map(|(id, _)| id).collect(),
            "seed {seed}"
        );
    }
}

#[test]
fn every_replica_equals_the_brute_force_reference_at_every_tick() {
    let mut seen = Seen::default();
    for seed in crate::seeds(4) {
        simulate(seed, &mut seen);
    }
    // Each part of the design must have come up, or its passing means nothing.
    let Seen { ticks, snapshots, split_snapshots, hidden, distant, effects } = seen;
    assert!(
        ticks > 20_000
            && snapshots > 100
            && split_snapshots > 0
            && hidden > 1000
            && distant > 1000
            && effects > 1000,
        "{seen:?}"
    );
}
