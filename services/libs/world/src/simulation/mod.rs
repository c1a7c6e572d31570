//! One zone's whole simulation: a game, its zone, and the players' occupants.
//!
//! A driver hands it what has arrived since the last tick, steps it, and sends off the output.

mod calls;
mod delays;
mod entering;
mod leaving;
mod loading;
mod moves;
mod occupants;
mod orders;
mod parcels;
mod phase;
mod population;
mod queue;
mod records;
mod retiring;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use throng_nav::Path;
use throng_proto::{
    Code,
    v1::{
        self, ClaimRequest, QueueWait, QueuedSave, SessionInput, TickBatch, ZoneCall,
        session_input::Kind,
    },
};

pub use self::phase::TickPhase;
use self::{occupants::Occupant, queue::LoginQueue};
use crate::{
    EntityId, Game, Outcome, RecordId, Refusal, RequestId, Zone,
    ids::{LinkId, ViewerId},
    keyed::Kinds,
    level::Level,
    npcs::Search,
    plan::WorldPlan,
    refusal::catch_panic,
    saves::{Commit, SavePolicy},
    space::Space,
    zone::{FreePlaces, Work},
};

/// Silent players, bodies that are due to leave and sleepers are looked for once in this many ticks.
const UPKEEP_TICKS: u32 = 5;
/// An empty zone's ticks can be put off for this long, and then be run together.
const MAX_IDLE_MS: u64 = 1000;

#[derive(Clone)]
pub struct Settings {
    pub world: Arc<WorldPlan>,
    pub zone: String,
    pub level: Level,
    pub epoch: u64,
    pub seed: u64,
    pub saves: SavePolicy,
    /// How long a body stays after its connection drops.
    pub grace_ms: u64,
    /// A character is refused while another of its account is in play, in any zone.
    pub one_character_per_account: bool,
}

/// How the zone's replica stands with the persistence service.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contact {
    /// Party news is pushed to the zone, which need not ask for it.
    pub has_pushes: bool,
    /// The last renewal of the replica's leases failed, as a commit would now.
    pub is_database_away: bool,
    /// A replica of release 0.1 runs, or may.
    pub is_upgrading: bool,
}

/// What one tick produced.
#[derive(Default)]
pub struct Output {
    pub batches: Vec<(LinkId, TickBatch)>,
    pub queued: Vec<QueuedSave>,
    /// To be answered with [`Simulation::committed`].
    pub commit: Option<Commit>,
    /// Each without its lease and with the traces that caused it, to be answered with [`Simulation::claimed`].
    pub claims: Vec<(ClaimRequest, Vec<String>)>,
    /// To be answered with [`Simulation::exchanged`].
    pub parties: Option<v1::PartyRequests>,
    /// To be answered with [`Simulation::lines_relayed`].
    pub party_lines: Option<v1::PartyRequests>,
    /// Each to be answered with [`Simulation::found`].
    pub searches: Vec<Search>,
    /// Each to be answered with [`Simulation::answered`].
    pub requests: Vec<(RequestId, Work)>,
    /// Each without its lease, to be answered with [`Simulation::replied`].
    pub calls: Vec<ZoneCall>,
    /// Topics that have got their first listener here, or lost their last.
    pub topic_changes: Vec<(String, bool)>,
    pub notices: Vec<Notice>,
}

/// Something for the log.
#[derive(Debug)]
pub enum Notice {
    /// If it was not `enforced`, the move was accepted all the same.
    Refused {
        character: RecordId,
        refusal: v1::Refusal,
        enforced: bool,
    },
    RuleFailed {
        rule: &'static str,
        refusal: Refusal,
    },
    SpawnFailed {
        line: usize,
        refusal: Refusal,
    },
    Unreadable {
        record: RecordId,
        reason: String,
    },
    /// A commit was refused, and the copy in memory was thrown away.
    Dropped {
        record: RecordId,
    },
    ParcelFailed {
        parcel: u64,
        reason: String,
    },
    KeyedFailed {
        key: String,
        reason: String,
    },
}

impl Notice {
    pub(crate) fn of_outcome(outcome: &v1::ParcelOutcome) -> Option<Self> {
        let has_failed = outcome.kind() == v1::parcel_outcome::Kind::Failed;
        has_failed
            .then(|| Self::ParcelFailed { parcel: outcome.parcel, reason: outcome.reason.clone() })
    }
}

#[derive(PartialEq)]
enum Phase {
    Loading,
    Open,
    /// The commit that ends a copy is in flight.
    Retiring,
    Closing,
}

