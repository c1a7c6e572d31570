//! Tests a game without a cluster. The zones, their leases and routes, the fan-out, the clients and the
//! SQL are the real ones, joined by queues in memory and run in simulated time, so a minute of play takes a moment
//! and the same test always does the same.
//!
//! Use it from a plain `#[test]`: it has an async runtime of its own. Its methods panic on misuse.

mod accounts;
mod control;
mod internals;
mod network;
mod player;
mod running_zone;
mod shards;
mod stepping;
mod storage;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use throng_client::{Event, Scene};
use throng_cluster::Ending;
use throng_gateway::gm::game_order;
use throng_proto::{
    Code, capability,
    v1::{Lease, Record},
};
use throng_world::{
    Account, EntityId, Game, Motion, Outcome, RecordId, Refusal, Zone,
    engine::{WorldPlan, read_record},
};

use self::{
    control::Control,
    player::{TestPlayer, ZoneSession},
    running_zone::RunningZone,
    shards::RunningShard,
    storage::{Answer, Storage},
};
#[doc(hidden)]
pub use self::{
    network::{Network, Node},
    player::Line,
    storage::Faults,
};
use crate::{
    levels::{self, Levels},
    world_file::WorldFile,
};

/// Clients are polled this many times a tick.
const FRAMES_PER_TICK: u64 = 5;
/// The wall time at which every test begins.
const START_UNIX_MS: u64 = 1_800_000_000_000;

/// One connection of one character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlayerId(usize);

/// A whole cluster with its players, in memory and in simulated time.
///
/// | To | Use |
/// |---|---|
/// | Log in and out | [`join`](Self::join), [`log_out`](Self::log_out); with an account, [`create_character`](Self::create_character) and [`join_as`](Self::join_as) |
/// | Play | [`act`](Self::act), [`steer`](Self::steer), [`command`](Self::command), [`grant`](Self::grant) |
/// | Let time pass | [`tick`](Self::tick), [`run`](Self::run), [`run_until`](Self::run_until), [`skip_wall_time`](Self::skip_wall_time) |
/// | Look at a client | [`events`](Self::events), [`scene`](Self::scene) |
/// | Look at the server | [`with_zone`](Self::with_zone), [`saved`](Self::saved), [`warnings`](Self::warnings) |
/// | Break things | [`crash`](Self::crash), [`drop_connection`](Self::drop_connection), [`set_lag`](Self::set_lag), [`set_database_delay`](Self::set_database_delay) |
///
/// ```
/// use std::time::Duration;
///
/// use throng::{DataError, EntityId, Game, Outcome, Save, Zone, testing::Harness};
///
/// #[derive(Clone)]
/// struct Clicker;
///
/// impl Game for Clicker {
///     type Data = u8;
///
///     fn action(&mut self, zone: &mut Zone<Self>, player: EntityId, _: &[u8]) -> Outcome {
///         *zone.edit(player, Save::Now)? += 1;
///         Ok(())
///     }
///     // And the required methods.
/// #   fn world(&self) -> &str {
/// #       "[[zone]]\nname = 'yard'\nmin = [-50, 0, -50]\nmax = [50, 20, 50]\nentrance = [0, 0, 0]"
/// #   }
/// #   fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<u8> { Ok(0) }
/// #   fn encode(&self, clicks: &u8) -> Vec<u8> { vec![*clicks] }
/// #   fn decode(&self, bytes: &[u8]) -> Result<u8, DataError> { Ok(u8::from_le_bytes(bytes.try_into()?)) }
/// }
///
/// let mut harness = Harness::new(Clicker);
/// let ada = harness.join("Ada");
/// harness.act(ada, Vec::new());
/// harness.run(Duration::from_secs(2));
/// assert_eq!(harness.saved()[&harness.record(ada)], 1);
/// ```
pub struct Harness<G: Game> {
    game: G,
    world: Arc<WorldPlan>,
    levels: Levels,
    storage: Storage,
    control: Control,
    /// By name and replica. A zone starts when it is first needed.
    zones: BTreeMap<(String, u64), RunningZone<G>>,
    shards: BTreeMap<(String, u64), RunningShard>,
    is_upgrading: bool,
    /// For the zones' and shards' next ticks.
    answers: Vec<(Lease, Answer)>,
    next_reminder_ms: u64,
    players: Vec<TestPlayer>,
    sessions: u64,
    is_game_master: Box<dyn Fn(&str) -> bool>,
    one_character_per_account: bool,
    frames: u64,
    skipped_ms: u64,
    rng: fastrand::Rng,
    warnings: Vec<String>,
    excused_moves: usize,
}

impl<G: Game> Harness<G> {
    /// On the game's own world.
    pub fn new(game: G) -> Self {
        let world = game.world().to_owned();
        Self::with_world(game, &world)
    }

