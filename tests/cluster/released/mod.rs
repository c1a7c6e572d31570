//! What each release stored and offered still works. `tests/fixtures/README.md` says how the
//! fixtures are made.

mod interface;
mod making;
mod parcels;
mod storage;

use std::path::{Path, PathBuf};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")
}

/// Each release's folder.
fn releases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(fixtures()).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<PathBuf> = entries.filter(|path| path.is_dir()).collect();
    assert!(folders.contains(&fixtures().join("v0.1")));
    folders
}

/// This version's folder, if `THRONG_WRITE_FIXTURES` asks for this part to be written.
fn folder_to_write(part: &str) -> Option<PathBuf> {
    std::env::var("THRONG_WRITE_FIXTURES").ok().filter(|asked| asked == part)?;
    let version =
        concat!("v", env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    std::fs::create_dir_all(fixtures().join(version)).unwrap();
    Some(fixtures().join(version))
}
