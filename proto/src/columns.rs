//! Trajectories as the packed columns of a block, both ways.

use crate::v1::{Arcs, Block, Lines, Trajectory};

/// A block's columns differ in length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RaggedColumns;

impl Block {
    /// Adds `rows` as lines and arcs. Their start ticks and teleport counts are not written.
    pub fn add_trajectories(&mut self, rows: &mut [(u32, Trajectory)]) {
        let table = |trajectory: &Trajectory| (trajectory.fall.is_some(), trajectory.pose);
        rows.sort_unstable_by_key(|(id, trajectory)| (table(trajectory), *id));
        for rows in rows.chunk_by(|a, b| table(&a.1) == table(&b.1)) {
            let lines = Lines::from_rows(rows);
            let fall: Vec<i32> =
                rows.iter().filter_map(|(_, trajectory)| trajectory.fall).collect();
            if fall.is_empty() {
                self.lines.push(lines);
            } else {
                self.arcs.push(Arcs { lines: Some(lines), fall });
            }
        }
    }

    /// The rows of all lines and arcs, starting at `tick`, with a teleport count of zero.
    pub fn trajectories(&self, tick: u32) -> Result<Vec<(u32, Trajectory)>, RaggedColumns> {
        let mut rows = Vec::new();
        for lines in &self.lines {
            lines.read(None, tick, &mut rows)?;
        }
        for arcs in &self.arcs {
            arcs.lines.as_ref().ok_or(RaggedColumns)?.read(Some(&arcs.fall), tick, &mut rows)?;
        }
        Ok(rows)
    }
}

impl Lines {
    fn from_rows(rows: &[(u32, Trajectory)]) -> Self {
        let plain = |field: fn(&Trajectory) -> i32| rows.iter().map(move |row| field(&row.1));
        let differences = |field: fn(&Trajectory) -> i32| -> Vec<i32> {
            let mut last = 0;
            plain(field).map(|v| v.wrapping_sub(std::mem::replace(&mut last, v))).collect()
        };
        let mut last_id = 0;
        Self {
            pose: rows[0].1.pose,
            id: rows.iter().map(|row| row.0 - std::mem::replace(&mut last_id, row.0)).collect(),
            x: differences(|t| t.x),
            y: differences(|t| t.y),
            z: differences(|t| t.z),
            vx: plain(|t| t.vx).collect(),
            vy: plain(|t| t.vy).collect(),
            vz: plain(|t| t.vz).collect(),
            heading: plain(|t| t.heading).collect(),
        }
    }

    fn read(
        &self,
        fall: Option<&Vec<i32>>,
        start_tick: u32,
        rows: &mut Vec<(u32, Trajectory)>,
    ) -> Result<(), RaggedColumns> {
        let columns = [&self.x, &self.y, &self.z, &self.vx, &self.vy, &self.vz, &self.heading];
        if columns.into_iter().chain(fall).any(|column| column.len() != self.id.len()) {
            return Err(RaggedColumns);
        }
        let (mut id, mut last) = (0_u32, Trajectory::default());
        for (row, gap) in self.id.iter().enumerate() {
            id = id.wrapping_add(*gap);
            last = Trajectory {
                start_tick,
                x: last.x.wrapping_add(self.x[row]),
                y: last.y.wrapping_add(self.y[row]),
                z: last.z.wrapping_add(self.z[row]),
                vx: self.vx[row],
                vy: self.vy[row],
                vz: self.vz[row],
                heading: self.heading[row],
                pose: self.pose,
                fall: fall.map(|column| column[row]),
                teleports: 0,
            };
            rows.push((id, last));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_mixed_poses_and_arcs_come_back_whole() {
        let row = |id, x, pose, fall| {
            (id, Trajectory { start_tick: 7, x, z: -x, vy: 3, pose, fall, ..Default::default() })
        };
        let mut rows =
            [row(9, 5, 0, None), row(2, -90, 0, Some(4)), row(4, 70, 0, None), row(3, 1, 2, None)];
        let mut block = Block::default();
        block.add_trajectories(&mut rows);
        assert_eq!((block.lines.len(), block.arcs.len()), (2, 1));
        assert_eq!(block.trajectories(7).unwrap(), rows);

        block.lines[0].vz.pop();
        assert_eq!(block.trajectories(7), Err(RaggedColumns));
    }
}
