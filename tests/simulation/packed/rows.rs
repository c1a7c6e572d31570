//! Whatever is packed comes back exactly, and no bytes make a reader panic.

use bytes::Bytes;
use fastrand::Rng;
use throng_proto::{
    Motion, Tolerance,
    packed::{EntersWriter, Malformed, Packer, Physics, RowReader, Steps, read_enters, write_rows},
    v1::{Entity, PackedEnters, Slot, Trajectory},
};

use crate::seeds;

const TICK: u32 = 1 << 20;

/// Of any size, with small ones as likely as large.
fn number(rng: &mut Rng, bits: u32) -> i32 {
    rng.i32(..) >> (31 - rng.u32(..=bits))
}

fn trajectory(rng: &mut Rng, start_tick: u32, is_wild: bool) -> Trajectory {
    let (place_bits, speed_bits) = if is_wild { (31, 31) } else { (21, 11) };
    let [x, y, z] = [(); 3].map(|()| number(rng, place_bits));
    let is_still = rng.u8(..4) == 0;
    let [vx, vy, vz] = [(); 3].map(|()| if is_still { 0 } else { number(rng, speed_bits) });
    let fall = (rng.u8(..4) == 0).then(|| number(rng, place_bits));
    let pose = if rng.u8(..4) == 0 { number(rng, place_bits).unsigned_abs() } else { 0 };
    let heading = rng.i32(-180..=180);
    Trajectory { start_tick, x, y, z, vx, vy, vz, heading, pose, fall, ..Default::default() }
}

