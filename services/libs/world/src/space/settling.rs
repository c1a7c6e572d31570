//! The end of a tick for bodies: which of them need a new trajectory or cell, and so have changed for viewers.

use throng_proto::{Audience, Cell, packed::Row};

use super::{Body, Index, Space, viewers::mark_dirty};
use crate::EntityId;

pub(super) struct Changes {
    pub bodies: Vec<Change>,
    pub rows: Vec<Row>,
    /// Whether some viewer takes the packed encoding. If none does, no trajectory is rounded for it.
    pub is_packing: bool,
}

/// A body whose shared cell, trajectory or slots differ from the last tick's.
pub(super) struct Change {
    pub cells: (Option<Cell>, Option<Cell>),
    pub id: EntityId,
    pub index: Index,
    /// Where its new trajectory is among the packed rows.
    pub row: Option<u32>,
    pub teleported: bool,
    pub is_rider: bool,
}

impl Space {
    /// Brings every active body to the end of the tick.
    pub(super) fn settle(&mut self) -> Changes {
        let (tick, now_ms, gravity) = (self.tick, self.now_ms(), self.constants.gravity);
        let tick_seconds = self.constants.tick_ms as f32 * 0.001;
        let is_packing = self.links.values().any(|link| link.has_viewer_in(Audience::PACKED));
        let (mut changes, mut rows) = (Vec::with_capacity(self.active.len() / 2), Vec::new());
        self.fetch_due_bodies();
        self.active.retain(|&index| {
            if self.calm_until[index] > tick {
                return true;
            }
            let body = &mut self.bodies[index];
            if body.gone {
                mark_dirty(&mut self.links, body);
                if body.shared.is_some() {
                    changes.push(Change {
                        cells: (body.shared, None),
                        id: body.id,
                        index,
                        row: None,
                        teleported: false,
                        is_rider: false,
                    });
                }
                self.free.push(index);
                return false;
            }
            let truth = body.motion_at(now_ms, gravity);
            let age = (tick - body.trajectory.start_tick) as f32 * tick_seconds;
            let unpublished = body.trajectory.start_tick == 0;
            // Predictions land by themselves, but a landing is still published, so that no client
            // has to trust an arc's floor for longer than the arc.
            let landed = body.published.floor.is_some() && truth.floor.is_none();
            let mut predicted = body.published.after(age, gravity);
            let strays = predicted.strays_beyond(self.tolerance, &truth)
                || body.deck_strays(&predicted, &truth);
            let mut row = None;
            if unpublished || body.teleported || landed || strays {
                if let Some(packed) = body.publish(&truth, tick, is_packing.then_some(&self.packer))
                {
                    row = Some(rows.len() as u32);
                    rows.push(packed);
                }
                predicted = body.published;
            }
            let is_rider = body.ride.is_some();
            if is_rider {
                body.settle_ride(tick, &self.constants, self.tolerance);
            } else {
                self.grid.follow(&mut self.bodies, index, truth.position);
            }

            let body = &mut self.bodies[index];
            let cells = (body.shared, (!body.hidden).then_some(body.cell));
            let teleported = std::mem::take(&mut body.teleported);
            if cells.0 != cells.1 {
                (body.shared, body.shared_tick) = (cells.1, tick);
            }
            if cells.0 != cells.1 || (!body.hidden && body.changed_at(tick)) {
                changes.push(Change { cells, id: body.id, index, row, teleported, is_rider });
            }
            if body.hidden || cells.0 != cells.1 {
                mark_dirty(&mut self.links, body);
            }
            let calm_seconds = Body::calm_seconds(&predicted, &truth, self.tolerance)
                .min(self.grid.seconds_in_cell(body.cell, &truth));
            let calm_ticks =
                if body.is_carrier() { 0 } else { (calm_seconds / tick_seconds) as u32 };
            self.calm_until[index] = tick.saturating_add(calm_ticks);
            body.active = !truth.is_still();
            body.active
        });
        Changes { bodies: changes, rows, is_packing }
    }

    /// Reads a little of each, with nothing that waits for the reading, so that the processor fetches many
    /// from memory at once and not each in its turn.
    fn fetch_due_bodies(&self) {
        let mut due = vec![0; self.active.len()];
        let mut count = 0;
        for &index in &self.active {
            due[count] = index;
            count += usize::from(self.calm_until[index] <= self.tick);
        }
        let glance = |index: &Index| self.bodies[*index].glance();
        std::hint::black_box(due[..count].iter().map(glance).fold(0, u32::wrapping_add));
    }
}
