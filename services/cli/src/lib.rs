//! An MMO zone cluster. Implement [`Game`], and [`run`] gives your binary every `throng` command.
//!
//! ```no_run
//! use throng::{DataError, Game, Outcome, Zone};
//!
//! #[derive(Clone)]
//! struct Meadow;
//!
//! impl Game for Meadow {
//!     type Data = ();
//!
//!     fn world(&self) -> &str {
//!         "[[zone]]\nname = 'meadow'\nmin = [-99, 0, -99]\nmax = [99, 50, 99]\nentrance = [0, 0, 0]"
//!     }
//!     fn create(&mut self, _: &mut Zone<Self>, _name: &str, _options: &[u8]) -> Outcome {
//!         Ok(())
//!     }
//!     fn encode(&self, _: &()) -> Vec<u8> {
//!         Vec::new()
//!     }
//!     fn decode(&self, _: &[u8]) -> Result<(), DataError> {
//!         Ok(())
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     throng::run(Meadow)
//! }
//! ```
//!
//! This is the API's reference. The guides are in the repository's `docs` folder.
//!
//! | For | Begin at |
//! |---|---|
//! | What the engine calls | [`Game`] |
//! | What a rule can do | [`Zone`] |
//! | Trades, and mail to anyone | [`Zone::transfer`], [`Zone::send`] |
//! | Banks, guilds and markets | [`KeyedRules`] |
//! | NPCs | [`Routine`] |
//! | Game masters' commands | [`GameCommand`] |
//! | Tests without a cluster | [`testing::Harness`] |
//! | Bots | `loadtest::Scenario` |
//! | A client in Rust | [`client`] |
//!
//! # Features
//!
//! Both are on by default.
//!
//! - `loadtest`: the `loadtest` command and module, `App::scenario`, `App::company`, and the bots of `dev`.
//! - `sample`: the game of the `throng` binary. It implies `loadtest`.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is the command line")]

mod commands;
mod database;
mod levels;
mod page;
mod process;
mod services;
mod settings;
pub mod testing;
mod token_settings;
mod world_file;

use std::process::ExitCode;

pub use glam::{self, Vec3};
pub use throng_client as client;
#[cfg(feature = "loadtest")]
use throng_loadtest::engine::{Humans, Stroll};
pub use throng_world::{
    Account, Address, Channel, Chase, Class, ClientMove, Code, CommandCall, Cuboid, DataError,
    Deck, Delivery, Effect, EntityId, FoundCharacter, Game, GameCommand, Geometry, KeyedKind,
    KeyedRecord, KeyedRules, LeaveCause, LobbyCharacter, Mobility, Motion, NewEntity, Outcome,
    Parcel, Party, PartyAction, PartyMember, RayHit, Receipt, Receiver, RecordId, Refusal,
    RequestId, Routine, Save, Spawn, TopicMessage, Zone, checked_name, names_look_alike,
};

/// For load-testing a game with bots of its own.
#[cfg(feature = "loadtest")]
pub mod loadtest {
    pub use throng_loadtest::{Area, Bot, Human, Player, SavedData, SavedKind, Scenario, Walk};
}

/// Runs the command that the process's arguments name, with this game.
pub fn run(game: impl Game) -> ExitCode {
    App::new(game).run()
}

/// A game, and what goes with it.
pub struct App<G> {
    game: G,
    #[cfg(feature = "loadtest")]
    scenarios: Vec<Box<dyn loadtest::Scenario>>,
    #[cfg(feature = "loadtest")]
    company: Box<dyn loadtest::Scenario>,
    is_sample: bool,
}

impl<G: Game> App<G> {
    pub fn new(game: G) -> Self {
        Self {
            game,
            #[cfg(feature = "loadtest")]
            scenarios: vec![Box::new(Stroll), Box::new(Humans)],
            #[cfg(feature = "loadtest")]
            company: Box::new(Stroll),
            is_sample: false,
        }
    }

    /// Adds a scenario to the `loadtest` command. It replaces any that has its name.
    #[cfg(feature = "loadtest")]
    #[must_use]
    pub fn scenario(mut self, scenario: Box<dyn loadtest::Scenario>) -> Self {
        self.scenarios.retain(|other| other.name() != scenario.name());
        self.scenarios.push(scenario);
        self
    }

    /// The scenario whose bots keep `dev` from being empty. They are guests, and by default only walk.
    #[cfg(feature = "loadtest")]
    #[must_use]
    pub fn company(self, company: Box<dyn loadtest::Scenario>) -> Self {
        Self { company, ..self }
    }

    /// Lets the playable page speak the sample game's actions.
    #[doc(hidden)]
    #[must_use]
    pub fn sample_page(self) -> Self {
        Self { is_sample: true, ..self }
    }

    /// Runs the command that the process's arguments name.
    pub fn run(self) -> ExitCode {
        commands::run(self).unwrap_or_else(|error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        })
    }
}

/// Every command and flag, for the tests that hold the docs and manifests to them.
#[doc(hidden)]
pub fn command_line() -> clap::Command {
    let root = commands::command_line(&[]);
    #[cfg(feature = "loadtest")]
    let root = root.subcommand(commands::loadtest::command(&[]));
    root
}
