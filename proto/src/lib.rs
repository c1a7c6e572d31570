//! Throng's wire protocol, and the few rules that both ends of it must compute alike.
//!
//! The `.proto` files change only compatibly. This crate's Rust items serve Throng's own crates
//! and may change with any release.

mod address;
pub mod capability;
mod channel;
mod claims;
mod code;
mod columns;
mod extended;
mod format;
mod grid;
mod motion;
pub mod packed;
pub mod raw;
pub mod splice;
mod vector;
pub mod zone_name;

pub use address::{check_key, kind_of_key};
pub use channel::Channel;
pub use claims::Claims;
pub use code::Code;
pub use columns::{RaggedColumns, encode_packed, encode_trajectories};
pub use format::{Audience, Format};
pub use grid::{Cell, CommonSight, View};
pub use motion::{Motion, Tolerance};

/// The generated messages and services.
#[allow(clippy::all, unreachable_pub)]
pub mod v1 {
    tonic::include_proto!("throng.v1");
}

/// The encoded `FileDescriptorSet` of every `.proto` file, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// What `Hello.protocol` must be.
pub const PROTOCOL: u32 = 1;

/// What `RecordBody.format` is in bodies that this release writes.
pub const RECORD_FORMAT: u32 = 1;

/// Where a character's transfers are numbered from if its body has no number. That is far above any
/// number under an earlier claim, so the time for which a release kept no count shows as a gap.
pub fn first_transfer(claim: u64) -> u64 {
    claim.clamp(1, 1 << 30) << 32
}

/// Record ids are drawn from here at random, so that nobody waits for one. They fit a JSON number.
pub const RECORD_IDS: std::ops::Range<u64> = 1..1 << 53;

/// The largest body of a character or an entity, which keeps a page of claims under the limit on messages.
pub const MAX_RECORD_BYTES: usize = 256 << 10;
pub const MAX_KEYED_RECORD_BYTES: usize = 1 << 20;
pub const MAX_PARCEL_BYTES: usize = 16 << 10;

/// The largest message that a client may send.
pub const MAX_CLIENT_MESSAGE_BYTES: usize = 4096;

/// Every snapshot part is smaller than this.
pub const MAX_SNAPSHOT_PART_BYTES: usize = 60_000;

/// What parts are filled to, unless one entity is larger. A connection's write buffer keeps the size
/// of its largest frame, so this is memory for every player.
pub const USUAL_SNAPSHOT_PART_BYTES: usize = 12_000;

/// The largest message between services.
pub const MAX_INTERNAL_MESSAGE_BYTES: usize = 256 << 20;

/// The metadata key that names a link's zone.
pub const ZONE_METADATA: &str = "throng-zone";

/// The metadata key under which a gateway names what it tells its clients of the world.
pub const CONSTANTS_METADATA: &str = "throng-constants";

/// That key's value. A zone replica with another would put every client's positions wrong.
pub fn describe_constants(tick_ms: u32, gravity: f32) -> String {
    format!("tick_ms = {tick_ms}, gravity = {gravity}")
}

/// The metadata key by which a replica that attends persistence shows that it is later than release 0.1.
pub const UPGRADED_METADATA: &str = "throng-upgraded";

/// The field of a save queue entry that holds its `QueuedSave`.
pub const SAVE_FIELD: &str = "save";

impl From<v1::item::Kind> for v1::Frame {
    fn from(kind: v1::item::Kind) -> Self {
        Self { items: vec![v1::Item { kind: Some(kind) }], interval_ms: 0 }
    }
}
