//! A whole zone with the sample's rules and a crowd of people, without sockets.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use prost::Message;
use throng_client::Session;
use throng_proto::{
    RECORD_FORMAT, capability,
    v1::{
        ClientMessage, FetchReply, Join, PartyNews, Record, RecordBody, SessionInput, TracedAction,
        ZoneReply, session_input::Kind, zone_reply,
    },
};
use throng_sample_game::{
    SampleGame,
    messages::{Action, Saved, Stage, action},
};
use throng_tests::workload::{Bodies, Case, Workload};
use throng_world::engine::{LinkId, SavePolicy, Settings, Simulation};

const ZONE: &str = "[[zone]]\nname = 'z'\nmax_players = 10000\nmin = [-1100, -50, -1100]\nmax = [1100, 200, 1100]\nentrance = [0, 0, 0]\n";

pub(crate) struct Crowd {
    pub world: Simulation<SampleGame>,
    bodies: Bodies,
    clients: Vec<Session>,
    inputs: Vec<SessionInput>,
    pub times: Vec<Duration>,
}

impl Crowd {
    pub(crate) fn new(case: &Case, spawns: &str, corpses: u32) -> Self {
        let players = case.players;
        let world = Arc::new(format!("{ZONE}{spawns}").parse().expect("the world is valid"));
        let settings = Settings {
            world,
            zone: "z".into(),
            level: Default::default(),
            epoch: 1,
            seed: 1,
            saves: SavePolicy::default(),
            grace_ms: 0,
            one_character_per_account: false,
        };
        let join = |session| SessionInput {
            request: 0,
            session,
            kind: Some(Kind::Join(Join {
                character: session + 1,
                game_master: true,
                capabilities: capability::OF_CLIENTS.map(str::to_owned).into(),
                ..Default::default()
            })),
        };
        let mut crowd = Self {
            world: Simulation::new(SampleGame::default(), settings),
            bodies: Bodies::new(case),
            clients: (0..players).map(|_| Session::new(50, 20.0).blind()).collect(),
            inputs: (0..players as u64).map(join).collect(),
            times: Vec::new(),
        };
        crowd.world.open_link(LinkId(0));
        while crowd.world.player_count() < players {
            crowd.tick();
        }
        crowd.tick();
        let data =
            Action { kind: Some(action::Kind::Stage(Stage { corpses, ..Default::default() })) }
                .encode_to_vec()
                .into();
        crowd.inputs.push(SessionInput {
            request: 0,
            session: 0,
            kind: Some(Kind::Action(TracedAction { data, ..Default::default() })),
        });
        (0..200).for_each(|_| crowd.tick());
        crowd.times.clear();
        crowd
    }

    pub(crate) fn tick(&mut self) {
        let start = Instant::now();
        self.world.begin(1_800_000_000_000_000);
        self.inputs.drain(..).for_each(|input| self.world.input(LinkId(0), input));
        let output = self.world.step(0);
        // As the zone does for its link.
        output
            .batches
            .iter()
            .for_each(|(_, batch)| drop(std::hint::black_box(batch.encode_to_vec())));
        self.times.push(start.elapsed());

        assert!(output.notices.is_empty(), "{:?}", output.notices);
        let now_ms = self.world.space().now_ms() as f64;
        for (request, _) in &output.claims {
            let records = request.records.iter().map(|id| self.record(*id)).collect();
            self.world
                .claimed(request, throng_proto::v1::ClaimReply { records, ..Default::default() });
        }
        output.commit.iter().for_each(|_| self.world.committed(&[]));
        for call in &output.calls {
            let no_parcels = zone_reply::Kind::Fetched(FetchReply::default());
            self.world.replied(call, Some(ZoneReply { kind: Some(no_parcels) }));
        }
        output.parties.iter().for_each(|_| self.world.exchanged(Some(PartyNews::default())));
        for update in output.batches.iter().flat_map(|(_, batch)| &batch.viewers) {
            self.clients[update.session as usize].receive(update.mail.to_vec(), now_ms);
        }
        // Or a body would have gone further than its first move may.
        if self.world.player_count() == self.clients.len() {
            self.bodies.step();
        }
        for ((session, client), motion) in (0..).zip(&mut self.clients).zip(&self.bodies.motions) {
            client.steer(*motion, now_ms);
            let moves = client
                .outgoing(now_ms)
                .into_iter()
                .filter_map(|bytes| ClientMessage::decode(bytes.as_slice()).ok()?.r#move);
            self.inputs.extend(moves.map(|input| SessionInput {
                session,
                kind: Some(Kind::Move(input)),
                request: 0,
            }));
        }
    }

    fn record(&self, id: u64) -> Record {
        let position = Some(self.bodies.motions[id as usize - 1].position.into());
        let data = Saved { name: format!("Player {id}"), health: 100, ..Default::default() }
            .encode_to_vec()
            .into();
        let body = RecordBody { format: RECORD_FORMAT, position, data, ..Default::default() }
            .encode_to_vec()
            .into();
        Record { id, schema: 1, claim: 1, version: 1, body, ..Default::default() }
    }
}

/// Over a minute of zone time, so that it holds every periodic save and a checkpoint of everyone.
pub(crate) fn run() {
    println!("| Players | Median tick, ms | p99 | Longest |\n|--:|--:|--:|--:|");
    for players in [100, 1000, 2000, 5000, 10_000] {
        let mut crowd =
            Crowd::new(&Case { course: crate::course(), ..Workload::Human.of(players) }, "", 0);
        (0..1400).for_each(|_| crowd.tick());
        let census = crowd.world.space().census();
        let first = throng_world::EntityId(census.ids[0]);
        let sees = |id: &u32| crowd.world.space().sees(first, throng_world::EntityId(*id));
        assert_eq!(census.ids.iter().filter(|id| sees(id)).count(), players);
        crowd.times.sort_unstable();
        let [p50, p99, max] =
            [700, 1386, 1399].map(|rank| crowd.times[rank].as_secs_f64() * 1000.0);
        println!("| {players} | {p50:.2} | {p99:.2} | {max:.2} |");
    }
}