    /// On the text of another world file.
    pub fn with_world(game: G, world: &str) -> Self {
        let read = WorldFile::parse("the world", world, std::path::Path::new(""))
            .and_then(|file| Ok((levels::load(&file, &game)?, file.plan)));
        let (levels, world) = read.unwrap_or_else(|problems| panic!("{}", problems.join("\n")));
        let storage = Storage::new(&world, &game);
        Self {
            control: Control::new(world.families(!game.keyed_records().is_empty())),
            answers: Vec::new(),
            next_reminder_ms: 0,
            sessions: 0,
            game,
            world,
            levels,
            storage,
            zones: BTreeMap::new(),
            shards: BTreeMap::new(),
            is_upgrading: false,
            players: Vec::new(),
            is_game_master: Box::new(|_| false),
            one_character_per_account: false,
            frames: 0,
            skipped_ms: 0,
            rng: fastrand::Rng::with_seed(1),
            warnings: Vec::new(),
            excused_moves: 0,
        }
    }

    /// Logs a character in, creating it in the first starting zone if need be, and runs until it has
    /// arrived or has been turned away. Its account has the same name, and its client waits in no queue.
    pub fn join(&mut self, name: &str) -> PlayerId {
        let player = self.connect(name);
        self.run_until_settled(player);
        player
    }

    /// Says by their names which players are game masters from their next login on. At first none is.
    pub fn set_game_masters(&mut self, is_game_master: impl Fn(&str) -> bool + 'static) {
        self.is_game_master = Box::new(is_game_master);
    }

    /// Like [`Harness::join`], but without running.
    pub fn connect(&mut self, name: &str) -> PlayerId {
        let account = Account::new(name).with_game_master((self.is_game_master)(name));
        let character = self.only_character(&account);
        self.connect_with(
            &account,
            character,
            &[capability::LEAVING, capability::TOPICS, capability::CARRIERS],
        )
    }

    /// The player's connection breaks without a logout, and does not come back.
    pub fn drop_connection(&mut self, player: PlayerId) {
        let player = &mut self.players[player.0];
        if let Some(ZoneSession { replica, zone, number }) = player.zone_session.take()
            && let Some(zone) = self.zones.get_mut(&(zone, replica))
        {
            zone.drop_session(player.gateway, number);
        }
        player.say_goodbye(Code::CONNECTION_LOST.because("the test dropped the connection"));
    }

    /// Each of the player's messages, in either direction, takes `latency` and up to `jitter` more.
    /// Their order is kept.
    pub fn set_lag(&mut self, player: PlayerId, latency: Duration, jitter: Duration) {
        self.players[player.0].line.delay_ms =
            latency.as_millis() as u64..=(latency + jitter).as_millis() as u64;
    }

    /// Gives one of the game's own commands, as a game master types it. Returns the answer of each zone
    /// that it ran in, a line for each. One for every zone runs only in those that have started.
    pub fn command(&mut self, line: &str) -> Outcome<String> {
        let order =
            game_order(line, &self.game.commands(), "harness").map_err(Refusal::from_wire)?;
        let order = order
            .ok_or_else(|| Refusal::with_code(Code::BAD_COMMAND, "the game has no such command"))?;
        let mut zones: BTreeSet<String> = self.zones.keys().map(|(name, _)| name.clone()).collect();
        if !order.zone.is_empty() {
            self.with_zone(&order.zone, |_, _| ());
            zones = [order.zone.clone()].into();
        }
        let mut answers = Vec::new();
        for zone in zones {
            let report = self.newest(&zone).simulation.execute_order(&order);
            answers.extend(
                report
                    .refusal
                    .map_or(Ok(report.answer), |refusal| Err(Refusal::from_wire(refusal)))?,
            );
        }
        if answers.is_empty() && !order.player.is_empty() {
            return Err(Refusal::with_code(
                Code::NO_SUCH_PLAYER,
                format!("{:?} is in no zone", order.player),
            ));
        }
        Ok(answers.join("\n"))
    }

    /// The player ends with `LOGGED_OUT` once it is saved.
    pub fn log_out(&mut self, player: PlayerId) {
        self.players[player.0].session.log_out();
    }

    /// Sends an action, as the player's client would.
    pub fn act(&mut self, player: PlayerId, action: Vec<u8>) {
        self.players[player.0].session.act(action).expect("the action fits in a message");
    }

    /// The player's client moves this way from now on, until the server places it.
    pub fn steer(&mut self, player: PlayerId, motion: Motion) {
        let now_ms = self.now_ms();
        self.players[player.0].steer(0, motion, now_ms);
    }

    /// The same aboard a carrier, and relative to it.
    pub fn steer_aboard(&mut self, player: PlayerId, carrier: EntityId, motion: Motion) {
        let now_ms = self.now_ms();
        self.players[player.0].steer(carrier.0, motion, now_ms);
    }

    /// Runs for one tick.
    pub fn tick(&mut self) {
        (0..FRAMES_PER_TICK).for_each(|_| self.frame());
    }

    /// Runs for this long, in whole ticks.
    pub fn run(&mut self, time: Duration) {
        self.run_until(time, |_| false);
    }

