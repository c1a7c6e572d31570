//! Packed enters, both ways. They depend on nothing that a client holds.

use bytes::Bytes;

use super::{
    LARGE, Malformed,
    bits::{BitReader, BitWriter},
    coordinate, next_id,
};
use crate::v1::{Entity, PackedEnters, Slot, Trajectory};

const GAP_ORDER: u32 = 3;
const KIND_ORDER: u32 = 2;
const AGE_ORDER: u32 = 3;
/// For x, y and z.
const POSITION_ORDERS: [u32; 3] = [10, 2, 10];
const VELOCITY_ORDERS: [u32; 3] = [8, 2, 8];
const HEADING_BITS: u32 = 9;
const FALL_ORDER: u32 = 4;
const SLOT_ORDER: u32 = 1;
const LENGTH_ORDER: u32 = 3;
/// Of a slot's index, and so of an entity's slots.
const SLOT_LIMIT: usize = 256;
/// Longer data is not repeated by reference, or a small frame could take gigabytes to read.
const MAX_REPEATED_BYTES: usize = 16;

/// What most entities have in common with the one before.
#[derive(Clone, Copy, Default, PartialEq)]
struct Sort {
    kind: u32,
    inert: bool,
    pose: u32,
}

/// Makes one `PackedEnters`, of entities whose ids rise.
#[derive(Default)]
pub struct EntersWriter<'a> {
    count: u32,
    bits: BitWriter,
    slot_data: Vec<u8>,
    last_id: u32,
    last_sort: Sort,
    last_position: [i32; 3],
    /// By index.
    last_slots: Vec<&'a [u8]>,
}

impl<'a> EntersWriter<'a> {
    /// Returns false, and writes nothing, if only a plain enter can say it. No slot may be empty.
    pub fn add(
        &mut self,
        (id, kind, inert): (u32, u32, bool),
        trajectory: &Trajectory,
        slots: impl Iterator<Item = &'a Slot> + Clone,
        tick: u32,
    ) -> bool {
        let Trajectory { x, y, z, vx, vy, vz, heading, pose, fall, teleports, .. } = *trajectory;
        let age = tick.wrapping_sub(trajectory.start_tick);
        let signed = [x, y, z, vx, vy, vz, fall.unwrap_or(0)].map(i32::unsigned_abs);
        let fits = signed.iter().chain(&[id / 4, kind, pose, teleports, age]).all(|n| *n < LARGE)
            && (-180..=180).contains(&heading)
            && (trajectory.carrier, trajectory.heading_hundredths) == (0, 0)
            && slots.clone().all(|slot| (slot.index as usize) < SLOT_LIMIT);
        if !fits {
            return false;
        }
        self.count += 1;
        self.bits.number(id - std::mem::replace(&mut self.last_id, id) - 1, GAP_ORDER);
        self.write_sort(Sort { kind, inert, pose });
        self.bits.number(teleports, 0);
        self.bits.number(age, AGE_ORDER);
        self.write_motion(trajectory);
        self.bits.number(slots.clone().count() as u32, SLOT_ORDER);
        slots.for_each(|slot| self.write_slot(slot));
        true
    }

    pub fn byte_count(&self) -> usize {
        self.bits.byte_count() + self.slot_data.len()
    }

    /// `None` if nothing was added.
    pub fn finish(self) -> Option<PackedEnters> {
        let (rows, slot_data) = (self.bits.finish().into(), self.slot_data.into());
        (self.count > 0).then_some(PackedEnters { count: self.count, rows, slot_data })
    }

    fn write_sort(&mut self, sort: Sort) {
        let differs = std::mem::replace(&mut self.last_sort, sort) != sort;
        self.bits.flag(differs);
        if differs {
            self.bits.number(sort.kind, KIND_ORDER);
            self.bits.flag(sort.inert);
            self.bits.number(sort.pose, 0);
        }
    }

    fn write_motion(&mut self, trajectory: &Trajectory) {
        let position = [trajectory.x, trajectory.y, trajectory.z];
        let last = std::mem::replace(&mut self.last_position, position);
        for axis in 0..3 {
            self.bits.signed(position[axis] - last[axis], POSITION_ORDERS[axis]);
        }
        self.bits.bits((trajectory.heading + 180) as u32, HEADING_BITS);
        let velocity = [trajectory.vx, trajectory.vy, trajectory.vz];
        self.bits.flag(velocity != [0; 3]);
        if velocity != [0; 3] {
            (0..3).for_each(|axis| self.bits.signed(velocity[axis], VELOCITY_ORDERS[axis]));
        }
        self.bits.flag(trajectory.fall.is_some());
        if let Some(fall) = trajectory.fall {
            self.bits.signed(fall, FALL_ORDER);
        }
    }

