//! Players with real physics in a level, on a bad line to a zone that checks their moves. The simulations and the
//! benchmarks share it.

mod capsule;

use std::{collections::VecDeque, sync::Arc};

use glam::{Quat, Vec3, vec3};
use prost::Message;
use rapier3d::prelude::PhysicsWorld;
use throng::{
    RecordId,
    client::{Event, Session},
};
use throng_loadtest::engine::{Control, Controls};
use throng_nav::{BakeSettings, Collision, Geometry, NavMesh};
use throng_proto::{
    RECORD_FORMAT,
    v1::{
        ClaimReply, ClientMessage, Join, PartyNews, Record, RecordBody, SessionInput,
        session_input::Kind,
    },
};
use throng_tests::arena::{Arena, RUN_SPEED};
use throng_world::engine::{Level, LinkId, Notice, Output, SavePolicy, Settings, Simulation};

use self::capsule::Body;

const FRAME_MS: u64 = 10;
const TICK_MS: u64 = 50;
const LATENCY_MS: std::ops::RangeInclusive<u64> = 150..=200;
/// Each player's game takes one of these for a frame.
const FRAME_TIMES_MS: [u64; 4] = [10, 20, 30, 50];
const JUMPS_PER_SECOND: f32 = 0.5;
/// A player is then sent elsewhere, so that a run covers the whole level.
const STAY_MS: u64 = 30_000;

pub(crate) struct Playground {
    pub collision: Arc<Collision>,
    pub mesh: Arc<NavMesh>,
    /// The island with the most polygons. The largest is often a level's bare roof.
    pub interior: Island,
}

/// Its triangles, each with the area up to and including it.
pub(crate) struct Island(Vec<([Vec3; 3], f32)>);

impl Island {
    pub(crate) fn of(mesh: &NavMesh, number: usize) -> Self {
        let (mut triangles, mut area) = (Vec::new(), 0.0);
        for (corners, _) in mesh.polygons().filter(|(_, island)| *island == number) {
            for side in corners[1..].windows(2) {
                area += (side[0] - corners[0]).cross(side[1] - corners[0]).length() / 2.0;
                triangles.push(([corners[0], side[0], side[1]], area));
            }
        }
        Self(triangles)
    }

    pub(crate) fn random_point(&self, rng: &mut fastrand::Rng) -> Vec3 {
        let drawn = rng.f32() * self.0[self.0.len() - 1].1;
        let ([a, b, c], _) = self.0[self.0.partition_point(|(_, area)| *area < drawn)];
        a.lerp(b.lerp(c, rng.f32()), rng.f32().sqrt())
    }
}

impl Playground {
    pub(crate) fn new(level: &Geometry) -> Self {
        let collision = Arc::new(Collision::new(level).unwrap());
        let baked = throng_nav::bake(&collision, &BakeSettings::default(), &|_, _| {}).unwrap();
        let mesh = Arc::new(NavMesh::new(&baked, &[]).unwrap());
        let mut polygons = vec![0; mesh.island_count()];
        mesh.polygons().for_each(|(_, island)| polygons[island] += 1);
        let most_detailed = (0..polygons.len()).max_by_key(|island| polygons[*island]).unwrap();
        Self { collision, interior: Island::of(&mesh, most_detailed), mesh }
    }

    /// With all its players in. `check` is the zone's `collision_check`.
    pub(crate) fn zone(&self, check: &str, players: usize) -> Simulation<Arena> {
        let (min, max) = self.collision.bounds();
        let (min, max, entrance) = (min - 100.0, max + 100.0, self.interior.0[0].0[0]);
        let world = format!(
            "[[zone]]\nname = 'z'\nmin = {min}\nmax = {max}\nentrance = {entrance}\ncollision = 'level'\ncollision_check = '{check}'"
        );
        let settings = Settings {
            world: Arc::new(world.parse().unwrap()),
            zone: "z".into(),
            level: Level { collision: Some(self.collision.clone()), mesh: Some(self.mesh.clone()) },
            epoch: 1,
            seed: 1,
            saves: SavePolicy::default(),
            grace_ms: 0,
            one_character_per_account: false,
        };
        let mut zone = Simulation::new(Arena::default(), settings);
        zone.open_link(LinkId(0));
        for session in 0..players as u64 {
            let join = Join { character: session + 1, ..Join::default() };
            zone.input(
                LinkId(0),
                SessionInput { session, kind: Some(Kind::Join(join)), request: 0 },
            );
        }
        while zone.player_count() < players {
            tick(&mut zone, &TickInput::default());
        }
        zone
    }
}

