//! A zone that runs the game's rules without a database or a client, to see what they do to a player.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use glam::Vec3;
use prost::Message;
use throng_proto::{
    RECORD_FORMAT,
    v1::{ClaimReply, Join, Record, RecordBody, SessionInput, Write, session_input::Kind},
    zone_name,
};
use throng_world::{
    Game, RecordId,
    engine::{Level, LinkId, SavePolicy, Settings, Simulation, WorldPlan, ZonePlan},
};

const LINK: LinkId = LinkId(0);
/// Enough for a watcher to wake and to look.
const TRIAL_TICKS: u32 = 14;
/// Some time that rules can count back from.
const UNIX_US: u64 = 1_800_000_000_000_000;

#[derive(PartialEq)]
pub(super) struct Arrival {
    pub zone: String,
    pub position: Vec3,
}

pub(super) struct TrialZone<G: Game> {
    pub simulation: Simulation<G>,
    world: Arc<WorldPlan>,
    name: String,
    characters: u64,
    has_panicked: bool,
}

impl<G: Game> TrialZone<G> {
    /// Populated, and with the notices of that still to be taken.
    pub(super) fn start(game: G, world: &Arc<WorldPlan>, plan: &ZonePlan, level: Level) -> Self {
        let settings = Settings {
            world: world.clone(),
            level,
            zone: plan.name.clone(),
            epoch: 1,
            seed: 1,
            saves: SavePolicy::default(),
            grace_ms: 0,
            one_character_per_account: false,
        };
        let mut simulation = Simulation::new(game, settings);
        for (request, _) in simulation.step(0).claims {
            simulation.claimed(&request, ClaimReply::default());
        }
        Self {
            simulation,
            world: world.clone(),
            name: plan.name.clone(),
            characters: 0,
            has_panicked: false,
        }
    }

    /// Where a new character that appears here is sent at once. A game that refuses to create one without
    /// options, or that panics, is not tried.
    pub(super) fn try_place(&mut self, position: Vec3) -> Option<Arrival> {
        if self.has_panicked {
            return None;
        }
        self.simulation.open_link(LINK);
        let outcome = catch_unwind(AssertUnwindSafe(|| self.play(position)));
        self.has_panicked = outcome.is_err();
        outcome.ok().flatten()
    }

    fn play(&mut self, position: Vec3) -> Option<Arrival> {
        self.characters += 1;
        let character = self.characters;
        let join = Join { character, account: "check".to_owned(), rejoin: true, ..Join::default() };
        self.simulation.input(
            LINK,
            SessionInput { session: character, kind: Some(Kind::Join(join)), request: 0 },
        );
        let body = RecordBody {
            format: RECORD_FORMAT,
            unborn: true,
            position: Some(position.into()),
            ..RecordBody::default()
        };
        let record = Record {
            id: character,
            name: format!("Check {character}"),
            claim: 1,
            body: body.encode_to_vec().into(),
            ..Record::default()
        };
        let arrival = (0..TRIAL_TICKS)
            .find_map(|_| self.tick(&record).or_else(|| self.teleported(character, position)));
        self.simulation.with_zone(|_, zone| {
            zone.entity_of(RecordId(character)).map(|player| zone.kick(player, "checked"))
        });
        arrival
    }

    /// Answers as a database would, and returns where the record is released to.
    fn tick(&mut self, record: &Record) -> Option<Arrival> {
        self.simulation.begin(UNIX_US);
        let output = self.simulation.step(UNIX_US);
        for (request, _) in &output.claims {
            let records =
                request.records.contains(&record.id).then(|| record.clone()).into_iter().collect();
            self.simulation.claimed(request, ClaimReply { records, ..ClaimReply::default() });
        }
        let commit = output.commit?;
        self.simulation.committed(&[]);
        let is_port = |write: &&Write| {
            !write.zone.is_empty()
                && write.record.as_ref().is_some_and(|written| written.id == record.id)
        };
        let write = commit.groups.iter().flat_map(|group| &group.writes).find(is_port)?;
        let body = RecordBody::decode(write.record.as_ref()?.body.clone()).ok()?;
        let plan = self.world.zone(zone_name::template(&write.zone))?;
        Some(Arrival {
            zone: plan.name.clone(),
            position: body.position.map_or(plan.entrance, Into::into),
        })
    }

    /// A port within the zone.
    fn teleported(&mut self, character: u64, start: Vec3) -> Option<Arrival> {
        let motion = self
            .simulation
            .with_zone(|_, zone| zone.motion(zone.entity_of(RecordId(character))?))?;
        (motion.is_still() && motion.position != start)
            .then(|| Arrival { zone: self.name.clone(), position: motion.position })
    }
}