    fn write_slot(&mut self, Slot { index, data }: &'a Slot) {
        self.bits.number(*index, SLOT_ORDER);
        let index = *index as usize;
        self.last_slots.resize(self.last_slots.len().max(index + 1), &[]);
        let last = std::mem::replace(&mut self.last_slots[index], data);
        let is_repeat = data.len() <= MAX_REPEATED_BYTES && last == &data[..];
        self.bits.number(if is_repeat { 0 } else { data.len() as u32 }, LENGTH_ORDER);
        if !is_repeat {
            self.slot_data.extend_from_slice(data);
        }
    }
}

/// Hands each entity to `take`, as the plain enter that says the same.
pub fn read_enters<E: From<Malformed>>(
    packed: &PackedEnters,
    tick: u32,
    mut take: impl FnMut(Entity) -> Result<(), E>,
) -> Result<(), E> {
    let mut reader = EntersReader {
        bits: BitReader::new(&packed.rows),
        slot_data: packed.slot_data.clone(),
        last_id: 0,
        last_sort: Sort::default(),
        last_position: [0; 3],
        last_slots: Vec::new(),
    };
    (0..packed.count).try_for_each(|_| take(reader.entity(tick)?))?;
    if !reader.slot_data.is_empty() {
        return Err(Malformed("bytes follow the last packed slot").into());
    }
    Ok(reader.bits.finish()?)
}

struct EntersReader<'a> {
    bits: BitReader<'a>,
    /// What is left of it.
    slot_data: Bytes,
    last_id: u32,
    last_sort: Sort,
    last_position: [i32; 3],
    last_slots: Vec<Bytes>,
}

impl EntersReader<'_> {
    fn entity(&mut self, tick: u32) -> Result<Entity, Malformed> {
        let bits = &mut self.bits;
        self.last_id = next_id(self.last_id, bits.number(GAP_ORDER)?)?;
        if bits.flag()? {
            self.last_sort =
                Sort { kind: bits.number(KIND_ORDER)?, inert: bits.flag()?, pose: bits.number(0)? };
        }
        let Sort { kind, inert, pose } = self.last_sort;
        let teleports = bits.number(0)?;
        let start_tick = tick
            .checked_sub(bits.number(AGE_ORDER)?)
            .ok_or(Malformed("a packed enter is older than its zone"))?;
        let trajectory = Trajectory { start_tick, pose, teleports, ..self.motion()? };
        let slot_count = self.bits.number(SLOT_ORDER)? as usize;
        if slot_count > SLOT_LIMIT {
            return Err(Malformed("a packed enter has too many slots"));
        }
        let slots = (0..slot_count).map(|_| self.slot()).collect::<Result<_, _>>()?;
        Ok(Entity { id: self.last_id, kind, inert, trajectory: Some(trajectory), slots })
    }

    fn motion(&mut self) -> Result<Trajectory, Malformed> {
        let bits = &mut self.bits;
        for (last, order) in self.last_position.iter_mut().zip(POSITION_ORDERS) {
            *last = coordinate(i64::from(*last) + i64::from(bits.signed(order)?))?;
        }
        let heading = bits.bits(HEADING_BITS)?.cast_signed() - 180;
        let mut velocity = [0; 3];
        if bits.flag()? {
            for (axis, order) in velocity.iter_mut().zip(VELOCITY_ORDERS) {
                *axis = bits.signed(order)?;
            }
        }
        let fall = if bits.flag()? { Some(bits.signed(FALL_ORDER)?) } else { None };
        let ([x, y, z], [vx, vy, vz]) = (self.last_position, velocity);
        Ok(Trajectory { x, y, z, vx, vy, vz, heading, fall, ..Trajectory::default() })
    }

    fn slot(&mut self) -> Result<Slot, Malformed> {
        let index = self.bits.number(SLOT_ORDER)? as usize;
        if index >= SLOT_LIMIT {
            return Err(Malformed("a packed slot's index is too large"));
        }
        self.last_slots.resize(self.last_slots.len().max(index + 1), Bytes::new());
        let last = &mut self.last_slots[index];
        match self.bits.number(LENGTH_ORDER)? as usize {
            0 if (1..=MAX_REPEATED_BYTES).contains(&last.len()) => {}
            0 => return Err(Malformed("a packed slot repeats one that it cannot")),
            length if length <= self.slot_data.len() => *last = self.slot_data.split_to(length),
            _ => return Err(Malformed("packed slot data ends too soon")),
        }
        Ok(Slot { index: index as u32, data: last.clone() })
    }
}
