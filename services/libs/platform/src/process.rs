//! The process and its operating system: signals, the open-file limit and the clocks.

use std::{
    io,
    net::SocketAddr,
    sync::LazyLock,
    time::{Instant, SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize};

/// Files that a process needs besides its players' sockets.
const OTHER_FILES: u64 = 64;

/// The line that a service prints for its parent once it listens.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Announcement {
    pub listen: SocketAddr,
    pub admin: SocketAddr,
}

/// Listens from this call on, so that a signal during start-up still stops the process cleanly.
/// The future ends at SIGINT or SIGTERM, or when the process's terminal closes.
#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()> + use<>> {
    use std::io::IsTerminal;

    use tokio::signal::unix::{SignalKind, signal};

    let mut signals = vec![signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
    // `nohup` leaves no terminal, and a handler would undo its ignoring of the signal.
    if io::stdin().is_terminal() || io::stderr().is_terminal() {
        signals.push(signal(SignalKind::hangup())?);
    }
    Ok(async move {
        futures_util::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv())))
            .await;
    })
}

/// The future ends at Ctrl-C or Ctrl-Break, or when the console closes or the system shuts down.
/// After either of the last two, Windows gives the process about 5 s to end.
#[cfg(windows)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::windows;

    let mut interrupt = windows::ctrl_c()?;
    let mut quit = windows::ctrl_break()?;
    let mut close = windows::ctrl_close()?;
    let mut shutdown = windows::ctrl_shutdown()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = quit.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
        // Without a listener, a further event would end the process while it saves.
        std::mem::forget((interrupt, quit, close, shutdown));
    })
}

#[derive(Debug, thiserror::Error)]
#[error("the open-file limit of {limit} is too low for {sockets} connections; raise it with `ulimit -n {}`", sockets + OTHER_FILES)]
pub struct TooFewFiles {
    limit: u64,
    sockets: u64,
}

/// Raises the open-file limit as far as the system allows.
pub fn make_room_for(sockets: usize) -> Result<(), TooFewFiles> {
    let (limit, sockets) = (rlimit::increase_nofile_limit(u64::MAX).unwrap_or(0), sockets as u64);
    if limit < sockets + OTHER_FILES { Err(TooFewFiles { limit, sockets }) } else { Ok(()) }
}

pub fn unix_us() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64)
}

/// As RFC 3339 has it, which ends with the year 9999.
pub fn show_time(unix_ms: u64) -> String {
    const LAST_UNIX_MS: u64 = 253_402_300_799_999;
    let since = std::time::Duration::from_millis(unix_ms.min(LAST_UNIX_MS));
    humantime::format_rfc3339_millis(std::time::UNIX_EPOCH + since).to_string()
}

pub fn unix_ms() -> u64 {
    unix_us() / 1000
}

/// The process's steady clock, which starts when it is first read.
pub fn uptime_ms() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_millis() as u64
}
