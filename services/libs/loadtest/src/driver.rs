//! Runs one bot from login to logout, and tallies what it receives in the measured time.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use throng_client::{Client, Code, Error, Event, Lobby, Login, Motion, NewCharacter};
use throng_platform::process::unix_us;
use tokio::{sync::Semaphore, time::MissedTickBehavior};
use tokio_util::sync::CancellationToken;

use crate::{
    Bot, Player,
    checker::{CHECK_EVERY_TICKS, Checker, View},
    display_lag::{CourseLog, Observer},
    human::Course,
    samples::Samples,
    timeline::{BotSecond, Timeline},
    window::Window,
};

/// A bot that sees polls this many times a tick, like a game at 60 frames a second.
const POLLS_WHEN_SEEING: u32 = 3;
/// Bots' frames fall at this many different moments within a tick.
const PHASES: u32 = 10;
/// A paced bot that does not see also acts less often. After twice this, its silence would stop it.
const MAX_FRAME_MS: u32 = 500;

/// The run fails if no further bot becomes ready for this long, or if a logout takes as long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// What all bots of a run share.
pub(crate) struct Run {
    pub started: Instant,
    pub started_us: u64,
    /// The zone that new characters begin in, or "" for the first.
    pub zone: String,
    pub seeing_bots: usize,
    pub course: Course,
    /// The time between frames that bots ask for, or 0.
    pub pace_ms: u32,
    /// Limits the bots that are in the lobby at once.
    pub lobby: Semaphore,
    pub ready: AtomicUsize,
    /// Of the bots that have entered, by their index.
    pub characters: Mutex<BTreeMap<usize, u64>>,
    pub window: Window,
    pub stop: CancellationToken,
    pub checker: Mutex<Checker>,
    pub timeline: Mutex<Timeline>,
    pub courses: Vec<Mutex<CourseLog>>,
}

impl Run {
    pub(crate) fn new(
        zone: &str,
        players: usize,
        seeing_bots: usize,
        logins_at_once: usize,
    ) -> Self {
        Self {
            started: Instant::now(),
            started_us: unix_us(),
            zone: zone.to_owned(),
            seeing_bots,
            course: Course::default(),
            pace_ms: 0,
            lobby: Semaphore::new(logins_at_once),
            ready: AtomicUsize::new(0),
            characters: Mutex::default(),
            window: Window::default(),
            stop: CancellationToken::new(),
            checker: Mutex::default(),
            timeline: Mutex::default(),
            courses: (0..players).map(|_| Mutex::default()).collect(),
        }
    }

    fn unix_us(&self, instant: Instant) -> u64 {
        self.started_us + (instant - self.started).as_micros() as u64
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    pub ticks: u64,
    /// `None` if the bot is not typical.
    pub bytes: Option<u64>,
    /// From entering to the goodbye, measured or not.
    pub bytes_in_all: u64,
    pub update_ages: Samples,
    pub display_lags: Samples,
    /// Between two ticks. The silence after the last is not in it.
    pub longest_gap: Duration,
    /// 0 if the bot never got into the world.
    pub last_tick_us: u64,
    pub resyncs: u64,
    /// Connections that broke, and new ones that got ticks again.
    pub interruptions: u64,
    pub reconnections: u64,
    pub counts: BTreeMap<String, u64>,
    pub timings: BTreeMap<String, Samples>,
    pub refusals: BTreeMap<String, u64>,
    pub bursts: Vec<Instant>,
    pub failure: Option<String>,
    /// Why the connection ended, if that was not the bot's own logout.
    pub lost: Option<Error>,
}

pub(crate) struct Driver {
    run: Arc<Run>,
    index: usize,
    bot: Box<dyn Bot>,
    player: Player,
    tally: Tally,
    second: BotSecond,
    observer: Observer,
    /// The zone and epoch of the last tick.
    place: (String, u64),
    /// The player's entity, once it is known in that zone and epoch.
    body: Option<u32>,
    moved: Instant,
    was_ready: bool,
    is_reconnecting: bool,
}

/// Enters with the account's character of this name, which is created if there is none.
pub(crate) async fn play(
    run: Arc<Run>,
    index: usize,
    bot: Box<dyn Bot>,
    login: Login,
    name: String,
) -> Tally {
    let enter = async {
        let _turn = run.lobby.acquire().await;
        let mut lobby = Lobby::connect(login).await?;
        let character = match lobby.characters().iter().find(|character| character.name == name) {
            Some(character) => character.id,
            None => lobby.create(NewCharacter::named(&name).in_zone(&run.zone)).await?.id,
        };
        Ok((lobby.enter(character), character))
    };
    match run.stop.run_until_cancelled(enter).await {
        Some(Ok((client, character))) => {
            run.characters.lock().insert(index, character);
            Driver::new(run, index, bot, client, name).drive().await
        }
        failed => Tally { lost: failed.and_then(Result::err), ..Tally::default() },
    }
}

impl Driver {
    fn new(run: Arc<Run>, index: usize, bot: Box<dyn Bot>, client: Client, name: String) -> Self {
        let sees = index < run.seeing_bots;
        let paced_ticks = run.pace_ms.min(MAX_FRAME_MS) / client.session().tick_ms();
        let player = Player {
            ticks_per_frame: if sees { 1 } else { paced_ticks.max(1) },
            client: if sees { client } else { client.blind() },
            name,
            motion: Motion::default(),
            course: run.course.clone(),
            rng: fastrand::Rng::with_seed(index as u64),
            started: run.started,
            last_arrival: None,
            measuring: false,
            counts: BTreeMap::new(),
            timings: BTreeMap::new(),
            bursts: Vec::new(),
            failure: None,
        };
        let tally = Tally { bytes: bot.is_typical().then_some(0), ..Tally::default() };
        let (observer, place, moved) = (Observer::default(), Default::default(), Instant::now());
        Self {
            run,
            index,
            bot,
            player,
            tally,
            second: BotSecond::default(),
            observer,
            place,
            body: None,
            moved,
            was_ready: false,
            is_reconnecting: false,
        }
    }

