//! Tests in simulated time, with no sockets and no sleeping. A seed replays any failure.

mod accounts;
mod bags;
mod combat;
mod damaged;
mod economy;
mod failover;
mod full_zones;
mod golden;
#[path = "../honest_play/mod.rs"]
mod honest_play;
mod instances;
mod leaving;
mod levels;
mod limits;
mod motion;
mod npcs;
mod outlet;
mod packed;
mod panics;
mod parcel_protocol;
mod parties;
mod post;
mod replication;
mod save_protocol;
mod saves;
mod schemas;
mod secrecy;
mod stage;
mod trades;
mod traffic;
mod views;
mod zone_calls;

use throng_tests::seeds;
