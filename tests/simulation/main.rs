//! Tests in simulated time, with no sockets and no sleeping. A seed replays any failure.

mod combat;
mod motion;
mod npcs;
mod parties;
mod replication;
mod save_protocol;
mod saves;
mod schemas;
mod secrecy;
mod stage;
mod traffic;
mod views;

/// The seeds of a simulation: `usual` of them, or as many as `THRONG_TEST_SEEDS` says if that is more.
fn seeds(usual: u64) -> impl Iterator<Item = u64> {
    let asked = std::env::var("THRONG_TEST_SEEDS").map_or(0, |count| count.parse().unwrap());
    1..=usual.max(asked)
}
