//! All of one link's viewers, and the budget that their snapshots share.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use throng_proto::{
    Cell,
    v1::{TickBatch, ViewerUpdate, viewer_update::End},
};

use super::{
    Limits, ViewerConnection,
    frames::FramesByFormat,
    viewer::{State, TickTiming, Viewer},
};

/// What one batch led to.
#[derive(Debug, Default)]
pub struct Counts {
    pub frames: usize,
    pub bytes: usize,
    pub snapshots: usize,
    /// Those of the snapshots that were not a viewer's first.
    pub resyncs: usize,
    /// What the snapshots count for against the budget.
    pub budgeted_bytes: usize,
    pub skips: usize,
    /// By the viewers' cell, if the table is asked to weigh them.
    pub bytes_by_cell: FxHashMap<Cell, usize>,
}

pub struct ViewerTable<O> {
    pub weighs_cells: bool,
    zone: String,
    limits: Limits,
    viewers: Vec<Viewer<O>>,
    positions: FxHashMap<u64, usize>,
    /// Sessions that need a snapshot, longest waiting first.
    queue: VecDeque<u64>,
    /// Snapshot bytes that may still be asked for. Asking draws an estimate, which delivery corrects.
    budget_bytes: i64,
    estimate_bytes: i64,
    drawn: VecDeque<i64>,
}

impl<O: ViewerConnection> ViewerTable<O> {
    pub fn new(zone: &str, limits: Limits) -> Self {
        Self {
            weighs_cells: false,
            zone: zone.to_owned(),
            limits,
            viewers: Vec::new(),
            positions: FxHashMap::default(),
            queue: VecDeque::new(),
            budget_bytes: 0,
            estimate_bytes: 16 << 10,
            drawn: VecDeque::new(),
        }
    }

    /// Must come before the zone hears of the session.
    pub fn attach(&mut self, session: u64, connection: O) {
        self.detach(session);
        self.positions.insert(session, self.viewers.len());
        self.viewers.push(Viewer::new(session, connection));
    }

    pub fn detach(&mut self, session: u64) -> Option<O> {
        let position = self.positions.remove(&session)?;
        let viewer = self.viewers.swap_remove(position);
        if let Some(moved) = self.viewers.get(position) {
            self.positions.insert(moved.session, position);
        }
        if viewer.state == State::Requested {
            self.drawn.pop_front();
        }
        Some(viewer.connection)
    }

    pub fn connections(&self) -> impl ExactSizeIterator<Item = &O> {
        self.viewers.iter().map(|viewer| &viewer.connection)
    }

    /// Sends every viewer its share of a batch. `request_snapshot` asks the zone for a session's
    /// snapshot, and returns false if it cannot now.
    pub fn serve(
        &mut self,
        batch: &TickBatch,
        ticks_per_write: u32,
        request_snapshot: impl FnMut(u64) -> bool,
    ) -> Counts {
        let nothing_new = ViewerUpdate::default();
        let mut updates = vec![&nothing_new; self.viewers.len()];
        for update in &batch.viewers {
            if let Some(position) = self.positions.get(&update.session) {
                updates[*position] = update;
            }
        }
        for broadcast in &batch.broadcasts {
            if broadcast.everyone {
                let viewers = self.viewers.iter_mut().zip(&updates);
                viewers
                    .filter(|(viewer, update)| {
                        viewer.state != State::Joining || update.cell.is_some()
                    })
                    .for_each(|(viewer, _)| viewer.hold(&broadcast.frame));
            }
            for position in
                broadcast.sessions.iter().filter_map(|session| self.positions.get(session))
            {
                self.viewers[*position].hold(&broadcast.frame);
            }
        }
        let timing =
            TickTiming { number: batch.number, tick_ms: self.limits.tick_ms, ticks_per_write };
        let mut frames = FramesByFormat::new(&self.zone, batch, timing.tick_ms, self.viewers.len());
        let (mut counts, mut ended) = (Counts::default(), Vec::new());
        for (viewer, update) in self.viewers.iter_mut().zip(updates) {
            if let Some(end) = &update.end {
                viewer.finish(&update.mail, &mut counts);
                ended.push((viewer.session, end.clone()));
                continue;
            }
            let (needed_snapshot, bytes_before) =
                (viewer.state == State::NeedsSnapshot, counts.bytes);
            if let Err(refusal) = viewer.serve(timing, update, &mut frames, &mut counts) {
                ended.push((viewer.session, End::Goodbye(refusal)));
            } else if viewer.state == State::NeedsSnapshot && !needed_snapshot {
                self.queue.push_back(viewer.session);
            }
            if self.weighs_cells {
                *counts.bytes_by_cell.entry(viewer.cell).or_default() +=
                    counts.bytes - bytes_before;
            }
        }
        for (session, end) in ended {
            if let Some(connection) = self.detach(session) {
                connection.end(end);
            }
        }
        self.spend_budget(&counts, request_snapshot);
        counts
    }

    fn spend_budget(&mut self, delivered: &Counts, mut request_snapshot: impl FnMut(u64) -> bool) {
        let per_tick =
            (self.limits.snapshot_bytes_per_second as i64 * i64::from(self.limits.tick_ms) / 1000)
                .max(1);
        let estimated: i64 = self.drawn.drain(..delivered.snapshots.min(self.drawn.len())).sum();
        self.budget_bytes = (self.budget_bytes + per_tick + estimated
            - delivered.budgeted_bytes as i64)
            .min(per_tick);
        if let Some(mean) = delivered.budgeted_bytes.checked_div(delivered.snapshots) {
            self.estimate_bytes = (mean as i64).max(1024);
        }
        while self.budget_bytes > 0
            && let Some(&session) = self.queue.front()
        {
            if let Some(&position) = self.positions.get(&session) {
                if !request_snapshot(session) {
                    return;
                }
                self.viewers[position].state = State::Requested;
                self.budget_bytes -= self.estimate_bytes;
                self.drawn.push_back(self.estimate_bytes);
            }
            self.queue.pop_front();
        }
    }
}
