//! Trajectories as the packed columns of a block, both ways.

use std::mem::replace;

use prost::encoding::{WireType, encode_varint};

use crate::v1::{Block, Lines, Trajectory};

/// A block's columns differ in length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RaggedColumns;

/// Appends `rows` to an encoded block, as lines and arcs. Their start ticks, teleport counts and
/// hundredths of a degree are not written. This is most of a tick's encoding, so it writes each value once, where the generated
/// code would fill eight vectors and measure them three times.
pub fn encode_trajectories(rows: &mut [(u32, Trajectory)], block: &mut Vec<u8>) {
    let table =
        |trajectory: &Trajectory| (trajectory.fall.is_some(), trajectory.pose, trajectory.carrier);
    rows.sort_unstable_by_key(|(id, trajectory)| (table(trajectory), *id));
    for rows in rows.chunk_by(|a, b| table(&a.1) == table(&b.1)) {
        if rows[0].1.fall.is_none() {
            nested(2, block, |lines| encode_lines(rows, lines));
            continue;
        }
        nested(3, block, |arcs| {
            nested(1, arcs, |lines| encode_lines(rows, lines));
            column(2, rows, arcs, |(_, row)| zigzag(row.fall.unwrap_or(0)));
        });
    }
}

fn encode_lines(rows: &[(u32, Trajectory)], out: &mut Vec<u8>) {
    if rows[0].1.pose != 0 {
        prost::encoding::uint32::encode(1, &rows[0].1.pose, out);
    }
    let (mut id, mut x, mut y, mut z) = (0, 0, 0, 0);
    let difference = |last: &mut i32, value: i32| zigzag(value.wrapping_sub(replace(last, value)));
    column(2, rows, out, |row| row.0 - replace(&mut id, row.0));
    column(3, rows, out, |(_, row)| difference(&mut x, row.x));
    column(4, rows, out, |(_, row)| difference(&mut y, row.y));
    column(5, rows, out, |(_, row)| difference(&mut z, row.z));
    column(6, rows, out, |(_, row)| zigzag(row.vx));
    column(7, rows, out, |(_, row)| zigzag(row.vy));
    column(8, rows, out, |(_, row)| zigzag(row.vz));
    column(9, rows, out, |(_, row)| zigzag(row.heading));
    if rows[0].1.carrier != 0 {
        prost::encoding::uint32::encode(10, &rows[0].1.carrier, out);
    }
}

#[inline]
fn column<Row>(field: u8, rows: &[Row], out: &mut Vec<u8>, mut value: impl FnMut(&Row) -> u32) {
    nested(field, out, |out| rows.iter().for_each(|row| encode_varint(value(row).into(), out)));
}

/// Appends one value of `packed` to an encoded block. `write` appends the value itself.
#[inline]
pub fn encode_packed(block: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    nested(7, block, write);
}

/// Writes a length-delimited field. Most lengths take the one byte that is left for them.
#[inline]
fn nested(field: u8, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.extend([field << 3 | WireType::LengthDelimited as u8, 0]);
    let start = out.len();
    write(out);
    let length = out.len() - start;
    if length < 0x80 {
        out[start - 1] = length as u8;
    } else {
        out[start - 1] = length as u8 | 0x80;
        let end = out.len();
        encode_varint(length as u64 >> 7, out);
        let rest = out.len() - end;
        out[start..].rotate_right(rest);
    }
}

#[inline]
pub(crate) fn zigzag(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)).cast_unsigned()
}

impl Block {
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
                carrier: self.carrier,
                heading_hundredths: 0,
            };
            rows.push((id, last));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    #[test]
    fn rows_of_mixed_poses_and_arcs_come_back_whole() {
        let row = |id, x, pose, fall| {
            (id, Trajectory { start_tick: 7, x, z: -x, vy: 3, pose, fall, ..Default::default() })
        };
        let rows =
            [row(9, 5, 0, None), row(2, -90, 0, Some(4)), row(4, 70, 0, None), row(3, 1, 2, None)];
        let mut rows: Vec<_> = rows
            .into_iter()
            .chain((10..9000).map(|id| row(id, id as i32 * 977 % 50_000, 0, None)))
            .collect();
        let mut bytes = Vec::new();
        encode_trajectories(&mut rows, &mut bytes);
        let mut block = Block::decode(bytes.as_slice()).unwrap();
        assert_eq!(block.encode_to_vec(), bytes, "the generated code writes the same");
        assert_eq!((block.lines.len(), block.arcs.len()), (2, 1));
        assert_eq!(block.trajectories(7).unwrap(), rows);

        block.lines[0].vz.pop();
        assert_eq!(block.trajectories(7), Err(RaggedColumns));
    }
}
