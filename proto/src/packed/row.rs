//! One packed row: its numbers, their bits, and the trajectory that they give.

use super::{
    Malformed,
    bits::{BitReader, BitWriter},
    coordinate, each_axis, next_id,
    prediction::{Physics, Steps, checked_velocity, wrap_degrees},
};
use crate::v1::Trajectory;

const FIRST_ID_ORDER: u32 = 10;
const STEP_ORDER: u32 = 2;
const FLOOR_ORDER: u32 = 2;
const MAX_STEP: u32 = 256;
const MAX_GAP_ORDER: u32 = 30;

/// How a row gives its velocity, and in what units it gives the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// The old speed, at this many eighths of a turn from the new heading.
    Run(u8),
    /// No velocity, and a position to the centimetre.
    Stop,
    /// The same, for a position that has hardly changed.
    Stand,
    /// A change of velocity on each axis.
    Steer,
    /// The same, with everything to the last unit.
    Exact,
}

/// The orders of a kind's numbers. It has none of those that are `None`.
struct Orders {
    turn: u32,
    level_velocity: Option<u32>,
    vertical_velocity: Option<u32>,
    position: u32,
}

impl Kind {
    #[inline]
    fn orders(self) -> Orders {
        let (turn, level_velocity, vertical_velocity, position) = match self {
            Self::Run(_) => (1, None, Some(1), 0),
            Self::Stop => (1, None, None, 3),
            Self::Stand => (1, None, None, 0),
            Self::Steer => (1, Some(3), Some(1), 0),
            Self::Exact => (5, Some(8), Some(4), 2),
        };
        Orders { turn, level_velocity, vertical_velocity, position }
    }

    /// Those of its turn, velocity and position.
    #[inline]
    pub(super) fn units(self, steps: Steps) -> (i64, i64, i64) {
        match self {
            Self::Run(_) | Self::Steer => (steps.degrees, steps.velocity(), steps.centimetres),
            Self::Stop | Self::Stand => (steps.degrees, 1, 1),
            Self::Exact => (1, 1, 1),
        }
    }
}

/// How an entity's new trajectory differs from the prediction. What a row does not carry is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub id: u32,
    pub(super) kind: Kind,
    pub(super) turn: i32,
    pub(super) velocity: [i32; 3],
    pub(super) position: [i32; 3],
    /// Set for an arc.
    pub(super) floor: Option<i32>,
    /// Set if it changes.
    pub(super) pose: Option<u32>,
}

/// The numbers that the rows of one block carry, because some row needs them.
#[derive(Clone, Copy, Default)]
struct Columns {
    heights: bool,
    arcs: bool,
    poses: bool,
}

impl Row {
    /// The entity's trajectory from `tick` on.
    pub fn apply(
        &self,
        old: &Trajectory,
        tick: u32,
        physics: Physics,
        steps: Steps,
    ) -> Result<Trajectory, Malformed> {
        let prediction = physics.predict(old, tick)?;
        let (turn_unit, velocity_unit, position_unit) = self.kind.units(steps);
        let heading = wrap_degrees(i64::from(old.heading) + i64::from(self.turn) * turn_unit);
        let mut velocity = each_axis(|axis| {
            prediction.velocity[axis] + i64::from(self.velocity[axis]) * velocity_unit
        });
        match self.kind {
            Kind::Run(eighths) => {
                (velocity[0], velocity[2]) =
                    steps.run(&prediction, heading + 45 * i64::from(eighths))
            }
            Kind::Stop | Kind::Stand => velocity = [0; 3],
            Kind::Steer | Kind::Exact => {}
        }
        let expected = physics.position_with(&prediction, checked_velocity(velocity)?);
        let [x, y, z] =
            each_axis(|axis| expected[axis] + i64::from(self.position[axis]) * position_unit);
        let fall = self.floor.map(|floor| coordinate(y - prediction.floor - i64::from(floor)));
        Ok(Trajectory {
            start_tick: tick,
            x: coordinate(x)?,
            y: coordinate(y)?,
            z: coordinate(z)?,
            vx: velocity[0] as i32,
            vy: velocity[1] as i32,
            vz: velocity[2] as i32,
            heading: heading as i32,
            pose: self.pose.unwrap_or(old.pose),
            fall: fall.transpose()?,
            teleports: old.teleports,
            carrier: 0,
            heading_hundredths: 0,
        })
    }