fn rising_ids(rng: &mut Rng) -> Vec<u32> {
    let mut ids: Vec<u32> =
        (0..rng.usize(1..40)).map(|_| number(rng, 30).unsigned_abs() + 1).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// One bit turned, the end cut off, or noise.
fn damage(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let at = rng.usize(..bytes.len().max(1));
    match (rng.u8(..4), bytes.get_mut(at)) {
        (0, _) | (_, None) => bytes.truncate(at),
        (1, _) => bytes[at..].fill_with(|| rng.u8(..) & rng.u8(..) & rng.u8(..)),
        (_, Some(byte)) => *byte ^= 1 << rng.u8(..8),
    }
    bytes
}

fn apply_all(
    bytes: &[u8],
    physics: Physics,
    mut old: impl FnMut() -> Trajectory,
) -> Result<Vec<(u32, Trajectory)>, Malformed> {
    let (mut reader, mut read) = (RowReader::new(bytes)?, Vec::new());
    while let Some(row) = reader.next_row()? {
        read.push((row.id, row.apply(&old(), TICK, physics, reader.steps)?));
    }
    Ok(read)
}

#[test]
fn a_reader_gets_from_any_row_what_the_zone_kept_and_that_is_within_the_tolerance() {
    let (mut packed, mut plain, mut refused) = (0, 0, 0);
    for seed in seeds(3000) {
        let rng = &mut Rng::with_seed(seed);
        let tolerance = match rng.bool() {
            true => Tolerance::default(),
            false => Tolerance {
                metres: 0.02 + 1.98 * rng.f32().powi(4),
                degrees: 1.0 + 89.0 * rng.f32(),
            },
        };
        let physics = Physics::new(rng.u32(10..=200), 100.0 * rng.f32());
        let packer = Packer { physics, steps: Steps::within(tolerance) };
        let (mut rows, mut olds, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for id in rising_ids(rng) {
            let (age, is_wild) = (number(rng, 12).unsigned_abs(), rng.u8(..8) == 0);
            let (old, wanted) =
                (trajectory(rng, TICK - age, is_wild), trajectory(rng, TICK, is_wild));
            let Some((row, new)) = packer.pack(id, &old, &wanted) else {
                plain += 1;
                continue;
            };
            // The wanted one has been rounded to whole units already.
            let off = [new.x - wanted.x, new.y - wanted.y, new.z - wanted.z];
            let off_cm =
                off.map(|axis| (axis.abs() as f32 + 0.5).powi(2)).iter().sum::<f32>().sqrt();
            let turn = Motion::turn(new.heading as f32, wanted.heading as f32).abs() + 0.5;
            assert!(off_cm <= 100.0 * tolerance.metres && turn <= tolerance.degrees, "seed {seed}");
            let floor = |arc: &Trajectory| arc.fall.map(|fall| arc.y - fall);
            assert_eq!((floor(&new), new.pose), (floor(&wanted), wanted.pose), "seed {seed}");
            rows.push(row);
            olds.push(old);
            kept.push((id, new));
        }
        if rows.is_empty() {
            continue;
        }
        packed += rows.len();
        let mut bytes = Vec::new();
        write_rows(rows.iter(), packer.steps, &mut bytes);
        let mut olds = olds.into_iter();
        assert_eq!(apply_all(&bytes, physics, || olds.next().unwrap()), Ok(kept), "seed {seed}");
        for _ in 0..10 {
            let (bytes, is_wild) = (damage(&bytes, rng), rng.bool());
            let physics =
                Physics::new(number(rng, 31).cast_unsigned(), f32::from_bits(rng.u32(..)));
            let any_old = || {
                let start_tick = rng.u32(..2 * TICK);
                Trajectory { heading: number(rng, 31), ..trajectory(rng, start_tick, is_wild) }
            };
            refused += usize::from(apply_all(&bytes, physics, any_old).is_err());
        }
    }
    assert!(packed > 5 * plain && plain > 100 && refused > 1000, "{packed}, {plain}, {refused}");
}

fn read_all(packed: &PackedEnters) -> Result<Vec<Entity>, Malformed> {
    let mut read = Vec::new();
    let keep = |entity| {
        read.push(entity);
        Ok(())
    };
    read_enters(packed, TICK, keep).map(|()| read)
}

#[test]
fn packed_enters_come_back_whole_or_are_left_to_the_plain_encoding() {
    let (mut packed_count, mut plain, mut refused) = (0, 0, 0);
    for seed in seeds(1000) {
        let rng = &mut Rng::with_seed(seed);
        let entity = |id| {
            let (age, is_wild) = (number(rng, 19).unsigned_abs(), rng.u8(..8) == 0);
            let trajectory =
                Trajectory { teleports: rng.u32(..3), ..trajectory(rng, TICK - age, is_wild) };
            let slots = (0..rng.u32(..4)).map(|index| {
                let data = Bytes::from(vec![rng.u8(..2); [1, 16, 17][rng.usize(..3)]]);
                Slot { index: 5 * index, data }
            });
            let slots = slots.collect();
            Entity {
                id,
                kind: rng.u32(..2),
                inert: rng.u8(..8) == 0,
                trajectory: Some(trajectory),
                slots,
            }
        };
        let entities: Vec<Entity> =
            rising_ids(&mut Rng::with_seed(!seed)).into_iter().map(entity).collect();
        let mut writer = EntersWriter::default();
        let mut added = Vec::new();
        for entity @ Entity { id, kind, inert, trajectory, slots } in &entities {
            if writer.add((*id, *kind, *inert), &trajectory.unwrap(), slots.iter(), TICK) {
                added.push(entity.clone());
            }
        }
        (packed_count, plain) = (packed_count + added.len(), plain + entities.len() - added.len());
        let Some(packed) = writer.finish() else { continue };
        assert_eq!(read_all(&packed), Ok(added), "seed {seed}");
        for _ in 0..10 {
            let mut damaged = packed.clone();
            match rng.u8(..8) {
                0 => damaged.count = rng.u32(..),
                1 => damaged.slot_data = damage(&packed.slot_data, rng).into(),
                _ => damaged.rows = damage(&packed.rows, rng).into(),
            }
            refused += usize::from(read_all(&damaged).is_err());
        }
    }
    assert!(
        packed_count > 10 * plain && plain > 100 && refused > 1000,
        "{packed_count}, {plain}, {refused}"
    );
}