#[derive(Default)]
pub(crate) struct TickInput {
    pub moves: Vec<SessionInput>,
    /// By session.
    pub teleports: Vec<(u64, Vec3)>,
}

pub(crate) fn tick(zone: &mut Simulation<Arena>, input: &TickInput) -> Output {
    zone.begin(0);
    input.moves.iter().for_each(|input| zone.input(LinkId(0), input.clone()));
    for (session, place) in &input.teleports {
        zone.with_zone(|_, zone| {
            zone.teleport(zone.entity_of(RecordId(session + 1)).unwrap(), *place).unwrap()
        });
    }
    let output = zone.step(0);
    for (request, _) in &output.claims {
        let body: bytes::Bytes =
            RecordBody { format: RECORD_FORMAT, ..Default::default() }.encode_to_vec().into();
        let record = |id: &u64| Record {
            id: *id,
            schema: 1,
            claim: 1,
            version: 1,
            body: body.clone(),
            ..Default::default()
        };
        zone.claimed(
            request,
            ClaimReply {
                records: request.records.iter().map(record).collect(),
                ..Default::default()
            },
        );
    }
    output.commit.iter().for_each(|_| zone.committed(&[]));
    output.parties.iter().for_each(|_| zone.exchanged(Some(PartyNews::default())));
    output
}

struct Player {
    session: Session,
    /// `None` until its first placement.
    body: Option<Body>,
    heading: f32,
    /// Its place in the controls, and how many steps of them it has taken.
    first_step: usize,
    steps: u64,
    leaves_ms: u64,
    is_leaving: bool,
    up: VecDeque<(u64, SessionInput)>,
    down: VecDeque<(u64, Vec<u8>)>,
}

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub moves: usize,
    pub jumps: usize,
    pub metres: f32,
    pub refusals: Vec<String>,
}

/// Also returns what the zone was given in each tick.
pub(crate) fn play(
    playground: &Playground,
    controls: &[Control],
    players: usize,
    seconds: u64,
    seed: u64,
) -> (Outcome, Vec<TickInput>) {
    let physics = capsule::physics_of(&playground.collision);
    let (mut zone, mut rng) = (playground.zone("enforce", players), fastrand::Rng::with_seed(seed));
    let mut players: Vec<Player> =
        (0..players).map(|_| Player::new(rng.usize(..controls.len()))).collect();
    let (mut outcome, mut inputs) = (Outcome::default(), Vec::new());
    let (min, max) = playground.collision.bounds();
    for now_ms in (0..seconds * 1000).step_by(FRAME_MS as usize) {
        for (session, player) in (0..).zip(&mut players) {
            let frame_ms = FRAME_TIMES_MS[session as usize % FRAME_TIMES_MS.len()];
            if now_ms % frame_ms == 0 {
                player.frame(
                    session,
                    (now_ms, frame_ms),
                    controls,
                    &physics,
                    &mut rng,
                    &mut outcome,
                );
            }
        }
        if now_ms % TICK_MS != 0 {
            continue;
        }
        let mut input = TickInput::default();
        for (session, player) in (0..).zip(&mut players) {
            input.moves.extend(
                std::iter::from_fn(|| player.up.pop_front_if(|(due_ms, _)| *due_ms <= now_ms))
                    .map(|(_, sent)| sent),
            );
            let is_lost = player
                .body
                .as_ref()
                .is_some_and(|body| body.feet.clamp(min - 10.0, max + 10.0) != body.feet);
            if !player.is_leaving && (is_lost || now_ms >= player.leaves_ms) {
                player.leaves_ms = now_ms + rng.u64(STAY_MS / 2..STAY_MS * 3 / 2);
                player.is_leaving = true;
                input
                    .teleports
                    .push((session, playground.interior.random_point(&mut rng) + Vec3::Y * 0.4));
            }
        }
        let output = tick(&mut zone, &input);
        for update in output.batches.iter().flat_map(|(_, batch)| &batch.viewers) {
            players[update.session as usize]
                .down
                .push_back((now_ms + rng.u64(LATENCY_MS), update.mail.to_vec()));
        }
        for notice in output.notices {
            let Notice::Refused { character, refusal, .. } = notice else { panic!("{notice:?}") };
            let moves = last_moves(inputs.iter().chain([&input]), character.0 - 1);
            outcome.refusals.push(format!("at {now_ms} ms, player {character}: {refusal}{moves}"));
        }
        outcome.moves += input.moves.len();
        inputs.push(input);
    }
    (outcome, inputs)
}

