//! What Throng's tests and benchmarks stand on: real servers, clusters of real processes, and the
//! standard workloads.

pub mod arena;
pub mod damage;
pub mod deployment;
pub mod faults;
pub mod mischief;
pub mod player;
pub mod population;
pub mod post_office;
pub mod proxy;
pub mod recovery;
pub mod relayed;
pub mod servers;
pub mod tap;
pub mod workload;

/// Three small, empty zones of the sample game, under the names that its scenarios use.
pub const EMPTY_WORLD: &str = include_str!("../empty-world.toml");

/// The same with the sample's instanced zone, which release 0.1 cannot read.
pub const DUNGEON_WORLD: &str =
    concat!(include_str!("../empty-world.toml"), "\n", include_str!("../dungeon-zone.toml"));

/// One of the sample game's load tests.
pub fn scenario(name: &str) -> Box<dyn throng::loadtest::Scenario> {
    let mut all = throng_sample_game::scenarios().into_iter();
    all.find(|scenario| scenario.name() == name).expect("the sample has it")
}

/// The seeds of a test: `usual` of them, or as many as `THRONG_TEST_SEEDS` says if that is more.
/// `THRONG_TEST_SEED` replays one.
pub fn seeds(usual: u64) -> impl Iterator<Item = u64> {
    let read = |name: &str| std::env::var(name).ok().map(|number| number.parse().unwrap());
    match read("THRONG_TEST_SEED") {
        Some(seed) => seed..=seed,
        None => 1..=usual.max(read("THRONG_TEST_SEEDS").unwrap_or(0)),
    }
}
