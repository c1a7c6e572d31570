//! What things that do nothing cost a crowd's whole tick: sleeping NPCs, and corpses in plain view.
//! The worlds take turns tick by tick in one process, so noise hits them all alike.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use prost::Message;
use throng_client::Session;
use throng_proto::{
    RECORD_FORMAT,
    v1::{
        ClientMessage, Join, PartyNews, Record, RecordBody, SessionInput, TracedAction,
        session_input::Kind,
    },
};
use throng_sample_game::{
    SampleGame,
    messages::{Action, Saved, Stage, action},
};
use throng_tests::workload::{Bodies, Workload};
use throng_world::engine::{LinkId, SavePolicy, Settings, World};

const PLAYERS: usize = 500;
const TICKS: usize = 6000;
const ZONE: &str = "[[zone]]\nname = 'z'\nmin = [-1100, -50, -1100]\nmax = [1100, 200, 1100]\nentrance = [0, 0, 0]\n";
const SLEEPERS: &str =
    "[[zone.spawn]]\nkind = 'townsfolk'\nat = [600, 0, 0]\ncount = 5000\nradius = 400\n";

struct Crowd {
    world: World<SampleGame>,
    bodies: Bodies,
    clients: Vec<Session>,
    inputs: Vec<SessionInput>,
    times: Vec<Duration>,
}

impl Crowd {
    fn new(spawns: &str, corpses: u32) -> Self {
        let world = Arc::new(format!("{ZONE}{spawns}").parse().expect("the world is valid"));
        let settings = Settings {
            world,
            zone: "z".into(),
            mesh: None,
            epoch: 1,
            seed: 1,
            saves: SavePolicy::default(),
            grace_ms: 0,
        };
        let join = |session| SessionInput {
            session,
            kind: Some(Kind::Join(Join {
                character: session + 1,
                game_master: true,
                ..Default::default()
            })),
        };
        let mut crowd = Self {
            world: World::new(SampleGame::default(), settings),
            bodies: Bodies::new(Workload::Crowd, PLAYERS),
            clients: (0..PLAYERS).map(|_| Session::new(50, 20.0).blind()).collect(),
            inputs: (0..PLAYERS as u64).map(join).collect(),
            times: Vec::new(),
        };
        crowd.world.open_link(LinkId(0));
        (0..3).for_each(|_| crowd.tick());
        let data =
            Action { kind: Some(action::Kind::Stage(Stage { corpses, ..Default::default() })) }
                .encode_to_vec()
                .into();
        crowd.inputs.push(SessionInput {
            session: 0,
            kind: Some(Kind::Action(TracedAction { data, ..Default::default() })),
        });
        (0..200).for_each(|_| crowd.tick());
        crowd.times.clear();
        crowd
    }

    fn tick(&mut self) {
        let start = Instant::now();
        self.world.begin(1_800_000_000_000_000);
        self.inputs.drain(..).for_each(|input| self.world.input(LinkId(0), input));
        let output = self.world.step(0);
        self.times.push(start.elapsed());

        assert!(output.notices.is_empty(), "{:?}", output.notices);
        let now_ms = self.world.space().now_ms() as f64;
        for (request, _) in &output.claims {
            let records = request.records.iter().map(|id| self.record(*id)).collect();
            self.world.claimed(request, records);
        }
        output.commit.iter().for_each(|_| self.world.committed(&[]));
        output.parties.iter().for_each(|_| self.world.exchanged(Some(PartyNews::default())));
        for update in output.batches.iter().flat_map(|(_, batch)| &batch.viewers) {
            self.clients[update.session as usize].receive(update.mail.to_vec(), now_ms);
        }
        self.bodies.step();
        for ((session, client), motion) in (0..).zip(&mut self.clients).zip(&self.bodies.motions) {
            client.steer(*motion, now_ms);
            let moves = client
                .outgoing(now_ms)
                .into_iter()
                .filter_map(|bytes| ClientMessage::decode(bytes.as_slice()).ok()?.r#move);
            self.inputs
                .extend(moves.map(|input| SessionInput { session, kind: Some(Kind::Move(input)) }));
        }
    }

    /// The character begins where its body will be at its first move.
    fn record(&self, id: u64) -> Record {
        let position = Some(self.bodies.motions[id as usize - 1].position_after(0.1, 20.0).into());
        let data = Saved { name: format!("Player {id}"), health: 100, ..Default::default() }
            .encode_to_vec()
            .into();
        let body = RecordBody { format: RECORD_FORMAT, position, data, ..Default::default() }
            .encode_to_vec()
            .into();
        Record { id, schema: 1, claim: 1, version: 1, body, ..Default::default() }
    }
}

pub(crate) fn run() {
    let mut crowds = [Crowd::new("", 0), Crowd::new(SLEEPERS, 0), Crowd::new("", 2000)];
    assert_eq!(
        crowds.each_ref().map(|crowd| crowd.world.space().entity_count() - PLAYERS),
        [0, 5000, 2000]
    );
    for _ in 0..TICKS {
        crowds.iter_mut().for_each(Crowd::tick);
    }
    assert_eq!(crowds[1].world.awake_npc_count(), 0);
    let figures = crowds.map(|mut crowd| {
        crowd.times.sort_unstable();
        [
            crowd.times[TICKS / 2],
            crowd.times.iter().sum::<Duration>() / TICKS as u32,
            crowd.times[TICKS * 99 / 100],
        ]
        .map(|time| time.as_secs_f64() * 1e6)
    });
    println!("| {PLAYERS} players and | Median tick, µs | Mean | p99 |\n|---|--:|--:|--:|");
    for (name, row) in
        ["nothing else", "5,000 sleeping NPCs", "2,000 corpses"].into_iter().zip(figures)
    {
        let cell = |column: usize| {
            format!(
                "{:.0} ({:+.1}%)",
                row[column],
                100.0 * (row[column] / figures[0][column] - 1.0)
            )
        };
        println!("| {name} | {} | {} | {} |", cell(0), cell(1), cell(2));
    }
}