pub struct Simulation<G: Game> {
    game: G,
    zone: Zone<G>,
    epoch: u64,
    grace_ticks: u32,
    one_character_per_account: bool,
    phase: Phase,
    opened_tick: u32,
    queue: LoginQueue,
    /// Some login has waited for this zone before, perhaps on another replica.
    has_queue_from_before: bool,
    /// When each link that sends heartbeats was last heard.
    links_heard_ms: FxHashMap<LinkId, i64>,
    occupants: FxHashMap<RecordId, Occupant>,
    /// Those of occupants, and those in the queue.
    viewers: FxHashMap<ViewerId, RecordId>,
    /// Records to be claimed with the next output.
    wanted: Vec<RecordId>,
    /// The entities among those, and among the claims in flight.
    claiming_entities: FxHashSet<RecordId>,
    claims_in_flight: usize,
    /// For a copy: when someone was last in it.
    occupied_tick: Option<u32>,
    /// The best end so far of a claim's wait for the saves that the zone's last owner queued.
    queue_wait: QueueWait,
    /// The creatures with a player near, sorted.
    awake: Vec<EntityId>,
    output: Output,
}

impl<G: Game> Simulation<G> {
    /// Panics if the world has no such zone.
    pub fn new(game: G, settings: Settings) -> Self {
        let mut new = Self {
            epoch: settings.epoch,
            grace_ticks: settings.world.constants.ticks(settings.grace_ms),
            one_character_per_account: settings.one_character_per_account,
            zone: Zone::new(settings, Kinds::of(&game).postage),
            game,
            phase: Phase::Loading,
            opened_tick: 0,
            queue: LoginQueue::default(),
            has_queue_from_before: false,
            links_heard_ms: FxHashMap::default(),
            occupants: FxHashMap::default(),
            viewers: FxHashMap::default(),
            wanted: Vec::new(),
            claiming_entities: FxHashSet::default(),
            claims_in_flight: 0,
            occupied_tick: None,
            queue_wait: QueueWait::None,
            awake: Vec::new(),
            output: Output::default(),
        };
        new.claim_entities_after(0);
        new
    }

    pub fn space(&self) -> &Space {
        &self.zone.space
    }

    /// Whether the zone has loaded and been populated, and is not closing.
    pub fn is_open(&self) -> bool {
        self.phase == Phase::Open
    }

    /// NPCs that are not asleep.
    pub fn awake_npc_count(&self) -> usize {
        self.zone.npcs.awake_count()
    }

    pub fn player_count(&self) -> usize {
        self.zone.players.len()
    }

    /// The key of a copy that has loaded.
    pub fn instance_key(&self) -> &str {
        &self.zone.instance_key
    }

    /// How many ticks from now can be put off, unless something arrives, without anyone's noticing.
    pub fn idle_ticks(&self) -> u32 {
        let ledger = &self.zone.ledger;
        let is_idle = self.is_open()
            && self.occupants.is_empty()
            && self.viewers.is_empty()
            && self.awake_npc_count() == 0
            && ledger.is_settled()
            && !ledger.has_saves_to_queue()
            && !self.zone.wants_to_retire;
        let until_timer = self
            .zone
            .timers
            .next_tick()
            .map_or(u32::MAX, |due| due.saturating_sub(self.zone.space.tick()));
        if is_idle { until_timer.min(self.zone.world.constants.ticks(MAX_IDLE_MS)) } else { 0 }
    }

    /// Runs something as if it were one of the game's rules.
    pub fn with_zone<T>(&mut self, rule: impl FnOnce(&mut G, &mut Zone<G>) -> T) -> T {
        let result = rule(&mut self.game, &mut self.zone);
        while let Some((player, departure)) = self.zone.departures.pop_front() {
            self.depart(player, departure);
        }
        result
    }

    /// Starts a tick. Input, answers and [`Simulation::step`] follow.
    pub fn begin(&mut self, unix_us: u64) {
        self.zone.unix_ms = unix_us / 1000;
        self.move_on();
    }

    /// Brings bodies up to the coming tick, which [`Simulation::begin`] does too.
    pub fn move_on(&mut self) {
        self.zone.move_on();
    }

    pub fn open_link(&mut self, link: LinkId) {
        self.zone.space.open_link(link);
    }

    /// For a link whose gateway is later than release 0.1. A heartbeat shows that too.
    pub fn allow_broadcasts(&mut self, link: LinkId) {
        self.zone.space.allow_broadcasts(link);
    }

    pub fn input(&mut self, link: LinkId, input: SessionInput) {
        let viewer = ViewerId { link, session: input.session };
        let request = input.request;
        match input.kind {
            Some(Kind::Join(join)) => self.join(viewer, join),
            Some(Kind::Credentials(credentials)) => self.renew(viewer, credentials),
            Some(Kind::Depart(depart)) if depart.logout => self.log_out(viewer, request),
            Some(Kind::Depart(_)) => self.disconnect(viewer, None),
            Some(Kind::Resync(_)) => self.zone.space.request_snapshot(viewer),
            Some(Kind::Move(input)) => self.steer(viewer, input, request),
            Some(Kind::Action(action)) => {
                let Some(player) = self.playing(viewer) else { return };
                if is_sampled(&action.traceparent) {
                    self.zone.ledger.traceparent.clone_from(&action.traceparent);
                }
                self.zone.request_number = request;
                if let Err(refusal) =
                    self.with_zone(|game, zone| game.action(zone, player, &action.data))
                {
                    let refusal = v1::Refusal { request, ..refusal.into_wire() };
                    self.refuse(viewer, refusal, true, &action.traceparent);
                }
                self.zone.request_number = 0;
                self.zone.ledger.traceparent.clear();
            }
            None => {}
        }
    }