    /// Runs until `done`, which is asked after each tick, for `limit` at most. Returns whether it was.
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) -> bool {
        (0..self.world.constants.ticks(limit.as_millis() as u64)).any(|_| {
            self.tick();
            done(self)
        })
    }

    /// What has happened to the player since this was last asked.
    pub fn events(&mut self, player: PlayerId) -> Vec<Event> {
        std::mem::take(&mut self.players[player.0].events)
    }

    /// What the player's client draws.
    pub fn scene(&self, player: PlayerId) -> &Scene {
        self.players[player.0].session.scene()
    }

    /// The zone that the player's client last arrived in.
    pub fn zone_of(&self, player: PlayerId) -> &str {
        self.players[player.0].session.zone().unwrap_or_default()
    }

    /// The player's entity in that zone.
    pub fn entity(&self, player: PlayerId) -> EntityId {
        EntityId(self.players[player.0].session.me().expect("the player has arrived"))
    }

    /// The record of the player's character.
    pub fn record(&self, player: PlayerId) -> RecordId {
        RecordId(self.players[player.0].character)
    }

    /// Looks at or changes a zone, as one of the game's rules would.
    pub fn with_zone<T>(&mut self, zone: &str, rule: impl FnOnce(&mut G, &mut Zone<G>) -> T) -> T {
        self.need(zone);
        let is_open = |harness: &Self| {
            harness.newest_key(zone).is_some_and(|key| harness.zones[&key].simulation.is_open())
        };
        assert!(self.run_while(|harness| !is_open(harness)), "{zone} did not start");
        let simulation = &mut self.newest(zone).simulation;
        simulation.move_on();
        simulation.with_zone(rule)
    }

    /// The data of every character and persistent entity, as the database has it now. With
    /// [`Harness::saved_parcels`] and [`Harness::saved_keyed_records`], that is everything to count items in.
    pub fn saved(&self) -> BTreeMap<RecordId, G::Data> {
        let read = |record: &Record| match read_record(&self.game, record) {
            Ok((_, data)) => Some((RecordId(record.id), data?)),
            Err(reason) => panic!("record {} is unreadable: {reason}", record.id),
        };
        self.storage.records().iter().filter_map(read).collect()
    }

    /// Kills a zone. It starts again from what was saved, and its players come back to it.
    pub fn crash(&mut self, zone: &str) {
        assert!(self.world.zone(zone).is_some(), "the world has no zone {zone:?}");
        let now_ms = self.now_ms();
        for ((_, replica), _) in self.zones.extract_if(.., |(name, _), _| name == zone) {
            let replica = self.control.replicas.entry(replica);
            replica
                .and_modify(|replica| replica.leases.zone_ended(zone, Ending::LeaseLost, now_ms));
        }
    }

    /// Moves the wall clock on at once, for a deadline that is days away. No tick runs meanwhile.
    pub fn skip_wall_time(&mut self, time: Duration) {
        self.skipped_ms += time.as_millis() as u64;
    }

    /// Makes the database take this long over each claim and commit.
    pub fn set_database_delay(&mut self, delay: Duration) {
        self.storage.faults.database_delay_ms = delay.as_millis() as u64;
    }

    /// Makes each [`Zone::request`] take this long. Past the engine's limit, its answer is `None`.
    pub fn set_request_delay(&mut self, delay: Duration) {
        self.storage.request_delay = delay;
    }

    /// What the zones would have logged as warnings: rules that failed, and records that were
    /// unreadable or thrown away.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Runs for one frame of the clients, which is less than a tick.
    pub fn frame(&mut self) {
        self.frames += 1;
        if self.frames.is_multiple_of(FRAMES_PER_TICK) {
            self.step();
        }
        let now_ms = self.now_ms();
        for player in &mut self.players {
            player.frame(now_ms, &mut self.rng);
        }
    }

    fn run_until_settled(&mut self, player: PlayerId) {
        let is_settled = |harness: &Self| harness.players[player.0].is_settled();
        assert!(
            self.run_until(Duration::from_secs(60), is_settled),
            "{} did not arrive",
            self.players[player.0].account
        );
    }

    fn run_while(&mut self, waiting: impl Fn(&Self) -> bool) -> bool {
        !waiting(self) || self.run_until(Duration::from_secs(60), |harness| !waiting(harness))
    }

    fn now_ms(&self) -> u64 {
        self.frames * u64::from(self.world.constants.tick_ms) / FRAMES_PER_TICK
    }

    fn unix_ms(&self) -> u64 {
        START_UNIX_MS + self.skipped_ms + self.now_ms()
    }

    /// The zone's copy with the highest epoch, once there is one.
    fn newest(&mut self, zone: &str) -> &mut RunningZone<G> {
        self.need(zone);
        assert!(
            self.run_while(|harness| harness.newest_key(zone).is_none()),
            "{zone} did not start"
        );
        let key = self.newest_key(zone).expect("it has started");
        self.zones.get_mut(&key).expect("it has started")
    }

    fn newest_key(&self, zone: &str) -> Option<(String, u64)> {
        let copies = self.zones.iter().filter(|((name, _), _)| name == zone);
        copies.max_by_key(|(_, copy)| copy.lease.epoch).map(|(key, _)| key.clone())
    }
}