    async fn drive(mut self) -> Tally {
        let sees = self.index < self.run.seeing_bots;
        let (tick, polls) = (self.player.frame_time(), if sees { POLLS_WHEN_SEEING } else { 1 });
        let ticks_so_far = (self.run.started.elapsed().as_millis() / tick.as_millis()) as u32;
        let first = self.run.started
            + tick * (ticks_so_far + 1)
            + tick / PHASES * (self.index as u32 % PHASES);
        let mut timer = tokio::time::interval_at(first.into(), tick / polls);
        timer.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let mut logging_out: Option<Instant> = None;
        if self.run.pace_ms > 0 {
            self.player.client.pace(self.run.pace_ms);
        }
        for poll in 0_u64.. {
            timer.tick().await;
            let second = self.run.window.second(self.run.unix_us(Instant::now()));
            self.second.turn_to(second, &self.run.timeline);
            self.player.measuring = second.is_some();
            if let Some(reason) = self.receive(sees) {
                self.tally.lost =
                    (logging_out.is_none() || reason.code != Code::LOGGED_OUT).then_some(reason);
                break;
            }
            if sees && self.player.measuring {
                self.observer.look(&self.player, &self.run.courses);
            }
            if let Some(since) = logging_out {
                if since.elapsed() > PATIENCE {
                    self.player.fail(&format!("a logout was not confirmed within {PATIENCE:?}"));
                    break;
                }
            } else if self.run.stop.is_cancelled() {
                logging_out = Some(Instant::now());
                self.player.client.log_out();
            } else if self.body.is_some() && poll.is_multiple_of(polls.into()) {
                self.frame();
            }
        }
        self.second.turn_to(None, &self.run.timeline);
        self.tally.bytes_in_all = self.player.client.received_bytes();
        let Player { counts, timings, bursts, failure, .. } = self.player;
        Tally { display_lags: self.observer.lags, counts, timings, bursts, failure, ..self.tally }
    }

    /// Returns why the connection ended, if it has.
    fn receive(&mut self, sees: bool) -> Option<Error> {
        let Self { run, player, tally, second, place, body, is_reconnecting, .. } = self;
        let (tick_ms, gravity) =
            (player.client.session().tick_ms(), player.client.session().gravity());
        let (bytes_before, measuring) = (player.client.received_bytes(), player.measuring);
        let events = player.client.poll_watched(&mut |arrival, arrived, replica| {
            let same_place = (arrival.zone, arrival.epoch) == (&place.0, place.1);
            if !same_place {
                (*place, *body) = ((arrival.zone.to_owned(), arrival.epoch), None);
            }
            player.last_arrival = Some(arrived);
            let arrived_us = run.unix_us(arrived);
            let previous_us = std::mem::replace(&mut tally.last_tick_us, arrived_us);
            tally.longest_gap = tally.longest_gap.max(run.window.overlap(previous_us, arrived_us));
            tally.reconnections += u64::from(std::mem::take(is_reconnecting));
            let age = Duration::from_micros(arrived_us.saturating_sub(arrival.unix_us));
            if measuring {
                second.update_ages.push(age);
            }
            if run.window.second(arrival.unix_us).is_none() {
                return;
            }
            tally.ticks += 1;
            tally.resyncs += u64::from(arrival.snapshot && same_place);
            tally.update_ages.add(age);
            if let Some(me) =
                body.filter(|_| sees && arrival.tick.is_multiple_of(CHECK_EVERY_TICKS))
            {
                let view = View::of(replica, me, arrival.tick, tick_ms, gravity);
                run.checker.lock().add_view((place.0.clone(), place.1, arrival.tick), view);
            }
        });
        if let Some(bytes) = tally.bytes.as_mut().filter(|_| measuring) {
            let received = player.client.received_bytes() - bytes_before;
            *bytes += received;
            second.bytes += received;
        }
        for event in events {
            match &event {
                Event::Disconnected(reason) => return Some(reason.clone()),
                Event::Reconnecting(_) => {
                    self.tally.interruptions += 1;
                    self.is_reconnecting = true;
                    self.body = None;
                }
                Event::Refused(refusal) => {
                    *self.tally.refusals.entry(refusal.name.clone()).or_default() += 1
                }
                Event::Placed(motion) => {
                    (self.player.motion, self.moved, self.body) =
                        (*motion, Instant::now(), Some(self.player.id()));
                    self.run.courses[self.index].lock().body =
                        Some((self.player.zone().to_owned(), self.player.id()));
                }
                _ => {}
            }
            self.bot.event(&mut self.player, &event);
        }
        None
    }

    fn frame(&mut self) {
        let now = Instant::now();
        let seconds = (now - std::mem::replace(&mut self.moved, now)).as_secs_f32();
        let before = self.player.motion.after(seconds, self.player.client.session().gravity());
        self.player.motion = before;
        self.bot.frame(&mut self.player);
        if self.player.motion.velocity != before.velocity {
            self.run.courses[self.index].lock().note(&self.player.motion);
        }
        self.player.client.steer(self.player.motion);
        if !self.was_ready && self.bot.is_ready() {
            self.was_ready = true;
            self.run.ready.fetch_add(1, Relaxed);
        }
    }
}
