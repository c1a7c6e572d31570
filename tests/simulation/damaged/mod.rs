//! Damaged and senseless input makes no part panic or take memory without bound.

mod batches;
mod files;
mod frames;
mod zone;

/// Runs one seed's work, names the seed if that panics, and bounds the memory that it holds at once.
fn trial(seed: u64, megabytes: u64, work: impl FnOnce(&mut fastrand::Rng)) {
    let run = || allocation_counter::measure(|| work(&mut fastrand::Rng::with_seed(seed)));
    let Ok(used) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)) else {
        panic!("seed {seed} failed");
    };
    assert!((1..megabytes << 20).contains(&used.bytes_max), "seed {seed}: {used:?}");
}
