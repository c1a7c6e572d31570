//! A world with nothing round it, for more players and records than a harness runs quickly.

use std::sync::Arc;

use prost::Message;
use throng::{DataError, EntityId, Game, NewEntity, Outcome, Vec3, Zone};
use throng_nav::NavMesh;
use throng_proto::v1::{Join, Record, RecordBody, SessionInput, session_input::Kind};
use throng_world::engine::{LinkId, Output, SavePolicy, Settings, Simulation};

/// Its data is how many bytes it saves. It counts the NPCs that catch something. An action names a
/// zone to port to or, if it is empty, commits the player.
#[derive(Clone, Default)]
pub(super) struct Padding {
    pub catches: usize,
}

impl Game for Padding {
    type Data = usize;

    fn world(&self) -> &str {
        "[[zone]]\nname = 'field'\nmax_players = 300\nmin = [-2e4, -9, -2e4]\nmax = [2e4, 99, 2e4]\nentrance = [0, 0, 0]"
    }
    fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<usize> {
        Ok(0)
    }
    fn encode(&self, bytes: &usize) -> Vec<u8> {
        vec![0; *bytes]
    }
    fn decode(&self, bytes: &[u8]) -> Result<usize, DataError> {
        Ok(bytes.len())
    }
    fn action(&mut self, zone: &mut Zone<Self>, player: EntityId, action: &[u8]) -> Outcome {
        match action {
            [] => zone.commit(player).map(drop),
            name => zone.port(player, str::from_utf8(name).unwrap(), None),
        }
    }
    fn caught(&mut self, _: &mut Zone<Self>, _: EntityId, _: EntityId) -> Outcome {
        self.catches += 1;
        Ok(())
    }
}

pub(super) struct Bare(pub Simulation<Padding>);

impl Bare {
    pub(super) fn new() -> Self {
        Self::on(None)
    }

    pub(super) fn on(mesh: Option<NavMesh>) -> Self {
        let settings = Settings {
            world: Arc::new(Padding::default().world().parse().unwrap()),
            zone: "field".into(),
            level: throng_world::engine::Level { collision: None, mesh: mesh.map(Arc::new) },
            epoch: 1,
            seed: 1,
            saves: SavePolicy::default(),
            grace_ms: 15_000,
            one_character_per_account: false,
        };
        let mut bare = Self(Simulation::new(Padding::default(), settings));
        bare.0.open_link(LinkId(0));
        bare.tick();
        bare
    }

    /// Claims are answered with new characters. Commits are left to the test.
    pub(super) fn tick(&mut self) -> Output {
        let output = self.0.step(0);
        let body = RecordBody { format: 1, unborn: true, ..Default::default() }.encode_to_vec();
        for (request, _) in &output.claims {
            let record = |id: &u64| Record {
                id: *id,
                claim: 1,
                version: 1,
                body: body.clone().into(),
                ..Default::default()
            };
            let records = request.records.iter().map(record).collect();
            self.0.claimed(request, throng_proto::v1::ClaimReply { records, ..Default::default() });
        }
        output
    }

    /// Each character's session has its number.
    pub(super) fn input(&mut self, character: u64, kind: Kind) {
        self.0.input(LinkId(0), SessionInput { session: character, kind: Some(kind), request: 0 });
    }

    pub(super) fn join(&mut self, character: u64, rejoin: bool) {
        self.input(character, Kind::Join(Join { character, rejoin, ..Join::default() }));
    }

    pub(super) fn players(&mut self, count: u64) -> Vec<EntityId> {
        (1..=count).for_each(|character| self.join(character, false));
        self.tick();
        self.zone(|zone| zone.players().collect())
    }

    pub(super) fn zone<T>(&mut self, rule: impl FnOnce(&mut Zone<Padding>) -> T) -> T {
        self.0.with_zone(|_, zone| rule(zone))
    }

    pub(super) fn creatures(&mut self, count: usize) -> Vec<EntityId> {
        self.spawn(count, NewEntity::creature(1, Vec3::ZERO), 0)
    }

    /// Persistent entities, each saved as about so many bytes.
    pub(super) fn chests(&mut self, count: usize, bytes: usize) -> Vec<EntityId> {
        self.spawn(count, NewEntity::inert(2, Vec3::ZERO).persistent(), bytes)
    }

    fn spawn(&mut self, count: usize, new: NewEntity, bytes: usize) -> Vec<EntityId> {
        self.zone(|zone| (0..count).map(|_| zone.spawn(new, bytes).unwrap()).collect())
    }
}
