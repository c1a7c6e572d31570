//! Load tests for a Throng cluster. Each bot is a real client on a connection of its own.
//!
//! A studio implements [`Scenario`] and [`Bot`] to load-test its own game.

mod bot;
mod bots;
mod checker;
mod cluster;
mod company;
mod controls;
mod display_lag;
mod driver;
mod human;
mod inspector;
mod plan;
mod report;
mod run;
mod samples;
mod server_stats;
mod timeline;
mod walk;
mod window;

pub use bot::{Bot, Player, SavedData, SavedKind, Scenario};
pub use human::Human;
pub use walk::{Area, Walk};

/// What the `throng` command and Throng's tests use. It may change with any release.
#[doc(hidden)]
pub mod engine {
    pub use crate::{
        checker::Comparison,
        cluster::{Cluster, ServiceProcess},
        company::Company,
        controls::{Control, Controls},
        human::{Course, Humans, Replay},
        inspector::Inspector,
        plan::Plan,
        report::Report,
        run::{LoadError, Target, run},
        walk::Stroll,
    };
}
