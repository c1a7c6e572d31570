//! What a game provides to be load-tested, and what its bots work with.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use prost::Message;
use throng_client::{Client, Event, Motion, Scene};
use throng_proto::v1::{Record, RecordBody, RecordKind};

use crate::{human::Course, samples::Samples};

/// A kind of load, which `App::scenario` adds to the `loadtest` command. Its bots enter with the game master
/// role, so that they can set their own stage. Those of `App::company` do not.
///
/// ```
/// # use throng_client::Event;
/// # use throng_loadtest::*;
/// # use glam::Vec3;
/// struct Waver;
///
/// impl Bot for Waver {
///     fn frame(&mut self, player: &mut Player) {
///         Walk::within(Area::Disc { centre: Vec3::ZERO, radius: 20.0 }).steer(player);
///         if player.random() < 0.01 {
///             player.act(b"wave".to_vec());
///         }
///     }
///
///     fn event(&mut self, player: &mut Player, event: &Event) {
///         match event {
///             Event::Message(_) => player.count("answers"),
///             Event::Refused(refusal) => player.fail(&format!("{} was not expected", refusal.name)),
///             _ => {}
///         }
///     }
/// }
///
/// struct Waving;
///
/// impl Scenario for Waving {
///     fn name(&self) -> &str {
///         "wave"
///     }
///
///     fn about(&self) -> &str {
///         "Everyone walks about and waves"
///     }
///
///     fn bots(&self, players: usize) -> Vec<Box<dyn Bot>> {
///         (0..players).map(|_| Box::new(Waver) as Box<dyn Bot>).collect()
///     }
///
///     fn must_happen(&self) -> Vec<&str> {
///         vec!["answers"]
///     }
/// }
/// ```
pub trait Scenario: Send + Sync + 'static {
    /// What `throng loadtest` calls it.
    fn name(&self) -> &str;

    /// One line for `--help`.
    fn about(&self) -> &str;

    /// The bots of one run. They may share state.
    fn bots(&self, players: usize) -> Vec<Box<dyn Bot>>;

    /// The zones to measure and check. Bots begin in the first, which must be a starting zone. If
    /// there is none, it is the world's first starting zone.
    fn zones(&self) -> Vec<&str> {
        vec![]
    }

    /// The names given to [`Player::count`] that must come up for the run to pass.
    fn must_happen(&self) -> Vec<&str> {
        vec![]
    }

    /// The account of the bot with this index, as a number. Bots that share one get a character each. By default
    /// none do.
    fn account(&self, bot: usize) -> usize {
        bot
    }

    /// Sums over all saved data that play must not change, such as coins. An error fails the run.
    /// `None`, whatever the data, says that the scenario keeps none.
    fn totals(&self, _saved: &[SavedData]) -> Result<Option<BTreeMap<String, u64>>, String> {
        Ok(None)
    }
}

/// The game's data in one record or parcel, as SQL has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedData {
    pub record: u64,
    pub schema: u32,
    pub data: Vec<u8>,
    pub kind: SavedKind,
}

/// What holds a [`SavedData`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SavedKind {
    /// A character or a persistent entity.
    Entity,
    /// A keyed record, with its key.
    Keyed(String),
    Parcel,
}

impl SavedData {
    /// `None` for a character that has never entered the world.
    #[doc(hidden)]
    pub fn from_export(record: Record) -> Result<Option<Self>, prost::DecodeError> {
        let (kind, data) = match record.kind() {
            RecordKind::Parcel => (SavedKind::Parcel, record.body),
            _ => match RecordBody::decode(record.body)? {
                RecordBody { keyed: Some(keyed), .. } => {
                    (SavedKind::Keyed(record.name), keyed.data)
                }
                RecordBody { unborn: true, .. } => return Ok(None),
                body => (SavedKind::Entity, body.data),
            },
        };
        Ok(Some(Self { record: record.id, schema: record.schema, data: data.into(), kind }))
    }
}

