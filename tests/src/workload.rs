//! The standard workloads, and replication on its own: the grid, the encoding, the link's
//! serialisation and the frames, without sockets or game constants.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use glam::Vec3;
use prost::Message;
use throng_client::Session;
use throng_gateway::fanout::{Limits, ViewerConnection, ViewerTable};
use throng_loadtest::{
    Area, Walk,
    engine::{Comparison, Course, Replay},
};
use throng_proto::{
    Format, Tolerance,
    v1::{ClientMessage, Frame, Placement, TickBatch, item, viewer_update::End},
};
use throng_sample_game::Circling;
use throng_world::{
    Class, EntityId, Motion,
    engine::{LinkId, Space, ViewerId, WorldConstants},
};

const STEP_SECONDS: f32 = 0.05;
/// Viewers whose frames are decoded and checked, outside the timed part.
const CHECKED_VIEWERS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    /// A crowd that plays a [`Course`].
    Human,
    Crowd,
    City,
    Circle,
    /// The worst case: a crowd in which everyone takes a new course at every tick.
    Zigzag,
    /// A crowd that stands.
    Still,
}

/// What to replicate, and how.
#[derive(Clone)]
pub struct Case {
    pub workload: Workload,
    pub players: usize,
    pub course: Course,
    pub format: Format,
    pub tolerance: Tolerance,
}

impl Workload {
    /// Packed, and on level ground.
    pub fn of(self, players: usize) -> Case {
        let (course, tolerance) = Default::default();
        Case { workload: self, players, course, format: Format::PACKED, tolerance }
    }
}

/// Where everything truly is. Players come first.
pub struct Bodies {
    workload: Workload,
    players: usize,
    pub motions: Vec<Motion>,
    circlers: Vec<Circling>,
    course: Course,
    replays: Vec<Replay>,
    rng: fastrand::Rng,
}

impl Bodies {
    pub fn new(case: &Case) -> Self {
        let Case { workload, players, course, .. } = case.clone();
        let (mut rng, count) = (
            fastrand::Rng::with_seed(1),
            if workload == Workload::City { 6 * players } else { players },
        );
        let mut motions: Vec<Motion> = (0..count)
            .map(|_| Motion::at(Self::area(workload).random_point(|| rng.f32()), 0.0))
            .collect();
        let mut replays = Vec::new();
        for motion in motions.iter_mut().filter(|_| workload == Workload::Human) {
            (motion.position.y, motion.heading) =
                (course.ground(motion.position), 360.0 * rng.f32());
            replays.push(Replay::starting_at(rng.f32(), &course));
        }
        Self {
            workload,
            players,
            motions,
            circlers: (0..players).map(|_| Circling::default()).collect(),
            course,
            replays,
            rng,
        }
    }

    /// Carries every body one tick on, and sets its course for the next. Returns the NPCs that turned.
    pub fn step(&mut self) -> Vec<usize> {
        let (walk, mut turned) = (Walk::within(Self::area(self.workload)), Vec::new());
        for (index, motion) in self.motions.iter_mut().enumerate() {
            let before = *motion;
            *motion = motion.after(STEP_SECONDS, WorldConstants::default().gravity);
            let next = match self.workload {
                Workload::Human => {
                    Some(self.replays[index].advance(&self.course, &before, STEP_SECONDS))
                }
                Workload::Still => None,
                Workload::City
                    if index >= self.players && !(index - self.players).is_multiple_of(3) =>
                {
                    None
                }
                Workload::Crowd | Workload::City => {
                    walk.turn(motion, STEP_SECONDS, || self.rng.f32())
                }
                Workload::Zigzag => {
                    walk.turn(&Motion::at(motion.position, 0.0), STEP_SECONDS, || self.rng.f32())
                }
                Workload::Circle => {
                    Some(self.circlers[index].step(*motion, STEP_SECONDS, || self.rng.f32()))
                }
            };
            turned.extend(next.filter(|_| index >= self.players).map(|_| index));
            *motion = next.unwrap_or(*motion);
        }
        turned
    }

    fn area(workload: Workload) -> Area {
        match workload {
            Workload::City => Area::Square { centre: Vec3::ZERO, half_side: 1000.0 },
            Workload::Circle => Circling::AREA,
            _ => Area::Disc { centre: Vec3::ZERO, radius: 40.0 },
        }
    }
}

/// A connection that is always up to date.
struct Sink {
    tick: Rc<Cell<u32>>,
    kept: Option<Rc<RefCell<Vec<Bytes>>>>,
}

impl ViewerConnection for Sink {
    fn send(&mut self, frame: &Bytes) -> bool {
        match &self.kept {
            Some(kept) => kept.borrow_mut().push(frame.clone()),
            None => _ = std::hint::black_box(frame),
        }
        true
    }

    fn acknowledged(&self) -> u32 {
        self.tick.get()
    }

    fn wanted_interval_ms(&self) -> u32 {
        0
    }

    fn end(self, end: End) {
        panic!("a viewer ended: {end:?}");
    }
}

#[derive(Debug, Default)]
pub struct Measured {
    pub tick_times: Vec<Duration>,
    /// Over the checked viewers and the measured ticks.
    pub bytes: usize,
    pub frames: usize,
    /// Every human counts, even while it stands.
    pub visible_movers: usize,
    pub new_trajectories: usize,
    pub comparison: Comparison,
    /// All that the first viewer was sent.
    pub first_viewers_frames: Vec<Bytes>,
}