/// A line for each, the newest first.
fn last_moves<'a>(ticks: impl DoubleEndedIterator<Item = &'a TickInput>, session: u64) -> String {
    let describe = |input: &SessionInput| match input.kind {
        Some(Kind::Move(step)) if input.session == session => {
            let [at, velocity] =
                [step.position, step.velocity].map(|it| Vec3::from(it.unwrap_or_default()));
            Some(format!(
                "\n  {} ms: {at:.2} at {velocity:.1}, floor {:.2?}",
                step.time_ms, step.floor
            ))
        }
        _ => None,
    };
    ticks.flat_map(|tick| &tick.moves).rev().filter_map(describe).take(24).collect()
}

impl Player {
    fn new(first_step: usize) -> Self {
        Self {
            session: Session::new(TICK_MS as u32, 20.0).blind(),
            body: None,
            heading: first_step as f32,
            first_step,
            steps: 0,
            leaves_ms: 0,
            is_leaving: false,
            up: VecDeque::new(),
            down: VecDeque::new(),
        }
    }

    fn frame(
        &mut self,
        session: u64,
        (now_ms, frame_ms): (u64, u64),
        controls: &[Control],
        physics: &PhysicsWorld,
        rng: &mut fastrand::Rng,
        outcome: &mut Outcome,
    ) {
        while let Some((_, frame)) = self.down.pop_front_if(|(due_ms, _)| *due_ms <= now_ms) {
            self.session.receive(frame, now_ms as f64);
        }
        for event in self.session.poll(now_ms as f64) {
            if let Event::Placed(place) = event {
                self.body = Some(Body::at(place.position, (session / 4).is_multiple_of(2)));
                self.is_leaving = false;
            }
        }
        let control_at = |step: u64| controls[(self.first_step + step as usize) % controls.len()];
        while self.steps < now_ms * u64::from(Controls::STEPS_PER_SECOND) / 1000 {
            self.steps += 1;
            self.heading =
                (self.heading + control_at(self.steps).turn_left * 360.0 / 256.0) % 360.0;
        }
        let (Control { forward, right, .. }, Some(body)) = (control_at(self.steps), &mut self.body)
        else {
            return;
        };
        let way = vec3((-right).into(), 0.0, forward.into()).normalize_or_zero();
        let run = Quat::from_rotation_y(self.heading.to_radians()) * way * RUN_SPEED;
        let seconds = frame_ms as f32 / 1000.0;
        let jumps = body.is_grounded && rng.f32() < JUMPS_PER_SECOND * seconds;
        let before = body.feet;
        self.session.steer(body.step(physics, run, self.heading, jumps, seconds), now_ms as f64);
        outcome.jumps += usize::from(jumps);
        outcome.metres += (body.feet - before).with_y(0.0).length();
        for message in self.session.outgoing(now_ms as f64) {
            let kind = ClientMessage::decode(message.as_slice()).unwrap().r#move.map(Kind::Move);
            self.up.push_back((
                now_ms + rng.u64(LATENCY_MS),
                SessionInput { session, kind, request: 0 },
            ));
        }
    }
}
