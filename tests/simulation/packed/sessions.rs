//! Sessions in the golden format, whose expected values are the zone's own. `golden/packed.jsonl` is one of them.

use std::{cell::RefCell, fmt::Write, fs, path::Path, rc::Rc};

use bytes::Bytes;
use fastrand::Rng;
use glam::{Vec3, vec3};
use prost::Message;
use serde_json::{Map, Value, json};
use throng::{Class, EntityId, Motion};
use throng_gateway::fanout::{Limits, ViewerConnection, ViewerTable};
use throng_loadtest::engine::{Course, Replay};
use throng_proto::{
    Format, Tolerance,
    v1::{Frame, Tick, item::Kind, viewer_update::End},
};
use throng_world::engine::{LinkId, Space, ViewerId, WorldConstants};

use crate::golden::{check, hex, rounded, whole_numbers};

const VIEWER: ViewerId = ViewerId { link: LinkId(0), session: 0 };
const PEOPLE: usize = 10;
/// The first of them runs out of range and back, tracked. The second hides, revealed.
const RANGER: usize = 0;
const LURKER: usize = 1;

#[derive(Default)]
struct Socket {
    frames: Vec<Bytes>,
    acknowledged: u32,
}

struct Pipe(Rc<RefCell<Socket>>);

impl ViewerConnection for Pipe {
    fn send(&mut self, frame: &Bytes) -> bool {
        self.0.borrow_mut().frames.push(frame.clone());
        true
    }

    fn acknowledged(&self) -> u32 {
        self.0.borrow().acknowledged
    }

    fn wanted_interval_ms(&self) -> u32 {
        0
    }

    fn end(self, end: End) {
        panic!("{end:?}");
    }
}

struct Person {
    id: EntityId,
    replay: Replay,
    /// Relative to the centre, and without its jump.
    on_ground: Motion,
}

struct Script {
    space: Space,
    constants: WorldConstants,
    course: Course,
    centre: Vec3,
    viewer: EntityId,
    people: Vec<Person>,
    rng: Rng,
}

impl Script {
    fn newcomer(&mut self) -> Person {
        let place = (vec3(self.rng.f32(), 0.5, self.rng.f32()) - 0.5) * 24.0;
        let on_ground = Motion::at(place.with_y(self.course.ground(place)), 0.0);
        let motion = Motion::at(self.centre + on_ground.position, 0.0);
        let id = self.space.spawn(self.rng.u32(1..3), Class::Player, motion);
        self.space.set_slot(id, 0, format!("Person {}", id.0).into());
        self.space.set_slot(id, 1, vec![100].into());
        Person { id, replay: Replay::starting_at(self.rng.f32(), &self.course), on_ground }
    }

    fn step(&mut self) {
        let (tick, now_ms) = (self.space.tick(), self.space.now_ms());
        let seconds = self.constants.tick_ms as f32 / 1000.0;
        for (index, Person { id, replay, on_ground }) in self.people.iter_mut().enumerate() {
            *on_ground = replay.advance(&self.course, on_ground, seconds);
            let (old, mut new) = (self.space.motion(*id).unwrap(), *on_ground);
            new.position += self.centre;
            new.pose = if self.rng.u8(..60) == 0 { self.rng.u32(..4) } else { old.pose };
            if index == RANGER {
                let speed = if tick % 60 < 30 { 6.0 } else { -6.0 } / seconds;
                new = Motion::moving(old.position, vec3(speed, 0.0, self.rng.f32()));
            } else if old.floor.is_some() {
                (new.position.y, new.velocity.y, new.floor) =
                    (old.position.y, old.velocity.y, old.floor);
            } else if self.rng.u8(..50) == 0 {
                new = new.jumping(4.0);
            }
            self.space.set_motion(*id, new, now_ms);
            if index != RANGER && self.rng.u8(..100) == 0 {
                on_ground.position.z = -on_ground.position.z;
                new.position.z = self.centre.z + on_ground.position.z;
                self.space.teleport(*id, new);
            }
        }
        self.space.set_tracked(self.viewer, self.people[RANGER].id, true);
        self.space.set_hidden(self.people[LURKER].id, tick % 16 < 5);
        self.space.set_revealed(self.viewer, self.people[LURKER].id, true);
        if tick.is_multiple_of(25) {
            self.space.despawn(self.people.pop().unwrap().id);
            let newcomer = self.newcomer();
            self.people.insert(LURKER + 1, newcomer);
        }
    }

    /// Before the tick is published.
    fn truths(&self) -> Vec<(EntityId, Motion)> {
        self.people
            .iter()
            .map(|person| (person.id, self.space.motion(person.id).unwrap()))
            .collect()
    }
}