    /// `None` if there is no path, or no room to look for one.
    pub fn found(&mut self, search: u64, path: Option<Path>) {
        self.zone.npcs.found(search, path, &self.zone.space);
    }

    pub fn answered(&mut self, request: RequestId, answer: Option<Vec<u8>>) {
        self.zone.requests.outstanding -= 1;
        if self.phase == Phase::Open {
            self.rule("answered", |game, zone| game.answered(zone, request, answer));
        }
    }

    /// `None` if the persistence service did not answer.
    pub fn exchanged(&mut self, news: Option<v1::PartyNews>) {
        self.zone.social.exchanged(news);
    }

    /// `None` if the persistence service did not answer.
    pub fn lines_relayed(&mut self, news: Option<v1::PartyNews>) {
        self.zone.social.lines_relayed(news);
    }

    pub fn set_contact(&mut self, contact: Contact) {
        self.zone.social.set_pushes(contact.has_pushes);
        self.zone.ledger.is_database_away = contact.is_database_away;
        self.zone.is_upgrading = contact.is_upgrading;
    }

    /// The other zones' [`Simulation::free_places`].
    pub fn set_free_places(&mut self, free_places: &FreePlaces) {
        self.zone.destinations.update(free_places);
    }

    /// The notices so far, which would otherwise come with the tick's output.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.output.notices)
    }

    /// Runs the rules and ends the tick.
    pub fn step(&mut self, unix_us: u64) -> Output {
        self.step_timed(unix_us, &mut |_| {})
    }

    /// The same, and calls `lap` at the end of each stretch of work.
    pub fn step_timed(&mut self, unix_us: u64, lap: &mut dyn FnMut(TickPhase)) -> Output {
        // What the rules tell a player about its party then follows the news that they act on.
        self.zone.deliver_party_news();
        if self.phase == Phase::Open {
            self.run_rules(lap);
        }
        self.advance_queue();
        self.collect_saves();
        lap(TickPhase::Saving);
        self.collect_calls();
        self.zone.deliver_party_news();
        self.output.parties = self.zone.social.take_requests(self.zone.space.tick());
        self.output.party_lines = self.zone.social.take_lines();
        self.output.searches = std::mem::take(&mut self.zone.npcs.searches);
        self.output.requests = std::mem::take(&mut self.zone.requests.new);
        self.zone.remember_carriers();
        lap(TickPhase::Rules);
        self.output.batches =
            self.zone.space.publish_in_steps(self.epoch, unix_us, || lap(TickPhase::Grid));
        lap(TickPhase::Encoding);
        std::mem::take(&mut self.output)
    }

    fn run_rules(&mut self, lap: &mut dyn FnMut(TickPhase)) {
        let tick = self.zone.space.tick();
        if tick.is_multiple_of(UPKEEP_TICKS) {
            self.review_silent_players();
            self.review_leaving();
            lap(TickPhase::Input);
            self.wake_creatures();
            lap(TickPhase::Npcs);
        }
        while let Some((entity, tag)) = self.zone.timers.pop_due(tick) {
            self.rule("timer", |game, zone| game.timer(zone, entity, tag));
        }
        lap(TickPhase::Rules);
        self.run_creatures();
        lap(TickPhase::Npcs);
        self.rule("tick", |game, zone| game.tick(zone));
        for receipt in self.zone.ledger.take_trivial_receipts() {
            self.rule("settled", |game, zone| game.settled(zone, receipt, true));
        }
        self.give_up_questions();
        self.deliver_publications();
        self.retire_if_due();
        lap(TickPhase::Rules);
    }

    /// For a rule that a restart would only bring back to the same cause, or whose cause reaches many zones.
    fn contained_rule(
        &mut self,
        rule: &'static str,
        call: impl FnOnce(&mut G, &mut Zone<G>) -> Outcome,
    ) {
        if let Err(reason) = catch_panic(rule, || self.rule(rule, call)) {
            self.output.notices.push(Notice::RuleFailed {
                rule,
                refusal: Refusal::with_code(Code::UNAVAILABLE, reason),
            });
        }
    }

    fn rule(&mut self, rule: &'static str, call: impl FnOnce(&mut G, &mut Zone<G>) -> Outcome) {
        if let Err(refusal) = self.with_zone(call) {
            self.output.notices.push(Notice::RuleFailed { rule, refusal });
        }
    }
}

/// The last two digits of a W3C `traceparent` are its flags, and their lowest bit says "sampled".
fn is_sampled(traceparent: &str) -> bool {
    traceparent
        .chars()
        .next_back()
        .and_then(|digit| digit.to_digit(16))
        .is_some_and(|flags| flags & 1 == 1)
}
