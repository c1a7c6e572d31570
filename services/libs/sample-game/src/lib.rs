//! Throng's sample game. Apart from its load tests, it uses only what a studio's own game can.

mod crypt;
mod rules;
mod scenarios;
mod town;

pub use rules::{Data, SampleGame};
pub use scenarios::{Circling, Company, all_totals, scenarios, totals};

/// The areas of the load tests, in metres around the origin.
const CROWD_RADIUS: f32 = 40.0;
const CITY_HALF_SIDE: f32 = 1000.0;

/// The messages of `sample.proto`.
#[allow(clippy::all)]
pub mod messages {
    include!(concat!(env!("OUT_DIR"), "/sample.rs"));
}