/// Counts what the frames hold: packed rows, packed enters, personal blocks and snapshots.
fn session(seed: u64, (constants, tolerance, centre): Setting, seen: &mut [usize; 4]) -> String {
    let mut space = Space::with_tolerance(constants, tolerance);
    let limits = Limits { tick_ms: constants.tick_ms, snapshot_bytes_per_second: 1 << 30 };
    let (mut table, socket) = (ViewerTable::new("field", limits), Rc::<RefCell<Socket>>::default());
    let viewer = space.spawn(1, Class::Player, Motion::at(centre, 0.0));
    space.open_link(VIEWER.link);
    space.attach(VIEWER, viewer, Format::PACKED);
    table.attach(VIEWER.session, Pipe(socket.clone()));
    let course = Course { has_hills: centre != Vec3::ZERO, ..Course::default() };
    let mut script = Script {
        space,
        constants,
        course,
        centre,
        viewer,
        people: Vec::new(),
        rng: Rng::with_seed(seed),
    };
    script.people = (0..PEOPLE).map(|_| script.newcomer()).collect();

    let WorldConstants { tick_ms, gravity, .. } = constants;
    let about = format!(
        "People near {centre} run, jump, teleport, hide and change lane, and ticks are skipped"
    );
    let mut text = format!(
        "{}\n",
        json!({ "start": about, "tick_ms": tick_ms, "gravity": rounded(gravity.into()) })
    );
    let deaf_ticks = 20..30 + constants.ticks(2000);
    let mut newest = 0;
    for tick in 1..deaf_ticks.end + 40 {
        script.step();
        let truths = script.truths();
        let (_, batch) = script.space.publish(1, 0).remove(0);
        table.serve(&batch, 1, |_| {
            script.space.request_snapshot(VIEWER);
            true
        });
        let mut socket = socket.borrow_mut();
        let mut is_whole = tick.is_multiple_of(10);
        for frame in socket.frames.drain(..) {
            writeln!(text, "{}", json!({ "at": tick * tick_ms, "frame": hex(&frame) })).unwrap();
            is_whole |= count(frame, seen);
            newest = tick;
        }
        if !deaf_ticks.contains(&tick) {
            socket.acknowledged = newest;
        }
        if newest == tick {
            writeln!(text, "{}", expectation(&script, tick, &truths, tolerance, is_whole)).unwrap();
        }
    }
    text
}

/// Returns whether it is part of a snapshot.
fn count(frame: Bytes, seen: &mut [usize; 4]) -> bool {
    let (Tick { shared, personal, .. }, is_snapshot) =
        match Frame::decode(frame).unwrap().items.remove(0).kind {
            Some(Kind::Tick(tick)) => (tick, false),
            Some(Kind::Snapshot(part)) => {
                seen[3] += usize::from(part.last);
                (part.tick.unwrap(), true)
            }
            other => panic!("{other:?}"),
        };
    seen[0] += shared.iter().map(|block| block.packed.len()).sum::<usize>();
    seen[1] += shared.iter().map(|block| block.packed_enters.len()).sum::<usize>();
    seen[2] += personal.len();
    is_snapshot
}

/// Of those in range: all of them, or those with a new trajectory.
fn expectation(
    script: &Script,
    tick: u32,
    truths: &[(EntityId, Motion)],
    tolerance: Tolerance,
    is_whole: bool,
) -> Value {
    let (mut holds, mut truth) = (Map::new(), Map::new());
    for (id, Motion { position, heading, .. }) in truths {
        let trajectory = script.space.trajectory(*id).unwrap();
        if position.distance(script.centre) < 90.0 && (is_whole || trajectory.start_tick == tick) {
            holds.insert(id.0.to_string(), whole_numbers(&trajectory));
            let numbers = [position.x, position.y, position.z, *heading];
            truth.insert(id.0.to_string(), numbers.map(|number| rounded(number.into())).into());
        }
    }
    let within = [tolerance.metres, tolerance.degrees].map(|bound| rounded(bound.into()));
    json!({ "tick": tick, "count": PEOPLE + 1, "holds": holds, "truth": truth, "within": within })
}

type Setting = (WorldConstants, Tolerance, Vec3);

#[test]
fn a_packed_client_holds_what_its_zone_does_through_jumps_teleports_lanes_and_skipped_ticks() {
    let usual = WorldConstants::default();
    let settings = [
        (usual, Tolerance::default(), Vec3::ZERO),
        (
            WorldConstants { tick_ms: 33, gravity: 9.81, ..usual },
            Tolerance::default(),
            vec3(-1900., -40., 700.),
        ),
        (
            WorldConstants { tick_ms: 100, ..usual },
            Tolerance { metres: 0.25, degrees: 15.0 },
            vec3(5., 90., -5.),
        ),
    ];
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sessions/packed.jsonl");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    for seed in crate::seeds(10) {
        let mut seen = [0; 4];
        fs::write(&path, settings.map(|setting| session(seed, setting, &mut seen)).concat())
            .unwrap();
        check(&path).unwrap();
        let [rows, enters, personal, snapshots] = seen;
        assert!(rows > 150 && enters > 0 && personal > 30 && snapshots == 6, "{seen:?}");
    }
}