/// Drives one real connection, through a [`Player`]. [`Scenario`] has an example.
pub trait Bot: Send + 'static {
    /// Called once a tick, or less often with `--pace`, while the player is in a zone, after its motion has been
    /// carried on.
    fn frame(&mut self, player: &mut Player);

    /// Takes messages, refusals and other events. Only the first 20 bots of a run get those about other entities.
    fn event(&mut self, _player: &mut Player, _event: &Event) {}

    /// Measuring begins once every bot has been ready.
    fn is_ready(&self) -> bool {
        true
    }

    /// False for a bot whose view is not the one that the scenario is about. Its bytes are left out.
    fn is_typical(&self) -> bool {
        true
    }
}

/// One bot's character and connection.
pub struct Player {
    pub(crate) client: Client,
    pub(crate) name: String,
    pub(crate) motion: Motion,
    pub(crate) course: Course,
    pub(crate) ticks_per_frame: u32,
    pub(crate) rng: fastrand::Rng,
    pub(crate) started: Instant,
    pub(crate) last_arrival: Option<Instant>,
    pub(crate) measuring: bool,
    pub(crate) counts: BTreeMap<String, u64>,
    pub(crate) timings: BTreeMap<String, Samples>,
    pub(crate) bursts: Vec<Instant>,
    pub(crate) failure: Option<String>,
}

impl Player {
    pub fn motion(&self) -> Motion {
        self.motion
    }

    /// The player goes on this way until it is changed, or the server places the player.
    pub fn set_motion(&mut self, motion: Motion) {
        self.motion = motion;
    }

    /// Panics if the action is over the protocol's size limit.
    pub fn act(&mut self, action: Vec<u8>) {
        self.client.act(action).expect("a bot's action fits in a message");
    }

    /// The character's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn zone(&self) -> &str {
        self.client.session().zone().unwrap_or_default()
    }

    /// The player's own entity.
    pub fn id(&self) -> u32 {
        self.client.session().me().unwrap_or_default()
    }

    /// What the bot sees. It is empty except for the first 20 bots of a run.
    pub fn scene(&self) -> &Scene {
        self.client.scene()
    }

    /// The time between calls of [`Bot::frame`].
    pub fn frame_time(&self) -> Duration {
        Duration::from_millis(self.client.session().tick_ms().into()) * self.ticks_per_frame
    }

    /// The time since the run began. It is the same for all bots.
    pub fn now(&self) -> Duration {
        self.started.elapsed()
    }

    /// When the newest tick came, on the clock of [`Player::now`]. A bot looks only once a frame, so this is
    /// nearer to when it was told of the events that it is handling.
    pub fn last_heard(&self) -> Duration {
        self.last_arrival.map_or(Duration::ZERO, |arrived| arrived - self.started)
    }

    /// A number from 0 up to, but not including, 1.
    pub fn random(&mut self) -> f32 {
        self.rng.f32()
    }

    /// Counts something for the report, if the run is being measured.
    pub fn count(&mut self, name: &str) {
        *self.counts.entry(name.to_owned()).or_default() += u64::from(self.measuring);
    }

    /// Notes how long something took, if the run is being measured. The report's `timings_ms` gives each name's
    /// percentiles.
    pub fn time(&mut self, name: &str, took: Duration) {
        if self.measuring {
            self.timings.entry(name.to_owned()).or_default().add(took);
        }
    }

    /// Fails the run, because the bot has seen something that must never happen.
    pub fn fail(&mut self, what: &str) {
        self.failure.get_or_insert_with(|| what.to_owned());
    }

    /// Notes that something with many saves has just happened, such as an area attack. The report
    /// gives the most SQL transactions around any one. Only one bot should call it.
    pub fn mark_burst(&mut self) {
        self.bursts.extend(self.measuring.then(Instant::now));
    }
}
