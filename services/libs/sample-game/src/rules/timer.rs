//! The tags of the game's timers.

pub(super) const BUFFS: u64 = 0;
pub(super) const DECAY: u64 = 1;
pub(super) const BREATH: u64 = 2;
pub(super) const TURN: u64 = 3;
pub(super) const RECOVERY: u64 = 4;
pub(super) const DISENGAGE: u64 = 5;
pub(super) const BITE: u64 = 6;
pub(super) const HUNT: u64 = 7;
pub(super) const SHOOT: u64 = 8;
