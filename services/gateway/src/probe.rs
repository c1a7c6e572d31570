//! What the network profiler learns from a link: the weight of cells, and a few viewers' lag.

use throng_platform::profiler::Tables;
use throng_proto::v1::{Cell, TickBatch};

use crate::{
    fanout::{Counts, ViewerTable},
    outbox::SessionOutlet,
};

/// One viewer is probed at each tick, and none more than once a second.
pub(crate) fn profile_tick(
    tables: &mut Tables,
    (zone, tick_ms): (&str, u32),
    batch: &TickBatch,
    counts: &Counts,
    viewers: &ViewerTable<SessionOutlet>,
) {
    for (table, count) in
        [("snapshots", counts.snapshots), ("resyncs", counts.resyncs), ("skips", counts.skips)]
    {
        tables.row(table, zone).add(count);
    }
    for group in &batch.groups {
        let Cell { x, y, z } = group.to.or(group.from).unwrap_or_default();
        let parts = group.enter.iter().chain([&group.change, &group.leave, &group.effects]);
        tables.row("cells", &format!("{zone} {x},{y},{z}")).add(parts.map(|part| part.len()).sum());
    }
    let mut outlets = viewers.outlets();
    let turn = batch.number as usize % outlets.len().max(1000_usize.div_ceil(tick_ms as usize));
    if let Some((waiting_bytes, acknowledged)) = outlets.nth(turn).and_then(SessionOutlet::probe) {
        tables.row("backlog", "bytes waiting in the gateway").measure(waiting_bytes as u64);
        let behind_ms = u64::from(batch.number.saturating_sub(acknowledged)) * u64::from(tick_ms);
        tables.row("backlog", "ms of ticks not yet acknowledged").measure(behind_ms);
    }
}
