//! The baseline: the server that Throng replaces, written with care. It tests every pair for
//! distance, keeps a set of known entities for each client, and builds each client its own packet.
//! It uses the fast hash that Throng does, reuses its buffers, and writes plain fixed-size records.

use std::time::{Duration, Instant};

use bytes::BufMut;
use rustc_hash::FxHashSet;
use throng_tests::workload::{Bodies, Case};

const VIEW_METRES: f32 = 100.0;

pub(crate) struct AllPairs {
    bodies: Bodies,
    known: Vec<FxHashSet<u32>>,
    next: FxHashSet<u32>,
    packet: Vec<u8>,
}

impl AllPairs {
    pub(crate) fn new(case: &Case) -> Self {
        let mut baseline = Self {
            bodies: Bodies::new(case),
            known: vec![FxHashSet::default(); case.players],
            next: FxHashSet::default(),
            packet: Vec::new(),
        };
        baseline.tick();
        baseline
    }

    pub(crate) fn tick(&mut self) -> Duration {
        self.bodies.step();
        let start = Instant::now();
        for (known, me) in self.known.iter_mut().zip(&self.bodies.motions) {
            self.packet.clear();
            self.next.clear();
            for (id, other) in (0..).zip(&self.bodies.motions) {
                if me.position.distance_squared(other.position) <= VIEW_METRES * VIEW_METRES {
                    self.next.insert(id);
                    if !known.contains(&id) || !other.is_still() {
                        self.packet.put_u32_le(id);
                        other
                            .position
                            .extend(other.heading)
                            .to_array()
                            .into_iter()
                            .for_each(|value| self.packet.put_f32_le(value));
                    }
                }
            }
            known.difference(&self.next).for_each(|gone| self.packet.put_u32_le(*gone));
            std::mem::swap(known, &mut self.next);
            std::hint::black_box(&self.packet);
        }
        start.elapsed()
    }
}
