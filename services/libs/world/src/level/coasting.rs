//! Keeps a body's trajectory out of walls and floors, between a client's moves and after a knock-back.

use glam::Vec3;
use throng_proto::Motion;

use super::Solids;

/// A line is looked along this far beyond the present, which is longer than clients leave between moves.
const LOOK_AHEAD_SECONDS: f32 = 0.3;
/// A body's centre stops this far before what it would hit, in metres.
const CLEARANCE_M: f32 = 0.2;

pub(crate) enum Coast {
    /// The trajectory holds for this long from its start.
    Holds { seconds: f32 },
    /// From the present on, this replaces it.
    Becomes(Motion),
}

pub(crate) struct Coaster<'a> {
    pub solids: Solids<'a>,
    pub gravity: f32,
    /// Nothing falls below this height.
    pub bottom: f32,
}

impl Coaster<'_> {
    /// What becomes of `motion`, which is in a good place, over the `seconds` up to the present.
    pub(crate) fn follow(&self, motion: &Motion, seconds: f32) -> Coast {
        if motion.floor.is_some() {
            self.follow_arc(motion, seconds)
        } else {
            self.follow_line(motion, seconds)
        }
    }

    /// A body with nothing under its feet begins to fall. `None` if it would never land.
    pub(crate) fn falling(&self, motion: &Motion) -> Option<Motion> {
        let ground = self.solids.ground_below(motion.position, self.bottom)?;
        let mut falling = *motion;
        (falling.velocity.y, falling.floor) = (0.0, Some(ground.y));
        Some(falling)
    }

    /// A throw, made so much shorter that it comes down before the first wall.
    pub(crate) fn shortened(&self, mut throw: Motion) -> Motion {
        const LEGS: u8 = 8;
        let flight = 2.0 * throw.velocity.y / self.gravity;
        let centre =
            |share: f32| self.solids.centre(throw.position_after(flight * share, self.gravity));
        let is_wall = |leg: &u8| {
            let [from, to] = [*leg, leg + 1].map(|end| centre(f32::from(end) / f32::from(LEGS)));
            self.solids.hit(from, to).is_some_and(|hit| hit.normal.y.abs() < 0.5)
        };
        if let Some(leg) = (0..LEGS).find(is_wall) {
            let run = throw.velocity.with_y(0.0) * flight;
            let share = (f32::from(leg) / f32::from(LEGS) - CLEARANCE_M / run.length()).max(0.0);
            throw.velocity *= Vec3::new(share, 1.0, share);
        }
        throw
    }

    fn follow_line(&self, motion: &Motion, seconds: f32) -> Coast {
        let (direction, speed) = motion.velocity.normalize_and_length();
        let ahead = seconds + LOOK_AHEAD_SECONDS;
        let from = self.solids.centre(motion.position);
        let Some(hit) = self.solids.hit(from, from + direction * (speed * ahead + CLEARANCE_M))
        else {
            return Coast::Holds { seconds: ahead };
        };
        let room = hit.distance - CLEARANCE_M;
        if room >= speed * seconds {
            return Coast::Holds { seconds: room / speed };
        }
        let mut stopped = *motion;
        stopped.position += direction * room.max(0.0);
        stopped.velocity = Vec3::ZERO;
        // A centre that has come down to a floor has its feet under it.
        let ground = self.solids.ground_below(stopped.position, stopped.position.y);
        stopped.position = ground.unwrap_or(stopped.position);
        Coast::Becomes(stopped)
    }

    /// The arc's own floor is only a guess.
    fn follow_arc(&self, arc: &Motion, seconds: f32) -> Coast {
        let mut free = *arc;
        free.floor = Some(f32::NEG_INFINITY);
        let mut now = free.after(seconds, self.gravity);
        now.floor = arc.floor;
        let (from, to) = (self.solids.centre(arc.position), self.solids.centre(now.position));
        let hit = self.solids.hit(from, to);
        if let Some(hit) = hit {
            if Solids::is_ground(hit.normal) {
                return Coast::Becomes(landed(now, hit.position));
            }
            now.position = arc.position
                + (to - from).normalize_or_zero() * (hit.distance - CLEARANCE_M).max(0.0);
            now.velocity = Vec3::Y
                * if hit.normal.y < -0.5 { now.velocity.y.min(0.0) } else { now.velocity.y };
        }
        if now.velocity.y <= 0.0 {
            if let Some(ground) = self.solids.ground_below(now.position, now.position.y) {
                return Coast::Becomes(landed(now, ground));
            }
            let floor = now.floor.unwrap_or(self.bottom);
            if now.position.y <= floor {
                let lowest = self
                    .solids
                    .ground_below(now.position, self.bottom)
                    .map_or(self.bottom, |ground| ground.y);
                now.floor = Some(lowest);
                return Coast::Becomes(now.after(0.0, self.gravity));
            }
        }
        if hit.is_some() { Coast::Becomes(now) } else { Coast::Holds { seconds } }
    }
}

fn landed(mut motion: Motion, ground: Vec3) -> Motion {
    (motion.position, motion.velocity.y, motion.floor) = (ground, 0.0, None);
    motion
}
