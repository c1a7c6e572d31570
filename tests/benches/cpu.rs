//! What other processes have used.

use std::time::Duration;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::process::Child;

/// Processor time so far, in user and kernel mode, and resident bytes.
pub(crate) fn usage(child: &Child) -> (Duration, u64) {
    let (pid, mut system) = (Pid::from_u32(child.id().expect("it runs")), System::new());
    let kind = ProcessRefreshKind::nothing().with_cpu().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, kind);
    let process = system.process(pid).expect("it runs");
    (Duration::from_millis(process.accumulated_cpu_time()), process.memory())
}
