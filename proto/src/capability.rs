//! The optional features that a client names in its hello. It is sent nothing of one that it has not named.

/// A login to a full zone waits, and is told its place.
pub const QUEUE: &str = "queue";
/// Listed characters carry the game's summary.
pub const SUMMARIES: &str = "summaries";
/// A logout that takes time says how much.
pub const LEAVING: &str = "leaving";
/// A game master is told when the role has ended with its token.
pub const ROLES: &str = "roles";
/// Messages on the topics that the rules subscribe the player to.
pub const TOPICS: &str = "topics";
/// Riders' trajectories and placements are relative to their carrier.
pub const CARRIERS: &str = "carriers";
/// The shared lane's trajectories and enters may be packed.
pub const PACKED: &str = "packed";

pub const OF_CLIENTS: [&str; 7] = [QUEUE, SUMMARIES, LEAVING, ROLES, TOPICS, CARRIERS, PACKED];

/// What a client may send, if the welcome names it.
pub const OF_SERVER: [&str; 8] =
    ["pace", "parties", "chat", "commands", "renewal", "requests", "lobby", CARRIERS];
