//! One entity's path through time: its trajectories, each joined to the one before by a short
//! blend, so that the path has no gaps except at teleports.

use std::collections::VecDeque;

use throng_proto::{Motion, v1::Trajectory};

/// How far behind the drawn time the path is kept.
const HISTORY_MS: f64 = 500.0;
const MAX_LEGS: usize = 256;

/// The world's constants, and the zone times that matter when a trajectory comes.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub tick_ms: f64,
    pub gravity: f32,
    /// The tick that brought it, and the last time drawn.
    pub received_ms: f64,
    pub drawn_ms: f64,
}

struct Leg {
    /// From `blend.0` to `blend.1` the entity goes straight from `from` to its place on `motion`.
    blend: (f64, f64),
    from: Motion,
    motion: Motion,
    start_ms: f64,
    teleports: u32,
    /// What both motions are relative to, or 0 for the world.
    carrier: u32,
}

#[derive(Default)]
pub(super) struct Track(VecDeque<Leg>);

impl Track {
    /// The newest trajectory's.
    pub(super) fn carrier(&self) -> u32 {
        self.0.back().map_or(0, |leg| leg.carrier)
    }

    /// `blend_from` restates the old motion at a zone time in the new one's terms. Where it gives `None`, as after
    /// an enter, the entity is simply there.
    pub(super) fn push(
        &mut self,
        trajectory: &Trajectory,
        timing: Timing,
        blend_from: impl FnOnce(Motion, f64) -> Option<Motion>,
    ) {
        let Timing { tick_ms, gravity, received_ms, drawn_ms } = timing;
        let (motion, start_ms) = (trajectory.motion(), f64::from(trajectory.start_tick) * tick_ms);
        let mut leg = Leg {
            blend: (received_ms, received_ms),
            from: motion,
            motion,
            start_ms,
            teleports: trajectory.teleports,
            carrier: trajectory.carrier,
        };
        if let Some(last) = self.0.back().filter(|last| last.teleports == leg.teleports) {
            let from_ms = (received_ms - tick_ms).max(drawn_ms).max(last.blend.0);
            // News that is late, by a slow lane or a starved connection, has a larger error to hide.
            let late_ms = (from_ms - (start_ms - tick_ms)).clamp(0.0, 250.0);
            if let Some(from) = blend_from(last.at(from_ms, gravity), from_ms) {
                leg.blend = (from_ms, (from_ms + tick_ms + 2.0 * late_ms).max(last.blend.1));
                leg.from = from;
            }
        }
        self.0.push_back(leg);
        while self.0.len() > MAX_LEGS
            || self.0.get(1).is_some_and(|next| next.blend.0 < drawn_ms - HISTORY_MS)
        {
            self.0.pop_front();
        }
    }

    /// A carrier or 0, and the motion relative to that.
    pub(super) fn at(&self, time_ms: f64, gravity: f32) -> Option<(u32, Motion)> {
        let leg = self.0.iter().rev().find(|leg| leg.blend.0 <= time_ms).or(self.0.front())?;
        Some((leg.carrier, leg.at(time_ms, gravity)))
    }
}

impl Leg {
    fn at(&self, time_ms: f64, gravity: f32) -> Motion {
        let on_trajectory = |time_ms: f64| {
            self.motion.after(((time_ms - self.start_ms).max(0.0) / 1000.0) as f32, gravity)
        };
        let (from_ms, until_ms) = self.blend;
        if time_ms >= until_ms || from_ms == until_ms {
            return on_trajectory(time_ms);
        }
        let (mut motion, share) =
            (on_trajectory(time_ms), ((time_ms - from_ms) / (until_ms - from_ms)).max(0.0) as f32);
        let to = on_trajectory(until_ms);
        motion.position = self.from.position.lerp(to.position, share);
        motion.heading = self.from.heading + Motion::turn(self.from.heading, to.heading) * share;
        motion
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_256_trajectories_and_half_a_second() {
        let mut track = Track::default();
        let mut push = |tick: u32, drawn_ms| {
            let received_ms = f64::from(tick) * 50.0;
            let timing = Timing { tick_ms: 50.0, gravity: 20.0, received_ms, drawn_ms };
            track.push(&Trajectory { start_tick: tick, ..Default::default() }, timing, |_, _| None);
            track.0.len()
        };
        assert_eq!((1..=257).map(|tick| push(tick, 0.0)).last(), Some(256));
        assert_eq!(push(258, 258.0 * 50.0), 12);
    }
}
