//! Throng's sample game. It uses only what a studio's own game can.

mod rules;
mod scenarios;
mod town;

pub use rules::{Data, SampleGame};
pub use scenarios::{Circling, Company, scenarios, totals};

/// The messages of `sample.proto`.
#[allow(clippy::all)]
pub mod messages {
    include!(concat!(env!("OUT_DIR"), "/sample.rs"));
}
