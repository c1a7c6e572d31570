//! When the player's own motion is sent: when the server's prediction of it goes wrong, and a few
//! times a second while moving.

use throng_proto::{Motion, v1::Move};

const REPEAT_MS: f64 = 240.0;
/// Keeps any frame rate under the server's limit on messages.
const SPACING_MS: f64 = 30.0;
/// A prediction that will be wrong this soon is replaced now.
const LOOK_AHEAD_SECONDS: f32 = 0.05;

#[derive(Clone, Copy, Default)]
struct Steered {
    /// What the motion is relative to, or 0 for the world.
    carrier: u32,
    motion: Motion,
    time_ms: f64,
}

#[derive(Default)]
pub(crate) struct Steering {
    /// `None` until the first placement.
    placement: Option<u32>,
    wanted: Option<Steered>,
    sent: Steered,
}

impl Steering {
    pub(crate) fn place(&mut self, counter: u32, carrier: u32, motion: Motion, now_ms: f64) {
        let sent = Steered { carrier, motion, time_ms: now_ms - SPACING_MS };
        *self = Self { placement: Some(counter), wanted: None, sent };
    }

    pub(crate) fn steer(&mut self, carrier: u32, motion: Motion, now_ms: f64) {
        self.wanted = Some(Steered { carrier, motion, time_ms: now_ms });
    }

    pub(crate) fn due(&mut self, now_ms: f64, gravity: f32) -> Option<Move> {
        let Steered { motion: sent, time_ms: sent_ms, .. } = self.sent;
        let placement = self.placement.filter(|_| now_ms - sent_ms >= SPACING_MS)?;
        let wanted @ Steered { carrier, motion, time_ms } = self.wanted.take()?;
        let predicted = sent.after(((time_ms - sent_ms) / 1000.0) as f32, gravity);
        let soon = |motion: &Motion| motion.position_after(LOOK_AHEAD_SECONDS, gravity);
        let needed = predicted.strays_from(&motion)
            || carrier != self.sent.carrier
            || !motion.is_finite()
            || soon(&predicted).distance(soon(&motion)) > Motion::POSITION_TOLERANCE
            || (!motion.is_still() && time_ms - sent_ms >= REPEAT_MS);
        if !needed {
            return None;
        }
        self.sent = wanted;
        Some(Move {
            time_ms: time_ms.round() as u64 as u32,
            placement,
            position: Some(motion.position.into()),
            velocity: Some(motion.velocity.into()),
            heading: motion.heading,
            pose: motion.pose,
            floor: motion.floor,
            carrier,
        })
    }
}