impl Measured {
    pub fn bytes_per_visible_mover(&self) -> f64 {
        self.bytes as f64 / self.visible_movers as f64
    }
}

pub struct Replication {
    bodies: Bodies,
    space: Space,
    table: ViewerTable<Sink>,
    tick: Rc<Cell<u32>>,
    /// Each player's client decides what it sends, as a real one does.
    clients: Vec<Session>,
    checked: Vec<Rc<RefCell<Vec<Bytes>>>>,
}

impl Replication {
    /// Returns once every viewer has had its snapshot.
    pub fn new(case: &Case) -> Self {
        let mut replication = Self::joining(case);
        replication.run(20, &mut Measured::default());
        replication
    }

    pub fn joining(case: &Case) -> Self {
        let players = case.players;
        let (bodies, constants, tick) =
            (Bodies::new(case), WorldConstants::default(), Rc::new(Cell::new(0)));
        let mut space = Space::with_tolerance(constants, case.tolerance);
        let mut table = ViewerTable::new(
            "bench",
            Limits { tick_ms: constants.tick_ms, snapshot_bytes_per_second: 1 << 40 },
        );
        let checked: Vec<Rc<RefCell<Vec<Bytes>>>> =
            (0..CHECKED_VIEWERS).map(|_| Rc::default()).collect();
        let mut clients = Vec::new();
        space.open_link(LinkId(0));
        for (index, motion) in bodies.motions.iter().enumerate() {
            let entity = space.spawn(
                0,
                if index < players { Class::Player } else { Class::Creature },
                *motion,
            );
            if index < players {
                space.attach(
                    ViewerId { link: LinkId(0), session: index as u64 },
                    entity,
                    case.format,
                );
                table.attach(
                    index as u64,
                    Sink { tick: tick.clone(), kept: checked.get(index).cloned() },
                );
                let placement = Placement {
                    entity: entity.0,
                    position: Some(motion.position.into()),
                    ..Default::default()
                };
                clients.push(Session::new(constants.tick_ms, constants.gravity));
                clients[index]
                    .receive(Frame::from(item::Kind::Placement(placement)).encode_to_vec(), 0.0);
            }
        }
        Self { bodies, space, table, tick, clients, checked }
    }

    /// The clients' work, before and after, is kept out from between the ticks. It is not the
    /// server's, and would push the server's data out of the processor's caches.
    pub fn run(&mut self, ticks: usize, measured: &mut Measured) {
        let first_ms = self.space.now_ms() as f64;
        let inputs: Vec<_> =
            (0..ticks).map(|tick| self.inputs(first_ms + 50.0 * tick as f64)).collect();
        for inputs in inputs {
            let start = Instant::now();
            self.replicate(inputs);
            measured.tick_times.push(start.elapsed());
        }
        self.check(measured);
    }

    fn inputs(&mut self, now_ms: f64) -> Vec<(usize, Motion)> {
        let mut senders = self.bodies.step();
        for (index, client) in self.clients.iter_mut().enumerate() {
            client.steer(self.bodies.motions[index], now_ms);
            let moves = |bytes: &Vec<u8>| {
                ClientMessage::decode(bytes.as_slice())
                    .is_ok_and(|message| message.r#move.is_some())
            };
            senders.extend(client.outgoing(now_ms).iter().any(moves).then_some(index));
        }
        senders.into_iter().map(|index| (index, self.bodies.motions[index])).collect()
    }

    fn replicate(&mut self, inputs: Vec<(usize, Motion)>) {
        let now_ms = self.space.now_ms();
        for (index, motion) in inputs {
            self.space.set_motion(EntityId(index as u32 + 1), motion, now_ms);
        }
        for (link, batch) in self.space.publish(1, 1_800_000_000_000_000) {
            let batch =
                TickBatch::decode(Bytes::from(batch.encode_to_vec())).expect("it was just encoded");
            self.table.serve(&batch, 1, |session| {
                self.space.request_snapshot(ViewerId { link, session });
                true
            });
            self.tick.set(batch.number);
        }
    }

    /// Decodes the checked viewers' frames, and compares where they end up with the truth.
    fn check(&mut self, measured: &mut Measured) {
        let (constants, now_ms, census) =
            (WorldConstants::default(), self.space.now_ms() as f64, self.space.census());
        for (index, (frames, client)) in self.checked.iter().zip(&mut self.clients).enumerate() {
            for frame in frames.take() {
                (measured.bytes, measured.frames) =
                    (measured.bytes + frame.len(), measured.frames + 1);
                if index == 0 {
                    measured.first_viewers_frames.push(frame.clone());
                }
                client.receive_watched(frame, now_ms, &mut |arrival, replica| {
                    for (id, known) in replica.entities() {
                        let is_mover = self.bodies.workload == Workload::Human
                            || !self.bodies.motions[id as usize - 1].is_still();
                        measured.visible_movers += usize::from(is_mover);
                        measured.new_trajectories +=
                            usize::from(known.trajectory.start_tick == arrival.tick);
                    }
                });
            }
            assert!(
                client
                    .poll(now_ms)
                    .iter()
                    .all(|event| !matches!(event, throng_client::Event::Disconnected(_)))
            );
            let moment = (self.tick.get(), constants.tick_ms);
            measured.comparison.add_replica(
                &census,
                client.replica(),
                index as u32 + 1,
                moment,
                constants.gravity,
            );
        }
    }
}
