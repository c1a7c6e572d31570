//! What a load test is to do.

use tokio_util::sync::CancellationToken;

use crate::human::Course;

#[cfg_attr(test, derive(Default))]
pub struct Plan {
    pub players: usize,
    pub seconds: u64,
    pub logins_at_once: usize,
    /// The world's first starting zone, and its tick.
    pub start_zone: String,
    pub tick_ms: u32,
    pub build: String,
    /// Whether bots connect by WebSocket, even if the gateway's URL is for gRPC.
    pub websocket: bool,
    /// The gateway's certificate, in PEM, if the system's roots do not vouch for it.
    pub trusted: Option<String>,
    pub plain_encoding: bool,
    /// The time between frames that bots ask for, or 0.
    pub pace_ms: u32,
    pub course: Course,
    /// False where saving is switched off, and totals cannot hold.
    pub check_totals: bool,
    /// Whether to delete the bots' characters afterwards.
    pub clean_up: bool,
    /// Ends the run early, with a report that says so.
    pub interrupt: CancellationToken,
}