    #[inline]
    fn write(&self, columns: Columns, out: &mut BitWriter) {
        match self.kind {
            Kind::Run(eighths) => out.bits(eighths.into(), 4),
            Kind::Stop => out.bits(0b100, 3),
            Kind::Stand => out.bits(0b101, 3),
            Kind::Steer => out.bits(0b110, 3),
            Kind::Exact => out.bits(0b111, 3),
        }
        let orders = self.kind.orders();
        out.signed(self.turn, orders.turn);
        if let Some(order) = orders.level_velocity {
            out.signed(self.velocity[0], order);
            out.signed(self.velocity[2], order);
        }
        out.signed(self.position[0], orders.position);
        out.signed(self.position[2], orders.position);
        if columns.heights {
            if let Some(order) = orders.vertical_velocity {
                out.signed(self.velocity[1], order);
            }
            out.signed(self.position[1], orders.position);
        }
        if columns.arcs {
            out.flag(self.floor.is_some());
            if let Some(floor) = self.floor {
                out.signed(floor, FLOOR_ORDER);
            }
        }
        if columns.poses {
            out.number(self.pose.map_or(0, |pose| pose + 1), 0);
        }
    }

    fn read(id: u32, columns: Columns, bits: &mut BitReader) -> Result<Self, Malformed> {
        let kind = if bits.flag()? {
            [Kind::Stop, Kind::Stand, Kind::Steer, Kind::Exact][bits.bits(2)? as usize]
        } else {
            Kind::Run(bits.bits(3)? as u8)
        };
        let orders = kind.orders();
        let turn = bits.signed(orders.turn)?;
        let mut row =
            Self { id, kind, turn, velocity: [0; 3], position: [0; 3], floor: None, pose: None };
        if let Some(order) = orders.level_velocity {
            row.velocity[0] = bits.signed(order)?;
            row.velocity[2] = bits.signed(order)?;
        }
        row.position[0] = bits.signed(orders.position)?;
        row.position[2] = bits.signed(orders.position)?;
        if columns.heights {
            if let Some(order) = orders.vertical_velocity {
                row.velocity[1] = bits.signed(order)?;
            }
            row.position[1] = bits.signed(orders.position)?;
        }
        if columns.arcs && bits.flag()? {
            row.floor = Some(bits.signed(FLOOR_ORDER)?);
        }
        if columns.poses {
            row.pose = bits.number(0)?.checked_sub(1);
        }
        Ok(row)
    }
}

/// Appends one value of `Block.packed`. There must be a row, and their ids must rise.
pub fn write_rows<'a>(
    rows: impl ExactSizeIterator<Item = &'a Row> + Clone,
    steps: Steps,
    out: &mut Vec<u8>,
) {
    let (mut columns, mut gap_bits, mut last_id) = (Columns::default(), 0, None);
    for row in rows.clone() {
        columns.heights |= row.velocity[1] != 0 || row.position[1] != 0;
        columns.arcs |= row.floor.is_some();
        columns.poses |= row.pose.is_some();
        gap_bits += last_id.replace(row.id).map_or(0, |last_id| (row.id - last_id).ilog2());
    }
    let later_rows = rows.len() as u32 - 1;
    let gap_order = gap_bits.checked_div(later_rows).unwrap_or(0);

    let mut bits = BitWriter::after(std::mem::take(out));
    bits.number(later_rows, 0);
    bits.number(steps.centimetres as u32 - 1, STEP_ORDER);
    bits.number(steps.degrees as u32 - 1, STEP_ORDER);
    [columns.heights, columns.arcs, columns.poses].into_iter().for_each(|has| bits.flag(has));
    bits.number(gap_order, 0);
    let (mut last_id, mut order) = (0, FIRST_ID_ORDER);
    for row in rows {
        bits.number(row.id - last_id - 1, order);
        (last_id, order) = (row.id, gap_order);
        row.write(columns, &mut bits);
    }
    *out = bits.finish();
}

/// Reads one value of `Block.packed`.
pub struct RowReader<'a> {
    pub steps: Steps,
    bits: BitReader<'a>,
    rows_left: u32,
    columns: Columns,
    gap_order: u32,
    last_id: u32,
}

impl<'a> RowReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut bits = BitReader::new(bytes);
        let rows_left = bits.number(0)? + 1;
        let centimetres = bits.number(STEP_ORDER)? + 1;
        let degrees = bits.number(STEP_ORDER)? + 1;
        let columns = Columns { heights: bits.flag()?, arcs: bits.flag()?, poses: bits.flag()? };
        let gap_order = bits.number(0)?;
        if centimetres.max(degrees) > MAX_STEP || gap_order > MAX_GAP_ORDER {
            return Err(Malformed("a packed header is out of range"));
        }
        let steps = Steps { centimetres: centimetres.into(), degrees: degrees.into() };
        Ok(Self { steps, bits, rows_left, columns, gap_order, last_id: 0 })
    }

    pub fn next_row(&mut self) -> Result<Option<Row>, Malformed> {
        if self.rows_left == 0 {
            return self.bits.finish().map(|()| None);
        }
        self.rows_left -= 1;
        let order = if self.last_id == 0 { FIRST_ID_ORDER } else { self.gap_order };
        self.last_id = next_id(self.last_id, self.bits.number(order)?)?;
        Row::read(self.last_id, self.columns, &mut self.bits).map(Some)
    }
}
